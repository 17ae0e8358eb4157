//! Drops the taps of a convolution that read only padding. Deep layers on small images have many: on a
//! single pixel, eight of a 3 by 3 window's nine.

use backend::Site;
use backend::lowering::lowered;
use base::Type;
use ir::{Accumulator, Conv, Prim, Region, Span, Val};

use crate::Cpu;

/// Lowers a convolution or its filter's gradient with a smaller window, if some taps can go.
pub fn lower(site: &Site, inputs: &[Val]) -> Option<Val> {
    match site.prim {
        Prim::Conv(conv, Accumulator::Same) => {
            let (conv, taps) =
                cropped(conv, &inputs[0].shape(), &inputs[1].shape(), &site.ty.shape)?;
            let (prim, mut inputs) = (&Prim::Conv(conv.into(), Accumulator::Same), inputs.to_vec());
            inputs[1] = inputs[1].slice(&taps);
            Some(lowered(&Cpu, &Site { prim, ..*site }, &inputs))
        }
        Prim::ConvFilterGrad(conv) => {
            let (conv, taps) =
                cropped(conv, &inputs[1].shape(), &site.ty.shape, &inputs[0].shape())?;
            let (prim, ty) =
                (&Prim::ConvFilterGrad(conv.into()), &Type::new(site.ty.dtype, &taps.shape()));
            let gradient = lowered(&Cpu, &Site { prim, ty, ..*site }, inputs);
            Some(Val::zeros(ty.dtype, &site.ty.shape).assign(&taps, gradient))
        }
        _ => None,
    }
}

/// The convolution with the remaining taps, and their region of the filter.
fn cropped(
    conv: &Conv, input: &[usize], filter: &[usize], output: &[usize],
) -> Option<(Conv, Region)> {
    let (mut smaller, mut taps) = (conv.clone(), Region::whole(filter));
    let window = &mut smaller.window;
    for axis in 0..window.rank() {
        let (pad, dilate) = (window.pad[axis], window.dilate[axis]);
        let last_start = output[axis + 1].saturating_sub(1) * window.stride[axis];
        let first = pad.saturating_sub(last_start).div_ceil(dilate).min(pad / dilate);
        let end = (input[axis + 1] + pad).div_ceil(dilate).min(window.kernel[axis]);
        if first < end {
            (window.kernel[axis], window.pad[axis]) = (end - first, pad - first * dilate);
            taps.0[axis + 1] = Span::range(first, end - first);
        }
    }
    (smaller != *conv).then_some((smaller, taps))
}
