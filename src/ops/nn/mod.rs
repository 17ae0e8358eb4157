//! The layers of neural networks.

mod activation;
mod convolution;
pub mod custom;
mod dense;
mod dropout;
mod loss;
mod normalization;
mod pooling;
mod softmax;
mod window;

use super::registry::Registry;

pub fn register(registry: &mut Registry) {
    activation::register(registry);
    convolution::register(registry);
    custom::register(registry);
    dense::register(registry);
    dropout::register(registry);
    loss::register(registry);
    normalization::register(registry);
    pooling::register(registry);
    softmax::register(registry);
}
