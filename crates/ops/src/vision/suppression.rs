//! Non-maximum suppression: keeping the best of the boxes that overlap. Lists of boxes have the
//! axes (list, box, field).

use ir::Conflict;

use super::rectangles::{Corners, Format};
use crate::prelude::*;

params! {
    struct Suppression {
        /// A box goes if its intersection over union with a better one is above this.
        overlap_thresh: f32 = 0.5,
        /// A box goes unless its score is above this.
        valid_thresh: f32 = 0.0,
        /// Only so many of the best boxes take part; all if negative. 0 returns the data as it is.
        topk: i32 = -1,
        /// The first of the four fields that give a box.
        coord_start: i32 = 2,
        /// The field that holds the score.
        score_index: i32 = 1,
        /// The field that holds the class; none if negative.
        id_index: i32 = -1,
        /// Boxes of this class go.
        background_id: i32 = -1,
        /// Boxes of different classes suppress each other too.
        force_suppress: bool = false,
        /// Whether the data's boxes are (x, y, width, height) or (left, top, right, bottom).
        in_format: Format = Format::Corner,
        /// The same, for the result.
        out_format: Format = Format::Corner,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Suppression>::new(
            "_contrib_box_nms _contrib_box_non_maximum_suppression",
            "The boxes that no better one overlaps, best first, and then rows of -1.",
        )
        .numbered_outputs(|_| 2)
        .visible_outputs(|_| 1)
        .shapes(|p, s| {
            s.set_output(0, s.input(0))?;
            let Some(mut dims) = s.dims(0) else { return Ok(()) };
            let [.., _, fields] = &mut dims[..] else {
                bail!("input 'data' must have at least 2 dimensions")
            };
            fields.replace(1).map_or(Ok(()), |fields| p.check_fields(fields))?;
            s.set_output(1, dims)
        })
        .dtypes(rules::same_float)
        .body(suppress),
    );
}

/// The positions of the `count` highest scores in each list, best first. Those that are not
/// `eligible` come last. Both have a last axis of size 1, as does the result.
pub fn best_first(scores: Val, eligible: Val, count: usize) -> Val {
    without_fields(eligible.select(scores, f64::NEG_INFINITY)).arg_sort(count, true).expand(2)
}

/// The first `count` positions in an order that has the marked boxes before the others, and is
/// otherwise unchanged.
pub fn marked_first(marks: Val, count: usize) -> Val {
    without_fields(marks).arg_sort(count, true).expand(2)
}

/// Marks each eligible box unless an earlier marked box of its group overlaps it by more than
/// `limit`.
pub fn survivors(boxes: Corners, groups: Option<Val>, eligible: Val, limit: f64) -> Val {
    let groups = groups.unwrap_or_else(|| boxes.0[0].full_like(0));
    let fields: Vec<_> = [groups].into_iter().chain(boxes.0).map(without_fields).collect();
    without_fields(eligible).select_greedily(&fields, Conflict::Overlap(limit.into())).expand(2)
}

fn without_fields(x: Val) -> Val {
    x.reshape(&x.shape()[..2])
}

impl Suppression {
    fn check_fields(&self, count: usize) -> Result<()> {
        let (start, count) = (i64::from(self.coord_start), count as i64);
        ensure!(
            (0..count - 3).contains(&start),
            "coord_start {start} leaves no 4 coordinates among the data's {count} fields"
        );
        let is_free =
            |at: i32| (0..count).contains(&at.into()) && !(start..start + 4).contains(&at.into());
        ensure!(
            is_free(self.score_index),
            "score_index {} must be one of the data's {count} fields, and no coordinate",
            self.score_index
        );
        ensure!(
            self.id_index < 0 || (is_free(self.id_index) && self.id_index != self.score_index),
            "id_index {} must be one of the data's {count} fields, and no coordinate or score",
            self.id_index
        );
        Ok(())
    }
}

/// The hidden output gives each row's position among all of the data's.
fn suppress(p: &Suppression, x: &Args) -> Vec<Val> {
    let [lists, count, fields] = shape::around(x.shape(), x[0].rank() - 2);
    let data = x[0].reshape(&[lists, count, fields]);
    let (rows, sources) = match usize::try_from(p.topk).map_or(count, |most| most.min(count)) {
        0 => (data, data.positions(0) * count + data.positions(1)),
        best => {
            let (positions, is_kept) = kept(p, data.widen().stop_gradient(), best);
            let filled = |kept: Val| {
                let rest = Val::full(-1, kept.dtype(), &[lists, count - best, kept.dim(2)]);
                Val::concat(&[is_kept.select(kept, -1), rest], 1)
            };
            let rows = converted(p, data.gather(positions));
            (filled(rows), filled(data.positions(0) * count + positions))
        }
    };
    vec![rows.reshape(x.shape()), sources.cast(x.dtype()).reshape(&x.outputs[1].shape)]
}

/// The positions of the `best` boxes, with the survivors first, and a mask of the survivors.
fn kept(p: &Suppression, data: Val, best: usize) -> (Val, Val) {
    let score = |rows: Val| rows.narrow(2, p.score_index as usize, 1);
    let class = |rows: Val| usize::try_from(p.id_index).ok().map(|at| rows.narrow(2, at, 1));
    let eligible = |rows: Val| {
        let scores = score(rows).greater(p.valid_thresh);
        class(rows).map_or(scores, |class| scores * class.not_equal(p.background_id))
    };
    let order = best_first(score(data), eligible(data), best);
    let rows = data.gather(order);
    let boxes = Corners::read(rows.narrow(2, p.coord_start as usize, 4), p.in_format);
    let groups = class(rows).filter(|_| !p.force_suppress).map(|id| Func::Trunc.apply(&[id]));
    let marks = survivors(boxes, groups, eligible(rows), p.overlap_thresh.into());
    let front = marked_first(marks, best);
    (order.gather(front), marks.gather(front))
}

/// As in MXNet, the gradient takes no account of the change of format.
fn converted(p: &Suppression, rows: Val) -> Val {
    if p.in_format == p.out_format {
        return rows;
    }
    let region = Region::along(&rows.shape(), 2, Span::range(p.coord_start as usize, 4));
    let boxes = Corners::read(rows.slice(&region), p.in_format).write(p.out_format);
    rows.assign(&region, boxes.cast(rows.dtype())).with_gradient(&[rows], |_, _, g| vec![Some(g)])
}
