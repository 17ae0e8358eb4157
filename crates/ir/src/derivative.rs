//! The derivative of each primitive, written in primitives, so that it can be differentiated again.

use base::{DType, err, shape};

use super::{
    Accumulator, Composite, Pool, Prim, Reduction, RegionPool, Val, fail, linalg, selection,
};

/// The gradient of each input, given the gradient `g` of the result `y`. Missing ones are zero.
pub(super) fn vjp(prim: &Prim, inputs: &[Val], y: Val, g: Val) -> Vec<Option<Val>> {
    let Some(&x) = inputs.first() else { return Vec::new() };
    let leading = |gradients: &[Val]| gradients.iter().copied().map(Some).collect();
    match prim {
        Prim::Input | Prim::Number(_) | Prim::Iota | Prim::Random { .. } => Vec::new(),
        Prim::Map(func) => {
            let gradients = (func.row().derivative)(inputs, y, g).into_iter().zip(inputs);
            gradients.map(|(gradient, input)| Some(gradient.sum_to(&input.shape()))).collect()
        }
        Prim::Cast if x.dtype() == DType::Bool || y.dtype() == DType::Bool => Vec::new(),
        Prim::Cast => leading(&[g.cast(x.dtype())]),
        Prim::Reduce(Reduction::Sum, _) => leading(&[g.broadcast_to(&x.shape())]),
        Prim::Reduce(Reduction::Max | Reduction::Min, _) => leading(&[g * x.equal(y)]),
        Prim::Reduce(Reduction::Prod, axes) => leading(&[g * product_of_others(x, axes)]),

        Prim::Reshape => leading(&[g.reshape(&x.shape())]),
        Prim::Permute(axes) => leading(&[g.permute(&shape::inverse(axes))]),
        Prim::Broadcast => leading(&[g.sum_to(&x.shape())]),
        Prim::Copy | Prim::Check(_) => leading(&[g]),
        Prim::Slice(region) => leading(&[x.full_like(0).assign(region, g)]),
        Prim::Assign(region) => {
            leading(&[g.assign(region, Val::constant(0, g.dtype())), g.slice(region)])
        }
        Prim::Concat(axis) => {
            let mut start = 0;
            let gradient = |part: &Val| {
                start += part.dim(*axis);
                Some(g.narrow(*axis, start - part.dim(*axis), part.dim(*axis)))
            };
            inputs.iter().map(gradient).collect()
        }

        Prim::CumSum { reverse } => leading(&[g.cumsum(1, !reverse)]),
        Prim::ArgSort { .. } | Prim::Greedy(_) | Prim::Conv(_, Accumulator::Int32) => Vec::new(),
        Prim::Gather => leading(&[x.full_like(0).scatter(inputs[1], g, true)]),
        Prim::SumSegments => fail(err!("a sparse product cannot be differentiated")),
        Prim::Resample => {
            let size = [x.dim(1), x.dim(2)];
            leading(&Composite::ResampleGrad { size }.apply(&[g, inputs[1], inputs[2]]))
        }
        Prim::Scatter { add } => {
            let zero = Val::constant(0, g.dtype());
            let base = if *add { g } else { g.scatter(inputs[1], zero, false) };
            vec![Some(base), None, Some(g.gather(inputs[1]))]
        }

        Prim::Matmul => leading(&[g.matmul(inputs[1].transposed()), x.transposed().matmul(g)]),
        Prim::Conv(conv, Accumulator::Same) => {
            let filter = inputs[1];
            leading(&[
                g.conv_input_grad(filter, conv, &x.shape()),
                g.conv_filter_grad(x, conv, &filter.shape()),
            ])
        }
        Prim::ConvInputGrad(conv) => {
            let (head, filter) = (x, inputs[1]);
            leading(&[g.conv(filter, conv), head.conv_filter_grad(g, conv, &filter.shape())])
        }
        Prim::ConvFilterGrad(conv) => {
            let (head, input) = (x, inputs[1]);
            leading(&[input.conv(g, conv), head.conv_input_grad(g, conv, &input.shape())])
        }
        Prim::Pool(pool, window) => {
            let space = &x.shape()[1..=window.rank()];
            match pool {
                Pool::Max => {
                    let maxima = x.pool(Pool::ArgMax, window, &g.shape()[1..=window.rank()]);
                    leading(&[g.route(maxima, window, &x.shape())])
                }
                Pool::Route => {
                    let picked = g.as_pixels().gather(inputs[1].as_pixels()).reshape(&x.shape());
                    leading(&[inputs[1].greater_equal(0).select(picked, 0)])
                }
                Pool::ArgMax => Vec::new(),
                Pool::Sum => leading(&[g.pool(Pool::Spread, window, space)]),
                Pool::Spread => leading(&[g.pool(Pool::Sum, window, space)]),
            }
        }
        Prim::PoolRegions(RegionPool::ArgMax) => Vec::new(),
        Prim::PoolRegions(RegionPool::Sum) => {
            leading(&[selection::spread_over_regions(g, inputs[1], &x.shape())])
        }
        Prim::Linalg(prim) => leading(&linalg::vjp(*prim, inputs, y, g)),

        Prim::Custom(custom) => {
            [None].into_iter().chain((custom.rule)(&inputs[1..], y, g)).collect()
        }
        Prim::Composite(composite) => leading(&composite.vjp(inputs, &[y], &[Some(g)])),
        Prim::Loop(_) | Prim::Result(_) | Prim::Lowered(_) => {
            fail(err!("internal error: {prim} is not a primitive with one result"))
        }
    }
}

/// Adds the first input's gradient to its `total` so far, for primitives that read only a part of
/// that input. Each of many reads of one array then costs only the elements that it touches.
pub(super) fn add_in_place(prim: &Prim, inputs: &[Val], total: Val, g: Val) -> Option<Val> {
    match prim {
        Prim::Slice(region) => Some(total.assign(region, total.slice(region) + g)),
        Prim::Gather => Some(total.scatter(inputs[1], g, true)),
        _ => None,
    }
}

/// For each element, the product of the others along `axes`. Dividing the whole product by the
/// element would fail at a zero.
fn product_of_others(x: Val, axes: &[usize]) -> Val {
    let zero = x.equal(0);
    let nonzero = x + zero;
    let other_zeros = zero.widen().sum(axes) - zero.widen();
    other_zeros.select(x.full_like(0), nonzero.reduce(Reduction::Prod, axes) / nonzero)
}
