//! The backward pass over the tape.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use base::shape::Tuple;
use base::{Result, ResultExt, Type, bail, ensure, err, mode};
use engine::{heap, profiler};
use ops::Forwarded;
use plan::{Derivative, Function, Request, SavedTensor, Target};
use rustc_hash::{FxHashMap, FxHashSet};
use tensor::{Tensor, Value};

use super::Array;
use super::application::Application;
use super::compute::{compute, filled};
use super::destinations::Destinations;
use super::tape::{Backward, Entry, Invocation, Node, Origin};

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Keeps the tape for another backward pass.
    pub retain_graph: bool,
    /// Records the backward pass, so that its results can be differentiated.
    pub create_graph: bool,
    /// The mode that frontends' callbacks see.
    pub training: bool,
}

/// An output with its head gradient. A missing head gradient stands for ones.
pub type Head = (Array, Option<Array>);

/// Stores each variable's gradient as its request says. Memory that several variables share gets
/// the sum of their gradients, on top of its old contents unless one of them asks to write.
pub fn backward(heads: &[Head], options: Options) -> Result<()> {
    let pass = Pass::run(heads, None, options)?;
    let variables = pass.variables.iter().filter_map(|entry| Some((entry, entry.as_variable()?)));
    let mut additions = Vec::new();
    for (entry, variable) in variables {
        let gradient = &variable.gradient;
        match (pass.totals.get(&key(entry)), variable.request) {
            (Some(Total { stored: true, .. }), _) | (None, Request::Add) => {}
            (Some(total), Request::Add) => additions.push((gradient, total)),
            (Some(total), _) if pass.destinations.is_private(entry) => {
                gradient.assign(&total.array.value)?
            }
            (total, _) => {
                gradient.assign(&zeros_like(gradient)?)?;
                additions.extend(total.map(|total| (gradient, total)));
            }
        }
        variable.fresh.store(true, Relaxed);
    }
    for (to, total) in additions {
        to.accumulate(&total.array.value.cast(to.dtype())?)?;
    }
    drop(pass);
    plan::flush_this_thread();
    Ok(())
}

/// The gradients of some variables as new arrays. No variable's own gradient changes.
pub fn gradients(heads: &[Head], variables: &[Array], options: Options) -> Result<Vec<Array>> {
    let entry = |(position, variable): (usize, &Array)| {
        let entry = variable
            .entry
            .clone()
            .filter(|entry| entry.as_variable().is_some() && entry.node.needs_gradient);
        entry.ok_or_else(|| err!("cannot differentiate with respect to variable {position}: it does not require a gradient"))
    };
    let entries: Vec<_> = variables.iter().enumerate().map(entry).collect::<Result<_>>()?;
    let mut pass = Pass::run(heads, Some(&entries), options)?;
    let gradient = |(variable, entry): (&Array, &Entry)| match pass.totals.get_mut(&key(entry)) {
        Some(total) if total.owned => {
            total.owned = false;
            Ok(total.array.clone())
        }
        Some(total) => total.array.copied(),
        None => filled(variable.value.context(), variable.value.ty(), 0).map(Array::from),
    };
    variables.iter().zip(&entries).map(gradient).collect()
}

/// An upper bound on the bytes that a backward pass needs for each node of the tape, besides
/// arrays.
const PASS_BYTES: usize = 512;

/// A node of the tape with its invocation, which is `None` for a variable.
type Recorded = (Arc<Node>, Option<Arc<Invocation>>);
type EntryKey = (u64, usize);

fn key(entry: &Entry) -> EntryKey {
    (entry.node.serial, entry.index)
}

/// The sum of the gradients that have reached an entry so far.
struct Total {
    array: Array,
    /// Whether this pass may add to the array in place.
    owned: bool,
    /// Whether the array is its variable's own gradient.
    stored: bool,
}

struct Pass {
    totals: FxHashMap<EntryKey, Total>,
    /// The variables whose gradients the pass computes.
    variables: Vec<Entry>,
    /// The serial numbers of the nodes that depend on one of those variables.
    relevant: FxHashSet<u64>,
    /// The variables' gradient arrays, if the pass is to store gradients in them.
    destinations: Destinations,
    record: bool,
    training: bool,
}

impl Pass {
    fn run(heads: &[Head], only: Option<&[Entry]>, options: Options) -> Result<Self> {
        let roots: Vec<_> = heads.iter().map(|(output, _)| root(output)).collect::<Result<_>>()?;
        let mut pass = Self {
            totals: FxHashMap::default(),
            variables: Vec::new(),
            relevant: FxHashSet::default(),
            destinations: Destinations::default(),
            record: options.create_graph,
            training: options.training,
        };
        let nodes = ancestry(&roots)?;
        let asked: Option<FxHashSet<_>> = only.map(|only| only.iter().map(key).collect());
        for (node, step) in &nodes {
            let relevant = match step {
                Some(step) => {
                    step.inputs().any(|(_, input)| pass.relevant.contains(&input.node.serial))
                }
                None => {
                    let entry = Entry { node: node.clone(), index: 0 };
                    let asked = asked.as_ref().is_none_or(|asked| asked.contains(&key(&entry)));
                    let wanted = asked && node.needs_gradient && entry.as_variable().is_some();
                    pass.variables.extend(wanted.then_some(entry));
                    wanted
                }
            };
            pass.relevant.extend(relevant.then_some(node.serial));
        }
        ensure!(
            only.is_some() || !pass.variables.is_empty(),
            "no input of the recorded graph requires a gradient"
        );
        if only.is_none() {
            let steps = nodes.iter().filter_map(|(_, step)| step.as_deref());
            pass.destinations = Destinations::new(&pass.variables, steps)?;
        }

        for (position, (root, (output, gradient))) in roots.iter().zip(heads).enumerate() {
            // Programs pass head gradients of any shape to outputs that ignore them.
            let gradient = gradient.as_ref().filter(|_| root.reads_gradient());
            let head = head_gradient(&output.value, gradient, takes_surplus_rows(root))
                .about(|| format!("head gradient {position}"))?;
            let is_at_risk = pass.destinations.overlap(&head.value);
            let head = if is_at_risk { head.copied()? } else { head };
            pass.add(root, head, gradient.is_none())?;
        }
        for (node, step) in nodes.into_iter().rev() {
            if let Some(step) = step.filter(|_| pass.relevant.contains(&node.serial)) {
                pass.pull_back(&node, &step)?;
            }
            if !options.retain_graph {
                node.release();
            }
        }
        Ok(pass)
    }

    fn pull_back(&mut self, node: &Arc<Node>, step: &Invocation) -> Result<()> {
        let take = |index| self.totals.remove(&(node.serial, index)).map(|total| total.array);
        let heads: Vec<_> = (0..step.outputs.len()).map(take).collect();
        match &step.backward {
            _ if heads.iter().all(Option::is_none) => Ok(()),
            Backward::Nothing => Ok(()),
            Backward::Derived { derivative, saved, scalars } => {
                let mut inputs = saved_arrays(node, step, derivative, saved);
                let function =
                    derivative.backward(&heads.iter().map(Option::is_some).collect::<Vec<_>>())?;
                inputs.extend(heads.into_iter().flatten());
                let call = Application {
                    scalars,
                    ..Application::unnamed(step.context, &inputs, self.record)
                };
                self.run_derived(step, &call, &function)
            }
            Backward::Opaque(pullback) => {
                let heads: Vec<_> = heads.into_iter().map(|head| Some(head?.value)).collect();
                let pull = || mode::with_training(self.training, || pullback(&heads));
                let gradients = profiler::operator(|| step.origin.label().backward(), pull)?;
                for (position, entry) in step.inputs() {
                    let Some(gradient) = gradients.get(position).cloned().flatten() else {
                        continue;
                    };
                    self.add(entry, self.not_differentiable(step, entry, gradient), false)?;
                }
                Ok(())
            }
        }
    }

    /// Runs a backward function. Where possible it writes or adds each gradient straight into its
    /// total.
    fn run_derived(
        &mut self, step: &Invocation, call: &Application, function: &Arc<Function>,
    ) -> Result<()> {
        let mut claimed = FxHashSet::default();
        let target = |((_, entry), ty): ((usize, &Entry), &Type)| {
            let usable = |array: &Value| {
                let fits = array.device() == step.context.device() && array.dtype() == ty.dtype;
                array.as_dense().filter(|_| fits).cloned()
            };
            let variable = entry.as_variable().filter(|_| self.destinations.is_private(entry));
            match (self.totals.get(&key(entry)), variable) {
                _ if self.record => Target::New,
                _ if !self.relevant.contains(&entry.node.serial) => Target::Skip,
                _ if !claimed.insert(key(entry)) => Target::New,
                (Some(total), _) if total.owned => {
                    usable(&total.array.value).map_or(Target::New, Target::Add)
                }
                (None, Some(variable)) if variable.request == Request::Add => {
                    usable(&variable.gradient).map_or(Target::New, Target::Add)
                }
                (None, Some(variable)) => {
                    usable(&variable.gradient).map_or(Target::New, Target::Write)
                }
                _ => Target::New,
            }
        };
        let targets: Vec<_> = step.inputs().zip(function.result_types()).map(target).collect();
        let computed =
            step.inputs().zip(&targets).filter(|(_, target)| !matches!(target, Target::Skip));
        for (((_, entry), target), array) in computed.zip(call.run(function, &targets)?) {
            match target {
                Target::New => self.add(entry, array, true)?,
                _ => {
                    _ = self.totals.entry(key(entry)).or_insert(Total {
                        array,
                        owned: true,
                        stored: true,
                    })
                }
            }
        }
        Ok(())
    }

    /// In a recorded pass, an opaque step's gradient must refuse to be differentiated, not give 0.
    fn not_differentiable(&self, step: &Invocation, input: &Entry, gradient: Value) -> Array {
        let inputs = [Array { value: gradient.clone(), entry: Some(input.clone()) }];
        let refuse =
            |_: &[Option<Value>]| bail!("an operator in this graph has no higher-order gradient");
        let forwarded = Forwarded {
            outputs: [gradient].into_iter().collect(),
            pullback: Some(Box::new(refuse)),
        };
        Application::unnamed(step.context, &inputs, self.record).adopt(forwarded).remove(0)
    }

    fn add(&mut self, entry: &Entry, gradient: Array, owned: bool) -> Result<()> {
        let home = entry.as_variable().map(|variable| variable.gradient.context());
        let Some(home) = home.or_else(|| Some(entry.node.step()?.context)) else { return Ok(()) };
        let gradient = gradient.on(home)?;
        let total = match self.totals.remove(&key(entry)) {
            None => Total { array: gradient, owned, stored: false },
            Some(total) if self.record => {
                let terms = [total.array, gradient];
                let array = compute(home, &terms, true, |x| x[0] + x[1])?;
                Total { array, owned: true, stored: false }
            }
            Some(total) if total.owned && total.array.value.as_dense().is_some() => {
                total.array.value.accumulate(&gradient.value).map(|()| total)?
            }
            Some(total) => {
                let array = Value::sum(&[total.array.value, gradient.value])?.into();
                Total { array, owned: true, stored: false }
            }
        };
        self.totals.insert(key(entry), total);
        Ok(())
    }
}

fn root(output: &Array) -> Result<Entry> {
    output.entry.clone().filter(Entry::is_live).ok_or_else(|| {
        err!(
            "cannot differentiate an array that is not in a recorded graph: compute it under \
             autograd.record(), and pass retain_graph=True to differentiate the same graph twice"
        )
    })
}

/// The nodes that the roots depend on, oldest first, each with its invocation if it has one. An
/// array whose graph was freed before a call read it is a constant to that call, and is left out.
fn ancestry(roots: &[Entry]) -> Result<Vec<Recorded>> {
    let (mut nodes, mut seen) = (Vec::new(), FxHashSet::default());
    let mut pending: Vec<_> = roots.iter().map(|root| root.node.clone()).collect();
    while let Some(node) = pending.pop() {
        if seen.insert(node.serial) {
            let step = node.step();
            ensure!(
                step.is_some() || node.is_variable(),
                "an earlier backward pass has freed part of this graph: pass retain_graph=True to \
                 that one, or differentiate all the outputs in one call"
            );
            pending.extend(
                step.iter().flat_map(|step| step.inputs()).map(|(_, input)| input.node.clone()),
            );
            nodes.push((node, step));
            if nodes.len().is_power_of_two() {
                heap::require_room::<[u8; PASS_BYTES]>(2 * nodes.len())?;
            }
        }
    }
    nodes.sort_unstable_by_key(|(node, _)| node.serial);
    Ok(nodes)
}

/// The saved tensors as arrays, each with its entry on the tape.
fn saved_arrays(
    node: &Arc<Node>, step: &Invocation, derivative: &Derivative, saved: &[Tensor],
) -> Vec<Array> {
    let entry = |saved: &SavedTensor| match *saved {
        SavedTensor::Output(index) => Some(Entry { node: node.clone(), index }),
        SavedTensor::Input(position) => step.sources[position].entry.clone(),
    };
    derivative
        .saved
        .iter()
        .zip(saved)
        .map(|(saved, tensor)| Array { value: tensor.clone().into(), entry: entry(saved) })
        .collect()
}

/// Whether the root accepts a head gradient with too many rows. MXNet's `test_foreach`, in its case
/// without states, passes one row too many to a `concat` of one array.
fn takes_surplus_rows(root: &Entry) -> bool {
    root.node.step().is_some_and(|step| match &step.origin {
        Origin::Operators(chain) => step.sources.len() == 1 && chain[0].0.name() == "Concat",
        _ => false,
    })
}

fn head_gradient(output: &Value, given: Option<&Array>, may_cut: bool) -> Result<Array> {
    let Some(given) = given else {
        return filled(output.context(), output.ty(), 1).map(Array::from);
    };
    if given.value.ty() == output.ty() {
        return Ok(given.clone());
    }
    let (from, to) = (given.value.shape(), output.shape());
    let (found, needed) = (given.value.ty().count(), output.ty().count());
    ensure!(
        found == needed || may_cut && found > needed && from.get(1..) == to.get(1..),
        "it has shape {}, but its output has {}",
        Tuple(from),
        Tuple(to)
    );
    let (context, record) = (given.value.context(), given.entry.is_some());
    compute(context, std::slice::from_ref(given), record, |x| {
        x[0].flatten().narrow(0, 0, needed).cast(output.dtype()).reshape(to)
    })
}

fn zeros_like(array: &Value) -> Result<Value> {
    Value::zeros(array.context(), array.storage_type(), array.ty())
}
