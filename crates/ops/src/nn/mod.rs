//! The layers of neural networks.

mod activation;
mod batch_norm;
mod convolution;
mod ctc;
pub mod custom;
mod dense;
mod dropout;
mod loss;
mod normalization;
mod patches;
mod pooling;
mod recurrent;
mod resize;
mod sequence;
pub mod softmax;
pub mod window;

use super::framework::Registry;

pub fn register(registry: &mut Registry) {
    activation::register(registry);
    batch_norm::register(registry);
    convolution::register(registry);
    ctc::register(registry);
    custom::register(registry);
    dense::register(registry);
    dropout::register(registry);
    loss::register(registry);
    normalization::register(registry);
    patches::register(registry);
    pooling::register(registry);
    recurrent::register(registry);
    resize::register(registry);
    sequence::register(registry);
    softmax::register(registry);
}
