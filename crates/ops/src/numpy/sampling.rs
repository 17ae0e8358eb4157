//! The distributions of `np.random`. Each of their parameters is a scalar or, where that is None,
//! the next input. Most draws are a differentiable function of noise and the parameters.

use base::DType::{Bool, F16, F32, F64, I32, U8};
use base::Shape;

use super::listing::{CpuByDefault, without_ctx};
use crate::framework::dtypes::set;
use crate::prelude::*;
use crate::random::distributions::{self, Distribution, GAMMA, NORMAL};

type Parameter = Option<Runtime<f32>>;
type BernoulliDType = DTypeIn<{ set(&[Bool, F16, F32, F64, I32, U8]) }>;

const UNIFORM: Distribution =
    Distribution { valid: |_| Val::constant(1, Bool), ..distributions::UNIFORM };

const LOGISTIC: Distribution = Distribution {
    help: "Samples of a logistic distribution.",
    draw: |p, shape| {
        let chance = open_uniform(shape);
        (chance / (1.0 - chance)).log() * p[1] + p[0]
    },
    ..NORMAL
};

const GUMBEL: Distribution = Distribution {
    help: "Samples of a Gumbel distribution.",
    draw: |p, shape| p[0] - exponential(shape).log() * p[1],
    ..NORMAL
};

const EXPONENTIAL: Distribution = Distribution {
    help: "Samples of an exponential distribution whose mean is scale.",
    parameters: &["scale"],
    draw: |p, shape| exponential(shape) * p[0],
    valid: |p| p[0].greater_equal(0),
    requirement: "scale must not be negative",
    is_half_open: false,
};

const RAYLEIGH: Distribution = Distribution {
    help: "Samples of a Rayleigh distribution.",
    draw: |p, shape| (exponential(shape) * 2).sqrt() * p[0],
    ..EXPONENTIAL
};

const WEIBULL: Distribution = Distribution {
    help: "Samples of a Weibull distribution of scale 1.",
    parameters: &["a"],
    draw: |p, shape| (exponential(shape).log() / p[0]).exp(),
    valid: |p| p[0].greater(0),
    requirement: "a must be positive",
    is_half_open: false,
};

const PARETO: Distribution = Distribution {
    help: "Samples of a Pareto distribution that starts at 0.",
    draw: |p, shape| (exponential(shape) / p[0]).expm1(),
    ..WEIBULL
};

const POWER: Distribution = Distribution {
    help: "Samples of the distribution on [0, 1] whose density is a * x^(a - 1).",
    draw: |p, shape| (-exponential(shape) / p[0]).exp(),
    ..WEIBULL
};

const BERNOULLI: Distribution = Distribution {
    help: "1 with a given probability, and otherwise 0.",
    parameters: &["prob"],
    draw: |p, shape| Val::uniform(p[0].dtype(), shape).less(p[0]),
    valid: |p| p[0].greater_equal(0) * p[0].less_equal(1),
    requirement: "prob must be between 0 and 1",
    is_half_open: false,
};

/// Uniform float32 numbers on (0, 1), whose logarithm is finite.
fn open_uniform(shape: &[usize]) -> Val {
    Val::uniform(F32, shape).maximum(f32::EPSILON / 4.0)
}

/// Positive exponential variates of mean 1.
fn exponential(shape: &[usize]) -> Val {
    -open_uniform(shape).log()
}

/// What the operators' parameters have in common.
trait Request: Params {
    fn scalars(&self) -> Vec<Parameter>;
    fn size(&self) -> Option<&Ints>;
    fn dtype(&self) -> DType;
}

/// Declares a [`Request`] with the distribution's parameters. `with dtype` adds a `dtype`
/// parameter.
macro_rules! requests {
    ($($name:ident {
        $($(#[doc = $help:literal])+ $field:ident $(= $default:expr)?,)+
    } $(with $dtype:ident)?;)+) => {$(
        params! {
            struct $name {
                $($(#[doc = $help])+ $field: Parameter $(= $default)?,)+
                /// The shape to draw; that of the parameters if None.
                size: Option<Ints> = None,
                /// The device, such as cpu(0), in an imperative call.
                ctx: CpuByDefault = CpuByDefault,
                $(
                    /// The result's dtype.
                    $dtype: FloatDType = DTypeIn(F32),
                )?
            }
        }

        impl Request for $name {
            fn scalars(&self) -> Vec<Parameter> {
                vec![$(self.$field),+]
            }

            fn size(&self) -> Option<&Ints> {
                self.size.as_ref()
            }

            fn dtype(&self) -> DType {
                // This is the `dtype` parameter if the request has one, and otherwise float32.
                [$(self.$dtype.0,)? F32][0]
            }
        }
    )+};
}

requests! {
Uniform {
    /// The lower bound.
    low,
    /// The upper bound.
    high,
} with dtype;
Normal {
    /// The mean.
    loc,
    /// The standard deviation.
    scale,
} with dtype;
Gamma {
    /// The shape parameter.
    shape,
    /// The scale.
    scale,
} with dtype;
Located {
    /// The mode.
    loc,
    /// The scale.
    scale,
};
Scaled {
    /// The scale.
    scale = Some(Runtime::new(1.0)),
};
Shaped {
    /// The shape parameter.
    a = None,
};
}

params! {
    struct Bernoulli {
        /// The probability of 1.
        prob: Parameter,
        /// Its log-odds instead.
        logit: Parameter,
        /// The shape to draw; that of the parameter if None.
        size: Option<Ints> = None,
        /// The device, such as cpu(0), in an imperative call.
        ctx: CpuByDefault = CpuByDefault,
        /// The result's dtype.
        dtype: BernoulliDType = DTypeIn(F32),
        /// Whether an input holds log-odds.
        is_logit: bool,
    }
}

impl Request for Bernoulli {
    fn scalars(&self) -> Vec<Parameter> {
        vec![self.prob.or(self.logit)]
    }

    fn size(&self) -> Option<&Ints> {
        self.size.as_ref()
    }

    fn dtype(&self) -> DType {
        self.dtype.0
    }
}

/// How the result's shape follows from `size` and the parameters' broadcast shape.
#[derive(Clone, Copy)]
enum Size {
    Whole,
    /// An array of `size` is drawn for each element of the parameters, whose axes come last.
    Batch,
}

pub fn register(registry: &mut Registry) {
    // MXNet keeps the noise of these operators in a hidden output, so the name of the visible
    // output has a number.
    fn differentiable<P: Request>(
        name: &'static str, of: &'static Distribution, size: Size,
    ) -> Op<P> {
        sampler(name, of, size).numbered_outputs(|_| 1)
    }
    registry.add(differentiable::<Normal>("_npi_normal", &NORMAL, Size::Whole));
    registry.add(differentiable::<Normal>("_npi_normal_n", &NORMAL, Size::Batch));
    registry.add(differentiable::<Located>("_npi_logistic", &LOGISTIC, Size::Whole));
    registry.add(differentiable::<Located>("_npi_gumbel", &GUMBEL, Size::Whole));
    registry.add(differentiable::<Scaled>("_npi_exponential", &EXPONENTIAL, Size::Whole));
    registry.add(differentiable::<Scaled>("_npi_rayleigh", &RAYLEIGH, Size::Whole));
    registry.add(differentiable::<Shaped>("_npi_weibull", &WEIBULL, Size::Whole));
    registry.add(differentiable::<Shaped>("_npi_pareto", &PARETO, Size::Whole));

    registry.add(sampler::<Uniform>("_npi_uniform", &UNIFORM, Size::Whole).zero_gradient());
    registry.add(sampler::<Uniform>("_npi_uniform_n", &UNIFORM, Size::Batch).zero_gradient());
    registry.add(sampler::<Gamma>("_npi_gamma", &GAMMA, Size::Whole).zero_gradient());
    registry.add(
        sampler::<Shaped>("_npi_powerd", &POWER, Size::Whole)
            .listed_as(without_ctx)
            .zero_gradient(),
    );
    registry.add(
        sampler::<Bernoulli>("_npi_bernoulli", &BERNOULLI, Size::Whole).zero_gradient().body(
            |p, x| {
                let given = parameters(p, x)[0];
                let is_logit = p.prob.is_none() && (p.logit.is_some() || p.is_logit);
                draw(p, &BERNOULLI, &[if is_logit { given.sigmoid() } else { given }], Size::Whole)
            },
        ),
    );
}

fn sampler<P: Request>(name: &'static str, of: &'static Distribution, size: Size) -> Op<P> {
    Op::<P>::new(name, of.help)
        .random()
        .inputs(&["input1", "input2"][..of.parameters.len()])
        .input_count(|p| p.scalars().iter().filter(|scalar| scalar.is_none()).count())
        .shapes_from_body()
        .dtypes(|p, t| t.set_output(0, p.dtype()))
        .body(move |p, x| draw(p, of, &parameters(p, x), size))
}

fn parameters(p: &impl Request, inputs: &[Val]) -> Vec<Val> {
    let (dtype, mut inputs) = (if p.dtype() == F64 { F64 } else { F32 }, inputs.iter());
    let value = |scalar: Parameter| match scalar {
        Some(scalar) => Some(scalar.val(dtype)),
        None => Some(inputs.next()?.cast(dtype)),
    };
    p.scalars().into_iter().filter_map(value).collect()
}

/// The shape that a `size` parameter gives. None gives the shape of a scalar.
pub fn sizes(given: Option<&Ints>) -> Result<Shape> {
    let shape: Result<Shape> =
        given.into_iter().flatten().map(|&n| non_negative("size", n)).collect();
    shape.and_then(|shape| shape::checked_count(&shape).map(|_| shape))
}

fn draw(p: &impl Request, of: &Distribution, parameters: &[Val], size: Size) -> Result<Val> {
    let joint =
        parameters.iter().try_fold(Shape::new(), |all, x| shape::broadcast(&all, &x.shape()))?;
    let mut shape = sizes(p.size())?;
    if p.size().is_none() || matches!(size, Size::Batch) {
        shape.extend_from_slice(&joint);
    }
    ensure!(
        shape::broadcast(&joint, &shape).is_ok_and(|both| both == shape),
        "parameters of shape {} do not broadcast to size {}",
        Tuple(&joint),
        Tuple(&shape)
    );
    let drawn = of.sample(parameters, &shape, p.dtype());
    Ok(drawn.checked((of.valid)(parameters), Error::new(ErrorKind::Value, of.requirement)))
}
