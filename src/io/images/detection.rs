//! The augmenter for detection, `det_aug_default`, which moves the boxes with the image.

use base::{Result, ensure};
use ops::{Ints, List, choices, params};
use smallvec::smallvec;
use tensor::picture::{Picture, Size};

use super::boxes::{self, Object, Rectangle};
use super::{Augmenter, Resampling, color};
use crate::io::Random;

choices! {
    pub enum Keep { Centre = "center", Overlap = "overlap" }
    pub enum Fitting { Fit = "fit", Force = "force", Shrink = "shrink" }
}

params! {
    pub struct BoxAugmentation {
        /// First scales the image to a shorter side of this length. -1 does not.
        resize: i32 = -1,
        /// The chance of cropping.
        rand_crop_prob: f32 = 0.0,
        /// For each sampler, the least root of the share of the area that a crop takes.
        min_crop_scales: List<f32> = smallvec![0.0],
        /// The greatest such root.
        max_crop_scales: List<f32> = smallvec![1.0],
        /// For each sampler, a crop's least width over height.
        min_crop_aspect_ratios: List<f32> = smallvec![1.0],
        /// The greatest such ratio.
        max_crop_aspect_ratios: List<f32> = smallvec![1.0],
        /// For each sampler, the least intersection over union of a crop and some object.
        min_crop_overlaps: List<f32> = smallvec![0.0],
        /// The greatest such overlap.
        max_crop_overlaps: List<f32> = smallvec![1.0],
        /// For each sampler, the least share of a crop that this object covers.
        min_crop_sample_coverages: List<f32> = smallvec![0.0],
        /// The greatest such share of a crop.
        max_crop_sample_coverages: List<f32> = smallvec![1.0],
        /// For each sampler, the least share of this object that a crop covers.
        min_crop_object_coverages: List<f32> = smallvec![0.0],
        /// The greatest such share of the object.
        max_crop_object_coverages: List<f32> = smallvec![1.0],
        /// The number of samplers, which are tried in a random order. One value serves them all.
        num_crop_sampler: i32 = 1,
        /// Whether a crop keeps the objects whose centre it has, or those that it overlaps enough.
        crop_emit_mode: Keep = Keep::Centre,
        /// The share of an object that is enough.
        emit_overlap_thresh: f32 = 0.3,
        /// For each sampler, how many crops it tries.
        max_crop_trials: Ints = smallvec![25],
        /// The chance of adding a border.
        rand_pad_prob: f32 = 0.0,
        /// The greatest factor that a border makes each side grow by.
        max_pad_scale: f32 = 1.0,
        /// Shifts the hue, which runs to 180, by up to this either way.
        max_random_hue: i32 = 0,
        /// The chance of shifting the hue.
        random_hue_prob: f32 = 0.0,
        /// Shifts the saturation, which runs to 255, by up to this either way.
        max_random_saturation: i32 = 0,
        /// The chance of shifting the saturation.
        random_saturation_prob: f32 = 0.0,
        /// Shifts the lightness, which runs to 255, by up to this either way.
        max_random_illumination: i32 = 0,
        /// The chance of shifting the lightness.
        random_illumination_prob: f32 = 0.0,
        /// Multiplies the levels by a factor within this of 1.
        max_random_contrast: f32 = 0.0,
        /// The chance of multiplying the levels.
        random_contrast_prob: f32 = 0.0,
        /// The chance of swapping left and right.
        rand_mirror_prob: f32 = 0.0,
        /// The grey level of borders.
        fill_value: i32 = 127,
        /// 0 is nearest, 1 linear, 2 cubic, 3 by area, 4 Lanczos, 9 chosen by size, 10 at random.
        inter_method: i32 = 1,
        /// An image's channels, height and width.
        data_shape: Ints,
        /// force stretches the image to data_shape, fit scales it in proportion to lie within that,
        /// and shrink does so only if it is larger.
        resize_mode: Fitting = Fitting::Force,
    }
}

const MAX_SAMPLERS: i32 = 1024;

/// One way of choosing a crop. Each pair is the least and the greatest value.
struct Sampler {
    scale: [f32; 2],
    ratio: [f32; 2],
    overlap: [f32; 2],
    sample_coverage: [f32; 2],
    object_coverage: [f32; 2],
    trials: i64,
}

impl Sampler {
    fn new(p: &BoxAugmentation, index: usize) -> Result<Self> {
        let place = |name: &str, len: usize| {
            let count = p.num_crop_sampler as usize;
            ensure!(len == 1 || len == count, "{name} has {len} values for {count} samplers");
            Ok(index % len)
        };
        let range = |name: &str, least: &[f32], most: &[f32]| {
            let least = least[place(&format!("min_crop_{name}"), least.len())?];
            let most = most[place(&format!("max_crop_{name}"), most.len())?];
            ensure!(least <= most, "min_crop_{name} has {least} where max_crop_{name} has {most}");
            Ok([least, most])
        };
        let scale = range("scales", &p.min_crop_scales, &p.max_crop_scales)?;
        ensure!(scale[0] >= 0.0 && scale[1] <= 1.0, "a crop's scale must be from 0 to 1");
        let ratio = range("aspect_ratios", &p.min_crop_aspect_ratios, &p.max_crop_aspect_ratios)?;
        ensure!(ratio[0] >= 0.0, "min_crop_aspect_ratios must not be negative");
        let (samples, objects) = (&p.min_crop_sample_coverages, &p.min_crop_object_coverages);
        Ok(Self {
            scale,
            ratio,
            overlap: range("overlaps", &p.min_crop_overlaps, &p.max_crop_overlaps)?,
            sample_coverage: range("sample_coverages", samples, &p.max_crop_sample_coverages)?,
            object_coverage: range("object_coverages", objects, &p.max_crop_object_coverages)?,
            trials: p.max_crop_trials[place("max_crop_trials", p.max_crop_trials.len())?],
        })
    }

    fn draw(&self, [height, width]: Size, random: &mut Random) -> Rectangle {
        let scale = random.uniform(self.scale[0], self.scale[1]).max(1e-12);
        // The ratios are converted to fractions of the image's sides, and limited so that neither
        // side of the crop exceeds the image.
        let [least, most] = self.ratio.map(|ratio| ratio * height as f32 / width as f32);
        let stretch = random.uniform(least.max(scale * scale), most.min(scale.powi(-2))).sqrt();
        let extent = [scale * stretch, scale / stretch].map(|side| side.min(1.0));
        Rectangle::new(extent.map(|side| random.uniform(0.0, 1.0 - side)), extent)
    }

    fn accepts(&self, crop: Rectangle, object: Rectangle) -> bool {
        let shared = crop.shared_area(object);
        let holds = |[least, most]: [f32; 2], whole: f32| {
            (least..=most).contains(&(shared / whole).min(1.0))
        };
        holds(self.overlap, crop.area() + object.area() - shared)
            && holds(self.sample_coverage, crop.area())
            && holds(self.object_coverage, object.area())
    }
}

pub struct Steps {
    p: BoxAugmentation,
    size: Size,
    resampling: Resampling,
    samplers: Vec<Sampler>,
}

impl Steps {
    pub fn new(p: BoxAugmentation, size: Size) -> Result<Self> {
        ensure!(p.num_crop_sampler <= MAX_SAMPLERS, "num_crop_sampler is above {MAX_SAMPLERS}");
        ensure!(p.emit_overlap_thresh >= 0.0, "emit_overlap_thresh must not be negative");
        let samplers = (0..p.num_crop_sampler).map(|index| Sampler::new(&p, index as usize));
        let samplers = samplers.collect::<Result<_>>()?;
        Ok(Self { resampling: Resampling::from_code(p.inter_method)?, p, size, samplers })
    }

    fn recolor(&self, image: &mut Picture, random: &mut Random) {
        let p = &self.p;
        let mut perhaps =
            |chance, reach| if random.chance(chance) { random.within(reach) } else { 0.0 };
        let shifts = [
            perhaps(p.random_hue_prob, p.max_random_hue as f32),
            perhaps(p.random_illumination_prob, p.max_random_illumination as f32),
            perhaps(p.random_saturation_prob, p.max_random_saturation as f32),
        ];
        color::shift_hls(image, shifts.map(f32::trunc));
        let gain = perhaps(p.random_contrast_prob, p.max_random_contrast);
        if gain != 0.0 {
            color::scale_and_shift(image, 1.0 + gain, [0.0; 3]);
        }
    }

    fn pad(&self, image: Picture, objects: &mut [Object], random: &mut Random) -> Result<Picture> {
        /// A narrower border is not worth adding.
        const LEAST_SCALE: f32 = 1.05;
        let scale = random.uniform(1.0, self.p.max_pad_scale);
        if !random.chance(self.p.rand_pad_prob) || scale < LEAST_SCALE {
            return Ok(image);
        }
        let frame = Rectangle::new([(); 2].map(|()| -random.uniform(0.0, scale - 1.0)), [scale; 2]);
        objects.iter_mut().for_each(|object| object.place = object.place.seen_in(frame));
        let before = in_pixels(frame.start.map(f32::abs), image.size());
        let after = in_pixels(frame.end.map(|end| end - 1.0), image.size());
        image.padded(before, after, self.p.fill_value.clamp(0, 255) as u8)
    }

    fn keeps(&self, crop: Rectangle, object: Rectangle) -> bool {
        match self.p.crop_emit_mode {
            Keep::Centre => crop.has_centre_of(object),
            Keep::Overlap => crop.shared_area(object) / object.area() > self.p.emit_overlap_thresh,
        }
    }

    /// The first crop that suits its sampler and keeps an object. Without objects, any crop will
    /// do.
    fn choose_crop(
        &self, size: Size, objects: &[Object], random: &mut Random,
    ) -> Option<Rectangle> {
        let mut samplers: Vec<_> = self.samplers.iter().collect();
        random.shuffle(&mut samplers);
        samplers.into_iter().find_map(|sampler| {
            (0..sampler.trials).map(|_| sampler.draw(size, random)).find(|&crop| {
                objects.is_empty()
                    || objects.iter().any(|object| sampler.accepts(crop, object.place))
                        && objects.iter().any(|object| self.keeps(crop, object.place))
            })
        })
    }

    fn fitted_size(&self, own: Size) -> Size {
        let growth = |axis: usize| self.size[axis] as f32 / own[axis] as f32;
        let growth = growth(0).min(growth(1));
        match self.p.resize_mode {
            Fitting::Force => self.size,
            Fitting::Shrink if growth >= 1.0 => own,
            _ => own.map(|side| ((growth * side as f32) as usize).max(1)),
        }
    }
}

/// Converts fractions of the width and the height to the nearest rows and columns.
fn in_pixels([x, y]: [f32; 2], [height, width]: Size) -> Size {
    [y * height as f32, x * width as f32].map(|pixels| pixels.round() as usize)
}

impl Augmenter for Steps {
    fn apply(&self, image: Picture, label: &mut Vec<f32>, random: &mut Random) -> Result<Picture> {
        let (header, mut objects) = boxes::parse(label)?;
        let mut image = self.resampling.resize_shorter(image, self.p.resize, random)?;
        self.recolor(&mut image, random);
        if random.chance(self.p.rand_mirror_prob) {
            image.mirror();
            objects.iter_mut().for_each(|object| object.place = object.place.mirrored());
        }
        let mut image = self.pad(image, &mut objects, random)?;
        let own = image.size();
        if random.chance(self.p.rand_crop_prob)
            && let Some(crop) = self.choose_crop(own, &objects, random)
        {
            objects.retain(|object| self.keeps(crop, object.place));
            objects.iter_mut().for_each(|object| object.place = object.place.seen_in(crop));
            let [start, end] = [crop.start, crop.end].map(|corner| in_pixels(corner, own));
            let corner = [0, 1].map(|axis| start[axis].min(own[axis] - 1));
            let size =
                [0, 1].map(|axis| end[axis].clamp(corner[axis] + 1, own[axis]) - corner[axis]);
            image = image.cropped(corner, size)?;
        }
        *label = boxes::join(header, &objects);
        let size = self.fitted_size(image.size());
        self.resampling.resize(image, size, random)
    }
}
