//! Linear algebra on the matrices in an array's last two axes, and Fourier transforms.

mod bands;
mod decompositions;
mod fourier;
mod inverses;
mod norm;
mod products;

use ir::Triangle;

use super::prelude::*;

pub fn register(registry: &mut Registry) {
    bands::register(registry);
    decompositions::register(registry);
    fourier::register(registry);
    inverses::register(registry);
    norm::register(registry);
    products::register(registry);
}

/// An operator on matrices `A` of one float dtype. `signature` is as for [`matching`].
///
/// The body is given stacks of rank 3, in at least float32. Its results take the outputs' types.
fn on_stacks<P: Params>(
    names: &'static str, help: &'static str, signature: &'static str,
    body: impl Fn(&P, &[Val]) -> Vec<Val> + Send + Sync + 'static,
) -> Op<P> {
    Op::new(names, help)
        .inputs(&["A"])
        .shapes(move |_, s| matching(signature, s))
        .dtypes(rules::same_float)
        .body(move |p, x| {
            let stacks: Vec<_> = x.iter().map(|&input| stack(real(input, x))).collect();
            let results = body(p, &stacks).into_iter().zip(x.outputs);
            results.map(|(result, ty)| result.cast(ty.dtype).reshape(&ty.shape)).collect::<Vec<_>>()
        })
}

/// An input in the dtype that the output is computed in.
fn real(input: Val, x: &Args) -> Val {
    input.cast(x.dtype().widened())
}

/// Reshapes matrices into a stack of rank 3.
fn stack(matrices: Val) -> Val {
    let shape = matrices.shape();
    let (batch, matrix) = shape.split_at(shape.len() - 2);
    matrices.reshape(&[shape::count(batch), matrix[0], matrix[1]])
}

fn triangle(lower: bool) -> Triangle {
    Triangle { lower, unit: false }
}

/// The shape rule for a signature such as `mk kn -> mn`. Each word stands for an array, and each
/// letter for the size of one of its last axes; the axes before those are the same in all arrays.
/// An output `.` has a number for each matrix, and an input `*` may have any shape.
fn matching(signature: &str, s: &mut Shapes) -> Result<()> {
    let words: Vec<_> = signature.split(' ').filter(|word| *word != "->").collect();
    let (mut batch, mut sizes) = (None::<Dims>, [None; 128]);
    for (shape, word) in s.inputs.iter().chain(&*s.outputs).zip(&words) {
        let Some(dims) = shape.dims().filter(|_| !matches!(*word, "." | "*")) else { continue };
        ensure!(dims.len() >= word.len(), "{shape} must have at least {} dimensions", word.len());
        let (leading, last) = dims.split_at(dims.len() - word.len());
        let batch = batch.get_or_insert_with(|| leading.into());
        batch.iter_mut().zip(leading).for_each(|(size, other)| *size = size.or(*other));
        for (letter, &size) in word.bytes().map(usize::from).zip(last) {
            sizes[letter] = sizes[letter].or(size);
        }
    }
    let Some(batch) = batch else { return Ok(()) };
    words.iter().enumerate().filter(|(_, word)| **word != "*").try_for_each(|(at, word)| {
        let last = word.trim_matches('.').bytes().map(|letter| sizes[usize::from(letter)]);
        let dims: Dims = batch.iter().copied().chain(last).collect();
        match at.checked_sub(s.inputs.len()) {
            None => s.set_input(at, dims),
            Some(output) => s.set_output_or_scalar(output, dims),
        }
    })
}

/// NumPy's dtype rule: the inputs' dtype if they share a float one, and float64 otherwise.
fn promoted<P>(_: &P, t: &mut DTypes) -> Result<()> {
    promoted_from(t.inputs.len(), t)
}

/// As [`promoted`], heeding only the leading inputs.
fn promoted_from(count: usize, t: &mut DTypes) -> Result<()> {
    let Some(inputs) = t.inputs[..count].iter().copied().collect::<Option<Vec<_>>>() else {
        return Ok(());
    };
    let is_shared = inputs.iter().all(|&dtype| dtype.is_float() && dtype == inputs[0]);
    t.set_outputs(if is_shared { inputs[0] } else { DType::F64 })
}
