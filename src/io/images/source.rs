//! The records of one part of the data, in the order of each pass.

use std::path::Path;
use std::sync::Arc;

use base::{Result, ResultExt, ensure};

use super::Header;
use super::options::Sources;
use crate::io::batches::{Examples, chained};
use crate::io::files::{Files, Part, Span};
use crate::io::options::given;
use crate::io::record::{self, Reader};
use crate::io::{Random, list};

const MEGABYTE: u64 = 1 << 20;
/// Without an index, records are shuffled within a pool of this many bytes by default.
const USUAL_POOL: u64 = 64 * MEGABYTE;

#[derive(Clone)]
pub struct Record {
    bytes: Vec<u8>,
    path: Arc<Path>,
    offset: u64,
}

impl Record {
    fn read(reader: &mut Reader) -> Result<Self> {
        let mut record =
            Self { bytes: Vec::new(), path: reader.path().clone(), offset: reader.position() };
        ensure!(reader.read(&mut record.bytes)?, "{}: the file has become shorter", record.place());
        Ok(record)
    }

    pub fn place(&self) -> String {
        record::place(&self.path, self.offset)
    }

    /// The header and the image file.
    pub fn parse(&self) -> Result<(Header, &[u8])> {
        Header::parse(&self.bytes).about(|| self.place())
    }
}

enum Access {
    Indexed { files: Arc<Files>, offsets: Vec<u64> },
    Streamed { runs: Vec<Vec<Span>>, runs_seed: i32, pool: u64 },
}

pub struct Source {
    access: Access,
    part: usize,
    /// The seed for shuffling. Without one, records come in the order of the files.
    seed: Option<i32>,
}

impl Source {
    pub fn new(p: &Sources, part: Part, seed: Option<i32>) -> Result<Self> {
        ensure!(!p.path_imgrec.is_empty(), "path_imgrec must name the RecordIO file");
        let files = Files::new(p.path_imgrec.as_ref())?;
        let access = if let Some(index) = given(&p.path_imgidx, "") {
            let offsets = list::read_offsets(index.as_ref(), files.len())?;
            let own = part.of(0..offsets.len() as u64, 1);
            let offsets = offsets[own.start as usize..own.end as usize].into();
            Access::Indexed { files: Arc::new(files), offsets }
        } else {
            let own = part.of(0..files.len(), 4);
            let run = p.shuffle_chunk_size.saturating_mul(MEGABYTE);
            let count = if run > 0 { (own.end - own.start).div_ceil(run) as usize } else { 1 };
            let spans = |index| files.spans(Part { index, count }.of(own.clone(), 4), record::gap);
            let runs = (0..count).map(spans).collect::<Result<_>>()?;
            let pool = if run > 0 { run } else { USUAL_POOL };
            Access::Streamed { runs, runs_seed: p.shuffle_chunk_seed, pool }
        };
        Ok(Self { access, part: part.index, seed })
    }

    pub fn pass(&self, number: u32) -> Examples<Record> {
        let random = |seed| Random::for_order(seed, self.part, number);
        match (&self.access, self.seed) {
            (Access::Indexed { files, offsets }, seed) => {
                let mut offsets = offsets.clone();
                seed.inspect(|&seed| random(seed).shuffle(&mut offsets));
                indexed(files.clone(), offsets)
            }
            (Access::Streamed { runs, .. }, None) => streamed(runs.concat()),
            (Access::Streamed { runs, runs_seed, pool }, Some(seed)) => {
                let mut runs = runs.clone();
                random(*runs_seed).shuffle(&mut runs);
                mixed(streamed(runs.concat()), *pool, random(seed))
            }
        }
    }
}

fn indexed(files: Arc<Files>, offsets: Vec<u64>) -> Examples<Record> {
    let mut last: Option<Reader> = None;
    Box::new(offsets.into_iter().map(move |offset| {
        let (path, offset) = files.locate(offset).expect("the index was checked");
        let open = last.take().filter(|reader| reader.path() == path);
        let reader = last.insert(open.map_or_else(|| Reader::open(path), Ok)?);
        reader.seek(offset)?;
        Record::read(reader)
    }))
}

fn streamed(spans: Vec<Span>) -> Examples<Record> {
    chained(spans, |Span { path, bytes }| {
        let mut reader = Reader::open(&path)?;
        reader.seek(bytes.start)?;
        let next = move || (reader.position() < bytes.end).then(|| Record::read(&mut reader));
        Ok(std::iter::from_fn(next))
    })
}

/// Shuffles a stream: each record is drawn at random from a pool of about `capacity` bytes.
fn mixed(mut records: Examples<Record>, capacity: u64, mut random: Random) -> Examples<Record> {
    let (mut pool, mut held) = (Vec::new(), 0);
    let size = |record: &Record| (size_of::<Record>() + record.bytes.len()) as u64;
    let mut next = move || {
        while held < capacity
            && let Some(record) = records.next().transpose()?
        {
            held += size(&record);
            pool.push(record);
        }
        let chosen = pool.len().checked_sub(1).map(|last| pool.swap_remove(random.up_to(last)));
        Ok(chosen.inspect(|record| held -= size(record)))
    };
    Box::new(std::iter::from_fn(move || next().transpose()))
}
