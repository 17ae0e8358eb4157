//! Inverses, linear systems and determinants.

use ir::{Factorization, Lu, Triangle};

use super::decompositions::Cholesky;
use super::{matching, on_stacks, promoted, promoted_from, real, stack};
use crate::prelude::*;

params! {
    struct PseudoInverse {
        /// Has no effect.
        hermitian: bool = false,
    }

    struct PseudoInverseWithCutoff {
        /// Singular values up to this share of the largest count as zero.
        rcond: f64 = 1e-15,
        /// Has no effect.
        hermitian: bool = false,
    }

    struct TensorInverse {
        /// The number of leading axes, which together are the matrix's rows.
        ind: i32 = 2,
    }

    struct TensorSolve {
        /// Axes of a that are moved to its end first.
        a_axes: Ints = Ints::new(),
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(on_stacks(
        "_linalg_inverse _npi_inv linalg_inverse",
        "The inverse of each square matrix.",
        "nn -> nn",
        |_: &NoParams, x| vec![Lu::new(x[0]).checked().inverse()],
    ));
    registry.add(
        on_stacks(
            "_linalg_potri linalg_potri",
            "The inverse of each matrix, given its Cholesky factor.",
            "nn -> nn",
            |p: &Cholesky, x| {
                let l = x[0].checked(x[0].main_diagonal(), err!("a matrix is singular"));
                let l = if p.lower { l } else { l.transposed() };
                let of_l = l.solve(Triangle::LOWER, l.identity().broadcast_to(&l.shape()));
                let inverse = l.solve_transposed(Triangle::LOWER, of_l).mirrored(Triangle::LOWER);
                // The derived gradient would take twice the products and solves.
                vec![inverse.with_gradient(&[l], |x, inverse, g| {
                    let product = x[0].solve(Triangle::LOWER, (g + g.transposed()).matmul(inverse));
                    vec![Some(-product.transposed().triangle(Triangle::LOWER))]
                })]
            },
        )
        .listed_as(|arguments| arguments.truncate(1)),
    );
    registry.add(
        on_stacks(
            "_linalg_det _npi_det linalg_det",
            "The determinant of each square matrix.",
            "nn -> .",
            |_: &NoParams, x| {
                let [sign, log] = Lu::new(x[0]).log_determinant();
                vec![sign * log.exp()]
            },
        )
        .numbered_outputs(|_| 1),
    );
    registry.add(
        on_stacks(
            "_linalg_slogdet _npi_slogdet linalg_slogdet",
            "The sign of each square matrix's determinant, and the logarithm of its size.",
            "nn -> . .",
            |_: &NoParams, x| Lu::new(x[0]).log_determinant().into(),
        )
        .output_count(|_| 2),
    );
    registry.add(
        Op::<NoParams>::new("_npi_solve", "The X of A X = B, where B has matrices or vectors.")
            .inputs(&["A", "B"])
            .shapes(|_, s| match (s.input(0).rank(), s.unify([1], [0])?.rank()) {
                (Some(a), Some(b)) => matching(if b < a { "nn n -> n" } else { "nn nk -> nk" }, s),
                _ => Ok(()),
            })
            .dtypes(promoted)
            .body(|_, x| {
                let b = if x[1].rank() < x[0].rank() { x[1].expand(x[1].rank()) } else { x[1] };
                solved(stack(x[0]), stack(b), x)
            }),
    );
    register_pseudo_inverses(registry);
    register_tensors(registry);
}

/// Solves `a x = b`, and gives x the output's type.
fn solved(a: Val, b: Val, x: &Args) -> Val {
    Lu::new(real(a, x)).checked().solve(real(b, x), false).cast(x.dtype()).reshape(x.shape())
}

fn register_pseudo_inverses(registry: &mut Registry) {
    const HELP: &str = "The Moore-Penrose inverse of each matrix.";
    registry.add(
        on_stacks("_npi_pinv_scalar_rcond", HELP, "mn -> nm", |p: &PseudoInverseWithCutoff, x| {
            vec![pseudo_inverse(x[0], Val::constant(p.rcond, x[0].dtype()))]
        })
        .dtypes(promoted),
    );
    registry.add(
        Op::<PseudoInverse>::new("_npi_pinv", HELP)
            .inputs(&["A", "rcond"])
            .shapes(|_, s| matching("mn * -> nm", s))
            .dtypes(|_, t| promoted_from(1, t))
            .body(|_, x| {
                let cutoffs = real(x[1], x).broadcast_to(&x.shape()[..x[0].rank() - 2]);
                let inverse = pseudo_inverse(stack(real(x[0], x)), cutoffs.along(0, 3));
                inverse.cast(x.dtype()).reshape(x.shape())
            }),
    );
}

/// The pseudo-inverse. Its gradient assumes that the rank stays constant, and unlike the SVD's it
/// exists where singular values are equal.
fn pseudo_inverse(a: Val, cutoff: Val) -> Val {
    if a.count() == 0 {
        return a.transposed();
    }
    if a.dim(1) < a.dim(2) {
        return pseudo_inverse(a.transposed(), cutoff).transposed();
    }
    let [u, s, vt] = a.factor(Factorization::Svd);
    let kept = s.greater(s.narrow(2, 0, 1) * cutoff).select(s, 0);
    let inverse = (vt.transposed() * kept.reciprocal_or_zero()).matmul(u.transposed());
    inverse.with_gradient(&[a], |arguments, p, g| {
        let (a, pt, gt) = (arguments[0], p.transposed(), g.transposed());
        let (left, right) = (gt.matmul(p.matmul(pt)), pt.matmul(p.matmul(gt)));
        let outside = left - a.matmul(p.matmul(left)) + right - right.matmul(p.matmul(a));
        vec![Some(outside - pt.matmul(g.matmul(pt)))]
    })
}

fn register_tensors(registry: &mut Registry) {
    registry.add(
        Op::<TensorInverse>::new("_npi_tensorinv", "The inverse of an array under tensordot.")
            .inputs(&["a"])
            .check(|p| positive("ind", p.ind).map(drop))
            .shapes(|p, s| {
                let Some(mut shape) = s.known(0) else { return Ok(()) };
                let rows = shape.len().min(p.ind as usize);
                square_side(&shape, rows)?;
                shape.rotate_left(rows);
                s.set_output(0, shape)
            })
            .dtypes(promoted)
            .body(|_, x| {
                let n = x[0].count().isqrt();
                let a = x[0].reshape(&[1, n, n]);
                solved(a, a.identity(), x)
            }),
    );
    registry.add(
        Op::<TensorSolve>::new("_npi_tensorsolve", "The x for which tensordot(a, x) is b.")
            .inputs(&["a", "b"])
            .shapes(|p, s| {
                let (Some(a), Some(b)) = (s.known(0), s.known(1)) else { return Ok(()) };
                let a = shape::permuted(&a, &p.order(a.len())?);
                // As in NumPy, which counts x's axes from the end even if that wraps around.
                let rows = if a.len() > b.len() { b.len() } else { a.len().min(b.len() - a.len()) };
                let n = square_side(&a, rows)?;
                ensure!(shape::count(&b) == n, "b must have {n} elements, not shape {}", Tuple(&b));
                s.set_output_or_scalar(0, &a[rows..])
            })
            .dtypes(promoted)
            .body(|p, x| {
                let (a, n) = (x[0].permute(&p.order(x[0].rank())?), x[1].count());
                Ok(solved(a.reshape(&[1, n, n]), x[1].along(1, 3), x))
            }),
    );
}

/// The side of the square matrix whose rows are the leading axes of `shape`.
fn square_side(shape: &[usize], leading: usize) -> Result<usize> {
    let (rows, columns) = (shape::count(&shape[..leading]), shape::count(&shape[leading..]));
    ensure!(rows == columns, "{} is a matrix of {rows} by {columns}, not a square", Tuple(shape));
    Ok(rows)
}

impl TensorSolve {
    fn order(&self, rank: usize) -> Result<Axes> {
        let moved = if rank == 0 { Axes::new() } else { shape::axes(&self.a_axes, rank)? };
        Ok((0..rank).filter(|axis| !moved.contains(axis)).chain(moved.clone()).collect())
    }
}
