//! The arrays that a series uses. Each gets a number, by which two series can be compared.

use std::ops::Range;

use engine::Tensor;
use engine::pending::{Claim, Use};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::issued::Role;

/// A range of a storage that the series treats as one variable. Slots overlap only if neither is
/// written.
pub struct Slot {
    pub storage: u64,
    extent: Range<usize>,
    /// Whether one of the series' calls has made the storage.
    pub is_new: bool,
    pub is_written: bool,
    pub is_weight: bool,
}

impl Slot {
    pub fn bytes(&self) -> usize {
        self.extent.len()
    }
}

/// Where an operand lies: its slot, and how many elements into it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub slot: usize,
    pub offset: usize,
}

struct Claimed {
    claim: Claim,
    slots: SmallVec<[usize; 1]>,
    /// How many tensors over the storage belong to the series' deferred calls.
    own_tensors: usize,
}

#[derive(Default)]
pub struct Slots {
    pub all: Vec<Slot>,
    storages: FxHashMap<u64, Claimed>,
}

/// The operand overlaps a slot in a way that one variable cannot express.
pub struct Overlap;

impl Slots {
    /// The place of an operand, or `None` if it needs a new slot.
    pub fn find(&self, tensor: &Tensor, role: Role) -> Result<Option<Place>, Overlap> {
        let Some(claimed) = self.storages.get(&tensor.storage().id()) else { return Ok(None) };
        let (extent, mut found) = (tensor.extent(), None);
        for &slot in &claimed.slots {
            let Slot { extent: other, is_written, .. } = &self.all[slot];
            let lies_inside = other.start <= extent.start && extent.end <= other.end;
            if *other == extent || lies_inside && *is_written && !role.writes() {
                let offset = (extent.start - other.start) / tensor.dtype().size();
                found = Some(Place { slot, offset });
            } else if other.start < extent.end
                && extent.start < other.end
                && (*is_written || role.writes())
            {
                return Err(Overlap);
            }
        }
        Ok(found)
    }

    /// Claims an operand. [`find`](Self::find) must have accepted it.
    pub fn add(&mut self, tensor: &Tensor, role: Role) -> Place {
        let (storage, found) = (tensor.storage().id(), self.find(tensor, role).ok().flatten());
        let new =
            || Claimed { claim: Claim::to_read(tensor), slots: SmallVec::new(), own_tensors: 0 };
        let claimed = self.storages.entry(storage).or_insert_with(new);
        let place = found.unwrap_or_else(|| {
            let (extent, is_new) = (tensor.extent(), role == Role::New);
            claimed.slots.push(self.all.len());
            self.all.push(Slot { storage, extent, is_new, is_written: false, is_weight: false });
            Place { slot: self.all.len() - 1, offset: 0 }
        });
        let slot = &mut self.all[place.slot];
        slot.is_weight |= role == Role::Weight;
        if role.writes() {
            slot.is_written = true;
            claimed.claim.write(tensor.storage());
        }
        place
    }

    /// Replaces an operand of a deferred call by an alias, which [`is_kept`](Self::is_kept) discounts.
    pub fn hold(&mut self, tensor: &mut Tensor) {
        if let Some(claimed) = self.storages.get_mut(&tensor.storage().id()) {
            *tensor = tensor.alias();
            claimed.own_tensors += 1;
        }
    }

    /// Notes that the deferred calls are gone.
    pub fn let_go(&mut self) {
        self.storages.values_mut().for_each(|claimed| claimed.own_tensors = 0);
    }

    /// Whether anything but the series can still read the slot.
    pub fn is_kept(&self, slot: &Slot) -> bool {
        let Claimed { claim, own_tensors, .. } = &self.storages[&slot.storage];
        claim.tensors() > *own_tensors
    }

    /// The stamp of a slot that has been used as a weight, and is not written.
    pub fn weight_stamp(&self, slot: &Slot) -> Option<[u64; 2]> {
        let is_candidate = slot.is_weight && !slot.is_written;
        is_candidate.then(|| self.storages[&slot.storage].claim.stamp())?
    }

    /// Whether these claims must come before a use.
    pub fn block(&self, (storage, writes): Use) -> bool {
        self.storages.get(&storage.id()).is_some_and(|claimed| claimed.claim.blocks(writes))
    }

    /// Whether another series' claim must come before a use.
    pub fn another_blocks(&self, (storage, writes): Use) -> bool {
        Claim::another_blocks(None, storage, writes) && {
            let own = self.storages.get(&storage.id()).map(|claimed| &claimed.claim);
            Claim::another_blocks(own, storage, writes)
        }
    }

    pub fn clear(&mut self) {
        self.all.clear();
        self.storages.clear();
    }
}
