//! Rewrites that users ask for, each of which gives a new symbol: backends, quantisation and
//! mixed precision.

mod calibrate;
mod edit;
mod fold;
mod fuse;
pub mod partition;
pub mod precision;
pub mod quantize;

use base::{Result, ResultExt, err};

use super::Symbol;

#[derive(Clone, Copy)]
enum Kind {
    /// Gathers chosen operators into `_CachedOp` nodes.
    Partition,
    Fuse,
    /// Fuses only what can then be quantised, and folds calibrated ranges into their layers.
    FuseQuantized,
}

#[derive(Clone, Copy)]
pub struct Backend {
    pub name: &'static str,
    kind: Kind,
}

const BACKENDS: [Backend; 4] = [
    Backend { name: "MKLDNN", kind: Kind::Fuse },
    Backend { name: "MKLDNN_QUANTIZE", kind: Kind::FuseQuantized },
    Backend { name: "default", kind: Kind::Partition },
    Backend { name: "default_v2", kind: Kind::Partition },
];

impl Backend {
    pub fn named(name: &str) -> Result<Self> {
        BACKENDS.into_iter().find(|backend| backend.name == name).ok_or_else(|| {
            let known = BACKENDS.map(|backend| backend.name).join(", ");
            err!("there is no backend '{name}': the backends are {known}")
        })
    }

    pub fn apply(self, symbol: &Symbol) -> Result<Symbol> {
        self.apply_with(symbol, &partition::chosen(self.name))
    }

    /// `operators` are those that a partitioning backend gathers.
    pub fn apply_with(self, symbol: &Symbol, operators: &[impl AsRef<str>]) -> Result<Symbol> {
        let rewritten = symbol.check_rewritable().and_then(|()| match self.kind {
            Kind::Partition => partition::gather(symbol, operators),
            Kind::Fuse => fuse::layers(symbol, false),
            Kind::FuseQuantized => fold::ranges(&fuse::layers(symbol, true)?),
        });
        rewritten.about(|| format!("backend {}", self.name))
    }
}
