//! A symbol that is called like an operator. Any number of threads may call one at once.

use std::sync::Mutex;

use base::mode::Mode;
use base::sync::lock;
use base::{Context, Result, ResultExt};
use ops::{Attributes, Ints, Params, params};

use super::application::records;
use super::invoke::{deliver, destinations};
use super::program::Program;
use super::run::Run;
use super::tape::Arrays;
use super::{Monitor, NDArray};
use crate::symbol::Symbol;

params! {
    /// Plans always have their memory laid out ahead and run as a whole, so only the indices of
    /// the parameters make a difference to a call.
    struct Flags {
        static_alloc: bool = false,
        static_shape: bool = false,
        inline_limit: u32 = 2,
        forward_bulk_size: u32 = 15,
        backward_bulk_size: u32 = 15,
        data_indices: Ints = Ints::new(),
        param_indices: Ints = Ints::new(),
        subgraph: String = String::new(),
        is_dynamic: bool = false,
    }
}

pub struct CachedOp {
    program: Program,
    /// The context for a graph without inputs: the `ctx` of its first operator that has one.
    default_context: Context,
    hook: Mutex<Option<Monitor>>,
}

impl CachedOp {
    pub fn new(symbol: &Symbol, flags: &Attributes) -> Result<Self> {
        let create = || -> Result<Program> {
            let flags = Flags::parse(flags)?;
            let parameters: Vec<_> =
                flags.param_indices.iter().map(|&index| index as usize).collect();
            let declared = !parameters.is_empty() || !flags.data_indices.is_empty();
            let mut program = Program::new(symbol, declared.then_some(&parameters))?;
            let operators = program.graph.nodes.len() - program.graph.variables.len();
            program.is_inlined = !flags.static_alloc && operators <= flags.inline_limit as usize;
            Ok(program)
        };
        let program = create().about(|| "CachedOp")?;
        let named =
            program.graph.nodes.iter().find_map(|node| node.attributes.get("ctx")?.parse().ok());
        Ok(Self {
            program,
            default_context: named.unwrap_or(Context::HOST),
            hook: Mutex::default(),
        })
    }

    pub fn set_hook(&self, hook: Option<Monitor>) {
        *lock(&self.hook) = hook;
    }

    /// Takes arguments and auxiliary states in the graph's order, and outputs as
    /// [`invoke`](super::invoke) does.
    pub fn call(&self, handles: &[&NDArray], outputs: &[&NDArray]) -> Result<Arrays> {
        let run = || {
            let inputs: Vec<_> =
                handles.iter().map(|input| input.array()).collect::<Result<_>>()?;
            let record = records(&inputs);
            let destinations = destinations(handles, outputs, record)?;
            let placed =
                inputs.first().map(|input| &input.value).or(destinations.iter().flatten().next());
            let context = placed.map_or(self.default_context, |it| it.context().for_results());
            let hook = lock(&self.hook).clone();
            self.program.run(&Run {
                context,
                inputs: &inputs,
                destinations: &destinations,
                mode: Mode::current(context.device()),
                record,
                monitor: hook.as_ref(),
            })
        };
        Ok(deliver(run().about(|| "CachedOp")?, handles, outputs))
    }
}
