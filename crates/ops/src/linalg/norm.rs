//! NumPy's norms of vectors and matrices.

use ir::Factorization;

use super::stack;
use crate::framework::idioms::as_floats;
use crate::prelude::*;

params! {
    /// These parameters are not listed to frontends, but they pass them.
    struct Norm {
        /// The order.
        ord: f64 = 2.0,
        /// One axis for vectors, or two for matrices. By default, the last two or the only one.
        axis: Option<Ints> = None,
        /// Keeps those axes, with size 1.
        keepdims: bool = false,
        /// Names a norm instead of ord.
        flag: i32 = -1,
    }
}

/// The values of `flag`. The first is the Euclidean norm of the whole array.
const FLATTENED: i32 = -2;
const FROBENIUS: i32 = 1;
const NUCLEAR: i32 = 2;

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Norm>::new("_npi_norm", "A norm of vectors or of matrices.")
            .listed_as(|arguments| arguments.truncate(1))
            .numbered_outputs(|_| 1)
            .shapes_from_body()
            .body(|p, x| {
                let axes = p.axes(x[0].rank())?;
                let real = as_floats(x[0]);
                let sizes = x[0].shape().into_iter().enumerate();
                let shape: Vec<_> = sizes
                    .filter_map(|(axis, size)| match axes.contains(&axis) {
                        true => p.keepdims.then_some(1),
                        false => Some(size),
                    })
                    .collect();
                let norms = match real.count() {
                    0 => Val::zeros(real.dtype(), &shape),
                    _ => p.of(real, &axes)?,
                };
                Ok(norms.cast(x[0].dtype()).reshape(&shape))
            }),
    );
}

impl Norm {
    fn axes(&self, rank: usize) -> Result<Axes> {
        match &self.axis {
            Some(axes) => shape::axes(axes, rank),
            None if self.flag == FLATTENED => Ok(shape::identity(rank)),
            None => Ok((rank.saturating_sub(2)..rank).collect()),
        }
    }

    fn of(&self, x: Val, axes: &[usize]) -> Result<Val> {
        let extreme = if self.ord > 0.0 { Reduction::Max } else { Reduction::Min };
        Ok(match (self.flag, axes) {
            (FLATTENED, _) | (FROBENIUS, [_] | [_, _]) => of_vectors(x, axes, 2.0),
            (NUCLEAR, &[row, column]) => singular_values(x, row, column).sum(&[2]),
            (NUCLEAR, _) => bail!("the nuclear norm needs two axes"),
            (_, [_]) => of_vectors(x, axes, self.ord),
            (_, &[row, column]) => match self.ord.abs() {
                1.0 => x.abs().sum(&[row]).reduce(extreme, &[column]),
                f64::INFINITY => x.abs().sum(&[column]).reduce(extreme, &[row]),
                2.0 => {
                    let values = singular_values(x, row, column);
                    values.narrow(2, if self.ord > 0.0 { 0 } else { values.dim(2) - 1 }, 1)
                }
                _ => bail!("matrices have no norm with ord {}", self.ord),
            },
            _ => bail!("a norm needs one axis or two, not {}", axes.len()),
        })
    }
}

/// The `p`-norm over some axes, which keep size 1. Where it is zero, so is its gradient.
pub fn of_vectors(x: Val, axes: &[usize], p: f64) -> Val {
    let extreme = || x.abs().reduce(if p > 0.0 { Reduction::Max } else { Reduction::Min }, axes);
    match p {
        _ if x.count() == 0 => x.sum(axes),
        _ if p.is_infinite() => extreme(),
        0.0 => x.not_equal(0).sum(axes),
        1.0 => x.abs().sum(axes),
        _ => {
            // Scaling by the dominant element keeps the powers from overflowing or underflowing.
            let extreme = extreme();
            let scale = (extreme.greater(0) * extreme.less(f64::INFINITY)).select(extreme, 1);
            let norm = power(power(x.abs() / scale, p).sum(axes), 1.0 / p) * scale;
            norm.with_gradient(&[x], move |x, y, g| {
                let share = x[0].sign() * power(x[0].abs() / y, p - 1.0) * g;
                let share = if p == 2.0 { x[0] / y * g } else { x[0].select(share, 0) };
                vec![Some(y.select(share, 0))]
            })
        }
    }
}

fn power(x: Val, exponent: f64) -> Val {
    match exponent {
        2.0 => x.square(),
        0.5 => x.sqrt(),
        _ => x.pow(exponent),
    }
}

/// The descending singular values of the matrices in two axes, as `[batch, 1, n]`.
fn singular_values(x: Val, row: usize, column: usize) -> Val {
    let tall = if x.dim(row) < x.dim(column) { [column, row] } else { [row, column] };
    let order: Axes = (0..x.rank()).filter(|axis| !tall.contains(axis)).chain(tall).collect();
    let [_, values, _] = stack(x.permute(&order)).factor(Factorization::Svd);
    values
}
