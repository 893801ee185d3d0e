//! Tells atoms from operators, and finds where an atom ends, without knowing its grammar.

use std::ops::Range;

use everyrun_core::nearest;

use super::lexer::{Class, spell};
use super::operators::{self, PREFIX_WORDS, Prefix};
use super::parser::Parser;
use super::{Atom, Dialect};
use crate::{Binary, Error, Formula, Kind};

impl Parser<'_> {
    /// The operators that the token at `at` stands for, where an operand is due. A word that could
    /// be either a name or an operator is judged by what follows it.
    pub fn prefixes(&self, at: usize) -> Option<Vec<Prefix>> {
        let (text, next) = (self.text(at), self.text(at + 1));
        let prefixes = operators::prefixes(text, self.dialect)?;
        let is_capitals = text.starts_with(char::is_uppercase);
        let has_operand = self.starts_operand(at + 1) || self.starts_bound(at + 1);
        let is_operator = if self.class(at) == Some(Class::Symbol) {
            text != "!" || !self.negates_part_of_an_atom(at)
        } else if self.is_name(text) {
            has_operand && next != "-" && !(is_capitals && self.dialect == Dialect::Standard)
        } else if is_capitals {
            has_operand || next == "[" && matches!(text, "A" | "E")
        } else {
            has_operand || next == "[" || !self.continues_atom(at + 1)
        };
        is_operator.then_some(prefixes)
    }

    pub fn is_name(&self, word: &str) -> bool {
        self.fixpoints.contains(&word) || self.vocabulary.declares(word)
    }

    fn starts_operand(&self, at: usize) -> bool {
        let text = self.text(at);
        let infix = |at| operators::infix(self.text(at), self.dialect);
        match (self.class(at), infix(at)) {
            (None, _) => false,
            (Some(Class::Symbol), _) => matches!(text, "(" | "!" | "[]" | "<>" | "-" | "~"),
            (_, None) => !self.vocabulary.joins(text),
            // `release` and `R` are good names, so they are operators only before an operand.
            (_, Some(operator)) if operator.is_temporal() => match self.class(at + 1) {
                None => true,
                Some(Class::Symbol) if self.text(at + 1) == "(" => text.len() > 1,
                Some(Class::Symbol) => !matches!(self.text(at + 1), "!" | "[]" | "<>"),
                Some(_) => infix(at + 1).is_some() && !self.is_name(self.text(at + 1)),
            },
            (_, Some(_)) => self.is_name(text),
        }
    }

    /// A word can act as one, unless it is the end of a name such as `data-in`.
    fn is_symbol(&self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(|it| {
            it.class == Class::Symbol || !it.gap.is_empty() && self.vocabulary.joins(it.text)
        })
    }

    /// Whether the token at `at`, after an operand, belongs to the same atom.
    fn continues_atom(&self, at: usize) -> bool {
        self.is_symbol(at)
            && !self.tokens[at].closes()
            && !matches!(self.text(at), "!" | "[]" | "<>" | "," | ";")
            && operators::infix(self.text(at), self.dialect).is_none()
    }

    /// In Promela, as in C, `!x == 1` compares `!x` with 1. In SMV, `!a & b` negates only `a`.
    fn negates_part_of_an_atom(&self, at: usize) -> bool {
        let start = (at..).find(|&it| self.text(it) != "!").unwrap_or(at);
        let is_looser = |at: usize| match self.dialect {
            Dialect::Standard => self.is_symbol(at) && self.vocabulary.joins(self.text(at)),
            Dialect::Promela => {
                self.class(at) == Some(Class::Symbol)
                    && !matches!(self.text(at), "(" | "[" | "." | "@" | ":" | "?")
            }
        };
        self.prefixes(start).is_none() && self.top_level(start..self.atom_end(start)).any(is_looser)
    }

    /// The tokens of `range` that are in none of its brackets, with the opening brackets.
    fn top_level(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let next = |&at: &usize| self.closers.get(at).map(|closer| closer + 1);
        std::iter::successors(Some(range.start), next).take_while(move |&at| at < range.end)
    }

    /// Whether the `(` at `at` is the start of an atom, and not a bracket around a formula.
    pub fn group_starts_atom(&self, at: usize) -> bool {
        let closer = self.closers[at];
        let mut inside = self.top_level(at + 1..closer).map(|it| self.text(it));
        self.continues_atom(closer + 1) && self.text(closer + 1) != "("
            || inside.any(|it| it == "->")
                && inside.any(|it| it == ":")
                && self.vocabulary.is_conditional(&spell(&self.tokens[at..=closer]))
    }

    /// Operands and symbols take turns in an atom, so a word after an operand is not part of it.
    fn atom_end(&self, start: usize) -> usize {
        let (mut at, mut wants_operand) = (start, true);
        while let Some(token) = self.tokens.get(at) {
            let is_operand = !self.is_symbol(at);
            let belongs =
                self.continues_atom(at) || wants_operand && (is_operand || token.text == "!");
            if !belongs {
                break;
            }
            if let Some(colon) = self.binder_end(at).filter(|_| token.text == "sum") {
                at = colon + 1;
            } else {
                wants_operand = !is_operand && !token.opens();
                at = self.closers[at] + 1;
            }
        }
        at
    }

    /// Reads an atom, a constant or a fixpoint's variable.
    pub fn atom(&mut self) -> Result<Formula<Atom>, Error> {
        let range = self.at..self.atom_end(self.at);
        let first = self.text(range.start);
        let is_connective =
            operators::infix(first, self.dialect).is_some_and(|it| !it.is_temporal());
        let is_stray =
            self.class(range.start) == Some(Class::Symbol) && !self.starts_operand(range.start);
        if range.is_empty() || is_stray || is_connective && !self.is_name(first) {
            return Err(self.expected("a formula"));
        }
        self.at = range.end;
        if self.class(range.end - 1) == Some(Class::Symbol) && !self.tokens[range.end - 1].closes()
        {
            return Err(self.expected("a value"));
        }
        self.refuse_operators_in(range.clone())?;
        let text = spell(&self.tokens[range.clone()]);
        let span = self.span(range);
        let kind = match text.as_str() {
            name if self.fixpoints.contains(&name) => Kind::Variable(text),
            "true" | "false" => Kind::Constant(text == "true"),
            _ => Kind::Atom(Atom { text, span: span.clone() }),
        };
        Ok(Formula { kind, span })
    }

    /// Catches `alwys (p)` and `p & F(q)`, which have the shape of an atom.
    fn refuse_operators_in(&self, range: Range<usize>) -> Result<(), Error> {
        let first = &self.tokens[range.start];
        if first.class == Class::Word
            && self
                .tokens
                .get(range.start + 1)
                .is_some_and(|it| it.text == "(" && !it.gap.is_empty())
            && !self.is_name(first.text)
            && let Some(word) = nearest(first.text, PREFIX_WORDS).filter(|&it| it != first.text)
        {
            return Err(Error::new(&first.span, format!("`{}` is not an operator", first.text))
                .with_help(format!("did you mean `{word}`? If not, put the `(` right after it")));
        }
        let is_value = |at| self.class(at).is_some_and(|it| it != Class::Symbol);
        for at in range.start + 1..range.end {
            let text = self.text(at);
            let is_prefix = operators::prefixes(text, self.dialect).is_some()
                && !matches!(text, "!" | "not")
                && !matches!(self.text(at - 1), "." | "@" | ":")
                && (self.text(at + 1) == "(" || is_value(at + 1) && self.starts_operand(at + 1));
            let is_infix = operators::infix(text, self.dialect).is_some_and(Binary::is_temporal)
                && (is_value(at - 1) || self.tokens[at - 1].closes())
                && self.starts_operand(at + 1);
            if (is_prefix || is_infix) && !self.is_name(text) {
                let message = format!("`{text}` cannot be inside an expression");
                return Err(Error::new(&self.tokens[at].span, message)
                    .with_help("join formulas with `&&` and `||`, not with `&`, `|` or `==`"));
            }
        }
        Ok(())
    }
}
