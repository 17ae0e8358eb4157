//! Shared memory on Unix, which is passed on as a file descriptor.
//!
//! A segment has no name, so it takes no room in `/dev/shm`. MXNet counts its holders in the header,
//! and that count must stay positive.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use memmap2::{MmapMut, MmapRaw};

use super::SegmentId;
use crate::platform::signals;
use crate::sync::lock;
use crate::{Result, ensure};

/// The descriptors of this process's segments.
static OWNED: Mutex<BTreeSet<RawFd>> = Mutex::new(BTreeSet::new());

pub struct Mapping {
    file: File,
    map: MmapRaw,
}

impl Mapping {
    pub fn new(size: usize) -> Result<Self> {
        // A segment's pages are allocated only when written. Mapping ordinary memory of its size
        // first gives an error now if the segment could never be filled.
        MmapMut::map_anon(size)?;
        let file = signals::writing(|| nameless_file(size as u64))?;
        let mapping = MmapRaw::map_raw(&file).map(|map| Self::holding(file, map))?;
        mapping.count().store(1, Relaxed);
        Ok(mapping)
    }

    pub unsafe fn open(id: SegmentId, check_size: impl Fn(usize) -> Result<()>) -> Result<Self> {
        // On macOS the stock frontend sends the bare number, which here would be some other file's.
        let is_ours = cfg!(target_os = "linux") || id.process as u32 == std::process::id();
        ensure!(is_ours, "it is another process's: duplicate it, and give this process's id");
        // SAFETY: this only asks whether the descriptor is open.
        if unsafe { libc::fcntl(id.number, libc::F_GETFD) } < 0 {
            return Err(io::Error::last_os_error().into());
        }
        // SAFETY: it is open, and by the contract of `Segment::open` ours to close.
        let file = ManuallyDrop::new(unsafe { File::from_raw_fd(id.number) });
        let map = MmapRaw::map_raw(&*file)?;
        check_size(map.len())?;
        let is_taken = lock(&OWNED).contains(&id.number);
        let file = if is_taken { file.try_clone()? } else { ManuallyDrop::into_inner(file) };
        Ok(Self::holding(file, map))
    }

    fn holding(file: File, map: MmapRaw) -> Self {
        lock(&OWNED).insert(file.as_raw_fd());
        Self { file, map }
    }

    pub fn start(&self) -> *mut u8 {
        self.map.as_mut_ptr()
    }

    pub fn export(&self) -> SegmentId {
        self.count().fetch_add(1, Relaxed);
        SegmentId { process: std::process::id() as _, number: self.file.as_raw_fd() }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        lock(&OWNED).remove(&self.file.as_raw_fd());
    }
}

pub fn describe(id: SegmentId) -> String {
    format!("of descriptor {}", id.number)
}

/// A file in memory, which no holder can shorten.
#[cfg(target_os = "linux")]
fn nameless_file(size: u64) -> io::Result<File> {
    use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, memfd_create};

    let file = File::from(memfd_create(c"mxrs", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?);
    file.set_len(size)?;
    fcntl_add_seals(&file, SealFlags::SHRINK)?;
    Ok(file)
}

/// A file in memory, whose size macOS lets be set only once.
#[cfg(target_os = "macos")]
fn nameless_file(size: u64) -> io::Result<File> {
    use std::hash::{BuildHasher, RandomState};

    use rustix::shm::{self, Mode, OFlags};

    let name = format!("/mxrs-{:x}", RandomState::new().hash_one(std::process::id()));
    let flags = OFlags::CREATE | OFlags::EXCL | OFlags::RDWR;
    let file = File::from(shm::open(&name, flags, Mode::RUSR | Mode::WUSR)?);
    shm::unlink(&name)?;
    file.set_len(size)?;
    Ok(file)
}
