//! The descriptors of cuDNN's graph API: typed bags of attributes that are filled, then finalised.

use std::ptr;
use std::sync::Arc;

use base::{Result, ensure};
pub use cudarc::cudnn::sys::cudnnBackendAttributeName_t::{self as Name, *};
pub use cudarc::cudnn::sys::cudnnBackendDescriptorType_t::{self as Class, *};
use cudarc::cudnn::sys::{self, cudnnBackendAttributeType_t as Kind, cudnnStatus_t};
use engine::nvidia;

pub fn check(status: cudnnStatus_t) -> Result<()> {
    ensure!(status == cudnnStatus_t::CUDNN_STATUS_SUCCESS, "cuDNN failed: {status:?}");
    Ok(())
}

/// A Rust type that has the layout of one of cuDNN's attribute types.
pub trait Value: Copy {
    const KIND: Kind;
}

macro_rules! values {
    ($($type:ty => $kind:ident,)+) => {$(
        impl Value for $type {
            const KIND: Kind = Kind::$kind;
        }
    )+};
}

/// A note on an engine. These are plain numbers, since newer libraries have more of them.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(transparent)]
pub struct NumericalNote(pub u32);

#[derive(Clone, Copy, Default, PartialEq)]
#[repr(transparent)]
pub struct BehaviorNote(pub u32);

#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct KnobType(pub u32);

values! {
    i64 => CUDNN_TYPE_INT64,
    f32 => CUDNN_TYPE_FLOAT,
    f64 => CUDNN_TYPE_DOUBLE,
    bool => CUDNN_TYPE_BOOLEAN,
    usize => CUDNN_TYPE_VOID_PTR,
    sys::cudnnHandle_t => CUDNN_TYPE_HANDLE,
    sys::cudnnBackendDescriptor_t => CUDNN_TYPE_BACKEND_DESCRIPTOR,
    sys::cudnnDataType_t => CUDNN_TYPE_DATA_TYPE,
    sys::cudnnConvolutionMode_t => CUDNN_TYPE_CONVOLUTION_MODE,
    sys::cudnnPointwiseMode_t => CUDNN_TYPE_POINTWISE_MODE,
    sys::cudnnNanPropagation_t => CUDNN_TYPE_NAN_PROPOGATION,
    sys::cudnnBackendHeurMode_t => CUDNN_TYPE_HEUR_MODE,
    KnobType => CUDNN_TYPE_KNOB_TYPE,
    NumericalNote => CUDNN_TYPE_NUMERICAL_NOTE,
    BehaviorNote => CUDNN_TYPE_BEHAVIOR_NOTE,
}

pub struct Descriptor {
    raw: sys::cudnnBackendDescriptor_t,
    /// The descriptors that it refers to, kept alive with it.
    parts: Vec<Arc<Descriptor>>,
}

// SAFETY: a finalised descriptor is immutable host data.
unsafe impl Send for Descriptor {}
// SAFETY: as above.
unsafe impl Sync for Descriptor {}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // SAFETY: the descriptor was created, and is not used again.
        unsafe { nvidia!(sys::cudnnBackendDestroyDescriptor(self.raw)) };
    }
}

impl Descriptor {
    /// cuDNN must be loaded.
    pub fn new(class: Class) -> Result<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: the pointer is valid.
        check(unsafe { nvidia!(sys::cudnnBackendCreateDescriptor(class, &mut raw)) })?;
        Ok(Self { raw, parts: Vec::new() })
    }

    pub fn raw(&self) -> sys::cudnnBackendDescriptor_t {
        self.raw
    }

    pub fn list<V: Value>(self, name: Name, values: &[V]) -> Result<Self> {
        // SAFETY: the values have the stated type and count, which cuDNN checks against the name.
        check(unsafe {
            nvidia!(sys::cudnnBackendSetAttribute(
                self.raw,
                name,
                V::KIND,
                values.len() as i64,
                values.as_ptr().cast(),
            ))
        })?;
        Ok(self)
    }

    pub fn with<V: Value>(self, name: Name, value: V) -> Result<Self> {
        self.list(name, &[value])
    }

    pub fn parts(mut self, name: Name, parts: &[Arc<Self>]) -> Result<Self> {
        self.parts.extend_from_slice(parts);
        self.list(name, &parts.iter().map(|part| part.raw).collect::<Vec<_>>())
    }

    pub fn part(self, name: Name, part: &Arc<Self>) -> Result<Self> {
        self.parts(name, std::slice::from_ref(part))
    }

    pub fn finish(self) -> Result<Arc<Self>> {
        // SAFETY: the descriptor is live.
        check(unsafe { nvidia!(sys::cudnnBackendFinalize(self.raw)) })?;
        Ok(Arc::new(self))
    }

    /// Fills the start of `values`, and returns that part.
    pub fn read<'a, V: Value>(&self, name: Name, values: &'a mut [V]) -> Result<&'a [V]> {
        let (room, mut count) = (values.len(), 0);
        // SAFETY: there is room for as many values of this type as cuDNN is told.
        check(unsafe {
            nvidia!(sys::cudnnBackendGetAttribute(
                self.raw,
                name,
                V::KIND,
                room as i64,
                &mut count,
                values.as_mut_ptr().cast(),
            ))
        })?;
        Ok(&values[..room.min(count as usize)])
    }

    /// The default value if there is none.
    pub fn get<V: Value + Default>(&self, name: Name) -> Result<V> {
        Ok(self.read(name, &mut [V::default()])?.first().copied().unwrap_or_default())
    }

    /// Up to `most` descriptors that this one holds under `name`.
    pub fn children(
        self: &Arc<Self>, name: Name, class: Class, most: usize,
    ) -> Result<Vec<Arc<Self>>> {
        let mut children = (0..most).map(|_| Self::new(class)).collect::<Result<Vec<_>>>()?;
        let count = self.read(name, &mut children.iter().map(Self::raw).collect::<Vec<_>>())?.len();
        children.truncate(count);
        children.iter_mut().for_each(|child| child.parts.push(self.clone()));
        Ok(children.into_iter().map(Arc::new).collect())
    }
}
