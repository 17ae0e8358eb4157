//! Operators, symbols and graphs.

use std::ffi::c_uint;
use std::sync::Mutex;

use base::sync::lock;
use ops::registry;

use super::api::{self, SymbolHandle};
use super::boundary::*;
use crate::symbol::passes::Graph;
use crate::symbol::{Inputs, Symbol};

pub type nn_uint = c_uint;
/// The same as an AtomicSymbolCreator.
pub type OpHandle = *mut c_void;
/// A symbol with attributes for passes to read and write. NNGraphFree frees it.
pub type GraphHandle = *mut c_void;

/// Sets this thread's last error to a copy of `msg`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNAPISetLastError(msg: *const c_char) {
    set_last_error(&to_bytes(msg, "msg").map(String::from_utf8_lossy).unwrap_or_default());
}

/// The operator whose name or alias is `op_name`. An unknown name is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNGetOpHandle(op_name: *const c_char, op_out: *mut OpHandle) -> c_int {
    guard(|| out!(op_out)?.give(api::operator_handle(registry::find(text!(op_name)?)?)))
}

/// MXSymbolGetAtomicSymbolInfo, without `key_var_num_args`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNGetOpInfo(
    op: OpHandle, real_name: *mut *const c_char, description: *mut *const c_char,
    num_doc_args: *mut nn_uint, arg_names: *mut *mut *const c_char,
    arg_type_infos: *mut *mut *const c_char, arg_descriptions: *mut *mut *const c_char,
    return_type: *mut *const c_char,
) -> c_int {
    api::MXSymbolGetAtomicSymbolInfo(
        op,
        real_name,
        description,
        num_doc_args,
        arg_names,
        arg_type_infos,
        arg_descriptions,
        &mut std::ptr::null(),
        return_type,
    )
}

/// MXSymbolSetAttr, for each of the `keys` with the value beside it in `values`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNSymbolSetAttrs(
    symbol: SymbolHandle, num_param: nn_uint, keys: *mut *const c_char, values: *mut *const c_char,
) -> c_int {
    guard(|| get!(Symbol, symbol)?.set_attributes(&pairs!(keys, values, num_param)?))
}

/// MXSymbolListAttr if `recursive_option` is 0, and otherwise MXSymbolListAttrShallow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNSymbolListAttrs(
    symbol: SymbolHandle, recursive_option: c_int, out_size: *mut nn_uint,
    out: *mut *mut *const c_char,
) -> c_int {
    let list =
        if recursive_option == 0 { api::MXSymbolListAttr } else { api::MXSymbolListAttrShallow };
    list(symbol, out_size, out)
}

fn inputs(option: c_int) -> Result<Inputs> {
    Ok(match option {
        0 => Inputs::All,
        1 => Inputs::Arguments,
        2 => Inputs::AuxiliaryStates,
        _ => bail!("option must be 0, 1 or 2, not {option}"),
    })
}

/// The names of all variables (`option` 0), the arguments (1) or the auxiliary states (2), depth
/// first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNSymbolListInputNames(
    symbol: SymbolHandle, option: c_int, out_size: *mut nn_uint,
    out_str_array: *mut *mut *const c_char,
) -> c_int {
    api::names(symbol, out_size, out_str_array, |symbol| symbol.input_names(inputs(option)?))
}

/// A new handle to each of the variables that NNSymbolListInputNames names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNSymbolListInputVariables(
    symbol: SymbolHandle, option: c_int, out_size: *mut nn_uint,
    out_sym_array: *mut *mut SymbolHandle,
) -> c_int {
    guard(|| {
        let variables = get!(Symbol, symbol)?.input_symbols(inputs(option)?)?;
        out!(out_size)?.set_number(variables.len())?;
        out!(out_sym_array)?.give(Scratch::new(Kind::Symbols).handles(variables))
    })
}

/// Makes the nodes of `src_dep` part of a symbol's graph, to run before its head.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNAddControlDeps(handle: SymbolHandle, src_dep: SymbolHandle) -> c_int {
    guard(|| get!(Symbol, handle)?.add_control_deps(get!(Symbol, src_dep)?))
}

impl Handle for Mutex<Graph> {
    const NAME: &str = "Graph";
}

/// A graph of a symbol, without attributes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNGraphCreate(symbol: SymbolHandle, graph: *mut GraphHandle) -> c_int {
    guard(|| out!(graph)?.give(new_handle(Mutex::new(Graph::new(get!(Symbol, symbol)?.clone())))))
}

/// Frees a graph.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNGraphFree(handle: GraphHandle) -> c_int {
    free::<Mutex<Graph>>(handle)
}

/// A new handle to a graph's symbol.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNGraphGetSymbol(graph: GraphHandle, symbol: *mut SymbolHandle) -> c_int {
    guard(|| out!(symbol)?.give(new_handle(lock(get!(Mutex<Graph>, graph)?).symbol.clone())))
}

/// Sets the attribute `key` from `json_value`, which is a type and a value such as `["int", 3]`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNGraphSetJSONAttr(
    handle: GraphHandle, key: *const c_char, json_value: *const c_char,
) -> c_int {
    guard(|| lock(get!(Mutex<Graph>, handle)?).set_attribute(text!(key)?, text!(json_value)?))
}

/// The attribute `key` as JSON, with `*success` 1; or NULL and 0 if it is not set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNGraphGetJSONAttr(
    handle: GraphHandle, key: *const c_char, json_out: *mut *const c_char, success: *mut c_int,
) -> c_int {
    guard(|| {
        let json = lock(get!(Mutex<Graph>, handle)?).attribute(text!(key)?)?;
        out!(success)?.set(json.is_some().into());
        let give = |json: String| Scratch::new(Kind::Attribute).string(&json);
        out!(json_out)?.give(json.map_or(std::ptr::null(), give))
    })
}

/// Sets the attribute `key` to the outputs of the symbol `list`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNGraphSetNodeEntryListAttr_(
    handle: GraphHandle, key: *const c_char, list: SymbolHandle,
) -> c_int {
    guard(|| {
        lock(get!(Mutex<Graph>, handle)?).set_entry_list(text!(key)?, get!(Symbol, list)?.clone());
        Ok(())
    })
}

/// A new graph `*dst`, from applying the `pass_names` to `src` in turn. The passes are SaveJSON,
/// LoadJSON, LoadLegacyJSON, PrintGraphIR, InferShape and InferType, and OrderMutation and
/// CorrectLayout, which change nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNGraphApplyPasses(
    src: GraphHandle, num_pass: nn_uint, pass_names: *mut *const c_char, dst: *mut GraphHandle,
) -> c_int {
    guard(|| {
        let graph = lock(get!(Mutex<Graph>, src)?).clone();
        let graph = texts!(pass_names, num_pass)?.into_iter().try_fold(graph, Graph::after_pass)?;
        out!(dst)?.give(new_handle(Mutex::new(graph)))
    })
}

/// MXGetLastError.
#[unsafe(no_mangle)]
pub extern "C" fn NNGetLastError() -> *const c_char {
    api::MXGetLastError()
}

/// MXListAllOpNames.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNListAllOpNames(
    out_size: *mut nn_uint, out_array: *mut *mut *const c_char,
) -> c_int {
    api::MXListAllOpNames(out_size, out_array)
}

/// MXSymbolListAtomicSymbolCreators.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNListUniqueOps(
    out_size: *mut nn_uint, out_array: *mut *mut OpHandle,
) -> c_int {
    api::MXSymbolListAtomicSymbolCreators(out_size, out_array)
}

/// MXSymbolCreateAtomicSymbol.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNSymbolCreateAtomicSymbol(
    op: OpHandle, num_param: nn_uint, keys: *mut *const c_char, vals: *mut *const c_char,
    out: *mut SymbolHandle,
) -> c_int {
    api::MXSymbolCreateAtomicSymbol(op, num_param, keys, vals, out)
}

/// MXSymbolCreateVariable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNSymbolCreateVariable(
    name: *const c_char, out: *mut SymbolHandle,
) -> c_int {
    api::MXSymbolCreateVariable(name, out)
}

/// MXSymbolCreateGroup.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNSymbolCreateGroup(
    num_symbols: nn_uint, symbols: *mut SymbolHandle, out: *mut SymbolHandle,
) -> c_int {
    api::MXSymbolCreateGroup(num_symbols, symbols, out)
}

/// MXSymbolCompose.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNSymbolCompose(
    sym: SymbolHandle, name: *const c_char, num_args: nn_uint, keys: *mut *const c_char,
    args: *mut SymbolHandle,
) -> c_int {
    api::MXSymbolCompose(sym, name, num_args, keys, args)
}

/// MXSymbolFree.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNSymbolFree(symbol: SymbolHandle) -> c_int {
    api::MXSymbolFree(symbol)
}

/// MXSymbolCopy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNSymbolCopy(symbol: SymbolHandle, out: *mut SymbolHandle) -> c_int {
    api::MXSymbolCopy(symbol, out)
}

/// MXSymbolPrint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNSymbolPrint(symbol: SymbolHandle, out_str: *mut *const c_char) -> c_int {
    api::MXSymbolPrint(symbol, out_str)
}

/// MXSymbolGetAttr.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNSymbolGetAttr(
    symbol: SymbolHandle, key: *const c_char, out: *mut *const c_char, success: *mut c_int,
) -> c_int {
    api::MXSymbolGetAttr(symbol, key, out, success)
}

/// MXSymbolListOutputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNSymbolListOutputNames(
    symbol: SymbolHandle, out_size: *mut nn_uint, out_str_array: *mut *mut *const c_char,
) -> c_int {
    api::MXSymbolListOutputs(symbol, out_size, out_str_array)
}

/// MXSymbolGetNumOutputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNSymbolGetNumOutputs(
    symbol: SymbolHandle, output_count: *mut nn_uint,
) -> c_int {
    api::MXSymbolGetNumOutputs(symbol, output_count)
}

/// MXSymbolGetInternals.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNSymbolGetInternals(
    symbol: SymbolHandle, out: *mut SymbolHandle,
) -> c_int {
    api::MXSymbolGetInternals(symbol, out)
}

/// MXSymbolGetChildren.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNSymbolGetChildren(
    symbol: SymbolHandle, out: *mut SymbolHandle,
) -> c_int {
    api::MXSymbolGetChildren(symbol, out)
}

/// MXSymbolGetOutput.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NNSymbolGetOutput(
    symbol: SymbolHandle, index: nn_uint, out: *mut SymbolHandle,
) -> c_int {
    api::MXSymbolGetOutput(symbol, index, out)
}
