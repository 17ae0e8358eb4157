//! Philox4x32-10, and the draws that take more than one uniform number.
//!
//! A draw is a pure function of its parameter and a seed, which keys a Philox stream for its
//! attempts. `kernels/variates.cuh` makes the same draws.

use std::f64::consts::{LN_2, TAU};

use base::math::{half_turn_sine, wide_log2};
use base::simd::Fma;

#[inline(always)]
pub fn philox(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..10 {
        let first = u64::from(counter[0]) * 0xD251_1F53;
        let second = u64::from(counter[2]) * 0xCD9E_8D57;
        counter = [
            (second >> 32) as u32 ^ counter[1] ^ key[0],
            second as u32,
            (first >> 32) as u32 ^ counter[3] ^ key[1],
            first as u32,
        ];
        key = [key[0].wrapping_add(0x9E37_79B9), key[1].wrapping_add(0xBB67_AE85)];
    }
    counter
}

/// The 128 bits at one position of a seed's stream.
#[inline(always)]
fn bits(seed: u64, position: u32) -> [u64; 2] {
    let [a, b, c, d] = words(seed, position);
    [u64::from(a) << 32 | u64::from(b), u64::from(c) << 32 | u64::from(d)]
}

#[inline(always)]
fn words(seed: u64, position: u32) -> [u32; 4] {
    philox([position, 0, 0, 0], [seed as u32, (seed >> 32) as u32])
}

/// Two uniform numbers on (0, 1).
#[inline(always)]
fn uniforms(seed: u64, position: u32) -> [f64; 2] {
    let uniform = |bits: u64| ((bits >> 12) as f64 + 0.5) / (1u64 << 52) as f64;
    let [first, second] = bits(seed, position);
    [uniform(first), uniform(second)]
}

/// An integer below `bound`. It scales a fraction of 128 bits, so no bias can be observed.
#[inline(always)]
pub fn below(bound: u64, seed: u64) -> u64 {
    // Long multiplication in digits of 32 bits, since vector instructions have no wider product.
    const DIGIT: u64 = u32::MAX as u64;
    let (words, mut carry) = (words(seed, 0), 0);
    for place in [3, 2, 1, 0] {
        let word = u64::from(words[place]);
        let low = word * (bound & DIGIT) + (carry & DIGIT);
        carry = word * (bound >> 32) + (carry >> 32) + (low >> 32);
    }
    carry
}

/// A gamma variate of scale 1, by the method of Marsaglia and Tsang (2000).
pub fn gamma(shape: f64, seed: u64) -> f64 {
    if !(shape > 0.0 && shape.is_finite()) {
        return if shape < 0.0 { f64::NAN } else { shape };
    }
    let d = if shape < 1.0 { shape + 1.0 } else { shape } - 1.0 / 3.0;
    let mut position = 0;
    loop {
        let ([radius, angle], [test, boost]) =
            (uniforms(seed, position), uniforms(seed, position + 1));
        let normal = (-2.0 * radius.ln()).sqrt() * (TAU * angle).cos();
        let root = 1.0 + normal / (9.0 * d).sqrt();
        let v = root * root * root;
        if v > 0.0 && test.ln() < normal * normal / 2.0 + d * (1.0 - v + v.ln()) {
            return d * v * if shape < 1.0 { boost.powf(1.0 / shape) } else { 1.0 };
        }
        position += 2;
    }
}

/// The first attempt of [`gamma`], to twelve digits and without branches. It is NaN if that attempt
/// is not clearly accepted, or if the shape is below 1.
#[inline(always)]
pub fn quick_gamma(shape: f64, seed: u64, fma: Fma) -> f64 {
    let ([radius, angle], [test, _]) = (uniforms(seed, 0), uniforms(seed, 1));
    let cosine = half_turn_sine(fma, (2.0 * angle - 1.0).abs() - 0.5);
    let normal = (-2.0 * LN_2 * wide_log2(fma, radius)).sqrt() * cosine;
    let d = shape - 1.0 / 3.0;
    let root = 1.0 + normal / (9.0 * d).sqrt();
    let v = root * root * root;
    let limit = normal * normal / 2.0 + d * (1.0 - v + LN_2 * wide_log2(fma, v));
    let is_accepted = LN_2 * wide_log2(fma, test) < limit - 1e-12 * d - 1e-10;
    if is_accepted & (root > 0.125) & (shape >= 1.0) { d * v } else { f64::NAN }
}

/// A Poisson variate: by inversion for small means, else by transformed rejection (Hörmann 1993).
pub fn poisson(mean: f64, seed: u64) -> f64 {
    if !(mean > 0.0 && mean.is_finite()) {
        return if mean < 0.0 { f64::NAN } else { mean };
    }
    if mean < 10.0 {
        let (mut count, mut mass, mut rest) = (0.0, (-mean).exp(), uniforms(seed, 0)[0]);
        // Rounding may leave the masses' total just short of 1.
        while rest > mass && mass > 1e-18 {
            rest -= mass;
            count += 1.0;
            mass *= mean / count;
        }
        return count;
    }
    let b = 0.931 + 2.53 * mean.sqrt();
    let a = 0.02483 * b - 0.059;
    let mut position = 0;
    loop {
        let [u, v] = uniforms(seed, position);
        let margin = u.min(1.0 - u);
        let count = ((2.0 * a / margin + b) * (u - 0.5) + mean + 0.43).floor();
        if margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2.0) {
            return count;
        }
        let height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
        if count >= 0.0 && height.ln() <= count * mean.ln() - mean - libm::lgamma(count + 1.0) {
            return count;
        }
        position += 1;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_quick_gamma_variate_is_the_plain_one_or_nan() {
        for (shape, fused) in [(1.0, true), (2.5, false), (9.0, true), (1e6, false)] {
            let quick = |seed| (seed, super::quick_gamma(shape, seed, super::Fma(fused)));
            let accepted: Vec<_> = (0..50_000).map(quick).filter(|(_, x)| !x.is_nan()).collect();
            assert!(accepted.len() > 45_000);
            for (seed, x) in accepted {
                assert!((x / super::gamma(shape, seed) - 1.0).abs() < 1e-12, "{shape}, {seed}");
            }
        }
        for shape in [0.0, 0.9, -1.0, f64::INFINITY, f64::NAN] {
            assert!(
                (0..100).all(|seed| super::quick_gamma(shape, seed, super::Fma(true)).is_nan())
            );
        }
    }

    #[test]
    fn a_bounded_integer_is_the_whole_part_of_the_scaled_fraction() {
        for (seed, bound) in (0..2000).zip([1, 7, 1 << 32, (1 << 40) + 5, u64::MAX].iter().cycle())
        {
            let [high, low] = super::bits(seed, 0).map(|it| u128::from(it) * u128::from(*bound));
            assert_eq!(super::below(*bound, seed), ((high + (low >> 64)) >> 64) as u64);
        }
    }

    /// The known-answer vectors published with the algorithm (Salmon and others, 2011).
    #[test]
    fn philox_gives_the_published_answers() {
        assert_eq!(
            super::philox([0; 4], [0; 2]),
            [0x6627_E8D5, 0xE169_C58D, 0xBC57_AC4C, 0x9B00_DBD8]
        );
        assert_eq!(
            super::philox([!0; 4], [!0; 2]),
            [0x408F_276D, 0x41C8_3B0E, 0xA20B_C7C6, 0x6D54_51FD]
        );
    }
}
