//! Changing an image's colours. Grey images are treated as RGB, and the alpha channel is left
//! alone.

use base::simd::vectorized;
use tensor::picture::{Picture, level, luma};

type Rgb = [f32; 3];

/// Applies `change` to every pixel. It works on runs of pixels with one array for each channel, so
/// that `change` vectorises.
#[inline(always)]
fn recolor(image: &mut Picture, change: impl Fn(Rgb) -> Rgb) {
    const RUN: usize = 64;
    #[inline(always)]
    fn each<const DEPTH: usize>(levels: &mut [u8], change: impl Fn(Rgb) -> Rgb) {
        let mut planes = [[0; RUN]; 3];
        for pixels in levels.as_chunks_mut::<DEPTH>().0.chunks_mut(RUN) {
            let [reds, greens, blues] = &mut planes;
            for (i, pixel) in pixels.iter().take(RUN).enumerate() {
                (reds[i], greens[i], blues[i]) = (pixel[0], pixel[1 % DEPTH], pixel[2 % DEPTH]);
            }
            for i in 0..RUN {
                let [red, green, blue] =
                    change([reds[i].into(), greens[i].into(), blues[i].into()]);
                (reds[i], greens[i], blues[i]) = (level(red), level(green), level(blue));
            }
            for (i, pixel) in pixels.iter_mut().take(RUN).enumerate() {
                (pixel[0], pixel[2 % DEPTH], pixel[1 % DEPTH]) = (reds[i], blues[i], greens[i]);
            }
        }
    }
    vectorized(
        #[inline(always)]
        || match image.depth() {
            1 => each::<1>(image.levels_mut(), change),
            3 => each::<3>(image.levels_mut(), change),
            _ => each::<4>(image.levels_mut(), change),
        },
    );
}

pub fn scale_and_shift(image: &mut Picture, factor: f32, shift: Rgb) {
    recolor(image, |[r, g, b]| {
        [r * factor + shift[0], g * factor + shift[1], b * factor + shift[2]]
    });
}

/// Scales each level's distance from the image's mean grey.
pub fn scale_contrast(image: &mut Picture, factor: f32) {
    let (depth, count) = (image.depth(), image.pixels().len());
    let mean = |channel: usize| {
        let total: u64 = image.pixels().map(|pixel| u64::from(pixel[channel % depth])).sum();
        total as f32 / count as f32
    };
    let grey = luma([0, 1, 2].map(mean));
    scale_and_shift(image, factor, [(1.0 - factor) * grey; 3]);
}

/// Scales each level's distance from its pixel's grey.
pub fn scale_saturation(image: &mut Picture, factor: f32) {
    recolor(image, |[r, g, b]| {
        let grey = (1.0 - factor) * luma([r, g, b]);
        [r * factor + grey, g * factor + grey, b * factor + grey]
    });
}

/// Adds to the hue, which runs to 180, and to lightness and saturation, which run to 255. Each is
/// clamped to its range.
pub fn shift_hls(image: &mut Picture, [hue, lightness, saturation]: [f32; 3]) {
    if [hue, lightness, saturation] == [0.0; 3] {
        return;
    }
    // A grey image has no colour to strengthen.
    let saturation = if image.depth() == 1 { 0.0 } else { saturation };
    recolor(
        image,
        #[inline(always)]
        |rgb| {
            let [h, l, s] = to_hls(rgb);
            from_hls([
                (h + hue / 30.0).clamp(0.0, 6.0),
                (l + lightness).clamp(0.0, 255.0),
                (s + saturation / 255.0).clamp(0.0, 1.0),
            ])
        },
    );
}

/// The most that a level can differ from a lightness.
#[inline(always)]
fn room(lightness: f32) -> f32 {
    lightness.min(255.0 - lightness)
}

/// Hue runs to 6, lightness to 255 and saturation to 1.
#[inline(always)]
fn to_hls([r, g, b]: Rgb) -> [f32; 3] {
    let (high, low) = (r.max(g).max(b), r.min(g).min(b));
    let (lightness, spread) = ((high + low) / 2.0, high - low);
    let (sector, toward) = match (high == r, high == g) {
        (true, _) => (if g < b { 6.0 } else { 0.0 }, g - b),
        (_, true) => (2.0, b - r),
        _ => (4.0, r - g),
    };
    // Levels are whole, so these lower bounds only keep zero from being divided by zero.
    [sector + toward / spread.max(1.0), lightness, spread / (2.0 * room(lightness)).max(1.0)]
}

#[inline(always)]
fn from_hls([hue, lightness, saturation]: [f32; 3]) -> Rgb {
    let reach = saturation * room(lightness);
    let channel = |own_hue: f32| {
        let distance = (hue - own_hue).abs();
        lightness + reach * (3.0 - 2.0 * distance.min(6.0 - distance)).clamp(-1.0, 1.0)
    };
    [channel(0.0), channel(2.0), channel(4.0)]
}
