//! A source as text, and places in it.

use std::borrow::Cow;

use everyrun_core::{Diagnostic, Place};

use crate::Source;

/// About how many bytes one task reads.
pub(crate) const CHUNK: usize = 1 << 20;

/// A decoded source.
pub(crate) struct Text<'a> {
    pub name: &'a str,
    pub body: Cow<'a, str>,
}

/// What is wrong at a byte of a text. Its line is worked out only if it is reported.
pub(crate) struct Flaw {
    pub offset: usize,
    pub diagnostic: Box<Diagnostic>,
}

impl Flaw {
    pub fn new(offset: usize, diagnostic: Diagnostic) -> Self {
        Self { offset, diagnostic: Box::new(diagnostic) }
    }
}

impl<'a> Text<'a> {
    pub fn new(source: &Source<'a>) -> Self {
        Self { name: source.name, body: encoding_rs::UTF_8.decode(source.bytes).0 }
    }

    /// Where a slice of the body starts.
    pub fn offset_of(&self, part: &str) -> usize {
        part.as_ptr().addr() - self.body.as_ptr().addr()
    }

    /// The place of a byte, to the end of its line.
    pub fn place(&self, offset: usize) -> Place {
        let (before, after) = self.body.split_at(self.body.floor_char_boundary(offset));
        let head = &before[before.rfind('\n').map_or(0, |at| at + 1)..];
        let tail = after.lines().next().unwrap_or("");
        Place {
            file: self.name.to_owned(),
            line: newlines(before) + 1,
            column: head.chars().count() + 1,
            width: tail.chars().count().max(1),
            source_line: [head, tail].concat(),
        }
    }

    /// The place of a whole line, counted from 1.
    pub fn line(&self, line: u32) -> Place {
        let mut ends = memchr::memchr_iter(b'\n', self.body.as_bytes());
        let before = (line as usize).checked_sub(2).and_then(|skip| ends.nth(skip));
        self.place(before.map_or(0, |at| at + 1))
    }

    pub fn locate(&self, flaw: Flaw) -> Diagnostic {
        Diagnostic { place: Some(self.place(flaw.offset)), ..*flaw.diagnostic }
    }
}

pub(crate) fn newlines(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

/// Where the line after the one that holds this byte starts, or else the end of the text.
pub(crate) fn next_line(text: &str, offset: usize) -> usize {
    let rest = text.as_bytes().get(offset..).unwrap_or_default();
    memchr::memchr(b'\n', rest).map_or(text.len(), |at| offset + at + 1)
}

/// The user's text in backticks, cut to a length that suits a message.
pub fn quoted(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(60)];
    let more = if shown.len() < text.len() { "…" } else { "" };
    format!("`{}{more}`", shown.replace('\n', "\\n"))
}
