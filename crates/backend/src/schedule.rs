//! A plan as steps over buffers, before its kernels are compiled.

use std::fmt;
use std::sync::Arc;

use base::Labels;
use base::shape::Axes;
use ir::print::{joined, snake_case};

use crate::{Expr, Followed, Kernel, MapOperand, MapTask, Place, Source, Task, TermKind, View};

pub struct Schedule {
    pub buffers: Vec<Buffer>,
    pub steps: Vec<Step>,
    /// For each output, the order in which its axes lie in memory.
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
    /// The labels of each primitive that the step computes.
    pub labels: Vec<Labels>,
}

pub enum Work {
    Map(Nest),
    /// Maps that run as one launch. The step's views are divided equally among them, in order.
    Batch(Vec<MapTask>),
    Primitive(Task),
    Followed(Box<Followed>),
    /// A loop, whose body has been compiled already. Its last output is its scratch memory.
    Loop(Arc<dyn Kernel>),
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
pub struct Nest {
    pub expr: Expr,
    /// The axes, outermost first.
    pub order: Axes,
    pub reduced: Axes,
}

impl Nest {
    pub fn task(self, inputs: &[View], outputs: &[View]) -> MapTask {
        let operand = |view: &View| {
            let source = match view.place {
                Place::Buffer(_) => Source::Memory,
                Place::Index => Source::Index(view.offset),
                Place::Random { stream, draw } => {
                    Source::Random { stream, draw, first: view.offset }
                }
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

impl Expr {
    /// The results as text, in which `$0` is the first input. Terms with several readers get names.
    fn formulas(&self) -> String {
        let readers = self.readers();
        let (mut texts, mut lines) = (Vec::<String>::new(), Vec::new());
        for (index, term) in self.terms.iter().enumerate() {
            let arguments = joined(term.kind.arguments().iter().map(|&it| &texts[it]), ", ");
            let mut text = match &term.kind {
                TermKind::Load(input) => format!("${input}"),
                TermKind::Cast(_) => format!("{}({arguments})", term.dtype),
                TermKind::Apply(func, _) => format!("{}({arguments})", snake_case(func)),
                TermKind::Total(kind, _) => format!("row_{}({arguments})", snake_case(kind)),
            };
            if readers[index] > 1 && !arguments.is_empty() {
                lines.push(format!("t{index} = {text}"));
                text = format!("t{index}");
            }
            texts.push(text);
        }
        lines.extend(self.results.iter().map(|result| match result.reduction {
            Some(kind) => format!("reduce_{}({})", snake_case(kind), texts[result.term]),
            None => texts[result.term].clone(),
        }));
        lines.join("; ")
    }
}

/// A line for each step: the buffers that it writes, its work, and what it reads.
impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = |view: &View| match view.place {
            Place::Buffer(buffer) => match self.buffers[buffer].home {
                Home::Input(index) => format!("in{index}"),
                Home::Output(index) => format!("out{index}"),
                Home::Scratch => format!("tmp{buffer}"),
            },
            Place::Index => "iota".into(),
            Place::Random { .. } => "random".into(),
            Place::Number(number) => number.to_string(),
        };
        for Step { work, inputs, outputs, .. } in &self.steps {
            let work = match work {
                Work::Map(nest) => format!("map {{ {} }}", nest.expr.formulas()),
                Work::Batch(maps) => format!("batch {{ {} }}", maps[0].expr.formulas()),
                Work::Primitive(task) => format!("{}{}", task.prim, task.epilogue),
                Work::Followed(both) => {
                    let Followed { product: Task { prim, epilogue, .. }, map, .. } = &**both;
                    format!("{prim}{epilogue}, then map {{ {} }}", map.expr.formulas())
                }
                Work::Loop(_) => "loop".into(),
            };
            let [outputs, inputs] =
                [outputs, inputs].map(|views| joined(views.iter().map(name), " "));
            writeln!(f, "{}", format!("{outputs} = {work} {inputs}").trim())?;
        }
        Ok(())
    }
}
