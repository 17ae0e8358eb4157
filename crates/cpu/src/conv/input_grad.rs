//! The gradient of a convolution with respect to its input, in primitives that have CPU kernels.

use backend::Site;
use backend::lowering::lowered;
use base::{Type, shape};
use ir::{Accumulator, Conv, Prim, Region, Span, Val, Window};
use smallvec::smallvec;

use crate::Cpu;

/// The most elements that [`by_scattering`] may hold at once.
const MAX_COLUMNS: usize = 1 << 26;

pub fn lower(ty: &Type, conv: &Conv, head: Val, filter: Val) -> Val {
    let Window { kernel, stride, .. } = &conv.window;
    let [positions, windows] =
        [&ty.shape, &head.shape()].map(|shape| shape::count(&shape[1..=kernel.len()]));
    let columns = (ty.count() / positions * windows).saturating_mul(shape::count(kernel));
    // Under a window nearly as large as the image, the phases would read little but padding.
    if positions / shape::count(stride) > 4 * windows && columns <= MAX_COLUMNS {
        by_scattering(ty, conv, head, filter)
    } else {
        by_phases(ty, conv, head, filter)
    }
}

/// Multiplies out every window's gradient, and adds each tap to the position that it read.
fn by_scattering(ty: &Type, Conv { window, groups }: &Conv, head: Val, filter: Val) -> Val {
    let (rank, batch, groups) = (window.rank(), ty.shape[0], *groups);
    let (mut target, mut is_inside) = (Val::iota(1), Val::iota(1) + 1);
    for (axis, &size) in ty.shape[1..=rank].iter().enumerate() {
        let starts = Val::iota(head.dim(axis + 1)).along(axis, 2 * rank) * window.stride[axis];
        let taps =
            Val::iota(window.kernel[axis]).along(rank + axis, 2 * rank) * window.dilate[axis];
        let position = starts + taps - window.pad[axis];
        target = target * size + position;
        is_inside = is_inside * position.greater_equal(0) * position.less(size);
    }
    // The taps on the padding go to one more position, which is dropped.
    let positions = shape::count(&ty.shape[1..=rank]);
    let target = is_inside.select(target, positions).flatten();

    let (filters, channels) = (filter.dim(0) / groups, filter.dim(rank + 1));
    let head = head.reshape(&[head.count() / filter.dim(0), groups, filters]).swap_axes(0, 1);
    let columns = head.matmul(filter.reshape(&[groups, filters, filter.count() / filter.dim(0)]));
    let columns = columns.reshape(&[groups, batch, target.count(), channels]).swap_axes(0, 2);
    let sums = Val::zeros(ty.dtype, &[positions + 1, batch, groups, channels]);
    sums.put_rows(target, columns, true).narrow(0, 0, positions).swap_axes(0, 1).reshape(&ty.shape)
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

fn by_phases(ty: &Type, conv: &Conv, head: Val, filter: Val) -> Val {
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
        let prim = Prim::Conv(Conv { window, groups }.into(), Accumulator::Same);
        let site = Site {
            prim: &prim,
            epilogue: Default::default(),
            ty: &Type::new(ty.dtype, &positions.shape()),
            weighted: false,
        };
        gradient
            .assign(&positions, lowered(&Cpu, &site, &[head.slice(&heads), filter.slice(&taps)]))
    })
}
