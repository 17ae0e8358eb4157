//! Packing the images of a list.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use mxnet::base::{Error, ErrorKind, file};
use mxnet::io::list::{self, Entry};
use mxnet::io::{Header, Part, Random, record, threads};

use crate::transform::Transform;
use crate::{Result, message, report};

/// Which labels of a line go into its record.
#[derive(Clone, Copy)]
pub enum Labelling {
    First,
    All,
    Fixed { width: usize, packed: bool },
}

pub struct Packing {
    pub root: PathBuf,
    pub labelling: Labelling,
    /// Without one, files are stored as they are.
    pub transform: Option<Transform>,
    pub threads: usize,
}

pub struct Job {
    pub list: PathBuf,
    pub part: Part,
    pub records: PathBuf,
    pub index: PathBuf,
}

impl Packing {
    /// Gives the number of images that were left out.
    pub fn run(&self, job: &Job) -> Result<usize> {
        let entries = self.read(job)?;
        let (mut progress, mut index) = (Progress::new(&job.records, entries.len()), Vec::new());
        file::write(&job.records, |out| {
            let mut offset = 0;
            for some in entries.chunks(32 * self.threads) {
                let records =
                    threads::map(self.threads, some.iter(), |entry| Ok(self.record(entry)))?;
                for (entry, record) in some.iter().zip(records) {
                    match record {
                        Ok(bytes) => {
                            out.write_all(&bytes)?;
                            writeln!(index, "{}\t{offset}", entry.id)?;
                            offset += bytes.len();
                            progress.packed += 1;
                        }
                        Err(error) => progress.leave_out(&self.path_of(entry), &message(&*error)),
                    }
                }
                progress.show_if_due();
            }
            // A wrong root must not empty the records of an earlier run.
            let is_useful = progress.packed > 0 || entries.is_empty();
            is_useful.then_some(()).ok_or_else(|| failure("no image could be read"))
        })?;
        file::write(&job.index, |out| Ok(out.write_all(&index)?))?;
        progress.show('\n');
        Ok(progress.left_out)
    }

    fn read(&self, job: &Job) -> Result<Vec<Entry>> {
        let width = match self.labelling {
            Labelling::Fixed { width, .. } => Some(width),
            Labelling::First | Labelling::All => None,
        };
        let mut entries = Vec::new();
        list::read(&job.list, job.part, width, |entry| {
            if entry.image.as_os_str().is_empty() {
                return Err(failure("it must have an id, labels and a path"));
            }
            entries.push(entry);
            Ok(())
        })?;
        let mut ids: Vec<_> = entries.iter().map(|entry| entry.id).collect();
        ids.sort_unstable();
        if let Some([id, _]) = ids.windows(2).find(|pair| pair[0] == pair[1]) {
            let list = job.list.display();
            report(format_args!("{list}: id {id} repeats, so reading by id finds only its last\n"));
        }
        Ok(entries)
    }

    fn path_of(&self, entry: &Entry) -> PathBuf {
        // MXNet's two tools disagree on whether a path that starts with a slash is under the root.
        let under_root = entry.image.strip_prefix("/").map(|rest| self.root.join(rest));
        let found = under_root.ok().filter(|path| path.exists());
        found.unwrap_or_else(|| self.root.join(&entry.image))
    }

    /// The bytes that stand for an image in the file.
    fn record(&self, entry: &Entry) -> Result<Vec<u8>> {
        let path = self.path_of(entry);
        let mut image = std::fs::read(&path)?;
        if let Some(transform) = &self.transform {
            image = transform.apply(&image, &path, &mut Random::for_example(0, 0, 0, entry.id))?;
        }
        let (label, labels) = match self.labelling {
            Labelling::All if entry.labels.len() > 1 => (0.0, entry.labels.clone()),
            Labelling::Fixed { packed: true, .. } => (entry.labels[0], entry.labels.clone()),
            _ => (entry.labels[0], Vec::new()),
        };
        Ok(record::encode(&Header { id: entry.id, label, labels }.pack(&image))?)
    }
}

fn failure(message: &str) -> Error {
    Error::new(ErrorKind::General, message)
}

/// One line that is rewritten on a terminal, and otherwise a new line now and then.
struct Progress<'a> {
    output: &'a Path,
    total: usize,
    packed: usize,
    left_out: usize,
    started: Instant,
    shown: Instant,
    is_terminal: bool,
}

impl<'a> Progress<'a> {
    fn new(output: &'a Path, total: usize) -> Self {
        let (now, is_terminal) = (Instant::now(), std::io::stderr().is_terminal());
        Self { output, total, packed: 0, left_out: 0, started: now, shown: now, is_terminal }
    }

    /// What clears a terminal's line.
    fn clear(&self) -> &'static str {
        if self.is_terminal { "\x1b[K" } else { "" }
    }

    fn leave_out(&mut self, image: &Path, reason: &str) {
        self.left_out += 1;
        report(format_args!("{}left out '{}': {reason}\n", self.clear(), image.display()));
    }

    fn show_if_due(&mut self) {
        let (pause, end) = if self.is_terminal { (200, '\r') } else { (5000, '\n') };
        if self.shown.elapsed() >= Duration::from_millis(pause) {
            self.show(end);
        }
    }

    fn show(&mut self, end: char) {
        self.shown = Instant::now();
        let (clear, output, packed, total) =
            (self.clear(), self.output.display(), self.packed, self.total);
        let rate = packed as f64 / self.started.elapsed().as_secs_f64();
        report(format_args!(
            "{clear}{output}: {packed} of {total} images, {rate:.0} a second{end}"
        ));
    }
}
