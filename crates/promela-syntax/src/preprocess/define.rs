//! Macro definitions.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::{Malformed, Preprocessor};
use crate::sources::{Signature, Span};
use crate::token::{Gap, Kind, Token, span_of};

/// The macros whose value depends on where they are used.
pub(super) const BUILT_IN: [&str; 3] = ["__LINE__", "__FILE__", "__COUNTER__"];

pub(super) struct Macro {
    pub signature: Arc<Signature>,
    pub form: Form,
    /// It neither starts nor ends with `##`.
    pub body: Vec<Token>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Object,
    Function,
    /// The last parameter takes all remaining arguments.
    Variadic,
}

type Parameters = FxHashMap<SmolStr, usize>;

impl Macro {
    /// Reads what follows `#define`.
    pub fn parse(directive: Span, tokens: &[Token]) -> Result<Self, Malformed> {
        let name = macro_name(directive, tokens)?;
        let (form, parameters, body) = match &tokens[1..] {
            [open, rest @ ..] if open.is("(") && open.gap == Gap::None => parameters(open, rest)?,
            body => (Form::Object, Parameters::default(), body),
        };
        if let Some(paste) = [body.first(), body.last()].into_iter().flatten().find(|t| t.is("##"))
        {
            let help = "`##` joins the tokens on its two sides";
            return Err(Malformed::new(
                paste.span(),
                "a macro cannot start or end with `##`",
                help,
            ));
        }
        let signature = Signature {
            name: name.text.clone(),
            is_inline: false,
            parameters,
            body: span_of(body),
        };
        Ok(Self { signature: Arc::new(signature), form, body: body.to_vec() })
    }

    /// The position of the parameter that `token` names.
    pub fn parameter(&self, token: &Token) -> Option<usize> {
        self.signature.parameters.get(&token.text).copied()
    }

    fn means_the_same_as(&self, other: &Self) -> bool {
        self.form == other.form
            && self.signature.parameters == other.signature.parameters
            && self.body.iter().map(Token::text).eq(other.body.iter().map(Token::text))
    }
}

/// The name that a directive's operands start with.
pub(super) fn macro_name(directive: Span, operands: &[Token]) -> Result<&Token, Malformed> {
    match operands.first() {
        Some(name) if name.kind == Kind::Word && !name.is("defined") => Ok(name),
        other => Err(Malformed::new(
            other.map_or(directive, Token::span),
            "expected the name of a macro",
            "a name starts with a letter or `_`",
        )),
    }
}

/// Reads the parameters after `open`, and gives the tokens after them too.
fn parameters<'t>(
    open: &Token,
    tokens: &'t [Token],
) -> Result<(Form, Parameters, &'t [Token]), Malformed> {
    let help =
        "write `#define NAME(a, b) ...`, or put a space before `(` if the value starts there";
    let malformed = |at: &Token, message: &str| Malformed::new(at.span(), message, help);
    let close = tokens.iter().position(|token| token.is(")"));
    let close = close.ok_or_else(|| malformed(open, "this `(` is never closed"))?;
    let mut form = Form::Function;
    let mut parameters = Parameters::default();
    for parameter in tokens[..close].split(|token| token.is(",")).filter(|_| close > 0) {
        let at = parameter.first().unwrap_or(open);
        let name;
        (name, form) = match parameter {
            _ if form == Form::Variadic => return Err(malformed(at, "`...` must come last")),
            [dots] if dots.is("...") => ("__VA_ARGS__", Form::Variadic),
            [name, dots] if name.kind == Kind::Word && dots.is("...") => {
                (name.text(), Form::Variadic)
            }
            [name] if name.kind == Kind::Word => (name.text(), Form::Function),
            _ => return Err(malformed(at, "expected the name of a parameter")),
        };
        if parameters.insert(name.into(), parameters.len()).is_some() {
            let message = format!("two parameters are named `{name}`");
            return Err(Malformed::new(at.span(), message, "rename one of them"));
        }
    }
    Ok((form, parameters, &tokens[close + 1..]))
}

impl Preprocessor<'_> {
    pub(super) fn define(&mut self, definition: Macro, span: Span) {
        let name = definition.signature.name.clone();
        if self.macros.get(&name).is_some_and(|old| !old.means_the_same_as(&definition)) {
            self.problems.warn(|| {
                let message = format!("the macro `{name}` is redefined, and this definition wins");
                let help = format!("to keep an earlier one, put this inside `#ifndef {name}`");
                self.sources.diagnostic(span, message).with_help(help)
            });
        }
        self.macros.insert(name, Arc::new(definition));
    }

    pub(super) fn is_defined(&self, name: &str) -> bool {
        self.macros.contains_key(name) || BUILT_IN.contains(&name)
    }
}
