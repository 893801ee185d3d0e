//! The data that events carry.

use std::any::Any;
use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt::{self, Debug, Display};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use serde::{Serialize, Serializer};

/// The most bytes of text that need no allocation.
const SHORT: usize = 12;
/// Distinct decimals of so many digits are distinct as `f64`.
const EXACT_DIGITS: usize = 15;

/// A truth value, a number, a text, or any hashable Rust value.
///
/// Text that spells a decimal, `true` or `false` is that value, so `"42"`, `42` and `42.0` are
/// one value however a log writes it. `007` and `12e3` stay text, as they may be ids.
///
/// [`Ord`] is an arbitrary order for sorting, in which unequal Rust values may tie. Formulas use
/// [`Self::compare`].
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Value(Repr);

/// Two words, and canonical: monitors spend most of their time copying, comparing and hashing these.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Repr {
    Small(Small),
    Large(Arc<Large>),
}

/// A text fills `low` and then `high` with its bytes inverted, so that none is zero, as UTF-8 has no
/// 0xff. Anything else is in `low` alone. Narrower fields would be copied in overlapping parts, and
/// each such copy stalls.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
struct Small {
    kind: Kind,
    high: u32,
    low: i64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u32)]
enum Kind {
    Bool,
    Int,
    /// The bits of a number that is no `Int`.
    Float,
    Text,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Large {
    Text(Box<str>),
    Opaque(Opaque),
}

impl Small {
    /// All but its kind, the first byte of a text lowest.
    #[inline]
    fn bits(self) -> u128 {
        u128::from(self.high) << 64 | u128::from(self.low.cast_unsigned())
    }
}

/// A [`Value`] as arithmetic sees it.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    /// Exact.
    Int(i128),
    /// Rounded.
    Float(f64),
}

impl Number {
    /// The nearest `f64`.
    pub fn rounded(self) -> f64 {
        match self {
            Self::Int(it) => it as f64,
            Self::Float(it) => it,
        }
    }
}

impl Value {
    /// Any hashable value. Numbers and strings become what [`From`] makes of them, so that the
    /// constants in a formula can equal them.
    pub fn of<T: Hash + Eq + Debug + Send + Sync + 'static>(value: T) -> Self {
        macro_rules! native {
            ($($kind:ty),*) => {$(
                if let Some(it) = (&value as &dyn Any).downcast_ref::<$kind>() {
                    return it.clone().into();
                }
            )*};
        }
        native!(Self, bool, char, String, &'static str, Cow<'static, str>, Arc<str>, Box<str>);
        native!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);
        let mut hasher = DefaultHasher::new();
        value.hash(&mut hasher);
        Self(Repr::Large(
            Large::Opaque(Opaque { hash: hasher.finish(), value: Box::new(value) }).into(),
        ))
    }

    /// What [`Self::of`] was given, unless that was a number or a string.
    pub fn downcast_ref<T: Any>(&self) -> Option<&T> {
        let Repr::Large(large) = &self.0 else { return None };
        let Large::Opaque(opaque) = &**large else { return None };
        (&*opaque.value as &dyn Any).downcast_ref()
    }

    /// Its text, if it is text.
    pub fn as_str(&self) -> Option<Cow<'_, str>> {
        match &self.0 {
            Repr::Small(small @ Small { kind: Kind::Text, .. }) => {
                let bytes = small.bits().to_le_bytes().into_iter().take_while(|&it| it != 0);
                String::from_utf8(bytes.map(|it| !it).collect()).ok().map(Cow::Owned)
            }
            Repr::Large(large) if let Large::Text(text) = &**large => Some(Cow::Borrowed(text)),
            _ => None,
        }
    }

    /// The number that it is, or that its text spells in any way.
    #[inline]
    pub fn as_number(&self) -> Option<Number> {
        match self.0 {
            Repr::Small(Small { kind: Kind::Int, low, .. }) => Some(Number::Int(low.into())),
            Repr::Small(Small { kind: Kind::Float, low, .. }) => {
                Some(Number::Float(f64::from_bits(low.cast_unsigned())))
            }
            _ => {
                let text = self.as_str()?;
                let float = || text.parse().ok().filter(|it: &f64| it.is_finite());
                text.parse().ok().map(Number::Int).or_else(|| float().map(Number::Float))
            }
        }
    }

    /// Whether a field with this value counts as true: all do but `false`, 0 and the empty text.
    #[inline]
    pub fn is_true(&self) -> bool {
        !matches!(self.0, Repr::Small(Small { low: 0, .. }))
    }

    /// Orders two numbers by size, or two other texts by their characters. That would put `1500ms`
    /// before `200ms`, so texts with digits must have the same shape, as dates in one format do.
    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        match (self.as_number(), other.as_number()) {
            (Some(Number::Int(a)), Some(Number::Int(b))) => Some(a.cmp(&b)),
            (Some(a), Some(b)) => a.rounded().partial_cmp(&b.rounded()),
            (None, None) => {
                let (a, b) = (self.as_str()?, other.as_str()?);
                let shape = |text: &str| text.replace(|it: char| it.is_ascii_digit(), "0");
                let shapes = [shape(&a), shape(&b)];
                (shapes[0] == shapes[1] || !shapes.concat().contains('0')).then(|| a.cmp(&b))
            }
            _ => None,
        }
    }

    /// Whether a failure to read it as a number may hide what was meant: it is text with a digit, such
    /// as `30ms`, or a Rust value.
    pub fn is_unreadable(&self) -> bool {
        let is_opaque = matches!(&self.0, Repr::Large(it) if matches!(**it, Large::Opaque(_)));
        is_opaque
            || self.as_number().is_none()
                && self.as_str().is_some_and(|it| it.contains(|it: char| it.is_ascii_digit()))
    }

    #[inline]
    fn small(kind: Kind, low: i64) -> Self {
        Self(Repr::Small(Small { kind, high: 0, low }))
    }

    #[inline]
    fn text(text: &str) -> Self {
        if text.len() > SHORT {
            return Self(Repr::Large(Large::Text(text.into()).into()));
        }
        let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | i64::from(!byte));
        let (first, rest) = text.as_bytes().split_at(text.len().min(8));
        Self(Repr::Small(Small { kind: Kind::Text, high: word(rest) as u32, low: word(first) }))
    }

    /// The number, if `text` is digits with no needless leading zero, and perhaps a short fraction.
    #[inline]
    fn decimal(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix('-').unwrap_or(text).as_bytes();
        let whole = unsigned.iter().take_while(|it| it.is_ascii_digit()).count();
        match unsigned.split_at(whole) {
            ([] | [b'0', _, ..], _) => None,
            (_, []) => text.parse().ok().map(|it| Self::small(Kind::Int, it)),
            // An id in hexadecimal has no point and no sign.
            (_, [b'.', ..] | [b'e' | b'E', b'+' | b'-', ..]) if text.contains(['e', 'E']) => {
                text.parse().ok().filter(|it: &f64| it.is_finite()).map(Self::from)
            }
            (_, [b'.', fraction @ ..]) if !fraction.is_empty() => {
                let digits =
                    whole + fraction.iter().rposition(|&it| it != b'0').map_or(0, |it| it + 1);
                if digits == whole {
                    return Self::decimal(&text[..text.len() - fraction.len() - 1]);
                }
                let number =
                    text.parse::<f64>().ok().filter(|_| fraction.iter().all(u8::is_ascii_digit))?;
                (digits <= EXACT_DIGITS || number.to_string() == text).then(|| number.into())
            }
            _ => None,
        }
    }
}

impl From<&str> for Value {
    #[inline]
    fn from(text: &str) -> Self {
        match text {
            "true" | "True" | "TRUE" => true.into(),
            "false" | "False" | "FALSE" => false.into(),
            _ => Self::decimal(text).unwrap_or_else(|| Self::text(text)),
        }
    }
}

impl From<bool> for Value {
    #[inline]
    fn from(value: bool) -> Self {
        Self::small(Kind::Bool, value.into())
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        let is_int = number.fract() == 0.0 && number.abs() < i64::MAX as f64;
        let canonical = if number.is_nan() { f64::NAN } else { number };
        match is_int {
            true => Self::small(Kind::Int, number as i64),
            false => Self::small(Kind::Float, canonical.to_bits().cast_signed()),
        }
    }
}

macro_rules! from_integers {
    ($($kind:ty),*) => {$(
        impl From<$kind> for Value {
            #[inline]
            fn from(number: $kind) -> Self {
                i64::try_from(number).map_or_else(|_| Self::text(&number.to_string()), |it| Self::small(Kind::Int, it))
            }
        }
    )*};
}
from_integers!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);

macro_rules! from_spelling {
    ($($kind:ty => |$it:ident| $text:expr),*) => {$(
        impl From<$kind> for Value {
            fn from($it: $kind) -> Self {
                Self::from(&*$text)
            }
        }
    )*};
}
from_spelling!(String => |it| it, &String => |it| *it, Cow<'_, str> => |it| it);
from_spelling!(Arc<str> => |it| it, Box<str> => |it| it, char => |it| it.to_string(), f32 => |it| it.to_string());

impl From<&Self> for Value {
    fn from(value: &Self) -> Self {
        value.clone()
    }
}

impl Hash for Value {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match &self.0 {
            Repr::Small(small) => state.write_u128(small.bits()),
            Repr::Large(large) => match &**large {
                Large::Text(text) => state.write(text.as_bytes()),
                Large::Opaque(opaque) => state.write_u64(opaque.hash),
            },
        }
    }
}

/// Text is bare.
impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Small(Small { kind: Kind::Bool, .. }) => write!(f, "{}", self.is_true()),
            Repr::Small(Small { kind: Kind::Int, low, .. }) => write!(f, "{low}"),
            Repr::Small(Small { kind: Kind::Float, low, .. }) => {
                write!(f, "{}", f64::from_bits(low.cast_unsigned()))
            }
            Repr::Large(large) if let Large::Opaque(it) = &**large => write!(f, "{:?}", it.value),
            _ => f.write_str(&self.as_str().unwrap_or_default()),
        }
    }
}

/// Text is quoted, as in a formula.
impl Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.as_str() {
            Some(text) => write!(f, "{text:?}"),
            None => write!(f, "{self}"),
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Repr::Small(Small { kind: Kind::Bool, .. }) => {
                serializer.serialize_bool(self.is_true())
            }
            Repr::Small(Small { kind: Kind::Int, low, .. }) => serializer.serialize_i64(low),
            Repr::Small(Small { kind: Kind::Float, low, .. }) => {
                serializer.serialize_f64(f64::from_bits(low.cast_unsigned()))
            }
            _ => serializer.collect_str(self),
        }
    }
}

struct Opaque {
    hash: u64,
    value: Box<dyn Key>,
}

trait Key: Any + Debug + Send + Sync {
    fn equals(&self, other: &dyn Any) -> bool;
}

impl<T: Eq + Debug + Send + Sync + 'static> Key for T {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

impl PartialEq for Opaque {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash && (*self.value).equals(&*other.value)
    }
}

impl Eq for Opaque {}

impl PartialOrd for Opaque {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Opaque {
    fn cmp(&self, other: &Self) -> Ordering {
        self.hash.cmp(&other.hash)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_one_value_however_it_is_spelt() {
        for spelling in
            [Value::from("42"), "42.00".into(), "4.2e+01".into(), 42.0.into(), Value::of(42u8)]
        {
            assert_eq!(spelling, Value::from(42));
        }
        assert_eq!(Value::from("0.10"), Value::from(0.1));
        assert_eq!(Value::from("0.30000000000000004"), Value::from(0.1 + 0.2));
        assert_eq!(Value::from(u64::MAX), Value::from("18446744073709551615"));
        assert_eq!(size_of::<Option<Value>>(), 16);
    }

    #[test]
    fn ids_that_are_equal_only_as_numbers_differ() {
        let close = ("1700000000.123456781", "1700000000.123456782");
        for (a, b) in [("007", "7"), ("12e3", "12000"), ("+1", "1"), close] {
            assert_ne!(Value::from(a), Value::from(b));
            assert_eq!(Value::from(a).compare(&b.into()), Some(Ordering::Equal));
        }
    }

    #[test]
    fn text_of_any_length_comes_back() {
        let whole = "a\0é日本語 and the rest";
        for text in whole.char_indices().map(|it| &whole[..it.0]) {
            assert_eq!(Value::from(text).as_str().unwrap(), text);
            assert_eq!(Value::from(text).is_true(), !text.is_empty());
        }
    }

    #[test]
    fn texts_are_ordered_only_where_characters_tell() {
        for (a, b, order) in [
            ("apple", "pear", Some(Ordering::Less)),
            ("2025-03-01", "2024-12-31", Some(Ordering::Greater)),
            ("1500ms", "200ms", None),
            ("10,500", "9,000", None),
            ("00:00:00.5Z", "00:00:00Z", None),
        ] {
            assert_eq!(Value::from(a).compare(&b.into()), order, "{a}");
        }
    }

    #[test]
    fn rust_values_are_equal_by_type_and_content() {
        assert_eq!(Value::of((1, 'a')), Value::of((1, 'a')));
        assert_ne!(Value::of((1u32,)), Value::of((1i32,)));
        assert_eq!(Value::of(Some(3)).downcast_ref(), Some(&Some(3)));
    }
}
