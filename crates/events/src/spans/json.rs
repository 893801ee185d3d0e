//! What the formats share: files of JSON documents, places in them, and lenient values.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use everyrun_core::{Diagnostic, Place};
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::Position;

pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes)
}

/// One source, as it is being read.
pub struct File<'a> {
    source: u32,
    name: &'a str,
    text: &'a str,
    /// The last offset whose line was asked for, and that line.
    cursor: (usize, usize),
    cut_at: Option<usize>,
    /// Documents that hold nothing the format knows, which may be spans of another.
    pub strangers: usize,
}

impl<'a> File<'a> {
    pub fn new(source: u32, name: &'a str, text: &'a str) -> Self {
        Self { source, name, text: text.trim_end(), cursor: (0, 1), cut_at: None, strangers: 0 }
    }

    /// Visits each outermost object, whether alone or in lists.
    pub fn each<T: Deserialize<'a>>(
        &mut self,
        format: &str,
        mut visit: impl FnMut(&mut Self, T) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let mut documents = serde_json::Deserializer::from_str(self.text).into_iter::<Many<T>>();
        loop {
            let done = documents.byte_offset();
            match documents.next() {
                None => return Ok(()),
                Some(Ok(many)) => many.0.into_iter().try_for_each(|it| visit(self, it))?,
                Some(Err(error)) => {
                    let rest = self.text[done..].trim_start();
                    if !error.is_eof() || done == 0 || rest.contains('\n') {
                        return Err(self.malformed(format, &error));
                    }
                    self.cut_at = Some(self.text.len() - rest.len());
                    return Ok(());
                }
            }
        }
    }

    fn malformed(&self, format: &str, error: &serde_json::Error) -> Diagnostic {
        let before = self.text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let offset = before.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        let reason = error.to_string();
        let reason = reason.rsplit_once(" at line ").map_or(&*reason, |it| it.0);
        if error.is_eof() {
            self.at(offset, "the JSON is cut short".into()).with_help("export the spans again")
        } else if error.is_data() {
            self.at(offset, format!("this is not {format}: {reason}"))
                .with_help("if the file has another format, name it with `--format`")
        } else {
            self.at(offset, format!("malformed JSON: {reason}"))
                .with_help("the file must hold whole JSON documents and nothing else")
        }
    }

    pub fn warnings(&self) -> impl Iterator<Item = Diagnostic> {
        let cut =
            self.cut_at.map(|it| self.at(it, "skipped the last line: it is cut short".into()));
        let Self { strangers, name, .. } = self;
        let skipped = format!("skipped JSON objects of an unknown form in {name}: {strangers}");
        cut.into_iter().chain((*strangers > 0).then(|| Diagnostic::new(skipped)))
    }

    /// An error about a value of this file.
    pub fn error(&self, value: Raw, message: &str) -> Diagnostic {
        self.at(self.offset(value), message.into())
    }

    fn at(&self, offset: usize, message: String) -> Diagnostic {
        let (before, after) = self.text.split_at(self.text.floor_char_boundary(offset));
        let start = before.rfind('\n').map_or(0, |it| it + 1);
        let end = before.len() + after.find('\n').unwrap_or(after.len());
        let place = Place {
            file: self.name.into(),
            line: before.matches('\n').count() + 1,
            column: before[start..].chars().count() + 1,
            width: 1,
            source_line: self.text[start..end].trim_end_matches('\r').into(),
        };
        Diagnostic { place: Some(place), ..Diagnostic::new(message) }
    }

    fn offset(&self, value: Raw) -> usize {
        value.0.get().as_ptr().addr() - self.text.as_ptr().addr()
    }

    /// Where the object starts of which this value is a member. Serde gives no offsets, and walking
    /// back to the brace costs far less than parsing each span twice.
    pub fn position(&mut self, member: Raw) -> Position {
        let bytes = self.text.as_bytes();
        let (mut at, mut depth, mut is_quoted) = (self.offset(member), 1, false);
        while depth > 0 && at > 0 {
            at -= 1;
            match bytes[at] {
                b'"' if bytes[..at].iter().rev().take_while(|&&it| it == b'\\').count() % 2
                    == 0 =>
                {
                    is_quoted = !is_quoted;
                }
                b'}' | b']' if !is_quoted => depth += 1,
                b'{' | b'[' if !is_quoted => depth -= 1,
                _ => {}
            }
        }
        let (from, line) = self.cursor;
        let lines = memchr::memchr_iter(b'\n', &bytes[from.min(at)..from.max(at)]).count();
        self.cursor = (at, if at < from { line - lines } else { line + lines });
        Position { source: self.source, line: self.cursor.1 as u32 }
    }
}

/// A value left as it was written, to be decoded only if it is needed.
#[derive(Clone, Copy, Deserialize)]
#[serde(transparent)]
pub struct Raw<'a>(#[serde(borrow)] pub &'a RawValue);

impl<'a> Raw<'a> {
    /// The contents of a string, and anything else as JSON.
    pub fn text(self) -> Cow<'a, str> {
        let json = self.0.get();
        match json.strip_prefix('"').and_then(|it| it.strip_suffix('"')) {
            Some(inner) if inner.contains('\\') => {
                serde_json::from_str::<String>(json).map_or(inner.into(), Cow::Owned)
            }
            inner => inner.unwrap_or(json).into(),
        }
    }

    /// The text of a value that may be absent.
    pub fn or_empty(value: Option<Self>) -> Cow<'a, str> {
        value.map(Self::text).unwrap_or_default()
    }
}

/// A time or a duration, written as a number or as a string.
#[derive(Clone, Copy)]
pub struct Time(i128, f64);

impl Time {
    pub fn nanos(self) -> i128 {
        self.0
    }

    /// The nanoseconds in this many microseconds.
    pub fn micros(self) -> i128 {
        self.0 * 1000 + (self.1 * 1000.0).round() as i128
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = Raw::deserialize(deserializer)?.text();
        if let Ok(whole) = text.parse::<u64>() {
            return Ok(Self(whole.into(), 0.0));
        }
        match text.parse::<f64>() {
            Ok(number) if number.abs() < 1e20 => Ok(Self(number as i128, number.fract())),
            _ => Err(D::Error::custom("a time must be a number")),
        }
    }
}

/// Objects: one alone, a list, lists of lists, or null for none. The parser bounds the nesting.
pub struct Many<T>(pub Vec<T>);

impl<T> Default for Many<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// Adds the objects of one value to a list.
struct Gather<'v, T>(&'v mut Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Many<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut all = Vec::new();
        deserializer.deserialize_any(Gather(&mut all))?;
        Ok(Self(all))
    }
}

impl<'de, T: Deserialize<'de>> serde::de::DeserializeSeed<'de> for Gather<'_, T> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Gather<'_, T> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object or a list of objects")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<(), A::Error> {
        self.0.push(T::deserialize(MapAccessDeserializer::new(map))?);
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<(), A::Error> {
        while seq.next_element_seed(Gather(self.0))?.is_some() {}
        Ok(())
    }
}

/// An entry of a list of attributes or tags.
#[derive(Deserialize)]
pub struct Attribute<'a> {
    #[serde(borrow, default)]
    pub key: Cow<'a, str>,
    #[serde(borrow)]
    pub value: Option<Raw<'a>>,
}

/// The value of the first attribute with this key.
pub fn find<'a>(attributes: &[Attribute<'a>], key: &str) -> Option<Raw<'a>> {
    attributes.iter().find(|it| it.key == key)?.value
}

/// Attributes written as the members of an object.
pub struct Members<'a>(pub Vec<Attribute<'a>>);

impl<'de: 'a, 'a> Deserialize<'de> for Members<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Each<'a>(PhantomData<&'a ()>);

        impl<'de: 'a, 'a> Visitor<'de> for Each<'a> {
            type Value = Members<'a>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Members<'a>, A::Error> {
                let mut all = Vec::new();
                while let Some((key, value)) = map.next_entry::<Raw, _>()? {
                    all.push(Attribute { key: key.text(), value });
                }
                Ok(Members(all))
            }
        }

        deserializer.deserialize_map(Each(PhantomData))
    }
}
