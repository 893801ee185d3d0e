//! Gives a query its meaning on one run: quantifiers over data are written out, and each largest
//! part with no temporal operator becomes one [`Condition`].

use std::collections::{BTreeMap, BTreeSet};

use everyrun_core::Budget;
use everyrun_events::{Run, SpanOrder};
use everyrun_logic::{Binary, Error, Formula, Kind, Quantifier, Span, Unary};

use crate::condition::{Condition, Number, ONE, Sum};
use crate::cut::event_at;
use crate::expr::{Expr, Form};
use crate::query::walk;
use crate::terms::{self, Index, LARGEST, Term};
use crate::uses::{Uses, valued_field};

/// The most times that the bodies of quantifiers are written out.
const MOST_INSTANCES: usize = 1_000_000;
/// With the depth of a quantifier, stands for all the values that nothing else has.
const UNSEEN: &str = "\0any other value";

/// Something that a query names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Named {
    Process(String),
    Field(String),
    /// With the field that it is searched for in, if that is not the text.
    Pattern(String, Option<String>),
    /// A field, and a value of it.
    Value(String, String),
}

/// What a query names, where, and whether some run has it.
pub type Mentions = BTreeMap<Named, (Span, bool)>;

pub struct Binder<'a, 'm> {
    index: Index<'a>,
    mentions: &'m mut Mentions,
    /// The quantified variables in scope, each with its value now.
    scope: Vec<(&'a str, String)>,
    instances: usize,
    budget: &'a Budget,
    /// By event: whether it changes a term, even if no whole condition.
    pub changes_term: Vec<bool>,
}

enum Value {
    Truth(Condition),
    /// With whether it can stand for a text, which is only good for telling equality.
    Number(Sum, bool),
}

fn atom(condition: Condition, span: &Span) -> Formula<Condition> {
    Formula { kind: Kind::Atom(condition), span: span.clone() }
}

/// Joins formulas, conditions into one condition and the rest in a balanced tree.
fn join(all: bool, parts: Vec<Formula<Condition>>, span: &Span) -> Formula<Condition> {
    let (mut conditions, mut rest) = (Vec::new(), std::collections::VecDeque::new());
    for part in parts {
        match part.kind {
            Kind::Atom(condition) => conditions.push(condition),
            _ => rest.push_back(part),
        }
    }
    if rest.is_empty() || !conditions.is_empty() {
        rest.push_front(atom(Condition::junction(all, conditions), span));
    }
    let mut level = Vec::from(rest);
    while level.len() > 1 {
        let mut parts = level.into_iter();
        let pair = || Some((parts.next()?, parts.next()));
        level = std::iter::from_fn(pair)
            .map(|(left, right)| {
                right.into_iter().fold(left, |left, right| {
                    left.binary(if all { Binary::And } else { Binary::Or }, right)
                })
            })
            .collect();
    }
    level.remove(0)
}

fn negated(formula: Formula<Condition>) -> Formula<Condition> {
    match &formula.kind {
        Kind::Atom(condition) => atom(condition.not(), &formula.span),
        _ => formula.unary(Unary::Not),
    }
}

impl<'a, 'm> Binder<'a, 'm> {
    pub fn new(run: &'a Run, mentions: &'m mut Mentions, budget: &'a Budget) -> Self {
        let changes_term = vec![false; run.order.len()];
        Self {
            changes_term,
            index: Index::new(run),
            mentions,
            scope: Vec::new(),
            instances: 0,
            budget,
        }
    }

    pub fn formula(&mut self, formula: &'a Formula<Expr>) -> Result<Formula<Condition>, Error> {
        let span = &formula.span;
        let kind = match &formula.kind {
            Kind::Constant(value) => Kind::Atom(Condition::constant(*value)),
            Kind::Atom(expr) => Kind::Atom(self.truth(expr)?),
            Kind::Variable(name) => Kind::Variable(name.clone()),
            Kind::Unary(Unary::Not, operand) => negated(self.formula(operand)?).kind,
            Kind::Unary(operator, operand) => {
                Kind::Unary(*operator, Box::new(self.formula(operand)?))
            }
            Kind::Paths(paths, body) => Kind::Paths(*paths, Box::new(self.formula(body)?)),
            Kind::Fixpoint(sign, name, body) => {
                Kind::Fixpoint(*sign, name.clone(), Box::new(self.formula(body)?))
            }
            Kind::Binary(operator, left, right) => {
                match (operator, self.formula(left)?, self.formula(right)?) {
                    (Binary::And | Binary::Or, left, right) => {
                        join(*operator == Binary::And, vec![left, right], span).kind
                    }
                    (Binary::Implies, left, right) => {
                        join(false, vec![negated(left), right], span).kind
                    }
                    (
                        Binary::Iff,
                        Formula { kind: Kind::Atom(a), .. },
                        Formula { kind: Kind::Atom(b), .. },
                    ) => {
                        let mut difference = a.into_sum();
                        difference.add(b.into_sum().scaled(|it| -it));
                        Kind::Atom(is_zero(difference))
                    }
                    (_, left, right) => left.binary(*operator, right).kind,
                }
            }
            Kind::Data(quantifier, variable, body) => {
                let mut uses = Uses::new(variable);
                uses.add_formula(body);
                let mut domain = self.seen_domain(variable, &uses, span)?;
                if !uses.is_process {
                    self.add_unseen(&mut domain, &uses, body)?;
                }
                let parts = self.for_each(variable, domain, span, |this| this.formula(body))?;
                join(*quantifier == Quantifier::Forall, parts, span).kind
            }
        };
        Ok(Formula { kind, span: span.clone() })
    }

    /// The processes, or the values of the fields that the variable is tested against.
    fn seen_domain(
        &mut self,
        variable: &str,
        uses: &Uses<'a>,
        span: &Span,
    ) -> Result<Vec<String>, Error> {
        let mut domain = self.index.run.processes.clone();
        if !uses.is_process {
            if uses.fields.is_empty() {
                let help = format!(
                    r#"use it as a process, as in `seen({variable}, "x")`, or as a value, as in `seen("p", "x", key: {variable})`"#
                );
                let message = format!("nothing says what `{variable}` ranges over");
                return Err(Error::new(span, message).with_help(help));
            }
            domain = self.values(&uses.fields);
        }
        for literal in &uses.literals {
            let text = self.text(literal);
            let exists = domain.contains(&text);
            if uses.is_process {
                self.mention(Named::Process(text), &literal.span, exists);
            } else if terms::number(&text).is_none() {
                self.mention(Named::Value(uses.fields[0].to_owned(), text), &literal.span, exists);
            }
        }
        Ok(domain)
    }

    fn values(&mut self, fields: &[&'a str]) -> Vec<String> {
        let mut values = BTreeSet::new();
        fields.iter().for_each(|field| values.extend(self.index.holders(field).keys().copied()));
        values.into_iter().map(str::to_owned).collect()
    }

    /// Adds a value for each kind that tests for equality can tell from those in `domain`.
    fn add_unseen(
        &mut self,
        domain: &mut Vec<String>,
        uses: &Uses<'a>,
        body: &'a Formula<Expr>,
    ) -> Result<(), Error> {
        if let Some(other) = uses.other {
            let message =
                "this variable ranges over all values, so it can only be tested for equality";
            return Err(Error::new(&other.span, message).with_help(
                "use `==` or `!=` with a `value(…)`, a constant or a variable, or `FIELD: x` in a term",
            ));
        }
        // A field has the value 0 before it is first given one.
        domain.extend(["0".to_owned(), format!("{UNSEEN}{}", self.scope.len())]);
        domain.extend(uses.literals.iter().map(|it| self.text(it)));
        if uses.is_linked {
            // It can equal whatever matters to the other variable.
            let mut fields = Vec::new();
            walk(body, &mut |expr| {
                fields.extend(valued_field(expr));
                match &expr.form {
                    Form::Call { filters, .. } => fields.extend(filters.iter().map(|it| &*it.0)),
                    Form::Compare(_, sides) => {
                        domain.extend(sides.iter().filter_map(Expr::word).map(str::to_owned));
                    }
                    _ => {}
                }
            });
            domain.extend(self.values(&fields));
            domain.extend(self.scope.iter().map(|it| it.1.clone()));
            domain.extend_from_slice(&self.index.run.processes);
        }
        domain.sort_unstable();
        domain.dedup();
        Ok(())
    }

    /// Evaluates `body` with `variable` as each of `domain`.
    fn for_each<T>(
        &mut self,
        variable: &'a str,
        domain: Vec<String>,
        span: &Span,
        mut body: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        self.instances += domain.len();
        if self.instances > MOST_INSTANCES {
            return Err(Error::new(
                span,
                format!("the quantifiers have over {MOST_INSTANCES} instances"),
            )
            .with_help("nest fewer of them, or use --each"));
        }
        let instance = |value| {
            self.budget.check().map_err(|_| Error::new(span, "a limit was reached here"))?;
            self.scope.push((variable, value));
            let result = body(self);
            self.scope.pop();
            result
        };
        domain.into_iter().map(instance).collect()
    }

    fn truth(&mut self, expr: &'a Expr) -> Result<Condition, Error> {
        Ok(match self.value(expr)? {
            Value::Truth(condition) => condition,
            Value::Number(sum, _) => is_zero(sum).not(),
        })
    }

    /// A sum, and whether it can stand for a text.
    fn sum(&mut self, expr: &'a Expr) -> Result<(Sum, bool), Error> {
        Ok(match self.value(expr)? {
            Value::Truth(condition) => (condition.into_sum(), false),
            Value::Number(sum, is_text) => (sum, is_text),
        })
    }

    fn number(&mut self, expr: &'a Expr) -> Result<Sum, Error> {
        match self.sum(expr)? {
            (sum, false) if sum.magnitude() < LARGEST => Ok(sum),
            (_, false) => {
                Err(Error::new(&expr.span, "this can be over 10^20, which is too large to add up"))
            }
            (_, true) => Err(Error::new(&expr.span, "this can be a text that is no number")
                .with_help(
                    "compare it with `==` or `!=` only; in a `sum`, put the comparison in brackets",
                )),
        }
    }

    fn variable(&self, expr: &Expr) -> Option<&str> {
        let Form::Name(name) = &expr.form else { return None };
        self.scope.iter().rfind(|it| it.0 == name).map(|it| it.1.as_str())
    }

    /// The text that an argument stands for.
    fn text(&self, expr: &Expr) -> String {
        self.variable(expr).or(expr.word()).unwrap_or_default().to_owned()
    }

    fn value(&mut self, expr: &'a Expr) -> Result<Value, Error> {
        let mut total = Sum::default();
        match &expr.form {
            Form::Name(name) if self.variable(expr).is_none() && terms::number(name).is_none() => {
                let help = format!(
                    r#"a condition is about a process, as in `seen("server", "{name}")`; a text needs quotes"#
                );
                return Err(
                    Error::new(&expr.span, format!("`{name}` has no meaning here")).with_help(help)
                );
            }
            Form::Name(_) | Form::Literal(_) => {
                let (number, is_text) = self.index.value_of(&self.text(expr));
                return Ok(Value::Number(Sum::constant(number), is_text));
            }
            Form::Call { name, arguments, filters } => {
                return self.term(name, arguments, filters, &expr.span);
            }
            Form::Not(inner) => return Ok(Value::Truth(self.truth(inner)?.not())),
            Form::Junction(all, parts) => {
                let parts =
                    parts.iter().map(|part| self.truth(part)).collect::<Result<Vec<_>, _>>()?;
                return Ok(Value::Truth(Condition::junction(*all, parts)));
            }
            Form::Compare(operator, sides) => {
                return self.comparison(operator, sides).map(Value::Truth);
            }
            Form::Add(parts) => {
                for (is_subtracted, part) in parts {
                    total
                        .add(self.number(part)?.scaled(|it| if *is_subtracted { -it } else { it }));
                }
            }
            Form::Sum(variable, body) => {
                let mut uses = Uses::new(variable);
                uses.add(body);
                let domain = self.seen_domain(variable, &uses, &expr.span)?;
                if domain.is_empty() {
                    // The body adds nothing, but its mistakes must still be found.
                    self.for_each(variable, vec!["0".into()], &expr.span, |this| {
                        this.number(body)
                    })?;
                }
                self.for_each(variable, domain, &expr.span, |this| this.number(body))?
                    .into_iter()
                    .for_each(|part| total.add(part));
            }
            Form::Multiply(parts) => {
                total.constant = ONE;
                for part in parts {
                    let is_whole = |it: &Sum| *it == Sum::constant(it.constant / ONE * ONE);
                    let factor = self.number(part)?;
                    let (whole, other) =
                        if is_whole(&factor) { (factor, total) } else { (total, factor) };
                    let factor = whole.constant / ONE;
                    if !is_whole(&whole)
                        || other.magnitude().saturating_mul(factor.abs()) >= LARGEST
                    {
                        return Err(Error::new(
                            &expr.span,
                            "a term can only be multiplied by a whole number, to at most 10^20",
                        ));
                    }
                    total = Sum::default();
                    total.add(other.scaled(|it| it * factor));
                }
            }
        }
        Ok(Value::Number(total, false))
    }

    fn comparison(
        &mut self,
        operator: &str,
        [left, right]: &'a [Expr; 2],
    ) -> Result<Condition, Error> {
        for (term, constant) in [(left, right), (right, left)] {
            if let (Some(field), Form::Literal(text)) = (valued_field(term), &constant.form)
                && terms::number(text).is_none()
            {
                let exists = self.index.holders(field).contains_key(text.as_str());
                self.mention(Named::Value(field.to_owned(), text.clone()), &constant.span, exists);
            }
        }
        let mut side = |expr| {
            if matches!(operator, "==" | "!=") {
                self.sum(expr).map(|it| it.0)
            } else {
                self.number(expr)
            }
        };
        let mut difference = side(left)?;
        difference.add(side(right)?.scaled(|it| -it));
        Ok(match operator {
            "==" => is_zero(difference),
            "!=" => is_zero(difference).not(),
            ">=" => Condition::reaches(difference),
            "<" => Condition::reaches(difference).not(),
            "<=" => Condition::reaches(difference.scaled(|it| -it)),
            _ => Condition::reaches(difference.scaled(|it| -it)).not(),
        })
    }

    fn mention(&mut self, named: Named, span: &Span, exists: bool) {
        self.mentions.entry(named).or_insert((span.clone(), false)).1 |= exists;
    }

    fn term(
        &mut self,
        name: &str,
        arguments: &'a [Expr],
        filters: &'a [(String, Expr)],
        span: &Span,
    ) -> Result<Value, Error> {
        let run = self.index.run;
        let term = check_term(run, name, arguments.len(), span)?;
        let (processes, rest) = arguments.split_at(term.shape().0);
        let (patterns, field) = rest.split_at(term.shape().1);
        let mut ids = Vec::new();
        for argument in processes {
            let name = self.text(argument);
            ids.push(run.processes.iter().position(|it| *it == name));
            self.mention(Named::Process(name), &argument.span, ids[ids.len() - 1].is_some());
        }
        let mut wanted = Vec::new();
        for (field, value) in filters {
            let text = self.text(value);
            self.mention(Named::Field(field.clone()), span, self.index.column(field).is_some());
            if self.variable(value).is_none() {
                let exists = self.index.holders(field).contains_key(text.as_str());
                self.mention(Named::Value(field.clone(), text.clone()), &value.span, exists);
            }
            let twin = text.strip_suffix(".0").map_or_else(|| format!("{text}.0"), str::to_owned);
            if self.index.holders(field).contains_key(twin.as_str()) && text != "0" {
                let message = format!("`{field}` has `{twin}`, which may or may not mean `{text}`");
                return Err(Error::new(&value.span, message).with_help("spell each value one way"));
            }
            wanted.push((field.as_str(), text));
        }
        let column = match (field.first(), &run.spans) {
            (Some(field), _) => {
                let column = self.index.column(field.word().unwrap_or_default());
                self.mention(Named::Field(self.text(field)), &field.span, column.is_some());
                column
            }
            (None, Some(spans)) if term == Term::Active => Some(&spans.names),
            (None, _) => Some(&run.events),
        };
        if let Some((one, two)) = column.filter(|_| term == Term::Value).and_then(terms::lookalikes)
        {
            let message =
                format!("this field has `{one}` and `{two}`, which are equal only as numbers");
            return Err(
                Error::new(span, message).with_help("to compare ids, write `FIELD: x` in a term")
            );
        }
        let mut matchers = Vec::new();
        for pattern in patterns {
            let matcher = self.index.matcher(column, &self.text(pattern)).map_err(|error| {
                let reason = error.to_string();
                Error::new(
                    &pattern.span,
                    format!(
                        "this is no regular expression: {}",
                        reason.rsplit("error: ").next().unwrap_or_default()
                    ),
                )
                .with_help(r"to match a sign such as `(` or `{`, put `\` before it")
            })?;
            let named = Named::Pattern(self.text(pattern), field.first().map(|it| self.text(it)));
            self.mention(named, &pattern.span, !matcher.is_absent());
            matchers.push(matcher);
        }
        let events = self.index.events(ids[0], &wanted);
        let (hit, mut is_text) =
            (|which: usize, event| ONE * Number::from(matchers[which].accepts(event)), false);
        let starts = run.spans.as_ref().map_or(&[][..], |spans| &spans.starts);
        let sum = match term {
            Term::InTransit => terms::in_transit(run, &events, ids[1]),
            Term::Last => terms::fold(run, &events, |_, event| hit(0, event)),
            Term::Seen => terms::fold(run, &events, |value, event| value.max(hit(0, event))),
            Term::Count => terms::fold(run, &events, |value, event| value + hit(0, event)),
            Term::Between => terms::fold(run, &events, |value, event| {
                value.max(hit(0, event)).min(ONE - hit(1, event))
            }),
            Term::Active => terms::fold(run, &events, |value, event| {
                value + if starts[event as usize] { hit(0, event) } else { -hit(0, event) }
            }),
            Term::Value => terms::fold(run, &events, |value, event| {
                let (value, stands_for_text) = column
                    .and_then(|it| it.get(event))
                    .map_or((value, false), |text| self.index.value_of(text));
                is_text |= stands_for_text;
                value
            }),
        };
        for (&chain, steps) in &sum.locals {
            for &(done, _) in &steps.changes[1..] {
                self.changes_term[event_at(&run.order, chain, done) as usize] = true;
            }
        }
        Ok(match term {
            Term::Last | Term::Seen | Term::Between => Value::Truth(Condition::junction(
                false,
                sum.locals
                    .iter()
                    .map(|(&chain, steps)| Condition::local(chain, steps.map(|it| it > 0))),
            )),
            _ => Value::Number(sum, is_text),
        })
    }
}

fn is_zero(sum: Sum) -> Condition {
    Condition::junction(true, [Condition::reaches(sum.scaled(|it| -it)), Condition::reaches(sum)])
}

/// The term called `name`, if it can be given so many arguments on this run.
fn check_term(run: &Run, name: &str, arguments: usize, span: &Span) -> Result<Term, Error> {
    let Some(&(term, _, usage)) = Term::ALL.iter().find(|it| it.1 == name) else {
        let names = Term::ALL.map(|it| it.1);
        let help = everyrun_core::nearest(name, names).map_or_else(
            || format!("the terms are {}", names.join(", ")),
            |near| format!("did you mean `{near}`?"),
        );
        return Err(Error::new(span, format!("there is no term `{name}`")).with_help(help));
    };
    let least = term.shape().0 + term.shape().1;
    if arguments < least + usize::from(term == Term::Value)
        || arguments > least + usize::from(term != Term::InTransit)
    {
        return Err(Error::new(span, format!("`{name}` cannot take {arguments} arguments"))
            .with_help(format!("write `{name}({usage})`")));
    }
    match (term, run.spans.as_ref().map(|spans| spans.order)) {
        (Term::Active, None) => {
            Err(Error::new(span, "`active` counts open spans, and this run has none")
                .with_help("use `between`"))
        }
        (Term::Last | Term::Between | Term::Value, Some(SpanOrder::Causal)) => Err(Error::new(
            span,
            format!(
                "`{name}` needs a service's events in one order, and its spans run side by side"
            ),
        )
        .with_help("use `active`, `count` or `seen`, or add --order service")),
        _ => Ok(term),
    }
}
