//! `let` definitions. They are substituted token by token, since an argument may end up in an atom.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::{self, Class, Token};
use super::{operators, parser};
use crate::Error;

/// Over a whole file, counting every intermediate result, and a long token as several.
const MAX_TOKENS: usize = 1_000_000;
const MAX_DEPTH: usize = 64;

#[derive(Default)]
pub struct Macros<'a> {
    definitions: FxHashMap<&'a str, Definition<'a>>,
    /// The definitions and the arguments (`None`) that are being expanded.
    active: Vec<Option<&'a str>>,
    produced: usize,
}

#[derive(Clone)]
struct Definition<'a> {
    parameters: Vec<&'a str>,
    body: &'a [Token<'a>],
}

/// What each parameter stands for, already expanded.
type Arguments<'a> = FxHashMap<&'a str, Vec<Token<'a>>>;

impl<'a> Macros<'a> {
    /// Takes in a whole `let` declaration, whose brackets match.
    pub fn define(&mut self, declaration: &'a [Token<'a>]) -> Result<(), Error> {
        let malformed = |token: &Token| {
            Error::new(&token.span, "this `let` is malformed")
                .with_help("write `let NAME = FORMULA` or `let NAME(A, B) = FORMULA`")
        };
        let [_, name, rest @ ..] = declaration else { return Err(malformed(&declaration[0])) };
        let (list, length) = list(rest, &lexer::closers(rest)?, 0);
        let mut parameters = Vec::new();
        for item in list {
            match item {
                [it] if it.class == Class::Word => parameters.push(it.text),
                _ => return Err(malformed(item.first().unwrap_or(name))),
            }
        }
        let end = rest.iter().rposition(|token| token.text != ";").map_or(0, |last| last + 1);
        let body = match &rest[length..end] {
            [sign, body @ ..] if sign.text == "=" && !body.is_empty() => body,
            _ => return Err(malformed(name)),
        };
        if name.class != Class::Word || operators::is_reserved(name.text) {
            return Err(Error::new(&name.span, format!("`{}` cannot name a `let`", name.text)));
        }
        let mut names = parameters.clone();
        names.sort_unstable();
        let repeated = names.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0]);
        let rebound = bound_names(body).find(|it| names.binary_search(it).is_ok());
        if let Some(twice) = repeated.or(rebound) {
            let message = format!("`{}` binds `{twice}` twice", name.text);
            return Err(Error::new(&name.span, message).with_help("rename one of them"));
        }
        match self.definitions.insert(name.text, Definition { parameters, body }) {
            Some(_) => Err(Error::new(&name.span, format!("`{}` is defined twice", name.text))),
            None => Ok(()),
        }
    }

    pub fn expand(&mut self, tokens: &[Token<'a>]) -> Result<Vec<Token<'a>>, Error> {
        self.substitute(tokens, &Arguments::default())
    }

    fn substitute(
        &mut self,
        tokens: &[Token<'a>],
        arguments: &Arguments<'a>,
    ) -> Result<Vec<Token<'a>>, Error> {
        let closers = lexer::closers(tokens)?;
        let (mut result, mut at) = (Vec::new(), 0);
        while let Some(token) = tokens.get(at) {
            let before = result.len();
            let is_free = token.class == Class::Word && !is_member(tokens, at);
            at += 1;
            if is_free && let Some(argument) = arguments.get(token.text) {
                splice(&mut result, argument.clone(), token);
            } else if is_free && let Some(definition) = self.definitions.get(token.text).cloned() {
                let (list, length) = list(tokens, &closers, at);
                at += length;
                let site = token.site.start..tokens[at - 1].site.end;
                splice(&mut result, self.call(token, &definition, &list, arguments)?, token);
                result[before..].iter_mut().for_each(|it| it.site = site.clone());
            } else {
                result.push(token.clone());
            }
            let weight = |it: &Token| 1 + (it.gap.len() + it.text.len()) / 32;
            self.produced += result[before..].iter().map(weight).sum::<usize>();
            if self.produced > MAX_TOKENS {
                let message = "the definitions expand to more than a million tokens";
                return Err(Error::new(&token.span, message));
            }
        }
        Ok(result)
    }

    fn call(
        &mut self,
        name: &Token<'a>,
        definition: &Definition<'a>,
        list: &[&[Token<'a>]],
        outer: &Arguments<'a>,
    ) -> Result<Vec<Token<'a>>, Error> {
        let error = |problem: String| Error::new(&name.span, format!("`{}` {problem}", name.text));
        let (wanted, given) = (definition.parameters.len(), list.len());
        if wanted != given {
            let plural = if wanted == 1 { "" } else { "s" };
            return Err(error(format!("takes {wanted} argument{plural}, not {given}")));
        }
        if list.iter().any(|argument| argument.is_empty()) {
            return Err(error("is given an empty argument".to_owned()));
        }
        if self.active.contains(&Some(name.text)) {
            return Err(error("is defined in terms of itself".to_owned()));
        }
        if self.active.len() == MAX_DEPTH {
            return Err(error(format!("is more than {MAX_DEPTH} definitions deep")));
        }
        let bound: FxHashSet<_> = bound_names(definition.body).collect();
        let mut arguments = Arguments::default();
        self.active.push(None);
        for (&parameter, argument) in definition.parameters.iter().zip(list) {
            let argument = self.substitute(argument, outer)?;
            let own: FxHashSet<_> = bound_names(&argument).collect();
            let is_captured = |it: &&Token| bound.contains(it.text) && !own.contains(it.text);
            if let Some(captured) = argument.iter().find(is_captured) {
                return Err(error(format!(
                    "binds `{}`, which its argument also uses",
                    captured.text
                ))
                .with_help("rename one of them"));
            }
            arguments.insert(parameter, argument);
        }
        self.active.pop();
        self.active.push(Some(name.text));
        let body = self.substitute(definition.body, &arguments)?;
        self.active.pop();
        Ok(body)
    }
}

/// The items of the bracketed list at `at`, if one is there, and its length in tokens.
fn list<'t, 'a>(
    tokens: &'t [Token<'a>],
    closers: &[usize],
    at: usize,
) -> (Vec<&'t [Token<'a>]>, usize) {
    if tokens.get(at).is_none_or(|token| token.text != "(") {
        return (Vec::new(), 0);
    }
    let (mut items, mut start, mut next, end) = (Vec::new(), at + 1, at + 1, closers[at]);
    while next < end {
        if tokens[next].text == "," {
            items.push(&tokens[start..next]);
            start = next + 1;
        }
        next = parser::binder_end(tokens, next).unwrap_or(closers[next]) + 1;
    }
    if end > at + 1 {
        items.push(&tokens[start..end]);
    }
    (items, end + 1 - at)
}

fn bound_names<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    let names = move |at| Some(tokens[at + 1..parser::binder_end(tokens, at)?].iter().step_by(2));
    (0..tokens.len()).filter_map(names).flatten().map(|token| token.text)
}

/// Whether the word at `at` is the `x` of `a.x`, `P@x`, `P:x` or `open(x: 1)`.
fn is_member(tokens: &[Token], at: usize) -> bool {
    let is_spaced = |at: usize| tokens.get(at).is_some_and(|token| !token.gap.is_empty());
    let text = |at: usize| tokens.get(at).map_or("", |token| token.text);
    match text(at.wrapping_sub(1)) {
        "." | "@" => true,
        ":" => !is_spaced(at - 1) && !is_spaced(at) && !ends_binder(tokens, at - 1),
        "(" | "," => text(at + 1) == ":" && is_spaced(at + 2),
        _ => false,
    }
}

fn ends_binder(tokens: &[Token], colon: usize) -> bool {
    let start = (0..colon).rev().skip(1).step_by(2).find(|&at| tokens[at].text != ",");
    start.and_then(|start| parser::binder_end(tokens, start)) == Some(colon)
}

/// Adds `tokens` in the place of `name`, in brackets unless they are one term such as `P[1].x`.
fn splice<'a>(result: &mut Vec<Token<'a>>, mut tokens: Vec<Token<'a>>, name: &Token<'a>) {
    let mut depth = 0;
    let is_term = tokens.iter().all(|token| {
        depth += i32::from(token.opens()) - i32::from(token.closes());
        match token.class {
            _ if depth > 0 => true,
            Class::Symbol => token.closes() || matches!(token.text, "." | "@" | ":"),
            _ => tokens.len() == 1 || !operators::is_reserved(token.text),
        }
    });
    if !is_term {
        let bracket = |text| Token { class: Class::Symbol, text, gap: "", ..name.clone() };
        tokens[0].gap = "";
        tokens.insert(0, bracket("("));
        tokens.push(bracket(")"));
    }
    tokens[0].gap = name.gap;
    result.append(&mut tokens);
}
