//! The iterators over images in RecordIO files, and the parameters that each takes.

mod augment;
mod boxes;
mod color;
mod dataset;
mod detection;
mod header;
mod labels;
mod normalize;
mod options;
mod resampling;
mod source;

use augment::Augmentation;
use base::{DType, Result};
use dataset::Images;
use detection::BoxAugmentation;
pub use header::Header;
use labels::Labels;
use normalize::{BoxNormalization, Normalization, Normalizer};
use ops::{Argument, Attributes, Params};
use options::{BoxSources, Order, Sources};
pub use resampling::Resampling;
use source::Source;
use tensor::picture::Picture;

use super::options::{Batching, Delivery, adapted, given, pick, positive};
use super::{DataIter, Random};

/// MXNet has two implementations of its classification iterators, which differ in small ways.
#[derive(Clone, Copy, PartialEq)]
pub enum Generation {
    First,
    Second,
}

fn common_arguments() -> Vec<Argument> {
    [Order::arguments(), Batching::arguments(), Delivery::arguments()].concat()
}

pub fn arguments() -> Vec<Argument> {
    [Sources::arguments(), common_arguments(), Augmentation::arguments()].concat()
}

pub fn normalized_arguments() -> Vec<Argument> {
    [arguments(), Normalization::arguments()].concat()
}

pub fn detection_arguments() -> Vec<Argument> {
    let sources = adapted::<Sources, BoxSources>(&["path_imgidx", "device_id", "seed_aug"]);
    let random = ["mirror", "rand_mirror", "max_random_contrast", "max_random_illumination"];
    let normalization = adapted::<Normalization, BoxNormalization>(&random);
    [sources, common_arguments(), BoxAugmentation::arguments(), normalization].concat()
}

impl Generation {
    fn sources(self, attributes: &Attributes) -> Result<Sources> {
        let p = pick(attributes)?;
        Ok(match self {
            Self::First => Sources { path_imgidx: String::new(), device_id: -1, ..p },
            Self::Second => p,
        })
    }
}

/// Opens a classification iterator. `dtype`, if given, overrides the parameter of that name.
pub fn open(attributes: &Attributes, age: Generation, dtype: Option<DType>) -> Result<DataIter> {
    let p = age.sources(attributes)?;
    let is_plain = age == Generation::First && dtype.is_some();
    let normalization = pick(if is_plain { &[] } else { attributes })?;
    let dtype = dtype.unwrap_or(pick::<Delivery>(attributes)?.dtype());
    let width = positive("label_width", p.label_width)?;
    let labels = |_: &Source| Labels::new(given(&p.path_imglist, ""), Some(width));
    Images::open(attributes, &p, labels, Normalizer::new(normalization, dtype)?)
}

pub fn open_detection(attributes: &Attributes) -> Result<DataIter> {
    let BoxSources { path_imgrec, aug_seq, label_width, label_pad_width, label_pad_value } =
        pick(attributes)?;
    let p = Sources { path_imgrec, aug_seq, ..Generation::First.sources(attributes)? };
    let width = usize::try_from(label_width).ok().filter(|&width| width > 0);
    let labels = |source: &Source| {
        let labels = Labels::new(given(&p.path_imglist, ""), width)?;
        labels.padded(source, label_pad_width, label_pad_value)
    };
    let dtype = pick::<Delivery>(attributes)?.dtype();
    Images::open(attributes, &p, labels, Normalizer::for_detection(attributes, dtype)?)
}

/// A step that changes an image, and its label if that describes places in it.
trait Augmenter: Send + Sync {
    fn apply(&self, image: Picture, label: &mut Vec<f32>, random: &mut Random) -> Result<Picture>;
}
