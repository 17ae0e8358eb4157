//! Shared memory on Windows, which another process opens by its name.
//!
//! Windows frees a segment with its last handle, but the frontend frees an array as soon as it has
//! sent it. So the header counts the exports that nobody has opened yet, and their sender keeps a
//! handle until there are none.

use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicI32, AtomicU64};
use std::sync::{Arc, Mutex};

use windows_sys::Win32::Foundation::{ERROR_ALREADY_EXISTS, HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::System::Memory::{
    CreateFileMappingW, FILE_MAP_WRITE, MEMORY_MAPPED_VIEW_ADDRESS, MapViewOfFile,
    OpenFileMappingW, PAGE_READWRITE, UnmapViewOfFile,
};

use super::SegmentId;
use crate::Result;
use crate::sync::lock;

/// The segments that this process has exported, and that may not have been opened yet.
static SENT: Mutex<Vec<Mapping>> = Mutex::new(Vec::new());

#[derive(Clone)]
pub struct Mapping(Arc<View>);

struct View {
    id: SegmentId,
    start: usize,
    /// It keeps the name in being.
    _handle: OwnedHandle,
}

impl Mapping {
    pub fn new(size: usize) -> Result<Self> {
        static SERIAL: AtomicI32 = AtomicI32::new(0);
        release_received();
        let (high, low) = ((size >> 32) as u32, size as u32);
        loop {
            let number = SERIAL.fetch_add(1, Relaxed) & i32::MAX;
            let id = SegmentId { process: std::process::id() as _, number };
            let (name, file, security) = (name(id), INVALID_HANDLE_VALUE, std::ptr::null());
            // SAFETY: the name ends with a NUL, and the new handle is ours alone.
            let handle = unsafe {
                own(CreateFileMappingW(file, security, PAGE_READWRITE, high, low, name.as_ptr()))?
            };
            // A segment can outlive its process, whose id may then have become ours.
            if io::Error::last_os_error().raw_os_error() != Some(ERROR_ALREADY_EXISTS as _) {
                let mapping = Self::of(id, handle)?;
                mapping.size().store(size as u64, SeqCst);
                return Ok(mapping);
            }
        }
    }

    pub unsafe fn open(id: SegmentId, check_size: impl Fn(usize) -> Result<()>) -> Result<Self> {
        let name = name(id);
        // SAFETY: the name ends with a NUL, and the new handle is ours alone.
        let handle = unsafe { own(OpenFileMappingW(FILE_MAP_WRITE, 0, name.as_ptr()))? };
        let mapping = Self::of(id, handle)?;
        check_size(mapping.size().load(SeqCst) as usize)?;
        let _ = mapping.count().fetch_update(SeqCst, SeqCst, |sent| (sent > 0).then(|| sent - 1));
        release_received();
        Ok(mapping)
    }

    fn of(id: SegmentId, handle: OwnedHandle) -> io::Result<Self> {
        // SAFETY: the handle is that of a mapping.
        let view = unsafe { MapViewOfFile(handle.as_raw_handle(), FILE_MAP_WRITE, 0, 0, 0) };
        match view.Value as usize {
            0 => Err(io::Error::last_os_error()),
            start => Ok(Self(Arc::new(View { id, start, _handle: handle }))),
        }
    }

    pub fn start(&self) -> *mut u8 {
        self.0.start as *mut u8
    }

    /// The second half of the header. Windows itself knows the size only in pages.
    fn size(&self) -> &AtomicU64 {
        // SAFETY: a mapping starts on a page, and holds at least the header.
        unsafe { AtomicU64::from_ptr(self.start().cast::<u64>().add(1)) }
    }

    pub fn export(&self) -> SegmentId {
        self.count().fetch_add(1, SeqCst);
        lock(&SENT).push(self.clone());
        release_received();
        self.0.id
    }
}

impl Drop for View {
    fn drop(&mut self) {
        // SAFETY: `MapViewOfFile` gave the address, and no array is left over it.
        unsafe { UnmapViewOfFile(MEMORY_MAPPED_VIEW_ADDRESS { Value: self.start as *mut _ }) };
    }
}

fn release_received() {
    lock(&SENT).retain(|mapping| mapping.count().load(SeqCst) > 0);
}

/// Takes what a call has just returned: a handle that nothing else will close, or NULL.
unsafe fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    // SAFETY: by the contract above.
    let handle = unsafe { HandleOrNull::from_raw_handle(handle) };
    handle.try_into().map_err(|_| io::Error::last_os_error())
}

fn name(id: SegmentId) -> Vec<u16> {
    format!("Local\\mxrs-{}-{}\0", id.process, id.number).encode_utf16().collect()
}

pub fn describe(id: SegmentId) -> String {
    format!("{} of process {}", id.number, id.process)
}
