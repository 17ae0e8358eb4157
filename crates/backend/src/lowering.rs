//! A primitive as a backend lowers it, and the rewrites that more than one backend uses.

use base::{DType, Type};
use ir::{Prim, Val, Window};

use super::{Backend, Epilogue};

#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub prim: &'a Prim,
    pub epilogue: Epilogue,
    pub ty: &'a Type,
    /// Whether repacking the second input pays off, because it is done once for many uses: that
    /// input depends only on weights, or several products share it.
    pub weighted: bool,
}

impl Site<'_> {
    /// Traces the primitive unchanged, on these inputs.
    pub fn emit(&self, inputs: &[Val]) -> Val {
        Val::emit(self.epilogue.after(self.prim.clone()), inputs, self.ty.clone())
    }
}

/// Traces the primitive, as the backend lowers it.
pub fn lowered(backend: &dyn Backend, site: &Site, inputs: &[Val]) -> Val {
    backend.lower(site, inputs).unwrap_or_else(|| site.emit(inputs))
}

/// Lowers the primitive in the widened dtype. Returns `None` if the first input has that already.
pub fn widened(backend: &dyn Backend, site: &Site, inputs: &[Val]) -> Option<Val> {
    let narrow = inputs[0].dtype();
    let widen = |dtype: DType| if dtype == narrow { narrow.widened() } else { dtype };
    (narrow.widened() != narrow).then(|| {
        let inputs: Vec<_> = inputs.iter().map(|x| x.cast(widen(x.dtype()))).collect();
        let ty = Type::new(widen(site.ty.dtype), &site.ty.shape);
        lowered(backend, &Site { ty: &ty, ..*site }, &inputs).cast(site.ty.dtype)
    })
}

/// Computes a primitive of one operand in float64, unless that is its dtype already.
pub fn in_float64(site: &Site, x: Val) -> Option<Val> {
    let ty = &Type::new(DType::F64, &site.ty.shape);
    (site.ty.dtype != ty.dtype)
        .then(|| Site { ty, ..*site }.emit(&[x.cast(DType::F64)]).cast(site.ty.dtype))
}

/// Puts so many zeros `before` the array along an axis, and after it as many as make the axis `least` long.
pub fn with_zeros(x: Val, axis: usize, before: usize, least: usize) -> Val {
    let mut border = x.shape();
    border[axis] = before;
    let padded = Val::concat(&[Val::zeros(x.dtype(), &border), x], axis);
    padded.pad_to(axis, least.max(padded.dim(axis)))
}

/// The input gradient of a depthwise convolution whose window is a few strides long, such as enlarges an image
/// bilinearly. Each result is a short sum of products, so one map computes them all.
pub fn enlarged(site: &Site, inputs: &[Val]) -> Option<Val> {
    /// With fewer results for each pixel, the kernels for convolutions are faster.
    const FEWEST_PHASES: usize = 16;
    const MOST_TERMS: usize = 9;
    let (Prim::ConvInputGrad(conv), &[batch, height, width, channels]) =
        (site.prim, &site.ty.shape[..])
    else {
        return None;
    };
    let (Window { kernel, stride, pad, dilate }, head) = (&conv.window, inputs[0]);
    let [down, across] = [0, 1].map(|axis| kernel[axis] / stride[axis]);
    let suits = [conv.groups, head.dim(3)] == [channels; 2]
        && (0..2).all(|axis| dilate[axis] == 1 && kernel[axis].is_multiple_of(stride[axis]))
        && (0..2).all(|axis| pad[axis] < kernel[axis])
        && stride[0] * stride[1] >= FEWEST_PHASES
        && down * across <= MOST_TERMS;
    if !suits {
        return None;
    }
    // The result with its padding, in cells of a stride. A pixel of the head reaches `down` by `across` of them.
    let [rows, columns] =
        [0, 1].map(|axis| (pad[axis] + site.ty.shape[axis + 1]).div_ceil(stride[axis]));
    let padded = with_zeros(head.widen(), 1, down - 1, rows + down - 1);
    let padded = with_zeros(padded, 2, across - 1, columns + across - 1);
    // Both factors are repeated along a row, so that the map reads long rows of each.
    let (cell, filter) = (stride[1] * channels, inputs[1].widen().move_axis(0, 2));
    let wide =
        padded.expand(3).broadcast_to(&[&padded.shape()[..3], &[stride[1], channels]].concat());
    let wide = wide.reshape(&[batch, padded.dim(1), 1, padded.dim(2) * cell]);
    let filter = filter.reshape(&[down, stride[0], across, 1, cell]);
    let filter = filter.broadcast_to(&[down, stride[0], across, columns, cell]).packed();
    let term = |index: usize| {
        let (y, x) = (index / across, index % across);
        let pixels =
            wide.narrow(1, down - 1 - y, rows).narrow(3, (across - 1 - x) * cell, columns * cell);
        pixels * filter.narrow(0, y, 1).narrow(2, x, 1).reshape(&[stride[0], columns * cell])
    };
    let sum = (1..down * across).fold(term(0), |sum, index| sum + term(index)).cast(site.ty.dtype);
    let whole = sum.reshape(&[batch, rows * stride[0], columns * stride[1], channels]);
    Some(whole.narrow(1, pad[0], height).narrow(2, pad[1], width))
}
