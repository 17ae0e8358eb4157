//! The VJP of a loop, which is another loop that runs in the opposite direction.

use base::{DType, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Loop;
use crate::tracer::labels;
use crate::{Func, Graph, Id, Joint, Prim, Reduction, Val, differentiate, resume, set_labels};

/// How a node's values are summed over the steps.
#[derive(Clone, Copy)]
enum Sum {
    /// The node is a product. Both factors are stacked over the steps, and multiplied once.
    Product(Id, Id),
    /// The given node is stacked over the steps, and summed after the loop.
    Rows(Id),
    /// An extra state holds the running sum.
    Carried,
}

impl Loop {
    /// The same loop, with extra outputs that save the values which its VJP should read instead of
    /// recomputing. Outputs that the VJP does not read are dropped later, and so cost nothing.
    pub(crate) fn saving(&self) -> Result<Self> {
        let mut body = self.body.clone().differentiable()?;
        let (users, mut is_saved) = (body.users(), body.output_flags());
        for (mut id, node) in body.nodes.iter().enumerate() {
            let is_cheap = node.prim.is_pointwise()
                || node.prim.is_view()
                || node.inputs.is_empty()
                || matches!(node.prim, Prim::Custom(_) | Prim::Check(_) | Prim::Concat(_));
            if is_cheap || node.prim.results().is_some() {
                continue;
            }
            // The value after a bias is saved, so that the bias can still fuse into the product.
            while let [user] = users[id][..]
                && !is_saved[id]
                && body[user].prim == Prim::Map(Func::Add)
                && body[user].ty == node.ty
            {
                id = user;
            }
            if !std::mem::replace(&mut is_saved[id], true) {
                body.outputs.push(id);
            }
        }
        Ok(Self { body, ..*self })
    }

    /// The gradient of each operand that is `wanted`, given the gradients of some results.
    pub(crate) fn vjp(
        &self, operands: &[Val], results: &[Val], heads: &[Option<Val>], wanted: &[bool],
    ) -> Result<Vec<Option<Val>>> {
        let (body, varying) = (&self.body, self.states + self.sliced);
        let (is_active, depends) = self.activity(wanted);
        let active: Vec<_> = (0..operands.len()).filter(|&input| is_active[input]).collect();
        let [carried, by_row] =
            [self.states, varying].map(|end| active.partition_point(|&it| it < end));

        // Each seed is an output of the body, with the array that its gradient comes from.
        let last_head = |&state: &usize| {
            (body.outputs[state], heads[state].unwrap_or_else(|| results[state].full_like(0)))
        };
        let row_heads = body.outputs.iter().zip(&heads[self.states..]);
        let row_heads =
            row_heads.filter_map(|(&id, head)| Some((id, head.filter(|_| depends[id])?)));
        let (seeds, seed_heads): (Vec<_>, Vec<_>) =
            active[..carried].iter().map(last_head).chain(row_heads).unzip();
        let Joint { graph: joint, heads: head_ids } = differentiate(body, &seeds, &is_active)?;
        let mut states: Vec<_> = head_ids.into_iter().zip(seed_heads).collect();
        let mut slices = states.split_off(carried);
        slices.extend(self.history(operands, &results[self.states..]));
        let mut stacks: FxHashMap<_, _> = slices.iter().copied().collect();

        let gradients = joint.outputs.clone();
        let sums = self.sums(&joint, &gradients[by_row..], &gradients[carried..by_row]);
        let mut rows = gradients[carried..by_row].to_vec();
        let mut totals = Vec::new();
        for &(id, sum) in &sums {
            match sum {
                Sum::Product(left, right) => rows.extend([left, right]),
                Sum::Rows(source) => rows.push(source),
                Sum::Carried => totals.push(id),
            }
        }
        let mut seen: FxHashSet<_> = stacks.keys().copied().collect();
        let rows = rows.into_iter().map(|id| rearranged(&joint, id));
        let rows: Vec<_> = rows.filter(|&id| seen.insert(id)).collect();

        let own_labels = labels();
        let mut joint = resume(joint, || {
            set_labels(own_labels.clone());
            let add = |&id: &Id| {
                let term = Val::at(id).widen();
                Val::input(term.ty()) + term
            };
            let next = gradients[..carried].iter().map(|&id| Val::at(id));
            Ok(next
                .chain(totals.iter().map(add))
                .chain(rows.iter().map(|&id| Val::at(id)))
                .collect())
        })?;
        let accumulators = joint.inputs.split_off(joint.inputs.len() - totals.len());
        let zeros = |id: Id| (id, Val::zeros(joint[id].ty.dtype, &joint[id].ty.shape));
        states.extend(accumulators.into_iter().map(zeros));

        let invariants = body.inputs.iter().copied().zip(operands.iter().copied()).skip(varying);
        let (inputs, arguments): (Vec<_>, Vec<_>) =
            states.iter().chain(&slices).copied().chain(invariants).unzip();
        let reverse = Self {
            body: joint.extract(&inputs, &joint.outputs)?,
            states: states.len(),
            sliced: slices.len(),
            steps: self.steps,
            reverse: !self.reverse,
            guard: self.guard.and_then(|at| inputs.iter().position(|&id| id == body.inputs[at])),
        };
        let is_read = [(true, states.len()), (false, states.len()), (true, rows.len())];
        let is_read: Vec<_> = is_read.into_iter().flat_map(|(flag, n)| vec![flag; n]).collect();
        let pulled = reverse.apply_differentiably(&arguments, &is_read)?;
        let read = |index: usize| pulled[index].expect("it was asked for");

        stacks.extend(rows.into_iter().zip((2 * states.len()..).map(read)));
        let mut carried_sums = (carried..).map(read);
        let total = |&(id, sum): &(Id, Sum)| {
            let (ty, stack) = (&joint[id].ty, |id| self.stack(&joint, &stacks, id));
            let total = match sum {
                Sum::Product(left, right) => {
                    let (left, right) = (stack(left).swap_axes(0, 1), stack(right).as_rows());
                    left.reshape(&[ty.shape[0], right.dim(0)]).matmul(right)
                }
                Sum::Rows(source) => stack(source).sum_to(&ty.shape),
                Sum::Carried => carried_sums.next().expect("each has a state").cast(ty.dtype),
            };
            (id, total)
        };
        let totals: Vec<_> = sums.iter().map(total).collect();
        let of_slices =
            gradients[carried..by_row].iter().map(|&id| self.stack(&joint, &stacks, id));
        let of_varying: Vec<_> = (0..carried).map(read).chain(of_slices).collect();
        let of_invariants = joint.retrace(totals, &gradients[by_row..], |_, _| None)?;
        set_labels(own_labels);

        let mut all = vec![None; operands.len()];
        for (input, gradient) in active.into_iter().zip(of_varying.into_iter().chain(of_invariants))
        {
            all[input] = Some(gradient);
        }
        Ok(all)
    }

    /// Which of the body's inputs need a gradient, and which of its nodes depend on those inputs. A
    /// state needs one as soon as any step makes it depend on an input that does.
    fn activity(&self, wanted: &[bool]) -> (Vec<bool>, Vec<bool>) {
        let body = &self.body;
        let can_have = |input: usize| body[body.inputs[input]].ty.dtype != DType::Bool;
        let mut is_active: Vec<_> =
            (0..wanted.len()).map(|at| wanted[at] && can_have(at)).collect();
        loop {
            let depends = body.dependents(&is_active);
            let is_missing =
                |&at: &usize| !is_active[at] && can_have(at) && depends[body.outputs[at]];
            let missing: Vec<_> = (0..self.states).filter(is_missing).collect();
            if missing.is_empty() {
                return (is_active, depends);
            }
            missing.into_iter().for_each(|state| is_active[state] = true);
        }
    }

    /// The nodes of the body whose values were saved or given for every step, each with those
    /// values stacked over the steps.
    fn history(&self, operands: &[Val], stacked: &[Val]) -> Vec<(Id, Val)> {
        let body = &self.body;
        let before =
            |state: usize| (body.inputs[state], self.before_each_step(operands, stacked, state));
        let slices =
            (self.states..self.states + self.sliced).map(|at| (body.inputs[at], operands[at]));
        let mut seen = FxHashSet::default();
        let is_worth_reading = |&(id, _): &(Id, Val)| {
            !body[id].inputs.is_empty() && !body[id].prim.is_view() && seen.insert(id)
        };
        let outputs =
            body.outputs.iter().copied().zip(stacked.iter().copied()).filter(is_worth_reading);
        (0..self.states).map(before).chain(slices).chain(outputs).collect()
    }

    /// A state's value at the start of each step.
    fn before_each_step(&self, operands: &[Val], stacked: &[Val], state: usize) -> Val {
        let (first, after, others) = (operands[state].expand(0), stacked[state], self.steps - 1);
        if !self.reverse {
            return Val::concat(&[first, after.narrow(0, 0, others)], 0);
        }
        let before = Val::concat(&[after.narrow(0, 1, others), first], 0);
        // A guarded loop in reverse starts at the last row that runs.
        self.guard.map_or(before, |guard| {
            let next_runs = operands[guard].narrow(0, 1, others).pad_to(0, self.steps);
            next_runs.along(0, before.rank()).select(before, first)
        })
    }

    /// The nodes to sum over the steps, and how, in order to get the sums of the `gradients`. The
    /// gradients follow from these nodes by additions and views. Nodes in `rows` are stacked
    /// anyway.
    fn sums(&self, joint: &Graph, gradients: &[Id], rows: &[Id]) -> Vec<(Id, Sum)> {
        let is_linear = |id: Id| match joint[id].prim {
            _ if id < self.body.nodes.len() => false,
            Prim::Map(Func::Add) => joint[id].inputs.iter().all(|&it| joint[it].ty == joint[id].ty),
            ref prim => prim.is_view(),
        };
        let needed = joint.reachable(gradients, |id| !is_linear(id));
        let terms = (0..joint.nodes.len()).filter(|&id| needed[id] && !is_linear(id));
        let sum = |id: Id| match (&joint[id].prim, &joint[id].inputs[..]) {
            // A guarded loop may skip many steps, whose rows need not be finite, so nothing is
            // stacked.
            _ if self.guard.is_some() => Sum::Carried,
            (Prim::Matmul, &[left, right]) if joint[id].ty.shape.len() == 2 => {
                Sum::Product(left, right)
            }
            (Prim::Reduce(Reduction::Sum, _), &[source]) => Sum::Rows(source),
            _ if rows.contains(&id) => Sum::Rows(id),
            _ => Sum::Carried,
        };
        // A gradient of zero needs no sum.
        terms.filter(|&id| joint[id].constant() != Some(0.0)).map(|id| (id, sum(id))).collect()
    }

    /// A node's values stacked over the steps. A reshape or permutation is applied to its input's.
    fn stack(&self, joint: &Graph, stacks: &FxHashMap<Id, Val>, id: Id) -> Val {
        let source = || self.stack(joint, stacks, joint[id].inputs[0]);
        match &joint[id].prim {
            Prim::Reshape => source().reshape(&self.stacked(&joint[id].ty).shape),
            Prim::Permute(axes) => source().permute(
                &[0].into_iter().chain(axes.iter().map(|axis| axis + 1)).collect::<Vec<_>>(),
            ),
            _ => stacks[&id],
        }
    }
}

/// The node that `id` is a reshape or a permutation of, or `id` if it is neither.
fn rearranged(graph: &Graph, mut id: Id) -> Id {
    while matches!(graph[id].prim, Prim::Reshape | Prim::Permute(_)) {
        id = graph[id].inputs[0];
    }
    id
}
