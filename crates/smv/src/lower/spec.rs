//! Specifications as formulas over gates. Each largest part with no temporal operator is one atom.

use everyrun_circuit::Lit;
use everyrun_logic::{self as logic, Binary, Error, Formula, Paths, Span, Unary};
use rustc_hash::FxHashSet;

use super::flatten::Items;
use super::system::{Hazards, refuse_step};
use super::{Context, Failure, Lowering, Time, qualified};
use crate::syntax::{Claim, Expr, Item, Kind, Operator};
use crate::{RUNTIME_ERRORS, Result, SpecKind, limits};

/// A specification in one instance.
pub struct Claimed {
    pub name: String,
    pub text: String,
    pub span: Span,
    pub kind: SpecKind,
}

struct Translator<'a> {
    lowering: &'a mut Lowering,
    hazards: &'a mut Hazards,
    scope: usize,
    is_ctl: bool,
}

impl Lowering {
    pub(super) fn specs(&mut self, items: &Items, hazards: &mut Hazards) -> Result<Vec<Claimed>> {
        let (mut specs, mut names) =
            (Vec::new(), FxHashSet::from_iter([RUNTIME_ERRORS.to_owned()]));
        for &(scope, item) in items {
            let Item::Spec(spec) = item else { continue };
            let path = &self.scopes[scope].path;
            let name = spec.name.as_ref().map(|it| qualified(path, &it.text)).unwrap_or_default();
            if let Some(given) = spec.name.as_ref().filter(|_| !names.insert(name.clone())) {
                return Err(Error::new(
                    &given.span,
                    format!("another property is called `{name}`"),
                )
                .with_help("rename this one"));
            }
            let text = if path.is_empty() {
                spec.text.clone()
            } else {
                format!("{} IN {path}", spec.text)
            };
            let is_ctl = !matches!(spec.claim, Claim::Ltl(_));
            let kind = Translator { lowering: self, hazards, scope, is_ctl }.claim(&spec.claim)?;
            specs.push(Claimed { name, text, span: spec.span.clone(), kind });
        }
        let numbered = (0..).map(|it| format!("spec_{it}")).filter(|it| !names.contains(it));
        specs
            .iter_mut()
            .filter(|it| it.name.is_empty())
            .zip(numbered)
            .for_each(|it| it.0.name = it.1);
        Ok(specs)
    }

    /// An expression in `main`, and the errors that evaluating it can meet.
    pub fn atom(&mut self, expr: &Expr) -> Result<(Lit, Vec<Failure>)> {
        let (lit, effects) = self.condition(expr, Context::at(0, Time::Now))?;
        let mut hazards = Hazards::default();
        hazards.observe(effects);
        Ok((lit, self.failures(&hazards)))
    }
}

fn quantified(paths: Paths, formula: Formula<Lit>) -> Formula<Lit> {
    Formula { span: formula.span.clone(), kind: logic::Kind::Paths(paths, Box::new(formula)) }
}

fn not(formula: Formula<Lit>) -> Formula<Lit> {
    formula.unary(Unary::Not)
}

fn height(formula: &Formula<Lit>) -> usize {
    formula.operands().map(height).max().map_or(0, |it| it + 1)
}

fn balanced(operator: Binary, mut parts: Vec<Formula<Lit>>) -> Formula<Lit> {
    match parts.len() {
        1 => parts.swap_remove(0),
        length => {
            let right = balanced(operator, parts.split_off(length / 2));
            balanced(operator, parts).binary(operator, right)
        }
    }
}

impl Translator<'_> {
    fn claim(&mut self, claim: &Claim) -> Result<SpecKind> {
        Ok(match claim {
            Claim::Invariant(expr) => {
                let (lit, effects) =
                    self.lowering.condition(expr, Context::at(self.scope, Time::Now))?;
                self.hazards.observe(effects);
                // One that reads inputs or next values is about the steps that can be taken.
                let applies =
                    if effects.reads_step() { self.lowering.is_step([lit]) } else { Lit::TRUE };
                SpecKind::Invariant(self.lowering.aig.any([lit, effects.fault.lit, !applies]))
            }
            Claim::Ctl(expr) | Claim::Ltl(expr) => SpecKind::Temporal(self.formula(expr)?),
            Claim::Min([from, to]) => SpecKind::Min([self.formula(from)?, self.formula(to)?]),
            Claim::Max([from, to]) => SpecKind::Max([self.formula(from)?, self.formula(to)?]),
        })
    }

    fn formula(&mut self, expr: &Expr) -> Result<Formula<Lit>> {
        let span = expr.span.clone();
        if !expr.is_temporal {
            let (lit, effects) =
                self.lowering.condition(expr, Context::at(self.scope, Time::Now))?;
            if self.is_ctl {
                refuse_step(effects, expr, "a CTL formula")?;
            }
            self.hazards.observe(effects);
            return Ok(Formula { kind: logic::Kind::Atom(lit), span });
        }
        self.check(expr)?;
        let mut parts =
            expr.operands.iter().map(|it| self.formula(it)).collect::<Result<Vec<_>>>()?;
        let formula = match expr.kind {
            Kind::Infix(Operator::And) => balanced(Binary::And, parts),
            Kind::Infix(Operator::Or) => balanced(Binary::Or, parts),
            Kind::Infix(operator) => {
                let first = parts.remove(0);
                parts.into_iter().fold(first, |left, right| connect(operator, left, right))
            }
            Kind::Until(paths, bound) => quantified(paths, balanced(Binary::Until(bound), parts)),
            Kind::Temporal(Some(paths), operator) => {
                quantified(paths, parts.remove(0).unary(operator))
            }
            Kind::Temporal(None, operator) => parts.remove(0).unary(operator),
            Kind::WeakPrevious => not(not(parts.remove(0)).unary(Unary::Previous)),
            _ => not(parts.remove(0)),
        };
        if height(&formula) > limits::FORMULA_NESTING {
            return Err(too_deep(&span));
        }
        Ok(Formula { span, ..formula })
    }

    /// Whether the outermost operator of `expr` may be over a temporal one, in this logic.
    fn check(&self, expr: &Expr) -> Result<()> {
        use Operator::*;
        let is_ctl = match expr.kind {
            Kind::Not | Kind::Infix(And | Or) => return Ok(()),
            Kind::Infix(_) if expr.operands.len() > limits::FORMULA_NESTING => {
                return Err(too_deep(&expr.span));
            }
            Kind::Infix(Implies | Iff | Xor | Equal | Unequal) => return Ok(()),
            Kind::Temporal(Some(_), _) | Kind::Until(..) => true,
            Kind::Temporal(None, _) | Kind::WeakPrevious => false,
            Kind::Infix(Until | Release | Since | Triggered) => false,
            _ => {
                return Err(Error::new(
                    &expr.span,
                    "a temporal operator is inside this expression",
                )
                .with_help("join formulas only with boolean operators"));
            }
        };
        let (message, help) = match (is_ctl, self.is_ctl) {
            (true, false) => ("this is CTL, in an LTLSPEC", "drop the `A` or `E`, or use SPEC"),
            (false, true) => ("this is LTL, where CTL is due", "add an `A` or `E`, or use LTLSPEC"),
            _ => return Ok(()),
        };
        Err(Error::new(&expr.span, message).with_help(help))
    }
}

fn too_deep(span: &Span) -> Error {
    Error::new(span, format!("this formula is nested more than {} deep", limits::FORMULA_NESTING))
        .with_help("split it into several")
}

fn connect(operator: Operator, left: Formula<Lit>, right: Formula<Lit>) -> Formula<Lit> {
    match operator {
        Operator::Implies => left.binary(Binary::Implies, right),
        Operator::Iff | Operator::Equal => left.binary(Binary::Iff, right),
        Operator::Xor | Operator::Unequal => not(left.binary(Binary::Iff, right)),
        Operator::Until => left.binary(Binary::Until(None), right),
        Operator::Release => left.binary(Binary::Release, right),
        Operator::Since => left.binary(Binary::Since(None), right),
        Operator::Triggered => not(not(left).binary(Binary::Since(None), not(right))),
        _ => unreachable!("no other operator joins formulas"),
    }
}
