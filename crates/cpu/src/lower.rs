//! Rewrites primitives into the forms that the CPU has kernels for.

use backend::lowering::{enlarged, in_float64, widened};
use backend::{Epilogue, Site};
use base::{DType, Type};
use ir::Factorization::{Cholesky, Lu, Svd};
use ir::{Accumulator, Composite, Conv, Linalg, Pool, Prim, Val, Window};

use super::conv::element::multiplies_bfloat16;
use super::conv::{cropping, few_filters, groups, input_grad, pack};
use super::factor::svd;
use super::lanes::LANES;
use super::{Cpu, integer};

pub fn lower(site: &Site, inputs: &[Val]) -> Option<Val> {
    if let Some(result) = cropping::lower(site, inputs).or_else(|| few_filters::lower(site, inputs))
    {
        return Some(result);
    }
    let computes = matches!(
        site.prim,
        Prim::Matmul
            | Prim::Conv(_, Accumulator::Same)
            | Prim::ConvInputGrad(_)
            | Prim::ConvFilterGrad(_)
            | Prim::Pool(..)
            | Prim::CumSum { .. }
            | Prim::SumSegments
            | Prim::Resample
            | Prim::Scatter { add: true }
    );
    let is_native = match (site.prim, site.ty.dtype) {
        (Prim::Pool(Pool::Max, _), DType::I8 | DType::U8 | DType::F16 | DType::BF16) => true,
        (Prim::Conv(..), DType::BF16) => multiplies_bfloat16(),
        (Prim::Matmul, DType::BF16) => multiplies_bfloat16() && is_dense_layer(site),
        _ => false,
    };
    if computes
        && !is_native
        && let Some(result) = widened(&Cpu, site, inputs)
    {
        return Some(result);
    }
    match site.prim {
        Prim::Matmul if is_dense_layer(site) => Some(dense_layer(site.ty, site.epilogue, inputs)),
        Prim::Conv(conv, Accumulator::Same) => Some(groups::convolution(site, conv, inputs)),
        Prim::Conv(conv, Accumulator::Int32) => {
            Some(integer::pack(site.ty, conv, site.epilogue, inputs))
        }
        Prim::ConvInputGrad(conv) => enlarged(site, inputs)
            .or_else(|| Some(input_grad::lower(site.ty, conv, inputs[0], inputs[1]))),
        Prim::ConvFilterGrad(conv) => {
            Some(groups::filter_grad(site.ty, conv, inputs[0], inputs[1]))
        }
        Prim::Pool(Pool::Route, window) => Some(route(site.ty, window, inputs[0], inputs[1])),
        Prim::Linalg(Linalg::Factor(Cholesky | Lu)) => None,
        Prim::Linalg(Linalg::Factor(Svd)) if inputs[0].dim(1) >= svd::FEWEST_COLUMNS => None,
        Prim::Linalg(Linalg::Factor(_)) => in_float64(site, inputs[0]),
        Prim::Composite(it) if **it == Composite::SymmetricEigenvalues => {
            in_float64(site, inputs[0])
        }
        Prim::Pool(Pool::Sum | Pool::Max, _) => by_planes(site, inputs[0]),
        _ => None,
    }
}

/// Pools each channel as an image of its own, if they are too few to fill a vector.
fn by_planes(site: &Site, x: Val) -> Option<Val> {
    let (last, shape) = (x.rank() - 1, &site.ty.shape);
    let (batch, channels) = (shape[0], shape[last]);
    (2..LANES).contains(&channels).then(|| {
        let planes = |shape: &[usize]| [&[batch * channels], &shape[1..last], &[1]].concat();
        let x = x.move_axis(last, 1).reshape(&planes(&x.shape()));
        let pooled = Val::emit(site.prim.clone(), &[x], Type::new(x.dtype(), &planes(shape)));
        pooled.reshape(&[&[batch, channels], &shape[1..last]].concat()).move_axis(1, last)
    })
}

fn route(ty: &Type, window: &Window, values: Val, maxima: Val) -> Val {
    let may_be_empty = (0..window.rank()).any(|axis| {
        let (last_start, pad) =
            ((values.dim(axis + 1) - 1) * window.stride[axis], window.pad[axis]);
        pad >= window.kernel[axis] || last_start >= ty.shape[axis + 1] + pad
    });
    let values = if may_be_empty { maxima.greater_equal(0).select(values, 0) } else { values };
    let zeros = Val::zeros(ty.dtype, &ty.shape).as_pixels();
    zeros.scatter(maxima.as_pixels(), values.as_pixels(), true).reshape(&ty.shape)
}

/// Whether it is a product with weights that are worth packing, as a convolution's are. A single row
/// reads large weights just as fast where they lie, so those are not held twice.
pub fn is_dense_layer(site: &Site) -> bool {
    const LARGE_WIDTH: usize = 512;
    let (dtype, &[rows, width]) = (site.ty.dtype, &site.ty.shape[..]) else { return false };
    let gains = rows > 1 || width < LARGE_WIDTH || dtype.is_half();
    *site.prim == Prim::Matmul && site.weighted && dtype.is_float() && gains
}

fn dense_layer(ty: &Type, epilogue: Epilogue, inputs: &[Val]) -> Val {
    let window = Window::unit();
    let mut inputs = inputs.to_vec();
    (inputs[0], inputs[1]) = (inputs[0].expand(0), inputs[1].transposed().expand(1));
    let as_image = Type::new(ty.dtype, &[1, ty.shape[0], ty.shape[1]]);
    pack::filter(&as_image, &Conv { window, groups: 1 }, epilogue, &inputs).reshape(&ty.shape)
}
