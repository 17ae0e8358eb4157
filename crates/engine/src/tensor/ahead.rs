//! Uploads a batch before it is asked for, while the GPU still works on the one before.
//!
//! A training loop that reads its metric after each step would otherwise leave the GPU idle during each upload.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

use base::sync::lock;
use base::{Context, Device, Result};

use super::Tensor;
use crate::Access;
use crate::gpu::{self, Staged};

/// A shorter upload is over before the host has issued the work that follows it.
const WORTH_SENDING: usize = 1 << 20;

static SENT: Mutex<Vec<Weak<SentAhead>>> = Mutex::new(Vec::new());

/// A tensor's contents on a GPU. While this lives and the tensor is unchanged, they stand in for an upload.
pub struct SentAhead {
    /// It is dropped first, which ends the copy that reads the source.
    staged: Staged,
    source: Tensor,
    stamp: [u64; 2],
}

impl Tensor {
    /// For a large pinned tensor, the GPU that it was last copied to whole.
    pub fn uploaded_to(&self) -> Option<usize> {
        (self.storage().uploaded_to.load(Relaxed) as usize).checked_sub(1)
    }

    /// Starts an upload to a GPU, unless that fails.
    pub fn send_ahead(&self, gpu: usize) -> Option<Arc<SentAhead>> {
        let (gpu, stamp) = (gpu::get(gpu).ok()?, self.storage().stamp()?);
        let _access = Access::new([self.storage()], []).ok()?;
        // SAFETY: the source outlives the copy. If it is written meanwhile, its stamp changes.
        let staged = unsafe { gpu.stage(self.address(), self.ty().bytes()) }?;
        let sent = Arc::new(SentAhead { staged, source: self.clone(), stamp });
        let mut all = lock(&SENT);
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&sent));
        Some(sent)
    }

    /// Copies what was sent ahead of `source`, and tells whether there was any. The caller holds the access.
    pub(super) fn receive(&self, access: &Access, source: &Tensor) -> Result<bool> {
        let (Device::Gpu(id), Context::Pinned(_)) = (self.device(), source.context()) else {
            return Ok(false);
        };
        let storage = source.storage();
        if source.ty().bytes() != storage.bytes() || storage.bytes() < WORTH_SENDING {
            return Ok(false);
        }
        storage.uploaded_to.store(id as u32 + 1, Relaxed);
        let is_current = |sent: &Arc<SentAhead>| {
            sent.source.storage().stamp() == Some(sent.stamp)
                && (sent.source.storage().id(), sent.staged.gpu.id) == (storage.id(), id)
        };
        let Some(sent) = lock(&SENT).iter().filter_map(Weak::upgrade).find(is_current) else {
            return Ok(false);
        };
        // SAFETY: the tensor is as long as its source, and the access is held.
        unsafe { sent.staged.deliver(self.address(), storage.bytes())? };
        access.note_queued();
        Ok(true)
    }
}
