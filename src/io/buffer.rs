//! A batch's array while it is being filled. A loader's thread blocks `fork` while it allocates or
//! frees one.

use std::slice::ChunksExactMut;

use base::{Context, DType, Result, Type, shape};
use bytemuck::Pod;
use engine::{Scratch, gate};
use half::{bf16, f16};
use tensor::Tensor;
use tensor::picture::level;

/// The contents of a new buffer are unspecified.
pub struct Buffer {
    ty: Type,
    /// It is `None` only while the buffer is being dropped.
    memory: Option<Scratch>,
}

impl Buffer {
    /// Allocates a buffer for `count` examples of the given shape.
    pub fn new(dtype: DType, count: usize, example: &[usize]) -> Result<Self> {
        Self::on(Context::HOST, dtype, count, example)
    }

    /// The same, in the kind of memory that suits the context.
    pub fn on(context: Context, dtype: DType, count: usize, example: &[usize]) -> Result<Self> {
        let ty = Type::new(dtype, &[&[count], example].concat());
        shape::checked_count(&ty.shape)?;
        let is_pinned = matches!(context, Context::Pinned(_));
        let allocate = if is_pinned { Scratch::for_upload } else { Scratch::new };
        let memory = gate::inside(|| allocate(ty.bytes()))?;
        Ok(Self { ty, memory: Some(memory) })
    }

    /// Allocates a buffer for labels. Labels of one element each make a vector.
    pub fn for_labels(dtype: DType, count: usize, label: &[usize]) -> Result<Self> {
        Self::new(dtype, count, if shape::count(label) == 1 { &[] } else { label })
    }

    pub fn vector<T: Pod>(dtype: DType, items: &[T]) -> Result<Self> {
        let mut buffer = Self::new(dtype, items.len(), &[])?;
        buffer.bytes().copy_from_slice(bytemuck::cast_slice(items));
        Ok(buffer)
    }

    fn memory(&mut self) -> &mut Scratch {
        self.memory.as_mut().expect("it has not been dropped")
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        let len = self.ty.bytes();
        &mut self.memory().as_slice()[..len]
    }

    pub fn examples(&mut self) -> ChunksExactMut<'_, u8> {
        let len = self.ty.bytes() / self.ty.shape[0];
        self.bytes().chunks_exact_mut(len)
    }

    pub fn into_tensor(mut self, context: Context) -> Tensor {
        let (ty, address) = (self.ty.clone(), self.memory().address());
        // SAFETY: the memory is aligned, has the size of `ty`, and lives as long as its owner.
        unsafe { Tensor::private_at(context, ty, address, Box::new(self)) }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        gate::inside(|| self.memory = None);
    }
}

/// Stores numbers as elements of a dtype. Integers are rounded, and saturate at their limits.
#[inline(always)]
pub fn store(dtype: DType, values: &[f32], bytes: &mut [u8]) {
    #[inline(always)]
    fn each<T: Pod>(values: &[f32], bytes: &mut [u8], convert: impl Fn(f32) -> T) {
        for (to, &value) in bytemuck::cast_slice_mut(bytes).iter_mut().zip(values) {
            *to = convert(value);
        }
    }
    match dtype {
        DType::F32 => each(values, bytes, |value| value),
        DType::F64 => each(values, bytes, f64::from),
        DType::F16 => each(values, bytes, f16::from_f32),
        DType::BF16 => each(values, bytes, bf16::from_f32),
        DType::I64 => each(values, bytes, |value| value.round_ties_even() as i64),
        DType::I32 => each(values, bytes, |value| value.round_ties_even() as i32),
        DType::I8 => each(values, bytes, |value| level(value + 128.0).wrapping_sub(128)),
        DType::U8 | DType::Bool => each(values, bytes, level),
    }
}
