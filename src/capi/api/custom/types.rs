//! The callbacks of custom operators and functions, as the header declares them.

use std::ffi::{c_char, c_int, c_uint, c_void};

use crate::capi::api::NDArrayHandle;

/// Any callback, cast from its real type.
pub type MXGenericCallback = Option<unsafe extern "C" fn() -> c_int>;

/// Callbacks, each with the context that it receives as `state`. One of the enums of callbacks
/// gives their order. The library copies both lists.
#[repr(C)]
pub struct MXCallbackList {
    pub num_callbacks: c_int,
    pub callbacks: *mut MXGenericCallback,
    pub contexts: *mut *mut c_void,
}

/// The callbacks that a CustomOpCreateFunc gives: a CustomOpDelFunc and two of CustomOpFBFunc.
#[repr(C)]
pub enum CustomOpCallbacks {
    kCustomOpDelete,
    kCustomOpForward,
    kCustomOpBackward,
}

/// The callbacks that a CustomOpPropCreator gives. The last three may be left out: then all arrays
/// have one dtype, and results are dense.
#[repr(C)]
pub enum CustomOpPropCallbacks {
    kCustomOpPropDelete,
    kCustomOpPropListArguments,
    kCustomOpPropListOutputs,
    kCustomOpPropListAuxiliaryStates,
    kCustomOpPropInferShape,
    kCustomOpPropDeclareBackwardDependency,
    kCustomOpPropCreateOperator,
    kCustomOpPropInferType,
    kCustomOpPropInferStorageType,
    kCustomOpPropBackwardInferStorageType,
}

/// The callbacks that MXCustomFunctionRecord takes.
#[repr(C)]
pub enum CustomFunctionCallbacks {
    kCustomFunctionBackward,
    kCustomFunctionDelete,
}

/// Fills `out` with the CustomOpPropCallbacks of an operator that has these parameters.
pub type CustomOpPropCreator = Option<
    unsafe extern "C" fn(
        op_type: *const c_char,
        num_params: c_int,
        keys: *mut *const c_char,
        vals: *mut *const c_char,
        out: *mut MXCallbackList,
    ) -> c_int,
>;

/// Points `*names` at a list of names that ends with NULL.
pub type CustomOpListFunc =
    unsafe extern "C" fn(names: *mut *mut *mut c_char, state: *mut c_void) -> c_int;

/// Completes the shapes of the arguments, outputs and auxiliary states, in that order. It sets
/// `ndims[i]`, and points `shapes[i]` at sizes in its own memory.
pub type CustomOpInferShapeFunc = unsafe extern "C" fn(
    num_arrays: c_int,
    ndims: *mut c_int,
    shapes: *mut *mut c_int,
    state: *mut c_void,
) -> c_int;

/// Completes the dtypes of the same arrays, in place.
pub type CustomOpInferTypeFunc =
    unsafe extern "C" fn(num_arrays: c_int, dtypes: *mut c_int, state: *mut c_void) -> c_int;

/// Sets the outputs' storage types, in a list of the same arrays.
pub type CustomOpInferStorageTypeFunc =
    unsafe extern "C" fn(num_arrays: c_int, stypes: *mut c_int, state: *mut c_void) -> c_int;

/// Sets the storage types of the inputs' gradients, in a list of the backward pass's arrays.
pub type CustomOpBackwardInferStorageTypeFunc = unsafe extern "C" fn(
    num_arrays: c_int,
    stypes: *mut c_int,
    tags: *mut c_int,
    state: *mut c_void,
) -> c_int;

/// Receives an id for each output's gradient, each argument and each output. It points `*needed`
/// at the ids of those that the backward pass reads.
pub type CustomOpBwdDepFunc = unsafe extern "C" fn(
    output_gradients: *const c_int,
    arguments: *const c_int,
    outputs: *const c_int,
    num_needed: *mut c_int,
    needed: *mut *mut c_int,
    state: *mut c_void,
) -> c_int;

/// Fills `out` with the CustomOpCallbacks for these inputs, on a `device` such as "cpu(0)".
pub type CustomOpCreateFunc = Option<
    unsafe extern "C" fn(
        device: *const c_char,
        num_inputs: c_int,
        shapes: *mut *mut c_uint,
        ndims: *const c_int,
        dtypes: *const c_int,
        out: *mut MXCallbackList,
        state: *mut c_void,
    ) -> c_int,
>;

/// Runs a forward or a backward pass, and frees the handles in `arrays`. Their tags come in the
/// order 0, 1, 4 forward, and 3, 0, 1, 2, 4 backward, where an input or output that was not
/// declared as needed is a placeholder. Each result's request is MXRS_REQUEST_WRITE.
pub type CustomOpFBFunc = unsafe extern "C" fn(
    num_arrays: c_int,
    arrays: *mut NDArrayHandle,
    tags: *mut c_int,
    requests: *const c_int,
    is_train: c_int,
    state: *mut c_void,
) -> c_int;

/// Frees the state behind a list of callbacks, once, after its last use.
pub type CustomOpDelFunc = unsafe extern "C" fn(state: *mut c_void) -> c_int;

/// Writes the inputs' gradients, which follow the outputs' gradients in `arrays`, and frees all
/// those handles. Each request is MXRS_REQUEST_WRITE.
pub type CustomFunctionBwdFunc = unsafe extern "C" fn(
    num_outputs: c_int,
    num_inputs: c_int,
    arrays: *mut NDArrayHandle,
    requests: *const c_int,
    is_train: c_int,
    state: *mut c_void,
) -> c_int;

/// CustomOpDelFunc, for a function.
pub type CustomFunctionDelFunc = unsafe extern "C" fn(state: *mut c_void) -> c_int;

/// The callbacks of the deprecated operator `_Native`, whose parameter `info` is this struct's
/// address in hexadecimal. They return nothing, and each receives its `p_` field last. `forward`
/// and `backward` receive a count, then the arrays' float elements on the host, their ranks, their
/// shapes and their tags. The others are like CustomOpInferShapeFunc and CustomOpListFunc.
#[repr(C)]
pub struct NativeOpInfo {
    pub forward: Option<
        unsafe extern "C" fn(
            c_int,
            *mut *mut f32,
            *mut c_int,
            *mut *mut c_uint,
            *mut c_int,
            *mut c_void,
        ),
    >,
    pub backward: Option<
        unsafe extern "C" fn(
            c_int,
            *mut *mut f32,
            *mut c_int,
            *mut *mut c_uint,
            *mut c_int,
            *mut c_void,
        ),
    >,
    pub infer_shape: Option<unsafe extern "C" fn(c_int, *mut c_int, *mut *mut c_uint, *mut c_void)>,
    pub list_outputs: Option<unsafe extern "C" fn(*mut *mut *mut c_char, *mut c_void)>,
    pub list_arguments: Option<unsafe extern "C" fn(*mut *mut *mut c_char, *mut c_void)>,
    pub p_forward: *mut c_void,
    pub p_backward: *mut c_void,
    pub p_infer_shape: *mut c_void,
    pub p_list_outputs: *mut c_void,
    pub p_list_arguments: *mut c_void,
}

/// NativeOpInfo, for the deprecated operator `_NDArray`. The callbacks return true for success.
/// `forward` and `backward` receive a count, the arrays' handles, which they free, and their tags.
/// `declare_backward_dependency` is never called: the backward pass receives every array.
#[repr(C)]
pub struct NDArrayOpInfo {
    pub forward:
        Option<unsafe extern "C" fn(c_int, *mut NDArrayHandle, *mut c_int, *mut c_void) -> bool>,
    pub backward:
        Option<unsafe extern "C" fn(c_int, *mut NDArrayHandle, *mut c_int, *mut c_void) -> bool>,
    pub infer_shape:
        Option<unsafe extern "C" fn(c_int, *mut c_int, *mut *mut c_uint, *mut c_void) -> bool>,
    pub list_outputs: Option<unsafe extern "C" fn(*mut *mut *mut c_char, *mut c_void) -> bool>,
    pub list_arguments: Option<unsafe extern "C" fn(*mut *mut *mut c_char, *mut c_void) -> bool>,
    pub declare_backward_dependency: Option<
        unsafe extern "C" fn(
            *const c_int,
            *const c_int,
            *const c_int,
            *mut c_int,
            *mut *mut c_int,
            *mut c_void,
        ) -> bool,
    >,
    pub p_forward: *mut c_void,
    pub p_backward: *mut c_void,
    pub p_infer_shape: *mut c_void,
    pub p_list_outputs: *mut c_void,
    pub p_list_arguments: *mut c_void,
    pub p_declare_backward_dependency: *mut c_void,
}
