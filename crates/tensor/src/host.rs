//! Small arrays as numbers on the host. Where the data decide a shape, the host must wait for the
//! device anyway, and then a loop over a few numbers costs less than the plans that it replaces.

use base::{Context, DType, Result, Type, bail};
use bytemuck::Pod;
use half::{bf16, f16};

use crate::Tensor;

/// The most elements that the host computes with.
pub const FEW: usize = 2048;

/// The elements, unless there are more than [`FEW`]. An int64 beyond 2^53 is rounded.
pub fn few_numbers(tensor: &Tensor) -> Result<Option<Vec<f64>>> {
    fn read<T: Pod>(tensor: &Tensor, convert: impl Fn(T) -> f64) -> Result<Vec<f64>> {
        Ok(tensor.to_vec()?.into_iter().map(convert).collect())
    }

    let numbers = || match tensor.dtype() {
        DType::F64 => tensor.to_vec(),
        DType::F32 => read::<f32>(tensor, f64::from),
        DType::F16 => read::<f16>(tensor, f64::from),
        DType::BF16 => read::<bf16>(tensor, f64::from),
        DType::I64 => read(tensor, |x: i64| x as f64),
        DType::I32 => read::<i32>(tensor, f64::from),
        DType::I8 => read::<i8>(tensor, f64::from),
        DType::U8 => read::<u8>(tensor, f64::from),
        DType::Bool => read(tensor, |x: u8| (x != 0).into()),
    };
    (tensor.count() <= FEW).then(numbers).transpose()
}

/// A vector of counts, in a dtype of 32 or 64 bits.
pub fn from_counts(context: Context, dtype: DType, counts: &[u16]) -> Result<Tensor> {
    fn write<T: Pod + From<u16>>(context: Context, ty: Type, counts: &[u16]) -> Result<Tensor> {
        let elements: Vec<_> = counts.iter().copied().map(T::from).collect();
        Tensor::from_bytes(context, ty, bytemuck::cast_slice(&elements))
    }

    let ty = Type::new(dtype, &[counts.len()]);
    match dtype {
        DType::F64 => write::<f64>(context, ty, counts),
        DType::F32 => write::<f32>(context, ty, counts),
        DType::I64 => write::<i64>(context, ty, counts),
        DType::I32 => write::<i32>(context, ty, counts),
        _ => bail!("internal error: {dtype} is too narrow for counts"),
    }
}

/// The flat positions of the nonzero elements, unless the mask has more than [`FEW`].
pub fn few_nonzero_positions(mask: &Tensor) -> Result<Option<Vec<i64>>> {
    Ok(few_numbers(mask)?.map(|numbers| {
        // Each position is written, and kept only if it is a hit, which needs no branch.
        let (mut positions, mut count) = (vec![0; numbers.len()], 0);
        for (position, number) in (0..).zip(numbers) {
            positions[count] = position;
            count += usize::from(number != 0.0);
        }
        positions.truncate(count);
        positions
    }))
}
