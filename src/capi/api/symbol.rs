//! Building symbols, looking into them, and saving them.

use base::file;

use super::custom::legacy;
use super::{AtomicSymbolCreator, SymbolHandle, operator_of};
use crate::capi::boundary::*;
use crate::symbol::{Inputs, Symbol, json};

/// A whole C function that makes one symbol from another.
unsafe fn derive(
    symbol: SymbolHandle, out: *mut SymbolHandle, make: impl FnOnce(&Symbol) -> Result<Symbol>,
) -> c_int {
    guard(|| out!(out)?.give(new_handle(make(get!(Symbol, symbol)?)?)))
}

/// A whole C function that returns a list of names.
pub(crate) unsafe fn names(
    symbol: SymbolHandle, out_size: *mut u32, out_str_array: *mut *mut *const c_char,
    list: impl FnOnce(&Symbol) -> Result<Vec<String>>,
) -> c_int {
    guard(|| {
        let names = list(get!(Symbol, symbol)?)?;
        out!(out_size)?.set_number(names.len())?;
        out!(out_str_array)?.give(Scratch::new(Kind::Names).strings(names))
    })
}

/// A whole C function that returns keys and values in turn, and counts the pairs.
unsafe fn attributes(
    symbol: SymbolHandle, out_size: *mut u32, out: *mut *mut *const c_char,
    list: impl FnOnce(&Symbol) -> Result<Vec<(String, String)>>,
) -> c_int {
    guard(|| {
        let pairs = list(get!(Symbol, symbol)?)?;
        out!(out_size)?.set_number(pairs.len())?;
        out!(out)?.give(
            Scratch::new(Kind::Attributes).strings(pairs.into_iter().flat_map(<[String; 2]>::from)),
        )
    })
}

unsafe fn give_optional(
    text: Option<String>, kind: Kind, out: *mut *const c_char, success: *mut c_int,
) -> Result<()> {
    out!(success)?.set(text.is_some().into());
    out!(out)?.give(text.map_or(std::ptr::null(), |text| Scratch::new(kind).string(&text)))
}

/// The operator `creator` with its parameters, to be given inputs by MXSymbolCompose.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolCreateAtomicSymbol(
    creator: AtomicSymbolCreator, num_param: u32, keys: *mut *const c_char,
    vals: *mut *const c_char, out: *mut SymbolHandle,
) -> c_int {
    guard(|| {
        let (operator, attributes) = (operator_of(creator)?, pairs!(keys, vals, num_param)?);
        legacy::adopt(operator.name(), &attributes)?;
        out!(out)?.give(new_handle(Symbol::atomic(operator, &attributes)?))
    })
}

/// A variable, which is a named input of a graph.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolCreateVariable(
    name: *const c_char, out: *mut SymbolHandle,
) -> c_int {
    guard(|| out!(out)?.give(new_handle(Symbol::variable(text!(name)?))))
}

/// A symbol with the outputs of all the `symbols`, in order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolCreateGroup(
    num_symbols: u32, symbols: *mut SymbolHandle, out: *mut SymbolHandle,
) -> c_int {
    guard(|| out!(out)?.give(new_handle(Symbol::group(get_all!(Symbol, symbols, num_symbols)?))))
}

/// Gives an atomic symbol its inputs `args`, by the names in `keys`, or by position if that is
/// NULL, and creates a variable for each missing one. On any other symbol it replaces variables.
/// `name` names the node, and may be NULL. `sym` changes in place.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolCompose(
    sym: SymbolHandle, name: *const c_char, num_args: u32, keys: *mut *const c_char,
    args: *mut SymbolHandle,
) -> c_int {
    guard(|| {
        let name = if name.is_null() { "" } else { text!(name)? };
        let keys = (!keys.is_null()).then(|| texts!(keys, num_args)).transpose()?;
        let arguments = get_all!(Symbol, args, num_args)?;
        if let Some(successor) = get!(Symbol, sym)?.compose(name, keys.as_deref(), &arguments)? {
            replace(sym, successor);
        }
        Ok(())
    })
}

/// Frees a handle. Its nodes live on while anything else uses them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolFree(symbol: SymbolHandle) -> c_int {
    free::<Symbol>(symbol)
}

/// Reads the JSON file `fname`, which any version of MXNet may have saved.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolCreateFromFile(
    fname: *const c_char, out: *mut SymbolHandle,
) -> c_int {
    guard(|| out!(out)?.give(new_handle(file::read(to_path(fname, "fname")?, json::load)?)))
}

/// MXSymbolCreateFromFile, from the file's text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolCreateFromJSON(
    json: *const c_char, out: *mut SymbolHandle,
) -> c_int {
    guard(|| out!(out)?.give(new_handle(json::load(to_bytes(json, "json")?)?)))
}

/// Writes the symbol as JSON to the file `fname`. On failure an existing file stays as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolSaveToFile(symbol: SymbolHandle, fname: *const c_char) -> c_int {
    guard(|| {
        let text = json::save(get!(Symbol, symbol)?)?;
        file::write(to_path(fname, "fname")?, |out| Ok(out.write_all(text.as_bytes())?))
    })
}

/// The symbol as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolSaveToJSON(
    symbol: SymbolHandle, out_json: *mut *const c_char,
) -> c_int {
    guard(|| {
        out!(out_json)?.give(Scratch::new(Kind::Json).string(&json::save(get!(Symbol, symbol)?)?))
    })
}

/// A listing of the symbol's nodes, for people to read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolPrint(symbol: SymbolHandle, out_str: *mut *const c_char) -> c_int {
    guard(|| {
        out!(out_str)?.give(Scratch::new(Kind::Listing).string(&get!(Symbol, symbol)?.describe()?))
    })
}

/// A copy that shares no node with the symbol.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolCopy(symbol: SymbolHandle, out: *mut SymbolHandle) -> c_int {
    derive(symbol, out, Symbol::deep_copy)
}

/// Another handle to the same nodes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXShallowCopySymbol(src: SymbolHandle, out: *mut SymbolHandle) -> c_int {
    derive(src, out, |symbol| Ok(symbol.clone()))
}

/// A copy without the casts that automatic mixed precision inserts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolRemoveAmpCast(
    sym_handle: SymbolHandle, ret_sym_handle: *mut SymbolHandle,
) -> c_int {
    derive(sym_handle, ret_sym_handle, |symbol| {
        symbol.copy_without(|name| matches!(name, "amp_cast" | "amp_multicast"))
    })
}

/// The symbol's last operator alone, as an atomic symbol.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXGenAtomicSymbolFromSymbol(
    sym_handle: SymbolHandle, ret_sym_handle: *mut SymbolHandle,
) -> c_int {
    derive(sym_handle, ret_sym_handle, Symbol::to_atomic)
}

/// A group of the visible outputs of every node.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolGetInternals(
    symbol: SymbolHandle, out: *mut SymbolHandle,
) -> c_int {
    derive(symbol, out, Symbol::internals)
}

/// A group of the inputs of the symbol's last nodes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolGetChildren(
    symbol: SymbolHandle, out: *mut SymbolHandle,
) -> c_int {
    derive(symbol, out, |symbol| Ok(symbol.children()))
}

/// A symbol of output `index` alone, counted from 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolGetOutput(
    symbol: SymbolHandle, index: u32, out: *mut SymbolHandle,
) -> c_int {
    derive(symbol, out, |symbol| symbol.output(index as usize))
}

/// The number of the symbol's outputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolGetNumOutputs(
    symbol: SymbolHandle, output_count: *mut u32,
) -> c_int {
    guard(|| out!(output_count)?.set_number(get!(Symbol, symbol)?.outputs.len()))
}

/// The symbol's variables: `*inputs` lists `*input_size` new handles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolGetInputSymbols(
    sym: SymbolHandle, inputs: *mut *mut SymbolHandle, input_size: *mut c_int,
) -> c_int {
    guard(|| {
        let variables = get!(Symbol, sym)?.input_symbols(Inputs::All)?;
        out!(input_size)?.set_number(variables.len())?;
        out!(inputs)?.give(Scratch::new(Kind::Symbols).handles(variables))
    })
}

/// Replaces by variables whatever enters the nodes that share the first output's
/// `__subgraph_name__`. `*inputs` lists `*input_size` new handles, to the values that were
/// replaced.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolCutSubgraph(
    sym: SymbolHandle, inputs: *mut *mut SymbolHandle, input_size: *mut c_int,
) -> c_int {
    guard(|| {
        let (inputs, input_size) = (out!(inputs)?, out!(input_size)?);
        let outside = get!(Symbol, sym)?.cut_marked()?;
        input_size.set_number(outside.len())?;
        inputs.give(Scratch::new(Kind::Symbols).handles(outside))
    })
}

/// The symbol's name, with `*success` 1. A group of different nodes gives NULL and 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolGetName(
    symbol: SymbolHandle, out: *mut *const c_char, success: *mut c_int,
) -> c_int {
    guard(|| give_optional(get!(Symbol, symbol)?.name(), Kind::Name, out, success))
}

/// The attribute `key` of the symbol's node, with `*success` 1; or NULL and 0 if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolGetAttr(
    symbol: SymbolHandle, key: *const c_char, out: *mut *const c_char, success: *mut c_int,
) -> c_int {
    guard(|| {
        give_optional(get!(Symbol, symbol)?.attribute(text!(key)?), Kind::Attribute, out, success)
    })
}

/// Sets the attribute `key` of the symbol's node. It shows in every symbol that shares the node.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolSetAttr(
    symbol: SymbolHandle, key: *const c_char, value: *const c_char,
) -> c_int {
    guard(|| get!(Symbol, symbol)?.set_attributes(&[(text!(key)?, text!(value)?)]))
}

/// The attributes of all nodes. `*out` has keys and values in turn, and `*out_size` counts the
/// pairs. Keys have the form `node$key`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolListAttr(
    symbol: SymbolHandle, out_size: *mut u32, out: *mut *mut *const c_char,
) -> c_int {
    attributes(symbol, out_size, out, Symbol::all_attributes)
}

/// MXSymbolListAttr for the symbol's own node, with plain keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolListAttrShallow(
    symbol: SymbolHandle, out_size: *mut u32, out: *mut *mut *const c_char,
) -> c_int {
    attributes(symbol, out_size, out, |symbol| Ok(symbol.own_attributes()))
}

/// The names of the arguments, which are the variables that no operator mutates, depth first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolListArguments(
    symbol: SymbolHandle, out_size: *mut u32, out_str_array: *mut *mut *const c_char,
) -> c_int {
    names(symbol, out_size, out_str_array, |symbol| symbol.input_names(Inputs::Arguments))
}

/// The names of the auxiliary states, which are the variables that an operator mutates, depth
/// first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolListAuxiliaryStates(
    symbol: SymbolHandle, out_size: *mut u32, out_str_array: *mut *mut *const c_char,
) -> c_int {
    names(symbol, out_size, out_str_array, |symbol| symbol.input_names(Inputs::AuxiliaryStates))
}

/// The names of the outputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolListOutputs(
    symbol: SymbolHandle, out_size: *mut u32, out_str_array: *mut *mut *const c_char,
) -> c_int {
    names(symbol, out_size, out_str_array, |symbol| Ok(symbol.output_names()))
}
