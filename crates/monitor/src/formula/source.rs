//! The two ways to state a property.

use everyrun_online::Rule;

use super::{Formula, Tree};
use crate::Diagnostic;

/// What can be installed: the text of a formula, or a [`Formula`].
#[derive(Clone, Debug)]
pub struct Source(Form);

#[derive(Clone, Debug)]
enum Form {
    Text(String),
    Code(Formula),
}

impl Source {
    pub(crate) fn into_rule(self, name: &str) -> Result<Rule, Diagnostic> {
        let tree = match self.0 {
            Form::Text(text) => return Rule::parse(name, &text),
            Form::Code(formula) => formula.into_tree(),
        };
        // Under `always` such a bound would make anything true.
        let is_empty =
            |it: &Tree| it.bound().is_some_and(|it| it.high.is_some_and(|high| high < it.low));
        match tree.find(&is_empty) {
            Some(_) => Err(Diagnostic::new(format!("{name}: a bound ends before it starts"))),
            None => Ok(Rule::new(name, tree)),
        }
    }
}

impl<T: AsRef<str>> From<T> for Source {
    fn from(text: T) -> Self {
        Self(Form::Text(text.as_ref().to_owned()))
    }
}

impl From<Formula> for Source {
    fn from(formula: Formula) -> Self {
        Self(Form::Code(formula))
    }
}
