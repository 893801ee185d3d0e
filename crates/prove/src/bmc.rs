//! Bounded model checking, and k-induction (Sheeran, Singh and Stålmarck, 2000).

use everyrun_circuit::Trace;
use everyrun_core::Cause;

use crate::cnf::{Start, Unrolling};
use crate::race::{Finding, Problem, Seat};

/// A shortest run to the bad signal that has at most so many `frames`.
fn search(problem: &Problem, frames: usize, seat: &Seat) -> Result<Option<Trace>, Cause> {
    let mut unrolling = Unrolling::new(problem, Start::Reset, seat);
    for frame in 0..frames {
        let bad = unrolling.extend()?;
        if frame >= seat.board().clear_frames() && unrolling.can_be(bad)? {
            return Ok(Some(unrolling.trace()));
        }
        unrolling.add(&[!bad]);
        seat.board().clear(frame + 1);
    }
    Ok(None)
}

pub fn bmc(problem: &Problem, seat: &Seat) -> Result<Finding, Cause> {
    search(problem, problem.frames, seat)?.map(Finding::Run).ok_or(Cause::Bound)
}

/// Looks for a `k` such that `k` good frames are followed by a good one, wherever they start.
pub fn induction(problem: &Problem, seat: &Seat) -> Result<Finding, Cause> {
    let mut step = Unrolling::new(problem, Start::Anywhere, seat);
    for k in 0..=problem.frames {
        let bad = step.extend()?;
        if !step.can_be(bad)? {
            let run =
                if seat.board().clear_frames() < k { search(problem, k, seat)? } else { None };
            return Ok(run.map_or_else(
                || Finding::Proof { lemmas: seat.board().lemmas(0), k },
                Finding::Run,
            ));
        }
        step.add(&[!bad]);
    }
    Err(Cause::Bound)
}
