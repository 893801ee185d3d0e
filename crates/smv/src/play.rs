//! Random runs, and what a given run shows.

use everyrun_circuit::{Lit, Trace};
use everyrun_core::Failure;
use everyrun_logic::{Binary, Formula, Kind, Paths, Unary};
use everyrun_runs::{Ending, Walk, frames};

use crate::{Model, RUNTIME_ERRORS, SpecKind};

impl Model {
    /// The run for this `seed`, which ends at an error or where an invariant fails. `goes_on` is asked
    /// before each frame, with its number.
    pub fn random_run(&self, seed: u64, goes_on: impl Fn(usize) -> bool) -> (Trace, Ending) {
        let errors = |is_initial| self.errors.iter().filter(move |it| it.is_initial == is_initial);
        let walk = Walk {
            bad: errors(false).map(|it| it.lit).chain(self.invariants().map(|it| it.1)).collect(),
            bad_at_first: errors(true).map(|it| it.lit).collect(),
            lookahead: &self.lookahead,
            ..Walk::new(&self.circuit)
        };
        walk.run(seed, goes_on)
    }

    /// The name of each `INVARSPEC`, and when it fails.
    pub(crate) fn invariants(&self) -> impl Iterator<Item = (&str, Lit)> {
        self.specs.iter().filter_map(|it| match it.kind {
            SpecKind::Invariant(lit) => Some((it.name.as_str(), !lit)),
            _ => None,
        })
    }

    /// The properties that fail on `trace`, those that are `claimed` first. A temporal one is looked at only
    /// if it is claimed, and if one run can show it. `breaks` says whether an LTL formula is false on the
    /// run, and is asked only if that is a fair lasso.
    pub fn violations(
        &self,
        trace: &Trace,
        claimed: &[String],
        breaks: impl Fn(&Formula<Lit>) -> bool,
    ) -> Vec<(&str, Failure)> {
        // By node, the first frame in which it is false and the first in which it is true, and the last.
        let mut seen = vec![[None::<(usize, usize)>; 2]; self.circuit.aig.size()];
        frames(&self.circuit, trace, |frame, values| {
            for (node, seen) in seen.iter_mut().enumerate() {
                seen[usize::from(values.value(Lit::of(node)))].get_or_insert((frame, frame)).1 =
                    frame;
            }
        });
        let when = |lit: Lit| seen[lit.node()][usize::from(!lit.is_negated())];
        let first = |lit| when(lit).map(|it| it.0);
        let fair_loop = trace.loop_start.filter(|&start| {
            let recurs = |lit| when(lit).is_some_and(|it| it.1 >= start);
            self.circuit.fairness.iter().all(|&it| recurs(it))
                && self.compassion.iter().all(|&[asked, granted]| !recurs(asked) || recurs(granted))
        });
        let failure = |message, place: &Option<_>| Failure {
            message,
            place: place.clone(),
            values: Vec::new(),
            waiting: Vec::new(),
        };

        let errors = self.errors.iter().filter_map(|it| Some((first(it.lit)?, it)));
        let error = errors.filter(|it| it.0 == 0 || !it.1.is_initial).min_by_key(|it| it.0);
        let error = error
            .map(|(frame, it)| failure(format!("{}, in frame {frame}", it.message), &it.place));
        let specs = self.specs.iter().filter_map(|spec| {
            let how = match &spec.kind {
                SpecKind::Invariant(lit) => format!("in frame {}", first(!*lit)?),
                SpecKind::Temporal(formula) if claimed.contains(&spec.name) => {
                    let formula = linear(formula, Some(true))?;
                    match (&formula.kind, fair_loop) {
                        (_, Some(start)) if breaks(&formula) => {
                            format!("with the fair loop from frame {start}")
                        }
                        (&Kind::Atom(lit), _) if first(!lit) == Some(0) => "in frame 0".into(),
                        (Kind::Unary(Unary::Always(None), body), _)
                            if let Kind::Atom(lit) = body.kind =>
                        {
                            format!("in frame {}", first(!lit)?)
                        }
                        _ => return None,
                    }
                }
                _ => return None,
            };
            Some((spec.name.as_str(), failure(format!("`{}` fails {how}", spec.text), &spec.place)))
        });
        let mut found: Vec<_> =
            error.map(|it| (RUNTIME_ERRORS, it)).into_iter().chain(specs).collect();
        found.sort_by_key(|it| !claimed.iter().any(|name| name == it.0));
        found
    }
}

/// `formula` without its quantifiers, if each is universal once negations are pushed in. Then it implies
/// that on every run (Clarke and Draghicescu, 1988). `sign` is its polarity, if it has just one.
fn linear(formula: &Formula<Lit>, sign: Option<bool>) -> Option<Formula<Lit>> {
    let opposite = sign.map(|it| !it);
    Some(match &formula.kind {
        Kind::Paths(paths, body) if sign == Some(*paths == Paths::All) => linear(body, sign)?,
        Kind::Paths(..) => return None,
        Kind::Unary(Unary::Not, body) => linear(body, opposite)?.unary(Unary::Not),
        Kind::Unary(operator, body) => linear(body, sign)?.unary(*operator),
        Kind::Binary(operator, left, right) => {
            let signs = match operator {
                Binary::Iff => [None, None],
                Binary::Implies => [opposite, sign],
                _ => [sign, sign],
            };
            linear(left, signs[0])?.binary(*operator, linear(right, signs[1])?)
        }
        _ => formula.clone(),
    })
}
