//! The functions that every extension library exports.

use std::ffi::c_uint;
use std::ptr::NonNull;

use base::platform::library::Library;

use crate::capi::boundary::*;

/// One of the library's C++ functions. We only hand it back to the library.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Callee(NonNull<c_void>);

// SAFETY: it is the address of a function.
unsafe impl Send for Callee {}
// SAFETY: as above.
unsafe impl Sync for Callee {}

pub type Texts = *const *const c_char;
/// A list of shapes of this type of size.
type Shapes<T> = *const *mut T;
type Ints = *const c_int;
type Addresses = *const usize;
type Lengths = *const i64;

/// Takes the context that came with it, and a size in bytes.
pub type Allocate = unsafe extern "C-unwind" fn(*mut c_void, c_int) -> usize;
/// Takes the context, an output's position, its numbers of indices and of row offsets, and where to put
/// the addresses of its values, indices and row offsets.
pub type AllocateSparse = unsafe extern "C-unwind" fn(
    *mut c_void,
    c_int,
    c_int,
    c_int,
    *mut usize,
    *mut usize,
    *mut usize,
);

/// A function that computes, with the arguments that follow the given ones.
///
/// For the inputs and then the outputs: shapes, ranks, data, dtypes, versions, kinds of device, device
/// ids, and the count. Then the allocators for the host and the GPU, the stream, and the allocator for
/// sparse outputs. Then pairs, for the inputs and the outputs, of storage types, indices, row offsets and
/// the lengths of those two. Last come the random generators of the host and the GPU.
macro_rules! computing {
    ($($first:ty),+) => {
        unsafe extern "C-unwind" fn(
            $($first),+,
            Shapes<i64>, Ints, Addresses, Ints, *const usize, Texts, Ints, c_int,
            Shapes<i64>, Ints, Addresses, Ints, *const usize, Texts, Ints, c_int,
            Allocate, *mut c_void, Allocate, *mut c_void, usize, AllocateSparse, *mut c_void,
            Ints, Ints, Addresses, Addresses, Addresses, Addresses, Lengths, Lengths, Lengths, Lengths,
            usize, usize,
        ) -> c_int
    };
}

/// A function that takes a callee and the keys, values and count of an operator's parameters first.
macro_rules! asking {
    ($($rest:ty),+) => { unsafe extern "C-unwind" fn(Callee, Texts, Texts, c_int, $($rest),+) -> c_int };
}

/// Exchanges the codes of the inputs' and outputs' dtypes or storage types.
pub type InferCodes = asking!(*mut c_int, c_int, *mut c_int, c_int);

macro_rules! functions {
    ($($name:ident: $type:ty,)+) => {
        #[derive(Clone, Copy)]
        pub struct Functions {
            $(pub $name: $type,)+
        }

        impl Functions {
            pub unsafe fn of(library: &Library) -> Result<Self> {
                Ok(Self { $($name: find(library, stringify!($name))?,)+ })
            }
        }
    };
}

functions! {
    initialize: unsafe extern "C-unwind" fn(c_int) -> c_int,
    _msgSize: unsafe extern "C" fn() -> c_int,
    _msgGet: unsafe extern "C" fn(c_int, *mut *const c_char),
    _partRegSize: unsafe extern "C" fn() -> c_int,
    _partRegGetCount: unsafe extern "C" fn(c_int, *mut *const c_char) -> c_int,
    _passRegSize: unsafe extern "C" fn() -> c_int,
    _passRegGet: unsafe extern "C" fn(c_int, *mut Option<Callee>, *mut *const c_char),
    _opRegSize: unsafe extern "C" fn() -> c_int,
    // The name, and whether it stands for a subgraph. Then the kinds of device, the callees and the count
    // of each of forward, backward and creating a state. Then the callees that parse, infer dtypes,
    // storage types and shapes, and list the mutated inputs.
    _opRegGet: unsafe extern "C" fn(
        c_int, *mut *const c_char, *mut c_int,
        *mut Texts, *mut *const Option<Callee>, *mut c_int,
        *mut Texts, *mut *const Option<Callee>, *mut c_int,
        *mut Texts, *mut *const Option<Callee>, *mut c_int,
        *mut Option<Callee>, *mut Option<Callee>, *mut Option<Callee>, *mut Option<Callee>,
        *mut Option<Callee>,
    ),
    _opCallFree: unsafe extern "C" fn(*mut c_void),
    _opCallParseAttrs: asking!(*mut c_int, *mut c_int),
    _opCallMutateInputs: asking!(*mut *mut c_int, *mut c_int),
    _opCallInferType: InferCodes,
    _opCallInferSType: InferCodes,
    _opCallInferShape: asking!(
        Shapes<c_uint>, Ints, c_int,
        *mut *mut *mut c_uint, *mut *mut c_int, *mut *mut *mut c_uint, *mut *mut c_int, c_int
    ),
    _opCallCreateOpState: asking!(*const c_char, c_int, Shapes<c_uint>, Ints, c_int, Ints, *mut usize),
    _opCallDestroyOpState: unsafe extern "C" fn(usize),
    _opCallFCompute: computing!(Callee, Texts, Texts, c_int),
    // It takes whether the pass is forward, and the state.
    _opCallFStatefulCompute: computing!(c_int, usize),
}

pub unsafe fn find<T: Copy>(library: &Library, name: &str) -> Result<T> {
    let missing =
        |_| err!("it is not an extension library for MXNet 1.9: it has no function {name}");
    library.get::<T>(name).map(|symbol| *symbol).map_err(missing)
}
