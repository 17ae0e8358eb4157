//! A call that has everything it needs to run later.

use std::sync::Arc;

use base::{Context, Result, Scalar};
use engine::Tensor;
use engine::pending::{self, backlog};
use engine::random::{self, Draw};
use smallvec::SmallVec;

use crate::{Call, Function, Request, Target, Tensors};

/// What a call does with a tensor.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Read,
    /// It is read, and is likely to stay the same from call to call.
    Weight,
    /// It is written, and the call has made it.
    New,
    Overwrite,
    /// It is read, and then written.
    Add,
}

impl Role {
    pub fn writes(self) -> bool {
        !matches!(self, Self::Read | Self::Weight)
    }
}

pub struct Issued {
    pub function: Arc<Function>,
    pub context: Context,
    pub scalars: SmallVec<[Scalar; 2]>,
    /// It is taken when the call is made, so that random numbers do not depend on when it runs.
    pub draw: Option<Draw>,
    /// The inputs, then the outputs in the graph's order, without the results that are skipped.
    pub operands: SmallVec<[(Tensor, Role); 6]>,
    /// It has one for each result, or none if they are all written.
    pub requests: Vec<Request>,
}

impl Issued {
    /// Reports whatever is wrong with the call. Also returns what [`Function::run`] does, where new
    /// tensors have no memory yet.
    pub fn new(
        function: &Arc<Function>, call: &Call, targets: &[Target],
    ) -> Result<(Self, Tensors)> {
        let plan = function.plan_for(targets)?;
        let mut operands = SmallVec::<[_; 6]>::new();
        for (position, input) in call.inputs.iter().enumerate() {
            let is_weight = function.likely_weights.contains(&position);
            operands.push((input.clone(), if is_weight { Role::Weight } else { Role::Read }));
        }
        let (destinations, mutated) = function.destinations(&plan, call, targets);
        plan.main.check_types(function.graph.inputs.len(), call, &destinations)?;

        let mut requests = targets.iter().map(Target::request).filter(|&it| it != Request::Null);
        let mut results = Tensors::new();
        for (index, (to, ty)) in destinations.iter().zip(&plan.main.output_types).enumerate() {
            let operand = match (to, requests.next()) {
                (None, _) => (Tensor::unallocated(call.context, ty.clone())?, Role::New),
                (&Some(to), Some(Request::Add)) => (to.clone(), Role::Add),
                (&Some(to), _) => (to.clone(), Role::Overwrite),
            };
            if !mutated.contains(&index) {
                results.push(operand.0.clone());
            }
            operands.push(operand);
        }
        let requests = targets.iter().map(Target::request);
        let is_plain = requests.clone().all(|request| request == Request::Write);
        let issued = Self {
            function: function.clone(),
            context: call.context,
            scalars: call.scalars.into(),
            draw: plan.main.draws_random_numbers.then(|| random::draw(call.context)),
            operands,
            requests: if is_plain { Vec::new() } else { requests.collect() },
        };
        Ok((issued, results))
    }

    pub fn inputs(&self) -> usize {
        self.function.graph.inputs.len()
    }

    fn tensors(&self, writes: bool) -> Tensors {
        let chosen = self.operands.iter().filter(|(_, role)| role.writes() == writes);
        chosen.map(|(tensor, _)| tensor.clone()).collect()
    }

    /// Runs the call by itself. The pending calls before it must have run.
    pub fn run(self) -> Result<()> {
        let Self { function, context, scalars, draw, operands, requests } = self;
        let mut inputs = SmallVec::<[Tensor; 6]>::new();
        let mut operands = operands.into_iter().map(|(tensor, _)| tensor);
        operands.by_ref().take(function.graph.inputs.len()).for_each(|it| inputs.push(it));
        let mut targets = SmallVec::<[Target; 4]>::new();
        for result in 0..function.results {
            targets.push(match requests.get(result) {
                Some(Request::Null) => Target::Skip,
                Some(Request::Add) => operands.next().map_or(Target::New, Target::Add),
                _ => operands.next().map_or(Target::New, Target::Write),
            });
        }
        operands.skip(function.mutated.len()).for_each(|it| targets.push(Target::Write(it)));
        let call = Call { context, inputs: &inputs, scalars: &scalars };
        pending::running(|| function.launch(&call, &targets, draw)).map(drop)
    }

    /// Like [`run`](Self::run), after the call has returned.
    pub fn run_late(self) {
        Tensor::defer_failure(&self.tensors(true), || self.run());
    }

    pub fn join_backlog((issued, results): (Self, Tensors)) -> Tensors {
        backlog::submit(&issued.tensors(false), &issued.tensors(true), Box::new(|| issued.run()));
        results
    }
}
