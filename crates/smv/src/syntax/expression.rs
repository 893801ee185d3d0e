//! Expressions and temporal formulas, which share one grammar, by precedence climbing.

use everyrun_circuit::words::Sign;
use everyrun_logic::{Bound, Error, Paths, Unary, Unit};

use super::lexer::{self, Class};
use super::parser::Parser;
use super::{Expr, Function, Kind, Node, Operator};
use crate::Result;

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Implies,
    Iff,
    Conditional,
    Or,
    And,
    Until,
    /// A temporal prefix, so `G x = 1 U p` is `(G (x = 1)) U p`.
    Prefix,
    Compare,
    In,
    Union,
    Range,
    Shift,
    Sum,
    Product,
    Concatenate,
}

fn infix(text: &str) -> Option<(Operator, Level)> {
    Some(match text {
        "->" => (Operator::Implies, Level::Implies),
        "<->" => (Operator::Iff, Level::Iff),
        "|" => (Operator::Or, Level::Or),
        "xor" => (Operator::Xor, Level::Or),
        "xnor" => (Operator::Iff, Level::Or),
        "&" => (Operator::And, Level::And),
        "U" => (Operator::Until, Level::Until),
        "V" => (Operator::Release, Level::Until),
        "S" => (Operator::Since, Level::Until),
        "T" => (Operator::Triggered, Level::Until),
        "=" => (Operator::Equal, Level::Compare),
        "!=" => (Operator::Unequal, Level::Compare),
        "<" => (Operator::Less, Level::Compare),
        "<=" => (Operator::AtMost, Level::Compare),
        ">" => (Operator::Greater, Level::Compare),
        ">=" => (Operator::AtLeast, Level::Compare),
        "in" => (Operator::In, Level::In),
        "union" => (Operator::Union, Level::Union),
        ".." => (Operator::Range, Level::Range),
        "<<" => (Operator::ShiftLeft, Level::Shift),
        ">>" => (Operator::ShiftRight, Level::Shift),
        "<<<" => (Operator::RotateLeft, Level::Shift),
        ">>>" => (Operator::RotateRight, Level::Shift),
        "+" => (Operator::Add, Level::Sum),
        "-" => (Operator::Subtract, Level::Sum),
        "*" => (Operator::Multiply, Level::Product),
        "/" => (Operator::Divide, Level::Product),
        "mod" => (Operator::Remainder, Level::Product),
        "::" => (Operator::Concatenate, Level::Concatenate),
        _ => return None,
    })
}

/// A function, and the number of its arguments if that is fixed.
fn function(name: &str) -> Option<(Function, Option<usize>)> {
    Some(match name {
        "abs" => (Function::Abs, Some(1)),
        "min" => (Function::Min, Some(2)),
        "max" => (Function::Max, Some(2)),
        "count" => (Function::Count, None),
        "bool" => (Function::Bool, Some(1)),
        "toint" | "floor" => (Function::ToInt, Some(1)),
        "word1" => (Function::Word1, Some(1)),
        "signed" => (Function::Cast(Sign::Signed), Some(1)),
        "unsigned" => (Function::Cast(Sign::Unsigned), Some(1)),
        "swconst" => (Function::Constant(Sign::Signed), Some(2)),
        "uwconst" => (Function::Constant(Sign::Unsigned), Some(2)),
        "extend" => (Function::Extend, Some(2)),
        "resize" => (Function::Resize, Some(2)),
        "sizeof" => (Function::SizeOf, Some(1)),
        _ => return None,
    })
}

fn quantifier(word: &str) -> Option<Paths> {
    [("A", Paths::All), ("E", Paths::Some)].iter().find(|it| word.starts_with(it.0)).map(|it| it.1)
}

impl Parser<'_> {
    pub fn expression(&mut self) -> Result<Expr> {
        self.enclosed(false)
    }

    fn enclosed(&mut self, awaits_until: bool) -> Result<Expr> {
        let outer = std::mem::replace(&mut self.awaits_until, awaits_until);
        let expr = self.above(None);
        self.awaits_until = outer;
        expr
    }

    /// An expression whose operators all bind tighter than `floor`.
    pub fn above(&mut self, floor: Option<Level>) -> Result<Expr> {
        self.nested(|this| this.climb(floor))
    }

    fn climb(&mut self, floor: Option<Level>) -> Result<Expr> {
        let start = self.at;
        let mut left = self.unary()?;
        loop {
            let text = self.text();
            if text == "?" && floor < Some(Level::Conditional) {
                let otherwise = Node::new(Kind::Boolean(true), Vec::new(), self.take().span);
                let then = self.expression()?;
                self.expect(":")?;
                let operands = vec![left, then, otherwise, self.above(Some(Level::Iff))?];
                left = self.node(start, Kind::Case, operands)?;
                continue;
            }
            let is_ours =
                |it: &(_, Level)| floor < Some(it.1) && !(text == "U" && self.awaits_until);
            let Some((operator, level)) = infix(text).filter(is_ours) else { return Ok(left) };
            // Only `->` groups to the right.
            let floor = Some(level).filter(|_| operator != Operator::Implies);
            let mut operands = vec![left];
            while self.eat(text) {
                operands.push(self.above(floor)?);
            }
            left = self.node(start, Kind::Infix(operator), operands)?;
        }
    }

    fn unary(&mut self) -> Result<Expr> {
        let start = self.at;
        if let Some(kind) = self.temporal_prefix()? {
            let operand = self.above(Some(Level::Prefix))?;
            return self.node(start, kind, vec![operand]);
        } else if !matches!(self.text(), "!" | "-" | "+") {
            return self.postfix();
        }
        let (sign, operand) = (self.take().text, self.nested(Self::unary)?);
        match (sign, &operand.kind) {
            ("!", _) => self.node(start, Kind::Not, vec![operand]),
            ("-", Kind::Integer(value)) => self.node(start, Kind::Integer(-value), Vec::new()),
            ("-", _) => self.node(start, Kind::Negate, vec![operand]),
            _ => Ok(operand),
        }
    }

    fn temporal_prefix(&mut self) -> Result<Option<Kind>> {
        let word = self.text();
        let operator: fn(Option<Bound>) -> Unary = match word {
            "Z" => return Ok(self.eat(word).then_some(Kind::WeakPrevious)),
            "Y" => |_| Unary::Previous,
            "X" | "AX" | "EX" => |_| Unary::Next,
            "G" | "AG" | "EG" | "ABG" | "EBG" => Unary::Always,
            "F" | "AF" | "EF" | "ABF" | "EBF" => Unary::Eventually,
            "H" => Unary::Historically,
            "O" => Unary::Once,
            _ => return Ok(None),
        };
        self.take();
        let bound = match word {
            _ if word.contains('B') => Some(self.bound("..")?),
            "G" | "F" | "H" | "O" if self.eat("[") => {
                Some(self.bound(",").and_then(|it| self.expect("]").map(|()| it))?)
            }
            _ => None,
        };
        Ok(Some(Kind::Temporal(quantifier(word), operator(bound))))
    }

    fn bound(&mut self, separator: &str) -> Result<Bound> {
        let start = self.at;
        let low = self.steps()?;
        self.expect(separator)?;
        match self.steps()? {
            high if low <= high => Ok(Bound { low, high: Some(high), unit: Unit::Ticks }),
            _ => Err(Error::new(&self.span_from(start), "this range is empty")
                .with_help("put the smaller number first")),
        }
    }

    fn steps(&mut self) -> Result<u64> {
        let steps = self.text().parse().map_err(|_| self.expected("a number of steps"))?;
        self.take();
        Ok(steps)
    }

    /// An operand with the fields, indices and bit selections after it.
    pub fn postfix(&mut self) -> Result<Expr> {
        let start = self.at;
        let mut expr = self.primary()?;
        loop {
            expr = if self.eat(".") {
                if !matches!(self.peek(0).class, Class::Word | Class::Number) {
                    return Err(self.expected("a name"));
                }
                let field = Kind::Field(self.take().text.to_owned());
                self.node(start, field, vec![expr])?
            } else if self.eat("[") {
                let mut operands = vec![expr, self.expression()?];
                operands.extend(self.eat(":").then(|| self.expression()).transpose()?);
                self.expect("]")?;
                self.node(
                    start,
                    if operands.len() == 2 { Kind::Index } else { Kind::Bits },
                    operands,
                )?
            } else {
                return Ok(expr);
            };
        }
    }

    fn primary(&mut self) -> Result<Expr> {
        let (start, text, after) = (self.at, self.text(), self.peek(1).text);
        let (kind, operands) = match text {
            "(" => return self.bracketed(),
            _ if self.peek(0).class == Class::Number => (lexer::literal(&self.take())?, Vec::new()),
            _ if self.is_at_name() && after == "(" => self.call()?,
            _ if self.is_at_name() => (Kind::Name(self.name()?.text), Vec::new()),
            _ if self.eat("TRUE") || self.eat("FALSE") => {
                (Kind::Boolean(text == "TRUE"), Vec::new())
            }
            _ if self.eat("self") => (Kind::This, Vec::new()),
            _ if self.eat("next") => (Kind::Next, vec![self.bracketed()?]),
            _ if self.eat("case") => (Kind::Case, self.branches()?),
            _ if self.eat("{") => (Kind::Set, self.list("}", Self::expression)?),
            _ if self.eat("[") => (Kind::Array, self.list("]", Self::expression)?),
            "A" | "E" if after == "[" => self.until()?,
            _ => return Err(self.expected("a value")),
        };
        self.node(start, kind, operands)
    }

    pub fn bracketed(&mut self) -> Result<Expr> {
        self.expect("(")?;
        let expr = self.expression()?;
        self.expect(")").map(|()| expr)
    }

    fn call(&mut self) -> Result<(Kind, Vec<Expr>)> {
        let name = self.name()?;
        let refusal = |why: String| Error::new(&name.span, format!("`{}` {why}", name.text));
        let (function, arity) = function(&name.text).ok_or_else(|| {
            refusal("is not a function".into())
                .with_help("put an operator before the `(`, or a `;` if a new item starts here")
        })?;
        self.expect("(")?;
        let arguments = self.list(")", Self::expression)?;
        match arity.filter(|&it| it != arguments.len()) {
            Some(arity) => Err(refusal("has the wrong number of arguments".into())
                .with_help(format!("give it {arity}"))),
            None => Ok((Kind::Call(function), arguments)),
        }
    }

    fn branches(&mut self) -> Result<Vec<Expr>> {
        let mut operands = Vec::new();
        while operands.is_empty() || !self.eat("esac") {
            if self.ends_section() {
                return Err(self.expected("`esac`"));
            }
            for ending in [":", ";"] {
                operands.push(self.expression()?);
                self.expect(ending)?;
            }
        }
        Ok(operands)
    }

    fn until(&mut self) -> Result<(Kind, Vec<Expr>)> {
        let paths = if self.take().text == "A" { Paths::All } else { Paths::Some };
        self.expect("[")?;
        let left = self.enclosed(true)?;
        let bound = match self.eat("BU") {
            true => Some(self.bound("..")?),
            false => self.expect("U").map(|()| None)?,
        };
        let right = self.enclosed(true)?;
        self.expect("]").map(|()| (Kind::Until(paths, bound), vec![left, right]))
    }
}
