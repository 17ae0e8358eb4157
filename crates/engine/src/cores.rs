//! The cores that the process may use.
//!
//! Under `OMP_PROC_BIND` an OpenMP runtime binds the host's thread to one place, and the threads
//! that we start would inherit that binding. The runtime still knows all the places of the process.

use std::ffi::c_int;
use std::sync::OnceLock;
use std::thread;

use base::platform::{library, process};

/// The file names of OpenMP runtimes. Python packages carry copies whose names have a suffix.
const RUNTIMES: [&str; 3] = ["/libgomp", "/libomp", "/libiomp"];
const BINDING_VARIABLES: [&str; 4] =
    ["OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"];

/// The number of cores that the process may use, taking a container's quota into account.
pub fn count() -> usize {
    let count = || thread::available_parallelism().map_or(1, usize::from);
    let unbound = || {
        let counter = thread::Builder::new().spawn(move || (unbind(), count()).1);
        counter.ok()?.join().ok()
    };
    places().and_then(|_| unbound()).unwrap_or_else(count)
}

/// Lets the calling thread, which must be one of ours, run on all of the process's cores.
pub fn unbind() {
    places().inspect(|cores| process::allow_cores(cores));
}

/// The cores in all the places of the runtimes that bind threads.
fn places() -> Option<&'static Vec<usize>> {
    static PLACES: OnceLock<Vec<usize>> = OnceLock::new();
    if PLACES.get().is_none()
        && BINDING_VARIABLES.iter().any(|name| std::env::var_os(name).is_some())
    {
        let mut runtimes = library::loaded_paths();
        runtimes.retain(|path| RUNTIMES.iter().any(|name| path.contains(name)));
        let cores = runtimes.iter().filter_map(|path| cores_of(path)).flatten();
        let cores: Vec<_> = cores.filter_map(|core| core.try_into().ok()).collect();
        return (!cores.is_empty()).then(|| PLACES.get_or_init(|| cores));
    }
    PLACES.get()
}

fn cores_of(runtime: &str) -> Option<Vec<c_int>> {
    let runtime = library::loaded(runtime.as_ref())?;
    // SAFETY: these are OpenMP's prototypes, and each list has the length that the runtime gives
    // for it.
    unsafe {
        let count = runtime.get::<extern "C" fn() -> c_int>(b"omp_get_num_places").ok()?;
        let size = runtime.get::<extern "C" fn(c_int) -> c_int>(b"omp_get_place_num_procs").ok()?;
        let list =
            runtime.get::<extern "C" fn(c_int, *mut c_int)>(b"omp_get_place_proc_ids").ok()?;
        let of_place = |place| {
            let mut cores = vec![0; size(place).try_into().unwrap_or(0)];
            list(place, cores.as_mut_ptr());
            cores
        };
        Some((0..count()).flat_map(of_place).collect())
    }
}
