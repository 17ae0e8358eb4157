//! The classic reductions along axes.

use super::over::{Over, reduction, search};
use super::sparse_totals::Total;
use crate::framework::dtypes::SignedDType;
use crate::framework::idioms::{LENGTH_SCALES, in_floats, length_from};
use crate::prelude::*;

type Reducer = fn(Val, &[usize]) -> Val;

params! {
struct Legacy {
    /// The axes to reduce; all of them if none is given.
    axis: Option<Ints> = None,
    /// Keeps the reduced axes, with size 1.
    keepdims: bool = false,
    /// Reduces the axes that are not in `axis` instead.
    exclude: bool = false,
}

struct Norm {
    /// 1 or 2.
    ord: i32 = 2,
    /// The axes to reduce; all of them if none is given.
    axis: Option<Ints> = None,
    /// The result's dtype, if it is not the input's.
    out_dtype: Option<SignedDType> = None,
    /// Keeps the reduced axes, with size 1.
    keepdims: bool = false,
}

struct Moments {
    /// The axes to reduce; all of them if none is given.
    axes: Option<Ints> = None,
    /// Keeps the reduced axes, with size 1.
    keepdims: bool = false,
}

}

pub fn register(registry: &mut Registry) {
    let over = |p: &Legacy| Over::legacy(&p.axis, p.exclude, p.keepdims);
    let totals: [(_, _, Reducer, _); 3] = [
        ("sum _sparse_sum sum_axis", "The sum along axes.", Val::sum, Total::Sum),
        ("mean _sparse_mean", "The mean along axes.", Val::mean, Total::Mean),
        (
            "_square_sum",
            "The sum of the squares along axes.",
            |x, axes| x.widen().square().sum(axes),
            Total::Squares,
        ),
    ];
    for (names, help, reducer, total) in totals {
        registry.add(
            reduction(names, help, over, move |_, x, axes| reducer(x, axes))
                .sparse(move |p, s| total.method(over(p), s)),
        );
    }
    let legacy: [(_, _, Reducer); 5] = [
        ("prod", "The product along axes.", |x, axes| x.reduce(Reduction::Prod, axes)),
        ("max max_axis", "The maximum along axes.", Val::max),
        ("min min_axis", "The minimum along axes.", Val::min),
        ("nansum", "The sum along axes, leaving out NaN.", |x, axes| {
            x.equal(x).select(x, 0).sum(axes)
        }),
        ("nanprod", "The product along axes, leaving out NaN.", |x, axes| {
            x.equal(x).select(x, 1).reduce(Reduction::Prod, axes)
        }),
    ];
    for (names, help, reducer) in legacy {
        registry.add(reduction(names, help, over, move |_, x, axes| reducer(x, axes)));
    }
    for (name, help, kind) in [
        ("argmax", "The position of the first maximum along an axis.", Reduction::Max),
        ("argmin", "The position of the first minimum along an axis.", Reduction::Min),
    ] {
        registry.add(search(name, help, kind));
    }
    registry.add(reduction(
        "argmax_channel",
        "The position of the first maximum along axis 1.",
        |_: &NoParams| Over::numpy(&Some(smallvec![1]), false),
        |_, x, _| x.arg_reduce(Reduction::Max, 1),
    ));
    registry.add(moments());
    registry.add(
        reduction(
            "norm _sparse_norm",
            "The L1 or L2 norm along axes.",
            |p: &Norm| Over::legacy(&p.axis, false, p.keepdims),
            norm,
        )
        .check(|p| {
            ensure!(matches!(p.ord, 1 | 2), "ord must be 1 or 2, not {}", p.ord);
            Ok(())
        })
        .dtypes(|p, t| rules::given_or_like_first(p.out_dtype.map(|dtype| dtype.0), t))
        .sparse(|p, s| {
            let total = if p.ord == 1 { Total::Magnitudes } else { Total::Length };
            total.method(Over::legacy(&p.axis, false, p.keepdims), s)
        }),
    );
}

fn moments() -> Op<Moments> {
    let over = |p: &Moments| Over::legacy(&p.axes, false, p.keepdims);
    Op::new("moments", "The mean and the variance along axes.")
        .output_count(|_| 2)
        .shapes(move |p, s| over(p).shapes(s))
        .body(move |p, x| {
            let variance =
                |x: Val, axes: &[usize]| in_floats(x, |x| (x - x.mean(axes)).square().mean(axes));
            Ok(vec![over(p).apply(x, Val::mean)?, over(p).apply(x, variance)?])
        })
}

fn norm(p: &Norm, x: Val, axes: &[usize]) -> Val {
    if p.ord == 1 {
        return x.cast(x.dtype().widened()).abs().sum(axes);
    }
    // Squares overflow long before a norm does, so they are taken in float64, or at several scales.
    let length = match x.dtype() {
        DType::F64 => length_from(LENGTH_SCALES.map(|scale| (x * scale).square().sum(axes))),
        _ => x.cast(DType::F64).square().sum(axes).sqrt(),
    };
    length.with_gradient(&[x], |x, length, g| {
        let scale = length.select(g / length, 0).cast(x[0].dtype().widened());
        vec![Some((x[0].cast(scale.dtype()) * scale).cast(x[0].dtype()))]
    })
}
