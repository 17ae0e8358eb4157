//! The trace, in the JSON format of Chrome and Perfetto. The file is whole after every save.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::time::Instant;

use base::platform::{process, signals};
use base::{Result, ResultExt};
use once_cell::sync::Lazy;
use serde_json::{Value, json};

const OPENING: &str = "{\"displayTimeUnit\": \"ms\", \"traceEvents\": [";
const CLOSING: &str = "\n]}\n";

/// The time 0 of every trace. It is fixed before the profiler first runs.
pub static EPOCH: Lazy<Instant> = Lazy::new(Instant::now);

/// A row of a track, in which slices nest.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    Thread(u64),
    Named(String),
}

impl Lane {
    pub fn this_thread() -> Self {
        Self::Thread(process::thread_id())
    }
}

/// How much of the timeline a marker is drawn across.
#[derive(Clone, Copy)]
pub enum Reach {
    Everything,
    Track,
    Lane,
}

#[derive(Default)]
pub struct Trace {
    /// The events that are not in the file yet, each preceded by a comma.
    news: String,
    /// All the events that name a track or a lane, for when the file has to be started again.
    headings: String,
    /// The length of the file without `CLOSING`; 0 until the first save.
    saved: u64,
    /// The id of each track and each lane, which the format calls a process and a thread.
    numbers: BTreeMap<(String, Option<Lane>), usize>,
}

/// The time since `EPOCH` in microseconds, with nanosecond precision.
fn timestamp(time: Instant) -> f64 {
    time.saturating_duration_since(*EPOCH).as_nanos() as f64 / 1e3
}

impl Trace {
    pub fn is_started(&self) -> bool {
        self.saved > 0
    }

    pub fn has_news(&self) -> bool {
        !self.news.is_empty()
    }

    fn push(&mut self, event: &Value) {
        self.news.extend([",\n", &event.to_string()]);
    }

    fn number(&mut self, track: &str, lane: Option<Lane>) -> usize {
        let key = (track.to_owned(), lane);
        if let Some(&number) = self.numbers.get(&key) {
            return number;
        }
        let parent = key.1.is_some().then(|| self.number(track, None));
        let number = self.numbers.len() + 1;
        let (kind, name) = match &key.1 {
            None => ("process_name", track.to_owned()),
            Some(Lane::Thread(id)) => ("thread_name", format!("thread {id}")),
            Some(Lane::Named(name)) => ("thread_name", name.clone()),
        };
        let pid = parent.unwrap_or(number);
        let args = json!({"name": name});
        let heading = json!({"ph": "M", "name": kind, "pid": pid, "tid": number, "args": args});
        self.headings.extend([",\n", &heading.to_string()]);
        self.push(&heading);
        self.numbers.insert(key, number);
        number
    }

    fn add(&mut self, (track, lane): (&str, Option<Lane>), time: Instant, mut event: Value) {
        event["pid"] = self.number(track, None).into();
        event["tid"] = self.number(track, lane).into();
        event["ts"] = timestamp(time).into();
        self.push(&event);
    }

    pub fn slice(
        &mut self, (track, lane): (&str, Lane), category: &str, name: &str, times: Range<Instant>,
        details: &[(&str, &str)],
    ) {
        let args: BTreeMap<_, _> = details.iter().copied().collect();
        let duration = (times.end - times.start).as_nanos() as f64 / 1e3;
        let event =
            json!({"ph": "X", "name": name, "cat": category, "dur": duration, "args": args});
        self.add((track, Some(lane)), times.start, event);
    }

    pub fn counter(&mut self, domain: &str, name: &str, value: i64) {
        let event = json!({"ph": "C", "name": name, "cat": domain, "args": {name: value}});
        self.add((domain, None), Instant::now(), event);
    }

    pub fn marker(&mut self, domain: &str, name: &str, reach: Reach) {
        let scope = ["g", "p", "t"][reach as usize];
        let event = json!({"ph": "i", "name": name, "cat": domain, "s": scope});
        self.add((domain, Some(Lane::this_thread())), Instant::now(), event);
    }

    /// Appends the unsaved events to the file. After a failure they are kept for the next save. A
    /// file that has been removed is started again.
    pub fn save(&mut self, path: &Path) -> Result<()> {
        if self.is_started() && !path.metadata().is_ok_and(|file| file.len() > self.saved) {
            self.news.insert_str(0, &self.headings);
            self.saved = 0;
        }
        let append = || -> std::io::Result<u64> {
            let is_first = self.saved <= OPENING.len() as u64;
            let mut file =
                File::options().write(true).create(is_first).truncate(is_first).open(path)?;
            let (at, opening, news) = match is_first {
                true => (0, OPENING, self.news.trim_start_matches(',')),
                false => (self.saved, "", &*self.news),
            };
            let text = [opening, news, CLOSING].concat();
            file.seek(SeekFrom::Start(at))?;
            signals::writing(|| file.write_all(text.as_bytes()))?;
            Ok(at + (text.len() - CLOSING.len()) as u64)
        };
        if !path.as_os_str().is_empty() {
            self.saved =
                append().about(|| format!("cannot save the profile '{}'", path.display()))?;
        }
        self.news.clear();
        Ok(())
    }
}
