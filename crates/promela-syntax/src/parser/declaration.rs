//! Declarations of variables, parameters, fields and `mtype` constants.

use super::keyword::{is_visibility, starts_declaration};
use super::{Parsed, Parser, is_name};
use crate::ast::{Declaration, Expr, ExprKind, Initializer, MtypeDeclaration, Name, Type};
use crate::token::Gap;

/// What one declaration declares.
pub(super) enum Declared {
    Variables(Vec<Declaration>),
    Mtype(MtypeDeclaration),
}

impl Parser<'_> {
    /// Two names side by side count too, so that a misspelt type is reported as one.
    pub(super) fn at_declaration(&self) -> bool {
        let (first, second) = (self.peek(), self.peek_at(1));
        starts_declaration(first.text())
            || (is_name(second)
                && is_name(first)
                && (second.gap != Gap::Line || self.typedefs.contains(&first.text)))
    }

    pub(super) fn declaration(&mut self) -> Parsed<Declared> {
        let hidden = self.at("hidden");
        if is_visibility(self.peek().text()) {
            self.advance();
        }
        match self.type_name()? {
            Type::Mtype(subtype) if self.at("=") || self.at("{") => {
                self.eat("=");
                let names = self.enclosed("{", "write `mtype = { a, b }`", Self::constants)?;
                Ok(Declared::Mtype(MtypeDeclaration { subtype, names }))
            }
            ty => {
                let mut variables = vec![self.variable(hidden, &ty)?];
                // A comma before another type is taken for a semicolon, as in C's parameters.
                while self.eat(",") && !self.at_declaration_after_comma() {
                    variables.push(self.variable(hidden, &ty)?);
                }
                Ok(Declared::Variables(variables))
            }
        }
    }

    /// Reads the names of `mtype` constants. Commas are optional, and may be repeated.
    fn constants(&mut self) -> Parsed<Vec<Name>> {
        let mut names = Vec::new();
        loop {
            names.push(self.name("the name of a constant")?);
            while self.eat(",") {}
            if !is_name(self.peek()) && (self.at("}") || !self.previous().is(",")) {
                return Ok(names);
            }
        }
    }

    fn at_declaration_after_comma(&self) -> bool {
        let next = self.peek_at(1);
        (starts_declaration(self.peek().text()) || self.typedefs.contains(&self.peek().text))
            && (is_name(next) || next.is(":"))
    }

    /// Reads the parameters of a proctype or the fields of a `typedef`.
    pub(super) fn members(&mut self) -> Parsed<Vec<Declaration>> {
        let mut members = Vec::new();
        loop {
            while self.eat(";") {}
            if !self.at_declaration() {
                if is_name(self.peek()) {
                    return Err(self.expected("a type and a name", "write, for example, `byte x`"));
                }
                return Ok(members);
            }
            let start = self.peek().span();
            match self.declaration()? {
                Declared::Variables(variables) => members.extend(variables),
                Declared::Mtype(_) => {
                    let message = "`mtype` constants cannot be declared here";
                    return Err(self.error(
                        self.since(start),
                        message,
                        "move them to the top level",
                    ));
                }
            }
        }
    }

    /// The width of `unsigned` is 0 until the variable gives it.
    fn type_name(&mut self) -> Parsed<Type> {
        let ty = match self.peek().text() {
            "bit" => Type::Bit,
            "bool" => Type::Bool,
            "byte" | "pid" => Type::Byte,
            "short" => Type::Short,
            "int" => Type::Int,
            "chan" => Type::Chan,
            "unsigned" => Type::Unsigned(0),
            "mtype" => {
                self.advance();
                let subtype = self.eat(":").then(|| self.name("the name of a subtype"));
                return Ok(Type::Mtype(subtype.transpose()?));
            }
            _ if is_name(self.peek()) => return Ok(Type::Named(self.name("a type")?)),
            _ => {
                let help = "the types are `bit`, `bool`, `byte`, `short`, `int`, `unsigned`, \
                            `pid`, `mtype`, `chan` and the names of typedefs";
                return Err(self.expected("a type", help));
            }
        };
        self.advance();
        Ok(ty)
    }

    fn variable(&mut self, hidden: bool, ty: &Type) -> Parsed<Declaration> {
        let name = self.name("the name of a variable")?;
        let ty = match ty {
            Type::Unsigned(_) => Type::Unsigned(self.width()?),
            _ if self.at(":") => {
                let help = "write `unsigned name : bits`";
                return Err(self.error(self.peek().span(), "only `unsigned` takes a width", help));
            }
            other => other.clone(),
        };
        let length = self.index()?;
        if self.at("[") {
            let help = "declare an array of a `typedef` that has an array as its field";
            return Err(self.error(self.peek().span(), "an array has only one dimension", help));
        }
        let initializer = self.eat("=").then(|| self.initializer()).transpose()?;
        Ok(Declaration { hidden, ty, span: self.since(name.span), name, length, initializer })
    }

    fn width(&mut self) -> Parsed<u32> {
        let help = "write `unsigned name : bits`, with 1 to 32 bits";
        self.expect(":", help)?;
        match self.primary()? {
            Expr { kind: ExprKind::Constant(bits @ 1..=32), .. } => Ok(bits.cast_unsigned()),
            Expr { span, .. } => Err(self.error(span, "this is not a possible width", help)),
        }
    }

    fn initializer(&mut self) -> Parsed<Initializer> {
        if self.at("{") {
            let help = "write `{ 1, 2, 3 }`";
            return self.enclosed("{", help, Self::expressions).map(Initializer::List);
        }
        if !self.at("[") {
            return self.expression().map(Initializer::Value);
        }
        let help = "write `chan name = [capacity] of { byte, bool }`";
        let capacity = self.enclosed("[", help, Self::expression)?;
        self.expect("of", help)?;
        let fields = self.enclosed("{", help, |this| this.list(Self::field_type))?;
        Ok(Initializer::Channel(capacity, fields))
    }

    fn field_type(&mut self) -> Parsed<Type> {
        if self.at("unsigned") {
            let message = "a message field cannot be `unsigned`";
            return Err(self.error(self.peek().span(), message, "use `byte`, `short` or `int`"));
        }
        self.type_name()
    }
}
