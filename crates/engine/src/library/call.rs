//! Calls NVIDIA's functions in exactly the library files that were chosen.
//!
//! cudarc supplies the prototypes alone. Its own functions would open whichever file has the
//! unversioned name, such as an old toolkit's or a stub.

use super::{DRIVER, TOOLKIT};
use crate::Address;

/// Wraps a call of one of cudarc's functions, as in `nvidia!(sys::cuInit(0))`, so that it goes to
/// the chosen library. It is as unsafe as that call, and the library must have been loaded.
#[macro_export]
macro_rules! nvidia {
    (@any $argument:expr) => { _ };
    ($module:ident :: $name:ident ($($argument:expr),* $(,)?)) => {{
        static ADDRESS: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
        let prototype: unsafe fn($(nvidia!(@any $argument)),*) -> _ = $module::$name;
        let address = *ADDRESS.get_or_init(|| $crate::library::address_of(stringify!($name)));
        $crate::library::with_prototype(prototype, address)($($argument),*)
    }};
}

/// # Panics
/// If the function's library lacks it, as no supported version does.
pub fn address_of(function: &str) -> Address {
    let library = TOOLKIT.into_iter().find(|library| function.starts_with(library.prefix));
    library.unwrap_or(&DRIVER).address(function).unwrap_or_else(|error| panic!("{error}"))
}

pub trait Prototype {
    /// The same function, under C's calling convention.
    type InC: Copy;
}

/// Implements `Prototype` for functions of this many arguments, and of every smaller number.
macro_rules! prototypes {
    ($($first:ident $($rest:ident)*)?) => {
        impl<R, $($first, $($rest),*)?> Prototype for unsafe fn($($first, $($rest),*)?) -> R {
            type InC = unsafe extern "C" fn($($first, $($rest),*)?) -> R;
        }
        $(prototypes!($($rest)*);)?
    };
}

prototypes!(A B C D E F G H I J K L M N O P);

/// # Safety
/// The address must be that of a C function with the prototype's arguments and result.
pub unsafe fn with_prototype<P: Prototype>(_: P, address: Address) -> P::InC {
    // SAFETY: a function pointer is an address, and by the contract this is the function's.
    unsafe { std::mem::transmute_copy(&address) }
}
