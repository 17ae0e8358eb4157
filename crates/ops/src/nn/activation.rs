//! Activation functions.

use std::f64::consts::TAU;

use crate::prelude::*;

choices! {
    enum Kind { Relu = "relu", Sigmoid = "sigmoid", Softrelu = "softrelu", Softsign = "softsign", Tanh = "tanh" }
    enum LeakyKind { Elu = "elu", Gelu = "gelu", Leaky = "leaky", Prelu = "prelu", Rrelu = "rrelu", Selu = "selu" }
}

params! {
    struct Activation {
        /// The function.
        act_type: Kind,
    }

    struct LeakyRelu {
        /// The function.
        act_type: LeakyKind = LeakyKind::Leaky,
        /// The slope below zero, for leaky and elu.
        slope: f32 = 0.25,
        /// The least random slope, for rrelu.
        lower_bound: f32 = 0.125,
        /// The greatest random slope, for rrelu.
        upper_bound: f32 = 0.334,
    }
}

/// The constants that make SELU keep a mean of 0 and a variance of 1.
const SELU_ALPHA: f64 = 1.673_263_242_354_377_3;
const SELU_SCALE: f64 = 1.050_700_987_355_480_5;

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Activation>::new("Activation _npx_activation", "Applies an activation function.")
            .body(|p, x| match p.act_type {
                Kind::Relu => x[0].relu(),
                Kind::Sigmoid => Func::Sigmoid.apply(x),
                Kind::Softrelu => Func::Softplus.apply(x),
                Kind::Softsign => Func::Softsign.apply(x),
                Kind::Tanh => Func::Tanh.apply(x),
            }),
    );
    registry.add(
        Op::<LeakyRelu>::new(
            "LeakyReLU _npx_leaky_relu",
            "Applies a rectifier that is not flat below zero.",
        )
        .inputs(&["data", "gamma"])
        .random()
        .input_count(|p| if p.act_type == LeakyKind::Prelu { 2 } else { 1 })
        .initializers(&[("gamma", r#"["Constant", {"value": 0.25}]"#)])
        .outputs(&["output", "mask"])
        .output_count(|p| if p.act_type == LeakyKind::Rrelu { 2 } else { 1 })
        .shapes(|_, s| {
            let data = s.unify([0], 0..s.outputs.len())?;
            match (data.rank(), s.inputs.get(1)) {
                (Some(2..), Some(gamma)) if gamma.rank().is_none() => s.set_input(1, [data.dim(1)]),
                _ => Ok(()),
            }
        })
        .dtypes(rules::same_float)
        .body(leaky_relu),
    );
}

fn leaky_relu(p: &LeakyRelu, args: &Args) -> Result<Vec<Val>> {
    let (x, dtype) = (args[0].widen(), args.dtype());
    let constant = |value: f64| Val::constant(value, x.dtype());
    let leaky = |slope: Val| Func::Leaky.apply(&[x, slope]);
    let values = match p.act_type {
        LeakyKind::Leaky => vec![leaky(constant(p.slope.into()))],
        LeakyKind::Elu => vec![Func::Elu.apply(&[x, constant(p.slope.into())])],
        LeakyKind::Selu => vec![Func::Elu.apply(&[x, constant(SELU_ALPHA)]) * SELU_SCALE],
        LeakyKind::Gelu => vec![gelu(x)],
        LeakyKind::Prelu => {
            let gamma = args[1].widen();
            // Gamma's last axis is the channel axis.
            let gamma = match gamma.rank() {
                1 if x.rank() > 1 => gamma.along(1, x.rank()),
                2 => (2..x.rank()).fold(gamma, Val::expand),
                _ => gamma,
            };
            let fits = shape::broadcast(&gamma.shape(), args.shape())
                .is_ok_and(|joint| *joint == *args.shape());
            ensure!(
                fits,
                "gamma of shape {} does not fit data of shape {}",
                Tuple(&args[1].shape()),
                Tuple(args.shape())
            );
            vec![leaky(gamma)]
        }
        LeakyKind::Rrelu => {
            let position = if args.mode.training {
                Val::uniform(dtype, args.shape())
            } else {
                x.full_like(0.5)
            };
            let slope = position * (p.upper_bound - p.lower_bound) + p.lower_bound;
            vec![leaky(slope), slope]
        }
    };
    Ok(values.into_iter().map(|value| value.cast(dtype)).collect())
}

/// Its gradient is computed from `x` alone, so nothing else is saved.
fn gelu(x: Val) -> Val {
    let share = |x: Val| Func::NormalCdf.apply(&[x]);
    (x * share(x)).with_gradient(&[x], move |arguments, _, g| {
        let x = arguments[0];
        let density = (x.square() * -0.5).exp() * TAU.sqrt().recip();
        vec![Some(g * (share(x) + x * density))]
    })
}
