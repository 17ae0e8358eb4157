//! RecordIO: a file of byte strings.
//!
//! A record is one or more pieces, each a magic number, a word with a flag and a length, and the
//! bytes padded to a word. Wherever a word of the contents equals the magic number, the record is
//! split and that word left out, so the number only ever marks the start of a piece.

use std::fs::File;
use std::io::{self, BufRead, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::platform::signals;
use base::{Result, ResultExt, ensure, err};
use engine::heap;

use super::files::{self, Stream};

const MAGIC: [u8; 4] = 0xCED7_230A_u32.to_le_bytes();
const LENGTH_BITS: u32 = 29;
const MAX_LENGTH: usize = (1 << LENGTH_BITS) - 1;
/// A record's buffer grows by at most this much at a time, so a damaged length cannot claim memory
/// before its bytes have been read.
const TRUSTED_LENGTH: usize = 1 << 20;

const WHOLE: u32 = 0;
const FIRST: u32 = 1;
const MIDDLE: u32 = 2;
const LAST: u32 = 3;

/// The bytes that stand for a record in a file.
pub fn encode(record: &[u8]) -> Result<Vec<u8>> {
    let len = record.len();
    ensure!(len <= MAX_LENGTH, "a record holds at most {MAX_LENGTH} bytes, not {len}");
    let words = record.as_chunks::<4>().0.iter().enumerate();
    let cuts = words.filter(|(_, word)| **word == MAGIC).map(|(place, _)| 4 * place);
    let (mut bytes, mut start) = (heap::with_capacity(len + 12)?, 0);
    for end in cuts.chain([len]) {
        let flag = match (start == 0, end == len) {
            (true, true) => WHOLE,
            (true, false) => FIRST,
            (false, false) => MIDDLE,
            (false, true) => LAST,
        };
        // Only a record that is split outgrows the initial capacity.
        heap::extend(&mut bytes, 8 + (end - start).next_multiple_of(4))?;
        bytes.extend(MAGIC);
        bytes.extend((flag << LENGTH_BITS | (end - start) as u32).to_le_bytes());
        bytes.extend(&record[start..end]);
        start = end + 4;
    }
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    Ok(bytes)
}

/// Replaces `record` with the next one, and gives the number of bytes read: 0 at the end.
pub fn decode(stream: &mut impl BufRead, record: &mut Vec<u8>) -> Result<u64> {
    record.clear();
    if stream.fill_buf()?.is_empty() {
        return Ok(0);
    }
    let mut read = 0;
    loop {
        let mut head = [[0; 4]; 2];
        fill(stream, head.as_flattened_mut())?;
        ensure!(head[0] == MAGIC, "no record starts here; the file is damaged or not RecordIO");
        let (flag, len) = flag_and_length(head[1]);
        let expected = if read == 0 { [WHOLE, FIRST] } else { [MIDDLE, LAST] };
        ensure!(expected.contains(&flag), "the pieces of a split record are out of order");

        let end = record.len() + len;
        while record.len() < end {
            let (start, more) = (record.len(), TRUSTED_LENGTH.min(end - record.len()));
            heap::extend(record, more)?;
            record.resize(start + more, 0);
            fill(stream, &mut record[start..])?;
        }
        fill(stream, &mut [0; 3][..len.next_multiple_of(4) - len])?;
        read += 8 + len.next_multiple_of(4) as u64;
        if matches!(flag, WHOLE | LAST) {
            return Ok(read);
        }
        record.extend(MAGIC);
    }
}

fn flag_and_length(word: [u8; 4]) -> (u32, usize) {
    let word = u32::from_le_bytes(word);
    (word >> LENGTH_BITS, word as usize & MAX_LENGTH)
}

fn fill(stream: &mut impl Read, bytes: &mut [u8]) -> Result<()> {
    stream.read_exact(bytes).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => err!("the file ends inside the record"),
        _ => error.into(),
    })
}

/// The distance from the stream's position, which is at the start of a word, to the next record or
/// to the end.
pub(super) fn gap(stream: impl BufRead) -> Result<u64> {
    let (mut last, mut read) = ([0; 8], 0);
    for byte in stream.bytes() {
        last = (u64::from_le_bytes(last) >> 8 | u64::from(byte?) << 56).to_le_bytes();
        read += 1;
        let [magic, word] = bytemuck::cast(last);
        if read % 4 == 0 && MAGIC == magic && matches!(flag_and_length(word).0, WHOLE | FIRST) {
            return Ok(read - 8);
        }
    }
    Ok(read)
}

/// What an error about a record starts with.
pub(super) fn place(path: &Path, offset: u64) -> String {
    format!("'{}', record at byte {offset}", path.display())
}

pub struct Reader {
    path: Arc<Path>,
    stream: Stream,
    position: u64,
    /// Whether an error has left the stream somewhere past `position`.
    is_astray: bool,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let stream = files::open_at(path, 0).about(|| files::cannot_read(path))?;
        Ok(Self { path: path.into(), stream, position: 0, is_astray: false })
    }

    pub fn path(&self) -> &Arc<Path> {
        &self.path
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn seek(&mut self, position: u64) -> Result<()> {
        if position != self.position || self.is_astray {
            let moved = self.stream.seek(io::SeekFrom::Start(position));
            moved.about(|| place(&self.path, position))?;
            (self.position, self.is_astray) = (position, false);
        }
        Ok(())
    }

    /// Replaces `record` with the next one, if there is one. After an error it has not moved.
    pub fn read(&mut self, record: &mut Vec<u8>) -> Result<bool> {
        self.seek(self.position)?;
        let read = decode(&mut self.stream, record).about(|| place(&self.path, self.position));
        self.is_astray = read.is_err();
        let read = read?;
        self.position += read;
        Ok(read > 0)
    }
}

/// Writes a RecordIO file without buffering. So each failure is reported for its own record, and a
/// forked child has nothing to write a second time.
pub struct Writer {
    path: PathBuf,
    /// It is `None` once the writer has failed or finished.
    file: Option<File>,
    position: u64,
}

impl Writer {
    pub fn create(path: &Path) -> Result<Self> {
        let file = files::local(path).and_then(|path| Ok(File::create(path)?));
        Ok(Self { path: path.into(), file: Some(file.about(|| cannot_write(path))?), position: 0 })
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    /// Appends a record. If writing fails, the file keeps the earlier records and no more can
    /// follow.
    pub fn write(&mut self, record: &[u8]) -> Result<()> {
        let mut write = || -> Result<()> {
            let bytes = encode(record)?;
            let file = self.file.take().ok_or_else(|| err!("an earlier write failed"))?;
            signals::write_all(&file, &bytes).inspect_err(|_| drop(file.set_len(self.position)))?;
            self.file = Some(file);
            self.position += bytes.len() as u64;
            Ok(())
        };
        write().about(|| cannot_write(&self.path))
    }

    /// Syncs and closes the file, to report failures that the file system deferred. A second call
    /// succeeds.
    pub fn finish(&mut self) -> Result<()> {
        let stored = |file: &File| file.metadata().is_ok_and(|found| found.is_file());
        let synced = self.file.take().filter(stored).map_or(Ok(()), |file| file.sync_data());
        synced.about(|| cannot_write(&self.path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write '{}'", path.display())
}
