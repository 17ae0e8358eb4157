//! All that differs between Linux, macOS and Windows. No code elsewhere asks which system it is on.

pub mod exceptions;
pub mod library {
    pub use libloading::Library;
}
