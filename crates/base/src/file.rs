//! Reading and writing whole files, with errors that name them.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::platform::{files, signals};
use super::{Result, ResultExt};

/// Hands the file's bytes to `parse`.
pub fn read<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let load = || parse(&fs::read(local(path))?);
    load().about(|| format!("cannot load '{}'", path.display()))
}

/// Writes a file so that a failure leaves its previous contents whole.
pub fn write(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    signals::writing(|| replace(local(path), fill))
        .about(|| format!("cannot save '{}'", path.display()))
}

/// The path without a leading `file://`.
pub fn local(path: &Path) -> &Path {
    path.to_str().and_then(|text| text.strip_prefix("file://")).map_or(path, Path::new)
}

fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let existing = fs::metadata(path).ok();
    match &existing {
        // A pipe or a device cannot be replaced.
        Some(found) if !found.is_file() => return fill_file(&File::create(path)?, fill),
        // Renaming would replace even a read-only file, so the permission is checked first.
        Some(_) => files::require_writable(path)?,
        None => {}
    }
    let target = behind_links(path);
    let folder = target.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let draft = folder.join(draft_name());
    let commit = || -> Result<()> {
        files::create_filled(&draft, |file| {
            if let Some(existing) = existing {
                file.set_permissions(existing.permissions())?;
            }
            fill_file(file, fill)?;
            Ok(file.sync_all()?)
        })?;
        Ok(fs::rename(&draft, &target)?)
    };
    commit().inspect_err(|_| drop(fs::remove_file(&draft)))?;
    // Syncing the folder makes the new name survive a power cut. Not every file system can.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

/// The file that `path` leads to through symbolic links, which need not exist yet. Writing to that
/// file keeps the links pointing at the new contents.
fn behind_links(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS).last().unwrap_or_default()
}

fn fill_file(file: &File, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut writer = BufWriter::new(file);
    fill(&mut writer)?;
    Ok(writer.flush()?)
}

fn draft_name() -> String {
    static DRAFTS: AtomicU64 = AtomicU64::new(0);
    let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let (process, serial) = (std::process::id(), DRAFTS.fetch_add(1, Relaxed));
    format!(".mxrs-{process}-{serial}-{now}.tmp")
}
