//! A fused pointwise expression over strided operands, with the reductions that follow it.

use base::shape::Strides;
use base::{DType, Shape};
use ir::{Func, Number, Reduction};
use smallvec::SmallVec;

/// Terms are computed in their dtype's [`Class`](base::Class). Integers wrap to their dtype
/// after every term; half types are rounded only by a cast or a store.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Expr {
    pub terms: Vec<Term>,
    /// One result for each output of the kernel.
    pub results: Vec<MapResult>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    pub kind: TermKind,
    pub dtype: DType,
}

/// Arguments are positions of earlier terms.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TermKind {
    Load(usize),
    Cast(usize),
    Apply(Func, SmallVec<[usize; 3]>),
    /// The reduction of a term along its row, broadcast to every element of the row. If an
    /// expression has such a term, the reduced loops are innermost and no result has a reduction.
    Total(Reduction, usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MapResult {
    pub term: usize,
    pub reduction: Option<Reduction>,
}

impl Expr {
    pub fn push(&mut self, kind: TermKind, dtype: DType) -> usize {
        self.terms.push(Term { kind, dtype });
        self.terms.len() - 1
    }

    pub fn has_totals(&self) -> bool {
        self.terms.iter().any(|term| matches!(term.kind, TermKind::Total(..)))
    }

    /// For each term, how many arguments and results read it.
    pub fn readers(&self) -> Vec<usize> {
        let mut readers = vec![0; self.terms.len()];
        let arguments = self.terms.iter().flat_map(|term| term.kind.arguments());
        arguments.chain(self.results.iter().map(|it| &it.term)).for_each(|&it| readers[it] += 1);
        readers
    }

    /// The expression without the terms that no result needs.
    pub fn pruned(&self) -> Self {
        let mut is_needed = vec![false; self.terms.len()];
        self.results.iter().for_each(|result| is_needed[result.term] = true);
        for (index, term) in self.terms.iter().enumerate().rev() {
            for &argument in term.kind.arguments() {
                is_needed[argument] |= is_needed[index];
            }
        }
        let (mut pruned, mut moved) = (Self::default(), vec![0; self.terms.len()]);
        for (index, term) in self.terms.iter().enumerate().filter(|&(index, _)| is_needed[index]) {
            moved[index] = pruned.push(term.kind.with_arguments(|old| moved[old]), term.dtype);
        }
        let follow = |result: &MapResult| MapResult { term: moved[result.term], ..*result };
        Self { results: self.results.iter().map(follow).collect(), ..pruned }
    }

    /// The expression that casts one input to one output, optionally with a reduction.
    pub fn copy(from: DType, to: DType, reduction: Option<Reduction>) -> Self {
        let mut expr = Self::default();
        let mut term = expr.push(TermKind::Load(0), from);
        if from != to {
            term = expr.push(TermKind::Cast(term), to);
        }
        expr.results.push(MapResult { term, reduction });
        expr
    }
}

impl TermKind {
    #[inline]
    pub fn arguments(&self) -> &[usize] {
        match self {
            Self::Load(_) => &[],
            Self::Cast(argument) | Self::Total(_, argument) => std::slice::from_ref(argument),
            Self::Apply(_, arguments) => arguments,
        }
    }

    /// The same operation, on the terms that `replace` gives for its arguments.
    pub fn with_arguments(&self, mut replace: impl FnMut(usize) -> usize) -> Self {
        match self {
            Self::Load(input) => Self::Load(*input),
            Self::Cast(argument) => Self::Cast(replace(*argument)),
            Self::Total(reduction, argument) => Self::Total(*reduction, replace(*argument)),
            Self::Apply(func, all) => {
                Self::Apply(*func, all.iter().copied().map(replace).collect())
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Memory,
    /// An element's value is its own offset, counted from this base.
    Index(isize),
    /// An element is the number at its offset in a random stream, counted from `first`.
    Random {
        stream: u32,
        draw: u32,
        first: isize,
    },
    /// Every element has this value, first converted to the operand's dtype.
    Number(Number),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MapOperand {
    pub source: Source,
    pub dtype: DType,
    /// One stride for each loop. A reduced output has stride 0 along the reduced loops.
    pub strides: Strides,
}

impl MapOperand {
    pub fn memory(dtype: DType, strides: Strides) -> Self {
        Self { source: Source::Memory, dtype, strides }
    }
}

/// An expression in a nest of loops, outermost first. There is at least one loop, and none is
/// empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MapTask {
    pub expr: Expr,
    pub sizes: Shape,
    pub reduced: SmallVec<[bool; 5]>,
    pub inputs: Vec<MapOperand>,
    pub outputs: Vec<MapOperand>,
}

impl MapTask {
    /// Nests the loops in `order`, dropping those of size 1 and joining neighbours that every
    /// operand walks as one.
    pub fn nested(mut self, order: &[usize]) -> Self {
        let mut loops: SmallVec<[(usize, usize); 5]> = SmallVec::new();
        for &axis in order.iter().filter(|&&axis| self.sizes[axis] != 1) {
            let size = self.sizes[axis];
            let continues = |outer: usize| {
                let joins = |o: &MapOperand| o.strides[outer] == o.strides[axis] * size as isize;
                self.reduced[outer] == self.reduced[axis] && self.operands().all(joins)
            };
            match loops.last_mut() {
                Some(last) if continues(last.0) => *last = (axis, last.1 * size),
                _ => loops.push((axis, size)),
            }
        }
        for operand in self.inputs.iter_mut().chain(&mut self.outputs) {
            operand.strides = loops.iter().map(|&(axis, _)| operand.strides[axis]).collect();
            operand.strides.resize(loops.len().max(1), 0);
        }
        self.reduced = loops.iter().map(|&(axis, _)| self.reduced[axis]).collect();
        self.sizes = loops.iter().map(|&(_, size)| size).collect();
        self.reduced.resize(loops.len().max(1), false);
        self.sizes.resize(loops.len().max(1), 1);
        self
    }

    pub fn operands(&self) -> impl Iterator<Item = &MapOperand> {
        self.inputs.iter().chain(&self.outputs)
    }

    pub fn count(&self) -> usize {
        self.sizes.iter().product()
    }

    /// Whether the map only copies one array's elements to another.
    pub fn is_copy(&self) -> bool {
        let ([from], [_]) = (&self.inputs[..], &self.outputs[..]) else { return false };
        self.expr.terms.len() == 1 && from.source == Source::Memory && !self.reduces()
    }

    pub fn draws_random_numbers(&self) -> bool {
        self.inputs.iter().any(|input| matches!(input.source, Source::Random { .. }))
    }

    pub fn reduces(&self) -> bool {
        self.expr.results.iter().any(|result| result.reduction.is_some())
    }

    /// Whether the operand moves along any of the reduced loops.
    pub fn varies_when_reduced(&self, operand: &MapOperand) -> bool {
        operand.strides.iter().zip(&self.reduced).any(|(&step, &reduced)| reduced && step != 0)
    }

    /// The loops' sizes, with 1 for the reduced ones.
    pub fn kept_sizes(&self) -> Shape {
        self.sizes
            .iter()
            .zip(&self.reduced)
            .map(|(&n, &reduced)| if reduced { 1 } else { n })
            .collect()
    }

    /// The strides of a gapless array of totals.
    pub fn total_strides(&self) -> Strides {
        let strides = base::shape::contiguous_strides(&self.kept_sizes());
        strides
            .iter()
            .zip(&self.reduced)
            .map(|(&step, &reduced)| if reduced { 0 } else { step })
            .collect()
    }
}
