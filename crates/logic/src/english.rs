//! What a formula says, in plain words.

use std::fmt::Display;

use crate::{Binary, Bound, Fixpoint, Formula, Kind, Paths, Quantifier, Unary, Unit};

impl<A: Display> Formula<A> {
    /// One sentence, with brackets where its grouping would be unclear.
    pub fn in_english(&self) -> String {
        let scope = if self.needs_a_run() { "On every run" } else { "At the start" };
        format!("{scope}, {}.", self.clause())
    }

    fn needs_a_run(&self) -> bool {
        !matches!(self.kind, Kind::Paths(..))
            && (self.is_temporal() || self.operands().any(Self::needs_a_run))
    }

    fn clause(&self) -> String {
        match &self.kind {
            Kind::Constant(_) | Kind::Atom(_) | Kind::Variable(_) => format!("`{self}` holds"),
            Kind::Unary(Unary::Not, only) if only.is_leaf() => format!("`{only}` does not hold"),
            Kind::Unary(operator, only) => format!("{} {}", lead(*operator), only.last()),
            Kind::Binary(operator, a, b) => connect(*operator, &a.first(), &b.last()),
            Kind::Paths(Paths::All, only) => format!("on every run from there, {}", only.last()),
            Kind::Paths(Paths::Some, only) => format!("on some run from there, {}", only.last()),
            Kind::Fixpoint(fixpoint, name, body) => {
                let size = if *fixpoint == Fixpoint::Least { "smallest" } else { "largest" };
                let body = body.last();
                format!("the state is in the {size} set `{name}` of just those states where {body}")
            }
            Kind::Data(quantifier, name, body) => {
                let amount = if *quantifier == Quantifier::Forall { "every" } else { "some" };
                format!("for {amount} value of `{name}`, {}", body.last())
            }
        }
    }

    fn is_leaf(&self) -> bool {
        self.operands().next().is_none()
    }

    /// As a clause that more words follow.
    fn first(&self) -> String {
        match &self.kind {
            Kind::Unary(Unary::Not, only) if only.is_leaf() => self.clause(),
            _ if self.is_leaf() => self.clause(),
            _ => format!("({})", self.clause()),
        }
    }

    /// As a clause that ends the one around it.
    fn last(&self) -> String {
        match self.kind {
            Kind::Binary(operator, ..) if operator != Binary::Implies => self.first(),
            _ => self.clause(),
        }
    }
}

fn lead(operator: Unary) -> String {
    match operator {
        Unary::Not => "it is not so that".to_owned(),
        Unary::Next => "at the next step,".to_owned(),
        Unary::WeakNext => "at the next step, if there is one,".to_owned(),
        Unary::Previous => "there is a previous step, at which".to_owned(),
        Unary::Always(bound) => {
            format!("at every point {},", range(bound, "from then on", "later"))
        }
        Unary::Eventually(bound) => format!("at some point {},", later(bound)),
        Unary::Historically(bound) => {
            format!("at every point {},", range(bound, "up to then", "earlier"))
        }
        Unary::Once(bound) => format!("at some point {},", earlier(bound)),
    }
}

fn connect(operator: Binary, a: &str, b: &str) -> String {
    match operator {
        Binary::And => format!("{a} and {b}"),
        Binary::Or => format!("{a} or {b}"),
        Binary::Implies => format!("if {a} then {b}"),
        Binary::Iff => format!("{a} exactly if {b}"),
        Binary::Until(bound) => {
            format!("{a} until a point that must come, {}, at which {b}", later(bound))
        }
        Binary::WeakUntil => format!("{a} for ever, or until a point at which {b}"),
        Binary::Release => {
            format!("up to and including the first point at which {a}, or else for ever, {b}")
        }
        Binary::Since(bound) => {
            format!("{a} ever since a point, {}, at which {b}", earlier(bound))
        }
    }
}

fn later(bound: Option<Bound>) -> String {
    range(bound, "then or later", "later")
}

fn earlier(bound: Option<Bound>) -> String {
    range(bound, "then or earlier", "earlier")
}

fn range(bound: Option<Bound>, unbounded: &str, direction: &str) -> String {
    let Some(Bound { low, high, unit }) = bound else { return unbounded.to_owned() };
    let ticks = if unit == Unit::Ticks { " steps (or clock ticks)" } else { "" };
    match high.map(|high| unit.spell(high)) {
        Some(high) => format!("{} to {high}{ticks} {direction}", unit.spell(low)),
        None => format!("{} or more{ticks} {direction}", unit.spell(low)),
    }
}
