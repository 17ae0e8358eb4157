//! Copying a tensor's bytes to and from host memory and other devices.

use super::Tensor;
use crate::base::{Context, Device, Result, ensure, err};
use crate::engine::{self, Access, Address, gpu};
use crate::ir::Type;

impl Tensor {
    pub fn from_bytes(context: Context, ty: Type, bytes: &[u8]) -> Result<Self> {
        let tensor = Self::new(context, ty)?;
        tensor.write(bytes)?;
        Ok(tensor)
    }

    pub fn zeroed(context: Context, ty: Type) -> Result<Self> {
        let tensor = Self::new(context, ty)?;
        tensor.write(&zero_bytes(tensor.ty.bytes())?)?;
        Ok(tensor)
    }

    /// Waits, raising a deferred error, then overwrites the contents.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        self.check_length(bytes.len())?;
        self.wait()?;
        let _access = Access::new([], [self.storage()]);
        // SAFETY: both ranges have the checked length, and the access is held.
        unsafe {
            copy((self.device(), self.address()), (Device::Cpu, bytes.as_ptr() as _), bytes.len())
        }
    }

    /// Waits, raising a deferred error, then copies the contents out.
    pub fn read(&self, bytes: &mut [u8]) -> Result<()> {
        self.check_length(bytes.len())?;
        self.wait()?;
        let _access = Access::new([self.storage()], []);
        // SAFETY: both ranges have the checked length, and the access is held.
        unsafe {
            copy(
                (Device::Cpu, bytes.as_mut_ptr() as _),
                (self.device(), self.address()),
                bytes.len(),
            )
        }
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = zero_bytes(self.ty.bytes())?;
        self.read(&mut bytes)?;
        Ok(bytes)
    }

    /// Copies a tensor of the same size in bytes, from any device. Deferred errors come along.
    pub fn copy_from(&self, source: &Tensor) -> Result<()> {
        self.check_length(source.ty.bytes())?;
        let (to, from) = (self.addresses(), source.addresses());
        if to != from && self.overlaps(source) {
            return self.copy_from(&source.copied_to(source.context())?);
        }
        let access = Access::new([source.storage()], [self.storage()]);
        if access.inherit_faults() || to == from {
            Ok(())
        } else {
            self.copy_within(&access, source)
        }
    }

    /// The bare copy, for a caller that holds the access to two tensors that lie apart.
    pub fn copy_within(&self, _access: &Access, source: &Tensor) -> Result<()> {
        self.check_length(source.ty.bytes())?;
        let (to, from) = (self.addresses(), source.addresses());
        // SAFETY: the ranges have the same length, and the access is held.
        unsafe { copy((self.device(), to.start), (source.device(), from.start), to.len()) }
    }

    pub fn copied_to(&self, context: Context) -> Result<Self> {
        let copy = Self::new(context, self.ty.clone())?;
        copy.copy_from(self)?;
        Ok(copy)
    }

    /// This tensor if it is on the context's device, and otherwise a copy there.
    pub fn on(&self, context: Context) -> Result<Self> {
        if self.device() == context.device() { Ok(self.clone()) } else { self.copied_to(context) }
    }

    /// The elements of a small int64 tensor, after waiting for the device.
    pub fn read_integers<const N: usize>(&self) -> Result<[i64; N]> {
        let mut values = [0; N];
        self.read(bytemuck::cast_slice_mut(&mut values)).map(|()| values)
    }

    fn check_length(&self, bytes: usize) -> Result<()> {
        let own = self.ty.bytes();
        ensure!(bytes == own, "cannot copy between {bytes} bytes and an array of {own}");
        Ok(())
    }
}

fn zero_bytes(len: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(len).map_err(|_| err!("out of memory: cannot allocate {len} bytes"))?;
    bytes.resize(len, 0);
    Ok(bytes)
}

/// A copy that leaves a device has finished when this returns.
///
/// # Safety
/// Both ranges must be valid on their devices, and no other thread may be using them.
unsafe fn copy(to: (Device, Address), from: (Device, Address), bytes: usize) -> Result<()> {
    let id = match (to.0, from.0) {
        _ if bytes == 0 => return Ok(()),
        (Device::Gpu(id), _) | (_, Device::Gpu(id)) => id,
        (Device::Cpu, Device::Cpu) => {
            // SAFETY: by the contract above.
            unsafe { std::ptr::copy(from.1 as *const u8, to.1 as *mut u8, bytes) };
            return Ok(());
        }
    };
    if from.0 != Device::Gpu(id) {
        engine::synchronize(from.0)?;
    }
    let gpu = gpu::get(id)?;
    // SAFETY: by the contract above; memory off this stream is not used after the wait below.
    unsafe { gpu.copy(to.1, from.1, bytes)? };
    if to.0 == from.0 { Ok(()) } else { gpu.synchronize() }
}
