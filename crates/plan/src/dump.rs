//! Prints and verifies the graph after each pass, if environment variables ask for that.

use std::cell::RefCell;

use backend::Schedule;
use base::{Result, ResultExt, env};
use ir::Graph;

thread_local! {
    /// The graph that this thread printed last.
    static LAST: RefCell<String> = const { RefCell::new(String::new()) };
}

fn is_dumping() -> bool {
    env::flag("MXRS_DUMP_IR", false)
}

pub fn after(pass: &str, graph: Graph) -> Result<Graph> {
    if is_dumping() {
        let text = format!("{graph:#}");
        let is_new = LAST.try_with(|last| last.replace(text.clone()) != text).unwrap_or(true);
        env::warn(format_args!(
            "after {pass}:{}",
            if is_new { format!("\n{text}") } else { " the same".into() }
        ));
    }
    if env::flag("MXRS_VERIFY_IR", cfg!(test)) {
        graph.verify().about(|| format!("after {pass}"))?;
    }
    Ok(graph)
}

pub fn schedule(schedule: &Schedule) {
    if is_dumping() {
        env::warn(format_args!("after scheduling:\n{schedule}"));
    }
}
