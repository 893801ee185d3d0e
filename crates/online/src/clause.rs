//! The instances of one clause: what is owed, for which binding, and since when.
//!
//! An obligation that a step leaves as it is, though the step did not concern it, would be left so by
//! every such step. So it sleeps until a trigger fires for its binding, or until its alarm.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use smallvec::{SmallVec, smallvec};

use crate::Time;
use crate::compile::Head;
use crate::eval::Eval;
use crate::graph::{Graph, Lit, NodeId, Op};
use crate::pattern::{Cell, members};
use crate::progress::Occasion;
use crate::scan::{Scanner, split_wild_rows};
use crate::table::{State, Status, Table};
use crate::term::Term;
use crate::trigger::Triggers;

/// The events at which an obligation arose.
#[derive(Clone, Debug, PartialEq)]
pub struct Origins {
    pub runs: SmallVec<[RangeInclusive<u64>; 1]>,
    /// How many more there are.
    pub omitted: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Obligation {
    pub term: Term,
    pub origins: Origins,
}

/// The obligations of one binding.
#[derive(Clone, Debug, Default, PartialEq)]
struct Obligations {
    awake: SmallVec<[Obligation; 1]>,
    /// By alarm. Those with none come last, with [`Time::MAX`].
    asleep: VecDeque<(Time, Obligation)>,
}

/// Told of each instance that is false, with the values of all variables.
pub type Report<'a> = &'a mut dyn FnMut(&Head, &[Cell], &Origins);

#[derive(Clone, Debug)]
pub struct Clause {
    pub head: Head,
    /// Finds where the body is not simply true, for as long as instances arise.
    failures: Option<Scanner>,
    /// For all that an obligation can wait on.
    triggers: Triggers,
    table: Table<Obligations>,
    most_runs: usize,
}

impl Origins {
    fn new(event: u64) -> Self {
        Self { runs: smallvec![event..=event], omitted: 0 }
    }

    pub fn first(&self) -> u64 {
        *self.runs[0].start()
    }

    pub fn count(&self) -> u64 {
        self.omitted + self.runs.iter().map(|it| it.end() - it.start() + 1).sum::<u64>()
    }

    fn merge(&mut self, other: &mut Self, most_runs: usize) {
        if other.first() < self.first() {
            std::mem::swap(self, other);
        }
        self.omitted += other.omitted;
        for run in other.runs.drain(..) {
            let count = self.runs.len();
            match &mut self.runs[count - 1] {
                last if last.end() + 1 == *run.start() => *last = *last.start()..=*run.end(),
                _ if count < most_runs => self.runs.push(run),
                _ => self.omitted += run.end() - run.start() + 1,
            }
        }
    }
}

impl State for Obligations {
    #[inline]
    fn alarm(&self) -> Option<Time> {
        self.asleep.front().map(|it| it.0).filter(|&it| it < Time::MAX)
    }

    #[inline]
    fn weight(&self) -> usize {
        self.awake.len() + self.asleep.len()
    }
}

impl Obligations {
    fn iter(&self) -> impl Iterator<Item = &Obligation> {
        self.awake.iter().chain(self.asleep.iter().map(|it| &it.1))
    }

    /// How many of the sleepers must wake.
    fn due(&self, status: Status, now: Time) -> usize {
        if status.is_concerned {
            self.asleep.len()
        } else {
            self.asleep.partition_point(|it| it.0 <= now)
        }
    }

    fn put_to_sleep(&mut self, alarm: Time, mut new: Obligation, most_runs: usize) {
        let at = self.asleep.partition_point(|it| it.0 <= alarm);
        let peers = self.asleep.range_mut(..at).rev().take_while(|it| it.0 == alarm);
        match peers.map(|it| &mut it.1).find(|it| it.term == new.term) {
            Some(same) => same.origins.merge(&mut new.origins, most_runs),
            None => self.asleep.insert(at, (alarm, new)),
        }
    }

    fn merge_awake(&mut self, most_runs: usize) {
        if self.awake.len() > 1 {
            self.awake.sort_by(|a, b| a.term.cmp(&b.term));
            self.awake.dedup_by(|later, kept| {
                (later.term == kept.term)
                    .then(|| kept.origins.merge(&mut later.origins, most_runs))
                    .is_some()
            });
        }
    }
}

/// In `acquire(t, l) and t != u -> not acquire(u, l) until …`, no event binds `u`, and each `t` is
/// an exception for it. A column for `u` would give every binding a row for every `t`. So such a
/// variable is quantified inside each obligation, where its exceptions are that obligation's own.
pub fn narrowed(graph: &mut Graph, head: Head) -> Head {
    let tests = graph.reachable([head.body]).into_iter().map(|it| &graph.nodes[it]);
    let compared =
        tests.filter(|it| matches!(it.op, Op::Compare(..))).fold(0, |all, it| all | it.free);
    let bound = Triggers::new(graph, head.variables, [head.body]).always_bound(graph);
    if !graph[head.body].has_future || graph.guard(head.body) != Some(true) || bound == 0 {
        return head;
    }
    let hidden = head.variables & compared & !bound;
    let failure =
        members(hidden).fold(!head.body, |body, slot| graph.add(Op::Exists(slot, body), 0));
    Head { variables: head.variables & !hidden, hidden, body: !failure, ..head }
}

impl Clause {
    pub fn new(graph: &Graph, head: Head, limit: usize, most_runs: usize) -> Self {
        let awaited =
            graph.reachable([head.body]).into_iter().flat_map(|id| match graph.nodes[id].op {
                Op::Next(operand) => vec![operand],
                Op::Until { rest: None, .. } => vec![Lit::new(id)],
                _ => Vec::new(),
            });
        Self {
            head,
            failures: Some(Scanner::new(graph, !head.body, head.variables, true)),
            triggers: Triggers::new(graph, head.variables, awaited),
            table: Table::new(head.variables, limit),
            most_runs,
        }
    }

    /// The `since` nodes whose changes it must be told of.
    pub fn watched(&self) -> impl Iterator<Item = NodeId> {
        self.failures.iter().flat_map(|it| it.triggers.pasts()).chain(self.triggers.pasts())
    }

    #[inline]
    pub fn weight(&self) -> usize {
        self.table.weight()
    }

    /// Whether nothing is owed, and nothing will be.
    #[inline]
    pub fn is_done(&self) -> bool {
        self.failures.is_none() && self.table.is_empty()
    }

    pub fn obligations(&self) -> impl Iterator<Item = (&[Cell], &Obligation)> {
        self.table.iter().flat_map(|(cells, all)| all.iter().map(move |it| (cells, it)))
    }

    #[inline]
    pub fn step(&mut self, eval: &mut Eval, report: Report) {
        let Self { head, table, .. } = self;
        if eval.graph[head.body].has_future {
            self.triggers.fire(eval, |pattern| table.concern(pattern));
            table.ring(eval.time(0));
        }
        if let Some(failures) = &mut self.failures {
            let event = eval.history.back(0).number;
            for (cells, failure) in failures.scan(eval) {
                if failure.is(true) {
                    // That leaves the values that make it false in the hidden variables.
                    eval.assign_all(head.variables, cells);
                    members(head.hidden).take(1).for_each(|_| _ = eval.eval(head.body));
                    report(head, &eval.scratch.env, &Origins::new(event));
                } else {
                    table.open(cells);
                }
            }
            if !head.is_always {
                self.failures = None;
            }
        }
        if table.has_agenda() {
            self.progress(eval, Occasion::Step, report);
        }
    }

    /// Lets time pass with no step.
    pub fn advance(&mut self, eval: &mut Eval, occasion: Occasion, report: Report) {
        self.table.ring(eval.now(occasion));
        self.progress(eval, occasion, report);
    }

    fn progress(&mut self, eval: &mut Eval, occasion: Occasion, report: Report) {
        let Self { head, table, most_runs, .. } = self;
        let now = eval.now(occasion);
        split_wild_rows(table, eval, |eval, all, status| {
            for obligation in all.iter().take(all.awake.len() + all.due(status, now)) {
                eval.progress(&obligation.term, occasion);
            }
            if status.is_opened {
                eval.eval(head.body);
            }
        });
        table.work(|cells, all, status| {
            eval.assign_all(head.variables, cells);
            let due = all.due(status, now);
            let mut awake = std::mem::take(&mut all.awake);
            awake.extend(all.asleep.drain(..due).map(|it| it.1));
            for Obligation { term, origins } in awake {
                eval.scratch.began_timed_wait = false;
                let next = eval.progress(&term, occasion);
                let may_sleep = occasion == Occasion::Step
                    && !status.is_concerned
                    && !eval.scratch.began_timed_wait;
                match next {
                    Term::True | Term::Open(_) if matches!(occasion, Occasion::Guess(_)) => {
                        all.awake.push(Obligation { term, origins })
                    }
                    Term::True => {}
                    Term::False => report(head, &eval.scratch.env, &origins),
                    _ if may_sleep && next == term => {
                        let alarm = term.alarm(eval.graph, now).unwrap_or(Time::MAX);
                        all.put_to_sleep(alarm, Obligation { term, origins }, *most_runs);
                    }
                    term => all.awake.push(Obligation { term, origins }),
                }
            }
            // The scan has reported where the body is false already.
            if status.is_opened
                && let term @ Term::Open(_) = eval.eval(head.body)
            {
                all.awake
                    .push(Obligation { term, origins: Origins::new(eval.history.back(0).number) });
            }
            all.merge_awake(*most_runs);
            !all.awake.is_empty()
        });
    }
}
