//! Kernels that a program brings as CUDA C++. What they do on the device is their own affair.

use std::ffi::CString;
use std::sync::Arc;

use base::cache::Cache;
use base::{DType, Device, Result, ResultExt, ensure, err};
use engine::{Access, Tensor, gpu, profiler};

use super::module::Module;
pub use super::module::Shape;
pub use super::nvrtc::Source;
use super::nvrtc::{self, Compiled};

pub struct UserModule {
    source: Source,
    /// By architecture.
    compiled: Cache<u32, Arc<Compiled>>,
    /// By GPU.
    loaded: Cache<usize, Arc<Module>>,
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub dtype: DType,
    pub is_array: bool,
    pub is_const: bool,
}

pub enum Argument<'a> {
    Array(Tensor),
    /// In the parameter's dtype.
    Number(&'a [u8]),
}

pub struct UserKernel {
    module: Arc<UserModule>,
    name: CString,
    pub parameters: Vec<Parameter>,
}

impl UserModule {
    /// It is compiled at once, so that a mistake in it is an error here.
    pub fn new(source: Source) -> Result<Self> {
        let module = Self { source, compiled: Cache::new(8), loaded: Cache::new(64) };
        let architecture = gpu::get(0).map_or(nvrtc::ANY_GPU, |gpu| gpu.architecture);
        module.compiled(architecture).map(|_| module)
    }

    fn compiled(&self, architecture: u32) -> Result<Arc<Compiled>> {
        let compile = || nvrtc::compile(&self.source, architecture).map(Arc::new);
        self.compiled.get_or_make(&architecture, compile)
    }

    pub fn kernel(self: &Arc<Self>, name: CString, parameters: Vec<Parameter>) -> UserKernel {
        UserKernel { module: self.clone(), name, parameters }
    }
}

impl UserKernel {
    /// Queues the kernel, with an argument for each parameter.
    ///
    /// # Safety
    /// The kernel must keep within its arrays, and write only those that are not const.
    pub unsafe fn launch(&self, id: usize, arguments: &[Argument], shape: Shape) -> Result<()> {
        let launch = || {
            let (gpu, UserModule { source, loaded, .. }) = (gpu::get(id)?, &*self.module);
            let bytes = self.pack(id, arguments)?;
            let compiled = self.module.compiled(gpu.architecture)?;
            let module = loaded.get_or_make(&id, || Module::load(gpu, &compiled.image))?;
            let export = source.exports.iter().position(|export| *export == self.name);
            let name = export.map_or(&self.name, |at| &compiled.names[at]);
            let function = gpu.making_room(|| module.clone().function(name)).map_err(|_| {
                err!(
                    "the module has no such kernel: declare it extern \"C\", or list it in exports"
                )
            })?;
            let arrays = |is_const: bool| {
                arguments.iter().zip(&self.parameters).filter_map(move |(it, parameter)| match it {
                    Argument::Array(array) if parameter.is_const == is_const => {
                        Some(array.storage())
                    }
                    _ => None,
                })
            };
            let access = Access::new(arrays(true), arrays(false))?;
            if access.inherit_faults() {
                return Ok(());
            }
            // SAFETY: by the contract above, and the driver checks the size of the arguments.
            let launch = || unsafe { function.launch_in(shape, &bytes) };
            profiler::kernel(Device::Gpu(id), "CudaKernel", launch)
                .inspect(|()| access.note_queued())
        };
        launch().about(|| format!("kernel '{}'", self.name.to_string_lossy()))
    }

    /// The arguments as a C struct holds them.
    fn pack(&self, id: usize, arguments: &[Argument]) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for (position, (argument, parameter)) in arguments.iter().zip(&self.parameters).enumerate()
        {
            let address;
            let field = match argument {
                Argument::Number(number) => number,
                Argument::Array(array) => {
                    let (dtype, wanted) = (array.dtype(), parameter.dtype);
                    ensure!(
                        dtype == wanted && array.device() == Device::Gpu(id),
                        "argument {position} must be {wanted} on gpu({id}), not {dtype} on {}",
                        array.context()
                    );
                    array.storage().allocate()?;
                    address = array.address().to_ne_bytes();
                    &address[..]
                }
            };
            bytes.resize(bytes.len().next_multiple_of(field.len()), 0);
            bytes.extend_from_slice(field);
        }
        Ok(bytes)
    }
}
