//! The anchors, training targets and detections of a single-shot detector. Boxes are corners, as
//! fractions of the image.

use super::matching::partners;
use super::rectangles::{Centred, Corners, Format, joined, numbers};
use super::suppression::{best_first, marked_first, survivors};
use super::{Floats, require_shape, sizes, steps};
use crate::framework::idioms::vector;
use crate::prelude::*;

params! {
    struct Prior {
        /// The anchors' sides; each is used with the first ratio.
        sizes: Floats = smallvec![1.0],
        /// The ratios of width to height; each is used with the first size.
        ratios: Floats = smallvec![1.0],
        /// Cuts anchors to the image.
        clip: bool = false,
        /// The distances between centres along y and x; unless positive, they span the image.
        steps: Floats = smallvec![-1.0, -1.0],
        /// Where the centre lies within a step, along y and x.
        offsets: Floats = smallvec![0.5, 0.5],
    }

    struct Target {
        /// If positive, an anchor that overlaps a label by more than this is matched with it too.
        overlap_threshold: f32 = 0.5,
        /// The class of the anchors that take no part in training.
        ignore_label: f32 = -1.0,
        /// If positive, only the hardest background anchors take part: so many for each match.
        negative_mining_ratio: f32 = -1.0,
        /// Those must overlap every label by less than this.
        negative_mining_thresh: f32 = 0.5,
        /// The least number of those.
        minimum_negative_samples: i32 = 0,
        /// What the four deltas are divided by.
        variances: Floats = smallvec![0.1, 0.1, 0.2, 0.2],
    }

    struct Detection {
        /// Cuts boxes to the image.
        clip: bool = true,
        /// The least score of a detection.
        threshold: f32 = 0.01,
        /// Has no effect: the background is class 0.
        background_id: i32 = 0,
        /// If in (0, 1], a box that overlaps a better one by this much is suppressed.
        nms_threshold: f32 = 0.5,
        /// Boxes of different classes suppress each other too.
        force_suppress: bool = false,
        /// What the four deltas are multiplied by.
        variances: Floats = smallvec![0.1, 0.1, 0.2, 0.2],
        /// If positive, all but so many of the best boxes are suppressed.
        nms_topk: i32 = -1,
    }
}

/// The least overlap at which a label is matched with its best anchor.
const TOUCHING: f32 = 1e-6;

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Prior>::new(
            "_contrib_MultiBoxPrior _npx_multibox_prior",
            "Anchors around each pixel of a feature map.",
        )
        .check(|p| {
            ensure!(!p.sizes.is_empty() && !p.ratios.is_empty(), "sizes and ratios need a value");
            ensure!(
                matches!(p.steps[..], [y, x] if y * x >= 0.0),
                "steps must have 2 values of one sign"
            );
            ensure!(
                p.offsets.len() == 2 && p.offsets.iter().all(|at| (0.0..=1.0).contains(at)),
                "offsets must have 2 values between 0 and 1"
            );
            Ok(())
        })
        .shapes_from_body()
        .dtypes(rules::same_float)
        .body(anchors)
        .zero_gradient(),
    );
    registry.add(
        Op::<Target>::new(
            "_contrib_MultiBoxTarget _npx_multibox_target",
            "Matches anchors with labels (class, corners), of which a class of -1 ends the list.",
        )
        .inputs(&["anchor", "label", "cls_pred"])
        .outputs(&["loc_target", "loc_mask", "cls_target"])
        .listed_as(|arguments| shorten_variances(arguments))
        .check(|p| {
            let is_valid = p.negative_mining_ratio <= 0.0 || p.negative_mining_thresh > 0.0;
            ensure!(is_valid, "negative_mining_thresh must be positive");
            check_variances(&p.variances)
        })
        .shapes_from_body()
        .dtypes(rules::same_float)
        .body(targets)
        .zero_gradient(),
    );
    registry.add(
        Op::<Detection>::new(
            "_contrib_MultiBoxDetection _npx_multibox_detection",
            "Detections (class, score, corners), in which a class of -1 marks those to ignore.",
        )
        .inputs(&["cls_prob", "loc_pred", "anchor"])
        .listed_as(|arguments| shorten_variances(arguments))
        .check(|p| check_variances(&p.variances))
        .shapes_from_body()
        .dtypes(rules::same_float)
        .body(detections)
        .zero_gradient(),
    );
}

/// MXNet lists the floats of a tuple with fewer digits than it does single ones.
fn shorten_variances(arguments: &mut [Argument]) {
    for argument in arguments.iter_mut().filter(|argument| argument.name == "variances") {
        argument.type_info = "tuple of <float>, optional, default=[0.1,0.1,0.2,0.2]".into();
    }
}

fn check_variances(variances: &[f32]) -> Result<()> {
    ensure!(variances.len() == 4, "variances must have 4 values, not {}", variances.len());
    Ok(())
}

fn clipped(boxes: Corners, clip: bool) -> Val {
    joined(boxes.0.map(|edge| if clip { edge.clip(0, 1) } else { edge }))
}

fn anchors(p: &Prior, x: &Args) -> Result<Val> {
    let [_, _, height, width] = sizes("data", x[0])?;
    let dtype = x[0].widen().dtype();
    let kinds = || {
        let by_ratio = p.ratios[1..].iter().map(|ratio| (p.sizes[0], ratio.sqrt()));
        p.sizes.iter().map(|&size| (size, p.ratios[0].sqrt())).chain(by_ratio)
    };
    let widths = kinds().map(|(size, stretch)| size * height as f32 / width as f32 * stretch);
    let heights = kinds().map(|(size, stretch)| size / stretch);
    let size = [vector(widths, dtype), vector(heights, dtype)].map(|size| size.along(2, 4));
    let centre = [(1, width), (0, height)].map(|(axis, len)| {
        let is_given = p.steps.iter().all(|&step| step > 0.0);
        let step = if is_given { p.steps[axis] } else { 1.0 / len as f32 };
        (steps(len, axis, 4, dtype) + p.offsets[axis]) * step
    });
    let anchors = clipped(Centred { centre, size }.corners(), p.clip);
    Ok(anchors.reshape(&[1, anchors.count() / 4, 4]).cast(x[0].dtype()))
}

fn targets(p: &Target, x: &Args) -> Result<Vec<Val>> {
    let [_, count, _] = require_shape("anchor", x[0], [Some(1), None, Some(4)])?;
    let [batch, _, fields] = sizes("label", x[1])?;
    ensure!(fields >= 5, "input 'label' must have a class and 4 corners, not {fields} fields");
    require_shape("cls_pred", x[2], [Some(batch), None, Some(count)])?;
    let (anchors, labels) = (Corners::read(x[0], Format::Corner), x[1].widen());
    let corners = |labels: Val| Corners::read(labels.narrow(2, 1, 4), Format::Corner);

    // These arrays have the axes (image, anchor, label).
    let is_listed = labels.narrow(2, 0, 1).equal(-1).cumsum(1, false).equal(0).transposed();
    let overlaps = anchors.overlap(Corners(corners(labels).0.map(Val::transposed)));
    let overlaps = is_listed.select(overlaps, -1);
    let (partner, best) = (partners(overlaps, TOUCHING, None)[0].expand(2), overlaps.max(&[2]));
    let is_paired = partner.greater_equal(0);
    let matches = labels.gather(is_paired.select(partner, overlaps.arg_reduce(Reduction::Max, 2)));
    let enough = if p.overlap_threshold > 0.0 { p.overlap_threshold } else { f32::INFINITY };
    let positive = is_paired.select(best.full_like(1), best.greater(enough));
    let negative = background(p, x[2].widen(), positive, best) * is_listed.narrow(2, 0, 1);

    let deltas = joined(anchors.centred().deltas_to(corners(matches).centred()));
    let deltas = positive.select(deltas / vector(p.variances.clone(), deltas.dtype()), 0);
    let unmatched = negative.select(best.full_like(0), p.ignore_label);
    let classes = positive.select(matches.narrow(2, 0, 1) + 1, unmatched);
    let outputs = [deltas, positive.broadcast_to(&deltas.shape()), classes];
    Ok(outputs.map(|y| y.reshape(&[batch, count * y.dim(2)]).cast(x[0].dtype())).into())
}

/// Marks the anchors that are trained as background, unless they are positive.
fn background(p: &Target, predictions: Val, positive: Val, overlap: Val) -> Val {
    if p.negative_mining_ratio <= 0.0 {
        return positive.full_like(1);
    }
    let eligible = (1.0 - positive) * overlap.less(p.negative_mining_thresh);
    let probability = predictions.softmax(1).narrow(1, 0, 1).transposed();
    let order = best_first(-probability, eligible, eligible.dim(1));
    let wanted = (positive.sum(&[1]) * p.negative_mining_ratio).cast(DType::I64);
    let is_taken = order.positions(1).less(wanted.maximum(p.minimum_negative_samples));
    eligible * eligible.full_like(0).scatter(order, is_taken.cast(eligible.dtype()), false)
}

fn detections(p: &Detection, x: &Args) -> Result<Val> {
    let [batch, classes, count] = sizes("cls_prob", x[0])?;
    ensure!(classes > 1, "input 'cls_prob' must have a class besides the background");
    require_shape("loc_pred", x[1], [Some(batch), Some(4 * count)])?;
    require_shape("anchor", x[2], [Some(1), Some(count), Some(4)])?;
    let scores = x[0].widen().narrow(1, 1, classes - 1).transposed();
    let scores = scores.greater(-1).select(scores, -1);
    let (score, class) = (scores.max(&[2]), scores.arg_reduce(Reduction::Max, 2));
    let is_found = score.greater(-1) * score.greater_equal(p.threshold);

    let deltas = x[1].widen().reshape(&[batch, count, 4]);
    let deltas = numbers(deltas * vector(p.variances.clone(), deltas.dtype()));
    let boxes = clipped(Centred::read(x[2], Format::Corner).moved(deltas).corners(), p.clip);
    let rows = is_found.select(Val::concat(&[class.cast(score.dtype()), score, boxes], 2), -1);
    let rows = rows.gather(marked_first(is_found, count));
    let suppresses = p.nms_threshold > 0.0 && p.nms_threshold <= 1.0;
    Ok(if suppresses { suppressed(p, rows) } else { rows }.cast(x[0].dtype()))
}

/// Overwrites the first rows with the best ones, and sets the class of each suppressed row to -1.
fn suppressed(p: &Detection, rows: Val) -> Val {
    let count = rows.dim(1);
    let best = if p.nms_topk > 0 { count.min(p.nms_topk as usize) } else { count };
    let is_found = |rows: Val| rows.narrow(2, 0, 1).greater_equal(0);
    let front = rows.gather(best_first(rows.narrow(2, 1, 1), is_found(rows), best));
    let (class, boxes) = (front.narrow(2, 0, 1), front.narrow(2, 2, 4));
    // Here an overlap that only equals the threshold suppresses too.
    let limit = match rows.dtype() {
        DType::F64 => f64::from(p.nms_threshold).next_down(),
        _ => p.nms_threshold.next_down().into(),
    };
    let groups = (!p.force_suppress).then_some(class);
    let stays = survivors(Corners::read(boxes, Format::Corner), groups, is_found(front), limit);
    let rows = Val::concat(&[front, rows.narrow(1, best, count - best)], 1);
    let classes = stays.pad_to(1, count).select(rows.narrow(2, 0, 1), -1);
    Val::concat(&[classes, rows.narrow(2, 1, 5)], 2)
}
