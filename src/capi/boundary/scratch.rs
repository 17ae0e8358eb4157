//! The per-thread buffers behind returned strings and arrays.
//!
//! Frontends call other functions while they still read one, so each kind of result has its own,
//! which only the next result of that kind replaces.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::{c_char, c_void};

use super::{Handle, c_string, new_handle};

#[derive(Clone, Copy)]
pub enum Kind {
    Shape,
    RawBytes,
    Loaded,
    Results,
    StorageTypes,
    Gradients,
    OperatorInfo,
    Name,
    Attribute,
    Attributes,
    Names,
    Symbols,
    Json,
    Listing,
    InferredShapes,
    InferredTypes,
    ExecutorOutputs,
    Bound,
    SharedCopy,
    Report,
    Environment,
}

const KINDS: usize = Kind::Environment as usize + 1;

thread_local! {
    static KEPT: RefCell<[Vec<Box<dyn Any>>; KINDS]> = const { RefCell::new([const { Vec::new() }; KINDS]) };
}

/// Collects the parts of one result. When dropped, they replace the last result of their kind.
pub struct Scratch {
    kind: Kind,
    parts: Vec<Box<dyn Any>>,
}

impl Scratch {
    pub fn new(kind: Kind) -> Self {
        Self { kind, parts: Vec::new() }
    }

    /// A result that is one array. It takes over the memory of the last, if that was alike.
    pub fn list<T: 'static>(kind: Kind, items: impl IntoIterator<Item = T>) -> *mut T {
        let mut items = items.into_iter();
        let reused = KEPT.try_with(|kept| match &mut kept.borrow_mut()[kind as usize][..] {
            [only] => only.downcast_mut::<Vec<T>>().map(|list| {
                list.clear();
                list.extend(&mut items);
                list.as_mut_ptr()
            }),
            _ => None,
        });
        reused.ok().flatten().unwrap_or_else(|| Self::new(kind).array(items))
    }

    pub fn array<T: 'static>(&mut self, items: impl IntoIterator<Item = T>) -> *mut T {
        let mut items: Vec<T> = items.into_iter().collect();
        // Callers may check even an empty array's address, so it is always a real one.
        items.reserve(1);
        let pointer = items.as_mut_ptr();
        self.parts.push(Box::new(items));
        pointer
    }

    pub fn string(&mut self, text: &str) -> *const c_char {
        self.array(c_string(text).into_bytes_with_nul()).cast()
    }

    pub fn strings(
        &mut self, texts: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> *mut *const c_char {
        let pointers: Vec<_> = texts.into_iter().map(|text| self.string(text.as_ref())).collect();
        self.array(pointers)
    }

    /// The array is scratch, but each handle in it is the caller's.
    pub fn handles<T: Handle>(&mut self, values: impl IntoIterator<Item = T>) -> *mut *mut c_void {
        self.array(values.into_iter().map(new_handle))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut parts = std::mem::take(&mut self.parts);
        if KEPT
            .try_with(|kept| std::mem::swap(&mut kept.borrow_mut()[self.kind as usize], &mut parts))
            .is_err()
        {
            // The thread is exiting, and the caller still has to read them.
            std::mem::forget(parts);
        }
    }
}
