//! The tokens that the preprocessor and the parser share.

use smol_str::SmolStr;

use crate::sources::{OriginId, Span};

/// A word, number, literal or operator.
#[derive(Clone, Debug)]
pub struct Token {
    pub(crate) text: SmolStr,
    pub(crate) kind: Kind,
    pub(crate) gap: Gap,
    /// Set on a macro's name that was met within that macro. It is never expanded again.
    pub(crate) inert: bool,
    pub(crate) origin: OriginId,
}

/// The class of a [`Token`]. Keywords and operators are told apart by their text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    Number,
    Character,
    String,
    Operator,
    /// An unclosed quote or comment, or a character of no use. Harmless until it is parsed.
    Invalid,
    /// The end of the parser's input.
    End,
}

/// What separates a token from the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Gap {
    None,
    Space,
    /// A line break in the text as the C preprocessor would print it. It can end a statement.
    Line,
}

impl Token {
    pub(crate) fn new(kind: Kind, text: &str, gap: Gap, origin: OriginId) -> Self {
        Self { text: text.into(), kind, gap, inert: false, origin }
    }

    /// Its spelling, with the quotes of a literal.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where it stands.
    pub fn span(&self) -> Span {
        self.origin.into()
    }

    /// Whether white space comes before it.
    pub fn is_spaced(&self) -> bool {
        self.gap != Gap::None
    }

    pub(crate) fn is(&self, text: &str) -> bool {
        self.text() == text
    }

    /// How a message names it.
    pub(crate) fn describe(&self) -> String {
        let shown = &self.text[..self.text.floor_char_boundary(40)];
        match (self.kind, shown.chars().next()) {
            (_, None) => "the end of the file".to_owned(),
            (Kind::Invalid, Some('"' | '\'')) => "a quote that is never closed".to_owned(),
            (Kind::Invalid, Some(other)) => format!("the character U+{:04X}", u32::from(other)),
            _ if shown.len() < self.text.len() => format!("`{shown}…`"),
            _ => format!("`{shown}`"),
        }
    }

    /// What a copy counts towards [`EXPANDED_TOKENS`](crate::limits::EXPANDED_TOKENS).
    pub(crate) fn weight(&self) -> usize {
        1 + self.text.len() / 32
    }

    /// What stands between the quotes of a string or a character.
    pub(crate) fn unquoted(&self) -> &str {
        &self.text[1..self.text.len() - 1]
    }
}

/// The span of `tokens`, if there are any.
pub(crate) fn span_of(tokens: &[Token]) -> Option<Span> {
    Some(tokens.first()?.span().to(tokens.last()?.span()))
}

/// The text of `tokens` on one line.
pub(crate) fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.gap != Gap::None && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(token.text());
    }
    text
}

/// Decodes the simple escapes of C. Any other escaped character stands for itself.
pub(crate) fn unescape(text: &str) -> String {
    let mut decoded = String::with_capacity(text.len());
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        decoded.push(match character {
            '\\' => match characters.next().unwrap_or('\\') {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'f' => '\x0c',
                other => other,
            },
            other => other,
        });
    }
    decoded
}

/// How tightly an infix operator binds, which is the same in C and Promela. Higher is tighter.
pub(crate) fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "||" => 1,
        "&&" => 2,
        "|" => 3,
        "^" => 4,
        "&" => 5,
        "==" | "!=" => 6,
        "<" | "<=" | ">" | ">=" => 7,
        "<<" | ">>" => 8,
        "+" | "-" => 9,
        "*" | "/" | "%" => 10,
        _ => return None,
    })
}
