//! Finds where to go on after an error. Skipping too much only hides an error until the next run,
//! while skipping too little reports errors that are not there, so this leans towards too much.

use everyrun_core::Note;

use super::keyword::{is_separator, starts_declaration, starts_item};
use super::{Abandon, Parser, closer, is_name};
use crate::token::{Gap, Kind, Token};

impl Parser<'_> {
    /// Whether an item clearly starts here, and not a keyword that is misused as a name.
    pub(super) fn at_item(&self) -> bool {
        let next = self.peek_at(1);
        starts_item(self.peek().text())
            && match self.peek().text() {
                "active" => {
                    starts_item(next.text()) || (next.is("[") && self.peek().gap == Gap::Line)
                }
                _ => is_name(next) || next.is("{") || next.is("priority"),
            }
    }

    /// Reports that the bracket at the position `opener` is not closed where it must be. It is
    /// then unclear what the later brackets close, so the rest of the item is given up.
    pub(super) fn unclosed(&mut self, opener: usize) -> Abandon {
        let (opener, found) = (&self.input.tokens[opener], self.peek());
        let (open, close) = (opener.text(), closer(opener.text()).expect("it is a bracket"));
        let help = format!("each `{open}` needs its `{close}`");
        let error = if self.at_end() || self.at_item() {
            self.sources.diagnostic(opener.span(), format!("this `{open}` is never closed"))
        } else {
            let message = format!("expected `{close}`, found {}", found.describe());
            let mut error = self.sources.diagnostic(found.span(), message);
            let place = self.sources.place(opener.span());
            error.notes.push(Note { message: format!("this `{open}` is still open"), place });
            error
        };
        self.report(error.with_help(help), Abandon::Item)
    }

    /// Skips the rest of the statement that starts at the position `start`.
    pub(super) fn skip_statement(&mut self, start: usize) {
        let mut nesting = self.nesting_since(start);
        while !self.at_end() && !self.at_item() {
            let token = self.peek();
            let starts_line = token.gap == Gap::Line && is_operand_end(self.previous());
            let may_follow = self.input.position > start
                && nesting.brackets == 0
                && (is_separator(token.text()) || (starts_line && is_statement_start(token)));
            // The semicolons of C's `for (;;)` end nothing.
            let is_semicolon =
                token.is(";") && !(self.input.tokens[start].is("for") && nesting.brackets > 0);
            if nesting.blocks == 0 && (may_follow || is_semicolon || self.at_sequence_end()) {
                return;
            }
            nesting.pass(token);
            self.advance();
        }
    }

    /// Skips the rest of the item that starts at the position `start`. A variable can be told from
    /// the local variables of a broken body only if that item `is_declaration` itself.
    pub(super) fn skip_item(&mut self, start: usize, is_declaration: bool) {
        self.input.position = self.input.position.max(start + 1);
        let mut nesting = self.nesting_since(start);
        while !self.at_end() && !self.at_item() {
            let token = self.peek();
            let after_semicolon = self.previous().is(";");
            if starts_declaration(token.text())
                && is_declaration
                && nesting.blocks == 0
                && (after_semicolon || token.gap == Gap::Line)
            {
                return;
            }
            nesting.pass(token);
            self.advance();
        }
    }

    fn nesting_since(&self, start: usize) -> Nesting {
        let mut nesting = Nesting::default();
        self.input.tokens[start..self.input.position].iter().for_each(|token| nesting.pass(token));
        nesting
    }
}

/// How much is open at a point in the text.
#[derive(Default)]
struct Nesting {
    /// `{`, `if` and `do`.
    blocks: usize,
    /// `(` and `[`.
    brackets: usize,
}

impl Nesting {
    fn pass(&mut self, token: &Token) {
        match token.text() {
            "{" | "if" | "do" => self.blocks += 1,
            "}" | "fi" | "od" => self.blocks = self.blocks.saturating_sub(1),
            "(" | "[" => self.brackets += 1,
            ")" | "]" => self.brackets = self.brackets.saturating_sub(1),
            _ => {}
        }
    }
}

fn is_operand_end(token: &Token) -> bool {
    token.kind != Kind::Operator || matches!(token.text(), ")" | "]" | "}" | "++" | "--")
}

fn is_statement_start(token: &Token) -> bool {
    token.kind == Kind::Word && !token.is("unless")
}
