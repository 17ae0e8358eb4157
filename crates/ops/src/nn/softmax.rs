//! Softmax and its relatives.

use crate::prelude::*;

choices! {
    enum Extent { Channel = "channel", Instance = "instance" }
}

params! {
    struct Softmax {
        /// The axis that sums to 1.
        axis: i32 = -1,
        /// Divides the data first.
        temperature: Option<f64> = None,
        /// The result's dtype, if it is not the input's.
        dtype: Option<FloatDType> = None,
        /// Takes each line's length from a second input; positions past it give 0.
        use_length: Option<bool> = Some(false),
    }

    struct SoftmaxActivation {
        /// The axis that sums to 1: axis 1 for channel, and the last for instance.
        mode: Extent = Extent::Instance,
    }
}

pub fn register(registry: &mut Registry) {
    let declare = |names, help| {
        Op::<Softmax>::new(names, help).shapes(shapes).dtypes(|p, t| {
            rules::given_or_like_first(p.dtype.map(|dtype| dtype.0), t)?;
            rules::require_float(t.input(0))
        })
    };
    registry.add(
        declare("softmax _npx_softmax", "Exponentials, scaled to sum to 1 along an axis.")
            .inputs(&["data", "length"])
            .input_count(|p| if p.use_length == Some(true) { 2 } else { 1 })
            .body(|p, x| {
                let (logits, axis) = p.logits(x)?;
                let Some(length) = x.get(1) else {
                    return Ok(as_result(logits.softmax(axis), x));
                };
                let mut lines = logits.shape();
                lines[axis] = 1;
                let inside = logits.positions(axis).less(length.cast(DType::I64).reshape(&lines));
                // The lowest finite number, unlike -inf, leaves no NaN in a line of length 0.
                let masked = inside.select(
                    logits,
                    if logits.dtype() == DType::F64 { f64::MIN } else { f32::MIN.into() },
                );
                Ok(as_result(inside.select(masked.softmax(axis), 0), x))
            }),
    );
    let softmin: fn(Val, usize) -> Val = |x, axis| (-x).softmax(axis);
    for (names, help, function) in [
        ("softmin", "Softmax of the negated data.", softmin),
        (
            "log_softmax _npx_log_softmax",
            "The logarithm of softmax, computed stably.",
            Val::log_softmax,
        ),
    ] {
        registry.add(
            declare(names, help)
                .check(|p| {
                    ensure!(p.use_length != Some(true), "use_length is not supported");
                    Ok(())
                })
                .body(move |p, x| {
                    p.logits(x).map(|(logits, axis)| as_result(function(logits, axis), x))
                }),
        );
    }
    registry.add(
        Op::<SoftmaxActivation>::new(
            "SoftmaxActivation",
            "Softmax over the channels or over the last axis.",
        )
        .dtypes(rules::same_float)
        .body(|p, x| {
            let axis = shape::axis(if p.mode == Extent::Channel { 1 } else { -1 }, x[0].rank())?;
            Ok(x[0].widen().softmax(axis).cast(x.dtype()))
        }),
    );
    registry.add(
        Op::<NoParams>::new(
            "softmax_cross_entropy",
            "The total cross-entropy of each row's softmax with its label.",
        )
        .inputs(&["data", "label"])
        .shapes(|_, s| {
            s.set_input(0, [s.input(1).dim(0), None])?;
            s.set_input(1, [s.input(0).dim(0)])?;
            s.set_output(0, [Some(1)])
        })
        .dtypes(rules::same_float)
        .body(|_, x| {
            let picked = x[0].widen().log_softmax(1).expand(2).gather(x[1].along(0, 3));
            // As in MXNet, a probability counts as at least 1e-8, but not for the gradient.
            let floored = picked.maximum(f64::from(1e-8_f32).ln());
            let picked = floored.with_gradient(&[picked], |_, _, g| vec![Some(g)]);
            -picked.flatten().sum(&[0]).cast(x.dtype())
        }),
    );
}

impl Softmax {
    fn logits(&self, x: &Args) -> Result<(Val, usize)> {
        let logits = if x.dtype() == DType::F64 { x[0].cast(DType::F64) } else { x[0].widen() };
        // A scalar is treated as a vector of one element.
        let logits = if logits.rank() == 0 { logits.flatten() } else { logits };
        Ok((
            self.temperature.map_or(logits, |temperature| logits / temperature),
            shape::axis(self.axis, logits.rank())?,
        ))
    }
}

fn as_result(lines: Val, x: &Args) -> Val {
    lines.cast(x.dtype()).reshape(&x[0].shape())
}

fn shapes(p: &Softmax, s: &mut Shapes) -> Result<()> {
    let Some(mut dims) = s.unify([0], [0])?.dims().cloned() else { return Ok(()) };
    let axis = shape::axis(p.axis, dims.len().max(1))?;
    if !dims.is_empty() {
        dims.remove(axis);
    }
    s.set_input(1, if dims.is_empty() { smallvec![Some(1)] } else { dims })
}
