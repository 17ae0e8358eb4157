pub mod backend;
pub mod base;
pub mod engine;
pub mod ir;
pub mod plan;
pub mod tensor;
