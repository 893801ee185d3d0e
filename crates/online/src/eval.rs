//! Evaluates a formula at the current step, from the top down.
//!
//! A quantifier first tries a *fresh* value, which equals nothing, and notes each value that it is
//! compared with. Any value not so noted would have taken the same path, so only those *candidates*
//! are tried besides. An event that binds a variable thus leads straight to its value.

use std::ops::ControlFlow::{self, Break, Continue};

use everyrun_core::stream::Value;
use hashbrown::HashSet;

use crate::graph::{Graph, Lit, NodeId, Op};
use crate::history::History;
use crate::pattern::{Cell, Pattern, Slot, Slots, members};
use crate::progress::Occasion;
use crate::since::{Past, Since};
use crate::table::Cursor;
use crate::term::{Form, TIMELESS, Term, Wait};
use crate::test::{Answer, Test};
use crate::{Event, Time};

/// What evaluation changes, kept between steps for its buffers.
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    /// By slot.
    pub env: Vec<Cell>,
    candidates: Vec<Vec<Candidate>>,
    /// Whether a wait was begun whose origin is the current time.
    pub began_timed_wait: bool,
    /// Set if the formula can be judged no further.
    pub trouble: Option<Trouble>,
}

#[derive(Clone, Debug)]
pub enum Trouble {
    /// There is too much to remember.
    Overflow,
    /// This was needed as a number.
    Unreadable(Value),
}

#[derive(Clone, Debug)]
enum Candidate {
    Value(Value),
    /// Values in the table of this `since`. They are read only as far as they are needed.
    Rows(usize, Cursor),
}

pub struct Eval<'a> {
    pub graph: &'a Graph,
    pub history: &'a History,
    /// How many steps the formula has seen, this one included.
    pub steps: u64,
    /// Each is up to date.
    pub pasts: &'a [Past],
    pub scratch: &'a mut Scratch,
}

impl Scratch {
    pub fn new(variables: usize) -> Self {
        Self {
            env: vec![None; variables],
            candidates: vec![Vec::new(); variables],
            ..Self::default()
        }
    }
}

impl<'a> Eval<'a> {
    /// The formula's clock, so many steps ago.
    #[inline]
    pub fn time(&self, delay: usize) -> Time {
        match self.graph.counts_steps || self.steps <= delay as u64 {
            true => Time::from(self.steps) - delay as Time,
            false => self.history.back(delay).time,
        }
    }

    /// Gives a variable a value, or makes it fresh with no candidates.
    #[inline]
    pub fn assign(&mut self, slot: Slot, cell: Cell) {
        self.scratch.candidates[slot].clear();
        self.scratch.env[slot] = cell;
    }

    #[inline]
    pub fn assign_all(&mut self, slots: Slots, cells: &[Cell]) {
        members(slots).zip(cells).for_each(|(slot, cell)| self.assign(slot, cell.clone()));
    }

    #[inline]
    fn note(&mut self, slot: Slot, value: &Value) {
        let candidates = &mut self.scratch.candidates[slot];
        if !matches!(candidates.last(), Some(Candidate::Value(last)) if last == value) {
            candidates.push(Candidate::Value(value.clone()));
        }
    }

    #[inline]
    pub fn eval(&mut self, lit: Lit) -> Term {
        if self.graph[lit].is_plain { self.holds(lit).into() } else { self.eval_term(lit) }
    }

    /// For a plain formula. Nearly all the time goes here, so it makes no terms.
    #[inline]
    pub fn holds(&mut self, lit: Lit) -> bool {
        let node = &self.graph[lit];
        let events = || self.history.events(node.delay).iter();
        let value = match &node.op {
            Op::True => true,
            Op::Flag(name) => events().any(|event| {
                event.name.as_ref() == Some(name) || event.get(name).is_some_and(Value::is_true)
            }),
            _ => return self.holds_further(lit),
        };
        value != lit.is_negated()
    }

    /// The recursive part, without which the rest can be inlined.
    #[inline(never)]
    fn holds_further(&mut self, lit: Lit) -> bool {
        let node = &self.graph[lit];
        let value = match &node.op {
            Op::Started => self.steps > node.delay as u64,
            Op::Match(pattern) => {
                self.history.events(node.delay).iter().any(|event| self.matches(pattern, event))
            }
            Op::And(parts) => parts.iter().all(|&part| self.holds(part)),
            Op::Since(_) => self.look_up(node.store).is(true),
            _ => return self.eval_term(lit).is(true),
        };
        value != lit.is_negated()
    }

    #[inline(never)]
    fn eval_term(&mut self, lit: Lit) -> Term {
        let (node, negated) = (&self.graph[lit], lit.is_negated());
        match node.op {
            Op::And(ref parts) => {
                let (all, mut whole) = (!negated, Term::from(!negated));
                for part in parts {
                    match self.eval(part.negated_if(negated)) {
                        term if term.is(!all) => return term,
                        term => whole = whole.join(all, term),
                    }
                }
                whole
            }
            Op::Since(_) => {
                let stored = self.look_up(node.store);
                self.progress(stored, Occasion::Binding).negated_if(negated)
            }
            Op::Compare(ref test, ref fields) if fields.is_empty() => {
                self.test(test, None, negated)
            }
            Op::Compare(ref test, _) => {
                let events = self.history.events(node.delay).iter();
                events.fold(negated.into(), |whole: Term, event| {
                    whole.join(negated, self.test(test, Some(event), negated))
                })
            }
            Op::Iff(a, b) => {
                let (a, b) = (self.eval(a), self.eval(b.negated_if(negated)));
                let neither = a.clone().negated_if(true).join(true, b.clone().negated_if(true));
                a.join(true, b).join(false, neither)
            }
            Op::Exists(slot, body) => {
                self.quantify(negated, slot, Vec::new(), |this| this.eval(body.negated_if(negated)))
            }
            Op::Next(_) => {
                Form::Wait(Wait { node: lit.node(), negated, is_deadline: false, origin: TIMELESS })
                    .into()
            }
            _ => self.unfold(lit.node(), negated, self.time(node.delay), None),
        }
    }

    #[inline]
    fn matches(&mut self, pattern: &Pattern, event: &Event) -> bool {
        let mut fresh: Option<(Slot, &Value)> = None;
        let env = &self.scratch.env;
        let fits = pattern.matches(event, |slot, found| match &env[slot] {
            Some(value) => value == found,
            None => {
                fresh = fresh.filter(|it| it.0 < slot).or(Some((slot, found)));
                true
            }
        });
        // With any other value for one variable it fails, whatever the rest are.
        fits && fresh.map(|(slot, found)| self.note(slot, found)).is_none()
    }

    pub fn test(&mut self, test: &Test, event: Option<&Event>, negated: bool) -> Term {
        match test.answer(&self.scratch.env, event) {
            Answer::Known(value) => (value != negated).into(),
            Answer::Unreadable(text) => {
                self.scratch.trouble = Some(Trouble::Unreadable(text));
                negated.into()
            }
            Answer::Unless(value, slot, exception) => {
                self.note(slot, &exception);
                (value != negated).into()
            }
            Answer::Deferred(test) => Form::Test { negated, test }.into(),
        }
    }

    #[inline]
    fn look_up(&mut self, store: usize) -> &'a Term {
        let table = match self.pasts[store].table() {
            Ok(table) => table,
            Err(only) => return only,
        };
        let Scratch { env, candidates, .. } = self.scratch;
        let note = |slot: Slot, cursor| candidates[slot].push(Candidate::Rows(store, cursor));
        table.look_up(env, note).map_or(&Term::False, Since::value)
    }

    /// `hold until goal` is `goal or (hold and next (hold until goal))`. `waiting` is the term for
    /// that last part, if there is one already.
    pub fn unfold(
        &mut self,
        id: NodeId,
        negated: bool,
        origin: Time,
        waiting: Option<&Term>,
    ) -> Term {
        let node = &self.graph.nodes[id];
        let Op::Until { span, rest, .. } = node.op else { unreachable!("only `until` unfolds") };
        let (interval, distance) = (span.interval, self.time(node.delay) - origin);
        let is_past = |distance| interval.high.is_some_and(|high| distance > high);
        if is_past(distance) {
            return negated.into();
        }
        let is_ripe = distance >= interval.low;
        let goal = if is_ripe { self.eval(span.goal.negated_if(negated)) } else { negated.into() };
        if goal.is(!negated) || is_past(distance + self.graph.stride()) {
            return goal;
        }
        let hold = self.eval(span.hold.negated_if(negated));
        if hold.is(negated) {
            return goal;
        }
        let next_origin = if is_ripe && interval.high.is_none() { TIMELESS } else { origin };
        let later = match (rest, waiting) {
            (Some(rest), _) => self.unfold(rest, negated, next_origin, None),
            (None, Some(same)) if next_origin == origin => same.clone(),
            (None, _) => {
                self.scratch.began_timed_wait |= next_origin != TIMELESS;
                Form::Wait(Wait {
                    node: id,
                    negated,
                    is_deadline: interval.low == 0,
                    origin: next_origin,
                })
                .into()
            }
        };
        goal.join(negated, hold.join(!negated, later))
    }

    /// Whether `body` holds for all values of a variable, or else for some. The values of `cases`
    /// have been judged already.
    pub fn quantify(
        &mut self,
        all: bool,
        slot: Slot,
        mut cases: Vec<(Value, Term)>,
        body: impl Fn(&mut Self) -> Term,
    ) -> Term {
        self.assign(slot, None);
        let other = body(self);
        if other.is(!all) {
            return other;
        }
        let known: HashSet<Value> = match self.scratch.candidates[slot].is_empty() {
            true => HashSet::new(),
            false => cases.iter().map(|it| it.0.clone()).collect(),
        };
        let flow = self.for_candidates(slot, |this, value| {
            if known.is_empty() || !known.contains(value) {
                this.assign(slot, Some(value.clone()));
                match body(this) {
                    term if term.is(!all) => return Break(()),
                    term => cases.extend((term != other).then(|| (value.clone(), term))),
                }
            }
            Continue(())
        });
        match flow {
            Break(()) => (!all).into(),
            Continue(()) if cases.is_empty() && other.is(all) => other,
            Continue(()) => Term::each(all, slot, cases, other),
        }
    }

    /// Calls `visit` once for each value that the fresh variable has been compared with.
    pub fn for_candidates(
        &mut self,
        slot: Slot,
        mut visit: impl FnMut(&mut Self, &Value) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut candidates = std::mem::take(&mut self.scratch.candidates[slot]);
        let (pasts, mut seen) = (self.pasts, HashSet::new());
        let flow = match &candidates[..] {
            [Candidate::Value(only)] => visit(self, only),
            all => all.iter().try_for_each(|candidate| {
                let mut once =
                    |value| if seen.insert(value) { visit(self, value) } else { Continue(()) };
                match candidate {
                    Candidate::Value(value) => once(value),
                    Candidate::Rows(store, cursor) => pasts[*store]
                        .table()
                        .into_iter()
                        .flat_map(|it| it.values(*cursor))
                        .try_for_each(once),
                }
            }),
        };
        drop(seen);
        candidates.clear();
        self.scratch.candidates[slot] = candidates;
        flow
    }
}
