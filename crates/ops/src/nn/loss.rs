//! Output layers. Each returns a prediction, but its gradient is that of a loss.

use crate::prelude::*;
use crate::sparse::pointwise::{dense_result, where_any_is_stored};

choices! {
    enum Normalization { Batch = "batch", Null = "null", Valid = "valid" }
}

params! {
    struct SoftmaxOutput {
        /// Scales the gradient.
        grad_scale: f32 = 1.0,
        /// The label that use_ignore leaves out, and that is not counted as valid.
        ignore_label: f32 = -1.0,
        /// Classifies each position, with the classes on axis 1.
        multi_output: bool = false,
        /// Gives no gradient for examples with ignore_label.
        use_ignore: bool = false,
        /// Has the classes on the last axis, instead of on all axes but the first.
        preserve_shape: bool = false,
        /// Divides the gradient by the number of examples, by nothing, or by that of valid labels.
        normalization: Normalization = Normalization::Null,
        /// Multiplies the gradient by the head gradient, which is otherwise ignored.
        out_grad: bool = false,
        /// The probability that label smoothing moves to the other classes.
        smooth_alpha: f32 = 0.0,
    }

    struct Regression {
        /// Scales the gradient.
        grad_scale: f32 = 1.0,
    }

    struct MakeLoss {
        /// Scales the gradient.
        grad_scale: f32 = 1.0,
        /// Elements above it count as valid.
        valid_thresh: f32 = 0.0,
        /// Divides the gradient by the number of rows along the last axis, by nothing, or by that
        /// of valid elements.
        normalization: Normalization = Normalization::Null,
    }

    struct SvmOutput {
        /// The score past which an example gives no gradient.
        margin: f32 = 1.0,
        /// Scales the gradient.
        regularization_coefficient: f32 = 1.0,
        /// Uses the hinge loss, instead of its square.
        use_linear: bool = false,
    }

    struct SparsenessPenalty {
        /// The mean activation that is aimed for.
        sparseness_target: f32 = 0.1,
        /// Scales the penalty.
        penalty: f32 = 0.001,
        /// The share of the running mean that each training step keeps.
        momentum: f32 = 0.9,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<SoftmaxOutput>::new(
            "SoftmaxOutput Softmax",
            "Softmax, with the gradient of the cross-entropy.",
        )
        .inputs(&["data", "label"])
        .shapes(softmax_output_shapes)
        .dtypes(rules::same_float)
        .body(|p, x| {
            x[0].widen().reshape(&p.lines(x.shape())).softmax(1).cast(x.dtype()).reshape(x.shape())
        })
        .gradient(|p, x, y, g| {
            let gradient = cross_entropy_gradient(p, y.widen(), x[1].widen()) * p.grad_scale;
            vec![if p.out_grad { gradient * g.widen() } else { gradient }.cast(y.dtype())]
        }),
    );

    let identity: fn(Val) -> Val = |x| x;
    for (names, help, predict, slope) in [
        (
            "LinearRegressionOutput _sparse_LinearRegressionOutput",
            "The data, with the gradient of the squared error.",
            identity,
            identity,
        ),
        (
            "MAERegressionOutput _sparse_MAERegressionOutput",
            "The data, with the gradient of the absolute error.",
            identity,
            |error| error.greater(0) * 2 - 1,
        ),
        (
            "LogisticRegressionOutput _sparse_LogisticRegressionOutput",
            "A sigmoid, with the gradient of the cross-entropy.",
            Val::sigmoid,
            identity,
        ),
    ] {
        registry.add(
            Op::<Regression>::new(names, help)
                .inputs(&["data", "label"])
                .shapes(regression_shapes)
                .sparse(|_, s| dense_result(s))
                .dtypes(rules::same_float)
                .body(move |_, x| predict(x[0]))
                .gradient(move |p, x, y, _| {
                    let error = y.widen() - x[1].widen().reshape(&y.shape());
                    let per_example = shape::count(y.shape().get(1..).unwrap_or_default());
                    vec![(slope(error) * p.grad_scale / per_example).cast(y.dtype())]
                }),
        );
    }

    registry.add(
        Op::<NoParams>::new(
            "make_loss _sparse_make_loss",
            "The data, as a loss: its gradient is 1.",
        )
        .body(|_, x| x[0])
        .gradient(|_, _, y, _| vec![y.full_like(1)])
        .sparse(|_, s| where_any_is_stored(s)),
    );
    registry.add(
        Op::<MakeLoss>::new("MakeLoss", "The data, as a loss: its gradient is constant.")
            .dtypes(rules::same_float)
            .body(|_, x| x[0])
            .gradient(|p, _, y, _| {
                let count = match p.normalization {
                    Normalization::Null => Val::constant(1, y.widen().dtype()),
                    Normalization::Batch => {
                        let rows = shape::count(&y.shape()[..y.rank().saturating_sub(1)]);
                        Val::constant(rows, y.widen().dtype())
                    }
                    Normalization::Valid => count_of(y.widen().greater(p.valid_thresh)),
                };
                vec![(f64::from(p.grad_scale) / count).cast(y.dtype()).broadcast_to(&y.shape())]
            }),
    );
    registry.add(
        Op::<SvmOutput>::new(
            "SVMOutput",
            "The data, with the gradient of a one-against-all hinge loss.",
        )
        .inputs(&["data", "label"])
        .shapes(|_, s| match s.unify([0], [0])?.dims().map(|dims| &dims[..]) {
            Some([examples @ .., _]) if !examples.is_empty() => {
                s.set_input(1, Dims::from(examples))
            }
            Some(_) => bail!("data needs at least 2 dimensions"),
            None => Ok(()),
        })
        .dtypes(rules::same_float)
        .body(|_, x| x[0])
        .gradient(|p, x, y, _| {
            let (scores, classes) = (y.widen(), y.rank() - 1);
            let is_label = x[1].cast(DType::I64).expand(classes).equal(y.positions(classes));
            let side = is_label.cast(scores.dtype()) * 2 - 1;
            let shortfall = (f64::from(p.margin) - side * scores).relu();
            let slope = if p.use_linear { shortfall.greater(0) } else { shortfall * 2 };
            vec![(-side * slope * p.regularization_coefficient).cast(y.dtype())]
        }),
    );
    registry.add(
        Op::<SparsenessPenalty>::new(
            "IdentityAttachKLSparseReg",
            "The data, with a penalty on each unit's mean activation added to its gradient.",
        )
        .inputs(&["data", "moving_avg"])
        .listed_as(|arguments| drop(arguments.remove(1)))
        .mutates(|_| vec![1])
        .initializers(&[("moving_avg", r#"["zero", {}]"#)])
        .shapes(|_, s| {
            s.set_input(0, PartialShape::of_rank(2))?;
            let units = s.unify([0], [0])?.dim(1);
            s.set_input(1, [units])
        })
        .dtypes(rules::same_float)
        .body(|p, x| {
            let moves = x.mode.training && !x.mode.holds_statistics;
            vec![x[0], if moves { p.average(x).cast(x.dtype()) } else { x[1] }]
        })
        .gradient(|p, x, y, g| {
            let (average, target) = (p.average(x), f64::from(p.sparseness_target));
            let slope = (1.0 - target) / (1.0 - average) - target / average;
            vec![(g.widen() + slope * p.penalty).cast(y.dtype())]
        }),
    );
}

impl SparsenessPenalty {
    /// The running mean of each unit, updated with this batch.
    fn average(&self, x: &[Val]) -> Val {
        let batch = x[0].widen().mean(&[0]).flatten();
        x[1].widen() * self.momentum + batch * (1.0 - f64::from(self.momentum))
    }
}

/// The sum of the flags, but at least 1, since it is a divisor.
fn count_of(flags: Val) -> Val {
    flags.flatten().sum(&[0]).maximum(1).reshape(&[])
}

impl SoftmaxOutput {
    /// The shape as `[examples, classes, positions]`.
    fn lines(&self, shape: &[usize]) -> [usize; 3] {
        match shape {
            [_, _, ..] if self.multi_output => shape::around(shape, 1),
            [_, ..] if self.preserve_shape => shape::around(shape, shape.len() - 1),
            [examples, rest @ ..] => [*examples, shape::count(rest), 1],
            [] => [1; 3],
        }
    }
}

/// A label is a class for each line, or, in the data's own shape, a probability for each class.
fn softmax_output_shapes(p: &SoftmaxOutput, s: &mut Shapes) -> Result<()> {
    let data = s.unify([0], [0])?;
    let Some(dims) = data.dims().filter(|_| data != s.input(1)) else { return Ok(()) };
    ensure!(
        dims.len() > usize::from(p.multi_output),
        "data of shape {data} has too few dimensions"
    );
    if !p.multi_output {
        let label: Dims = dims[..dims.len() - 1].into();
        return if label.is_empty() && !s.numpy {
            s.set_input(1, data)
        } else {
            s.set_input(1, label)
        };
    }
    match s.input(1).rank() {
        Some(rank) if rank == dims.len() => {
            s.set_input(1, Dims::from([&dims[..1], &[Some(1)], &dims[2..]].concat()))
        }
        Some(rank) if rank + 1 == dims.len() => {
            s.set_input(1, Dims::from([&dims[..1], &dims[2..]].concat()))
        }
        _ => s.set_input(1, [dims[0], partial::product(&dims[2..])]),
    }
}

fn cross_entropy_gradient(p: &SoftmaxOutput, y: Val, label: Val) -> Val {
    if label.shape() == y.shape() {
        return y - label;
    }
    let [examples, classes, positions] = p.lines(&y.shape());
    if label.count() != examples * positions {
        fail(err!("data of more than two dimensions needs preserve_shape or multi_output"));
    }
    let (lines, label) =
        (y.reshape(&[examples, classes, positions]), label.reshape(&[examples, 1, positions]));
    let class = label.cast(DType::I64);
    let alpha = if p.multi_output { 0.0 } else { f64::from(p.smooth_alpha) };
    let elsewhere = if alpha == 0.0 { 0.0 } else { alpha / (classes as f64 - 1.0) };
    let target =
        class.equal(lines.positions(1)).select(Val::constant(1.0 - alpha, y.dtype()), elsewhere);

    let valid = class.not_equal(p.ignore_label).cast(y.dtype());
    let error = if p.use_ignore { valid.select(lines - target, 0) } else { lines - target };
    let normalized = match p.normalization {
        Normalization::Null => error / positions,
        Normalization::Batch => error / (examples * positions),
        Normalization::Valid => error / count_of(valid),
    };
    normalized.reshape(&y.shape())
}

/// The label may have any shape with the data's first dimension and element count.
fn regression_shapes(_: &Regression, s: &mut Shapes) -> Result<()> {
    let Some(data) = s.unify([0], [0])?.known() else { return Ok(()) };
    match s.known(1) {
        None if s.input(1).rank().is_none() && data.len() == 2 && data[1] == 1 => {
            s.set_input(1, &data[..1])
        }
        Some(label)
            if label.first() == data.first() && shape::count(&label) == shape::count(&data) =>
        {
            Ok(())
        }
        _ => s.set_input(1, data),
    }
}
