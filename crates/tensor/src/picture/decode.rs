//! Decoding image files.

use std::fmt::Display;
use std::io::Cursor;
use std::panic::{AssertUnwindSafe, catch_unwind};

use base::{Error, Result, ensure, env, err};
use image::metadata::Orientation;
use image::{ColorType, ImageDecoder, ImageFormat, ImageReader, Limits};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{Picture, level, luma};

/// What each pixel is decoded to.
#[derive(Clone, Copy, PartialEq)]
pub enum Colors {
    Grey,
    Rgb,
    /// RGBA if the file has transparency, and otherwise grey or RGB as it is.
    AsStored,
}

impl Picture {
    /// Decodes an image, whose format is detected from its bytes. `upright` rotates a JPEG as its
    /// EXIF orientation says. A JPEG whose scan is damaged gives what can be read of it, with a
    /// warning that starts with `name`.
    pub fn decode(bytes: &[u8], colors: Colors, upright: bool, name: &dyn Display) -> Result<Self> {
        ensure!(!bytes.is_empty(), "the image is empty");
        let format = image::guess_format(bytes).map_err(undecodable)?;
        let stored = catch_unwind(AssertUnwindSafe(|| match format {
            ImageFormat::Jpeg => jpeg(bytes, colors == Colors::Grey, upright, name),
            _ => other(bytes, format, colors),
        }));
        stored.unwrap_or_else(|_| Err(undecodable("it is damaged")))?.in_colors(colors)
    }

    /// Converts to the given colours. Transparency is dropped, not blended.
    fn in_colors(self, colors: Colors) -> Result<Self> {
        match (colors, self.depth) {
            (Colors::Grey, 2) => self.recolored(|[grey, _]| [grey]),
            (Colors::Grey, 3) => self.recolored(|rgb: [u8; 3]| [level(luma(rgb.map(f32::from)))]),
            (Colors::Grey, 4) => self.in_colors(Colors::Rgb)?.in_colors(colors),
            (Colors::Rgb, 1) => self.recolored(|[grey]| [grey; 3]),
            (Colors::Rgb, 2) => self.recolored(|[grey, _]| [grey; 3]),
            (Colors::Rgb, 4) => self.recolored(|[red, green, blue, _]| [red, green, blue]),
            (Colors::AsStored, 2) => self.recolored(|[grey, alpha]| [grey, grey, grey, alpha]),
            _ => Ok(self),
        }
    }

    /// Converts each run of `FROM` bytes, which is a pixel or one level of several bytes.
    fn recolored<const FROM: usize, const TO: usize>(
        &self, convert: impl Fn([u8; FROM]) -> [u8; TO],
    ) -> Result<Self> {
        let mut result = Self::black(self.size, self.depth * TO / FROM)?;
        for (to, from) in result.levels.as_chunks_mut().0.iter_mut().zip(self.levels.as_chunks().0)
        {
            *to = convert(*from);
        }
        Ok(result)
    }

    fn turned(self, orientation: Orientation) -> Result<Self> {
        let [height, width] = self.size;
        let (same, swapped, bottom, right) = (self.size, [width, height], height - 1, width - 1);
        match orientation {
            Orientation::NoTransforms => Ok(self),
            Orientation::FlipHorizontal => self.rearranged(same, |[y, x]| [y, right - x]),
            Orientation::Rotate180 => self.rearranged(same, |[y, x]| [bottom - y, right - x]),
            Orientation::FlipVertical => self.rearranged(same, |[y, x]| [bottom - y, x]),
            Orientation::Rotate90FlipH => self.rearranged(swapped, |[y, x]| [x, y]),
            Orientation::Rotate90 => self.rearranged(swapped, |[y, x]| [bottom - x, y]),
            Orientation::Rotate270FlipH => {
                self.rearranged(swapped, |[y, x]| [bottom - x, right - y])
            }
            Orientation::Rotate270 => self.rearranged(swapped, |[y, x]| [x, right - y]),
        }
    }
}

fn undecodable(cause: impl Display) -> Error {
    err!("cannot decode the image: {}", plainly(cause))
}

fn plainly(cause: impl Display) -> String {
    cause.to_string().trim().trim_matches('"').into()
}

/// Decodes a JPEG directly, since the `image` crate silently fills in grey for missing data.
fn jpeg(bytes: &[u8], grey: bool, upright: bool, name: &dyn Display) -> Result<Picture> {
    /// An image of up to this many pixels is decoded even if the file lacks nearly all of them.
    const ALWAYS_TRIED: usize = 1 << 26;
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    let open = |is_strict: bool| {
        // Stray bytes between headers are common and harm no pixel, so only the scans are strict.
        let lenient = options.set_strict_mode(false);
        let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), lenient);
        decoder.decode_headers().map_err(undecodable)?;
        let output = match decoder.input_colorspace() {
            Some(ColorSpace::Luma) => ColorSpace::Luma,
            Some(ColorSpace::YCbCr) if grey => ColorSpace::Luma,
            _ => ColorSpace::RGB,
        };
        decoder.set_options(options.set_strict_mode(is_strict).jpeg_set_out_colorspace(output));
        Ok::<_, Error>((decoder, output.num_components()))
    };

    let (mut decoder, depth) = open(true)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let mut picture = Picture::black([height, width], depth)?;
    // Each 8 by 8 block takes at least one bit of the file, and the decoder allocates for all
    // blocks.
    ensure!(
        width * height <= ALWAYS_TRIED.max(512 * bytes.len()),
        "cannot decode the image: most of it is missing"
    );
    if let Err(damage) = decoder.decode_into(&mut picture.levels) {
        decoder = open(false)?.0;
        decoder.decode_into(&mut picture.levels).map_err(undecodable)?;
        env::warn(format_args!(
            "{name}: the JPEG is damaged or cut short ({}); what can be read of it is used",
            plainly(damage)
        ));
    }
    let exif = decoder.exif().filter(|_| upright);
    let orientation = exif.and_then(|exif| Orientation::from_exif_chunk(exif));
    picture.turned(orientation.unwrap_or(Orientation::NoTransforms))
}

fn other(bytes: &[u8], format: ImageFormat, colors: Colors) -> Result<Picture> {
    let reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut decoder = reader.into_decoder().map_err(undecodable)?;
    let ((width, height), color) = (decoder.dimensions(), decoder.color_type());
    let pixel_bytes = usize::from(color.bytes_per_pixel());
    let mut stored = Picture::black([height as usize, width as usize], pixel_bytes)?;

    // A decoder may use a copy or two of the image, beside its usual allowance.
    let mut limits = Limits::default();
    limits.max_alloc = limits.max_alloc.map(|usual| usual + 3 * decoder.total_bytes());
    decoder.set_limits(limits).map_err(undecodable)?;
    decoder.read_image(&mut stored.levels).map_err(undecodable)?;

    if (format, color) == (ImageFormat::Tiff, ColorType::Rgba8) && colors != Colors::AsStored {
        // MXNet's TIFF reader blends with black.
        return stored.recolored(|[red, green, blue, alpha]| {
            [red, green, blue].map(|value| level(f32::from(value) * f32::from(alpha) / 255.0))
        });
    }
    match pixel_bytes / usize::from(color.channel_count()) {
        2 => stored.recolored(|wide| [(u16::from_ne_bytes(wide) >> 8) as u8]),
        4 => stored.recolored(|float| [level(255.0 * f32::from_ne_bytes(float))]),
        _ => Ok(stored),
    }
}
