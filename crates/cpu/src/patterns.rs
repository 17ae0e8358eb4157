//! The pass that finds the gradients, poolings and Fourier transforms which the CPU has a kernel for.

use std::fmt;

use base::Result;
use ir::Func::{Div, Exp, Mul, Sub};
use ir::{Func, Graph, Id, Lowered, Prim, Reduction, Val};
use rustc_hash::FxHashMap;

use self::Pattern::{Apply, Operand, Reduce};
use super::rows::{self, Gradient};
use super::{fourier, pool};

impl fmt::Display for Gradient {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Softmax => "softmax_grad",
            Self::LogSoftmax => "log_softmax_grad",
            Self::Normalize => "normalize_grad",
        })
    }
}

enum Pattern {
    /// Any node, which must be the same wherever this number appears.
    Operand(usize),
    Apply(Func, &'static [Pattern]),
    /// A reduction along one axis, which must be the same in the whole pattern.
    Reduce(Reduction, &'static Pattern),
}

/// Each pattern's operands start with those of its kernel.
const GRADIENTS: [(Gradient, &Pattern); 3] = {
    const HEAD: Pattern = Operand(0);
    const Y: Pattern = Operand(1);
    const SUM: Reduction = Reduction::Sum;
    const SOFTMAX: Pattern =
        Apply(Mul, &[Y, Apply(Sub, &[HEAD, Reduce(SUM, &Apply(Mul, &[HEAD, Y]))])]);
    const LOG_SOFTMAX: Pattern =
        Apply(Sub, &[HEAD, Apply(Mul, &[Apply(Exp, &[Y]), Reduce(SUM, &HEAD)])]);

    const X: Pattern = Operand(1);
    const GAMMA: Pattern = Operand(2);
    const MEAN: Pattern = Operand(3);
    const INVERSE_STD: Pattern = Operand(4);
    const LENGTH: Pattern = Operand(5);
    const NORMAL: Pattern = Apply(Mul, &[Apply(Sub, &[X, MEAN]), INVERSE_STD]);
    const SCALED: Pattern = Apply(Mul, &[HEAD, GAMMA]);
    const SHIFT: Pattern = Apply(Div, &[Reduce(SUM, &SCALED), LENGTH]);
    const SLOPE: Pattern = Apply(Div, &[Reduce(SUM, &Apply(Mul, &[SCALED, NORMAL])), LENGTH]);
    const CENTRED: Pattern =
        Apply(Sub, &[Apply(Sub, &[SCALED, SHIFT]), Apply(Mul, &[NORMAL, SLOPE])]);
    [
        (Gradient::Softmax, &SOFTMAX),
        (Gradient::LogSoftmax, &LOG_SOFTMAX),
        (Gradient::Normalize, &Apply(Mul, &[CENTRED, INVERSE_STD])),
    ]
};

/// What a pattern's parts have been found to be.
#[derive(Default)]
struct Bindings {
    operands: [Option<Id>; 6],
    axis: Option<usize>,
}

impl Pattern {
    /// If the node fits, the pattern's operands and its axis.
    fn find(&self, graph: &Graph, id: Id) -> Option<(Vec<Id>, usize)> {
        let mut bindings = Bindings::default();
        self.fits(graph, id, &mut bindings).then_some(())?;
        Some((bindings.operands.into_iter().flatten().collect(), bindings.axis?))
    }

    fn fits(&self, graph: &Graph, id: Id, bindings: &mut Bindings) -> bool {
        let inputs = &graph[id].inputs;
        match (self, &graph[id].prim) {
            (Operand(number), _) => *bindings.operands[*number].get_or_insert(id) == id,
            (Apply(wanted, parts), Prim::Map(func)) if wanted == func => {
                parts.iter().zip(inputs).all(|(part, &input)| part.fits(graph, input, bindings))
            }
            (Reduce(wanted, part), Prim::Reduce(kind, axes))
                if wanted == kind && axes.len() == 1 =>
            {
                *bindings.axis.get_or_insert(axes[0]) == axes[0]
                    && part.fits(graph, inputs[0], bindings)
            }
            _ => false,
        }
    }
}

pub fn replace(graph: Graph) -> Result<Graph> {
    let find = |id: Id| match graph[id].prim {
        Prim::Map(Mul | Sub) => {
            gradient(&graph, id).map(|(kind, operands)| (Lowered::new(kind), operands))
        }
        Prim::Pool(..) => {
            pool::OfSquares::find(&graph, id).map(|(it, x)| (Lowered::new(it), vec![x]))
        }
        _ => fourier::real_parts(&graph, id).map(|x| (Lowered::new(fourier::OfReal), vec![x])),
    };
    let matches: FxHashMap<_, _> =
        (0..graph.nodes.len()).filter_map(|id| Some((id, find(id)?))).collect();
    if matches.is_empty() {
        return Ok(graph);
    }
    let replaced = graph.rewrite(|id, values| {
        let (kernel, operands) = matches.get(&id)?;
        Some(Val::emit(Prim::Lowered(kernel.clone()), &values.of(operands), graph[id].ty.clone()))
    });
    replaced.map(Graph::pruned)
}

/// The kernel for the node, and its operands.
fn gradient(graph: &Graph, id: Id) -> Option<(Gradient, Vec<Id>)> {
    let ty = &graph[id].ty;
    let (kind, (mut operands, axis)) =
        GRADIENTS.iter().find_map(|(kind, pattern)| Some((*kind, pattern.find(graph, id)?)))?;
    let (&len, outer) = ty.shape.split_last()?;
    let shape_of = |at: usize| &graph[operands[at]].ty.shape;
    if axis != outer.len() || !rows::takes(ty) || [0, 1].iter().any(|&at| *shape_of(at) != ty.shape)
    {
        return None;
    }
    if kind == Gradient::Normalize {
        let is_statistic = |at| shape_of(at).split_last() == Some((&1, outer));
        let suits = rows::is_affine(shape_of(2), &ty.shape)
            && is_statistic(3)
            && is_statistic(4)
            && graph[operands[5]].constant() == Some(len as f64);
        suits.then(|| operands.pop())?;
    }
    Some((kind, operands))
}
