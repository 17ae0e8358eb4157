//! Decides, when a series ends, what its plan has to store and whether it should have one.

use super::history::History;
use super::queue::Deferred;
use super::series::Series;
use super::slots::{Place, Slot};

/// A plan holds all its inputs and outputs while it runs, though single calls would free some of them
/// on the way. Beyond the largest, those may take this many bytes.
const MOST_HELD_BYTES: usize = 16 << 20;

/// What becomes of a slot, besides what the series' calls do with it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Fate {
    Nothing,
    /// Its last value is stored.
    Stored,
    /// It is a weight that has not changed lately, so what depends on it alone is kept.
    Prepared,
}

/// The fate of each slot, or `None` if the calls had better run one by one.
pub fn fates(series: &Series, calls: &[Deferred], history: &History) -> Option<Vec<Fate>> {
    let slots = &series.slots;
    let fate = |slot| match history.is_unchanged_weight(series, slot) {
        true => Fate::Prepared,
        false if slot.is_written && slots.is_kept(slot) => Fate::Stored,
        false => Fate::Nothing,
    };
    let mut fates: Vec<_> = slots.all.iter().map(fate).collect();
    store_unused(calls, &mut fates);

    let (mut held, mut largest, mut made, mut stored) = (0, 0, 0, 0);
    for (slot, &fate) in slots.all.iter().zip(&fates) {
        let bytes_if = |is_so: bool| if is_so { Slot::bytes(slot) } else { 0 };
        let is_held = (!slot.is_new || fate == Fate::Stored) && !slots.is_kept(slot);
        (held, largest) = (held + bytes_if(is_held), largest.max(bytes_if(is_held)));
        made += bytes_if(slot.is_new);
        stored += bytes_if(slot.is_new && fate == Fate::Stored);
    }
    // A forward pass without its backward pass stores most of what it makes, so little can fuse.
    let stores_most = stored > MOST_HELD_BYTES && stored > made / 2 && calls.len() > 16;
    let gains = !stores_most && (calls.len() > 1 || fates.contains(&Fate::Prepared));
    (gains && held - largest <= MOST_HELD_BYTES).then_some(fates)
}

/// A call whose results have all been dropped is still computed, so that a loop which times a network
/// and ignores its output measures the real work.
fn store_unused(calls: &[Deferred], fates: &mut [Fate]) {
    let mut is_read = vec![false; fates.len()];
    for Deferred { call, places } in calls.iter().rev() {
        let (inputs, outputs) = places.split_at(call.inputs());
        let is_used = |place: &Place| is_read[place.slot] || fates[place.slot] == Fate::Stored;
        if let Some(first) = outputs.first().filter(|_| !outputs.iter().any(is_used)) {
            fates[first.slot] = Fate::Stored;
        }
        inputs.iter().for_each(|place| is_read[place.slot] = true);
    }
}
