//! Separates what a map's source depends on from the numbers that are its kernel's arguments.
//!
//! A new shape nearly always has a known pattern, so it needs no printing.

use backend::{MapOperand, MapTask, Source};
use base::shape;
use ir::Number;

use super::module::index_type;

/// What a thread holds at a time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Share {
    pub parts: usize,
    pub lanes: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Pattern {
    /// Its sizes and numbers mean nothing, and each stride stands for all of its kind.
    pub task: MapTask,
    pub share: Share,
    /// Whether each vector operand's address suits a vector.
    pub aligned: bool,
    pub index_type: &'static str,
}

impl Pattern {
    pub fn of(task: &MapTask, share: Share, aligned: bool) -> Self {
        let (index_type, mut task) = (index_type(extent(task)), task.clone());
        let lanes = share.lanes as isize;
        let kind = |step: isize| match step {
            0 | 1 => step,
            _ => 2 * lanes + isize::from(step % lanes != 0),
        };
        task.sizes.fill(0);
        for MapOperand { source, strides, .. } in task.inputs.iter_mut().chain(&mut task.outputs) {
            strides.iter_mut().for_each(|step| *step = kind(*step));
            *source = match *source {
                Source::Memory => Source::Memory,
                Source::Index(_) => Source::Index(0),
                Source::Random { first, .. } => {
                    Source::Random { stream: 0, draw: 0, first: isize::from(first % lanes != 0) }
                }
                Source::Number(_) => Source::Number(Number::Slot(0)),
            };
        }
        Self { task, share, aligned, index_type }
    }
}

/// Whether the operand's lanes are adjacent, and start on a multiple of their number everywhere.
pub fn is_vector(operand: &MapOperand, lanes: usize) -> bool {
    let Some((&inner, outer)) = operand.strides.split_last() else { return false };
    let starts_well = match operand.source {
        Source::Memory => true,
        Source::Random { first, .. } => first % lanes as isize == 0,
        _ => false,
    };
    starts_well && lanes > 1 && inner == 1 && outer.iter().all(|step| step % lanes as isize == 0)
}

/// The greatest offset or position that a kernel for the task computes.
pub fn extent(task: &MapTask) -> usize {
    let reach = |operand: &MapOperand| -> usize {
        task.sizes.iter().zip(&operand.strides).map(|(&n, step)| n * step.unsigned_abs()).sum()
    };
    task.operands().map(reach).fold(task.count(), usize::max)
}

/// A kernel's argument that the task decides. Operands count through the inputs and then the outputs.
#[derive(Clone, Copy)]
pub enum Constant {
    /// The steps of one loop. The innermost takes its lanes at once.
    Steps {
        axis: usize,
    },
    /// Those of all the reduced loops together, or of all the others.
    AllSteps {
        reduced: bool,
    },
    Stride {
        operand: usize,
        axis: usize,
    },
    /// The number of elements in a set of totals.
    Totals,
    Stream {
        input: usize,
    },
    Draw {
        input: usize,
    },
}

pub fn values(constants: &[Constant], task: &MapTask, lanes: usize) -> Vec<u64> {
    let steps =
        |axis: usize| task.sizes[axis] / if axis + 1 == task.sizes.len() { lanes } else { 1 };
    let random = |input: usize| match task.inputs[input].source {
        Source::Random { stream, draw, .. } => [stream, draw].map(|it| it as usize),
        _ => [0; 2],
    };
    let value = |constant: &Constant| match *constant {
        Constant::Steps { axis } => steps(axis),
        Constant::AllSteps { reduced } => {
            (0..task.sizes.len()).filter(|&axis| task.reduced[axis] == reduced).map(steps).product()
        }
        Constant::Stride { operand, axis } => {
            task.operands().nth(operand).map_or(0, |it| it.strides[axis] as usize)
        }
        Constant::Totals => shape::count(&task.kept_sizes()),
        Constant::Stream { input } => random(input)[0],
        Constant::Draw { input } => random(input)[1],
    };
    constants.iter().map(|constant| value(constant) as u64).collect()
}
