//! Where a quantified variable stands, which decides what it ranges over.

use everyrun_logic::{Formula, Kind};

use crate::expr::{Expr, Form};
use crate::terms::{self, Term};

/// The uses of one variable in the body of its quantifier.
#[derive(Default)]
pub struct Uses<'a> {
    variable: &'a str,
    /// Whether a term takes it as a process.
    pub is_process: bool,
    /// The fields that it is tested against.
    pub fields: Vec<&'a str>,
    /// The numbers and quoted texts that it is tested against.
    pub literals: Vec<&'a Expr>,
    /// Whether it is tested against another variable.
    pub is_linked: bool,
    /// A use that is no such test for equality, and so can tell unseen values apart.
    pub other: Option<&'a Expr>,
}

/// The field that `expr` is the `value` of.
pub fn valued_field(expr: &Expr) -> Option<&str> {
    let Form::Call { name, arguments, .. } = &expr.form else { return None };
    arguments.get(1).filter(|_| Term::named(name) == Some(Term::Value))?.word()
}

impl<'a> Uses<'a> {
    pub fn new(variable: &'a str) -> Self {
        Self { variable, ..Self::default() }
    }

    pub fn add_formula(&mut self, formula: &'a Formula<Expr>) {
        match &formula.kind {
            Kind::Atom(expr) => self.add(expr),
            Kind::Data(_, inner, _) if inner == self.variable => {}
            _ => formula.operands().for_each(|operand| self.add_formula(operand)),
        }
    }

    pub fn add(&mut self, expr: &'a Expr) {
        let variable = self.variable;
        let is_it = |expr: &Expr| matches!(&expr.form, Form::Name(name) if name == variable);
        match &expr.form {
            Form::Name(_) if is_it(expr) => self.other = Some(expr),
            Form::Sum(inner, _) if inner == variable => {}
            Form::Call { name, arguments, filters } => {
                let count = Term::named(name).map_or(arguments.len(), |term| term.shape().0);
                self.is_process |= arguments.iter().take(count).any(is_it);
                arguments.iter().skip(count).for_each(|it| self.add(it));
                self.fields.extend(filters.iter().filter(|it| is_it(&it.1)).map(|it| &*it.0));
            }
            Form::Compare(operator, sides) if sides.iter().any(is_it) => {
                let [it, side] =
                    if is_it(&sides[0]) { [0, 1] } else { [1, 0] }.map(|at| &sides[at]);
                self.fields.extend(valued_field(side));
                match &side.form {
                    _ if !matches!(*operator, "==" | "!=") => self.other = Some(it),
                    Form::Name(name) if terms::number(name).is_none() => self.is_linked = true,
                    Form::Name(_) | Form::Literal(_) => self.literals.push(side),
                    _ if valued_field(side).is_none() => self.other = Some(it),
                    _ => {}
                }
                if !is_it(side) {
                    self.add(side);
                }
            }
            _ => expr.for_operands(&mut |operand| self.add(operand)),
        }
    }
}
