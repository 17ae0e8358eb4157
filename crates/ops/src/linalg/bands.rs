//! Taking a diagonal or a triangle out of square matrices, and making matrices of one.

use super::{matching, on_stacks};
use crate::prelude::*;

params! {
    struct Diagonal {
        /// How far above the main diagonal it lies; below it if negative.
        offset: i32 = 0,
    }

    struct Half {
        /// The diagonal at which the triangle starts. It lies above a positive one, and below a
        /// negative one.
        offset: i32 = 0,
        /// Whether a triangle that starts at the main diagonal lies below it.
        lower: bool = true,
    }
}

/// A diagonal or a triangle of a square matrix, as an ordered list of elements. A band's side is
/// that of the smallest square that contains it.
trait Band: Params {
    fn offset(&self) -> i32;
    fn len(side: usize) -> usize;
    /// The reverse of `len`, rounded down.
    fn side(len: usize) -> usize;
    /// The row and column, within that square, of the elements with these numbers.
    fn places(&self, numbers: Val) -> [Val; 2];

    fn margin(&self) -> usize {
        self.offset().unsigned_abs() as usize
    }

    /// The elements' flat positions in a matrix of `n` by `n`.
    fn positions(&self, n: usize) -> Val {
        let [row, column] = self.places(Val::iota(Self::len(n - self.margin())));
        let corner = if self.offset() < 0 { self.margin() * n } else { self.margin() };
        row * n + column + corner
    }
}

impl Band for Diagonal {
    fn offset(&self) -> i32 {
        self.offset
    }

    fn len(side: usize) -> usize {
        side
    }

    fn side(len: usize) -> usize {
        len
    }

    fn places(&self, numbers: Val) -> [Val; 2] {
        [numbers; 2]
    }
}

/// A lower triangle is listed row by row, and an upper one column by column.
impl Band for Half {
    fn offset(&self) -> i32 {
        self.offset
    }

    fn len(side: usize) -> usize {
        side.saturating_mul(side + 1) / 2
    }

    fn side(len: usize) -> usize {
        ((8 * len + 1).isqrt() - 1) / 2
    }

    fn places(&self, numbers: Val) -> [Val; 2] {
        let line = ((numbers * 8 + 1).sqrt() - 1) / 2;
        let within = numbers - line * (line + 1) / 2;
        let is_lower = self.offset < 0 || (self.offset == 0 && self.lower);
        if is_lower { [line, within] } else { [within, line] }
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(extraction::<Diagonal>(
        "_linalg_extractdiag linalg_extractdiag",
        "A diagonal of each square matrix.",
    ));
    registry.add(extraction::<Half>(
        "_linalg_extracttrian linalg_extracttrian",
        "The elements of a triangle of each square matrix.",
    ));
    registry.add(insertion::<Diagonal>(
        "_linalg_makediag linalg_makediag",
        "Square matrices that are zero but for a diagonal.",
    ));
    registry.add(insertion::<Half>(
        "_linalg_maketrian linalg_maketrian",
        "Square matrices that are zero but for a triangle.",
    ));
    registry.add(
        on_stacks(
            "_linalg_sumlogdiag linalg_sumlogdiag",
            "The sum of the logarithms on each square matrix's diagonal.",
            "nn -> .",
            |_: &NoParams, x| vec![x[0].main_diagonal().log().sum(&[1])],
        )
        .shapes(|_, s| {
            matching("nn -> *", s)?;
            s.dims(0).map_or(Ok(()), |dims| {
                s.set_reduced_output(0, Dims::from(&dims[..dims.len() - 2]).into())
            })
        }),
    );
}

fn extraction<P: Band>(names: &'static str, help: &'static str) -> Op<P> {
    Op::new(names, help)
        .inputs(&["A"])
        .shapes(|p: &P, s| {
            let Some(dims) = s.dims(0) else { return Ok(()) };
            let [batch @ .., rows, columns] = &dims[..] else {
                bail!("{} must have at least 2 dimensions", s.input(0))
            };
            let n = rows.or(*columns);
            s.set_input(0, Dims::from([batch, &[n, n]].concat()))?;
            ensure!(
                n.is_none_or(|n| n > p.margin()),
                "offset {} is outside the matrix",
                p.offset()
            );
            s.set_output(0, Dims::from([batch, &[n.map(|n| P::len(n - p.margin()))]].concat()))
        })
        .body(|p, x| {
            let n = x[0].dim(x[0].rank() - 1);
            x[0].reshape(&[x[0].count() / (n * n), n * n])
                .take(1, p.positions(n))
                .reshape(x.shape())
        })
}

fn insertion<P: Band>(names: &'static str, help: &'static str) -> Op<P> {
    Op::new(names, help)
        .inputs(&["A"])
        .shapes(|p: &P, s| {
            let Some(dims) = s.dims(0) else { return Ok(()) };
            let [batch @ .., len] = &dims[..] else { bail!("it cannot take a scalar") };
            if let Some(len) = *len {
                ensure!(P::len(P::side(len)) == len, "{len} elements do not fill a triangle");
            }
            let n = len.map(|len| P::side(len) + p.margin());
            s.set_output(0, Dims::from([batch, &[n, n]].concat()))
        })
        .body(|p, x| {
            let last = x[0].rank() - 1;
            let (elements, n) =
                (x[0].reshape(&shape::around(&x[0].shape(), last)), x.shape()[last]);
            let zeros = Val::zeros(x.dtype(), &[elements.dim(0), n * n, 1]);
            zeros.scatter(p.positions(n).along(1, 3), elements, false).reshape(x.shape())
        })
}
