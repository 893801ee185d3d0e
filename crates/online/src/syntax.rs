//! From the text of an atom to an [`Atom`].

use everyrun_core::stream::Value;
use everyrun_logic::{self as logic, Error};

use crate::{Arithmetic, Atom, Operand, Relation};

/// Of operators and brackets in one atom, so that callers may recurse over it.
const MOST_OPERATORS: usize = 100;
const FORMS: &str =
    r#"an atom looks like `ready`, `speed > 30`, `open(f, "r")` or `open(file: f)`"#;

pub fn parse(atom: &logic::Atom) -> Result<Atom, Error> {
    let mut parser = Parser { atom, rest: &atom.text, operators: 0 };
    let parsed = parser.atom()?;
    if parser.rest.trim_start().is_empty() {
        Ok(parsed)
    } else {
        Err(parser.expected("the end of the atom"))
    }
}

pub fn is_word_part(symbol: char) -> bool {
    symbol.is_alphanumeric() || matches!(symbol, '_' | '.' | '@')
}

#[derive(Clone)]
struct Parser<'a> {
    atom: &'a logic::Atom,
    rest: &'a str,
    operators: usize,
}

impl Parser<'_> {
    fn expected(&self, what: &str) -> Error {
        let rest = self.rest.trim_start();
        let help = if rest.starts_with('=') { "write `==` to compare" } else { FORMS };
        let width = rest.chars().next().map_or(0, char::len_utf8);
        let at = self.atom.text.len() - rest.len();
        Error::new(&self.atom.part(at..at + width), format!("expected {what}")).with_help(help)
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn atom(&mut self) -> Result<Atom, Error> {
        let start = self.clone();
        if let Some(name) = self.name() {
            if self.rest.trim_start().is_empty()
                && (name.as_str().is_some() || start.rest.starts_with(['"', '\'']))
            {
                return Ok(Atom::Flag(name));
            } else if self.eat("(") {
                return self.event(name);
            }
        }
        *self = start;
        let left = self.sum()?;
        let relation = Relation::ALL.into_iter().find(|it| self.eat(it.symbol()));
        let odd_name = r#"put a name that is no word in quotes, as in `"lock-acquired"`"#;
        let refusal = || match self.expected("a comparison") {
            error if self.rest.trim().is_empty() => error.with_help(odd_name),
            error => error,
        };
        let (relation, right) = (relation.ok_or_else(refusal)?, self.sum()?);
        // Only a `let` has reason to compare two constants.
        if let (Operand::Value(a), Operand::Value(b)) = (&left, &right)
            && a.as_str().or(b.as_str()).is_some()
            && self.atom.text.len() == self.atom.span.len()
        {
            return Err(Error::new(&self.atom.span, "this compares two constants").with_help(
                "to compare a field whose name is no word, rename it, as in --field id=user-id",
            ));
        }
        Ok(Atom::Compare(left, relation, right))
    }

    fn event(&mut self, name: Value) -> Result<Atom, Error> {
        let (mut args, mut fields) = (Vec::new(), Vec::new());
        while !self.eat(")") {
            if args.len() + fields.len() > 0 && !self.eat(",") {
                return Err(self.expected("`,` or `)`"));
            }
            let start = self.clone();
            match self.name().filter(|_| self.eat(":")) {
                Some(field) => fields.push((field, self.sum()?)),
                None => {
                    *self = start;
                    args.push(self.sum()?);
                }
            }
        }
        Ok(Atom::Event { name, args, fields })
    }

    fn sum(&mut self) -> Result<Operand, Error> {
        self.chain(&[Arithmetic::Add, Arithmetic::Subtract], |this| {
            this.chain(
                &[Arithmetic::Multiply, Arithmetic::Divide, Arithmetic::Remainder],
                Self::primary,
            )
        })
    }

    fn chain(
        &mut self,
        operators: &[Arithmetic],
        operand: fn(&mut Self) -> Result<Operand, Error>,
    ) -> Result<Operand, Error> {
        let mut left = operand(self)?;
        while let Some(&operator) = operators.iter().find(|it| self.eat(it.symbol())) {
            self.count_operator()?;
            left = Operand::Apply(left.into(), operator, operand(self)?.into());
        }
        Ok(left)
    }

    fn count_operator(&mut self) -> Result<(), Error> {
        self.operators += 1;
        let message = || format!("this atom has more than {MOST_OPERATORS} operators");
        if self.operators > MOST_OPERATORS {
            Err(Error::new(&self.atom.span, message()))
        } else {
            Ok(())
        }
    }

    fn primary(&mut self) -> Result<Operand, Error> {
        if self.eat("(") {
            self.count_operator()?;
            let inner = self.sum()?;
            return if self.eat(")") { Ok(inner) } else { Err(self.expected("`)`")) };
        }
        if let Some(text) = self.quoted() {
            return Ok(Operand::Value(text.into()));
        }
        let (is_negative, start) = (self.eat("-"), self.clone());
        match self.word() {
            word if word.starts_with(|it: char| it.is_ascii_digit() || it == '.') => {
                let mut text = format!("{}{word}", if is_negative { "-" } else { "" });
                if let Some(sign) =
                    ["-", "+"].into_iter().find(|it| word.ends_with(['e', 'E']) && self.eat(it))
                {
                    text.extend([sign, self.word()]);
                }
                let inexact = || {
                    text.parse::<f64>()
                        .ok()
                        .filter(|_| text.contains(['e', 'E']) || word.starts_with('.'))
                };
                let value = inexact().map_or_else(|| Value::from(&text), Value::from);
                let refusal = || {
                    start
                        .expected("a number")
                        .with_help("leave out any unit, or put text in quotes")
                };
                value.as_number().map(|_| Operand::Value(value)).ok_or_else(refusal)
            }
            "null" => Err(start
                .expected("a value")
                .with_help("a null field is absent; `v == v` says that `v` is there")),
            _ if is_negative => {
                *self = start;
                self.count_operator()?;
                let zero = Operand::Value(0.into());
                Ok(Operand::Apply(zero.into(), Arithmetic::Subtract, self.primary()?.into()))
            }
            "" => Err(self.expected("a value")),
            "_" => Ok(Operand::Any),
            word @ ("true" | "false") => Ok(Operand::Value(word.into())),
            word => Ok(Operand::Name(word.to_owned())),
        }
    }

    /// The name of an event or a field, which is quoted if it is no word.
    fn name(&mut self) -> Option<Value> {
        let word = |this: &mut Self| Some(this.word()).filter(|it| !it.is_empty()).map(Value::from);
        self.quoted().map(Value::from).or_else(|| word(self))
    }
}

impl<'a> Parser<'a> {
    fn word(&mut self) -> &'a str {
        let (rest, word) = (self.rest.trim_start(), is_word_part);
        let (word, rest) = rest.split_at(rest.find(|it| !word(it)).unwrap_or(rest.len()));
        self.rest = rest;
        word
    }

    /// What stands between quotes, with `\n`, `\t`, `\\` and an escaped quote read as in Rust.
    fn quoted(&mut self) -> Option<String> {
        let mut symbols = self.rest.trim_start().chars();
        let quote = symbols.next().filter(|it| matches!(it, '"' | '\''))?;
        let mut text = String::new();
        loop {
            match symbols.next()? {
                '\\' => match symbols.next()? {
                    'n' => text.push('\n'),
                    't' => text.push('\t'),
                    escaped @ ('\\' | '"' | '\'') => text.push(escaped),
                    other => text.extend(['\\', other]),
                },
                symbol if symbol == quote => break,
                symbol => text.push(symbol),
            }
        }
        self.rest = symbols.as_str();
        Some(text)
    }
}
