//! The cursor that both halves of the grammar move.

use everyrun_logic::{Error, Span};

use super::lexer::{self, Class, Dialect, Token};
use super::{Expr, Kind, Name, Node};
use crate::{Result, limits};

/// The words that start a part of a file.
pub const SECTIONS: [&str; 21] = [
    "MODULE",
    "VAR",
    "IVAR",
    "FROZENVAR",
    "DEFINE",
    "MDEFINE",
    "CONSTANTS",
    "ASSIGN",
    "INIT",
    "INVAR",
    "TRANS",
    "FAIRNESS",
    "JUSTICE",
    "COMPASSION",
    "SPEC",
    "CTLSPEC",
    "LTLSPEC",
    "INVARSPEC",
    "PSLSPEC",
    "COMPUTE",
    "ISA",
];

/// NuSMV reserves more, such as the names of functions. Those cannot be misread as names.
const RESERVED: [&str; 41] = [
    "TRUE", "FALSE", "case", "esac", "next", "init", "self", "mod", "union", "in", "xor", "xnor",
    "process", "array", "of", "boolean", "NAME", "EX", "AX", "EF", "AF", "EG", "AG", "E", "A", "F",
    "G", "X", "O", "H", "Y", "Z", "U", "S", "V", "T", "BU", "EBF", "ABF", "EBG", "ABG",
];

pub struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    pub at: usize,
    depth: usize,
    /// Whether a `U` belongs to an enclosing `A[…]` or `E[…]`.
    pub awaits_until: bool,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, base: usize, dialect: Dialect) -> Result<Self> {
        let tokens = lexer::tokens(text, base, dialect)?;
        Ok(Self { tokens, at: 0, depth: 0, awaits_until: false })
    }

    pub fn peek(&self, ahead: usize) -> &Token<'a> {
        &self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    pub fn text(&self) -> &'a str {
        self.peek(0).text
    }

    pub fn is_done(&self) -> bool {
        self.peek(0).class == Class::End
    }

    pub fn ends_section(&self) -> bool {
        self.is_done() || SECTIONS.contains(&self.text())
    }

    pub fn is_at_name(&self) -> bool {
        self.peek(0).class == Class::Word
            && !self.ends_section()
            && !RESERVED.contains(&self.text())
    }

    pub fn take(&mut self) -> Token<'a> {
        let token = self.peek(0).clone();
        self.at += usize::from(!self.is_done());
        token
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_there = self.text() == text;
        self.at += usize::from(is_there);
        is_there
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn expected(&self, what: &str) -> Error {
        let Token { text, span, class } = self.peek(0);
        let before = self.at.checked_sub(1).map_or("", |it| self.tokens[it].text);
        let found = if *class == Class::End { "the end".into() } else { format!("`{text}`") };
        let help = match (before, *text) {
            ("=", "=") | ("&", "&") | ("|", "|") => format!("SMV writes a single `{text}`"),
            _ if RESERVED.contains(text) && what.starts_with("a ") => {
                format!("`{text}` is a reserved word, so it cannot be a name")
            }
            ("", _) => format!("start with {what}"),
            _ => format!("put {what} after `{before}`"),
        };
        Error::new(span, format!("expected {what}, found {found}")).with_help(help)
    }

    pub fn name(&mut self) -> Result<Name> {
        if !self.is_at_name() {
            return Err(self.expected("a name"));
        }
        let Token { text, span, .. } = self.take();
        Ok(Name { text: text.to_owned(), span })
    }

    /// Items with commas between them, and then `closer`.
    pub fn list<T>(&mut self, closer: &str, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        self.expect(closer).map(|()| items)
    }

    /// From the token at `start` to the last that was taken.
    pub fn span_from(&self, start: usize) -> Span {
        self.tokens[start].span.start..self.tokens[self.at - 1].span.end
    }

    /// Those tokens on one line, without comments.
    pub fn text_from(&self, start: usize) -> String {
        let mut text = self.tokens[start].text.to_owned();
        for pair in self.tokens[start..self.at].windows(2) {
            text.extend([
                if pair[0].span.end < pair[1].span.start { " " } else { "" },
                pair[1].text,
            ]);
        }
        text
    }

    /// A node for those tokens.
    pub fn node(&self, start: usize, kind: Kind, operands: Vec<Expr>) -> Result<Expr> {
        let node = Node::new(kind, operands, self.span_from(start));
        if node.height > limits::NESTING { Err(self.too_deep()) } else { Ok(node) }
    }

    /// Runs `parse` one level further in.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth > limits::NESTING {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    fn too_deep(&self) -> Error {
        let message = format!("this is nested more than {} deep", limits::NESTING);
        Error::new(&self.peek(0).span, message).with_help("name a part of it with DEFINE")
    }
}
