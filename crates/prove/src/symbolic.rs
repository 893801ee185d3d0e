//! BDDs, as one runner in a race or with all threads and workers to themselves.

use std::time::Instant;

use everyrun_bdd::{self as bdd, Job, Question, Report};
use everyrun_circuit::Circuit;
use everyrun_core::{Budget, Cause, Journal};

use crate::Prover;
use crate::race::{Finding, Means, Order, Seat};

/// In a race, BDDs give up rather than take more.
const RUNNER_BYTES: u64 = 512 << 20;

pub fn runner(job: &Job, seat: &Seat) -> Result<Finding, Cause> {
    let budget = &Budget::new(RUNNER_BYTES.min(seat.board().budget.memory() / 4));
    match job
        .run(bdd::Means { budget, pace: &|| seat.check(), threads: 1, peers: None, journal: None })
        .answers
        .swap_remove(0)?
    {
        bdd::Answer::Run(run) => Ok(Finding::Symbolic(run)),
        _ => unreachable!("a race is for a run"),
    }
}

impl Means<'_> {
    pub(crate) fn search(
        &self,
        job: &Job,
        deadline: Option<Instant>,
        journal: Option<&dyn Journal>,
    ) -> Report {
        let Self { budget, threads, peers } = *self;
        let pace = &|| {
            if deadline.is_some_and(|it| Instant::now() > it) {
                Err(Cause::Time)
            } else {
                budget.check()
            }
        };
        job.run(bdd::Means { budget, pace, threads, peers, journal })
    }
}

impl Prover<'_> {
    pub(crate) fn job(&self, circuit: &Circuit, questions: Vec<Question>) -> Job {
        let Self { order, slice_at, bound, .. } = *self;
        Job {
            circuit: circuit.clone(),
            questions,
            order: order.to_vec(),
            slice_at,
            bound,
            ..Job::default()
        }
    }

    /// Puts questions to BDDs, whatever the engine.
    pub fn search(&self, circuit: &Circuit, questions: Vec<Question>) -> Report {
        let job = Job { is_saved: self.journal.is_some(), ..self.job(circuit, questions) };
        // If a worker is lost, the search finds that out too.
        _ = self.means.share(Order::Search(job.clone().into()));
        let report = self.means.search(&job, self.deadline, self.journal);
        self.nodes.inspect(|nodes| nodes.note(&report.nodes));
        report
    }
}

/// By rank, the most nodes that any search has had at once.
#[derive(Default)]
pub struct PeakNodes(std::cell::RefCell<Vec<usize>>);

impl PeakNodes {
    fn note(&self, nodes: &[usize]) {
        let mut peaks = self.0.borrow_mut();
        *peaks = (0..nodes.len().max(peaks.len()))
            .map(|it| nodes.get(it).max(peaks.get(it)).map_or(0, |&it| it))
            .collect();
    }

    /// Empty if there has been no search.
    pub fn by_rank(&self) -> Vec<usize> {
        self.0.borrow().clone()
    }
}
