//! Adding a border to an image, in OpenCV's ways.

use super::{saturated, set_space};
use crate::framework::idioms::{reflected, vector};
use crate::prelude::*;

params! {
    struct Border {
        /// The number of rows above.
        top: i32,
        /// The number of rows below.
        bot: i32,
        /// The number of columns on the left.
        left: i32,
        /// The number of columns on the right.
        right: i32,
        /// 0 fills with a colour, 1 repeats the edge, 2 mirrors the image, 3 tiles it, and 4
        /// mirrors it without repeating the edge.
        r#type: i32 = 0,
        /// The colour's first three channels, unless values is given.
        value: f64 = 0.0,
        /// The colour, by channel. Channels that it leaves out are 0.
        values: List<f64> = List::new(),
    }
}

/// OpenCV's flag for not reading outside a view. It is ignored, since an array has no outside.
const ISOLATED: i32 = 16;

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Border>::new("_cvcopyMakeBorder", "Adds a border to an image.")
            .inputs(&["src"])
            .inputs_listed_as("NDArray")
            .check(|p| {
                let narrowest = p.top.min(p.bot).min(p.left).min(p.right);
                ensure!(narrowest >= 0, "top, bot, left and right must not be negative");
                ensure!((0..=4).contains(&p.kind()), "type must be from 0 to 4, not {}", p.r#type);
                Ok(())
            })
            .shapes(|p, s| {
                s.set_input(0, PartialShape::of_rank(3))?;
                let added =
                    [(p.top, p.bot), (p.left, p.right)].map(|(a, b)| a as usize + b as usize);
                set_space(s, |from| Ok([0, 1].map(|axis| Some(from[axis]? + added[axis]))))
            })
            .body(|p, x| {
                let corner = [p.top as usize, p.left as usize];
                if p.kind() == 0 {
                    let mut inside = Region::whole(&x[0].shape());
                    [inside.0[0].start, inside.0[1].start] = corner;
                    let row = p.color(x[0]).broadcast_to(&x.shape()[1..]).packed();
                    return row.broadcast_to(x.shape()).assign(&inside, x[0]);
                }
                (0..2).fold(x[0], |image, axis| {
                    let position = Val::iota(x.shape()[axis]) - corner[axis];
                    image.take(axis, p.source(position, image.dim(axis)))
                })
            }),
    );
}

impl Border {
    fn kind(&self) -> i32 {
        self.r#type & !ISOLATED
    }

    fn color(&self, image: Val) -> Val {
        let mut color =
            if self.values.is_empty() { smallvec![self.value; 3] } else { self.values.clone() };
        if !image.dtype().is_float() {
            color.iter_mut().for_each(|value| *value = value.round_ties_even());
        }
        let given = vector(color.clone(), DType::F64).narrow(0, 0, color.len().min(image.dim(2)));
        saturated(given.pad_to(0, image.dim(2)), image.dtype())
    }

    /// The source pixel, among `len`, for a position that may lie in the border.
    fn source(&self, position: Val, len: usize) -> Val {
        match self.kind() {
            1 => position.clip(0, len.saturating_sub(1)),
            3 => position.modulo(len),
            kind => reflected(position, len, kind == 2),
        }
    }
}
