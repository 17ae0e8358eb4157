//! Checks that each node has the operands and the type that its primitive calls for, since kernels
//! trust both.

use base::{DType, Result, Shape, Type, ensure, shape};
use smallvec::SmallVec;

use super::{Accumulator, Conv, Graph, Id, Pool, Prim, Window};

impl Graph {
    pub fn verify(&self) -> Result<()> {
        let mut ends = self.inputs.iter().chain(&self.outputs);
        ensure!(
            ends.all(|&id| id < self.nodes.len() && self[id].prim.results().is_none())
                && self.inputs.iter().all(|&id| self[id].prim == Prim::Input),
            "internal error: the graph's inputs or outputs are not among its values"
        );
        self.nodes.iter().enumerate().try_for_each(|(id, it)| match &it.prim {
            Prim::Loop(looped) => looped.body.verify().and_then(|()| node(self, id)),
            _ => node(self, id),
        })
    }
}

pub(super) fn node(graph: &Graph, id: Id) -> Result<()> {
    let node = &graph[id];
    let reads_results = matches!(node.prim, Prim::Result(_));
    let is_operand =
        |&input: &Id| input < id && graph[input].prim.results().is_some() == reads_results;
    ensure!(
        node.inputs.iter().all(is_operand) && is_well_typed(graph, id),
        "internal error: this node does not fit its operands: {}",
        graph.line(id)
    );
    Ok(())
}

fn operand_types(graph: &Graph, id: Id) -> SmallVec<[&Type; 4]> {
    graph[id].inputs.iter().map(|&input| &graph[input].ty).collect()
}

fn is_well_typed(graph: &Graph, id: Id) -> bool {
    let (ty, operands) = (&graph[id].ty, operand_types(graph, id));
    let (dtype, result) = (ty.dtype, &ty.shape[..]);
    let is = |x: &Type, shape: &[usize]| x.dtype == dtype && *x.shape == *shape;
    match (&graph[id].prim, &operands[..]) {
        (Prim::Input, []) => true,
        (Prim::Number(_), []) => result.is_empty(),
        (Prim::Iota, []) => dtype == DType::I64 && result.len() == 1,
        (Prim::Random { .. }, []) => matches!(dtype, DType::F32 | DType::F64 | DType::I32),
        (Prim::Map(func), all) => {
            all.len() == func.row().arity
                && all.iter().all(|x| x.dtype == dtype && broadcasts(&x.shape, result))
        }
        (Prim::Cast, [x]) => *x.shape == *result,
        (Prim::Reduce(_, axes), [x]) => {
            let kept = |(axis, &size)| if axes.contains(&axis) { 1 } else { size };
            is(ty, &x.shape.iter().enumerate().map(kept).collect::<Shape>()) && x.dtype == dtype
        }
        (Prim::Reshape, [x]) => x.dtype == dtype && x.count() == ty.count(),
        (Prim::Permute(axes), [x]) => {
            axes.len() == x.shape.len()
                && (0..axes.len()).all(|axis| axes.contains(&axis))
                && x.dtype == dtype
                && *shape::permuted(&x.shape, axes) == *result
        }
        (Prim::Broadcast, [x]) => x.dtype == dtype && broadcasts(&x.shape, result),
        (Prim::Slice(region), [x]) => {
            x.dtype == dtype && region.lies_in(&x.shape) && *region.shape() == *result
        }
        (Prim::Assign(region), [base, part]) => {
            *base == ty && region.lies_in(result) && is(part, &region.shape())
        }
        (Prim::Concat(axis), parts) => {
            let fits = |x: &&Type| {
                let mut sizes = x.shape.iter().zip(result).enumerate();
                (x.dtype, x.shape.len()) == (dtype, result.len())
                    && sizes.all(|(at, (part, whole))| at == *axis || part == whole)
            };
            parts.iter().all(fits)
                && Some(&parts.iter().filter_map(|x| x.shape.get(*axis)).sum()) == result.get(*axis)
        }
        (Prim::Copy, [x]) | (Prim::Custom(_), [x, ..]) => *x == ty,
        (Prim::Check(_), [x, ok]) => *x == ty && *ok == &Type::new(DType::Bool, &[]),
        (Prim::CumSum { .. }, [x]) => *x == ty && result.len() == 3,
        (Prim::Gather, [data, index]) => indexes(index, data, ty),
        (Prim::Scatter { .. }, [base, index, updates]) => {
            *base == ty && indexes(index, ty, updates)
        }
        (Prim::SumSegments, [table, weights, rows, offsets]) => {
            matches!((&table.shape[..], result), (&[_, b], &[m, c]) if b == c && offsets.count() == m + 1)
                && [table.dtype, weights.dtype, rows.dtype, offsets.dtype]
                    == [dtype, dtype, DType::I64, DType::I64]
                && weights.count() == rows.count()
        }
        (Prim::Resample, [images, rows, columns]) => {
            matches!(images.shape[..], [a, _, _] if result == [a, rows.count(), columns.count()])
                && [images.dtype, rows.dtype, columns.dtype]
                    == [dtype, dtype.widened(), dtype.widened()]
        }
        (Prim::ArgSort { .. }, [x]) => {
            matches!((&x.shape[..], result), (&[rows, n], &[m, k]) if rows == m && k <= n)
                && dtype == DType::I64
        }
        (Prim::Greedy(_), [eligible, items]) => {
            matches!(items.shape[..], [lists, _, n] if is(eligible, &[lists, n]))
                && *eligible == ty
                && items.dtype == dtype
        }
        (Prim::Matmul, [a, b]) => match (result, &a.shape[..]) {
            ([stack @ .., m, n], [.., k]) => {
                let has = |x: &Type, matrix: [usize; 2]| {
                    x.dtype == dtype && x.shape.strip_prefix(stack) == Some(&matrix)
                };
                has(a, [*m, *k]) && has(b, [*k, *n])
            }
            _ => false,
        },
        (Prim::Conv(conv, Accumulator::Int32), [x, filter]) => {
            matches!((x.dtype, filter.dtype, dtype), (DType::I8 | DType::U8, DType::I8, DType::I32))
                && convolves(conv, x, filter, ty)
        }
        (Prim::Conv(..) | Prim::ConvInputGrad(_) | Prim::ConvFilterGrad(_), [a, b])
            if a.dtype != dtype || b.dtype != dtype =>
        {
            false
        }
        (Prim::Conv(conv, _), [x, filter]) => convolves(conv, x, filter, ty),
        (Prim::ConvInputGrad(conv), [head, filter]) => convolves(conv, ty, filter, head),
        (Prim::ConvFilterGrad(conv), [head, x]) => convolves(conv, x, ty, head),
        (Prim::Pool(pool, window), [x, maxima @ ..]) => {
            maxima.len() == usize::from(*pool == Pool::Route)
                && maxima.iter().all(|maxima| maxima.shape == x.shape)
                && (x.dtype == dtype || *pool == Pool::ArgMax)
                && has_same_batch(window, x, ty)
                && x.shape.last() == result.last()
        }
        (Prim::PoolRegions(_), [images, regions]) => {
            matches!((&images.shape[..], &regions.shape[..]), (&[_, _, _, c], &[m, 5]) if result == [m, c])
                && regions.dtype == DType::I64
        }
        (Prim::Linalg(_), all) => !all.is_empty() && all.iter().all(|x| x.dtype == dtype),
        (Prim::Composite(composite), all) => composite
            .result_types(all)
            .is_some_and(|types| composite.results().is_some() || types[0] == *ty),
        (Prim::Loop(looped), all) => looped.takes(all),
        (Prim::Result(index), [_]) => {
            let source = graph[id].inputs[0];
            let own = match &graph[source].prim {
                Prim::Loop(looped) => looped.result_type(*index),
                Prim::Composite(composite) => composite
                    .result_types(&operand_types(graph, source))
                    .and_then(|types| types.into_iter().nth(*index)),
                _ => None,
            };
            own.as_ref() == Some(ty)
        }
        // A kernel-level operation's operands are checked by its kernel.
        (Prim::Lowered(_), _) => true,
        _ => false,
    }
}

pub(super) fn broadcasts(from: &[usize], to: &[usize]) -> bool {
    from.len() <= to.len()
        && from.iter().rev().zip(to.iter().rev()).all(|(&a, &b)| a == b || a == 1)
}

/// Whether `index` picks `picked` out of `data`, as for [`Prim::Gather`].
fn indexes(index: &Type, data: &Type, picked: &Type) -> bool {
    matches!((&data.shape[..], &index.shape[..]), (&[a, _, b], &[_, m, _]) if picked.shape[..] == [a, m, b])
        && broadcasts(&index.shape, &picked.shape)
        && (index.dtype, data.dtype) == (DType::I64, picked.dtype)
}

fn has_same_batch(window: &Window, x: &Type, y: &Type) -> bool {
    [x.shape.len(), y.shape.len()] == [window.rank() + 2; 2] && x.shape[0] == y.shape[0]
}

/// Whether the shapes fit a convolution. Any spatial sizes do, since kernels treat whatever lies
/// outside `x` as padding.
fn convolves(Conv { window, groups }: &Conv, x: &Type, filter: &Type, y: &Type) -> bool {
    let last = window.rank() + 1;
    has_same_batch(window, x, y)
        && filter.shape.len() == last + 1
        && filter.shape[1..last] == window.kernel[..]
        && (filter.shape[0], filter.shape[last] * groups) == (y.shape[last], x.shape[last])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Val, trace};

    #[test]
    fn a_node_of_the_wrong_type_is_refused_where_it_is_made() {
        let traced = trace(|| {
            let x = Val::input(Type::new(DType::F32, &[2, 3]));
            Ok(vec![Val::emit(Prim::Matmul, &[x, x], x.ty())])
        });
        assert!(traced.unwrap_err().message().ends_with("%1 = matmul %0 %0 : float32[2,3]"));
    }

    #[test]
    fn a_graph_that_a_pass_has_damaged_is_refused() {
        let mut graph = trace(|| Ok(vec![Val::input(Type::new(DType::F32, &[4])).exp()])).unwrap();
        graph.verify().unwrap();
        graph.nodes[0].ty.shape[0] = 3;
        assert!(graph.verify().is_err());
    }

    #[test]
    #[should_panic(expected = "outside the trace that made it")]
    fn a_value_stays_in_its_trace() {
        let _ = trace(|| {
            let x = Val::input(Type::new(DType::F32, &[4]));
            trace(|| Ok(vec![Val::input(Type::new(DType::F32, &[4])) + x])).map(|_| Vec::new())
        });
    }
}
