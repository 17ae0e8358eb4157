//! Cropping and flipping images, and turning them into a network's input.

use super::{image_dims, one_image, real, set_space};
use crate::framework::idioms::vector;
use crate::prelude::*;

params! {
    struct Crop {
        /// The first column that is kept.
        x: i32,
        /// The first row that is kept.
        y: i32,
        /// The number of columns.
        width: i32,
        /// The number of rows.
        height: i32,
    }

    struct Normalize {
        /// What is subtracted from each channel, or from all.
        mean: List<f32> = smallvec![0.0; 4],
        /// What each channel, or all, is then divided by.
        std: List<f32> = smallvec![1.0; 4],
    }
}

#[rustfmt::skip]
const FLIPS: [(usize, [(&str, &str); 2]); 2] = [
    (0, [
        ("_image_flip_top_bottom _npx__image_flip_top_bottom", "Reverses an image's rows."),
        ("_image_random_flip_top_bottom _npx__image_random_flip_top_bottom",
            "Reverses an image's rows, half of the time."),
    ]),
    (1, [
        ("_image_flip_left_right _npx__image_flip_left_right", "Reverses an image's columns."),
        ("_image_random_flip_left_right _npx__image_random_flip_left_right",
            "Reverses an image's columns, half of the time."),
    ]),
];

pub fn register(registry: &mut Registry) {
    for (axis, [always, sometimes]) in FLIPS {
        let flip = |(names, help)| Op::<NoParams>::new(names, help).shapes(one_image);
        registry.add(flip(always).body(move |_, x| x[0].flip(&[axis])));
        registry.add(flip(sometimes).random().body(move |_, x| {
            let (forwards, heads) = (Val::iota(x[0].dim(axis)), Val::uniform(DType::F32, &[]));
            x[0].take(axis, heads.less(0.5).select(forwards, forwards.flip(&[0])))
        }));
    }
    registry.add(
        Op::<Crop>::new("_image_crop _npx__image_crop", "Cuts a rectangle from each image.")
            .shapes(|p, s| {
                set_space(s, |[height, width]| {
                    let rows = fitted(("y", p.y), ("height", p.height), height)?;
                    Ok([rows, fitted(("x", p.x), ("width", p.width), width)?].map(Some))
                })
            })
            .body(|p, x| {
                let rows = x[0].narrow(x[0].rank() - 3, p.y as usize, p.height as usize);
                rows.narrow(x[0].rank() - 2, p.x as usize, p.width as usize)
            }),
    );
    registry.add(
        Op::<NoParams>::new(
            "_image_to_tensor _npx__image_to_tensor",
            "Moves the channels of each image to the front, and divides by 255.",
        )
        .shapes(|_, s| {
            let Some((mut dims, first)) = image_dims(s)? else { return Ok(()) };
            dims[first..].rotate_right(1);
            s.set_output(0, dims)
        })
        .dtypes(|_, t| t.set_output(0, DType::F32))
        .body(|_, x| {
            let planes = x[0].move_axis(x[0].rank() - 1, x[0].rank() - 3);
            (real(planes) / 255).cast(DType::F32)
        }),
    );
    registry.add(
        Op::<Normalize>::new(
            "_image_normalize _npx__image_normalize",
            "Shifts and scales each channel of images whose channels come first.",
        )
        .shapes(|p, s| image_dims(s).and_then(|_| rules::same(p, s)))
        .body(|p, x| {
            let planes = real(x[0]);
            let centred = planes - by_plane("mean", &p.mean, planes)?;
            Ok((centred / by_plane("std", &p.std, planes)?).cast(x.dtype()))
        }),
    );
}

/// Checks that the range from `start` of `len` positions fits an axis, and returns its length.
fn fitted(
    (start_name, start): (&str, i32), (name, len): (&str, i32), available: Dim,
) -> Result<usize> {
    let len = positive(name, len)?;
    let end = non_negative(start_name, start)? + len;
    match available {
        Some(size) if end > size => {
            bail!("{start_name} + {name} is {end}, but the {name} is {size}")
        }
        _ => Ok(len),
    }
}

/// A parameter with a value for each channel, or the same for all, laid along the channels.
fn by_plane(name: &str, values: &[f32], planes: Val) -> Result<Val> {
    let channels = planes.dim(planes.rank() - 3);
    match values {
        [first, rest @ ..] if rest.iter().all(|value| value == first) => {
            Ok(Val::constant(*first, planes.dtype()))
        }
        [_, ..] if values.len() == channels => {
            Ok(vector(values.to_vec(), planes.dtype()).along(0, 3))
        }
        _ => bail!("{name} {} does not fit {channels} channels", Tuple(values)),
    }
}
