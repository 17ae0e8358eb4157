//! A plan as steps over buffers, before its kernels are compiled.

use backend::{Expr, MapOperand, MapTask, Source, Task};
use base::Labels;
use base::shape::Axes;

use super::view::{Place, View};

pub struct Schedule {
    pub buffers: Vec<Buffer>,
    pub steps: Vec<Step>,
    /// The order in which each output's axes lie in memory.
    pub output_orders: Vec<Axes>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Input(usize),
    Output(usize),
    Scratch,
}

pub struct Buffer {
    pub home: Home,
    pub bytes: usize,
}

pub struct Step {
    pub work: Work,
    pub inputs: Vec<View>,
    pub outputs: Vec<View>,
    /// Of each primitive that it computes.
    pub labels: Vec<Labels>,
}

pub enum Work {
    Map(Loops),
    /// Maps that run at the same time. Each has an equal share of the step's views.
    Batch(Vec<MapTask>),
    Primitive(Task),
}

impl Step {
    /// Each output, with the inputs that it is computed from.
    pub fn writes(&self) -> impl Iterator<Item = (&View, &[View])> {
        let maps = if let Work::Batch(tasks) = &self.work { tasks.len() } else { 1 };
        let (inputs, outputs) = (self.inputs.len() / maps, self.outputs.len() / maps);
        let sources = move |output: usize| &self.inputs[output / outputs * inputs..][..inputs];
        self.outputs.iter().enumerate().map(move |(output, view)| (view, sources(output)))
    }
}

/// An expression over a domain, which is the shape of each of the step's views.
#[derive(Clone)]
pub struct Loops {
    pub expr: Expr,
    /// The axes, outermost first.
    pub order: Axes,
    pub reduced: Axes,
}

impl Loops {
    pub fn task(self, inputs: &[View], outputs: &[View]) -> MapTask {
        let operand = |view: &View| {
            let source = match view.place {
                Place::Buffer(_) => Source::Memory,
                Place::Index => Source::Index(view.offset),
                Place::Number(number) => Source::Number(number),
            };
            MapOperand { source, dtype: view.dtype, strides: view.strides.clone() }
        };
        let task = MapTask {
            expr: self.expr,
            sizes: outputs[0].shape.clone(),
            reduced: (0..self.order.len()).map(|axis| self.reduced.contains(&axis)).collect(),
            inputs: inputs.iter().map(operand).collect(),
            outputs: outputs.iter().map(operand).collect(),
        };
        task.nested(&self.order)
    }
}
