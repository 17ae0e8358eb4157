//! Lays a convolution's operands out as its kernels read them.

use std::fmt;

use backend::Epilogue;
use base::Type;
use ir::{Accumulator, Conv, Lowered, Prim, Region, Span, Val};

use super::depthwise;
use super::tile::panel_width;

/// A convolution whose filter has been packed into the layout that its kernel reads.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Packed {
    pub conv: Conv,
    pub accumulator: Accumulator,
    pub epilogue: Epilogue,
    pub format: FilterFormat,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum FilterFormat {
    /// `[groups, panels, kernel…, c / groups, width]`: output channels in zero-padded panels.
    /// If a lane multiplies `n` channels at once, the last two axes are `[c / groups / n, width, n]`.
    Panels { width: usize },
    /// `[kernel…, c]`, for a depthwise convolution. Narrow groups have `[taps, turns, c]`.
    Depthwise,
}

impl Packed {
    pub fn emit(self, inputs: &[Val], ty: &Type) -> Val {
        Val::emit(Prim::Lowered(Lowered::new(self)), inputs, ty.clone())
    }
}

impl fmt::Display for Packed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let kind = if self.format == FilterFormat::Depthwise { "depthwise" } else { "packed" };
        let prim = Prim::Conv(self.conv.clone().into(), self.accumulator);
        write!(f, "{kind}_{prim}{}", self.epilogue)
    }
}

/// Traces the convolution of floats with a packed filter.
pub fn filter(ty: &Type, conv: &Conv, epilogue: Epilogue, inputs: &[Val]) -> Val {
    let (mut conv, mut inputs) = (conv.clone(), inputs.to_vec());
    let (filter, rank) = (inputs[1], conv.window.rank());
    let (filters, channels) = (filter.dim(0) / conv.groups, filter.dim(rank + 1));
    let format = if depthwise::takes(ty.dtype, conv.groups, channels, filters) {
        inputs[1] =
            if channels == 1 { filter.move_axis(0, rank + 1) } else { in_turns(filter, channels) }
                .packed();
        FilterFormat::Depthwise
    } else {
        let width = panel_width(ty.dtype, filters);
        let per_lane = ty.dtype.widened().size() / ty.dtype.size();
        [inputs[0], inputs[1]] = factors(inputs[0], filter, &mut conv, width, per_lane);
        FilterFormat::Panels { width }
    };
    Packed { conv, accumulator: Accumulator::Same, epilogue, format }.emit(&inputs, ty)
}

/// The filter of groups of `depth` channels, in the order in which the depthwise kernel meets them.
fn in_turns(filter: Val, depth: usize) -> Val {
    let (groups, taps) = (filter.dim(0) / depth, filter.count() / filter.dim(0) / depth);
    let blocks = filter.reshape(&[groups, depth, taps, depth]).swap_axes(1, 2);
    let cells = Val::iota(depth) * depth + depthwise::partners(depth);
    blocks.reshape(&[groups, taps, depth * depth]).take(2, cells).move_axis(0, 2).reshape(&[
        taps,
        depth,
        groups * depth,
    ])
}

/// The input and the filter for [`FilterFormat::Panels`]. Zeros make each group's channels a multiple
/// of `per_lane`.
pub fn factors(
    mut x: Val, mut filter: Val, conv: &mut Conv, width: usize, per_lane: usize,
) -> [Val; 2] {
    let last = conv.window.rank() + 1;
    if per_lane > 1 {
        let (channels, depth) = (filter.dim(last), filter.dim(last).next_multiple_of(per_lane));
        let with_last = |x: Val, sizes: &[usize]| x.reshape(&[&x.shape()[..last], sizes].concat());
        let padded = with_last(x, &[conv.groups, channels]).pad_to(last + 1, depth);
        x = with_last(padded, &[conv.groups * depth]);
        filter = with_last(filter.pad_to(last, depth), &[depth / per_lane, per_lane]);
    }
    let panels = in_panels(filter, conv.groups, width).move_axis(2, last + 2).packed();
    [with_padded_rows(x, conv), panels]
}

/// Reshapes a filter to `[groups, panels, width, kernel…, c / groups]`, padding the last panel.
fn in_panels(filter: Val, groups: usize, width: usize) -> Val {
    let (filters, rest) = (filter.dim(0) / groups, &filter.shape()[1..]);
    let grouped = filter.reshape(&[&[groups, filters], rest].concat());
    let padded = grouped.pad_to(1, filters.next_multiple_of(width));
    padded.reshape(&[&[groups, filters.div_ceil(width), width], rest].concat())
}

/// If there are few channels, writes the padding into each row of the input as real zeros, so that
/// a kernel can read a row of taps as one.
pub fn with_padded_rows(x: Val, conv: &mut Conv) -> Val {
    let rank = conv.window.rank();
    if conv.groups > 1 || x.dim(rank + 1) >= 16 || conv.window.dilate[rank - 1] > 1 {
        return x;
    }
    let (mut shape, pad) = (x.shape(), std::mem::take(&mut conv.window.pad[rank - 1]));
    shape[rank] += 2 * pad;
    let inside = Region::along(&shape, rank, Span::range(pad, x.dim(rank)));
    Val::zeros(x.dtype(), &shape).assign(&inside, x)
}
