//! Scattering along the middle axis of `[a, n, b]`.
//!
//! Each thread owns a tile of the result, and applies the updates that fall in it in their order.
//! The result is therefore the same on any number of threads.

use base::simd::vectorized;
use bytemuck::Pod;
use engine::parallel;
use ndarray::ArrayViewMut2;

use super::gather::Lookup;
use super::real::Wide;
use super::tiles::{self, NARROWEST};
use super::{Body, infallible, lanes};

/// How many indices are sifted at a time for those that fall in a tile.
const SIFTED: usize = 256;
/// A thread that owns some of the rows still reads every index. Where an index moves one element,
/// that pays only from this many threads on.
const FEWEST_BANDS: usize = 4;

pub fn add<T: Wide>(data: &[usize], index: &[usize]) -> Body {
    kernel(Lookup::new(data, index), T::plus)
}

/// If several updates go to one element, the last one wins.
pub fn set<T: Pod + Send + Sync>(data: &[usize], index: &[usize]) -> Body {
    kernel(Lookup::new(data, index), |_, update: T| update)
}

fn kernel<T: Pod + Send + Sync>(
    lookup: Lookup, combine: impl Fn(T, T) -> T + Copy + Send + Sync + 'static,
) -> Body {
    let Lookup { data: [_, n, b], index: [_, m, width] } = lookup;
    infallible(move |io| {
        let (indices, updates) = (io.input::<i64>(0), io.input::<T>(1));
        if m * b == 1 && indices.len() > 1 {
            return parallel::for_rows(io.output::<T>(), n, 2, |first, lines| {
                let updates = indices[first..].iter().zip(&updates[first..]);
                for (line, (&index, &update)) in lines.chunks_exact_mut(n).zip(updates) {
                    let target = &mut line[lookup.row(index)];
                    *target = combine(*target, update);
                }
            });
        }
        for_each_part(
            lookup,
            io.output::<T>(),
            #[inline(always)]
            move |[i, first, column], mut part| {
                let (indices, updates) = (lookup.slab(indices, i), &updates[i * m * b..][..m * b]);
                let (rows, columns) = part.dim();
                if let (1, Some(line)) = (b, part.as_slice_mut()) {
                    into_line(lookup, indices, updates, first, line, combine);
                } else if width == 1 {
                    for_each_hit(
                        lookup,
                        indices,
                        [first, rows],
                        #[inline(always)]
                        |j, row| {
                            let targets = tiles::elements(part.row_mut(row));
                            lanes::combine(targets, &updates[j * b + column..], combine);
                        },
                    );
                } else {
                    for (indices, updates) in indices.chunks_exact(b).zip(updates.chunks_exact(b)) {
                        let pairs = indices[column..][..columns].iter().zip(&updates[column..]);
                        for (k, (&index, &update)) in pairs.enumerate() {
                            let row = lookup.row(index).wrapping_sub(first);
                            if let Some(target) = part.get_mut([row, k]) {
                                *target = combine(*target, update);
                            }
                        }
                    }
                }
            },
        );
    })
}

/// Scatters single elements into the part of a line from `first` on. As a function of its own, its
/// loop keeps all that it needs in registers.
#[inline(never)]
fn into_line<T: Copy>(
    lookup: Lookup, indices: &[i64], updates: &[T], first: usize, line: &mut [T],
    combine: impl Fn(T, T) -> T,
) {
    let (updates, band) = (&updates[..indices.len()], [first, line.len()]);
    for_each_hit(lookup, indices, band, |j, row| line[row] = combine(line[row], updates[j]));
}

/// Calls `visit(origin, part)` on parts of the result's slabs. Threads divide the slabs first, then
/// the columns, and last the rows, over which the updates may be spread unevenly.
fn for_each_part<T: Send>(
    lookup: Lookup, output: &mut [T], visit: impl Fn([usize; 3], ArrayViewMut2<T>) + Copy + Sync,
) {
    let Lookup { data: shape @ [a, n, b], index: [_, m, width] } = lookup;
    let (threads, moves_rows) = (parallel::threads_for(a * m * b), width < b);
    let narrowest = if moves_rows { 4 * NARROWEST } else { NARROWEST };
    let columns = tiles::piece(b, threads.div_ceil(a).min(b / narrowest), NARROWEST);
    let bands = threads / (a * b.div_ceil(columns));
    let rows = tiles::piece(n, if moves_rows || bands >= FEWEST_BANDS { bands } else { 1 }, 1);
    let slabs = tiles::piece(a, if threads == 1 { 1 } else { 4 * threads }, 1);
    tiles::for_each(threads, output, shape, [slabs, rows, columns], |mut tile| {
        let ([first, row, column], visit) = (tile.origin, visit);
        vectorized(
            #[inline(always)]
            move || {
                for (i, part) in (first..).zip(tile.view.outer_iter_mut()) {
                    visit([i, row, column], part);
                }
            },
        );
    });
}

/// Calls `visit(position among the indices, row in the band)` for each index that selects one of
/// `len` rows from `first` on.
#[inline(always)]
fn for_each_hit(
    lookup: Lookup, indices: &[i64], [first, len]: [usize; 2], mut visit: impl FnMut(usize, usize),
) {
    if len == lookup.data[1] {
        for (j, &index) in indices.iter().enumerate() {
            visit(j, lookup.row(index));
        }
        return;
    }
    // Listing the hits first takes no branch, where testing each index would often be mispredicted.
    let mut hits = [0u8; SIFTED];
    for (start, indices) in (0..).step_by(SIFTED).zip(indices.chunks(SIFTED)) {
        let mut count = 0;
        for (j, &index) in indices.iter().enumerate() {
            hits[count % SIFTED] = j as u8;
            count += usize::from(lookup.row(index).wrapping_sub(first) < len);
        }
        for &j in &hits[..count] {
            visit(start + usize::from(j), lookup.row(indices[usize::from(j)]) - first);
        }
    }
}
