//! The state of each context's random generator.
//!
//! Numbers come from Philox, a pure function of a seed and a counter, so the state is only those
//! two, and every device produces the same stream from them.

use std::sync::{Arc, Mutex};

use base::Context;
use base::sync::lock;

use super::fault::Marks;

/// Selects the random numbers of one run of a plan.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RngOffset {
    pub seed: u64,
    pub offset: u64,
}

/// One step of a generator. It has the generator's fault marks too: like an array that is written,
/// a generator carries deferred errors from one sampler to the next.
#[derive(Clone)]
pub struct Draw {
    pub rng: RngOffset,
    pub(super) marks: Arc<Marks>,
}

impl Draw {
    /// Whether both draws are from one generator, with no seeding in between.
    pub fn has_the_seeding_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.marks, &other.marks)
    }
}

struct Generator {
    context: Context,
    last: RngOffset,
    marks: Arc<Marks>,
}

struct Generators {
    /// The seed of contexts that have none of their own. As in MXNet it starts at 0, so that
    /// unseeded runs repeat and unseeded workers start alike.
    common_seed: u32,
    all: Vec<Generator>,
}

static GENERATORS: Mutex<Generators> = Mutex::new(Generators { common_seed: 0, all: Vec::new() });

impl Generator {
    fn new(context: Context, seed: u64) -> Self {
        Self { context, last: RngOffset { seed, offset: 0 }, marks: Arc::default() }
    }
}

/// Seeds every context. Contexts with different ids then draw different numbers.
pub fn seed_all(seed: u32) {
    *lock(&GENERATORS) = Generators { common_seed: seed, all: Vec::new() };
}

/// Seeds one context. Contexts seeded alike draw the same numbers.
pub fn seed(context: Context, seed: u32) {
    let all = &mut lock(&GENERATORS).all;
    all.retain(|generator| generator.context != context);
    all.push(Generator::new(context, seed.into()));
}

/// Advances the context's generator.
pub fn draw(context: Context) -> Draw {
    let Generators { common_seed, all } = &mut *lock(&GENERATORS);
    let index =
        all.iter().position(|generator| generator.context == context).unwrap_or_else(|| {
            let id = u64::from(context.codes().1 as u32);
            all.push(Generator::new(context, id << 32 | u64::from(*common_seed)));
            all.len() - 1
        });
    all[index].last.offset += 1;
    Draw { rng: all[index].last, marks: all[index].marks.clone() }
}
