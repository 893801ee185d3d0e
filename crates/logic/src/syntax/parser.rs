//! Operator-precedence parsing of tokens.

use std::ops::Range;

use everyrun_core::nearest;

use super::lexer::{self, Class, Token};
use super::operators::{self, INFIX_WORDS, PREFIX_WORDS, Prefix};
use super::{Atom, Dialect, Vocabulary};
use crate::{Binary, Error, Fixpoint, Formula, Kind, Quantifier, Span, Unary};

const MAX_HEIGHT: usize = 250;
/// Of brackets and operators together. Enough to read back any tree in its fully bracketed form.
const MAX_NESTING: usize = 2 * MAX_HEIGHT;

pub struct Parser<'a> {
    source: &'a str,
    pub tokens: &'a [Token<'a>],
    pub closers: Vec<usize>,
    pub dialect: Dialect,
    pub vocabulary: &'a dyn Vocabulary,
    /// The next token.
    pub at: usize,
    /// The variables of the enclosing fixpoints.
    pub fixpoints: Vec<&'a str>,
    nesting: usize,
}

struct Tree {
    formula: Box<Formula<Atom>>,
    /// Its span, with any brackets around it.
    extent: Span,
    height: usize,
}

/// A binary operator that waits for its last operand.
struct Pending {
    operator: Binary,
    level: u8,
    /// Its token.
    written: usize,
    operands: Vec<Tree>,
}

/// Parses all of `tokens`. If there are none, the error points at `heading`.
pub fn formula(
    source: &str,
    tokens: &[Token],
    heading: &Span,
    dialect: Dialect,
    vocabulary: &dyn Vocabulary,
) -> Result<Formula<Atom>, Error> {
    let Some(last) = tokens.iter().rposition(|token| token.text != ";") else {
        return Err(Error::new(heading, "the formula is empty")
            .with_help("write one such as `always (request -> eventually reply)`"));
    };
    let tokens = &tokens[..=last];
    let closers = lexer::closers(tokens)?;
    let fixpoints = Vec::new();
    let mut parser =
        Parser { source, tokens, closers, dialect, vocabulary, at: 0, fixpoints, nesting: 0 };
    Ok(*parser.up_to(tokens.len())?.formula)
}

impl<'a> Parser<'a> {
    /// Empty past the end.
    pub fn text(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| token.text)
    }

    pub fn class(&self, at: usize) -> Option<Class> {
        self.tokens.get(at).map(|token| token.class)
    }

    /// Where some tokens were written, or, if a `let` pieced them together, where it was used.
    pub fn span(&self, range: Range<usize>) -> Span {
        let tokens = &self.tokens[range];
        let (first, last) = (&tokens[0], &tokens[tokens.len() - 1]);
        let is_in_one_piece = tokens
            .windows(2)
            .all(|pair| self.source.get(pair[0].span.end..pair[1].span.start) == Some(pair[1].gap));
        if is_in_one_piece {
            first.span.start..last.span.end
        } else {
            first.site.start..last.site.end
        }
    }

    pub fn expected(&self, what: &str) -> Error {
        match self.tokens.get(self.at) {
            Some(token) => {
                Error::new(&token.span, format!("expected {what}, found `{}`", token.text))
            }
            None => {
                let last = &self.tokens[self.tokens.len() - 1];
                Error::new(&last.span, format!("expected {what} after `{}`", last.text))
            }
        }
    }

    /// A formula that must end just before the token `end`.
    fn up_to(&mut self, end: usize) -> Result<Tree, Error> {
        let tree = self.binary()?;
        if self.at == end { Ok(tree) } else { Err(self.missing_operator()) }
    }

    fn missing_operator(&self) -> Error {
        let (before, found) = (&self.tokens[self.at - 1], self.text(self.at));
        let mut error = self.expected("an operator");
        let is_known = |word| operators::prefixes(word, self.dialect).is_some();
        let is_foreign = operators::prefixes(before.text, Dialect::Standard).is_some()
            || operators::infix(found, Dialect::Standard).is_some();
        let help = if is_known(before.text) && self.is_name(before.text) {
            format!("`{}` is a name here; spell the operator another way", before.text)
        } else if self.dialect == Dialect::Promela && is_foreign {
            "an `ltl` block has only SPIN's operators; `-f` and `--spec` take them all".to_owned()
        } else if let Some(word) = nearest(before.text, PREFIX_WORDS) {
            error.span = before.span.clone();
            if word == before.text {
                error.message = format!("`{word}` is incomplete");
                "write it as in `forall x, y: formula`".to_owned()
            } else {
                error.message = format!("`{}` is not an operator", before.text);
                format!("did you mean `{word}`?")
            }
        } else if let Some(word) = nearest(found, INFIX_WORDS) {
            format!("did you mean `{word}`?")
        } else if found == "within" || before.text == "within" {
            "a bound is a number after its operator, as in `eventually within 5s p`".to_owned()
        } else {
            "join two formulas with an operator such as `and`, `implies` or `until`".to_owned()
        };
        error.with_help(help)
    }

    fn infix(&self) -> Option<(Binary, u8)> {
        let operator = operators::infix(self.text(self.at), self.dialect)?;
        Some((operator, operators::level(operator, self.dialect)))
    }

    /// The longest formula that starts here. Only brackets and prefixes recurse, and their frames are
    /// kept small, so that an unoptimised build reaches the limits on an ordinary thread.
    fn binary(&mut self) -> Result<Tree, Error> {
        let mut stack = Vec::new();
        loop {
            let operand = self.unary()?;
            if let Some(whole) = self.shift(&mut stack, operand)? {
                return Ok(whole);
            }
        }
    }

    /// Completes the operators that `operand` ends, and reads the next, or else gives the result.
    fn shift(
        &mut self,
        stack: &mut Vec<Pending>,
        mut operand: Tree,
    ) -> Result<Option<Tree>, Error> {
        let next = self.infix();
        let level = next.map(|(_, level)| level);
        while let Some(mut top) = stack.pop_if(|top| Some(top.level) >= level) {
            top.operands.push(operand);
            if Some(top.level) == level {
                if matches!(top.operator, Binary::And | Binary::Or) {
                    self.at += 1;
                    stack.push(top);
                    return Ok(None);
                }
                if !operators::chains(top.operator, self.dialect) {
                    return Err(self.ambiguous_chain(top.written));
                }
            }
            operand = balanced(top.operator, top.operands)?;
        }
        let Some((operator, level)) = next else { return Ok(Some(operand)) };
        let written = self.at;
        self.at += 1;
        let operator = match operator {
            _ if !self.starts_bound(self.at) => operator,
            Binary::Until(_) => Binary::Until(Some(self.bound()?)),
            Binary::Since(_) => Binary::Since(Some(self.bound()?)),
            _ => return Err(self.takes_no_bound()),
        };
        stack.push(Pending { operator, level, written, operands: vec![operand] });
        Ok(None)
    }

    fn ambiguous_chain(&self, written: usize) -> Error {
        let (one, two) = (self.text(written), self.text(self.at));
        Error::new(&self.tokens[self.at].span, format!("`{two}` after `{one}` needs brackets"))
            .with_help(format!("write `(a {one} b) {two} c` or `a {one} (b {two} c)`"))
    }

    fn takes_no_bound(&self) -> Error {
        let operator = &self.tokens[self.at - 1];
        Error::new(&operator.span, format!("`{}` takes no bound", operator.text))
            .with_help("`always`, `eventually`, `until`, `historically`, `once` and `since` do")
    }

    fn unary(&mut self) -> Result<Tree, Error> {
        if self.nesting == MAX_NESTING {
            return Err(too_deep(&self.tokens[self.at - 1].span));
        }
        self.nesting += 1;
        let tree =
            if let Some(colon) = self.binder_end(self.at).filter(|_| self.text(self.at) != "sum") {
                self.binder(colon)
            } else if let Some(prefixes) = self.prefixes(self.at) {
                self.prefixed(prefixes)
            } else if self.text(self.at) == "(" && !self.group_starts_atom(self.at) {
                self.group()
            } else {
                self.atom().and_then(|formula| Tree::new(formula, 1))
            };
        self.nesting -= 1;
        tree
    }

    fn group(&mut self) -> Result<Tree, Error> {
        let start = self.at;
        self.at += 1;
        let mut tree = self.up_to(self.closers[start])?;
        self.at += 1;
        tree.extent = self.span(start..self.at);
        Ok(tree)
    }

    fn prefixed(&mut self, mut prefixes: Vec<Prefix>) -> Result<Tree, Error> {
        let start = self.at;
        self.at += 1;
        if self.starts_bound(self.at) {
            let Some(Prefix::Unary(
                Unary::Always(bound)
                | Unary::Eventually(bound)
                | Unary::Historically(bound)
                | Unary::Once(bound),
            )) = prefixes.last_mut()
            else {
                return Err(self.takes_no_bound());
            };
            *bound = Some(self.bound()?);
        }
        let is_ctl = matches!(prefixes[..], [Prefix::Paths(_)]) && self.text(self.at) == "[";
        let mut tree = if is_ctl { self.group()? } else { self.unary()? };
        let span = self.extent(start);
        for prefix in prefixes.into_iter().rev() {
            tree = tree.wrap(&span, |operand| match prefix {
                Prefix::Unary(operator) => Kind::Unary(operator, operand),
                Prefix::Paths(paths) => Kind::Paths(paths, operand),
            })?;
        }
        Ok(tree)
    }

    /// From the token `start` to the last one read.
    fn extent(&self, start: usize) -> Span {
        self.tokens[start].site.start..self.tokens[self.at - 1].site.end
    }

    /// The colon of a `forall x, y:` or the like that starts at `at`.
    pub fn binder_end(&self, at: usize) -> Option<usize> {
        binder_end(self.tokens, at).filter(|_| self.dialect == Dialect::Standard)
    }

    fn binder(&mut self, colon: usize) -> Result<Tree, Error> {
        let (start, keyword) = (self.at, self.text(self.at));
        let names: Vec<_> = (start + 1..colon).step_by(2).map(|at| self.text(at)).collect();
        let outer = self.fixpoints.len();
        let is_fixpoint = matches!(keyword, "mu" | "nu");
        if is_fixpoint {
            if names.len() > 1 {
                let message = format!("`{keyword}` binds one variable");
                return Err(Error::new(&self.span(start..colon), message));
            }
            self.fixpoints.push(names[0]);
        }
        self.at = colon + 1;
        let mut tree = self.binary()?;
        self.fixpoints.truncate(outer);
        if is_fixpoint {
            require_monotone(&tree.formula, names[0], Some(true))?;
        }
        for name in names.into_iter().rev().map(str::to_owned) {
            tree = tree.wrap(&self.extent(start), |body| match keyword {
                "mu" => Kind::Fixpoint(Fixpoint::Least, name, body),
                "nu" => Kind::Fixpoint(Fixpoint::Greatest, name, body),
                "forall" => Kind::Data(Quantifier::Forall, name, body),
                _ => Kind::Data(Quantifier::Exists, name, body),
            })?;
        }
        Ok(tree)
    }
}

/// The colon of a `forall x, y:` or the like that starts at `at`. A `sum` is part of an atom.
pub fn binder_end(tokens: &[Token], mut at: usize) -> Option<usize> {
    if !matches!(tokens.get(at)?.text, "forall" | "exists" | "mu" | "nu" | "sum") {
        return None;
    }
    while tokens.get(at + 1)?.class == Class::Word {
        at += 2;
        match tokens.get(at)?.text {
            ":" => return Some(at),
            "," => {}
            _ => break,
        }
    }
    None
}

impl Tree {
    fn new(formula: Formula<Atom>, height: usize) -> Result<Self, Error> {
        if height > MAX_HEIGHT {
            Err(too_deep(&formula.span))
        } else {
            Ok(Self { extent: formula.span.clone(), formula: Box::new(formula), height })
        }
    }

    fn join(self, operator: Binary, right: Self) -> Result<Self, Error> {
        let span = self.extent.start.min(right.extent.start)..self.extent.end.max(right.extent.end);
        Self::new(
            Formula { span, ..self.formula.binary(operator, *right.formula) },
            self.height.max(right.height) + 1,
        )
    }

    fn wrap(
        self,
        span: &Span,
        kind: impl FnOnce(Box<Formula<Atom>>) -> Kind<Atom>,
    ) -> Result<Self, Error> {
        Self::new(Formula { kind: kind(self.formula), span: span.clone() }, self.height + 1)
    }
}

fn balanced(operator: Binary, mut operands: Vec<Tree>) -> Result<Tree, Error> {
    if operands.len() == 1 {
        return Ok(operands.remove(0));
    }
    let right = operands.split_off(operands.len().div_ceil(2));
    balanced(operator, operands)?.join(operator, balanced(operator, right)?)
}

fn too_deep(span: &Span) -> Error {
    Error::new(span, format!("the formula is nested more than {MAX_HEIGHT} deep"))
        .with_help("split it into several properties")
}

/// A fixpoint exists if its variable occurs only positively. `sign` is `None` under an `iff`.
fn require_monotone(formula: &Formula<Atom>, name: &str, sign: Option<bool>) -> Result<(), Error> {
    let negated = sign.map(|sign| !sign);
    match &formula.kind {
        Kind::Variable(it) if it == name && sign != Some(true) => {
            let place = if sign.is_some() { "an odd number of negations" } else { "`iff`" };
            Err(Error::new(&formula.span, format!("`{name}` is under {place}")).with_help(
                "the fixpoint may then not exist; the left of `implies` counts as negated",
            ))
        }
        Kind::Fixpoint(_, inner, _) if inner == name => Ok(()),
        Kind::Unary(Unary::Not, only) => require_monotone(only, name, negated),
        Kind::Binary(Binary::Implies, left, right) => {
            require_monotone(left, name, negated)?;
            require_monotone(right, name, sign)
        }
        Kind::Binary(Binary::Iff, ..) => {
            formula.operands().try_for_each(|it| require_monotone(it, name, None))
        }
        _ => formula.operands().try_for_each(|it| require_monotone(it, name, sign)),
    }
}
