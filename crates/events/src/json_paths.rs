//! Picks values out of a JSON object by dotted paths, without building the object.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::options::slot;
use crate::plain::{self, same};

/// Sets each of `values` to the JSON at its path, if that is there and not null. A dot in a path
/// leads into an object or is part of a key, since loggers do both.
pub(crate) fn pick<'a>(
    object: &'a str,
    paths: &[&str],
    values: &mut [Option<&'a str>],
) -> serde_json::Result<()> {
    values.fill(None);
    Picker { prefix: "", paths, values }.read(object)
}

/// Sets each of `values` to the JSON at its dotted path in an object that has no vector clock.
#[inline]
pub fn pick_any<'a>(
    object: &'a str,
    paths: &[&str],
    values: &mut [Option<&'a str>],
) -> serde_json::Result<()> {
    values.fill(None);
    let mut picker = Picker { prefix: "", paths, values };
    match plain::members(object, |key, cursor| picker.member(key, cursor.value()?).ok()) {
        Some(()) => Ok(()),
        None => pick(object, paths, values),
    }
}

/// Calls `visit` with each element of an array, as it is written.
#[inline]
pub fn elements<'a>(array: &'a str, mut visit: impl FnMut(&'a str)) -> serde_json::Result<()> {
    let mut visited = 0;
    let whole = plain::elements(array, |element| {
        visited += 1;
        visit(element);
    });
    if whole.is_none() {
        serde_json::from_str::<Vec<&RawValue>>(array)?
            .iter()
            .skip(visited)
            .for_each(|it| visit(it.get()));
    }
    Ok(())
}

/// As [`pick`], but faster, and it may decline. The result stands only if the clock, which is most of
/// a record and is not worth reading twice, then proves to be well formed.
pub(crate) fn pick_quickly<'a>(
    object: &'a str,
    paths: &[&str],
    values: &mut [Option<&'a str>],
) -> bool {
    values.fill(None);
    let mut picker = Picker { prefix: "", paths, values };
    let mut unchecked = None;
    let whole = plain::members(object, |key, cursor| {
        let is_clock = unchecked.is_none() && same(key.as_bytes(), paths[slot::CLOCK].as_bytes());
        let braces = if is_clock { cursor.braces() } else { None };
        unchecked = unchecked.or(braces);
        picker.member(key, braces.or_else(|| cursor.value())?).ok()
    });
    // A repeated key would hide the unchecked text from the caller.
    let is_clock = |text: &str| values[slot::CLOCK].is_some_and(|it| std::ptr::eq(it, text));
    whole.is_some() && unchecked.is_none_or(is_clock)
}

struct Picker<'p, 'a> {
    /// The path of this object, with a final dot.
    prefix: &'p str,
    paths: &'p [&'p str],
    values: &'p mut [Option<&'a str>],
}

impl<'a> Picker<'_, 'a> {
    fn read(self, object: &'a str) -> serde_json::Result<()> {
        let mut reader = serde_json::Deserializer::from_str(object);
        reader.deserialize_map(self)?;
        reader.end()
    }

    #[inline]
    fn member(&mut self, key: &str, value: &'a str) -> serde_json::Result<()> {
        let Self { prefix, paths, .. } = *self;
        let (end, is_object) = (prefix.len() + key.len(), value.starts_with('{'));
        let leads_here = |path: &str| {
            let (start, last) = path.as_bytes()[..end].split_at(prefix.len());
            same(last, key.as_bytes()) && same(start, prefix.as_bytes())
        };
        let mut inner = None;
        for (path, slot) in paths.iter().zip(&mut *self.values) {
            if path.len() == end && leads_here(path) {
                *slot = Some(value).filter(|&it| it != "null");
            } else if is_object && path.as_bytes().get(end) == Some(&b'.') && leads_here(path) {
                inner = Some(&path[..=end]);
            }
        }
        inner.map_or(Ok(()), |prefix| Picker { prefix, paths, values: self.values }.read(value))
    }
}

impl<'a> Visitor<'a> for Picker<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key_seed(Key)? {
            let value = map.next_value::<&RawValue>()?.get();
            self.member(&key, value).map_err(|error| A::Error::custom(complaint(&error)))?;
        }
        Ok(())
    }
}

/// A key, borrowed unless it has escapes.
pub(crate) struct Key;

impl<'a> DeserializeSeed<'a> for Key {
    type Value = Cow<'a, str>;

    #[inline]
    fn deserialize<D: Deserializer<'a>>(self, reader: D) -> Result<Self::Value, D::Error> {
        reader.deserialize_str(self)
    }
}

impl<'a> Visitor<'a> for Key {
    type Value = Cow<'a, str>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_borrowed_str<E>(self, key: &'a str) -> Result<Self::Value, E> {
        Ok(key.into())
    }

    fn visit_str<E>(self, key: &str) -> Result<Self::Value, E> {
        Ok(key.to_owned().into())
    }
}

/// What a string says, or any other valid JSON as it is written.
#[inline]
pub fn as_text(value: &str) -> Cow<'_, str> {
    match value.strip_prefix('"').and_then(|it| it.strip_suffix('"')) {
        // Half of a surrogate pair is no character, so a string with one stays as it is written.
        Some(inner) if inner.bytes().any(|it| it == b'\\') => {
            serde_json::from_str::<String>(value).map_or(inner.into(), Cow::Owned)
        }
        Some(inner) => inner.into(),
        None => value.into(),
    }
}

/// Notes the paths that an object has, down to a depth.
pub(crate) fn list_paths(object: &str, prefix: &str, depth: u32, paths: &mut BTreeSet<String>) {
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(object).unwrap_or_default();
    for (key, value) in members {
        let path = [prefix, &key].concat();
        if depth > 1 && value.get().starts_with('{') {
            list_paths(value.get(), &format!("{path}."), depth - 1, paths);
        }
        paths.insert(path);
    }
}

/// What the parser objects to, without its position, which is within a piece of the file.
pub fn complaint(error: &serde_json::Error) -> String {
    let whole = error.to_string();
    whole.rsplit_once(" at line ").map_or(&*whole, |it| it.0).to_owned()
}
