//! Averages, spreads and percentiles along axes.

use base::DType::{F32, F64, I64};
use base::Shape;

use super::promotion::{Yields, in_common, promoted};
use super::reductions::Total;
use crate::array::over::{Over, reduction};
use crate::framework::dtypes::SignedDType;
use crate::framework::idioms::as_floats;
use crate::prelude::*;

choices! {
    enum Interpolation {
        Higher = "higher", Linear = "linear", Lower = "lower", Midpoint = "midpoint", Nearest = "nearest",
    }
}

params! {
    struct Spread {
        /// The axes to reduce; all of them if None.
        axis: Option<Ints> = None,
        /// The result's dtype; the input's, or float32 for integers, if None.
        dtype: Option<SignedDType> = None,
        /// What is taken from the number of elements before dividing by it.
        ddof: i32 = 0,
        /// Keeps the reduced axes, with size 1.
        keepdims: bool = false,
    }

    struct Average {
        /// The axes to reduce; all of them if None.
        axis: Option<Ints> = None,
        /// Also returns the sum of the weights.
        returned: bool = false,
        /// Whether weights are given: in the shape of a, or as a vector along the one axis.
        weighted: bool = true,
    }

    struct Percentile {
        /// The axes to reduce; all of them if None.
        axis: Option<Ints> = None,
        /// What a percentile between two elements is.
        interpolation: Interpolation = Interpolation::Linear,
        /// Keeps the reduced axes, with size 1.
        keepdims: bool = false,
        /// The percentage, which then takes the place of the input `q`.
        q_scalar: Option<Runtime<f64>> = None,
    }
}

pub fn register(registry: &mut Registry) {
    let over = |p: &Total| Over::numpy(&p.axis, p.keepdims);
    registry.add(
        reduction("_npi_mean", "The mean along axes.", over, |p, x, axes| {
            mean(x, axes, p.dtype.map(|dtype| dtype.0))
        })
        .inputs(&["a"])
        .check(|p| {
            ensure!(p.initial.is_none(), "a mean has no initial value");
            Ok(())
        })
        .dtypes(|p, t| given_or_float(p.dtype.map(|dtype| dtype.0), t)),
    );

    let spread = |name, help, finish: fn(Val) -> Val| {
        let over = |p: &Spread| Over::numpy(&p.axis, p.keepdims);
        reduction(name, help, over, move |p, x, axes| finish(variance(p, x, axes)))
            .inputs(&["a"])
            .dtypes(|p, t| given_or_float(p.dtype.map(|dtype| dtype.0), t))
    };
    registry.add(spread("_npi_var", "The variance along axes.", |x| x).outputs(&["var"]));
    // Where the variance is zero the gradient is zero. That of a plain square root would be NaN.
    let root = |x: Val| x.select(x.select(x, 1).sqrt(), 0);
    registry.add(spread("_npi_std", "The standard deviation along axes.", root).outputs(&["std"]));

    registry.add(
        Op::<Average>::new("_npi_average", "The weighted mean along axes.")
            .inputs(&["a", "weights"])
            .input_count(|p| 1 + usize::from(p.weighted))
            .output_count(|_| 2)
            .visible_outputs(|p| 1 + usize::from(p.returned))
            .shapes_from_body()
            .dtypes(Yields::Float.rule())
            .body(|p, x| average(p, &in_common(x))),
    );
    registry.add(
        Op::<Percentile>::new(
            "_npi_percentile",
            "The values below which q percent lie, along axes.",
        )
        .inputs(&["a", "q"])
        .input_count(|p| 1 + usize::from(p.q_scalar.is_none()))
        .shapes_from_body()
        .dtypes(|_, t| t.set_output(0, t.input(0).map(at_least_float32)))
        .body(|p, x| {
            percentile(p, x[0], p.q_scalar.map_or_else(|| x[1].cast(F64), |q| q.val(F64)))
        }),
    );
}

fn given_or_float(given: Option<DType>, t: &mut DTypes) -> Result<()> {
    if given.is_some() { t.set_output(0, given) } else { Yields::Float.infer(0..1, t) }
}

fn at_least_float32(dtype: DType) -> DType {
    promoted(dtype, F32)
}

/// Converts `x` to floats that are as precise as both its own dtype and the `wanted` one.
fn precise(x: Val, wanted: Option<DType>) -> Val {
    as_floats(if wanted == Some(F64) { x.cast(F64) } else { x })
}

fn mean(x: Val, axes: &[usize], dtype: Option<DType>) -> Val {
    match dtype {
        // As in NumPy, the sum has the integer dtype that is asked for, and may wrap.
        Some(dtype) if !dtype.is_float() && !x.dtype().is_float() => {
            x.cast(I64).sum(axes).cast(dtype).cast(I64) / count_along(x, axes)
        }
        _ => precise(x, dtype).mean(axes),
    }
}

fn count_along(x: Val, axes: &[usize]) -> usize {
    shape::count(&shape::permuted(&x.shape(), axes))
}

fn variance(p: &Spread, x: Val, axes: &[usize]) -> Val {
    let x = precise(x, p.dtype.map(|dtype| dtype.0));
    let freedom = (count_along(x, axes) as i64 - i64::from(p.ddof)).max(0);
    (x - x.mean(axes)).square().sum(axes) / freedom
}

/// The axes to reduce, and the others.
fn partition(axis: &Option<Ints>, rank: usize) -> Result<(Axes, Axes)> {
    let reduced = Over::numpy(axis, false).resolve(rank)?;
    let others = (0..rank).filter(|axis| !reduced.contains(axis)).collect();
    Ok((reduced, others))
}

fn average(p: &Average, x: &[Val]) -> Result<Vec<Val>> {
    let (data, dtype) = (as_floats(x[0]), Yields::Float.of(x[0].dtype())?);
    let (axes, others) = partition(&p.axis, data.rank())?;
    let left = shape::permuted(&data.shape(), &others);
    let (weights, shape_of_total) = match (x.get(1).copied().map(as_floats), &axes[..]) {
        (None, _) => {
            let count = Val::constant(count_along(data, &axes), dtype);
            return Ok(vec![data.mean(&axes).reshape(&left).cast(dtype), count]);
        }
        (Some(weights), _) if weights.shape() == data.shape() => (weights, &left[..]),
        (Some(weights), &[axis]) if weights.shape()[..] == [data.dim(axis)] => {
            (weights.along(axis, data.rank()), &[][..])
        }
        (Some(weights), _) => bail!(
            "weights of shape {} fit neither shape {} nor its one reduced axis",
            Tuple(&weights.shape()),
            Tuple(&data.shape())
        ),
    };
    let total = weights.sum(&axes);
    let average = (data * weights).sum(&axes) / total;
    Ok(vec![average.reshape(&left).cast(dtype), total.reshape(shape_of_total).cast(dtype)])
}

fn percentile(p: &Percentile, data: Val, q: Val) -> Result<Val> {
    let (axes, others) = partition(&p.axis, data.rank())?;
    let len = count_along(data, &axes);
    ensure!(len > 0, "an empty array has no percentiles");
    ensure!(q.rank() <= 1, "q must be a scalar or a vector, not of shape {}", Tuple(&q.shape()));
    let rows = data.permute(&[&others[..], &axes].concat()).reshape(&[data.count() / len, len]);
    let (order, dtype) = (rows.arg_sort(len, false), at_least_float32(data.dtype()));
    let sorted_at = |place: Val| as_floats(rows.take_from_rows(order.take(1, place)));

    let place = q.flatten().stop_gradient() * (len - 1) / 100;
    let (below, above) = (place.floor(), Func::Ceil.apply(&[place]));
    let found = match p.interpolation {
        Interpolation::Lower => sorted_at(below),
        Interpolation::Higher => sorted_at(above),
        Interpolation::Nearest => sorted_at(Func::RoundHalfAway.apply(&[place])),
        Interpolation::Midpoint => sorted_at(below) / 2 + sorted_at(above) / 2,
        Interpolation::Linear => {
            let (low, high) = (sorted_at(below), sorted_at(above));
            let share = (place - below).cast(low.dtype());
            share.select(low * (1.0 - share) + high * share, low)
        }
    };
    let size =
        |axis| if axes.contains(&axis) { p.keepdims.then_some(1) } else { Some(data.dim(axis)) };
    let shape: Shape = q.shape().into_iter().chain((0..data.rank()).filter_map(size)).collect();
    let error = Error::new(ErrorKind::Value, "q must be between 0 and 100");
    Ok(found.transposed().reshape(&shape).cast(dtype).checked(q.clip(0, 100).equal(q), error))
}
