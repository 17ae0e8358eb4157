//! The files that a path names, read as one run of bytes that can be divided among workers.

use std::fs::{self, File};
use std::io::{BufReader, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use base::{Result, ResultExt, bail, ensure, file};

pub type Stream = BufReader<File>;

/// What an error about a file starts with.
pub fn cannot_read(path: &Path) -> String {
    format!("cannot read '{}'", path.display())
}

/// The path in the file system, for a URI that has one.
pub fn local(path: &Path) -> Result<&Path> {
    let path = file::local(path);
    match path.to_str().and_then(|text| text.split_once("://")) {
        Some((scheme, _)) if !path.exists() => {
            bail!("only local files are supported, not {scheme}://")
        }
        _ => Ok(path),
    }
}

pub fn open_at(path: &Path, offset: u64) -> Result<Stream> {
    let mut file = File::open(local(path)?)?;
    if offset > 0 {
        file.seek(SeekFrom::Start(offset))?;
    }
    Ok(BufReader::with_capacity(16 << 10, file))
}

/// Splits `path?key=value&...` into the path and the value of each key.
pub fn with_options<'a, const N: usize>(
    uri: &'a str, keys: [&str; N],
) -> Result<(&'a str, [Option<&'a str>; N])> {
    let mut values = [None; N];
    let split = uri.rsplit_once('?').filter(|(_, options)| options.contains('='));
    let Some((path, options)) = split.filter(|_| !Path::new(uri).exists()) else {
        return Ok((uri, values));
    };
    for option in options.split('&') {
        let (key, value) = option.split_once('=').unwrap_or((option, ""));
        match keys.iter().position(|known| *known == key) {
            Some(place) => values[place] = Some(value),
            // The option `format` is ignored, since each iterator reads one format.
            None if key == "format" => {}
            None => bail!("unknown option '{key}' in '{uri}': there are {}", keys.join(" and ")),
        }
    }
    Ok((path, values))
}

/// One worker's part of the data.
#[derive(Clone, Copy)]
pub struct Part {
    pub index: usize,
    pub count: usize,
}

impl Part {
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    pub fn new(index: i32, count: i32) -> Result<Self> {
        let valid = (0..count).contains(&index);
        ensure!(valid, "part_index must be from 0 to below num_parts, not {index} of {count}");
        Ok(Self { index: index as usize, count: count as usize })
    }

    /// This part's range of `whole`. Parts start at equal distances, a multiple of `unit`.
    pub fn of(self, whole: Range<u64>, unit: u64) -> Range<u64> {
        let step = (whole.end - whole.start).div_ceil(self.count as u64).next_multiple_of(unit);
        let start = |index: usize| (whole.start + step * index as u64).min(whole.end);
        start(self.index)..start(self.index + 1)
    }
}

/// Some whole lines or records of a file.
#[derive(Clone)]
pub struct Span {
    pub path: Arc<Path>,
    pub bytes: Range<u64>,
}

/// Each file, with its place in the run of bytes.
pub struct Files(Vec<(Arc<Path>, Range<u64>)>);

impl Files {
    /// Lists the files in `paths`, which semicolons separate. A folder stands for its files that
    /// are not hidden, in the order of their names.
    pub fn new(paths: &Path) -> Result<Self> {
        let mut files = Self(Vec::new());
        match paths.to_str().filter(|_| !paths.exists()) {
            Some(list) => list.split_terminator(';').try_for_each(|one| files.add(one.as_ref()))?,
            None => files.add(paths)?,
        }
        Ok(files)
    }

    fn add(&mut self, path: &Path) -> Result<()> {
        let mut add = || -> Result<()> {
            let path = local(path)?;
            if !path.is_dir() {
                return self.add_file(path);
            }
            let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.file_name()));
            let mut names = entries.collect::<Result<Vec<_>>>()?;
            names.retain(|name| {
                !name.as_encoded_bytes().starts_with(b".") && !path.join(name).is_dir()
            });
            names.sort();
            names
                .iter()
                .try_for_each(|name| self.add_file(&path.join(name)).about(|| name.display()))
        };
        add().about(|| cannot_read(path))
    }

    fn add_file(&mut self, path: &Path) -> Result<()> {
        let (found, start) = (fs::metadata(path)?, self.len());
        ensure!(found.is_file(), "it must be a regular file, since it is read more than once");
        self.0.push((path.into(), start..start + found.len()));
        Ok(())
    }

    pub fn len(&self) -> u64 {
        self.0.last().map_or(0, |(_, bytes)| bytes.end)
    }

    /// The file that holds a byte, and the byte's offset there.
    pub fn locate(&self, offset: u64) -> Option<(&Arc<Path>, u64)> {
        let (path, bytes) = self.0.get(self.0.partition_point(|(_, bytes)| bytes.end <= offset))?;
        Some((path, offset - bytes.start))
    }

    /// The spans of a range, with both ends moved forward to the start of a line or record. `gap`
    /// gives the distance from a stream's position to the next such start.
    pub fn spans(&self, range: Range<u64>, gap: fn(Stream) -> Result<u64>) -> Result<Vec<Span>> {
        let mut spans = Vec::new();
        for (path, bytes) in &self.0 {
            let boundary = |offset: u64| match offset.clamp(bytes.start, bytes.end) - bytes.start {
                at if at == 0 || offset >= bytes.end => Ok(at),
                at => {
                    open_at(path, at).and_then(gap).map(|gap| at + gap).about(|| cannot_read(path))
                }
            };
            let bytes = boundary(range.start)?..boundary(range.end)?;
            spans.extend((!bytes.is_empty()).then(|| Span { path: path.clone(), bytes }));
        }
        Ok(spans)
    }
}
