//! The last step: from an image's levels to an example's planes of numbers.

use std::path::Path;

use base::shape::Tuple;
use base::simd::vectorized;
use base::{Context, DType, Result, Type, bail, ensure, file};
use ops::{Attributes, params};
use tensor::Tensor;
use tensor::params::Saved;
use tensor::picture::Picture;

use crate::io::Random;
use crate::io::buffer::store;
use crate::io::options::pick;

params! {
    pub struct Normalization {
        /// Decides the order and the augmentations.
        seed: i32 = 0,
        /// Whether to swap left and right in every image.
        mirror: bool = false,
        /// Whether to swap left and right in half of the images.
        rand_mirror: bool = false,
        /// The file of a mean image to subtract, instead of the channels' means. If it does not
        /// exist, it is computed and saved.
        mean_img: String = String::new(),
        /// What is subtracted from red, or from grey.
        mean_r: f32 = 0.0,
        /// What is subtracted from green.
        mean_g: f32 = 0.0,
        /// What is subtracted from blue.
        mean_b: f32 = 0.0,
        /// What is subtracted from alpha.
        mean_a: f32 = 0.0,
        /// What red or grey is then divided by.
        std_r: f32 = 1.0,
        /// What green is then divided by.
        std_g: f32 = 1.0,
        /// What blue is then divided by.
        std_b: f32 = 1.0,
        /// What alpha is then divided by.
        std_a: f32 = 1.0,
        /// What every value is multiplied by in the end.
        scale: f32 = 1.0,
        /// Multiplies the distance from the mean by a factor within this of 1.
        max_random_contrast: f32 = 0.0,
        /// Adds up to so many levels, either way.
        max_random_illumination: f32 = 0.0,
        /// Has no effect, since nothing is logged.
        verbose: bool = true,
    }

    /// The normalisation parameters that differ for detection.
    pub struct BoxNormalization {
        /// What red or grey is then divided by, if it is positive.
        std_r: f32 = 0.0,
        /// What green is then divided by, if it is positive.
        std_g: f32 = 0.0,
        /// What blue is then divided by, if it is positive.
        std_b: f32 = 0.0,
        /// What alpha is then divided by, if it is positive.
        std_a: f32 = 0.0,
    }
}

pub struct Normalizer {
    pub dtype: DType,
    p: Normalization,
    /// The planes of the mean image.
    pub mean: Option<Vec<f32>>,
}

impl Normalizer {
    pub fn new(p: Normalization, dtype: DType) -> Result<Self> {
        // Bytes have no room for scaling: uint8 keeps the levels, and int8 only shifts them.
        let mirrored = Normalization { mirror: p.mirror, rand_mirror: p.rand_mirror, ..pick(&[])? };
        let [mean_r, mean_g, mean_b, mean_a] = p.means().map(f32::round);
        let p = match dtype {
            DType::U8 => mirrored,
            DType::I8 => {
                Normalization { mean_img: p.mean_img, mean_r, mean_g, mean_b, mean_a, ..mirrored }
            }
            _ => p,
        };
        Ok(Self { dtype, p, mean: None })
    }

    /// Detection mirrors and jitters in its augmenter, and prefers the channels' means to an image.
    pub fn for_detection(attributes: &Attributes, dtype: DType) -> Result<Self> {
        let (mut p, own): (Normalization, BoxNormalization) =
            (pick(attributes)?, pick(attributes)?);
        [p.std_r, p.std_g, p.std_b, p.std_a] = [own.std_r, own.std_g, own.std_b, own.std_a]
            .map(|std| if std > 0.0 { std } else { 1.0 });
        (p.mirror, p.rand_mirror) = (false, false);
        (p.max_random_contrast, p.max_random_illumination) = (0.0, 0.0);
        if p.means() != [0.0; 4] {
            p.mean_img.clear();
        }
        Self::new(p, dtype)
    }

    /// The mean image, if one is asked for. Where its file is missing, `compute` makes it.
    pub fn mean_image(
        &self, shape: [usize; 3], compute: impl FnOnce() -> Result<Vec<f32>>,
    ) -> Result<Option<Vec<f32>>> {
        let path = Path::new(&self.p.mean_img);
        let mut mean = if self.p.mean_img.is_empty() {
            return Ok(None);
        } else if file::local(path).exists() {
            file::read(path, |bytes| parse_mean(bytes, shape))?
        } else {
            let mean = compute()?;
            let ty = Type::new(DType::F32, &shape);
            let array = Tensor::from_bytes(Context::HOST, ty, bytemuck::cast_slice(&mean))?;
            let saved = Saved { arrays: vec![Some(array.into())], names: vec!["mean_img".into()] };
            file::write(path, |out| saved.write(out)).map(|()| mean)?
        };
        if self.dtype == DType::I8 {
            mean.iter_mut().for_each(|value| *value = value.round());
        }
        Ok(Some(mean))
    }

    pub fn write(&self, image: &Picture, random: &mut Random, example: &mut [u8]) {
        let p = &self.p;
        let mirrors = p.mirror || (p.rand_mirror && random.chance(0.5));
        let gain = (1.0 + random.within(p.max_random_contrast)) * p.scale;
        let bias = random.within(p.max_random_illumination) * p.scale;
        let lines = [p.std_r, p.std_g, p.std_b, p.std_a].map(|std| [gain / std, bias / std]);
        vectorized(
            #[inline(always)]
            || match image.depth() {
                1 => self.write_planes::<1>(image, lines, mirrors, example),
                3 => self.write_planes::<3>(image, lines, mirrors, example),
                _ => self.write_planes::<4>(image, lines, mirrors, example),
            },
        );
    }

    /// `lines` has each channel's slope and intercept.
    #[inline(always)]
    fn write_planes<const DEPTH: usize>(
        &self, image: &Picture, lines: [[f32; 2]; 4], mirrors: bool, example: &mut [u8],
    ) {
        let [height, width] = image.size();
        let mut outputs = example.chunks_exact_mut(width * self.dtype.size()).enumerate();
        let (mut levels, mut values) = (vec![0; width], vec![0.0; width]);
        for (channel, [slope, intercept]) in lines.into_iter().enumerate().take(DEPTH) {
            let flat = vec![self.p.means()[channel]; width];
            for (row, (place, output)) in image.rows().zip(outputs.by_ref().take(height)) {
                for (level, pixel) in levels.iter_mut().zip(row.as_chunks::<DEPTH>().0) {
                    *level = pixel[channel];
                }
                let means = self.mean.as_ref().map_or(&flat[..], |mean| &mean[place * width..]);
                for ((value, &level), mean) in values.iter_mut().zip(&levels).zip(means) {
                    *value = (f32::from(level) - mean) * slope + intercept;
                }
                if mirrors {
                    values.reverse();
                }
                store(self.dtype, &values, output);
            }
        }
    }
}

impl Normalization {
    fn means(&self) -> [f32; 4] {
        [self.mean_r, self.mean_g, self.mean_b, self.mean_a]
    }
}

/// Reads a mean image's file. A larger image is cropped to its top left corner.
fn parse_mean(bytes: &[u8], wanted @ [depth, height, width]: [usize; 3]) -> Result<Vec<f32>> {
    let [Some(array)] = &Saved::parse(bytes)?.arrays[..] else {
        bail!("a mean image's file must hold one array")
    };
    let (array, own) = (array.require_dense()?, array.shape());
    let covers = matches!(*own, [d, h, w] if d == depth && h >= height && w >= width);
    ensure!(
        covers && array.dtype() == DType::F32,
        "the mean image must be float32 of shape {}, not {}",
        Tuple(&wanted),
        array.ty()
    );
    let values: Vec<f32> = bytemuck::pod_collect_to_vec(&array.to_bytes()?);
    let planes = values.chunks_exact(own[1] * own[2]);
    let rows = planes.flat_map(|plane| plane.chunks_exact(own[2]).take(height));
    Ok(rows.flat_map(|row| &row[..width]).copied().collect())
}
