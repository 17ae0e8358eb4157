//! Writes a fused group's nodes as the terms of one expression.

use backend::{Expr, MapResult, TermKind};
use ir::{Graph, Id, Prim};
use rustc_hash::FxHashMap;

use crate::fusion::Group;

impl Group {
    /// The expression that computes the `results` among the group's nodes, and the values from
    /// outside the group that it loads.
    pub fn expression(&self, graph: &Graph, inlined: &[bool], results: &[Id]) -> (Expr, Vec<Id>) {
        let (terms, expr, loaded) = Default::default();
        let mut builder = Builder { graph, inlined, group: self, terms, expr, loaded };
        for &id in &self.nodes {
            let result = match graph[id].prim {
                Prim::Reduce(kind, _) => {
                    MapResult { term: builder.term(graph[id].inputs[0]), reduction: Some(kind) }
                }
                _ => MapResult { term: builder.term(id), reduction: None },
            };
            builder.expr.results.extend(results.contains(&id).then_some(result));
        }
        (builder.expr, builder.loaded)
    }
}

struct Builder<'a> {
    graph: &'a Graph,
    inlined: &'a [bool],
    group: &'a Group,
    terms: FxHashMap<Id, usize>,
    expr: Expr,
    loaded: Vec<Id>,
}

impl Builder<'_> {
    fn term(&mut self, id: Id) -> usize {
        if let Some(&term) = self.terms.get(&id) {
            return term;
        }
        let node = &self.graph[id];
        let kind = if self.inlined[id] || self.group.nodes.contains(&id) {
            match node.prim {
                Prim::Map(func) => TermKind::Apply(
                    func,
                    node.inputs.iter().map(|&input| self.term(input)).collect(),
                ),
                _ => TermKind::Cast(self.term(node.inputs[0])),
            }
        } else {
            self.loaded.push(id);
            TermKind::Load(self.loaded.len() - 1)
        };
        let term = self.expr.push(kind, node.ty.dtype);
        self.terms.insert(id, term);
        term
    }
}
