//! Loops over one row, in forms that the compiler vectorises for short rows as well as long ones.

use std::hint::{black_box, select_unpredictable};

use base::simd::keep_iterations_apart;

/// How many elements a step of these loops takes.
pub const LANES: usize = 8;
/// The same for rows that are long enough, so that 32-bit elements fill the widest vectors.
pub const WIDE: usize = 2 * LANES;

/// Combines each of the `targets` with the value at its position.
#[inline(always)]
pub fn combine<T: Copy, V: Copy>(targets: &mut [T], values: &[V], combine: impl Fn(T, V) -> T) {
    let (chunks, rest) = values[..targets.len()].as_chunks::<LANES>();
    let (target_chunks, target_rest) = targets.as_chunks_mut::<LANES>();
    for (targets, &values) in target_chunks.iter_mut().zip(chunks) {
        keep_iterations_apart();
        let mut results = *targets;
        for lane in 0..LANES {
            results[lane] = combine(results[lane], values[lane]);
        }
        *targets = results;
    }
    for (target, &value) in target_rest.iter_mut().zip(rest) {
        *target = combine(*target, value);
    }
}

/// Like [`combine`] for each of several rows in turn, with the targets in registers meanwhile.
#[inline(always)]
pub fn combine_rows<T: Copy, V: Copy>(
    targets: &mut [T], rows: &[V], combine: impl Fn(T, V) -> T + Copy,
) {
    let done = columns::<{ 4 * LANES }, T, V>(targets, 0, rows, combine);
    let done = columns::<LANES, T, V>(targets, done, rows, combine);
    columns::<1, T, V>(targets, done, rows, combine);
}

/// Combines whole chunks of `N` columns from `first` on, and returns the first column that is left.
#[inline(always)]
fn columns<const N: usize, T: Copy, V: Copy>(
    targets: &mut [T], mut first: usize, rows: &[V], combine: impl Fn(T, V) -> T,
) -> usize {
    let len = targets.len();
    for targets in targets[first..].as_chunks_mut::<N>().0 {
        let (mut results, mut at) = (*targets, first);
        while let Some(values) = rows.get(at..at + N) {
            keep_iterations_apart();
            for lane in 0..N {
                results[lane] = combine(results[lane], values[lane]);
            }
            at += len;
        }
        (*targets, first) = (results, first + N);
    }
    first
}

/// Reduces the terms of a row. Separate lanes let the loop vectorise, which a single running total
/// would forbid.
#[inline(always)]
pub fn fold<T: Copy, A: Copy>(
    row: &[T], neutral: A, term: impl Fn(T) -> A, combine: impl Fn(A, A) -> A,
) -> A {
    fold_pairs(
        [row, row],
        neutral,
        #[inline(always)]
        |x, _| term(x),
        combine,
    )
}

/// Like [`fold`] for each of many rows of `len`, which share the work of merging their lanes. `room`
/// must have `4 * WIDE` elements for each pair of rows, and holds the totals that are returned.
#[inline(always)]
pub fn fold_rows<'a, T: Copy, A: Copy>(
    rows: &[T], len: usize, room: &'a mut [A], neutral: A, term: impl Fn(T) -> A,
    combine: impl Fn(A, A) -> A,
) -> &'a [A] {
    let (count, mut width) = (rows.len() / len, len.min(WIDE));
    let (mut from, mut to) = room.split_at_mut(count.next_multiple_of(2) * WIDE);
    if len <= WIDE {
        from.iter_mut().zip(rows).for_each(|(total, &x)| *total = term(x));
    } else {
        for (row, totals) in rows.chunks_exact(len).zip(from.as_chunks_mut::<WIDE>().0) {
            // The last vector overlaps the one before it, so only its new lanes count.
            let (last, counted) = (&row[len - WIDE..][..WIDE], len.next_multiple_of(WIDE) - len);
            let mut lanes = [neutral; WIDE];
            for lane in 0..WIDE {
                lanes[lane] =
                    select_unpredictable(lane as u32 >= counted as u32, term(last[lane]), neutral);
            }
            for chunk in row[..len - 1].as_chunks::<WIDE>().0 {
                keep_iterations_apart();
                for lane in 0..WIDE {
                    lanes[lane] = combine(lanes[lane], term(chunk[lane]));
                }
            }
            *totals = lanes;
        }
    }
    // While rows have an even width, neighbours are combined without regard to where rows end.
    while width % 2 == 0 {
        // The last step may go past the rows, which the room allows for.
        let steps = to.as_chunks_mut::<WIDE>().0.iter_mut().zip(from.as_chunks::<{ 2 * WIDE }>().0);
        for (totals, &pairs) in steps.take((count * width).div_ceil(2 * WIDE)) {
            keep_iterations_apart();
            let mut lanes = [neutral; WIDE];
            for lane in 0..WIDE {
                lanes[lane] = combine(pairs[2 * lane], pairs[2 * lane + 1]);
            }
            *totals = lanes;
        }
        (from, to, width) = (to, from, width / 2);
    }
    if width > 1 {
        for (total, row) in to.iter_mut().zip(from[..count * width].chunks_exact(width)) {
            *total = row[1..].iter().fold(row[0], |total, &x| {
                keep_iterations_apart();
                combine(total, x)
            });
        }
        from = to;
    }
    &from[..count]
}

/// Like [`fold`], for terms of two rows of one length.
#[inline(always)]
pub fn fold_pairs<T: Copy, A: Copy>(
    [xs, ys]: [&[T]; 2], neutral: A, term: impl Fn(T, T) -> A, combine: impl Fn(A, A) -> A,
) -> A {
    const LONG: usize = 4 * LANES;
    if xs.len() < 2 * LANES {
        return xs.iter().zip(ys).fold(neutral, |total, (&x, &y)| combine(total, term(x, y)));
    }
    let ((x_chunks, xs), (y_chunks, ys)) =
        (xs.as_chunks::<LONG>(), ys[..xs.len()].as_chunks::<LONG>());
    let mut lanes = [neutral; LANES];
    if !x_chunks.is_empty() {
        let mut wide = [neutral; LONG];
        for (x, y) in x_chunks.iter().zip(y_chunks) {
            keep_iterations_apart();
            for lane in 0..LONG {
                wide[lane] = combine(wide[lane], term(x[lane], y[lane]));
            }
        }
        // If the compiler saw how the lanes are merged, it would use narrower vectors above.
        let wide = black_box(wide);
        for (lane, total) in lanes.iter_mut().enumerate() {
            let half = |first: usize| combine(wide[first + lane], wide[first + LANES + lane]);
            *total = combine(half(0), half(2 * LANES));
        }
    }
    let ((x_narrow, xs), (y_narrow, ys)) = (xs.as_chunks::<LANES>(), ys.as_chunks::<LANES>());
    for (x, y) in x_narrow.iter().zip(y_narrow) {
        keep_iterations_apart();
        for lane in 0..LANES {
            lanes[lane] = combine(lanes[lane], term(x[lane], y[lane]));
        }
    }
    let [a, b, c, d, e, f, g, h] = black_box(lanes);
    let mut total =
        combine(combine(combine(a, e), combine(c, g)), combine(combine(b, f), combine(d, h)));
    for (&x, &y) in xs.iter().zip(ys) {
        total = combine(total, term(x, y));
    }
    total
}
