//! The meaning of formulas, straight from the definitions.

use everyrun_core::stream::{Number, Value};
use everyrun_logic::{Binary, Bound, Formula, Kind, Quantifier, Unary};
use everyrun_online::{Arithmetic, Atom, Event, Operand, Relation};

/// Kleene's three values, so that `and` is the least and `or` the greatest.
pub type Truth = i8;
pub const FALSE: Truth = -1;
const UNKNOWN: Truth = 0;
const TRUE: Truth = 1;

/// Generated events have the first three. The others stand for the values never seen.
pub fn domain() -> [Value; 7] {
    [0.into(), 1.into(), 2.into(), (-5).into(), 1.5.into(), 9.into(), "z".into()]
}

pub struct Run<'a> {
    pub steps: &'a [(u64, Vec<Event>)],
    /// The least time between two steps.
    pub stride: u64,
    /// Otherwise, more steps may come.
    pub has_ended: bool,
}

pub type Env = Vec<(String, Value)>;

fn truth(value: bool) -> Truth {
    if value { TRUE } else { FALSE }
}

impl Run<'_> {
    /// At each position.
    pub fn truths(&self, formula: &Formula<Atom>, env: &mut Env) -> Vec<Truth> {
        let each = |at: &dyn Fn(usize) -> Truth| (0..self.steps.len()).map(at).collect::<Vec<_>>();
        let not = |all: &[Truth]| all.iter().map(|it| -it).collect::<Vec<_>>();
        let always = each(&|_| TRUE);
        match &formula.kind {
            Kind::Constant(value) => each(&|_| truth(*value)),
            Kind::Atom(atom) => each(&|i| {
                truth(
                    self.steps[i].1.iter().any(|it| holds(atom, it, env))
                        || is_rigid(atom, env) && holds(atom, &Event::default(), env),
                )
            }),
            Kind::Unary(operator, only) => {
                let a = self.truths(only, env);
                let beyond = |at_end| if self.has_ended { at_end } else { UNKNOWN };
                match *operator {
                    Unary::Not => not(&a),
                    Unary::Next => each(&|i| a.get(i + 1).copied().unwrap_or(beyond(FALSE))),
                    Unary::WeakNext => each(&|i| a.get(i + 1).copied().unwrap_or(beyond(TRUE))),
                    Unary::Previous => each(&|i| if i == 0 { FALSE } else { a[i - 1] }),
                    Unary::Eventually(bound) => self.until(&always, &a, bound),
                    Unary::Always(bound) => not(&self.until(&always, &not(&a), bound)),
                    Unary::Once(bound) => self.since(&always, &a, bound),
                    Unary::Historically(bound) => not(&self.since(&always, &not(&a), bound)),
                }
            }
            Kind::Binary(operator, left, right) => {
                let (a, b) = (self.truths(left, env), self.truths(right, env));
                match *operator {
                    Binary::And => each(&|i| a[i].min(b[i])),
                    Binary::Or => each(&|i| a[i].max(b[i])),
                    Binary::Implies => each(&|i| (-a[i]).max(b[i])),
                    Binary::Iff => each(&|i| a[i] * b[i]),
                    Binary::Until(bound) => self.until(&a, &b, bound),
                    Binary::Since(bound) => self.since(&a, &b, bound),
                    Binary::Release => not(&self.until(&not(&a), &not(&b), None)),
                    Binary::WeakUntil => {
                        not(&self.until(&not(&b), &each(&|i| -a[i].max(b[i])), None))
                    }
                }
            }
            Kind::Data(quantifier, name, body) => {
                let sign = truth(*quantifier == Quantifier::Forall);
                let cases = domain().map(|value| {
                    env.push((name.clone(), value));
                    (self.truths(body, env), env.pop()).0
                });
                each(&|i| sign * cases.iter().map(|it| sign * it[i]).min().unwrap())
            }
            _ => unreachable!("no such formula is generated"),
        }
    }

    fn is_within(&self, from: usize, to: usize, bound: Option<Bound>) -> bool {
        bound.is_none_or(|it| {
            (it.low..=it.high.unwrap_or(u64::MAX))
                .contains(&(self.steps[to].0 - self.steps[from].0))
        })
    }

    fn until(&self, a: &[Truth], b: &[Truth], bound: Option<Bound>) -> Vec<Truth> {
        let n = a.len();
        let at = |i: usize| {
            let held = |to: usize| a[i..to].iter().copied().min().unwrap_or(TRUE);
            let has_time = bound
                .and_then(|it| it.high)
                .is_none_or(|high| self.steps[n - 1].0 + self.stride - self.steps[i].0 <= high);
            let later = if has_time && !self.has_ended { held(n).min(UNKNOWN) } else { FALSE };
            (i..n)
                .filter(|&j| self.is_within(i, j, bound))
                .map(|j| b[j].min(held(j)))
                .fold(later, Truth::max)
        };
        (0..n).map(at).collect()
    }

    fn since(&self, a: &[Truth], b: &[Truth], bound: Option<Bound>) -> Vec<Truth> {
        let at = |i: usize| {
            let from = |j: usize| a[j + 1..=i].iter().copied().fold(b[j], Truth::min);
            (0..=i).filter(|&j| self.is_within(j, i, bound)).map(from).fold(FALSE, Truth::max)
        };
        (0..a.len()).map(at).collect()
    }
}

/// A comparison without fields needs no event.
fn is_rigid(atom: &Atom, env: &Env) -> bool {
    matches!(atom, Atom::Compare(a, _, b) if [a, b].iter().all(|it| value(it, &Event::default(), env).is_some()))
}

fn holds(atom: &Atom, event: &Event, env: &Env) -> bool {
    let fits = |operand: &Operand, found: &Value| {
        matches!(operand, Operand::Any) || value(operand, event, env).as_ref() == Some(found)
    };
    match atom {
        Atom::Flag(name) => {
            event.name.as_ref() == Some(name) || event.get(name).is_some_and(Value::is_true)
        }
        Atom::Event { name, args, fields } => {
            event.name.as_ref() == Some(name)
                && (args.is_empty() || args.len() == event.args.len())
                && args.iter().zip(&event.args).all(|(operand, found)| fits(operand, found))
                && fields
                    .iter()
                    .all(|(name, operand)| event.get(name).is_some_and(|it| fits(operand, it)))
        }
        Atom::Compare(left, relation, right) => value(left, event, env)
            .zip(value(right, event, env))
            .is_some_and(|(a, b)| match relation {
                Relation::Equal => a == b,
                Relation::Unequal => a != b,
                Relation::Less => a.compare(&b).is_some_and(|it| it.is_lt()),
                Relation::Greater => a.compare(&b).is_some_and(|it| it.is_gt()),
                Relation::AtMost => a.compare(&b).is_some_and(|it| it.is_le()),
                Relation::AtLeast => a.compare(&b).is_some_and(|it| it.is_ge()),
            }),
    }
}

fn value(operand: &Operand, event: &Event, env: &Env) -> Option<Value> {
    match operand {
        Operand::Value(value) => Some(value.clone()),
        Operand::Name(name) => env
            .iter()
            .rfind(|it| it.0 == *name)
            .map(|it| &it.1)
            .or(event.get(&name.into()))
            .cloned(),
        Operand::Apply(a, Arithmetic::Subtract, b) => {
            let [a, b] = [a, b].map(|it| value(it, event, env)?.as_number().map(Number::rounded));
            Some((a? - b?).into())
        }
        _ => unreachable!("no such operand is generated"),
    }
}
