//! Top-level items.

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::declaration::Declared;
use super::keyword::{is_proctype, is_separator};
use super::{Abandon, Context, Parsed, Parser, closer, is_name};
use crate::ast::{Claim, ClaimKind, Expr, Item, Ltl, Name, Proctype, Typedef};
use crate::token::{Kind, Token};

/// The names that follow `proctype` anywhere in `tokens`.
pub(super) fn proctype_names(tokens: &[Token]) -> FxHashSet<SmolStr> {
    let declarations = tokens.windows(2).filter(|pair| is_proctype(pair[0].text()));
    declarations.map(|pair| pair[1].text.clone()).collect()
}

impl Parser<'_> {
    pub(super) fn model(&mut self) {
        while !self.at_end() {
            let start = self.input.position;
            let is_declaration = self.at_declaration() || self.at("typedef");
            match self.item() {
                Ok(()) => {}
                Err(Abandon::Model) => return,
                Err(_) => self.skip_item(start, is_declaration),
            }
        }
    }

    fn item(&mut self) -> Parsed<()> {
        let item = match self.peek().text() {
            "active" | "proctype" | "D_proctype" => Item::Proctype(self.proctype()?),
            "init" => Item::Proctype(self.init()?),
            "never" => Item::Claim(self.claim(ClaimKind::Never)?),
            "trace" => Item::Claim(self.claim(ClaimKind::Trace)?),
            "notrace" => Item::Claim(self.claim(ClaimKind::Notrace)?),
            "ltl" => Item::Ltl(self.ltl()?),
            "typedef" => Item::Typedef(self.typedef()?),
            "inline" => return self.define_inline(),
            text if is_separator(text) => {
                self.advance();
                return Ok(());
            }
            _ if self.at_declaration() => match self.declaration()? {
                Declared::Mtype(declaration) => Item::Mtype(declaration),
                Declared::Variables(variables) => {
                    self.items.extend(variables.into_iter().map(Item::Variable));
                    return Ok(());
                }
            },
            text => {
                let help = match text {
                    "}" => "remove it, or add the `{` that it closes",
                    _ => "statements belong in a `proctype` or in `init`",
                };
                return Err(self.expected("a declaration or a `proctype`", help));
            }
        };
        self.items.push(item);
        Ok(())
    }

    fn proctype(&mut self) -> Parsed<Proctype> {
        let help = "write `proctype Name(byte a; bool b) { ... }`";
        let active = match self.eat("active") {
            true if self.at("[") => {
                Some(self.enclosed("[", "write `active [N] proctype`", Self::expression)?)
            }
            true => Some(Expr::constant(1, self.previous().span())),
            false => None,
        };
        let deterministic = self.eat("D_proctype");
        if !deterministic {
            self.expect("proctype", help)?;
        }
        let name = self.name("the name of the proctype")?;
        self.proctypes.insert(name.text.as_str().into());
        let parameters = self.enclosed("(", help, Self::members)?;
        if let Some(parameter) = parameters.iter().find(|p| p.initializer.is_some()) {
            let help = "its value comes from `run`, and is 0 in an `active` process";
            return Err(self.error(parameter.span, "a parameter cannot have an initializer", help));
        }
        let priority = self.priority()?;
        let provided = match self.eat("provided") {
            true => Some(self.enclosed("(", "write `provided (condition)`", Self::expression)?),
            false => None,
        };
        let body = self.block()?;
        let end = self.previous().span();
        Ok(Proctype { name, active, deterministic, parameters, priority, provided, body, end })
    }

    fn init(&mut self) -> Parsed<Proctype> {
        let span = self.advance();
        Ok(Proctype {
            name: Name { text: "init".to_owned(), span },
            active: Some(Expr::constant(1, span)),
            deterministic: false,
            parameters: Vec::new(),
            priority: self.priority()?,
            provided: None,
            body: self.block()?,
            end: self.previous().span(),
        })
    }

    fn claim(&mut self, kind: ClaimKind) -> Parsed<Claim> {
        let span = self.advance();
        let name = if kind == ClaimKind::Never { self.optional_name()? } else { None };
        let body = self.within(Context { in_claim: true, ..self.context }, Self::block)?;
        Ok(Claim { kind, name, body, span, end: self.previous().span() })
    }

    pub(super) fn ltl(&mut self) -> Parsed<Ltl> {
        let help = "write `ltl name { formula }`";
        let span = self.advance();
        let name = self.optional_name()?;
        let first = self.input.position;
        self.expect("{", help)?;
        let mut open = vec![first];
        while let Some(&opener) = open.last() {
            match self.peek().text() {
                "(" | "[" | "{" => open.push(self.input.position),
                text if Some(text) == closer(self.input.tokens[opener].text()) => {
                    open.pop();
                }
                ")" | "]" | "}" => return Err(self.unclosed(opener)),
                _ if self.at_end() || self.at_item() => return Err(self.unclosed(opener)),
                _ => {}
            }
            self.advance();
        }
        let tokens = self.input.tokens[first + 1..self.input.position - 1].to_vec();
        if tokens.iter().all(|token| token.is(";")) {
            return Err(self.error(self.since(span), "this `ltl` block has no formula", help));
        }
        Ok(Ltl { name, tokens, span })
    }

    fn typedef(&mut self) -> Parsed<Typedef> {
        let help = "write `typedef Name { byte a; bool b }`";
        self.advance();
        let name = self.name("the name of the type")?;
        self.typedefs.insert(name.text.as_str().into());
        let fields = self.enclosed("{", help, Self::members)?;
        if fields.is_empty() {
            return Err(self.error(name.span, "a `typedef` needs at least one field", help));
        }
        Ok(Typedef { name, fields })
    }

    fn optional_name(&mut self) -> Parsed<Option<Name>> {
        // A keyword in the name's place is reported as a bad name, and not as a missing `{`.
        let is_named =
            is_name(self.peek()) || (self.peek().kind == Kind::Word && self.peek_at(1).is("{"));
        is_named.then(|| self.name("a name")).transpose()
    }
}
