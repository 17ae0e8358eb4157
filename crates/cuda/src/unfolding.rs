//! Rewrites the convolutions of images, whose few channels suit no fast kernel.
//!
//! The pixels that a row of a window covers become the channels of one pixel, so the window is one pixel wide.

use std::fmt;

use base::{Type, shape};
use ir::{Conv, Lowered, Prim, Val, Window};

const MOST_CHANNELS: usize = 4;
/// A smaller input would lose more to its copy than it gained.
const WORTH_COPYING: usize = 1 << 20;
/// The new pixels are filled up with zeros to a multiple of this many bytes, which tensor cores take at once.
const PIXEL_BYTES: usize = 32;
/// The copy may be this many times as large as the images and the convolution's result together.
const MOST_GROWTH: usize = 2;

/// How many lines a thread copies.
pub const RUN: usize = 16;

/// Takes channels-first images to channels-last ones, with the taps along the last axis as further channels.
#[derive(PartialEq, Eq, Hash)]
pub struct Unfold {
    kernel: usize,
    stride: usize,
    pad: usize,
    dilate: usize,
}

impl fmt::Display for Unfold {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "unfold({})", self.kernel)
    }
}

impl Unfold {
    /// Those of `kernels/unfold.cu`, after the addresses.
    pub fn arguments(&self, images: &[usize], result: &[usize]) -> Vec<usize> {
        let last = images.len() - 1;
        let sizes = [images[0], images[1], shape::count(&images[2..last]), images[last]];
        [&sizes[..], &result[last - 1..], &[self.kernel, self.stride, self.pad, self.dilate]]
            .concat()
    }
}

fn unfolded_type(window: &Window, images: Val, result: &[usize]) -> Type {
    let (mut ty, last) = (images.ty(), window.rank());
    let channels = window.kernel[last - 1] * images.dim(last + 1);
    ty.shape[last] = result[last];
    ty.shape[last + 1] = channels.next_multiple_of(PIXEL_BYTES / ty.dtype.size());
    ty
}

pub fn suits(conv: &Conv, images: Val, result: &Type) -> bool {
    let last = conv.window.rank();
    conv.groups == 1
        && images.dim(last + 1) <= MOST_CHANNELS
        && conv.window.kernel[last - 1] > 1
        && images.dtype().size() <= 4
        && images.count() >= WORTH_COPYING
        && unfolded_type(&conv.window, images, &result.shape).count()
            <= MOST_GROWTH * (images.count() + result.count())
}

/// The new images, and the convolution of them that has the same result.
pub fn unfold(conv: &Conv, images: Val, result: &[usize]) -> (Conv, Val) {
    let (mut window, last) = (conv.window.clone(), conv.window.rank());
    let take = |sizes: &mut [usize], plain| std::mem::replace(&mut sizes[last - 1], plain);
    let operation = Unfold {
        kernel: take(&mut window.kernel, 1),
        stride: take(&mut window.stride, 1),
        pad: take(&mut window.pad, 0),
        dilate: take(&mut window.dilate, 1),
    };
    // That is how users' images lie, so this takes no copy.
    let channels_first: Vec<_> = [0, last + 1].into_iter().chain(1..=last).collect();
    let (prim, ty) =
        (Prim::Lowered(Lowered::new(operation)), unfolded_type(&conv.window, images, result));
    (Conv { window, groups: 1 }, Val::emit(prim, &[images.permute(&channels_first)], ty))
}

/// A filter's shape for the new images, before it is filled up.
fn folded(filter: &[usize]) -> Vec<usize> {
    let (outer, row) = filter.split_at(filter.len() - 2);
    [outer, &[1, shape::count(row)]].concat()
}

pub fn filter(filter: Val, unfolded: Val) -> Val {
    let last = filter.rank() - 1;
    filter.reshape(&folded(&filter.shape())).pad_to(last, unfolded.dim(last))
}

pub fn filter_grad(conv: &Conv, head: Val, images: Val, filter: &[usize]) -> Val {
    let ((conv, images), last) = (unfold(conv, images, &head.shape()), filter.len() - 1);
    let mut shape = folded(filter);
    let channels = std::mem::replace(&mut shape[last], images.dim(last));
    head.conv_filter_grad(images, &conv, &shape).narrow(last, 0, channels).reshape(filter)
}
