//! From the text of formulas to trees whose atoms are Promela expressions.

use std::cell::RefCell;

use everyrun_core::{Diagnostic, Place};
use everyrun_logic::{self as logic, Atom, Dialect, Formula, Kind, Vocabulary};
use everyrun_promela_syntax::ast::{self, Item};
use everyrun_promela_syntax::{Sources, Syntax, Token};

/// Properties that are given from outside the model.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Given {
    /// One formula.
    Formula {
        /// Its name.
        name: String,
        /// Its text.
        text: String,
    },
    /// A spec file.
    Spec {
        /// Its path.
        file: String,
        /// Its text.
        text: String,
    },
}

impl Given {
    /// What was written.
    pub fn text(&self) -> &str {
        let (Self::Formula { text, .. } | Self::Spec { text, .. }) = self;
        text
    }
}

/// The text that a formula's spans refer to.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    file: String,
    pub text: String,
    /// For an `ltl` block: the tokens, each with the offset at which the text spells it.
    tokens: Vec<(usize, Token)>,
}

impl Origin {
    fn of_block(block: &ast::Ltl) -> Self {
        let mut origin = Self::default();
        for token in block.tokens.iter().filter(|token| token.text() != ";") {
            origin.text.extend(token.is_spaced().then_some(' '));
            origin.tokens.push((origin.text.len(), token.clone()));
            origin.text += token.text();
        }
        origin
    }

    /// The tokens that start in `span`, or else the last one before it.
    fn tokens_in(&self, span: &logic::Span) -> &[(usize, Token)] {
        let [start, end] =
            [span.start, span.end].map(|at| self.tokens.partition_point(|it| it.0 < at));
        &self.tokens[start.min(end.max(1) - 1)..end.max(1)]
    }

    pub fn diagnostic(&self, error: &logic::Error, sources: &Sources) -> Diagnostic {
        if self.tokens.is_empty() {
            return error.diagnostic(&self.file, &self.text);
        }
        let tokens = self.tokens_in(&error.span);
        let span = tokens[0].1.span().to(tokens[tokens.len() - 1].1.span());
        Diagnostic { help: error.help.clone(), ..sources.diagnostic(span, &error.message) }
    }
}

/// A formula whose atoms are indices into a list of expressions.
pub struct Stated {
    pub name: String,
    pub formula: Formula<usize>,
    pub origin: Origin,
    pub is_given: bool,
}

struct Names<'a>(RefCell<&'a mut Syntax>);

impl Vocabulary for Names<'_> {
    fn declares(&self, name: &str) -> bool {
        let syntax = self.0.borrow();
        syntax.defines(name)
            || syntax.items.iter().any(|item| match item {
                Item::Variable(variable) => variable.name.text == name,
                Item::Mtype(mtype) => mtype.names.iter().any(|it| it.text == name),
                Item::Proctype(proctype) => proctype.name.text == name,
                _ => false,
            })
    }

    fn is_conditional(&self, group: &str) -> bool {
        let mut syntax = self.0.borrow_mut();
        let nowhere: Place = logic::place("", group, &(0..0));
        syntax.tokens(group, nowhere).and_then(|tokens| syntax.expression(tokens)).is_ok()
    }
}

/// The model's `ltl` blocks and what is `given`.
#[derive(Default)]
pub struct Formulas {
    pub stated: Vec<Stated>,
    pub expressions: Vec<ast::Expr>,
    /// The text of each expression.
    pub texts: Vec<String>,
    errors: Vec<Diagnostic>,
}

impl Formulas {
    pub fn read(syntax: &mut Syntax, given: &[Given]) -> Result<Self, Vec<Diagnostic>> {
        let (mut this, mut unnamed) = (Self::default(), (0..).map(|index| format!("ltl_{index}")));
        let blocks = syntax
            .items
            .iter()
            .filter_map(|item| if let Item::Ltl(block) = item { Some(block) } else { None });
        let name = |block: &ast::Ltl| {
            block.name.as_ref().map(|name| name.text.clone()).or_else(|| unnamed.next())
        };
        let blocks: Vec<_> = blocks.clone().map(name).zip(blocks.map(Origin::of_block)).collect();
        let given = given.iter().cloned().map(|given| match given {
            Given::Formula { name, text } => {
                (Some(name.clone()), Origin { file: format!("<{name}>"), text, tokens: Vec::new() })
            }
            Given::Spec { file, text } => (None, Origin { file, text, tokens: Vec::new() }),
        });
        for (name, origin) in blocks.into_iter().chain(given) {
            let (names, is_given) = (Names(RefCell::new(syntax)), origin.tokens.is_empty());
            let dialect = if is_given { Dialect::Standard } else { Dialect::Promela };
            let parsed = match name {
                Some(name) => {
                    logic::parse(&origin.text, dialect, &names).map(|formula| vec![(name, formula)])
                }
                None => logic::parse_spec(&origin.text, &names),
            };
            for (name, formula) in parsed
                .map_err(|error| this.errors.push(origin.diagnostic(&error, &syntax.sources)))
                .unwrap_or_default()
            {
                match this.parse_atoms(syntax, &formula, &origin) {
                    Ok(formula) => {
                        this.stated.push(Stated { name, formula, origin: origin.clone(), is_given })
                    }
                    Err(errors) => this.errors.extend(errors),
                }
            }
        }
        if this.errors.is_empty() { Ok(this) } else { Err(this.errors) }
    }

    fn parse_atoms(
        &mut self,
        syntax: &mut Syntax,
        formula: &Formula<Atom>,
        origin: &Origin,
    ) -> Result<Formula<usize>, Vec<Diagnostic>> {
        formula.rewrite(&mut |part| match &part.kind {
            Kind::Data(..) => {
                let message =
                    "`forall` and `exists` range over the values in events, and a model has none"
                        .to_owned();
                let help = Some("write the condition out for each process or element".to_owned());
                Err(vec![origin.diagnostic(
                    &logic::Error { span: part.span.clone(), message, help },
                    &syntax.sources,
                )])
            }
            Kind::Atom(Atom { text, span }) => {
                let tokens = match origin.tokens.is_empty() {
                    true => syntax.tokens(text, logic::place(&origin.file, &origin.text, span))?,
                    false => origin.tokens_in(span).iter().map(|it| it.1.clone()).collect(),
                };
                self.expressions.push(syntax.expression(tokens)?);
                self.texts.push(text.clone());
                Ok(Some(Kind::Atom(self.texts.len() - 1)))
            }
            _ => Ok(None),
        })
    }
}
