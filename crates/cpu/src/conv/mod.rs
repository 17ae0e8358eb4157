//! Convolution of channels-last floats, and its gradients.

#[cfg(target_arch = "x86_64")]
mod bfloat16;
pub mod chain;
pub mod cropping;
pub mod depthwise;
mod depthwise_grad;
pub mod direct;
pub mod element;
pub mod few_filters;
pub mod filter_grad;
mod finish;
pub mod groups;
pub mod input_grad;
pub mod linking;
pub mod pack;
pub mod tile;
mod winograd;

use backend::Epilogue;
use backend::geometry::Geometry;
use engine::Address;

use self::direct::Direct;
use self::element::Element;
use self::finish::Finish;
use self::winograd::Winograd;
use self::winograd::forward::Forward;
use super::real::Real;
use super::{Body, body};

/// A convolution's operands. `input` and `output` are the addresses at which pixel 0 would lie. The
/// output pixels that a kernel is asked to compute must be in memory that only it uses, and the
/// input pixels that they read must be in memory too.
#[derive(Clone, Copy)]
struct Operands<'a, T: Element> {
    input: Address,
    filter: &'a [T],
    finish: Finish<'a, T>,
    output: Address,
}

impl<'a, T: Element> Operands<'a, T> {
    /// Operands whose input and output hold every pixel.
    fn whole(
        geometry: &Geometry, input: &[T], filter: &'a [T], finish: Finish<'a, T>, output: &mut [T],
    ) -> Self {
        geometry.assert_sizes(input.len(), output.len());
        Self { input: input.as_ptr() as _, filter, finish, output: output.as_mut_ptr() as _ }
    }
}

/// The kernel for a filter that is packed in panels of `width` output channels.
pub fn kernel<T: Real>(
    geometry: Geometry, groups: usize, width: usize, epilogue: Epilogue,
) -> Body {
    let Some(winograd) = Winograd::new(geometry, groups) else {
        return direct::kernel::<T>(geometry, groups, width, epilogue);
    };
    let (winograd, direct) =
        (Forward { winograd, width }, Direct::<T>::new(geometry, groups, width));
    body(move |io| {
        let (input, filter) = (io.input(0), io.input(1));
        let (finish, output) = (Finish::new(&epilogue, &io.inputs), io.output());
        let left = winograd.run(input, filter, finish, output)?;
        direct.run(&left, input, filter, finish, output)
    })
}
