//! Prints and verifies the graph after each pass, if environment variables ask for that.

use std::cell::RefCell;

use backend::Schedule;
use base::{Result, ResultExt, env};
use ir::Graph;

thread_local! {
    /// The graph that this thread printed last.
    static LAST: RefCell<String> = const { RefCell::new(String::new()) };
}

#[derive(Clone, Copy)]
pub struct Dump {
    prints: bool,
    verifies: bool,
}

impl Dump {
    pub fn from_environment() -> Self {
        Self {
            prints: env::flag("MXRS_DUMP_IR", false),
            verifies: env::flag("MXRS_VERIFY_IR", cfg!(test)),
        }
    }

    pub fn after(self, pass: &str, graph: Graph) -> Result<Graph> {
        if self.prints {
            let text = format!("{graph:#}");
            let is_new = LAST.try_with(|last| last.replace(text.clone()) != text).unwrap_or(true);
            env::warn(format_args!(
                "after {pass}:{}",
                if is_new { format!("\n{text}") } else { " the same".into() }
            ));
        }
        if self.verifies {
            graph.verify().about(|| format!("after {pass}"))?;
        }
        Ok(graph)
    }

    pub fn schedule(self, schedule: &Schedule) {
        if self.prints {
            env::warn(format_args!("after scheduling:\n{schedule}"));
        }
    }
}
