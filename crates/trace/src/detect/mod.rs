//! Decides formulas without listing cuts, where their shape allows it.

mod closure;
mod intervals;
mod slice;

use everyrun_core::{Budget, Cause};
use everyrun_events::{EventId, Order};
use everyrun_logic::{Binary, Formula, Kind, Paths, Unary};

use self::slice::{Slice, Slicer};
use crate::condition::{Condition, Number, Sum};
use crate::cut::{self, Cut};

/// The most conjunctions that a condition is multiplied out to.
const MOST_CASES: usize = 256;

pub struct Answer {
    pub holds: bool,
    pub method: &'static str,
    pub evidence: Option<Evidence>,
}

#[derive(Clone)]
pub enum Evidence {
    Cut(Cut),
    /// An ordering that gets to each goal in turn by as few events as it can, and then goes on to
    /// the end of the run if it `is_whole`.
    Path {
        goals: Vec<EventId>,
        is_whole: bool,
    },
}

impl Answer {
    fn negated(self) -> Self {
        Self { holds: !self.holds, ..self }
    }

    fn of_cut(cut: Option<Cut>, method: &'static str) -> Self {
        Self { holds: cut.is_some(), method, evidence: cut.map(Evidence::Cut) }
    }

    fn of_path(goals: Option<Vec<EventId>>, method: &'static str) -> Self {
        Self {
            holds: goals.is_some(),
            method,
            evidence: goals.map(|goals| Evidence::Path { goals, is_whole: true }),
        }
    }
}

/// The fragment of CTL that detection knows, with negation only inside conditions.
#[derive(Clone)]
enum Shape {
    Now(Condition),
    Junction(bool, Vec<Shape>),
    /// `AG` or `EG`, or with false `AF` or `EF`.
    Modal(Paths, bool, Box<Shape>),
}

fn opposite(paths: Paths) -> Paths {
    if paths == Paths::All { Paths::Some } else { Paths::All }
}

impl Shape {
    /// With `paths`, the formula is about the runs that this quantifies over.
    fn of(formula: &Formula<Condition>, paths: Option<Paths>) -> Option<Self> {
        Some(match &formula.kind {
            Kind::Atom(condition) => Self::Now(condition.clone()),
            Kind::Paths(paths, body) => Self::of(body, Some(*paths))?,
            Kind::Unary(Unary::Not, operand) => Self::of(operand, paths.map(opposite))?.not(),
            Kind::Unary(operator @ (Unary::Always(None) | Unary::Eventually(None)), operand) => {
                let (paths, is_always) = (paths?, *operator == Unary::Always(None));
                // `AG` and `EF` take in a quantifier of their own kind.
                let inner = Some(paths).filter(|&it| (it == Paths::All) == is_always);
                match Self::of(operand, inner)? {
                    // `EF EF p` is `EF p`, whose witness is a cut that shows `p` itself.
                    same @ Self::Modal(a, b, _) if (a, b) == (paths, is_always) => same,
                    operand => Self::Modal(paths, is_always, Box::new(operand)),
                }
            }
            Kind::Binary(operator @ (Binary::And | Binary::Or), left, right) => {
                let all = *operator == Binary::And;
                let has_plain_side =
                    [left, right].iter().any(|it| matches!(it.kind, Kind::Atom(_)));
                let inner = paths.filter(|&it| (it == Paths::All) == all || has_plain_side);
                Self::Junction(all, vec![Self::of(left, inner)?, Self::of(right, inner)?])
            }
            _ => return None,
        })
    }

    fn not(&self) -> Self {
        match self {
            Self::Now(condition) => Self::Now(condition.not()),
            Self::Junction(all, parts) => {
                Self::Junction(!all, parts.iter().map(Self::not).collect())
            }
            Self::Modal(paths, is_always, inner) => {
                Self::Modal(opposite(*paths), !is_always, Box::new(inner.not()))
            }
        }
    }
}

/// `None` if no algorithm here suits the formula.
pub fn detect(
    order: &Order,
    formula: &Formula<Condition>,
    budget: &Budget,
) -> Result<Option<Answer>, Cause> {
    let detector = Detector { slicer: Slicer::new(order), order, budget };
    Shape::of(formula, Some(Paths::All)).map_or(Ok(None), |shape| detector.at_start(&shape))
}

struct Detector<'a> {
    order: &'a Order,
    slicer: Slicer<'a>,
    budget: &'a Budget,
}

/// A conjunction: its regular part, and the sums that must reach zero besides.
#[derive(Clone, Default)]
struct Case<'a> {
    slice: Slice,
    sums: Vec<&'a Sum>,
}

/// The ways to pick one case from each part, or with not `all` from any. `None` if a part has no
/// cases to offer, or there would be too many.
fn combine<'a>(
    all: bool,
    mut parts: impl Iterator<Item = Option<Vec<Case<'a>>>>,
) -> Option<Vec<Case<'a>>> {
    parts.try_fold(Vec::from_iter(all.then(Case::default)), |mut cases, part| {
        let part = part?;
        if !all {
            cases.extend(part);
            return Some(cases);
        }
        let both = |(a, b): (&Case<'a>, &Case<'a>)| Case {
            slice: Slice { rules: [&a.slice.rules[..], &b.slice.rules].concat() },
            sums: [&a.sums[..], &b.sums].concat(),
        };
        (cases.len() * part.len() <= MOST_CASES)
            .then(|| cases.iter().flat_map(|a| part.iter().map(move |b| both((a, b)))).collect())
    })
}

impl Detector<'_> {
    fn at_start(&self, shape: &Shape) -> Result<Option<Answer>, Cause> {
        self.budget.check()?;
        Ok(match shape {
            Shape::Now(condition) => Some(Answer {
                holds: condition.holds(&cut::empty(self.order)),
                method: "a look at the start of the run",
                evidence: None,
            }),
            Shape::Junction(all, parts) => {
                let mut answers = Vec::new();
                for part in parts {
                    match self.at_start(part)? {
                        Some(answer) if answer.holds != *all => return Ok(Some(answer)),
                        answer => answers.push(answer),
                    }
                }
                answers
                    .into_iter()
                    .collect::<Option<Vec<_>>>()
                    .and_then(|mut it| it.pop())
                    .map(|it| Answer { evidence: None, ..it })
            }
            Shape::Modal(Paths::Some, false, inner) => self.possibly(inner)?,
            Shape::Modal(Paths::All, true, inner) => {
                self.possibly(&inner.not())?.map(Answer::negated)
            }
            Shape::Modal(Paths::Some, true, inner) => self.throughout(inner)?,
            Shape::Modal(Paths::All, false, inner) => {
                self.throughout(&inner.not())?.map(Answer::negated)
            }
        })
    }

    fn slice(&self, shape: &Shape) -> Option<Slice> {
        Some(match shape {
            Shape::Now(condition) => self.slicer.of(condition)?,
            Shape::Junction(true, parts) => Slice {
                rules: parts
                    .iter()
                    .map(|it| Some(self.slice(it)?.rules))
                    .collect::<Option<Vec<_>>>()?
                    .concat(),
            },
            Shape::Modal(Paths::Some, false, inner) => self.slicer.possibly(&self.slice(inner)?),
            Shape::Modal(Paths::All, true, inner) => self.slicer.invariantly(&self.slice(inner)?),
            Shape::Modal(Paths::Some, true, inner) => self.slicer.throughout(&self.slice(inner)?).0,
            Shape::Junction(false, _) | Shape::Modal(Paths::All, false, _) => return None,
        })
    }

    fn cases<'s>(&self, shape: &'s Shape) -> Option<Vec<Case<'s>>> {
        match shape {
            Shape::Now(condition) => self.cases_of(condition),
            Shape::Junction(all, parts) => combine(*all, parts.iter().map(|it| self.cases(it))),
            _ => Some(vec![Case { slice: self.slice(shape)?, sums: Vec::new() }]),
        }
    }

    fn cases_of<'s>(&self, condition: &'s Condition) -> Option<Vec<Case<'s>>> {
        match (self.slicer.of(condition), condition) {
            (Some(slice), _) => Some(vec![Case { slice, sums: Vec::new() }]),
            (None, Condition::Junction(all, parts)) => {
                combine(*all, parts.iter().map(|it| self.cases_of(it)))
            }
            (None, Condition::Reaches(sum)) if sum.nested.is_empty() => {
                Some(vec![Case { slice: Slice::default(), sums: vec![sum] }])
            }
            _ => None,
        }
    }

    /// `EF`.
    fn possibly(&self, shape: &Shape) -> Result<Option<Answer>, Cause> {
        let Some(cases) = self.cases(shape) else {
            return Ok(self
                .slice(&shape.not())
                .map(|slice| Answer::of_cut(self.slicer.outsider(&slice), "slicing")));
        };
        let (mut method, mut is_decided) = ("slicing", true);
        for Case { slice, sums } in &cases {
            self.budget.check()?;
            let mut found = Vec::new();
            for sum in sums {
                method = "a minimum cut";
                found.push(
                    closure::maximum(&self.slicer, slice, sum, self.budget)?
                        .filter(|cut| sum.at(cut) >= 0),
                );
            }
            found.extend(sums.is_empty().then(|| self.slicer.least(slice)));
            let Some(found) = found.into_iter().collect::<Option<Vec<_>>>() else { continue };
            let fits = |cut: &Cut| sums.iter().all(|sum| sum.at(cut) >= 0);
            let on_the_way = || {
                found
                    .iter()
                    .filter(|_| slice.rules.is_empty())
                    .find_map(|cut| self.on_the_way_to(cut, fits))
            };
            match found.iter().find(|cut| fits(cut)).cloned().or_else(on_the_way) {
                Some(cut) => return Ok(Some(Answer::of_cut(Some(cut), method))),
                None => is_decided = false,
            }
        }
        Ok(is_decided.then(|| Answer::of_cut(None, method)))
    }

    /// The first cut that `fits` on a path to `goal`. A sum that moves by one at a time takes every
    /// value between its least and its greatest on the paths to those.
    fn on_the_way_to(&self, goal: &[u32], fits: impl Fn(&Cut) -> bool) -> Option<Cut> {
        let mut cut = cut::empty(self.order);
        let mut events =
            self.order.sorted().iter().filter(|&&event| cut::contains(self.order, goal, event));
        while !fits(&cut) {
            cut[self.order.chain_of(*events.next()?)] += 1;
        }
        Some(cut)
    }

    /// `EG`.
    fn throughout(&self, shape: &Shape) -> Result<Option<Answer>, Cause> {
        if let Some(slice) = self.slice(shape) {
            let (kept, path) = self.slicer.throughout(&slice);
            return Ok(Some(Answer::of_path(
                kept.rules.iter().all(|rule| rule.0.is_some()).then_some(path),
                "slicing",
            )));
        }
        let Shape::Now(condition) = shape else { return Ok(None) };
        if ![cut::empty(self.order), cut::full(self.order)].iter().all(|cut| condition.holds(cut)) {
            return Ok(Some(Answer::of_path(None, "a look at both ends of the run")));
        }
        let avoided = condition.not();
        if let Condition::Junction(true, parts) = &avoided
            && parts.iter().all(|it| matches!(it, Condition::Local(..)))
        {
            return Ok(Some(Answer::of_path(
                intervals::avoid_all(self.order, parts, self.budget)?,
                "overlapping intervals",
            )));
        }
        if let Some(sections) = two_at_once(&avoided) {
            return Ok(Some(Answer::of_path(
                intervals::keep_apart(self.order, &sections, self.budget)?,
                "ordering the critical sections",
            )));
        }
        // What no cut has, every ordering avoids.
        let possible = self.possibly(&Shape::Now(avoided))?.filter(|answer| !answer.holds);
        Ok(possible.map(|answer| Answer::of_path(Some(Vec::new()), answer.method)))
    }
}

/// The local conditions of which this one says that at least two hold.
fn two_at_once(condition: &Condition) -> Option<Vec<Condition>> {
    let Condition::Reaches(Sum { constant, locals, nested }) = condition else { return None };
    let lows: Vec<Number> = locals.values().filter_map(|steps| steps.values().min()).collect();
    let needed = -constant - lows.iter().sum::<Number>();
    let is_half = |gain: Number| gain == 0 || (gain < needed && 2 * gain >= needed);
    let fits = nested.is_empty()
        && locals
            .values()
            .zip(&lows)
            .all(|(steps, low)| steps.values().all(|it| is_half(it - low)));
    fits.then(|| {
        locals
            .iter()
            .zip(lows)
            .map(|((&chain, steps), low)| Condition::Local(chain, steps.map(|it| it > low)))
            .collect()
    })
}
