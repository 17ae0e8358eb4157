//! Selecting elements by arrays of indices.

use tensor::sparse::compute;

use crate::prelude::*;

choices! {
    enum TakeMode { Clip = "clip", Raise = "raise", Wrap = "wrap" }
    enum PickMode { Clip = "clip", Wrap = "wrap" }
}

params! {
    struct Take {
        /// The axis to select along.
        axis: i32 = 0,
        /// What becomes of an index that is out of range.
        mode: TakeMode = TakeMode::Clip,
    }

    struct Pick {
        /// The axis to select along.
        axis: Option<i32> = Some(-1),
        /// Keeps that axis, with size 1.
        keepdims: bool = false,
        /// What becomes of an index that is out of range.
        mode: PickMode = PickMode::Clip,
    }

    struct OneHot {
        /// The length of the new last axis.
        depth: i32,
        /// The value at each index.
        on_value: f64 = 1.0,
        /// The value everywhere else.
        off_value: f64 = 0.0,
        /// The result's dtype.
        dtype: NumericDType = DTypeIn(DType::F32),
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Take>::new("take _npi_take", "The slices at the given indices along an axis.")
            .inputs(&["a", "indices"])
            .shapes(|p, s| {
                let (Some(data), Some(indices)) = (s.dims(0), s.dims(1)) else { return Ok(()) };
                let axis = shape::axis(p.axis, data.len())?;
                s.set_output(0, Dims::from([&data[..axis], &indices, &data[axis + 1..]].concat()))
            })
            .dtypes(rules::like_first)
            .body(|p, x| {
                let axis = shape::axis(p.axis, x[0].rank())?;
                Ok(x[0].take(axis, p.mode.positions(x[1], x[0].dim(axis), axis)))
            })
            .sparse(|p, s| {
                (s.inputs == [Csr, Dense] && p.axis == 0).then(|| {
                    Method::new(Csr, |a| {
                        let (matrix, indices) = (a.inputs[0].sparse()?, a.inputs[1].to_dense()?);
                        ensure!(
                            indices.shape().len() == 1,
                            "indices into a csr array must be a vector"
                        );
                        let size = matrix.ty.shape[0];
                        let [rows] = compute([&indices], |[indices]| {
                            [p.mode.positions(indices, size, 0).clip(0, size.max(1) - 1)]
                        })?;
                        matrix.take_rows(&rows)
                    })
                })
            }),
    );
    registry.add(
        Op::<Pick>::new(
            "pick _npx_pick choose_element_0index",
            "One element of each line along an axis.",
        )
        .inputs(&["data", "index"])
        .shapes(pick_shapes)
        .dtypes(rules::like_first)
        .body(|p, x| {
            let [before, size, after] = shape::around(&x[0].shape(), p.axis(x[0].rank())?);
            let index = x[1].cast(DType::I64).reshape(&[before, 1, after]);
            let index = if p.mode == PickMode::Wrap { index.modulo(size) } else { index };
            Ok(x[0].reshape(&[before, size, after]).gather(index).reshape(x.shape()))
        }),
    );
    registry.add(
        Op::<NoParams>::new(
            "gather_nd _npi_gather_nd _npx_gather_nd",
            "The slices at coordinates on the leading axes.",
        )
        .inputs(&["data", "indices"])
        .shapes_from_body()
        .dtypes(rules::like_first)
        .body(|_, x| gather_nd(x[0], x[1])),
    );
    registry.add(
        Op::<OneHot>::new(
            "one_hot _npx_one_hot",
            "For each index, a vector that marks its position.",
        )
        .inputs(&["indices"])
        .shapes(|p, s| {
            let depth = non_negative("depth", p.depth)?;
            s.dims(0).map_or(Ok(()), |dims| {
                s.set_output(0, dims.into_iter().chain([Some(depth)]).collect::<Dims>())
            })
        })
        .dtypes(|p, t| t.set_output(0, p.dtype.0))
        .body(|p, x| {
            let (index, depth) = (x[0].cast(DType::I64).along(0, 3), p.depth as usize);
            let blank = Val::full(p.off_value, x.dtype(), &[index.count(), depth, 1]);
            if depth == 0 {
                return blank.reshape(x.shape());
            }
            let inside = index.clip(0, depth - 1);
            let marks =
                index.equal(inside).select(Val::constant(p.on_value, x.dtype()), p.off_value);
            blank.scatter(inside, marks, false).reshape(x.shape())
        }),
    );
    registry.add(
        Op::<NoParams>::new("batch_take", "One element of each line along the last axis.")
            .inputs(&["a", "indices"])
            .shapes(|_, s| s.unify([1], [0]).map(drop))
            .dtypes(|p, t| rules::like_first(p, t).and(t.set_input(1, DType::I32)))
            .body(|_, x| {
                ensure!(x[0].rank() >= 2, "a needs at least 2 dimensions, not {}", x[0].rank());
                let lines = shape::around(&x[0].shape(), x[0].rank() - 1);
                ensure!(
                    x[1].count() == lines[0],
                    "a has {} lines, but there are {} indices",
                    lines[0],
                    x[1].count()
                );
                Ok(x[0].reshape(&lines).gather(x[1].along(0, 3)).reshape(x.shape()))
            })
            .refused_gradient(),
    );
}

/// Counts negative indices from the end. One that is out of range is a deferred error.
pub(super) fn wrapped(index: Val, size: usize, axis: usize, kind: ErrorKind) -> Val {
    let inside = index.greater_equal(-(size as i64)) * index.less(size);
    let error =
        Error::new(kind, format!("an index is out of bounds for axis {axis} with size {size}"));
    index.modulo(size).checked(inside, error)
}

impl TakeMode {
    /// The indices as int64 positions. In mode `clip` they are left as they are, since gathers
    /// clamp.
    fn positions(self, indices: Val, size: usize, axis: usize) -> Val {
        let indices = indices.cast(DType::I64);
        match self {
            Self::Clip => indices,
            Self::Wrap => indices.modulo(size),
            Self::Raise => indices.checked(
                indices.greater_equal(0) * indices.less(size),
                err!("an index is out of bounds for axis {axis} with size {size}"),
            ),
        }
    }
}

impl Pick {
    fn axis(&self, rank: usize) -> Result<usize> {
        shape::axis(self.axis.ok_or_else(|| err!("axis must be given"))?, rank)
    }
}

/// The index has the data's shape without the axis, or with size 1 there.
fn pick_shapes(p: &Pick, s: &mut Shapes) -> Result<()> {
    let Some(mut kept) = s.dims(0) else { return Ok(()) };
    let axis = p.axis(kept.len())?;
    kept[axis] = Some(1);
    let mut dropped = kept.clone();
    if kept.len() > 1 || s.numpy {
        dropped.remove(axis);
    }
    s.set_input(
        1,
        if s.input(1).rank() == Some(kept.len()) { kept.clone() } else { dropped.clone() },
    )?;
    s.set_output(0, if p.keepdims { kept } else { dropped })
}

fn gather_nd(data: Val, indices: Val) -> Result<Val> {
    let shape = data.shape();
    let positions = flat_positions(&shape, indices)?;
    let (leading, slice) = shape.split_at(indices.dim(0));
    Ok(data.reshape(&[&[shape::count(leading)], slice].concat()).take(0, positions))
}

/// Flattens coordinates into positions. The first axis of `indices` holds coordinates on the
/// leading axes of `shape`, and the positions count over those axes.
pub(super) fn flat_positions(shape: &[usize], indices: Val) -> Result<Val> {
    let index_shape = indices.shape();
    let Some((&axes, points)) = index_shape.split_first().filter(|(axes, _)| **axes <= shape.len())
    else {
        bail!("indices of shape {} do not fit data of shape {}", Tuple(&index_shape), Tuple(shape));
    };
    Ok((0..axes).fold(Val::zeros(DType::I64, points), |flat, axis| {
        let index = indices.narrow(0, axis, 1).reshape(points).cast(DType::I64);
        flat * shape[axis] + wrapped(index, shape[axis], axis, ErrorKind::Index)
    }))
}
