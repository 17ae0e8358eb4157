//! A frontend's list of callbacks, and the rules for calling into it.

use std::ffi::{c_char, c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{narrow, to_size, to_slice, to_text};
use crate::base::{PartialShape, Result, ensure, err};
use crate::capi::api::{MXCallbackList, MXGenericCallback};
use crate::engine::fork;

/// After it, an interpreter may be gone, so nothing that is merely being freed calls into one.
pub static SHUT_DOWN: AtomicBool = AtomicBool::new(false);

/// Our own copy of a list. Dropping it calls the frontend's delete callback.
pub struct Callbacks {
    entries: Vec<(MXGenericCallback, usize)>,
    delete: usize,
}

impl Callbacks {
    pub unsafe fn new(list: &MXCallbackList, delete: usize) -> Result<Self> {
        let count = super::to_count(list.num_callbacks, "num_callbacks")?;
        let contexts =
            to_slice(list.contexts, count, "contexts")?.iter().map(|&context| context as usize);
        Ok(Self {
            entries: to_slice(list.callbacks, count, "callbacks")?
                .iter()
                .copied()
                .zip(contexts)
                .collect(),
            delete,
        })
    }

    /// The list that `fill` writes; it returns nonzero for success.
    pub unsafe fn filled_by(
        what: &str, delete: usize, fill: impl FnOnce(*mut MXCallbackList) -> Result<c_int>,
    ) -> Result<Self> {
        let mut list = MXCallbackList {
            num_callbacks: 0,
            callbacks: std::ptr::null_mut(),
            contexts: std::ptr::null_mut(),
        };
        // When a Python callback raises, its status is arbitrary, but the list stays empty.
        ensure!(
            fork::outside(|| fill(&mut list))? != 0 && list.num_callbacks > 0,
            "the frontend failed to {what}"
        );
        Self::new(&list, delete)
    }

    pub fn has(&self, slot: usize) -> bool {
        self.entries.get(slot).is_some_and(|(callback, _)| callback.is_some())
    }

    /// Calls a slot, whose real type is the function pointer `F`. Nonzero is success.
    pub unsafe fn call<F: Copy>(
        &self, slot: usize, what: &str, call: impl FnOnce(F, *mut c_void) -> c_int,
    ) -> Result<()> {
        let entry =
            self.entries.get(slot).and_then(|&(callback, context)| Some((callback?, context)));
        let (callback, context) =
            entry.ok_or_else(|| err!("the frontend gave no callback to {what}"))?;
        let status =
            fork::outside(|| call(std::mem::transmute_copy(&callback), context as *mut c_void));
        ensure!(status != 0, "the frontend failed to {what}");
        Ok(())
    }
}

impl Drop for Callbacks {
    fn drop(&mut self) {
        type Delete = unsafe extern "C" fn(*mut c_void) -> c_int;
        if !SHUT_DOWN.load(Relaxed) {
            // SAFETY: the slot has this type by the ABI. There is nobody to tell of a failure.
            let _ = unsafe {
                self.call(self.delete, "free an object", |delete: Delete, context| delete(context))
            };
        }
    }
}

/// The request code that callbacks are given for every result.
pub const WRITE: c_int = 1;

/// The names that a callback gave, up to a NULL.
pub unsafe fn to_names(list: *mut *const c_char) -> Result<Vec<String>> {
    ensure!(!list.is_null(), "the frontend's list of names is NULL");
    let pointers = (0..).map(|index| *list.add(index)).take_while(|name| !name.is_null());
    pointers.map(|name| to_text(name, "name").map(String::from)).collect()
}

/// Shows shapes to a callback as their ranks and pointers to their sizes, which it may replace.
pub unsafe fn exchange_shapes(
    known: &[PartialShape], numpy: bool,
    infer: impl FnOnce(*mut c_int, *mut *mut c_int) -> Result<()>,
) -> Result<Vec<PartialShape>> {
    let sizes = |shape: &PartialShape| {
        shape.to_abi(numpy).unwrap_or_default().into_iter().map(narrow).collect()
    };
    let mut sizes: Vec<Vec<c_int>> = known.iter().map(sizes).collect::<Result<_>>()?;
    let mut ranks: Vec<_> = sizes.iter().map(|dims| dims.len() as c_int).collect();
    let mut pointers: Vec<_> = sizes.iter_mut().map(|dims| dims.as_mut_ptr()).collect();
    infer(ranks.as_mut_ptr(), pointers.as_mut_ptr())?;
    let shape = |(dims, rank): (*mut c_int, c_int)| {
        let dims = to_slice(dims, to_size(rank, "rank")?, "dims")?;
        PartialShape::from_abi(&dims.iter().map(|&dim| dim.into()).collect::<Vec<_>>(), numpy)
    };
    pointers.into_iter().zip(ranks).map(shape).collect()
}
