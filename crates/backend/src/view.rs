//! Where a value's elements are: a place, an offset and strides. View primitives change only the
//! offset and the strides.

use std::ops::Range;

use base::shape::{self, Axes, Strides};
use base::{DType, Shape, Type};
use ir::{Number, Region};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Buffer(usize),
    /// No memory: each element's value is its own offset.
    Index,
    /// No memory: each element is the number at its offset in a stream of [`Prim::Random`](ir::Prim::Random).
    Random {
        stream: u32,
        draw: u32,
    },
    Number(Number),
}

#[derive(Clone, Debug)]
pub struct View {
    pub place: Place,
    pub dtype: DType,
    pub shape: Shape,
    pub strides: Strides,
    /// The position of the first element in its place, in elements.
    pub offset: isize,
}

impl View {
    /// A gapless array whose axes lie in `order`, outermost first.
    pub fn new(place: Place, ty: &Type, order: &[usize]) -> Self {
        let strides = shape::strides_in_order(&ty.shape, order);
        Self { place, dtype: ty.dtype, shape: ty.shape.clone(), strides, offset: 0 }
    }

    pub fn row_major(place: Place, ty: &Type) -> Self {
        Self::new(place, ty, &shape::identity(ty.shape.len()))
    }

    pub fn ty(&self) -> Type {
        Type::new(self.dtype, &self.shape)
    }

    pub fn buffer(&self) -> Option<usize> {
        if let Place::Buffer(buffer) = self.place { Some(buffer) } else { None }
    }

    /// The axes that have more than one position, with their strides.
    fn moving(&self) -> impl Iterator<Item = (usize, isize)> {
        self.strides.iter().copied().enumerate().filter(|&(axis, _)| self.shape[axis] != 1)
    }

    pub fn is_broadcast(&self) -> bool {
        self.moving().any(|(_, stride)| stride == 0)
    }

    /// The axes from the outermost in memory to the innermost. Axes of size 1 or stride 0 say
    /// nothing about the order, so they keep their positions.
    pub fn order(&self) -> Axes {
        let slots: Axes =
            self.moving().filter(|&(_, stride)| stride != 0).map(|(axis, _)| axis).collect();
        let mut sorted = slots.clone();
        sorted.sort_by_key(|&axis| std::cmp::Reverse(self.strides[axis].abs()));
        let mut order = shape::identity(self.shape.len());
        slots.iter().zip(sorted).for_each(|(&slot, axis)| order[slot] = axis);
        order
    }

    pub fn is_gapless_in(&self, order: &[usize]) -> bool {
        let gapless = shape::strides_in_order(&self.shape, order);
        self.moving().all(|(axis, stride)| stride == gapless[axis])
    }

    pub fn is_row_major(&self) -> bool {
        self.is_gapless_in(&shape::identity(self.shape.len()))
    }

    /// Whether the two views have one shape, and reach the same bytes of a buffer at each position.
    pub fn coincides_with(&self, other: &Self) -> bool {
        self.offset == other.offset
            && self.dtype.size() == other.dtype.size()
            && self.shape == other.shape
            && self.moving().eq(other.moving())
    }

    /// Whether BLAS can use this stack of matrices without a copy.
    pub fn is_matrix_stack(&self) -> bool {
        let [stack, rows, columns] =
            [0, 1, 2].map(|axis| (self.shape[axis] as isize, self.strides[axis]));
        let along = |(len, step): (isize, isize), (other_len, other_step): (isize, isize)| {
            (step == 1 || len == 1) && (other_step >= len || other_len == 1)
        };
        [stack, rows, columns].iter().all(|&(_, step)| step >= 0)
            && (along(columns, rows) || along(rows, columns))
    }

    pub fn permute(&self, axes: &[usize]) -> Self {
        let (shape, strides) =
            (shape::permuted(&self.shape, axes), shape::permuted(&self.strides, axes));
        Self { shape, strides, ..*self }
    }

    pub fn broadcast(&self, to: &[usize]) -> Self {
        let mut strides = Strides::from_elem(0, to.len());
        let added = to.len() - self.shape.len();
        self.moving().for_each(|(axis, stride)| strides[added + axis] = stride);
        Self { shape: to.into(), strides, ..*self }
    }

    pub fn slice(&self, region: &Region) -> Self {
        let spans = || region.0.iter().zip(&self.strides);
        Self {
            shape: region.shape(),
            strides: spans()
                .map(|(span, stride)| if span.len > 1 { span.step * stride } else { 0 })
                .collect(),
            offset: self.offset
                + spans().map(|(span, stride)| span.start as isize * stride).sum::<isize>(),
            ..*self
        }
    }

    /// The fewest adjacent axes that include the contiguous one, and that a reshape keeps apart from the rest.
    /// There are none if no axis is contiguous.
    pub fn innermost_in(&self, to: &[usize]) -> Range<usize> {
        let contiguous = self.moving().find(|&(_, stride)| stride == 1 && self.buffer().is_some());
        let Some((axis, _)) = contiguous else { return 0..0 };
        let is_kept = |&boundary: &usize| {
            let before = shape::count(&self.shape[..boundary]);
            (0..=to.len()).any(|axes| shape::count(&to[..axes]) == before)
        };
        let (start, rank) = ((0..=axis).rfind(is_kept).unwrap_or(0), self.shape.len());
        start..(axis + 1..rank).find(is_kept).unwrap_or(rank)
    }

    /// The view with a new shape, or `None` if no strides describe that and a copy is needed.
    pub fn reshape(&self, to: &[usize]) -> Option<Self> {
        // Runs of axes that act as one axis, innermost last. Each new axis must divide a run.
        let mut runs: Vec<(usize, isize)> = Vec::new();
        for (axis, stride) in self.moving() {
            let size = self.shape[axis];
            match runs.last_mut() {
                Some(run) if run.1 == stride * size as isize => *run = (run.0 * size, stride),
                _ => runs.push((size, stride)),
            }
        }
        let mut strides = Strides::from_elem(0, to.len());
        for (axis, &size) in to.iter().enumerate().rev().filter(|(_, size)| **size != 1) {
            let (left, stride) = runs.pop().filter(|run| run.0 % size == 0)?;
            strides[axis] = stride;
            if left > size {
                runs.push((left / size, stride * size as isize));
            }
        }
        Some(Self { shape: to.into(), strides, ..*self })
    }
}
