//! Decoding image files.

use std::io::Cursor;

use image::ImageReader;

use super::Tensor;
use crate::base::{Context, DType, Result, ensure, err};
use crate::ir::Type;

/// What each pixel is decoded to. Transparency is dropped.
#[derive(Clone, Copy, PartialEq)]
pub enum Channels {
    Grey,
    Rgb,
    Bgr,
}

/// A uint8 array of shape `[height, width, channels]` on the host. The bytes tell the format.
pub fn decode(bytes: &[u8], channels: Channels) -> Result<Tensor> {
    ensure!(!bytes.is_empty(), "the image is empty");
    let decoded = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.decode();
    let colors = decoded.map_err(|error| err!("cannot decode the image: {error}"))?.into_rgb8();
    let (height, width) = (colors.height() as usize, colors.width() as usize);
    let mut pixels = colors.into_raw();
    match channels {
        Channels::Rgb => {}
        Channels::Bgr => pixels.chunks_exact_mut(3).for_each(<[u8]>::reverse),
        Channels::Grey => pixels = pixels.chunks_exact(3).map(luma).collect(),
    }
    let depth = if channels == Channels::Grey { 1 } else { 3 };
    Tensor::from_bytes(Context::HOST, Type::new(DType::U8, &[height, width, depth]), &pixels)
}

/// By the weights of ITU-R BT.601, which JPEG uses.
fn luma(rgb: &[u8]) -> u8 {
    let thousandths: u32 = rgb.iter().zip([299, 587, 114]).map(|(&x, by)| u32::from(x) * by).sum();
    ((thousandths + 500) / 1000) as u8
}
