//! Resizing with OpenCV's interpolation methods, one axis after the other.

use std::f64::consts::PI;

use base::Device;
use tensor::picture::{Interpolation, Picture};
use tensor::{Tensor, Value};

use super::{real, saturated, set_space};
use crate::prelude::*;

params! {
    struct ToSize {
        /// The result's width.
        w: i32,
        /// The result's height.
        h: i32,
        /// 0 is nearest, 1 and 5 linear, 2 cubic, 3 by area, and 4 Lanczos.
        interp: i32 = 1,
    }

    struct Resize {
        /// The result's width and height, or one value for both.
        size: Ints = Ints::new(),
        /// Makes one size that of the shorter side, and scales the other in proportion.
        keep_ratio: bool = false,
        /// 0 is nearest, 1 and 5 linear, 2 cubic, 3 by area, and 4 Lanczos.
        interp: i32 = 1,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<ToSize>::new("_cvimresize _npi_cvimresize", "Resizes an image.")
            .inputs(&["src"])
            .inputs_listed_as("NDArray")
            .shapes(|p, s| {
                s.set_input(0, PartialShape::of_rank(3))?;
                set_space(s, |_| Ok([Some(positive("h", p.h)?), Some(positive("w", p.w)?)]))
            })
            .body(|p, x| resized(x, p.interp))
            .sparse(|p, s| directly(s, p.interp)),
    );
    registry.add(
        Op::<Resize>::new("_image_resize _npx__image_resize", "Resizes an image or a batch.")
            .shapes(|p, s| set_space(s, |from| p.space(from)))
            .body(|p, x| resized(x, p.interp))
            .sparse(|p, s| directly(s, p.interp)),
    );
}

/// Resizes an 8-bit image on the CPU without a plan, since the next image usually has another size.
fn directly<'a>(storages: &Storages, interp: i32) -> Option<Method<'a>> {
    let method = *Interpolation::ALL.get(usize::try_from(interp).ok()?)?;
    let kernel = move |a: &Arguments<Value>| {
        let (image, ty) = (a.inputs[0].require_dense()?, a.ty()?);
        match (image.device(), image.dtype(), image.shape()) {
            (Device::Cpu, DType::U8, &[height, width, depth @ 1..=4])
                if [image.shape(), &ty.shape].iter().all(|s| Picture::allows([s[0], s[1]])) =>
            {
                let mut picture = Picture::black([height, width], depth)?;
                image.read(picture.levels_mut())?;
                let picture = picture.resized([ty.shape[0], ty.shape[1]], method)?;
                Tensor::from_bytes(a.context, ty.clone(), picture.levels())
            }
            _ => (a.body)(std::slice::from_ref(image)),
        }
    };
    (storages.inputs == [Dense]).then(|| Method::new(Dense, kernel))
}

impl Resize {
    fn space(&self, from: [Dim; 2]) -> Result<[Dim; 2]> {
        let valid = matches!(self.size.len(), 1 | 2) && self.size.iter().all(|&size| size > 0);
        ensure!(valid, "size {} must have 1 or 2 positive values", Tuple(&self.size));
        let [width, height] = [0, self.size.len() - 1].map(|at| self.size[at] as usize);
        if !self.keep_ratio || self.size.len() == 2 {
            return Ok([Some(height), Some(width)]);
        }
        let shorter = from[0].zip(from[1]).map(|(a, b)| a.min(b));
        Ok(from.map(|size| Some(size?.saturating_mul(width) / shorter?.max(1))))
    }
}

/// The scaling of one axis, from `from` pixels to `to`.
#[derive(Clone, Copy)]
struct Scale {
    from: usize,
    to: usize,
}

/// The pixels that each new one is made of, and their weights; both are `[to, taps]`.
/// Positions beyond the image read its edge.
struct Taps {
    positions: Val,
    weights: Val,
}

fn resized(x: &Args, interp: i32) -> Result<Val> {
    ensure!(x[0].count() > 0 || x.outputs[0].count() == 0, "the image is empty");
    let first = x[0].rank() - 3;
    let [down, across] =
        [first, first + 1].map(|axis| Scale { from: x[0].dim(axis), to: x.shape()[axis] });
    let taps: Option<fn(Scale) -> Taps> = match interp {
        0 => None,
        1 | 5 => Some(Scale::linear),
        2 => Some(Scale::cubic),
        3 if down.to <= down.from && across.to <= across.from => Some(Scale::area),
        3 => Some(Scale::enlarged_area),
        4 => Some(Scale::lanczos),
        _ => bail!("interp must be from 0 to 5, not {interp}"),
    };
    let resample = |lines: Val, scale: Scale| match taps {
        _ if scale.from == scale.to => lines,
        Some(taps) => taps(scale).apply(lines),
        None => lines.take(1, scale.nearest()),
    };
    // Transposing in between lets both passes work on long lines.
    let (batch, channels) = (shape::count(&x.shape()[..first]), x[0].dim(first + 2));
    let rows = resample(x[0].reshape(&[batch, down.from, across.from * channels]), down);
    let columns = rows.transposed().reshape(&[batch, across.from, channels * down.to]);
    let columns = stored(resample(columns, across), x.dtype());
    Ok(columns.reshape(&[batch, across.to * channels, down.to]).transposed().reshape(x.shape()))
}

/// Converts a result to the image's dtype. Integers are rounded to the nearest.
fn stored(image: Val, dtype: DType) -> Val {
    let is_fractional = image.dtype().is_float() && !dtype.is_float();
    saturated(if is_fractional { (image + 0.5).floor() } else { image }, dtype)
}

impl Scale {
    /// The distance between new pixels, in old ones. It is rounded twice, as OpenCV's is, which
    /// decides between two pixels that are equally near.
    fn step(self) -> f64 {
        1.0 / (self.to as f64 / self.from as f64)
    }

    fn new_pixels(self) -> Val {
        Val::iota(self.to).cast(DType::F64).expand(1)
    }

    fn nearest(self) -> Val {
        (self.new_pixels() * self.step()).flatten()
    }

    /// The pixels within `radius` of each new one's centre, weighted by their distance.
    fn around_centres(self, radius: usize, weight: impl Fn(Val) -> Val) -> Taps {
        let centre = (self.new_pixels() + 0.5) * self.step() - 0.5;
        let positions = centre.floor() + (Val::iota(2 * radius) + 1 - radius).cast(DType::F64);
        Taps { positions, weights: weight((positions - centre).abs()) }
    }

    fn linear(self) -> Taps {
        self.around_centres(1, |distance| 1.0 - distance)
    }

    /// Keys' kernel.
    fn cubic(self) -> Taps {
        const A: f64 = -0.75;
        self.around_centres(2, |d| {
            let near = (d * (A + 2.0) - (A + 3.0)) * d.square() + 1;
            d.less(1).select(near, (((d - 5) * d + 8) * d - 4) * A)
        })
    }

    fn lanczos(self) -> Taps {
        let sinc = |x: Val| x.select((x * PI).sin() / (x * PI), 1);
        let Taps { positions, weights } = self.around_centres(4, |d| sinc(d) * sinc(d / 4));
        Taps { positions, weights: weights / weights.sum(&[1]) }
    }

    /// Each old pixel counts by how much of the new one it covers.
    fn area(self) -> Taps {
        // Lengths are in units of 1 / to of an old pixel, so that they are whole.
        let start = Val::iota(self.to).expand(1) * self.from;
        let taps = self.from.div_ceil(self.to) + usize::from(!self.from.is_multiple_of(self.to));
        let positions = start / self.to + Val::iota(taps);
        let end = ((positions + 1) * self.to).minimum(start + self.from);
        let overlap = (end - (positions * self.to).maximum(start)).maximum(0);
        Taps { positions, weights: overlap.cast(DType::F64) / self.from }
    }

    /// If either axis grows, OpenCV blends only the first two pixels that a new pixel covers.
    fn enlarged_area(self) -> Taps {
        let first = (self.new_pixels() * self.step()).floor();
        let beyond = self.new_pixels() + 1 - (first + 1) * (self.to as f64 / self.from as f64);
        let share = beyond.relu().modulo(1);
        let positions = first + Val::iota(2).cast(DType::F64);
        Taps { positions, weights: Val::concat(&[1.0 - share, share], 1) }
    }
}

impl Taps {
    /// Up to this many taps are added in one fused expression; more are summed along an axis.
    const UNROLLED: usize = 8;

    /// Resamples the middle axis of `[batch, lines, length]`.
    fn apply(self, lines: Val) -> Val {
        let [to, count] = [0, 1].map(|axis| self.weights.dim(axis));
        let read = lines.take(1, self.positions.transposed());
        let weights = self.weights.cast(real(read).dtype()).transposed().expand(2);
        let sum = if count <= Self::UNROLLED {
            let term = |tap| real(read.narrow(1, tap, 1)) * weights.narrow(0, tap, 1);
            (1..count).fold(term(0), |sum, tap| sum + term(tap))
        } else {
            (real(read) * weights).sum(&[1])
        };
        sum.reshape(&[lines.dim(0), to, lines.dim(2)])
    }
}
