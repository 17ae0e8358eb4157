//! Random numbers for shuffling and augmenting. Each use has its own Philox stream, so results do
//! not depend on which thread draws them.

use std::f32::consts::TAU;

use ir::philox;

pub struct Random {
    key: [u32; 2],
    counter: [u32; 4],
}

impl Random {
    /// The stream that shuffles one pass over one part of the data.
    pub fn for_order(seed: i32, part: usize, pass: u32) -> Self {
        Self::for_example(seed, part, pass, u64::MAX)
    }

    /// The stream that augments the example at `place` in a pass.
    pub fn for_example(seed: i32, part: usize, pass: u32, place: u64) -> Self {
        Self {
            key: [seed as u32, part as u32],
            counter: [0, pass, place as u32, (place >> 32) as u32],
        }
    }

    fn bits(&mut self) -> u64 {
        self.counter[0] = self.counter[0].wrapping_add(1);
        let [high, low, ..] = philox(self.counter, self.key);
        u64::from(high) << 32 | u64::from(low)
    }

    /// A uniform integer from 0 to `most`, inclusive.
    pub fn up_to(&mut self, most: usize) -> usize {
        ((u128::from(self.bits()) * (most as u128 + 1)) >> 64) as usize
    }

    pub fn uniform(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * ((self.bits() >> 40) as f32 / (1 << 24) as f32)
    }

    /// A uniform number from `-reach` to `reach`.
    pub fn within(&mut self, reach: f32) -> f32 {
        self.uniform(-reach, reach)
    }

    pub fn chance(&mut self, probability: f32) -> bool {
        self.uniform(0.0, 1.0) < probability
    }

    pub fn normal(&mut self) -> f32 {
        (-2.0 * self.uniform(1.0, 0.0).ln()).sqrt() * self.uniform(0.0, TAU).cos()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.up_to(last));
        }
    }
}
