//! Creating executors. Lists of arguments and their gradients are in the order of
//! MXSymbolListArguments, and auxiliary states in that of MXSymbolListAuxiliaryStates.

use std::collections::BTreeMap;
use std::ptr::{null, null_mut};

use base::{Context, DType, PartialShape, ResultExt, StorageType, mode};
use plan::Request;
use tensor::Value;

use super::{ExecutorHandle, NDArrayHandle, SymbolHandle};
use crate::capi::boundary::*;
use crate::runtime::{BindRequest, Binding, Executor, NDArray, Reshaping};
use crate::symbol::Symbol;

/// Binds a symbol to arrays, which the executor uses in place. `in_args`, `arg_grad_store` and
/// `grad_req_type` each have `len` entries: an argument, the array for its gradient, and an
/// mxrs_request. An argument whose gradient array is NULL gets no gradient.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXExecutorBind(
    symbol_handle: SymbolHandle, dev_type: c_int, dev_id: c_int, len: u32,
    in_args: *mut NDArrayHandle, arg_grad_store: *mut NDArrayHandle, grad_req_type: *mut u32,
    aux_states_len: u32, aux_states: *mut NDArrayHandle, out: *mut ExecutorHandle,
) -> c_int {
    MXExecutorBindX(
        symbol_handle,
        dev_type,
        dev_id,
        0,
        null_mut(),
        null(),
        null(),
        len,
        in_args,
        arg_grad_store,
        grad_req_type,
        aux_states_len,
        aux_states,
        out,
    )
}

/// MXExecutorBind, where the nodes whose attribute `ctx_group` is `map_keys[i]` run on the device
/// `map_dev_types[i]`, `map_dev_ids[i]`. Other nodes run on the executor's own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXExecutorBindX(
    symbol_handle: SymbolHandle, dev_type: c_int, dev_id: c_int, num_map_keys: u32,
    map_keys: *mut *const c_char, map_dev_types: *const c_int, map_dev_ids: *const c_int, len: u32,
    in_args: *mut NDArrayHandle, arg_grad_store: *mut NDArrayHandle, grad_req_type: *mut u32,
    aux_states_len: u32, aux_states: *mut NDArrayHandle, out: *mut ExecutorHandle,
) -> c_int {
    guard(|| {
        let bind = |(value, (&gradient, &code)): (&NDArray, _)| {
            let (gradient, request) =
                (NDArray::borrow_optional(gradient, "arg_grad_store")?, Request::from_code(code)?);
            let gradient =
                gradient.and_then(NDArray::try_value).filter(|_| request != Request::Null);
            Ok(Binding {
                value: value.value()?,
                gradient: gradient.map(|gradient| (gradient, request)),
            })
        };
        let gradients = list!(arg_grad_store, len)?.iter().zip(list!(grad_req_type, len)?);
        let arguments = get_all!(NDArray, in_args, len)?.into_iter().zip(gradients).map(bind);
        let states = get_all!(NDArray, aux_states, aux_states_len)?.into_iter().map(NDArray::value);
        let (arguments, states) =
            (arguments.collect::<Result<_>>()?, states.collect::<Result<_>>()?);
        let (symbol, context) =
            (get!(Symbol, symbol_handle)?, Context::from_codes(dev_type, dev_id)?);
        let groups = named_contexts(num_map_keys, map_keys, map_dev_types, map_dev_ids)?;
        out!(out)?.give(new_handle(Executor::bind(symbol, context, &groups, arguments, states)?))
    })
}

/// MXExecutorBindX. All executors on a device share their working memory, so `shared_exec` is
/// ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXExecutorBindEX(
    symbol_handle: SymbolHandle, dev_type: c_int, dev_id: c_int, num_map_keys: u32,
    map_keys: *mut *const c_char, map_dev_types: *const c_int, map_dev_ids: *const c_int, len: u32,
    in_args: *mut NDArrayHandle, arg_grad_store: *mut NDArrayHandle, grad_req_type: *mut u32,
    aux_states_len: u32, aux_states: *mut NDArrayHandle, _shared_exec: ExecutorHandle,
    out: *mut ExecutorHandle,
) -> c_int {
    MXExecutorBindX(
        symbol_handle,
        dev_type,
        dev_id,
        num_map_keys,
        map_keys,
        map_dev_types,
        map_dev_ids,
        len,
        in_args,
        arg_grad_store,
        grad_req_type,
        aux_states_len,
        aux_states,
        out,
    )
}

unsafe fn named_contexts<'a>(
    count: u32, keys: *mut *const c_char, dev_types: *const c_int, dev_ids: *const c_int,
) -> Result<Vec<(&'a str, Context)>> {
    let named = texts!(keys, count)?
        .into_iter()
        .zip(list!(dev_types, count)?.iter().zip(list!(dev_ids, count)?));
    named.map(|(name, (&kind, &id))| Ok((name, Context::from_codes(kind, id)?))).collect()
}

pub(crate) unsafe fn named_shapes<'a, D: Copy + Into<i64>>(
    num_shapes: u32, shape_names: *mut *const c_char, shape_idx: *const u32, shape_data: *const D,
) -> Result<Vec<(&'a str, PartialShape)>> {
    let shapes = to_rows(shape_idx, shape_data, num_shapes as usize)?;
    let named = texts!(shape_names, num_shapes)?.into_iter().zip(shapes);
    let partial = |dims: &[i64]| PartialShape::from_abi(dims, mode::is_numpy());
    named.map(|(name, dims)| Ok((name, partial(&dims).about(|| name)?))).collect()
}

pub(crate) unsafe fn named_codes<'a, T>(
    count: u32, names: *mut *const c_char, codes: *const c_int, decode: fn(c_int) -> Result<T>,
) -> Result<Vec<(&'a str, T)>> {
    let named = texts!(names, count)?
        .into_iter()
        .zip(list!(codes, count)?)
        .filter(|(_, code)| **code != -1);
    named.map(|(name, &code)| Ok((name, decode(code).about(|| name)?))).collect()
}

/// No list means no gradients; a count of 0, one request for all; no names, one for each argument.
unsafe fn gradient_requests<'a>(
    num_reqs: u32, req_names: *mut *const c_char, req_types: *mut *const c_char,
) -> Result<impl Fn(usize, &str) -> Request + 'a> {
    let count = if req_types.is_null() { 0 } else { num_reqs.max(1) };
    let requests = texts!(req_types, count)?
        .into_iter()
        .map(Request::from_name)
        .collect::<Result<Vec<_>>>()?;
    let names = (!req_names.is_null()).then(|| texts!(req_names, num_reqs)).transpose()?;
    let positions: Option<BTreeMap<&str, usize>> =
        names.map(|names| names.into_iter().zip(0..).collect());
    Ok(move |position: usize, name: &str| {
        let index = if num_reqs == 0 {
            Some(0)
        } else {
            positions.as_ref().map_or(Some(position), |by_name| by_name.get(name).copied())
        };
        index.and_then(|index| requests.get(index).copied()).unwrap_or(Request::Null)
    })
}

/// Where an executor whose arrays the library chose is returned, with those arrays.
struct Created {
    num_in_args: Out<u32>,
    in_args: Out<*mut NDArrayHandle>,
    arg_grads: Out<*mut NDArrayHandle>,
    num_aux_states: Out<u32>,
    aux_states: Out<*mut NDArrayHandle>,
    out: Out<ExecutorHandle>,
}

impl Created {
    unsafe fn new(
        num_in_args: *mut u32, in_args: *mut *mut NDArrayHandle,
        arg_grads: *mut *mut NDArrayHandle, num_aux_states: *mut u32,
        aux_states: *mut *mut NDArrayHandle, out: *mut ExecutorHandle,
    ) -> Result<Self> {
        Ok(Self {
            num_in_args: out!(num_in_args)?,
            in_args: out!(in_args)?,
            arg_grads: out!(arg_grads)?,
            num_aux_states: out!(num_aux_states)?,
            aux_states: out!(aux_states)?,
            out: out!(out)?,
        })
    }

    fn give(self, executor: Executor, scratch: &mut Scratch) -> Result<()> {
        self.num_in_args.set_number(executor.bindings(false).count())?;
        self.num_aux_states.set_number(executor.bindings(true).count())?;
        let values = |auxiliary| {
            executor.bindings(auxiliary).map(|binding| NDArray::from(binding.value.clone()))
        };
        self.in_args.set(scratch.handles(values(false)));
        self.aux_states.set(scratch.handles(values(true)));
        let gradient = |binding: &Binding| {
            binding
                .gradient
                .clone()
                .map_or(null_mut(), |(array, _)| new_handle(NDArray::from(array)))
        };
        self.arg_grads.set(scratch.array(executor.bindings(false).map(gradient)));
        self.out.give(new_handle(executor))
    }
}

#[rustfmt::skip]
unsafe fn simple_bind<D: Copy + Into<i64>>(
    symbol_handle: SymbolHandle, dev_type: c_int, dev_id: c_int, num_g2c_keys: u32,
    g2c_keys: *mut *const c_char, g2c_dev_types: *const c_int, g2c_dev_ids: *const c_int,
    num_reqs: u32, req_names: *mut *const c_char, req_types: *mut *const c_char, num_shapes: u32,
    shape_names: *mut *const c_char, shape_data: *const D, shape_idx: *const u32, num_dtypes: u32,
    dtype_names: *mut *const c_char, dtypes: *const c_int, num_stypes: u32,
    stype_names: *mut *const c_char, stypes: *const c_int, num_shared: u32,
    shared_names: *mut *const c_char, buffer_len: *mut c_int, buffer_names: *mut *const c_char,
    buffer_arrays: *mut NDArrayHandle, new_buffer_names: *mut *mut *const c_char,
    new_buffer_arrays: *mut *mut NDArrayHandle, num_in_args: *mut u32,
    in_args: *mut *mut NDArrayHandle, arg_grads: *mut *mut NDArrayHandle, num_aux_states: *mut u32,
    aux_states: *mut *mut NDArrayHandle, shared_exec: ExecutorHandle, out: *mut ExecutorHandle,
) -> c_int {
    guard(|| {
        let created = Created::new(num_in_args, in_args, arg_grads, num_aux_states, aux_states, out)?;
        let mut buffer = shared_buffer(buffer_len, buffer_names, buffer_arrays)?;
        let executor = Executor::simple_bind(get!(Symbol, symbol_handle)?, BindRequest {
            context: Context::from_codes(dev_type, dev_id)?,
            groups: named_contexts(num_g2c_keys, g2c_keys, g2c_dev_types, g2c_dev_ids)?,
            shapes: named_shapes(num_shapes, shape_names, shape_idx, shape_data)?,
            dtypes: named_codes(num_dtypes, dtype_names, dtypes, DType::from_code)?,
            storage_types: named_codes(num_stypes, stype_names, stypes, StorageType::from_code)?,
            gradients: &gradient_requests(num_reqs, req_names, req_types)?,
            parameters: texts!(shared_names, num_shared)?.into_iter().collect(),
            shared: Executor::borrow_optional(shared_exec, "shared_exec")?,
            buffer: buffer.as_mut(),
        })?;
        let mut scratch = Scratch::new(Kind::Bound);
        if let Some(buffer) = buffer {
            out!(buffer_len)?.set_number(buffer.len())?;
            out!(new_buffer_names)?.set(scratch.strings(buffer.keys()));
            out!(new_buffer_arrays)?.set(scratch.handles(buffer.into_values().map(NDArray::from)));
        }
        created.give(executor, &mut scratch)
    })
}

/// A missing or negative length means that there is no buffer.
unsafe fn shared_buffer(
    buffer_len: *mut c_int, buffer_names: *mut *const c_char, buffer_arrays: *mut NDArrayHandle,
) -> Result<Option<BTreeMap<String, Value>>> {
    let Some(&len) = buffer_len.as_ref().filter(|len| **len >= 0) else { return Ok(None) };
    let named = texts!(buffer_names, len)?.into_iter().zip(get_all!(NDArray, buffer_arrays, len)?);
    named
        .map(|(name, array)| Ok((name.to_owned(), array.value()?)))
        .collect::<Result<_>>()
        .map(Some)
}

/// Binds a symbol to new, zeroed arrays. It returns them in `in_args`, `arg_grads` (as long as
/// `in_args`, with NULL where there is no gradient) and `aux_states`.
///
/// The variables in `shape_names` have the shapes with the sizes `shape_data` and the offsets
/// `shape_idx`. Those in `dtype_names` have the `dtypes`, and those in `stype_names` the storage
/// types `stypes`. The rest is inferred. The `g2c_...` lists are the `map_...` of MXExecutorBindX.
///
/// `req_types` has the words "null", "write" or "add", for the arguments in `req_names`, or by
/// position if that is NULL. If `num_reqs` is 0, its one word is for all arguments. If it is NULL
/// there are no gradients.
///
/// `shared_exec` is NULL, or the executor that supplies the auxiliary states and the arguments in
/// `shared_names`. Other arguments are views of the `*buffer_len` named `buffer_arrays` where those
/// are large enough. The updated buffer comes back as new handles, in `buffer_len`,
/// `new_buffer_names` and `new_buffer_arrays`. A NULL `buffer_len` or a negative length means no
/// buffer, and then its four lists may be NULL.
#[rustfmt::skip]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXExecutorSimpleBind(
    symbol_handle: SymbolHandle, dev_type: c_int, dev_id: c_int, num_g2c_keys: u32,
    g2c_keys: *mut *const c_char, g2c_dev_types: *const c_int, g2c_dev_ids: *const c_int,
    num_reqs: u32, req_names: *mut *const c_char, req_types: *mut *const c_char, num_shapes: u32,
    shape_names: *mut *const c_char, shape_data: *const u32, shape_idx: *const u32, num_dtypes: u32,
    dtype_names: *mut *const c_char, dtypes: *const c_int, num_stypes: u32,
    stype_names: *mut *const c_char, stypes: *const c_int, num_shared: u32,
    shared_names: *mut *const c_char, buffer_len: *mut c_int, buffer_names: *mut *const c_char,
    buffer_arrays: *mut NDArrayHandle, new_buffer_names: *mut *mut *const c_char,
    new_buffer_arrays: *mut *mut NDArrayHandle, num_in_args: *mut u32,
    in_args: *mut *mut NDArrayHandle, arg_grads: *mut *mut NDArrayHandle, num_aux_states: *mut u32,
    aux_states: *mut *mut NDArrayHandle, shared_exec: ExecutorHandle, out: *mut ExecutorHandle,
) -> c_int {
    simple_bind(
        symbol_handle, dev_type, dev_id, num_g2c_keys, g2c_keys, g2c_dev_types, g2c_dev_ids,
        num_reqs, req_names, req_types, num_shapes, shape_names, shape_data, shape_idx, num_dtypes,
        dtype_names, dtypes, num_stypes, stype_names, stypes, num_shared, shared_names, buffer_len,
        buffer_names, buffer_arrays, new_buffer_names, new_buffer_arrays, num_in_args, in_args,
        arg_grads, num_aux_states, aux_states, shared_exec, out,
    )
}

/// MXExecutorSimpleBind, with signed sizes.
#[rustfmt::skip]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXExecutorSimpleBindEx(
    symbol_handle: SymbolHandle, dev_type: c_int, dev_id: c_int, num_g2c_keys: u32,
    g2c_keys: *mut *const c_char, g2c_dev_types: *const c_int, g2c_dev_ids: *const c_int,
    num_reqs: u32, req_names: *mut *const c_char, req_types: *mut *const c_char, num_shapes: u32,
    shape_names: *mut *const c_char, shape_data: *const c_int, shape_idx: *const u32,
    num_dtypes: u32, dtype_names: *mut *const c_char, dtypes: *const c_int, num_stypes: u32,
    stype_names: *mut *const c_char, stypes: *const c_int, num_shared: u32,
    shared_names: *mut *const c_char, buffer_len: *mut c_int, buffer_names: *mut *const c_char,
    buffer_arrays: *mut NDArrayHandle, new_buffer_names: *mut *mut *const c_char,
    new_buffer_arrays: *mut *mut NDArrayHandle, num_in_args: *mut u32,
    in_args: *mut *mut NDArrayHandle, arg_grads: *mut *mut NDArrayHandle, num_aux_states: *mut u32,
    aux_states: *mut *mut NDArrayHandle, shared_exec: ExecutorHandle, out: *mut ExecutorHandle,
) -> c_int {
    simple_bind(
        symbol_handle, dev_type, dev_id, num_g2c_keys, g2c_keys, g2c_dev_types, g2c_dev_ids,
        num_reqs, req_names, req_types, num_shapes, shape_names, shape_data, shape_idx, num_dtypes,
        dtype_names, dtypes, num_stypes, stype_names, stypes, num_shared, shared_names, buffer_len,
        buffer_names, buffer_arrays, new_buffer_names, new_buffer_arrays, num_in_args, in_args,
        arg_grads, num_aux_states, aux_states, shared_exec, out,
    )
}

/// MXExecutorSimpleBind, with 64-bit sizes.
#[rustfmt::skip]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXExecutorSimpleBindEx64(
    symbol_handle: SymbolHandle, dev_type: c_int, dev_id: c_int, num_g2c_keys: u32,
    g2c_keys: *mut *const c_char, g2c_dev_types: *const c_int, g2c_dev_ids: *const c_int,
    num_reqs: u32, req_names: *mut *const c_char, req_types: *mut *const c_char, num_shapes: u32,
    shape_names: *mut *const c_char, shape_data: *const i64, shape_idx: *const u32, num_dtypes: u32,
    dtype_names: *mut *const c_char, dtypes: *const c_int, num_stypes: u32,
    stype_names: *mut *const c_char, stypes: *const c_int, num_shared: u32,
    shared_names: *mut *const c_char, buffer_len: *mut c_int, buffer_names: *mut *const c_char,
    buffer_arrays: *mut NDArrayHandle, new_buffer_names: *mut *mut *const c_char,
    new_buffer_arrays: *mut *mut NDArrayHandle, num_in_args: *mut u32,
    in_args: *mut *mut NDArrayHandle, arg_grads: *mut *mut NDArrayHandle, num_aux_states: *mut u32,
    aux_states: *mut *mut NDArrayHandle, shared_exec: ExecutorHandle, out: *mut ExecutorHandle,
) -> c_int {
    simple_bind(
        symbol_handle, dev_type, dev_id, num_g2c_keys, g2c_keys, g2c_dev_types, g2c_dev_ids,
        num_reqs, req_names, req_types, num_shapes, shape_names, shape_data, shape_idx, num_dtypes,
        dtype_names, dtypes, num_stypes, stype_names, stypes, num_shared, shared_names, buffer_len,
        buffer_names, buffer_arrays, new_buffer_names, new_buffer_arrays, num_in_args, in_args,
        arg_grads, num_aux_states, aux_states, shared_exec, out,
    )
}

unsafe fn reshape(
    shared_exec: ExecutorHandle, shapes: &[(&str, PartialShape)], [partial, up]: [c_int; 2],
    created: Created,
) -> Result<()> {
    let rules = Reshaping { partial: partial != 0, allow_up_sizing: up != 0 };
    created
        .give(get!(Executor, shared_exec)?.reshaped(shapes, rules)?, &mut Scratch::new(Kind::Bound))
}

/// An executor like `shared_exec` for other shapes. Shapes are given, and arrays returned, as for
/// MXExecutorSimpleBind; the arrays are views of the old ones where they fit. `partial_shaping`
/// lets inputs that are not named change shape, and `allow_up_sizing` lets an input outgrow its
/// array and get a new one. The devices stay, so `dev_type`, `dev_id` and `map_...` are ignored.
#[rustfmt::skip]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXExecutorReshape(
    partial_shaping: c_int, allow_up_sizing: c_int, _dev_type: c_int, _dev_id: c_int,
    num_map_keys: u32, _map_keys: *mut *const c_char, _map_dev_types: *const c_int,
    _map_dev_ids: *const c_int, num_shapes: u32, shape_names: *mut *const c_char,
    shape_data: *const u32, shape_idx: *const u32, num_in_args: *mut u32,
    in_args: *mut *mut NDArrayHandle, arg_grads: *mut *mut NDArrayHandle, num_aux_states: *mut u32,
    aux_states: *mut *mut NDArrayHandle, shared_exec: ExecutorHandle, out: *mut ExecutorHandle,
) -> c_int {
    guard(|| {
        let created = Created::new(num_in_args, in_args, arg_grads, num_aux_states, aux_states, out)?;
        count!(num_map_keys)?;
        let shapes = named_shapes(num_shapes, shape_names, shape_idx, shape_data)?;
        reshape(shared_exec, &shapes, [partial_shaping, allow_up_sizing], created)
    })
}

/// MXExecutorReshape, with signed sizes.
#[rustfmt::skip]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXExecutorReshapeEx(
    partial_shaping: c_int, allow_up_sizing: c_int, _dev_type: c_int, _dev_id: c_int,
    num_map_keys: u32, _map_keys: *mut *const c_char, _map_dev_types: *const c_int,
    _map_dev_ids: *const c_int, num_shapes: u32, shape_names: *mut *const c_char,
    shape_data: *const c_int, shape_idx: *const u32, num_in_args: *mut u32,
    in_args: *mut *mut NDArrayHandle, arg_grads: *mut *mut NDArrayHandle, num_aux_states: *mut u32,
    aux_states: *mut *mut NDArrayHandle, shared_exec: ExecutorHandle, out: *mut ExecutorHandle,
) -> c_int {
    guard(|| {
        let created = Created::new(num_in_args, in_args, arg_grads, num_aux_states, aux_states, out)?;
        count!(num_map_keys)?;
        let shapes = named_shapes(num_shapes, shape_names, shape_idx, shape_data)?;
        reshape(shared_exec, &shapes, [partial_shaping, allow_up_sizing], created)
    })
}
