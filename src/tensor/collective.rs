//! Summing tensors that lie on different GPUs, with NCCL.

use super::Tensor;
use crate::base::{Context, Device, Result, ensure};
use crate::engine::gpu::nccl::{self, Communicator, Terms};
use crate::engine::gpu::{Event, Stream};
use crate::engine::{Access, Address, Memory};

/// Tensors travel together until they come to this many bytes.
const BUCKET_BYTES: usize = 4 << 20;
/// What NCCL's widest loads need.
const ALIGNMENT: usize = 256;

impl Tensor {
    fn terms(&self, to: Address) -> Terms {
        Terms { from: self.address(), to, count: self.count(), dtype: self.dtype() }
    }

    /// The sum, on the first GPU, of one tensor on each member's. They are of one float type.
    pub fn reduced(terms: &[Tensor], members: &mut [Communicator]) -> Result<Self> {
        let first = &terms[0];
        let devices = members.iter().map(|member| Device::Gpu(member.gpu.id));
        ensure!(
            terms.iter().map(Self::device).eq(devices)
                && terms.iter().all(|term| term.ty() == first.ty()),
            "internal error: the terms do not fit NCCL's GPUs"
        );
        let sum = Self::new(first.context(), first.ty().clone())?;
        let access = Access::new(terms.iter().map(Self::storage), [sum.storage()]);
        if !access.inherit_faults() {
            // SAFETY: the types and devices have been checked, the access is held, and compute
            // streams keep order with the arrays' other uses.
            let reduce = |(member, term): (&Communicator, &Self)| unsafe {
                member.reduce(term.terms(sum.address()))
            };
            nccl::together(|| members.iter().zip(terms).try_for_each(reduce))?;
            access.note_queued();
        }
        drop(access);
        Ok(sum)
    }
}

/// Sums this process's tensors with those of the others, on a stream of its own. So a tensor can
/// travel as soon as it is written, while the work that was queued after that goes on.
pub struct Ring {
    communicator: Communicator,
    stream: Stream,
    /// Where sums land, and its size. A block from the pool may still serve queued work.
    inbox: Option<(Memory, usize)>,
    /// After which it may be written.
    emptied: Event,
}

impl Ring {
    pub fn new(communicator: Communicator) -> Result<Self> {
        communicator.gpu.bind()?;
        let emptied = communicator.gpu.compute.mark()?;
        Ok(Self { communicator, stream: Stream::urgent()?, inbox: None, emptied })
    }

    /// Every process must give the same float types in the same order, the soonest written first.
    /// The host does not wait.
    pub fn sums(&mut self, terms: &[&Tensor]) -> Result<Vec<Tensor>> {
        let gpu = self.communicator.gpu;
        let context = Context::Gpu(gpu.id as _);
        let terms = terms.iter().map(|term| term.on(context)).collect::<Result<Vec<_>>>()?;
        let sums = terms.iter().map(|term| Tensor::new(context, term.ty().clone()));
        let sums = sums.collect::<Result<Vec<_>>>()?;
        let places = self.places_for(&terms)?;

        let access =
            Access::new(terms.iter().map(Tensor::storage), sums.iter().map(Tensor::storage));
        gpu.bind()?;
        let sent = self.send(&terms, &places);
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
        let (gpu, mut end) = (self.communicator.gpu, 0);
        let place = |term: &Tensor| {
            let start = end;
            end += term.ty().bytes().next_multiple_of(ALIGNMENT);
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

    /// The caller holds the access to the terms.
    fn send(&self, terms: &[Tensor], places: &[Address]) -> Result<()> {
        self.stream.follow(&self.emptied)?;
        let mut start = 0;
        for end in 1..=terms.len() {
            if places.get(end).is_some_and(|next| next - places[start] < BUCKET_BYTES) {
                continue;
            }
            let written = terms[start..end].iter().map(|term| term.storage().last_write()).max();
            self.stream.follow(&*self.communicator.gpu.event_after(written.unwrap_or(0))?)?;
            // SAFETY: the terms have been written by then, each place is as long as its term, and
            // the caller keeps the compute stream from both until this one has passed.
            let reduce = |at: usize| unsafe {
                self.communicator.all_reduce(terms[at].terms(places[at]), &self.stream)
            };
            nccl::together(|| (start..end).try_for_each(reduce))?;
            start = end;
        }
        Ok(())
    }
}
