//! The kinds of data iterator.

use std::ffi::CStr;

use base::{DType, Result, ResultExt};
use ops::{Argument, Attributes};

use super::images::{self, Generation};
use super::{DataIter, csv, libsvm, mnist};

pub struct IteratorKind {
    pub name: &'static CStr,
    pub help: &'static str,
    pub arguments: fn() -> Vec<Argument>,
    open: fn(&Attributes) -> Result<DataIter>,
}

impl IteratorKind {
    pub fn open(&self, attributes: &Attributes) -> Result<DataIter> {
        let name = self.name.to_str().unwrap_or_default();
        let mut iterator = (self.open)(attributes).about(|| name)?;
        iterator.name = name;
        Ok(iterator)
    }
}

pub static ITERATORS: [IteratorKind; 9] = [
    IteratorKind {
        name: c"CSVIter",
        help: "Dense batches from CSV files of numbers, with an example on each line.",
        arguments: csv::arguments,
        open: csv::open,
    },
    IteratorKind {
        name: c"ImageDetRecordIter",
        help: "Batches of images from RecordIO files, with boxes that follow the augmentations. \
               A label is the image's channels, height and width, a count, and so many values.",
        arguments: images::detection_arguments,
        open: images::open_detection,
    },
    IteratorKind {
        name: c"ImageRecordIter_v1",
        help: "An older ImageRecordIter, which uses no index.",
        arguments: images::normalized_arguments,
        open: |attributes| images::open(attributes, Generation::First, None),
    },
    IteratorKind {
        name: c"ImageRecordUInt8Iter_v1",
        help: "An older ImageRecordUInt8Iter, which uses no index and does not mirror.",
        arguments: images::arguments,
        open: |attributes| images::open(attributes, Generation::First, Some(DType::U8)),
    },
    IteratorKind {
        name: c"ImageRecordIter",
        help: "Batches of augmented and normalised images from RecordIO files.",
        arguments: images::normalized_arguments,
        open: |attributes| images::open(attributes, Generation::Second, None),
    },
    IteratorKind {
        name: c"ImageRecordUInt8Iter",
        help: "ImageRecordIter with the dtype uint8, which leaves the levels as they are.",
        arguments: images::arguments,
        open: |attributes| images::open(attributes, Generation::Second, Some(DType::U8)),
    },
    IteratorKind {
        name: c"ImageRecordInt8Iter",
        help: "ImageRecordIter with the dtype int8, which only subtracts the rounded mean.",
        arguments: images::arguments,
        open: |attributes| images::open(attributes, Generation::Second, Some(DType::I8)),
    },
    IteratorKind {
        name: c"LibSVMIter",
        help: "CSR batches from LibSVM files, whose features are numbered from zero.",
        arguments: libsvm::arguments,
        open: libsvm::open,
    },
    IteratorKind {
        name: c"MNISTIter",
        help: "Whole batches from MNIST's files, with levels divided by 256.",
        arguments: mnist::arguments,
        open: mnist::open,
    },
];
