//! Rewrites primitives into the forms that the CPU has kernels for.

use smallvec::smallvec;

use super::{Cpu, conv};
use crate::backend::Site;
use crate::backend::lowering::{lowered, widened};
use crate::base::{DType, shape};
use crate::ir::{
    Conv, Epilogue, Factorization, FilterFormat, Linalg, Prim, Region, Span, Type, Val, Window,
};

pub fn lower(site: &Site, inputs: &[Val]) -> Option<Val> {
    let computes = matches!(
        site.prim,
        Prim::Matmul(_)
            | Prim::Conv(..)
            | Prim::ConvInputGrad(_)
            | Prim::ConvFilterGrad(_)
            | Prim::Pool(..)
            | Prim::Scan { .. }
            | Prim::SumSegments
            | Prim::Scatter { add: true }
    );
    if computes && let Some(result) = widened(&Cpu, site, inputs) {
        return Some(result);
    }
    match site.prim {
        Prim::Matmul(epilogue) if is_dense_layer(site) => {
            Some(dense_layer(site.ty, *epilogue, inputs))
        }
        Prim::Conv(conv, epilogue, FilterFormat::Plain) => {
            Some(pack_filter(site.ty, conv, *epilogue, inputs))
        }
        Prim::ConvInputGrad(conv) => Some(input_grad(site.ty, conv, inputs[0], inputs[1])),
        Prim::ConvFilterGrad(conv) if is_pointwise(conv) => {
            let rows = |x: Val| x.reshape(&[x.count() / x.dim(x.rank() - 1), x.dim(x.rank() - 1)]);
            Some(rows(inputs[0]).transposed().matmul(rows(inputs[1])).reshape(&site.ty.shape))
        }
        Prim::Linalg(Linalg::Factor(Factorization::Cholesky | Factorization::Lu)) => None,
        Prim::Linalg(Linalg::Factor(_)) if site.ty.dtype != DType::F64 => {
            let ty = Type::new(DType::F64, &site.ty.shape);
            Some(Val::emit(site.prim.clone(), &[inputs[0].cast(ty.dtype)], ty).cast(site.ty.dtype))
        }
        _ => None,
    }
}

/// A product with fixed weights, which are worth packing as a convolution's are.
pub fn is_dense_layer(site: &Site) -> bool {
    matches!(site.prim, Prim::Matmul(_))
        && site.weighted
        && site.ty.shape.len() == 2
        && site.ty.dtype.is_float()
}

fn is_pointwise(Conv { window, groups }: &Conv) -> bool {
    *groups == 1
        && window.kernel.iter().chain(&window.stride).all(|&n| n == 1)
        && window.pad.iter().all(|&n| n == 0)
}

fn dense_layer(ty: &Type, epilogue: Epilogue, inputs: &[Val]) -> Val {
    let window = Window {
        kernel: smallvec![1],
        stride: smallvec![1],
        pad: smallvec![0],
        dilate: smallvec![1],
    };
    let mut inputs = inputs.to_vec();
    (inputs[0], inputs[1]) = (inputs[0].expand(0), inputs[1].transposed().expand(1));
    let as_image = Type::new(ty.dtype, &[1, ty.shape[0], ty.shape[1]]);
    pack_filter(&as_image, &Conv { window, groups: 1 }, epilogue, &inputs).reshape(&ty.shape)
}

fn pack_filter(ty: &Type, conv: &Conv, epilogue: Epilogue, inputs: &[Val]) -> Val {
    let (mut conv, mut inputs) = (conv.clone(), inputs.to_vec());
    let (filter, rank) = (inputs[1], conv.window.rank());
    let (filters, channels) = (filter.dim(0) / conv.groups, filter.dim(rank + 1));
    let format = if filters == 1 && channels == 1 {
        inputs[1] = filter.move_axis(0, rank + 1).packed();
        FilterFormat::Depthwise
    } else {
        let width = conv::panel_width(ty.dtype, filters);
        let rest = &filter.shape()[1..];
        let padded = filter
            .reshape(&[&[conv.groups, filters], rest].concat())
            .pad_to(1, filters.next_multiple_of(width));
        let panels =
            padded.reshape(&[&[conv.groups, filters.div_ceil(width), width], rest].concat());
        inputs[1] = panels.move_axis(2, rank + 3).packed();
        if conv.groups == 1 && channels < 16 && conv.window.dilate[rank - 1] == 1 {
            // Real zeros at the ends of each row let the kernel read a row of taps as one.
            let pad = std::mem::take(&mut conv.window.pad[rank - 1]);
            let (mut shape, len) = (inputs[0].shape(), inputs[0].dim(rank));
            shape[rank] += 2 * pad;
            let inside = Region::along(&shape, rank, Span::range(pad, len));
            inputs[0] = Val::zeros(ty.dtype, &shape).assign(&inside, inputs[0]);
        }
        FilterFormat::Panels { width }
    };
    Val::emit(Prim::Conv(conv, epilogue, format), &inputs, ty.clone())
}

/// The input positions along one axis that are equal modulo the stride, and the taps that reach
/// them. Within a phase, the gradient is a plain convolution of the head with those taps reversed.
#[derive(Clone, Copy)]
struct Phase {
    positions: Span,
    taps: Span,
    dilate: usize,
    /// The head position that the first tap of the first position reads.
    origin: isize,
}

fn phases(window: &Window, axis: usize, size: usize) -> Vec<Phase> {
    let (stride, dilate, pad) = (window.stride[axis], window.dilate[axis], window.pad[axis]);
    let phase = |first: usize| {
        let reaches = |tap: &usize| (tap * dilate) % stride == (first + pad) % stride;
        let taps: Vec<_> = (0..window.kernel[axis]).rev().filter(reaches).collect();
        let gap = taps.get(1).map_or(stride, |next| taps[0] - next);
        Some(Phase {
            positions: Span {
                start: first,
                len: (size - first).div_ceil(stride),
                step: stride as isize,
            },
            taps: Span { start: *taps.first()?, len: taps.len(), step: -(gap as isize) },
            dilate: gap * dilate / stride,
            origin: ((first + pad) as isize - (taps[0] * dilate) as isize) / stride as isize,
        })
    };
    (0..stride.min(size)).filter_map(phase).collect()
}

fn input_grad(ty: &Type, conv: &Conv, head: Val, filter: Val) -> Val {
    let (rank, groups) = (conv.window.rank(), conv.groups);
    let grouped =
        filter.reshape(&[&[groups, filter.dim(0) / groups], &filter.shape()[1..]].concat());
    let swapped = grouped.swap_axes(1, rank + 2);
    let filter = swapped.reshape(&[&[ty.shape[rank + 1]], &swapped.shape()[2..]].concat());

    let mut combinations = vec![Vec::new()];
    for axis in 0..rank {
        let phases = phases(&conv.window, axis, ty.shape[axis + 1]);
        let extend = |outer: &Vec<Phase>| {
            phases.iter().map(|&phase| [&outer[..], &[phase]].concat()).collect::<Vec<_>>()
        };
        combinations = combinations.iter().flat_map(extend).collect();
    }
    combinations.iter().fold(Val::zeros(ty.dtype, &ty.shape), |gradient, phases| {
        let [mut positions, mut taps, mut heads] =
            [&ty.shape, &filter.shape(), &head.shape()].map(|s| Region::whole(s));
        for (axis, phase) in (1..).zip(phases) {
            let skipped = phase.origin.clamp(0, head.dim(axis) as isize) as usize;
            (positions.0[axis], taps.0[axis]) = (phase.positions, phase.taps);
            heads.0[axis] = Span::range(skipped, head.dim(axis) - skipped);
        }
        if shape::count(&heads.shape()) == 0 {
            return gradient;
        }
        let window = Window {
            kernel: phases.iter().map(|phase| phase.taps.len).collect(),
            stride: smallvec![1; rank],
            pad: phases.iter().map(|phase| (-phase.origin).max(0) as usize).collect(),
            dilate: phases.iter().map(|phase| phase.dilate).collect(),
        };
        let prim = Prim::Conv(Conv { window, groups }, Epilogue::default(), FilterFormat::Plain);
        let site =
            Site { prim: &prim, ty: &Type::new(ty.dtype, &positions.shape()), weighted: false };
        gradient
            .assign(&positions, lowered(&Cpu, &site, &[head.slice(&heads), filter.slice(&taps)]))
    })
}
