//! Comparing boxes, and coding them relative to anchors.

use super::rectangles::{Centred, Corners, Format, joined, numbers};
use super::require_shape;
use crate::prelude::*;

params! {
    struct Overlap {
        /// Whether boxes are (x, y, width, height) or (left, top, right, bottom).
        format: Format = Format::Corner,
    }

    struct Decode {
        /// What the shift along x is multiplied by.
        std0: f32 = 1.0,
        /// What the shift along y is multiplied by.
        std1: f32 = 1.0,
        /// What the logarithm of the width's growth is multiplied by.
        std2: f32 = 1.0,
        /// What the logarithm of the height's growth is multiplied by.
        std3: f32 = 1.0,
        /// If positive, the most that those logarithms can be.
        clip: f32 = -1.0,
        /// Whether anchors are (x, y, width, height) or (left, top, right, bottom).
        format: Format = Format::Center,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Overlap>::new(
            "_contrib_box_iou",
            "The intersection over union of each pair of boxes.",
        )
        .inputs(&["lhs", "rhs"])
        .shapes_from_body()
        .dtypes(rules::same_float)
        .body(overlap)
        .zero_gradient(),
    );
    registry.add(
        Op::<NoParams>::new(
            "_contrib_box_encode",
            "The normalised deltas from positive anchors to their matches, and a mask of those.",
        )
        .inputs(&["samples", "matches", "anchors", "refs", "means", "stds"])
        .numbered_outputs(|_| 2)
        .shapes(|_, s| {
            s.set_input(2, [None, None, Some(4)])?;
            let anchors = s.unify([2], 0..2)?;
            (0..2).try_for_each(|input| s.set_input(input, [anchors.dim(0), anchors.dim(1)]))?;
            s.set_input(3, [anchors.dim(0), None, Some(4)])?;
            (4..6).try_for_each(|input| s.set_input(input, [Some(4)]))
        })
        .dtypes(rules::same_float)
        .body(encode)
        .zero_gradient(),
    );
    registry.add(
        Op::<Decode>::new("_contrib_box_decode", "The corners of anchors that deltas have moved.")
            .inputs(&["data", "anchors"])
            .shapes_from_body()
            .dtypes(rules::same_float)
            .body(decode)
            .zero_gradient(),
    );
}

fn overlap(p: &Overlap, x: &Args) -> Result<Val> {
    let mut shape = Vec::new();
    for (name, boxes) in ["lhs", "rhs"].iter().zip(x.iter()) {
        match &boxes.shape()[..] {
            [lists @ .., 4] if !lists.is_empty() => shape.extend(lists),
            other => bail!("input '{name}' has shape {}, but (…,?,4) is expected", Tuple(other)),
        }
    }
    let list = |boxes: Val| boxes.reshape(&[boxes.count() / 4, 4]);
    let left = Corners::read(list(x[0]), p.format);
    // Each coordinate of the second list is packed into a row, so that it is read contiguously.
    let right = Corners(Corners::read(list(x[1]), p.format).0.map(|x| x.transposed().packed()));
    Ok(left.overlap(right).reshape(&shape).cast(x[0].dtype()))
}

fn encode(_: &NoParams, x: &Args) -> Vec<Val> {
    let (positive, matches) = (x[0].greater(0.5).expand(2), x[1].cast(DType::I64).expand(2));
    let known = positive.select(matches.greater_equal(0) * matches.less(x[3].dim(1)), 1);
    let matches = matches.checked(known, err!("input 'matches' names a box that 'refs' lacks"));
    let [anchors, targets] = [x[2], x[3].gather(matches)].map(|x| Centred::read(x, Format::Corner));
    let deltas = (joined(anchors.deltas_to(targets)) - x[4].widen()) / x[5].widen();
    vec![positive.select(deltas, 0).cast(x.dtype()), positive.broadcast_to(x.shape())]
}

fn decode(p: &Decode, x: &Args) -> Result<Val> {
    let [_, count, _] = require_shape("data", x[0], [None, None, Some(4)])?;
    ensure!(
        x[1].count() == 4 * count && x[1].shape().last() == Some(&4),
        "input 'anchors' has shape {}, but (1,{count},4) is expected",
        Tuple(&x[1].shape())
    );
    let [along_x, along_y, width, height] = numbers(x[0]);
    let limited = |growth: Val| if p.clip > 0.0 { growth.minimum(p.clip) } else { growth };
    let deltas =
        [along_x * p.std0, along_y * p.std1, limited(width * p.std2), limited(height * p.std3)];
    let anchors = Centred::read(x[1].reshape(&[1, count, 4]), p.format);
    Ok(anchors.moved(deltas).corners().write(Format::Corner).cast(x[0].dtype()))
}
