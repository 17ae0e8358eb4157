//! Memory that another process can map, through a file descriptor.
//!
//! A segment has no name, so it is freed with its last descriptor however its processes end, and it
//! takes no room in `/dev/shm`.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::sync::Mutex;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use base::sync::lock;
use base::{Result, ResultExt, ensure};
use memmap2::MmapRaw;

use super::Address;

/// The size of a segment's header. MXNet keeps a count of holders there, which must stay positive.
const HEADER: usize = 16;

/// The descriptors of this process's segments.
static OWNED: Mutex<BTreeSet<RawFd>> = Mutex::new(BTreeSet::new());

pub struct Segment {
    file: File,
    map: MmapRaw,
}

impl Segment {
    pub fn new(bytes: usize) -> Result<Self> {
        let create = || {
            let flags = libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING;
            // SAFETY: the name is a C string, and the new descriptor is ours alone.
            let file =
                unsafe { File::from_raw_fd(os(libc::memfd_create(c"mxrs".as_ptr(), flags))?) };
            // A segment's pages are allocated only when written. Mapping ordinary memory of its
            // size first gives an error now if the segment could never be filled.
            memmap2::MmapMut::map_anon(HEADER + bytes)?;
            base::signals::writing(|| file.set_len((HEADER + bytes) as u64))?;
            // SAFETY: the descriptor is open. No holder can now cut the mapping short.
            os(unsafe { libc::fcntl(file.as_raw_fd(), libc::F_ADD_SEALS, libc::F_SEAL_SHRINK) })?;
            MmapRaw::map_raw(&file).map(|map| Self::holding(file, map))
        };
        let segment =
            create().about(|| format!("cannot allocate {bytes} bytes of shared memory"))?;
        segment.add_holder();
        Ok(segment)
    }

    /// Maps a segment of at least `bytes`, and takes over its descriptor if that succeeds.
    ///
    /// # Safety
    /// Nothing else may close the descriptor, unless it is another segment's.
    pub unsafe fn open(descriptor: RawFd, bytes: usize) -> Result<Self> {
        let open = || {
            // SAFETY: this only asks whether the descriptor is open.
            os(unsafe { libc::fcntl(descriptor, libc::F_GETFD) })?;
            // SAFETY: it is open, and by the contract above ours to close.
            let file = ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) });
            let held = file.metadata()?.len().saturating_sub(HEADER as u64);
            let map = MmapRaw::map_raw(&*file)?;
            ensure!(map.len() >= HEADER + bytes, "it holds {held} bytes, but {bytes} are needed");
            let is_taken = lock(&OWNED).contains(&descriptor);
            let file = if is_taken { file.try_clone()? } else { ManuallyDrop::into_inner(file) };
            Ok(Self::holding(file, map))
        };
        open().about(|| format!("cannot map the shared memory of descriptor {descriptor}"))
    }

    fn holding(file: File, map: MmapRaw) -> Self {
        lock(&OWNED).insert(file.as_raw_fd());
        Self { file, map }
    }

    fn add_holder(&self) {
        // SAFETY: the mapping starts on a page, and holds at least the header.
        unsafe { AtomicI32::from_ptr(self.map.as_mut_ptr().cast()) }.fetch_add(1, Relaxed);
    }

    pub fn address(&self) -> Address {
        self.map.as_mut_ptr() as Address + HEADER
    }

    /// Counts one more holder, and returns the descriptor for it to duplicate. The segment still
    /// owns it.
    pub fn export(&self) -> RawFd {
        self.add_holder();
        self.file.as_raw_fd()
    }
}

impl Drop for Segment {
    fn drop(&mut self) {
        lock(&OWNED).remove(&self.file.as_raw_fd());
    }
}

fn os(status: libc::c_int) -> io::Result<libc::c_int> {
    if status < 0 { Err(io::Error::last_os_error()) } else { Ok(status) }
}
