//! Declares the fused layers. Each holds a graph of a product and the operators that follow it.

use crate::prelude::*;
use crate::{Attributes, Fusion, Layer, Nesting};

params! {
    struct Attention {
        /// The number of heads.
        heads: i32,
        /// Takes 8-bit inputs, followed by their ranges.
        quantized: bool = false,
        /// Gives floats from those.
        enable_float_output: bool = false,
        /// The lower end of the result's range. With both ends the result has 8 bits, not 32.
        min_calib_range: Option<f32> = None,
        /// The upper end of the result's range.
        max_calib_range: Option<f32> = None,
    }

    struct Options {
        quantized: bool = false,
        enable_float_output: bool = false,
        channel_wise_quantize: Option<bool> = None,
        min_calib_range: Option<f32> = None,
        max_calib_range: Option<f32> = None,
    }
}

pub fn register(registry: &mut Registry) {
    let unlisted = |layer: Layer, help| {
        Op::<NoParams>::new(layer.operator(), help).variadic("data", |_| 1).listed_as(Vec::clear)
    };
    registry.add(
        unlisted(Layer::Convolution, "A convolution, with BatchNorm, a sum and an activation.")
            .nests(|attributes| fusion(Layer::Convolution, attributes)),
    );
    registry.add(
        unlisted(Layer::Dense, "A fully connected layer, with an activation.")
            .nests(|attributes| fusion(Layer::Dense, attributes)),
    );
    registry.add(
        Op::<Attention>::new(Layer::Scores.operator(), "Self-attention's queries times its keys.")
            .inputs(&["queries_keys_values"])
            .nests(|attributes| fusion(Layer::Scores, attributes)),
    );
    registry.add(
        Op::<Attention>::new(Layer::Mixture.operator(), "Self-attention's weighted values.")
            .inputs(&["queries_keys_values", "attention"])
            .nests(|attributes| fusion(Layer::Mixture, attributes)),
    );
}

fn fusion(layer: Layer, attributes: &Attributes) -> Result<Nesting> {
    let repeats_the_graph = |key: &str| key == "heads" || key.starts_with("with_");
    let own: Vec<_> =
        attributes.iter().copied().filter(|(key, _)| !repeats_the_graph(key)).collect();
    let p = Options::parse(&own)?;
    Ok(Nesting::Fused(Fusion {
        layer,
        is_quantized: p.quantized,
        gives_integers: p.quantized && !p.enable_float_output,
        by_channel: layer == Layer::Convolution
            || (layer == Layer::Dense && p.channel_wise_quantize == Some(true)),
        calibrated: p.min_calib_range.zip(p.max_calib_range),
    }))
}
