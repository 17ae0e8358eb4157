//! Rewrites primitives into the forms that a GPU has kernels for, or better ones.

use std::fmt;

use backend::{Epilogue, Role, Site, lowering};
use base::{DType, Type};
use ir::{Accumulator, Conv, Linalg, Lowered, Pool, Prim, Val};

use super::product::tuning;
use super::{Cuda, integer, is_deterministic, linalg, unfolding};

pub fn lower(cuda: &Cuda, site: &Site, inputs: &[Val]) -> Option<Val> {
    let convolve =
        |data: Val, filter: Val| Some(site.emit(&[&[data, filter], &inputs[2..]].concat()));
    match site.prim {
        Prim::Scatter { add } => {
            let widened = add.then(|| lowering::widened(cuda, site, inputs)).flatten();
            widened.or_else(|| is_deterministic().then(|| ordered_scatter(*add, inputs)))
        }
        // These are not timed, and cuBLASLt guesses better than cuDNN.
        Prim::Conv(conv, Accumulator::Same) if is_small_and_pointwise(conv, inputs) => {
            Some(as_matmul(site.epilogue, inputs).reshape(&site.ty.shape))
        }
        Prim::Conv(conv, accumulator) if unfolding::suits(conv, inputs[0], site.ty) => {
            let (conv, images) = unfolding::unfold(conv, inputs[0], &site.ty.shape);
            let inputs = [&[images, unfolding::filter(inputs[1], images)], &inputs[2..]].concat();
            let site = Site { prim: &Prim::Conv(conv.into(), *accumulator), ..*site };
            Some(lowering::lowered(cuda, &site, &inputs))
        }
        Prim::Conv(conv, Accumulator::Int32) if integer::can_tile(cuda, conv) => {
            Some(for_tensor_cores(site, inputs))
        }
        Prim::Matmul if site.epilogue.is_empty() && is_of_vectors(site.ty) => {
            Some(as_sums(inputs[0], inputs[1]))
        }
        Prim::ConvInputGrad(_) => lowering::enlarged(site, inputs),
        Prim::ConvFilterGrad(conv) if unfolding::suits(conv, inputs[1], &inputs[0].ty()) => {
            Some(unfolding::filter_grad(conv, inputs[0], inputs[1], &site.ty.shape))
        }
        // The CPU's kernels for these take float64.
        Prim::Linalg(Linalg::Factor(kind)) if linalg::suits_host(*kind, &inputs[0].ty()) => {
            lowering::in_float64(site, inputs[0])
        }
        // The copy makes the filter channels-last once, instead of on every call.
        Prim::Conv(..) if site.weighted => convolve(inputs[0], inputs[1].packed()),
        // The positions of maxima are most of what these two move, so they are kept narrow.
        Prim::Pool(Pool::ArgMax, _) if i32::try_from(inputs[0].count()).is_ok() => {
            let narrow = Type::new(DType::I32, &site.ty.shape);
            Some(Val::emit(site.prim.clone(), inputs, narrow).cast(site.ty.dtype))
        }
        Prim::Pool(Pool::Route, _) if i32::try_from(site.ty.count()).is_ok() => {
            let inputs = [inputs[0], inputs[1].cast(DType::I32)];
            Some(Val::emit(site.prim.clone(), &inputs, site.ty.clone()))
        }
        _ => None,
    }
}

/// Sums in float64 need no origin near the mean, so a product's epilogue can take them. Few GPUs but Hopper add them fast.
pub fn moments_in_float64(x: Val, axes: &[usize]) -> Vec<Val> {
    let wide = x.widen().cast(DType::F64);
    let (sum, squares) = (wide.sum(axes), wide.square().sum(axes));
    let share = sum.count() as f64 / x.count() as f64;
    let mean = sum * share;
    [mean, (squares * share - mean.square()).relu()].map(|it| it.cast(x.dtype().widened())).into()
}

/// Whether a product gives one number, or a stack of rows or columns. Those take no more than reading their
/// factors, and a map starts sooner than cuBLASLt, above all on a new shape.
fn is_of_vectors(result: &Type) -> bool {
    let (stack, matrix) = result.shape.split_at(result.shape.len() - 2);
    let is_stack = stack.iter().any(|&size| size > 1);
    result.dtype.is_float() && (matrix == [1, 1] || is_stack && matrix.contains(&1))
}

fn as_sums(left: Val, right: Val) -> Val {
    let rank = left.rank();
    let is_row = left.dim(rank - 2) == 1;
    let (vector, matrix, axis) =
        if is_row { (left, right, rank - 2) } else { (right, left, rank - 1) };
    let terms = vector.transposed().broadcast_to(&matrix.shape()).widen() * matrix.widen();
    terms.sum(&[axis]).cast(left.dtype())
}

/// An integer convolution, with the channels that tensor cores need.
fn for_tensor_cores(site: &Site, inputs: &[Val]) -> Val {
    let (mut inputs, last) = (inputs.to_vec(), inputs[0].rank() - 1);
    let channels = inputs[0].dim(last).next_multiple_of(integer::CHANNELS);
    for factor in inputs[..2].iter_mut().filter(|factor| factor.dim(last) < channels) {
        *factor = factor.packed().pad_to(last, channels);
    }
    // Each of these copies is made once, with the weights.
    for position in [1].into_iter().chain(site.epilogue.position(Role::Start)) {
        inputs[position] = inputs[position].packed();
    }
    site.emit(&inputs)
}

fn is_small_and_pointwise(conv: &Conv, inputs: &[Val]) -> bool {
    let multiply_adds = inputs[0].count().saturating_mul(inputs[1].dim(0));
    conv.is_pointwise() && multiply_adds < tuning::LARGE_CONVOLUTION
}

/// A pointwise convolution, with a row for each pixel.
fn as_matmul(mut epilogue: Epilogue, inputs: &[Val]) -> Val {
    let clamp = epilogue.clamp.take();
    let mut inputs = inputs.to_vec();
    (inputs[0], inputs[1]) = (inputs[0].as_rows(), inputs[1].as_rows().transposed());
    if let Some(residual) = epilogue.position(Role::Residual) {
        inputs[residual] = inputs[residual].as_rows();
    }
    let ty = Type::new(inputs[0].dtype(), &[inputs[0].dim(0), inputs[1].dim(1)]);
    let product = Val::emit(epilogue.after(Prim::Matmul), &inputs, ty);
    clamp.map_or(product, |[low, high]| product.clip(low.to_f64(), high.to_f64()))
}

/// A scatter with a fourth operand, the order of each line of the index. With that, one thread can make
/// all the updates of an element.
#[derive(PartialEq, Eq, Hash)]
pub struct OrderedScatter {
    pub add: bool,
}

impl fmt::Display for OrderedScatter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "ordered_{}", Prim::Scatter { add: self.add })
    }
}

fn ordered_scatter(add: bool, inputs: &[Val]) -> Val {
    let (index, last) = (inputs[1], inputs[0].dim(1) - 1);
    let lines = index.clip(0, last).permute(&[0, 2, 1]);
    let lines = lines.reshape(&[index.dim(0) * index.dim(2), index.dim(1)]);
    let inputs = [inputs, &[lines.arg_sort(index.dim(1), false)]].concat();
    let operation = Lowered::new(OrderedScatter { add }).updating_first_operand();
    Val::emit(Prim::Lowered(operation), &inputs, inputs[0].ty())
}
