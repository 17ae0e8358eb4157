//! The text files beside a RecordIO file: the list of its images, and its index.

use std::path::{Path, PathBuf};

use base::platform::files::path_from_bytes;
use base::{Result, ResultExt, bail, ensure};

use super::files::Part;
use super::number::{self, bare, words};
use super::text::Text;

/// A line of a list.
pub struct Entry {
    pub id: u64,
    pub labels: Vec<f32>,
    /// The image's path, which is empty if the line has none.
    pub image: PathBuf,
}

impl Entry {
    /// Parses a line of a list. It takes `width` labels, or all of them if that is `None`.
    pub fn parse(line: &[u8], width: Option<usize>) -> Result<Self> {
        let (line, least) = (line.trim_ascii(), width.unwrap_or(1));
        // A path may hold spaces and digits, so after a tab it is the whole last field.
        let tab = line.iter().rposition(|&byte| byte == b'\t');
        let before_tab = words(&line[..tab.unwrap_or(0)]).count();
        let count = match width {
            _ if before_tab > least => before_tab,
            Some(width) => 1 + width,
            None => {
                let numbers = words(line).take_while(|word| number::float(bare(word)).is_ok());
                numbers.count().min(words(line).count().saturating_sub(1)).max(2)
            }
        };

        let mut rest = line;
        let mut fields = std::iter::from_fn(|| {
            let word;
            (word, rest) = number::first_word(rest);
            (!word.is_empty()).then(|| bare(word))
        });
        let id = number::integer(fields.next().unwrap_or_default(), "an id").about(|| "the id")?;
        let labels = fields.take(count - 1).map(number::float).collect::<Result<Vec<_>>>();
        let mut labels = labels.about(|| "a label")?;
        ensure!(labels.len() >= least, "it has {} labels, and needs {least}", labels.len());
        labels.truncate(width.unwrap_or(usize::MAX));
        Ok(Self { id, labels, image: path_from_bytes(bare(rest))?.into() })
    }
}

/// Calls `take` for each entry in a part of a list. An error from `take` gains the line's number.
pub fn read(
    path: &Path, part: Part, width: Option<usize>, mut take: impl FnMut(Entry) -> Result<()>,
) -> Result<()> {
    let mut lines = Text::plain(path, part)?.lines();
    lines.try_for_each(|line| line?.parse(|line| take(Entry::parse(line, width)?)))
}

/// The offset on a line of an index, after a key that can be any text.
fn parse_offset(line: &[u8]) -> Result<u64> {
    let mut words = words(line);
    let (Some(_key), Some(offset)) = (words.next(), words.last()) else {
        bail!("it must have a key and an offset")
    };
    number::integer(bare(offset), "an offset")
}

/// Reads the offsets from the index of a RecordIO file of `len` bytes, in ascending order.
pub(super) fn read_offsets(path: &Path, len: u64) -> Result<Vec<u64>> {
    let parse = |line: &[u8]| {
        let offset = parse_offset(line)?;
        ensure!(offset < len, "the offset {offset} is beyond the {len} bytes of the records");
        Ok(offset)
    };
    let lines = Text::plain(path, Part::WHOLE)?.lines();
    let mut offsets = lines.map(|line| line?.parse(parse)).collect::<Result<Vec<_>>>()?;
    offsets.sort_unstable();
    Ok(offsets)
}
