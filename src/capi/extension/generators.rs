//! The random generators that extensions draw from. They are C++ objects, which we lay out ourselves.

use std::sync::Mutex;

use base::sync::lock;
use base::{Context, DType, Device, Result, Type};
use engine::random::{self, Draw};
use engine::{Tensor, heap};
use ir::philox;

/// The numbers of generators that the interface promises.
const ON_HOST: usize = 1 << 10;
const ON_GPU: u32 = 1 << 15;
/// On Linux a `std::mt19937` is this many 64-bit words of state, and then the position of the next.
const TWISTER_WORDS: usize = 624;

/// The generators that no call is using.
static IDLE: Mutex<Vec<Generators>> = Mutex::new(Vec::new());

pub struct Generators {
    context: Context,
    /// The step of the context's own generator that seeded these.
    origin: Draw,
    twisters: Vec<u64>,
    philoxes: Option<Tensor>,
}

impl Generators {
    /// A context's generators, which start afresh whenever the context is seeded.
    pub fn take(context: Context) -> Result<Self> {
        let (draw, mut idle) = (random::draw(context), lock(&IDLE));
        idle.retain(|it| it.context != context || it.origin.has_the_seeding_of(&draw));
        let found = idle.iter().position(|it| it.context == context).map(|at| idle.swap_remove(at));
        drop(idle);
        found.map_or_else(|| Self::new(context, draw), Ok)
    }

    pub fn put_back(self) {
        lock(&IDLE).push(self);
    }

    fn new(context: Context, origin: Draw) -> Result<Self> {
        let halves = |word: u64| [word as u32, (word >> 32) as u32];
        let [low, high] = halves(origin.rng.offset);
        let [a, b, c, d] = philox([0, 0, low, high], halves(origin.rng.seed));

        let mut twisters = heap::zeros(ON_HOST * (TWISTER_WORDS + 1))?;
        for (generator, words) in (0..).zip(twisters.chunks_mut(TWISTER_WORDS + 1)) {
            for (block, words) in (0..).zip(words.chunks_exact_mut(4)) {
                words.copy_from_slice(&philox([block, generator, 0, 0], [a, b]).map(u64::from));
            }
        }
        // cuRAND's Philox state is a counter, its output, the key, and zeros up to 64 bytes.
        let state = |counter| [counter, philox(counter, [c, d]), [c, d, 0, 0], [0; 4]];
        let upload = || {
            let states: Vec<_> = (0..ON_GPU).map(|generator| state([0, 0, generator, 0])).collect();
            let bytes: &[u8] = bytemuck::cast_slice(&states);
            Tensor::from_bytes(context, Type::new(DType::U8, &[bytes.len()]), bytes)
        };
        let philoxes = (context.device() != Device::Cpu).then(upload).transpose()?;
        Ok(Self { context, origin, twisters, philoxes })
    }

    pub fn on_gpu(&self) -> Option<&Tensor> {
        self.philoxes.as_ref()
    }

    /// The addresses of the host's generators, and of the GPU's or 0.
    pub fn addresses(&mut self) -> [usize; 2] {
        [self.twisters.as_mut_ptr() as usize, self.on_gpu().map_or(0, Tensor::address)]
    }
}
