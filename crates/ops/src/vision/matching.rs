//! Pairing the rows of a matrix with its columns, best score first.

use ir::Conflict;

use crate::prelude::*;

params! {
    struct Matching {
        /// Lower scores are better.
        is_ascend: bool = false,
        /// A pair's score must be better than this.
        threshold: f32,
        /// If positive, matching stops after one pair more than this.
        topk: i32 = -1,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Matching>::new(
            "_contrib_bipartite_matching",
            "Pairs rows with columns greedily, giving each one's partner or -1.",
        )
        .numbered_outputs(|_| 2)
        .shapes_from_body()
        .dtypes(rules::same_float)
        .body(|p, x| {
            let shape = x[0].shape();
            let [stack @ .., rows, columns] = &shape[..] else {
                bail!("input 'data' must have at least 2 dimensions")
            };
            let scores = x[0].widen().reshape(&[shape::count(stack), *rows, *columns]);
            let sign = if p.is_ascend { -1.0 } else { 1.0 };
            let most = (p.topk > 0).then(|| p.topk as usize + 1);
            let partners = partners(scores * sign, p.threshold * sign, most);
            let restored = |y: Val| y.reshape(&[stack, &[y.dim(1)]].concat()).cast(x[0].dtype());
            Ok(partners.map(restored).to_vec())
        })
        .zero_gradient(),
    );
}

/// Matches greedily in a stack of matrices. Returns each row's column and each column's row, as
/// int64. Only scores above `threshold` count, and of equal scores the first wins.
pub fn partners(scores: Val, threshold: f32, most: Option<usize>) -> [Val; 2] {
    let [lists, rows, columns] = [0, 1, 2].map(|axis| scores.dim(axis));
    if scores.count() == 0 {
        return [rows, columns].map(|len| Val::full(-1, DType::I64, &[lists, len]));
    }
    let scores = scores.greater(threshold).select(scores, f64::NEG_INFINITY);
    let cells = candidates(scores);
    let values = scores.reshape(&[lists, rows * columns]).take_from_rows(cells);
    let order = values.arg_sort(cells.dim(1), true);
    let (cells, eligible) = (cells.take_from_rows(order), values.take_from_rows(order));
    let (row, column) = (cells / columns, cells.modulo(columns));
    let fields = [row, column].map(|line| line.cast_positions(DType::F32, rows.max(columns)));
    let mut paired = eligible.greater(threshold).select_greedily(&fields, Conflict::Line);
    if let Some(most) = most {
        paired = paired * paired.cumsum(1, false).less_equal(most);
    }
    [(row, rows, column), (column, columns, row)].map(|(own, len, partner)| {
        // The cells that are not paired all go to one spare place at the end.
        let places = Val::full(-1, DType::I64, &[lists, len + 1, 1]);
        let places = places.scatter(paired.select(own, len).expand(2), partner.expand(2), false);
        places.narrow(1, 0, len).reshape(&[lists, len])
    })
}

/// The flat positions, ascending, of the cells that can be paired. With `k` columns and more rows,
/// the other columns take fewer than `k` rows, so a column's partner is among its `k` best.
fn candidates(scores: Val) -> Val {
    let [lists, rows, columns] = [0, 1, 2].map(|axis| scores.dim(axis));
    let (few, many) = (rows.min(columns), rows.max(columns));
    let lines = if rows > columns { scores.transposed() } else { scores };
    let best = lines.reshape(&[lists * few, many]).arg_sort(few, true).reshape(&[lists, few, few]);
    let line = best.positions(1);
    let cells = if rows > columns { best * columns + line } else { line * columns + best };
    let cells = cells.reshape(&[lists, few * few]);
    cells.take_from_rows(cells.arg_sort(few * few, false))
}
