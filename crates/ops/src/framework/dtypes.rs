//! Parameters that name a dtype or a storage type. Each operator lists its own subset to frontends.

use base::DType::{self, *};
use base::StorageType;

use super::{Key, Param};
use crate::choices;

/// One of a set of dtypes, given by [`set`].
#[derive(Clone, Copy)]
pub struct DTypeIn<const SET: u16>(pub DType);

pub const fn set(dtypes: &[DType]) -> u16 {
    match dtypes {
        [] => 0,
        [first, rest @ ..] => 1 << *first as u16 | set(rest),
    }
}

pub type AnyDType = DTypeIn<{ set(&DType::ALL) }>;
pub type NumericDType = DTypeIn<{ set(&[BF16, F16, F32, F64, I32, I64, I8, U8]) }>;
pub type SignedDType = DTypeIn<{ set(&[F16, F32, F64, I32, I64, I8]) }>;
pub type FloatDType = DTypeIn<{ set(&[F16, F32, F64]) }>;

impl<const SET: u16> DTypeIn<SET> {
    fn members() -> impl Iterator<Item = DType> {
        DType::ALL.into_iter().filter(|&dtype| SET & set(&[dtype]) != 0)
    }
}

impl<const SET: u16> Param for DTypeIn<SET> {
    const NONE: &str = "'None'";

    fn kind() -> String {
        format!("{{'{}'}}", Self::members().map(DType::name).collect::<Vec<_>>().join("', '"))
    }

    fn parse(text: &str) -> Option<Self> {
        Self::members().find(|dtype| dtype.name() == text.trim()).map(Self)
    }

    fn show(&self) -> String {
        format!("'{}'", self.0)
    }

    fn key(&self, key: &mut Key) {
        key.push(self.0 as u64);
    }
}

/// An optional dtype whose `None` is listed as one more member, in quotes.
#[derive(Clone, Copy)]
pub struct OrInferred<T>(pub Option<T>);

impl<T: Param> Param for OrInferred<T> {
    fn kind() -> String {
        T::kind().replacen('{', "{'None', ", 1)
    }

    fn parse(text: &str) -> Option<Self> {
        Param::parse(text).map(Self)
    }

    fn show(&self) -> String {
        self.0.show()
    }

    fn key(&self, key: &mut Key) {
        self.0.key(key);
    }
}

choices! {
    pub enum StorageName { Csr = "csr", Dense = "default", RowSparse = "row_sparse" }
}

impl StorageName {
    pub fn storage_type(self) -> StorageType {
        [StorageType::Csr, StorageType::Dense, StorageType::RowSparse][self as usize]
    }
}
