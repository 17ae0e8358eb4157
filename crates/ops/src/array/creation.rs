//! Arrays made from parameters and, at most, the shape of another array.

use base::DType::{F16, F32, F64, I8, I32, I64, U8};
use base::Scalar;

use super::diagonals::with_diagonal;
use crate::framework::dtypes::set;
use crate::prelude::*;
use crate::sparse;

type EyeDType = DTypeIn<{ set(&[F16, F32, F64, I32, I64, I8, U8]) }>;

params! {
    pub struct Constant {
        /// The result's shape.
        shape: MaybeShape = MaybeShape::EMPTY,
        /// The device, such as cpu(0), in an imperative call.
        ctx: Placement = Placement(None),
        /// The result's dtype.
        dtype: AnyDType = DTypeIn(DType::F32),
    }

    struct Untyped {
        /// The result's shape.
        shape: MaybeShape = MaybeShape(None),
        /// The device, such as cpu(0), in an imperative call.
        ctx: Placement = Placement(None),
        /// The code of the result's dtype, or -1 to infer it.
        dtype: i32 = -1,
    }

    struct Full {
        /// The result's shape.
        shape: MaybeShape = MaybeShape(None),
        /// The device, such as cpu(0), in an imperative call.
        ctx: Placement = Placement(None),
        /// The result's dtype.
        dtype: AnyDType = DTypeIn(DType::F32),
        /// The value of every element.
        value: Runtime<Scalar>,
    }

    struct SetValue {
        /// The value of every element.
        src: Runtime<Scalar>,
    }

    pub struct Arange {
        /// The first value; without `stop`, the end of a range from 0.
        start: f64,
        /// The end, which is left out.
        stop: Option<f64> = None,
        /// The distance between values.
        step: f64 = 1.0,
        /// How often each value appears.
        repeat: i32 = 1,
        /// Without `stop`, takes the length from the result's consumers.
        infer_range: bool = false,
        /// The device, such as cpu(0), in an imperative call.
        ctx: Placement = Placement(None),
        /// The result's dtype.
        dtype: NumericDType = DTypeIn(DType::F32),
    }

    struct ArangeLike {
        /// The first value.
        start: f64 = 0.0,
        /// The distance between values.
        step: f64 = 1.0,
        /// How often each value appears.
        repeat: i32 = 1,
        /// Has no effect.
        ctx: Placement = Placement(None),
        /// Gives a vector as long as this axis, instead of the data's whole shape.
        axis: Option<i32> = None,
    }

    struct Linspace {
        /// The first value.
        start: f64,
        /// The end.
        stop: f64,
        /// The number of values.
        num: i32,
        /// Makes the end the last value, instead of leaving it out.
        endpoint: bool = true,
        /// The device, such as cpu(0), in an imperative call.
        ctx: Placement = Placement(None),
        /// The result's dtype.
        dtype: NumericDType = DTypeIn(DType::F32),
    }

    #[expect(non_snake_case, reason = "the fields are named as frontends pass them")]
    struct Eye {
        /// The number of rows.
        N: i64,
        /// The number of columns; 0 for as many as rows.
        M: i64 = 0,
        /// How far above the main diagonal the ones lie.
        k: i64 = 0,
        /// The device, such as cpu(0), in an imperative call.
        ctx: Placement = Placement(None),
        /// The result's dtype.
        dtype: EyeDType = DTypeIn(DType::F32),
    }
}

pub fn register(registry: &mut Registry) {
    for (name, help, value) in
        [("_zeros", "An array of zeros.", 0), ("_ones", "An array of ones.", 1)]
    {
        registry.add(
            declared(name, help)
                .body(move |_, x| Val::full(value, x.dtype(), x.shape()))
                .sparse(move |_, s| sparse::zeros(s.output.filter(|_| value == 0)?)),
        );
    }
    registry.add(
        Op::<Untyped>::new(
            "_zeros_without_dtype",
            "An array of zeros whose dtype may be inferred.",
        )
        .inputs(&[])
        .shapes(|p, s| rules::declared_shape(&p.shape, s))
        .dtypes(|p, t| t.set_output(0, DType::from_optional_code(p.dtype)?))
        .body(|_, x| Val::zeros(x.dtype(), x.shape())),
    );
    registry.add(
        source("_full _npi_full", "An array of one value.", |p: &Full| p.dtype.0)
            .shapes(|p, s| rules::declared_shape(&p.shape, s))
            .body(|p, x| p.value.val(x.dtype()).broadcast_to(x.shape())),
    );
    registry.add(
        Op::<SetValue>::new("_set_value", "Fills the output array with one value.")
            .inputs(&[])
            .listed_as(|arguments| arguments[0].type_info = "real_t".into())
            .body(|p, x| p.src.val(x.dtype()).broadcast_to(x.shape())),
    );
    registry.add(
        source("_arange", "Evenly spaced values in a half-open interval.", |p: &Arange| p.dtype.0)
            .shapes(|p, s| s.set_output(0, [p.len()?]))
            .body(|p, x| {
                let start = if p.stop.is_none() && !p.infer_range { 0.0 } else { p.start };
                arange(start, p.step, p.repeat, x)
            }),
    );
    registry.add(
        Op::<ArangeLike>::new(
            "_contrib_arange_like _npx_arange_like",
            "Evenly spaced values in the data's shape.",
        )
        .check(|p| positive("repeat", p.repeat).map(drop))
        .shapes(|p, s| match (p.axis, s.dims(0)) {
            (None, _) => rules::same(p, s),
            (Some(axis), Some(dims)) => s.set_output(0, [dims[shape::axis(axis, dims.len())?]]),
            (Some(_), None) => Ok(()),
        })
        .zero_gradient()
        .body(|p, x| arange(p.start, p.step, p.repeat, x)),
    );
    registry.add(
        source(
            "_linspace _npi_linspace",
            "A number of evenly spaced values in an interval.",
            |p: &Linspace| p.dtype.0,
        )
        .listed_as(|arguments| *arguments = Arange::arguments())
        .shapes(|p, s| s.set_output(0, [Some(non_negative("num", p.num)?)]))
        .body(|p, x| {
            let gaps = p.num - i32::from(p.endpoint);
            let step = if gaps > 0 { (p.stop - p.start) / f64::from(gaps) } else { 0.0 };
            progression(p.start, step, 1, x)
        }),
    );
    registry.add(
        source("_eye", "A matrix of zeros with ones on a diagonal.", |p: &Eye| p.dtype.0)
            .shapes(|p, s| {
                let (rows, columns) = (non_negative("N", p.N)?, non_negative("M", p.M)?);
                s.set_output(0, [Some(rows), Some(if columns == 0 { rows } else { columns })])
            })
            .body(|p, x| eye(p.k, x)),
    );
}

/// An operator without inputs.
pub fn source<P: Params>(names: &'static str, help: &'static str, dtype: fn(&P) -> DType) -> Op<P> {
    Op::new(names, help).inputs(&[]).dtypes(move |p, t| t.set_output(0, dtype(p)))
}

/// An operator without inputs whose parameters give its shape.
pub fn declared(names: &'static str, help: &'static str) -> Op<Constant> {
    source(names, help, |p: &Constant| p.dtype.0).shapes(|p, s| rules::declared_shape(&p.shape, s))
}

/// Fills the output with zeros, and its diagonal `k` with ones.
pub fn eye(k: i64, x: &Args) -> Result<Val> {
    let &[rows, columns] = x.shape() else { bail!("shape {} is not a matrix's", Tuple(x.shape())) };
    with_diagonal(rows, columns, k, Val::constant(1, x.dtype()))
}

/// Fills the output with `start`, `start + step`, …, each `repeat` times.
fn progression(start: f64, step: f64, repeat: i32, x: &Args) -> Val {
    let exact = !x.dtype().is_float() && start.fract() == 0.0 && step.fract() == 0.0;
    let steps = (Val::iota(shape::count(x.shape())) / repeat).cast(if exact { I64 } else { F64 });
    (steps * step + start).cast(x.dtype()).reshape(x.shape())
}

/// Fills the output with a range. Unlike in linspace, an integer range first drops the fractions of
/// its start and step.
pub fn arange(start: f64, step: f64, repeat: i32, x: &Args) -> Val {
    let in_dtype = |value: f64| if x.dtype().is_float() { value } else { value.trunc() };
    progression(in_dtype(start), in_dtype(step), repeat, x)
}

impl Arange {
    pub fn len(&self) -> Result<Dim> {
        ensure!(self.step != 0.0, "step must not be zero");
        let repeat = positive("repeat", self.repeat)?;
        let span = match self.stop {
            Some(stop) => stop - self.start,
            None if self.infer_range => return Ok(None),
            None => self.start,
        };
        let steps = (span / self.step).ceil();
        ensure!(steps.is_finite(), "start, stop and step must be finite");
        Ok(Some((steps as usize).saturating_mul(repeat)))
    }
}
