//! The regions that a region proposal network suggests. A region includes its corner pixels.

use super::rectangles::{Centred, Corners, numbers};
use super::suppression::{best_first, marked_first, survivors};
use super::{Floats, stack, steps, unstack};
use crate::framework::idioms::vector;
use crate::prelude::*;

params! {
    struct Proposal {
        /// Only so many of the best boxes take part in suppression; all unless positive.
        rpn_pre_nms_top_n: i32 = 6000,
        /// The regions for each image. If fewer are left, they repeat.
        rpn_post_nms_top_n: i32 = 300,
        /// A box goes if its intersection over union with a better one is above this.
        threshold: f32 = 0.7,
        /// A box with a shorter side, before the image was scaled, gets a score of -1.
        rpn_min_size: i32 = 16,
        /// The anchors' sides, in multiples of feature_stride.
        scales: Floats = smallvec![4.0, 8.0, 16.0, 32.0],
        /// The anchors' ratios of height to width.
        ratios: Floats = smallvec![0.5, 1.0, 2.0],
        /// The image's pixels for each one of the feature map.
        feature_stride: i32 = 16,
        /// Also returns the scores.
        output_score: bool = false,
        /// The deltas are added to the corners as they are.
        iou_loss: bool = false,
    }
}

pub fn register(registry: &mut Registry) {
    let declare = |name, help, images: Dim| {
        Op::<Proposal>::new(name, help)
            .inputs(&["cls_prob", "bbox_pred", "im_info"])
            .outputs(&["output", "score"])
            .visible_outputs(|p| 1 + usize::from(p.output_score))
            .check(|p| {
                ensure!(
                    !p.scales.is_empty() && !p.ratios.is_empty(),
                    "scales and ratios need a value"
                );
                positive("feature_stride", p.feature_stride)?;
                positive("rpn_post_nms_top_n", p.rpn_post_nms_top_n).map(drop)
            })
            .shapes(move |p, s| shapes(p, s, images))
            .dtypes(rules::same_float)
            .body(regions)
            .zero_gradient()
    };
    registry.add(declare("_contrib_Proposal", "The best regions of one image.", Some(1)));
    registry.add(declare("_contrib_MultiProposal", "The best regions of each image.", None));
}

fn shapes(p: &Proposal, s: &mut Shapes, images: Dim) -> Result<()> {
    let kinds = p.scales.len() * p.ratios.len();
    s.set_input(0, [images, Some(2 * kinds), None, None])?;
    let [images, height, width] = [0, 2, 3].map(|axis| s.input(0).dim(axis));
    s.set_input(1, [images, Some(4 * kinds), height, width])?;
    s.set_input(2, [images, Some(3)])?;
    let regions = partial::product(&[images, Some(p.rpn_post_nms_top_n as usize)]);
    s.set_output(0, [regions, Some(5)])?;
    s.set_output(1, [regions, Some(1)])
}

/// The anchors' widths and heights, which are whole numbers before they are scaled.
fn anchor_sizes(p: &Proposal, dtype: DType) -> [Val; 2] {
    let area = (p.feature_stride as f32).powi(2);
    let sides = |ratio: &f32| {
        let width = ((area / ratio).floor().sqrt() + 0.5).floor();
        [width, (width * ratio + 0.5).floor()]
    };
    [0, 1].map(|axis| {
        let sides = p.ratios.iter().map(|ratio| sides(ratio)[axis]);
        vector(sides.flat_map(|side| p.scales.iter().map(move |scale| side * scale)), dtype)
    })
}

/// Each anchor's moved corners and its score, with axes (image, y, x, kind, field).
fn scored_boxes(p: &Proposal, x: &Args) -> Val {
    let [images, channels, height, width] = [0, 1, 2, 3].map(|axis| x[0].dim(axis));
    let scores = x[0].widen().narrow(1, channels / 2, channels / 2).move_axis(1, 3).expand(4);
    let deltas = numbers(x[1].move_axis(1, 3).reshape(&[images, height, width, channels / 2, 4]));
    let [image_height, image_width, scale] = unstack(x[2].widen(), 1).map(|x| x.along(0, 5));
    let (dtype, stride) = (scores.dtype(), f64::from(p.feature_stride));
    let cell = [steps(width, 2, 5, dtype), steps(height, 1, 5, dtype)];
    let anchors = Centred {
        centre: cell.map(|cell| cell * stride + (stride - 1.0) / 2.0),
        size: anchor_sizes(p, dtype).map(|size| size.along(3, 5)),
    };
    let corners = |boxes: Centred| Centred { size: boxes.size.map(|n| n - 1), ..boxes }.corners().0;
    let moved = match p.iou_loss {
        true => [0, 1, 2, 3].map(|edge| corners(anchors)[edge] + deltas[edge]),
        false => corners(anchors.moved(deltas)),
    };
    let image = [image_width, image_height];
    let boxes =
        Corners([0, 1, 2, 3].map(|edge| moved[edge].minimum(image[edge % 2] - 1).maximum(0)));

    let least = scale * p.rpn_min_size;
    let [is_narrow, is_low] = boxes.size().map(|size| (size + 1).less(least));
    let is_small = is_narrow.maximum(is_low);
    let [in_x, in_y] = [0, 1].map(|axis| cell[axis].less((image[axis] / stride).floor()));
    let scores = (in_x * in_y * (1.0 - is_small)).select(scores, -1);
    let (margin, [left, top, right, bottom]) = (is_small * (least / 2), boxes.0);
    stack(&[left - margin, top - margin, right + margin, bottom + margin, scores], 4)
}

fn regions(p: &Proposal, x: &Args) -> Vec<Val> {
    let (rows, wanted) = (scored_boxes(p, x), p.rpn_post_nms_top_n as usize);
    let count = shape::count(&rows.shape()[1..4]);
    let rows = rows.reshape(&[rows.dim(0), count, 5]);
    let best =
        if p.rpn_pre_nms_top_n > 0 { count.min(p.rpn_pre_nms_top_n as usize) } else { count };
    let scores = rows.narrow(2, 4, 1);
    let rows = rows.gather(best_first(scores, scores.equal(scores), best));

    let [left, top, right, bottom] = numbers(rows);
    let boxes = Corners([left, top, right + 1, bottom + 1]);
    let stays = survivors(boxes, None, left.full_like(1), p.threshold.into());
    let turn = steps(wanted, 1, 3, DType::I64).modulo(stays.cast(DType::I64).sum(&[1]));
    let rows = rows.gather(marked_first(stays, wanted.min(best)).gather(turn));
    let image = rows.positions(0).cast(rows.dtype()).broadcast_to(&turn.shape());
    let outputs = [Val::concat(&[image, rows.narrow(2, 0, 4)], 2), rows.narrow(2, 4, 1)];
    outputs.iter().zip(x.outputs).map(|(y, ty)| y.reshape(&ty.shape).cast(ty.dtype)).collect()
}
