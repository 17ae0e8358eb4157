//! A convolution with few filters, such as the last layer of an image generator, would leave most lanes idle.

use backend::lowering::{lowered, with_zeros};
use backend::{Role, Site};
use base::Type;
use base::shape::Axes;
use ir::{Accumulator, Conv, Prim, Region, Span, Val};

use super::tile;
use crate::Cpu;

/// What it costs a pixel to add one more partial result, in multiply-adds of a vector.
const COST_OF_PART: usize = 32;

pub fn lower(site: &Site, inputs: &[Val]) -> Option<Val> {
    match site.prim {
        Prim::Conv(conv, Accumulator::Same) if conv.groups == 1 => by_rows(site, conv, inputs),
        Prim::ConvFilterGrad(conv) if conv.groups == 1 => with_roles_swapped(site, conv, inputs),
        _ => None,
    }
}

/// The kernel copies the input's windows. Those of the head are far smaller, and give the gradient reversed.
fn with_roles_swapped(site: &Site, conv: &Conv, inputs: &[Val]) -> Option<Val> {
    let (mut conv, mut ty, last) = (conv.clone(), site.ty.clone(), site.ty.shape.len() - 1);
    let (window, lanes) = (&mut conv.window, tile::lanes(ty.dtype));
    if ty.shape[0] * 2 > lanes || ty.shape[last] < lanes || window.stride.iter().any(|&it| it > 1) {
        return None;
    }
    for axis in 0..window.rank() {
        window.pad[axis] =
            ((window.kernel[axis] - 1) * window.dilate[axis]).checked_sub(window.pad[axis])?;
    }
    ty.shape.swap(0, last);
    let swapped = Site { prim: &Prim::ConvFilterGrad(conv.into()), ty: &ty, ..*site };
    let gradient = lowered(&Cpu, &swapped, &[inputs[1], inputs[0]]);
    Some(gradient.swap_axes(0, last).flip(&(1..last).collect::<Axes>()))
}

/// Each row of the window becomes a filter of its own, and their results are then shifted and added.
fn by_rows(site: &Site, conv: &Conv, inputs: &[Val]) -> Option<Val> {
    let (x, filter, window) = (inputs[0], inputs[1], &conv.window);
    let (filters, last) = (filter.dim(0), window.rank() + 1);
    let vectors = |filters: usize| filters.div_ceil(tile::lanes(x.dtype()));
    let gains = |&axis: &usize| {
        let (rows, [read, written]) = (filter.dim(axis), [x.dim(axis), site.ty.shape[axis]]);
        let of_row = (filter.count() / filters / rows).saturating_mul(read) / written;
        let after =
            of_row.saturating_mul(vectors(rows * filters)).saturating_add(rows * COST_OF_PART);
        window.pad[axis - 1] <= read
            && after.saturating_mul(3) / 2 < filter.count() / filters * vectors(filters)
    };
    let applies = !x.dtype().is_half() && filters < tile::lanes(x.dtype());
    let axis = (1..last).filter(|_| applies && site.ty.count() > 0).find(gains)?;

    let (rows, at) = (filter.dim(axis), axis - 1);
    let (mut apart, mut of_filter, mut of_parts) =
        (Conv::clone(conv), filter.shape(), site.ty.shape.clone());
    (apart.window.kernel[at], apart.window.stride[at], apart.window.pad[at]) = (1, 1, 0);
    (of_filter[0], of_filter[axis]) = (rows * filters, 1);
    (of_parts[last], of_parts[axis]) = (rows * filters, x.dim(axis));
    let (prim, ty) =
        (&Prim::Conv(apart.into(), Accumulator::Same), &Type::new(x.dtype(), &of_parts));
    let of_rows = Site { prim, ty, epilogue: Default::default(), ..*site };
    let parts = lowered(&Cpu, &of_rows, &[x, filter.move_axis(axis, 0).reshape(&of_filter)]);

    let (len, step, pad) = (site.ty.shape[axis], window.stride[at], window.pad[at]);
    let reach = (len - 1) * step + (rows - 1) * window.dilate[at] + 1;
    let padded = with_zeros(parts, axis, pad, reach);
    let part = |row: usize| {
        let span = Span { start: row * window.dilate[at], len, step: step as isize };
        padded.slice(&Region::along(&padded.shape(), axis, span)).narrow(
            last,
            row * filters,
            filters,
        )
    };
    let addends = [Role::Bias, Role::Residual].map(|role| site.epilogue.position(role));
    let addends = (1..rows).map(part).chain(addends.into_iter().flatten().map(|it| inputs[it]));
    let (sum, [low, high]) = (addends.fold(part(0), |sum, it| sum + it), site.epilogue.bounds());
    Some(if site.epilogue.clamp.is_some() { sum.clip(low, high) } else { sum })
}
