//! The log of a thread's latest calls, and the rules for where one series ends and the next begins.
//!
//! A series can recur only if it ends at the same place each time. Most end when a result is read. In
//! a loop that reads nothing, one ends before the first call that repeats an earlier one.

use std::hash::{BuildHasher, Hash, Hasher};

use base::{Context, Device};
use engine::Storage;
use engine::random::RngOffset;
use rustc_hash::{FxBuildHasher, FxHashSet, FxHasher};
use smallvec::SmallVec;

use super::issued::{Issued, Role};
use super::slots::{Place, Slots};

const MOST_CALLS: usize = 4096;
/// In a loop such as `x = f(x)` no call repeats another's operands. After this many calls without
/// weights, a series ends where its first function comes round again.
const MOST_WITHOUT_WEIGHTS: usize = 32;
/// A series keeps its inputs alive. It takes at most this many bytes of arrays that were made while
/// it went on, which is how a loop that loads data would pile them up.
const MOST_FRESH_BYTES: usize = 16 << 20;

pub type Places = SmallVec<[Place; 6]>;

#[derive(Default)]
pub struct Series {
    pub slots: Slots,
    /// The functions and the places of their operands. Series with equal keys have equal graphs.
    pub key: Vec<u64>,
    /// For each call, a hash of the key up to its end.
    pub prefixes: Vec<u64>,
    /// The size of the calls' new arrays and weights, which is the traffic that a plan may save.
    pub bytes: usize,
    first: Option<First>,
    /// The draw that follows the latest one.
    next_draw: Option<RngOffset>,
    fresh_bytes: usize,
    /// How many of the latest calls had no weights.
    without_weights: usize,
    signatures: FxHashSet<u64>,
}

/// How the series began.
struct First {
    context: Context,
    function: u64,
    /// Storages with this id or a higher one were made later.
    storage: u64,
}

/// How a call relates to the series so far.
struct Examined {
    /// A call with the same signature repeats this one. A layer is known by its function and its
    /// weights, and any other call by its function and all its operands.
    signature: u64,
    /// Whether an operand after the first comes from outside the series.
    has_weights: bool,
    /// Whether it uses something that the series has made.
    continues: bool,
    fresh_bytes: usize,
}

impl Series {
    pub fn is_empty(&self) -> bool {
        self.prefixes.is_empty()
    }

    pub fn is_on_gpu(&self) -> bool {
        self.first.as_ref().is_some_and(|first| first.context.device() != Device::Cpu)
    }

    /// Logs a call and claims its operands, unless the series has to end before it.
    pub fn add(&mut self, call: &Issued) -> Option<Places> {
        let fits = |it: &Examined| !self.ends_before(call, it) && !overlaps_itself(call);
        let Examined { signature, has_weights, fresh_bytes, .. } =
            self.examine(call).filter(fits)?;
        let (context, function) = (call.context, call.function.serial);
        self.first.get_or_insert_with(|| First { context, function, storage: Storage::next_id() });
        self.signatures.insert(signature);
        self.fresh_bytes += fresh_bytes;
        self.without_weights = if has_weights { 0 } else { self.without_weights + 1 };
        if let Some(draw) = &call.draw {
            self.next_draw = Some(RngOffset { offset: draw.rng.offset + 1, ..draw.rng });
        }

        let start = self.key.len();
        self.key.extend([function, call.requests.len() as u64]);
        self.key.extend(call.requests.iter().map(|&request| request as u64));
        if call.function.traits().is_clamp {
            self.key.extend(call.scalars.iter().map(|bound| bound.to_f64().to_bits()));
        }
        let mut places = Places::new();
        for (tensor, role) in &call.operands {
            let place = self.slots.add(tensor, *role);
            self.key.extend([(place.slot as u64) << 8 | *role as u64, place.offset as u64]);
            places.push(place);
            if matches!(role, Role::New | Role::Weight) {
                self.bytes = self.bytes.saturating_add(tensor.ty().bytes());
            }
        }
        self.prefixes.push(FxBuildHasher.hash_one((self.prefixes.last(), &self.key[start..])));
        Some(places)
    }

    /// Returns `None` if an operand overlaps a slot.
    fn examine(&self, call: &Issued) -> Option<Examined> {
        let (mut by_weights, mut by_operands) = (None::<FxHasher>, FxHasher::default());
        let (mut fresh_bytes, mut continues) = (0, false);
        for (position, (tensor, role)) in call.operands.iter().enumerate() {
            if *role == Role::New {
                continue;
            }
            let place = self.slots.find(tensor, *role).ok()?;
            let identity = (tensor.storage().id(), tensor.extent().start);
            identity.hash(&mut by_operands);
            let is_made_here = place.is_some_and(|place| self.slots.all[place.slot].is_new);
            continues |= is_made_here;
            if position > 0 && !is_made_here {
                identity.hash(by_weights.get_or_insert_default());
            }
            if place.is_none() && self.first.as_ref().is_some_and(|it| identity.0 >= it.storage) {
                fresh_bytes += tensor.ty().bytes();
            }
        }
        let has_weights = by_weights.is_some();
        let operands = by_weights.unwrap_or(by_operands).finish();
        let signature = FxBuildHasher.hash_one((call.function.serial, operands));
        Some(Examined { signature, has_weights, continues, fresh_bytes })
    }

    fn ends_before(&self, call: &Issued, examined: &Examined) -> bool {
        let Some(first) = &self.first else { return false };
        let comes_round = first.function == call.function.serial
            && !examined.has_weights
            && (!examined.continues || self.without_weights >= MOST_WITHOUT_WEIGHTS);
        comes_round
            || self.signatures.contains(&examined.signature)
            || first.context != call.context
            || self.prefixes.len() >= MOST_CALLS
            || self.fresh_bytes + examined.fresh_bytes > MOST_FRESH_BYTES
            || call.draw.as_ref().zip(self.next_draw).is_some_and(|(it, next)| it.rng != next)
    }

    /// Gives up the claims, and starts a new series.
    pub fn clear(&mut self) {
        self.slots.clear();
        self.key.clear();
        self.prefixes.clear();
        self.signatures.clear();
        (self.first, self.next_draw) = (None, None);
        (self.bytes, self.fresh_bytes, self.without_weights) = (0, 0, 0);
    }
}

/// Whether the call writes to a part of another of its operands, or twice to one.
fn overlaps_itself(call: &Issued) -> bool {
    let operands = call.operands.iter().enumerate();
    let mut written = operands.filter(|(_, (_, role))| role.writes() && *role != Role::New);
    written.any(|(position, (to, _))| {
        let mut earlier = call.operands[..position].iter();
        earlier.any(|(other, role)| {
            other.storage().id() == to.storage().id()
                && to.overlaps(other)
                && (role.writes() || !to.coincides_with(other))
        })
    })
}
