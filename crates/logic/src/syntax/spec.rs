//! Spec files: `property` and `let` declarations.

use rustc_hash::FxHashSet;

use super::lexer::{self, Class, Token};
use super::macros::Macros;
use super::{Atom, Dialect, Vocabulary, operators, parser};
use crate::{Error, Formula};

const FORMS: &str = "a spec file holds `property NAME: FORMULA` and `let NAME(ARGS) = FORMULA`";

/// Reads a spec file, and gives its properties in order. There is at least one.
pub fn parse_spec(
    text: &str,
    vocabulary: &dyn Vocabulary,
) -> Result<Vec<(String, Formula<Atom>)>, Error> {
    let tokens = lexer::tokens(text)?;
    let mut starts: Vec<_> =
        (0..tokens.len()).filter(|&at| at == 0 || starts_declaration(&tokens[at..])).collect();
    starts.push(tokens.len());
    let mut macros = Macros::default();
    let mut properties = Vec::new();
    for declaration in starts.windows(2).map(|pair| &tokens[pair[0]..pair[1]]) {
        lexer::closers(declaration)?;
        match declaration[0].text {
            "let" => macros.define(declaration)?,
            "property" => properties.push(declaration),
            found => {
                let message = format!("expected `property` or `let`, found `{found}`");
                return Err(Error::new(&declaration[0].span, message).with_help(FORMS));
            }
        }
    }
    if properties.is_empty() {
        return Err(Error::new(&(0..0), "the file has no property").with_help(FORMS));
    }
    let mut names = FxHashSet::default();
    let property = |declaration: &[_]| {
        let (heading, body) = split_heading(declaration)?;
        let name = lexer::spell(heading);
        let span = heading[0].span.start..heading[heading.len() - 1].span.end;
        if !names.insert(name.clone()) {
            return Err(Error::new(&span, format!("there is already a property `{name}`")));
        }
        let body = macros.expand(body)?;
        Ok((name, parser::formula(text, &body, &span, Dialect::Standard, vocabulary)?))
    };
    properties.into_iter().map(property).collect()
}

/// `property` and `let` stay usable as names, since a name is never followed by another.
fn starts_declaration(tokens: &[Token]) -> bool {
    let [keyword, name, rest @ ..] = tokens else { return false };
    let is_keyword = |token: &Token| matches!(token.text, "property" | "let");
    let may_follow_name =
        is_keyword(name) || operators::infix(name.text, Dialect::Standard).is_some();
    is_keyword(keyword)
        && name.class != Class::Symbol
        && (!may_follow_name || rest.first().is_some_and(|it| matches!(it.text, ":" | "=")))
}

/// A property's name, which may have hyphens and dots, and its formula.
fn split_heading<'t, 'a>(
    declaration: &'t [Token<'a>],
) -> Result<(&'t [Token<'a>], &'t [Token<'a>]), Error> {
    let in_name = |&(index, token): &(usize, &Token)| {
        (matches!(token.class, Class::Word | Class::Number) || matches!(token.text, "-" | "."))
            && (index == 0 || token.gap.is_empty())
    };
    let length = declaration[1..].iter().enumerate().take_while(in_name).count();
    match declaration[1..].split_at(length) {
        (name, [colon, body @ ..]) if length > 0 && colon.text == ":" => Ok((name, body)),
        _ => Err(Error::new(&declaration[length].span, "a property needs a name and a colon")
            .with_help(FORMS)),
    }
}
