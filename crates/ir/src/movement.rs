//! Tracing views, concatenation and assignment.

use base::shape::{self, Tuple};
use base::{Shape, Type, err};

use super::{Prim, Region, Span, Val, fail};

impl Val {
    fn typed(self, shape: &[usize]) -> Type {
        Type::new(self.dtype(), shape)
    }

    pub fn reshape(self, to: &[usize]) -> Val {
        let from = self.shape();
        if *from == *to {
            return self;
        }
        if shape::checked_count(to).ok() != Some(shape::count(&from)) {
            fail(err!("cannot reshape {} to {}", Tuple(&from), Tuple(to)));
        }
        Val::emit(Prim::Reshape, &[self], self.typed(to))
    }

    pub fn flatten(self) -> Val {
        self.reshape(&[self.count()])
    }

    /// Reshapes this vector to `rank` axes, with its elements along `axis` and size 1 elsewhere.
    pub fn along(self, axis: usize, rank: usize) -> Val {
        let mut shape = Shape::from_elem(1, rank);
        shape[axis] = self.count();
        self.reshape(&shape)
    }

    /// Inserts an axis of size 1.
    pub fn expand(self, axis: usize) -> Val {
        let mut shape = self.shape();
        shape.insert(axis, 1);
        self.reshape(&shape)
    }

    /// Permutes the axes: axis `i` of the result is axis `axes[i]` of `self`.
    pub fn permute(self, axes: &[usize]) -> Val {
        if axes.is_sorted() {
            return self;
        }
        let earlier = self.read(|node| match &node.prim {
            Prim::Permute(earlier) => Some((node.inputs[0], shape::permuted(earlier, axes))),
            _ => None,
        });
        if let Some((source, combined)) = earlier {
            return Val::at(source).permute(&combined);
        }
        let shape = shape::permuted(&self.shape(), axes);
        Val::emit(Prim::Permute(axes.into()), &[self], self.typed(&shape))
    }

    pub fn swap_axes(self, a: usize, b: usize) -> Val {
        let mut axes = shape::identity(self.rank());
        axes.swap(a, b);
        self.permute(&axes)
    }

    pub fn move_axis(self, from: usize, to: usize) -> Val {
        let mut axes = shape::identity(self.rank());
        axes.remove(from);
        axes.insert(to, from);
        self.permute(&axes)
    }

    /// Swaps the last two axes.
    pub fn transposed(self) -> Val {
        self.swap_axes(self.rank() - 2, self.rank() - 1)
    }

    pub fn broadcast_to(self, to: &[usize]) -> Val {
        let from = self.shape();
        if *from == *to {
            return self;
        }
        if !shape::broadcast(&from, to).is_ok_and(|joint| *joint == *to) {
            fail(err!("cannot broadcast {} to {}", Tuple(&from), Tuple(to)));
        }
        if let Err(error) = shape::checked_count(to) {
            fail(error);
        }
        Val::push(Prim::Broadcast, &[self], self.typed(to))
    }

    pub fn slice(self, region: &Region) -> Val {
        if *region == Region::whole(&self.shape()) {
            return self;
        }
        self.check_region(region);
        Val::emit(Prim::Slice(region.clone()), &[self], self.typed(&region.shape()))
    }

    /// `len` positions from `start` along one axis.
    pub fn narrow(self, axis: usize, start: usize, len: usize) -> Val {
        self.slice(&Region::along(&self.shape(), axis, Span::range(start, len)))
    }

    pub fn flip(self, axes: &[usize]) -> Val {
        let mut region = Region::whole(&self.shape());
        for &axis in axes {
            let len = region.0[axis].len;
            region.0[axis] = Span { start: len.saturating_sub(1), len, step: -1 };
        }
        self.slice(&region)
    }

    /// This value with a region replaced by `part`, which is broadcast to the region's shape.
    pub fn assign(self, region: &Region, part: Val) -> Val {
        let part = part.broadcast_to(&region.shape());
        if part.count() == 0 {
            return self;
        }
        if *region == Region::whole(&self.shape()) {
            return part;
        }
        self.check_region(region);
        Val::emit(Prim::Assign(region.clone()), &[self, part], self.ty())
    }

    /// Appends zeros along an axis, up to `len`.
    pub fn pad_to(self, axis: usize, len: usize) -> Val {
        let mut rest = self.shape();
        rest[axis] = len - rest[axis];
        Val::concat(&[self, Val::zeros(self.dtype(), &rest)], axis)
    }

    pub fn concat(parts: &[Val], axis: usize) -> Val {
        let without_axis = |part: &Val| {
            let mut ty = part.ty();
            ty.shape[axis] = 0;
            ty
        };
        let mut ty = without_axis(&parts[0]);
        if parts.iter().any(|part| part.rank() != ty.shape.len() || without_axis(part) != ty) {
            fail(err!("the arrays differ off the axis of concatenation"));
        }
        ty.shape[axis] = parts.iter().map(|part| part.dim(axis)).fold(0, usize::saturating_add);
        match parts.iter().copied().filter(|part| part.count() > 0).collect::<Vec<_>>()[..] {
            [only] => only,
            ref parts => Val::emit(Prim::Concat(axis), parts, ty),
        }
    }

    /// The same value in row-major memory of its own.
    pub fn packed(self) -> Val {
        Val::emit(Prim::Copy, &[self], self.ty())
    }

    /// Kernels trust strides, so no region may reach outside its array.
    fn check_region(self, region: &Region) {
        let shape = self.shape();
        if !region.lies_in(&shape) {
            fail(err!("a slice reaches outside an array of shape {}", Tuple(&shape)));
        }
    }
}
