pub mod base;
pub mod ir;
