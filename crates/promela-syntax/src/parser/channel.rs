//! Sends, receives and polls.

use super::{Parsed, Parser, is_name};
use crate::ast::{ExprKind, Pattern, Reference, StatementKind};
use crate::token::{Gap, Kind};

const FIELDS: &str = "separate the fields of a message with commas";

impl Parser<'_> {
    pub(super) fn send(&mut self, channel: Reference) -> Parsed<StatementKind> {
        let sorted = self.single_or_double();
        let mut values = self.expressions()?;
        if self.at_further_fields() {
            values.extend(self.enclosed("(", FIELDS, Self::expressions)?);
        }
        Ok(StatementKind::Send { channel, values, sorted })
    }

    pub(super) fn receive(&mut self, channel: Reference) -> Parsed<StatementKind> {
        let random = self.single_or_double();
        let keep = self.eat("<");
        let patterns = self.patterns()?;
        if keep {
            self.expect(">", "write `channel?<a, b>`")?;
        }
        Ok(StatementKind::Receive { channel, patterns, random, keep })
    }

    pub(super) fn at_poll(&self) -> bool {
        self.at("?") && self.peek_at(1 + usize::from(self.at_double())).is("[")
    }

    pub(super) fn poll(&mut self, channel: Reference) -> Parsed<ExprKind> {
        let random = self.single_or_double();
        let patterns = self.enclosed("[", FIELDS, Self::patterns)?;
        Ok(ExprKind::Poll { channel, patterns, random })
    }

    /// `c!!x` is a sorted send, and `c! !x` sends a negation.
    fn at_double(&self) -> bool {
        self.peek_at(1).gap == Gap::None && self.peek_at(1).text == self.peek().text
    }

    /// Reads `!`, `!!`, `?` or `??`, and says whether it was double.
    fn single_or_double(&mut self) -> bool {
        let double = self.at_double();
        self.input.position += 1 + usize::from(double);
        double
    }

    /// `a(b, c)` is another way to write `a, b, c`.
    fn at_further_fields(&self) -> bool {
        self.at("(") && !self.at_line_break()
    }

    fn patterns(&mut self) -> Parsed<Vec<Pattern>> {
        let mut patterns = Vec::new();
        self.add_patterns(&mut patterns)?;
        Ok(patterns)
    }

    fn add_patterns(&mut self, patterns: &mut Vec<Pattern>) -> Parsed<()> {
        loop {
            let grouped = self.at("(");
            if !grouped {
                patterns.push(self.pattern()?);
            }
            if grouped || self.at_further_fields() {
                self.enclosed("(", FIELDS, |this| this.deeper(|this| this.add_patterns(patterns)))?;
            }
            if !self.eat(",") {
                return Ok(());
            }
        }
    }

    fn pattern(&mut self) -> Parsed<Pattern> {
        if is_name(self.peek()) {
            return self.reference().map(Pattern::Reference);
        }
        if self.eat("eval") {
            let help = "write `eval(expression)`";
            return self.enclosed("(", help, Self::expression).map(Pattern::Match);
        }
        let constant = self.peek_at(usize::from(self.at("-")));
        if matches!(constant.kind, Kind::Number | Kind::Character)
            || matches!(constant.text(), "true" | "false" | "skip")
        {
            return self.unary().map(Pattern::Match);
        }
        let help = "to match the value of an expression, write `eval(expression)`";
        Err(self.expected("a variable or a constant", help))
    }
}
