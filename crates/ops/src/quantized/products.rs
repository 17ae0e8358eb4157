//! Convolutions and matrix products of 8-bit integers, summed as int32.

use ir::{Conv, Window};

use super::counterpart::{Counterpart, Like, add, declare};
use super::range::{Quantized, Range, eight_bits, levels, range_dtypes, rounded};
use crate::nn::window::{self, Layout};
use crate::prelude::*;
use crate::{Attributes, lookup};

/// An operator on floats that has an integer form.
#[derive(Clone)]
pub enum Product {
    Convolution(Conv, Layout),
    Dense,
    /// Each head's queries times its keys.
    Scores {
        heads: usize,
    },
    /// Each head's attention times its values.
    Mixture {
        heads: usize,
    },
}

impl Product {
    /// Reads attributes that the operator has already accepted.
    pub fn new(operator: &str, attributes: &Attributes) -> Result<Self> {
        let heads = || positive("heads", lookup(attributes, "heads", None)?);
        Ok(match operator {
            "Convolution" => {
                let sizes = |name| lookup(attributes, name, Some(Ints::new()));
                let (kernel, stride) = (sizes("kernel")?, sizes("stride")?);
                let window = window::window(&kernel, &stride, &sizes("pad")?, &sizes("dilate")?)?;
                let name: Option<String> = lookup(attributes, "layout", Some(None))?;
                let layout = Layout::new(name, window.rank())?;
                let groups = lookup(attributes, "num_group", Some(1u32))? as usize;
                Self::Convolution(Conv { window, groups }, layout)
            }
            "FullyConnected" => Self::Dense,
            "_contrib_interleaved_matmul_selfatt_qk" => Self::Scores { heads: heads()? },
            "_contrib_interleaved_matmul_selfatt_valatt" => Self::Mixture { heads: heads()? },
            _ => bail!("{operator} has no integer form"),
        })
    }

    /// The operator's result as floats of the given shape. An input without a range is a float: a
    /// bias, or a weight that is quantised here, channel by channel.
    pub fn real(&self, inputs: &[(Val, Option<Range>)], shape: &[usize]) -> Val {
        let quantized = |input: usize| {
            let (values, range) = inputs.get(input).copied()?;
            Some(Quantized { values, range: range? })
        };
        let step = |input| quantized(input).map_or(Val::constant(1, DType::F32), Quantized::step);
        let (data, zero) = (inputs[0].0, Val::constant(0, DType::I32));
        let (other, steps) = match (self, inputs.get(1)) {
            (Self::Scores { heads }, _) => {
                let size = data.dim(2) / (3 * heads);
                (data, step(0) / (size as f64).sqrt())
            }
            (_, Some(&(weight, None))) => by_channel(weight),
            _ => (inputs[1].0, step(1)),
        };
        let channel_axis = match self {
            Self::Convolution(_, layout) => layout.channel_axis(),
            _ => shape.len() - 1,
        };
        let spread = |vector: Val| vector.along(channel_axis, shape.len());
        let y = self.sums(data, other, zero, shape).cast(DType::F32) * spread(steps * step(0));
        inputs.get(2).map_or(y, |bias| y + spread(quantized(2).map_or(bias.0, Quantized::real)))
    }

    /// The int32 sums of products plus `start`, in the shape of the operator's result.
    fn sums(&self, data: Val, other: Val, start: Val, shape: &[usize]) -> Val {
        // Takes the queries, keys or values, as `[time, batch × heads, size]`.
        let part = |heads: usize, part: usize| {
            let (time, stack, size) = (data.dim(0), data.dim(1) * heads, data.dim(2) / (3 * heads));
            data.reshape(&[time, stack, 3, size]).narrow(2, part, 1).reshape(&[time, stack, size])
        };
        match *self {
            Self::Convolution(ref conv, layout) => {
                let [data, filter] = [data, other].map(|x| layout.to_channels_last(x));
                layout.restore(data.integer_conv(filter, start, conv))
            }
            Self::Dense => {
                let rows = shape::count(&shape[..shape.len() - 1]);
                let data = data.reshape(&[rows, 1, other.dim(1)]);
                stacked(data, other.expand(0), start).reshape(shape)
            }
            Self::Scores { heads } => {
                stacked(part(heads, 0), part(heads, 1).swap_axes(0, 1), start).swap_axes(0, 1)
            }
            Self::Mixture { heads } => {
                stacked(other.swap_axes(0, 1), part(heads, 2).move_axis(0, 2), start).reshape(shape)
            }
        }
    }
}

/// `[m, stack, k]` times `[stack, n, k]` gives `[m, stack, n]`.
pub fn stacked(left: Val, right: Val, start: Val) -> Val {
    let [m, groups, n, k] = [left.dim(0), right.dim(0), right.dim(1), right.dim(2)];
    let (left, right) = (left.reshape(&[m, 1, groups * k]), right.reshape(&[groups * n, 1, k]));
    let sums = left.integer_conv(right, start, &Conv { window: Window::unit(), groups });
    sums.reshape(&[m, groups, n])
}

/// Quantises floats to int8 with one step size for each position of the first axis. Returns the
/// integers and the step sizes.
pub fn by_channel(weight: Val) -> (Val, Val) {
    let reach = weight.abs().max(&shape::identity(weight.rank())[1..]);
    let scale = Range::symmetric(reach).scale(levels(DType::I8));
    (rounded(weight * scale, DType::I8), reach.flatten() / levels(DType::I8))
}

#[derive(Clone)]
struct Layer<const CONVOLVES: bool>(Product);

impl<const CONVOLVES: bool> Counterpart for Layer<CONVOLVES> {
    const NAME: &str = if CONVOLVES { "Convolution" } else { "FullyConnected" };

    fn read(attributes: &Attributes) -> Result<Self> {
        Product::new(Self::NAME, attributes).map(Self)
    }
}

pub fn register(registry: &mut Registry) {
    add(registry, layer::<true>("_contrib_quantized_conv", "Convolution of quantised arrays."));
    let help = "A fully connected layer of quantised arrays.";
    add(registry, layer::<false>("_contrib_quantized_fully_connected", help));
}

const INPUTS: &[&str] = &[
    "data",
    "weight",
    "bias",
    "min_data",
    "max_data",
    "min_weight",
    "max_weight",
    "min_bias",
    "max_bias",
];

fn layer<const CONVOLVES: bool>(
    names: &'static str, help: &'static str,
) -> Op<Like<Layer<CONVOLVES>>> {
    declare::<Layer<CONVOLVES>>(names, help)
        .inputs(INPUTS)
        .input_count(|p| 3 * p.arrays())
        .input_name(|p, input| INPUTS[input + usize::from(input > 1 && p.arrays() == 2)].into())
        .dtypes(|p, t| {
            range_dtypes(t, p.arrays())?;
            eight_bits(t, 0)?;
            (1..p.arrays()).try_for_each(|input| t.set_input(input, DType::I8))?;
            t.set_output(0, DType::I32)
        })
        .body(|p, x| {
            let input = |index| Quantized::input(x, index, p.arrays());
            let (data, weight) = (input(0), input(1));
            let mut start = Val::constant(0, DType::F32);
            if p.arrays() == 3 {
                let scale = |x: Quantized| x.range.scale(levels(x.values.dtype()));
                let ratio =
                    scale(data) * scale(weight) * input(2).range.reach() / levels(DType::I8);
                // The bias is clipped to half of int32's range, which leaves the other half for the
                // sums.
                start = (x[2].flatten().cast(DType::F32) * ratio).clip(-(1 << 30), 1 << 30);
            }
            let values = p.own.0.sums(x[0], x[1], start, x.shape());
            Quantized { values, range: data.range_of_products(weight) }.outputs()
        })
}
