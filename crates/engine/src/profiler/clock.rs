//! Timing work where it runs. A GPU's times are its own events, moved onto the host's clock.

use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use base::sync::lock;
use base::{Device, Result};

use crate::gpu::{self, Event, Gpu};

/// How long an origin is used. The driver's float32 milliseconds are precise only near their
/// origin.
const ORIGIN_LIFE: Duration = Duration::from_secs(1);

/// One moment, as both a GPU event and a host time.
pub struct Origin {
    gpu: &'static Gpu,
    event: Event,
    time: Instant,
}

pub enum Interval {
    Host(Range<Instant>),
    Gpu(Arc<Origin>, Range<Event>),
}

impl Interval {
    /// Times `work`, which on a GPU only queues kernels. A device that fails gives no interval.
    pub fn of<R>(device: Device, work: impl FnOnce() -> R) -> (R, Option<Self>) {
        let Device::Gpu(id) = device else {
            let start = Instant::now();
            return (work(), Some(Self::Host(start..Instant::now())));
        };
        let start = origin(id).and_then(|origin| Ok((origin.mark()?, origin)));
        let result = work();
        let finish = |(start, origin): (_, Arc<Origin>)| {
            origin.mark().map(|end| Self::Gpu(origin, start..end))
        };
        (result, start.and_then(finish).ok())
    }

    pub fn device(&self) -> Device {
        match self {
            Self::Host(_) => Device::Cpu,
            Self::Gpu(origin, _) => Device::Gpu(origin.gpu.id),
        }
    }

    /// The interval's start and end on the host's clock. It waits for the work to finish.
    pub fn times(&self) -> Result<Range<Instant>> {
        match self {
            Self::Host(times) => Ok(times.clone()),
            Self::Gpu(origin, Range { start, end }) => {
                origin.gpu.bind()?;
                let at = |event: &Event| event.since(&origin.event).map(|it| origin.time + it);
                Ok(at(start)?..at(end)?)
            }
        }
    }
}

impl Origin {
    fn mark(&self) -> Result<Event> {
        self.gpu.bind()?;
        self.gpu.compute.timed_mark()
    }
}

fn origin(id: usize) -> Result<Arc<Origin>> {
    static ORIGINS: Mutex<Vec<Arc<Origin>>> = Mutex::new(Vec::new());
    let (gpu, mut origins) = (gpu::get(id)?, lock(&ORIGINS));
    origins.retain(|origin| origin.time.elapsed() < ORIGIN_LIFE);
    if let Some(origin) = origins.iter().find(|origin| origin.gpu.id == id) {
        return Ok(origin.clone());
    }
    // The copy stream is idle, so it reaches the event at once.
    gpu.bind()?;
    let event = gpu.copies.timed_mark()?;
    event.wait()?;
    let origin = Arc::new(Origin { gpu, event, time: Instant::now() });
    origins.push(origin.clone());
    Ok(origin)
}
