//! The parameter `inter_method`.

use base::{Result, bail};
use tensor::picture::{Interpolation, Picture, Size};

use crate::io::Random;

#[derive(Clone, Copy)]
pub enum Resampling {
    Fixed(Interpolation),
    /// Cubic to enlarge, by area to shrink, and otherwise linear.
    BySize,
    AtRandom,
}

impl Resampling {
    pub fn from_code(code: i32) -> Result<Self> {
        Ok(match code {
            0..=4 => Self::Fixed(Interpolation::ALL[code as usize]),
            9 => Self::BySize,
            10 => Self::AtRandom,
            _ => bail!("inter_method must be from 0 to 4, 9 or 10, not {code}"),
        })
    }

    pub(super) fn choose(self, from: Size, to: Size, random: &mut Random) -> Interpolation {
        match self {
            Self::Fixed(method) => method,
            Self::BySize if to[0] > from[0] && to[1] > from[1] => Interpolation::Cubic,
            Self::BySize if to[0] < from[0] && to[1] < from[1] => Interpolation::Area,
            Self::BySize => Interpolation::Linear,
            Self::AtRandom => Interpolation::ALL[random.up_to(Interpolation::ALL.len() - 1)],
        }
    }

    pub fn resize(self, image: Picture, size: Size, random: &mut Random) -> Result<Picture> {
        let method = self.choose(image.size(), size, random);
        image.resized(size, method)
    }

    /// Scales the image to a shorter side of `side` pixels, if that is positive.
    pub fn resize_shorter(self, image: Picture, side: i32, random: &mut Random) -> Result<Picture> {
        let shorter = image.size()[0].min(image.size()[1]);
        let side = if side > 0 { side as usize } else { shorter };
        let size = image.size().map(|own| own * side / shorter);
        self.resize(image, size, random)
    }
}
