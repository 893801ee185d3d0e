//! A property of recorded runs, as it was written.

use everyrun_core::{Diagnostic, Place};
use everyrun_logic::{self as logic, Atom, Dialect, Error, Formula, Kind, Span};

use crate::expr::{self, Expr, Form};
use crate::terms::Term;

/// A formula whose atoms have been parsed.
#[derive(Clone, Debug)]
pub struct Query {
    /// The name by which users select it.
    pub name: String,
    pub(crate) formula: Formula<Expr>,
    file: String,
    source: String,
}

impl Query {
    /// Reads one formula.
    pub fn parse(name: &str, text: &str) -> Result<Self, Diagnostic> {
        let file = format!("<{name}>");
        let formula = logic::parse(text, Dialect::Standard, &())
            .map_err(|error| error.diagnostic(&file, text))?;
        Self::new(name.to_owned(), &formula, &file, text)
    }

    /// Reads the properties of a spec file.
    pub fn parse_spec(file: &str, text: &str) -> Result<Vec<Self>, Diagnostic> {
        let properties =
            logic::parse_spec(text, &()).map_err(|error| error.diagnostic(file, text))?;
        properties
            .into_iter()
            .map(|(name, formula)| Self::new(name, &formula, file, text))
            .collect()
    }

    fn new(
        name: String,
        formula: &Formula<Atom>,
        file: &str,
        source: &str,
    ) -> Result<Self, Diagnostic> {
        let formula = formula.rewrite(&mut |part| match &part.kind {
            Kind::Atom(atom) => expr::parse(atom).map(|it| Some(Kind::Atom(it))),
            _ => Ok(None),
        });
        let formula = formula.map_err(|error| error.diagnostic(file, source))?;
        Ok(Self { name, formula, file: file.to_owned(), source: source.to_owned() })
    }

    /// The fields that it reads.
    pub fn fields(&self) -> Vec<String> {
        let mut fields = Vec::new();
        walk(&self.formula, &mut |expr| {
            if let Form::Call { name, arguments, filters } = &expr.form {
                let field = Term::named(name)
                    .and_then(|term| arguments.get(term.field_argument()?)?.word());
                fields.extend(
                    field
                        .into_iter()
                        .chain(filters.iter().map(|it| it.0.as_str()))
                        .map(str::to_owned),
                );
            }
        });
        fields
    }

    pub(crate) fn diagnostic(&self, error: &Error) -> Diagnostic {
        error.diagnostic(&self.file, &self.source)
    }

    pub(crate) fn place(&self) -> Place {
        logic::place(&self.file, &self.source, &self.formula.span)
    }

    /// Part of its text, on one line.
    pub(crate) fn text(&self, span: &Span) -> String {
        self.source[span.clone()].split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

/// Calls `visit` on every expression in every atom.
pub fn walk<'a>(formula: &'a Formula<Expr>, visit: &mut impl FnMut(&'a Expr)) {
    if let Kind::Atom(atom) = &formula.kind {
        atom.walk(visit);
    }
    formula.operands().for_each(|operand| walk(operand, visit));
}
