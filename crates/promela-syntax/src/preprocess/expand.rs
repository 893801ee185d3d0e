//! Finds macro calls and rescans their replacements (C99 6.10.3.4).
//!
//! A replacement goes back on the input, followed by a mark. Its macro is switched off until the
//! mark is read, which is what keeps a macro that names itself from expanding for ever.

use std::mem;
use std::sync::Arc;

use smol_str::SmolStr;

use super::Preprocessor;
use super::define::{BUILT_IN, Form, Macro};
use super::substitute::quote;
use crate::limits;
use crate::problems::{Fatal, count_arguments};
use crate::sources::Span;
use crate::token::{Gap, Kind, Token};

/// Input that comes before the rest of the files.
pub(super) enum Pending {
    Token(Token),
    /// The replacement of this macro ends here, with at least this gap after it.
    EndOfMacro(SmolStr, Gap),
    /// A list that is expanded on its own ends here. Nothing may be read beyond it.
    EndOfList,
}

/// One use of a macro, as read.
pub(super) struct Invocation {
    pub span: Span,
    /// One for each parameter.
    pub arguments: Vec<Vec<Token>>,
    /// GCC prints the replacement of a call of several lines on the first, and what follows the
    /// call on the last.
    gap_after: Gap,
}

impl Preprocessor<'_> {
    /// Expands the input up to its end, or that of the current list.
    pub(super) fn expand_all(&mut self) -> Result<Vec<Token>, Fatal> {
        let mut tokens = Vec::new();
        while let Some(token) = self.next_expanded()? {
            tokens.push(token);
        }
        Ok(tokens)
    }

    /// Expands `tokens` apart from the rest of the input.
    pub(super) fn expand_list(
        &mut self,
        tokens: &[Token],
        span: Span,
    ) -> Result<Vec<Token>, Fatal> {
        self.within_list(tokens, span, Self::expand_all)
    }

    /// Runs `read` with `tokens` as all of the input. It must read them all.
    pub(super) fn within_list<T>(
        &mut self,
        tokens: &[Token],
        span: Span,
        read: impl FnOnce(&mut Self) -> Result<T, Fatal>,
    ) -> Result<T, Fatal> {
        if self.depth >= limits::PREPROCESSOR_DEPTH {
            let message = format!("macro calls nest more than {} deep", limits::PREPROCESSOR_DEPTH);
            return Err(self.fatal(span, message, "compute the value in several steps"));
        }
        self.depth += 1;
        let gap = mem::replace(&mut self.gap, Gap::None);
        self.pending.push(Pending::EndOfList);
        self.pending.extend(tokens.iter().rev().cloned().map(Pending::Token));
        let result = read(self)?;
        self.pending.pop();
        self.gap = gap;
        self.depth -= 1;
        Ok(result)
    }

    pub(super) fn next_unexpanded(&mut self) -> Result<Option<Token>, Fatal> {
        let next = loop {
            match self.pending.pop() {
                Some(Pending::Token(token)) => break Some(token),
                Some(Pending::EndOfMacro(name, gap)) => {
                    self.active.remove(&name);
                    self.gap = self.gap.max(gap);
                }
                Some(Pending::EndOfList) => {
                    self.pending.push(Pending::EndOfList);
                    break None;
                }
                None => break self.next_in_files()?,
            }
        };
        Ok(next.map(|mut token| {
            token.gap = token.gap.max(mem::replace(&mut self.gap, Gap::None));
            token.inert |= self.active.contains(&token.text);
            token
        }))
    }

    pub(super) fn next_expanded(&mut self) -> Result<Option<Token>, Fatal> {
        while let Some(token) = self.next_unexpanded()? {
            if token.kind != Kind::Word || token.inert {
                return Ok(Some(token));
            }
            let Some(definition) = self.macros.get(&token.text).map(Arc::clone) else {
                return Ok(Some(self.expand_built_in(token)));
            };
            let invocation = if definition.form == Form::Object {
                Some(Invocation { span: token.span(), arguments: Vec::new(), gap_after: Gap::None })
            } else {
                match self.next_unexpanded()? {
                    Some(open) if open.is("(") => self.invocation(&definition, &token, &open)?,
                    other => {
                        self.pending.extend(other.map(Pending::Token));
                        return Ok(Some(token));
                    }
                }
            };
            if let Some(invocation) = invocation {
                let replacement = self.substitute(&definition, &invocation)?;
                self.active.insert(token.text.clone());
                self.pending.push(Pending::EndOfMacro(token.text, invocation.gap_after));
                self.pending.extend(replacement.into_iter().rev().map(Pending::Token));
                self.gap = token.gap;
            }
        }
        Ok(None)
    }

    fn expand_built_in(&mut self, token: Token) -> Token {
        let Some(reader) = self.readers.last().filter(|_| BUILT_IN.contains(&token.text())) else {
            return token;
        };
        let file = self.sources.file(reader.file);
        let (kind, text) = match token.text() {
            "__FILE__" => (Kind::String, quote(&file.path.display().to_string())),
            "__LINE__" => (Kind::Number, file.line_number(reader.position).to_string()),
            _ => {
                self.counter += 1;
                (Kind::Number, (self.counter - 1).to_string())
            }
        };
        Token::new(kind, &text, token.gap, token.origin)
    }

    /// Reads the arguments after `open`. A call that does not fit is reported and dropped.
    fn invocation(
        &mut self,
        definition: &Macro,
        name: &Token,
        open: &Token,
    ) -> Result<Option<Invocation>, Fatal> {
        let expected = definition.signature.parameters.len();
        let variadic = definition.form == Form::Variadic;
        let (mut arguments, mut argument) = (Vec::new(), Vec::new());
        let mut widest_gap = open.gap;
        let mut depth = 0_usize;
        let close = loop {
            let Some(mut token) = self.next_unexpanded()? else {
                let message = format!("the call of the macro `{}` is never closed", name.text);
                return self.error(name.span().to(open.span()), message, "add `)`").map(|()| None);
            };
            widest_gap = widest_gap.max(token.gap);
            token.gap = token.gap.min(Gap::Space);
            match token.text() {
                ")" if depth == 0 => break token,
                "," if depth == 0 && !(variadic && arguments.len() + 1 == expected) => {
                    arguments.push(mem::take(&mut argument));
                    continue;
                }
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
            argument.push(token);
        };
        if expected > 0 || !arguments.is_empty() || !argument.is_empty() {
            arguments.push(argument);
        }
        if variadic && arguments.len() + 1 == expected {
            arguments.push(Vec::new());
        }

        let span = name.span().to(close.span());
        if arguments.len() != expected {
            let least = if variadic { "at least " } else { "" };
            let takes = count_arguments(expected - usize::from(variadic));
            let message =
                format!("the macro `{}` takes {least}{takes}, not {}", name.text, arguments.len());
            let help = "each comma outside parentheses starts another argument";
            return self.error(span, message, help).map(|()| None);
        }
        let gap_after = if widest_gap == Gap::Line { Gap::Line } else { Gap::None };
        Ok(Some(Invocation { span, arguments, gap_after }))
    }
}
