//! From queries and runs to verdicts.

use everyrun_core::{
    Budget, Cause, Diagnostic, Failure, Property, Stats, Verdict, Witness, nearest,
};
use everyrun_events::{EventId, Run};
use everyrun_logic::{Binary, Error, Formula, Kind, Paths, Unary};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::bind::{Binder, Mentions, Named};
use crate::condition::Condition;
use crate::detect::{Answer, detect};
use crate::expr::{Expr, Form};
use crate::projection::Projection;
use crate::{Query, lattice, terms, witness};

/// The most failing runs that a reason names.
const MOST_NAMED: usize = 10;
/// A longer formula is called by its name.
const LONGEST_QUOTE: usize = 100;

/// How to check.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// The names of the files that events were read from.
    pub files: &'a [String],
    /// Whether anything but a search of the whole lattice may be used.
    pub reduce: bool,
    /// The time and memory.
    pub budget: &'a Budget,
}

/// What became of one query.
pub struct Checked {
    /// Its verdict, over all runs.
    pub property: Property,
    /// What the user should know besides.
    pub warnings: Vec<Diagnostic>,
    /// By run: the events that it can see.
    pub visible: Vec<Vec<EventId>>,
    /// By run and event: whether it changes a term, and so is needed to ask the query again.
    pub changes_term: Vec<Vec<bool>>,
    /// By run: a number that runs share if they do not differ in what it can see.
    pub classes: Vec<usize>,
    /// How many cuts were listed.
    pub stats: Stats,
}

/// What became of a query on one run.
struct Judged {
    holds: Result<bool, Cause>,
    method: &'static str,
    witness: Option<Witness>,
}

/// Checks that `query` holds on every run.
pub fn check(query: &Query, runs: &[Run], settings: Settings) -> Result<Checked, Diagnostic> {
    let located = |error| query.diagnostic(&error);
    let mut mentions = Mentions::new();
    let mut changes_term = Vec::new();
    let bind = |run| {
        let mut binder = Binder::new(run, &mut mentions, settings.budget);
        let bound = binder.formula(&query.formula);
        changes_term.push(binder.changes_term);
        bound
    };
    let bound =
        match (runs.iter().map(bind).collect::<Result<Vec<_>, _>>(), settings.budget.check()) {
            (Err(_), Err(cause)) => {
                return Ok(Checked {
                    property: Property::unknown(query.name.clone(), cause),
                    warnings: Vec::new(),
                    visible: runs
                        .iter()
                        .map(|run| (0..run.order.len() as EventId).collect())
                        .collect(),
                    changes_term: runs.iter().map(|run| vec![true; run.order.len()]).collect(),
                    classes: (0..runs.len()).collect(),
                    stats: Stats::default(),
                });
            }
            (bound, _) => bound.map_err(located)?,
        };
    let absent = absent(&mentions, runs).map_err(located)?;
    let (mut stats, mut visible, mut classes) = (Stats::default(), Vec::new(), Vec::new());
    let (mut known, mut judged) = (FxHashMap::default(), Vec::new());
    for (run, formula) in runs.iter().zip(&bound) {
        let events = lattice::kept(&run.order, formula, settings.reduce);
        let key =
            (runs.len() > 1).then(|| class_key(run, formula, &events, settings.budget)).flatten();
        let class = key.map_or(judged.len(), |key| *known.entry(key).or_insert(judged.len()));
        if class == judged.len() {
            judged.push(judge(run, formula, &events, settings, &mut stats).map_err(located)?);
        }
        classes.push(class);
        visible.push(events);
    }

    let text = query.text(&query.formula.span);
    let quoted =
        format!("`{}`", if text.chars().count() > LONGEST_QUOTE { &query.name } else { &text });
    let rank = |it: &Judged| (it.holds != Ok(false), it.holds.is_ok());
    let Judged { holds, method, witness } =
        judged.iter().min_by_key(|it| rank(it)).expect("there is a run");
    let (seen, all): (usize, usize) =
        (visible.iter().map(Vec::len).sum(), runs.iter().map(|it| it.order.len()).sum());
    let how = format!("by {method}, on {seen} of {all} events");
    let failing: Vec<_> = runs
        .iter()
        .zip(&classes)
        .filter(|(_, class)| judged[**class].holds == Ok(false))
        .map(|it| it.0.name.clone())
        .collect();
    let mut warnings = Vec::from_iter(absent.iter().map(|error| query.diagnostic(error)));
    let mut property = match *holds {
        Err(cause) => Property::unknown(query.name.clone(), cause),
        Ok(true) if absent.is_empty() || only_forbids(&query.formula, true, false) => Property {
            witnesses: Vec::from_iter(witness.clone()),
            ..Property::holds(query.name.clone(), format!("{quoted}, {how}"))
        },
        Ok(true) => {
            let reason = format!("it would hold, but {}", warnings.remove(0).message);
            Property { reason, ..Property::unknown(query.name.clone(), Cause::Absent) }
        }
        Ok(false) => {
            let run = if runs.len() > 1 { format!(" on {}", failing[0]) } else { String::new() };
            let failure = Failure {
                message: format!("{quoted} fails{run}"),
                place: Some(query.place()),
                values: Vec::new(),
                waiting: Vec::new(),
            };
            let witnesses = witness
                .iter()
                .map(|it| Witness { failure: Some(failure.clone()), ..it.clone() })
                .collect();
            Property {
                reason: format!("{quoted} fails, {how}"),
                ..Property::violated(query.name.clone(), witnesses)
            }
        }
    };
    if runs.len() > 1 && property.verdict == Verdict::Violated {
        let more = if failing.len() > MOST_NAMED { ", …" } else { "" };
        property.reason += &format!(
            "; {} of {} runs fail: {}{more}",
            failing.len(),
            runs.len(),
            failing[..failing.len().min(MOST_NAMED)].join(", ")
        );
        property.failing_runs = failing;
    }
    Ok(Checked { property, warnings, visible, changes_term, classes, stats })
}

/// A conjunction holds if each part does, and each may suit another algorithm.
fn judge(
    run: &Run,
    formula: &Formula<Condition>,
    visible: &[EventId],
    settings: Settings,
    stats: &mut Stats,
) -> Result<Judged, Error> {
    let Settings { files, reduce, budget } = settings;
    if let Kind::Binary(Binary::And, left, right) = &formula.kind {
        let left = judge(run, left, visible, settings, stats)?;
        let right = if left.holds == Ok(false) {
            return Ok(left);
        } else {
            judge(run, right, visible, settings, stats)?
        };
        return Ok(if right.holds == Ok(false) {
            right
        } else {
            Judged { holds: left.holds.and(right.holds), witness: None, ..right }
        });
    }
    let detected = if reduce { detect(&run.order, formula, budget).transpose() } else { None };
    Ok(
        match detected
            .map_or_else(|| lattice::check(&run.order, formula, reduce, budget, stats), Ok)?
        {
            Ok(Answer { holds, method, evidence }) => Judged {
                holds: Ok(holds),
                method,
                witness: evidence.map(|it| witness::tell(run, files, formula, holds, &it, visible)),
            },
            Err(cause) => Judged { holds: Err(cause), method: "", witness: None },
        },
    )
}

/// Equal for two runs only if their projections are equal, along with what the formula reads there.
fn class_key(
    run: &Run,
    formula: &Formula<Condition>,
    events: &[EventId],
    budget: &Budget,
) -> Option<(String, Vec<Vec<u32>>)> {
    let projection =
        Projection::new(&run.order, events, |chain| &run.processes[run.owners[chain]], budget)
            .ok()?;
    let described = formula.rewrite(&mut |part| {
        Ok::<_, ()>(if let Kind::Atom(it) = &part.kind {
            Some(Kind::Atom(format!("{:?}", projection.relocate(&run.order, it))))
        } else {
            None
        })
    });
    let names: Vec<_> =
        projection.chains.iter().map(|it| &run.processes[run.owners[it.0]]).collect();
    Some((format!("{names:?} {}", described.ok()?), projection.clocks().to_vec()))
}

/// What the query names and no run has. An unknown process is an error.
fn absent(mentions: &Mentions, runs: &[Run]) -> Result<Vec<Error>, Error> {
    let suggest = |name: &str, known: &dyn Fn(&Run) -> &Vec<String>, what: &str| {
        let mut seen = FxHashSet::default();
        let known: Vec<_> =
            runs.iter().flat_map(known).map(String::as_str).filter(|&it| seen.insert(it)).collect();
        match nearest(name, known.iter().copied()) {
            Some(near) => format!("did you mean `{near}`?"),
            None if known.is_empty() => format!("the input has no {what}"),
            None => {
                format!("the {what} include {}", known[..known.len().min(MOST_NAMED)].join(", "))
            }
        }
    };
    let missing = mentions.iter().filter(|(_, (_, exists))| !exists);
    missing
        .map(|(named, (span, _))| match named {
            Named::Process(name) => Err(Error::new(span, format!("there is no process `{name}`"))
                .with_help(suggest(name, &|run| &run.processes, "processes"))),
            Named::Field(name) => Ok(Error::new(span, format!("no event has the field `{name}`"))
                .with_help(suggest(name, &|run| &run.field_names, "fields"))),
            Named::Pattern(pattern, Some(field)) => {
                Ok(Error::new(span, format!("no `{field}` matches `{pattern}`")))
            }
            Named::Pattern(pattern, None) => {
                Ok(Error::new(span, format!("no event matches `{pattern}`")))
            }
            Named::Value(field, value) => {
                Ok(Error::new(span, format!("no event has `{value}` for `{field}`")))
            }
        })
        .collect()
}

/// Whether all that it says is that some events never happen, as `always not seen(p, "error")`
/// does. It must have the value `wanted`, and so far is known to be about `everywhere` or not.
fn only_forbids(formula: &Formula<Expr>, wanted: bool, everywhere: bool) -> bool {
    let is_term = |expr: &Expr| {
        matches!(&expr.form, Form::Call { .. })
            || matches!(&expr.form, Form::Sum(_, body) if matches!(body.form, Form::Call { .. }))
    };
    let inner =
        |wanted, everywhere| formula.operands().all(|it| only_forbids(it, wanted, everywhere));
    match (&formula.kind, wanted) {
        (Kind::Unary(Unary::Not, _), _) => inner(!wanted, everywhere),
        (Kind::Unary(Unary::Always(None), _), true)
        | (Kind::Unary(Unary::Eventually(None), _), false) => inner(wanted, true),
        (Kind::Binary(Binary::And, ..) | Kind::Paths(Paths::All, _), true)
        | (Kind::Binary(Binary::Or, ..) | Kind::Paths(Paths::Some, _), false)
        | (Kind::Data(..), _) => inner(wanted, everywhere),
        (Kind::Atom(Expr { form: Form::Compare(operator, sides), .. }), _) => {
            everywhere
                && is_term(&sides[0])
                && match sides[1].word().map(terms::number) {
                    Some(Some(0)) => {
                        matches!((*operator, wanted), ("==" | "<=", true) | (">" | "!=", false))
                    }
                    Some(None) => matches!((*operator, wanted), ("!=", true) | ("==", false)),
                    _ => false,
                }
        }
        (Kind::Atom(expr), false) => everywhere && is_term(expr),
        _ => false,
    }
}
