//! Joining arrays along an axis, and splitting them.

use tensor::{Sparse, Value};

use crate::prelude::*;

params! {
    pub struct Concat {
        /// The number of inputs.
        num_args: i32,
        /// The axis to join along.
        dim: i32 = 1,
    }

    pub struct Stack {
        /// The new axis's position in the result.
        axis: i32 = 0,
        /// The number of inputs.
        num_args: i32,
    }

    struct Split {
        /// The number of equal parts.
        num_outputs: i32,
        /// The axis to split.
        axis: i32 = 1,
        /// Removes that axis, which each part must have with size 1.
        squeeze_axis: bool = false,
    }

    pub struct SplitAt {
        /// Where each part starts.
        indices: Ints,
        /// The axis to split.
        axis: i32 = 1,
        /// Removes that axis, which each part must have with size 1.
        squeeze_axis: bool = false,
        /// If positive, the number of parts instead; the first ones take what does not divide.
        sections: i32 = 0,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Concat>::new(
            "Concat _sparse_concat concat",
            "Joins arrays along an axis that they have.",
        )
        .variadic("data", |p| p.num_args)
        .shapes(|p, s| concat_shapes(p, s, 1))
        .body(concat)
        .sparse(|p, s| {
            (p.dim == 0 && s.inputs.iter().all(|&input| input == Csr)).then(|| {
                Method::new(Csr, |a| {
                    Sparse::stack_rows(
                        &a.inputs.iter().map(Value::sparse).collect::<Result<Vec<_>>>()?,
                    )
                })
            })
        }),
    );
    registry.add(
        Op::<Concat>::new(
            "_rnn_param_concat _npi_rnn_param_concat",
            "Joins a recurrent layer's parameters. Those of unknown size share the rest equally.",
        )
        .variadic("data", |p| p.num_args)
        .shapes(|p, s| concat_shapes(p, s, 2))
        .body(concat),
    );
    registry.add(
        Op::<Stack>::new("stack", "Joins arrays of one shape along a new axis.")
            .variadic("data", |p| p.num_args)
            .shapes(|p, s| {
                let Some(mut dims) = s.unify(0..s.inputs.len(), [])?.dims().cloned() else {
                    return Ok(());
                };
                dims.insert(shape::axis(p.axis, dims.len() + 1)?, Some(s.inputs.len()));
                s.set_output(0, dims)
            })
            .body(|p, x| {
                let axis = shape::axis(p.axis, x.shape().len())?;
                Ok(Val::concat(&x.iter().map(|part| part.expand(axis)).collect::<Vec<_>>(), axis))
            }),
    );
    registry.add(
        Op::<Split>::new("SliceChannel split", "Splits the array into equal parts along an axis.")
            .numbered_outputs(|p| p.num_outputs)
            .check(|p| positive("num_outputs", p.num_outputs).map(drop))
            .shapes(split_shapes)
            .body(|p, x| {
                let axis = shape::axis(p.axis, x[0].rank())?;
                let len = x[0].dim(axis) / x.outputs.len();
                Ok((0..x.outputs.len())
                    .map(|i| x[0].narrow(axis, i * len, len).reshape(x.shape()))
                    .collect::<Vec<_>>())
            }),
    );
    registry.add(split(
        "_split_v2 _npi_split",
        "Splits the array at positions along an axis.",
        |p, _| p.axis,
    ));
}

fn concat(p: &Concat, x: &Args) -> Result<Val> {
    Ok(Val::concat(x, shape::axis(p.dim, x[0].rank())?))
}

/// The shape rule of a concatenation. All arrays agree on the other axes. Along the axis, the
/// inputs give the output's size, or up to `most_unknown` inputs divide the remainder equally.
pub fn concat_shapes(p: &Concat, s: &mut Shapes, most_unknown: usize) -> Result<()> {
    let Some(rank) = s.inputs.iter().chain(&*s.outputs).find_map(PartialShape::rank) else {
        return Ok(());
    };
    let axis = shape::axis(p.dim, rank)?;
    let with_size = |shape: &PartialShape, size: Dim| -> PartialShape {
        (0..rank).map(|other| if other == axis { size } else { shape.dim(other) }).collect()
    };
    let mut common = with_size(&s.output(0), None);
    for index in 0..s.inputs.len() {
        s.set_input(index, common)?;
        common = with_size(&s.input(index), None);
    }
    let sizes: Vec<Dim> = s.inputs.iter().map(|input| input.dim(axis)).collect();
    let known = sizes.iter().flatten().fold(0usize, |sum, &size| sum.saturating_add(size));
    let unknown = sizes.iter().filter(|size| size.is_none()).count();
    let total = s.output(0).dim(axis).filter(|_| unknown <= most_unknown);
    let missing = total.and_then(|total| total.checked_sub(known)?.checked_div(unknown));
    for (index, size) in sizes.into_iter().enumerate() {
        s.set_input(index, with_size(&common, size.or(missing)))?;
    }
    s.set_output(0, with_size(&common, (unknown == 0).then_some(known)))
}

fn split_shapes(p: &Split, s: &mut Shapes) -> Result<()> {
    let parts = s.outputs.len();
    if let Some(mut dims) = s.dims(0) {
        let axis = shape::axis(p.axis, dims.len())?;
        if let Some(size) = dims[axis] {
            ensure!(
                size % parts == 0,
                "axis {axis} of shape {} does not split into {parts} equal parts",
                s.input(0)
            );
            ensure!(
                !p.squeeze_axis || size == parts,
                "squeeze_axis needs parts of size 1, not {}",
                size / parts
            );
        }
        dims[axis] = dims[axis].map(|size| size / parts);
        if p.squeeze_axis {
            dims.remove(axis);
        }
        s.set_output_or_scalar(0, dims)?;
    }
    let Some(mut dims) = s.unify([], 0..parts)?.dims().cloned() else { return Ok(()) };
    if p.squeeze_axis {
        if s.input(0).rank() == Some(1) {
            dims.clear();
        }
        dims.insert(shape::axis(p.axis, dims.len() + 1)?, Some(1));
    }
    let axis = shape::axis(p.axis, dims.len())?;
    dims[axis] = dims[axis].map(|size| size.saturating_mul(parts));
    s.set_input(0, dims)
}

/// Declares a split along the axis that the parameters and the array's rank give.
pub fn split(
    names: &'static str, help: &'static str, axis: fn(&SplitAt, usize) -> i32,
) -> Op<SplitAt> {
    Op::<SplitAt>::new(names, help)
        .numbered_outputs(|p| if p.sections > 0 { p.sections } else { p.indices.len() as i32 })
        .shapes_from_body()
        .body(move |p, x| split_at(p, x, shape::axis(axis(p, x[0].rank()), x[0].rank())?))
}

fn split_at(p: &SplitAt, x: &Args, axis: usize) -> Result<Vec<Val>> {
    let size = x[0].dim(axis) as i64;
    let mut bounds = match i64::from(p.sections) {
        parts @ 1.. => {
            (0..parts).map(|part| part * (size / parts) + part.min(size % parts)).collect()
        }
        _ if size == 0 => vec![0; p.indices.len()],
        _ => p.indices.to_vec(),
    };
    bounds.push(size);
    let fits = bounds[0] >= 0 && bounds.is_sorted();
    ensure!(fits, "indices {} must rise from 0 to at most {size}", Tuple(&p.indices));
    let part = |ends: &[i64]| {
        let part = x[0].narrow(axis, ends[0] as usize, (ends[1] - ends[0]) as usize);
        let mut shape = part.shape();
        if p.squeeze_axis {
            let len = shape.remove(axis);
            ensure!(len == 1, "squeeze_axis needs parts of size 1, not {len}");
        }
        Ok(part.reshape(&shape))
    };
    bounds.windows(2).map(part).collect()
}
