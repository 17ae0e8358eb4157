//! Regroups convolutions whose groups would leave most of a vector's lanes idle.

use backend::Site;
use base::Type;
use ir::{Conv, Prim, Val};

use super::{depthwise, pack, tile};

pub fn convolution(site: &Site, conv: &Conv, inputs: &[Val]) -> Val {
    let (mut conv, mut inputs, last) = (conv.clone(), inputs.to_vec(), site.ty.shape.len() - 1);
    let (filters, channels) = (inputs[1].dim(0) / conv.groups, inputs[1].dim(last));
    inputs[0] = with_channel_for_each_filter(inputs[0], &mut conv, filters);
    // The gradient of such a layer has one filter in each group. It is a sum of depthwise results.
    if filters == 1
        && is_narrow(inputs[0], &conv, channels)
        && site.epilogue.is_empty()
        && !site.ty.dtype.is_half()
    {
        let (mut apart, mut shape) = (site.ty.clone(), inputs[1].shape());
        let by_groups = [&apart.shape[..], &[channels]].concat();
        conv.groups *= channels;
        (apart.shape[last], shape[0], shape[last]) = (conv.groups, conv.groups, 1);
        inputs[1] = inputs[1].move_axis(last, 1).reshape(&shape);
        let terms = pack::filter(&apart, &conv, site.epilogue, &inputs).reshape(&by_groups);
        let term = |channel| terms.narrow(last + 1, channel, 1);
        return (1..channels).fold(term(0), |sum, it| sum + term(it)).reshape(&site.ty.shape);
    }
    pack::filter(site.ty, &conv, site.epilogue, &inputs)
}

/// Whether there are several groups, and so many channels of each would fill at most a quarter of a vector.
fn is_narrow(x: Val, conv: &Conv, channels: usize) -> bool {
    conv.groups > 1 && (2..=tile::lanes(x.dtype()) / 4).contains(&channels)
}

/// If each channel has a few filters of its own, repeats it for each of them. The layer is then depthwise.
fn with_channel_for_each_filter(x: Val, conv: &mut Conv, filters: usize) -> Val {
    let (mut shape, last) = (x.shape(), x.rank() - 1);
    if shape[last] != conv.groups || !is_narrow(x, conv, filters) {
        return x;
    }
    let repeated = x.expand(last + 1).broadcast_to(&[&shape[..], &[filters]].concat());
    conv.groups *= filters;
    shape[last] = conv.groups;
    repeated.reshape(&shape)
}

/// Narrow groups without a kernel of their own are merged into wider ones, and the blocks on those groups' diagonals kept.
pub fn filter_grad(ty: &Type, conv: &Conv, head: Val, x: Val) -> Val {
    let (mut conv, last, filters) = (conv.clone(), ty.shape.len() - 1, ty.shape[0] / conv.groups);
    let x = with_channel_for_each_filter(x, &mut conv, filters);
    let (filters, channels) = (ty.shape[0] / conv.groups, ty.shape[last]);
    let has_kernel = depthwise::takes(ty.dtype, conv.groups, channels, filters);
    let most = if has_kernel { 1 } else { tile::lanes(ty.dtype) / channels.max(filters) };
    let merged = (2..=most).rfind(|&count| conv.groups.is_multiple_of(count)).unwrap_or(1);
    let (groups, taps) = (conv.groups / merged, ty.count() / ty.shape[0] / channels);
    let mut wide = ty.clone();
    (conv.groups, wide.shape[last]) = (groups, merged * channels);
    let x = pack::with_padded_rows(x, &mut conv);
    let gradient = Val::emit(Prim::ConvFilterGrad(conv.into()), &[head, x], wide);
    if merged == 1 {
        return gradient;
    }
    let blocks =
        gradient.reshape(&[groups, merged, filters * taps, merged, channels]).swap_axes(2, 3);
    let blocks = blocks.reshape(&[groups, merged * merged, filters * taps * channels]);
    blocks.take(1, Val::iota(merged) * (merged + 1)).reshape(&ty.shape)
}
