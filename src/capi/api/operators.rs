//! Listing operators, describing them, and calling them.

use std::ffi::CString;
use std::sync::Mutex;

use base::sync::lock;
use once_cell::sync::Lazy;
use ops::{Argument, Operator, registry};
use rustc_hash::FxHashMap;

use super::{AtomicSymbolCreator, NDArrayHandle, storage_code};
use crate::capi::boundary::*;
use crate::runtime::tape::Arrays;
use crate::runtime::{self, NDArray};

/// The registry in C's terms, for the life of the process. Addresses are kept as numbers.
struct Catalogue {
    names: Vec<CString>,
    name_pointers: Vec<usize>,
    handles: Vec<usize>,
    /// Each operator, with its canonical name, by its handle.
    operators: FxHashMap<usize, (&'static Operator, CString)>,
}

/// The first catalogue, which needs no lock, and the one that followed the latest extension library.
static FIRST: Lazy<&Catalogue> = Lazy::new(new_catalogue);
static LATEST: Mutex<Option<&Catalogue>> = Mutex::new(None);

fn catalogue() -> &'static Catalogue {
    lock(&LATEST).unwrap_or(*FIRST)
}

pub(super) fn list_operators_again() {
    let mut latest = lock(&LATEST);
    *latest = Some(new_catalogue());
}

fn new_catalogue() -> &'static Catalogue {
    let names: Vec<_> = registry::names().into_iter().map(c_string).collect();
    let operators = registry::operators().into_iter();
    Box::leak(Box::new(Catalogue {
        name_pointers: names.iter().map(|name| name.as_ptr() as usize).collect(),
        names,
        handles: operators.clone().map(|operator| operator_handle(operator) as usize).collect(),
        operators: operators
            .map(|op| (operator_handle(op) as usize, (op, c_string(op.name()))))
            .collect(),
    }))
}

pub(crate) fn operator_handle(operator: &'static Operator) -> AtomicSymbolCreator {
    std::ptr::from_ref(operator).cast_mut().cast()
}

fn lookup(creator: AtomicSymbolCreator) -> Result<&'static (&'static Operator, CString)> {
    ensure!(!creator.is_null(), "argument 'creator' is NULL");
    let find = |catalogue: &'static Catalogue| catalogue.operators.get(&(creator as usize));
    find(*FIRST)
        .or_else(|| find(catalogue()))
        .ok_or_else(|| err!("argument 'creator' is not an operator's handle"))
}

pub(crate) fn operator_of(creator: AtomicSymbolCreator) -> Result<&'static Operator> {
    Ok(lookup(creator)?.0)
}

/// The names and aliases of all operators, sorted. The list lasts as long as the process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXListAllOpNames(
    out_size: *mut u32, out_array: *mut *mut *const c_char,
) -> c_int {
    guard(|| {
        let catalogue = catalogue();
        out!(out_size)?.set_number(catalogue.names.len())?;
        out!(out_array)?.give(catalogue.name_pointers.as_ptr().cast_mut().cast())
    })
}

/// The handles of all operators. The list lasts as long as the process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolListAtomicSymbolCreators(
    out_size: *mut u32, out_array: *mut *mut AtomicSymbolCreator,
) -> c_int {
    guard(|| {
        let catalogue = catalogue();
        out!(out_size)?.set_number(catalogue.handles.len())?;
        out!(out_array)?.give(catalogue.handles.as_ptr().cast_mut().cast())
    })
}

/// An operator's canonical name, which lasts as long as the process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolGetAtomicSymbolName(
    creator: AtomicSymbolCreator, name: *mut *const c_char,
) -> c_int {
    guard(|| out!(name)?.give(lookup(creator)?.1.as_ptr()))
}

/// Fills the lists that describe an operator's or an iterator's arguments.
pub(crate) unsafe fn give_arguments(
    scratch: &mut Scratch, arguments: &[Argument], num_args: *mut u32,
    arg_names: *mut *mut *const c_char, arg_type_infos: *mut *mut *const c_char,
    arg_descriptions: *mut *mut *const c_char,
) -> Result<()> {
    out!(num_args)?.set_number(arguments.len())?;
    out!(arg_names)?.set(scratch.strings(arguments.iter().map(|argument| argument.name)));
    out!(arg_type_infos)?
        .set(scratch.strings(arguments.iter().map(|argument| &argument.type_info)));
    out!(arg_descriptions)?.give(scratch.strings(arguments.iter().map(|argument| &argument.help)))
}

/// An operator's name and help, and the name, type and help of each of its `*num_args` inputs and
/// parameters. `*key_var_num_args` names the parameter that counts its inputs, or is empty.
/// `return_type` may be NULL; otherwise `*return_type` is set to NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolGetAtomicSymbolInfo(
    creator: AtomicSymbolCreator, name: *mut *const c_char, description: *mut *const c_char,
    num_args: *mut u32, arg_names: *mut *mut *const c_char,
    arg_type_infos: *mut *mut *const c_char, arg_descriptions: *mut *mut *const c_char,
    key_var_num_args: *mut *const c_char, return_type: *mut *const c_char,
) -> c_int {
    guard(|| {
        let ((operator, canonical), mut scratch) =
            (lookup(creator)?, Scratch::new(Kind::OperatorInfo));
        out!(name)?.set(canonical.as_ptr());
        out!(description)?.set(scratch.string(operator.help));
        out!(key_var_num_args)?.set(scratch.string(operator.count_parameter.unwrap_or_default()));
        Out::optional(return_type).inspect(|out| out.set(std::ptr::null()));
        give_arguments(
            &mut scratch,
            &operator.arguments,
            num_args,
            arg_names,
            arg_type_infos,
            arg_descriptions,
        )
    })
}

/// Runs `call` with the outputs that the caller gave, or returns the new ones that it makes.
pub(crate) unsafe fn with_outputs(
    num_outputs: *mut c_int, outputs: *mut *mut NDArrayHandle,
    out_stypes: Option<Out<*const c_int>>, call: impl FnOnce(&[&NDArray]) -> Result<Arrays>,
) -> Result<()> {
    let (count, array) = (out!(num_outputs)?, out!(outputs)?);
    let (outputs, num_outputs) = (*outputs, if (*outputs).is_null() { 0 } else { *num_outputs });
    let given = get_all!(NDArray, outputs, num_outputs)?;
    let created = call(&given)?;
    if let Some(out_stypes) = out_stypes {
        let codes = created.iter().map(|array| array.value.storage_type().code());
        let codes = given.iter().copied().map(storage_code).chain(codes);
        out_stypes.set(Scratch::list(Kind::StorageTypes, codes));
    }
    if given.is_empty() {
        count.set_number(created.len())?;
        let handles = created.into_iter().map(|array| new_handle(NDArray::from(array)));
        array.set(Scratch::list(Kind::Results, handles));
    }
    Ok(())
}

/// Calls the operator `creator` on `inputs`, with the parameters in `param_keys` and `param_vals`.
/// If `*outputs` is NULL, it is set to a list of `*num_outputs` new arrays. Otherwise the results
/// go into the `*num_outputs` arrays that it lists, which may be inputs or placeholders. So set it
/// to NULL again before each call that is to make new arrays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXImperativeInvoke(
    creator: AtomicSymbolCreator, num_inputs: c_int, inputs: *mut NDArrayHandle,
    num_outputs: *mut c_int, outputs: *mut *mut NDArrayHandle, num_params: c_int,
    param_keys: *mut *const c_char, param_vals: *mut *const c_char,
) -> c_int {
    MXImperativeInvokeEx(
        creator,
        num_inputs,
        inputs,
        num_outputs,
        outputs,
        num_params,
        param_keys,
        param_vals,
        std::ptr::null_mut(),
    )
}

/// MXImperativeInvoke, which also lists each output's mxrs_storage_type, unless `out_stypes` is
/// NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXImperativeInvokeEx(
    creator: AtomicSymbolCreator, num_inputs: c_int, inputs: *mut NDArrayHandle,
    num_outputs: *mut c_int, outputs: *mut *mut NDArrayHandle, num_params: c_int,
    param_keys: *mut *const c_char, param_vals: *mut *const c_char, out_stypes: *mut *const c_int,
) -> c_int {
    guard(|| {
        let (operator, inputs) = (operator_of(creator)?, get_all!(NDArray, inputs, num_inputs)?);
        let attributes = pairs!(param_keys, param_vals, num_params)?;
        with_outputs(num_outputs, outputs, Out::optional(out_stypes), |given| {
            runtime::invoke(operator, &attributes, &inputs, given)
        })
    })
}
