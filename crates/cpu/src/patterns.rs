//! The pass that finds the compositions which the CPU has a kernel for.

use std::fmt;

use base::{Result, Shape, Type, shape};
use ir::Func::{Div, Eq, Exp, Max, Mul, Ne, Select, Sub};
use ir::{Func, Graph, Id, Lowered, Prim, Reduction, Val};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use self::Pattern::{Apply, Condition, Operand, Reduce};
use super::rows::{self, Gradient};
use super::search;

/// A kernel that stands for a composition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Matched {
    /// [`Val::arg_reduce`] along the middle axis of `[a, n, b]`.
    Search(Reduction),
    Rows(Gradient),
}

impl fmt::Display for Matched {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Search(Reduction::Max) => "arg_max",
            Self::Search(_) => "arg_min",
            Self::Rows(Gradient::Softmax) => "softmax_grad",
            Self::Rows(Gradient::LogSoftmax) => "log_softmax_grad",
            Self::Rows(Gradient::Normalize) => "normalize_grad",
        })
    }
}

enum Pattern {
    /// Any node, which must be the same wherever this number appears.
    Operand(usize),
    Apply(Func, &'static [Pattern]),
    /// A reduction along one axis, which must be the same in the whole pattern.
    Reduce(Reduction, &'static Pattern),
    /// The condition that [`Val::select`] makes of a pattern, which has a cast if the dtypes differ.
    Condition(&'static Pattern),
}

/// The operands are `x`, the positions, and the result for an element that is not the extreme.
macro_rules! search {
    ($kind:expr) => {{
        const X: Pattern = Operand(0);
        const HIT: Pattern = Apply(Max, &[Apply(Eq, &[X, Reduce($kind, &X)]), Apply(Ne, &[X, X])]);
        ($kind, &Reduce(Reduction::Min, &Apply(Select, &[Condition(&HIT), Operand(1), Operand(2)])))
    }};
}

const SEARCHES: [(Reduction, &Pattern); 2] = [search!(Reduction::Max), search!(Reduction::Min)];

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
            (Condition(part), Prim::Cast) => {
                let test = &graph[inputs[0]];
                test.prim == Prim::Map(Ne)
                    && graph[test.inputs[1]].constant() == Some(0.0)
                    && part.fits(graph, test.inputs[0], bindings)
            }
            (Condition(part), _) => part.fits(graph, id, bindings),
            _ => false,
        }
    }
}

/// A kernel, with its operands and the shapes in which it takes them and gives its result.
struct Match {
    kernel: Matched,
    operands: Vec<(Id, Shape)>,
    result: Shape,
}

pub fn replace(graph: Graph) -> Result<Graph> {
    let find = |id: Id| match graph[id].prim {
        Prim::Reduce(Reduction::Min, _) => search(&graph, id),
        Prim::Map(Mul | Sub) => gradient(&graph, id),
        _ => None,
    };
    let matches: FxHashMap<_, _> =
        (0..graph.nodes.len()).filter_map(|id| Some((id, find(id)?))).collect();
    if matches.is_empty() {
        return Ok(graph);
    }
    let replaced = graph.rewrite(|id, values| {
        let (Match { kernel, operands, result }, ty) = (matches.get(&id)?, &graph[id].ty);
        let inputs: Vec<_> = operands.iter().map(|(id, to)| values.get(*id).reshape(to)).collect();
        let value =
            Val::emit(Prim::Lowered(Lowered::new(*kernel)), &inputs, Type::new(ty.dtype, result));
        Some(value.reshape(&ty.shape))
    });
    replaced.map(Graph::pruned)
}

fn unshaped(graph: &Graph, mut id: Id) -> Id {
    while graph[id].prim == Prim::Reshape {
        id = graph[id].inputs[0];
    }
    id
}

fn search(graph: &Graph, id: Id) -> Option<Match> {
    let (kind, (operands, axis)) =
        SEARCHES.iter().find_map(|(kind, pattern)| Some((*kind, pattern.find(graph, id)?)))?;
    let [x, positions, missed] = operands[..] else { return None };
    let (x_type, along) = (&graph[x].ty, &graph[positions].ty);
    let [a, n, b] = shape::around(&x_type.shape, axis);
    let suits = x_type.dtype == x_type.dtype.widened()
        && n <= search::LONGEST
        && graph[graph[id].inputs[0]].ty.shape == x_type.shape
        && graph[unshaped(graph, positions)].prim == Prim::Iota
        && (along.shape.len(), along.count()) == (x_type.shape.len(), n)
        && along.shape[axis] == n
        && graph[missed].constant() == Some(n as f64);
    suits.then(|| Match {
        kernel: Matched::Search(kind),
        operands: vec![(x, smallvec![a, n, b])],
        result: smallvec![a, 1, b],
    })
}

fn gradient(graph: &Graph, id: Id) -> Option<Match> {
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
    let operands = operands.into_iter().map(|id| (id, graph[id].ty.shape.clone())).collect();
    Some(Match { kernel: Matched::Rows(kind), operands, result: ty.shape.clone() })
}
