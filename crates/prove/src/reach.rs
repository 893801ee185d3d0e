//! Whether a signal can become true, with the evidence checked on the circuit as it was given.

use std::sync::Arc;
use std::time::Instant;

use everyrun_circuit::{Circuit, Lit, Trace};
use everyrun_core::{Cause, Journal};

use crate::certificate::Certificate;
use crate::progress::{Logbook, Progress};
use crate::race::{Engine, Finding, Means, Problem, Race};
use crate::sweep::Signals;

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
}

/// Whether there is a run of some kind.
pub enum Answer {
    /// This one, which has been simulated.
    Run(Trace),
    /// None, for this reason, which has been checked.
    Never(Box<Certificate>),
    /// Not decided.
    Unknown(Cause),
}

impl<'a> Prover<'a> {
    /// With no bound, no deadline and no journal.
    pub fn new(means: Means<'a>, engine: Engine) -> Self {
        Self { means, engine, bound: None, deadline: None, sweeps: true, journal: None }
    }

    /// Looks for a run that ends where `bad` first holds. `clear_frames` says how many frames are known to
    /// have no such end, before and after.
    ///
    /// # Panics
    ///
    /// If an engine's evidence is wrong.
    pub fn reach(&self, original: &Circuit, bad: Lit, clear_frames: &mut usize) -> Answer {
        let mut circuit = Circuit { fairness: Vec::new(), ..original.clone() };
        circuit.absorb_initial();
        let (mut reduced, mut equalities) = (circuit.reduce(&[bad], &[]), Vec::new());
        let mut signals = (self.engine != Engine::Bmc && self.sweeps).then_some(Signals::Latches);
        let frames = self.bound.map_or(usize::MAX, |it| it.saturating_add(1));
        let (lemmas, k) = loop {
            if reduced.roots[0] == Lit::FALSE {
                if (self.engine, self.bound.is_some()) == (Engine::Bmc, true) {
                    *clear_frames = frames;
                    return Answer::Unknown(Cause::Bound);
                }
                break (Vec::new(), 0);
            }
            let problem = Arc::new(Problem::new(reduced.circuit.clone(), reduced.roots[0], frames));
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
            match finding {
                Err(cause) => return Answer::Unknown(cause),
                Ok(Finding::Proof { lemmas, k }) => break (lemmas, k),
                Ok(Finding::Run(trace)) => {
                    let (mut trace, mut end) =
                        (reduced.restore(&trace, &circuit).restricted_to(original), None);
                    let played = trace
                        .play(original, |frame, now| end = end.or(now.value(bad).then_some(frame)));
                    trace.inputs.truncate(
                        end.filter(|_| played.is_ok()).expect("a counterexample is a bad run") + 1,
                    );
                    return Answer::Run(trace);
                }
                Ok(Finding::Equalities(more, swept)) => {
                    equalities.extend(more.iter().map(|&it| reduced.restore_equality(it)));
                    reduced = reduced.then(reduced.circuit.reduce(&reduced.roots, &more));
                    signals = (swept == Signals::Latches).then_some(Signals::All);
                }
            }
        };
        let certificate = Certificate::new(circuit, bad, equalities, &reduced, &lemmas, k);
        match certificate.check(self.means.budget) {
            Ok(true) => Answer::Never(certificate.into()),
            Ok(false) => panic!("an invariant is not inductive"),
            Err(cause) => Answer::Unknown(cause),
        }
    }

    /// Looks for a fair run on which each of `justice` holds infinitely often. `clear_frames` counts as in
    /// [`Self::reach`], where a lasso ends in the frame that repeats another.
    pub fn lasso(&self, circuit: &Circuit, justice: &[Lit], clear_frames: &mut usize) -> Answer {
        let detector = circuit.lasso_detector(justice);
        let prover = Self { bound: self.bound.map(|it| it.saturating_add(1)), ..*self };
        match prover.reach(&detector.circuit, detector.closed, clear_frames) {
            Answer::Run(trace) => {
                let trace = detector.lasso(trace, circuit);
                assert!(circuit.has_lasso(&trace, justice), "a counterexample is a fair lasso");
                Answer::Run(trace)
            }
            other => other,
        }
    }
}
