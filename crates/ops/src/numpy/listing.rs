//! Parameters that the NumPy operators list irregularly. Frontends generate code from the listing.

use crate::{Key, Param, Placement, Scalars};

/// A parameter that is listed without its type.
#[derive(Clone)]
pub struct Untyped<T>(pub Option<T>);

impl<T: Param> Param for Untyped<T> {
    fn kind() -> String {
        String::new()
    }

    fn parse(text: &str) -> Option<Self> {
        Param::parse(text).map(Self)
    }

    fn show(&self) -> String {
        self.0.as_ref().map_or("None".into(), T::show)
    }

    fn key(&self, key: &mut Key) {
        self.0.key(key);
    }

    fn bind(&mut self, scalars: &mut Scalars) {
        self.0.bind(scalars);
    }
}

/// A [`Placement`] whose default is listed as `cpu`.
#[derive(Clone, Copy)]
pub struct CpuByDefault;

impl Param for CpuByDefault {
    fn kind() -> String {
        Placement::kind()
    }

    fn parse(text: &str) -> Option<Self> {
        Placement::parse(text).map(|_| Self)
    }

    fn show(&self) -> String {
        "'cpu'".into()
    }

    fn key(&self, _: &mut Key) {}
}

/// Hides `ctx` from the listing of an operator that in MXNet lacks it, and so runs only on the CPU
/// when it has no inputs.
pub fn without_ctx(arguments: &mut Vec<crate::Argument>) {
    arguments.retain(|argument| argument.name != "ctx");
}
