//! Whether a signal can become true, with the evidence checked on the circuit as it was given.

use std::sync::Arc;
use std::time::Instant;

use everyrun_bdd::{self as bdd, Job, Question};
use everyrun_circuit::{Circuit, Lit, Trace};
use everyrun_core::{Cause, Journal};

use crate::certificate::Certificate;
use crate::progress::{Logbook, Progress};
use crate::race::{Engine, Finding, Means, Problem, Race};
use crate::sweep::Signals;
use crate::symbolic::PeakNodes;

/// BDDs join a race on a circuit with at most so many latches in its cone.
const BDD_LATCHES: usize = 1000;

/// How questions about circuits are answered.
#[derive(Clone, Copy)]
pub struct Prover<'a> {
    /// Threads, workers and limits.
    pub means: Means<'a>,
    /// Which algorithms.
    pub engine: Engine,
    /// The last frame that must be looked at.
    pub bound: Option<usize>,
    /// When to give up, if sooner than the budget says.
    pub deadline: Option<Instant>,
    /// Whether to merge equal signals.
    pub sweeps: bool,
    /// Where to keep the progress on one question.
    pub journal: Option<&'a dyn Journal>,
    /// Whether a proof must have a certificate, which keeps BDDs out of a race.
    pub certifies: bool,
    /// For BDDs: leaves in the order to start with.
    pub order: &'a [Lit],
    /// For BDDs: the nodes at which workers start to slice.
    pub slice_at: Option<usize>,
    /// For BDDs: where to note their size.
    pub nodes: Option<&'a PeakNodes>,
}

/// Whether there is a run of some kind.
pub enum Answer {
    /// This one, which has been simulated.
    Run(Trace),
    /// None: for this reason, which has been checked, or because BDDs have covered every state.
    Never(Option<Box<Certificate>>),
    /// Not decided.
    Unknown(Cause),
}

impl<'a> Prover<'a> {
    /// With no bound, no deadline and no journal.
    pub fn new(means: Means<'a>, engine: Engine) -> Self {
        Self {
            means,
            engine,
            bound: None,
            deadline: None,
            sweeps: true,
            journal: None,
            certifies: false,
            order: &[],
            slice_at: None,
            nodes: None,
        }
    }

    /// Looks for a run that ends where `bad` first holds. `clear_frames` says how many frames are known to
    /// have no such end, before and after.
    ///
    /// # Panics
    ///
    /// If an engine's evidence is wrong.
    pub fn reach(&self, circuit: &Circuit, bad: Lit, clear_frames: &mut usize) -> Answer {
        let job = self.job(circuit, vec![Question::Bad(bad)]);
        match self.decide(circuit, bad, job, clear_frames) {
            Ok(Evidence::Symbolic(Some(trace))) => {
                *clear_frames = trace.inputs.len() - 1;
                Answer::Run(ending_at(bad, trace, circuit))
            }
            Ok(Evidence::Run(trace)) => Answer::Run(ending_at(bad, trace, circuit)),
            other => Answer::without_run(other),
        }
    }

    /// Looks for a fair run on which each of `justice` holds infinitely often. `clear_frames` counts as in
    /// [`Self::reach`], where a lasso ends in the frame that repeats another.
    pub fn lasso(&self, circuit: &Circuit, justice: &[Lit], clear_frames: &mut usize) -> Answer {
        let (detector, job) = (
            circuit.lasso_detector(justice),
            self.job(circuit, vec![Question::Justice(justice.to_vec())]),
        );
        let prover = Self { bound: self.bound.map(|it| it.saturating_add(1)), ..*self };
        let trace = match prover.decide(&detector.circuit, detector.closed, job, clear_frames) {
            Ok(Evidence::Symbolic(Some(trace))) => trace,
            Ok(Evidence::Run(trace)) => {
                detector.lasso(ending_at(detector.closed, trace, &detector.circuit), circuit)
            }
            other => return Answer::without_run(other),
        };
        assert!(circuit.has_lasso(&trace, justice), "a counterexample is a fair lasso");
        Answer::Run(trace)
    }

    /// `job` asks BDDs the same as `bad` asks the other engines.
    fn decide(
        &self,
        original: &Circuit,
        bad: Lit,
        job: Job,
        clear_frames: &mut usize,
    ) -> Result<Evidence, Cause> {
        if self.engine == Engine::Bdd {
            let mut report =
                Self { bound: job.bound, ..*self }.search(&job.circuit, job.questions.clone());
            if let Question::Bad(_) = job.questions[0] {
                *clear_frames = report.frames;
            }
            let bdd::Answer::Run(run) = report.answers.swap_remove(0)? else {
                unreachable!("the job is for a run")
            };
            return Ok(Evidence::Symbolic(run));
        }
        let mut circuit = Circuit { fairness: Vec::new(), ..original.clone() };
        circuit.absorb_conditions();
        let (mut reduced, mut equalities) = (circuit.reduce(&[bad], &[]), Vec::new());
        let job = Some(job).filter(|_| {
            self.engine == Engine::Auto
                && !self.certifies
                && reduced.circuit.latches.len() <= BDD_LATCHES
        });
        let mut signals = (self.engine != Engine::Bmc && self.sweeps).then_some(Signals::Latches);
        let frames = self.bound.map_or(usize::MAX, |it| it.saturating_add(1));
        let (lemmas, k) = loop {
            if reduced.roots[0] == Lit::FALSE {
                if self.engine == Engine::Bmc && self.bound.is_some() {
                    *clear_frames = frames;
                    return Err(Cause::Bound);
                }
                break (Vec::new(), 0);
            }
            let problem = Arc::new(Problem::new(
                reduced.circuit.clone(),
                reduced.roots[0],
                frames,
                job.clone(),
            ));
            let logbook = self.journal.map(|it| Logbook::new(it, &circuit, &reduced));
            let mut progress = logbook.as_ref().map_or_else(Progress::default, Logbook::read);
            progress.clear_frames = progress.clear_frames.max(*clear_frames);
            let mut race = Race {
                problem,
                engine: self.engine,
                signals,
                progress,
                is_logged: logbook.is_some(),
            };
            let finding = race.run(&self.means, self.deadline, logbook.as_ref());
            *clear_frames = race.progress.clear_frames;
            match finding? {
                Finding::Proof { lemmas, k } => break (lemmas, k),
                Finding::Symbolic(run) => return Ok(Evidence::Symbolic(run)),
                Finding::Run(trace) => {
                    return Ok(Evidence::Run(
                        reduced.restore(&trace, &circuit).restricted_to(original),
                    ));
                }
                Finding::Equalities(more, swept) => {
                    equalities.extend(more.iter().map(|&it| reduced.restore_equality(it)));
                    reduced = reduced.then(reduced.circuit.reduce(&reduced.roots, &more));
                    signals = (swept == Signals::Latches).then_some(Signals::All);
                }
            }
        };
        let certificate = Certificate::new(circuit, bad, equalities, &reduced, &lemmas, k);
        assert!(certificate.check(self.means.budget)?, "an invariant is inductive");
        Ok(Evidence::Invariant(certificate.into()))
    }
}

enum Evidence {
    Run(Trace),
    Invariant(Box<Certificate>),
    /// The answer to the job.
    Symbolic(Option<Trace>),
}

impl Answer {
    fn without_run(evidence: Result<Evidence, Cause>) -> Self {
        match evidence {
            Ok(Evidence::Invariant(certificate)) => Self::Never(Some(certificate)),
            Ok(Evidence::Symbolic(None)) => Self::Never(None),
            Ok(_) => unreachable!("the caller takes the runs"),
            Err(cause) => Self::Unknown(cause),
        }
    }
}

/// Simulates a counterexample, and cuts it off where `bad` first holds.
fn ending_at(bad: Lit, mut trace: Trace, circuit: &Circuit) -> Trace {
    let mut end = None;
    let played = trace.play(circuit, |frame, now| end = end.or(now.value(bad).then_some(frame)));
    trace
        .inputs
        .truncate(end.filter(|_| played.is_ok()).expect("a counterexample is a bad run") + 1);
    trace
}
