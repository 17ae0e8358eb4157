//! Radix sort, from the least significant digit. Threads share each pass evenly, whatever the keys.

use std::ops::Range;
use std::slice::IterMut;

use engine::parallel;

use super::entry::Entry;

/// The widest digit for which a line of every bucket stays in the second-level cache.
const DIGIT_BITS: u32 = 11;

fn passes(key_bits: u32) -> u32 {
    key_bits.div_ceil(DIGIT_BITS)
}

/// The most bits that take no more passes than these do.
pub fn in_whole_passes(key_bits: u32) -> u32 {
    passes(key_bits) * DIGIT_BITS
}

/// Sorts stably by a range of bits. Returns the buffer that holds the result, and then the other.
pub fn sort<'a>(
    mut entries: &'a mut [u64], mut spare: &'a mut [u64], bits: Range<u32>, threads: usize,
) -> [&'a mut [u64]; 2] {
    let key_bits = bits.end - bits.start;
    let width = key_bits.div_ceil(passes(key_bits).max(1)).max(1);
    for shift in bits.step_by(width as usize) {
        distribute(entries, spare, 1 << width, move |entry| (entry >> shift).low(width), threads);
        std::mem::swap(&mut entries, &mut spare);
    }
    [entries, spare]
}

/// Copies the entries in the order of their buckets, and otherwise in their own order.
fn distribute(
    from: &[u64], mut to: &mut [u64], buckets: usize, bucket: impl Fn(u64) -> usize + Copy + Sync,
    threads: usize,
) {
    let shares = from.chunks(from.len().div_ceil(threads));
    let mut counts = vec![vec![0usize; buckets]; shares.len()];
    parallel::in_shares(threads, shares.clone().zip(&mut counts), move |(share, counts)| {
        share.iter().for_each(|&entry| counts[bucket(entry)] += 1);
    });
    // For each share, its own part of each bucket.
    let mut places: Vec<Vec<IterMut<u64>>> =
        counts.iter().map(|_| Vec::with_capacity(buckets)).collect();
    for index in 0..buckets {
        for (places, counts) in places.iter_mut().zip(&counts) {
            places.push(to.split_off_mut(..counts[index]).unwrap_or_default().iter_mut());
        }
    }
    parallel::in_shares(threads, shares.zip(places), move |(share, mut places)| {
        for &entry in share {
            *places[bucket(entry)].next().expect("it has been counted") = entry;
        }
    });
}
