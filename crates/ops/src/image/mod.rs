//! Preparing and augmenting images, whose axes are height, width and channel.

mod border;
mod color;
mod decode;
mod layout;
mod resize;

use super::prelude::*;

pub fn register(registry: &mut Registry) {
    border::register(registry);
    color::register(registry);
    decode::register(registry);
    layout::register(registry);
    resize::register(registry);
}

/// The input's sizes, and the position of the image's first axis: 0, or 1 after a batch axis.
fn image_dims(s: &Shapes) -> Result<Option<(Dims, usize)>> {
    let Some(dims) = s.dims(0) else { return Ok(None) };
    let rank = dims.len();
    ensure!(matches!(rank, 3 | 4), "it needs an image or a batch of them, not {}", s.input(0));
    Ok(Some((dims, rank - 3)))
}

/// The output is the input with the height and width that `space` makes of the input's.
fn set_space(s: &mut Shapes, space: impl FnOnce([Dim; 2]) -> Result<[Dim; 2]>) -> Result<()> {
    let Some((mut dims, first)) = image_dims(s)? else { return Ok(()) };
    [dims[first], dims[first + 1]] = space([dims[first], dims[first + 1]])?;
    s.set_output(0, dims)
}

/// The input is one image, and the output has its shape.
fn one_image<P>(p: &P, s: &mut Shapes) -> Result<()> {
    s.set_input(0, PartialShape::of_rank(3))?;
    rules::same(p, s)
}

/// The image in the float dtype that it is computed in.
fn real(image: Val) -> Val {
    let is_wide = matches!(image.dtype(), DType::F64 | DType::I32 | DType::I64);
    image.cast(if is_wide { DType::F64 } else { DType::F32 })
}

/// A cast that stops at the ends of an integer dtype's range.
fn saturated(image: Val, dtype: DType) -> Val {
    let limited = match dtype {
        DType::U8 => image.clip(0, 255),
        DType::I8 => image.clip(-128, 127),
        DType::I32 => image.clip(i32::MIN, i32::MAX),
        _ => image,
    };
    limited.cast(dtype)
}
