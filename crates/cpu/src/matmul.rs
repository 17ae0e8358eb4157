//! General matrix products, on the `gemm` crate.

use std::ops::Range;
use std::sync::OnceLock;

use backend::Operand;
use base::Result;
use engine::{Scratch, heap, parallel};
use ndarray::{ArrayView2, ArrayView3, ArrayViewMut2, Axis, ShapeBuilder, s};

use super::real::Real;
use super::tiles::{self, NARROWEST, Tile};
use super::{Body, body, lanes};

/// How many multiply-adds cost as much as one simple operation, the unit of work for threads.
pub const MULTIPLY_ADDS_PER_OPERATION: usize = 16;
/// Up to this side, `gemm` would spend longer preparing a product than computing it.
const SMALL: usize = 16;

pub fn kernel<T: Real>(a: &Operand, b: &Operand) -> Body {
    let layout = |Operand { ty, strides }: &Operand| {
        [ty.shape[0], ty.shape[1], ty.shape[2]]
            .strides([0, 1, 2].map(|axis| strides[axis] as usize))
    };
    let (a_layout, b_layout) = (layout(a), layout(b));
    body(move |io| {
        let a = ArrayView3::from_shape(a_layout, io.input::<T>(0)).expect("the plan sized it");
        let b = ArrayView3::from_shape(b_layout, io.input::<T>(1)).expect("the plan sized it");
        let ((batch, m, k), n) = (a.dim(), b.dim().2);
        in_pieces(
            io.output::<T>(),
            batch,
            [m, n, k],
            [NARROWEST; 3],
            |Piece { matrix, origin, inner, view }| {
                let (mut a, mut b) = (a.index_axis(Axis(0), matrix), b.index_axis(Axis(0), matrix));
                if (view.dim(), inner.len()) != ((m, n), k) {
                    a.slice_collapse(s![origin[0]..origin[0] + view.nrows(), inner.clone()]);
                    b.slice_collapse(s![inner, origin[1]..origin[1] + view.ncols()]);
                }
                multiply(view, a, b);
                Ok(())
            },
        )
    })
}

/// A part of one result in a stack, which is to receive the sums over a range of the inner axis.
pub struct Piece<'a, T> {
    pub matrix: usize,
    /// Its first row and column.
    pub origin: [usize; 2],
    pub inner: Range<usize>,
    pub view: ArrayViewMut2<'a, T>,
}

/// Shares a stack of products of `[m, n, k]` between threads, cutting each axis at multiples of its unit.
/// The results `c` are row-major.
pub fn in_pieces<T: Real>(
    c: &mut [T], batch: usize, [m, n, k]: [usize; 3], units: [usize; 3],
    compute: impl Fn(Piece<T>) -> Result<()> + Sync,
) -> Result<()> {
    // Few rows or columns make a product as slow as reading its factors, at four elements a step.
    let work = ((m * n).saturating_mul(k) / MULTIPLY_ADDS_PER_OPERATION).max((m + n) * k / 4);
    let threads = parallel::threads_for(batch.saturating_mul(work));
    let [rows, columns, depth] = split(batch, [m, n, k], units, threads);
    let shape = [batch, m, n];
    let sizes = [tiles::piece(batch, if threads == 1 { 1 } else { 8 * threads }, 1), rows, columns];
    let failure = OnceLock::new();
    // The first range of the inner axis is summed into `c`, and each other one into a copy of it.
    let run = |part: usize, Tile { origin: [first, row, column], mut view }: Tile<T>| {
        let inner = part * depth..k.min((part + 1) * depth);
        for (matrix, view) in (first..).zip(view.outer_iter_mut()) {
            if let Err(error) =
                compute(Piece { matrix, origin: [row, column], inner: inner.clone(), view })
            {
                failure.get_or_init(|| error);
            }
        }
    };
    if depth >= k {
        tiles::for_each(threads, c, shape, sizes, |tile| run(0, tile));
        return failure.into_inner().map_or(Ok(()), Err);
    }
    let (len, copies) = (c.len(), k.div_ceil(depth) - 1);
    let mut scratch = Scratch::new(copies * len * size_of::<T>())?;
    let partials = &mut scratch.as_slice::<T>()[..copies * len];
    let sums = [&mut *c].into_iter().chain(partials.chunks_mut(len)).enumerate();
    let tasks =
        sums.flat_map(|(part, c)| tiles::cut(c, shape, sizes).map(move |tile| (part, tile)));
    parallel::in_shares(threads, tasks, |(part, tile)| run(part, tile));
    parallel::for_rows(c, 1, copies, |first, c| {
        partials.chunks(len).for_each(|partial| lanes::combine(c, &partial[first..], T::plus));
    });
    failure.into_inner().map_or(Ok(()), Err)
}

/// The time of a product of `[m, n, k]`, in multiply-adds. Reading or writing an element costs
/// about as much as a simple operation.
fn cost([m, n, k]: [usize; 3]) -> usize {
    let moved = (m * k + k * n + m * n).saturating_mul(MULTIPLY_ADDS_PER_OPERATION);
    (m * n).saturating_mul(k).saturating_add(moved)
}

/// The sizes of the pieces that let the threads finish a stack of products of `[m, n, k]` soonest.
fn split(
    batch: usize, whole @ [m, n, _]: [usize; 3], units: [usize; 3], threads: usize,
) -> [usize; 3] {
    if threads == 1 || batch >= 2 * threads {
        return whole;
    }
    let time = |&piece: &[usize; 3]| {
        let counts = [0, 1, 2].map(|axis| whole[axis].div_ceil(piece[axis]));
        let rounds = (batch * counts.iter().product::<usize>()).div_ceil(threads);
        // Partial sums cross from one core to another, which costs several simple operations.
        let added = batch * (counts[2] - 1) * m * n * 8 * MULTIPLY_ADDS_PER_OPERATION / threads;
        rounds.saturating_mul(cost(piece)).saturating_add(added)
    };
    let piece = |axis: usize, count| tiles::piece(whole[axis], count, units[axis]).min(whole[axis]);
    let grids = |each: usize| {
        (1..=each).flat_map(move |depths| {
            let grid =
                move |rows| [piece(0, rows), piece(1, each / depths / rows), piece(2, depths)];
            (1..=each / depths).map(grid)
        })
    };
    grids((threads / batch).max(1)).chain(grids(threads)).min_by_key(time).unwrap_or(whole)
}

fn multiply<T: Real>(mut c: ArrayViewMut2<T>, a: ArrayView2<T>, b: ArrayView2<T>) {
    let ((m, n), k) = (c.dim(), a.ncols());
    assert!(a.nrows() == m && b.dim() == (k, n));
    let [cs, a_s, bs] = [c.strides(), a.strides(), b.strides()].map(|s| [s[0], s[1]]);
    if k <= SMALL && m * n * k <= SMALL.pow(3) {
        // SAFETY: as below.
        #[rustfmt::skip]
        unsafe {
            T::SMALL_PRODUCT(
                m, n, k,
                c.as_mut_ptr(), cs[0], cs[1], a.as_ptr(), a_s[0], a_s[1], b.as_ptr(), bs[0], bs[1],
                T::ZERO, T::ONE, false, false,
            )
        };
        return;
    }
    // `gemm` loads vectors along the result's contiguous axis, and a factor that is strided that way
    // is first packed an element at a time. With few rows, a column-major result moves far fewer.
    if cs[1] == 1
        && bs[0] == 1
        && bs[1] > 1
        && m > 1
        && 2 * m * (k + n) <= k * n
        && let Ok(mut columns) = heap::zeros(m * n)
    {
        let mut columns = ArrayViewMut2::from_shape([m, n].f(), &mut columns).expect("it fits");
        multiply(columns.view_mut(), a, b);
        return c.assign(&columns);
    }
    // SAFETY: the views vouch for their pointers and strides, and their sizes agree.
    #[rustfmt::skip]
    unsafe {
        gemm::gemm(
            m, n, k,
            c.as_mut_ptr(), cs[1], cs[0], false,
            a.as_ptr(), a_s[1], a_s[0],
            b.as_ptr(), bs[1], bs[0],
            T::ONE, T::ONE, false, false, false, gemm::Parallelism::None,
        )
    };
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn every_thread_gets_a_piece_of_a_large_product() {
        let products = [
            (1, [512, 512, 512]),
            (1, [64, 64, 100_000]),
            (1, [1, 4096, 4096]),
            (3, [128, 128, 4096]),
        ];
        for (threads, (batch, whole)) in
            [16, 64].into_iter().flat_map(|n| products.map(|it| (n, it)))
        {
            let piece = split(batch, whole, [16; 3], threads);
            let pieces: usize = (0..3).map(|axis| whole[axis].div_ceil(piece[axis])).product();
            assert!(10 * batch * pieces >= 9 * threads, "{whole:?} in {piece:?} on {threads}");
        }
    }

    #[test]
    fn a_square_product_is_cut_along_both_sides() {
        assert_eq!(split(1, [1024; 3], [16; 3], 64), [128, 128, 1024]);
    }
}
