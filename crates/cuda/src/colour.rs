//! Rewrites the convolutions of colour images, whose three channels suit none of cuDNN's fast kernels.

use base::shape;
use ir::{Conv, Region, Span, Val, Window};

/// With a fourth channel of zeros, cuDNN loads a pixel at a time.
const CHANNELS: usize = 4;
/// A smaller input would lose more to its copies than it gained.
const WORTH_COPYING: usize = 1 << 20;

pub fn suits(conv: &Conv, images: Val) -> bool {
    conv.groups == 1
        && images.dim(images.rank() - 1) == 3
        && images.dtype().size() <= 4
        && images.count() >= WORTH_COPYING
}

pub fn padded(x: Val) -> Val {
    x.pad_to(x.rank() - 1, CHANNELS)
}

/// Each block of pixels that a stride steps over becomes one pixel with all their channels, and the
/// kernel grows to whole blocks. The forward pass cannot do this: its added weights would spread NaN.
pub fn filter_grad(window: &Window, head: Val, images: Val) -> Option<Val> {
    let (Window { kernel, stride, pad, dilate }, rank) = (window, window.rank());
    let block: usize = stride.iter().product();
    if block == 1 || (0..rank).any(|axis| dilate[axis] > 1 || stride[axis] > kernel[axis]) {
        return None;
    }
    let taps: Vec<_> = (0..rank).map(|axis| kernel[axis].div_ceil(stride[axis])).collect();
    let blocks: Vec<_> = (0..rank).map(|axis| head.dim(axis + 1) + taps[axis] - 1).collect();
    let (batch, filters) = (images.dim(0), head.dim(rank + 1));

    // The shapes of an array in pixels, with each axis split by its stride, and in blocks.
    let forms = |first: usize, blocks: &[usize]| {
        let pairs = || blocks.iter().zip(stride);
        let pixels: Vec<_> = pairs().map(|(blocks, stride)| blocks * stride).collect();
        let split: Vec<_> = pairs().flat_map(|(&blocks, &stride)| [blocks, stride]).collect();
        [(&pixels[..], CHANNELS), (&split, CHANNELS), (blocks, block * CHANNELS)]
            .map(|(space, channels)| [&[first], space, &[channels]].concat())
    };
    let (outer, inner) = ((1..=2 * rank).step_by(2), (2..=2 * rank).step_by(2));
    let order: Vec<_> = [0].into_iter().chain(outer).chain(inner).chain([2 * rank + 1]).collect();

    let [pixels, split, in_blocks] = forms(batch, &blocks);
    let x = framed(images, pad, &pixels).reshape(&split).permute(&order).reshape(&in_blocks);
    let [pixels, split, in_blocks] = forms(filters, &taps);
    let grad =
        head.conv_filter_grad(x, &Conv { window: Window::dense(&taps), groups: 1 }, &in_blocks);
    let grad = grad.reshape(&shape::permuted(&split, &order)).permute(&shape::inverse(&order));
    Some(grad.reshape(&pixels).slice(&Region::whole(&[&[filters], &kernel[..], &[3]].concat())))
}

/// Zeros of a shape, with as much of the images as fits after the padding.
fn framed(images: Val, pad: &[usize], shape: &[usize]) -> Val {
    let mut inside = Region::whole(&images.shape());
    for (axis, &pad) in (1..).zip(pad) {
        let start = pad.min(shape[axis]);
        inside.0[axis] = Span::range(start, images.dim(axis).min(shape[axis] - start));
    }
    let fitting = images.slice(&Region::whole(&inside.shape()));
    Val::zeros(images.dtype(), shape).assign(&inside, fitting)
}
