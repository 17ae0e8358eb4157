//! Making lists of the images in a folder.

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use mxnet::base::{ResultExt, file};
use rand_mt::Mt;

use crate::{Result, report};

pub struct Listing {
    pub prefix: PathBuf,
    pub root: PathBuf,
    /// Without the dot.
    pub endings: Vec<String>,
    pub recursive: bool,
    pub shuffle: bool,
    pub chunks: usize,
    /// The shares for training and for testing. The rest is for validation.
    pub train: f64,
    pub test: f64,
}

struct Image {
    id: usize,
    label: usize,
    /// Under the root.
    path: PathBuf,
}

/// What a folder holds, by name.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let read = || fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect();
    let paths: std::io::Result<Vec<_>> = read();
    let mut paths = paths.about(|| format!("cannot read '{}'", folder.display()))?;
    paths.sort();
    Ok(paths)
}

impl Listing {
    pub fn run(&self) -> Result<()> {
        let mut images = Vec::new();
        self.find(&self.root, &mut Vec::new(), &mut images)?;
        if images.is_empty() {
            let hint = if self.recursive { "" } else { "; for its folders add --recursive" };
            return Err(format!("there is no image in '{}'{hint}", self.root.display()).into());
        }
        if self.shuffle {
            shuffle(&mut images);
        }
        let size = images.len().div_ceil(self.chunks);
        let mut chunks = images.chunks(size);
        for number in 0..self.chunks {
            let chunk = chunks.next().unwrap_or_default();
            let name = if self.chunks > 1 { format!("_{number}") } else { String::new() };
            let share = |of: &[Image], share: f64| of.len().min((size as f64 * share) as usize);
            let (test, rest) = chunk.split_at(share(chunk, self.test));
            let validates = self.train + self.test < 1.0;
            let (train, validation) =
                rest.split_at(if validates { share(rest, self.train) } else { rest.len() });
            let parts = [
                (self.train == 1.0, "", chunk),
                (self.train < 1.0, "_train", train),
                (self.test > 0.0, "_test", test),
                (validates, "_val", validation),
            ];
            for (_, part, images) in parts.into_iter().filter(|(wanted, ..)| *wanted) {
                self.write(&format!("{name}{part}.lst"), images)?;
            }
        }
        Ok(())
    }

    /// Each folder that has images gets the next label. `above` holds the folders around this one.
    fn find(&self, folder: &Path, above: &mut Vec<PathBuf>, images: &mut Vec<Image>) -> Result<()> {
        let (folders, files): (Vec<_>, Vec<_>) =
            entries(folder)?.into_iter().partition(|p| p.is_dir());
        let real = folder.canonicalize()?;
        if above.contains(&real) {
            return Err(format!("'{}' links to a folder around it", folder.display()).into());
        }
        let (first, label) = (images.len(), images.last().map_or(0, |last| last.label + 1));
        for file in files.iter().filter(|file| self.is_image(file)) {
            let path = file.strip_prefix(&self.root)?;
            if path.as_os_str().as_encoded_bytes().iter().any(|byte| b"\t\r\n".contains(byte)) {
                return Err(format!("a list cannot hold the name {path:?}").into());
            }
            images.push(Image { id: images.len(), label, path: path.into() });
        }
        if !self.recursive {
            return Ok(());
        }
        if images.len() > first {
            let name = folder.strip_prefix(&self.root)?;
            let name = if above.is_empty() { Path::new(".") } else { name };
            writeln!(std::io::stdout(), "{} {label}", name.display())?;
        }
        above.push(real);
        folders.iter().try_for_each(|folder| self.find(folder, above, images))?;
        above.pop();
        Ok(())
    }

    fn is_image(&self, path: &Path) -> bool {
        let ending = path.extension().unwrap_or_default();
        self.endings.iter().any(|known| ending.eq_ignore_ascii_case(known))
    }

    fn write(&self, suffix: &str, images: &[Image]) -> Result<()> {
        let path = PathBuf::from(OsString::from_iter([self.prefix.as_os_str(), suffix.as_ref()]));
        file::write(&path, |out| {
            for Image { id, label, path } in images {
                write!(out, "{id}\t{label}.000000\t")?;
                // With this separator, a list can be read on every system.
                let parts: Vec<_> = path.iter().map(|part| part.as_encoded_bytes()).collect();
                out.write_all(&parts.join(&b'/'))?;
                out.write_all(b"\n")?;
            }
            Ok(())
        })?;
        report(format_args!("{}: {} images\n", path.display(), images.len()));
        Ok(())
    }
}

/// Python's `random.shuffle` with the seed 100, so that a folder splits as in MXNet's tool.
fn shuffle<T>(items: &mut [T]) {
    let mut random = Mt::new_with_key([100]);
    for last in (1..items.len()).rev() {
        let spare_bits = (last as u32 + 1).leading_zeros();
        let mut draws = std::iter::repeat_with(|| (random.next_u32() >> spare_bits) as usize);
        items.swap(last, draws.find(|&other| other <= last).unwrap_or(last));
    }
}
