//! Splits text into lexemes. It never fails: what makes no sense is [`Kind::Invalid`].
//!
//! One lexer serves the preprocessor and Promela. Unlike C's, it splits `1..N` into three. Like
//! C's, it leaves `!!` and `??` in halves, which a macro can bring together.

use std::ops::Range;

use crate::token::Kind;

/// The operators of more than one character, longest first. SPIN reads `-->` as `->`.
const LONG_OPERATORS: [&str; 16] = [
    "...", "-->", "::", "->", "==", "!=", "<=", ">=", "&&", "||", "++", "--", "<<", ">>", "..",
    "##",
];

/// A token's place in the text, before it has a history.
pub(crate) struct Lexeme {
    pub kind: Kind,
    pub range: Range<usize>,
    /// Whether white space or a comment comes before it.
    pub spaced: bool,
}

/// The next lexeme at or after `position`, unless the line ends first. In either case `position`
/// moves past what was read, but never past the line's end. A comment does not end a line.
pub(crate) fn next_on_line(text: &str, position: &mut usize) -> Option<Lexeme> {
    let start = skip_blanks(text, *position);
    let spaced = start > *position;
    *position = start;
    let rest = &text[start..];
    let (kind, length) = match rest.as_bytes() {
        [] | [b'\n', ..] => return None,
        [b'/', b'*', ..] => (Kind::Invalid, rest.len()),
        [b'"', ..] => quoted(rest, Kind::String),
        [b'\'', ..] => quoted(rest, Kind::Character),
        [b'0'..=b'9', ..] => (Kind::Number, number_length(rest)),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => (Kind::Word, word_length(rest)),
        [first, ..] if first.is_ascii_punctuation() => {
            let long = LONG_OPERATORS.iter().find(|operator| rest.starts_with(**operator));
            (Kind::Operator, long.map_or(1, |operator| operator.len()))
        }
        _ => (Kind::Invalid, rest.ceil_char_boundary(1)),
    };
    *position += length;
    Some(Lexeme { kind, range: start..*position, spaced })
}

/// The next lexeme on this line or a later one, and whether it is the first of its line.
pub(crate) fn next(text: &str, position: &mut usize) -> Option<(Lexeme, bool)> {
    let mut first = *position == 0;
    loop {
        if let Some(mut lexeme) = next_on_line(text, position) {
            lexeme.spaced |= first;
            return Some((lexeme, first));
        }
        if *position == text.len() {
            return None;
        }
        *position += 1;
        first = true;
    }
}

/// Skips white space other than line ends, and comments that are closed.
fn skip_blanks(text: &str, mut position: usize) -> usize {
    loop {
        let rest = &text[position..];
        position += match rest.as_bytes() {
            [b' ' | b'\t' | b'\x0b' | b'\x0c' | b'\0', ..] => 1,
            [b'/', b'/', ..] => line_length(rest),
            [b'/', b'*', ..] => match rest[2..].find("*/") {
                Some(length) => length + 4,
                None => return position,
            },
            _ => return position,
        };
    }
}

fn line_length(text: &str) -> usize {
    text.find('\n').unwrap_or(text.len())
}

fn word_length(text: &str) -> usize {
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}

/// Letters belong to a number, as in `0x1f`, except the keywords that SPIN lets touch one.
fn number_length(text: &str) -> usize {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let length = word_length(text);
    if matches!(&text[digits..length], "fi" | "od" | "unless") { digits } else { length }
}

/// As in GCC, a quote that is not closed takes the rest of its line with it.
fn quoted(text: &str, kind: Kind) -> (Kind, usize) {
    let bytes = text.as_bytes();
    let mut escaped = false;
    for (index, &byte) in bytes.iter().enumerate().skip(1) {
        match byte {
            b'\n' => return (Kind::Invalid, index),
            _ if byte == bytes[0] && !escaped => return (kind, index + 1),
            _ => escaped = byte == b'\\' && !escaped,
        }
    }
    (Kind::Invalid, text.len())
}
