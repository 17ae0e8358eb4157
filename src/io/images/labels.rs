//! An image's label: where it comes from, and its row in a batch.

use base::{Result, ResultExt, ensure, err};
use engine::heap;
use rustc_hash::FxHashMap;
use tensor::picture::Picture;

use super::Header;
use super::source::Source;
use crate::io::{Part, list};

/// A padded row starts with the image's channels, height and width, and the label's length.
const PREFIX: usize = 4;

pub struct Labels {
    /// The labels from a list file, by id. They replace those in the records.
    listed: Option<FxHashMap<u64, Vec<f32>>>,
    /// The number of values in every label, if it is fixed.
    width: Option<usize>,
    /// The length that detection labels are padded to, and the value that pads them.
    padding: Option<(usize, f32)>,
}

impl Labels {
    pub fn new(list: Option<&str>, width: Option<usize>) -> Result<Self> {
        let read = |path: &str| {
            let mut listed = FxHashMap::<u64, Vec<f32>>::default();
            let read = list::read(path.as_ref(), Part::WHOLE, width, |entry| {
                let is_new = listed.get(&entry.id).is_none_or(|known| *known == entry.labels);
                ensure!(is_new, "id {} has another label on an earlier line", entry.id);
                listed.insert(entry.id, entry.labels);
                Ok(())
            });
            read.map(|()| listed)
        };
        Ok(Self { listed: list.map(read).transpose()?, width, padding: None })
    }

    /// Pads to `length` if it is positive, and otherwise to the longest label.
    pub fn padded(self, source: &Source, length: i32, value: f32) -> Result<Self> {
        let longest = match &self.listed {
            Some(listed) => listed.values().map(Vec::len).max().unwrap_or(0),
            None => source.pass(0).try_fold(0, |longest, record| {
                let record = record?;
                let label = self.of(&record.parse()?.0).about(|| record.place());
                label.map(|label| label.len().max(longest))
            })?,
        };
        let length = if length > 0 { length as usize } else { longest };
        ensure!(length >= longest, "label_pad_width is {length}, but a label has {longest} values");
        Ok(Self { padding: Some((length, value)), ..self })
    }

    pub fn of(&self, header: &Header) -> Result<Vec<f32>> {
        let label = match &self.listed {
            Some(listed) => listed.get(&header.id).ok_or_else(|| err!("path_imglist lacks it"))?,
            None if header.labels.is_empty() => std::slice::from_ref(&header.label),
            None => &header.labels,
        };
        let (len, width) = (label.len(), self.width.unwrap_or(label.len()));
        ensure!(len == width, "its label has {len} values, but label_width is {width}");
        let fits = self.padding.is_none_or(|(longest, _)| len <= longest);
        ensure!(fits, "its label has grown since the iterator was created");
        Ok(label.into())
    }

    /// Whether a row holds the size of its image, which may then be smaller than `data_shape`.
    pub fn tell_size(&self) -> bool {
        self.padding.is_some()
    }

    pub fn row_len(&self) -> usize {
        self.padding.map_or(self.width.unwrap_or(1), |(longest, _)| PREFIX + longest)
    }

    /// Makes a label's row of the batch. Augmenting may have shortened the label, by dropping
    /// boxes.
    pub fn row(&self, mut label: Vec<f32>, image: &Picture) -> Result<Vec<f32>> {
        if self.tell_size() {
            let [height, width] = image.size();
            label.splice(..0, [image.depth(), height, width, label.len()].map(|size| size as f32));
        }
        heap::require_room::<f32>(self.row_len())?;
        label.resize(self.row_len(), self.padding.map_or(-1.0, |(_, value)| value));
        Ok(label)
    }
}
