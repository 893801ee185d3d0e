//! The syntax of atoms: terms about processes, and sums and comparisons of those.

use everyrun_logic::{Atom, Error, Span};

/// How deeply brackets, signs and `sum`s may nest.
const MOST_DEPTH: usize = 100;

#[derive(Clone, Debug)]
pub struct Expr {
    pub form: Form,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Form {
    /// A number, or a text in quotes.
    Literal(String),
    /// A variable, or else a text that needs no quotes.
    Name(String),
    Call {
        name: String,
        arguments: Vec<Expr>,
        filters: Vec<(String, Expr)>,
    },
    /// Each part with whether it is subtracted.
    Add(Vec<(bool, Expr)>),
    Multiply(Vec<Expr>),
    Compare(&'static str, Box<[Expr; 2]>),
    Not(Box<Expr>),
    /// All of them, or else any.
    Junction(bool, Vec<Expr>),
    Sum(String, Box<Expr>),
}

impl Expr {
    /// Calls `visit` on this and on everything inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.for_operands(&mut |operand| operand.walk(visit));
    }

    /// Calls `visit` on what is directly inside this.
    pub fn for_operands<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        match &self.form {
            Form::Literal(_) | Form::Name(_) => {}
            Form::Call { arguments, filters, .. } => {
                arguments.iter().chain(filters.iter().map(|it| &it.1)).for_each(visit)
            }
            Form::Add(parts) => parts.iter().for_each(|it| visit(&it.1)),
            Form::Multiply(parts) | Form::Junction(_, parts) => parts.iter().for_each(visit),
            Form::Compare(_, sides) => sides.iter().for_each(visit),
            Form::Not(inner) | Form::Sum(_, inner) => visit(inner),
        }
    }

    /// The text of a literal or a name.
    pub fn word(&self) -> Option<&str> {
        match &self.form {
            Form::Literal(text) | Form::Name(text) => Some(text),
            _ => None,
        }
    }
}

struct Parser<'a> {
    atom: &'a Atom,
    at: usize,
    depth: usize,
}

pub fn parse(atom: &Atom) -> Result<Expr, Error> {
    let mut parser = Parser { atom, at: 0, depth: 0 };
    let expr = parser.junction(false)?;
    if parser.rest().is_empty() { Ok(expr) } else { Err(parser.expected("an operator")) }
}

fn is_word_part(symbol: char) -> bool {
    symbol.is_alphanumeric() || matches!(symbol, '_' | '.')
}

impl<'a> Parser<'a> {
    fn rest(&mut self) -> &'a str {
        let rest = self.atom.text[self.at..].trim_start();
        self.at = self.atom.text.len() - rest.len();
        rest
    }

    fn expected(&mut self, what: &str) -> Error {
        let end = self.rest().chars().next().map_or(0, char::len_utf8) + self.at;
        Error::new(&self.atom.part(self.at..end), format!("expected {what}")).with_help(
            r#"a condition looks like `seen("server", "commit")` or `count(p, "send") > 2`"#,
        )
    }

    fn eat(&mut self, token: &str) -> bool {
        let after = self.rest().strip_prefix(token);
        let found = after.is_some_and(|after| {
            !(token.ends_with(is_word_part) && after.starts_with(is_word_part))
        });
        self.at += if found { token.len() } else { 0 };
        found
    }

    fn expect(&mut self, token: &str) -> Result<(), Error> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// Reads one part of a form, noting where it stands.
    fn spanned(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<Form, Error>,
    ) -> Result<Expr, Error> {
        self.rest();
        let (start, form) = (self.at, read(self)?);
        Ok(Expr {
            form,
            span: self.atom.part(start..self.atom.text[..self.at].trim_end().len().max(start)),
        })
    }

    fn junction(&mut self, all: bool) -> Result<Expr, Error> {
        self.spanned(|this| {
            let mut parts = Vec::new();
            while parts.is_empty()
                || if all { ["and", "&&"] } else { ["or", "||"] }.into_iter().any(|it| this.eat(it))
            {
                parts.push(if all { this.comparison()? } else { this.junction(true)? });
            }
            Ok(if parts.len() == 1 { parts.remove(0).form } else { Form::Junction(all, parts) })
        })
    }

    fn comparison(&mut self) -> Result<Expr, Error> {
        self.spanned(|this| {
            let left = this.addition()?;
            Ok(match ["<=", ">=", "==", "!=", "<", ">"].into_iter().find(|it| this.eat(it)) {
                Some(operator) => Form::Compare(operator, Box::new([left, this.addition()?])),
                None => left.form,
            })
        })
    }

    fn addition(&mut self) -> Result<Expr, Error> {
        self.spanned(|this| {
            let mut parts = vec![(this.eat("-"), this.product()?)];
            while let Some(sign) = ["+", "-"].into_iter().find(|it| this.eat(it)) {
                parts.push((sign == "-", this.product()?));
            }
            Ok(if let [(false, _)] = parts[..] { parts.remove(0).1.form } else { Form::Add(parts) })
        })
    }

    fn product(&mut self) -> Result<Expr, Error> {
        self.spanned(|this| {
            let mut parts = Vec::new();
            while parts.is_empty() || this.eat("*") {
                parts.push(this.spanned(Self::primary)?);
            }
            Ok(if parts.len() == 1 { parts.remove(0).form } else { Form::Multiply(parts) })
        })
    }

    fn nested(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<Expr, Error>,
    ) -> Result<Expr, Error> {
        self.depth += 1;
        if self.depth > MOST_DEPTH {
            return Err(Error::new(
                &self.atom.span,
                format!("this condition nests more than {MOST_DEPTH} deep"),
            ));
        }
        let inner = read(self);
        self.depth -= 1;
        inner
    }

    fn primary(&mut self) -> Result<Form, Error> {
        if self.eat("(") {
            let inner = self.nested(|this| this.junction(false))?;
            return self.expect(")").map(|()| inner.form);
        }
        if self.eat("not") || self.eat("!") {
            return Ok(Form::Not(Box::new(self.nested(Self::comparison)?)));
        }
        if self.eat("sum") {
            let variable = self.word()?;
            self.expect(":")?;
            return Ok(Form::Sum(variable, Box::new(self.nested(Self::addition)?)));
        }
        let is_literal = self.rest().starts_with(|it: char| it == '"' || it.is_ascii_digit());
        let name = self.word()?;
        if is_literal || !self.eat("(") {
            return Ok(if is_literal { Form::Literal(name) } else { Form::Name(name) });
        }
        let (mut arguments, mut filters) = (Vec::new(), Vec::new());
        while !self.eat(")") {
            if arguments.len() + filters.len() > 0 {
                self.expect(",")?;
            }
            let argument = self.spanned(Self::simple)?;
            match argument.word().filter(|_| self.eat(":")) {
                Some(field) => filters.push((field.to_owned(), self.spanned(Self::simple)?)),
                None => arguments.push(argument),
            }
        }
        Ok(Form::Call { name, arguments, filters })
    }

    fn simple(&mut self) -> Result<Form, Error> {
        let sign = if self.eat("-") { "-" } else { "" };
        let is_literal = self.rest().starts_with(|it: char| it == '"' || it.is_ascii_digit());
        let word = sign.to_owned() + &self.word()?;
        Ok(if is_literal { Form::Literal(word) } else { Form::Name(word) })
    }

    /// A name, a number, or what stands between quotes. There `\"` is a quote, and any other
    /// backslash stays for the pattern to read.
    fn word(&mut self) -> Result<String, Error> {
        let rest = self.rest();
        let Some(quoted) = rest.strip_prefix('"') else {
            let length = rest.find(|it| !is_word_part(it)).unwrap_or(rest.len());
            self.at += length;
            return if length > 0 {
                Ok(rest[..length].to_owned())
            } else {
                Err(self.expected("a term, a number or a text in quotes"))
            };
        };
        let (mut text, mut symbols) = (String::new(), quoted.char_indices());
        while let Some((offset, symbol)) = symbols.next() {
            match symbol {
                '"' => {
                    self.at += offset + 2;
                    return Ok(text);
                }
                '\\' => {
                    text.extend(symbols.next().into_iter().flat_map(|(_, next)| {
                        (next != '"').then_some('\\').into_iter().chain([next])
                    }))
                }
                _ => text.push(symbol),
            }
        }
        Err(self.expected("a closing quote"))
    }
}
