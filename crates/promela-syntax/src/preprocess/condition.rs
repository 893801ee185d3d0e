//! Evaluates the condition of `#if` and `#elif` (C99 6.10.1).

use super::{Malformed, Preprocessor};
use crate::limits;
use crate::problems::Fatal;
use crate::sources::Span;
use crate::token::{Kind, Token, precedence, unescape};

const HELP: &str = "a condition is a C expression over integers, macros and `defined(NAME)`";

impl Preprocessor<'_> {
    pub(super) fn condition(
        &mut self,
        directive: Span,
        operands: &[Token],
    ) -> Result<Result<bool, Malformed>, Fatal> {
        let tokens = self.within_list(operands, directive, Self::expand_condition)?;
        let end = tokens.last().map_or(directive, Token::span);
        let mut evaluator = Evaluator { tokens: &tokens, end, depth: 0 };
        Ok(evaluator.conditional(true).and_then(|value| match evaluator.tokens {
            [] => Ok(value.is_true()),
            _ => Err(evaluator.expected("an operator")),
        }))
    }

    /// Expands macros, and replaces each well-formed use of `defined` by its value.
    fn expand_condition(&mut self) -> Result<Vec<Token>, Fatal> {
        let mut tokens = Vec::new();
        while let Some(mut token) = self.next_expanded()? {
            if token.is("defined") {
                let mut name = self.next_unexpanded()?;
                if name.as_ref().is_some_and(|open| open.is("(")) {
                    let inner = self.next_unexpanded()?;
                    name = self.next_unexpanded()?.filter(|close| close.is(")")).and(inner);
                }
                if let Some(name) = name.filter(|name| name.kind == Kind::Word) {
                    let value = if self.is_defined(name.text()) { "1" } else { "0" };
                    token = Token::new(Kind::Number, value, token.gap, token.origin);
                }
            }
            tokens.push(token);
        }
        Ok(tokens)
    }
}

/// An `intmax_t` or a `uintmax_t`.
#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    unsigned: bool,
}

impl Value {
    fn is_true(self) -> bool {
        self.bits != 0
    }

    fn number(self) -> i128 {
        if self.unsigned { self.bits.into() } else { self.bits.cast_signed().into() }
    }

    /// The result of an infix operator, unless it divides by zero.
    fn apply(self, operator: &str, right: Self) -> Option<Self> {
        if matches!(operator, "<<" | ">>") {
            let count = right.number().unsigned_abs().min(64);
            let leftwards = (operator == "<<") == (right.number() >= 0);
            let shifted = if leftwards { self.number() << count } else { self.number() >> count };
            return Some(Self { bits: shifted as u64, ..self });
        }
        let unsigned = self.unsigned || right.unsigned;
        let [a, b] = [self, right].map(|value| Self { unsigned, ..value }.number());
        let integer = |number: i128| Self { bits: number as u64, unsigned };
        Some(match operator {
            "+" => integer(a + b),
            "-" => integer(a - b),
            "*" => integer(a.wrapping_mul(b)),
            "/" => integer(a.checked_div(b)?),
            "%" => integer(a.checked_rem(b)?),
            "&" => integer(a & b),
            "|" => integer(a | b),
            "^" => integer(a ^ b),
            "==" => (a == b).into(),
            "!=" => (a != b).into(),
            "<" => (a < b).into(),
            "<=" => (a <= b).into(),
            ">" => (a > b).into(),
            ">=" => (a >= b).into(),
            "&&" => (a != 0 && b != 0).into(),
            "||" => (a != 0 || b != 0).into(),
            _ => unreachable!("only infix operators have a precedence"),
        })
    }

    fn parse(literal: &str) -> Option<Self> {
        let literal = literal.to_ascii_lowercase();
        let digits = literal.trim_end_matches(['u', 'l']);
        let (digits, radix) = match digits.as_bytes() {
            [b'0', b'x', ..] => (&digits[2..], 16),
            [b'0', b'b', ..] => (&digits[2..], 2),
            [b'0', ..] => (digits, 8),
            _ => (digits, 10),
        };
        let bits = u64::from_str_radix(digits, radix).ok()?;
        Some(Self { bits, unsigned: literal.contains('u') || bits.cast_signed() < 0 })
    }

    fn parse_character(contents: &str) -> Option<Self> {
        let bits = match contents.as_bytes() {
            [b'\\', b'0'..=b'7', ..] => u64::from_str_radix(&contents[1..], 8).ok()?,
            [b'\\', b'x', ..] => u64::from_str_radix(&contents[2..], 16).ok()?,
            _ => unescape(contents).parse::<char>().ok()?.into(),
        };
        Some(Self { bits, unsigned: false })
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self { bits: truth.into(), unsigned: false }
    }
}

/// Evaluates as it parses. Where `live` is false the value is not used, and may divide by zero.
struct Evaluator<'t> {
    tokens: &'t [Token],
    /// Where to point if the tokens run out.
    end: Span,
    depth: usize,
}

impl Evaluator<'_> {
    fn conditional(&mut self, live: bool) -> Result<Value, Malformed> {
        let condition = self.binary(0, live)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let holds = condition.is_true();
        let then = self.nested(|this| this.conditional(live && holds))?;
        self.expect(":")?;
        let otherwise = self.nested(|this| this.conditional(live && !holds))?;
        let bits = if holds { then.bits } else { otherwise.bits };
        Ok(Value { bits, unsigned: then.unsigned || otherwise.unsigned })
    }

    /// Reads operators that bind more tightly than `floor`.
    fn binary(&mut self, floor: u8, live: bool) -> Result<Value, Malformed> {
        let mut left = self.nested(|this| this.operand(live))?;
        while let [operator, rest @ ..] = self.tokens
            && let Some(level) = precedence(operator.text()).filter(|&level| level > floor)
        {
            self.tokens = rest;
            let decided = operator.is(if left.is_true() { "||" } else { "&&" });
            let right = self.binary(level, live && !decided)?;
            left = match left.apply(operator.text(), right) {
                Some(value) => value,
                None if !live => left,
                None => {
                    let help = "a name that is not a macro counts as 0 here";
                    return Err(Malformed::new(operator.span(), "division by zero", help));
                }
            };
        }
        Ok(left)
    }

    fn operand(&mut self, live: bool) -> Result<Value, Malformed> {
        if self.eat("(") {
            let value = self.conditional(live)?;
            return self.expect(")").map(|()| value);
        }
        let [token, rest @ ..] = self.tokens else { return Err(self.expected("a value")) };
        let value = match (token.kind, token.text()) {
            (_, operator @ ("!" | "~" | "-" | "+")) => {
                self.tokens = rest;
                let value = self.nested(|this| this.operand(live))?;
                return Ok(match operator {
                    "!" => (!value.is_true()).into(),
                    "~" => Value { bits: !value.bits, ..value },
                    "-" => Value { bits: value.bits.wrapping_neg(), ..value },
                    _ => value,
                });
            }
            (_, "defined") => {
                return Err(Malformed::new(token.span(), "`defined` needs a macro's name", HELP));
            }
            (Kind::Word, _) => Some(false.into()),
            (Kind::Number, literal) => Value::parse(literal),
            (Kind::Character, _) => Value::parse_character(token.unquoted()),
            _ => None,
        };
        let value = value.ok_or_else(|| self.expected("a value"))?;
        self.tokens = rest;
        Ok(value)
    }

    fn nested(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<Value, Malformed>,
    ) -> Result<Value, Malformed> {
        if self.depth >= limits::PREPROCESSOR_DEPTH {
            let message =
                format!("this condition nests more than {} deep", limits::PREPROCESSOR_DEPTH);
            return Err(Malformed::new(self.span(), message, "split it over several directives"));
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.tokens.first().is_some_and(|token| token.is(text));
        self.tokens = &self.tokens[usize::from(found)..];
        found
    }

    fn expect(&mut self, text: &str) -> Result<(), Malformed> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn span(&self) -> Span {
        self.tokens.first().map_or(self.end, Token::span)
    }

    fn expected(&self, what: &str) -> Malformed {
        let found = self.tokens.first().map_or("the end of the line".to_owned(), Token::describe);
        Malformed::new(self.span(), format!("expected {what}, found {found}"), HELP)
    }
}
