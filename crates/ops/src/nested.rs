//! The listings of the operators that hold graphs. Their inference rules are in `src/symbol`.

use super::prelude::*;
use super::{Control, Flow, Nesting};

params! {
    struct Foreach {
        /// The number of inputs, counting the graph.
        num_args: i32,
        /// The number of the graph's outputs.
        num_outputs: i32,
        /// How many of them are stacked; the rest are the new states.
        num_out_data: i32,
        /// The variable of the graph that takes each state.
        in_state_locs: Ints,
        /// The variable that takes a row of each array.
        in_data_locs: Ints,
        /// The variable that takes each of the other inputs.
        remain_locs: Ints,
    }

    struct WhileLoop {
        /// The number of inputs, counting the two graphs.
        num_args: i32,
        /// The number of the body's outputs.
        num_outputs: i32,
        /// How many of them are stacked; the rest are the new states.
        num_out_data: i32,
        /// The most steps that it takes.
        max_iterations: i32,
        /// The input behind each variable of the condition.
        cond_input_locs: Ints,
        /// The input behind each variable of the body.
        func_input_locs: Ints,
        /// The variable of the body that takes each state.
        func_var_locs: Ints,
    }

    struct Cond {
        /// The number of inputs, counting the three graphs.
        num_args: i32,
        /// The number of each branch's outputs.
        num_outputs: i32,
        /// The input behind each variable of the condition.
        cond_input_locs: Ints,
        /// The input behind each variable of the first branch.
        then_input_locs: Ints,
        /// The input behind each variable of the second branch.
        else_input_locs: Ints,
    }
}

pub fn register(registry: &mut Registry) {
    for name in ["_CachedOp", "_CachedOpThreadSafe"] {
        let listing = Op::<NoParams>::new(name, "A whole graph as one operator.");
        registry.add(
            listing.input_list("data", |_| 1, |_| "data".into()).nests(|_| Ok(Nesting::Whole)),
        );
    }
    registry.add(
        Op::<Foreach>::new("_foreach", "Runs a graph on each row of some arrays, carrying states.")
            .variadic("data", |p| p.num_args)
            .listed_as(|arguments| list_graphs(arguments, &["fn"]))
            .nests(|attributes| foreach(&Foreach::parse(attributes)?)),
    );
    registry.add(
        Op::<WhileLoop>::new(
            "_while_loop",
            "Runs a graph on its own states while a condition holds.",
        )
        .variadic("data", |p| p.num_args)
        .listed_as(|arguments| list_graphs(arguments, &["cond", "func"]))
        .nests(|attributes| while_loop(&WhileLoop::parse(attributes)?)),
    );
    registry.add(
        Op::<Cond>::new("_cond", "Runs one of two graphs, as a condition decides.")
            .variadic("data", |p| p.num_args)
            .listed_as(|arguments| list_graphs(arguments, &["cond", "then_branch", "else_branch"]))
            .nests(|attributes| {
                let p = Cond::parse(attributes)?;
                let sources = [p.cond_input_locs, p.then_input_locs, p.else_input_locs];
                let sources = sources.iter().map(positions).collect();
                flow(Control::Cond, p.num_args, p.num_outputs, sources, Vec::new())
            }),
    );
}

fn list_graphs(arguments: &mut Vec<Argument>, names: &[&'static str]) {
    for argument in arguments.iter_mut() {
        argument.type_info = argument.type_info.replace("Shape(tuple)", "tuple of <long>");
    }
    let list = |&name| Argument { name, type_info: "Symbol".into(), help: "A graph.".into() };
    arguments.splice(..0, names.iter().map(list));
}

/// Locations as positions. A negative one wraps to a huge position, which later checks refuse.
fn positions(locations: &Ints) -> Vec<usize> {
    locations.iter().map(|&location| location as usize).collect()
}

fn check_stacked(num_outputs: i32, num_out_data: i32, states: usize) -> Result<()> {
    ensure!(
        i64::from(num_outputs) == i64::from(num_out_data) + states as i64,
        "num_outputs must be num_out_data plus the number of states"
    );
    Ok(())
}

fn foreach(p: &Foreach) -> Result<Nesting> {
    let [data, states, rest] = [&p.in_data_locs, &p.in_state_locs, &p.remain_locs].map(positions);
    ensure!(!data.is_empty(), "it needs an array to run over");
    check_stacked(p.num_outputs, p.num_out_data, states.len())?;
    let (sliced, variables) = (data.len(), [&data[..], &states, &rest].concat());
    let source = |variable| variables.iter().position(|&at| at == variable).unwrap_or(usize::MAX);
    let sources = vec![(0..variables.len()).map(source).collect()];
    let states = (sliced..sliced + states.len()).collect();
    flow(Control::Foreach { sliced }, p.num_args, p.num_outputs, sources, states)
}

fn while_loop(p: &WhileLoop) -> Result<Nesting> {
    let [condition, body] = [&p.cond_input_locs, &p.func_input_locs].map(positions);
    let states: Option<Vec<_>> =
        positions(&p.func_var_locs).into_iter().map(|at| body.get(at).copied()).collect();
    let states = states.ok_or_else(|| err!("func_var_locs does not fit func_input_locs"))?;
    check_stacked(p.num_outputs, p.num_out_data, states.len())?;
    let control = Control::While { limit: positive("max_iterations", p.max_iterations)? };
    flow(control, p.num_args, p.num_outputs, vec![condition, body], states)
}

/// Checks and builds a [`Flow`]. `num_args` counts the graphs as well as the inputs.
fn flow(
    control: Control, num_args: i32, num_outputs: i32, sources: Vec<Vec<usize>>, states: Vec<usize>,
) -> Result<Nesting> {
    let inputs = positive("num_args", num_args)?.saturating_sub(sources.len());
    let outputs = positive("num_outputs", num_outputs)?;
    let used = sources.iter().flatten();
    ensure!(
        used.clone().all(|&input| input < inputs) && inputs <= used.count(),
        "the locations do not fit its {inputs} inputs"
    );
    ensure!(states.len() <= outputs, "it has more states than outputs");
    Ok(Nesting::Flow(Flow { control, inputs, outputs, sources, states }))
}
