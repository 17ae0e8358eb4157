//! Sets NCCL up, between the GPUs of this process or between workers. Where it is not available,
//! the stores warn once and copy instead.

use std::collections::BTreeMap;
use std::sync::Mutex;

use base::sync::lock;
use base::{Device, Error, Result, env, err};
use engine::gpu::nccl::{Communicator, UniqueId};
use engine::gpu::{self, Gpu};
use engine::mpi::Mpi;
use engine::{gate, library};
use tensor::{Tensor, Value};

use super::collective::{self, Ring};

/// The array and its GPU, if it is of the kind that NCCL sums.
pub fn accepts(value: &Value) -> Option<(&Tensor, &'static Gpu)> {
    let tensor = value.as_dense().filter(|it| it.dtype().is_float() && it.count() > 0)?;
    let Device::Gpu(id) = tensor.device() else { return None };
    Some((tensor, gpu::get(id).ok().filter(|_| env::flag("MXRS_USE_NCCL", true))?))
}

/// Sums this process's arrays on the GPU of the first. Returns `None` if NCCL cannot, and the
/// caller must then sum them.
pub fn sum(values: &[Value]) -> Result<Option<Value>> {
    static GROUPS: Mutex<BTreeMap<Vec<usize>, Option<Vec<Communicator>>>> =
        Mutex::new(BTreeMap::new());

    // NCCL takes one array from each device.
    let mut by_device: Vec<(&Gpu, Vec<Value>)> = Vec::new();
    for value in values {
        let Some((_, gpu)) = accepts(value).filter(|_| value.ty() == values[0].ty()) else {
            return Ok(None);
        };
        let value = value.cast(value.dtype().widened())?;
        match by_device.iter_mut().find(|(known, _)| known.ordinal == gpu.ordinal) {
            Some((_, terms)) => terms.push(value.on(terms[0].context())?),
            None => by_device.push((gpu, vec![value])),
        }
    }
    let term = |(_, terms): &(_, Vec<Value>)| match &terms[..] {
        [only] => only.to_dense(),
        several => Value::sum(several)?.to_dense(),
    };
    let terms = by_device.iter().map(term).collect::<Result<Vec<_>>>()?;
    let gpus: Vec<_> = by_device.iter().map(|(gpu, _)| *gpu).collect();
    let mut groups = lock(&GROUPS);
    let members = groups
        .entry(gpus.iter().map(|gpu| gpu.id).collect())
        .or_insert_with(|| or_warn(Communicator::among(&gpus), "the GPUs copy their gradients"));
    let sum = members.as_mut().map(|members| collective::reduced(&terms, members)).transpose()?;
    sum.map(|sum| Value::from(sum).cast(values[0].dtype())).transpose()
}

/// Connects the workers' GPUs. Every worker must call it. Either all of them get a ring, or none
/// does.
pub fn connect(mpi: &mut Mpi, gpu: &'static Gpu) -> Result<Option<Ring>> {
    let venue = match mpi.rank {
        0 => UniqueId::new(),
        _ => library::NCCL.load().map(|()| UniqueId([0; _])),
    };
    let ring = match unanimous(mpi, venue)? {
        Ok(mut venue) => {
            let of_first = mpi.broadcast(0, venue.0.into())?;
            venue.0.copy_from_slice(&of_first);
            let own = gate::outside(|| Communicator::join(gpu, venue, mpi.rank, mpi.size));
            let ring = own.and_then(|own| Ring::new(own, mpi.patience));
            unanimous(mpi, ring)?
        }
        Err(error) => Err(error),
    };
    Ok(if mpi.rank == 0 { or_warn(ring, "gradients travel through the host") } else { ring.ok() })
}

/// Returns this worker's own outcome if every worker succeeded, and otherwise the error of the
/// first that failed.
fn unanimous<T>(mpi: &mut Mpi, own: Result<T>) -> Result<Result<T>> {
    let failure = own.as_ref().err().map_or("", |error| error.message());
    let all = mpi.gather_uneven(failure.into())?;
    Ok(match all.iter().position(|failure| !failure.is_empty()) {
        Some(worker) => Err(err!("in worker {worker}, {}", String::from_utf8_lossy(&all[worker]))),
        None => own,
    })
}

fn or_warn<T>(outcome: Result<T>, consequence: &str) -> Option<T> {
    let warn = |error: &Error| {
        env::warn(format_args!("{consequence}, without NCCL: {}", error.message()));
    };
    outcome.inspect_err(warn).ok()
}
