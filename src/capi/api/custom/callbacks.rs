//! A frontend's list of callbacks, and the forms in which they take and give things.

use std::fmt::Display;
use std::sync::atomic::Ordering::Relaxed;

use base::PartialShape;
use engine::gate;
use tensor::Value;

use crate::capi::api::{CustomOpDelFunc, MXCallbackList, MXGenericCallback, NDArrayHandle};
use crate::capi::boundary::*;
use crate::runtime::NDArray;

/// Our own copy of a list. Dropping it calls the frontend's delete callback.
pub struct Callbacks {
    entries: Vec<(MXGenericCallback, usize)>,
    delete: usize,
}

impl Callbacks {
    pub unsafe fn new(list: &MXCallbackList, delete: usize) -> Result<Self> {
        let &MXCallbackList { num_callbacks, callbacks, contexts } = list;
        let contexts = list!(contexts, num_callbacks)?.iter().map(|&context| context as usize);
        let entries = list!(callbacks, num_callbacks)?.iter().copied().zip(contexts).collect();
        Ok(Self { entries, delete })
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
            gate::outside(|| fill(&mut list))? != 0 && list.num_callbacks > 0,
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
            gate::outside(|| call(std::mem::transmute_copy(&callback), context as *mut c_void));
        ensure!(status != 0, "the frontend failed to {what}");
        Ok(())
    }
}

impl Drop for Callbacks {
    fn drop(&mut self) {
        if !SHUT_DOWN.load(Relaxed) {
            // SAFETY: the slot has this type by the ABI. There is nobody to tell of a failure.
            let _ = unsafe {
                self.call(self.delete, "free an object", |delete: CustomOpDelFunc, context| {
                    delete(context)
                })
            };
        }
    }
}

/// The request code that callbacks are given for every result.
pub(super) const WRITE: c_int = 1;

/// The names that a callback gave, up to a NULL.
pub unsafe fn to_names(list: *mut *const c_char) -> Result<Vec<String>> {
    ensure!(!list.is_null(), "the frontend's list of names is NULL");
    let pointers = (0..).map(|index| *list.add(index)).take_while(|name| !name.is_null());
    pointers.map(|name| to_text(name, "name").map(String::from)).collect()
}

/// A handle for a callback, which frees it.
pub fn handle_to(array: &Value) -> NDArrayHandle {
    new_handle(NDArray::from(array.clone()))
}

/// Shapes as their ranks and pointers to their sizes.
pub struct ShapeLists<D> {
    pub ranks: Vec<c_int>,
    pub pointers: Vec<*mut D>,
    _sizes: Vec<Vec<D>>,
}

impl<D> ShapeLists<D> {
    pub fn new<N: Copy + Display + TryInto<D>>(
        shapes: impl Iterator<Item = impl AsRef<[N]>>,
    ) -> Result<Self> {
        let narrowed = shapes.map(|shape| shape.as_ref().iter().copied().map(narrow).collect());
        let mut sizes: Vec<Vec<D>> = narrowed.collect::<Result<_>>()?;
        let ranks = sizes.iter().map(|shape| shape.len() as c_int).collect();
        let pointers = sizes.iter_mut().map(|shape| shape.as_mut_ptr()).collect();
        Ok(Self { ranks, pointers, _sizes: sizes })
    }
}

/// Shows shapes to a callback, which may replace them.
pub unsafe fn exchange_shapes(
    known: &[PartialShape], numpy: bool,
    infer: impl FnOnce(*mut c_int, *mut *mut c_int) -> Result<()>,
) -> Result<Vec<PartialShape>> {
    let mut lists = ShapeLists::new(known.iter().map(|it| it.to_abi(numpy).unwrap_or_default()))?;
    infer(lists.ranks.as_mut_ptr(), lists.pointers.as_mut_ptr())?;
    let shape = |(&dims, &rank): (&*mut c_int, &c_int)| {
        let dims = to_slice(dims, to_size(rank, "rank")?, "dims")?;
        PartialShape::from_abi(&dims.iter().map(|&dim| dim.into()).collect::<Vec<_>>(), numpy)
    };
    lists.pointers.iter().zip(&lists.ranks).map(shape).collect()
}
