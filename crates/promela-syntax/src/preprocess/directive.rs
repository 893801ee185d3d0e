//! Obeys directives, and hands on the tokens between them.

use super::Preprocessor;
use super::define::{Macro, macro_name};
use super::reader::{Next, Reader};
use crate::problems::Fatal;
use crate::sources::Span;
use crate::token::{Kind, Token, span_of, spell};

/// An `#if` that is not yet closed.
pub(super) struct Conditional {
    opening: Span,
    state: State,
    after_else: bool,
    /// The offset of the directive that began the current group.
    group_start: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// No group has been chosen yet.
    Waiting,
    /// The current group is the chosen one.
    On,
    /// A group was chosen before, or the whole conditional is switched off.
    Done,
}

impl Conditional {
    pub fn is_on(&self) -> bool {
        self.state == State::On
    }
}

impl Preprocessor<'_> {
    /// The next token of the files that is not part of a directive or switched off by one.
    pub(super) fn next_in_files(&mut self) -> Result<Option<Token>, Fatal> {
        while let Some(reader) = self.readers.last_mut() {
            match reader.next(self.sources) {
                Next::Token(token) => {
                    self.refuse_open_comment(&token)?;
                    return Ok(Some(token));
                }
                Next::Directive(hash, start) => self.directive(&hash, start)?,
                Next::End => {
                    for conditional in std::mem::take(&mut reader.conditionals) {
                        let help = "add `#endif` in the same file";
                        self.error(conditional.opening, "this conditional is never closed", help)?;
                    }
                    self.readers.pop();
                }
            }
        }
        Ok(None)
    }

    pub(super) fn reader(&mut self) -> &mut Reader {
        self.readers.last_mut().expect("a directive is in a file")
    }

    fn refuse_open_comment(&mut self, token: &Token) -> Result<(), Fatal> {
        if token.kind == Kind::Invalid && token.text.starts_with("/*") {
            return Err(self.fatal(token.span(), "this comment is never closed", "add `*/`"));
        }
        Ok(())
    }

    fn directive(&mut self, hash: &Token, start: usize) -> Result<(), Fatal> {
        let reader = self.readers.last_mut().expect("a directive is in a file");
        let line = reader.rest_of_line(self.sources);
        let skipping = reader.is_skipping();
        let directives = &mut self.sources.file_mut(reader.file).directives;
        directives.insert(start, reader.position);
        if skipping && let Some(conditional) = reader.conditionals.last() {
            directives.insert(conditional.group_start, start);
        }

        let Some((name, operands)) = line.split_first() else { return Ok(()) };
        self.refuse_open_comment(operands.last().unwrap_or(name))?;
        let span = hash.span().to(name.span());
        match name.text() {
            "if" | "ifdef" | "ifndef" => {
                let state = if skipping { State::Done } else { self.test(name, operands)? };
                let conditional =
                    Conditional { opening: span, state, after_else: false, group_start: start };
                self.reader().conditionals.push(conditional);
                Ok(())
            }
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => {
                self.end_group(name, operands, span, start)
            }
            _ if skipping => Ok(()),
            "define" => match Macro::parse(span, operands) {
                Ok(definition) => {
                    self.define(definition, operands[0].span());
                    Ok(())
                }
                Err(malformed) => malformed.report(self),
            },
            "undef" => match macro_name(span, operands) {
                Ok(name) => {
                    self.macros.remove(name.text());
                    Ok(())
                }
                Err(malformed) => malformed.report(self),
            },
            "include" => self.include(span, operands),
            "error" | "warning" => {
                let span = span.to(span_of(operands).unwrap_or(span));
                let diagnostic = || self.sources.diagnostic(span, format!("#{}", spell(&line)));
                if name.is("error") {
                    let help = "see what the conditions around it ask for; `-D` defines a macro";
                    return self.problems.error(diagnostic().with_help(help));
                }
                self.problems.warn(diagnostic);
                Ok(())
            }
            "pragma" if operands.first().is_some_and(|word| word.is("once")) => {
                self.include_only_once();
                Ok(())
            }
            // Line markers are ignored, so that places are in the file that the user can open.
            "pragma" | "ident" | "line" => Ok(()),
            _ if name.kind == Kind::Number => Ok(()),
            other => {
                let help = "a line that starts with `#` is for the preprocessor; \
                            a comment starts with `//`";
                self.error(span, format!("unknown directive `#{other}`"), help)
            }
        }
    }

    /// Obeys `#elif`, `#else` or `#endif`.
    fn end_group(
        &mut self,
        name: &Token,
        operands: &[Token],
        span: Span,
        start: usize,
    ) -> Result<(), Fatal> {
        let Some(mut conditional) = self.reader().conditionals.pop() else {
            let help = "remove it, or add the `#if` in the same file";
            return self.error(span, format!("`#{}` without `#if`", name.text), help);
        };
        if name.is("endif") {
            return Ok(());
        }
        if conditional.after_else {
            let help = "`#else` must be the last group before `#endif`";
            self.error(span, format!("`#{}` after `#else`", name.text), help)?;
        }
        conditional.after_else |= name.is("else");
        conditional.group_start = start;
        conditional.state = match conditional.state {
            State::Waiting => self.test(name, operands)?,
            State::On | State::Done => State::Done,
        };
        self.reader().conditionals.push(conditional);
        Ok(())
    }

    /// Whether the group after this directive is chosen. After an error, none is.
    fn test(&mut self, directive: &Token, operands: &[Token]) -> Result<State, Fatal> {
        let span = directive.span();
        let holds = match directive.text() {
            "else" => Ok(true),
            "if" | "elif" => self.condition(span, operands)?,
            other => macro_name(span, operands)
                .map(|name| self.is_defined(name.text()) != other.ends_with("ndef")),
        };
        match holds {
            Ok(true) => Ok(State::On),
            Ok(false) => Ok(State::Waiting),
            Err(malformed) => malformed.report(self).map(|()| State::Done),
        }
    }
}
