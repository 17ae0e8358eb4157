//! Fourier transforms along the last axis. A complex number is two neighbouring elements.

use crate::prelude::*;

params! {
    struct Fourier {
        /// Has no effect.
        compute_size: i32 = 128,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Fourier>::new("_contrib_fft", "The complex Fourier transform of real rows.")
            .shapes(|_, s| set_last(s, |size| Ok(2 * size)))
            .dtypes(rules::same_float)
            .body(|_, x| {
                let real = x[0].reshape(&shape::around(&x[0].shape(), x[0].rank() - 1)).widen();
                real.pad_to(2, 2).fourier(false).cast(x.dtype()).reshape(x.shape())
            }),
    );
    registry.add(
        Op::<Fourier>::new(
            "_contrib_ifft",
            "The real part of the inverse transform of complex rows, not divided by their length.",
        )
        .shapes(|_, s| {
            set_last(s, |size| {
                ensure!(
                    size.is_multiple_of(2),
                    "the last axis must hold pairs, but has size {size}"
                );
                Ok(size / 2)
            })
        })
        .dtypes(rules::same_float)
        .body(|_, x| {
            let [rows, n, _] = shape::around(x.shape(), x[0].rank() - 1);
            let complex = x[0].reshape(&[rows, n, 2]).widen().fourier(true);
            complex.narrow(2, 0, 1).cast(x.dtype()).reshape(x.shape())
        }),
    );
}

/// The output has the input's shape, but for the last size.
fn set_last(s: &mut Shapes, size: fn(usize) -> Result<usize>) -> Result<()> {
    let Some(mut dims) = s.dims(0) else { return Ok(()) };
    let Some(last) = dims.last_mut() else { bail!("it cannot take a scalar") };
    *last = last.map(size).transpose()?;
    s.set_output(0, dims)
}
