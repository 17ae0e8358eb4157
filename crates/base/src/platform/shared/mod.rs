//! Memory that another process can map. It is freed with its last holder, however its processes
//! end.

#[cfg_attr(unix, path = "descriptor.rs")]
#[cfg_attr(windows, path = "named.rs")]
mod system;

use std::ffi::c_int;
use std::sync::atomic::AtomicI32;

use self::system::Mapping;
use crate::{Result, ResultExt, ensure};

/// The size of a segment's header, which starts with a count.
const HEADER: usize = 16;

/// What another process needs to open a segment.
#[derive(Clone, Copy)]
pub struct SegmentId {
    pub process: c_int,
    /// On Unix a file descriptor, and on Windows a number that the process chose.
    pub number: c_int,
}

pub struct Segment(Mapping);

impl Segment {
    pub fn new(bytes: usize) -> Result<Self> {
        let mapping = Mapping::new(HEADER + bytes);
        mapping.map(Self).about(|| format!("cannot allocate {bytes} bytes of shared memory"))
    }

    /// Maps a segment of at least `bytes`. On Unix it takes over the descriptor if that succeeds.
    ///
    /// # Safety
    /// Nothing else may close the descriptor, unless it is another segment's.
    pub unsafe fn open(id: SegmentId, bytes: usize) -> Result<Self> {
        let check_size = |size: usize| {
            let held = size.saturating_sub(HEADER);
            ensure!(size >= HEADER + bytes, "it holds {held} bytes, but {bytes} are needed");
            Ok(())
        };
        // SAFETY: by the contract above.
        let mapping = unsafe { Mapping::open(id, check_size) };
        mapping.map(Self).about(|| format!("cannot map the shared memory {}", system::describe(id)))
    }

    pub fn address(&self) -> usize {
        self.0.start() as usize + HEADER
    }

    /// Prepares for one more process to open the segment. On Unix, the caller must duplicate the
    /// descriptor for it.
    pub fn export(&self) -> SegmentId {
        self.0.export()
    }
}

impl Mapping {
    fn count(&self) -> &AtomicI32 {
        // SAFETY: a mapping starts on a page, and holds at least the header.
        unsafe { AtomicI32::from_ptr(self.start().cast()) }
    }
}
