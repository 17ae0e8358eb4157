//! Gives every value a place in memory, and turns the fused graph into a list of steps.
//!
//! Layout follows the data: a map lays its results out like its inputs, so the channels-last
//! order that a convolution leaves lasts until something needs another.

use std::cmp::Reverse;
use std::sync::Arc;

use backend::{Buffer, Expr, Fused, Home, Nest, Operand, Place, Schedule, Step, Task, View, Work};
use base::shape::{self, Axes};
use base::{DType, Labels, Result, Type};
use ir::{Graph, Id, Loop, Number, Prim, Region, Span};
use rustc_hash::FxHashMap;

use super::arena;
use super::fusion::{self, Group, Item};
use crate::loops::LoopKernel;
use crate::passes::Compiler;

/// Schedules a graph. Its first `row_major_outputs` outputs are laid out row-major; the rest keep
/// the layout in which they are computed.
pub fn schedule(graph: &Graph, row_major_outputs: usize, compiler: Compiler) -> Result<Schedule> {
    let fused = fusion::fuse(graph, compiler.fuses);
    let mut wants_row_major = vec![false; graph.nodes.len()];
    graph.outputs[..row_major_outputs].iter().for_each(|&id| wants_row_major[id] = true);
    let mut scheduler = Scheduler {
        graph,
        compiler,
        results: graph.results(),
        inlined: &fused.inlined,
        wants_row_major,
        lifetimes: Lifetimes::new(graph, &fused.items),
        now: 0,
        labels: Vec::new(),
        views: vec![None; graph.nodes.len()],
        buffers: Vec::new(),
        parts: concatenated_only(graph, &fused.items),
        relocated: FxHashMap::default(),
        steps: Vec::new(),
    };
    for (index, &id) in graph.inputs.iter().enumerate() {
        scheduler.buffers.push(Buffer { home: Home::Input(index), bytes: graph[id].ty.bytes() });
        scheduler.views[id] = Some(View::row_major(Place::Buffer(index), &graph[id].ty));
    }
    for (now, item) in fused.items.iter().enumerate() {
        scheduler.now = now;
        scheduler.labels = item.nodes().iter().map(|&id| graph[id].labels.clone()).collect();
        match item {
            Item::Node(id) if graph[*id].prim.results().is_some() => scheduler.several(*id)?,
            Item::Node(id) => scheduler.views[*id] = Some(scheduler.node(*id)),
            Item::Group(group) => scheduler.group(group),
        }
    }
    let deliver = |(index, &id)| scheduler.deliver(index, id, index < row_major_outputs);
    let output_orders = graph.outputs.iter().enumerate().map(deliver).collect();
    let Scheduler { buffers, relocated, mut steps, .. } = scheduler;
    for view in steps.iter_mut().flat_map(|step| step.inputs.iter_mut().chain(&mut step.outputs)) {
        while let Some(&(whole, offset)) = view.buffer().and_then(|part| relocated.get(&part)) {
            (view.place, view.offset) = (Place::Buffer(whole), view.offset + offset);
        }
    }
    Ok(Schedule { buffers, steps, output_orders })
}

/// When each value is last read, as a position among the items.
struct Lifetimes {
    /// For each value, the node whose memory it is a view of, or else the value itself.
    root: Vec<Id>,
    /// For each root, the last item that reads it, directly or through a view.
    last_read: Vec<usize>,
}

impl Lifetimes {
    fn new(graph: &Graph, items: &[Item]) -> Self {
        let mut root: Vec<Id> = (0..graph.nodes.len()).collect();
        for (id, node) in graph.nodes.iter().enumerate() {
            if node.prim.is_view() || matches!(node.prim, Prim::Check(_)) {
                root[id] = root[node.inputs[0]];
            }
        }
        let mut last_read = vec![0; graph.nodes.len()];
        for (now, item) in items.iter().enumerate() {
            item.nodes()
                .iter()
                .flat_map(|&id| &graph[id].inputs)
                .for_each(|&input| last_read[root[input]] = now);
        }
        graph.outputs.iter().for_each(|&id| last_read[root[id]] = usize::MAX);
        Self { root, last_read }
    }

    fn outlives(&self, id: Id, now: usize) -> bool {
        self.last_read[self.root[id]] > now
    }
}

struct Scheduler<'a> {
    graph: &'a Graph,
    compiler: Compiler,
    results: FxHashMap<Id, Vec<Option<Id>>>,
    inlined: &'a [bool],
    wants_row_major: Vec<bool>,
    lifetimes: Lifetimes,
    now: usize,
    /// The labels for the steps that are being added.
    labels: Vec<Labels>,
    views: Vec<Option<View>>,
    buffers: Vec<Buffer>,
    parts: FxHashMap<Id, Vec<(Id, Region)>>,
    /// For each buffer that has become part of another, the containing buffer and the offset in it.
    relocated: FxHashMap<usize, (usize, isize)>,
    steps: Vec<Step>,
}

impl Scheduler<'_> {
    fn view(&self, id: Id) -> View {
        self.views[id].clone().expect("a value is placed before it is read")
    }

    fn inputs(&self, id: Id) -> Vec<View> {
        self.graph[id].inputs.iter().map(|&input| self.view(input)).collect()
    }

    fn allocate(&mut self, ty: &Type, order: &[usize]) -> View {
        self.buffers.push(Buffer { home: Home::Scratch, bytes: ty.bytes() });
        View::new(Place::Buffer(self.buffers.len() - 1), ty, order)
    }

    fn allocate_row_major(&mut self, ty: &Type) -> View {
        self.allocate(ty, &shape::identity(ty.shape.len()))
    }

    /// The order of axes for a node's result: that of its inputs, unless it is a row-major output.
    fn order_for(&self, id: Id, inputs: &[View]) -> Axes {
        let rank = self.graph[id].ty.shape.len();
        if self.wants_row_major[id] { shape::identity(rank) } else { common_order(inputs, rank) }
    }

    fn copy(&mut self, from: View, to: &View) {
        let expr = Expr::copy(from.dtype, to.dtype, None);
        self.map(expr, &to.order(), &[], vec![from], vec![to.clone()]);
    }

    fn copied(&mut self, view: View, order: &[usize]) -> View {
        let copy = self.allocate(&view.ty(), order);
        self.copy(view, &copy);
        copy
    }

    fn copied_row_major(&mut self, view: View) -> View {
        let order = shape::identity(view.shape.len());
        self.copied(view, &order)
    }

    fn in_row_major_memory(&mut self, view: View) -> View {
        if view.buffer().is_some() && view.is_row_major() {
            view
        } else {
            self.copied_row_major(view)
        }
    }

    /// The view in memory, with rows that are contiguous or constant. A copy leaves broadcast axes as they are.
    fn in_rows(&mut self, view: View) -> View {
        let sizes =
            view.shape.iter().zip(&view.strides).map(|(&n, &step)| if step == 0 { 1 } else { n });
        let mut distinct = View { shape: sizes.collect(), ..view.clone() };
        let has_gaps = distinct.shape.last() != Some(&1) && distinct.strides.last() != Some(&1);
        if view.buffer().is_none() || has_gaps {
            distinct = self.copied_row_major(distinct);
        }
        distinct.broadcast(&view.shape)
    }

    fn reshaped(&mut self, view: View, to: &[usize]) -> View {
        view.reshape(to).unwrap_or_else(|| {
            View::row_major(self.copied_row_major(view.clone()).place, &Type::new(view.dtype, to))
        })
    }

    /// If that takes a copy, the axes that make up the innermost one stay innermost.
    fn reshaped_in_its_layout(&mut self, view: View, to: &[usize]) -> View {
        view.reshape(to).unwrap_or_else(|| {
            let (inner, rank) = (view.innermost_in(to), view.shape.len());
            let order: Axes = (0..inner.start).chain(inner.end..rank).chain(inner).collect();
            let copy = self.copied(view, &order);
            self.reshaped(copy, to)
        })
    }

    /// Whether the view is all of a scratch buffer, with its axes in `order`.
    fn fills_scratch(&self, view: &View, order: &[usize]) -> bool {
        let own = view.buffer().filter(|buffer| !self.relocated.contains_key(buffer));
        let buffer = own.map(|buffer| &self.buffers[buffer]);
        buffer.is_some_and(|b| b.home == Home::Scratch && b.bytes == view.ty().bytes())
            && view.is_gapless_in(order)
    }

    /// The memory of a concatenation. The first call allocates it, and so decides its order of
    /// axes.
    fn whole(&mut self, id: Id, order: &[usize]) -> View {
        if self.views[id].is_none() {
            self.views[id] = Some(self.allocate(&self.graph[id].ty, order));
        }
        self.view(id)
    }

    /// Where a map puts a result. A result that is only concatenated goes straight into its regions.
    fn result_memory(&mut self, id: Id, order: &[usize]) -> Vec<View> {
        let row_major = shape::identity(order.len());
        let order_of = |this: &Self, owner: Id| {
            if this.wants_row_major[owner] { &row_major[..] } else { order }
        };
        let Some(parts) = self.parts.get(&id).cloned() else {
            return vec![self.allocate(&self.graph[id].ty, order_of(self, id))];
        };
        parts
            .iter()
            .map(|(whole, at)| self.whole(*whole, order_of(self, *whole)).slice(at))
            .collect()
    }

    /// Moves a value's buffer into `place`, so that the value is computed there and needs no copy.
    /// Returns false if its layout or the alignment does not allow that.
    fn relocate(&mut self, value: &View, place: &View) -> bool {
        let order = value.order();
        let fits = self.fills_scratch(value, &order)
            && place.is_gapless_in(&order)
            && (place.offset as usize * place.dtype.size()).is_multiple_of(arena::ALIGNMENT);
        if let (true, Some(buffer), Some(whole)) = (fits, value.buffer(), place.buffer()) {
            self.relocated.insert(buffer, (whole, place.offset));
        }
        fits
    }

    /// Memory that holds the node's first input and that the node may overwrite: the input's own if
    /// nothing else needs it, and otherwise a copy.
    fn writable(&mut self, id: Id, inputs: &[View], order: &[usize]) -> View {
        let base = inputs[0].clone();
        let needed = self.lifetimes.outlives(self.graph[id].inputs[0], self.now)
            || inputs[1..].iter().any(|other| other.place == base.place);
        if !needed && self.fills_scratch(&base, order) { base } else { self.copied(base, order) }
    }

    fn node(&mut self, id: Id) -> View {
        let node = &self.graph[id];
        let inputs = if let Prim::Result(_) = node.prim { Vec::new() } else { self.inputs(id) };
        let ty = &node.ty;
        match &node.prim {
            Prim::Input | Prim::Result(_) => self.view(id),
            Prim::Number(number) => View::row_major(Place::Number(*number), ty),
            Prim::Iota => View::row_major(Place::Index, ty),
            &Prim::Random { stream, draw } if self.compiler.backend.maps_draw() => {
                View::row_major(Place::Random { stream, draw }, ty)
            }
            Prim::Reshape if self.wants_row_major[id] => {
                self.reshaped(inputs[0].clone(), &ty.shape)
            }
            Prim::Reshape => self.reshaped_in_its_layout(inputs[0].clone(), &ty.shape),
            Prim::Permute(axes) => inputs[0].permute(axes),
            Prim::Broadcast => inputs[0].broadcast(&ty.shape),
            Prim::Slice(region) => inputs[0].slice(region),
            Prim::Copy => self.writable(id, &inputs, &shape::identity(ty.shape.len())),
            Prim::Concat(_) => {
                let whole = self.whole(id, &self.order_for(id, &inputs));
                for (part, (input, region)) in inputs.into_iter().zip(regions(self.graph, id)) {
                    let (place, is_there) = (whole.slice(&region), self.parts.contains_key(&input));
                    let is_spent = !self.lifetimes.outlives(input, self.now);
                    if !(is_there || is_spent && self.relocate(&part, &place)) {
                        self.copy(part, &place);
                    }
                }
                whole
            }
            Prim::Assign(region) => {
                let whole = self.writable(id, &inputs, &self.order_for(id, &inputs[..1]));
                self.copy(inputs[1].clone(), &whole.slice(region));
                whole
            }
            prim if updates_first_operand(prim) => {
                let whole = self.writable(id, &inputs, &[0, 1, 2]);
                let operands =
                    inputs[1..].iter().map(|view| self.in_row_major_memory(view.clone())).collect();
                self.primitive(prim, operands, vec![whole.clone()]);
                whole
            }
            Prim::Check(error) => {
                let condition = self.in_row_major_memory(inputs[1].clone());
                let error = node.labels.blame(error.clone());
                self.primitive(&Prim::Check(error), vec![condition], Vec::new());
                inputs[0].clone()
            }
            prim => {
                let is_factor = |position| position < 2 && *Fused::parts(prim).0 == Prim::Matmul;
                let prepare = |(position, view)| {
                    if is_factor(position) {
                        self.matrix_stack(view)
                    } else {
                        self.in_row_major_memory(view)
                    }
                };
                let operands = inputs.into_iter().enumerate().map(prepare).collect();
                let result = self.allocate_row_major(ty);
                self.primitive(prim, operands, vec![result.clone()]);
                result
            }
        }
    }

    fn matrix_stack(&mut self, view: View) -> View {
        let (stack, matrix) = view.shape.split_at(view.shape.len() - 2);
        let shape = [shape::count(stack), matrix[0], matrix[1]];
        let view = self.reshaped(view, &shape);
        if view.buffer().is_some() && view.is_matrix_stack() {
            view
        } else {
            self.copied_row_major(view)
        }
    }

    fn primitive(&mut self, prim: &Prim, inputs: Vec<View>, outputs: Vec<View>) {
        let operand = |view: &View| Operand { ty: view.ty(), strides: view.strides.clone() };
        let (prim, epilogue) = Fused::parts(prim);
        let task = Task {
            prim: prim.clone(),
            epilogue,
            inputs: inputs.iter().map(operand).collect(),
            output: outputs.first().or(inputs.first()).expect("a primitive has an operand").ty(),
            further_outputs: outputs.iter().skip(1).map(View::ty).collect(),
        };
        self.push(Work::Primitive(task), inputs, outputs);
    }

    /// Places the results of a node that has several.
    fn several(&mut self, id: Id) -> Result<()> {
        let (graph, results) = (self.graph, self.results.remove(&id).unwrap_or_default());
        let inputs = self.inputs(id).into_iter();
        let reads_views = matches!(&graph[id].prim, Prim::Composite(it) if it.reads_views());
        let prepare = if reads_views { Self::in_rows } else { Self::in_row_major_memory };
        let inputs: Vec<_> = inputs.map(|view| prepare(self, view)).collect();
        match &graph[id].prim {
            Prim::Loop(looped) => self.looped(looped, inputs, &results)?,
            prim @ Prim::Composite(composite) => {
                let operands: Vec<_> =
                    graph[id].inputs.iter().map(|&input| &graph[input].ty).collect();
                let types = composite.result_types(&operands).expect("it has been verified");
                let outputs: Vec<_> = types.iter().map(|ty| self.allocate_row_major(ty)).collect();
                for (result, output) in results.into_iter().zip(&outputs) {
                    result.into_iter().for_each(|id| self.views[id] = Some(output.clone()));
                }
                self.primitive(prim, inputs, outputs);
            }
            other => unreachable!("{other} has one result"),
        }
        Ok(())
    }

    fn looped(&mut self, looped: &Loop, inputs: Vec<View>, results: &[Option<Id>]) -> Result<()> {
        let is_read: Vec<_> = results.iter().map(Option::is_some).collect();
        let (kernel, mut outputs) = (LoopKernel::new(looped, &is_read, self.compiler)?, Vec::new());
        for &id in results.iter().flatten() {
            let ty = &self.graph[id].ty;
            let result = self.allocate_row_major(ty);
            if looped.guard.is_some() {
                let zero = Place::Number(Number::Const(0.into()));
                self.copy(
                    View::row_major(zero, &Type::new(ty.dtype, &[])).broadcast(&ty.shape),
                    &result,
                );
            }
            self.views[id] = Some(result.clone());
            outputs.push(result);
        }
        outputs.push(self.allocate_row_major(&Type::new(DType::U8, &[kernel.scratch_bytes])));
        // In a profile, the loop's time is divided among the operators in its body.
        let inside = looped.body.nodes.iter().map(|node| node.labels.clone());
        self.labels.extend(inside.filter(|labels| !labels.is_empty()));
        self.push(Work::Loop(Arc::new(kernel)), inputs, outputs);
        Ok(())
    }

    fn push(&mut self, work: Work, inputs: Vec<View>, outputs: Vec<View>) {
        self.steps.push(Step { work, inputs, outputs, labels: self.labels.clone() });
    }

    /// Adds a map step. Every view must have the shape of the whole domain.
    fn map(
        &mut self, expr: Expr, order: &[usize], reduced: &[usize], inputs: Vec<View>,
        outputs: Vec<View>,
    ) {
        if shape::count(&outputs[0].shape) > 0 {
            let nest = Nest { expr, order: order.into(), reduced: reduced.into() };
            self.push(Work::Map(nest), inputs, outputs);
        }
    }

    fn group(&mut self, group: &Group) {
        let is_needed_later = |&id: &Id| self.lifetimes.outlives(id, self.now);
        let results: Vec<_> = group.nodes.iter().copied().filter(is_needed_later).collect();
        let (mut expr, loaded) = group.expression(self.graph, self.inlined, &results);
        let inputs: Vec<_> =
            loaded.into_iter().map(|id| self.view(id).broadcast(&group.domain)).collect();

        let mut order = common_order(&inputs, group.domain.len());
        let mut outputs = Vec::new();
        for (id, result) in results.into_iter().zip(std::mem::take(&mut expr.results)) {
            for place in self.result_memory(id, &order) {
                expr.results.push(result);
                outputs.push(place.broadcast(&group.domain));
                self.views[id] = Some(place);
            }
        }
        if group.reduced.is_none() {
            // Scattered reads cost less than scattered writes.
            order = outputs[0].order();
        }
        self.map(expr, &order, group.reduced.as_deref().unwrap_or_default(), inputs, outputs);
    }

    /// Puts a value into an output, by making the output its buffer where that is possible.
    fn deliver(&mut self, index: usize, id: Id, row_major: bool) -> Axes {
        self.labels = vec![self.graph[id].labels.clone()];
        let mut view = self.view(id);
        let order = if row_major { shape::identity(view.shape.len()) } else { view.order() };
        if !self.fills_scratch(&view, &order) {
            view = self.copied(view, &order);
        }
        self.buffers[view.buffer().expect("it fills one")].home = Home::Output(index);
        order
    }
}

/// Whether the primitive's kernel expects its first operand to be in its result's memory already.
fn updates_first_operand(prim: &Prim) -> bool {
    matches!(prim, Prim::Scatter { .. })
        || matches!(prim, Prim::Lowered(it) if it.updates_first_operand)
}

/// Each input of a concatenation, with its region in the result; nothing for any other node.
fn regions(graph: &Graph, id: Id) -> Vec<(Id, Region)> {
    let Prim::Concat(axis) = graph[id].prim else { return Vec::new() };
    let mut start = 0;
    let region = |&input: &Id| {
        let span = Span::range(start, graph[input].ty.shape[axis]);
        start += span.len;
        (input, Region::along(&graph[id].ty.shape, axis, span))
    };
    graph[id].inputs.iter().map(region).collect()
}

/// The results of groups that only a few concatenations read, with each of those and the region there.
fn concatenated_only(graph: &Graph, items: &[Item]) -> FxHashMap<Id, Vec<(Id, Region)>> {
    const MOST_PLACES: usize = 2;
    let mut places = FxHashMap::<_, Vec<_>>::default();
    for id in 0..graph.nodes.len() {
        regions(graph, id)
            .into_iter()
            .for_each(|(part, at)| places.entry(part).or_default().push((id, at)));
    }
    if places.is_empty() {
        return places;
    }
    let (users, is_output) = (graph.users(), graph.output_flags());
    let groups = items.iter().filter(|item| matches!(item, Item::Group(_))).map(Item::nodes);
    let members = groups.flat_map(|nodes| nodes.iter().map(move |&id| (id, nodes)));
    let direct = |(id, nodes): (Id, &[Id])| {
        let places = places.remove(&id).filter(|it| it.len() <= MOST_PLACES && !is_output[id])?;
        let needs_no_other =
            |user: &Id| nodes.contains(user) || matches!(graph[*user].prim, Prim::Concat(_));
        users[id].iter().all(needs_no_other).then_some((id, places))
    };
    members.filter_map(direct).collect()
}

/// The order of axes for a map's result. The first of the largest inputs that are not row-major
/// decides, since an earlier kernel chose that layout on purpose.
fn common_order(inputs: &[View], rank: usize) -> Axes {
    let full = inputs.iter().filter(|view| view.buffer().is_some() && !view.is_broadcast());
    let permuted = full.map(|view| (view, view.order())).filter(|(_, order)| !order.is_sorted());
    let largest = permuted.min_by_key(|(view, _)| Reverse(shape::count(&view.shape)));
    largest.map_or_else(|| shape::identity(rank), |(_, order)| order)
}
