//! Finds attention, however it is spelled, for a backend that has a kernel for it.
//!
//! It is a product of queries and keys, pointwise steps, a softmax, factors such as dropout's, and a
//! product with the values. The steps and the factors become the composite's [`Scoring`].

use backend::Backend;
use base::{DType, Result, Shape, Type, shape};
use ir::{Composite, Func, Graph, Id, Node, Number, Prim, Retraced, SWAP_HEADS, Scoring, Val};
use rustc_hash::FxHashMap;

/// The most nodes that are looked at for one attention.
const MOST_NODES: usize = 64;
const MOST_SIDES: usize = 6;

/// `wanted` marks the inputs whose gradients will be needed. A side must not depend on those.
pub fn into_composites(graph: Graph, wanted: &[bool], backend: &dyn Backend) -> Result<Graph> {
    let paths: Vec<_> =
        (0..graph.nodes.len()).filter_map(|id| Path::ending_at(&graph, id)).collect();
    if paths.is_empty() {
        return Ok(graph);
    }
    let (users, is_output, depends) =
        (graph.users(), graph.output_flags(), graph.dependents(wanted));
    let mut found = FxHashMap::default();
    for path in paths {
        let is_inside = |user: &Id| path.nodes.contains(user) || *user == path.result;
        let is_private = |&id: &Id| !is_output[id] && users[id].iter().all(is_inside);
        if path.nodes.iter().all(is_private)
            && !path.nodes.contains(&graph[path.result].inputs[1])
            && let Some(attention) = Attention::along(path)?
            && attention.sides.iter().all(|&(side, _)| !depends[side])
            && attention.has_kernel(backend)
        {
            found.insert(attention.path.result, attention);
        }
    }
    if found.is_empty() {
        return Ok(graph);
    }
    graph.rewrite(|id, values| Some(found.get(&id)?.trace(values))).map(Graph::pruned)
}

/// The way from the scores to the product with the values.
struct Path<'a> {
    graph: &'a Graph,
    /// The scores, and every node computed from them, but for the result.
    nodes: Vec<Id>,
    scores: Id,
    softmax: Id,
    result: Id,
}

impl<'a> Path<'a> {
    fn ending_at(graph: &'a Graph, result: Id) -> Option<Self> {
        let weights = (graph[result].prim == Prim::Matmul).then(|| graph[result].inputs[0])?;
        let mut path = Self { graph, nodes: Vec::new(), scores: result, softmax: result, result };
        let mut budget = MOST_NODES;
        path.find_softmax(weights, &mut budget).then_some(())?;
        path.find_scores(graph[path.softmax].inputs[0], &mut budget).then_some(path)
    }

    /// Whether the node has an element for each score.
    fn is_full(&self, id: Id) -> bool {
        let (ty, weights) = (&self.graph[id].ty, &self.graph[self.graph[self.result].inputs[0]].ty);
        ty.count() == weights.count()
            && ty.shape.ends_with(&weights.shape[weights.shape.len() - 2..])
    }

    fn may_pass(&self, id: Id, budget: &mut usize) -> bool {
        *budget = budget.saturating_sub(1);
        *budget > 0 && self.is_full(id) && self.graph[id].ty.dtype.widened() == DType::F32
    }

    /// The node must be a multiple of the softmax.
    fn find_softmax(&mut self, id: Id, budget: &mut usize) -> bool {
        let node = &self.graph[id];
        let last_axis = Composite::Softmax { axis: node.ty.shape.len().saturating_sub(1) };
        let candidates = match (&node.prim, &node.inputs[..]) {
            _ if !self.may_pass(id, budget) => return false,
            (Prim::Composite(it), _) if **it == last_axis => {
                self.softmax = id;
                &[][..]
            }
            (Prim::Cast | Prim::Reshape | Prim::Map(Func::Mul), all) => all,
            (Prim::Map(Func::Div), all) => &all[..1],
            (Prim::Map(Func::Select), all) if self.graph[all[2]].constant() == Some(0.0) => {
                &all[1..2]
            }
            _ => return false,
        };
        let is_found =
            self.softmax == id || candidates.iter().any(|&it| self.find_softmax(it, budget));
        self.nodes.extend(is_found.then_some(id));
        is_found
    }

    /// Whether the steps after the softmax do no more than multiply it by something.
    fn ends_in_factors(&self) -> bool {
        let (graph, logits) = (self.graph, &self.graph[self.graph[self.softmax].inputs[0]]);
        // A selection also discards the NaN of a row that is all minus infinity, and a factor of 0 would
        // not. There is none if the same selection has put a finite number among the logits.
        let leaves_no_nan = |test: Id| {
            logits.prim == Prim::Map(Func::Select)
                && graph[logits.inputs[2]].constant().is_some_and(|it| (it as f32).is_finite())
                && condition(graph, logits.inputs[0]) == condition(graph, test)
        };
        self.nodes.iter().filter(|&&id| id > self.softmax).all(|&id| {
            let Node { prim, inputs, .. } = &graph[id];
            inputs.iter().filter(|it| self.nodes.contains(it)).count() == 1
                && (*prim != Prim::Map(Func::Select) || leaves_no_nan(inputs[0]))
        })
    }

    fn find_scores(&mut self, id: Id, budget: &mut usize) -> bool {
        let node = &self.graph[id];
        let is_found = match &node.prim {
            _ if self.nodes.contains(&id) => return true,
            _ if !self.may_pass(id, budget) => false,
            Prim::Matmul if self.scores == self.result => {
                self.scores = id;
                true
            }
            Prim::Map(_) | Prim::Cast | Prim::Reshape => {
                node.inputs.iter().filter(|&&it| self.find_scores(it, budget)).count() > 0
            }
            _ => false,
        };
        self.nodes.extend(is_found.then_some(id));
        is_found
    }
}

struct Attention<'a> {
    path: Path<'a>,
    scoring: Scoring,
    /// The queries, the transposed keys and the values.
    factors: [Id; 3],
    /// Each side, with the shape to which it is broadcast.
    sides: Vec<(Id, Shape)>,
}

impl<'a> Attention<'a> {
    fn along(path: Path<'a>) -> Result<Option<Self>> {
        let graph = path.graph;
        let [(queries, scale), (keys, other_scale)] =
            [0, 1].map(|at| unscaled(graph, graph[path.scores].inputs[at]));
        let mut tracer =
            ScoringTracer { path: &path, values: Default::default(), sides: Vec::new(), visits: 0 };
        let traced = ir::trace(|| {
            let product = Val::input(Type::new(DType::F32, &[])) * (scale * other_scale);
            tracer.values.insert(path.scores, product);
            tracer.values.insert(path.softmax, Val::constant(1, DType::F32));
            Ok([path.softmax, path.result].map(|id| tracer.value(graph[id].inputs[0], id)).into())
        })?;
        let (sides, factors) = (tracer.sides, [queries, keys, graph[path.result].inputs[1]]);
        if sides.len() > MOST_SIDES || !path.ends_in_factors() {
            return Ok(None);
        }
        Ok(Scoring::new(&traced)?.map(|scoring| Self { path, scoring, factors, sides }))
    }

    /// Splits the matrices into a batch and heads, as the model does if that shows. No operand then needs a copy.
    fn stack(&self) -> [usize; 2] {
        let graph = self.path.graph;
        let weights = &graph[graph[self.path.result].inputs[0]].ty.shape;
        let matrices = shape::count(&weights[..weights.len() - 2]);
        let unshaped = |&id: &Id| {
            let source = |&id: &Id| (graph[id].prim == Prim::Reshape).then(|| graph[id].inputs[0]);
            std::iter::successors(Some(id), source)
        };
        let sides = self.sides.iter().map(|(side, _)| side);
        let known = self.factors.iter().chain(&self.path.nodes).chain(sides).flat_map(unshaped);
        let split = |id: Id| match graph[id].ty.shape[..] {
            [batch, heads, _, _] if batch * heads == matrices => Some([batch, heads]),
            _ => None,
        };
        known.filter_map(split).next().unwrap_or([matrices, 1])
    }

    /// The shapes of the queries, the keys and the values in the composite.
    fn shapes(&self) -> [[usize; 4]; 3] {
        let [batch, heads] = self.stack();
        let mut shapes = self.factors.map(|id| {
            let shape = &self.path.graph[id].ty.shape;
            [batch, heads, shape[shape.len() - 2], shape[shape.len() - 1]]
        });
        shapes[1].swap(2, 3);
        shapes
    }

    fn has_kernel(&self, backend: &dyn Backend) -> bool {
        let dtypes = self.factors.map(|id| self.path.graph[id].ty.dtype);
        let types = self.shapes().map(|shape| Type::new(dtypes[0], &shape));
        dtypes == [dtypes[0]; 3]
            && backend.has_kernel(&Composite::Attention(self.scoring.clone()), &types.each_ref())
    }

    fn trace(&self, values: &Retraced) -> Val {
        let Path { graph, nodes, result, .. } = &self.path;
        ir::set_labels(graph.labels(&[&nodes[..], &[*result]].concat()));
        let (mut factors, shapes) = (self.factors.map(|id| values.get(id)), self.shapes());
        factors[1] = factors[1].transposed();
        let scores = [shapes[0][0], shapes[0][1], shapes[0][2], shapes[1][2]];
        let sides =
            self.sides.iter().map(|(id, to)| values.get(*id).broadcast_to(to).reshape(&scores));
        let factors = factors.iter().zip(&shapes).map(|(factor, shape)| factor.reshape(shape));
        let operands: Vec<_> = factors.chain(sides).collect();
        let mixed = Composite::Attention(self.scoring.clone()).apply(&operands)[0];
        mixed.permute(&SWAP_HEADS).reshape(&graph[*result].ty.shape)
    }
}

/// The value that [`Val::select`] has made this condition from.
fn condition(graph: &Graph, id: Id) -> Id {
    let test = &graph[*graph[id].inputs.first().unwrap_or(&id)];
    let is_converted = graph[id].prim == Prim::Cast
        && test.prim == Prim::Map(Func::Ne)
        && graph[test.inputs[1]].constant() == Some(0.0);
    if is_converted { test.inputs[0] } else { id }
}

/// A node as another of its dtype, times a constant.
fn unscaled(graph: &Graph, id: Id) -> (Id, f64) {
    let uncast = |id: Id| if graph[id].prim == Prim::Cast { graph[id].inputs[0] } else { id };
    let scaled = || {
        let node = &graph[uncast(id)];
        let &[source, constant] = &node.inputs[..] else { return None };
        let scale = match node.prim {
            Prim::Map(Func::Mul) => graph[constant].constant()?,
            Prim::Map(Func::Div) => graph[constant].constant()?.recip(),
            _ => return None,
        };
        let source =
            [source, uncast(source)].into_iter().find(|&it| graph[it].ty == graph[id].ty)?;
        (node.ty.dtype.widened() == DType::F32 && (scale as f32).is_normal())
            .then_some((source, scale))
    };
    scaled().unwrap_or((id, 1.0))
}

/// Traces the steps of a path for one score. What depends on that is computed in float32.
struct ScoringTracer<'a> {
    path: &'a Path<'a>,
    values: FxHashMap<Id, Val>,
    sides: Vec<(Id, Shape)>,
    /// How many nodes have been looked at. Past a limit, the rest become sides.
    visits: usize,
}

impl ScoringTracer<'_> {
    fn value(&mut self, id: Id, reader: Id) -> Val {
        let (graph, node) = (self.path.graph, &self.path.graph[id]);
        if let Prim::Number(number @ Number::Const(_)) = graph[graph.viewed(id)].prim {
            return Val::number(number, node.ty.dtype);
        }
        // How a smaller array meets the scores depends on its reader's shape.
        if !self.path.is_full(id) {
            return self.side(id, reader);
        }
        if let Some(&value) = self.values.get(&id) {
            return value;
        }
        let is_on_path = self.path.nodes.contains(&id);
        self.visits += 1;
        let value = match node.prim {
            Prim::Cast | Prim::Reshape if is_on_path => self.value(node.inputs[0], id),
            _ if !is_on_path && self.visits > MOST_NODES => self.side(id, id),
            Prim::Custom(_) => self.value(node.inputs[0], id),
            // Dropout's draws take less memory as the booleans that they end in.
            Prim::Cast if node.ty.dtype == DType::Bool => self.side(id, id),
            Prim::Cast => self.value(node.inputs[0], id).cast(node.ty.dtype),
            Prim::Map(func) => {
                let arguments: Vec<_> = node.inputs.iter().map(|&it| self.value(it, id)).collect();
                match (func, is_on_path) {
                    (_, false) => func.apply(&arguments),
                    (Func::Div, _) if graph[node.inputs[1]].constant().is_some() => {
                        arguments[0].widen() * (1.0 / arguments[1].widen())
                    }
                    _ => func.apply(&arguments.iter().map(|it| it.widen()).collect::<Vec<_>>()),
                }
            }
            _ => self.side(id, id),
        };
        self.values.insert(id, value);
        value
    }

    fn side(&mut self, id: Id, reader: Id) -> Val {
        self.sides.push((id, self.path.graph[reader].ty.shape.clone()));
        Val::input(Type::new(self.path.graph[id].ty.dtype, &[]))
    }
}
