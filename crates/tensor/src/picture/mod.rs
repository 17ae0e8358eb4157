//! Images in host memory, each of its own size: decoding, cutting and resampling them.

mod decode;
mod resize;
mod warp;

use std::slice::{ChunksExact, ChunksExactMut};

use base::{Result, ResultExt, ensure};
pub use decode::Colors;
use engine::heap;
pub use resize::Interpolation;

/// A height and a width, or a row and a column.
pub type Size = [usize; 2];

const MAX_SIDE: usize = 1 << 20;
const MAX_PIXELS: usize = 1 << 30;

/// An 8-bit image, as rows of pixels of `depth` channels, such as grey, RGB or RGBA. It is never
/// empty.
pub struct Picture {
    size: Size,
    depth: usize,
    levels: Vec<u8>,
}

impl Picture {
    pub fn allows([height, width]: Size) -> bool {
        height.max(width) <= MAX_SIDE && (1..=MAX_PIXELS).contains(&(height * width))
    }

    pub fn black(size: Size, depth: usize) -> Result<Self> {
        let [height, width] = size;
        ensure!(height > 0 && width > 0, "an image cannot have {width} by {height} pixels");
        ensure!(
            Self::allows(size),
            "an image of {width} by {height} pixels is too large: the limit is {MAX_SIDE} on a \
             side and {MAX_PIXELS} in all"
        );
        let levels = heap::zeros(height * width * depth)
            .about(|| format!("an image of {width} by {height} pixels"))?;
        Ok(Self { size, depth, levels })
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn levels(&self) -> &[u8] {
        &self.levels
    }

    pub fn levels_mut(&mut self) -> &mut [u8] {
        &mut self.levels
    }

    pub fn pixels(&self) -> ChunksExact<'_, u8> {
        self.levels.chunks_exact(self.depth)
    }

    pub fn rows(&self) -> ChunksExact<'_, u8> {
        self.levels.chunks_exact(self.size[1] * self.depth)
    }

    fn rows_mut(&mut self) -> ChunksExactMut<'_, u8> {
        self.levels.chunks_exact_mut(self.size[1] * self.depth)
    }

    fn row(&self, y: usize) -> &[u8] {
        let len = self.size[1] * self.depth;
        &self.levels[y * len..][..len]
    }

    /// Crops to a rectangle, which must lie inside the picture.
    pub fn cropped(self, corner: Size, size: Size) -> Result<Self> {
        if size == self.size {
            return Ok(self);
        }
        let mut part = Self::black(size, self.depth)?;
        for (y, row) in part.rows_mut().enumerate() {
            row.copy_from_slice(&self.row(corner[0] + y)[corner[1] * self.depth..][..row.len()]);
        }
        Ok(part)
    }

    /// Adds a border of the grey level `fill`. In an RGBA picture the border is transparent.
    pub fn padded(self, before: Size, after: Size, fill: u8) -> Result<Self> {
        if before == [0, 0] && after == [0, 0] {
            return Ok(self);
        }
        let side = |axis: usize| before[axis].saturating_add(after[axis]);
        let size = [0, 1].map(|axis| side(axis).saturating_add(self.size[axis]));
        let mut whole = Self::black(size, self.depth)?;
        let border = [fill, fill, fill, 0][..self.depth].repeat(size[1]);
        whole.rows_mut().for_each(|row| row.copy_from_slice(&border));
        for (to, from) in whole.rows_mut().skip(before[0]).zip(self.rows()) {
            to[before[1] * self.depth..][..from.len()].copy_from_slice(from);
        }
        Ok(whole)
    }

    /// Swaps left and right.
    pub fn mirror(&mut self) {
        let depth = self.depth;
        for row in self.rows_mut() {
            match depth {
                3 => row.as_chunks_mut::<3>().0.reverse(),
                4 => row.as_chunks_mut::<4>().0.reverse(),
                _ => row.reverse(),
            }
        }
    }

    /// A new picture of `size`, whose pixel at each place is this picture's at `source(place)`.
    fn rearranged(&self, size: Size, source: impl Fn(Size) -> Size) -> Result<Self> {
        let mut result = Self::black(size, self.depth)?;
        for (y, row) in result.rows_mut().enumerate() {
            for (x, pixel) in row.chunks_exact_mut(self.depth).enumerate() {
                let [y, x] = source([y, x]);
                let from = &self.row(y)[x * self.depth..];
                pixel.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
            }
        }
        Ok(result)
    }
}

/// Rounds to the nearest level from 0 to 255. Unlike a saturating cast, this vectorises.
#[inline(always)]
pub fn level(value: f32) -> u8 {
    // From 2^23 on, a float's last bit is worth one.
    (value.clamp(0.0, 255.0) + 8_388_608.0).to_bits() as u8
}

/// A colour's brightness, by the weights of ITU-R BT.601, which JPEG uses.
#[inline(always)]
pub fn luma([red, green, blue]: [f32; 3]) -> f32 {
    0.299 * red + 0.587 * green + 0.114 * blue
}
