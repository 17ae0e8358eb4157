//! An operator as an extension library declares it.

use std::ffi::CStr;
use std::ptr::null;

use base::{Device, ResultExt};

use super::Extension;
use super::abi::{Callee, Texts};
use super::operator::Operator;
use crate::capi::boundary::*;

pub struct Registration {
    pub extension: &'static Extension,
    pub name: &'static str,
    pub is_subgraph: bool,
    pub forward: ByDevice,
    pub backward: ByDevice,
    pub create_state: ByDevice,
    pub parse: Option<Callee>,
    pub infer_dtypes: Option<Callee>,
    pub infer_storage: Option<Callee>,
    pub infer_shapes: Option<Callee>,
    pub list_mutated: Option<Callee>,
}

/// A callee for each kind of device that has one.
pub struct ByDevice(Vec<(&'static CStr, Callee)>);

pub fn kind_of(device: Device) -> &'static CStr {
    if device == Device::Cpu { c"cpu" } else { c"gpu" }
}

impl ByDevice {
    unsafe fn new((kinds, callees, count): (Texts, *const Option<Callee>, c_int)) -> Result<Self> {
        let (kinds, callees) = (list!(kinds, count)?, list!(callees, count)?);
        let pair =
            |(&kind, &callee): (&*const c_char, &Option<_>)| Some((CStr::from_ptr(kind), callee?));
        Ok(Self(kinds.iter().zip(callees).filter_map(pair).collect()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `what` names the function in an error.
    pub fn on(&self, device: Device, what: &str) -> Result<Callee> {
        let kind = kind_of(device);
        let found = self.0.iter().find(|(other, _)| *other == kind).map(|&(_, callee)| callee);
        found.ok_or_else(|| err!("the extension has no {what} function for {kind:?}"))
    }
}

impl Registration {
    pub unsafe fn read(extension: &'static Extension, index: c_int) -> Result<Self> {
        let (mut name, mut is_subgraph) = (null(), 0);
        let [mut forward, mut backward, mut create] = [(null(), null(), 0); 3];
        let [mut parse, mut infer_dtypes, mut infer_storage, mut infer_shapes, mut list_mutated] =
            [None; 5];
        #[rustfmt::skip]
        (extension.functions._opRegGet)(
            index, &mut name, &mut is_subgraph,
            &mut forward.0, &mut forward.1, &mut forward.2,
            &mut backward.0, &mut backward.1, &mut backward.2,
            &mut create.0, &mut create.1, &mut create.2,
            &mut parse, &mut infer_dtypes, &mut infer_storage, &mut infer_shapes, &mut list_mutated,
        );
        let read = Self {
            extension,
            name: text!(name)?,
            is_subgraph: is_subgraph != 0,
            forward: ByDevice::new(forward)?,
            backward: ByDevice::new(backward)?,
            create_state: ByDevice::new(create)?,
            parse,
            infer_dtypes,
            infer_storage,
            infer_shapes,
            list_mutated,
        };
        read.check().about(|| format!("operator {:?}", read.name))?;
        Ok(read)
    }

    fn check(&self) -> Result<()> {
        // Frontends generate a function of this name.
        let is_identifier = self.name.starts_with(|first: char| !first.is_ascii_digit())
            && self.name.chars().all(|it| it == '_' || it.is_ascii_alphanumeric());
        ensure!(is_identifier, "a name takes only letters, digits and underscores");
        for (is_set, what) in [
            (self.parse.is_some(), "ParseAttrs"),
            (self.infer_dtypes.is_some(), "InferType"),
            (self.infer_shapes.is_some(), "InferShape"),
            (!self.forward.is_empty() || !self.create_state.is_empty(), "Forward or CreateOpState"),
        ] {
            ensure!(is_set || self.is_subgraph, "its {what} function is not set");
        }
        Ok(())
    }

    /// Adds the operator to the registry, and returns its name.
    pub fn register(self) -> &'static str {
        let registration: &'static Self = Box::leak(Box::new(self));
        ops::registry::extend(registration.name, move |attributes| {
            // SAFETY: whoever loaded the library vouched for it.
            Ok(Box::new(unsafe { Operator::new(registration, attributes)? }))
        });
        registration.name
    }
}
