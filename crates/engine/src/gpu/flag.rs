//! Words of host memory that a kernel can write, and the host can read without waiting.

use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use base::sync::lock;
use base::{Result, err};
use cudarc::driver::sys;

use super::{Gpu, query};
use crate::{Address, nvidia};

const WORDS_PER_PAGE: usize = 1024;

pub(super) type IdleFlags = Mutex<Vec<&'static AtomicU32>>;

/// A word that a kernel writes and the host reads. Drop it only after that kernel has run.
pub struct Flag {
    gpu: &'static Gpu,
    word: &'static AtomicU32,
}

impl Gpu {
    /// A new flag, whose value is 0.
    pub fn flag(&'static self) -> Result<Flag> {
        let mut idle = lock(&self.flags);
        if idle.is_empty() {
            self.bind()?;
            // SAFETY: the page is never freed, and it is zeroed before it is seen as atomics.
            idle.extend(unsafe {
                let (bytes, mapped) = (4 * WORDS_PER_PAGE, sys::CU_MEMHOSTALLOC_DEVICEMAP);
                let pin = |page| nvidia!(sys::cuMemHostAlloc(page, bytes, mapped));
                let page = query(ptr::null_mut(), "pin memory", pin)?.cast::<AtomicU32>();
                page.write_bytes(0, WORDS_PER_PAGE);
                std::slice::from_raw_parts(page, WORDS_PER_PAGE)
            });
        }
        let word = idle.pop().ok_or_else(|| err!("no flag is free"))?;
        word.store(0, Ordering::Release);
        Ok(Flag { gpu: self, word })
    }
}

impl Flag {
    pub fn address(&self) -> Address {
        self.word.as_ptr() as Address
    }

    pub fn read(&self) -> u32 {
        self.word.load(Ordering::Acquire)
    }
}

impl Drop for Flag {
    fn drop(&mut self) {
        lock(&self.gpu.flags).push(self.word);
    }
}
