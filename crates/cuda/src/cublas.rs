//! Matrix products through cuBLASLt.
//!
//! It is column-major, so it computes the transpose of our result from the factors in reverse order.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use backend::{Epilogue, Operand, Role};
use base::{DType, Result, ensure, err};
use cudarc::cublaslt::sys::{
    self, cublasComputeType_t as Compute, cublasLtMatmulDescAttributes_t as Setting,
    cublasLtMatmulPreferenceAttributes_t as Preference, cublasLtMatrixLayoutAttribute_t as Stack,
    cublasStatus_t, cudaDataType,
};
use engine::gpu::Gpu;
use engine::{Address, library, nvidia};

use super::algorithm::{Algorithm, Library, Problem, Request, Search};
use super::capture;

/// What NVIDIA recommends for recent GPUs.
const WORKSPACE_LIMIT: u64 = 32 << 20;
/// How many of the heuristic's suggestions are timed.
const TIMED: usize = 8;

fn check(status: cublasStatus_t) -> Result<()> {
    ensure!(status == cublasStatus_t::CUBLAS_STATUS_SUCCESS, "cuBLASLt failed: {status:?}");
    Ok(())
}

/// A descriptor, with the function that destroys it.
struct Owned<T>(*mut T, unsafe fn(*mut T) -> cublasStatus_t);

// SAFETY: descriptors are plain host data, and are changed only while the device's turn is held.
unsafe impl<T> Send for Owned<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Owned<T> {}

impl<T> Owned<T> {
    fn new(
        create: impl FnOnce(*mut *mut T) -> cublasStatus_t,
        destroy: unsafe fn(*mut T) -> cublasStatus_t,
    ) -> Result<Self> {
        let mut raw = ptr::null_mut();
        check(create(&mut raw))?;
        Ok(Self(raw, destroy))
    }

    /// # Safety
    /// `V` must be the attribute's type.
    unsafe fn set<A, V>(
        &self, set: unsafe fn(*mut T, A, *const c_void, usize) -> cublasStatus_t, attribute: A,
        value: V,
    ) -> Result<()> {
        // SAFETY: the descriptor is live, and the value is as long as it is said to be.
        check(unsafe { set(self.0, attribute, ptr::from_ref(&value).cast(), size_of::<V>()) })
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the descriptor was created, and is not used again.
        unsafe { self.1(self.0) };
    }
}

pub struct Cublas {
    handle: Owned<sys::cublasLtContext>,
    gpu: &'static Gpu,
}

type Layout = Owned<sys::cublasLtMatrixLayoutOpaque_t>;

struct Matmul {
    cublas: &'static Cublas,
    description: Owned<sys::cublasLtMatmulDescOpaque_t>,
    /// Of our second factor, our first, and the result.
    layouts: [Layout; 3],
    epilogue: Epilogue,
    is_double: bool,
}

type Found = sys::cublasLtMatmulHeuristicResult_t;

struct Suggestion(Arc<Matmul>, Found);

impl Cublas {
    pub fn new(gpu: &'static Gpu) -> Result<Self> {
        library::CUBLASLT.load()?;
        // SAFETY: the library is loaded, and the pointer is valid.
        unsafe {
            Owned::new(
                |it| nvidia!(sys::cublasLtCreate(it)),
                |it| nvidia!(sys::cublasLtDestroy(it)),
            )
            .map(|handle| Self { handle, gpu })
        }
    }

    fn matmul(&'static self, request: Request) -> Result<Matmul> {
        let (Problem { task, alignment, switches, .. }, epilogue) =
            (request.problem, request.epilogue());
        let (dtype, [a, b]) = (task.output.dtype, [&task.inputs[0], &task.inputs[1]]);
        let (compute, scale) = match dtype {
            DType::F64 => (Compute::CUBLAS_COMPUTE_64F, cudaDataType::CUDA_R_64F),
            DType::F32 if switches.tf32 => {
                (Compute::CUBLAS_COMPUTE_32F_FAST_TF32, cudaDataType::CUDA_R_32F)
            }
            _ => (Compute::CUBLAS_COMPUTE_32F, cudaDataType::CUDA_R_32F),
        };
        let shape = [a.ty.shape[0], a.ty.shape[1], b.ty.shape[2]];
        let result = Operand {
            ty: base::Type::new(dtype, &shape),
            strides: base::shape::contiguous_strides(&shape),
        };
        // SAFETY: the library is loaded, every descriptor is live, and each value has the type
        // that cuBLASLt documents for its attribute.
        unsafe {
            let description = Owned::new(
                |d| nvidia!(sys::cublasLtMatmulDescCreate(d, compute, scale)),
                |it| nvidia!(sys::cublasLtMatmulDescDestroy(it)),
            )?;
            let describe = |it, key, value, size| {
                nvidia!(sys::cublasLtMatmulDescSetAttribute(it, key, value, size))
            };
            let [(first, flip_first), (second, flip_second), (result, _)] =
                [layout(b)?, layout(a)?, layout(&result)?];
            description.set(
                describe,
                Setting::CUBLASLT_MATMUL_DESC_TRANSA,
                i32::from(flip_first),
            )?;
            description.set(
                describe,
                Setting::CUBLASLT_MATMUL_DESC_TRANSB,
                i32::from(flip_second),
            )?;
            if epilogue.bias {
                description.set(
                    describe,
                    Setting::CUBLASLT_MATMUL_DESC_EPILOGUE,
                    sys::cublasLtEpilogue_t::CUBLASLT_EPILOGUE_BIAS,
                )?;
                // The heuristic judges the bias by its address, so it is given one as badly aligned.
                description.set(
                    describe,
                    Setting::CUBLASLT_MATMUL_DESC_BIAS_POINTER,
                    256 + *alignment,
                )?;
            }
            let (layouts, is_double) = ([first, second, result], dtype == DType::F64);
            Ok(Matmul { cublas: self, description, layouts, epilogue, is_double })
        }
    }
}

impl Library for Cublas {
    fn version(&self) -> usize {
        // SAFETY: the library is loaded.
        unsafe { nvidia!(sys::cublasLtGetVersion()) }
    }

    unsafe fn suggest(
        &'static self, request: Request, search: Search,
    ) -> Result<Vec<Box<dyn Algorithm>>> {
        let Ok(matmul) = self.matmul(request).map(Arc::new) else { return Ok(Vec::new()) };
        let most = if matches!(search, Search::Several { .. }) { TIMED } else { 1 };
        let found = matmul.suggestions(request.problem, most).unwrap_or_default();
        Ok(found
            .into_iter()
            .map(|found| Box::new(Suggestion(matmul.clone(), found)) as _)
            .collect())
    }

    unsafe fn rebuild(
        &'static self, request: Request, recipe: &[u64], _: Search,
    ) -> Result<Option<Box<dyn Algorithm>>> {
        let (Ok(matmul), Ok(data)) = (self.matmul(request), recipe.try_into()) else {
            return Ok(None);
        };
        let (algo, [first, second, result]) = (sys::cublasLtMatmulAlgo_t { data }, &matmul.layouts);
        // SAFETY: the descriptors are live, and the same version of cuBLASLt may be given an algorithm's
        // bytes again.
        let found = unsafe {
            let mut found = std::mem::zeroed::<Found>();
            #[rustfmt::skip]
            check(nvidia!(sys::cublasLtMatmulAlgoCheck(
                self.handle.0, matmul.description.0, first.0, second.0, result.0, result.0, &algo, &mut found,
            )))?;
            Found { algo, ..found }
        };
        Ok(Some(Box::new(Suggestion(Arc::new(matmul), found))))
    }
}

impl Matmul {
    fn suggestions(&self, problem: &Problem, most: usize) -> Result<Vec<Found>> {
        let (Problem { alignment, workspace_limit, .. }, [first, second, result]) =
            (problem, &self.layouts);
        // SAFETY: every descriptor is live, and each value has the type that cuBLASLt documents for its
        // attribute.
        unsafe {
            let preference = Owned::new(
                |p| nvidia!(sys::cublasLtMatmulPreferenceCreate(p)),
                |it| nvidia!(sys::cublasLtMatmulPreferenceDestroy(it)),
            )?;
            let prefer = |it, key, value, size| {
                nvidia!(sys::cublasLtMatmulPreferenceSetAttribute(it, key, value, size))
            };
            preference.set(
                prefer,
                Preference::CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                WORKSPACE_LIMIT.min(*workspace_limit as u64),
            )?;
            // Partial sums must not be rounded to a half type on the way.
            let in_compute_type =
                sys::cublasLtReductionScheme_t::CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
            preference.set(
                prefer,
                Preference::CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                in_compute_type,
            )?;
            for operand in [
                Preference::CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES,
                Preference::CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
                Preference::CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES,
                Preference::CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES,
            ] {
                preference.set(prefer, operand, *alignment as u32)?;
            }
            let (mut found, mut count) = (vec![std::mem::zeroed::<Found>(); most], 0);
            check(nvidia!(sys::cublasLtMatmulAlgoGetHeuristic(
                self.cublas.handle.0,
                self.description.0,
                first.0,
                second.0,
                result.0,
                result.0,
                preference.0,
                most as i32,
                found.as_mut_ptr(),
                &mut count,
            )))?;
            found.truncate(count as usize);
            Ok(found)
        }
    }
}

/// Describes a stack of matrices as it lies, and says whether that must be transposed to give the
/// transpose of ours.
fn layout(Operand { ty, strides }: &Operand) -> Result<(Layout, bool)> {
    let element = match ty.dtype {
        DType::F32 => cudaDataType::CUDA_R_32F,
        DType::F64 => cudaDataType::CUDA_R_64F,
        DType::F16 => cudaDataType::CUDA_R_16F,
        DType::BF16 => cudaDataType::CUDA_R_16BF,
        other => return Err(err!("cuBLASLt does not multiply {other}")),
    };
    ensure!(
        ty.shape.iter().all(|&size| size <= i32::MAX as usize),
        "the matrices are too large for cuBLASLt"
    );
    let [stack, rows, columns] = [0, 1, 2].map(|axis| (ty.shape[axis], strides[axis] as usize));
    let row_major = (columns.1 == 1 || columns.0 == 1) && (rows.1 >= columns.0 || rows.0 == 1);
    let (inner, outer) = if row_major { (columns, rows) } else { (rows, columns) };
    let leading = if outer.0 == 1 { inner.0 } else { outer.1 };
    // SAFETY: the library is loaded, and each value has its attribute's documented type.
    unsafe {
        let create = |layout| {
            nvidia!(sys::cublasLtMatrixLayoutCreate(
                layout,
                element,
                inner.0 as u64,
                outer.0 as u64,
                leading as i64,
            ))
        };
        let layout = Owned::new(create, |it| nvidia!(sys::cublasLtMatrixLayoutDestroy(it)))?;
        if stack.0 > 1 {
            let set = |it, key, value, size| {
                nvidia!(sys::cublasLtMatrixLayoutSetAttribute(it, key, value, size))
            };
            layout.set(set, Stack::CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, stack.0 as i32)?;
            layout.set(set, Stack::CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, stack.1 as i64)?;
        }
        Ok((layout, !row_major))
    }
}

impl Algorithm for Suggestion {
    fn workspace_bytes(&self) -> usize {
        self.1.workspaceSize
    }

    fn recipe(&self) -> Result<Vec<u64>> {
        Ok(self.1.algo.data.to_vec())
    }

    unsafe fn run(&self, inputs: &[Address], output: Address, workspace: Address) -> Result<()> {
        let Self(matmul, found) = self;
        let residual = matmul.epilogue.position(Role::Residual).map(|input| inputs[input]);
        // A float32 scale is the first half of its word.
        let scale = |value: f64| {
            if matmul.is_double { value.to_bits() } else { (value as f32).to_bits().into() }
        };
        let (alpha, beta) = (scale(1.0), scale(residual.map_or(0.0, |_| 1.0)));
        let ([first, second, result], stream) =
            (&matmul.layouts, capture::stream(matmul.cublas.gpu));
        // SAFETY: by the trait's contract the addresses hold what the layouts describe.
        unsafe {
            if let Some(bias) = matmul.epilogue.position(Role::Bias) {
                let set = |it, key, value, size| {
                    nvidia!(sys::cublasLtMatmulDescSetAttribute(it, key, value, size))
                };
                matmul.description.set(
                    set,
                    Setting::CUBLASLT_MATMUL_DESC_BIAS_POINTER,
                    inputs[bias],
                )?;
            }
            #[rustfmt::skip]
            let status = nvidia!(sys::cublasLtMatmul(
                matmul.cublas.handle.0, matmul.description.0,
                ptr::from_ref(&alpha).cast(), inputs[1] as _, first.0, inputs[0] as _, second.0,
                ptr::from_ref(&beta).cast(), residual.unwrap_or(output) as _, result.0,
                output as _, result.0,
                &found.algo, workspace as _, found.workspaceSize, stream.raw().cast(),
            ));
            check(status)
        }
    }
}
