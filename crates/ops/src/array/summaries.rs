//! One number for each whole array, or for several together.

use tensor::sparse::compute;

use crate::framework::idioms::{as_floats, is_finite};
use crate::prelude::*;

params! {
    struct AllFinite {
        /// If false, the answer is 0 also when the given output was 0.
        init_output: bool = true,
    }

    struct MultiAllFinite {
        /// The number of inputs.
        num_arrays: i32 = 1,
        /// If false, the answer is 0 also when the given output was 0.
        init_output: bool = true,
    }

    struct MultiSumSq {
        /// The number of inputs.
        num_arrays: i32,
    }

    struct AllClose {
        /// The tolerance relative to b.
        rtol: Runtime<f32> = Runtime::new(1e-5),
        /// The absolute tolerance.
        atol: Runtime<f32> = Runtime::new(1e-8),
        /// Whether NaN is close to NaN.
        equal_nan: bool = true,
    }
}

pub fn register(registry: &mut Registry) {
    let array_name = |index| format!("array_{index}");
    registry.add(
        all_finite::<AllFinite>("all_finite")
            .inputs_listed_as("NDArray")
            .sparse(|p, _| (!p.init_output).then(with_earlier_verdict)),
    );
    registry.add(
        all_finite::<MultiAllFinite>("multi_all_finite")
            .input_list("data", |p| p.num_arrays.max(0) as usize, array_name)
            .sparse(|p, _| (!p.init_output).then(with_earlier_verdict)),
    );
    registry.add(
        Op::<MultiSumSq>::new("multi_sum_sq", "Each array's sum of squares, as float32.")
            .input_list("data", |p| p.num_arrays.max(0) as usize, array_name)
            .shapes(|_, s| s.set_output(0, [Some(s.inputs.len())]))
            .dtypes(|_, t| {
                t.unify(0..t.inputs.len(), [])?;
                t.set_output(0, DType::F32)
            })
            .body(|_, x| {
                let total = |&x: &Val| as_floats(x).flatten().square().sum(&[0]).cast(DType::F32);
                Val::concat(&x.iter().map(total).collect::<Vec<_>>(), 0)
            }),
    );
    registry.add(
        Op::<AllClose>::new(
            "_contrib_allclose",
            "1 if abs(a - b) <= atol + rtol * abs(b) everywhere, else 0.",
        )
        .inputs(&["a", "b"])
        .shapes(|_, s| {
            s.unify([0, 1], [])?;
            s.set_output(0, PartialShape::of_rank(0))
        })
        .dtypes(|_, t| {
            t.unify([0, 1], [])?;
            t.set_output(0, DType::U8)
        })
        .body(|p, x| {
            let (a, b) = (as_floats(x[0]), as_floats(x[1]));
            let near = (a - b).abs().less_equal(b.abs() * p.rtol + p.atol) * is_finite(b);
            let both_nan = a.not_equal(a) * b.not_equal(b) * i32::from(p.equal_nan);
            (a.equal(b) + near + both_nan).all().cast(DType::U8)
        }),
    );
}

fn all_finite<P: Params>(name: &'static str) -> Op<P> {
    Op::new(name, "1 if no element is infinite or NaN, else 0.")
        .shapes(|_, s| s.set_output(0, [Some(1)]))
        .dtypes(|_, t| t.set_output(0, DType::F32))
        .body(|_, x| {
            let verdicts = x.iter().map(|&x| is_finite(as_floats(x)).all().cast(DType::F32));
            verdicts.fold(Val::full(1, DType::F32, &[1]), |all, verdict| all * verdict)
        })
}

fn with_earlier_verdict() -> Method<'static> {
    Method::new(Dense, |a| {
        let verdict = crate::sparse::on_dense_copies(a)?;
        let Some(earlier) = a.destination else { return Ok(verdict) };
        let [both] = compute([&verdict.to_dense()?, &earlier.to_dense()?], |[a, b]| [a * b])?;
        Ok(both.into())
    })
}
