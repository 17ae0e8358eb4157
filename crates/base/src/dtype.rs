//! Element types and storage types, with their ABI codes.

use std::fmt;

use super::{Result, err};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DType {
    F32 = 0,
    F64 = 1,
    F16 = 2,
    U8 = 3,
    I32 = 4,
    I8 = 5,
    I64 = 6,
    Bool = 7,
    BF16 = 12,
}

/// The type in which kernels compute: half types widen to `F32`, integers and booleans to `I64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    F32,
    F64,
    I64,
}

impl DType {
    /// Every type, in the order of their names.
    pub const ALL: [Self; 9] = {
        use DType::*;
        [BF16, Bool, F16, F32, F64, I32, I64, I8, U8]
    };

    pub fn from_code(code: i32) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|dtype| dtype.code() == code);
        found.ok_or_else(|| err!("unknown dtype code {code}"))
    }

    /// Like [`from_code`](Self::from_code), where -1 stands for an unknown type.
    pub fn from_optional_code(code: i32) -> Result<Option<Self>> {
        (code != -1).then(|| Self::from_code(code)).transpose()
    }

    pub fn code(self) -> i32 {
        self as i32
    }

    pub const fn name(self) -> &'static str {
        match self {
            Self::F32 => "float32",
            Self::F64 => "float64",
            Self::F16 => "float16",
            Self::U8 => "uint8",
            Self::I32 => "int32",
            Self::I8 => "int8",
            Self::I64 => "int64",
            Self::Bool => "bool",
            Self::BF16 => "bfloat16",
        }
    }

    /// Bytes per element.
    pub fn size(self) -> usize {
        match self {
            Self::U8 | Self::I8 | Self::Bool => 1,
            Self::F16 | Self::BF16 => 2,
            Self::F32 | Self::I32 => 4,
            Self::F64 | Self::I64 => 8,
        }
    }

    pub fn class(self) -> Class {
        match self {
            Self::F32 | Self::F16 | Self::BF16 => Class::F32,
            Self::F64 => Class::F64,
            _ => Class::I64,
        }
    }

    /// The dtype that kernels compute in for this dtype; see [`Class`].
    pub fn widened(self) -> Self {
        match self.class() {
            Class::F32 => Self::F32,
            Class::F64 => Self::F64,
            Class::I64 => Self::I64,
        }
    }

    pub fn is_float(self) -> bool {
        self.class() != Class::I64
    }

    pub fn is_half(self) -> bool {
        matches!(self, Self::F16 | Self::BF16)
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum StorageType {
    #[default]
    Dense = 0,
    RowSparse = 1,
    Csr = 2,
}

impl StorageType {
    pub fn from_code(code: i32) -> Result<Self> {
        let found =
            [Self::Dense, Self::RowSparse, Self::Csr].into_iter().find(|s| s.code() == code);
        found.ok_or_else(|| err!("unknown storage type code {code}"))
    }

    pub fn code(self) -> i32 {
        self as i32
    }
}

impl fmt::Display for StorageType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Dense => "default",
            Self::RowSparse => "row_sparse",
            Self::Csr => "csr",
        })
    }
}
