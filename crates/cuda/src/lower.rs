//! Rewrites primitives into the forms that a GPU has kernels for, or better ones.

use backend::{Site, lowering};
use base::{DType, Type};
use ir::{Conv, Epilogue, Pool, Prim, Val};

use super::{Cuda, colour, is_deterministic, tuning};

pub fn lower(cuda: &Cuda, site: &Site, inputs: &[Val]) -> Option<Val> {
    let convolve = |data: Val, filter: Val| {
        let inputs = [&[data, filter], &inputs[2..]].concat();
        Some(Val::emit(site.prim.clone(), &inputs, site.ty.clone()))
    };
    match site.prim {
        Prim::Scatter { add } => {
            let widened = add.then(|| lowering::widened(cuda, site, inputs)).flatten();
            widened.or_else(|| is_deterministic().then(|| ordered_scatter(site, inputs)))
        }
        // These are not timed, and cuBLASLt guesses better than cuDNN.
        Prim::Conv(conv, epilogue, _) if is_small_and_pointwise(conv, inputs) => {
            Some(as_matmul(*epilogue, inputs).reshape(&site.ty.shape))
        }
        Prim::Conv(conv, ..) if colour::suits(conv, inputs[0]) => {
            convolve(colour::padded(inputs[0]), colour::padded(inputs[1]))
        }
        Prim::ConvFilterGrad(conv) if colour::suits(conv, inputs[1]) => {
            colour::filter_grad(&conv.window, inputs[0], inputs[1])
        }
        // The copy makes the filter channels-last once, instead of on every call.
        Prim::Conv(..) | Prim::IntegerConv(..) if site.weighted => {
            convolve(inputs[0], inputs[1].packed())
        }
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

fn is_small_and_pointwise(conv: &Conv, inputs: &[Val]) -> bool {
    let multiply_adds = inputs[0].count().saturating_mul(inputs[1].dim(0));
    conv.is_pointwise() && multiply_adds < tuning::LARGE_CONVOLUTION
}

/// A pointwise convolution, with a row for each pixel.
fn as_matmul(mut epilogue: Epilogue, inputs: &[Val]) -> Val {
    let clamp = epilogue.clamp.take();
    let mut inputs = inputs.to_vec();
    (inputs[0], inputs[1]) = (inputs[0].as_rows(), inputs[1].as_rows().transposed());
    if let Some(residual) = epilogue.residual_input() {
        inputs[residual] = inputs[residual].as_rows();
    }
    let ty = Type::new(inputs[0].dtype(), &[inputs[0].dim(0), inputs[1].dim(1)]);
    let product = Val::emit(Prim::Matmul(epilogue), &inputs, ty);
    clamp.map_or(product, |[low, high]| product.clip(low.to_f64(), high.to_f64()))
}

/// Adds the order of each line of the index, so that one thread makes all the updates of an element.
fn ordered_scatter(site: &Site, inputs: &[Val]) -> Val {
    let (index, last) = (inputs[1], inputs[0].dim(1) - 1);
    let lines = index.clip(0, last).permute(&[0, 2, 1]);
    let lines = lines.reshape(&[index.dim(0) * index.dim(2), index.dim(1)]);
    let inputs = [inputs, &[lines.arg_sort(index.dim(1), false)]].concat();
    Val::emit(site.prim.clone(), &inputs, site.ty.clone())
}
