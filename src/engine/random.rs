//! The state of each context's random generator.
//!
//! Numbers come from Philox, a pure function of a seed and a counter, so the state is only those
//! two, and every device produces the same stream from them.

use std::hash::{BuildHasher, RandomState};
use std::sync::Mutex;

use crate::base::Context;
use crate::base::sync::lock;

/// Selects the random numbers of one run of a plan.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ticket {
    pub seed: u64,
    pub run: u64,
}

struct Generators {
    /// The seed of contexts that have none of their own.
    common_seed: Option<u32>,
    states: Vec<(Context, Ticket)>,
}

static GENERATORS: Mutex<Generators> =
    Mutex::new(Generators { common_seed: None, states: Vec::new() });

/// Seeds every context. Contexts with different ids then draw different numbers.
pub fn seed_all(seed: u32) {
    *lock(&GENERATORS) = Generators { common_seed: Some(seed), states: Vec::new() };
}

/// Seeds one context. Contexts seeded alike draw the same numbers.
pub fn seed(context: Context, seed: u32) {
    let states = &mut lock(&GENERATORS).states;
    states.retain(|(known, _)| *known != context);
    states.push((context, Ticket { seed: seed.into(), run: 0 }));
}

pub fn next_ticket(context: Context) -> Ticket {
    let Generators { common_seed, states } = &mut *lock(&GENERATORS);
    let index = states.iter().position(|(known, _)| *known == context).unwrap_or_else(|| {
        let seed = *common_seed.get_or_insert_with(|| RandomState::new().hash_one(0) as u32);
        let id = u64::from(context.codes().1 as u32);
        states.push((context, Ticket { seed: id << 32 | u64::from(seed), run: 0 }));
        states.len() - 1
    });
    let state = &mut states[index].1;
    state.run += 1;
    *state
}
