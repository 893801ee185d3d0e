//! Questions about a circuit, described so that the command and each of its workers can all work on them.

use std::convert::Infallible;

use everyrun_circuit::{Circuit, Lit, Trace};
use everyrun_core::{Budget, Cause, Journal, Peers};
use everyrun_logic::{Formula, Kind};
use num_bigint::BigUint;
use serde::{Deserialize, Serialize};

use crate::diagram::Room;
use crate::encoding::Encoding;
use crate::session::{Saved, Session, Watchers};
use crate::space::{Space, Team};

/// Operations recurse once for each variable.
const MOST_LEAVES: usize = 20_000;
/// By default, a share is cut at so many nodes, or sooner if memory is short.
const SLICE_AT: usize = 5000;

/// What to find out.
#[derive(Clone, Serialize, Deserialize)]
pub enum Question {
    /// How many states are reachable, over all latches, and the greatest distance of one.
    Count,
    /// A shortest run to a frame with this signal.
    Bad(Lit),
    /// A shortest run to a state with no successor.
    DeadEnd,
    /// A fair lasso with each of these signals in its loop.
    Justice(Vec<Lit>),
    /// Whether any run is fair.
    HasFairRun,
    /// A run that shows why a formula that is [admitted](crate::admits) fails, as far as one can.
    Branching(Formula<Lit>),
    /// The steps from a state of one such formula to a state of the other.
    Delay {
        /// Where from, and where to.
        ends: [Formula<Lit>; 2],
        /// Whether the most steps are wanted, or the fewest.
        is_greatest: bool,
    },
}

/// What was found out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The run that was asked for, if there is one. Only the command gets it.
    Run(Option<Trace>),
    /// Yes or no.
    Holds(bool),
    /// The states, and the depth.
    Count(BigUint, usize),
    /// A number of steps.
    Delay(Delay),
}

/// A least or greatest number of steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delay {
    /// So many.
    Steps(usize),
    /// The end need not come, or cannot.
    Infinite,
    /// One of the ends has no state.
    Undefined,
}

/// Questions that share one search.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Job {
    /// What they are about.
    pub circuit: Circuit,
    /// They are answered in this order.
    pub questions: Vec<Question>,
    /// Leaves in the order to start with, top first. It need not have all.
    pub order: Vec<Lit>,
    /// The nodes at which a worker gives up a part of its states.
    pub slice_at: Option<usize>,
    /// The last frame that the search may go to.
    pub bound: Option<usize>,
    /// Whether the command has a journal.
    pub is_saved: bool,
}

/// What one process brings to a job.
#[derive(Clone, Copy)]
pub struct Means<'a> {
    /// It has the memory, and is told the depth.
    pub budget: &'a Budget,
    /// It is called often, and ends the job by failing.
    pub pace: &'a (dyn Fn() -> Result<(), Cause> + Sync),
    /// For one operation.
    pub threads: usize,
    /// If there are any, the workers own the states, and the command owns none.
    pub peers: Option<&'a dyn Peers>,
    /// The command's checkpoint of the reachable states.
    pub journal: Option<&'a dyn Journal>,
}

/// The result of a job.
#[derive(Default)]
pub struct Report {
    /// By question.
    pub answers: Vec<Result<Answer, Cause>>,
    /// How many frames the search has covered.
    pub frames: usize,
    /// By rank, the most nodes that it has had at once.
    pub nodes: Vec<usize>,
    /// The leaves as sifting has ordered them, for a later job.
    pub order: Vec<Lit>,
}

impl Question {
    fn renamed(&self, mut name: impl FnMut(Lit) -> Lit) -> Self {
        let mut formula = |formula: &Formula<Lit>| {
            let atom = |part: &Formula<Lit>| {
                if let Kind::Atom(lit) = part.kind { Some(lit) } else { None }
            };
            let Ok(renamed) = formula.rewrite(&mut |part| {
                Ok::<_, Infallible>(atom(part).map(|it| Kind::Atom(name(it))))
            });
            renamed
        };
        match self {
            Self::Branching(it) => Self::Branching(formula(it)),
            Self::Delay { ends, is_greatest } => {
                Self::Delay { ends: ends.each_ref().map(formula), is_greatest: *is_greatest }
            }
            Self::Bad(lit) => Self::Bad(name(*lit)),
            Self::Justice(lits) => Self::Justice(lits.iter().copied().map(name).collect()),
            other => other.clone(),
        }
    }

    fn is_about_fair_runs(&self) -> bool {
        !matches!(self, Self::Count | Self::Bad(_) | Self::DeadEnd)
    }
}

impl Job {
    /// The circuit and the questions, with latches added so that every condition is one on states.
    fn over_states(&self) -> (Circuit, Vec<Question>) {
        let mut circuit = self.circuit.clone();
        if circuit.depends_on_inputs(circuit.initial.clone()) {
            circuit.absorb_initial();
        }
        let fairness = std::mem::take(&mut circuit.fairness);
        // What holds again and again also does so a frame later.
        let mut latched =
            |lit| if circuit.depends_on_inputs([lit]) { circuit.delay(lit, false) } else { lit };
        let questions = self.questions.iter().map(|it| {
            if let Question::Justice(_) = it { it.renamed(&mut latched) } else { it.clone() }
        });
        let questions: Vec<_> = questions.collect();
        let is_fair = questions.iter().any(Question::is_about_fair_runs);
        circuit.fairness = fairness.into_iter().filter(|_| is_fair).map(latched).collect();
        (circuit, questions)
    }

    /// Every member of the team calls this. A count must not share its job with a question about fair runs.
    pub fn run(&self, means: Means) -> Report {
        let room = Room {
            memory: means.budget.memory(),
            threads: means.threads,
            is_trial: means.peers.is_none(),
            owners: means.peers.map_or(1, |it| it.size() - 1),
        };
        let saved =
            means.journal.and_then(Journal::resume).and_then(|it| postcard::from_bytes(&it).ok());
        let (first, outgrown) = self.attempt(means, room, saved.clone());
        let Some(progress) = outgrown else { return first };
        let saved = progress.or(saved);
        let (mut second, _) = Self { order: first.order, ..self.clone() }.attempt(
            means,
            Room { is_trial: false, ..room },
            saved,
        );
        (second.nodes, second.frames) =
            (second.nodes.max(first.nodes), second.frames.max(first.frames));
        second.answers = first
            .answers
            .into_iter()
            .zip(second.answers)
            .map(|(first, second)| first.or(second))
            .collect();
        second
    }

    /// If a trial is outgrown, this also gives how far it has come.
    fn attempt(
        &self,
        means: Means,
        room: Room,
        saved: Option<Saved>,
    ) -> (Report, Option<Option<Saved>>) {
        let (circuit, questions) = self.over_states();
        let mut roots = Vec::new();
        questions.iter().for_each(|it| _ = it.renamed(|lit| *roots.push_mut(lit)));
        let is_counted = questions.iter().any(|it| matches!(it, Question::Count));
        roots.extend(circuit.latches.iter().filter(|_| is_counted).map(|it| it.lit));
        let reduced = circuit.reduce(&roots, &[]);
        let (small, mut roots) = (&reduced.circuit, reduced.roots.iter().copied());
        let is_inexact = is_counted && circuit.latches.len() > self.circuit.latches.len();
        if is_inexact || small.inputs.len() + small.latches.len() > MOST_LEAVES {
            return (
                Report {
                    answers: vec![Err(Cause::Unsupported); questions.len()],
                    ..Report::default()
                },
                None,
            );
        }

        let order: Vec<_> = self
            .order
            .iter()
            .filter_map(|it| reduced.origins.binary_search(it).ok().map(Lit::of))
            .collect();
        let encoding = Encoding::new(small, &order, room, means.pace);
        let slice_at = self.slice_at.unwrap_or(SLICE_AT.min(encoding.diagrams.most_nodes() / 16));
        let space = Space::new(encoding, Team::new(means.peers), slice_at);
        let kept = circuit
            .latches
            .iter()
            .zip(0..)
            .filter(|it| reduced.origins.binary_search(&it.0.lit).is_ok());
        let names = kept.map(|it| it.1).collect();
        let watchers = Watchers {
            budget: means.budget,
            journal: means.journal,
            saved,
            is_saved: self.is_saved,
            names,
            bound: self.bound,
        };
        let mut session = Session::new(&space, small.fairness.clone(), watchers);
        let restore = |trace: Trace| {
            Trace { loop_start: trace.loop_start, ..reduced.restore(&trace, &circuit) }
                .restricted_to(&self.circuit)
        };
        let mut failure = None;
        let answer = |question: &Question| {
            let question = question.renamed(|_| roots.next().expect("each signal is a root"));
            failure.map_or(Ok(()), Err)?;
            match space.team.settle(session.answer(&question)) {
                Ok(Answer::Run(trace)) => Ok(Answer::Run(trace.map(restore))),
                // Members fail at different places, and no longer hold the same sets.
                Err(cause) if cause != Cause::Bound => Err(*failure.insert(cause)),
                other => other,
            }
        };
        let answers = questions.iter().map(answer).collect();
        _ = space.team.settle(session.save());
        let order = space.encoding.order().into_iter().map(|it| it.under(&reduced.origins));
        let order: Vec<_> = order.filter(|it| it.node() < self.circuit.aig.size()).collect();
        let (nodes, mut orders): (_, Vec<_>) = space
            .team
            .share((space.diagrams().peak_nodes(), order))
            .unwrap_or_default()
            .into_iter()
            .unzip();
        orders.truncate(space.team.owners().start + 1);
        let is_outgrown = room.is_trial && failure == Some(Cause::Memory) && (means.pace)().is_ok();
        let report = Report {
            answers,
            frames: session.layers,
            nodes,
            order: orders.pop().unwrap_or_default(),
        };
        (report, is_outgrown.then(|| session.collect().ok().flatten()))
    }
}
