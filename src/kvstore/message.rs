//! Arrays as the bytes that workers exchange, and the collectives that combine them.

use base::{Class, Context, DType, Result, StorageType, Type};
use engine::heap;
use engine::mpi::Mpi;
use tensor::{Pattern, Sparse, Tensor, Value};

use super::nccl;

const HOST: Context = Context::HOST;
const CODES_PER_BYTE: usize = 4;

/// How the workers' arrays are combined.
#[derive(Clone, Copy, PartialEq)]
pub enum Combination {
    Sum,
    /// The sum of arrays whose elements are all zero, this threshold, or its negative.
    CompressedSum(f32),
    /// The array of worker 0.
    First,
}

/// How the bytes are sent. Messages with the same `Added` or `Gathered` route share one collective.
#[derive(Clone, Copy, PartialEq)]
enum Route {
    Added(Class),
    /// Each worker's bytes, two bits for each element, go to all the workers.
    Gathered,
    /// The workers send their bytes in turn, since the lengths differ.
    Broadcast,
}

/// One worker's array.
pub struct Message {
    combination: Combination,
    ty: Type,
    is_row_sparse: bool,
    /// The encoded array. A row-sparse array has its rows' numbers first.
    bytes: Vec<u8>,
    /// The array itself, held instead of `bytes` while NCCL may still sum it.
    pub on_gpu: Option<Tensor>,
}

impl Message {
    pub fn new(value: &Value, combination: Combination, rank: usize) -> Result<Self> {
        let (ty, is_row_sparse) =
            (value.ty().clone(), value.storage_type() == StorageType::RowSparse);
        let mut message = Self { combination, ty, is_row_sparse, bytes: Vec::new(), on_gpu: None };
        match nccl::accepts(value).filter(|_| combination == Combination::Sum) {
            Some((tensor, _)) => {
                tensor.storage().raise_fault()?;
                // A write by the library waits for the queue, but one from outside would not. So an
                // array that can be written from outside is copied.
                let is_ours = tensor.stamp().is_some();
                message.on_gpu = Some(if is_ours {
                    tensor.clone()
                } else {
                    tensor.copied_to(tensor.context())?
                });
            }
            None if combination == Combination::First && rank > 0 => {}
            None => message.encode(value)?,
        }
        Ok(message)
    }

    /// Copies the array from its GPU into `bytes`, so that it can be sent through the host.
    pub fn download(&mut self) -> Result<()> {
        self.on_gpu.take().map_or(Ok(()), |tensor| self.encode(&tensor.into()))
    }

    fn encode(&mut self, value: &Value) -> Result<()> {
        self.bytes = match self.combination {
            _ if self.is_row_sparse => {
                let Sparse { values, pattern, .. } = value.sparse()?;
                joined(&[&pattern.indices.to_bytes()?, &values.to_bytes()?])?
            }
            Combination::First => value.to_dense()?.to_bytes()?,
            Combination::Sum => value.cast(self.ty.dtype.widened())?.to_dense()?.to_bytes()?,
            Combination::CompressedSum(_) => codes(&value.cast(DType::F32)?.to_dense()?)?,
        };
        Ok(())
    }

    pub fn bytes(&self) -> usize {
        self.bytes.len()
    }

    fn route(&self) -> Route {
        match self.combination {
            Combination::Sum if !self.is_row_sparse => Route::Added(self.ty.dtype.class()),
            Combination::CompressedSum(_) => Route::Gathered,
            _ => Route::Broadcast,
        }
    }

    /// Builds the combined array. `parts` holds the sum of the workers' bytes, or each worker's
    /// bytes.
    fn decode(&self, parts: &[&[u8]]) -> Result<Value> {
        let dense = |dtype, bytes: &[u8]| {
            Value::from(Tensor::from_bytes(HOST, Type::new(dtype, &self.ty.shape), bytes)?)
                .cast(self.ty.dtype)
        };
        match (self.combination, self.is_row_sparse) {
            (Combination::First, true) => self.row_sparse(parts[0]),
            (Combination::First, false) => dense(self.ty.dtype, parts[0]),
            (Combination::Sum, true) => {
                let terms = parts.iter().map(|part| self.row_sparse(part));
                Value::sum(&terms.collect::<Result<Vec<_>>>()?)
            }
            (Combination::Sum, false) => dense(self.ty.dtype.widened(), parts[0]),
            (Combination::CompressedSum(threshold), _) => {
                let sums = sums_of_codes(parts, self.ty.count(), threshold)?;
                dense(DType::F32, bytemuck::cast_slice(&sums))
            }
        }
    }

    fn row_sparse(&self, bytes: &[u8]) -> Result<Value> {
        let of_rows = |rows| {
            let shape = Sparse::values_shape(StorageType::RowSparse, &self.ty.shape, rows);
            shape.map(|shape| Type::new(self.ty.dtype, &shape))
        };
        let rows = bytes.len() / (size_of::<i64>() + of_rows(1)?.bytes());
        let (indices, values) = bytes.split_at(rows * size_of::<i64>());
        let indices = Tensor::from_bytes(HOST, Type::new(DType::I64, &[rows]), indices)?;
        let values = Tensor::from_bytes(HOST, of_rows(rows)?, values)?;
        Ok(Sparse { ty: self.ty.clone(), values, pattern: Pattern::unchecked(indices, None) }
            .into())
    }
}

/// Combines each message with those of the other workers, and gives every worker the same bits. The
/// messages must have been downloaded.
pub fn exchange(mpi: &mut Mpi, messages: &[Message]) -> Result<Vec<Value>> {
    let mut results = vec![None; messages.len()];
    while let Some(first) = results.iter().position(Option::is_none) {
        let (message, route) = (&messages[first], messages[first].route());
        if route == Route::Broadcast {
            let each = mpi.gather_uneven(joined(&[&message.bytes])?)?;
            results[first] =
                Some(message.decode(&each.iter().map(|it| &it[..]).collect::<Vec<_>>())?);
            continue;
        }
        let bucket = (first..messages.len()).filter(|&at| messages[at].route() == route);
        let own = joined(&bucket.clone().map(|at| &messages[at].bytes[..]).collect::<Vec<_>>())?;
        let (len, mut start) = (own.len(), 0);
        let (received, copies) = match route {
            Route::Added(class) => (mpi.sum(class, own)?, 1),
            _ => (mpi.gather(own)?, mpi.size),
        };
        for at in bucket {
            let part = |copy: usize| &received[copy * len + start..][..messages[at].bytes()];
            results[at] = Some(messages[at].decode(&(0..copies).map(part).collect::<Vec<_>>())?);
            start += messages[at].bytes();
        }
    }
    Ok(results.into_iter().flatten().collect())
}

fn joined(parts: &[&[u8]]) -> Result<Vec<u8>> {
    let mut whole = heap::with_capacity(parts.iter().map(|part| part.len()).sum())?;
    parts.iter().for_each(|part| whole.extend_from_slice(part));
    Ok(whole)
}

/// Packs each element into two bits: the low one is set if it is positive, and the high one if it
/// is negative.
fn codes(floats: &Tensor) -> Result<Vec<u8>> {
    let mut values = heap::zeros::<f32>(floats.count())?;
    floats.read(bytemuck::cast_slice_mut(&mut values))?;
    let add = |byte, &value: &f32| byte << 2 | u8::from(value < 0.0) << 1 | u8::from(value > 0.0);
    let mut bytes = heap::with_capacity(values.len().div_ceil(CODES_PER_BYTE))?;
    bytes.extend(values.chunks(CODES_PER_BYTE).map(|some| some.iter().rfold(0, add)));
    Ok(bytes)
}

fn sums_of_codes(workers: &[&[u8]], count: usize, threshold: f32) -> Result<Vec<f32>> {
    let mut sums = heap::zeros::<f32>(count)?;
    for codes in workers {
        for (sums, byte) in sums.chunks_mut(CODES_PER_BYTE).zip(*codes) {
            for (at, sum) in sums.iter_mut().enumerate() {
                *sum += [0.0, threshold, -threshold, 0.0][usize::from(byte >> (2 * at) & 3)];
            }
        }
    }
    Ok(sums)
}
