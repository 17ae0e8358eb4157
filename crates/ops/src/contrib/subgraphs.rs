//! Looking up a graph's edges, and cutting graphs down to some of their vertices.

use std::iter::repeat_n;

use rustc_hash::FxHashMap;
use tensor::sparse::compute;
use tensor::{Sparse, Value};

use super::graph::{self, Edge, Graph};
use crate::prelude::*;
use crate::sparse::require_stored;

params! {
    struct Subgraph {
        /// The number of inputs: the graph, and then lists of vertices.
        num_args: i32,
        /// Also returns each subgraph with the values that its edges had.
        return_mapping: bool,
    }

    struct Compact {
        /// The number of inputs: the sampled graphs, and then each one's vertices.
        num_args: i32,
        /// Also returns each graph with the values that its edges had.
        return_mapping: bool,
        /// Each graph's number of vertices.
        graph_sizes: Ints,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<NoParams>::new("_contrib_edge_id", "The value of each edge from u to v, or -1.")
            .inputs(&["data", "u", "v"])
            .shapes(|_, s| {
                s.set_input(0, PartialShape::of_rank(2))?;
                s.set_input(1, PartialShape::of_rank(1))?;
                s.unify([1, 2], [0]).map(drop)
            })
            .dtypes(rules::like_first)
            .sparse(|_, _| graph::method([Dense], edge_values)),
    );
    registry.add(
        Op::<NoParams>::new("_contrib_dgl_adjacency", "A graph with a float32 1 for each edge.")
            .dtypes(|_, t| t.set_output(0, DType::F32))
            .sparse(|_, _| {
                graph::method([Csr], |a| {
                    let matrix = require_stored(Csr, "data", &a.inputs[0])?;
                    let ones = |[values]: [Val; 1]| [Val::full(1, DType::F32, &values.shape())];
                    let [ones] = compute([&matrix.values], ones)?;
                    Ok(vec![matrix.with_values(ones).into()])
                })
            }),
    );
    registry.add(
        Op::<Subgraph>::new(
            "_contrib_dgl_subgraph",
            "The subgraph on each ascending list of vertices, with its edges numbered anew.",
        )
        .variadic("data", |p| p.num_args)
        .input_name(|_, at| if at == 0 { "graph".into() } else { format!("varray{}", at - 1) })
        .listed_as(|arguments| graph::list_first(arguments, &["graph"]))
        .output_count(|p| outputs(p.num_args as usize - 1, p.return_mapping))
        .check(|p| {
            ensure!(p.num_args > 1, "it needs a graph and at least one list of vertices");
            Ok(())
        })
        .shapes(|p, s| {
            s.set_input(0, PartialShape::of_rank(2))?;
            (0..s.outputs.len()).try_for_each(|output| {
                let list = 1 + output % (p.num_args as usize - 1);
                s.set_input(list, PartialShape::of_rank(1))?;
                s.set_output(output, [s.input(list).dim(0); 2])
            })
        })
        .dtypes(rules::like_first)
        .sparse(|p, _| {
            let outputs = repeat_n(Csr, outputs(p.num_args as usize - 1, p.return_mapping));
            graph::method(outputs, |a| renumbered(subgraphs(a)?, p.return_mapping))
        }),
    );
    registry.add(
        Op::<Compact>::new(
            "_contrib_dgl_graph_compact",
            "Sampled graphs with only their own vertices, and their edges numbered anew.",
        )
        .variadic("graph_data", |p| p.num_args)
        .input_name(|p, at| match at.checked_sub(p.graph_sizes.len()) {
            None => format!("graph{at}"),
            Some(list) => format!("varray{list}"),
        })
        .listed_as(|arguments: &mut Vec<Argument>| {
            arguments[3].type_info =
                arguments[3].type_info.replace("Shape(tuple)", "tuple of <long>");
        })
        .output_count(|p| outputs(p.graph_sizes.len(), p.return_mapping))
        .check(|p| {
            let sizes = &p.graph_sizes;
            ensure!(
                p.num_args as usize == 2 * sizes.len() && sizes.iter().all(|&size| size >= 0),
                "graph_sizes {} must have a size for each pair among the {} inputs",
                Tuple(sizes),
                p.num_args
            );
            Ok(())
        })
        .shapes(|p, s| {
            (0..s.outputs.len()).try_for_each(|output| {
                let graph = output % p.graph_sizes.len();
                s.set_input(graph, PartialShape::of_rank(2))?;
                s.set_input(graph + p.graph_sizes.len(), PartialShape::of_rank(1))?;
                s.set_output(output, [Some(p.graph_sizes[graph] as usize); 2])
            })
        })
        .dtypes(|p, t| t.unify(0..p.graph_sizes.len(), 0..t.outputs.len()).map(drop))
        .sparse(|p, _| {
            let outputs = repeat_n(Csr, outputs(p.graph_sizes.len(), p.return_mapping));
            graph::method(outputs, |a| {
                let graphs = (0..p.graph_sizes.len()).map(|number| compacted(p, a, number));
                renumbered(graphs.collect::<Result<_>>()?, p.return_mapping)
            })
        }),
    );
}

fn outputs(graphs: usize, return_mapping: bool) -> usize {
    graphs * (1 + usize::from(return_mapping))
}

fn edge_values(a: &Arguments<Value>) -> Result<Vec<Value>> {
    let graph = Graph::of("data", &a.inputs[0])?;
    let pairs = graph::vertices(&a.inputs[1])?.into_iter().zip(graph::vertices(&a.inputs[2])?);
    let entry = |(from, to): (i64, i64)| {
        Ok(graph.edges(from)?.iter().find(|edge| edge.target == to).map_or(-1, |edge| edge.entry))
    };
    let entries = graph::array(a.context, &pairs.map(entry).collect::<Result<Vec<_>>>()?)?;
    let [values] = compute([&graph.matrix.values, &entries], |[values, entries]| {
        let found = values.pad_to(0, values.count().max(1)).take(0, entries);
        [entries.greater_equal(0).select(found, -1)]
    })?;
    Ok(vec![values.into()])
}

/// The graphs with their edges numbered from 0, followed by the originals if `return_mapping`.
fn renumbered(graphs: Vec<Sparse>, return_mapping: bool) -> Result<Vec<Value>> {
    let numbered = |graph: &Sparse| {
        let [numbers] = compute([&graph.values], |[x]| [x.positions(0).cast(x.dtype())])?;
        Ok(graph.with_values(numbers))
    };
    let mappings = graphs.iter().filter(|_| return_mapping).cloned().map(Ok);
    graphs.iter().map(numbered).chain(mappings).map(|graph| graph.map(Value::from)).collect()
}

/// The edges of the given rows that lead to one of the `vertices`, which are numbered by position.
fn restricted(graph: &Graph, rows: impl Iterator<Item = i64>, vertices: &[i64]) -> Result<Sparse> {
    let positions: FxHashMap<_, _> = vertices.iter().copied().zip(0..).collect();
    let renamed = |edge: Edge| Some(Edge { target: *positions.get(&edge.target)?, ..edge });
    let row = |row| Ok(graph.edges(row)?.into_iter().filter_map(renamed).collect());
    graph.with_rows(&rows.map(row).collect::<Result<Vec<_>>>()?, [vertices.len(); 2])
}

fn subgraphs(a: &Arguments<Value>) -> Result<Vec<Sparse>> {
    let graph = Graph::of("graph", &a.inputs[0])?;
    let subgraph = |(number, list)| {
        let vertices = graph::vertices(list)?;
        ensure!(vertices.is_sorted(), "the vertices of input 'varray{number}' must ascend");
        restricted(&graph, vertices.iter().copied(), &vertices)
    };
    a.inputs[1..].iter().enumerate().map(subgraph).collect()
}

fn compacted(p: &Compact, a: &Arguments<Value>, number: usize) -> Result<Sparse> {
    let graph = Graph::of(&format!("graph{number}"), &a.inputs[number])?;
    let vertices = graph::vertices(&a.inputs[p.graph_sizes.len() + number])?;
    let size = p.graph_sizes[number];
    ensure!(
        vertices.last() == Some(&size) && (size as usize) < vertices.len(),
        "input 'varray{number}' must list {size} vertices, as graph_sizes says, and end with that"
    );
    let compact = restricted(&graph, 0..size, &vertices[..size as usize])?;
    ensure!(
        compact.entries() == graph.matrix.entries(),
        "input 'graph{number}' has edges to vertices that 'varray{number}' does not list"
    );
    Ok(compact)
}
