//! Arrays made from parameters and, at most, the shape of another array.

use std::f64::consts::TAU;

use base::Scalar;

use super::listing::Untyped;
use crate::array::creation::{Arange, arange, declared, eye, source};
use crate::prelude::*;

params! {
    struct FullLike {
        /// The value of every element.
        fill_value: Runtime<Scalar>,
        /// Has no effect.
        ctx: Placement = Placement(None),
        /// The result's dtype, if it is not the input's.
        dtype: Option<AnyDType> = None,
    }

    #[expect(non_snake_case, reason = "the fields are named as frontends pass them")]
    struct Eye {
        /// The number of rows.
        N: i64,
        /// The number of columns; None for as many as rows.
        M: Untyped<i64> = Untyped(None),
        /// How far above the main diagonal the ones lie.
        k: i64 = 0,
        /// The device, such as cpu(0), in an imperative call.
        ctx: Placement = Placement(None),
        /// The result's dtype.
        dtype: NumericDType = DTypeIn(DType::F32),
    }

    struct Indices {
        /// The grid's shape.
        dimensions: Ints,
        /// The result's dtype.
        dtype: NumericDType = DTypeIn(DType::I32),
        /// The device, such as cpu(0), in an imperative call.
        ctx: Placement = Placement(None),
    }

    struct Logspace {
        /// The first exponent.
        start: f64,
        /// The end of the exponents.
        stop: f64,
        /// The number of values.
        num: i32,
        /// Makes the end the last exponent, instead of leaving it out.
        endpoint: bool = true,
        /// What is raised to each exponent.
        base: f64 = 10.0,
        /// The device, such as cpu(0), in an imperative call.
        ctx: Placement = Placement(None),
        /// The result's dtype.
        dtype: NumericDType = DTypeIn(DType::F32),
    }

    #[expect(non_snake_case, reason = "the fields are named as frontends pass them")]
    struct Window {
        /// The number of points; a negative one counts as 0.
        M: Untyped<i64> = Untyped(None),
        /// The device, such as cpu(0), in an imperative call.
        ctx: Placement = Placement(None),
        /// The result's dtype.
        dtype: NumericDType = DTypeIn(DType::F32),
    }
}

/// Each window is a sum of cosines, with these weights for 0, 1, … turns over its length.
const WINDOWS: [(&str, &str, &[f64]); 3] = [
    ("_npi_hanning", "The Hann window.", &[0.5, -0.5]),
    ("_npi_hamming", "The Hamming window.", &[0.54, -0.46]),
    ("_npi_blackman", "The Blackman window.", &[0.42, -0.5, 0.08]),
];

pub fn register(registry: &mut Registry) {
    for (name, help, value) in
        [("_npi_zeros", "An array of zeros.", 0), ("_npi_ones", "An array of ones.", 1)]
    {
        registry.add(declared(name, help).body(move |_, x| Val::full(value, x.dtype(), x.shape())));
    }
    registry.add(declared("_npi_identity", "The identity matrix.").body(|_, x| eye(0, x)));
    registry.add(
        source("_npi_eye", "A matrix of zeros with ones on a diagonal.", |p: &Eye| p.dtype.0)
            .shapes(|p, s| {
                s.set_output(
                    0,
                    [Some(non_negative("N", p.N)?), Some(non_negative("M", p.M.0.unwrap_or(p.N))?)],
                )
            })
            .body(|p, x| eye(p.k, x)),
    );
    registry.add(
        Op::<FullLike>::new("_npi_full_like", "One value in the array's shape.")
            .inputs(&["a"])
            .dtypes(|p, t| rules::given_or_like_first(p.dtype.map(|dtype| dtype.0), t))
            .body(|p, x| p.fill_value.val(x.dtype()).broadcast_to(x.shape())),
    );
    registry.add(
        source("_npi_arange", "Evenly spaced values in a half-open interval.", |p: &Arange| {
            p.dtype.0
        })
        .shapes(|p, s| s.set_output(0, [p.len()?]))
        .body(|p, x| arange(p.stop.map_or(0.0, |_| p.start), p.step, p.repeat, x)),
    );
    registry.add(
        source("_npi_logspace", "Powers with evenly spaced exponents.", |p: &Logspace| p.dtype.0)
            .shapes(|p, s| s.set_output(0, [Some(non_negative("num", p.num)?)]))
            .body(|p, x| {
                let step = (p.stop - p.start) / f64::from((p.num - i32::from(p.endpoint)).max(1));
                let exponents = Val::iota(x.shape()[0]).cast(DType::F64) * step + p.start;
                Val::constant(p.base, DType::F64).pow(exponents).cast(x.dtype())
            }),
    );
    for (name, help, weights) in WINDOWS {
        registry.add(
            source(name, help, |p: &Window| p.dtype.0)
                .shapes(|p, s| {
                    let len = p.M.0.ok_or_else(|| err!("M is required"))?;
                    s.set_output(0, [Some(len.max(0) as usize)])
                })
                .body(move |_, x| window(weights, x.shape()[0]).cast(x.dtype())),
        );
    }
    registry.add(
        source("_npi_indices", "Each coordinate of each point of a grid.", |p: &Indices| p.dtype.0)
            .shapes(|p, s| {
                let dims = [&[p.dimensions.len() as i64], &p.dimensions[..]].concat();
                s.set_output(0, PartialShape::from_abi(&dims, s.numpy)?)
            })
            .body(|_, x| coordinates(&x.shape()[1..]).cast(x.dtype())),
    );
    registry.add(
        Op::<NoParams>::new(
            "_npi_diag_indices_from",
            "The coordinates of the main diagonal, one axis to a row.",
        )
        .shapes_from_body()
        .dtypes(|_, t| t.set_output(0, DType::I64))
        .body(|_, x| {
            let shape = x[0].shape();
            ensure!(
                shape.len() >= 2 && shape.iter().all(|&size| size == shape[0]),
                "it needs at least 2 dimensions of one size, not shape {}",
                Tuple(&shape)
            );
            Ok(Val::iota(shape[0]).broadcast_to(&[shape.len(), shape[0]]))
        }),
    );
}

fn window(weights: &[f64], len: usize) -> Val {
    if len <= 1 {
        return Val::full(1, DType::F64, &[len]);
    }
    let angle = Val::iota(len).cast(DType::F64) * (TAU / (len - 1) as f64);
    let terms = (0..).zip(weights).map(|(turns, &weight)| (angle * turns).cos() * weight);
    terms.fold(angle.full_like(0), |sum, term| sum + term)
}

fn coordinates(grid: &[usize]) -> Val {
    if grid.is_empty() {
        return Val::iota(0);
    }
    let points = Val::zeros(DType::I64, grid);
    let along = |axis| points.positions(axis).broadcast_to(grid).expand(0);
    Val::concat(&(0..grid.len()).map(along).collect::<Vec<_>>(), 0)
}
