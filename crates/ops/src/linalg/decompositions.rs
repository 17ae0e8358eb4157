//! Cholesky, LQ, eigenvalue and singular value decompositions.

use ir::{Factorization, Triangle};

use super::{matching, on_stacks, promoted, triangle};
use crate::prelude::*;
use crate::{Key, Param};

params! {
    /// This parameter is not listed to frontends, but they may pass it.
    pub(super) struct Cholesky {
        /// Whether the factor is lower triangular, and otherwise upper.
        lower: bool = true,
    }

    #[allow(non_snake_case)]
    struct Symmetric {
        /// L reads the lower triangle, and U the upper.
        UPLO: TriangleLetter = TriangleLetter(Triangle::LOWER),
    }
}

/// The letter L or U. It is listed to frontends with an empty type.
#[derive(Clone, Copy)]
struct TriangleLetter(Triangle);

impl Param for TriangleLetter {
    fn kind() -> String {
        String::new()
    }

    fn parse(text: &str) -> Option<Self> {
        matches!(text, "L" | "U").then(|| Self(triangle(text == "L")))
    }

    fn show(&self) -> String {
        if self.0.lower { "L" } else { "U" }.into()
    }

    fn key(&self, key: &mut Key) {
        self.0.lower.key(key);
    }
}

pub fn register(registry: &mut Registry) {
    for names in ["_linalg_potrf linalg_potrf", "_npi_cholesky"] {
        let help = "The Cholesky factor of each symmetric, positive definite matrix.";
        registry.add(
            on_stacks(names, help, "nn -> nn", |p: &Cholesky, x| {
                let [l] = x[0].symmetric(triangle(p.lower)).factor(Factorization::Cholesky);
                let l = l.triangle(Triangle::LOWER);
                vec![if p.lower { l } else { l.transposed() }]
            })
            .listed_as(|arguments| arguments.truncate(1)),
        );
    }
    registry.add(of_wide_matrices(
        "_linalg_gelqf linalg_gelqf",
        "Q with orthonormal rows and a lower triangular L, such that A = L Q.",
        "mn -> mn mm",
        |a| {
            let [q, r] = a.transposed().factor(Factorization::Qr);
            vec![q.transposed(), r.triangle(Triangle::UPPER).transposed()]
        },
    ));
    registry.add(of_wide_matrices(
        "_npi_svd",
        "An orthogonal UT, a descending L and V with orthonormal rows, such that A = UT diag(L) V.",
        "mn -> mm m mn",
        |a| {
            let [u, s, vt] = a.transposed().factor(Factorization::Svd);
            let signs = column_signs(u);
            vec![vt.transposed() * signs, s, (u * signs).transposed()]
        },
    ));
    register_eigen(registry);
}

fn register_eigen(registry: &mut Registry) {
    registry.add(
        on_stacks(
            "_linalg_syevd",
            "The eigenvectors of each symmetric matrix as rows, and its ascending eigenvalues.",
            "nn -> nn n",
            |_: &NoParams, x| {
                let [values, vectors] = symmetric_eigen(x[0], Triangle::LOWER);
                vec![vectors.transposed(), values]
            },
        )
        .output_count(|_| 2),
    );
    registry.add(
        on_stacks(
            "_npi_eigh",
            "The ascending eigenvalues of each symmetric matrix, and its eigenvectors as columns.",
            "nn -> n nn",
            |p: &Symmetric, x| symmetric_eigen(x[0], p.UPLO.0).into(),
        )
        .output_count(|_| 2)
        .dtypes(promoted),
    );
    registry.add(
        on_stacks(
            "_npi_eigvalsh",
            "The ascending eigenvalues of each symmetric matrix.",
            "nn -> n",
            |p: &Symmetric, x| vec![x[0].symmetric(p.UPLO.0).symmetric_eigenvalues()],
        )
        .dtypes(promoted),
    );
    registry.add(
        on_stacks(
            "_npi_eig",
            "Each matrix's eigenvalues, which must be real, and its eigenvectors as columns.",
            "nn -> n nn",
            |_: &NoParams, x| eigen(x[0]).into(),
        )
        .output_count(|_| 2)
        .dtypes(promoted),
    );
    registry.add(
        on_stacks(
            "_npi_eigvals",
            "Each matrix's eigenvalues, which must be real.",
            "nn -> n",
            |_: &NoParams, x| vec![eigenvalues(x[0])],
        )
        .dtypes(promoted),
    );
}

/// An operator with several outputs, on matrices that have no more rows than columns.
fn of_wide_matrices(
    names: &'static str, help: &'static str, signature: &'static str, body: fn(Val) -> Vec<Val>,
) -> Op<NoParams> {
    on_stacks(names, help, signature, move |_, x| body(x[0]))
        .output_count(|_| signature.split(' ').count() - 2)
        .shapes(|_, s| {
            matching(signature, s)?;
            if let Some([.., Some(rows), Some(columns)]) = s.dims(0).as_deref() {
                ensure!(rows <= columns, "{} must have no more rows than columns", s.input(0));
            }
            Ok(())
        })
}

/// The signs that make the first of each column's largest elements positive. Libraries choose their
/// own signs, and applying these makes all devices agree.
fn column_signs(vectors: Val) -> Val {
    if vectors.count() == 0 {
        return Val::constant(1, vectors.dtype());
    }
    vectors.gather(vectors.abs().arg_reduce(Reduction::Max, 1)).sign()
}

fn symmetric_eigen(matrices: Val, triangle: Triangle) -> [Val; 2] {
    let [vectors, values] = matrices.symmetric(triangle).factor(Factorization::SymmetricEigen);
    [values, vectors * column_signs(vectors)]
}

fn eigen(matrices: Val) -> [Val; 2] {
    let [vectors, values] = matrices.cast(DType::F64).factor(Factorization::Eigen);
    [values, vectors * column_signs(vectors) / super::norm::of_vectors(vectors, &[1], 2.0)]
}

/// The eigenvalues alone. Only their gradient needs the eigenvectors, from a second factorisation
/// whose values are matched to these by sorted rank.
fn eigenvalues(matrices: Val) -> Val {
    let (batch, n) = (matrices.dim(0), matrices.dim(1));
    let [alone] = matrices.cast(DType::F64).factor(Factorization::Eigenvalues);
    let [values, with_vectors] = [alone, eigen(matrices)[0]].map(|it| it.reshape(&[batch, n]));
    let order = |rows: Val| rows.arg_sort(n, false);
    let positions = order(with_vectors).take_from_rows(order(order(values)));
    values.standing_for(with_vectors.take_from_rows(positions)).reshape(&alone.shape())
}
