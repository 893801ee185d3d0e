//! Builds the replacement of one macro call: arguments, `#` and `##` (C99 6.10.3.1 to 6.10.3.3).

use std::sync::Arc;

use super::Preprocessor;
use super::define::{Form, Macro};
use super::expand::Invocation;
use crate::lexer;
use crate::problems::Fatal;
use crate::sources::{Call, Origin, OriginId, Span};
use crate::token::{Gap, Kind, Token, span_of, spell};

impl Preprocessor<'_> {
    pub(super) fn substitute(
        &mut self,
        definition: &Macro,
        invocation: &Invocation,
    ) -> Result<Vec<Token>, Fatal> {
        let Invocation { span, arguments, .. } = invocation;
        self.charge(arguments.iter().flatten().chain(&definition.body), *span)?;
        let call = self.sources.add_call(Call {
            callee: Arc::clone(&definition.signature),
            span: *span,
            arguments: arguments.iter().map(|argument| span_of(argument)).collect(),
        });
        let rest = arguments.last().filter(|_| definition.form == Form::Variadic);
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; arguments.len()];

        let mut output: Vec<Token> = Vec::with_capacity(definition.body.len());
        // Where the left operand of a `##` would start in the output. It may be empty.
        let mut operand_start = 0;
        // The gap that is owed to the next token, since what came after it was empty.
        let mut gap = Gap::None;
        let mut body = chosen_body(definition, rest).into_iter().peekable();
        let mut pasting = false;
        while let Some(token) = body.next() {
            if token.is("##") {
                pasting = true;
                continue;
            }
            let origin = self.sources.add_origin(Origin::Body { token: token.origin, call });
            let start = output.len();
            if !pasting {
                operand_start = start;
                gap = gap.max(token.gap);
            }
            if token.is("#")
                && let Some(index) = body.peek().and_then(|next| definition.parameter(next))
            {
                body.next();
                let string = quote(&spell(&arguments[index]));
                output.push(Token::new(Kind::String, &string, gap, origin));
                self.charge(&output[start..], *span)?;
            } else if let Some(index) = definition.parameter(token) {
                let mut argument = &arguments[index];
                let is_rest = rest.is_some() && index + 1 == arguments.len();
                if pasting && is_rest && output[operand_start..].last().is_some_and(|t| t.is(",")) {
                    // GNU's `, ## __VA_ARGS__` pastes nothing, and drops a comma that would dangle.
                    pasting = false;
                    output.truncate(start - usize::from(argument.is_empty()));
                    operand_start = output.len();
                } else if !pasting && !body.peek().is_some_and(|next| next.is("##")) {
                    argument = match &mut expanded[index] {
                        Some(tokens) => tokens,
                        unset => unset.insert(self.expand_list(argument, *span)?),
                    };
                }
                self.charge(argument, *span)?;
                output.extend(argument.iter().map(|token| self.sources.pass(token, origin)));
            } else {
                output.push(Token { origin, ..token.clone() });
            }

            if start < output.len() {
                output[start].gap = std::mem::replace(&mut gap, Gap::None);
                if pasting && operand_start < start {
                    let right = output.remove(start);
                    self.paste(&mut output[start - 1], &right, origin)?;
                }
            }
            pasting = false;
        }
        if let Some(first) = output.first_mut() {
            first.gap = Gap::None;
        }
        Ok(output)
    }

    /// Joins `right`, which stands at `origin` in the body, to `left`.
    fn paste(&mut self, left: &mut Token, right: &Token, origin: OriginId) -> Result<(), Fatal> {
        let text = format!("{}{}", left.text, right.text);
        let span = left.span().to(origin.into());
        match lexer::next_on_line(&text, &mut 0) {
            Some(lexeme) if lexeme.range == (0..text.len()) && lexeme.kind != Kind::Invalid => {
                let origin = self.sources.add_origin(Origin::Joined(span));
                *left = Token::new(lexeme.kind, &text, left.gap, origin);
                self.charge([&*left], span)
            }
            _ => {
                let message =
                    format!("`{}` and `{}` do not join into one token", left.text, right.text);
                self.error(span, message, "remove the `##` between them")
            }
        }
    }

    fn charge<'t>(
        &mut self,
        tokens: impl IntoIterator<Item = &'t Token>,
        span: Span,
    ) -> Result<(), Fatal> {
        let weight = tokens.into_iter().map(Token::weight).sum();
        self.sources.charge(weight, span).map_err(|error| self.problems.fatal(*error))
    }
}

/// The body, with each `__VA_OPT__(...)` replaced by its contents, or by nothing if the variable
/// arguments `rest` are empty.
fn chosen_body<'m>(definition: &'m Macro, rest: Option<&Vec<Token>>) -> Vec<&'m Token> {
    let mut chosen = Vec::with_capacity(definition.body.len());
    let mut body = definition.body.iter().peekable();
    while let Some(token) = body.next() {
        if let Some(rest) = rest
            && token.is("__VA_OPT__")
            && body.next_if(|next| next.is("(")).is_some()
        {
            let mut depth = 1;
            let contents = body.by_ref().take_while(|token| {
                depth += i32::from(token.is("(")) - i32::from(token.is(")"));
                depth > 0
            });
            chosen.extend(contents.filter(|_| !rest.is_empty()));
        } else {
            chosen.push(token);
        }
    }
    chosen
}

/// The string literal that stands for `text`.
pub(super) fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
