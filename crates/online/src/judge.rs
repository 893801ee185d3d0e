//! One property on one stream.

use std::sync::Arc;

use everyrun_core::stream::{Binding, Breach, Monitored, Owed, Violation};
use everyrun_core::{Cause, Diagnostic, Property, Verdict};

use crate::admit::admitted;
use crate::clause::{Clause, Obligation, Origins, Report, narrowed};
use crate::compile::Head;
use crate::describe::Describer;
use crate::eval::{Eval, Scratch, Trouble};
use crate::graph::{Graph, Op};
use crate::history::History;
use crate::mentions::{Mentions, only_forbids};
use crate::pattern::{Cell, Slots, members};
use crate::prefix::Prefixes;
use crate::progress::Occasion;
use crate::sightings::Sightings;
use crate::since::Past;
use crate::{News, Notice, Rule, Settings};

/// How many of the instances that are owed a summary lists.
const MOST_OWED: usize = 20;

#[derive(Clone, Debug)]
pub struct Judge {
    pub name: Arc<str>,
    rule: Arc<Rule>,
    graph: Arc<Graph>,
    /// Each after those inside it.
    pasts: Vec<Past>,
    /// Those that can still fail.
    clauses: Vec<Clause>,
    prefixes: Option<Prefixes>,
    mentions: Mentions,
    sightings: Sightings,
    scratch: Scratch,
    settings: Settings,
    steps: u64,
    /// The violations of the current step, each with the values of all variables.
    fresh: Vec<(Violation, Vec<Cell>)>,
    /// Why it was given up, if it was.
    doubt: Option<(Cause, String)>,
    is_satisfied: bool,
    record: Monitored,
}

impl Judge {
    pub fn new(rule: Rule, settings: Settings) -> Result<Self, Diagnostic> {
        let compiled = admitted(&rule, settings.timing)?;
        let mentions = Mentions::new(&compiled);
        let (mut graph, heads) = (compiled.graph, compiled.heads);
        let heads: Vec<_> = heads.into_iter().map(|it| narrowed(&mut graph, it)).collect();
        let mut pasts = Vec::new();
        for id in graph.reachable(heads.iter().map(|it| it.body)) {
            if let Op::Since(span) = graph.nodes[id].op {
                graph.nodes[id].store = pasts.len();
                pasts.push(Past::new(&graph, &graph.nodes[id], span, settings.most_instances));
            }
        }
        let clause =
            |&head| Clause::new(&graph, head, settings.most_instances, settings.most_violations);
        let clauses: Vec<_> = heads.iter().map(clause).collect();
        let watched: Vec<_> = pasts
            .iter()
            .flat_map(Past::watched)
            .chain(clauses.iter().flat_map(Clause::watched))
            .collect();
        watched.into_iter().for_each(|id| pasts[graph.nodes[id].store].watch());
        // For invariants, only the first verdict can come sooner than progression finds it.
        let is_invariant = heads.iter().all(|it| it.is_always && !graph[it.body].has_future);
        let prefixes = compiled
            .skeleton
            .and_then(|it| Prefixes::new(&it, compiled.atoms.iter().map(|it| it.0).collect()))
            .filter(|it| !is_invariant || it.verdict().is_some());
        Ok(Self {
            name: rule.name.as_str().into(),
            rule: rule.into(),
            sightings: Sightings::new(
                &graph,
                heads.iter().fold(0, |all, it| all | it.variables | it.hidden),
            ),
            scratch: Scratch::new(graph.variables.len()),
            graph: graph.into(),
            pasts,
            clauses,
            prefixes,
            mentions,
            settings,
            steps: 0,
            fresh: Vec::new(),
            doubt: None,
            is_satisfied: false,
            record: Monitored::default(),
        })
    }

    /// How many things it remembers or waits for.
    #[inline]
    pub fn instances(&self) -> usize {
        self.pasts.iter().map(Past::weight).chain(self.clauses.iter().map(Clause::weight)).sum()
    }

    /// Whether it has stopped reading, as nothing more can be found.
    pub fn is_done(&self) -> bool {
        self.clauses.is_empty()
    }

    pub fn has_deadlines(&self) -> bool {
        !self.graph.counts_steps && !self.is_done()
    }

    #[inline]
    pub fn step(&mut self, history: &History, notices: &mut Vec<Notice>) {
        self.mentions.step(history.events(0));
        if self.is_done() {
            return;
        }
        self.steps += 1;
        self.sightings.step(history);
        let Self { graph, steps, scratch, .. } = self;
        for at in 0..self.pasts.len() {
            let (pasts, rest) = self.pasts.split_at_mut(at);
            rest[0].step(&mut Eval { graph, history, steps: *steps, pasts, scratch });
        }
        if let Some(prefixes) = &mut self.prefixes {
            prefixes.step(&mut Eval { graph, history, steps: *steps, pasts: &[], scratch });
        }
        self.each_clause(history, Breach::Event, |clause, eval, report| clause.step(eval, report));
        self.conclude(history, notices);
    }

    pub fn advance(&mut self, history: &History, occasion: Occasion, notices: &mut Vec<Notice>) {
        if self.has_deadlines() {
            self.each_clause(history, Breach::Deadline, |clause, eval, report| {
                clause.advance(eval, occasion, report)
            });
            self.conclude(history, notices);
        }
    }

    /// Ends the run: what is owed is a violation.
    pub fn complete(&mut self, history: &History, notices: &mut Vec<Notice>) {
        self.each_clause(history, Breach::End, |clause, eval, report| {
            for (cells, obligation) in clause.obligations() {
                if is_due(eval, &clause.head, cells, obligation) {
                    report(&clause.head, &eval.scratch.env, &obligation.origins);
                }
            }
        });
        self.announce(history, notices);
        self.clauses.clear();
    }

    #[inline]
    fn each_clause(
        &mut self,
        history: &History,
        breach: Breach,
        work: impl Fn(&mut Clause, &mut Eval, Report),
    ) {
        let Self { graph, pasts, scratch, fresh, record, settings, .. } = self;
        let mut eval = Eval { graph, history, steps: self.steps, pasts, scratch };
        let mut report = |head: &Head, env: &[Cell], origins: &Origins| {
            let (found_at, binding) =
                (history.back(0).number, binding(graph, head.variables | head.hidden, env));
            let events =
                origins.runs.iter().cloned().flatten().take(settings.most_violations.max(1));
            let before = fresh.len();
            fresh.extend(events.map(|event| {
                let event = if head.is_always { event } else { found_at };
                (
                    Violation {
                        event,
                        binding: binding.clone(),
                        found_at,
                        breach,
                        related: Vec::new(),
                    },
                    env.to_vec(),
                )
            }));
            record.violation_count += origins.count() - (fresh.len() - before) as u64;
        };
        self.clauses.iter_mut().for_each(|clause| work(clause, &mut eval, &mut report));
    }

    /// Draws the consequences of a step, or of there having been none.
    #[inline]
    pub fn conclude(&mut self, history: &History, notices: &mut Vec<Notice>) {
        if self.scratch.trouble.is_some() || self.instances() > self.settings.most_instances {
            return self.give_up(history, notices);
        }
        let verdict = self.prefixes.as_ref().and_then(Prefixes::verdict);
        if verdict.is_some() || !self.fresh.is_empty() || self.clauses.iter().any(Clause::is_done) {
            self.decide(verdict, history, notices);
        }
    }

    fn give_up(&mut self, history: &History, notices: &mut Vec<Notice>) {
        let event = history.back(0).number;
        let (cause, reason) = match self.scratch.trouble.take().unwrap_or(Trouble::Overflow) {
            Trouble::Overflow => {
                (Cause::Memory, format!("after event {event} it had too many live instances"))
            }
            Trouble::Unreadable(value) => (
                Cause::Unsupported,
                format!(
                    "event {event} needs {value:?} as a number; write numbers with no unit or separator, as in 1500.5"
                ),
            ),
        };
        // A full table has dropped rows, and a test has been guessed, so this step proves nothing.
        self.fresh.clear();
        (self.pasts, self.clauses, self.prefixes) = (Vec::new(), Vec::new(), None);
        self.doubt = Some((cause, reason.clone()));
        notices.push(Notice { property: self.name.clone(), news: News::GivenUp(cause, reason) });
    }

    fn decide(&mut self, verdict: Option<bool>, history: &History, notices: &mut Vec<Notice>) {
        let now = history.back(0).number;
        if verdict == Some(false) && self.fresh.is_empty() && self.record.violation_count == 0 {
            let violation = Violation {
                event: now,
                binding: Binding::default(),
                found_at: now,
                breach: Breach::Contradiction,
                related: Vec::new(),
            };
            self.fresh.push((violation, Vec::new()));
            self.clauses.retain(|it| it.head.is_always);
        }
        self.announce(history, notices);
        self.clauses.retain(|it| !it.is_done() && verdict != Some(true));
        if self.is_done() {
            self.pasts.clear();
            self.is_satisfied = self.record.violation_count == 0;
            notices.extend(
                self.is_satisfied
                    .then(|| Notice { property: self.name.clone(), news: News::Satisfied(now) }),
            );
        }
        if self.is_done() || self.record.violation_count > 0 {
            self.prefixes = None;
            self.record.decided_at.get_or_insert(now);
        }
    }

    fn announce(&mut self, history: &History, notices: &mut Vec<Notice>) {
        self.fresh.sort_by(|(a, _), (b, _)| (a.event, &a.binding).cmp(&(b.event, &b.binding)));
        self.fresh.dedup_by(|(a, _), (b, _)| (a.event, &a.binding) == (b.event, &b.binding));
        for (mut violation, env) in self.fresh.drain(..) {
            self.record.violation_count += 1;
            if self.record.violation_count <= self.settings.most_explained {
                violation.related =
                    self.sightings.related(&self.graph, history, &env, violation.event);
            }
            if self.record.violations.len() < self.settings.most_kept.max(1) {
                self.record.violations.push(violation.clone());
            }
            notices.push(Notice { property: self.name.clone(), news: News::Violated(violation) });
        }
    }

    /// The instances that are not decided, oldest first: at most so many, and if `only_due`, only
    /// those that would fail if the run ended. Also how many there are.
    pub fn owed(&mut self, history: &History, only_due: bool, most: usize) -> (Vec<Owed>, u64) {
        let Self { graph, pasts, scratch, clauses, .. } = self;
        let mut eval = Eval { graph, history, steps: self.steps, pasts, scratch };
        let all = clauses
            .iter()
            .flat_map(|clause| clause.obligations().map(|it| (&clause.head, it.0, it.1)));
        let judged = all.map(|it| (it, is_due(&mut eval, it.0, it.1, it.2)));
        let mut chosen: Vec<_> = judged.filter(|it| it.1 || !only_due).collect();
        chosen.sort_by_key(|((_, cells, obligation), _)| (obligation.origins.first(), *cells));
        let owed = chosen.iter().take(most).map(|&((head, cells, obligation), is_due)| Owed {
            event: obligation.origins.first(),
            binding: binding(graph, head.variables, &env(graph, head, cells)),
            formula: Describer::new(graph, &env(graph, head, cells)).term(&obligation.term),
            is_due,
        });
        (owed.collect(), chosen.iter().map(|it| it.0.2.origins.count()).sum())
    }

    /// Its verdict on the steps so far, and what it names that they never had.
    pub fn summary(&mut self, history: &History) -> (Property, Vec<Diagnostic>) {
        let mut record = self.record.clone();
        (record.owed, record.owed_count) = self.owed(history, true, MOST_OWED);
        record.violations.sort_by_key(|it| it.event);
        let absent = self.mentions.complaints(history);
        let is_excused = only_forbids(&self.rule.formula, true) && !self.mentions.has_misfit();
        let others = |count: u64, what| {
            if count > 1 { format!("; {count} {what} in all") } else { String::new() }
        };
        let (verdict, reason) = if let Some(first) = record.violations.first() {
            (Verdict::Violated, format!("{first}{}", others(record.violation_count, "violations")))
        } else if let Some((cause, reason)) = &self.doubt {
            (Verdict::Unknown(*cause), reason.clone())
        } else if let Some(first) = record.owed.first() {
            (
                Verdict::Unknown(Cause::Pending),
                format!("still owes {first}{}", others(record.owed_count, "are owed")),
            )
        } else if self.steps == 0 && !self.is_satisfied {
            (Verdict::Unknown(Cause::NoRun), "it saw no event".to_owned())
        } else if let Some(first) = absent.first().filter(|_| !is_excused) {
            (Verdict::Unknown(Cause::Absent), format!("it would hold, but {first}"))
        } else if let Some(event) = record.decided_at {
            (Verdict::Holds, format!("satisfied for good after event {event}"))
        } else {
            (Verdict::Holds, "nothing was violated, and nothing is owed".to_owned())
        };
        let property = Property {
            verdict,
            monitored: Some(record),
            ..Property::holds(self.rule.name.clone(), reason)
        };
        (property, absent.iter().map(|it| self.rule.diagnostic(it)).collect())
    }
}

/// Whether the obligation is false if the run ends here.
fn is_due(eval: &mut Eval, head: &Head, cells: &[Cell], obligation: &Obligation) -> bool {
    eval.assign_all(head.variables, cells);
    !eval.progress(&obligation.term, Occasion::End).is(true)
}

fn binding(graph: &Graph, slots: Slots, env: &[Cell]) -> Binding {
    Binding(members(slots).map(|slot| (graph.variables[slot].clone(), env[slot].clone())).collect())
}

/// By slot.
fn env(graph: &Graph, head: &Head, cells: &[Cell]) -> Vec<Cell> {
    let mut env = vec![None; graph.variables.len()];
    members(head.variables).zip(cells).for_each(|(slot, cell)| env[slot].clone_from(cell));
    env
}
