//! Picks values out of a JSON object by dotted paths, without building the object.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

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
}

impl<'a> Visitor<'a> for Picker<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        let Self { prefix, paths, values } = self;
        while let Some(key) = map.next_key_seed(Key)? {
            let value = map.next_value::<&RawValue>()?.get();
            let (end, is_object) = (prefix.len() + key.len(), value.starts_with('{'));
            let leads_here = |path: &str| {
                path.as_bytes()[prefix.len()..end] == *key.as_bytes()
                    && (prefix.is_empty() || path.starts_with(prefix))
            };
            let mut inner = None;
            for (path, slot) in paths.iter().zip(&mut *values) {
                if path.len() == end && leads_here(path) {
                    *slot = Some(value).filter(|&it| it != "null");
                } else if is_object && path.as_bytes().get(end) == Some(&b'.') && leads_here(path) {
                    inner = Some(&path[..=end]);
                }
            }
            if let Some(prefix) = inner {
                let nested = Picker { prefix, paths, values }.read(value);
                nested.map_err(|error| A::Error::custom(complaint(&error)))?;
            }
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
pub(crate) fn as_text(value: &str) -> Cow<'_, str> {
    match value.strip_prefix('"').and_then(|it| it.strip_suffix('"')) {
        // Half of a surrogate pair is no character, so a string with one stays as it is written.
        Some(inner) if inner.as_bytes().contains(&b'\\') => {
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
pub(crate) fn complaint(error: &serde_json::Error) -> String {
    let whole = error.to_string();
    whole.rsplit_once(" at line ").map_or(&*whole, |it| it.0).to_owned()
}
