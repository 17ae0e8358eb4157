//! Greedy selection, and pooling over regions.

use std::ops::{Div, Range, Sub};

use base::simd::vectorized;
use engine::parallel;
use ir::{Conflict, RegionPool};

use super::real::Real;
use super::{Body, allocating, infallible};

/// The kernel of `Prim::Greedy`. Each selected item removes the later ones that conflict with it.
pub fn greedy<T: Real + Sub<Output = T> + Div<Output = T>>(
    items: &[usize], conflict: Conflict,
) -> Body {
    let (fields, n) = (items[1], items[2]);
    infallible(move |io| {
        let (eligible, items) = (io.input::<T>(0), io.input::<T>(1));
        parallel::for_rows(io.output::<T>(), n, n.saturating_mul(n), |first, lists| {
            for (list, kept) in (first..).zip(lists.chunks_exact_mut(n)) {
                kept.copy_from_slice(&eligible[list * n..][..n]);
                let end = kept.iter().rposition(|&flag| flag != T::ZERO).map_or(0, |last| last + 1);
                for item in 0..end {
                    if kept[item] == T::ZERO {
                        continue;
                    }
                    let field = |at: usize| &items[(list * fields + at) * n..][item..end];
                    let later = &mut kept[item + 1..end];
                    match conflict {
                        Conflict::Overlap(limit) => {
                            let limit = T::from_f64(limit.to_f64());
                            strike(std::array::from_fn(field), later, |a, b| overlap(a, b, limit));
                        }
                        Conflict::Line => {
                            strike([0, 1].map(field), later, |a, b| {
                                (a[0] == b[0]) | (a[1] == b[1])
                            });
                        }
                    }
                }
            }
        });
    })
}

/// Zeroes the flags in `later` of the items that conflict with a selected item. Each field holds
/// that item's value first, and then the values of the later items.
fn strike<T: Real, const N: usize>(
    fields: [&[T]; N], later: &mut [T], conflict: impl Fn([T; N], [T; N]) -> bool,
) {
    vectorized(
        #[inline(always)]
        move || {
            let (kept, len) = (fields.map(|field| field[0]), later.len());
            let fields = fields.map(|field| &field[1..][..len]);
            #[allow(clippy::needless_range_loop, reason = "this form is vectorised")]
            for i in 0..len {
                let struck = conflict(kept, std::array::from_fn(|at| fields[at][i]));
                later[i] = if struck { T::ZERO } else { later[i] };
            }
        },
    );
}

#[inline(always)]
fn overlap<T: Real + Sub<Output = T> + Div<Output = T>>(a: [T; 5], b: [T; 5], limit: T) -> bool {
    let (min, max) = (|x: T, y| if x < y { x } else { y }, |x: T, y| if x > y { x } else { y });
    let shared = |at: usize| max(min(a[at + 2], b[at + 2]) - max(a[at], b[at]), T::ZERO);
    let area = |of: [T; 5]| (of[3] - of[1]).times(of[4] - of[2]);
    let both = shared(1).times(shared(2));
    (a[0] == b[0]) & (both / (area(a).plus(area(b)) - both) > limit)
}

pub fn pool_regions<T: Real>(images: &[usize], pool: RegionPool) -> Body {
    let [count, height, width, channels] = [0, 1, 2, 3].map(|axis| images[axis]);
    // The positions of a region's pixels among those of all the images.
    let pixels = move |region: &[i64]| {
        let within = |at: usize, size: usize| region[at].clamp(0, size as i64) as usize;
        let range = |at, size| -> Range<usize> { within(at, size)..within(at + 1, size) };
        let (top, columns) = (within(0, count - 1) * height, range(3, width));
        range(1, height).flat_map(move |y| columns.clone().map(move |x| (top + y) * width + x))
    };
    allocating::<T>(channels, move |io| {
        let (images, regions) = (io.input::<T>(0), io.input::<i64>(1));
        let from = |first: usize| regions[5 * first..].chunks_exact(5);
        let pixel = |position: usize| &images[position * channels..][..channels];
        match pool {
            RegionPool::Sum => {
                parallel::for_rows(io.output::<T>(), channels, 16 * channels, |first, rows| {
                    for (region, sums) in from(first).zip(rows.chunks_exact_mut(channels)) {
                        sums.fill(T::ZERO);
                        for values in pixels(region).map(pixel) {
                            sums.iter_mut().zip(values).for_each(|(sum, &x)| *sum = sum.plus(x));
                        }
                    }
                });
            }
            RegionPool::ArgMax => {
                parallel::for_rows(io.output::<i64>(), channels, 16 * channels, |first, rows| {
                    let mut maxima = vec![T::ZERO; channels];
                    for (region, found) in from(first).zip(rows.chunks_exact_mut(channels)) {
                        found.fill(-1);
                        maxima.fill(T::from_f64(f64::NAN));
                        pixels(region)
                            .for_each(|at| note_maxima(pixel(at), at, &mut maxima, found));
                    }
                });
            }
        }
    })
}

fn note_maxima<T: Real>(values: &[T], position: usize, maxima: &mut [T], found: &mut [i64]) {
    vectorized(
        #[inline(always)]
        move || {
            for ((&x, maximum), found) in values.iter().zip(maxima).zip(found) {
                let larger = (x > *maximum) | maximum.is_nan();
                *maximum = if larger { x } else { *maximum };
                *found = if larger { position as i64 } else { *found };
            }
        },
    );
}
