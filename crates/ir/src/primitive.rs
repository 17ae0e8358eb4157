//! The primitives. Most have one result, whose type is their node's. A primitive with several
//! results has a [`Prim::Result`] node for each.

use std::sync::Arc;

use base::shape::Axes;
use base::{Error, Scalar, Shape};
use smallvec::SmallVec;

use super::{Composite, Conflict, CustomGradient, Func, Linalg, Loop, Lowered, RegionPool};

/// Large payloads are boxed, since planning spends much of its time copying nodes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Prim {
    /// A value that the caller supplies.
    Input,
    /// A value of rank 0 that takes no memory.
    Number(Number),
    /// The sequence 0, 1, 2, … as int64. Like a `Number`, it takes no memory.
    Iota,

    /// A scalar function of inputs of one dtype, which broadcast against each other.
    Map(Func),
    Cast,
    /// Reduces the axes to size 1.
    Reduce(Reduction, Axes),

    Reshape,
    Permute(Axes),
    Broadcast,
    Slice(Region),
    /// The same value, laid out row-major in memory of its own.
    Copy,
    Concat(usize),
    /// `(base, part)`: the base with a region replaced.
    Assign(Region),

    /// Running sums along the middle axis of `[a, n, b]`.
    CumSum {
        reverse: bool,
    },
    /// `(data [a, n, b], index [a or 1, m, b or 1])` gives `[a, m, b]`. Indices are int64, and
    /// kernels clamp them, so that none can reach outside the data.
    Gather,
    /// `(base [a, n, b], index, updates [a, m, b])`: the reverse of `Gather`.
    Scatter {
        add: bool,
    },
    /// `(table [k, b], weights [n], rows [n], offsets [m + 1])` gives `[m, b]`: for each range of
    /// terms between two offsets, the weighted sum of their rows, in order. Rows and offsets are
    /// int64. A row outside the table counts as zero, and offsets are clamped.
    SumSegments,
    /// `(images [a, h, w], rows [m], columns [n])` gives `[a, m, n]`: each image interpolated
    /// linearly at those positions, which are ascending floats of the widened dtype. Kernels clamp
    /// them to the image.
    Resample,
    /// `[rows, n]` gives `[rows, k]`: the int64 positions of each row's first k elements in sorted
    /// order. Equal elements keep their order, and NaN is the largest.
    ArgSort {
        descending: bool,
    },
    /// `(eligible [lists, n], items [lists, fields, n])` gives `[lists, n]`: 1 for each selected
    /// item, and otherwise 0. An eligible item is selected if it conflicts with no earlier selected
    /// one.
    Greedy(Conflict),
    /// Uniform on [0, 1), or in int32 on the 16-bit numbers. Each such node of a graph reads its own Philox stream. A graph that stands for
    /// several calls takes a step of the generator for each, and `draw` says which is this node's.
    Random {
        stream: u32,
        draw: u32,
    },

    /// `([batch…, m, k], [batch…, k, n])`.
    Matmul,
    /// `(x [n, space…, c], filter [o, kernel…, c / groups])`.
    Conv(Box<Conv>, Accumulator),
    /// `(head, filter)`: the gradient of `Conv` with respect to its input.
    ConvInputGrad(Box<Conv>),
    /// `(head, x)`: the gradient of `Conv` with respect to its filter.
    ConvFilterGrad(Box<Conv>),
    /// Pools `[n, space…, c]`. Padding is ignored, and windows may hang over the far edge.
    Pool(Pool, Box<Window>),
    /// `(images [n, y, x, c], regions [m, 5])` gives `[m, c]`. A region is five int64 values, which
    /// kernels clamp: image, top, bottom, left and right. Bottom and right are exclusive.
    PoolRegions(RegionPool),
    Linalg(Linalg),

    /// `(value, ok)`: the value, unless the rank-0 `ok` is zero, which raises a deferred error.
    Check(Error),
    /// `(value, arguments…)`: the value, whose gradient goes to the arguments by a given rule.
    Custom(CustomGradient),

    Composite(Box<Composite>),
    Loop(Arc<Loop>),
    /// Selects one result of a node that has several.
    Result(usize),

    /// A kernel-level operation. Only the passes after differentiation create these.
    Lowered(Lowered),
}

impl Prim {
    /// Whether the result is its first input's memory under other strides.
    pub fn is_view(&self) -> bool {
        matches!(self, Self::Reshape | Self::Permute(_) | Self::Broadcast | Self::Slice(_))
    }

    pub fn is_pointwise(&self) -> bool {
        matches!(self, Self::Map(_) | Self::Cast)
    }

    /// The number of results of a primitive that has several; `None` if the node is its one result.
    pub fn results(&self) -> Option<usize> {
        match self {
            Self::Composite(composite) => composite.results(),
            Self::Loop(looped) => Some(looped.states + looped.body.outputs.len()),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    Const(Scalar),
    /// A run-time scalar: its position in the list that comes with each run.
    Slot(usize),
}

impl Number {
    pub fn resolve(self, scalars: &[Scalar]) -> Scalar {
        match self {
            Self::Const(value) => value,
            Self::Slot(slot) => scalars[slot],
        }
    }
}

/// `Max` and `Min` propagate NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    Sum,
    Prod,
    Max,
    Min,
}

/// The positions `start`, `start + step`, … along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: usize,
    pub len: usize,
    pub step: isize,
}

impl Span {
    pub fn range(start: usize, len: usize) -> Self {
        Self { start, len, step: 1 }
    }
}

/// A span for each axis.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Region(pub Vec<Span>);

impl Region {
    pub fn whole(shape: &[usize]) -> Self {
        Self(shape.iter().map(|&len| Span::range(0, len)).collect())
    }

    /// The region that covers all of `shape`, except that it takes only `span` along `axis`.
    pub fn along(shape: &[usize], axis: usize, span: Span) -> Self {
        let mut region = Self::whole(shape);
        region.0[axis] = span;
        region
    }

    pub fn shape(&self) -> Shape {
        self.0.iter().map(|span| span.len).collect()
    }

    pub fn lies_in(&self, shape: &[usize]) -> bool {
        let inside = |(span, &size): (&Span, &usize)| {
            let last = span.start as i128 + (span.len as i128 - 1) * span.step as i128;
            span.len == 0 || (span.start < size && (0..size as i128).contains(&last))
        };
        self.0.len() == shape.len() && self.0.iter().zip(shape).all(inside)
    }
}

/// A sliding window over one to three spatial axes. `pad` is the padding at the start of each axis.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    pub kernel: SmallVec<[usize; 3]>,
    pub stride: SmallVec<[usize; 3]>,
    pub pad: SmallVec<[usize; 3]>,
    pub dilate: SmallVec<[usize; 3]>,
}

impl Window {
    /// A window without strides, padding or dilation.
    pub fn dense(kernel: &[usize]) -> Self {
        let all = |value| SmallVec::from_elem(value, kernel.len());
        Self { kernel: kernel.into(), stride: all(1), pad: all(0), dilate: all(1) }
    }

    /// The window that makes a convolution over one axis a matrix product.
    pub fn unit() -> Self {
        Self::dense(&[1])
    }

    pub fn rank(&self) -> usize {
        self.kernel.len()
    }

    /// The distance that the dilated kernel covers along an axis.
    pub fn extent(&self, axis: usize) -> usize {
        self.dilate[axis] * (self.kernel[axis] - 1) + 1
    }

    /// How many windows fit along an axis of `size`, padded on both sides.
    pub fn positions(&self, axis: usize, size: usize) -> Option<usize> {
        let slack = (size + 2 * self.pad[axis]).checked_sub(self.extent(axis))?;
        Some(slack / self.stride[axis] + 1)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Conv {
    pub window: Window,
    pub groups: usize,
}

impl Conv {
    /// Whether the convolution is just a matrix product over each pixel's channels.
    pub fn is_pointwise(&self) -> bool {
        let Window { kernel, stride, pad, .. } = &self.window;
        self.groups == 1
            && kernel.iter().chain(stride).all(|&n| n == 1)
            && pad.iter().all(|&n| n == 0)
    }
}

/// The dtype in which a convolution sums its products, which is also the dtype of its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Accumulator {
    /// The dtype of both operands.
    Same,
    /// For int8 or uint8 data and an int8 filter.
    Int32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pool {
    Max,
    /// The flat spatial position of each window's first maximum, as int64; -1 for an empty window.
    ArgMax,
    Sum,
    /// The transpose of `Sum`: each value is added to every position of its window.
    Spread,
    /// Each value is added at the position that the second input, a result of `ArgMax`, gives.
    Route,
}
