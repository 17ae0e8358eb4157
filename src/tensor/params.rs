//! The `.params` format, in every version that MXNet has written. All fields are little-endian.

use std::io::Write;

use super::Tensor;
use crate::base::mode::{self, NumpyScope};
use crate::base::shape::{self, MAX_RANK, Tuple};
use crate::base::{Context, DType, Result, ResultExt, Shape, StorageType, bail, ensure, err};
use crate::engine::gpu;
use crate::ir::Type;

const LIST_MAGIC: u64 = 0x112;
/// Arrays older than this have no magic number, and start with their rank.
const V1_MAGIC: u32 = 0xF993_FAC8;
/// Adds the storage type.
const V2_MAGIC: u32 = 0xF993_FAC9;
/// Marks NumPy shape semantics, where rank 0 is a scalar and not a placeholder.
const V3_MAGIC: u32 = 0xF993_FACA;

/// The contents of a file. `None` is a placeholder array; `names` is empty or names every array.
pub struct Saved {
    pub arrays: Vec<Option<Tensor>>,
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
        let mut reader = Reader(bytes);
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

/// One array without the container.
pub fn write_array(array: Option<&Tensor>, out: &mut dyn Write) -> Result<()> {
    let numpy = mode::is_numpy();
    let word = |out: &mut dyn Write, word: i32| out.write_all(&word.to_le_bytes());
    word(out, if numpy { V3_MAGIC } else { V2_MAGIC } as i32)?;
    let Some(tensor) = array else {
        word(out, -1)?;
        return Ok(word(out, if numpy { -1 } else { 0 })?);
    };
    ensure!(
        numpy || !tensor.shape().is_empty(),
        "an array of rank 0 can be saved only in NumPy mode"
    );
    word(out, StorageType::Dense.code())?;
    word(out, tensor.shape().len() as i32)?;
    tensor.shape().iter().try_for_each(|&dim| out.write_all(&(dim as i64).to_le_bytes()))?;
    let (kind, id) = tensor.context().codes();
    [kind, id, tensor.dtype().code()].into_iter().try_for_each(|code| word(out, code))?;
    Ok(out.write_all(&tensor.to_bytes()?)?)
}

/// The reverse of [`write_array`].
pub fn parse_array(bytes: &[u8]) -> Result<Option<Tensor>> {
    Reader(bytes).array()
}

/// The bytes that are left.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        let left = self.0.len();
        self.0.split_off(..len).ok_or_else(|| {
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

    /// `None` if the shape is that of a placeholder.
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

    fn array(&mut self) -> Result<Option<Tensor>> {
        let magic = self.i32()? as u32;
        match (magic == V3_MAGIC, mode::numpy_scope()) {
            (true, NumpyScope::Off) => bail!(
                "the array was saved with NumPy shape semantics; load it under np_shape(True) or set_np()"
            ),
            (false, NumpyScope::Thread) => {
                bail!(
                    "the array was saved without NumPy shape semantics; load it under np_shape(False)"
                )
            }
            _ => {}
        }
        if magic == V2_MAGIC || magic == V3_MAGIC {
            let code = self.i32()?;
            let storage =
                if code == -1 { StorageType::Dense } else { StorageType::from_code(code)? };
            ensure!(storage == StorageType::Dense, "{storage} arrays are not supported yet");
        }
        let Some(shape) = self.shape(magic)? else { return Ok(None) };
        let context = match Context::from_codes(self.i32()?, self.i32()?)? {
            Context::Gpu(id) if id as usize >= gpu::count() => Context::HOST,
            Context::Gpu(id) => Context::Gpu(id),
            _ => Context::HOST,
        };
        let dtype = DType::from_code(self.i32()?)?;
        let values = self.take(shape::checked_count(&shape)? * dtype.size())?;
        Tensor::from_bytes(context, Type { dtype, shape }, values).map(Some)
    }
}
