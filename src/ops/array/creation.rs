//! Arrays made from parameters alone.

use crate::base::Scalar;
use crate::ops::framework::values::Placement;
use crate::ops::prelude::*;

params! {
    struct Constant {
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

    struct Arange {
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
}

pub fn register(registry: &mut Registry) {
    for (name, help, value) in
        [("_zeros", "An array of zeros.", 0), ("_ones", "An array of ones.", 1)]
    {
        registry.add(
            Op::<Constant>::new(name, help)
                .inputs(&[])
                .shapes(|p, s| set_declared_shape(&p.shape, s))
                .dtypes(|p, t| t.set_output(0, p.dtype.0))
                .body(move |_, x| Val::full(value, x.dtype(), x.shape())),
        );
    }
    registry.add(
        Op::<Untyped>::new(
            "_zeros_without_dtype",
            "An array of zeros whose dtype may be inferred.",
        )
        .inputs(&[])
        .shapes(|p, s| set_declared_shape(&p.shape, s))
        .dtypes(|p, t| t.set_output(0, DType::from_optional_code(p.dtype)?))
        .body(|_, x| Val::zeros(x.dtype(), x.shape())),
    );
    registry.add(
        Op::<Full>::new("_full _npi_full", "An array of one value.")
            .inputs(&[])
            .shapes(|p, s| set_declared_shape(&p.shape, s))
            .dtypes(|p, t| t.set_output(0, p.dtype.0))
            .body(|p, x| p.value.val(x.dtype()).broadcast_to(x.shape())),
    );
    registry.add(
        Op::<SetValue>::new("_set_value", "Fills the output array with one value.")
            .inputs(&[])
            .listed_as(|arguments| arguments[0].type_info = "real_t".into())
            .body(|p, x| p.src.val(x.dtype()).broadcast_to(x.shape())),
    );
    registry.add(
        Op::<Arange>::new("_arange", "Evenly spaced values in a half-open interval.")
            .inputs(&[])
            .shapes(|p, s| s.set_output(0, [p.len()?]))
            .dtypes(|p, t| t.set_output(0, p.dtype.0))
            .body(|p, x| {
                let start = if p.stop.is_none() && !p.infer_range { 0.0 } else { p.start };
                let exact = !x.dtype().is_float() && start.fract() == 0.0 && p.step.fract() == 0.0;
                let steps = (Val::iota(x.shape()[0]) / p.repeat).cast(if exact {
                    DType::I64
                } else {
                    DType::F64
                });
                (steps * p.step + start).cast(x.dtype())
            }),
    );
}

/// The output has the shape that a parameter gives, whose unknown parts its consumers may supply.
pub fn set_declared_shape(shape: &MaybeShape, s: &mut Shapes) -> Result<()> {
    let Some(dims) = &shape.0 else { return Ok(()) };
    s.set_output(0, PartialShape::from_abi(dims, s.numpy)?)
}

impl Arange {
    fn len(&self) -> Result<Dim> {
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
