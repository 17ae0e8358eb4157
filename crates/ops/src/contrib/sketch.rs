//! The count sketch, which hashes features into fewer of them.

use crate::prelude::*;

params! {
    struct Sketch {
        /// The result's number of features.
        out_dim: i32,
        /// Has no effect.
        processing_batch_size: i32 = 32,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Sketch>::new(
            "_contrib_count_sketch",
            "Adds each feature of the last axis, times its sign in s, at its position in h.",
        )
        .inputs(&["data", "h", "s"])
        .check(|p| positive("out_dim", p.out_dim).map(drop))
        .shapes_from_body()
        .dtypes(rules::same_float)
        .body(sketch),
    );
}

fn sketch(p: &Sketch, x: &Args) -> Result<Val> {
    let (shape, size) = (x[0].shape(), p.out_dim as usize);
    let [outer @ .., features] = &shape[..] else { bail!("input 'data' must have a dimension") };
    ensure!(
        x[1].count() == *features && x[2].count() == *features,
        "inputs 'h' and 's' must have an element for each of the data's {features} features"
    );
    let [places, signs] = [x[1], x[2]].map(|input| input.widen().stop_gradient().along(1, 3));
    let error = err!("each value of input 'h' must be at least 0 and below out_dim {size}");
    let places = places.checked(places.greater_equal(0) * places.less(size), error);
    let signed = x[0].widen().reshape(&[shape::count(outer), *features, 1]) * signs;
    let sums = Val::zeros(signed.dtype(), &[signed.dim(0), size, 1]).scatter(places, signed, true);
    Ok(sums.reshape(&[outer, &[size]].concat()).cast(x[0].dtype()))
}
