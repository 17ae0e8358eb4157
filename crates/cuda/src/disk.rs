//! The folder that keeps compiled kernels, tuned choices and verdicts for later processes.
//!
//! A file starts with a digest of its key and its contents, so one that is damaged, half written or
//! meant for something else is only a miss.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use base::env;
use base::platform::{files, signals};

pub fn load(key: &impl Hash) -> Option<Vec<u8>> {
    let bytes = fs::read(folder()?.join(file_name(key))).ok()?;
    let (seal, contents) = bytes.split_first_chunk()?;
    (u64::from_le_bytes(*seal) == digest((key, contents))).then(|| contents.to_vec())
}

/// A folder that cannot be written costs only time.
pub fn store(key: &impl Hash, contents: &[u8]) {
    let Some(folder) = folder() else { return };
    let sealed = [&digest((key, contents)).to_le_bytes(), contents].concat();
    let write = || fs::write(folder.join(file_name(key)), sealed);
    let _ = fs::create_dir_all(&folder).and_then(|()| signals::writing(write));
}

fn file_name(key: &impl Hash) -> String {
    format!("{:016x}", digest(key))
}

pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn folder() -> Option<PathBuf> {
    match env::get::<PathBuf>("MXRS_KERNEL_CACHE") {
        Some(folder) => (!folder.as_os_str().is_empty()).then_some(folder),
        None => Some(files::cache_folder()?.join("mxrs/kernels")),
    }
}
