//! An operator's parameters as the C strings that the library takes.

use std::ffi::CStr;
use std::fmt::{self, Write};

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyString, PyTuple};
use smallvec::SmallVec;

use crate::frontend::Frontend;
use crate::interpreter::{List, Object, call_with, flag, integer};

#[derive(Default)]
pub struct Parameters {
    /// The keys and the values in turn, each ending in a zero.
    text: SmallVec<[u8; 256]>,
    starts: List<[usize; 2]>,
}

impl Parameters {
    /// Adds `str(value)`. The key must be a `str`.
    pub fn push(&mut self, frontend: &Frontend, key: &Object, value: &Object) -> PyResult<()> {
        let of_key = self.text.len();
        self.push_string(key)?;
        let of_value = self.text.len();
        if self.spell(frontend, value).is_some() {
            self.text.push(0);
        } else {
            self.text.truncate(of_value);
            self.push_string(&text_of(value)?)?;
        }
        self.starts.push([of_key, of_value]);
        Ok(())
    }

    #[inline]
    pub fn pairs(&self) -> List<(&CStr, &CStr)> {
        let at = |start: usize| CStr::from_bytes_until_nul(&self.text[start..]).unwrap_or_default();
        let mut pairs = List::new();
        self.starts.iter().for_each(|&[key, value]| pairs.push((at(key), at(value))));
        pairs
    }

    fn push_string(&mut self, string: &Object) -> PyResult<()> {
        self.text.extend_from_slice(string.cast::<PyString>()?.encode_utf8()?.as_bytes());
        self.text.push(0);
        Ok(())
    }

    /// Writes one of the usual values as Python would, in a fraction of the time.
    fn spell(&mut self, frontend: &Frontend, value: &Object) -> Option<()> {
        let py = value.py();
        let written = if let Some(number) = integer(value) {
            write!(self, "{number}")
        } else if let Some(flag) = flag(value) {
            self.write_str(if flag { "True" } else { "False" })
        } else if let Ok(tuple) = value.cast_exact::<PyTuple>() {
            self.text.push(b'(');
            for (position, item) in tuple.iter_borrowed().enumerate() {
                write!(self, "{}{}", if position > 0 { ", " } else { "" }, integer(&item)?).ok()?;
            }
            self.write_str(if tuple.len() == 1 { ",)" } else { ")" })
        } else if value.get_type().is(frontend.context_class)
            && frontend.context_text.holds(py).ok()?
        {
            let kind = value.getattr(intern!(py, "device_typeid")).ok()?;
            let kind = frontend.device_types.bind(py).get_item(kind).ok()??;
            let id = integer(&value.getattr(intern!(py, "device_id")).ok()?)?;
            self.push_string(&kind).ok()?;
            self.text.pop();
            write!(self, "({id})")
        } else {
            return None;
        };
        written.ok()
    }
}

impl Write for Parameters {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.text.extend_from_slice(text.as_bytes());
        Ok(())
    }
}

/// `str(value)`.
fn text_of<'py>(value: &Object<'py>) -> PyResult<Object<'py>> {
    if value.is_exact_instance_of::<PyString>() {
        Ok(value.clone())
    } else if value.is_exact_instance_of::<PyFloat>() {
        Ok(value.str()?.into_any())
    } else {
        call_with(&value.py().get_type::<PyString>(), &[value])
    }
}
