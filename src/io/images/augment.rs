//! The augmenter for classification, `aug_default`.

use base::{Result, ensure, err};
use ops::{Attributes, Ints, params};
use tensor::picture::{Picture, Size};

use super::{Augmenter, Resampling, color};
use crate::io::Random;
use crate::io::options::pick;

const UNLIMITED_SIZE: f32 = 1e10;

params! {
    pub struct Augmentation {
        /// First scales the image to a shorter side of this length. -1 does not.
        resize: i32 = -1,
        /// Whether the crop is at a random place, instead of the centre.
        rand_crop: bool = false,
        /// Whether to crop a random area with a random aspect ratio, and scale it to data_shape.
        random_resized_crop: bool = false,
        /// Rotates by up to so many degrees either way.
        max_rotate_angle: i32 = 0,
        /// The greatest aspect ratio, or without min_aspect_ratio its greatest distance from 1.
        max_aspect_ratio: f32 = 0.0,
        /// The least aspect ratio.
        min_aspect_ratio: Option<f32> = None,
        /// Shifts each row by up to this times its height in the image, either way.
        max_shear_ratio: f32 = 0.0,
        /// The greatest side of a square that is cropped and scaled to data_shape.
        max_crop_size: i32 = -1,
        /// The least side of that square.
        min_crop_size: i32 = -1,
        /// The greatest factor that the image is scaled by.
        max_random_scale: f32 = 1.0,
        /// The least factor that the image is scaled by.
        min_random_scale: f32 = 1.0,
        /// The greatest share of the area that random_resized_crop takes.
        max_random_area: f32 = 1.0,
        /// The least share of the area that random_resized_crop takes.
        min_random_area: f32 = 1.0,
        /// The greatest side of the frame that holds the image after rotating and scaling.
        max_img_size: f32 = UNLIMITED_SIZE,
        /// The least side of that frame.
        min_img_size: f32 = 0.0,
        /// Multiplies the brightness by a factor within this of 1.
        brightness: f32 = 0.0,
        /// Multiplies the contrast by a factor within this of 1.
        contrast: f32 = 0.0,
        /// Multiplies the saturation by a factor within this of 1.
        saturation: f32 = 0.0,
        /// The deviation of noise along the principal components of ImageNet's colours.
        pca_noise: f32 = 0.0,
        /// Shifts the hue, which runs to 180, by up to this either way.
        random_h: i32 = 0,
        /// Shifts the saturation, which runs to 255, by up to this either way.
        random_s: i32 = 0,
        /// Shifts the lightness, which runs to 255, by up to this either way.
        random_l: i32 = 0,
        /// If positive, rotates by so many degrees, instead of by max_rotate_angle.
        rotate: i32 = -1,
        /// The grey level of borders.
        fill_value: i32 = 255,
        /// An image's channels, height and width.
        data_shape: Ints,
        /// 0 is nearest, 1 linear, 2 cubic, 3 by area, 4 Lanczos, 9 chosen by size, 10 at random.
        inter_method: i32 = 1,
        /// The width of a border that is added before cropping.
        pad: i32 = 0,
    }
}

/// The principal components of ImageNet's colours, each with its eigenvalue.
const PRINCIPAL_COLORS: [(f32, [f32; 3]); 3] = [
    (55.46, [-0.5675, -0.5808, -0.5836]),
    (4.794, [0.7192, -0.0045, -0.6948]),
    (1.148, [0.4009, -0.8140, 0.4203]),
];

pub struct Steps {
    p: Augmentation,
    size: Size,
    resampling: Resampling,
    /// The least and greatest aspect ratio.
    ratios: [f32; 2],
    /// The angles to choose from. Their parameter, `rotate_list`, is not listed for frontends.
    angles: Vec<i32>,
}

impl Steps {
    pub fn new(attributes: &Attributes, size: Size) -> Result<Self> {
        let p: Augmentation = pick(attributes)?;
        let ratios = match p.min_aspect_ratio {
            Some(least) => [least, p.max_aspect_ratio],
            None => [1.0 - p.max_aspect_ratio, 1.0 + p.max_aspect_ratio],
        };
        let crop_sizes = [p.min_crop_size, p.max_crop_size];
        if p.random_resized_crop {
            ensure!(
                [p.min_random_scale, p.max_random_scale] == [1.0; 2]
                    && crop_sizes == [-1; 2]
                    && !p.rand_crop,
                "random_resized_crop excludes rand_crop, and limits on random_scale and crop_size"
            );
            let rises = |[least, most]: [f32; 2]| 0.0 <= least && least <= most;
            let valid = rises(ratios) && ratios[0] > 0.0;
            ensure!(valid, "min_aspect_ratio must be positive, and at most max_aspect_ratio");
            let valid = rises([p.min_random_area, p.max_random_area]);
            ensure!(valid, "min_random_area must be from 0 to max_random_area");
        }
        let valid = crop_sizes == [-1; 2] || (1..=p.max_crop_size).contains(&p.min_crop_size);
        ensure!(valid, "min_crop_size must be from 1 to max_crop_size, unless both are -1");

        let list =
            attributes.iter().find(|(key, _)| *key == "rotate_list").map_or("", |pair| pair.1);
        let angles = list.trim_matches(['(', ')', '[', ']', ' ']).split_terminator(',');
        let angles = angles.map(|angle| angle.trim().parse()).collect::<Result<_, _>>();
        let angles = angles.map_err(|_| err!("rotate_list must hold integers, not '{list}'"))?;
        Ok(Self { resampling: Resampling::from_code(p.inter_method)?, p, size, ratios, angles })
    }

    fn fill(&self) -> u8 {
        self.p.fill_value.clamp(0, 255) as u8
    }

    /// Stretches, rotates and shears about the centre.
    fn warp(&self, image: Picture, random: &mut Random) -> Result<Picture> {
        let p = &self.p;
        let ratios = if p.random_resized_crop { [1.0; 2] } else { self.ratios };
        let turns = p.max_rotate_angle > 0 || p.rotate > 0 || !self.angles.is_empty();
        let stretches = [ratios, [p.min_random_scale, p.max_random_scale]] != [[1.0; 2]; 2];
        let frames = [p.min_img_size, p.max_img_size] != [0.0, UNLIMITED_SIZE];
        if !(turns || stretches || frames || p.max_shear_ratio > 0.0) {
            return Ok(image);
        }
        let widest = p.max_rotate_angle.max(0) as usize;
        let degrees = match &self.angles[..] {
            [] if p.rotate > 0 => p.rotate.into(),
            [] => random.up_to(2 * widest) as f64 - widest as f64,
            angles => angles[random.up_to(angles.len() - 1)].into(),
        };
        let (sin, cos) = f64::to_radians(degrees).sin_cos();
        let shear = f64::from(random.within(p.max_shear_ratio));
        let scale = random.uniform(p.min_random_scale, p.max_random_scale);
        let ratio = random.uniform(ratios[0], ratios[1]);
        let across = f64::from(2.0 * scale / (1.0 + ratio));
        let down = across * f64::from(ratio);

        let [height, width] = image.size().map(|side| side as f64);
        let framed = |side: usize| (scale * side as f32).min(p.max_img_size).max(p.min_img_size);
        let frame = image.size().map(framed);
        let centred = |[by_x, by_y]: [f64; 2], side: f32| {
            [by_x, by_y, (f64::from(side) - by_x * width - by_y * height) / 2.0]
        };
        let y = [-sin * down, cos * down];
        let x = [cos * across + shear * y[0], sin * across + shear * y[1]];
        let size = frame.map(|side| side as usize);
        let method = self.resampling.choose(image.size(), size, random);
        image.warped([centred(x, frame[1]), centred(y, frame[0])], size, method, self.fill())
    }

    fn crop(&self, mut image: Picture, random: &mut Random) -> Result<Picture> {
        let (p, own) = (&self.p, image.size());
        let chosen = if p.random_resized_crop {
            self.random_area(own, random)
        } else if p.max_crop_size > 0 {
            let (least, most) = (p.min_crop_size as usize, p.max_crop_size as usize);
            let [height, width] = own;
            let fits = most <= height.min(width);
            ensure!(fits, "max_crop_size is {most}, but the image is {width} by {height}");
            Some([least + random.up_to(most - least); 2])
        } else {
            None
        };
        if chosen.is_none() {
            for axis in [0, 1] {
                let growth = self.size[axis] as f32 / image.size()[axis] as f32;
                if growth > 1.0 {
                    let mut size = image.size().map(|side| (growth * side as f32) as usize);
                    size[axis] = self.size[axis];
                    image = self.resampling.resize(image, size, random)?;
                }
            }
        }
        let at_random = p.rand_crop || (p.random_resized_crop && chosen.is_some());
        let size = chosen.unwrap_or(self.size);
        let corner = [0, 1].map(|axis| image.size()[axis] - size[axis]);
        let corner = corner.map(|spare| if at_random { random.up_to(spare) } else { spare / 2 });
        self.resampling.resize(image.cropped(corner, size)?, self.size, random)
    }

    /// Draws up to ten random crop sizes, and returns the first that fits in `own`.
    fn random_area(&self, own: Size, random: &mut Random) -> Option<Size> {
        let shares = [self.p.min_random_area, self.p.max_random_area];
        let attempts = if [shares, self.ratios] == [[1.0; 2]; 2] { 0 } else { 10 };
        let draw = |_| {
            let area = (own[0] * own[1]) as f32 * random.uniform(shares[0], shares[1]);
            let ratio = random.uniform(self.ratios[0], self.ratios[1]);
            let ratio = if random.chance(0.5) { ratio } else { 1.0 / ratio };
            [area / ratio, area * ratio].map(|square| (square.sqrt().round() as usize).max(1))
        };
        (0..attempts).map(draw).find(|size| size[0] <= own[0] && size[1] <= own[1])
    }

    fn recolor(&self, image: &mut Picture, random: &mut Random) {
        type Jitter = fn(&mut Picture, f32);
        let p = &self.p;
        let mut jitters: [(f32, Jitter); 3] = [
            (p.brightness, |image, factor| color::scale_and_shift(image, factor, [0.0; 3])),
            (p.contrast, color::scale_contrast),
            (p.saturation, color::scale_saturation),
        ];
        if jitters.iter().any(|(reach, _)| *reach > 0.0) {
            random.shuffle(&mut jitters);
        }
        for (reach, jitter) in jitters.into_iter().filter(|(reach, _)| *reach > 0.0) {
            jitter(image, 1.0 + random.within(reach));
        }
        // The sum of two draws makes the extremes rare.
        let shift = |reach: i32| (reach as f32 * (random.within(0.2) + random.within(0.8))).trunc();
        color::shift_hls(image, [p.random_h, p.random_l, p.random_s].map(shift));
        if p.pca_noise > 0.0 {
            let noise = PRINCIPAL_COLORS.map(|(spread, direction)| {
                let distance = random.normal() * p.pca_noise * spread;
                direction.map(|share| share * distance)
            });
            let shift = [0, 1, 2].map(|channel| noise.iter().map(|part| part[channel]).sum());
            color::scale_and_shift(image, 1.0, shift);
        }
    }
}

impl Augmenter for Steps {
    fn apply(&self, image: Picture, _: &mut Vec<f32>, random: &mut Random) -> Result<Picture> {
        let image = self.resampling.resize_shorter(image, self.p.resize, random)?;
        let border = [self.p.pad.max(0) as usize; 2];
        let image = self.warp(image, random)?.padded(border, border, self.fill())?;
        let mut image = self.crop(image, random)?;
        self.recolor(&mut image, random);
        Ok(image)
    }
}
