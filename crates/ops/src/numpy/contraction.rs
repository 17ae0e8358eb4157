//! Sums of products over labelled axes, the form that all of NumPy's products share.

use base::Shape;

use super::promotion::in_common;
use crate::array::diagonals::diagonal;
use crate::prelude::*;

pub type Label = usize;
pub type Labels = Axes;

/// A contraction. Axes with the same label are matched, and labels that the output lacks are summed
/// over.
pub struct Contraction {
    pub inputs: Vec<Labels>,
    pub output: Labels,
    /// Axes with a label below this one may have size 1, and are then broadcast. The rest are
    /// rigid.
    pub first_rigid: Label,
}

impl Contraction {
    /// The shape rule. A rigid label's size, if it is known in any array, is set in all the inputs.
    pub fn shapes(&self, s: &mut Shapes) -> Result<()> {
        let size = |label: Label| {
            let all = self.inputs.iter().zip(&*s.inputs).flat_map(|(labels, shape)| {
                (0..labels.len()).filter(|&axis| labels[axis] == label).map(|axis| shape.dim(axis))
            });
            let stretches = |dim: &Dim| label < self.first_rigid && *dim == Some(1);
            let sizes: Dims = all.filter(|dim| !stretches(dim)).collect();
            let size = sizes.iter().find_map(|&dim| dim);
            if sizes.iter().any(|dim| dim.is_some() && *dim != size) {
                let shapes: Vec<_> = s.inputs.iter().map(PartialShape::to_string).collect();
                bail!("cannot multiply shapes {}", shapes.join(" and "));
            }
            let in_output = || s.outputs[0].dim(self.output.iter().position(|&l| l == label)?);
            Ok(if sizes.is_empty() { Some(1) } else { size.or_else(in_output) })
        };
        let rigid = |&label: &Label| {
            if label < self.first_rigid { size(label).map(|_| None) } else { size(label) }
        };
        let inputs = self.inputs.iter().map(|labels| labels.iter().map(rigid).collect());
        let inputs: Vec<Dims> = inputs.collect::<Result<_>>()?;
        let output: Dims = self.output.iter().copied().map(size).collect::<Result<_>>()?;
        inputs.into_iter().enumerate().try_for_each(|(index, dims)| s.set_input(index, dims))?;
        s.set_output_or_scalar(0, output)
    }

    /// Multiplies two operands at a time, first those whose product saves the most memory.
    pub fn apply(&self, x: &Args) -> Result<Val> {
        let operands = in_common(x).into_iter().zip(&self.inputs);
        let mut terms: Vec<_> =
            operands.map(|(x, labels)| Term::new(x, labels)).collect::<Result<_>>()?;
        while let Some((i, j)) = self.cheapest_pair(&terms) {
            let needed = self.needed_besides(&terms, [i, j]);
            let (second, first) = (terms.remove(j), terms.remove(i));
            terms.push(first.times(second, &needed));
        }
        let result = terms.remove(0).summed_to(&self.output);
        Ok(result.grouped(&[&self.output]).reshape(x.shape()).cast(x.dtype()))
    }

    fn needed_besides(&self, terms: &[Term], pair: [usize; 2]) -> Vec<Label> {
        let others = (0..terms.len()).filter(|index| !pair.contains(index));
        others.flat_map(|index| &terms[index].labels).chain(&self.output).copied().collect()
    }

    fn cheapest_pair(&self, terms: &[Term]) -> Option<(usize, usize)> {
        let growth = |&(i, j): &(usize, usize)| {
            let (a, b, needed) = (&terms[i], &terms[j], self.needed_besides(terms, [i, j]));
            let of_a = a.count(&a.those(|label| needed.contains(label)));
            let of_b =
                b.count(&b.those(|label| needed.contains(label) && !a.labels.contains(label)));
            of_a as i128 * of_b as i128 - (a.value.count() + b.value.count()) as i128
        };
        (0..terms.len()).flat_map(|j| (0..j).map(move |i| (i, j))).min_by_key(growth)
    }
}

/// A value whose axes have distinct labels.
struct Term {
    value: Val,
    labels: Labels,
}

impl Term {
    /// Takes the diagonal where a label repeats, and drops the axes of size 1, which broadcasts
    /// them.
    fn new(mut value: Val, labels: &Labels) -> Result<Self> {
        let mut labels = labels.clone();
        let repeat = |labels: &Labels| {
            (0..labels.len())
                .find_map(|j| Some((labels[..j].iter().position(|&l| l == labels[j])?, j)))
        };
        while let Some((i, j)) = repeat(&labels) {
            let (rows, columns) = (value.dim(i), value.dim(j));
            ensure!(rows == columns, "axes of sizes {rows} and {columns} have no common diagonal");
            value = diagonal(value, [i, j], 0);
            labels.remove(j);
            labels[i..].rotate_left(1);
        }
        let long = value.shape().into_iter().zip(labels).filter(|&(size, _)| size != 1);
        let (shape, labels): (Shape, Labels) = long.unzip();
        Ok(Self { value: value.reshape(&shape), labels })
    }

    fn those(&self, test: impl Fn(&Label) -> bool) -> Labels {
        self.labels.iter().copied().filter(test).collect()
    }

    /// The axes that have these labels, skipping the labels that the term lacks.
    fn axes(&self, labels: &[Label]) -> Axes {
        labels.iter().filter_map(|label| self.labels.iter().position(|own| own == label)).collect()
    }

    fn sizes(&self, labels: &[Label]) -> Shape {
        shape::permuted(&self.value.shape(), &self.axes(labels))
    }

    fn count(&self, labels: &[Label]) -> usize {
        shape::count(&self.sizes(labels))
    }

    /// The value with one axis for each group of labels.
    fn grouped(&self, groups: &[&[Label]]) -> Val {
        let shape: Shape = groups.iter().map(|group| self.count(group)).collect();
        self.value.permute(&self.axes(&groups.concat())).reshape(&shape)
    }

    fn summed_to(self, needed: &[Label]) -> Self {
        let labels = self.those(|label| needed.contains(label));
        let summed = self.axes(&self.those(|label| !needed.contains(label)));
        Self { value: self.value.sum(&summed).reshape(&self.sizes(&labels)), labels }
    }

    fn times(self, other: Self, needed: &[Label]) -> Self {
        let a = self.summed_to(&[needed, &other.labels].concat());
        let b = other.summed_to(&[needed, &a.labels].concat());
        let stack = a.those(|label| b.labels.contains(label) && needed.contains(label));
        let summed = a.those(|label| !needed.contains(label));
        let rows = a.those(|label| !b.labels.contains(label));
        let columns = b.those(|label| !a.labels.contains(label));
        let left = a.grouped(&[&stack, &rows, &summed]);
        let right = b.grouped(&[&stack, &summed, &columns]);
        let shape = [a.sizes(&stack), a.sizes(&rows), b.sizes(&columns)].concat();
        let labels = stack.into_iter().chain(rows).chain(columns).collect();
        Self { value: product(left, right).reshape(&shape), labels }
    }
}

/// The products of two stacks of matrices. A fused sum serves integers, for which there is no
/// matrix kernel, and inner and outer products, which would gain nothing from one.
fn product(a: Val, b: Val) -> Val {
    let [stack, rows, summed, columns] = [a.dim(0), a.dim(1), a.dim(2), b.dim(2)];
    if !a.dtype().is_float() || summed == 1 || (rows, columns) == (1, 1) {
        return (a.widen().expand(3) * b.widen().expand(1)).sum(&[2]).cast(a.dtype());
    }
    match stack {
        1 => a.reshape(&[rows, summed]).matmul(b.reshape(&[summed, columns])),
        _ => a.matmul(b),
    }
}
