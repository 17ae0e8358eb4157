//! Setting up and running the profiler, and reading its totals. mxrs has no server processes, so
//! `profile_process` must be 0, the worker, and `kvstore` is ignored and may be NULL.

use std::ptr::null_mut;
use std::time::Duration;

use base::ResultExt;
use engine::profiler::{self, Format, Order, Settings, Subject};
use ops::{Params, choices, params};

use super::KVStoreHandle;
use crate::capi::boundary::*;

choices! {
    enum Process { Server = "server", Worker = "worker" }
}

params! {
    struct Configuration {
        profile_all: bool = false,
        profile_symbolic: bool = true,
        profile_imperative: bool = true,
        profile_memory: bool = true,
        profile_api: bool = true,
        filename: String = "profile.json".into(),
        continuous_dump: bool = true,
        dump_period: f32 = 1.0,
        aggregate_stats: bool = false,
        profile_process: Process = Process::Worker,
    }
}

fn require_worker(process: c_int) -> Result<()> {
    ensure!(process == 0, "only the worker can be profiled: mxrs has no server processes");
    Ok(())
}

impl Configuration {
    fn settings(self) -> Result<Settings> {
        require_worker((self.profile_process == Process::Server).into())?;
        let subjects = [
            (Subject::Symbolic, self.profile_symbolic),
            (Subject::Imperative, self.profile_imperative),
            (Subject::Memory, self.profile_memory),
            (Subject::Calls, self.profile_api),
        ];
        let subjects = subjects.into_iter().filter(|&(_, is_on)| is_on || self.profile_all);
        let period = Duration::try_from_secs_f32(self.dump_period).ok().filter(|it| !it.is_zero());
        ensure!(period.is_some() || !self.continuous_dump, "dump_period must be a positive time");
        Ok(Settings {
            subjects: subjects.map(|(subject, _)| subject).collect(),
            path: std::path::absolute(self.filename).unwrap_or_default(),
            period: period.filter(|_| self.continuous_dump),
            summarizes: self.aggregate_stats,
        })
    }
}

/// Says what to record and where, and starts a new trace. The `keys` are "filename", "profile_all",
/// "profile_symbolic", "profile_imperative", "profile_memory", "profile_api", "aggregate_stats",
/// "continuous_dump" and "dump_period", which is in seconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSetProfilerConfig(
    num_params: c_int, keys: *const *const c_char, vals: *const *const c_char,
) -> c_int {
    MXSetProcessProfilerConfig(num_params, keys, vals, null_mut())
}

/// MXSetProfilerConfig.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSetProcessProfilerConfig(
    num_params: c_int, keys: *const *const c_char, vals: *const *const c_char,
    _kvstore: KVStoreHandle,
) -> c_int {
    guard(|| {
        let configuration = Configuration::parse(&pairs!(keys, vals, num_params)?);
        configuration
            .and_then(Configuration::settings)
            .map(profiler::configure)
            .about(|| "profiler")
    })
}

/// Runs the profiler if `state` is 1, and stops it if 0.
#[unsafe(no_mangle)]
pub extern "C" fn MXSetProfilerState(state: c_int) -> c_int {
    MXSetProcessProfilerState(state, 0, null_mut())
}

/// MXSetProfilerState.
#[unsafe(no_mangle)]
pub extern "C" fn MXSetProcessProfilerState(
    state: c_int, profile_process: c_int, _kvstore: KVStoreHandle,
) -> c_int {
    guard(|| {
        require_worker(profile_process)?;
        choose(state, "state", [false, true]).map(profiler::set_running)
    })
}

/// Pauses a running profiler, or resumes it if `paused` is 0.
#[unsafe(no_mangle)]
pub extern "C" fn MXProfilePause(paused: c_int) -> c_int {
    MXProcessProfilePause(paused, 0, null_mut())
}

/// MXProfilePause.
#[unsafe(no_mangle)]
pub extern "C" fn MXProcessProfilePause(
    paused: c_int, profile_process: c_int, _kvstore: KVStoreHandle,
) -> c_int {
    guard(|| require_worker(profile_process).map(|()| profiler::set_paused(paused != 0)))
}

/// Brings the trace's file up to date. With `finished`, the profiler also stops.
#[unsafe(no_mangle)]
pub extern "C" fn MXDumpProfile(finished: c_int) -> c_int {
    MXDumpProcessProfile(finished, 0, null_mut())
}

/// MXDumpProfile.
#[unsafe(no_mangle)]
pub extern "C" fn MXDumpProcessProfile(
    finished: c_int, profile_process: c_int, _kvstore: KVStoreHandle,
) -> c_int {
    guard(|| require_worker(profile_process).and_then(|()| profiler::dump(finished != 0)))
}

/// The totals as a table, if "aggregate_stats" is set. `reset` then clears them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXAggregateProfileStatsPrint(
    out_str: *mut *const c_char, reset: c_int,
) -> c_int {
    MXAggregateProfileStatsPrintEx(out_str, reset, 0, 0, 0)
}

/// MXAggregateProfileStatsPrint, where `format` is 0 for a table or 1 for JSON. `sort_by` is 0 for
/// the total, 1 the mean, 2 the least, 3 the greatest or 4 the count, and `ascending` puts the
/// smallest first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXAggregateProfileStatsPrintEx(
    out_str: *mut *const c_char, reset: c_int, format: c_int, sort_by: c_int, ascending: c_int,
) -> c_int {
    guard(|| {
        let (out, format) =
            (out!(out_str)?, choose(format, "format", [Format::Table, Format::Json])?);
        let orders = [Order::Total, Order::Mean, Order::Least, Order::Greatest, Order::Count];
        let order = choose(sort_by, "sort_by", orders)?;
        let text = profiler::summarize(format, order, ascending != 0, reset != 0);
        out.give(Scratch::new(Kind::Listing).string(&text))
    })
}

fn choose<T, const N: usize>(code: c_int, name: &str, choices: [T; N]) -> Result<T> {
    let choice = usize::try_from(code).ok().and_then(|code| choices.into_iter().nth(code));
    choice.ok_or_else(|| err!("argument '{name}' must be from 0 to {}, not {code}", N - 1))
}
