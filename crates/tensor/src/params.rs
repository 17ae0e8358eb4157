//! The `.params` format, in every version that MXNet has written. All fields are little-endian.

use std::io::Write;

use base::mode::{self, NumpyScope};
use base::shape::{self, MAX_RANK, Tuple};
use base::{Context, DType, Result, ResultExt, Shape, StorageType, Type, bail, ensure, err};
use engine::gpu;

use super::{Pattern, Sparse, Tensor, Value};

const LIST_MAGIC: u64 = 0x112;
/// The magic number of version 1. Older arrays have none, and start with their rank.
const V1_MAGIC: u32 = 0xF993_FAC8;
/// Version 2 adds the storage type.
const V2_MAGIC: u32 = 0xF993_FAC9;
/// Version 3 marks NumPy shape semantics, where rank 0 is a scalar and not a placeholder.
const V3_MAGIC: u32 = 0xF993_FACA;

/// The contents of a file. `None` is a placeholder array; `names` is empty or names every array.
pub struct Saved {
    pub arrays: Vec<Option<Value>>,
    pub names: Vec<String>,
}

impl Saved {
    pub fn write(&self, out: &mut dyn Write) -> Result<()> {
        for word in [LIST_MAGIC, 0, self.arrays.len() as u64] {
            out.write_all(&word.to_le_bytes())?;
        }
        self.arrays.iter().try_for_each(|array| write_array(array.as_ref(), out))?;
        out.write_all(&(self.names.len() as u64).to_le_bytes())?;
        for name in &self.names {
            out.write_all(&(name.len() as u64).to_le_bytes())?;
            out.write_all(name.as_bytes())?;
        }
        Ok(())
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader::new(bytes);
        ensure!(!bytes.starts_with(b"PK"), "invalid NDArray file format: this is a zip archive");
        ensure!(reader.u64()? == LIST_MAGIC, "invalid NDArray file format: wrong magic number");
        reader.u64()?;
        // Nothing is reserved from a count, which a damaged file could make enormous.
        let positions = 0..reader.u64()?;
        let array = |i| reader.array().about(|| format!("array {i}"));
        let arrays: Vec<_> = positions.map(array).collect::<Result<_>>()?;
        let names: Vec<_> = (0..reader.u64()?).map(|_| reader.name()).collect::<Result<_>>()?;
        ensure!(
            names.is_empty() || names.len() == arrays.len(),
            "invalid NDArray file format: {} names for {} arrays",
            names.len(),
            arrays.len()
        );
        Ok(Self { arrays, names })
    }
}

/// Writes one array, without the list around it.
pub fn write_array(array: Option<&Value>, out: &mut dyn Write) -> Result<()> {
    let numpy = mode::is_numpy();
    let magic = if numpy { V3_MAGIC } else { V2_MAGIC } as i32;
    let Some(array) = array else {
        return write_words(&[magic, -1, if numpy { -1 } else { 0 }], out);
    };
    ensure!(
        numpy || !array.shape().is_empty(),
        "an array of rank 0 can be saved only in NumPy mode"
    );
    write_words(&[magic, array.storage_type().code()], out)?;
    let (values, auxiliary) = match array {
        Value::Dense(tensor) => (tensor.clone(), Vec::new()),
        Value::Sparse(cell) => {
            ensure!(!numpy, "a sparse array cannot be saved in NumPy mode");
            let sparse = cell.get();
            sparse.check_shapes()?;
            write_shape(sparse.values.shape(), out)?;
            (sparse.values, sparse.pattern.arrays().cloned().collect())
        }
    };
    write_shape(array.shape(), out)?;
    let (kind, id) = array.context().codes();
    write_words(&[kind, id, array.dtype().code()], out)?;
    for tensor in &auxiliary {
        write_words(&[tensor.dtype().code()], out)?;
        write_shape(tensor.shape(), out)?;
    }
    [values].iter().chain(&auxiliary).try_for_each(|tensor| Ok(out.write_all(&tensor.to_bytes()?)?))
}

fn write_words(words: &[i32], out: &mut dyn Write) -> Result<()> {
    Ok(words.iter().try_for_each(|word| out.write_all(&word.to_le_bytes()))?)
}

fn write_shape(shape: &[usize], out: &mut dyn Write) -> Result<()> {
    write_words(&[shape.len() as i32], out)?;
    Ok(shape.iter().try_for_each(|&dim| out.write_all(&(dim as i64).to_le_bytes()))?)
}

/// The reverse of [`write_array`].
pub fn parse_array(bytes: &[u8]) -> Result<Option<Value>> {
    Reader::new(bytes).array()
}

/// Checks that the saved shape means the same in the current mode. The two shape semantics differ
/// over scalars and sizes of 0, and agree on every other array.
fn check_semantics(magic: u32, shape: &[usize]) -> Result<()> {
    match (magic == V3_MAGIC, mode::numpy_scope()) {
        _ if !shape.is_empty() && !shape.contains(&0) => Ok(()),
        (true, NumpyScope::Off) => bail!(
            "its shape {} was saved with NumPy shape semantics; load it under np_shape(True) or set_np()",
            Tuple(shape)
        ),
        (false, NumpyScope::Thread) => bail!(
            "its shape {} was saved without NumPy shape semantics; load it under np_shape(False)",
            Tuple(shape)
        ),
        _ => Ok(()),
    }
}

struct Reader<'a> {
    left: &'a [u8],
    /// The total rows of the CSR arrays read so far whose indptr was left out.
    implied_rows: usize,
}

/// The limit on `implied_rows`, which take memory although the file has no bytes for them.
const MAX_IMPLIED_ROWS: usize = 1 << 24;

impl<'a> Reader<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self { left: bytes, implied_rows: 0 }
    }

    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        let left = self.left.len();
        self.left.split_off(..len).ok_or_else(|| {
            err!("invalid NDArray file format: it is truncated ({len} bytes are needed, {left} are left)")
        })
    }

    fn word<const N: usize>(&mut self) -> Result<[u8; N]> {
        let bytes = self.take(N)?;
        Ok(std::array::from_fn(|i| bytes[i]))
    }

    fn i32(&mut self) -> Result<i32> {
        self.word().map(i32::from_le_bytes)
    }

    fn u64(&mut self) -> Result<u64> {
        self.word().map(u64::from_le_bytes)
    }

    fn name(&mut self) -> Result<String> {
        let len = self.u64()?;
        let name =
            str::from_utf8(self.take(len as usize)?).ok().filter(|name| !name.contains('\0'));
        name.map(String::from)
            .ok_or_else(|| err!("invalid NDArray file format: a name is not text"))
    }

    /// Reads a shape; `None` if it is that of a placeholder.
    fn shape(&mut self, magic: u32) -> Result<Option<Shape>> {
        let oldest = ![V1_MAGIC, V2_MAGIC, V3_MAGIC].contains(&magic);
        let rank = if oldest { magic.into() } else { i64::from(self.i32()?) };
        ensure!(
            (-1..=MAX_RANK as i64).contains(&rank),
            "invalid NDArray file format: an array claims {rank} dimensions"
        );
        let dim = |_| Ok(if oldest { i64::from(self.i32()? as u32) } else { self.u64()? as i64 });
        let dims: Vec<i64> = (0..rank).map(dim).collect::<Result<_>>()?;
        let numpy = magic == V3_MAGIC;
        if rank == -1 || if numpy { dims.contains(&-1) } else { rank == 0 } {
            return Ok(None);
        }
        ensure!(
            dims.iter().all(|&dim| dim >= 0),
            "invalid NDArray file format: shape {}",
            Tuple(&dims)
        );
        Ok(Some(dims.into_iter().map(|dim| dim as usize).collect()))
    }

    fn array(&mut self) -> Result<Option<Value>> {
        let magic = self.i32()? as u32;
        let code = if magic == V2_MAGIC || magic == V3_MAGIC { self.i32()? } else { -1 };
        let storage = if code == -1 { StorageType::Dense } else { StorageType::from_code(code)? };
        let values_shape = if storage == StorageType::Dense { None } else { self.shape(magic)? };
        let Some(shape) = self.shape(magic)? else { return Ok(None) };
        check_semantics(magic, &shape)?;
        let context = match Context::from_codes(self.i32()?, self.i32()?)? {
            Context::Gpu(id) if (id as usize) < gpu::count() => Context::Gpu(id),
            _ => Context::HOST,
        };
        let ty = Type { dtype: DType::from_code(self.i32()?)?, shape };
        Ok(Some(match storage {
            StorageType::Dense => self.tensor(context, ty)?.into(),
            _ => self.sparse(context, storage, ty, values_shape.unwrap_or_default())?.into(),
        }))
    }

    fn tensor(&mut self, context: Context, ty: Type) -> Result<Tensor> {
        let bytes = self.take(shape::checked_count(&ty.shape)? * ty.dtype.size())?;
        Tensor::from_bytes(context, ty, bytes)
    }

    /// Reads the part of a sparse array that follows its dtype.
    fn sparse(
        &mut self, context: Context, storage: StorageType, ty: Type, values_shape: Shape,
    ) -> Result<Sparse> {
        let mut auxiliary_type = || {
            let dtype = DType::from_code(self.i32()?)?;
            ensure!(
                dtype == DType::I64,
                "the indices of a sparse array must be int64, not {dtype}"
            );
            Ok(Type { dtype, shape: self.shape(V2_MAGIC)?.unwrap_or_default() })
        };
        let offsets = (storage == StorageType::Csr).then(&mut auxiliary_type).transpose()?;
        let indices = auxiliary_type()?;
        let values = self.tensor(context, Type { dtype: ty.dtype, shape: values_shape })?;
        let offsets = offsets.map(|offsets| self.tensor(context, offsets)).transpose()?;
        let pattern = Pattern::unchecked(self.tensor(context, indices)?, offsets);
        // MXNet may leave out the indptr of an array without entries.
        if values.count() == 0 && pattern.arrays().all(|array| array.count() == 0) {
            let rows = ty.shape.first().filter(|_| storage == StorageType::Csr);
            self.implied_rows = self.implied_rows.saturating_add(*rows.unwrap_or(&0));
            ensure!(
                self.implied_rows <= MAX_IMPLIED_ROWS,
                "invalid NDArray file format: csr arrays without an indptr claim more than {MAX_IMPLIED_ROWS} rows"
            );
            return Sparse::zeros(context, storage, &ty);
        }
        let sparse = Sparse { ty, values, pattern };
        sparse.check_shapes().about(|| "invalid NDArray file format")?;
        Ok(sparse)
    }
}
