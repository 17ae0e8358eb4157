//! Reading images at points between their pixels.

use base::Type;

use super::Composite;
use crate::taps::{Taps, table};
use crate::{Val, fail, pull_back};

impl Val {
    /// Interpolates these images `[batch, channels, height, width]` at the points `y` and `x`, which
    /// are in pixels and of shape `[batch, 1, rows, columns]`. Pixels outside an image count as zero.
    pub fn sample(self, y: Val, x: Val) -> Val {
        let operands = [self.widen(), y, x];
        if self.count() == 0 || y.count() == 0 {
            return sampled(&operands, Taps::sum).cast(self.dtype());
        }
        Composite::Sample.apply(&operands)[0].cast(self.dtype())
    }
}

fn taps(images: Val, point: [Val; 2]) -> Taps {
    Taps::around(images.positions(0), point, [images.dim(2), images.dim(3)])
}

/// The body of [`Composite::Sample`], with a way to sum taps.
pub fn sampled(operands: &[Val], sum: fn(&Taps, Val, &[usize]) -> Val) -> Val {
    let [images, y, x] = [0, 1, 2].map(|at| operands[at]);
    let shape = [y.dim(0), y.dim(2), y.dim(3)];
    sum(&taps(images, [y, x]), images.move_axis(1, 3), &shape).move_axis(3, 1)
}

/// The body of [`Composite::SampleGrad`].
pub fn gradients(operands: &[Val]) -> Vec<Val> {
    let [images, y, x, head] = [0, 1, 2, 3].map(|at| operands[at]);
    let (taps_by_point, last) = (taps(images, [y, x]), images.move_axis(1, 3));
    let [of_table, of_weights] =
        taps_by_point.in_rows(y.count()).gradients(table(last), table(head.move_axis(1, 3)));
    let size = [images.dim(2), images.dim(3)];
    let weights = |point: &[Val]| {
        vec![Taps::around(point[0].positions(0), [point[0], point[1]], size).weights]
    };
    let of_weights = of_weights.reshape(&taps_by_point.weights.shape());
    let of_point = pull_back(&[y, x], &[of_weights], weights).unwrap_or_else(|error| fail(error));
    vec![of_table.reshape(&last.shape()).move_axis(3, 1), of_point[0], of_point[1]]
}

pub fn result_types(operands: &[&Type], is_gradient: bool) -> Option<Vec<Type>> {
    let (&[images, y, x], rest) = operands.split_first_chunk()?;
    let (&[batch, channels, _, _], &[_, _, rows, columns]) = (&images.shape[..], &y.shape[..])
    else {
        return None;
    };
    let [points, result] =
        [1, channels].map(|channels| Type::new(images.dtype, &[batch, channels, rows, columns]));
    let fits = [y, x] == [&points; 2] && rest == &[&result][..usize::from(is_gradient)];
    fits.then(
        || if is_gradient { vec![images.clone(), y.clone(), x.clone()] } else { vec![result] },
    )
}
