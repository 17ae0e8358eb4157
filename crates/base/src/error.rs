//! The one error type, printed in the layout that frontends parse.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The exception class that a frontend raises.
///
/// In Python, `Index`, `Type` and `Value` are not subclasses of `MXNetError`, so they are used
/// exactly where MXNet uses them: a more precise class would escape users' `except` clauses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    General,
    Index,
    Type,
    Value,
    /// Frontends see `Compiler` and `OutOfMemory` as `General`. They are separate kinds because the
    /// library can often work around them.
    Compiler,
    OutOfMemory,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Error(Box<(ErrorKind, String)>);

impl Error {
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new((kind, message.into())))
    }

    #[cold]
    pub fn out_of_memory(detail: impl fmt::Display) -> Self {
        Self::new(ErrorKind::OutOfMemory, format!("out of memory: {detail}"))
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }

    pub fn message(&self) -> &str {
        &self.0.1
    }

    /// Names the operator, argument or file that the error is about.
    #[cold]
    pub fn about(self, subject: impl fmt::Display) -> Self {
        Self::new(self.0.0, format!("{subject}: {}", self.message()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let class = match self.0.0 {
            ErrorKind::General | ErrorKind::Compiler | ErrorKind::OutOfMemory => "MXNetError",
            ErrorKind::Index => "IndexError",
            ErrorKind::Type => "TypeError",
            ErrorKind::Value => "ValueError",
        };
        write!(f, "{class}: {}", self.message())
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(ErrorKind::General, error.to_string())
    }
}

/// Runs `body`, and turns a panic into an error.
pub fn catch_panic<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or_else(|| panic.downcast_ref().copied());
        Err(crate::err!("internal error (a bug in mxrs): {}", text.unwrap_or("a panic")))
    })
}

pub trait ResultExt<T> {
    /// [`Error::about`], with the subject built only on failure.
    fn about<S: fmt::Display>(self, subject: impl FnOnce() -> S) -> Result<T>;
}

impl<T, E: Into<Error>> ResultExt<T> for Result<T, E> {
    fn about<S: fmt::Display>(self, subject: impl FnOnce() -> S) -> Result<T> {
        self.map_err(|error| error.into().about(subject()))
    }
}

#[macro_export]
macro_rules! err {
    ($($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::General, format!($($message)+))
    };
}

#[macro_export]
macro_rules! bail {
    ($($message:tt)+) => {
        return Err($crate::err!($($message)+))
    };
}

#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        match $condition {
            true => {}
            false => $crate::bail!($($message)+),
        }
    };
}
