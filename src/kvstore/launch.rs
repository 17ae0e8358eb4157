//! Learns from the environment how this process was launched, and connects it to the others.

use std::time::Duration;

use base::{Result, ensure, env};
use engine::mpi::Mpi;

const OPEN_MPI: &[&str] = &["libmpi.so.40"];
const MPICH: &[&str] = &["libmpich.so.12", "libmpi.so.12"];
const EITHER: &[&str] = &[OPEN_MPI[0], MPICH[0], MPICH[1]];

/// The variable in which each launcher gives the number of workers, and the libraries that suit it.
const LAUNCHERS: [(&str, &[&str]); 3] =
    [("OMPI_COMM_WORLD_SIZE", OPEN_MPI), ("PMI_SIZE", MPICH), ("SLURM_STEP_NUM_TASKS", EITHER)];

const HOW: &str = "start the workers with `mpirun -n N PROGRAM` or `srun --mpi=pmix PROGRAM`";

/// What MXNet's own launcher has told this process to be.
pub fn role() -> String {
    env::get("DMLC_ROLE").unwrap_or_else(|| "worker".into())
}

/// Connects to the other workers, or returns `None` for a process that was launched alone. A worker
/// that cannot connect fails rather than going on alone.
pub fn connect() -> Result<Option<Mpi>> {
    if role() != "worker" {
        return Ok(None);
    }
    let launched = LAUNCHERS.iter().find_map(|&(name, files)| Some((env::get(name)?, files)));
    let (workers, files) = launched.unwrap_or((1, EITHER));
    let wanted = env::get("DMLC_NUM_WORKER").unwrap_or(workers);
    ensure!(
        wanted == workers,
        "DMLC_NUM_WORKER is {wanted}, but mxrs has no parameter servers: {HOW}"
    );
    if workers <= 1 {
        return Ok(None);
    }
    let chosen = env::get::<String>("MXRS_MPI_LIBRARY").filter(|path| !path.is_empty());
    let files = chosen.map_or_else(|| files.iter().map(|&it| it.into()).collect(), |it| vec![it]);
    let seconds = env::within("MXRS_KVSTORE_TIMEOUT", 1800, 1..=1 << 30)?;
    let mpi = Mpi::connect(&files, Duration::from_secs(seconds as u64))?;
    ensure!(
        mpi.size == workers,
        "{workers} workers were launched, but MPI sees {}: set MXRS_MPI_LIBRARY to the launcher's \
         own library, and {HOW}",
        mpi.size
    );
    Ok(Some(mpi))
}
