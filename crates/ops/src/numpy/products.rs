//! dot, matmul, tensordot and einsum. Each says how its operands' axes are labelled.

use base::shape::MAX_RANK;

use super::contraction::{Contraction, Label, Labels};
use super::promotion::Yields;
use crate::array::matrix::contract;
use crate::prelude::*;

/// The most operands of `einsum`. Ordering the products takes time of the fourth power of their
/// number.
const MAX_OPERANDS: usize = 64;

params! {
    struct Tensordot {
        /// The axes of a to sum over.
        a_axes_summed: Ints,
        /// The axes of b that go with them.
        b_axes_summed: Ints,
    }

    struct TensordotCount {
        /// How many of the last axes of a, and the first of b, to sum over.
        axes: i32,
    }

    struct Einsum {
        /// The number of inputs.
        num_args: i32,
        /// A letter for each axis of each input and, after an arrow, of the result: ij,jk->ik.
        subscripts: String = String::new(),
        /// Has no effect: the order of the products is always chosen.
        optimize: i32 = 0,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<NoParams>::new(
            "_np_dot",
            "Sums products over the last axis of a and the last but one of b.",
        )
        .inputs(&["a", "b"])
        .shapes(dot_shapes)
        .dtypes(rules::same_float)
        .body(|_, x| match (x[0].rank(), x[1].rank()) {
            (0, _) | (_, 0) => Ok(x[0] * x[1]),
            (_, rank) => contract(x[0], x[1].move_axis(rank.saturating_sub(2), 0)),
        }),
    );
    registry.add(
        product("_npi_matmul", "The products of stacks of matrices, which broadcast.", matmul)
            .outputs(&["out"]),
    );
    registry.add(product(
        "_npi_tensordot",
        "Sums products over pairs of axes.",
        |p: &Tensordot, ranks| tensordot(&p.a_axes_summed, &p.b_axes_summed, ranks),
    ));
    registry.add(product(
        "_npi_tensordot_int_axes",
        "Sums products over the last axes of a and the first of b.",
        |p: &TensordotCount, ranks| {
            let count = i64::from(p.axes);
            ensure!((0..=MAX_RANK as i64).contains(&count), "cannot sum over {count} axes");
            tensordot(&Ints::from_iter(-count..0), &Ints::from_iter(0..count), ranks)
        },
    ));
    registry.add(
        product("_npi_einsum", "Sums products over the axes that subscripts name.", einsum)
            .variadic("data", |p| p.num_args),
    );
}

fn product<P: Params>(
    name: &'static str, help: &'static str, label: fn(&P, &[usize]) -> Result<Contraction>,
) -> Op<P> {
    Op::new(name, help)
        .inputs(&["a", "b"])
        .shapes(move |p, s| labelled_shapes(s, |ranks| label(p, ranks)))
        .dtypes(Yields::Same.rule())
        .body(move |p, x| label(p, &x.iter().map(|x| x.rank()).collect::<Axes>())?.apply(x))
}

fn labelled_shapes(s: &mut Shapes, label: impl Fn(&[usize]) -> Result<Contraction>) -> Result<()> {
    let ranks: Option<Axes> = s.inputs.iter().map(PartialShape::rank).collect();
    ranks.map_or(Ok(()), |ranks| label(&ranks)?.shapes(s))
}

fn dot_shapes(_: &NoParams, s: &mut Shapes) -> Result<()> {
    labelled_shapes(s, |ranks| tensordot(&[-1], &[ranks[1].saturating_sub(2) as i64], ranks))
}

/// The contraction of `tensordot`. A scalar multiplies the other operand, whatever the axes are.
fn tensordot(of_a: &[i64], of_b: &[i64], ranks: &[usize]) -> Result<Contraction> {
    let (a, mut b): (Labels, Labels) =
        ((0..ranks[0]).collect(), (MAX_RANK..).take(ranks[1]).collect());
    if !ranks.contains(&0) {
        ensure!(
            of_a.len() == of_b.len(),
            "axes {} and {} do not pair up",
            Tuple(of_a),
            Tuple(of_b)
        );
        for (i, j) in shape::axes(of_a, ranks[0])?.into_iter().zip(shape::axes(of_b, ranks[1])?) {
            b[j] = a[i];
        }
    }
    let is_free = |label: &Label| !(a.contains(label) && b.contains(label));
    let output = a.iter().chain(&b).copied().filter(is_free).collect();
    Ok(Contraction { inputs: vec![a, b], output, first_rigid: 0 })
}

/// The labels of the last `count` axes that broadcast. All are below `MAX_RANK`.
fn stacked(count: usize) -> impl Iterator<Item = Label> {
    (0..count).rev()
}

/// The contraction of `matmul`. A vector operand has no axis of rows, or of columns.
fn matmul(_: &NoParams, ranks: &[usize]) -> Result<Contraction> {
    ensure!(!ranks.contains(&0), "it cannot multiply arrays of rank 0");
    let [row, summed, column] = [MAX_RANK, MAX_RANK + 1, MAX_RANK + 2];
    let (row, column) = ((ranks[0] > 1).then_some(row), (ranks[1] > 1).then_some(column));
    let stack = |rank: usize| stacked(rank.saturating_sub(2));
    Ok(Contraction {
        inputs: vec![
            stack(ranks[0]).chain(row).chain([summed]).collect(),
            stack(ranks[1]).chain([summed]).chain(column).collect(),
        ],
        output: stack(ranks[0].max(ranks[1])).chain(row).chain(column).collect(),
        first_rigid: MAX_RANK,
    })
}

/// The labels of some subscripts. A letter's label is its ASCII code, and an ellipsis stands for
/// `hidden(number of letters)` axes.
fn subscript_labels(text: &str, hidden: impl FnOnce(usize) -> usize) -> Result<Labels> {
    let (before, after) = text.split_once("...").unwrap_or((text, ""));
    let [before, after] = [before, after].map(|part| part.bytes().map(Label::from));
    let letters = before.len() + after.len();
    ensure!(
        text.bytes().filter(u8::is_ascii_alphabetic).count() == letters,
        "subscripts '{text}' may hold only letters and one ellipsis"
    );
    let hidden = if letters < text.len() { hidden(letters) } else { 0 };
    Ok(before.chain(stacked(hidden)).chain(after).collect())
}

fn einsum(p: &Einsum, ranks: &[usize]) -> Result<Contraction> {
    ensure!(ranks.len() <= MAX_OPERANDS, "it takes at most {MAX_OPERANDS} inputs");
    let text = p.subscripts.replace(' ', "");
    let (given, result) = text.split_once("->").map_or((&*text, None), |(a, b)| (a, Some(b)));
    ensure!(
        given.split(',').count() == ranks.len(),
        "subscripts '{text}' are not for {} inputs",
        ranks.len()
    );
    let operand = |(text, &rank): (&str, &usize)| {
        let labels = subscript_labels(text, |letters| rank.saturating_sub(letters))?;
        ensure!(labels.len() == rank, "subscripts '{text}' do not fit {rank} dimensions");
        Ok(labels)
    };
    let inputs: Vec<_> = given.split(',').zip(ranks).map(operand).collect::<Result<_>>()?;

    let uses = |label: &Label| inputs.iter().flatten().filter(|&used| used == label).count();
    let hidden = (0..MAX_RANK).filter(|label| uses(label) > 0).count();
    let output: Labels = match result {
        Some(result) => subscript_labels(result, |_| hidden)?,
        None => stacked(hidden).chain((MAX_RANK..128).filter(|label| uses(label) == 1)).collect(),
    };
    ensure!(
        (0..output.len()).all(|i| uses(&output[i]) > 0 && !output[..i].contains(&output[i])),
        "the result of subscripts '{text}' must have distinct letters of the inputs"
    );
    Ok(Contraction { inputs, output, first_rigid: Label::MAX })
}
