//! Single statements.

use super::{Parsed, Parser};
use crate::ast::{BinaryOp, BlockKind, Expr, ExprKind, Reference, StatementKind};
use crate::token::{Gap, Kind, Token, unescape};

/// The most values over which SPIN turns a `select` into one `if`.
const LITERAL_SELECT_VALUES: i64 = 33;

impl Parser<'_> {
    /// Reads a statement without its labels or an `unless`.
    pub(super) fn statement(&mut self) -> Parsed<StatementKind> {
        match self.peek().text() {
            "if" => self.options().map(StatementKind::If),
            "do" => self.options().map(StatementKind::Do),
            "{" => self.block_of(BlockKind::Plain),
            "atomic" => self.after_keyword().block_of(BlockKind::Atomic),
            "d_step" => self.after_keyword().block_of(BlockKind::DStep),
            "for" => self.after_keyword().for_loop(),
            "select" => self.after_keyword().select(),
            "goto" => self.after_keyword().name("a label").map(StatementKind::Goto),
            "assert" => self.after_keyword().expression().map(StatementKind::Assert),
            "printf" => self.after_keyword().printf(),
            "printm" => self.after_keyword().printm(),
            "set_priority" => self.after_keyword().set_priority(),
            "return" => self.return_value(),
            word @ ("else" | "break") => {
                let kind = if word == "else" { StatementKind::Else } else { StatementKind::Break };
                self.advance();
                Ok(kind)
            }
            _ if self.at_inline_call() => self.call_inline(None),
            _ => self.simple_statement(),
        }
    }

    fn after_keyword(&mut self) -> &mut Self {
        self.advance();
        self
    }

    pub(super) fn block_of(&mut self, kind: BlockKind) -> Parsed<StatementKind> {
        Ok(StatementKind::Block { kind, body: self.block()? })
    }

    /// Reads a condition, or a statement that starts with a variable.
    fn simple_statement(&mut self) -> Parsed<StatementKind> {
        let start = self.input.position;
        let Expr { kind, span } = self.expression()?;
        let ExprKind::Reference(target) = kind else {
            return Ok(StatementKind::Condition(Expr { kind, span }));
        };
        match self.peek().text() {
            "=" => {
                let weight =
                    self.input.tokens[start..self.input.position].iter().map(Token::weight).sum();
                if self.after_keyword().at_inline_call() {
                    return self.call_inline(Some((target, weight)));
                }
                Ok(StatementKind::Assign { target, value: self.expression()? })
            }
            "++" => Ok(self.step_by_one(target, BinaryOp::Add)),
            "--" => Ok(self.step_by_one(target, BinaryOp::Subtract)),
            "!" if !self.at_line_break() => self.send(target),
            "?" => self.receive(target),
            _ => Ok(StatementKind::Condition(Expr { kind: ExprKind::Reference(target), span })),
        }
    }

    fn step_by_one(&mut self, target: Reference, operator: BinaryOp) -> StatementKind {
        let old = Expr { kind: ExprKind::Reference(target.clone()), span: target.span };
        let one = Expr::constant(1, self.advance());
        let kind = ExprKind::Binary(operator, Box::new(old), Box::new(one));
        StatementKind::Assign { value: Expr { kind, span: self.since(target.span) }, target }
    }

    fn for_loop(&mut self) -> Parsed<StatementKind> {
        let help = "write `for (i : 0 .. 9) { ... }` or `for (i in array) { ... }`";
        let mut kind = self.enclosed("(", help, |this| {
            let (variable, body) = (this.reference()?, Vec::new());
            if this.eat("in") {
                return Ok(StatementKind::ForIn { variable, collection: this.reference()?, body });
            }
            let (low, high) = this.range(help)?;
            Ok(StatementKind::ForRange { variable, low, high, body })
        })?;
        self.eat(";");
        if let StatementKind::ForIn { body, .. } | StatementKind::ForRange { body, .. } = &mut kind
        {
            *body = self.block()?;
        }
        Ok(kind)
    }

    /// Reads `: low .. high`.
    fn range(&mut self, help: &str) -> Parsed<(Expr, Expr)> {
        self.expect(":", help)?;
        let low = self.expression()?;
        self.expect("..", help)?;
        Ok((low, self.expression()?))
    }

    fn select(&mut self) -> Parsed<StatementKind> {
        let help = "write `select (i : 0 .. 9)`";
        let start = self.input.position;
        let (variable, (low, high)) =
            self.enclosed("(", help, |this| Ok((this.reference()?, this.range(help)?)))?;
        let values = match (&low.kind, &high.kind) {
            (&ExprKind::Constant(low), &ExprKind::Constant(high))
                if self.expansions.is_empty()
                    && is_plain_range(&self.input.tokens[start..self.input.position]) =>
            {
                Some(i64::from(high) - i64::from(low) + 1)
            }
            _ => None,
        };
        if values.is_some_and(|values| values < 1) {
            let span = low.span.to(high.span);
            return Err(self.error(span, "this range is empty", "put the lower bound first"));
        }
        let literal = values.is_some_and(|values| values <= LITERAL_SELECT_VALUES);
        Ok(StatementKind::Select { variable, low, high, literal })
    }

    fn printf(&mut self) -> Parsed<StatementKind> {
        let help = r#"write `printf("x is %d\n", x)`"#;
        self.enclosed("(", help, |this| {
            if this.peek().kind != Kind::String {
                return Err(this.expected("a string", help));
            }
            let mut format = String::new();
            while this.peek().kind == Kind::String {
                format += &unescape(this.peek().unquoted());
                this.advance();
            }
            let arguments = if this.eat(",") { this.expressions()? } else { Vec::new() };
            Ok(StatementKind::Print { format, arguments })
        })
    }

    fn printm(&mut self) -> Parsed<StatementKind> {
        let value = self.enclosed("(", "write `printm(variable)`", Self::expression)?;
        Ok(StatementKind::Print { format: "%e".to_owned(), arguments: vec![value] })
    }

    fn set_priority(&mut self) -> Parsed<StatementKind> {
        let help = "write `set_priority(process, priority)`";
        self.enclosed("(", help, |this| {
            let process = this.expression()?;
            this.expect(",", help)?;
            Ok(StatementKind::SetPriority { process, priority: this.expression()? })
        })
    }
}

/// Whether the head of a `select` has the one form that SPIN's lexer rewrites, outside inlines:
/// a name of letters and digits and two decimal numbers, on one line.
fn is_plain_range(head: &[Token]) -> bool {
    let [_, name, _, low, _, high, _] = head else { return false };
    let is_decimal = |token: &Token| token.text.bytes().all(|byte| byte.is_ascii_digit());
    !name.text.contains('_')
        && is_decimal(low)
        && is_decimal(high)
        && head[1..].iter().all(|token| token.gap != Gap::Line)
}
