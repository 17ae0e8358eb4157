//! Copies between a GPU and the host or another GPU, none of which stalls the compute stream.
//!
//! Each function's contract is that both ranges are valid, and that the caller holds their locks.

use std::collections::VecDeque;

use base::sync::lock;
use base::{Result, env};
use cudarc::driver::sys;

use super::{Event, Gpu, Stream};
use crate::{Address, Memory, nvidia, parallel};

/// An upload of up to this size is queued from a copy of its bytes, so the host need not wait.
const ONLY_QUEUED: usize = 32 << 10;
/// How many small uploads share the event after which their copies are freed.
const SOURCES_PER_EVENT: usize = 32;
/// A longer upload from pageable memory goes through pinned memory, in pieces of this size.
const PIECE_BYTES: usize = 8 << 20;
/// The limits on the number and the total size of one device's staging blocks.
const STAGING_BLOCKS: usize = 32;
const STAGING_BYTES: usize = 1 << 30;

/// The blocks in which uploads land while the compute stream is busy. Earlier work may still use an
/// upload's destination, so the compute stream copies the block there in its turn.
#[derive(Default)]
pub(super) struct Staging {
    /// The staging blocks, least recently used first.
    blocks: Vec<Block>,
    /// The ordinals of the devices with which direct access has been asked for.
    peers: Vec<usize>,
}

struct Block {
    address: Address,
    size: usize,
    emptied: Event,
}

/// A staging block that an upload is filling, or has filled, while the host goes on.
pub struct Staged {
    pub gpu: &'static Gpu,
    address: Address,
    size: usize,
    filled: Event,
}

impl Staged {
    /// Queues a copy of the block's first bytes.
    ///
    /// # Safety
    /// See the module.
    pub unsafe fn deliver(&self, to: Address, bytes: usize) -> Result<()> {
        self.gpu.bind()?;
        self.gpu.compute.follow(&self.filled)?;
        // SAFETY: by the contract.
        unsafe { self.gpu.compute.copy(to, self.address, bytes) }
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        // A forked child leaves its parent's GPUs alone.
        let ended = super::get(self.gpu.id).and_then(Gpu::bind).and_then(|()| self.filled.wait());
        if let Ok(emptied) = ended.and_then(|()| self.gpu.compute.mark()) {
            let block = Block { address: self.address, size: self.size, emptied };
            lock(&self.gpu.staging).blocks.push(block);
        }
    }
}

/// The bytes of queued uploads, which the driver may read until it gets to them.
#[derive(Default)]
pub(super) struct Sources {
    latest: Vec<Vec<u8>>,
    /// Earlier batches of uploads, oldest first, each with the event after which it can be freed.
    earlier: VecDeque<(Event, Vec<Vec<u8>>)>,
}

impl Sources {
    fn keep(&mut self, source: Vec<u8>, stream: &Stream) -> Result<()> {
        self.latest.push(source);
        if self.latest.len() >= SOURCES_PER_EVENT {
            while self.earlier.front().is_some_and(|(passed, _)| passed.is_reached()) {
                self.earlier.pop_front();
            }
            self.earlier.push_back((stream.mark()?, std::mem::take(&mut self.latest)));
        }
        Ok(())
    }
}

impl Staging {
    pub fn drain(&mut self) -> Vec<(Address, usize)> {
        self.blocks.drain(..).map(|block| (block.address, block.size)).collect()
    }

    /// A block that the copy stream may write, if one can be had.
    fn take(&mut self, gpu: &Gpu, size: usize) -> Option<Address> {
        let held: usize = self.blocks.iter().map(|block| block.size).sum();
        let is_full = self.blocks.len() >= STAGING_BLOCKS || held + size > STAGING_BYTES;
        let oldest = self.blocks.iter().position(|block| block.size == size);
        if let Some(oldest) = oldest.filter(|&at| is_full || self.blocks[at].emptied.is_reached()) {
            gpu.copies.follow(&self.blocks[oldest].emptied).ok()?;
            return Some(self.blocks.remove(oldest).address);
        }
        if is_full {
            gpu.free(self.drain()).ok()?;
        }
        gpu.allocate_unpooled(size).ok()
    }
}

impl Gpu {
    /// Copies from the host to this GPU. The host's bytes have been read when this returns.
    ///
    /// # Safety
    /// See the module.
    pub unsafe fn upload(
        &self, to: Address, from: Address, bytes: usize, is_pinned: bool,
    ) -> Result<()> {
        self.bind()?;
        if bytes <= ONLY_QUEUED {
            // SAFETY: by the contract, and the copy is kept until the stream has passed.
            return unsafe {
                let source = std::slice::from_raw_parts(from as *const u8, bytes).to_vec();
                self.compute.copy(to, source.as_ptr() as Address, bytes)?;
                lock(&self.sources).keep(source, &self.compute)
            };
        }
        let (mut staging, size) = (lock(&self.staging), bytes.next_power_of_two());
        let is_worthwhile = size <= STAGING_BYTES && !self.compute.is_idle();
        let block = is_worthwhile.then(|| staging.take(self, size)).flatten();
        // SAFETY: by the contract, and a staging block is at least as long and ours alone.
        unsafe {
            let send = |stream: &Stream, to| match !is_pinned
                && bytes > PIECE_BYTES
                && parallel::threads() > 2
            {
                true => {
                    self.send_in_pieces(stream, to, std::slice::from_raw_parts(from as _, bytes))
                }
                false => stream.copy(to, from, bytes).and_then(|()| stream.synchronize()),
            };
            let Some(address) = block else {
                drop(staging);
                return send(&self.compute, to).and_then(|()| self.synchronize());
            };
            send(&self.copies, address)?;
            self.compute.copy(to, address, bytes)?;
            staging.blocks.push(Block { address, size, emptied: self.compute.mark()? });
        }
        Ok(())
    }

    /// Starts an upload into a staging block, if one can be had.
    ///
    /// # Safety
    /// The source must stay valid until the result is dropped.
    pub(crate) unsafe fn stage(&'static self, from: Address, bytes: usize) -> Option<Staged> {
        let size = Some(bytes.next_power_of_two()).filter(|&size| size <= STAGING_BYTES)?;
        let filled = self.bind().and_then(|()| self.copies.mark()).ok()?;
        let address = lock(&self.staging).take(self, size)?;
        let mut staged = Staged { gpu: self, address, size, filled };
        // SAFETY: by the contract, and the block is at least as long and ours alone.
        unsafe { self.copies.copy(address, from, bytes) }.ok()?;
        staged.filled = self.copies.mark().inspect_err(|_| _ = self.copies.synchronize()).ok()?;
        Some(staged)
    }

    /// The driver would copy pageable memory on one thread. Here several fill a pinned block, while the
    /// GPU reads the one before. It returns when the copy has finished.
    ///
    /// # Safety
    /// See the module.
    unsafe fn send_in_pieces(&self, stream: &Stream, to: Address, source: &[u8]) -> Result<()> {
        let (blocks, mut emptied) = (Memory::pinned(self.id, 2 * PIECE_BYTES)?, [None, None]);
        let send = |(index, piece): (usize, &[u8])| {
            let block = blocks.address() + index % 2 * PIECE_BYTES;
            emptied[index % 2].as_ref().map_or(Ok(()), Event::wait)?;
            // SAFETY: by the contract; the block is ours, and no copy is reading it.
            unsafe {
                let staged = std::slice::from_raw_parts_mut(block as *mut u8, piece.len());
                parallel::for_rows(staged, 4096, 256, |first, part| {
                    part.copy_from_slice(&piece[first * 4096..][..part.len()]);
                });
                stream.copy(to + index * PIECE_BYTES, block, piece.len())?;
            }
            stream.mark().map(|event| emptied[index % 2] = Some(event))
        };
        let sent = source.chunks(PIECE_BYTES).enumerate().try_for_each(send);
        stream.synchronize().and(sent)
    }

    /// Copies from this GPU to the host, and waits for the copy. The work that writes the source
    /// must have finished.
    ///
    /// # Safety
    /// See the module.
    pub unsafe fn download(&self, to: Address, from: Address, bytes: usize) -> Result<()> {
        self.bind()?;
        // SAFETY: by the contract.
        unsafe { self.copies.copy(to, from, bytes) }.and_then(|()| self.copies.synchronize())
    }

    /// Queues a copy from this or another GPU, in order with the work of both.
    ///
    /// # Safety
    /// See the module.
    pub unsafe fn fetch(
        &self, to: Address, source: &Gpu, from: Address, bytes: usize,
    ) -> Result<()> {
        source.bind()?;
        if source.id != self.id {
            let written = source.compute.mark()?;
            self.bind()?;
            self.reach(source);
            self.compute.follow(&written)?;
        }
        // SAFETY: by the contract; the source's stream does not reuse the range before the copy.
        unsafe { self.compute.copy(to, from, bytes)? };
        if source.id != self.id {
            let copied = self.compute.mark()?;
            source.bind()?;
            source.compute.follow(&copied)?;
        }
        Ok(())
    }

    /// Asks once for direct access to a peer. If that is refused, the driver copies through the
    /// host.
    fn reach(&self, peer: &Gpu) {
        let peers = &mut lock(&self.staging).peers;
        if peer.ordinal != self.ordinal && !peers.contains(&peer.ordinal) {
            peers.push(peer.ordinal);
            if env::flag("MXNET_ENABLE_GPU_P2P", true) {
                // SAFETY: this device is current, and the peer's context is retained.
                unsafe { nvidia!(sys::cuCtxEnablePeerAccess(peer.context as sys::CUcontext, 0)) };
            }
        }
    }
}
