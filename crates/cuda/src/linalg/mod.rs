//! The primitives of linear algebra, through cuSOLVER, cuBLAS and cuFFT.

/// Calls the float32 or the float64 form of a routine, and gives its status as a `Result`.
/// Addresses and sizes are cast to whatever the routine takes.
macro_rules! call {
    ($dtype:expr => $module:ident::$single:ident | $double:ident, $($argument:expr),+ $(,)?) => {
        super::Status::check(match $dtype {
            base::DType::F64 => nvidia!($module::$double($($argument as _),+)),
            _ => nvidia!($module::$single($($argument as _),+)),
        })
    };
}

mod factor;
mod fourier;
mod solve;

use std::ffi::CStr;
use std::fmt::Debug;
use std::ptr;

use backend::{Kernel, Launch, Task};
use base::{Device, Result, Type, ensure};
use cudarc::cublas::sys as blas;
use cudarc::cufft::sys as fft;
use cudarc::cusolver::sys as solver;
use engine::{Address, Memory, library, nvidia};
use ir::{Factorization, Linalg};
use once_cell::sync::OnceCell;

use super::module::Function;
use super::{Cuda, embedded};

pub fn kernel(cuda: &'static Cuda, prim: Linalg, task: Task) -> Result<Box<dyn Kernel>> {
    let input = &task.inputs[0].ty;
    Ok(match prim {
        Linalg::Factor(kind) if suits_host(kind, input) => Box::new(OnHost::new(cuda, task)?),
        Linalg::Factor(kind) => Box::new(factor::Factor::new(cuda, kind, input)?),
        Linalg::Solve(triangle) => Box::new(solve::Solve::new(cuda, triangle, &task.output)?),
        Linalg::Fourier { inverse } => Box::new(fourier::Fourier::new(cuda, inverse, input)?),
    })
}

/// cuSOLVER takes these factorisations one matrix at a time, in many short steps that the host waits for.
pub fn suits_host(kind: Factorization, input: &Type) -> bool {
    let elements = input.shape[1] * input.shape[2];
    match kind {
        // It has nothing for these before CUDA 12.6.
        Factorization::Eigen | Factorization::Eigenvalues => true,
        Factorization::Svd => elements <= 256 * 256,
        Factorization::SymmetricEigen => elements <= 64 * 64,
        _ => false,
    }
}

trait Status: Debug + PartialEq + Sized {
    const LIBRARY: &str;
    const SUCCESS: Self;

    fn check(self) -> Result<()> {
        ensure!(self == Self::SUCCESS, "{} failed: {self:?}", Self::LIBRARY);
        Ok(())
    }
}

impl Status for blas::cublasStatus_t {
    const LIBRARY: &str = "cuBLAS";
    const SUCCESS: Self = Self::CUBLAS_STATUS_SUCCESS;
}

impl Status for solver::cusolverStatus_t {
    const LIBRARY: &str = "cuSOLVER";
    const SUCCESS: Self = Self::CUSOLVER_STATUS_SUCCESS;
}

impl Status for fft::cufftResult {
    const LIBRARY: &str = "cuFFT";
    const SUCCESS: Self = Self::CUFFT_SUCCESS;
}

/// A device's handles, which are made at first use and last as long as the process.
#[derive(Default)]
pub struct Handles {
    blas: OnceCell<Address>,
    solver: OnceCell<Address>,
}

impl Cuda {
    fn blas(&self) -> Result<Address> {
        let create = || -> Result<Address> {
            library::CUBLAS.load()?;
            self.gpu.bind()?;
            let mut handle = ptr::null_mut();
            // SAFETY: the library is loaded, the device is current, and the stream never ends.
            unsafe {
                nvidia!(blas::cublasCreate_v2(&mut handle)).check()?;
                nvidia!(blas::cublasSetStream_v2(handle, self.gpu.compute.raw().cast())).check()?;
            }
            Ok(handle as Address)
        };
        self.linalg.blas.get_or_try_init(create).copied()
    }

    fn solver(&self) -> Result<Address> {
        let create = || -> Result<Address> {
            library::CUSOLVER.load()?;
            self.gpu.bind()?;
            let mut handle = ptr::null_mut();
            // SAFETY: the library is loaded, the device is current, and the stream never ends.
            unsafe {
                nvidia!(solver::cusolverDnCreate(&mut handle)).check()?;
                nvidia!(solver::cusolverDnSetStream(handle, self.gpu.compute.raw().cast()))
                    .check()?;
            }
            Ok(handle as Address)
        };
        self.linalg.solver.get_or_try_init(create).copied()
    }

    /// Like `workspace`, for routines that want an address even when they need nothing.
    fn scratch(&self, bytes: usize) -> Result<Memory> {
        Memory::new(Device::Gpu(self.gpu.id), bytes.max(1))
    }
}

/// Matrices that lie one after another on the device.
#[derive(Clone, Copy)]
struct Stack {
    first: Address,
    matrix_bytes: usize,
}

impl Stack {
    fn at(self, index: usize) -> Address {
        self.first + index * self.matrix_bytes
    }
}

/// The kernels of `kernels/linalg.cu`, for one stack's type.
struct Helpers {
    cuda: &'static Cuda,
    batch: usize,
    functions: Vec<(&'static CStr, Function)>,
}

impl Helpers {
    fn new(cuda: &'static Cuda, ty: &Type) -> Result<Self> {
        let size = ty.shape[1] * ty.shape[2];
        ensure!(size <= i32::MAX as usize, "a matrix of {size} elements is too large for the GPU");
        let source = embedded::specialize(embedded::LINALG, ty.dtype, ty.count(), 1);
        let names = [c"list_addresses", c"mark_failures", c"apply_swaps", c"leading_rows"];
        let functions = names.into_iter().map(|name| Ok((name, cuda.function(&source, name)?)));
        Ok(Self { cuda, batch: ty.shape[0], functions: functions.collect::<Result<_>>()? })
    }

    /// # Safety
    /// These must be the kernel's arguments.
    unsafe fn run(&self, name: &CStr, items: usize, arguments: &[usize]) -> Result<()> {
        let (_, function) = self.functions.iter().find(|f| f.0 == name).expect("it is listed");
        // SAFETY: by the contract above.
        unsafe { function.launch_over(items, arguments) }
    }

    /// Whether a batched routine beats a call for each matrix, whose longest side is given.
    fn prefers_batches(&self, side: usize) -> bool {
        self.batch > 1 && side <= (32 * self.batch).min(1024)
    }

    /// Calls `run(the first matrix, how many, a list of their addresses in each stack)` on runs
    /// that are short enough for any batched routine.
    fn in_batches<const N: usize>(
        &self, stacks: [Stack; N], run: impl Fn(usize, usize, [Address; N]) -> Result<()>,
    ) -> Result<()> {
        const LONGEST: usize = 1 << 15;
        let list_bytes = self.batch.min(LONGEST) * size_of::<u64>();
        let memory = self.cuda.scratch(N * list_bytes)?;
        let lists = std::array::from_fn(|at| memory.address() + at * list_bytes);
        (0..self.batch).step_by(LONGEST).try_for_each(|start| {
            let count = LONGEST.min(self.batch - start);
            for (stack, list) in stacks.into_iter().zip(lists) {
                let arguments = [list, stack.at(start), stack.matrix_bytes, count];
                // SAFETY: the list has room for `count` addresses.
                unsafe { self.run(c"list_addresses", count, &arguments)? };
            }
            run(start, count, lists)
        })
    }
}

/// Runs the CPU's kernel on a copy of the one operand, which stalls the stream.
struct OnHost {
    cuda: &'static Cuda,
    kernel: Box<dyn Kernel>,
    bytes: [usize; 2],
}

impl OnHost {
    fn new(cuda: &'static Cuda, task: Task) -> Result<Self> {
        let bytes = [task.inputs[0].ty.bytes(), task.output.bytes()];
        Ok(Self { cuda, kernel: cpu::Cpu::primitive(&task)?, bytes })
    }
}

impl Kernel for OnHost {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let ([input_bytes, output_bytes], gpu) = (self.bytes, self.cuda.gpu);
        let input = Memory::new(Device::Cpu, input_bytes)?;
        let output = Memory::new(Device::Cpu, output_bytes)?;
        let (inputs, outputs) = (&[input.address()], &[output.address()]);
        // SAFETY: the host's blocks are as large as the operands, and each copy is waited for.
        unsafe {
            gpu.compute.copy(input.address(), launch.inputs[0], input_bytes)?;
            gpu.synchronize()?;
            self.kernel.launch(&mut Launch {
                inputs,
                outputs,
                queued: launch.queued,
                ..*launch
            })?;
            gpu.compute.copy(launch.outputs[0], output.address(), output_bytes)?;
        }
        gpu.synchronize()
    }
}
