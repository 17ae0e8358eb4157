//! What one worker sends to the others: the steps that it has reached, and its arrays for them.

use std::hash::BuildHasher;

use base::{Result, ensure};
use engine::gpu;
use engine::mpi::Mpi;
use rustc_hash::FxBuildHasher;
use tensor::{Tensor, Value};

use super::collective::Ring;
use super::message::{self, Message};
use super::nccl;

pub struct Link {
    pub mpi: Mpi,
    /// The NCCL connection, which is attempted once, when all the workers first have an array on
    /// GPUs. The inner `None` means that the attempt failed.
    ring: Option<Option<Ring>>,
}

/// A message's place in the order of sending, or `None` unless every worker has it on a GPU.
pub type Turn = Option<u64>;

impl Link {
    pub fn new(mpi: Mpi) -> Self {
        Self { mpi, ring: None }
    }

    pub fn has_ring(&self) -> bool {
        matches!(self.ring, Some(Some(_)))
    }

    pub fn is_broken(&self) -> bool {
        self.ring.iter().flatten().any(Ring::is_broken)
    }

    /// Compares this worker's queued steps, each a description and a message, with those of the
    /// others. Returns a turn for each leading step on which all agree, and whether they differ on
    /// the next step.
    pub fn compare(&mut self, steps: &[(&str, Option<&Message>)]) -> Result<(Vec<Turn>, bool)> {
        ensure!(self.mpi.is_running(), "MPI has been finalised");
        let reached = self.gather(&[steps.len()])?.into_iter().min().unwrap_or(0);
        let describe = |(what, message): &(&str, Option<&Message>)| {
            let on_gpu = message.and_then(|message| message.on_gpu.as_ref());
            [FxBuildHasher.hash_one(what), on_gpu.map_or(0, |it| it.storage().last_write().max(1))]
        };
        let all = self.gather(&steps[..reached].iter().map(describe).collect::<Vec<_>>())?;
        // Arrays are sent in the order in which worker 0 finishes them.
        let turn = |step: usize| {
            let ([digest, written], each) = (all[step], all[step..].iter().step_by(reached));
            let is_agreed = each.clone().all(|[other, _]| *other == digest);
            is_agreed.then(|| each.clone().all(|[_, written]| *written > 0).then_some(written))
        };
        let turns: Vec<_> = (0..reached).map_while(turn).collect();
        let is_disputed = turns.len() < reached;
        Ok((turns, is_disputed))
    }

    fn gather<T: bytemuck::Pod>(&mut self, own: &[T]) -> Result<Vec<T>> {
        Ok(bytemuck::pod_collect_to_vec(&self.mpi.gather(bytemuck::cast_slice(own).into())?))
    }

    /// Combines each message with those of the other workers.
    pub fn exchange(&mut self, messages: Vec<(Message, Turn)>) -> Result<Vec<Value>> {
        let mut direct: Vec<_> = (messages.iter().enumerate())
            .filter_map(|(at, (message, turn))| Some(((*turn)?, at, message.on_gpu.as_ref()?)))
            .collect();
        direct.sort_by_key(|(turn, ..)| *turn);
        let terms: Vec<_> = direct.iter().map(|(.., term)| *term).collect();
        let mut results = vec![None; messages.len()];
        for ((_, at, term), sum) in direct.iter().zip(self.sums_on_gpus(&terms)?) {
            results[*at] = Some(Value::from(sum).cast(term.dtype())?);
        }

        let rest = messages.into_iter().zip(&results).filter(|(_, result)| result.is_none());
        let mut rest: Vec<_> = rest.map(|((message, _), _)| message).collect();
        rest.iter_mut().try_for_each(Message::download)?;
        let mut rest = message::exchange(&mut self.mpi, &rest)?.into_iter();
        Ok(results.into_iter().filter_map(|result| result.or_else(|| rest.next())).collect())
    }

    /// Sums the terms over the workers with NCCL. Without NCCL it returns an empty list.
    fn sums_on_gpus(&mut self, terms: &[&Tensor]) -> Result<Vec<Tensor>> {
        let Some(first) = terms.first() else { return Ok(Vec::new()) };
        if self.ring.is_none() {
            let gpu = gpu::get(first.context().codes().1 as usize)?;
            self.ring = Some(nccl::connect(&mut self.mpi, gpu)?);
        }
        self.ring.iter_mut().flatten().next().map_or(Ok(Vec::new()), |ring| ring.sums(terms))
    }
}
