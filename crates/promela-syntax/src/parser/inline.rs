//! Inlines. As in SPIN, a body is kept as tokens and parsed anew at each call, with the tokens of
//! each argument in place of its parameter. No parentheses are added: with `a + b` for `x`, `x * 2`
//! is `a + b * 2`.

use std::cell::Cell;
use std::mem;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Abandon, Input, Parsed, Parser};
use crate::ast::{BlockKind, Reference, StatementKind};
use crate::problems::count_arguments;
use crate::sources::{Call, Origin, Signature, Span};
use crate::token::{Gap, Token, span_of};

pub(super) struct Inline {
    signature: Arc<Signature>,
    /// With its braces.
    body: Vec<Token>,
    state: Cell<State>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Ready,
    /// A call of it is being read.
    Expanding,
    /// An error was reported in it, which further calls would only repeat.
    Broken,
}

/// A call whose body is being read.
pub(super) struct Expansion {
    /// The `x` of `x = name(...)`, and the weight of its tokens.
    target: Option<(Reference, usize)>,
}

impl Parser<'_> {
    pub(super) fn define_inline(&mut self) -> Parsed<()> {
        self.advance();
        let name = self.name("the name of the inline")?;
        if self.inlines.contains_key(name.text.as_str()) {
            let message = format!("the inline `{}` is defined twice", name.text);
            return Err(self.error(name.span, message, "rename or remove one of the two"));
        }
        let mut signature = Signature {
            name: name.text.into(),
            is_inline: true,
            parameters: FxHashMap::default(),
            body: None,
        };
        // A faulty inline is defined too, so that its calls are not reported as well.
        let (body, state, result) = match self.inline_definition(&mut signature) {
            Ok(body) => (body, State::Ready, Ok(())),
            Err(abandon) => (Vec::new(), State::Broken, Err(abandon)),
        };
        let inline = Inline { signature: Arc::new(signature), body, state: Cell::new(state) };
        self.inlines.insert(inline.signature.name.clone(), Rc::new(inline));
        result
    }

    /// Reads the parameters into `signature`, and gives the body.
    fn inline_definition(&mut self, signature: &mut Signature) -> Parsed<Vec<Token>> {
        let help = "write `inline name(a, b) { ... }`; the parameters have no types";
        let names = self.enclosed("(", help, |this| match this.at(")") {
            true => Ok(Vec::new()),
            false if this.at_declaration() => Err(this.expected("the name of a parameter", help)),
            false => this.list(|this| this.name("the name of a parameter")),
        })?;
        for (index, name) in names.iter().enumerate() {
            if signature.parameters.insert(name.text.as_str().into(), index).is_some() {
                let message = format!("two parameters are named `{}`", name.text);
                return Err(self.error(name.span, message, "rename one of them"));
            }
        }
        let opener = self.input.position;
        self.expect("{", help)?;
        let mut depth = 1;
        while depth > 0 {
            if self.at_end() {
                // The items that were taken for the body may be sound, so go back to the first.
                self.input.position = opener + 1;
                while !self.at_end() && !self.at_item() {
                    self.advance();
                }
                return Err(self.unclosed(opener));
            }
            depth += i32::from(self.at("{")) - i32::from(self.at("}"));
            self.advance();
        }
        Ok(self.input.tokens[opener..self.input.position].to_vec())
    }

    pub(super) fn at_inline_call(&self) -> bool {
        self.peek_at(1).is("(") && self.inlines.contains_key(&self.peek().text)
    }

    pub(super) fn call_inline(
        &mut self,
        target: Option<(Reference, usize)>,
    ) -> Parsed<StatementKind> {
        let inline = Rc::clone(&self.inlines[&self.peek().text]);
        let Signature { name, parameters, .. } = &*inline.signature;
        let start = self.advance();
        let arguments = self.enclosed("(", "each `(` needs its `)`", Self::inline_arguments)?;
        let span = self.since(start);
        match inline.state.get() {
            State::Ready => {}
            State::Broken => {
                return Ok(StatementKind::Block { kind: BlockKind::Inline, body: Vec::new() });
            }
            State::Expanding => {
                let help = "an inline is copied into each call, so use a loop or `run` a proctype";
                return Err(self.error(span, format!("the inline `{name}` calls itself"), help));
            }
        }
        if arguments.len() != parameters.len() {
            let takes = count_arguments(parameters.len());
            let message = format!("the inline `{name}` takes {takes}, not {}", arguments.len());
            return Err(self.error(span, message, "give one argument for each parameter"));
        }

        let tokens = self.instantiate(&inline, span, &arguments)?;
        let errors = self.problems.error_count();
        let caller = mem::replace(&mut self.input, Input::new(tokens));
        inline.state.set(State::Expanding);
        self.expansions.push(Expansion { target });
        let block = self.block_of(BlockKind::Inline);
        self.expansions.pop();
        let is_sound = self.problems.error_count() == errors;
        inline.state.set(if is_sound { State::Ready } else { State::Broken });
        self.input = caller;
        // Whatever went wrong in the body, the caller's brackets are still in order.
        block.map_err(|abandon| if abandon == Abandon::Item { Abandon::Statement } else { abandon })
    }

    fn inline_arguments(&mut self) -> Parsed<Vec<Vec<Token>>> {
        if self.at(")") { Ok(Vec::new()) } else { self.list(Self::inline_argument) }
    }

    fn inline_argument(&mut self) -> Parsed<Vec<Token>> {
        let mut tokens = Vec::new();
        let mut depth = 0_usize;
        while !self.at(";") && !self.at("{") && !self.at_sequence_end() {
            match self.peek().text() {
                "," | ")" | "]" if depth == 0 => break,
                "(" | "[" => depth += 1,
                ")" | "]" => depth -= 1,
                _ => {}
            }
            tokens.push(Token { gap: self.peek().gap.min(Gap::Space), ..self.peek().clone() });
            self.advance();
        }
        if tokens.is_empty() {
            return Err(self.expected("an argument", "add it, or remove the comma"));
        }
        Ok(tokens)
    }

    /// The body of `inline` for the call at `span`.
    fn instantiate(
        &mut self,
        inline: &Inline,
        span: Span,
        arguments: &[Vec<Token>],
    ) -> Parsed<Vec<Token>> {
        let signature = &inline.signature;
        let call = self.sources.add_call(Call {
            callee: Arc::clone(signature),
            span,
            arguments: arguments.iter().map(|argument| span_of(argument)).collect(),
        });
        let mut tokens = Vec::with_capacity(inline.body.len() + 1);
        for token in &inline.body {
            let origin = self.sources.add_origin(Origin::Body { token: token.origin, call });
            let start = tokens.len();
            if let Some(&index) = signature.parameters.get(&token.text) {
                let argument = self.argument_as_spin_reads_it(signature, arguments, index)?;
                tokens.extend(argument.into_iter().map(|token| self.sources.pass(token, origin)));
                // An argument does not fuse with what comes before it, as `!` and `!x` might.
                tokens[start].gap = token.gap.max(Gap::Space);
            } else {
                tokens.push(Token { origin, ..token.clone() });
            }
            self.charge(tokens[start..].iter().map(Token::weight).sum(), span)?;
        }
        Ok(tokens)
    }

    /// SPIN takes the last name of a longer argument for the parameter of that name, if there is
    /// one: given `inline f(a, b)`, the call `f(1 + b, 3)` passes `1 + 3`. That is kept, with a
    /// warning. Where it would never end, SPIN hangs, and here the argument stays as written.
    fn argument_as_spin_reads_it<'t>(
        &mut self,
        signature: &Signature,
        arguments: &'t [Vec<Token>],
        index: usize,
    ) -> Parsed<Vec<&'t Token>> {
        let written = || arguments[index].iter().collect();
        let mut tokens: Vec<&Token> = written();
        let mut current = &arguments[index];
        let mut captures = 0;
        while let [_, .., last] = &current[..]
            && let Some(&next) = signature.parameters.get(&last.text)
            && !matches!(&arguments[next][..], [only] if only.text == last.text)
        {
            captures += 1;
            if captures >= arguments.len() {
                return Ok(written());
            }
            current = &arguments[next];
            self.charge(current.len(), last.span())?;
            tokens.pop();
            tokens.extend(current);
        }
        if captures > 0
            && let Some(last) = arguments[index].last()
        {
            self.problems.warn(|| {
                let (name, inline) = (&last.text, &signature.name);
                let message =
                    format!("as in SPIN, `{name}` here means the parameter of `{inline}`");
                let help = "if that is not intended, rename the parameter";
                self.sources.diagnostic(last.span(), message).with_help(help)
            });
        }
        Ok(tokens)
    }

    /// Reads `return value`. It assigns to the caller's variable, and does not leave the inline.
    pub(super) fn return_value(&mut self) -> Parsed<StatementKind> {
        let span = self.advance();
        let Some((target, weight)) = self.expansions.last().and_then(|call| call.target.clone())
        else {
            let help = "`return value` belongs in an inline that is called as `x = name(...)`";
            return Err(self.error(span, "there is nothing to return a value to", help));
        };
        self.charge(weight, span)?;
        Ok(StatementKind::Assign { target, value: self.expression()? })
    }

    fn charge(&mut self, weight: usize, span: Span) -> Parsed<()> {
        self.sources.charge(weight, span).map_err(|error| self.problems.fatal(*error).into())
    }
}
