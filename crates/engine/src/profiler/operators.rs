//! Attributes the time of kernels to the operators that they compute.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;
use std::thread::LocalKey;
use std::time::{Duration, Instant};

use base::{Device, Label, Labels};
use rustc_hash::FxHashMap;

use super::clock::Interval;
use super::{Kind, Lane, Profiler, Subject, device_name, record, watches};

thread_local! {
    /// Inside an [`operator`], the GPU's intervals so far.
    static GATHERED: RefCell<Option<Vec<Interval>>> = const { RefCell::new(None) };
    /// Inside a [`callback`], its name.
    static CALLBACK: RefCell<Option<Arc<str>>> = const { RefCell::new(None) };
}

/// Sets a thread-local during `work`. Returns the result, and the thread-local's final value.
fn scoped<T, R>(
    key: &'static LocalKey<RefCell<Option<T>>>, value: Option<T>, work: impl FnOnce() -> R,
) -> (R, Option<T>) {
    struct Restore<T: 'static>(&'static LocalKey<RefCell<Option<T>>>, Option<T>);

    impl<T> Drop for Restore<T> {
        fn drop(&mut self) {
            let _ = self.0.try_with(|slot| slot.replace(self.1.take()));
        }
    }

    let _outer = Restore(key, key.try_with(|slot| slot.replace(value)).ok().flatten());
    (work(), key.try_with(RefCell::take).ok().flatten())
}

fn subject(label: &Label) -> Subject {
    if label.node.is_some() { Subject::Symbolic } else { Subject::Imperative }
}

fn watches_operators() -> bool {
    watches(Subject::Symbolic) || watches(Subject::Imperative)
}

/// Reports all of `work` as one operator: its kernels on a GPU, or else its time on the host.
pub fn operator<R>(label: impl FnOnce() -> Label, work: impl FnOnce() -> R) -> R {
    if !watches_operators() {
        return work();
    }
    let start = Instant::now();
    let (result, gathered) = scoped(&GATHERED, Some(Vec::new()), work);
    let gathered = gathered.filter(|intervals| !intervals.is_empty());
    let intervals = gathered.unwrap_or_else(|| vec![Interval::Host(start..Instant::now())]);
    let (mut run, labels) = (Run::empty(), Labels::from(label()));
    run.kernels.extend(intervals.into_iter().map(|interval| (interval, vec![labels.clone()])));
    run.submit();
    result
}

/// Reports a frontend's forward or backward pass, and under its name the operators that it calls.
pub fn callback<R>(name: impl FnOnce() -> String, work: impl FnOnce() -> R) -> R {
    if !watches_operators() {
        return work();
    }
    let (name, start): (Arc<str>, _) = (name().into(), Instant::now());
    let ((result, _), _) = scoped(&CALLBACK, Some(name.clone()), || scoped(&GATHERED, None, work));
    let name = format!("{name}::pure_python");
    record(|profiler| profiler.span(CUSTOM, Lane::this_thread(), &name, start));
    result
}

/// Reports work that is not part of a plan, by the clock of `device`.
pub fn kernel<R>(device: Device, name: &'static str, work: impl FnOnce() -> R) -> R {
    let Some(mut run) = Run::start() else { return work() };
    let result = run.time(device, &[Label::new(name).into()], work);
    run.finish(Labels::default());
    result
}

const CUSTOM: &str = "Custom Operator";

/// The kernels of one run of a plan, each with the labels of its primitives.
pub struct Run {
    kernels: Vec<(Interval, Vec<Labels>)>,
    /// Operators that need no kernel, such as a reshape. They are listed at the end, with no time.
    idle: Labels,
    thread: Lane,
    callback: Option<Arc<str>>,
}

impl Run {
    /// `None` unless operators are watched.
    pub fn start() -> Option<Self> {
        watches_operators().then(Self::empty)
    }

    fn empty() -> Self {
        let callback = CALLBACK.try_with(|name| name.borrow().clone()).ok().flatten();
        Self { kernels: Vec::new(), idle: Labels::default(), thread: Lane::this_thread(), callback }
    }

    pub fn time<R>(&mut self, device: Device, labels: &[Labels], launch: impl FnOnce() -> R) -> R {
        let (result, interval) = Interval::of(device, launch);
        self.kernels.extend(interval.map(|interval| (interval, labels.to_vec())));
        result
    }

    pub fn finish(mut self, idle: Labels) {
        let gather = |gathered: &RefCell<Option<Vec<_>>>| {
            let mut gathered = gathered.borrow_mut();
            let intervals = gathered.as_mut()?;
            let own = self.kernels.drain(..).map(|(interval, _)| interval);
            intervals.extend(own.filter(|interval| interval.device() != Device::Cpu));
            Some(())
        };
        if let Ok(None) = GATHERED.try_with(gather) {
            self.idle = idle.iter().filter(|label| watches(subject(label))).cloned().collect();
            self.submit();
        }
    }

    fn submit(mut self) {
        for (_, labels) in &mut self.kernels {
            // A primitive without labels is the runtime's own work, such as a sum of gradients.
            labels.retain(|labels| !labels.is_empty());
            if labels.is_empty() {
                labels.push(Label::new("_internal").into());
            }
        }
        self.kernels.retain(|(_, labels)| watches(subject(&labels[0][0])));
        record(|profiler| profiler.runs.push(self));
    }

    /// Adds the run to the trace and the summary. In the trace, each operator of a fused kernel
    /// spans the whole kernel. In the summary, they divide its time by their numbers of primitives.
    pub(super) fn report(self, profiler: &mut Profiler) {
        let category = if self.callback.is_some() { CUSTOM } else { "operator" };
        let name = |label: &Label| {
            let prefix = self.callback.as_ref().map_or_else(String::new, |it| format!("{it}::"));
            format!(
                "{prefix}{}{}",
                if label.is_backward { "_backward_" } else { "" },
                label.operator
            )
        };
        let mut totals = FxHashMap::<&Label, Duration>::default();
        let mut stretches: Vec<(Device, Labels, Range<Instant>)> = Vec::new();
        for (interval, primitives) in &self.kernels {
            let Ok(times) = interval.times() else { continue };
            let share = (times.end - times.start) / primitives.len() as u32;
            for (position, label) in primitives.iter().flat_map(|labels| labels.iter().enumerate())
            {
                *totals.entry(label).or_default() +=
                    if position == 0 { share } else { Duration::ZERO };
            }
            let labels: Labels =
                primitives.iter().flat_map(|labels| labels.iter().cloned()).collect();
            match stretches.last_mut() {
                Some((device, last, so_far)) if *device == interval.device() && *last == labels => {
                    so_far.end = times.end;
                }
                _ => stretches.push((interval.device(), labels, times)),
            }
        }
        if let Some(&(device, _, Range { end, .. })) = stretches.last() {
            totals.extend(self.idle.iter().map(|label| (label, Duration::ZERO)));
            stretches.extend(self.idle.iter().map(|it| (device, it.clone().into(), end..end)));
        }
        for (device, labels, times) in stretches {
            let lane = if device == Device::Cpu {
                self.thread.clone()
            } else {
                Lane::Named("stream".into())
            };
            let kernel = labels.iter().map(name).collect::<Vec<_>>().join(" + ");
            for label in labels.iter() {
                let mut details: Vec<_> = label.node.iter().map(|node| ("node", &**node)).collect();
                details.extend((labels.len() > 1).then_some(("fused", &*kernel)));
                let track = (&*device_name(device), lane.clone());
                profiler.trace.slice(track, category, &name(label), times.clone(), &details);
            }
        }
        for (label, total) in totals {
            profiler.sample(Kind::Time, category, &name(label), total.as_secs_f64() * 1e6);
        }
    }
}
