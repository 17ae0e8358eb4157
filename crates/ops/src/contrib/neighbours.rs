//! Sampling a graph breadth first from seed vertices, along a few random edges of each vertex.

use std::iter::repeat_n;

use base::{Context, env};
use ir::philox;
use plan::evaluate;
use rustc_hash::FxHashSet;
use tensor::sparse::compute;
use tensor::{Tensor, Value};

use super::graph::{self, Edge, Graph};
use crate::prelude::*;

params! {
    struct Sampling {
        /// The number of inputs.
        num_args: i32,
        /// The most edges between a seed and a sampled vertex.
        num_hops: i64 = 1,
        /// The most edges that are followed from each vertex.
        num_neighbor: i64 = 2,
        /// Sampling stops once it has so many vertices.
        max_num_vertices: i64 = 100,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        declare::<false>(
            "_contrib_dgl_csr_neighbor_uniform_sample",
            "For each list of seeds: the sampled vertices and then their number, a row of edges \
             for each, and their hops.",
        )
        .listed_as(|arguments| graph::list_first(arguments, &["csr_matrix"])),
    );
    registry.add(
        declare::<true>(
            "_contrib_dgl_csr_neighbor_non_uniform_sample",
            "For each list of seeds: the vertices sampled by probability and then their number, a \
             row of edges for each, their probabilities, and their hops.",
        )
        .listed_as(|arguments| graph::list_first(arguments, &["csr_matrix", "probability"])),
    );
}

/// The kinds of output. Outputs are ordered by kind, with one of each kind for each list of seeds.
#[derive(Clone, Copy, PartialEq)]
enum Output {
    Vertices,
    Edges,
    Probabilities,
    Hops,
}

impl Sampling {
    /// Each output's kind, and the input that holds its seeds.
    fn outputs(&self, weighted: bool) -> impl Iterator<Item = (Output, usize)> + use<> {
        let lists = 1 + usize::from(weighted)..self.num_args.max(0) as usize;
        [Output::Vertices, Output::Edges, Output::Probabilities, Output::Hops]
            .into_iter()
            .filter(move |&kind| weighted || kind != Output::Probabilities)
            .flat_map(move |kind| repeat_n(kind, lists.len()).zip(lists.clone()))
    }
}

fn declare<const WEIGHTED: bool>(name: &'static str, help: &'static str) -> Op<Sampling> {
    Op::<Sampling>::new(name, help)
        .variadic("seed_arrays", |p| p.num_args)
        .output_count(|p| {
            let extra = usize::from(WEIGHTED);
            (3 + extra) * (p.num_args as usize - 1 - extra)
        })
        .random()
        .check(|p| {
            ensure!(p.num_args > 1 + i32::from(WEIGHTED), "it needs at least one list of seeds");
            non_negative("num_neighbor", p.num_neighbor)?;
            ensure!(p.max_num_vertices > 0, "max_num_vertices must be positive");
            Ok(())
        })
        .shapes(|p, s| {
            let (count, most) = (s.input(0).dim(0), p.max_num_vertices as usize);
            s.set_input(0, [count; 2])?;
            if WEIGHTED {
                s.set_input(1, [count])?;
            }
            p.outputs(WEIGHTED).enumerate().try_for_each(|(output, (kind, seeds))| {
                s.set_input(seeds, PartialShape::of_rank(1))?;
                match kind {
                    Output::Vertices => s.set_output(output, [Some(most + 1)]),
                    Output::Edges => s.set_output(output, [Some(most), count]),
                    Output::Probabilities | Output::Hops => s.set_output(output, [Some(most)]),
                }
            })
        })
        .dtypes(|p, t| {
            p.outputs(WEIGHTED).enumerate().try_for_each(|(output, (kind, seeds))| {
                let like = match kind {
                    Output::Edges => 0,
                    Output::Probabilities => 1,
                    Output::Vertices | Output::Hops => seeds,
                };
                t.unify([like], [output]).map(drop)
            })
        })
        .sparse(|p, _| {
            let storage = |(kind, _)| if kind == Output::Edges { Csr } else { Dense };
            graph::method(p.outputs(WEIGHTED).map(storage), |a| sample_all(p, a, WEIGHTED))
        })
}

struct Sampler<'a> {
    params: &'a Sampling,
    graph: Graph,
    /// The probability of each vertex, as float32 on the host.
    probabilities: Option<Tensor>,
    key: [u32; 2],
    draws: u64,
}

struct Visit {
    vertex: i64,
    hops: i64,
    edges: Vec<Edge>,
}

fn sample_all(p: &Sampling, a: &Arguments<Value>, weighted: bool) -> Result<Vec<Value>> {
    let key = evaluate(a.context, &[], |_| {
        vec![(Val::uniform(DType::F64, &[2]) * (1i64 << 32)).cast(DType::I64)]
    })?;
    let on_host = |input: &Value| input.cast(DType::F32)?.to_dense()?.on(Context::Cpu(0));
    let mut sampler = Sampler {
        params: p,
        graph: Graph::of("csr_matrix", &a.inputs[0])?,
        probabilities: weighted.then(|| on_host(&a.inputs[1])).transpose()?,
        key: key[0].read_integers()?.map(|word: i64| word as u32),
        draws: 0,
    };
    let first = 1 + usize::from(weighted);
    let samples = a.inputs[first..].iter().map(|seeds| sampler.sample(&graph::vertices(seeds)?));
    let samples = samples.collect::<Result<Vec<_>>>()?;
    let (graph, most) = (&sampler.graph, p.max_num_vertices as usize);

    let output = |(kind, seeds): (Output, usize)| -> Result<Value> {
        let visits = &samples[seeds - first];
        if kind == Output::Edges {
            let rows: Vec<_> = visits.iter().map(|visit| visit.edges.clone()).collect();
            return Ok(graph.with_rows(&rows, [most, graph.matrix.ty.shape[1]])?.into());
        }
        let number = |visit: &Visit| if kind == Output::Hops { visit.hops } else { visit.vertex };
        let numbers = graph::array(a.context, &visits.iter().map(number).collect::<Vec<_>>())?;
        let like = a.inputs[if kind == Output::Probabilities { 1 } else { seeds }].to_dense()?;
        let [vector] = compute([&numbers, &like], |[numbers, like]| {
            let filled = ((numbers + 1).pad_to(0, most) - 1).cast(like.dtype());
            let count = Val::full(visits.len(), like.dtype(), &[1]);
            [match kind {
                Output::Probabilities => like.take(0, numbers).pad_to(0, most),
                Output::Vertices => Val::concat(&[filled, count], 0),
                _ => filled,
            }]
        })?;
        Ok(vector.into())
    };
    p.outputs(weighted).map(output).collect()
}

impl Sampler<'_> {
    /// The vertices that are reached, ascending.
    fn sample(&mut self, seeds: &[i64]) -> Result<Vec<Visit>> {
        let (most, count) = (self.params.max_num_vertices as usize, self.graph.matrix.ty.shape[0]);
        ensure!(seeds.len() <= most, "{} seeds exceed max_num_vertices {most}", seeds.len());
        let is_vertex = |seed| (0..count as i64).contains(seed);
        ensure!(seeds.iter().all(is_vertex), "each seed must be one of the {count} vertices");
        let (mut seen, mut visits) = (FxHashSet::default(), Vec::new());
        let mut reach = |visits: &mut Vec<Visit>, vertex, hops| {
            if visits.len() < most && seen.insert(vertex) {
                visits.push(Visit { vertex, hops, edges: Vec::new() });
            }
        };
        seeds.iter().for_each(|&seed| reach(&mut visits, seed, 0));
        let mut next = 0;
        while let Some(&Visit { vertex, hops, .. }) = visits.get(next)
            && hops < self.params.num_hops
        {
            if visits.len() == most {
                env::warn(format_args!("graph sampling stopped early, at max_num_vertices {most}"));
                break;
            }
            let edges = self.choose(self.graph.edges(vertex)?)?;
            edges.iter().for_each(|edge| reach(&mut visits, edge.target, hops + 1));
            visits[next].edges = edges;
            next += 1;
        }
        visits.sort_unstable_by_key(|visit| visit.vertex);
        Ok(visits)
    }

    /// Samples edges without replacement: each edge draws an exponential waiting time, whose rate
    /// is its target's probability, and the shortest times are taken.
    fn choose(&mut self, edges: Vec<Edge>) -> Result<Vec<Edge>> {
        let wanted = self.params.num_neighbor as usize;
        if edges.len() <= wanted {
            return Ok(edges);
        }
        let timed = edges.into_iter().map(|edge| Ok((self.wait(edge.target as usize)?, edge)));
        let mut timed = timed.collect::<Result<Vec<_>>>()?;
        timed.select_nth_unstable_by(wanted, |a, b| a.0.total_cmp(&b.0));
        let mut chosen: Vec<_> = timed[..wanted].iter().map(|&(_, edge)| edge).collect();
        chosen.sort_unstable_by_key(|edge| edge.entry);
        Ok(chosen)
    }

    fn wait(&mut self, vertex: usize) -> Result<f64> {
        let rate = match &self.probabilities {
            Some(probabilities) => probabilities.rows(vertex..vertex + 1)?.to_vec::<f32>()?[0],
            None => 1.0,
        };
        ensure!(rate >= 0.0, "input 'probability' is {rate} for vertex {vertex}");
        self.draws += 1;
        let [bits, ..] = philox([self.draws as u32, (self.draws >> 32) as u32, 0, 0], self.key);
        let uniform = (f64::from(bits) + 0.5) / (1u64 << 32) as f64;
        Ok(-uniform.ln() / f64::from(rate.abs()))
    }
}
