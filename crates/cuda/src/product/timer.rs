//! Measures how long the device takes over some launches, leaving out the host's time to queue them.

use std::time::Duration;

use base::Result;

use crate::Cuda;
use crate::embedded::DELAY;
use crate::module::Grid;

const RUNS: usize = 4;
/// The runs wait behind a kernel that lasts about a tenth of a millisecond, or longer if the host is slow.
const DELAY_CYCLES: u64 = 200_000;
const MOST_ATTEMPTS: usize = 5;
/// A shorter time is easily disturbed, so it is the better of two.
const STEADY_FROM: Duration = Duration::from_micros(500);

/// The time of a few runs.
pub fn time(cuda: &Cuda, run: &mut dyn FnMut() -> Result<()>) -> Result<Duration> {
    let (stream, delay) = (&cuda.gpu.compute, cuda.function(DELAY, c"delay")?);
    let (mut best, mut cycles, mut fair_attempts) = (Duration::MAX, DELAY_CYCLES, 0);
    for _ in 0..MOST_ATTEMPTS {
        // SAFETY: that is the kernel's argument.
        unsafe { delay.launch(Grid::covering(1), &[cycles])? };
        let start = stream.timed_mark()?;
        (0..RUNS).try_for_each(|_| run())?;
        let end = stream.timed_mark()?;
        match start.is_reached() {
            true => cycles *= 2,
            false => fair_attempts += 1,
        }
        best = best.min(end.since(&start)?);
        if fair_attempts == 2 || best >= STEADY_FROM && fair_attempts == 1 {
            break;
        }
    }
    Ok(best)
}
