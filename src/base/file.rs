//! Reading and writing whole files, with errors that name them.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Result, ResultExt};

/// Hands the file's bytes to `parse`.
pub fn read<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let load = || parse(&fs::read(local(path))?);
    load().about(|| format!("cannot load '{}'", path.display()))
}

/// Writes a file so that a failure leaves its previous contents whole.
pub fn write(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    replace(local(path), fill).about(|| format!("cannot save '{}'", path.display()))
}

/// The path without a leading `file://`.
pub fn local(path: &Path) -> &Path {
    path.to_str().and_then(|text| text.strip_prefix("file://")).map_or(path, Path::new)
}

fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    // Following links keeps them pointing at the new contents.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let existing = fs::metadata(&target).ok();
    if existing.as_ref().is_some_and(|found| !found.is_file()) {
        // A pipe or a device cannot be replaced.
        return fill_file(&File::create(&target)?, fill);
    }
    let draft = draft_beside(&target);
    let commit = || -> Result<()> {
        let file = File::create_new(&draft)?;
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }
        fill_file(&file, fill)?;
        file.sync_data()?;
        Ok(fs::rename(&draft, &target)?)
    };
    commit().inspect_err(|_| drop(fs::remove_file(&draft)))
}

fn fill_file(file: &File, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut writer = BufWriter::new(file);
    fill(&mut writer)?;
    Ok(writer.flush()?)
}

fn draft_beside(target: &Path) -> PathBuf {
    static DRAFTS: AtomicU64 = AtomicU64::new(0);
    let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let (process, serial) = (std::process::id(), DRAFTS.fetch_add(1, Relaxed));
    target.with_file_name(format!(".mxrs-{process}-{serial}-{now}.tmp"))
}
