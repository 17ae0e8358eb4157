//! New shapes for the same elements in the same order.

use crate::prelude::*;

params! {
    struct Reshape {
        /// The new sizes. 0 copies a size, -1 is inferred, -2 copies all the rest, -3 merges two
        /// sizes, and -4 splits one into the next two values.
        shape: Ints = Ints::new(),
        /// Reads the special values from the right.
        reverse: bool = false,
        /// Deprecated: the new sizes, where 0 is inferred.
        target_shape: Ints = Ints::new(),
        /// Deprecated: keeps the first size, whatever `target_shape` says.
        keep_highest: bool = false,
    }

    struct NumpyReshape {
        /// The new sizes, of which one may be -1.
        newshape: Ints,
        /// Only C, which is row-major.
        order: String = "C".into(),
    }

    struct ExtendedReshape {
        /// The new sizes. -1 is inferred, -2 copies a size, -3 drops a size of 1, -4 copies all the
        /// rest, -5 merges two sizes, and -6 splits one into the next two values.
        newshape: Ints,
        /// Reads the special values from the right.
        reverse: bool = false,
        /// Only C, which is row-major.
        order: String = "C".into(),
    }

    struct ReshapeLike {
        /// The first axis of lhs to replace.
        lhs_begin: Option<i32> = None,
        /// The end of the axes of lhs to replace.
        lhs_end: Option<i32> = None,
        /// The first axis of rhs to take.
        rhs_begin: Option<i32> = None,
        /// The end of the axes of rhs to take.
        rhs_end: Option<i32> = None,
    }

    struct ExpandDims {
        /// The new axis's position in the result.
        axis: i32,
    }

    struct Squeeze {
        /// The axes to remove; all those of size 1 if None.
        axis: Option<Ints> = None,
    }
}

/// A reshape whose rule gives the output's sizes from the input's.
fn reshaping<P: Params>(
    names: &'static str, help: &'static str, rule: fn(&P, Dims) -> Result<PartialShape>,
) -> Op<P> {
    Op::new(names, help).body(|_, x| x[0].reshape(x.shape())).shapes(move |p, s| {
        let Some(dims) = s.dims(0) else { return Ok(()) };
        s.set_output_or_scalar(0, rule(p, dims)?)?;
        rules::same_count(s)
    })
}

pub fn register(registry: &mut Registry) {
    registry.add(reshaping(
        "Reshape reshape",
        "Gives the array a new shape.",
        |p: &Reshape, dims| {
            if !p.shape.is_empty() {
                return resolve_codes(&p.shape, &dims, p.reverse);
            }
            let mut target = PartialShape::from_abi(&p.target_shape, false)?.dims().cloned();
            if let (Some(target), Some(&first), true) = (&mut target, dims.first(), p.keep_highest)
            {
                target[0] = first;
            }
            Ok(target.map(Into::into).unwrap_or_default())
        },
    ));
    registry.add(
        reshaping("_np_reshape", "Gives the array a new shape.", |p: &NumpyReshape, _| {
            ensure!(
                p.newshape.iter().filter(|&&size| size == -1).count() <= 1,
                "only one size can be inferred"
            );
            PartialShape::from_abi(&p.newshape, true)
        })
        .inputs(&["a"])
        .check(|p| check_order(&p.order)),
    );
    registry.add(
        reshaping(
            "_npx_reshape _npi_reshape",
            "Gives the array a new shape.",
            |p: &ExtendedReshape, dims| {
                resolve(&p.newshape, &dims, p.reverse, |code| match code {
                    -2 => Some(Code::Copy),
                    -3 => Some(Code::Drop),
                    -4 => Some(Code::CopyRest),
                    -5 => Some(Code::Merge),
                    -6 => Some(Code::Split),
                    _ => None,
                })
            },
        )
        .inputs(&["a"])
        .check(|p| check_order(&p.order)),
    );
    registry.add(reshaping(
        "Flatten _npx_batch_flatten flatten",
        "Merges all axes but the first.",
        |_: &NoParams, dims| {
            let (&first, rest) = dims.split_first().unwrap_or((&Some(1), &[]));
            Ok([first, partial::product(rest)].into())
        },
    ));
    registry.add(reshaping("squeeze", "Removes axes of size 1.", squeezed));
    registry.add(reshaping("_np_squeeze", "Removes axes of size 1.", squeezed).inputs(&["a"]));
    registry.add(
        Op::<ExpandDims>::new("expand_dims _npi_expand_dims", "Inserts an axis of size 1.")
            .shapes(|p, s| {
                if let Some(mut dims) = s.dims(0) {
                    dims.insert(shape::axis(p.axis, dims.len() + 1)?, Some(1));
                    s.set_output(0, dims)?;
                }
                let Some(mut dims) = s.output_dims(0) else { return Ok(()) };
                dims.remove(shape::axis(p.axis, dims.len())?);
                s.set_input(0, dims)
            })
            .body(|_, x| x[0].reshape(x.shape())),
    );
    registry.add(
        Op::<ReshapeLike>::new(
            "reshape_like _npx_reshape_like",
            "Gives lhs the shape of rhs, or part of it.",
        )
        .inputs(&["lhs", "rhs"])
        .shapes(|p, s| {
            let (Some(lhs), Some(rhs)) = (s.dims(0), s.dims(1)) else { return Ok(()) };
            let replaced = axis_range(p.lhs_begin, p.lhs_end, lhs.len())?;
            let taken = axis_range(p.rhs_begin, p.rhs_end, rhs.len())?;
            s.set_output(
                0,
                Dims::from([&lhs[..replaced.start], &rhs[taken], &lhs[replaced.end..]].concat()),
            )?;
            rules::same_count(s)
        })
        .dtypes(rules::like_first)
        .body(|_, x| x[0].reshape(x.shape())),
    );
    for (name, help, rank) in [
        ("_np_atleast_1d", "Gives each array at least one dimension.", 1),
        ("_np_atleast_2d", "Gives each array at least two dimensions.", 2),
        ("_np_atleast_3d", "Gives each array at least three dimensions.", 3),
    ] {
        registry.add(
            Op::<Count>::new(name, help)
                .variadic("arys", |p| p.num_args)
                .numbered_outputs(|p| p.num_args)
                .shapes_from_body()
                .body(move |_, x| x.iter().map(|&array| at_least(array, rank)).collect::<Vec<_>>()),
        );
    }
}

fn check_order(order: &str) -> Result<()> {
    ensure!(order == "C", "order must be 'C', not '{order}'");
    Ok(())
}

/// Adds axes up to `rank`, as NumPy does: the first two in front, and the third behind.
fn at_least(mut x: Val, rank: usize) -> Val {
    while x.rank() < rank {
        x = x.expand(if x.rank() == 2 { 2 } else { 0 });
    }
    x
}

fn squeezed(p: &Squeeze, dims: Dims) -> Result<PartialShape> {
    let axes = match &p.axis {
        Some(axes) if dims.is_empty() => shape::axes(axes, 1).map(|_| Axes::new())?,
        Some(axes) => shape::axes(axes, dims.len())?,
        None if dims.contains(&None) => return Ok(PartialShape::default()),
        None => (0..dims.len()).filter(|&axis| dims[axis] == Some(1)).collect(),
    };
    if let Some(axis) = axes.iter().find(|&&axis| dims[axis].is_some_and(|size| size != 1)) {
        bail!("cannot remove axis {axis} of shape {}: its size is not 1", PartialShape::from(dims));
    }
    Ok((0..dims.len()).filter(|axis| !axes.contains(axis)).map(|axis| dims[axis]).collect())
}

fn axis_range(begin: Option<i32>, end: Option<i32>, rank: usize) -> Result<std::ops::Range<usize>> {
    let from_start = |axis: i32| if axis < 0 { i64::from(axis) + rank as i64 } else { axis.into() };
    let (begin, end) = (begin.map_or(0, from_start), end.map_or(rank as i64, from_start));
    ensure!(
        0 <= begin && begin <= end && end <= rank as i64,
        "axes {begin}:{end} do not fit {rank} dimensions"
    );
    Ok(begin as usize..end as usize)
}

enum Code {
    Copy,
    CopyRest,
    Drop,
    Merge,
    Split,
}

/// Applies `Reshape`'s special values to a shape. An inferred size is known once the rest are.
pub fn resolve_codes(codes: &[i64], from: &[Dim], reverse: bool) -> Result<PartialShape> {
    resolve(codes, from, reverse, |code| match code {
        0 => Some(Code::Copy),
        -2 => Some(Code::CopyRest),
        -3 => Some(Code::Merge),
        -4 => Some(Code::Split),
        _ => None,
    })
}

fn resolve(
    codes: &[i64], from: &[Dim], reverse: bool, meaning: fn(i64) -> Option<Code>,
) -> Result<PartialShape> {
    fn in_order<T: Copy>(items: &[T], reverse: bool) -> std::vec::IntoIter<T> {
        let mut items = items.to_vec();
        if reverse {
            items.reverse();
        }
        items.into_iter()
    }

    let invalid = |why: &str| {
        err!(
            "cannot reshape {} to {}: {why}",
            from.iter().copied().collect::<PartialShape>(),
            Tuple(codes)
        )
    };
    let (mut codes, mut sizes) = (in_order(codes, reverse), in_order(from, reverse));
    let (mut result, mut inferred) = (Dims::new(), None);
    while let Some(code) = codes.next() {
        let mut next_size =
            || sizes.next().ok_or_else(|| invalid("the array has too few dimensions"));
        match meaning(code) {
            Some(Code::Copy) => result.push(next_size()?),
            Some(Code::CopyRest) => result.extend(&mut sizes),
            Some(Code::Drop) if next_size()?.is_none_or(|size| size == 1) => {}
            Some(Code::Drop) => return Err(invalid("only a size of 1 can be dropped")),
            Some(Code::Merge) => result.push(partial::product(&[next_size()?, next_size()?])),
            Some(Code::Split) => {
                let halves = codes
                    .next()
                    .zip(codes.next())
                    .ok_or_else(|| invalid("a split needs two more values"))?;
                result.extend(
                    split(next_size()?, halves)
                        .ok_or_else(|| invalid("the split does not divide the size"))?,
                );
            }
            None if code < -1 => return Err(invalid("it has an unknown special value")),
            None if code == -1 && inferred.replace(result.len()).is_some() => {
                return Err(invalid("only one size can be inferred"));
            }
            None => {
                sizes.next();
                result.push(usize::try_from(code).ok());
            }
        }
    }
    if let Some(position) = inferred {
        result[position] = Some(1);
        result[position] = partial::product(from)
            .zip(partial::product(&result))
            .and_then(|(all, rest)| all.checked_div(rest));
    }
    Ok(in_order(&result, reverse).collect())
}

/// Splits a size into two factors, either of which may be -1 to be inferred.
fn split(size: Dim, halves: (i64, i64)) -> Option<[Dim; 2]> {
    let rest = |half: i64| size.map(|size| size / half as usize);
    let [a, b] = match halves {
        (-1, b @ 1..) => [rest(b), Some(b as usize)],
        (a @ 1.., -1) => [Some(a as usize), rest(a)],
        (a @ 0.., b @ 0..) => [Some(a as usize), Some(b as usize)],
        _ => return None,
    };
    (size.is_none() || partial::product(&[a, b]) == size).then_some([a, b])
}
