//! The cores that the process may use.
//!
//! Under `OMP_PROC_BIND` an OpenMP runtime binds the host's thread to one place, and the threads
//! that we start would inherit that binding. The runtime still knows all the places of the process.

use std::ffi::c_int;
use std::sync::OnceLock;
use std::thread;

use libc::cpu_set_t;
use libloading::os::unix::{Library, RTLD_LAZY};

use super::library::mapped_files;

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
    // SAFETY: the set is as large as it is said to be. If it is refused, the thread stays as it is.
    places().inspect(|&set| _ = unsafe { libc::sched_setaffinity(0, size_of::<cpu_set_t>(), set) });
}

/// The cores in all the places of the runtimes that bind threads.
fn places() -> Option<&'static cpu_set_t> {
    static PLACES: OnceLock<cpu_set_t> = OnceLock::new();
    if PLACES.get().is_none()
        && BINDING_VARIABLES.iter().any(|name| std::env::var_os(name).is_some())
    {
        let mut runtimes = mapped_files();
        runtimes.retain(|path| RUNTIMES.iter().any(|name| path.contains(name)));
        runtimes.dedup();
        let cores: Vec<_> = runtimes.iter().filter_map(|path| cores_of(path)).flatten().collect();
        // SAFETY: a set is plain bits, and each number is within it.
        let set = || unsafe {
            let mut set = std::mem::zeroed();
            let known = cores.iter().filter(|core| (0..libc::CPU_SETSIZE).contains(core));
            known.for_each(|&core| libc::CPU_SET(core as usize, &mut set));
            set
        };
        return (!cores.is_empty()).then(|| PLACES.get_or_init(set));
    }
    PLACES.get()
}

fn cores_of(runtime: &str) -> Option<Vec<c_int>> {
    // SAFETY: the library is open already, these are OpenMP's prototypes, and each list has the
    // length that the runtime gives for it.
    unsafe {
        let runtime = Library::open(Some(runtime), RTLD_LAZY | libc::RTLD_NOLOAD).ok()?;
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
