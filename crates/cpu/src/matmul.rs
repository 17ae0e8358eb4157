//! General matrix products, on the `gemm` crate.

use backend::Operand;
use engine::parallel;
use ndarray::{ArrayView2, ArrayView3, ArrayViewMut2, ArrayViewMut3, Axis, ShapeBuilder};

use super::real::Real;
use super::{Body, infallible};

/// How many multiply-adds cost as much as one simple operation, the unit of work for threads.
pub const MULTIPLY_ADDS_PER_OPERATION: usize = 16;

pub fn kernel<T: Real>(a: &Operand, b: &Operand) -> Body {
    let layout = |Operand { ty, strides }: &Operand| {
        [ty.shape[0], ty.shape[1], ty.shape[2]]
            .strides([0, 1, 2].map(|axis| strides[axis] as usize))
    };
    let (a_layout, b_layout) = (layout(a), layout(b));
    let [batch, m, k, n] = [a.ty.shape[0], a.ty.shape[1], a.ty.shape[2], b.ty.shape[2]];
    infallible(move |io| {
        let a = ArrayView3::from_shape(a_layout, io.input::<T>(0)).expect("the plan sized it");
        let b = ArrayView3::from_shape(b_layout, io.input::<T>(1)).expect("the plan sized it");
        let mut c =
            ArrayViewMut3::from_shape([batch, m, n], io.output::<T>()).expect("the plan sized it");
        let products = c.outer_iter_mut().zip(a.outer_iter().zip(b.outer_iter()));
        let threads = parallel::threads_for(batch * m * n * k / MULTIPLY_ADDS_PER_OPERATION);
        if batch >= 2 * threads {
            parallel::for_each(threads, products, |(c, (a, b))| multiply_here(c, a, b, false));
        } else {
            products.for_each(|(c, (a, b))| multiply(c, a, b, false));
        }
    })
}

/// `c = a b`, or `c += a b`, with the longer side of `c` split between threads.
pub fn multiply<T: Real>(mut c: ArrayViewMut2<T>, a: ArrayView2<T>, b: ArrayView2<T>, add: bool) {
    if c.ncols() > c.nrows() {
        return multiply(c.reversed_axes(), b.t(), a.t(), add);
    }
    let threads = parallel::threads_for(c.len() * a.ncols() / MULTIPLY_ADDS_PER_OPERATION);
    let rows = c.nrows().div_ceil(threads).next_multiple_of(16);
    let pieces = c.axis_chunks_iter_mut(Axis(0), rows).zip(a.axis_chunks_iter(Axis(0), rows));
    parallel::for_each(threads, pieces, |(c, a)| multiply_here(c, a, b, add));
}

fn multiply_here<T: Real>(mut c: ArrayViewMut2<T>, a: ArrayView2<T>, b: ArrayView2<T>, add: bool) {
    let ((m, n), k) = (c.dim(), a.ncols());
    assert!(a.nrows() == m && b.dim() == (k, n));
    let [cs, a_s, bs] = [c.strides(), a.strides(), b.strides()].map(|s| [s[0], s[1]]);
    // SAFETY: the views vouch for their pointers and strides, and their sizes agree.
    #[rustfmt::skip]
    unsafe {
        gemm::gemm(
            m, n, k,
            c.as_mut_ptr(), cs[1], cs[0], add,
            a.as_ptr(), a_s[1], a_s[0],
            b.as_ptr(), bs[1], bs[0],
            T::ONE, T::ONE, false, false, false, gemm::Parallelism::None,
        )
    };
}
