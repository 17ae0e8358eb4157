//! Tracing the primitives that have kernels of their own.

use base::shape::{self, Tuple};
use base::{DType, Shape, Type, err};

use super::{Accumulator, Conv, Pool, Prim, Val, Window, fail};

impl Val {
    /// Running sums along an axis, from its far end if `reverse`.
    pub fn cumsum(self, axis: usize, reverse: bool) -> Val {
        let rows = self.reshape(&shape::around(&self.shape(), axis));
        Val::emit(Prim::CumSum { reverse }, &[rows], rows.ty()).reshape(&self.shape())
    }

    /// See [`Prim::Gather`].
    pub fn gather(self, index: Val) -> Val {
        let ty = Type::new(self.dtype(), &[self.dim(0), index.dim(1), self.dim(2)]);
        if self.dim(1) == 0 && ty.count() > 0 {
            fail(err!("cannot take elements from an empty axis"));
        }
        Val::emit(Prim::Gather, &[self, self.checked_index(index)], ty)
    }

    /// Selects positions along an axis. In the result, the axes of `index` replace that axis.
    pub fn take(self, axis: usize, index: Val) -> Val {
        let shape = self.shape();
        let rows = self.reshape(&shape::around(&shape, axis));
        let taken = rows.gather(index.reshape(&[1, index.count(), 1]));
        taken.reshape(&[&shape[..axis], &index.shape(), &shape[axis + 1..]].concat())
    }

    /// See [`Prim::Scatter`].
    pub fn scatter(self, index: Val, updates: Val, add: bool) -> Val {
        let updates = updates.broadcast_to(&[self.dim(0), index.dim(1), self.dim(2)]);
        if updates.count() == 0 {
            return self;
        }
        Val::emit(Prim::Scatter { add }, &[self, self.checked_index(index), updates], self.ty())
    }

    /// Writes or adds `rows` at a vector of positions on the first axis: the reverse of `take`.
    pub fn put_rows(self, positions: Val, rows: Val, add: bool) -> Val {
        let slab = |x: Val| x.reshape(&shape::around(&x.shape(), 0));
        slab(self).scatter(positions.along(1, 3), slab(rows), add).reshape(&self.shape())
    }

    /// See [`Prim::SumSegments`]. The rows of this table may have any shape.
    pub fn sum_segments(self, weights: Val, rows: Val, offsets: Val) -> Val {
        let shape = [&[offsets.count() - 1], &self.shape()[1..]].concat();
        if weights.dtype() != self.dtype() || weights.count() != rows.count() {
            fail(err!("the weights do not fit the rows"));
        }
        if self.count() == 0 || rows.count() == 0 {
            return Val::zeros(self.dtype(), &shape);
        }
        let table = self.reshape(&[self.dim(0), self.count() / self.dim(0)]);
        let inputs = [table, weights, rows.cast(DType::I64), offsets.cast(DType::I64)];
        Val::emit(Prim::SumSegments, &inputs, Type::new(self.dtype(), &[shape[0], table.dim(1)]))
            .reshape(&shape)
    }

    /// See [`Prim::Resample`]. The images may have any leading axes.
    pub fn resample(self, rows: Val, columns: Val) -> Val {
        let shape = self.shape();
        let [leading @ .., height, width] = &shape[..] else {
            fail(err!("an image needs two dimensions"));
        };
        let resampled = [leading, &[rows.count(), columns.count()]].concat();
        if self.count() == 0 && shape::count(&resampled) > 0 {
            fail(err!("cannot take elements from an empty axis"));
        }
        let images = self.reshape(&[shape::count(leading), *height, *width]);
        let [rows, columns] = [rows, columns].map(|at| at.flatten().cast(self.dtype().widened()));
        let ty = Type::new(self.dtype(), &[images.dim(0), rows.count(), columns.count()]);
        Val::emit(Prim::Resample, &[images, rows, columns], ty).reshape(&resampled)
    }

    fn checked_index(self, index: Val) -> Val {
        let fits = |axis| index.dim(axis) == 1 || index.dim(axis) == self.dim(axis);
        if !fits(0) || !fits(2) {
            let (index, data) = (index.shape(), self.shape());
            fail(err!("indices {} do not fit data {}", Tuple(&index), Tuple(&data)));
        }
        index.cast(DType::I64)
    }

    /// The product of two matrices, or of two stacks of matrices with the same leading axes.
    pub fn matmul(self, other: Val) -> Val {
        let (a, b) = (self.shape(), other.shape());
        let ([stack @ .., m, k], [other_stack @ .., other_k, n]) = (&a[..], &b[..]) else {
            fail(err!("a matrix product needs at least two dimensions"));
        };
        if stack != other_stack || k != other_k || self.dtype() != other.dtype() {
            fail(err!("cannot multiply matrices {} and {}", Tuple(&a), Tuple(&b)));
        }
        let ty = Type::new(self.dtype(), &[stack, &[*m, *n]].concat());
        Val::product(Prim::Matmul, self, other, ty)
    }

    /// Convolves channels-last data with a filter of shape `[o, kernel…, c / groups]`.
    pub fn conv(self, filter: Val, conv: &Conv) -> Val {
        let ty = Type { dtype: self.dtype(), shape: self.convolved_shape(filter, &conv.window) };
        let prim = Prim::Conv(conv.clone().into(), Accumulator::Same);
        Val::product(prim, self, filter, ty)
    }

    /// Convolves 8-bit integers. The int32 sums begin at `start`, which is broadcast to the
    /// filters.
    pub fn integer_conv(self, filter: Val, start: Val, conv: &Conv) -> Val {
        if !matches!((self.dtype(), filter.dtype()), (DType::I8 | DType::U8, DType::I8)) {
            fail(err!("cannot multiply {} by {} as integers", self.dtype(), filter.dtype()));
        }
        let ty = Type { dtype: DType::I32, shape: self.convolved_shape(filter, &conv.window) };
        let start = start.cast(ty.dtype).broadcast_to(&[filter.dim(0)]);
        Val::product(Prim::Conv(conv.clone().into(), Accumulator::Int32), self, filter, ty) + start
    }

    fn convolved_shape(self, filter: Val, window: &Window) -> Shape {
        let mut shape = self.shape();
        for axis in 0..window.rank() {
            match window.positions(axis, shape[axis + 1]) {
                Some(size) => shape[axis + 1] = size,
                None => fail(err!("the kernel is larger than the padded input")),
            }
        }
        shape[window.rank() + 1] = filter.dim(0);
        shape
    }

    /// The gradient of a convolution's input, where `self` is the gradient of its result.
    pub fn conv_input_grad(self, filter: Val, conv: &Conv, input_shape: &[usize]) -> Val {
        let ty = Type::new(self.dtype(), input_shape);
        Val::product(Prim::ConvInputGrad(conv.clone().into()), self, filter, ty)
    }

    /// The gradient of a convolution's filter, where `self` is the gradient of its result.
    pub fn conv_filter_grad(self, input: Val, conv: &Conv, filter_shape: &[usize]) -> Val {
        let ty = Type::new(self.dtype(), filter_shape);
        Val::product(Prim::ConvFilterGrad(conv.clone().into()), self, input, ty)
    }

    /// Emits a primitive that sums products of `a` and `b`, or zeros if either is empty.
    fn product(prim: Prim, a: Val, b: Val, ty: Type) -> Val {
        if a.count() == 0 || b.count() == 0 {
            return Val::zeros(ty.dtype, &ty.shape);
        }
        Val::emit(prim, &[a, b], ty)
    }

    /// Pools channels-last data to the spatial size `space`.
    pub fn pool(self, pool: Pool, window: &Window, space: &[usize]) -> Val {
        let mut shape: Shape = self.shape();
        shape[1..=space.len()].copy_from_slice(space);
        let dtype = if pool == Pool::ArgMax { DType::I64 } else { self.dtype() };
        if self.count() == 0 {
            return Val::zeros(dtype, &shape);
        }
        Val::emit(Prim::Pool(pool, window.clone().into()), &[self], Type { dtype, shape })
    }

    /// Adds the value of each window to a zero array of `shape`, at that window's place in
    /// `maxima`.
    pub fn route(self, maxima: Val, window: &Window, shape: &[usize]) -> Val {
        let prim = Prim::Pool(Pool::Route, window.clone().into());
        Self::product(prim, self, maxima, Type::new(self.dtype(), shape))
    }

    /// Reshapes to a matrix by merging all axes but the last.
    pub fn as_rows(self) -> Val {
        let (shape, last) = (self.shape(), self.rank() - 1);
        self.reshape(&[shape::count(&shape[..last]), shape[last]])
    }

    /// Reshapes channels-last data to `[batch, pixels, channels]` by merging its spatial axes.
    pub fn as_pixels(self) -> Val {
        let (shape, last) = (self.shape(), self.rank() - 1);
        self.reshape(&[shape[0], shape::count(&shape[1..last]), shape[last]])
    }
}
