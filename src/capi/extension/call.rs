//! One forward or backward call into an extension: its arrays, and the memory that it asks for.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use base::{Context, DType, Device, Error, StorageType, Type};
use engine::{Access, Memory, Storage, gpu};
use tensor::{Pattern, Sparse, Tensor, Value};

use super::abi::Callee;
use super::generators::Generators;
use super::operator::{Parameters, State};
use super::registration::kind_of;
use crate::capi::api::ShapeLists;
use crate::capi::boundary::*;
use crate::runtime::foreign::deferred;

/// The function to call.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    parameters: &'a Parameters,
    is_forward: bool,
    code: Code<'a>,
}

#[derive(Clone, Copy)]
enum Code<'a> {
    Stateless(Callee),
    Stateful(&'a State),
}

impl<'a> Entry<'a> {
    pub fn new(
        parameters: &'a Parameters, state: Option<&'a State>, device: Device, is_forward: bool,
    ) -> Result<Self> {
        let code = match state {
            Some(state) => Code::Stateful(state),
            None if is_forward => {
                Code::Stateless(parameters.registration.forward.on(device, "Forward")?)
            }
            None => Code::Stateless(parameters.registration.backward.on(device, "Backward")?),
        };
        Ok(Self { parameters, is_forward, code })
    }
}

pub struct Call<'a> {
    pub context: Context,
    pub inputs: &'a [Value],
    pub outputs: &'a [Value],
    pub mutated: &'a [usize],
}

/// Makes a GPU's context current, and returns its stream. The CPU has none.
pub fn bind(context: Context) -> Result<usize> {
    let Device::Gpu(id) = context.device() else { return Ok(0) };
    let gpu = gpu::get(id)?;
    gpu.bind().map(|()| gpu.compute.raw() as usize)
}

impl Call<'_> {
    /// The extension's own failure becomes a deferred error of the outputs.
    pub unsafe fn run(&self, entry: Entry) -> Result<()> {
        let name = entry.parameters.registration.name;
        deferred(self.inputs, self.outputs, || {
            self.run_now(entry).map_err(|error| error.about(name))
        })
    }

    unsafe fn run_now(&self, Entry { parameters, is_forward, code }: Entry) -> Result<()> {
        let [inputs, outputs] = [parts(self.inputs)?, parts(self.outputs)?];
        let mut generators = Generators::take(self.context)?;
        let written = outputs.iter().chain(self.mutated.iter().map(|&input| &inputs[input]));
        let written = written.flatten().flatten().chain(generators.on_gpu());
        let (read, written): (Vec<_>, Vec<_>) =
            (inputs.iter().flatten().flatten().collect(), written.cloned().collect());
        let access = Access::new(
            read.into_iter().map(Tensor::storage),
            written.iter().map(Tensor::storage),
        )?;

        let (i, o) = (Lists::new(self.inputs, &inputs)?, Lists::new(self.outputs, &outputs)?);
        let mut allocator =
            Allocator { context: self.context, outputs: self.outputs, workspace: Vec::new() };
        let (shared, stream) = ((&raw mut allocator).cast(), bind(self.context)?);
        let [host_generators, gpu_generators] = generators.addresses();
        macro_rules! compute {
            ($function:expr, $($first:expr),+) => {
                $function(
                    $($first),+,
                    i.shapes.pointers.as_ptr(), i.shapes.ranks.as_ptr(), i.addresses[0].as_ptr(), i.dtypes.as_ptr(),
                    i.versions.as_ptr(), i.kinds.as_ptr(), i.devices.as_ptr(), self.inputs.len() as c_int,
                    o.shapes.pointers.as_ptr(), o.shapes.ranks.as_ptr(), o.addresses[0].as_ptr(), o.dtypes.as_ptr(),
                    o.versions.as_ptr(), o.kinds.as_ptr(), o.devices.as_ptr(), self.outputs.len() as c_int,
                    allocate::<false>, shared, allocate::<true>, shared, stream, allocate_sparse, shared,
                    i.storage_types.as_ptr(), o.storage_types.as_ptr(),
                    i.addresses[1].as_ptr(), o.addresses[1].as_ptr(), i.addresses[2].as_ptr(), o.addresses[2].as_ptr(),
                    i.lengths[1].as_ptr(), o.lengths[1].as_ptr(), i.lengths[2].as_ptr(), o.lengths[2].as_ptr(),
                    host_generators, gpu_generators,
                )
            };
        }
        let Parameters { registration, keys, values, .. } = parameters;
        let functions = registration.extension.functions;
        let call = || match code {
            Code::Stateless(callee) => {
                compute!(
                    functions._opCallFCompute,
                    callee,
                    keys.as_ptr(),
                    values.as_ptr(),
                    keys.len() as c_int
                )
            }
            Code::Stateful(state) => {
                compute!(functions._opCallFStatefulCompute, is_forward.into(), state.address)
            }
        };
        let what = if is_forward { "run forward" } else { "run backward" };
        let outcome = catch_unwind(AssertUnwindSafe(|| registration.extension.call(what, call)));
        access.note_queued();
        drop(access);
        generators.put_back();
        // The tensors of a sparse output are new, so the access above does not cover them.
        let made = parts_unchecked(self.outputs);
        Access::new([], made.iter().flatten().flatten().map(Tensor::storage))?.note_queued();
        outcome.unwrap_or_else(|panic| {
            Err(*panic.downcast::<Error>().unwrap_or_else(|it| resume_unwind(it)))
        })
    }
}

/// An array's values, indices and row offsets.
type Parts = [Option<Tensor>; 3];

/// Checks that each sparse array's entries lie inside it.
fn parts(arrays: &[Value]) -> Result<Vec<Parts>> {
    let mut sparse = arrays.iter().filter(|array| array.as_dense().is_none());
    sparse.try_for_each(|array| array.sparse().map(drop))?;
    Ok(parts_unchecked(arrays))
}

fn parts_unchecked(arrays: &[Value]) -> Vec<Parts> {
    let split = |array: &Value| match array {
        Value::Dense(tensor) => [Some(tensor.clone()), None, None],
        Value::Sparse(cell) => {
            let Sparse { values, pattern, .. } = cell.get();
            [Some(values), Some(pattern.indices), pattern.offsets]
        }
    };
    arrays.iter().map(split).collect()
}

/// Some arrays as the extension takes them: a list for each property.
struct Lists {
    shapes: ShapeLists<i64>,
    dtypes: Vec<c_int>,
    storage_types: Vec<c_int>,
    versions: Vec<usize>,
    kinds: Vec<*const c_char>,
    devices: Vec<c_int>,
    /// These two have a list for each of the [`Parts`].
    addresses: [Vec<usize>; 3],
    lengths: [Vec<i64>; 3],
}

impl Lists {
    fn new(arrays: &[Value], parts: &[Parts]) -> Result<Self> {
        // It changes with the contents. Contents that can change unseen get a new number each time.
        let version = |array: &Value| match array.stored().stamp() {
            Some([id, version, _]) => (id << 32 ^ version) as usize,
            None => !Storage::next_id() as usize,
        };
        let column = |part: usize| parts.iter().map(move |parts| parts[part].as_ref());
        Ok(Self {
            shapes: ShapeLists::new(arrays.iter().map(Value::shape))?,
            dtypes: arrays.iter().map(|array| array.dtype().code()).collect(),
            storage_types: arrays.iter().map(|array| array.storage_type().code()).collect(),
            versions: arrays.iter().map(version).collect(),
            kinds: arrays.iter().map(|array| kind_of(array.device()).as_ptr()).collect(),
            devices: arrays.iter().map(|array| array.context().codes().1).collect(),
            addresses: [0, 1, 2]
                .map(|part| column(part).map(|it| it.map_or(0, Tensor::address)).collect()),
            lengths: [0, 1, 2]
                .map(|part| column(part).map(|it| it.map_or(0, Tensor::count) as i64).collect()),
        })
    }
}

struct Allocator<'a> {
    context: Context,
    outputs: &'a [Value],
    workspace: Vec<Memory>,
}

/// Runs an extension's request for memory. The extension does not expect a failure, so an error unwinds
/// through it, as MXNet's exception would.
unsafe fn serve<T>(allocator: *mut c_void, request: impl FnOnce(&mut Allocator) -> Result<T>) -> T {
    request(&mut *allocator.cast()).unwrap_or_else(|error| resume_unwind(Box::new(error)))
}

unsafe extern "C-unwind" fn allocate<const ON_GPU: bool>(
    allocator: *mut c_void, size: c_int,
) -> usize {
    serve(allocator, |Allocator { context, workspace, .. }| {
        let device = if ON_GPU { context.device() } else { Device::Cpu };
        ensure!(
            !ON_GPU || device != Device::Cpu,
            "it asked for a GPU's memory in a call on the CPU"
        );
        workspace.push(Memory::new(device, size!(size)?)?);
        Ok(workspace.last().map_or(0, Memory::address))
    })
}

unsafe extern "C-unwind" fn allocate_sparse(
    allocator: *mut c_void, output: c_int, entries: c_int, offsets: c_int,
    values_address: *mut usize, indices_address: *mut usize, offsets_address: *mut usize,
) {
    serve(allocator, |&mut Allocator { context, outputs, .. }| {
        let Some(array @ Value::Sparse(cell)) = outputs.get(size!(output)?) else {
            bail!("it allocated output {output} as a sparse array, which that is not")
        };
        let (ty, storage, entries) = (array.ty().clone(), array.storage_type(), size!(entries)?);
        let vector = |len: usize| Tensor::zeroed(context, Type::new(DType::I64, &[len]));
        let values = Type::new(ty.dtype, &Sparse::values_shape(storage, &ty.shape, entries)?);
        let offsets = (storage == StorageType::Csr).then(|| vector(size!(offsets)?)).transpose()?;
        let (values, indices) = (Tensor::zeroed(context, values)?, vector(entries)?);
        (*values_address, *indices_address) = (values.address(), indices.address());
        offsets.iter().for_each(|offsets| *offsets_address = offsets.address());
        let sparse = Sparse { ty, values, pattern: Pattern::unchecked(indices, offsets) };
        sparse.check_shapes().map(|()| cell.set(sparse))
    })
}
