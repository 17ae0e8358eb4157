//! Rewrites primitives into the forms that a GPU has kernels for, or better ones.

use super::{Cuda, is_deterministic};
use crate::backend::{Site, lowering};
use crate::ir::{Prim, Val};

/// A smaller input would lose more to the copy that pads its channels than it gained.
const WORTH_PADDING: usize = 1 << 20;

pub fn lower(cuda: &Cuda, site: &Site, inputs: &[Val]) -> Option<Val> {
    let convolve = |data: Val, filter: Val| {
        let inputs = [&[data, filter], &inputs[2..]].concat();
        Some(Val::emit(site.prim.clone(), &inputs, site.ty.clone()))
    };
    match site.prim {
        Prim::Scatter { add } => {
            let widened = add.then(|| lowering::widened(cuda, site, inputs)).flatten();
            widened.or_else(|| is_deterministic().then(|| ordered_scatter(site, inputs)))
        }
        // With a fourth channel of zeros, cuDNN loads a pixel at a time.
        Prim::Conv(conv, ..) if conv.groups == 1 && is_large_and_in_colour(inputs[0]) => {
            let [data, filter] = [inputs[0], inputs[1]].map(|x| x.pad_to(x.rank() - 1, 4));
            convolve(data, filter)
        }
        // The copy makes the filter channels-last once, instead of on every call.
        Prim::Conv(..) | Prim::IntegerConv(..) if site.weighted => {
            convolve(inputs[0], inputs[1].packed())
        }
        _ => None,
    }
}

fn is_large_and_in_colour(data: Val) -> bool {
    data.dim(data.rank() - 1) == 3 && data.dtype().size() <= 4 && data.count() >= WORTH_PADDING
}

/// Adds the order of each line of the index, so that one thread makes all the updates of an element.
fn ordered_scatter(site: &Site, inputs: &[Val]) -> Val {
    let (index, last) = (inputs[1], inputs[0].dim(1) - 1);
    let lines = index.clip(0, last).permute(&[0, 2, 1]);
    let lines = lines.reshape(&[index.dim(0) * index.dim(2), index.dim(1)]);
    let inputs = [inputs, &[lines.arg_sort(index.dim(1), false)]].concat();
    Val::emit(site.prim.clone(), &inputs, site.ty.clone())
}
