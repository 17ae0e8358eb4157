//! Operators that hold graphs of their own. Their rules follow from those graphs.

use base::{DType, PartialShape, Result, StorageType, bail, ensure};
use ir::Val;
use ops::{Args, Configured, Facts, Key, Method, Nesting, Scalars, Storages};

use super::subgraph::Subgraph;
use super::{Symbol, flow};

/// The deepest nesting of graphs. They are handled by recursion, and their JSON must stay loadable.
const MAX_DEPTH: usize = 16;

pub struct Nested {
    pub kind: Nesting,
    pub graphs: Vec<Subgraph>,
    /// The depth of nesting: 1 if no node of its graphs holds a graph.
    depth: usize,
}

impl Nested {
    /// Control flow starts without graphs, and gets them when it is composed.
    pub(super) fn new(kind: Nesting, graphs: &[Symbol]) -> Result<Self> {
        let (expected, given) = (kind.graphs(), graphs.len());
        let may_wait = given == 0 && matches!(kind, Nesting::Flow(_));
        ensure!(
            expected == given || may_wait,
            "it holds {expected} graphs, but {given} were given"
        );
        let graphs = graphs.iter().map(Subgraph::new).collect::<Result<Vec<_>>>()?;
        if let Nesting::Flow(flow) = &kind {
            flow::check_graphs(flow, &graphs)?;
        }
        let nodes = graphs.iter().flat_map(|inner| &inner.graph.nodes);
        let depths = nodes.filter_map(|node| Some(node.call.as_ref()?.nested.as_ref()?.depth));
        let depth = depths.max().unwrap_or(0) + 1;
        check_depth(depth).map(|()| Self { kind, graphs, depth })
    }
}

pub(super) fn check_depth(depth: usize) -> Result<()> {
    ensure!(depth <= MAX_DEPTH, "graphs cannot be nested more than {MAX_DEPTH} deep");
    Ok(())
}

impl Configured for Nested {
    fn input_names(&self) -> Vec<String> {
        match &self.kind {
            Nesting::Whole | Nesting::Fused(_) => {
                let graph = &self.graphs[0].graph;
                graph.variables.iter().map(|&node| graph.nodes[node].name.clone()).collect()
            }
            Nesting::Flow(flow) => (0..flow.inputs).map(|input| format!("data{input}")).collect(),
        }
    }

    fn output_names(&self) -> Vec<String> {
        match &self.kind {
            Nesting::Whole | Nesting::Fused(_) => self.graphs[0].symbol.output_names(),
            Nesting::Flow(flow) if flow.outputs == 1 => vec!["output".into()],
            Nesting::Flow(flow) => (0..flow.outputs).map(|at| format!("output{at}")).collect(),
        }
    }

    fn visible_outputs(&self) -> usize {
        self.output_names().len()
    }

    fn mutated_inputs(&self) -> Vec<usize> {
        match self.kind {
            Nesting::Whole | Nesting::Fused(_) => self.graphs[0].graph.inputs(true).collect(),
            Nesting::Flow(_) => Vec::new(),
        }
    }

    fn shapes(&self, s: &mut Facts<PartialShape>) -> Result<()> {
        match &self.kind {
            Nesting::Whole | Nesting::Fused(_) => {
                self.graphs[0].infer(s.inputs, s.outputs, s.numpy)
            }
            Nesting::Flow(flow) => flow::shapes(flow, &self.graphs, s),
        }
    }

    fn dtypes(&self, t: &mut Facts<Option<DType>>) -> Result<()> {
        match &self.kind {
            Nesting::Whole | Nesting::Fused(_) => {
                self.graphs[0].infer(t.inputs, t.outputs, t.numpy)
            }
            Nesting::Flow(flow) => flow::dtypes(flow, &self.graphs, t),
        }
    }

    /// Having a method gives the node a segment of its own, in which the program runs its graphs.
    fn method(&self, _: &Storages) -> Result<Option<Method<'_>>> {
        Ok(Some(Method::densely(StorageType::Dense)))
    }

    fn body(&self, _: &Args) -> Result<Vec<Val>> {
        bail!("internal error: it has graphs instead of a body")
    }

    fn key(&self, _: &mut Key) {}

    fn bind(&mut self, _: &mut Scalars) {}
}
