//! From text to formulas.

mod atom;
mod bound;
mod lexer;
mod macros;
mod operators;
mod parser;
mod spec;

use std::convert::Infallible;
use std::fmt;

pub(crate) use bound::UNITS;
pub(crate) use operators::is_reserved;
use rustc_hash::FxHashMap;
pub use spec::parse_spec;

use crate::{Error, Formula, Kind, Span};

/// What a formula leaves to its subject.
#[derive(Clone, Debug)]
pub struct Atom {
    /// As written, after `let` substitution. A line break or a comment in it becomes a space.
    pub text: String,
    /// Where it was written, or where the `let` that made it was used.
    pub span: Span,
}

impl Atom {
    /// Where these bytes of its text were written. An atom that a `let` has rewritten has no finer
    /// places than its whole.
    pub fn part(&self, bytes: Span) -> Span {
        let Self { text, span } = self;
        if text.len() == span.len() {
            span.start + bytes.start..span.start + bytes.end
        } else {
            span.clone()
        }
    }
}

impl fmt::Display for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// A table of operators.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// The whole language.
    Standard,
    /// The inside of an `ltl` block, grouped as by SPIN 6.5.2.
    Promela,
}

/// What the parser must know about a subject to find where its atoms end.
pub trait Vocabulary {
    /// Whether the subject declares this name, so that a one-letter name such as `A`, `R` or `X` is
    /// no operator.
    fn declares(&self, name: &str) -> bool;

    /// Asked only of a bracketed group with `->` and a later `:` at its top level: is it one
    /// expression, as Promela's `(a -> b : c)`? The text includes the brackets.
    fn is_conditional(&self, group: &str) -> bool;

    /// Whether this is an operator between the parts of an atom, which is either a word, as SMV's `mod`
    /// is, or one that a leading `!` must not reach over, as in `!a & b`.
    fn joins(&self, _operator: &str) -> bool {
        false
    }
}

impl Vocabulary for () {
    fn declares(&self, _: &str) -> bool {
        false
    }

    fn is_conditional(&self, _: &str) -> bool {
        false
    }
}

/// Reads one formula. Chains of `and` and of `or` become balanced trees, and no tree is more than
/// 250 deep, so that callers may recurse over it.
pub fn parse(
    text: &str,
    dialect: Dialect,
    vocabulary: &dyn Vocabulary,
) -> Result<Formula<Atom>, Error> {
    let tokens = lexer::tokens(text)?;
    parser::formula(text, &tokens, &(0..0), dialect, vocabulary)
}

impl Formula<Atom> {
    /// The formula with a number for each atom, and the text of each number. Equal texts share one.
    pub fn numbered(&self) -> (Formula<usize>, Vec<String>) {
        let (mut numbers, mut texts) = (FxHashMap::default(), Vec::new());
        let Ok(formula) = self.rewrite(&mut |formula| {
            let Kind::Atom(atom) = &formula.kind else { return Ok::<_, Infallible>(None) };
            let number = *numbers.entry(atom.text.clone()).or_insert_with(|| {
                texts.push(atom.text.clone());
                texts.len() - 1
            });
            Ok(Some(Kind::Atom(number)))
        });
        (formula, texts)
    }
}
