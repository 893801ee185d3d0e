//! Formulas, and whether there is any run to judge, as questions of reachability.

use std::time::{Duration, Instant};

use everyrun_circuit::{Circuit, Lit, Tableau, Trace};
use everyrun_core::Cause;
use everyrun_logic::{Formula, Kind, holds_on_lasso};

use crate::{Answer, Engine, Prover};

/// Runs must have this many frames. Tools put a frame or two between an assumption and its constraint.
const SURE_FRAMES: usize = 4;
/// And this many, as far as a short search can tell.
const LIKELY_FRAMES: usize = 32;

/// What is known of the runs that the constraints allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runs {
    /// There are some.
    Exist,
    /// None has so many frames.
    EndBefore(usize),
    /// None is fair.
    Unfair,
    /// It took too long to find a fair one.
    PerhapsUnfair,
}

impl Prover<'_> {
    /// For a question on the side.
    pub fn within(&self, patience: Duration) -> Self {
        Self {
            engine: Engine::Auto,
            bound: None,
            deadline: Some(Instant::now() + patience),
            journal: None,
            ..*self
        }
    }

    /// Looks for a fair run that breaks the formula of `tableau`, which was made from `circuit`.
    ///
    /// A finite run will do if it can go on. Where constraints or fairness put that in doubt, a lasso is
    /// sought for as long as `patience` lasts.
    pub fn refute(
        &self,
        circuit: &Circuit,
        tableau: &Tableau,
        patience: Duration,
        clear_frames: &mut usize,
    ) -> Answer {
        let lasso = |prover: &Self, frames: &mut usize| {
            prover.lasso(&tableau.circuit, &tableau.justice, frames)
        };

        // BDDs find a lasso as easily as a prefix.
        let answer =
            match tableau.is_safety && (tableau.prefix_suffices || self.engine != Engine::Bdd) {
                false => lasso(self, clear_frames),
                true => match self.reach(&tableau.circuit, tableau.broken, clear_frames) {
                    Answer::Run(finite) if !tableau.prefix_suffices => {
                        match lasso(&self.within(patience), &mut 0) {
                            Answer::Unknown(_) => Answer::Run(finite),
                            decided => {
                                *clear_frames = 0;
                                decided
                            }
                        }
                    }
                    answer => answer,
                },
            };
        match answer {
            Answer::Run(trace) => Answer::Run(trace.restricted_to(circuit)),
            other => other,
        }
    }

    /// Whether a proof about `circuit` means anything. With `needs_fair`, it is one about fair runs.
    pub fn runs(
        &self,
        circuit: &Circuit,
        needs_fair: bool,
        patience: Duration,
    ) -> Result<Runs, Cause> {
        let is_cut_short = || self.means.budget.check();
        let likely = self.bound.map_or(0, |it| it.saturating_add(1)).clamp(LIKELY_FRAMES, 1 << 16);
        if circuit.assumptions().next().is_some() {
            let sure = Self { deadline: None, ..self.within(patience) };
            match self.within(patience).has_frames(circuit, likely) {
                Ok(true) => {}
                longer => {
                    for frames in [1, SURE_FRAMES] {
                        if !sure.has_frames(circuit, frames)? {
                            return Ok(Runs::EndBefore(frames));
                        }
                    }
                    if longer == Ok(false) {
                        return Ok(Runs::EndBefore(likely));
                    }
                }
            }
        }
        if !needs_fair || circuit.fairness.is_empty() && circuit.transition.is_empty() {
            return Ok(Runs::Exist);
        }
        match self.within(patience).lasso(circuit, &[], &mut 0) {
            Answer::Run(_) => Ok(Runs::Exist),
            Answer::Never(_) => Ok(Runs::Unfair),
            Answer::Unknown(_) => is_cut_short().map(|()| Runs::PerhapsUnfair),
        }
    }

    fn has_frames(&self, circuit: &Circuit, frames: usize) -> Result<bool, Cause> {
        let mut timed = circuit.clone();
        let last = (1..frames).fold(Lit::TRUE, |before, _| timed.delay(before, false));
        match (Self { engine: Engine::Bmc, bound: Some(frames - 1), ..*self })
            .reach(&timed, last, &mut 0)
        {
            Answer::Run(_) => Ok(true),
            Answer::Never(_) | Answer::Unknown(Cause::Bound) => Ok(false),
            Answer::Unknown(cause) => Err(cause),
        }
    }
}

/// Whether `formula` is false on a run of `circuit`, by its definition and with no tableau. The last frame
/// of a finite run repeats. `None` if the formula has too many atoms for that.
pub fn breaks(circuit: &Circuit, trace: &Trace, formula: &Formula<Lit>) -> Option<bool> {
    let mut atoms: Vec<_> = formula.atoms().into_iter().copied().collect();
    atoms.sort_unstable();
    atoms.dedup();
    let numbered = Tableau::body(formula).rewrite(&mut |part| match part.kind {
        Kind::Atom(lit) => atoms
            .binary_search(&lit)
            .ok()
            .filter(|&it| it < 64)
            .map(|it| Some(Kind::Atom(it)))
            .ok_or(()),
        _ => Ok(None),
    });
    let (numbered, mut letters) = (numbered.ok()?, Vec::new());
    let played = trace.play(circuit, |_, now| {
        letters
            .push(atoms.iter().rev().fold(0, |letter, &it| letter << 1 | u64::from(now.value(it))));
    });
    Some(
        played.is_ok()
            && !holds_on_lasso(&numbered, &letters, trace.loop_start.unwrap_or(letters.len() - 1)),
    )
}
