//! What a plan is run on, and where its results go.

use base::{Context, Result, Scalar, bail};
use engine::Tensor;
use smallvec::SmallVec;

pub type Tensors = SmallVec<[Tensor; 2]>;

/// How a result, usually a gradient, is to be stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Request {
    Null,
    Write,
    Add,
}

impl Request {
    pub fn from_code(code: u32) -> Result<Self> {
        Ok(match code {
            0 => Self::Null,
            1 | 2 => Self::Write,
            3 => Self::Add,
            _ => bail!("unknown gradient request {code}"),
        })
    }

    pub fn from_name(name: &str) -> Result<Self> {
        Ok(match name {
            "null" => Self::Null,
            "write" => Self::Write,
            "add" => Self::Add,
            _ => bail!("unknown gradient request '{name}': it must be null, write or add"),
        })
    }
}

/// Where one result goes.
#[derive(Clone)]
pub enum Target {
    New,
    Skip,
    Write(Tensor),
    Add(Tensor),
}

impl Target {
    pub(super) fn request(&self) -> Request {
        match self {
            Self::Skip => Request::Null,
            Self::New | Self::Write(_) => Request::Write,
            Self::Add(_) => Request::Add,
        }
    }

    pub fn tensor(&self) -> Option<&Tensor> {
        match self {
            Self::Write(tensor) | Self::Add(tensor) => Some(tensor),
            Self::New | Self::Skip => None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// Where new tensors go, and whose random generator is used.
    pub context: Context,
    pub inputs: &'a [Tensor],
    pub scalars: &'a [Scalar],
}
