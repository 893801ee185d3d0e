//! Sequences of statements: what separates them, their labels, and what encloses them.

use super::declaration::Declared;
use super::keyword::{ends_sequence, is_separator};
use super::{Abandon, Context, Parsed, Parser, closer, is_name};
use crate::ast::{Expr, Item, Name, Statement, StatementKind};
use crate::limits;
use crate::token::Gap;

impl Parser<'_> {
    /// Reads `{ statements }`.
    pub(super) fn block(&mut self) -> Parsed<Vec<Statement>> {
        let opener = self.input.position;
        self.expect("{", "put the statements between `{` and `}`")?;
        let body = self.sequence(opener)?;
        self.close(opener)?;
        Ok(body)
    }

    /// Reads an `if` or a `do`.
    pub(super) fn options(&mut self) -> Parsed<Vec<Vec<Statement>>> {
        let opener = self.input.position;
        self.advance();
        if !self.at("::") {
            let help = "each option starts with `::`, as in `if :: x > 0 -> x-- :: else fi`";
            // Whoever writes C's `if` may write no `fi`, so its end cannot be found.
            return Err(self.expected("`::`", help).max(Abandon::Item));
        }
        let mut options = Vec::new();
        while self.eat("::") {
            options.push(self.sequence(opener)?);
        }
        self.close(opener)?;
        Ok(options)
    }

    fn close(&mut self, opener: usize) -> Parsed<()> {
        let closed = closer(self.input.tokens[opener].text()).is_some_and(|text| self.eat(text));
        if closed { Ok(()) } else { Err(self.unclosed(opener)) }
    }

    /// Reads statements within the construct that starts at the position `opener`.
    fn sequence(&mut self, opener: usize) -> Parsed<Vec<Statement>> {
        let statement_depth = self.context.statement_depth + 1;
        if statement_depth > limits::STATEMENT_DEPTH {
            let message = format!("statements nest more than {} deep", limits::STATEMENT_DEPTH);
            let help = "list the cases as options of one `if`, or use `goto`";
            return Err(self.fatal(self.input.tokens[opener].span(), message, help));
        }
        self.within(Context { lines_matter: true, statement_depth, ..self.context }, Self::steps)
    }

    fn steps(&mut self) -> Parsed<Vec<Statement>> {
        let lead = self.previous().span();
        let mut statements = Vec::new();
        let mut failed = false;
        loop {
            while is_separator(self.peek().text()) {
                self.advance();
            }
            if self.at_sequence_end() {
                break;
            }
            let start = self.input.position;
            match self.step(&mut statements).and_then(|()| self.end_of_step(statements.last())) {
                Ok(()) => {}
                Err(Abandon::Statement) => {
                    failed = true;
                    self.skip_statement(start);
                }
                Err(other) => return Err(other),
            }
        }
        if statements.is_empty() && !failed && ends_sequence(self.peek().text()) {
            let error = self.sources.diagnostic(lead, "expected a statement after this");
            self.problems.error(error.with_help("write `skip` if there is nothing to do"))?;
        }
        Ok(statements)
    }

    pub(super) fn at_sequence_end(&self) -> bool {
        ends_sequence(self.peek().text()) || self.at_end() || (self.at_item() && !self.at("ltl"))
    }

    fn at_step_end(&self) -> bool {
        is_separator(self.peek().text()) || self.at_sequence_end()
    }

    /// Checks that the next statement, if any, is set off from `last`, which was just read.
    fn end_of_step(&mut self, last: Option<&Statement>) -> Parsed<()> {
        let previous = self.previous();
        // A step ends in a comma only if a declaration follows.
        let implied =
            matches!(previous.text(), "}" | "else" | ",") || last.is_some_and(ends_in_closer);
        if implied || self.peek().gap == Gap::Line || self.at_step_end() {
            return Ok(());
        }
        if self.at("(") && is_name(previous) {
            let message = format!("`{}` is not an inline or a macro", previous.text);
            let help = "define it before this use; a proctype is started with `run`";
            return Err(self.error(previous.span(), message, help));
        }
        let help = match self.peek().text() {
            "=" => "only a variable can be assigned to, and a comparison is written `==`",
            ")" | "]" => "remove it, or add the bracket that it closes",
            "[" => "an array has only one dimension",
            "unless" => "put the first `unless` and its two sides in braces",
            _ => "put `;` or a line break between statements",
        };
        Err(self.expected("the end of the statement", help))
    }

    /// Reads a declaration or a statement, and adds what it gives to `statements`.
    fn step(&mut self, statements: &mut Vec<Statement>) -> Parsed<()> {
        let start = self.peek().span();
        let unlabelled = |kind, span| Statement { labels: Vec::new(), kind, span };
        if self.at("ltl") {
            // SPIN lifts these out of the text wherever they stand.
            let ltl = self.ltl()?;
            self.items.push(Item::Ltl(ltl));
        } else if self.at_declaration() {
            match self.declaration()? {
                Declared::Mtype(declaration) => {
                    statements
                        .push(unlabelled(StatementKind::Mtype(declaration), self.since(start)));
                }
                Declared::Variables(variables) => {
                    statements.extend(variables.into_iter().map(|variable| {
                        let span = variable.span;
                        unlabelled(StatementKind::Declare(variable), span)
                    }))
                }
            }
        } else if self.at("xr") || self.at("xs") {
            let send = self.at("xs");
            self.advance();
            let kind = StatementKind::Exclusive { send, channels: self.list(Self::reference)? };
            statements.push(unlabelled(kind, self.since(start)));
        } else {
            let mut statement = self.labelled()?;
            if self.eat("unless") {
                let (body, escape) = (Box::new(statement), Box::new(self.labelled()?));
                let span = self.since(body.span);
                statement = unlabelled(StatementKind::Unless { body, escape }, span);
            }
            statements.push(statement);
        }
        Ok(())
    }

    fn labelled(&mut self) -> Parsed<Statement> {
        let mut labels: Vec<Name> = Vec::new();
        while self.at_label() {
            labels.push(self.name("a label")?);
            self.advance();
        }
        if let Some(span) = labels.last().map(|label| label.span) {
            if self.at_step_end() || self.at("unless") {
                let kind = StatementKind::Condition(Expr::constant(1, span));
                return Ok(Statement { labels, kind, span: self.since(span) });
            }
            if self.at_declaration() || self.at("xr") || self.at("xs") {
                let help = "move the label to a statement, or write `skip;` after it";
                return Err(self.error(span, "a declaration cannot have a label", help));
            }
        }
        let start = self.peek().span();
        let kind = self.statement()?;
        Ok(Statement { labels, kind, span: self.since(start) })
    }

    fn at_label(&self) -> bool {
        self.peek_at(1).is(":")
            && is_name(self.peek())
            && !(is_name(self.peek_at(2)) && self.colon_selects_from(self.peek().text(), 1))
    }
}

/// Whether the text that SPIN sees for `statement` ends in `}`, `fi` or `od`.
fn ends_in_closer(statement: &Statement) -> bool {
    use StatementKind::{Block, Do, If, Select, Unless};
    match &statement.kind {
        Unless { escape, .. } => ends_in_closer(escape),
        other => matches!(other, Block { .. } | Do(_) | If(_) | Select { .. }),
    }
}
