//! Tokens, and the values of literals.

use everyrun_circuit::words::Sign;
use everyrun_logic::{Error, Span};
use num_bigint::BigUint;

use super::Kind;
use crate::{Result, limits};

/// Where the text is from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    File,
    /// An atom may also spell operators as the property language does.
    Atom,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Word,
    Number,
    Symbol,
    End,
}

#[derive(Clone)]
pub struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub span: Span,
}

/// Each comes before those that it starts with.
const SYMBOLS: [&str; 32] = [
    "<<<", ">>>", "<->", "<<", ">>", "<=", ">=", "!=", "->", ":=", "::", "..", "(", ")", "[", "]",
    "{", "}", "+", "-", "*", "/", "=", "<", ">", ".", "|", "&", "!", "?", ",", ":",
];
const ALIASES: [(&str, &str); 4] = [("==", "="), ("&&", "&"), ("||", "|"), ("%", "mod")];

/// The tokens of `text`, and one for its end.
pub fn tokens(text: &str, base: usize, dialect: Dialect) -> Result<Vec<Token<'_>>> {
    let (mut tokens, mut rest) = (Vec::<Token>::new(), text.trim_start_matches('\u{feff}'));
    loop {
        rest = rest.trim_start();
        let start = base + text.len() - rest.len();
        let unclosed = |what| Error::new(&(start..start + 1), format!("this {what} is not closed"));
        let alias = ALIASES.iter().find(|it| dialect == Dialect::Atom && rest.starts_with(it.0));
        let (class, length) = match rest.chars().next() {
            None => {
                let end = tokens.last().map_or(base, |it| it.span.end);
                tokens.push(Token { class: Class::End, text: "", span: end..end });
                return Ok(tokens);
            }
            Some('-') if rest.starts_with("--") => {
                rest = rest.trim_start_matches(|it| !matches!(it, '\n' | '\r'));
                continue;
            }
            Some('/') if rest.starts_with("/--") => {
                let unclosed = || unclosed("comment").with_help("end it with `--/`");
                rest = rest[3..].split_once("--/").ok_or_else(unclosed)?.1;
                continue;
            }
            Some('"') => {
                let unclosed = || unclosed("name").with_help("end it with `\"`");
                (Class::Word, rest[1..].find('"').ok_or_else(unclosed)? + 2)
            }
            Some('A'..='Z' | 'a'..='z' | '_') => (Class::Word, name_length(rest)),
            Some('0'..='9') => (Class::Number, number_length(rest)),
            Some(';') => (Class::Symbol, 1),
            Some(other) => {
                let symbol = || SYMBOLS.iter().copied().find(|it| rest.starts_with(it));
                let symbol = alias.map(|it| it.0).or_else(symbol);
                (Class::Symbol, symbol.ok_or_else(|| stray(other, start))?.len())
            }
        };
        let text = alias.map_or(&rest[..length], |it| it.1);
        tokens.push(Token { class, text, span: start..start + length });
        rest = &rest[length..];
    }
}

/// A hyphen is part of a name, so `x-1` is one. That of `->` is not.
fn name_length(text: &str) -> usize {
    let is_part = |it: char| it.is_ascii_alphanumeric() || matches!(it, '_' | '$' | '#' | '-');
    let length = text.find(|it| !is_part(it)).unwrap_or(text.len());
    length - usize::from(text[length - 1..].starts_with("->"))
}

/// Takes in a fraction too, so that it can be refused as one.
fn number_length(text: &str) -> usize {
    let is_part = |it: char| it.is_ascii_alphanumeric() || it == '_';
    let mut digits = text.find(|it: char| !it.is_ascii_digit()).unwrap_or(text.len());
    if let [b'.', b'0'..=b'9', ..] = text.as_bytes()[digits..] {
        digits += 1;
    }
    text[digits..].find(|it| !is_part(it)).map_or(text.len(), |it| digits + it)
}

fn stray(character: char, at: usize) -> Error {
    let span = at..at + character.len_utf8();
    match character {
        '#' => Error::new(&span, "preprocessor lines are not supported")
            .with_help("run `cpp -P` on the file first, or start a comment with `--`"),
        '%' => Error::new(&span, "SMV has no `%`").with_help("write `mod`"),
        _ => Error::new(&span, format!("`{}` has no meaning in SMV", character.escape_debug()))
            .with_help("remove it, or start a comment with `--`"),
    }
}

/// The value of a token of [`Class::Number`].
pub fn literal(Token { text, span, .. }: &Token) -> Result<Kind> {
    if text.bytes().all(|it| it.is_ascii_digit()) {
        let value = text.parse().ok().filter(|&it| it <= limits::MAGNITUDE);
        let too_large = || Error::new(span, "this number is over 2^64").with_help("use a word");
        value.map(Kind::Integer).ok_or_else(too_large)
    } else if text.contains('.') {
        Err(Error::new(span, "real numbers are not supported").with_help("scale to integers"))
    } else {
        word(text).map_err(|why| {
            Error::new(span, format!("`{text}` {why}"))
                .with_help("a word is written like `0ud8_200`, `0sb4_0101` or `0h_ff`")
        })
    }
}

fn word(text: &str) -> Result<Kind, String> {
    let malformed = || "is not a number".to_owned();
    let (head, digits) =
        text.strip_prefix('0').and_then(|it| it.split_once('_')).ok_or_else(malformed)?;
    let sign = if head.starts_with('s') { Sign::Signed } else { Sign::Unsigned };
    let head = head.strip_prefix(['s', 'u']).unwrap_or(head);
    let (base, width) = head.split_at_checked(1).ok_or_else(malformed)?;
    let radix: u32 = match base {
        "b" | "B" => 2,
        "o" | "O" => 8,
        "d" | "D" => 10,
        "h" | "H" => 16,
        _ => return Err(malformed()),
    };
    let digits = digits.replace('_', "");
    let width = match width {
        "" if radix == 10 => return Err("needs a width".into()),
        "" => digits.len() * radix.ilog2() as usize,
        _ => width.parse().map_err(|_| malformed())?,
    };
    if !(1..=limits::WIDTH).contains(&width) || digits.len() > limits::WIDTH {
        return Err(format!("does not have from 1 to {} bits", limits::WIDTH));
    }
    let value = BigUint::parse_bytes(digits.as_bytes(), radix).ok_or_else(malformed)?;
    // The least signed number is written as the negation of one past the greatest.
    let is_past_signed = sign == Sign::Signed && value > BigUint::from(1_u8) << (width - 1);
    if value.bits() > width as u64 || radix == 10 && is_past_signed {
        return Err(format!("does not fit in {width} bits"));
    }
    Ok(Kind::Word((0..width as u64).map(|bit| value.bit(bit)).collect(), sign))
}
