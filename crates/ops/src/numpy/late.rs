//! Opaque operators that can be traced as usual once the data has determined a size.

use base::Context;
use ir::pull_back;
use plan::evaluate;
use tensor::Tensor;

use crate::prelude::*;

/// Runs `body` now. The operator's input number `position` is the first of the two arrays, and is
/// the only one that gets a gradient.
pub fn run(
    context: Context, arrays: [Tensor; 2], position: usize,
    body: impl Fn(Val, Val) -> Val + Send + Sync + 'static,
) -> Result<Forwarded> {
    let outputs = evaluate(context, &arrays, |x| vec![body(x[0], x[1])])?;
    let pullback = move |heads: &[Option<Tensor>]| {
        let Some(head) = heads[0].clone() else { return Ok(Vec::new()) };
        let mut gradient = evaluate(context, &[&arrays[..], &[head]].concat(), |x| {
            let gradients = pull_back(&x[..2], &x[2..], |x| vec![body(x[0], x[1])]);
            vec![gradients.map_or_else(|error| fail(error), |gradients| gradients[0])]
        })?;
        Ok((0..position).map(|_| None).chain([gradient.pop()]).collect())
    };
    Ok(Forwarded { outputs, pullback: Some(Box::new(pullback)) })
}
