//! The CPU backend.

mod bisection;
mod conv;
mod copy;
mod factor;
mod fourier;
mod gather;
mod integer;
mod interleaved;
mod keys;
mod lanes;
mod lower;
mod map;
mod matmul;
mod patterns;
mod pool;
mod random;
mod real;
mod resample;
mod rows;
mod sample;
mod scan;
mod scatter;
mod search;
mod segments;
mod selection;
mod slices;
mod solve;
mod sort;
mod tiles;
mod transpose;

use backend::geometry::Geometry;
use backend::{Backend, Job, Kernel, MapTask, Operand, Site, Task};
use base::{DType, Result, Type, bail};
use engine::Address;
use ir::{Accumulator, Composite, Graph, Linalg, Lowered, Pool, Prim, Val};

use self::conv::pack::{FilterFormat, Packed};
use self::conv::{chain, depthwise, direct, filter_grad};
pub use self::segments::spread_segments;
use self::slices::{Body, Io, OnSlices, allocating, body, infallible, require_room_each};

pub struct Cpu;

/// Calls a kernel constructor with the element type that a dtype or an element size stands for.
macro_rules! dispatch {
    ($key:expr, [$($case:pat => $type:ty),+], $module:ident::$function:ident $arguments:tt) => {
        match $key {
            $($case => $module::$function::<$type> $arguments,)+
            other => bail!("the CPU has no kernel for {other}"),
        }
    };
    (float $dtype:expr, $($call:tt)+) => {
        dispatch!($dtype, [DType::F32 => f32, DType::F64 => f64], $($call)+)
    };
    (element $dtype:expr, $module:ident::$function:ident $arguments:tt) => {
        match $dtype {
            #[cfg(target_arch = "x86_64")]
            DType::BF16 => $module::$function::<half::bf16> $arguments,
            dtype => dispatch!(float dtype, $module::$function $arguments),
        }
    };
    (wide $dtype:expr, $($call:tt)+) => {
        dispatch!($dtype, [DType::F32 => f32, DType::F64 => f64, DType::I64 => i64], $($call)+)
    };
    (bytes $dtype:expr, $($call:tt)+) => {
        dispatch!($dtype.size(), [1 => u8, 2 => u16, 4 => u32, 8 => u64], $($call)+)
    };
}

impl Backend for Cpu {
    fn has_kernel(&self, composite: &Composite, operands: &[&Type]) -> bool {
        let x = operands[0];
        match *composite {
            Composite::ArgReduce { axis, .. } => {
                x.dtype == x.dtype.widened() && x.shape[axis] <= search::LONGEST
            }
            Composite::Sample | Composite::SampleGrad => {
                x.dtype == DType::F32 && sample::suits(&x.shape)
            }
            Composite::Search => {
                x.dtype == x.dtype.widened() && x.dtype == operands[1].dtype && x.count() > 0
            }
            Composite::SymmetricEigenvalues => true,
            _ => rows::suits(composite, operands),
        }
    }

    fn attention_block_bytes(&self) -> Option<usize> {
        Some(256 << 10)
    }

    fn absorbs(&self, product: &Site) -> bool {
        matches!(product.prim, Prim::Conv(..)) || lower::is_dense_layer(product)
    }

    fn lower(&self, site: &Site, inputs: &[Val]) -> Option<Val> {
        lower::lower(site, inputs)
    }

    fn fuse_graph(&self, graph: Graph) -> Result<Graph> {
        conv::linking::link(patterns::replace(graph)?)
    }

    fn compile(&'static self, jobs: Vec<Job>) -> Result<Vec<Box<dyn Kernel>>> {
        let compile = |job| match job {
            Job::Map(task) => Ok(Self::map(task)),
            Job::Primitive(task) => Self::primitive(&task),
            Job::Batch(_) | Job::Followed(_) => bail!("internal error: the CPU joins no steps"),
        };
        jobs.into_iter().map(compile).collect()
    }

    fn issue(&self, _: bool, launches: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        launches()
    }

    unsafe fn read_flags(&self, address: Address, flags: &mut [u8]) -> Result<()> {
        // SAFETY: the contract is this function's own.
        unsafe { flags.as_mut_ptr().copy_from(address as *const u8, flags.len()) };
        Ok(())
    }
}

impl Cpu {
    fn map(task: MapTask) -> Box<dyn Kernel> {
        if let Some(layout) = transpose::Layout::new(&task) {
            return layout.kernel();
        }
        if let Some(copy) = copy::RowCopy::new(&task) {
            return Box::new(copy);
        }
        if let Some(tiled) = map::Tiled::new(&task) {
            return Box::new(tiled);
        }
        Box::new(map::Map::new(task))
    }

    pub fn primitive(task: &Task) -> Result<Box<dyn Kernel>> {
        let Task { prim, inputs, output, .. } = task;
        let shape = |input: usize| &inputs[input].ty.shape[..];
        let body = match prim {
            Prim::Check(error) => {
                let error = error.clone();
                body(move |io| if io.input::<u8>(0) == [0] { Err(error.clone()) } else { Ok(()) })
            }
            Prim::Random { stream, draw } if output.dtype == DType::I32 => {
                random::uniform::<i32>(*stream, *draw)
            }
            Prim::Random { stream, draw } => {
                dispatch!(float output.dtype, random::uniform(*stream, *draw))
            }
            Prim::CumSum { reverse } => {
                dispatch!(wide output.dtype, scan::kernel(shape(0), *reverse))
            }
            Prim::ArgSort { descending } => {
                dispatch!(wide inputs[0].ty.dtype, sort::kernel(shape(0)[1], output.shape[1], *descending))
            }
            Prim::Greedy(conflict) => {
                dispatch!(float output.dtype, selection::greedy(shape(1), *conflict))
            }
            Prim::PoolRegions(pool) => {
                dispatch!(float inputs[0].ty.dtype, selection::pool_regions(shape(0), *pool))
            }
            Prim::Gather => dispatch!(bytes output.dtype, gather::kernel(shape(0), shape(1))),
            Prim::Scatter { add: true } => {
                dispatch!(wide output.dtype, scatter::add(&output.shape, shape(0)))
            }
            Prim::Scatter { add: false } => {
                dispatch!(bytes output.dtype, scatter::set(&output.shape, shape(0)))
            }
            Prim::SumSegments => {
                dispatch!(wide output.dtype, segments::sum(shape(0), shape(1)[0], output.shape[0]))
            }
            Prim::Resample => dispatch!(float output.dtype, resample::kernel(shape(0))),
            Prim::Matmul => {
                dispatch!(float output.dtype, matmul::kernel(&inputs[0], &inputs[1]))
            }
            Prim::Composite(composite) => Self::composite(composite, inputs)?,
            Prim::Lowered(operation) => Self::lowered(operation, task)?,
            Prim::ConvFilterGrad(_) => {
                let (geometry, groups) = Geometry::of_convolution(task);
                dispatch!(float output.dtype, filter_grad::kernel(geometry, groups, output.dtype))
            }
            Prim::Pool(Pool::Spread, window) => {
                dispatch!(wide output.dtype, pool::spread(Geometry::new(window, &output.shape, shape(0))))
            }
            Prim::Pool(kind, window) => {
                let geometry = Geometry::new(window, shape(0), &output.shape);
                match inputs[0].ty.dtype {
                    DType::I8 => pool::maximum::<i8>(geometry),
                    DType::U8 => pool::maximum::<u8>(geometry),
                    DType::F16 => pool::half_maximum(geometry, half::f16::INFINITY.to_bits()),
                    DType::BF16 => pool::half_maximum(geometry, half::bf16::INFINITY.to_bits()),
                    dtype => dispatch!(wide dtype, pool::kernel(geometry, *kind)),
                }
            }
            Prim::Linalg(Linalg::Factor(kind)) => factor::kernel(*kind, &inputs[0].ty),
            Prim::Linalg(Linalg::Solve(triangle)) => {
                dispatch!(float output.dtype, solve::kernel(*triangle, &output.shape))
            }
            Prim::Linalg(Linalg::Fourier { inverse }) => {
                dispatch!(float output.dtype, fourier::kernel(shape(0), *inverse))
            }
            other => bail!("internal error: {other} reached the CPU backend"),
        };
        Ok(Box::new(OnSlices::new(task, body)))
    }

    fn composite(composite: &Composite, inputs: &[Operand]) -> Result<Body> {
        let x = &inputs[0].ty;
        Ok(match *composite {
            Composite::ArgReduce { reduction, axis } => {
                dispatch!(wide x.dtype, search::kernel(&base::shape::around(&x.shape, axis), reduction))
            }
            Composite::Search => {
                dispatch!(wide x.dtype, bisection::kernel(x.shape[1], inputs[1].ty.shape[1]))
            }
            Composite::Sample => sample::kernel(&x.shape, &inputs[1].ty.shape, false),
            Composite::SampleGrad => sample::kernel(&x.shape, &inputs[1].ty.shape, true),
            Composite::SymmetricEigenvalues => factor::symmetric_eigenvalues(x),
            _ => rows::kernel(composite, inputs),
        })
    }

    fn lowered(operation: &Lowered, task: &Task) -> Result<Body> {
        let Task { prim, inputs, output, .. } = task;
        let shape = |input: usize| &inputs[input].ty.shape;
        Ok(if let Some(packed) = operation.get() {
            Self::convolution(packed, task)?
        } else if let Some(chain::Chain(links)) = operation.get() {
            dispatch!(element output.dtype, chain::kernel(&inputs[0].ty, links))
        } else if let Some(gradient) = operation.get() {
            rows::gradient(*gradient, inputs)
        } else if let Some(pool::OfSquares(window)) = operation.get() {
            let geometry = Geometry::new(window, shape(0), &output.shape);
            dispatch!(float output.dtype, pool::sum_of_squares(geometry))
        } else if let Some(segments::Spread) = operation.get() {
            dispatch!(wide output.dtype, segments::spread(&output.shape, shape(1)[0]))
        } else if let Some(fourier::OfReal) = operation.get() {
            dispatch!(float output.dtype, fourier::kernel(shape(0), false))
        } else {
            bail!("internal error: {prim} reached the CPU backend")
        })
    }

    fn convolution(packed: &Packed, task: &Task) -> Result<Body> {
        let &Packed { ref conv, accumulator, epilogue, format } = packed;
        let prim = Prim::Conv(conv.clone().into(), accumulator);
        let task = &Task { prim, epilogue, ..task.clone() };
        let (geometry, dtype) = (Geometry::of_convolution(task).0, task.output.dtype);
        Ok(match (accumulator, format) {
            (Accumulator::Int32, _) => integer::kernel(task, format),
            (_, FilterFormat::Panels { width }) if dtype.is_half() => {
                dispatch!(element dtype, direct::kernel(geometry, conv.groups, width, epilogue))
            }
            (_, FilterFormat::Panels { width }) => {
                dispatch!(float dtype, conv::kernel(geometry, conv.groups, width, epilogue))
            }
            (_, FilterFormat::Depthwise) => {
                dispatch!(element dtype, depthwise::forward(geometry, epilogue))
            }
        })
    }
}
