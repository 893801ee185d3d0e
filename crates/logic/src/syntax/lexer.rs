//! Tokens, of formulas and of every subject's atoms alike.

use crate::{Error, Span};

const MAX_BYTES: usize = 1 << 20;

/// Only these matter as wholes. Other symbols are single characters, which an atom joins again.
const SYMBOLS: [&str; 10] = ["<->", "->", "<>", "[]", "&&", "||", "!=", "==", "<=", ">="];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    Number,
    Quoted,
    Symbol,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    /// The blanks before it.
    pub gap: &'a str,
    pub span: Span,
    /// The outermost use of a `let` that produced it, or else its span.
    pub site: Span,
}

impl Token<'_> {
    pub fn opens(&self) -> bool {
        matches!(self.text, "(" | "[" | "{")
    }

    pub fn closes(&self) -> bool {
        matches!(self.text, ")" | "]" | "}")
    }
}

pub fn tokens(text: &str) -> Result<Vec<Token<'_>>, Error> {
    if text.len() > MAX_BYTES {
        return Err(Error::new(&(0..0), "the text is over the limit of 1 MiB"));
    }
    let mut tokens = Vec::new();
    let mut end = text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len();
    loop {
        let rest = skip_blanks(&text[end..]);
        let start = text.len() - rest.len();
        let Some(first) = rest.chars().next() else { return Ok(tokens) };
        let (class, length) = match first {
            '0'..='9' => (Class::Number, number(rest)),
            '"' | '\'' => {
                let unclosed = || Error::new(&(start..start + 1), "this quote is never closed");
                (Class::Quoted, quoted(rest, first).ok_or_else(unclosed)?)
            }
            _ if is_in_word(first) => (Class::Word, word(rest)),
            _ if first.is_ascii_punctuation() => {
                let symbol = SYMBOLS.iter().find(|&symbol| rest.starts_with(symbol));
                (Class::Symbol, symbol.map_or(1, |symbol| symbol.len()))
            }
            _ => {
                let span = start..start + first.len_utf8();
                return Err(Error::new(&span, format!("unexpected character {first:?}"))
                    .with_help("operators are words such as `always`, or ASCII such as `->`"));
            }
        };
        let gap = Some(&text[end..start]).filter(|gap| gap.bytes().all(|it| it == b' '));
        end = start + length;
        let (span, site) = (start..end, start..end);
        tokens.push(Token { class, text: &rest[..length], gap: gap.unwrap_or(" "), span, site });
    }
}

fn skip_blanks(mut text: &str) -> &str {
    while let Some(comment) = text.trim_start().strip_prefix('#') {
        text = comment.trim_start_matches(|it| it != '\n');
    }
    text.trim_start()
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn word(text: &str) -> usize {
    text.find(|it| !is_in_word(it)).unwrap_or(text.len())
}

/// A number takes its fraction and its unit with it.
fn number(text: &str) -> usize {
    let whole = word(text);
    match text.as_bytes()[whole..] {
        [b'.', b'0'..=b'9', ..] => whole + 1 + word(&text[whole + 1..]),
        // Verilog's `4'd3`.
        [b'\'', b'a'..=b'z' | b'A'..=b'Z', ..] => whole + 1 + word(&text[whole + 1..]),
        _ => whole,
    }
}

fn quoted(text: &str, quote: char) -> Option<usize> {
    let mut is_escaped = false;
    for (at, character) in text.char_indices().skip(1).take_while(|&(_, it)| it != '\n') {
        if character == quote && !is_escaped {
            return Some(at + 1);
        }
        is_escaped = character == '\\' && !is_escaped;
    }
    None
}

/// For each token, the index of the bracket that closes it, or its own if it opens nothing.
pub fn closers(tokens: &[Token]) -> Result<Vec<usize>, Error> {
    let mut closers: Vec<_> = (0..tokens.len()).collect();
    let mut open = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if token.opens() {
            open.push(index);
        } else if token.closes() {
            let Some(opener) = open.pop() else {
                return Err(Error::new(
                    &token.span,
                    format!("this `{}` closes nothing", token.text),
                ));
            };
            let pair = (tokens[opener].text, token.text);
            if !matches!(pair, ("(", ")") | ("[", "]") | ("{", "}")) {
                let message = format!("`{}` is closed by `{}`", pair.0, pair.1);
                return Err(Error::new(&token.span, message));
            }
            closers[opener] = index;
        }
    }
    match open.pop().map(|opener| &tokens[opener]) {
        Some(token) => {
            Err(Error::new(&token.span, format!("this `{}` is never closed", token.text)))
        }
        None => Ok(closers),
    }
}

/// The tokens as text, with their own spacing.
pub fn spell(tokens: &[Token]) -> String {
    tokens.iter().flat_map(|token| [token.gap, token.text]).skip(1).collect()
}
