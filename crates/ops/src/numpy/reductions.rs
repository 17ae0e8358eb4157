//! Totals, extremes and running sums along axes.

use crate::array::over::{Over, reduction, search};
use crate::framework::dtypes::{SignedDType, set};
use crate::prelude::*;

type AccumulatorDType = DTypeIn<
    { set(&[DType::Bool, DType::F16, DType::F32, DType::F64, DType::I32, DType::I64, DType::I8]) },
>;

params! {
    struct Logical {
        /// The axes to reduce; all of them if None.
        axis: Option<Ints> = None,
        /// Keeps the reduced axes, with size 1.
        keepdims: bool = false,
    }

    struct Extreme {
        /// The axes to reduce; all of them if None.
        axis: Option<Ints> = None,
        /// Keeps the reduced axes, with size 1.
        keepdims: bool = false,
        /// One more element for each reduction.
        initial: Option<f64> = None,
    }

    pub struct Total {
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

pub fn register(registry: &mut Registry) {
    for (names, help, all) in [
        ("_np_all", "Whether every element along axes is nonzero.", true),
        ("_np_any _np_sometrue", "Whether any element along axes is nonzero.", false),
    ] {
        // The elements are counted because a sum, unlike a maximum, is defined for no elements.
        let test = move |_: &Logical, x: Val, axes: &[usize]| match all {
            true => x.equal(0).cast(DType::I64).sum(axes).equal(0),
            false => x.not_equal(0).cast(DType::I64).sum(axes),
        };
        let over = |p: &Logical| Over::numpy(&p.axis, p.keepdims);
        registry
            .add(reduction(names, help, over, test).dtypes(|_, t| t.set_output(0, DType::Bool)));
    }
    for (names, help, kind) in [
        ("_np_max _np_amax", "The maximum along axes.", Reduction::Max),
        ("_np_min _np_amin", "The minimum along axes.", Reduction::Min),
    ] {
        let over = |p: &Extreme| Over::numpy(&p.axis, p.keepdims);
        registry.add(
            reduction(names, help, over, move |p, x, axes| starting_from(p.initial, kind, x, axes))
                .inputs(&["a"]),
        );
    }
    for (name, kind) in [("_npi_argmax", Reduction::Max), ("_npi_argmin", Reduction::Min)] {
        let help = registry.get(name.trim_start_matches("_npi_")).help;
        registry.add(search(name, help, kind).dtypes(|_, t| t.set_output(0, DType::I64)));
    }
    let total = |names, help, kind| {
        let over = |p: &Total| Over::numpy(&p.axis, p.keepdims);
        let reducer = move |p: &Total, x: Val, axes: &[usize]| {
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

/// The dtype rule of sums and products. Unless a dtype is given, booleans give int64.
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
