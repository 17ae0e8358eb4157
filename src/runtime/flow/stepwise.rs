//! Runs a loop or a branch one step at a time. Each step is a separate run, so the tape gives the
//! gradients.

use base::mode::Mode;
use base::shape::Tuple;
use base::{Context, DType, Result, StorageType, Type, bail, ensure};
use ops::{Control, Flow, Forwarded};
use tensor::{Tensor, Value};

use super::{Subprogram, row_type};
use crate::runtime::Array;
use crate::runtime::application::Application;
use crate::runtime::run::Run;
use crate::runtime::tape::Arrays;
use crate::runtime::types::Types;

/// One call of a control-flow operator.
pub struct Stepwise<'a, P> {
    pub flow: &'a Flow,
    /// A program for each of the operator's graphs.
    pub programs: &'a [P],
    pub call: &'a Application<'a>,
    pub mode: Mode,
}

impl<P: Subprogram> Stepwise<'_, P> {
    pub fn run(&self) -> Result<Arrays> {
        let inputs = self.call.inputs;
        let results = match self.flow.control {
            Control::Cond => {
                self.run_graph(if self.holds(inputs)? { 1 } else { 2 }, inputs, true)?
            }
            Control::While { limit } => self.repeat(limit, |_, inputs| self.holds(inputs))?,
            Control::Foreach { sliced } => {
                let rows = inputs[..sliced].iter().map(|array| self.rows(array));
                let rows = rows.collect::<Result<Vec<_>>>()?;
                self.repeat(rows[0].len(), |step, inputs| {
                    inputs.iter_mut().zip(&rows).for_each(|(to, rows)| *to = rows[step].clone());
                    Ok(true)
                })?
            }
        };
        // Recording the inputs too gives a gradient of zero to those that no step read.
        let outputs = results.iter().map(|result| result.value.stored_as(StorageType::Dense));
        let outputs = outputs.collect::<Result<_>>()?;
        Ok(self.on_tape(&[&results, inputs].concat(), outputs, |heads| Ok(heads.into())))
    }

    fn variables(&self, graph: usize, inputs: &[Array]) -> Vec<Array> {
        self.flow.sources[graph].iter().map(|&input| inputs[input].clone()).collect()
    }

    fn run_graph(&self, graph: usize, inputs: &[Array], may_record: bool) -> Result<Arrays> {
        self.programs[graph].run(&Run {
            context: self.call.context,
            inputs: &self.variables(graph, inputs),
            destinations: &[],
            mode: self.mode,
            record: may_record && self.call.record.is_some(),
            monitor: None,
        })
    }

    /// Evaluates the condition graph, and waits for its value.
    fn holds(&self, inputs: &[Array]) -> Result<bool> {
        let verdict = self.run_graph(0, inputs, false)?[0].value.cast(DType::Bool)?.to_dense()?;
        ensure!(
            verdict.count() == 1,
            "the condition must be one value, but has shape {}",
            Tuple(verdict.shape())
        );
        let mut byte = [0];
        verdict.read(&mut byte).map(|()| byte != [0])
    }

    /// Runs the body up to `limit` times, as long as `prepare(step, inputs)` returns true.
    fn repeat(
        &self, limit: usize, prepare: impl Fn(usize, &mut [Array]) -> Result<bool>,
    ) -> Result<Arrays> {
        let (mut inputs, body) = (self.call.inputs.to_vec(), self.programs.len() - 1);
        let mut stacks = vec![Vec::new(); self.flow.stacked()];
        for step in 0..limit {
            if !prepare(step, &mut inputs)? {
                break;
            }
            let mut results = self.run_graph(body, &inputs, true)?.into_iter();
            stacks.iter_mut().zip(&mut results).for_each(|(stack, row)| stack.push(row));
            self.flow.states.iter().zip(results).for_each(|(&input, new)| inputs[input] = new);
        }
        let stack = |(output, rows): (usize, &Vec<Array>)| {
            let row = rows.first().map(|row| Ok(row.value.ty().clone()));
            self.stack(rows, &row.unwrap_or_else(|| self.unmade_row(output))?, limit)
        };
        let states = self.flow.states.iter().map(|&input| Ok(inputs[input].clone()));
        stacks.iter().enumerate().map(stack).chain(states).collect()
    }

    /// The type of one row of a stacked output, for a loop that ran no step.
    fn unmade_row(&self, output: usize) -> Result<Type> {
        let (mut inputs, body) = (self.call.inputs.to_vec(), self.programs.len() - 1);
        if let Control::Foreach { sliced } = self.flow.control {
            for input in &mut inputs[..sliced] {
                *input =
                    Tensor::new(self.call.context, row_type(input.value.ty(), self.mode))?.into();
            }
        }
        let graph = self.programs[body].graph();
        let types = Types::infer(graph, &self.variables(body, &inputs), &[], self.mode.numpy);
        let ty = types.ok().and_then(|types| types.get(graph.outputs[output]));
        Ok(ty.unwrap_or_else(|| Type::new(DType::F32, &[1])))
    }

    fn rows(&self, array: &Array) -> Result<Arrays> {
        let (whole, context) = (array.value.to_dense()?, self.call.context);
        let (ty, row) = (whole.ty().clone(), row_type(whole.ty(), self.mode));
        let rows = views_of_rows(&whole, ty.shape[0], &row.shape)?.into();
        let gradient = move |heads: &[Option<Value>]| Ok(vec![Some(stacked(context, &ty, heads)?)]);
        Ok(self.on_tape(std::slice::from_ref(array), rows, gradient))
    }

    /// Stacks the rows into an array of `limit` rows, of which the rest are zero.
    fn stack(&self, rows: &[Array], row: &Type, limit: usize) -> Result<Array> {
        if let Some(other) = rows.iter().map(|row| row.value.ty()).find(|&other| other != row) {
            bail!("one step gives {row}, but another {other}");
        }
        let values: Vec<_> = rows.iter().map(|row| Some(row.value.clone())).collect();
        let ty = Type::new(row.dtype, &[&[limit], &row.shape[..]].concat());
        let (count, shape) = (rows.len(), row.shape.clone());
        let gradients = move |heads: &[Option<Value>]| {
            let Some(head) = &heads[0] else { return Ok(Vec::new()) };
            Ok(views_of_rows(&head.to_dense()?, count, &shape)?.into_iter().map(Some).collect())
        };
        let whole = [stacked(self.call.context, &ty, &values)?].into_iter().collect();
        Ok(self.on_tape(rows, whole, gradients).remove(0))
    }

    fn on_tape(
        &self, inputs: &[Array], outputs: smallvec::SmallVec<[Value; 2]>,
        pullback: impl Fn(&[Option<Value>]) -> Result<Vec<Option<Value>>> + Send + Sync + 'static,
    ) -> Arrays {
        Application { inputs, ..*self.call }
            .adopt(Forwarded { outputs, pullback: Some(Box::new(pullback)) })
    }
}

fn views_of_rows(whole: &Tensor, count: usize, shape: &[usize]) -> Result<Vec<Value>> {
    (0..count).map(|row| Ok(whole.rows(row..row + 1)?.reshaped(shape)?.into())).collect()
}

/// An array whose leading rows are the given ones. The rest is zero.
fn stacked(context: Context, ty: &Type, rows: &[Option<Value>]) -> Result<Value> {
    let whole = Value::zeros(context, StorageType::Dense, ty)?;
    for (position, row) in rows.iter().enumerate() {
        let Some(row) = row else { continue };
        let place = whole.require_dense()?.rows(position..position + 1)?.reshaped(row.shape())?;
        Value::from(place).assign(row)?;
    }
    Ok(whole)
}
