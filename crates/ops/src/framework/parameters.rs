//! Typed parameters. One declaration gives the parser, the type strings that frontends generate
//! their APIs from, and the key of the plan cache.

use base::{Result, Scalar, bail, err};
use smallvec::SmallVec;

/// A caller's keys and values. With a repeated key the first wins.
pub type Attributes<'a> = [(&'a str, &'a str)];
/// Identifies everything that decides a plan.
pub type Key = SmallVec<[u64; 32]>;
/// The values of a call's run-time scalars.
pub type Scalars = SmallVec<[Scalar; 8]>;

/// The type of one parameter.
pub trait Param: Sized + Clone + Send + Sync + 'static {
    /// How a missing value of `Option<Self>` is shown as a default.
    const NONE: &str = "None";

    /// The type as frontends know it, such as `Shape(tuple)`.
    fn kind() -> String;

    fn optional_kind() -> String {
        let kind = Self::kind();
        kind.strip_prefix('{')
            .map_or_else(|| format!("{kind} or None"), |members| format!("{{None, {members}"))
    }

    fn parse(text: &str) -> Option<Self>;

    /// The value as a default in a type string.
    fn show(&self) -> String;

    /// Adds to the plan's key whatever a body may depend on in this value.
    fn key(&self, key: &mut Key);

    /// Moves run-time scalars into the call's list. Unbound ones are traced as constants.
    fn bind(&mut self, _scalars: &mut Scalars) {}
}

/// An operator's parameters; [`params!`] implements it.
pub trait Params: Sized + Clone + Send + Sync + 'static {
    fn arguments() -> Vec<Argument>;
    fn parse(attributes: &Attributes) -> Result<Self>;
    fn key(&self, key: &mut Key);
    fn bind(&mut self, scalars: &mut Scalars);
}

/// An input or a parameter, as it is listed to frontends.
#[derive(Clone)]
pub struct Argument {
    pub name: &'static str,
    pub type_info: String,
    pub help: String,
}

/// Strips the `r#` from a field whose name is a Rust keyword.
fn unescaped(field: &str) -> &str {
    field.strip_prefix("r#").unwrap_or(field)
}

pub fn describe<T: Param>(name: &'static str, help: &[&str], default: Option<T>) -> Argument {
    let kind = T::kind();
    let type_info = match default {
        None => format!("{kind}, required"),
        Some(default) if kind.starts_with('{') => {
            format!("{kind},optional, default={}", default.show())
        }
        Some(default) => format!("{kind}, optional, default={}", default.show()),
    };
    Argument { name: unescaped(name), type_info, help: help.concat().trim().into() }
}

pub fn lookup<T: Param>(attributes: &Attributes, name: &str, default: Option<T>) -> Result<T> {
    let name = unescaped(name);
    match attributes.iter().find(|(key, _)| *key == name) {
        Some((_, text)) => T::parse(text).ok_or_else(|| {
            err!("invalid value '{text}' for parameter '{name}': expected {}", T::kind())
        }),
        None => default
            .ok_or_else(|| err!("required parameter '{name}' is missing: expected {}", T::kind())),
    }
}

/// Refuses unknown keys. Keys like `__name__` belong to frontends and are allowed, and an operator
/// without parameters ignores all keys.
pub fn reject_unknown(attributes: &Attributes, known: &[&str]) -> Result<()> {
    let is_hidden = |key: &str| key.len() > 4 && key.starts_with("__") && key.ends_with("__");
    match attributes
        .iter()
        .find(|(key, _)| !known.iter().any(|name| unescaped(name) == *key) && !is_hidden(key))
    {
        Some((key, _)) if !known.is_empty() => {
            bail!("unknown parameter '{key}': the parameters are {}", known.join(", "))
        }
        _ => Ok(()),
    }
}

/// Declares structs of parameters. A field's doc comment is its help, and one without a default is
/// required. The order of the fields is part of the frontends' APIs.
#[macro_export]
macro_rules! params {
    ($($(#[$meta:meta])* $visibility:vis struct $name:ident {
        $($(#[doc = $help:literal])* $field:ident: $type:ty $(= $default:expr)?,)*
    })+) => {$(
        $(#[$meta])*
        #[derive(Clone)]
        $visibility struct $name {
            $($(#[doc = $help])* pub $field: $type,)*
        }

        #[allow(unused_variables)]
        impl $crate::Params for $name {
            fn arguments() -> Vec<$crate::Argument> {
                vec![$($crate::describe::<$type>(
                    stringify!($field), &[$($help),*], params!(@default $($default)?),
                )),*]
            }

            fn parse(attributes: &$crate::Attributes) -> ::base::Result<Self> {
                $crate::reject_unknown(attributes, &[$(stringify!($field)),*])?;
                Ok(Self {$(
                    $field: $crate::lookup(
                        attributes, stringify!($field), params!(@default $($default)?),
                    )?,
                )*})
            }

            fn key(&self, key: &mut $crate::Key) {
                $($crate::Param::key(&self.$field, key);)*
            }

            fn bind(&mut self, scalars: &mut $crate::Scalars) {
                $($crate::Param::bind(&mut self.$field, scalars);)*
            }
        }
    )+};
    (@default) => { None };
    (@default $default:expr) => { Some($default) };
}

/// Declares enums of parameter values, with their members in the order that frontends list them.
#[macro_export]
macro_rules! choices {
    ($($(#[$meta:meta])* $visibility:vis enum $name:ident { $($variant:ident = $text:literal),+ $(,)? })+) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $visibility enum $name {
            $($variant),+
        }

        impl $crate::Param for $name {
            const NONE: &str = "'None'";

            fn kind() -> String {
                format!("{{'{}'}}", [$($text),+].join("', '"))
            }

            fn parse(text: &str) -> Option<Self> {
                match text.trim() {
                    $($text => Some(Self::$variant),)+
                    _ => None,
                }
            }

            fn show(&self) -> String {
                format!("'{}'", [$($text),+][*self as usize])
            }

            fn key(&self, key: &mut $crate::Key) {
                key.push(*self as u64);
            }
        }
    )+};
}
