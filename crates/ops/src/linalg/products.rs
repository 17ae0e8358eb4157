//! The products of BLAS: general, symmetric and triangular.

use ir::Triangle;

use super::{matching, on_stacks, triangle};
use crate::prelude::*;

params! {
    struct Gemm {
        /// Transposes A first.
        transpose_a: bool = false,
        /// Transposes B first.
        transpose_b: bool = false,
        /// The product's factor.
        alpha: f64 = 1.0,
        /// C's factor.
        beta: f64 = 1.0,
        /// The axis of the matrices' rows; their columns are the last.
        axis: i32 = -2,
    }

    struct Gemm2 {
        /// Transposes A first.
        transpose_a: bool = false,
        /// Transposes B first.
        transpose_b: bool = false,
        /// The product's factor.
        alpha: f64 = 1.0,
        /// The axis of the matrices' rows; their columns are the last.
        axis: i32 = -2,
    }

    struct Syrk {
        /// Puts the transpose on the left instead.
        transpose: bool = false,
        /// The product's factor.
        alpha: f64 = 1.0,
    }

    struct Triangular {
        /// Transposes A first.
        transpose: bool = false,
        /// Puts A on the right instead.
        rightside: bool = false,
        /// Reads A's lower triangle, and otherwise its upper.
        lower: bool = true,
        /// B's factor.
        alpha: f64 = 1.0,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Gemm>::new("_linalg_gemm linalg_gemm", "alpha A B + beta C, for stacks of matrices.")
            .inputs(&["A", "B", "C"])
            .shapes(|p, s| p.product().shapes(s))
            .dtypes(rules::same_float)
            .body(|p, x| Ok(p.product().of(x[0], x[1])? + times(x[2], p.beta))),
    );
    registry.add(
        Op::<Gemm2>::new("_linalg_gemm2 linalg_gemm2", "alpha A B, for stacks of matrices.")
            .inputs(&["A", "B"])
            .shapes(Gemm2::shapes)
            .dtypes(rules::same_float)
            .body(|p, x| p.of(x[0], x[1])),
    );
    registry.add(
        on_stacks(
            "_linalg_syrk linalg_syrk",
            "alpha times the product of each matrix and its transpose.",
            "mn -> mm",
            |p: &Syrk, x| {
                let a = transposed_if(p.transpose, x[0]);
                // Rounding may differ between the halves, and the result must be symmetric.
                vec![times(a.matmul(a.transposed()).mirrored(Triangle::LOWER), p.alpha)]
            },
        )
        .shapes(|p, s| matching(if p.transpose { "mn -> nn" } else { "mn -> mm" }, s)),
    );
    registry.add(triangular(
        "_linalg_trmm linalg_trmm",
        "alpha A B, for triangular matrices A.",
        |a, triangle, b| a.triangle(triangle).matmul(b),
    ));
    registry.add(triangular(
        "_linalg_trsm linalg_trsm",
        "The X of A X = alpha B, for triangular matrices A.",
        Val::solve,
    ));
}

fn times(x: Val, factor: f64) -> Val {
    if factor == 1.0 { x } else { x * factor }
}

fn transposed_if(condition: bool, x: Val) -> Val {
    if condition { x.transposed() } else { x }
}

/// Declares an operator that is `apply(A, its triangle, B)` when A is on the left and not
/// transposed.
fn triangular(
    names: &'static str, help: &'static str, apply: fn(Val, Triangle, Val) -> Val,
) -> Op<Triangular> {
    const ON_THE_LEFT: &str = "mm mn -> mn";
    on_stacks(names, help, ON_THE_LEFT, move |p: &Triangular, x| {
        let flipped = p.transpose != p.rightside;
        let (a, b) = (transposed_if(flipped, x[0]), transposed_if(p.rightside, x[1]));
        let result = apply(a, triangle(p.lower != flipped), times(b, p.alpha));
        vec![transposed_if(p.rightside, result)]
    })
    .inputs(&["A", "B"])
    .shapes(|p, s| matching(if p.rightside { "nn mn -> mn" } else { ON_THE_LEFT }, s))
}

impl Gemm {
    fn product(&self) -> Gemm2 {
        let Self { transpose_a, transpose_b, alpha, axis, .. } = *self;
        Gemm2 { transpose_a, transpose_b, alpha, axis }
    }
}

impl Gemm2 {
    fn row_axis(&self, rank: usize) -> Result<usize> {
        let axis = shape::axis(self.axis, rank)?;
        ensure!(axis + 1 < rank, "axis {} must come before the last", self.axis);
        Ok(axis)
    }

    /// The output, and a third input if there is one, have the product's shape.
    fn shapes(&self, s: &mut Shapes) -> Result<()> {
        if let Some(a) = s.dims(0) {
            let (row, column) = (self.row_axis(a.len())?, a.len() - 1);
            let axes = |transposed| if transposed { [column, row] } else { [row, column] };
            let ([a_outer, a_inner], [b_inner, b_outer]) =
                (axes(self.transpose_a), axes(self.transpose_b));
            let mut dims = a.clone();
            [dims[b_inner], dims[b_outer]] = [a[a_inner], None];
            s.set_input(1, dims.clone())?;
            [dims[row], dims[column]] = [a[a_outer], s.input(1).dim(b_outer)];
            s.set_output(0, dims)?;
        }
        s.unify([2], [0]).map(drop)
    }

    fn of(&self, a: Val, b: Val) -> Result<Val> {
        let (axis, usual) = (self.row_axis(a.rank())?, a.rank() - 2);
        let factor = |x: Val, transposed| transposed_if(transposed, x.move_axis(axis, usual));
        let product = factor(a, self.transpose_a).matmul(factor(b, self.transpose_b));
        Ok(times(product, self.alpha).move_axis(usual, axis))
    }
}
