//! Computes attention a block of queries at a time, so that its scores stay in the cache and take
//! memory linear in the length.
//!
//! Attention here is a matrix product whose left side is made, row by row, from other products and a
//! softmax. So it does not matter how a model spells its scale and its masks. Those nodes become the
//! body of two loops: one over the matrices of the batch, and one over the blocks of a matrix's rows.

use std::collections::BTreeSet;

use base::{Result, Type, shape};
use ir::{Composite, Graph, Id, Prim, Retraced, Scan, Val};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Fewer scores than this stay in the cache anyway.
const FEWEST_SCORES: usize = 1 << 20;
/// The fewest rows that make good use of a product's registers.
const FEWEST_ROWS: usize = 24;
/// The most nodes in a body, which bounds the time that a search takes.
const MOST_NODES: usize = 64;

/// Turns each attention into loops whose blocks have about `block_bytes` of scores.
pub fn into_loops(graph: Graph, block_bytes: usize) -> Result<Graph> {
    let is_large = |&id: &Id| {
        graph[id].prim == Prim::Matmul && graph[graph[id].inputs[0]].ty.count() >= FEWEST_SCORES
    };
    let products: Vec<_> = (0..graph.nodes.len()).filter(is_large).collect();
    if products.is_empty() {
        return Ok(graph);
    }
    let (users, is_output) = (graph.users(), graph.output_flags());
    let find = |id| Attention::ending_at(&graph, id).filter(|it| it.is_private(&users, &is_output));
    let found: FxHashMap<_, _> = products.iter().filter_map(|&id| Some((id, find(id)?))).collect();
    if found.is_empty() {
        return Ok(graph);
    }
    let trace = |id, values: &Retraced| {
        Some(found.get(&id)?.trace(values, block_bytes).unwrap_or_else(|error| ir::fail(error)))
    };
    graph.rewrite(trace).map(Graph::pruned)
}

struct Attention<'a> {
    graph: &'a Graph,
    /// The nodes of the body. Each has a row for each query of each matrix, in the same order.
    nodes: BTreeSet<Id>,
    /// The product with the values, which is the last of those nodes.
    result: Id,
    matrices: usize,
    queries: usize,
    keys: usize,
}

/// Where the body finds an operand from outside. The numbers are positions among the loops' operands.
enum Source {
    Number,
    /// The right side of a product, of which each matrix of the batch has its own.
    Matrix(usize),
    /// A table, and the row of it that each query reads. A table of one row needs no index.
    Rows {
        table: usize,
        index: Option<usize>,
    },
}

impl<'a> Attention<'a> {
    fn ending_at(graph: &'a Graph, result: Id) -> Option<Self> {
        let weights = graph[result].inputs[0];
        let [ref batch @ .., queries, keys] = graph[weights].ty.shape[..] else { return None };
        let (matrices, nodes) = (shape::count(batch), BTreeSet::from([result]));
        let mut found = Self { graph, nodes, result, matrices, queries, keys };
        let mut pending = vec![weights];
        while let Some(id) = pending.pop().filter(|_| found.nodes.len() < MOST_NODES) {
            if found.goes_by_rows(id) && found.nodes.insert(id) && graph[id].prim != Prim::Matmul {
                pending.extend(&graph[id].inputs);
            }
        }
        let count =
            |is: fn(&Prim) -> bool| found.nodes.iter().filter(|&&id| is(&graph[id].prim)).count();
        let suits = found.nodes.len() < MOST_NODES
            && count(|prim| *prim == Prim::Matmul) > 1
            && count(|prim| matches!(prim, Prim::Composite(_))) > 0
            && found.is_narrow(&graph[result].ty)
            && keys < FEWEST_SCORES;
        suits.then_some(found)
    }

    /// Whether the queries or the results are small beside the scores. So then are the keys or the
    /// values, which the loops copy.
    fn is_narrow(&self, ty: &Type) -> bool {
        2 * columns(ty) <= self.keys.min(self.queries)
    }

    /// Whether the node has a row for each query, which it computes without reading other rows.
    fn goes_by_rows(&self, id: Id) -> bool {
        let (node, operand) = (&self.graph[id], || &self.graph[self.graph[id].inputs[0]].ty);
        let rank = node.ty.shape.len();
        node.ty.count() == self.matrices * self.queries * columns(&node.ty)
            && match &node.prim {
                Prim::Map(_) | Prim::Cast => true,
                Prim::Reshape => columns(operand()) == columns(&node.ty),
                Prim::Composite(it) => **it == Composite::Softmax { axis: rank - 1 },
                Prim::Matmul => {
                    node.ty.shape[rank - 2..] == [self.queries, self.keys]
                        && self.is_narrow(operand())
                }
                _ => false,
            }
    }

    /// Whether nothing outside the body reads the scores, or what is computed from them.
    fn is_private(&self, users: &[SmallVec<[Id; 2]>], is_output: &[bool]) -> bool {
        let mut scores = BTreeSet::new();
        self.nodes.range(..self.result).all(|&id| {
            let node = &self.graph[id];
            if node.prim != Prim::Matmul && !node.inputs.iter().any(|it| scores.contains(it)) {
                return true;
            }
            scores.insert(id);
            let is_inside = |user: &Id| {
                self.operands(*user).all(|(_, input, is_outside)| input != id || !is_outside)
                    && self.nodes.contains(user)
            };
            !is_output[id] && users[id].iter().all(is_inside)
        })
    }

    /// The position of each operand of a node, the operand, and whether it comes from outside the body.
    fn operands(&self, id: Id) -> impl Iterator<Item = (usize, Id, bool)> {
        self.graph[id].inputs.iter().enumerate().map(move |(position, &input)| {
            let is_factor =
                self.graph[id].prim == Prim::Matmul && (id != self.result || position == 1);
            (position, input, is_factor || !self.nodes.contains(&input))
        })
    }

    fn trace(&self, values: &Retraced, block_bytes: usize) -> Result<Val> {
        let &Self { graph, matrices, queries, keys, .. } = self;
        let most_rows = (block_bytes / size_of::<f32>() / keys).max(FEWEST_ROWS);
        // The body goes through this pass too, which must find it too small.
        let blocks = queries.div_ceil(most_rows.min((FEWEST_SCORES - 1) / keys));
        let rows = queries.div_ceil(blocks);

        let (mut factors, mut indices, mut tables) = (Vec::new(), Vec::new(), Vec::new());
        let append = |list: &mut Vec<Val>, value| {
            list.push(value);
            list.len() - 1
        };
        let mut sources = FxHashMap::default();
        for &id in &self.nodes {
            for (position, input, _) in self.operands(id).filter(|operand| operand.2) {
                let source = match &graph[input].ty.shape[..] {
                    _ if matches!(graph[input].prim, Prim::Number(_)) => Source::Number,
                    &[.., depth, width] if graph[id].prim == Prim::Matmul && position == 1 => {
                        let stack = values.get(input).reshape(&[matrices, depth, width]);
                        Source::Matrix(append(&mut factors, stack))
                    }
                    _ => {
                        let (table, index) = rows_of(graph, input, values);
                        let is_same = graph[id].prim == Prim::Reshape;
                        let index = (table.dim(0) > 1).then(|| {
                            let index = if is_same {
                                index
                            } else {
                                index.broadcast_to(leading(&graph[id].ty))
                            };
                            // The last block is filled up with row 0, whose results are dropped.
                            let padded =
                                index.reshape(&[matrices, queries]).pad_to(1, blocks * rows);
                            append(&mut indices, padded.reshape(&[matrices, blocks, rows]))
                        });
                        Source::Rows { table: append(&mut tables, table), index }
                    }
                };
                sources.insert((id, position), source);
            }
        }

        let sliced = &[&factors[..], &indices].concat();
        let batch = Scan { steps: matrices, sliced, invariants: &tables, ..Scan::default() };
        let (_, stacked) = batch.run(|_, slices, tables| {
            let (own, sliced) = slices.split_at(factors.len());
            let invariants = &[own, tables].concat();
            let matrix = Scan { steps: blocks, sliced, invariants, ..Scan::default() };
            let (_, stacked) = matrix.run(|_, indices, invariants| {
                let (own, tables) = invariants.split_at(factors.len());
                Ok(vec![self.block(rows, |id, position| {
                    let node = &graph[graph[id].inputs[position]];
                    match sources[&(id, position)] {
                        Source::Number => Val::emit(node.prim.clone(), &[], node.ty.clone()),
                        Source::Matrix(factor) => own[factor],
                        Source::Rows { table, index } => index
                            .map_or(tables[table], |index| tables[table].take(0, indices[index]))
                            .broadcast_to(&[rows, columns(&node.ty)]),
                    }
                })])
            })?;
            Ok(stacked)
        })?;
        let ty = &graph[self.result].ty;
        let padded = stacked[0].reshape(&[matrices, blocks * rows, columns(ty)]);
        Ok(padded.narrow(1, 0, queries).reshape(&ty.shape))
    }

    /// Traces the body for a block of `rows`. `outside(node, position)` gives an operand from outside.
    fn block(&self, rows: usize, outside: impl Fn(Id, usize) -> Val) -> Val {
        let mut values = FxHashMap::<Id, Val>::default();
        for &id in &self.nodes {
            let node = &self.graph[id];
            ir::set_labels(node.labels.clone());
            let operand = |(position, input, is_outside)| match is_outside {
                true => outside(id, position),
                false => values[&input],
            };
            let operands: Vec<_> = self.operands(id).map(operand).collect();
            let ty = Type::new(node.ty.dtype, &[rows, columns(&node.ty)]);
            let value = match node.prim {
                Prim::Reshape => operands[0],
                Prim::Composite(_) => operands[0].softmax(1),
                _ => Val::emit(node.prim.clone(), &operands, ty),
            };
            values.insert(id, value);
        }
        values[&self.result]
    }
}

fn columns(ty: &Type) -> usize {
    ty.shape.last().copied().unwrap_or(1)
}

fn leading(ty: &Type) -> &[usize] {
    &ty.shape[..ty.shape.len().saturating_sub(1)]
}

/// A node as a table of rows, with the number of each of its own rows in that table. Views that keep
/// rows whole apply to those numbers, so a mask that all heads share is not copied for each.
fn rows_of(graph: &Graph, id: Id, values: &Retraced) -> (Val, Val) {
    let (mut views, mut base) = (Vec::new(), id);
    let keeps_rows = |id: Id| match &graph[id].prim {
        Prim::Reshape => columns(&graph[graph[id].inputs[0]].ty) == columns(&graph[id].ty),
        Prim::Permute(axes) => axes.last().map(|axis| axis + 1) == Some(axes.len()),
        prim => *prim == Prim::Broadcast,
    };
    while keeps_rows(base) {
        views.push(&graph[base]);
        base = graph[base].inputs[0];
    }
    let (ty, rows) = (&graph[base].ty, shape::count(leading(&graph[base].ty)));
    let numbers = Val::iota(rows).reshape(leading(ty));
    let index = views.iter().rfold(numbers, |index, view| match &view.prim {
        Prim::Reshape => index.reshape(leading(&view.ty)),
        Prim::Permute(axes) => index.permute(&axes[..axes.len() - 1]),
        _ => index.broadcast_to(leading(&view.ty)),
    });
    (values.get(base).reshape(&[rows, columns(ty)]), index)
}
