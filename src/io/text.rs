//! Lines of text files with any line ending, and errors that name the file and the line.

use std::io::{BufRead, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use base::{Result, ResultExt, ensure, err};
use engine::heap;

use super::batches::{Examples, chained};
use super::files::{self, Files, Part, Span};

const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

/// Appends the next line to `text`, without its end. Gives the number of bytes read: 0 at the end.
fn read_line(stream: &mut impl BufRead, text: &mut Vec<u8>) -> Result<u64> {
    let mut read = 0;
    loop {
        let ahead = stream.fill_buf()?;
        let end = memchr::memchr2(b'\n', b'\r', ahead);
        let (len, is_return) = end.map_or((ahead.len(), false), |end| (end, ahead[end] == b'\r'));
        heap::extend(text, len)?;
        text.extend_from_slice(&ahead[..len]);
        let used = len + usize::from(end.is_some());
        stream.consume(used);
        read += used as u64;
        if is_return && stream.fill_buf()?.starts_with(b"\n") {
            stream.consume(1);
            read += 1;
        }
        if end.is_some() || used == 0 {
            return Ok(read);
        }
    }
}

#[derive(Clone)]
pub struct Line {
    text: Vec<u8>,
    path: Arc<Path>,
    offset: u64,
}

impl Line {
    fn fill(&mut self, stream: &mut impl BufRead) -> Result<u64> {
        let read = read_line(stream, &mut self.text)?;
        ensure!(read > 0, "the file has become shorter");
        let is_wide = matches!(self.text[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]);
        ensure!(!is_wide, "it is in UTF-16; save it as UTF-8");
        // Concatenated files can have a byte order mark on any line.
        if self.text.starts_with(BYTE_ORDER_MARK) {
            self.text.drain(..BYTE_ORDER_MARK.len());
        }
        Ok(read)
    }

    pub fn parse<'a, T>(&'a self, parse: impl FnOnce(&'a [u8]) -> Result<T>) -> Result<T> {
        parse(&self.text).about(|| self.place())
    }

    /// Names the file and the line for an error. Lines are counted only now, since a part starts in
    /// the middle of a file.
    fn place(&self) -> String {
        let count = || -> Result<u64> {
            let (mut before, mut number) = (files::open_at(&self.path, 0)?.take(self.offset), 1);
            while read_line(&mut before, &mut Vec::new())? > 0 {
                number += 1;
            }
            Ok(number)
        };
        let place = count().map_or(format!("byte {}", self.offset), |n| format!("line {n}"));
        format!("'{}', {place}", self.path.display())
    }
}

/// The lines of a part of some files.
pub struct Text {
    spans: Vec<Span>,
    /// Whether a line holds no example.
    is_blank: fn(&[u8]) -> bool,
}

impl Text {
    /// Opens text in which lines of nothing but spaces are skipped.
    pub fn plain(path: &Path, part: Part) -> Result<Self> {
        let files = Files::new(path)?;
        Self::new(&files, part.of(0..files.len(), 1), |line| line.trim_ascii().is_empty())
    }

    fn new(files: &Files, range: Range<u64>, is_blank: fn(&[u8]) -> bool) -> Result<Self> {
        let spans = files.spans(range, |mut stream| read_line(&mut stream, &mut Vec::new()))?;
        Ok(Self { spans, is_blank })
    }

    pub fn lines(&self) -> Examples<Line> {
        let is_blank = self.is_blank;
        chained(self.spans.clone(), move |Span { path, mut bytes }| {
            let stream = files::open_at(&path, bytes.start);
            let mut stream = stream.about(|| files::cannot_read(&path))?;
            let mut next = move || {
                while !bytes.is_empty() {
                    let mut line = Line { text: vec![], path: path.clone(), offset: bytes.start };
                    bytes.start += line.fill(&mut stream).about(|| files::cannot_read(&path))?;
                    if !is_blank(&line.text) {
                        return Ok(Some(line));
                    }
                }
                Ok(None)
            };
            Ok(std::iter::from_fn(move || next().transpose()))
        })
    }
}

/// An example's line, and its label's if labels have a file of their own.
pub type Row = (Line, Option<Line>);

/// The examples in one part of some files, paired line by line with the labels in other files.
pub struct Table {
    data: Text,
    labels: Option<Text>,
    /// How many labels belong to earlier parts.
    earlier: usize,
    is_last_part: bool,
}

impl Table {
    pub fn open(
        data: &str, labels: Option<&str>, part: Part, is_blank: fn(&[u8]) -> bool,
    ) -> Result<Self> {
        let files = Files::new(data.as_ref())?;
        let range = part.of(0..files.len(), 1);
        let whole = |files: Files| Text::new(&files, 0..files.len(), is_blank);
        let labels = labels.map(|path| whole(Files::new(path.as_ref())?)).transpose()?;
        let before = Text::new(&files, 0..labels.as_ref().map_or(0, |_| range.start), is_blank)?;
        let earlier = before.lines().try_fold(0, |count, line| line.map(|_| count + 1))?;
        let is_last_part = range.end == files.len();
        let data = Text::new(&files, range, is_blank)?;
        Ok(Self { data, labels, earlier, is_last_part })
    }

    pub fn rows(&self) -> Examples<Row> {
        let (mut data, is_last_part) = (self.data.lines(), self.is_last_part);
        let Some(labels) = &self.labels else {
            return Box::new(data.map(|line| Ok((line?, None))));
        };
        let mut labels = labels.lines().skip(self.earlier);
        let mut next = move || match (data.next().transpose()?, labels.next().transpose()?) {
            (Some(line), Some(label)) => Ok(Some((line, Some(label)))),
            (Some(line), None) => line.parse(|_| Err(err!("the labels end before this example"))),
            (None, Some(label)) if is_last_part => {
                label.parse(|_| Err(err!("the examples end before this label")))
            }
            (None, _) => Ok(None),
        };
        Box::new(std::iter::from_fn(move || next().transpose()))
    }

    /// How many threads it pays to parse rows on.
    pub fn threads_for<'a>(rows: impl Iterator<Item = &'a Row>, most: usize) -> usize {
        const BYTES_EACH: usize = 32 << 10;
        (rows.map(|(line, _)| line.text.len()).sum::<usize>() / BYTES_EACH).clamp(1, most)
    }
}
