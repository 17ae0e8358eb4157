//! Changing the colours of a grey or RGB image, whose values run from 0 to 255.

use super::{one_image, real, saturated};
use crate::framework::idioms::vector;
use crate::prelude::*;
use crate::random::standard_normal;

params! {
    struct Factors {
        /// The least factor that may be drawn.
        min_factor: f32,
        /// The greatest.
        max_factor: f32,
    }

    struct Jitter {
        /// How far the factor of brightness may be from 1.
        brightness: f32,
        /// How far the factor of contrast may be from 1.
        contrast: f32,
        /// How far the factor of saturation may be from 1.
        saturation: f32,
        /// How far the hue may turn either way, in whole turns.
        hue: f32,
    }

    struct Lighting {
        /// The amount of each of the three principal components.
        alpha: List<Runtime<f32>>,
    }

    struct RandomLighting {
        /// The standard deviation of each principal component's amount.
        alpha_std: f32 = 0.05,
    }
}

/// `(planes [channel, y, x], amount)` gives the new planes.
type Adjustment = fn(Val, Val) -> Val;

#[rustfmt::skip]
const ADJUSTMENTS: [(&str, &str, Adjustment); 4] = [
    ("_image_random_brightness _npx__image_random_brightness",
        "Multiplies an image by a random factor.", brightness),
    ("_image_random_contrast _npx__image_random_contrast",
        "Scales each pixel's distance from the mean grey by a random factor.", contrast),
    ("_image_random_saturation _npx__image_random_saturation",
        "Scales each pixel's distance from its own grey by a random factor.", saturation),
    ("_image_random_hue _npx__image_random_hue",
        "Turns every hue by a random part of the colour circle.", hue),
];

/// The weights of red, green and blue in a pixel's grey, by ITU-R BT.601.
const LUMA: [f64; 3] = [0.299, 0.587, 0.114];

/// The principal components of ImageNet's colours: each one's size and direction.
const COMPONENTS: [(f64, [f64; 3]); 3] = [
    (55.46, [-0.5675, -0.5808, -0.5836]),
    (4.794, [0.7192, -0.0045, -0.6948]),
    (1.148, [0.4009, -0.8140, 0.4203]),
];

pub fn register(registry: &mut Registry) {
    for (names, help, adjust) in ADJUSTMENTS {
        registry.add(
            recoloring(names, help, move |p: &Factors, planes, _| {
                adjust(planes, between(p.min_factor, p.max_factor, planes.dtype()))
            })
            .random()
            .check(|p| {
                let valid = p.min_factor >= 0.0 && p.max_factor >= 0.0;
                ensure!(valid, "min_factor and max_factor must not be negative");
                Ok(())
            }),
        );
    }
    registry.add(
        recoloring(
            "_image_random_color_jitter _npx__image_random_color_jitter",
            "Changes brightness, contrast, saturation and hue at random, in a random order.",
            jitter,
        )
        .random(),
    );
    registry.add(
        recoloring(
            "_image_adjust_lighting _npx__image_adjust_lighting",
            "Adds the principal components of natural colours to an image.",
            |p: &Lighting, planes, _| lighting(planes, |at| p.alpha[at].val(planes.dtype())),
        )
        .check(|p| {
            ensure!(p.alpha.len() == 3, "alpha must have 3 values, not {}", p.alpha.len());
            Ok(())
        }),
    );
    registry.add(
        recoloring(
            "_image_random_lighting _npx__image_random_lighting",
            "Adds random amounts of the principal components of natural colours to an image.",
            |p: &RandomLighting, planes, _| {
                lighting(planes, |_| standard_normal(planes.dtype(), &[]) * p.alpha_std)
            },
        )
        .random(),
    );
}

/// An operator that applies `change(parameters, planes, the image's dtype)`.
fn recoloring<P: Params>(
    names: &'static str, help: &'static str,
    change: impl Fn(&P, Val, DType) -> Val + Send + Sync + 'static,
) -> Op<P> {
    Op::new(names, help).shapes(one_image).body(move |p, x| {
        let channels = x[0].dim(2);
        ensure!(matches!(channels, 1 | 3), "the image must have 1 or 3 channels, not {channels}");
        let planes = real(x[0].move_axis(2, 0));
        Ok(saturated(change(p, planes, x.dtype()), x.dtype()).move_axis(0, 2))
    })
}

fn between(low: f32, high: f32, dtype: DType) -> Val {
    Val::uniform(dtype, &[]) * (high - low) + low
}

fn is_grey(planes: Val) -> bool {
    planes.dim(0) == 1
}

/// The red, green and blue planes, each contiguous in memory.
fn rgb(planes: Val) -> [Val; 3] {
    [0, 1, 2].map(|channel| planes.packed().narrow(0, channel, 1))
}

fn grey(planes: Val) -> Val {
    if is_grey(planes) {
        return planes;
    }
    let [r, g, b] = rgb(planes);
    r * LUMA[0] + g * LUMA[1] + b * LUMA[2]
}

fn brightness(planes: Val, factor: Val) -> Val {
    planes * factor
}

fn contrast(planes: Val, factor: Val) -> Val {
    planes * factor + grey(planes).mean(&[1, 2]) * (1.0 - factor)
}

fn saturation(planes: Val, factor: Val) -> Val {
    if is_grey(planes) { planes } else { planes.packed() * factor + grey(planes) * (1.0 - factor) }
}

/// Rotates the hue, which keeps each pixel's largest and smallest value. Angles are in sixths of
/// the colour circle.
fn hue(planes: Val, turns: Val) -> Val {
    if is_grey(planes) {
        return planes;
    }
    let [r, g, b] = rgb(planes);
    let top = r.maximum(g).maximum(b);
    let chroma = top - r.minimum(g).minimum(b);
    let not_red = top.equal(g).select(b - r + chroma * 2, r - g + chroma * 4);
    let angle = top.equal(r).select(g - b, not_red) / chroma.select(chroma, 1) + turns * 6;
    // A channel has the largest value within 1 of its own angle, and the smallest beyond 2.
    let offset = angle - vector([0, 2, 4], planes.dtype()).along(0, 3);
    let distance = (offset - (offset / 6 + 0.5).floor() * 6).abs();
    top - chroma * (distance - 1).clip(0, 1)
}

fn lighting(planes: Val, amount: impl Fn(usize) -> Val) -> Val {
    if is_grey(planes) {
        return planes;
    }
    let shift = |at: usize| {
        let (size, direction) = COMPONENTS[at];
        vector(direction, planes.dtype()) * (amount(at) * size)
    };
    planes + (shift(0) + shift(1) + shift(2)).along(0, 3)
}

/// Applies the adjustments in a random order. The order is drawn at run time, so each turn computes
/// every adjustment and selects one.
fn jitter(p: &Jitter, planes: Val, stored: DType) -> Val {
    let all: [(Adjustment, f32, f32); 4] = [
        (brightness, 1.0, p.brightness),
        (contrast, 1.0, p.contrast),
        (saturation, 1.0, p.saturation),
        (hue, 0.0, p.hue),
    ];
    let wanted = all.into_iter().filter(|&(_, _, spread)| spread > 0.0);
    let drawn: Vec<_> = wanted
        .map(|(adjust, none, spread)| {
            (adjust, between(none - spread, none + spread, planes.dtype()))
        })
        .collect();
    let order = Val::uniform(DType::F32, &[1, drawn.len()]).arg_sort(drawn.len(), false);
    let order = order.cast(planes.dtype());
    (0..drawn.len()).fold(planes, |planes, turn| {
        let planes = if turn == 0 { planes.packed() } else { planes };
        let chosen = order.narrow(1, turn, 1);
        let changed = drawn.iter().enumerate().fold(planes, |others, (at, (adjust, amount))| {
            chosen.equal(at).select(adjust(planes, *amount), others)
        });
        real(saturated(changed, stored))
    })
}
