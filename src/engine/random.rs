//! The state of each context's random generator.
//!
//! Numbers come from Philox, a pure function of a seed and a counter, so the state is only those
//! two, and every device produces the same stream from them.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex};

use super::fault::Marks;
use crate::base::Context;
use crate::base::sync::lock;

/// Selects the random numbers of one run of a plan.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ticket {
    pub seed: u64,
    pub run: u64,
}

struct Generator {
    context: Context,
    last: Ticket,
    marks: Arc<Marks>,
}

struct Generators {
    /// The seed of contexts that have none of their own.
    common_seed: Option<u32>,
    all: Vec<Generator>,
}

static GENERATORS: Mutex<Generators> =
    Mutex::new(Generators { common_seed: None, all: Vec::new() });

impl Generator {
    fn new(context: Context, seed: u64) -> Self {
        Self { context, last: Ticket { seed, run: 0 }, marks: Arc::default() }
    }
}

/// Seeds every context. Contexts with different ids then draw different numbers.
pub fn seed_all(seed: u32) {
    *lock(&GENERATORS) = Generators { common_seed: Some(seed), all: Vec::new() };
}

/// Seeds one context. Contexts seeded alike draw the same numbers.
pub fn seed(context: Context, seed: u32) {
    let all = &mut lock(&GENERATORS).all;
    all.retain(|generator| generator.context != context);
    all.push(Generator::new(context, seed.into()));
}

/// Advances the context's generator, and gives its marks too: like an array that is written, it
/// carries deferred errors from one sampler to the next.
pub(super) fn draw(context: Context) -> (Ticket, Arc<Marks>) {
    let Generators { common_seed, all } = &mut *lock(&GENERATORS);
    let index =
        all.iter().position(|generator| generator.context == context).unwrap_or_else(|| {
            let seed = *common_seed.get_or_insert_with(|| RandomState::new().hash_one(0) as u32);
            let id = u64::from(context.codes().1 as u32);
            all.push(Generator::new(context, id << 32 | u64::from(seed)));
            all.len() - 1
        });
    all[index].last.run += 1;
    (all[index].last, all[index].marks.clone())
}
