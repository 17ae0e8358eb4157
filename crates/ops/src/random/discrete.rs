//! Random integers, classes and orders.

use base::Context;
use engine::heap;
use plan::evaluate;
use rustc_hash::{FxBuildHasher, FxHashSet};
use tensor::Tensor;

use super::{set_drawn_dtype, shape_of_draws};
use crate::framework::dtypes::{OrInferred, set};
use crate::prelude::*;

type IntegerDType = DTypeIn<{ set(&[DType::I32, DType::I64]) }>;
type ClassDType = DTypeIn<{ set(&[DType::F16, DType::F32, DType::F64, DType::I32, DType::U8]) }>;

params! {
    struct Integers {
        /// The lower bound.
        low: Runtime<i64>,
        /// The upper bound, which is left out.
        high: Runtime<i64>,
        /// The result's shape.
        shape: MaybeShape = MaybeShape(None),
        /// The device, such as cpu(0), in an imperative call.
        ctx: Placement = Placement(None),
        /// The result's dtype; int32 unless inference finds another.
        dtype: OrInferred<IntegerDType> = OrInferred(None),
    }

    struct Multinomial {
        /// The shape to draw from each distribution.
        shape: MaybeShape = MaybeShape::EMPTY,
        /// Also returns the logarithm of each drawn class's probability, which has a gradient.
        get_prob: bool = false,
        /// The classes' dtype.
        dtype: ClassDType = DTypeIn(DType::I32),
    }

    struct Zipfian {
        /// The number of classes.
        range_max: i32,
        /// The number of rows, and of classes in each.
        shape: MaybeShape = MaybeShape(None),
        /// The device, such as cpu(0), in an imperative call.
        ctx: Placement = Placement(None),
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Integers>::new(
            "_random_randint _npi_random_randint random_randint",
            "Uniform integers from a half-open interval.",
        )
        .inputs(&[])
        .random()
        .shapes(|p, s| rules::declared_shape(&p.shape, s))
        .dtypes(|p, t| {
            let dtype = set_drawn_dtype(p.dtype.0.map(|dtype| dtype.0), DType::I32, t)?;
            ensure!(
                matches!(dtype, DType::I32 | DType::I64),
                "it gives int32 or int64, not {dtype}"
            );
            Ok(())
        })
        .body(|p, x| {
            let (low, high, dtype) = (p.low.val(DType::I64), p.high.val(DType::I64), x.dtype());
            let fits = |bound: Val| bound.cast(dtype).cast(DType::I64).equal(bound);
            let drawn = (high - low).draw(Func::VariateBelow, x.shape()) + low;
            let valid = low.less(high) * fits(low) * fits(high - 1);
            drawn
                .cast(dtype)
                .checked(valid, err!("low must be below high, and both must fit {dtype}"))
        }),
    );
    registry.add(
        Op::<Multinomial>::new(
            "_sample_multinomial sample_multinomial",
            "Classes drawn in proportion to the weights along the last axis.",
        )
        .output_count(|p| 1 + usize::from(p.get_prob))
        .shapes(multinomial_shapes)
        .dtypes(|p, t| {
            rules::require_float(t.unify([0], 1..t.outputs.len())?)?;
            t.set_output(0, p.dtype.0)
        })
        .random()
        .body(multinomial),
    );
    registry.add(
        Op::<NoParams>::new("_shuffle _npi_shuffle shuffle", "The first axis in a random order.")
            .random()
            .body(|_, x| {
                let Some(&len) = x.shape().first() else { return x[0] };
                x[0].take(0, Val::uniform(DType::F64, &[1, len]).arg_sort(len, false).flatten())
            }),
    );
    registry.add(
        Op::<Zipfian>::new(
            "_sample_unique_zipfian",
            "Rows of distinct log-uniform classes, and the number of draws that each row took.",
        )
        .inputs(&[])
        .output_count(|_| 2)
        .listed_as(|arguments| arguments.truncate(2))
        .shapes(|p, s| {
            let [rows, wanted] = p.sizes()?;
            s.set_output(0, [Some(rows), Some(wanted)])?;
            s.set_output(1, [Some(rows)])
        })
        .dtypes(|_, t| t.set_outputs(DType::I64))
        .opaque(unique_zipfian),
    );
}

fn multinomial_shapes(p: &Multinomial, s: &mut Shapes) -> Result<()> {
    let Some(mut dims) = s.dims(0) else { return Ok(()) };
    ensure!(dims.pop().is_some_and(|classes| classes != Some(0)), "data needs an axis of classes");
    dims.extend(shape_of_draws(&p.shape)?);
    if dims.is_empty() {
        dims.push(Some(1));
    }
    s.set_outputs(dims)
}

fn multinomial(p: &Multinomial, x: &Args) -> Vec<Val> {
    let [rows, classes, _] = shape::around(&x[0].shape(), x[0].rank() - 1);
    let draws = shape::count(x.shape()).checked_div(rows).unwrap_or(0);
    let weights = x[0].reshape(&[rows, classes]);
    let totals = weights.cast(DType::F64).cumsum(1, false);
    let points = Val::uniform(DType::F64, &[rows, draws]) * totals.narrow(1, classes - 1, 1);
    let drawn = totals.narrow(1, 0, classes - 1).count_up_to(points).stop_gradient();
    let mut outputs = vec![drawn.cast_positions(x.dtype(), classes).reshape(x.shape())];
    outputs.extend(p.get_prob.then(|| weights.take_from_rows(drawn).log().reshape(x.shape())));
    outputs
}

impl Zipfian {
    fn sizes(&self) -> Result<[usize; 2]> {
        let classes = positive("range_max", self.range_max)?;
        let [Some(rows), Some(wanted)] = shape_of_draws(&self.shape)?[..] else {
            bail!("shape must have two sizes")
        };
        ensure!(
            wanted <= classes,
            "cannot draw {wanted} distinct classes from range_max={classes}"
        );
        Ok([rows, wanted])
    }

    /// Draws a batch of independent classes and copies it to the host.
    fn draw(&self, context: Context) -> Result<Vec<i64>> {
        let drawn = evaluate(context, &[], |_| {
            let power =
                (Val::uniform(DType::F64, &[1 << 14]) * f64::from(self.range_max).ln()).exp();
            vec![(power - 0.5).cast(DType::I64)]
        })?;
        drawn[0].to_vec()
    }
}

/// The number of draws is not known in advance, so the host removes the repeated classes.
fn unique_zipfian(p: &Zipfian, &Arguments { context, .. }: &Arguments) -> Result<Forwarded> {
    let [rows, wanted] = p.sizes()?;
    let mut classes = heap::with_capacity(shape::checked_count(&[rows, wanted])?)?;
    let mut tries = heap::zeros(rows)?;
    // A hash table takes less than three times the size of its elements.
    heap::require_room::<[i64; 3]>(wanted)?;
    let mut seen = FxHashSet::with_capacity_and_hasher(wanted, FxBuildHasher);
    let mut batch = Vec::new();
    for tries in &mut tries {
        seen.clear();
        while seen.len() < wanted {
            match batch.pop() {
                Some(class) => {
                    *tries += 1;
                    classes.extend(seen.insert(class).then_some(class));
                }
                None => batch = p.draw(context)?,
            }
        }
    }
    Ok(Forwarded::constant([
        Tensor::from_integers(context, &[rows, wanted], &classes)?,
        Tensor::from_integers(context, &[rows], &tries)?,
    ]))
}
