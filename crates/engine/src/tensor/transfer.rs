//! Copying a tensor's bytes to and from host memory and other devices.

use base::{Context, DType, Device, Result, Type, ensure};
use bytemuck::Pod;

use super::Tensor;
use crate::pending::backlog;
use crate::{Access, Address, gpu, heap, profiler};

impl Tensor {
    pub fn from_bytes(context: Context, ty: Type, bytes: &[u8]) -> Result<Self> {
        let tensor = Self::new(context, ty)?;
        tensor.write(bytes)?;
        Ok(tensor)
    }

    pub fn from_integers(context: Context, shape: &[usize], values: &[i64]) -> Result<Self> {
        Self::from_bytes(context, Type::new(DType::I64, shape), bytemuck::cast_slice(values))
    }

    pub fn zeroed(context: Context, ty: Type) -> Result<Self> {
        let tensor = Self::new(context, ty)?;
        tensor.write(&heap::zeros(tensor.ty().bytes())?)?;
        Ok(tensor)
    }

    /// Overwrites the contents. If the tensor has a deferred error, that is raised instead.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        self.check_length(bytes.len())?;
        self.storage().raise_fault()?;
        let access = Access::new([], [self.storage()])?;
        // SAFETY: both ranges have the checked length, and the access is held.
        unsafe { copy(&access, self.place(), (Context::HOST, bytes.as_ptr() as _), bytes.len()) }
    }

    /// Waits, raising a deferred error, then copies the contents out.
    pub fn read(&self, bytes: &mut [u8]) -> Result<()> {
        self.check_length(bytes.len())?;
        self.wait()?;
        let access = Access::new([self.storage()], [])?;
        self.storage().wait_for_device()?;
        // SAFETY: both ranges have the checked length, the access is held, and the work is done.
        unsafe {
            copy(&access, (Context::HOST, bytes.as_mut_ptr() as _), self.place(), bytes.len())
        }
    }

    fn place(&self) -> Place {
        (self.context(), self.address())
    }

    /// The elements, which must be of type `T`, or with `u8` their bytes.
    pub fn to_vec<T: Pod>(&self) -> Result<Vec<T>> {
        let mut values = heap::zeros(self.ty().bytes() / size_of::<T>())?;
        self.read(bytemuck::cast_slice_mut(&mut values)).map(|()| values)
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.to_vec()
    }

    /// Copies from a tensor of the same size in bytes, on any device, and inherits its deferred
    /// errors.
    pub fn copy_from(&self, source: &Tensor) -> Result<()> {
        self.check_length(source.ty().bytes())?;
        if backlog::blocks([(source.storage(), false), (self.storage(), true)]) {
            let [to, from] = [[self.clone()], [source.clone()]];
            let copy = (self.clone(), source.clone());
            backlog::submit(&from, &to, Box::new(move || copy.0.copy_from(&copy.1)));
            return Ok(());
        }
        let is_same = self.coincides_with(source);
        if !is_same && self.overlaps(source) {
            return self.copy_from(&source.copied_to(source.context())?);
        }
        let access = Access::new([source.storage()], [self.storage()])?;
        if access.inherit_faults() || is_same { Ok(()) } else { self.copy_within(&access, source) }
    }

    /// Copies without locking or checking faults. The caller holds the access, and the two tensors
    /// must not overlap.
    pub fn copy_within(&self, access: &Access, source: &Tensor) -> Result<()> {
        self.check_length(source.ty().bytes())?;
        if self.receive(access, source)? {
            return Ok(());
        }
        if self.device() == Device::Cpu {
            source.storage().wait_for_device()?;
        }
        // SAFETY: the ranges have the same length, the access is held, and the host has waited.
        unsafe { copy(access, self.place(), source.place(), self.ty().bytes()) }
    }

    pub fn copied_to(&self, context: Context) -> Result<Self> {
        let copy = Self::new(context, self.ty().clone())?;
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
        let own = self.ty().bytes();
        ensure!(bytes == own, "cannot copy between {bytes} bytes and an array of {own}");
        Ok(())
    }
}

type Place = (Context, Address);

/// Copies bytes between any two devices. The host's side of the copy is done when this returns.
///
/// # Safety
/// Both ranges must be valid, and locked by `access` unless they are the caller's own. For a copy
/// to the host, the work that writes the source must have finished.
unsafe fn copy(access: &Access, to: Place, from: Place, bytes: usize) -> Result<()> {
    // SAFETY: by the contract above.
    let transfer = || unsafe {
        match (to.0.device(), from.0.device()) {
            _ if bytes == 0 => return Ok(()),
            (Device::Cpu, Device::Gpu(id)) => return gpu::get(id)?.download(to.1, from.1, bytes),
            (Device::Cpu, Device::Cpu) => std::ptr::copy(from.1 as *const u8, to.1 as _, bytes),
            (Device::Gpu(id), Device::Cpu) => {
                gpu::get(id)?.upload(to.1, from.1, bytes, matches!(from.0, Context::Pinned(_)))?
            }
            (Device::Gpu(id), Device::Gpu(source)) => {
                gpu::get(id)?.fetch(to.1, gpu::get(source)?, from.1, bytes)?;
            }
        }
        access.note_queued();
        Ok(())
    };

    // The host waits for any copy that it takes part in, so its clock times that copy.
    let clock = if from.0.device() == Device::Cpu { Device::Cpu } else { to.0.device() };
    let is_gpu = |place: Place| usize::from(place.0.device() != Device::Cpu);
    let name =
        [["CopyCPU2CPU", "CopyCPU2GPU"], ["CopyGPU2CPU", "CopyGPU2GPU"]][is_gpu(from)][is_gpu(to)];
    profiler::kernel(clock, name, transfer)
}
