//! Prints and verifies the graph after each pass, if environment variables ask for that.

use backend::Schedule;
use base::{Result, ResultExt, env};
use ir::Graph;

fn is_dumping() -> bool {
    env::flag("MXRS_DUMP_IR", false)
}

pub fn after(pass: &str, graph: Graph) -> Result<Graph> {
    if is_dumping() {
        env::warn(format_args!("after {pass}:\n{graph:#}"));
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
