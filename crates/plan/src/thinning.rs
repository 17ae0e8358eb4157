//! Computes only the pixels that a strided convolution reads.
//!
//! A 1 by 1 convolution of stride 2 reads a quarter of its input. If nothing reads the rest, the stride
//! moves back through pointwise nodes into the convolution before them, which then does a quarter of its work.

use base::{Result, Shape, Type};
use ir::{Graph, Id, Node, Prim, Region, Retraced, Span, Val};

/// For each axis, the distance between the positions that are read, from position 0 on.
type Steps = Shape;

pub fn thin(graph: Graph) -> Result<Graph> {
    let skips = |node: &Node| {
        matches!(node.prim, Prim::Conv(..))
            && is_thin(&steps_of_operand(&graph, node, 0, &whole(node)))
    };
    if !graph.nodes.iter().any(skips) {
        return Ok(graph);
    }
    let steps = steps(&graph);
    graph.rewrite(|id, values| {
        let node = &graph[id];
        let is_changed = is_thin(&steps[id]) || node.inputs.iter().any(|&it| is_thin(&steps[it]));
        is_changed.then(|| thinned(&graph, id, &steps, values))
    })
}

fn whole(node: &Node) -> Steps {
    Steps::from_elem(1, node.ty.shape.len())
}

fn is_thin(steps: &Steps) -> bool {
    steps.iter().any(|&step| step > 1)
}

/// What each node is to be computed with.
fn steps(graph: &Graph) -> Vec<Steps> {
    let mut wanted: Vec<Option<Steps>> = vec![None; graph.nodes.len()];
    graph.outputs.iter().for_each(|&id| wanted[id] = Some(whole(&graph[id])));
    for (id, node) in graph.nodes.iter().enumerate().rev() {
        let Some(own) = wanted[id].take() else { continue };
        let can_thin = match node.prim {
            Prim::Conv(..) => [own[0], own[own.len() - 1]] == [1; 2],
            _ => node.prim.is_pointwise() || matches!(node.prim, Prim::Permute(_)),
        };
        let own = if can_thin { own } else { whole(node) };
        for (position, &input) in node.inputs.iter().enumerate() {
            let read = steps_of_operand(graph, node, position, &own);
            let agrees = wanted[input].as_ref().is_none_or(|other| *other == read);
            wanted[input] = Some(if agrees { read } else { whole(&graph[input]) });
        }
        wanted[id] = Some(own);
    }
    // Unless a convolution gains, the one that reads might as well do the skipping.
    let mut steps = Vec::<Steps>::with_capacity(wanted.len());
    for (node, wanted) in graph.nodes.iter().zip(wanted) {
        let gains = matches!(node.prim, Prim::Conv(..))
            || node.inputs.iter().any(|&it| is_thin(&steps[it]));
        steps.push(wanted.filter(|_| gains).unwrap_or_else(|| whole(node)));
    }
    steps
}

/// What a node that is computed with `own` steps reads of an operand.
fn steps_of_operand(graph: &Graph, node: &Node, position: usize, own: &Steps) -> Steps {
    let operand = &graph[node.inputs[position]];
    let mut steps = whole(operand);
    match &node.prim {
        Prim::Conv(conv, _) if position == 0 => {
            let window = &conv.window;
            for axis in
                (0..window.rank()).filter(|&it| [window.kernel[it], window.pad[it]] == [1, 0])
            {
                steps[axis + 1] = window.stride[axis] * own[axis + 1];
            }
        }
        Prim::Permute(axes) => axes.iter().zip(own).for_each(|(&axis, &step)| steps[axis] = step),
        prim if prim.is_pointwise() => {
            steps.copy_from_slice(&own[own.len() - operand.ty.shape.len()..])
        }
        _ => {}
    }
    steps.iter_mut().zip(&operand.ty.shape).for_each(|(step, &size)| *step = size.clamp(1, *step));
    steps
}

fn region(shape: &[usize], steps: &Steps) -> Region {
    let span = |(&size, &step): (&usize, &usize)| Span {
        start: 0,
        len: size.div_ceil(step),
        step: step as isize,
    };
    Region(shape.iter().zip(steps).map(span).collect())
}

/// Traces a node that is thin, or whose operand is.
fn thinned(graph: &Graph, id: Id, steps: &[Steps], values: &Retraced) -> Val {
    let (node, own) = (&graph[id], &steps[id]);
    let (mut prim, mut operands) = (node.prim.clone(), values.of(&node.inputs));
    if let Prim::Conv(conv, _) = &mut prim {
        for (axis, stride) in (1..).zip(&mut conv.window.stride) {
            *stride = if steps[node.inputs[0]][axis] > 1 { 1 } else { *stride * own[axis] };
        }
    } else {
        for (position, &input) in node.inputs.iter().enumerate() {
            let read = steps_of_operand(graph, node, position, own);
            if read != steps[input] {
                operands[position] =
                    operands[position].slice(&region(&graph[input].ty.shape, &read));
            }
        }
    }
    Val::emit(prim, &operands, Type::new(node.ty.dtype, &region(&node.ty.shape, own).shape()))
}
