//! Spreads the commands of a CUDA graph over a few lanes, which run side by side.
//!
//! The longest chain of commands keeps the first lane. What branches off it, such as a weight's gradient, then fills
//! the multiprocessors that the chain leaves idle, and its short kernels hold nothing up.

use std::ops::Range;

use backend::{Command, Launch};
use engine::Address;

pub const LANES: usize = 3;
/// A command follows all that lie further back than this, so that it is compared with only so many.
pub const WINDOW: usize = 16;

/// The memory that a command uses.
pub struct Footprint {
    pub reads: Vec<Range<Address>>,
    pub writes: Vec<Range<Address>>,
}

impl Footprint {
    pub fn of(command: &Command, launch: &Launch) -> Self {
        let [reads, writes] = [&command.inputs, &command.outputs].map(|operands| {
            let in_memory = operands.iter().filter(|it| it.home.is_some());
            in_memory.map(|it| it.extent(launch)).collect()
        });
        Self { reads, writes }
    }

    fn feeds(&self, later: &Self) -> bool {
        overlap(&self.writes, &later.reads)
    }

    fn must_precede(&self, later: &Self) -> bool {
        self.feeds(later) || later.feeds(self) || overlap(&self.writes, &later.writes)
    }
}

fn overlap(some: &[Range<Address>], others: &[Range<Address>]) -> bool {
    some.iter().any(|a| others.iter().any(|b| a.start < b.end && b.start < a.end))
}

/// Where a command runs.
#[derive(Debug, Default, PartialEq)]
pub struct Slot {
    pub lane: usize,
    /// The commands of other lanes that it waits for.
    pub after: Vec<usize>,
    /// Whether it is in the `after` of another.
    pub is_awaited: bool,
}

pub fn assign(commands: &[Footprint]) -> Vec<Slot> {
    let lanes = choose(commands);
    let mut slots: Vec<Slot> = Vec::new();
    // The last command of each lane that has left the window, and the last that each lane has waited for.
    let (mut distant, mut awaited) = ([None; LANES], [[None; LANES]; LANES]);
    for (now, &lane) in lanes.iter().enumerate() {
        if let Some(left) = now.checked_sub(WINDOW + 1) {
            distant[lanes[left]] = Some(left);
        }
        let mut after = Vec::new();
        for other in (0..LANES).filter(|&other| other != lane) {
            let is_needed =
                |&it: &usize| lanes[it] == other && commands[it].must_precede(&commands[now]);
            let last = (now.saturating_sub(WINDOW)..now).rfind(is_needed).or(distant[other]);
            if let Some(earlier) = last.filter(|_| last > awaited[lane][other]) {
                (awaited[lane][other], slots[earlier].is_awaited) = (last, true);
                after.push(earlier);
            }
        }
        slots.push(Slot { lane, after, is_awaited: false });
    }
    slots
}

/// Each command's lane.
fn choose(commands: &[Footprint]) -> Vec<usize> {
    // The length of the longest chain that each command starts, and the next command of that chain.
    let (mut lengths, mut heirs) = (vec![0; commands.len()], vec![None; commands.len()]);
    for now in (0..commands.len()).rev() {
        let later = now + 1..commands.len().min(now + 1 + WINDOW);
        let readers = later.filter(|&it| commands[now].feeds(&commands[it]));
        heirs[now] = readers.rev().max_by_key(|&it| lengths[it]);
        lengths[now] = 1 + heirs[now].map_or(0, |heir: usize| lengths[heir]);
    }
    let (mut lanes, mut last_of, mut next_of_first) = (Vec::new(), [None; LANES], None);
    for now in 0..commands.len() {
        let ahead = now..commands.len().min(now + WINDOW);
        next_of_first = next_of_first.or_else(|| ahead.rev().max_by_key(|&it| lengths[it]));
        let lane = if next_of_first == Some(now) {
            next_of_first = heirs[now];
            0
        } else {
            let continues =
                |&lane: &usize| last_of[lane].and_then(|it: usize| heirs[it]) == Some(now);
            let least_recent = || (1..LANES).min_by_key(|&lane| last_of[lane]);
            (1..LANES).find(continues).or_else(least_recent).unwrap_or(0)
        };
        last_of[lane] = Some(now);
        lanes.push(lane);
    }
    lanes
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each number stands for a buffer.
    fn command(writes: &[usize], reads: &[usize]) -> Footprint {
        let [reads, writes] = [reads, writes].map(|all| all.iter().map(|&it| it..it + 1).collect());
        Footprint { reads, writes }
    }

    #[test]
    fn a_chain_keeps_one_lane() {
        let chain: Vec<_> = (0..40).map(|at| command(&[at % 2], &[1 - at % 2])).collect();
        assert!(assign(&chain).iter().all(|slot| *slot == Slot::default()));
    }

    #[test]
    fn a_branch_leaves_the_chain_which_waits_only_to_overwrite_its_input() {
        let commands = [(1, 0), (9, 1), (2, 1), (3, 2), (1, 3)];
        let slots = assign(&commands.map(|(to, from)| command(&[to], &[from])));
        let found: Vec<_> = slots.iter().map(|slot| (slot.lane, &slot.after[..])).collect();
        assert_eq!(found, [(0, &[][..]), (1, &[0]), (0, &[]), (0, &[]), (0, &[1])]);
    }

    #[test]
    fn commands_that_share_written_memory_keep_their_order() {
        let mut state = 1usize;
        for buffers in [4, 16, 64, 256] {
            let mut draw = || {
                state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                (state >> 33) % buffers
            };
            let commands: Vec<_> =
                (0..128).map(|_| command(&[draw()], &[draw(), draw()])).collect();
            // A bit for each command that has ended when a command, or a lane's last, has.
            let (mut ended, mut of_lane) = (Vec::<u128>::new(), [0; LANES]);
            let slots = assign(&commands);
            for (now, slot) in slots.iter().enumerate() {
                assert!(slot.after.iter().all(|&it| slots[it].is_awaited));
                let before = slot.after.iter().fold(of_lane[slot.lane], |all, &it| all | ended[it]);
                let mut needed = (0..now).filter(|&it| commands[it].must_precede(&commands[now]));
                assert!(needed.all(|it| before >> it & 1 == 1), "command {now}");
                of_lane[slot.lane] = before | 1 << now;
                ended.push(of_lane[slot.lane]);
            }
            assert!(slots.iter().any(|slot| slot.lane > 0));
        }
    }
}
