//! Packed functions, which take and return tagged values. No header declares them. They are the
//! only route of `mx.np.zeros` and of imperative `mx.np.tensordot`.

use base::ResultExt;
use base::shape::Tuple;
use ops::registry;

use super::boundary::*;
use crate::runtime::{self, NDArray};

const INTEGER: c_int = 0;
const FLOAT: c_int = 2;
const POINTER: c_int = 3;
const NULL: c_int = 4;
const OBJECT: c_int = 8;
const STRING: c_int = 11;
const ARRAY: c_int = 14;

/// A value whose type code travels beside it.
#[repr(C)]
#[derive(Clone, Copy)]
pub union MXNetValue {
    integer: i64,
    float: f64,
    handle: *mut c_void,
    string: *const c_char,
}

/// Objects only ever become operators' parameters, so a tuple keeps its elements as text.
enum Object {
    Integer(i64),
    Tuple(Vec<String>),
}

impl Handle for Object {
    const NAME: &str = "Object";
}

enum Argument<'a> {
    Integer(i64),
    Object(&'a Object),
    Array(&'a NDArray),
    /// A string, or a float as one.
    Text(String),
    Pointer,
    Null,
}

enum Returned {
    Object(Object),
    Array(NDArray),
    Null,
}

#[derive(Clone, Copy)]
struct Function {
    name: &'static str,
    body: fn(&[Argument]) -> Result<Returned>,
}

impl Handle for Function {
    const NAME: &str = "PackedFunction";
}

const GLOBALS: [Function; 5] = [
    Function { name: "_ADT", body: tuple },
    Function { name: "_Integer", body: integer },
    Function { name: "_nop", body: |_| Ok(Returned::Null) },
    Function { name: "_npi.tensordot", body: tensordot },
    Function { name: "_npi.zeros", body: zeros },
];

impl<'a> Argument<'a> {
    unsafe fn read(value: MXNetValue, code: c_int) -> Result<Self> {
        Ok(match code {
            INTEGER => Self::Integer(value.integer),
            FLOAT => Self::Text(format!("{:?}", value.float)),
            POINTER => Self::Pointer,
            NULL => Self::Null,
            OBJECT => Self::Object(Object::borrow(value.handle, "values")?),
            STRING => Self::Text(to_text(value.string, "values")?.into()),
            ARRAY => Self::Array(NDArray::borrow(value.handle, "values")?),
            _ => bail!("unknown type code {code}"),
        })
    }

    /// As the value of an operator's parameter.
    fn text(&self) -> Result<String> {
        Ok(match self {
            &Self::Integer(value) | &Self::Object(&Object::Integer(value)) => value.to_string(),
            Self::Object(Object::Tuple(elements)) => Tuple(elements).to_string(),
            Self::Text(text) => text.clone(),
            Self::Null => "None".into(),
            Self::Array(_) | Self::Pointer => bail!("a parameter cannot be an array or a pointer"),
        })
    }
}

fn integer(arguments: &[Argument]) -> Result<Returned> {
    let &[Argument::Integer(value)] = arguments else { bail!("it takes one integer") };
    Ok(Returned::Object(Object::Integer(value)))
}

fn tuple(arguments: &[Argument]) -> Result<Returned> {
    let elements = arguments.iter().map(Argument::text).collect::<Result<_>>()?;
    Ok(Returned::Object(Object::Tuple(elements)))
}

fn zeros(arguments: &[Argument]) -> Result<Returned> {
    let [shape, dtype, ctx] = arguments else { bail!("it takes a shape, a dtype and a context") };
    let dtype = if matches!(dtype, Argument::Null) { "float32".into() } else { dtype.text()? };
    invoke(
        "_npi_zeros",
        &[("shape", &shape.text()?), ("dtype", &dtype), ("ctx", &ctx.text()?)],
        &[],
    )
}

fn tensordot(arguments: &[Argument]) -> Result<Returned> {
    let [Argument::Array(a), Argument::Array(b), axes] = arguments else {
        bail!("it takes two arrays and their axes")
    };
    let Argument::Object(Object::Tuple(pair)) = axes else {
        return invoke("_npi_tensordot_int_axes", &[("axes", &axes.text()?)], &[a, b]);
    };
    let [of_a, of_b] = &pair[..] else { bail!("axes {} must be a pair", Tuple(pair)) };
    invoke("_npi_tensordot", &[("a_axes_summed", of_a), ("b_axes_summed", of_b)], &[a, b])
}

fn invoke(operator: &str, attributes: &[(&str, &str)], inputs: &[&NDArray]) -> Result<Returned> {
    let mut results = runtime::invoke(registry::find(operator)?, attributes, inputs, &[])?;
    Ok(Returned::Array(results.remove(0).into()))
}

/// The names of the packed functions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNetFuncListGlobalNames(
    out_size: *mut c_int, out_array: *mut *mut *const c_char,
) -> c_int {
    guard(|| {
        out!(out_size)?.set_number(GLOBALS.len())?;
        out!(out_array)?.give(Scratch::new(Kind::Names).strings(GLOBALS.map(|global| global.name)))
    })
}

/// A new handle of a packed function, or NULL if none has that name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNetFuncGetGlobal(name: *const c_char, out: *mut *mut c_void) -> c_int {
    guard(|| {
        let name = text!(name)?;
        let found = GLOBALS.into_iter().find(|global| global.name == name);
        out!(out)?.give(found.map_or(std::ptr::null_mut(), new_handle))
    })
}

/// Calls a packed function. It borrows its arguments, and a returned handle is the caller's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNetFuncCall(
    func: *mut c_void, values: *mut MXNetValue, type_codes: *mut c_int, num_args: c_int,
    ret_val: *mut MXNetValue, ret_type_code: *mut c_int,
) -> c_int {
    guard(|| {
        let (function, result, result_code) =
            (get!(Function, func)?, out!(ret_val)?, out!(ret_type_code)?);
        let tagged = list!(values, num_args)?.iter().zip(list!(type_codes, num_args)?);
        let arguments: Result<Vec<_>> =
            tagged.map(|(&value, &code)| Argument::read(value, code)).collect();
        let returned = arguments.and_then(|arguments| (function.body)(&arguments));
        let (handle, code) = match returned.about(|| function.name)? {
            Returned::Object(object) => (new_handle(object), OBJECT),
            Returned::Array(array) => (new_handle(array), ARRAY),
            Returned::Null => (std::ptr::null_mut(), NULL),
        };
        result.set(MXNetValue { handle });
        result_code.give(code)
    })
}

/// Frees a packed function's handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNetFuncFree(func: *mut c_void) -> c_int {
    free::<Function>(func)
}

/// Frees an object that a packed function returned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXNetObjectFree(obj: *mut c_void) -> c_int {
    free::<Object>(obj)
}
