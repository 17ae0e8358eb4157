//! Sharing arrays with other frameworks, without a copy, through the unversioned DLPack structs.

use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;

use base::shape::{self, Tuple};
use base::{Context, DType, Device, Shape, Type};
use engine::{gate, gpu};
use tensor::Tensor;

use super::{DLManagedTensorHandle, NDArrayHandle};
use crate::capi::boundary::*;
use crate::runtime::NDArray;

/// `DLManagedTensor`, with its nested structs laid flat.
#[derive(Clone, Copy)]
#[repr(C)]
struct Managed {
    data: *mut c_void,
    device_type: c_int,
    device_id: c_int,
    ndim: c_int,
    element: Element,
    shape: *mut i64,
    /// NULL for row-major.
    strides: *mut i64,
    byte_offset: u64,
    manager_ctx: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Managed)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Element {
    code: u8,
    bits: u8,
    lanes: u16,
}

fn element(dtype: DType) -> Element {
    let code = match dtype {
        DType::I8 | DType::I32 | DType::I64 => 0,
        DType::U8 | DType::Bool => 1,
        DType::F16 | DType::F32 | DType::F64 => 2,
        DType::BF16 => 4,
    };
    Element { code, bits: if dtype == DType::Bool { 1 } else { 8 * dtype.size() as u8 }, lanes: 1 }
}

/// An export, with what it keeps alive.
#[repr(C)]
struct Exported {
    managed: Managed,
    _shape: Vec<i64>,
    _tensor: Tensor,
}

/// Exports a dense array without waiting for it. Its memory lives until the tensor's deleter is
/// called.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayToDLPack(
    handle: NDArrayHandle, out_dlpack: *mut DLManagedTensorHandle,
) -> c_int {
    unsafe extern "C" fn delete(managed: *mut Managed) {
        // A consumer may pass a copy of the struct, so the context is what finds the original.
        guard(|| {
            drop(Box::from_raw((*managed).manager_ctx.cast::<Exported>()));
            Ok(())
        });
    }

    guard(|| {
        let (out, tensor) = (out!(out_dlpack)?, get!(NDArray, handle)?.tensor()?);
        let mut shape: Vec<_> = tensor.shape().iter().map(|&size| size as i64).collect();
        let (device_type, device_id) = match tensor.device() {
            Device::Cpu => Context::HOST.codes(),
            Device::Gpu(id) => Context::Gpu(gpu::get(id)?.ordinal as i32).codes(),
        };
        let managed = Managed {
            data: tensor.expose()? as *mut c_void,
            device_type,
            device_id,
            ndim: shape.len() as c_int,
            element: element(tensor.dtype()),
            shape: shape.as_mut_ptr(),
            strides: null_mut(),
            byte_offset: 0,
            manager_ctx: null_mut(),
            deleter: Some(delete),
        };
        let exported =
            Box::into_raw(Box::new(Exported { managed, _shape: shape, _tensor: tensor }));
        (*exported).managed.manager_ctx = exported.cast();
        out.give(exported.cast())
    })
}

/// Calls an import's deleter when its last array is gone.
struct Imported {
    managed: *mut Managed,
    /// Whether the struct is our own copy.
    copied: bool,
}

// SAFETY: DLPack lets any thread call a deleter, and nothing else is done with the pointer.
unsafe impl Send for Imported {}
// SAFETY: as above.
unsafe impl Sync for Imported {}

impl Drop for Imported {
    fn drop(&mut self) {
        // SAFETY: the struct stays valid until its deleter has been called, which happens once.
        unsafe {
            let _copy = self.copied.then(|| Box::from_raw(self.managed));
            if let Some(delete) = (*self.managed).deleter.filter(|_| !SHUT_DOWN.load(Relaxed)) {
                gate::outside(|| delete(self.managed));
            }
        }
    }
}

/// An array over the memory of the row-major tensor `dlpack`. The library calls the tensor's
/// deleter when it is done with it. On failure the tensor is still the caller's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayFromDLPack(
    dlpack: DLManagedTensorHandle, out_handle: *mut NDArrayHandle,
) -> c_int {
    MXNDArrayFromDLPackEx(dlpack, false, out_handle)
}

/// MXNDArrayFromDLPack; with `transient_handle`, the struct itself need not outlive the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayFromDLPackEx(
    dlpack: DLManagedTensorHandle, transient_handle: bool, out_handle: *mut NDArrayHandle,
) -> c_int {
    guard(|| {
        let (out, managed) = (out!(out_handle)?, dlpack.cast::<Managed>());
        let given = *managed.as_ref().ok_or_else(|| err!("argument 'dlpack' is NULL"))?;
        let (ty, context) = (imported_type(&given)?, imported_context(&given)?);
        let address = (given.data as usize).wrapping_add(given.byte_offset as usize);
        let usable = ty.count() == 0 || (address != 0 && address.is_multiple_of(ty.dtype.size()));
        ensure!(usable, "the tensor's data is NULL, or not aligned for {}", ty.dtype);
        let managed = if transient_handle { Box::into_raw(Box::new(given)) } else { managed };
        let owner = Box::new(Imported { managed, copied: transient_handle });
        out.give(new_handle(NDArray::from(Tensor::exposed_at(context, ty, address, owner))))
    })
}

fn imported_context(&Managed { device_type, device_id, .. }: &Managed) -> Result<Context> {
    Ok(match Context::from_codes(device_type, device_id)? {
        Context::Gpu(ordinal) => Context::Gpu(gpu::id_of(ordinal as usize)? as i32),
        context @ (Context::Cpu(_) | Context::Pinned(_)) => context,
        Context::Shared(_) => bail!("the tensor is neither on the host nor on a CUDA device"),
    })
}

unsafe fn imported_type(
    &Managed { ndim, element: given, shape, strides, .. }: &Managed,
) -> Result<Type> {
    /// How later versions of DLPack spell it.
    const BOOL: Element = Element { code: 6, bits: 8, lanes: 1 };
    let dtype = DType::ALL.into_iter().find(|&dtype| element(dtype) == given);
    let dtype = dtype.or((given == BOOL).then_some(DType::Bool));
    let dtype = dtype.ok_or_else(|| err!("no dtype matches the tensor's {given:?}"))?;
    let sizes = list!(shape, ndim)?
        .iter()
        .map(|&size| to_size(size, "shape"))
        .collect::<Result<Shape>>()?;
    if shape::checked_count(&sizes)? > 0 && !strides.is_null() {
        let (strides, compact) = (list!(strides, ndim)?, shape::contiguous_strides(&sizes));
        let fits = |axis: usize| sizes[axis] == 1 || strides[axis] == compact[axis] as i64;
        ensure!(
            (0..sizes.len()).all(fits),
            "the tensor is not row-major: its strides are {}",
            Tuple(strides)
        );
    }
    Ok(Type { dtype, shape: sizes })
}

/// Calls a tensor's deleter. NULL succeeds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNDArrayCallDLPackDeleter(dlpack: DLManagedTensorHandle) -> c_int {
    guard(|| {
        let managed = dlpack.cast::<Managed>();
        managed
            .as_ref()
            .and_then(|managed| managed.deleter)
            .inspect(|delete| gate::outside(|| delete(managed)));
        Ok(())
    })
}
