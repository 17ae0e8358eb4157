//! Inferring a symbol's shapes and dtypes.

use std::fmt::Display;

use base::{DType, PartialShape, mode};
use ops::Fact;

use super::SymbolHandle;
use crate::capi::boundary::*;
use crate::symbol::{Declared, Indexed, Symbol};

/// The facts of the arguments, the outputs and the auxiliary states, from those of some arguments.
unsafe fn infer<T: Declared>(
    sym: SymbolHandle, num_args: u32, keys: *mut *const c_char, given: Vec<T>,
    complete: *mut c_int, partial: bool,
) -> Result<[Vec<T>; 3]> {
    let graph = Indexed::new(get!(Symbol, sym)?)?;
    let mut inputs = vec![T::default(); graph.variables.len()];
    if keys.is_null() {
        let (expected, count) = (graph.inputs(false).count(), given.len());
        ensure!(count <= expected, "the symbol has {expected} arguments, but {count} were given");
        graph.inputs(false).zip(given).for_each(|(input, fact)| inputs[input] = fact);
    } else {
        for (name, fact) in texts!(keys, num_args)?.into_iter().zip(given) {
            graph.inputs_named(name)?.iter().for_each(|&input| inputs[input] = fact.clone());
        }
    }
    let facts = graph.infer(inputs, mode::is_numpy())?.facts;
    // Frontends discard unfinished results, so the partial variants always say that they finished.
    out!(complete)?.set((partial || facts.iter().all(Fact::is_known)).into());
    let of_inputs = |auxiliary| {
        graph.inputs(auxiliary).map(|input| facts[graph.input_slot(input)].clone()).collect()
    };
    Ok([
        of_inputs(false),
        graph.outputs.iter().map(|&slot| facts[slot].clone()).collect(),
        of_inputs(true),
    ])
}

/// One returned list of shapes: their number, each one's rank, and each one's sizes.
struct ShapeList<S, N, D>(*mut S, *mut *const N, *mut *mut *const D);

unsafe fn infer_shapes<O, S, N, D>(
    sym: SymbolHandle, num_args: u32, keys: *mut *const c_char,
    (offsets, dims): (*const O, *const D), lists: [ShapeList<S, N, D>; 3], complete: *mut c_int,
    partial: bool,
) -> c_int
where
    O: Copy + Display + TryInto<usize>,
    S: TryFrom<usize>,
    N: TryFrom<i64> + Default + 'static,
    D: Copy + Into<i64> + TryFrom<i64> + Default + 'static,
{
    guard(|| {
        let numpy = mode::is_numpy();
        let given = to_rows(offsets, dims, num_args as usize)?;
        let given =
            given.iter().map(|dims| PartialShape::from_abi(dims, numpy)).collect::<Result<_>>()?;
        let mut scratch = Scratch::new(Kind::InferredShapes);
        for (shapes, ShapeList(size, ndim, data)) in
            infer(sym, num_args, keys, given, complete, partial)?.iter().zip(lists)
        {
            // The unsigned variants have only 0 for what is unknown.
            let shapes: Vec<_> = shapes.iter().map(|shape| shape.to_abi(numpy)).collect();
            let rank = |dims: &Option<Vec<i64>>| {
                N::try_from(dims.as_ref().map_or(-1, |dims| dims.len() as i64)).unwrap_or_default()
            };
            let dim = |&dim: &i64| {
                if dim < 0 { Ok(D::try_from(dim).unwrap_or_default()) } else { narrow(dim) }
            };
            // As in MXNet they lie end to end, and DJL reads all of them from the first pointer.
            let sizes = shapes.iter().flatten().flatten().map(dim).collect::<Result<Vec<D>>>()?;
            let pointers = shapes.iter().scan(scratch.array(sizes).cast_const(), |next, dims| {
                let len = dims.as_ref().map_or(0, Vec::len);
                Some(std::mem::replace(next, next.wrapping_add(len)))
            });
            out!(size)?.set_number(shapes.len())?;
            out!(ndim)?.set(scratch.array(shapes.iter().map(rank)));
            out!(data)?.set(scratch.array(pointers));
        }
        Ok(())
    })
}

unsafe fn infer_types(
    sym: SymbolHandle, num_args: u32, keys: *mut *const c_char, arg_type_data: *const c_int,
    lists: [(*mut u32, *mut *const c_int); 3], complete: *mut c_int, partial: bool,
) -> c_int {
    guard(|| {
        let given = list!(arg_type_data, num_args)?
            .iter()
            .map(|&code| DType::from_optional_code(code))
            .collect::<Result<_>>()?;
        let mut scratch = Scratch::new(Kind::InferredTypes);
        for (dtypes, (size, data)) in
            infer(sym, num_args, keys, given, complete, partial)?.into_iter().zip(lists)
        {
            out!(size)?.set_number(dtypes.len())?;
            out!(data)?
                .set(scratch.array(dtypes.into_iter().map(|dtype| dtype.map_or(-1, DType::code))));
        }
        Ok(())
    })
}

/// Infers shapes from those of `num_args` arguments, which have the sizes `arg_shape_data` and the
/// offsets `arg_ind_ptr`. `keys` names those arguments, or is NULL if they are the first ones. It
/// returns three lists: `in_...` for the arguments, `out_...` for the outputs and `aux_...` for the
/// auxiliary states. Each has `*..._size` shapes, of which shape `i` has `(*..._ndim)[i]` sizes at
/// `(*..._data)[i]`. A size or rank of 0 is unknown. `*complete` says whether all are known.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolInferShape(
    sym: SymbolHandle, num_args: u32, keys: *mut *const c_char, arg_ind_ptr: *const u32,
    arg_shape_data: *const u32, in_shape_size: *mut u32, in_shape_ndim: *mut *const u32,
    in_shape_data: *mut *mut *const u32, out_shape_size: *mut u32, out_shape_ndim: *mut *const u32,
    out_shape_data: *mut *mut *const u32, aux_shape_size: *mut u32,
    aux_shape_ndim: *mut *const u32, aux_shape_data: *mut *mut *const u32, complete: *mut c_int,
) -> c_int {
    let lists = [
        ShapeList(in_shape_size, in_shape_ndim, in_shape_data),
        ShapeList(out_shape_size, out_shape_ndim, out_shape_data),
        ShapeList(aux_shape_size, aux_shape_ndim, aux_shape_data),
    ];
    infer_shapes(sym, num_args, keys, (arg_ind_ptr, arg_shape_data), lists, complete, false)
}

/// MXSymbolInferShape, with signed sizes: in NumPy mode a size or rank of -1 is unknown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolInferShapeEx(
    sym: SymbolHandle, num_args: u32, keys: *mut *const c_char, arg_ind_ptr: *const u32,
    arg_shape_data: *const c_int, in_shape_size: *mut u32, in_shape_ndim: *mut *const c_int,
    in_shape_data: *mut *mut *const c_int, out_shape_size: *mut u32,
    out_shape_ndim: *mut *const c_int, out_shape_data: *mut *mut *const c_int,
    aux_shape_size: *mut u32, aux_shape_ndim: *mut *const c_int,
    aux_shape_data: *mut *mut *const c_int, complete: *mut c_int,
) -> c_int {
    let lists = [
        ShapeList(in_shape_size, in_shape_ndim, in_shape_data),
        ShapeList(out_shape_size, out_shape_ndim, out_shape_data),
        ShapeList(aux_shape_size, aux_shape_ndim, aux_shape_data),
    ];
    infer_shapes(sym, num_args, keys, (arg_ind_ptr, arg_shape_data), lists, complete, false)
}

/// MXSymbolInferShapeEx, with 64-bit sizes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolInferShapeEx64(
    sym: SymbolHandle, num_args: u32, keys: *mut *const c_char, arg_ind_ptr: *const i64,
    arg_shape_data: *const i64, in_shape_size: *mut usize, in_shape_ndim: *mut *const c_int,
    in_shape_data: *mut *mut *const i64, out_shape_size: *mut usize,
    out_shape_ndim: *mut *const c_int, out_shape_data: *mut *mut *const i64,
    aux_shape_size: *mut usize, aux_shape_ndim: *mut *const c_int,
    aux_shape_data: *mut *mut *const i64, complete: *mut c_int,
) -> c_int {
    let lists = [
        ShapeList(in_shape_size, in_shape_ndim, in_shape_data),
        ShapeList(out_shape_size, out_shape_ndim, out_shape_data),
        ShapeList(aux_shape_size, aux_shape_ndim, aux_shape_data),
    ];
    infer_shapes(sym, num_args, keys, (arg_ind_ptr, arg_shape_data), lists, complete, false)
}

/// MXSymbolInferShape, which sets `*complete` to 1 even if some shapes are unknown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolInferShapePartial(
    sym: SymbolHandle, num_args: u32, keys: *mut *const c_char, arg_ind_ptr: *const u32,
    arg_shape_data: *const u32, in_shape_size: *mut u32, in_shape_ndim: *mut *const u32,
    in_shape_data: *mut *mut *const u32, out_shape_size: *mut u32, out_shape_ndim: *mut *const u32,
    out_shape_data: *mut *mut *const u32, aux_shape_size: *mut u32,
    aux_shape_ndim: *mut *const u32, aux_shape_data: *mut *mut *const u32, complete: *mut c_int,
) -> c_int {
    let lists = [
        ShapeList(in_shape_size, in_shape_ndim, in_shape_data),
        ShapeList(out_shape_size, out_shape_ndim, out_shape_data),
        ShapeList(aux_shape_size, aux_shape_ndim, aux_shape_data),
    ];
    infer_shapes(sym, num_args, keys, (arg_ind_ptr, arg_shape_data), lists, complete, true)
}

/// MXSymbolInferShapePartial, with signed sizes: in NumPy mode -1 is unknown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolInferShapePartialEx(
    sym: SymbolHandle, num_args: u32, keys: *mut *const c_char, arg_ind_ptr: *const u32,
    arg_shape_data: *const c_int, in_shape_size: *mut u32, in_shape_ndim: *mut *const c_int,
    in_shape_data: *mut *mut *const c_int, out_shape_size: *mut u32,
    out_shape_ndim: *mut *const c_int, out_shape_data: *mut *mut *const c_int,
    aux_shape_size: *mut u32, aux_shape_ndim: *mut *const c_int,
    aux_shape_data: *mut *mut *const c_int, complete: *mut c_int,
) -> c_int {
    let lists = [
        ShapeList(in_shape_size, in_shape_ndim, in_shape_data),
        ShapeList(out_shape_size, out_shape_ndim, out_shape_data),
        ShapeList(aux_shape_size, aux_shape_ndim, aux_shape_data),
    ];
    infer_shapes(sym, num_args, keys, (arg_ind_ptr, arg_shape_data), lists, complete, true)
}

/// MXSymbolInferShapePartialEx, with 64-bit sizes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolInferShapePartialEx64(
    sym: SymbolHandle, num_args: u32, keys: *mut *const c_char, arg_ind_ptr: *const i64,
    arg_shape_data: *const i64, in_shape_size: *mut usize, in_shape_ndim: *mut *const c_int,
    in_shape_data: *mut *mut *const i64, out_shape_size: *mut usize,
    out_shape_ndim: *mut *const c_int, out_shape_data: *mut *mut *const i64,
    aux_shape_size: *mut usize, aux_shape_ndim: *mut *const c_int,
    aux_shape_data: *mut *mut *const i64, complete: *mut c_int,
) -> c_int {
    let lists = [
        ShapeList(in_shape_size, in_shape_ndim, in_shape_data),
        ShapeList(out_shape_size, out_shape_ndim, out_shape_data),
        ShapeList(aux_shape_size, aux_shape_ndim, aux_shape_data),
    ];
    infer_shapes(sym, num_args, keys, (arg_ind_ptr, arg_shape_data), lists, complete, true)
}

/// Infers dtypes as MXSymbolInferShape infers shapes. `arg_type_data` and the three returned lists
/// hold an mxrs_dtype for each array, which may be MXRS_DTYPE_UNKNOWN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolInferType(
    sym: SymbolHandle, num_args: u32, keys: *mut *const c_char, arg_type_data: *const c_int,
    in_type_size: *mut u32, in_type_data: *mut *const c_int, out_type_size: *mut u32,
    out_type_data: *mut *const c_int, aux_type_size: *mut u32, aux_type_data: *mut *const c_int,
    complete: *mut c_int,
) -> c_int {
    let lists = [
        (in_type_size, in_type_data),
        (out_type_size, out_type_data),
        (aux_type_size, aux_type_data),
    ];
    infer_types(sym, num_args, keys, arg_type_data, lists, complete, false)
}

/// MXSymbolInferType, which sets `*complete` to 1 even if some dtypes are unknown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXSymbolInferTypePartial(
    sym: SymbolHandle, num_args: u32, keys: *mut *const c_char, arg_type_data: *const c_int,
    in_type_size: *mut u32, in_type_data: *mut *const c_int, out_type_size: *mut u32,
    out_type_data: *mut *const c_int, aux_type_size: *mut u32, aux_type_data: *mut *const c_int,
    complete: *mut c_int,
) -> c_int {
    let lists = [
        (in_type_size, in_type_data),
        (out_type_size, out_type_data),
        (aux_type_size, aux_type_data),
    ];
    infer_types(sym, num_args, keys, arg_type_data, lists, complete, true)
}
