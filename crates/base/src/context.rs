//! Contexts and devices, which say where an array lives.

use std::fmt;
use std::str::FromStr;

use super::{Error, Result, bail, ensure, err};

/// A device as frontends name it. Every CPU kind and id is the same [`Device`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Context {
    Cpu(i32),
    Gpu(i32),
    Pinned(i32),
    Shared(i32),
}

/// A physical device, which owns memory and runs plans.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Device {
    Cpu,
    Gpu(usize),
}

impl Context {
    pub const HOST: Self = Self::Cpu(0);

    pub fn from_codes(kind: i32, id: i32) -> Result<Self> {
        ensure!(kind != 2 || id >= 0, "invalid GPU id {id}");
        Ok(match kind {
            1 => Self::Cpu(id),
            2 => Self::Gpu(id),
            3 => Self::Pinned(id),
            5 => Self::Shared(id),
            _ => bail!("unknown device type {kind}"),
        })
    }

    pub fn codes(self) -> (i32, i32) {
        match self {
            Self::Cpu(id) => (1, id),
            Self::Gpu(id) => (2, id),
            Self::Pinned(id) => (3, id),
            Self::Shared(id) => (5, id),
        }
    }

    pub fn device(self) -> Device {
        match self {
            Self::Gpu(id) => Device::Gpu(id as usize),
            _ => Device::Cpu,
        }
    }

    /// The context of results that are computed from arrays in this context.
    pub fn for_results(self) -> Self {
        match self {
            Self::Shared(id) => Self::Cpu(id),
            other => other,
        }
    }
}

const KIND_NAMES: [(i32, &str); 4] = [(1, "cpu"), (2, "gpu"), (3, "cpu_pinned"), (5, "cpu_shared")];

impl FromStr for Context {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (name, id) = text.strip_suffix(')')?.split_once('(')?;
            let (kind, _) = KIND_NAMES.iter().find(|(_, known)| *known == name)?;
            Some((*kind, id.trim().parse().ok()?))
        };
        let (kind, id) = parse().ok_or_else(|| err!("'{text}' is not a context like cpu(0)"))?;
        Self::from_codes(kind, id)
    }
}

impl fmt::Display for Context {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (kind, id) = self.codes();
        let name = KIND_NAMES.iter().find(|(known, _)| *known == kind).map_or("", |(_, name)| name);
        write!(f, "{name}({id})")
    }
}
