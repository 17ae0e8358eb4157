//! Decoding an image, changing it and encoding it again.

use std::path::Path;

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};
use jpeg_encoder::{ChromaSubsamplingMethod, ColorType, Encoder, SamplingFactor};
use mxnet::io::{Random, Resampling};
use mxnet::tensor::picture::{Colors, Picture};

use crate::Result;

#[derive(Clone, Copy)]
pub enum Encoding {
    Jpeg { quality: u8 },
    Png { compression: u8 },
}

pub struct Transform {
    pub colors: Colors,
    /// Whether only the middle square is kept.
    pub square: bool,
    /// The new length of the shorter side, if it is positive.
    pub side: i32,
    pub resampling: Resampling,
    pub encoding: Encoding,
}

impl Transform {
    pub fn apply(&self, file: &[u8], path: &Path, random: &mut Random) -> Result<Vec<u8>> {
        let upright = self.colors != Colors::AsStored;
        let mut image = Picture::decode(file, self.colors, upright, &path.display())?;
        if self.square {
            let size @ [height, width] = image.size();
            let side = height.min(width);
            image = image.cropped(size.map(|own| (own - side) / 2), [side; 2])?;
        }
        let image = self.resampling.resize_shorter(image, self.side, random)?;
        match self.encoding {
            Encoding::Jpeg { quality } => jpeg(&image, quality),
            Encoding::Png { compression } => png(&image, compression),
        }
    }
}

fn jpeg(image: &Picture, quality: u8) -> Result<Vec<u8>> {
    let [Ok(height), Ok(width)] = image.size().map(u16::try_from) else {
        return Err("a JPEG has at most 65535 pixels on a side".into());
    };
    let color = match image.depth() {
        1 => ColorType::Luma,
        3 => ColorType::Rgb,
        _ => ColorType::Rgba,
    };
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, quality.max(1));
    // Colour has half the resolution at every quality, as in MXNet's files.
    encoder.set_sampling_factor(SamplingFactor::R_4_2_0);
    encoder.set_chroma_subsampling_method(ChromaSubsamplingMethod::Average);
    encoder.encode(image.levels(), width, height, color)?;
    Ok(file)
}

fn png(image: &Picture, compression: u8) -> Result<Vec<u8>> {
    let [height, width] = image.size().map(|side| side as u32);
    let color = match image.depth() {
        1 => ExtendedColorType::L8,
        3 => ExtendedColorType::Rgb8,
        _ => ExtendedColorType::Rgba8,
    };
    let (mut file, compression) = (Vec::new(), CompressionType::Level(compression));
    let encoder = PngEncoder::new_with_quality(&mut file, compression, FilterType::Adaptive);
    encoder.write_image(image.levels(), width, height, color)?;
    Ok(file)
}
