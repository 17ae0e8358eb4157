//! Sliding windows as the columns of a matrix, and back.

use ir::{Window, pull_back};

use super::window;
use crate::prelude::*;

params! {
    struct Im2Col {
        /// The window's size along 1, 2 or 3 spatial axes.
        kernel: Ints,
        /// The distance between windows; 1 by default.
        stride: Ints = Ints::new(),
        /// The distance between a window's taps; 1 by default.
        dilate: Ints = Ints::new(),
        /// The zeros added on both sides.
        pad: Ints = Ints::new(),
    }

    struct Col2Im {
        /// The result's spatial sizes.
        output_size: Ints,
        /// The window's size along 1, 2 or 3 spatial axes.
        kernel: Ints,
        /// The distance between windows; 1 by default.
        stride: Ints = Ints::new(),
        /// The distance between a window's taps; 1 by default.
        dilate: Ints = Ints::new(),
        /// The positions cut from both sides.
        pad: Ints = Ints::new(),
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Im2Col>::new("im2col", "Each window of an image as a column.")
            .shapes_from_body()
            .body(|p, x| {
                let window = window::window(&p.kernel, &p.stride, &p.pad, &p.dilate)?;
                Ok(columns(x[0], &window, &positions(&window, &x[0].shape())?))
            }),
    );
    registry.add(
        Op::<Col2Im>::new("col2im", "Adds each column into its window of an image.")
            .shapes_from_body()
            .body(col2im),
    );
}

/// How many windows fit along each spatial axis.
fn positions(window: &Window, image: &[usize]) -> Result<Vec<usize>> {
    let fits = image.len() == window.rank() + 2;
    ensure!(
        fits,
        "kernel {} does not fit an image of shape {}",
        Tuple(&window.kernel),
        Tuple(image)
    );
    (0..window.rank()).map(|axis| window::positions(window, axis, image[axis + 2])).collect()
}

/// Unfolds the windows one axis at a time: `[n, c, space…]` becomes `[n, c, taps…, positions…]`,
/// and then `[n, c × taps, positions]`.
pub fn columns(image: Val, window: &Window, positions: &[usize]) -> Val {
    let mut taps = window::zero_padded(image, window);
    for (axis, &len) in positions.iter().enumerate() {
        let tap = |tap: usize| {
            let span =
                Span { start: tap * window.dilate[axis], len, step: window.stride[axis] as isize };
            taps.slice(&Region::along(&taps.shape(), 2 + 2 * axis, span)).expand(2 + axis)
        };
        taps = Val::concat(&(0..window.kernel[axis]).map(tap).collect::<Vec<_>>(), 2 + axis);
    }
    let shape = taps.shape();
    let (column, positions) = shape[1..].split_at(1 + window.rank());
    taps.reshape(&[shape[0], shape::count(column), shape::count(positions)])
}

/// `col2im` is the transpose of the linear `im2col`, so it is traced as the VJP of `im2col`.
fn col2im(p: &Col2Im, x: &Args) -> Result<Val> {
    let window = window::window(&p.kernel, &p.stride, &p.pad, &p.dilate)?;
    let &[batch, rows, count] = &x[0].shape()[..] else { bail!("data must have 3 dimensions") };
    let taps = shape::count(&window.kernel);
    ensure!(p.output_size.iter().all(|&size| size > 0), "output_size must be positive");
    let space = p.output_size.iter().map(|&size| size as usize);
    let shape: Vec<_> = [batch, rows / taps].into_iter().chain(space).collect();
    shape::checked_count(&shape)?;
    let positions = positions(&window, &shape)?;
    ensure!(
        rows % taps == 0 && count == shape::checked_count(&positions)?,
        "data of shape {} does not hold {} windows of {taps} taps",
        Tuple(&x[0].shape()),
        Tuple(&positions)
    );
    let image = Val::zeros(x[0].widen().dtype(), &shape);
    let sums =
        pull_back(&[image], &[x[0].widen()], |image| vec![columns(image[0], &window, &positions)])?
            [0]
        .cast(x[0].dtype());
    Ok(sums.with_gradient(x, move |_, _, head| vec![Some(columns(head, &window, &positions))]))
}
