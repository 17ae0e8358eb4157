//! Convolution of channels-last floats, and its gradients.

pub mod depthwise;
pub mod direct;
pub mod filter_grad;
mod finish;
pub mod input_grad;
pub mod pack;
pub mod tile;
mod winograd;

use super::real::Real;
use super::{Body, body, require_room_each};
use crate::backend::geometry::Geometry;
use crate::ir::Epilogue;

/// The kernel for a filter that is packed in panels of `width` output channels.
pub fn kernel<T: Real>(
    geometry: Geometry, groups: usize, width: usize, epilogue: Epilogue,
) -> Body {
    let direct = direct::Direct::<T>::new(geometry, groups, width);
    let winograd = winograd::Winograd::new(geometry, groups, width);
    body(move |io| {
        let (input, filter) = (io.input(0), io.input(1));
        let finish = finish::Finish::new(&epilogue, &io);
        let output = io.output();
        match &winograd {
            Some(winograd) if winograd.run(input, filter, finish, output)? => {}
            _ => {
                require_room_each::<*const T>(direct::BLOCK * geometry.taps())?;
                direct.run(input, filter, finish, output);
            }
        }
        Ok(())
    })
}
