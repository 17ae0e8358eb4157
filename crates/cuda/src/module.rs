//! Compiled kernels on a device, and launching them.

use std::ffi::{CStr, c_void};
use std::ptr;
use std::sync::Arc;

use base::{DType, Result, ensure};
use cudarc::driver::sys;
use engine::gpu::{Gpu, Stream, check, query};
use engine::{Address, library, nvidia};
use once_cell::sync::Lazy;

use super::capture;
use super::nvrtc::HOPPER;

/// The threads of every block.
pub const THREADS: usize = 256;

/// A kernel over no more elements takes about as long as its start.
const SHORT: usize = 1 << 20;

pub struct Module {
    gpu: &'static Gpu,
    handle: Address,
}

impl Drop for Module {
    fn drop(&mut self) {
        if self.gpu.synchronize().is_ok() {
            // SAFETY: no function of the module is left, and its queued launches have finished.
            unsafe { nvidia!(sys::cuModuleUnload(self.handle as sys::CUmodule)) };
        }
    }
}

#[derive(Clone)]
pub struct Function {
    module: Arc<Module>,
    handle: Address,
    overlaps: bool,
}

#[derive(Clone, Copy)]
pub struct Grid {
    pub blocks: [usize; 2],
    pub threads: [usize; 2],
}

impl Grid {
    /// For a kernel that loops over `count` items with `FOR_EACH`.
    pub fn covering(count: usize) -> Self {
        Self { blocks: [count.div_ceil(THREADS).clamp(1, 1 << 20), 1], threads: [THREADS, 1] }
    }

    pub fn shape(self) -> Result<Shape> {
        ensure!(self.blocks[0] <= i32::MAX as usize, "the array is too large for one GPU kernel");
        let [blocks, threads] = [self.blocks, self.threads].map(|[x, y]| [x as u32, y as u32, 1]);
        Ok(Shape { blocks, threads, shared_bytes: 0 })
    }
}

/// The type's name in `prelude.cuh`.
pub fn type_name(dtype: DType) -> &'static str {
    if dtype == DType::Bool { "boolean" } else { dtype.name() }
}

/// The integer type for offsets up to `extent`. The narrow one leaves room to step past the end.
pub fn index_type(extent: usize) -> &'static str {
    if index_bytes(extent) == 4 { "int32" } else { "int64" }
}

pub fn index_bytes(extent: usize) -> usize {
    if extent < 1 << 30 { 4 } else { 8 }
}

impl Module {
    /// The image must be NVRTC's output.
    pub fn load(gpu: &'static Gpu, image: &[u8]) -> Result<Arc<Self>> {
        gpu.bind()?;
        // SAFETY: NVRTC's images say how long they are, or end in a NUL.
        let load =
            |module| unsafe { nvidia!(sys::cuModuleLoadData(module, image.as_ptr().cast())) };
        let handle = gpu.making_room(|| query(ptr::null_mut(), "load a kernel", load))?;
        Ok(Arc::new(Self { gpu, handle: handle as Address }))
    }

    /// It leaves the device current.
    pub fn function(self: Arc<Self>, name: &CStr) -> Result<Function> {
        self.gpu.bind()?;
        // SAFETY: the module is loaded, and the name is a C string.
        let find = |function| unsafe {
            nvidia!(sys::cuModuleGetFunction(function, self.handle as sys::CUmodule, name.as_ptr()))
        };
        let handle = query(ptr::null_mut(), "find a kernel", find)?;
        Ok(Function { handle: handle as Address, module: self, overlaps: false })
    }
}

/// A launch in the driver's own terms.
#[derive(Clone, Copy)]
pub struct Shape {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    pub shared_bytes: u32,
}

impl Function {
    /// Lets it start before the kernel before it has ended. It must call `await_earlier_kernels`.
    pub fn overlapping(self) -> Self {
        // Older drivers cannot capture such a launch.
        static IS_RECENT: Lazy<bool> = Lazy::new(|| library::driver_version() >= Some((12, 3)));
        let overlaps = self.module.gpu.architecture >= HOPPER && *IS_RECENT;
        Self { overlaps, ..self }
    }

    /// The same if it has few elements. One with many would suffer from keeping the division of on-chip
    /// memory that the kernel before it chose.
    pub fn overlapping_if_short(self, elements: usize) -> Self {
        if elements <= SHORT { self.overlapping() } else { self }
    }

    /// How many of its blocks one multiprocessor runs at a time.
    pub fn resident_blocks(&self) -> Result<usize> {
        self.module.gpu.bind()?;
        // SAFETY: the function is loaded, and `query` passes a valid pointer.
        let ask = |blocks| unsafe {
            nvidia!(sys::cuOccupancyMaxActiveBlocksPerMultiprocessor(
                blocks,
                self.handle as _,
                THREADS as _,
                0,
            ))
        };
        Ok(query(0, "size a kernel's grid", ask)? as usize)
    }

    /// Queues one of our kernels, whose arguments are all eight bytes wide.
    ///
    /// # Safety
    /// As for [`launch_in`](Self::launch_in).
    pub unsafe fn launch(&self, grid: Grid, words: &[u64]) -> Result<()> {
        // SAFETY: the contract is this function's own.
        unsafe { self.launch_in(grid.shape()?, bytemuck::cast_slice(words)) }
    }

    /// The same, for a kernel that loops over `items` and takes only addresses and sizes.
    ///
    /// # Safety
    /// As for [`launch_in`](Self::launch_in).
    pub unsafe fn launch_over(&self, items: usize, arguments: &[usize]) -> Result<()> {
        // SAFETY: the contract is this function's own.
        unsafe { self.launch(Grid::covering(items), bytemuck::cast_slice(arguments)) }
    }

    /// The same, for a kernel that has exactly so many blocks.
    ///
    /// # Safety
    /// As for [`launch_in`](Self::launch_in).
    pub unsafe fn launch_blocks(&self, blocks: usize, arguments: &[usize]) -> Result<()> {
        let grid = Grid { blocks: [blocks, 1], threads: [THREADS, 1] };
        // SAFETY: the contract is this function's own.
        unsafe { self.launch(grid, bytemuck::cast_slice(arguments)) }
    }

    /// Queues the kernel on the device's stream.
    ///
    /// # Safety
    /// `arguments` must be its own, laid out as a struct, and the device must be current.
    pub unsafe fn launch_in(&self, shape: Shape, arguments: &[u8]) -> Result<()> {
        // SAFETY: the contract is this function's own.
        unsafe { self.launch_on(capture::stream(self.module.gpu), shape, arguments) }
    }

    /// # Safety
    /// As for [`launch_in`](Self::launch_in).
    pub unsafe fn launch_on(&self, stream: &Stream, shape: Shape, arguments: &[u8]) -> Result<()> {
        /// The markers of the driver's `extra` list, which takes all the arguments as one block.
        const BUFFER: usize = 1;
        const BUFFER_SIZE: usize = 2;
        let size = arguments.len();
        let mut extra =
            [BUFFER, arguments.as_ptr() as usize, BUFFER_SIZE, ptr::from_ref(&size) as usize, 0];
        // SAFETY: the contract is this function's own.
        unsafe { self.queue(stream, shape, ptr::null_mut(), extra.as_mut_ptr().cast()) }
    }

    /// Queues a kernel with its arguments apart. One may then need more than a word's alignment.
    ///
    /// # Safety
    /// As for [`launch_in`](Self::launch_in).
    pub unsafe fn launch_with<const N: usize>(
        &self, shape: Shape, arguments: &[&[u64]; N],
    ) -> Result<()> {
        let (stream, mut list) = (capture::stream(self.module.gpu), arguments.map(<[u64]>::as_ptr));
        // SAFETY: the contract is this function's own.
        unsafe { self.queue(stream, shape, list.as_mut_ptr().cast(), ptr::null_mut()) }
    }

    /// # Safety
    /// As for the driver's `cuLaunchKernelEx`, which copies the arguments before it returns.
    unsafe fn queue(
        &self, stream: &Stream, shape: Shape, list: *mut *mut c_void, extra: *mut *mut c_void,
    ) -> Result<()> {
        let Shape { blocks, threads, shared_bytes } = shape;
        let (gpu, function) = (self.module.gpu, self.handle as _);
        let mut overlap = sys::CUlaunchAttribute {
            id: sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
            pad: [0; 4],
            value: sys::CUlaunchAttributeValue { programmaticStreamSerializationAllowed: 1 },
        };
        #[rustfmt::skip]
        let config = sys::CUlaunchConfig {
            gridDimX: blocks[0], gridDimY: blocks[1], gridDimZ: blocks[2],
            blockDimX: threads[0], blockDimY: threads[1], blockDimZ: threads[2],
            sharedMemBytes: shared_bytes, hStream: stream.raw(),
            attrs: &mut overlap, numAttrs: self.overlaps.into(),
        };
        // SAFETY: the contract is this function's own.
        gpu.making_room(|| unsafe {
            // A kernel must ask for what goes beyond 48 KB, counting its static shared memory.
            if shared_bytes > 0 {
                let limit =
                    sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
                let status = nvidia!(sys::cuFuncSetAttribute(function, limit, shared_bytes as i32));
                check(status, "give a kernel that much shared memory")?;
            }
            check(nvidia!(sys::cuLaunchKernelEx(&config, function, list, extra)), "launch a kernel")
        })
    }
}
