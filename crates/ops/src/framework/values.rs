//! The types of parameter values, and how each frontend spells them.

use std::ops::Deref;

use base::{Context, DType, Scalar};
use ir::{Number, Operand, Val};
use smallvec::SmallVec;

use super::{Key, Param, Scalars};
use crate::params;

params! {
    pub struct NoParams {}

    /// Those of a variadic operator that has no others.
    pub struct Count {
        /// The number of inputs.
        num_args: i32,
    }
}

/// Strips spaces, and what NumPy 2 prints around a scalar, as in `np.int64(3)` and `np.True_`.
pub fn without_numpy(text: &str) -> &str {
    let text = text.trim();
    match text.strip_prefix("np.") {
        Some(truth @ ("True_" | "False_")) => truth.trim_end_matches('_'),
        Some(call) => {
            call.strip_suffix(')').and_then(|it| it.split_once('(')).map_or(text, |it| it.1)
        }
        None => text,
    }
}

macro_rules! integers {
    ($($type:ty: $kind:literal, $shown:literal;)+) => {$(
        impl Param for $type {
            const NONE: &str = "'None'";

            fn kind() -> String {
                $kind.into()
            }

            fn parse(text: &str) -> Option<Self> {
                let text = without_numpy(text);
                text.strip_suffix('L').unwrap_or(text).parse().ok()
            }

            fn show(&self) -> String {
                format!($shown, self)
            }

            fn key(&self, key: &mut Key) {
                key.push(*self as u64);
            }
        }
    )+};
}

integers! {
    i32: "int", "'{}'";
    i64: "long", "{}";
    u32: "int (non-negative)", "{}";
    u64: "long (non-negative)", "{}";
}

/// C's `%.{digits}g`.
fn general_format(value: f64, digits: usize) -> String {
    let scientific = format!("{value:.*e}", digits - 1);
    let Some((mantissa, exponent)) = scientific.split_once('e') else {
        return scientific.to_lowercase();
    };
    let exponent: i32 = exponent.parse().unwrap_or_default();
    let trimmed = |text: &str| {
        if text.contains('.') {
            text.trim_end_matches('0').trim_end_matches('.').to_owned()
        } else {
            text.to_owned()
        }
    };
    if (-4..digits as i32).contains(&exponent) {
        trimmed(&format!("{value:.*}", (digits as i32 - 1 - exponent) as usize))
    } else {
        format!("{}e{exponent:+03}", trimmed(mantissa))
    }
}

macro_rules! floats {
    ($($type:ty: $kind:literal, $digits:literal;)+) => {$(
        impl Param for $type {
            fn kind() -> String {
                $kind.into()
            }

            fn parse(text: &str) -> Option<Self> {
                let text = without_numpy(text);
                let value: Self = text.parse().ok().or_else(|| text.strip_suffix(['f', 'F'])?.parse().ok())?;
                let overflowed = value.is_infinite() && text.contains(|c: char| c.is_ascii_digit());
                (!overflowed).then_some(value)
            }

            fn show(&self) -> String {
                general_format((*self).into(), $digits)
            }

            fn key(&self, key: &mut Key) {
                key.push(self.to_bits().into());
            }
        }
    )+};
}

floats! {
    f32: "float", 9;
    f64: "double", 17;
}

/// A `double` that stays exact when it is written as an integer.
impl Param for Scalar {
    fn kind() -> String {
        f64::kind()
    }

    fn parse(text: &str) -> Option<Self> {
        let integer = <i64 as Param>::parse(text).filter(|&value| value != 0);
        integer.map(Self::Int).or_else(|| <f64 as Param>::parse(text).map(Self::Float))
    }

    fn show(&self) -> String {
        self.to_f64().show()
    }

    fn key(&self, key: &mut Key) {
        key.extend(self.words());
    }
}

impl Param for bool {
    fn kind() -> String {
        "boolean".into()
    }

    fn parse(text: &str) -> Option<Self> {
        let is =
            |spellings: [&str; 3]| spellings.iter().any(|known| text.eq_ignore_ascii_case(known));
        if is(["true", "1", "np.True_"]) {
            Some(true)
        } else {
            is(["false", "0", "np.False_"]).then_some(false)
        }
    }

    fn show(&self) -> String {
        u8::from(*self).to_string()
    }

    fn key(&self, key: &mut Key) {
        key.push((*self).into());
    }
}

impl Param for String {
    fn kind() -> String {
        "string".into()
    }

    fn parse(text: &str) -> Option<Self> {
        Some(text.into())
    }

    fn show(&self) -> String {
        format!("'{self}'")
    }

    fn key(&self, key: &mut Key) {
        key.push(self.len() as u64);
        key.extend(self.bytes().map(u64::from));
    }
}

/// The `ctx` of an operator without inputs. The caller reads it to choose the device.
#[derive(Clone, Copy, Default)]
pub struct Placement(pub Option<Context>);

impl Param for Placement {
    fn kind() -> String {
        String::kind()
    }

    fn parse(text: &str) -> Option<Self> {
        if matches!(text, "" | "None") {
            Some(Self(None))
        } else {
            Some(Self(Some(text.parse().ok()?)))
        }
    }

    fn show(&self) -> String {
        "''".into()
    }

    fn key(&self, _: &mut Key) {}
}

impl<T: Param> Param for Option<T> {
    fn kind() -> String {
        T::optional_kind()
    }

    fn parse(text: &str) -> Option<Self> {
        if text.trim() == "None" { Some(None) } else { T::parse(text).map(Some) }
    }

    fn show(&self) -> String {
        self.as_ref().map_or(T::NONE.into(), T::show)
    }

    fn key(&self, key: &mut Key) {
        key.push(self.is_some().into());
        self.iter().for_each(|value| value.key(key));
    }

    fn bind(&mut self, scalars: &mut Scalars) {
        self.iter_mut().for_each(|value| value.bind(scalars));
    }
}

/// A tuple, a list or one bare value. `None` is empty.
pub type List<T> = SmallVec<[T; 5]>;
pub type Ints = List<i64>;

impl<T: Param> Param for List<T> {
    fn kind() -> String {
        match T::kind() {
            element if element.starts_with("long") => "Shape(tuple)".into(),
            element => format!("tuple of <{element}>"),
        }
    }

    fn optional_kind() -> String {
        Self::kind().replace("(tuple)", "") + " or None"
    }

    fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let inside = |(open, close)| text.strip_prefix::<char>(open)?.strip_suffix::<char>(close);
        match [('(', ')'), ('[', ']')].into_iter().find_map(inside).map(str::trim) {
            None if text == "None" => Some(Self::new()),
            None => Some(Self::from_elem(T::parse(text)?, 1)),
            Some("") => Some(Self::new()),
            Some(items) => items
                .strip_suffix(',')
                .unwrap_or(items)
                .split(',')
                .map(|item| T::parse(item.trim()))
                .collect(),
        }
    }

    fn show(&self) -> String {
        format!("[{}]", self.iter().map(T::show).collect::<Vec<_>>().join(","))
    }

    fn key(&self, key: &mut Key) {
        key.push(self.len() as u64);
        self.iter().for_each(|value| value.key(key));
    }

    fn bind(&mut self, scalars: &mut Scalars) {
        self.iter_mut().for_each(|value| value.bind(scalars));
    }
}

/// A `Shape(tuple)` that may also be `None`, an unknown rank.
#[derive(Clone, Default)]
pub struct MaybeShape(pub Option<Ints>);

impl MaybeShape {
    pub const EMPTY: Self = Self(Some(Ints::new_const()));
}

impl Param for MaybeShape {
    fn kind() -> String {
        Ints::kind()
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

/// A number that may differ on every call, like a learning rate. It stays out of the plan's key
/// and reaches kernels as an argument, so a body can compute with it but cannot read it.
#[derive(Clone, Copy)]
pub struct Runtime<T> {
    value: T,
    slot: Option<usize>,
}

impl<T: Copy + Into<Scalar>> Runtime<T> {
    pub const fn new(value: T) -> Self {
        Self { value, slot: None }
    }

    /// The value, for choosing a sparse method or a case. It is not in the plan's key, so a body must not
    /// use it otherwise.
    pub fn peek(self) -> f64 {
        self.value.into().to_f64()
    }

    pub fn val(self, dtype: DType) -> Val {
        Val::number(self.slot.map_or(Number::Const(self.value.into()), Number::Slot), dtype)
    }
}

impl<T: Copy + Into<Scalar>> Operand for Runtime<T> {
    fn into_val(self, dtype: DType) -> Val {
        self.val(dtype)
    }
}

impl<T: Param + Copy + Into<Scalar>> Param for Runtime<T> {
    fn kind() -> String {
        T::kind()
    }

    fn parse(text: &str) -> Option<Self> {
        T::parse(text).map(Self::new)
    }

    fn show(&self) -> String {
        self.value.show()
    }

    fn key(&self, _: &mut Key) {}

    fn bind(&mut self, scalars: &mut Scalars) {
        self.slot = Some(scalars.len());
        scalars.push(self.value.into());
    }
}

/// A run-time scalar that is combined with an array. Whether it is a whole number is part of the
/// key, since that can decide the result's dtype.
#[derive(Clone, Copy)]
pub struct Beside<T>(Runtime<T>);

impl<T: Copy + Into<Scalar>> Beside<T> {
    pub const fn new(value: T) -> Self {
        Self(Runtime::new(value))
    }

    /// Whether the value is a whole number. NaN and the infinities are not.
    pub fn is_whole(self) -> bool {
        self.0.peek().fract() == 0.0
    }

    pub fn is_fraction(self) -> bool {
        self.0.peek().is_finite() && !self.is_whole()
    }
}

impl<T> Deref for Beside<T> {
    type Target = Runtime<T>;

    fn deref(&self) -> &Runtime<T> {
        &self.0
    }
}

impl<T: Copy + Into<Scalar>> Operand for Beside<T> {
    fn into_val(self, dtype: DType) -> Val {
        self.val(dtype)
    }
}

impl<T: Param + Copy + Into<Scalar>> Param for Beside<T> {
    fn kind() -> String {
        T::kind()
    }

    fn parse(text: &str) -> Option<Self> {
        Param::parse(text).map(Self)
    }

    fn show(&self) -> String {
        self.0.show()
    }

    fn key(&self, key: &mut Key) {
        key.push(u64::from(self.is_whole()) << 1 | u64::from(self.is_fraction()));
    }

    fn bind(&mut self, scalars: &mut Scalars) {
        self.0.bind(scalars);
    }
}

/// A run-time scalar that is switched off when negative. Only whether it is on is part of the key.
#[derive(Clone, Copy)]
pub struct Limit(Runtime<f32>);

impl Limit {
    pub const OFF: Self = Self(Runtime::new(-1.0));

    pub fn get(self) -> Option<Runtime<f32>> {
        (self.0.value >= 0.0).then_some(self.0)
    }
}

impl Param for Limit {
    fn kind() -> String {
        f32::kind()
    }

    fn parse(text: &str) -> Option<Self> {
        Param::parse(text).map(Self)
    }

    fn show(&self) -> String {
        self.0.show()
    }

    fn key(&self, key: &mut Key) {
        self.get().is_some().key(key);
    }

    fn bind(&mut self, scalars: &mut Scalars) {
        self.0.bind(scalars);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tuples_parse_as_each_frontend_writes_them() {
        for text in ["(2, 3)", "(2,3)", "[2,3]", " ( 2 , 3 , ) ", "(2L, 3L)", "(np.int64(2), 3)"] {
            assert_eq!(Ints::parse(text).as_deref(), Some(&[2, 3][..]), "{text}");
        }
        for text in ["2", "(2)", "(2,)", "np.int32(2)"] {
            assert_eq!(Ints::parse(text).as_deref(), Some(&[2][..]), "{text}");
        }
        for text in ["3,2", "[3 2]", "(3.0, 2.0)", "(,)", "(2, None)", "(2]", ""] {
            assert_eq!(Ints::parse(text), None, "{text}");
        }
    }

    #[test]
    fn floats_parse_unless_they_overflow() {
        let cases = [
            ("1.0E-3", 1e-3),
            (".5", 0.5),
            ("2f", 2.0),
            ("Infinity", f32::INFINITY),
            ("1e-40", 1e-40),
        ];
        for (text, value) in cases {
            assert_eq!(<f32 as Param>::parse(text), Some(value), "{text}");
        }
        assert_eq!(<f32 as Param>::parse("1e50"), None);
        assert_eq!(<f32 as Param>::parse("True"), None);
    }

    #[test]
    fn defaults_are_shown_as_c_prints_them() {
        assert_eq!(
            [0.9f32.show(), 1e-8f32.show(), (-1f32).show()],
            ["0.899999976", "9.99999994e-09", "-1"]
        );
        assert_eq!(f64::from(1e-3f32).show(), "0.0010000000474974513");
    }
}
