//! Reductions and running sums along axes.

use super::pointwise::in_floats;
use super::sparse_totals::Total;
use crate::ops::framework::dtypes::{SignedDType, set};
use crate::ops::prelude::*;

type Reducer = fn(Val, &[usize]) -> Val;
type AccumulatorDType = DTypeIn<
    { set(&[DType::Bool, DType::F16, DType::F32, DType::F64, DType::I32, DType::I64, DType::I8]) },
>;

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

    pub struct Extreme {
        /// The axis to search; the flattened array if None.
        axis: Option<i32> = None,
        /// Keeps the reduced axis, with size 1.
        keepdims: bool = false,
    }

    struct NumpyLogical {
        /// The axes to reduce; all of them if None.
        axis: Option<Ints> = None,
        /// Keeps the reduced axes, with size 1.
        keepdims: bool = false,
    }

    struct NumpyExtreme {
        /// The axes to reduce; all of them if None.
        axis: Option<Ints> = None,
        /// Keeps the reduced axes, with size 1.
        keepdims: bool = false,
        /// One more element for each reduction.
        initial: Option<f64> = None,
    }

    pub struct NumpyTotal {
        /// The axes to reduce; all of them if None.
        axis: Option<Ints> = None,
        /// The result's dtype, if it is not the input's.
        dtype: Option<AccumulatorDType> = None,
        /// Keeps the reduced axes, with size 1.
        keepdims: bool = false,
        /// One more element for each reduction.
        initial: Option<f64> = None,
    }

    struct Cumsum {
        /// The axis to sum along; the flattened array if None.
        axis: Option<i32> = None,
        /// The result's dtype, if it is not the input's.
        dtype: Option<SignedDType> = None,
    }
}

/// Which axes a reduction takes away.
pub struct Over {
    /// `None` is all of them.
    axes: Option<Ints>,
    exclude: bool,
    pub keep: bool,
}

impl Over {
    /// Outside the NumPy operators, an empty list also means every axis.
    fn legacy(axes: &Option<Ints>, exclude: bool, keep: bool) -> Self {
        Self { axes: axes.clone().filter(|axes| !axes.is_empty()), exclude, keep }
    }

    pub fn numpy(axes: &Option<Ints>, keep: bool) -> Self {
        Self { axes: axes.clone(), exclude: false, keep }
    }

    pub fn resolve(&self, rank: usize) -> Result<Axes> {
        let Some(given) = &self.axes else { return Ok(shape::identity(rank)) };
        // A scalar may be reduced along axis 0 or -1.
        let given = shape::axes(given, rank.max(1))?;
        Ok((0..rank).filter(|axis| given.contains(axis) != self.exclude).collect())
    }

    /// Every output has the reduced shape.
    fn shapes(&self, s: &mut Shapes) -> Result<()> {
        let Some(dims) = s.dims(0) else { return Ok(()) };
        let axes = self.resolve(dims.len())?;
        let left = |(axis, dim)| {
            if axes.contains(&axis) { self.keep.then_some(Some(1)) } else { Some(dim) }
        };
        let left: Dims = dims.into_iter().enumerate().filter_map(left).collect();
        (0..s.outputs.len()).try_for_each(|at| s.set_reduced_output(at, left.clone().into()))
    }

    fn apply(&self, x: &Args, reducer: impl FnOnce(Val, &[usize]) -> Val) -> Result<Val> {
        Ok(reducer(x[0], &self.resolve(x[0].rank())?).cast(x.dtype()).reshape(x.shape()))
    }
}

/// Declares a reduction from the axes that its parameters select, and what it does along them.
pub fn reduction<P: Params>(
    names: &'static str, help: &'static str, over: fn(&P) -> Over,
    reducer: impl Fn(&P, Val, &[usize]) -> Val + Send + Sync + 'static,
) -> Op<P> {
    Op::new(names, help)
        .shapes(move |p, s| over(p).shapes(s))
        .body(move |p, x| over(p).apply(x, |data, axes| reducer(p, data, axes)))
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
        let over =
            |p: &Extreme| Over::numpy(&p.axis.map(|axis| smallvec![axis.into()]), p.keepdims);
        registry.add(reduction(name, help, over, move |_, x, axes| match axes {
            &[axis] => x.arg_reduce(kind, axis),
            _ => x.flatten().arg_reduce(kind, 0),
        }));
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
    register_numpy(registry);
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
    // Squares overflow long before a norm does, so they are taken in float64.
    let length = x.cast(DType::F64).square().sum(axes).sqrt();
    length.with_gradient(&[x], |x, length, g| {
        let scale = length.select(g / length, 0).cast(x[0].dtype().widened());
        vec![Some((x[0].cast(scale.dtype()) * scale).cast(x[0].dtype()))]
    })
}

fn register_numpy(registry: &mut Registry) {
    for (names, help, all) in [
        ("_np_all", "Whether every element along axes is nonzero.", true),
        ("_np_any _np_sometrue", "Whether any element along axes is nonzero.", false),
    ] {
        // Counting, unlike a maximum, has an answer for no elements.
        let test = move |_: &NumpyLogical, x: Val, axes: &[usize]| match all {
            true => x.equal(0).cast(DType::I64).sum(axes).equal(0),
            false => x.not_equal(0).cast(DType::I64).sum(axes),
        };
        let over = |p: &NumpyLogical| Over::numpy(&p.axis, p.keepdims);
        registry
            .add(reduction(names, help, over, test).dtypes(|_, t| t.set_output(0, DType::Bool)));
    }
    for (names, help, kind) in [
        ("_np_max _np_amax", "The maximum along axes.", Reduction::Max),
        ("_np_min _np_amin", "The minimum along axes.", Reduction::Min),
    ] {
        let over = |p: &NumpyExtreme| Over::numpy(&p.axis, p.keepdims);
        registry.add(
            reduction(names, help, over, move |p, x, axes| starting_from(p.initial, kind, x, axes))
                .inputs(&["a"]),
        );
    }
    let total = |names, help, kind| {
        let over = |p: &NumpyTotal| Over::numpy(&p.axis, p.keepdims);
        let reducer = move |p: &NumpyTotal, x: Val, axes: &[usize]| {
            let dtype = p.dtype.map_or(x.dtype(), |dtype| dtype.0);
            starting_from(p.initial, kind, x.cast(dtype.widened()), axes)
        };
        reduction(names, help, over, reducer)
            .inputs(&["a"])
            .dtypes(|p, t| total_dtypes(p.dtype.map(|dtype| dtype.0), t))
    };
    registry.add(total("_np_sum", "The sum along axes.", Reduction::Sum));
    registry.add(
        total("_np_prod _np_product", "The product along axes.", Reduction::Prod)
            .listed_as(|arguments| arguments.rotate_left(1)),
    );
    registry.add(
        Op::<Cumsum>::new("_np_cumsum cumsum", "Running sums along an axis.")
            .inputs(&["a"])
            .shapes(|p, s| match (p.axis, s.dims(0)) {
                (None, dims) => s.set_output(0, [dims.and_then(|dims| partial::product(&dims))]),
                _ => rules::same(p, s),
            })
            .dtypes(|p, t| total_dtypes(p.dtype.map(|dtype| dtype.0), t))
            .body(|p, x| {
                let terms = x[0].cast(x.dtype()).reshape(x.shape());
                Ok(terms.cumsum(shape::axis(p.axis.unwrap_or(0), terms.rank())?, false))
            }),
    );
}

/// Booleans are counted in int64.
fn total_dtypes(given: Option<DType>, t: &mut DTypes) -> Result<()> {
    rules::given_or_like_first(given.or((t.input(0) == Some(DType::Bool)).then_some(DType::I64)), t)
}

fn starting_from(initial: Option<f64>, kind: Reduction, x: Val, axes: &[usize]) -> Val {
    let Some(initial) = initial else { return x.reduce(kind, axes) };
    match kind {
        _ if x.count() == 0 => x.sum(axes) + initial,
        Reduction::Sum => x.sum(axes) + initial,
        Reduction::Prod => x.reduce(kind, axes) * initial,
        Reduction::Max => x.max(axes).maximum(initial),
        Reduction::Min => x.min(axes).minimum(initial),
    }
}
