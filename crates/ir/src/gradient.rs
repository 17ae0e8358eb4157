//! Reverse-mode differentiation of a graph.

use base::{Result, err};

use super::{Graph, Id, Prim, Val, derivative, fail, resume, set_labels};

/// A forward graph with its backward pass appended. Forward nodes keep their ids, and the outputs
/// are the gradients.
pub struct Joint {
    pub graph: Graph,
    /// The inputs that stand for the gradients of the seeds.
    pub heads: Vec<Id>,
}

/// Differentiates `seeds` with respect to the inputs that `wanted` marks.
pub fn differentiate(forward: &Graph, seeds: &[Id], wanted: &[bool]) -> Result<Joint> {
    let targets =
        || forward.inputs.iter().zip(wanted).filter(|(_, wanted)| **wanted).map(|(id, _)| *id);
    let mut depends = vec![false; forward.nodes.len()];
    targets().for_each(|id| depends[id] = true);
    for (id, node) in forward.nodes.iter().enumerate() {
        depends[id] |= node.inputs.iter().any(|&input| depends[input]);
    }

    let mut heads = Vec::new();
    let graph = resume(forward.clone(), || {
        let mut totals: Vec<Option<Val>> = vec![None; forward.nodes.len()];
        for &seed in seeds {
            let head = Val::input(forward[seed].ty.clone());
            heads.push(head.id());
            accumulate(&mut totals[seed], head);
        }
        for (id, node) in forward.nodes.iter().enumerate().rev() {
            let Some(g) = totals[id].filter(|_| depends[id] && node.prim != Prim::Input) else {
                continue;
            };
            set_labels(node.labels.clone());
            let inputs: Vec<_> = node.inputs.iter().map(|&input| Val::at(input)).collect();
            let first = &mut totals[node.inputs[0]];
            if let Some(total) =
                first.and_then(|total| derivative::add_in_place(&node.prim, &inputs, total, g))
            {
                *first = Some(total);
                continue;
            }
            let shares = derivative::shares(&node.prim, &inputs, Val::at(id), g);
            for (input, share) in inputs.iter().zip(shares) {
                let Some(share) = share.filter(|_| depends[input.id()]) else { continue };
                if share.ty() != input.ty() {
                    fail(err!("internal error: a gradient's type differs from its input's"));
                }
                accumulate(&mut totals[input.id()], share);
            }
        }
        Ok(targets().map(|id| totals[id].unwrap_or_else(|| Val::at(id).full_like(0))).collect())
    })?;
    Ok(Joint { graph, heads })
}

fn accumulate(total: &mut Option<Val>, share: Val) {
    *total = Some(total.map_or(share, |total| total + share));
}
