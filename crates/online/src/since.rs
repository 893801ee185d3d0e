//! The state of `since`, which is all that a monitor remembers of the past.

use std::collections::VecDeque;

use crate::Time;
use crate::eval::Eval;
use crate::graph::{Graph, Node, NodeId, Span};
use crate::pattern::Tuple;
use crate::progress::Occasion;
use crate::scan::{Scanner, split_wild_rows};
use crate::table::{State, Table};
use crate::term::Term;
use crate::trigger::Triggers;

/// `hold since goal`, for one binding.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Since {
    /// What it is by the goals that are far enough back, and cannot be too far back.
    lasting: Term,
    window: Option<Box<Window>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Window {
    /// The other goals, oldest first.
    stretches: VecDeque<Stretch>,
    /// What the whole is now.
    value: Term,
    alarm: Option<Time>,
    has_waits: bool,
}

/// From one time to another, both included, it holds if `term` does.
#[derive(Clone, Debug, PartialEq)]
struct Stretch {
    from: Time,
    to: Time,
    term: Term,
}

impl State for Since {
    #[inline]
    fn alarm(&self) -> Option<Time> {
        self.window.as_ref()?.alarm
    }

    #[inline]
    fn weight(&self) -> usize {
        usize::from(!self.lasting.is(false))
            + self.window.as_ref().map_or(0, |it| it.stretches.len())
    }
}

impl Since {
    #[inline]
    pub fn value(&self) -> &Term {
        self.window.as_ref().map_or(&self.lasting, |it| &it.value)
    }

    /// Reads a step. Says whether the next must be read even if it leaves `hold` as it is.
    #[inline]
    fn step(&mut self, eval: &mut Eval, span: &Span, delay: usize) -> bool {
        let (hold, goal) = (eval.eval(span.hold), eval.eval(span.goal));
        let may_change =
            |it: &Window| it.has_waits || it.alarm.is_some_and(|it| it <= eval.time(delay));
        if hold.is(true)
            && goal.is(false)
            && !self.lasting.has_waits()
            && !self.window.as_deref().is_some_and(may_change)
        {
            return false;
        }
        self.change(eval, span, delay, hold, goal)
    }

    fn change(
        &mut self,
        eval: &mut Eval,
        span: &Span,
        delay: usize,
        hold: Term,
        goal: Term,
    ) -> bool {
        let mut carry =
            |term: &mut Term| *term = hold.clone().join(true, eval.progress(term, Occasion::Step));
        carry(&mut self.lasting);
        if (span.interval.low, span.interval.high) == (0, None) {
            self.lasting = goal.join(false, std::mem::take(&mut self.lasting));
            return !hold.is(true) || self.lasting.has_waits();
        }
        let window = self.window.get_or_insert_default();
        if !hold.is(true) || window.has_waits {
            window.stretches.retain_mut(|it| {
                carry(&mut it.term);
                !it.term.is(false)
            });
            window.has_waits = window.stretches.iter().any(|it| it.term.has_waits());
        }
        let now = eval.time(delay);
        if !goal.is(false) {
            let to = span.interval.high.map_or(Time::MAX, |high| now + high);
            window.push(
                Stretch { from: now + span.interval.low, to, term: goal },
                eval.graph.stride(),
            );
        }
        window.slide(now, &mut self.lasting);
        !hold.is(true) || window.has_waits || self.lasting.has_waits()
    }
}

impl Window {
    #[inline]
    fn push(&mut self, new: Stretch, stride: Time) {
        self.has_waits |= new.term.has_waits();
        match self.stretches.back_mut() {
            Some(last) if last.term == new.term && last.to >= new.from - stride => last.to = new.to,
            _ => self.stretches.push_back(new),
        }
    }

    #[inline]
    fn slide(&mut self, now: Time, lasting: &mut Term) {
        let is_spent = |it: &mut Stretch| it.to < now || it.to == Time::MAX && it.from <= now;
        while let Some(spent) = self.stretches.pop_front_if(is_spent) {
            if spent.to >= now {
                *lasting = spent.term.join(false, std::mem::take(lasting));
            }
        }
        (self.value, self.alarm) =
            (lasting.clone(), self.stretches.front().map(|it| it.to.saturating_add(1)));
        for stretch in &self.stretches {
            if stretch.from > now {
                self.alarm = self.alarm.min(Some(stretch.from));
                break;
            }
            self.value = stretch.term.clone().join(false, std::mem::take(&mut self.value));
        }
    }
}

/// One `since`, for all bindings.
#[derive(Clone, Debug)]
pub struct Past {
    span: Span,
    delay: usize,
    bindings: Bindings,
    /// The rows whose value this step changed, if any trigger asks.
    changed: Option<Vec<Tuple>>,
}

#[derive(Clone, Debug)]
enum Bindings {
    One(Since),
    Many(Box<Relation>),
}

#[derive(Clone, Debug)]
struct Relation {
    table: Table<Since>,
    goals: Scanner,
    /// For `hold`.
    breaks: Triggers,
}

impl Past {
    pub fn new(graph: &Graph, &Node { free, delay, .. }: &Node, span: Span, limit: usize) -> Self {
        // Without an upper bound, the first time at which the goal holds says all.
        let repeats = span.interval.bound.is_some();
        let bindings = match free {
            0 => Bindings::One(Since::default()),
            _ => Bindings::Many(Box::new(Relation {
                table: Table::new(free, limit),
                goals: Scanner::new(graph, span.goal, free, repeats),
                breaks: Triggers::new(graph, free, [span.hold]),
            })),
        };
        Self { span, delay, bindings, changed: None }
    }

    /// The `since` nodes whose changes it must be told of.
    pub fn watched(&self) -> Vec<NodeId> {
        match &self.bindings {
            Bindings::One(_) => Vec::new(),
            Bindings::Many(it) => it.goals.triggers.pasts().chain(it.breaks.pasts()).collect(),
        }
    }

    pub fn watch(&mut self) {
        self.changed = Some(Vec::new());
    }

    pub fn changed(&self) -> &[Tuple] {
        self.changed.as_deref().unwrap_or_default()
    }

    /// Its table, or if it has no variables, its value.
    #[inline]
    pub fn table(&self) -> Result<&Table<Since>, &Term> {
        match &self.bindings {
            Bindings::One(only) => Err(only.value()),
            Bindings::Many(relation) => Ok(&relation.table),
        }
    }

    #[inline]
    pub fn weight(&self) -> usize {
        match &self.bindings {
            Bindings::One(only) => only.weight(),
            Bindings::Many(relation) => relation.table.weight(),
        }
    }

    #[inline]
    pub fn step(&mut self, eval: &mut Eval) {
        let Self { span, delay, bindings, changed } = self;
        if eval.steps <= *delay as u64 {
            return;
        }
        changed.iter_mut().for_each(Vec::clear);
        let mut step = |eval: &mut Eval, cells: &[_], state: &mut Since| {
            let before = changed.is_some().then(|| state.value().clone());
            let is_restless = state.step(eval, span, *delay);
            if let Some(changed) =
                changed.as_mut().filter(|_| before.as_ref() != Some(state.value()))
            {
                changed.push(cells.into());
            }
            is_restless
        };
        let Relation { table, goals, breaks } = match bindings {
            Bindings::One(only) => {
                step(eval, &[], only);
                return;
            }
            Bindings::Many(relation) => &mut **relation,
        };
        breaks.fire(eval, |pattern| table.concern(pattern));
        table.ring(eval.time(*delay));
        goals.scan(eval).for_each(|it| table.open(it.0));
        if table.has_agenda() {
            split_wild_rows(table, eval, |eval, state, _| {
                _ = state.clone().step(eval, span, *delay)
            });
            // If only an event makes `hold` true, the step after that event makes it false.
            let (slots, may_lapse) = (table.slots, eval.graph.guard(span.hold) != Some(true));
            table.work(|cells, state, status| {
                eval.assign_all(slots, cells);
                step(eval, cells, state) || may_lapse && (status.is_concerned || status.is_opened)
            });
        }
    }
}
