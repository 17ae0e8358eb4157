//! The operators of `NumpyOp` and `NDArrayOp`, which came before Custom.
//!
//! Their attribute `info` is the address of a table of callbacks. That is read only in a call that
//! creates a symbol, and only if it looks like one. In a saved symbol it merely names such a table.

use std::ptr::null_mut;
use std::sync::Arc;

use base::platform::memory::{Protection, allows};
use base::{DType, PartialShape, ResultExt, StorageType};
use engine::gate;
use ops::{Arguments, Attributes, Configured, Facts, Forwarded, Method};
use tensor::Value;

use super::callbacks::{ShapeLists, exchange_shapes, handle_to, to_names};
use super::frontend::{Frontend, Hosted, Signature, new_outputs};
use crate::capi::boundary::*;
use crate::runtime::foreign::{Gradients, computing, deferred};

/// The leading slots of either table, which is a `NativeOpInfo` or an `NDArrayOpInfo`.
#[derive(Clone, Copy)]
enum Slot {
    Forward,
    Backward,
    InferShape,
    ListOutputs,
    ListArguments,
}

#[derive(Clone, Copy)]
struct Table {
    /// Each slot's function and context.
    slots: [(usize, usize); 5],
    /// If so its callbacks take handles and report success; otherwise they take host memory.
    takes_handles: bool,
}

#[derive(Clone)]
struct LegacyOperator {
    table: Table,
    signature: Signature,
}

/// Reads the table, if the operator is one of the two.
pub unsafe fn adopt(operator: &str, attributes: &Attributes) -> Result<()> {
    let takes_handles = match operator {
        "_Native" => false,
        "_NDArray" => true,
        _ => return Ok(()),
    };
    let info: String = ops::lookup(attributes, "info", None)?;
    let address = usize::from_str_radix(info.trim_start_matches("0x"), 16)
        .map_err(|_| err!("{operator}: info must be an address, not '{info}'"))?;
    let slots = read_table(address, if takes_handles { 6 } else { 5 })
        .ok_or_else(|| err!("{operator}: info='{info}' is not the address of its callbacks"))?;
    let table = Table { slots, takes_handles };
    let (arguments, outputs) = (table.names(Slot::ListArguments)?, table.names(Slot::ListOutputs)?);
    let signature = Signature::new(arguments, outputs, Vec::new()).about(|| operator)?;
    let legacy = LegacyOperator { table, signature };
    let definition =
        move |_: &Attributes| Ok(Box::new(Hosted(legacy.clone())) as Box<dyn Configured>);
    ops::define_custom(&format!("{operator} {info}"), Arc::new(definition));
    Ok(())
}

/// The address came as text, so it is checked against the process's map of its memory.
unsafe fn read_table(address: usize, slots: usize) -> Option<[(usize, usize); 5]> {
    let (first, len) = (address as *const usize, 2 * slots);
    let last = first.wrapping_add(len - 1).addr();
    if !(first.is_aligned() && allows(Protection::READ, address) && allows(Protection::READ, last))
    {
        return None;
    }
    let (functions, contexts) = std::slice::from_raw_parts(first, len).split_at(slots);
    let table = std::array::from_fn(|slot| (functions[slot], contexts[slot]));
    table.iter().all(|&(function, _)| allows(Protection::EXECUTE, function)).then_some(table)
}

/// Calls a slot with arguments of the given types, and then its context.
macro_rules! call {
    ($table:expr, $slot:expr, $($argument:expr => $type:ty),+) => {{
        type Reporting = unsafe extern "C" fn($($type,)+ usize) -> bool;
        type Silent = unsafe extern "C" fn($($type,)+ usize);
        let (function, context) = $table.slots[$slot as usize];
        let succeeded = gate::outside(|| match $table.takes_handles {
            true => std::mem::transmute::<usize, Reporting>(function)($($argument,)+ context),
            false => {
                std::mem::transmute::<usize, Silent>(function)($($argument,)+ context);
                true
            }
        });
        ensure!(succeeded, "the frontend's callback failed");
    }};
}

impl Table {
    unsafe fn names(&self, slot: Slot) -> Result<Vec<String>> {
        let mut list = null_mut();
        call!(self, slot, &mut list => *mut *mut *const c_char);
        to_names(list)
    }

    /// `groups` are the inputs and the outputs, and for the backward pass then their gradients.
    /// The callback writes those in the group `written`.
    unsafe fn compute(&self, slot: Slot, groups: &[&[Value]], written: usize) -> Result<()> {
        let tagged =
            || (0..).zip(groups).flat_map(|(tag, group)| group.iter().map(move |x| (tag, x)));
        let mut tags: Vec<c_int> = tagged().map(|(tag, _)| tag).collect();
        let (count, tags) = (narrow(tags.len())?, tags.as_mut_ptr());
        if self.takes_handles {
            let mut handles: Vec<_> = tagged().map(|(_, array)| handle_to(array)).collect();
            call!(self, slot, count => c_int, handles.as_mut_ptr() => *mut *mut c_void, tags => *mut c_int);
            return Ok(());
        }
        let copy = |(_, array): (_, &Value)| {
            Ok(bytemuck::pod_collect_to_vec::<u8, f32>(&array.to_dense()?.to_bytes()?))
        };
        let mut copies = tagged().map(copy).collect::<Result<Vec<_>>>()?;
        let mut data: Vec<_> = copies.iter_mut().map(|copy| copy.as_mut_ptr()).collect();
        let mut shapes = ShapeLists::new(tagged().map(|(_, array)| array.shape()))?;
        call!(self, slot, count => c_int, data.as_mut_ptr() => *mut *mut f32,
            shapes.ranks.as_mut_ptr() => *mut c_int, shapes.pointers.as_mut_ptr() => *mut *mut u32,
            tags => *mut c_int);
        let mut results = tagged().zip(&copies).filter(|((tag, _), _)| *tag as usize == written);
        results
            .try_for_each(|((_, to), copy)| to.require_dense()?.write(bytemuck::cast_slice(copy)))
    }

    fn forward(self, a: &Arguments<Value>) -> Result<Forwarded<Value>> {
        let dense = a.inputs.iter().map(|input| input.stored_as(StorageType::Dense));
        let inputs = dense.collect::<Result<Vec<_>>>()?;
        let outputs = new_outputs(a, &[])?;
        // SAFETY: the frontend vouched for its callbacks when it created the symbol.
        let run = || unsafe { self.compute(Slot::Forward, &[&inputs, &outputs], 1) };
        deferred(&inputs, &outputs, || computing(a.mode.training, run))?;

        let kept = outputs.clone();
        let gradients = Gradients::new(a.context, &inputs, &outputs);
        let pullback = move |heads: &[Option<Value>]| {
            gradients.compute(heads, |heads, results| {
                let groups = [&inputs, &kept, results, heads];
                // SAFETY: as above.
                computing(true, || unsafe { self.compute(Slot::Backward, &groups, 2) })
            })
        };
        Ok(Forwarded { outputs: outputs.into(), pullback: Some(Box::new(pullback)) })
    }
}

impl Frontend for LegacyOperator {
    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn infer_shapes(&self, known: &[PartialShape], numpy: bool) -> Result<Vec<PartialShape>> {
        let count = narrow(known.len())?;
        // SAFETY: the frontend vouched for its callbacks when it created the symbol.
        unsafe {
            exchange_shapes(known, numpy, |ranks, sizes| {
                call!(self.table, Slot::InferShape, count => c_int, ranks => *mut c_int,
                    sizes => *mut *mut c_int);
                Ok(())
            })
        }
    }

    fn infer_dtypes(&self, t: &mut Facts<Option<DType>>) -> Result<()> {
        t.set_output(0, DType::F32)?;
        t.unify(0..t.inputs.len(), 0..t.outputs.len()).map(drop)
    }

    fn method_for(&self, _: &[StorageType]) -> Result<Method<'_>> {
        Ok(Method::new(StorageType::Dense, |a| self.table.forward(a)))
    }
}
