//! Summing tensors that lie on different GPUs, with NCCL. Half types are summed as float32, since
//! NCCL would round after every term.

use std::time::Duration;

use base::{Context, Device, Result, Type, ensure};
use cuda::widen::widen_on;
use engine::gpu::nccl::{self, Communicator, Terms};
use engine::gpu::{Event, Gpu, Stream};
use engine::{Access, Address, Memory};
use tensor::Tensor;

use super::watchdog::Watchdog;

/// Tensors are sent in one NCCL group until they come to this many bytes.
const BUCKET_BYTES: usize = 4 << 20;
/// The alignment that NCCL's widest loads need.
const ALIGNMENT: usize = 256;

fn widened(term: &Tensor) -> Type {
    Type::new(term.dtype().widened(), term.shape())
}

/// Sums one tensor from each member's GPU onto the first GPU. The tensors have one type, of float32
/// or float64.
pub fn reduced(terms: &[Tensor], members: &mut [Communicator]) -> Result<Tensor> {
    let first = &terms[0];
    let devices = members.iter().map(|member| Device::Gpu(member.gpu.id));
    ensure!(
        terms.iter().map(Tensor::device).eq(devices)
            && terms.iter().all(|term| term.ty() == first.ty()),
        "internal error: the terms do not fit NCCL's GPUs"
    );
    let sum = Tensor::new(first.context(), first.ty().clone())?;
    let access = Access::new(terms.iter().map(Tensor::storage), [sum.storage()])?;
    if !access.inherit_faults() {
        let (to, count, dtype) = (sum.address(), sum.count(), sum.dtype());
        // SAFETY: the types and devices have been checked, the access is held, and compute streams
        // keep order with the arrays' other uses.
        let reduce = |(member, term): (&Communicator, &Tensor)| unsafe {
            member.reduce(Terms { from: term.address(), to, count, dtype })
        };
        nccl::together(|| members.iter().zip(terms).try_for_each(reduce))?;
        access.note_queued();
    }
    drop(access);
    Ok(sum)
}

/// Sums this process's tensors with those of the others, on a separate stream. So a tensor can be
/// sent as soon as it is written, while the work that was queued after it goes on.
pub struct Ring {
    gpu: &'static Gpu,
    watchdog: Watchdog,
    stream: Stream,
    /// The buffer that receives the sums, and its size. A new block from the pool may still be in
    /// use by queued work.
    inbox: Option<(Memory, usize)>,
    /// The event after which the inbox may be written.
    emptied: Event,
}

impl Ring {
    /// Starts the stream and its watchdog. A sum fails if it has not ended after `patience`.
    pub fn new(communicator: Communicator, patience: Duration) -> Result<Self> {
        let gpu = communicator.gpu;
        gpu.bind()?;
        let (stream, emptied) = (Stream::urgent()?, gpu.compute.mark()?);
        let watchdog = Watchdog::start(communicator, patience)?;
        Ok(Self { gpu, watchdog, stream, inbox: None, emptied })
    }

    /// Whether a sum has failed, after which no other can be made.
    pub fn is_broken(&self) -> bool {
        self.gpu.require_sound().is_err()
    }

    /// Queues the sums over all processes, without waiting for them. Every process must give the
    /// same float types in the same order, starting with the tensor that is written first. The sums
    /// have the widened dtypes.
    pub fn sums(&mut self, terms: &[&Tensor]) -> Result<Vec<Tensor>> {
        let gpu = self.gpu;
        let context = Context::Gpu(gpu.id as _);
        let terms = terms.iter().map(|term| term.on(context)).collect::<Result<Vec<_>>>()?;
        let sums = terms.iter().map(|term| Tensor::new(context, widened(term)));
        let sums = sums.collect::<Result<Vec<_>>>()?;
        let places = self.places_for(&terms)?;

        let access =
            Access::new(terms.iter().map(Tensor::storage), sums.iter().map(Tensor::storage))?;
        gpu.bind()?;
        let send = |communicator: &Communicator| self.send(communicator, &terms, &places);
        let sent = self.watchdog.watching(&self.stream, send);
        // Later work may overwrite the terms, even if only some were sent.
        gpu.compute.follow(&self.stream.mark()?).and(sent)?;
        for (sum, &place) in sums.iter().zip(&places) {
            // SAFETY: the place is as long as the sum, and is written again only once emptied.
            unsafe { gpu.compute.copy(sum.address(), place, sum.ty().bytes())? };
        }
        self.emptied = gpu.compute.mark()?;
        access.note_queued();
        drop(access);
        Ok(sums)
    }

    fn places_for(&mut self, terms: &[Tensor]) -> Result<Vec<Address>> {
        let (gpu, mut end) = (self.gpu, 0);
        let place = |term: &Tensor| {
            let start = end;
            end += widened(term).bytes().next_multiple_of(ALIGNMENT);
            start
        };
        let offsets: Vec<_> = terms.iter().map(place).collect();
        let inbox = match self.inbox.take().filter(|(_, size)| *size >= end) {
            Some(inbox) => inbox,
            None => {
                let memory = Memory::new(Device::Gpu(gpu.id), end)?;
                self.emptied = gpu.bind().and_then(|()| gpu.compute.mark())?;
                (memory, end)
            }
        };
        let start = self.inbox.insert(inbox).0.address();
        Ok(offsets.into_iter().map(|offset| start + offset).collect())
    }

    /// Queues the all-reduce of each term into its place. The caller holds the access to the terms.
    fn send(
        &self, communicator: &Communicator, terms: &[Tensor], places: &[Address],
    ) -> Result<()> {
        self.stream.follow(&self.emptied)?;
        let mut start = 0;
        for end in 1..=terms.len() {
            if places.get(end).is_some_and(|next| next - places[start] < BUCKET_BYTES) {
                continue;
            }
            let written = terms[start..end].iter().map(|term| term.storage().last_write()).max();
            self.stream.follow(&*self.gpu.event_after(written.unwrap_or(0))?)?;
            let mut bucket = Vec::new();
            for (term, &to) in terms[start..end].iter().zip(&places[start..end]) {
                let (mut from, dtype) = (term.address(), term.dtype().widened());
                if term.dtype().is_half() {
                    // SAFETY: as below.
                    unsafe { widen_on(self.gpu, &self.stream, term.ty(), from, to)? };
                    from = to;
                }
                bucket.push(Terms { from, to, count: term.count(), dtype });
            }
            // SAFETY: the terms have been written by then, each place is as long as its widened
            // term, and the caller keeps the compute stream from both until this one has passed.
            let reduce = |terms| unsafe { communicator.all_reduce(terms, &self.stream) };
            nccl::together(|| bucket.into_iter().try_for_each(reduce))?;
            start = end;
        }
        Ok(())
    }
}
