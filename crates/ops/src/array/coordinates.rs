//! Operators whose results are shapes and positions.

use crate::prelude::*;

params! {
    struct Ravel {
        /// The shape that the positions lie in. Its first size may be -1.
        shape: MaybeShape = MaybeShape(None),
    }

    struct IndexArray {
        /// The axes whose coordinates are given; all by default.
        axes: Option<Ints> = None,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        of_shape::<NoParams>("shape_array _npx_shape_array", "The data's shape, as a vector.")
            .shapes(|_, s| s.set_output(0, [s.input(0).rank()]))
            .body(|_, x| {
                let size = |&size: &usize| Val::full(size, DType::I64, &[1]);
                joined(x[0].shape().iter().map(size), &[])
            }),
    );
    registry.add(
        of_shape::<NoParams>("size_array", "The number of the data's elements, as a vector.")
            .shapes(|_, s| s.set_output(0, [Some(1)]))
            .body(|_, x| Val::full(x[0].count(), DType::I64, &[1])),
    );
    registry.add(
        of_shape::<IndexArray>(
            "_contrib_index_array",
            "Each element's coordinates, on a new last axis.",
        )
        .shapes_from_body()
        .body(|p, x| {
            let (shape, rank) = (x[0].shape(), x[0].rank());
            let axes: Axes = match &p.axes {
                Some(axes) => {
                    axes.iter().map(|&axis| shape::axis(axis, rank)).collect::<Result<_>>()?
                }
                None => shape::identity(rank),
            };
            let coordinate = |&axis: &usize| x[0].positions(axis).broadcast_to(&shape).expand(rank);
            Ok(joined(axes.iter().map(coordinate), &shape))
        }),
    );
    registry.add(
        Op::<Ravel>::new(
            "_ravel_multi_index ravel_multi_index",
            "The flat position of each column of coordinates.",
        )
        .shapes(|p, s| {
            s.set_input(0, [Some(p.sizes()?.len()), s.output(0).dim(0)])?;
            s.set_output(0, [s.input(0).dim(1)])
        })
        .zero_gradient()
        .body(|p, x| {
            let row = |axis: usize| x[0].narrow(0, axis, 1).flatten().cast(DType::I64);
            let inner = p.sizes()?.iter().enumerate().skip(1);
            Ok(inner.fold(row(0), |flat, (axis, &size)| flat * size + row(axis)).cast(x.dtype()))
        }),
    );
    registry.add(
        Op::<Ravel>::new(
            "_unravel_index unravel_index",
            "The coordinates of flat positions, on a new first axis.",
        )
        .shapes(|p, s| {
            let rank = Some(p.sizes()?.len());
            if let Some([_, points @ ..]) = s.output_dims(0).as_deref() {
                s.set_input(0, Dims::from(points))?;
            }
            s.dims(0).map_or(Ok(()), |dims| {
                s.set_output(0, [rank].into_iter().chain(dims).collect::<Dims>())
            })
        })
        .zero_gradient()
        .body(|p, x| {
            let mut rest = x[0].cast(DType::I64).expand(0);
            let mut coordinates = Vec::new();
            for &size in p.sizes()?[1..].iter().rev() {
                coordinates.push(rest - rest / size * size);
                rest = rest / size;
            }
            coordinates.push(rest);
            coordinates.reverse();
            Ok(Val::concat(&coordinates, 0).cast(x.dtype()))
        }),
    );
}

/// An operator with an int64 result that reads only its input's shape.
fn of_shape<P: Params>(names: &'static str, help: &'static str) -> Op<P> {
    Op::new(names, help).dtypes(|_, t| t.set_output(0, DType::I64)).zero_gradient()
}

/// Concatenates int64 parts along the axis after `leading`. There may be no parts.
fn joined(parts: impl Iterator<Item = Val>, leading: &[usize]) -> Val {
    let none = Val::zeros(DType::I64, &[leading, &[0]].concat());
    Val::concat(&parts.chain([none]).collect::<Vec<_>>(), leading.len())
}

impl Ravel {
    fn sizes(&self) -> Result<&[i64]> {
        match self.shape.0.as_deref() {
            Some(sizes @ [_, inner @ ..]) if inner.iter().all(|&size| size > 0) => Ok(sizes),
            _ => bail!("shape must be given, with positive sizes after the first"),
        }
    }
}
