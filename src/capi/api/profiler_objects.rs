//! The spans, counters and markers that programs add to a profile.

use std::sync::Mutex;
use std::time::Instant;

use base::sync::lock;
use engine::profiler::{self, Reach};

use super::ProfileHandle;
use crate::capi::boundary::*;

struct Object {
    domain: String,
    name: String,
    state: State,
}

enum State {
    Domain,
    /// When it started, if it is open.
    Span(Mutex<Option<Instant>>),
    Counter(Mutex<i64>),
}

impl Handle for Object {
    const NAME: &str = "profiler object";
}

impl Object {
    fn as_domain(&self) -> Result<&str> {
        ensure!(matches!(self.state, State::Domain), "'{}' is not a domain", self.name);
        Ok(&self.name)
    }

    fn as_span(&self) -> Result<&Mutex<Option<Instant>>> {
        let State::Span(start) = &self.state else { bail!("'{}' has no duration", self.name) };
        Ok(start)
    }

    fn count(&self, change: impl FnOnce(i64) -> i64) -> Result<()> {
        let State::Counter(value) = &self.state else { bail!("'{}' is not a counter", self.name) };
        let mut value = lock(value);
        *value = change(*value);
        profiler::counter(&self.domain, &self.name, *value);
        Ok(())
    }
}

unsafe fn create(
    domain: &str, name: *const c_char, state: State, out: *mut ProfileHandle,
) -> Result<()> {
    let object = Object { domain: domain.into(), name: text!(name)?.into(), state };
    out!(out)?.give(new_handle(object))
}

/// A group of spans, counters and markers, which is a track of the trace. `domain` is its name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXProfileCreateDomain(
    domain: *const c_char, out: *mut ProfileHandle,
) -> c_int {
    guard(|| create("", domain, State::Domain, out))
}

/// A span in a domain.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXProfileCreateTask(
    domain: ProfileHandle, name: *const c_char, out: *mut ProfileHandle,
) -> c_int {
    guard(|| create(get!(Object, domain)?.as_domain()?, name, State::Span(Mutex::default()), out))
}

/// MXProfileCreateTask.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXProfileCreateFrame(
    domain: ProfileHandle, name: *const c_char, out: *mut ProfileHandle,
) -> c_int {
    MXProfileCreateTask(domain, name, out)
}

/// A span in the domain `event`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXProfileCreateEvent(
    name: *const c_char, out: *mut ProfileHandle,
) -> c_int {
    guard(|| create("event", name, State::Span(Mutex::default()), out))
}

/// A counter in a domain. It starts at 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXProfileCreateCounter(
    domain: ProfileHandle, name: *const c_char, out: *mut ProfileHandle,
) -> c_int {
    guard(|| create(get!(Object, domain)?.as_domain()?, name, State::Counter(Mutex::new(0)), out))
}

/// Frees a domain, a span or a counter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXProfileDestroyHandle(handle: ProfileHandle) -> c_int {
    free::<Object>(handle)
}

/// Opens a span.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXProfileDurationStart(handle: ProfileHandle) -> c_int {
    guard(|| get!(Object, handle)?.as_span().map(|start| *lock(start) = Some(Instant::now())))
}

/// Closes a span, if it is open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXProfileDurationStop(handle: ProfileHandle) -> c_int {
    guard(|| {
        let span = get!(Object, handle)?;
        let start = lock(span.as_span()?).take();
        start.into_iter().for_each(|start| profiler::span(&span.domain, &span.name, start));
        Ok(())
    })
}

/// Sets a counter to `value`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXProfileSetCounter(handle: ProfileHandle, value: u64) -> c_int {
    guard(|| get!(Object, handle)?.count(|_| value as i64))
}

/// Adds `value`, which may be negative, to a counter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXProfileAdjustCounter(handle: ProfileHandle, value: i64) -> c_int {
    guard(|| get!(Object, handle)?.count(|old| old.wrapping_add(value)))
}

/// Marks this moment in a domain. `scope` is "global", "process", "thread", "task" or "marker".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXProfileSetMarker(
    domain: ProfileHandle, name: *const c_char, scope: *const c_char,
) -> c_int {
    guard(|| {
        let reach = match text!(scope)? {
            "global" => Reach::Everything,
            "process" => Reach::Track,
            "thread" | "task" | "marker" => Reach::Lane,
            other => bail!("scope '{other}' must be global, process, thread, task or marker"),
        };
        profiler::marker(get!(Object, domain)?.as_domain()?, text!(name)?, reach);
        Ok(())
    })
}
