//! A property of streams, as it was written.

use std::sync::Arc;

use everyrun_core::Diagnostic;
use everyrun_logic::{self as logic, Dialect, Error, Formula, Kind};

use crate::{Atom, syntax};

/// A named formula whose atoms have been parsed.
#[derive(Clone, Debug)]
pub struct Rule {
    /// The name by which users know it.
    pub name: String,
    /// What it says.
    pub formula: Formula<Atom>,
    /// The name and the text of what it was parsed from.
    source: Option<Arc<(String, String)>>,
}

impl Rule {
    /// A formula that was built in code. Its spans mean nothing.
    pub fn new(name: &str, formula: Formula<Atom>) -> Self {
        Self { name: name.to_owned(), formula, source: None }
    }

    /// Reads one formula.
    pub fn parse(name: &str, text: &str) -> Result<Self, Diagnostic> {
        let source = Arc::new((format!("<{name}>"), text.to_owned()));
        logic::parse(text, Dialect::Standard, &())
            .and_then(|formula| Self::parse_atoms(name.to_owned(), &formula, &source))
            .map_err(|error| error.diagnostic(&source.0, text))
    }

    /// Reads the properties of a spec file.
    pub fn parse_spec(file: &str, text: &str) -> Result<Vec<Self>, Diagnostic> {
        let source = Arc::new((file.to_owned(), text.to_owned()));
        let parse = |(name, formula)| Self::parse_atoms(name, &formula, &source);
        logic::parse_spec(text, &())
            .and_then(|properties| properties.into_iter().map(parse).collect())
            .map_err(|error| error.diagnostic(file, text))
    }

    fn parse_atoms(
        name: String,
        formula: &Formula<logic::Atom>,
        source: &Arc<(String, String)>,
    ) -> Result<Self, Error> {
        let formula = formula.rewrite(&mut |part| match &part.kind {
            Kind::Atom(atom) => syntax::parse(atom).map(|it| Some(Kind::Atom(it))),
            _ => Ok(None),
        })?;
        Ok(Self { name, formula, source: Some(source.clone()) })
    }

    /// The names in it that may be fields. No other field of an event can matter to it.
    pub fn fields(&self) -> Vec<String> {
        self.formula.atoms().into_iter().flat_map(Atom::fields).collect()
    }

    /// Whether it has a bound, and so may need to know the time.
    pub fn has_bounds(&self) -> bool {
        self.formula.find(&|it| it.bound().is_some()).is_some()
    }

    pub(crate) fn diagnostic(&self, error: &Error) -> Diagnostic {
        match &self.source {
            Some(source) => error.diagnostic(&source.0, &source.1),
            None => Diagnostic {
                help: error.help.clone(),
                ..Diagnostic::new(format!("{}: {error}", self.name))
            },
        }
    }
}
