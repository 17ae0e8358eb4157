//! Gives each of several devices the arrays of all of them, whichever threads make the calls.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use base::{Context, Result, Type, ensure, err};

use super::backlog::{self, Backlog, JobId, PATIENCE};
use crate::Tensor;

/// One exchange among the devices of a group.
struct Round {
    group: String,
    ty: Type,
    members: Vec<Context>,
    /// A copy of each member's array, once that has been computed.
    parts: Arc<[OnceLock<Tensor>]>,
}

/// The unfinished rounds, oldest first, each by the job that waits for all its parts.
#[derive(Default)]
pub(super) struct Rounds(BTreeMap<JobId, Round>);

pub struct Gathered {
    /// The members' arrays along a new first axis, in the same order for every member.
    pub all: Tensor,
    /// A number that the members of this exchange share with no other.
    pub round: u64,
}

/// Adds a device's array to the first round of `group` that lacks that device, and returns at once.
/// The result is pending until all `devices` have added theirs. A deferred error names `subject`.
pub fn all_gather(group: &str, subject: &str, devices: usize, part: &Tensor) -> Result<Gathered> {
    let (context, ty) = (part.context(), part.ty());
    let shape = [&[devices], &ty.shape[..]].concat();
    let all = Tensor::unallocated(context, Type::new(ty.dtype, &shape))?;
    let (reads, writes) = (std::slice::from_ref(part), std::slice::from_ref(&all));
    backlog::prepare(reads, &[]);
    let round = backlog::edit(|backlog| {
        let (meeting, round) = backlog.round_for(group, devices, part);
        ensure!(
            round.ty == *ty && round.parts.len() == devices,
            "{context} and {} disagree on the number of devices, or on the shape or dtype",
            round.members[0]
        );
        let (rank, parts) = (round.members.len(), round.parts.clone());
        round.members.push(context);

        let (own, given) = (part.clone(), parts.clone());
        let give = move || own.copied_to(context).map(|copy| _ = given[rank].set(copy));
        let give = backlog.add(reads, &[], Box::new(give));
        let (table, subject) = (all.clone(), subject.to_owned());
        let take = backlog.add(&[], writes, Box::new(move || collect(&subject, &parts, &table)));
        backlog.order(give, meeting);
        backlog.order(meeting, take);
        [give, take].into_iter().for_each(|job| backlog.release(job));
        if rank + 1 == devices {
            backlog.release(meeting);
        }
        Ok(meeting)
    })?;
    Ok(Gathered { all, round })
}

fn collect(subject: &str, parts: &[OnceLock<Tensor>], table: &Tensor) -> Result<()> {
    let absent = || {
        err!(
            "{subject}: only {} of its {} devices took part, and no other came within {} seconds. \
             Make the calls for every device before reading a result",
            parts.iter().filter_map(OnceLock::get).count(),
            parts.len(),
            PATIENCE.as_secs()
        )
    };
    let mut rows = parts.iter().enumerate();
    rows.try_for_each(|(row, part)| {
        table.rows(row..row + 1)?.copy_from(part.get().ok_or_else(absent)?)
    })
}

impl Backlog {
    fn round_for(&mut self, group: &str, devices: usize, part: &Tensor) -> (JobId, &mut Round) {
        let mut rounds = std::mem::take(&mut self.rounds.0);
        rounds.retain(|_, round| round.parts.iter().any(|part| part.get().is_none()));
        let has_room = |(_, round): &(_, &Round)| {
            round.group == group
                && round.members.len() < round.parts.len()
                && !round.members.contains(&part.context())
        };
        let found = rounds.iter().find(has_room).map(|(&meeting, _)| meeting);
        let meeting = found.unwrap_or_else(|| self.add(&[], &[], Box::new(|| Ok(()))));
        self.rounds.0 = rounds;
        let new = || Round {
            group: group.into(),
            ty: part.ty().clone(),
            members: Vec::new(),
            parts: (0..devices).map(|_| OnceLock::new()).collect(),
        };
        (meeting, self.rounds.0.entry(meeting).or_insert_with(new))
    }

    /// Ends every round, so that those that lack a part fail.
    pub(super) fn abandon_rounds(&mut self) {
        std::mem::take(&mut self.rounds.0).into_keys().for_each(|meeting| self.force(meeting));
    }
}
