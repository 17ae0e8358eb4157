//! The C functions of the library that the frontend has loaded.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use pyo3::prelude::*;

use crate::interpreter::{List, Object, call_with, int, without_gil};
use crate::references::{Kept, keep};

pub type Handle = *mut c_void;
pub type Shape = List<i64>;
type Strings = *const *const c_char;

macro_rules! functions {
    ($($name:ident($($argument:ty),*);)*) => {
        #[allow(non_snake_case)]
        pub struct Library {
            $(pub $name: unsafe extern "C" fn($($argument),*) -> c_int,)*
            /// The class `ctypes.c_void_p`.
            pub handle_class: Kept,
            check_call: Kept,
        }

        impl Library {
            fn new(library: &Object) -> PyResult<Self> {
                Ok(Self {
                    $($name: {
                        type Function = unsafe extern "C" fn($($argument),*) -> c_int;
                        let address = library.call_method1("address", (stringify!($name),))?;
                        let address = address.extract::<std::num::NonZeroUsize>()?.get();
                        // SAFETY: It is the function of that name, which c_api.h declares so.
                        unsafe { std::mem::transmute::<usize, Function>(address) }
                    },)*
                    handle_class: keep(library.getattr("handle_class")?),
                    check_call: keep(library.getattr("check_call")?),
                })
            }
        }
    };
}

functions! {
    MXImperativeInvokeEx(
        Handle, c_int, *const Handle, *mut c_int, *mut *mut Handle, c_int, Strings, Strings,
        *mut *const c_int
    );
    MXInvokeCachedOpEx(
        Handle, c_int, *const Handle, *mut c_int, *mut *mut Handle, *mut *const c_int
    );
    MXNDArrayAt64(Handle, i64, *mut Handle);
    MXNDArrayCreateEx64(*const i64, c_int, c_int, c_int, c_int, c_int, *mut Handle);
    MXNDArrayFree(Handle);
    MXNDArrayGetContext(Handle, *mut c_int, *mut c_int);
    MXNDArrayGetDType(Handle, *mut c_int);
    MXNDArrayGetGradState(Handle, *mut c_int);
    MXNDArrayGetShapeEx64(Handle, *mut c_int, *mut *const i64);
    MXNDArrayGetStorageType(Handle, *mut c_int);
    MXNDArrayReshape64(Handle, c_int, *const i64, bool, *mut Handle);
    MXNDArraySetGradState(Handle, c_int);
    MXNDArraySlice64(Handle, i64, i64, *mut Handle);
    MXNDArraySyncCopyToCPU(Handle, *mut c_void, usize);
    MXNDArrayWaitAll();
}

static LIBRARY: OnceLock<Library> = OnceLock::new();

/// Returns false if a library is connected already.
pub fn connect(library: &Object) -> PyResult<bool> {
    Ok(LIBRARY.get().is_none() && LIBRARY.set(Library::new(library)?).is_ok())
}

pub fn library() -> &'static Library {
    LIBRARY.get().expect("`connect` comes before anything else")
}

/// A call of the library has failed, and the thread's last error says why.
pub struct Failed;

pub fn check(status: c_int) -> Result<(), Failed> {
    if status == 0 { Ok(()) } else { Err(Failed) }
}

/// Makes calls of the library without the GIL. If one fails, the frontend raises its exception.
#[inline]
pub fn run<T>(py: Python, calls: impl FnOnce(&Library) -> Result<T, Failed>) -> PyResult<T> {
    let library = library();
    without_gil(py, || calls(library)).map_err(|Failed| {
        call_with(library.check_call.bind(py), &[&int(py, -1)])
            .expect_err("`check_call` raises for any status but 0")
    })
}

/// A handle that no Python object has taken yet. Dropping it frees it.
pub struct Owned(Handle);

impl Owned {
    /// # Safety
    /// The library has just made the handle, and nothing else will free it.
    pub unsafe fn new(handle: Handle) -> Self {
        Self(handle)
    }

    pub fn handle(&self) -> Handle {
        self.0
    }

    pub fn release(self) -> Handle {
        std::mem::ManuallyDrop::new(self).0
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: The handle is ours to free.
        unsafe { (library().MXNDArrayFree)(self.0) };
    }
}

// A handle is opaque here: it goes to the library as the frontend would have passed it.
impl Library {
    /// An array whose rank is unknown has no shape.
    pub fn shape(&self, array: Handle) -> Result<Option<Shape>, Failed> {
        let (mut rank, mut sizes) = (0, null());
        // SAFETY: The library gives `rank` sizes, which last until this thread's next call.
        unsafe {
            check((self.MXNDArrayGetShapeEx64)(array, &mut rank, &mut sizes))?;
            Ok((rank >= 0).then(|| (0..rank as usize).map(|axis| *sizes.add(axis)).collect()))
        }
    }

    /// Calls one of the functions that give an integer about an array.
    pub fn code(
        getter: unsafe extern "C" fn(Handle, *mut c_int) -> c_int, array: Handle,
    ) -> Result<i64, Failed> {
        let mut code = 0;
        // SAFETY: The function writes one integer.
        check(unsafe { getter(array, &mut code) })?;
        Ok(code.into())
    }

    pub fn dtype(&self, array: Handle) -> Result<i64, Failed> {
        Self::code(self.MXNDArrayGetDType, array)
    }

    /// The type and the number of the array's device.
    pub fn context(&self, array: Handle) -> Result<(c_int, c_int), Failed> {
        let (mut kind, mut id) = (0, 0);
        // SAFETY: The function writes two integers.
        check(unsafe { (self.MXNDArrayGetContext)(array, &mut kind, &mut id) })?;
        Ok((kind, id))
    }

    pub fn row(&self, array: Handle, index: i64) -> Result<Owned, Failed> {
        // SAFETY: The function writes one handle.
        view(|out| unsafe { (self.MXNDArrayAt64)(array, index, out) })
    }

    pub fn rows(&self, array: Handle, begin: i64, end: i64) -> Result<Owned, Failed> {
        // SAFETY: The function writes one handle.
        view(|out| unsafe { (self.MXNDArraySlice64)(array, begin, end, out) })
    }

    pub fn reshape(&self, array: Handle, shape: &[i64]) -> Result<Owned, Failed> {
        let rank = shape.len() as c_int;
        // SAFETY: The function reads at most `rank` sizes, and writes one handle.
        view(|out| unsafe { (self.MXNDArrayReshape64)(array, rank, shape.as_ptr(), false, out) })
    }
}

fn view(make: impl FnOnce(*mut Handle) -> c_int) -> Result<Owned, Failed> {
    let mut handle = null_mut();
    check(make(&mut handle))?;
    Ok(Owned(handle))
}
