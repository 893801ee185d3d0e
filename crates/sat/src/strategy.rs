//! How much of the work goes into guiding paths, and how much into the whole formula.
//!
//! Splitting wins by far on random and combinatorial formulas, and solvers that share lemmas win on
//! most industrial ones. No feature of a formula tells which it is, but the paths show their own
//! progress, and so how long they still need. A solver on the whole formula shows nothing: having run
//! for some time, it may be expected to need about as long again.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

/// The paths get all the work once they need at most this many times what has been spent.
const NEAR: f64 = 8.0;
/// They get little if they need more than this many times that.
const HOPELESS: f64 = 200.0;
/// The conflicts that they get to show what they can do.
const TRIAL: f64 = 20_000.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Plan {
    /// Half the work for each.
    #[default]
    Both,
    Paths,
    /// The paths get just enough to notice if their luck turns.
    Whole,
}

impl Plan {
    fn share(self) -> f64 {
        match self {
            Self::Both => 0.5,
            Self::Paths => 1.0,
            Self::Whole => 0.04,
        }
    }

    /// The share of its time that one thread gives to paths. The last threads go first.
    pub fn share_of(self, seat: Seat) -> f64 {
        (self.share() * seat.of as f64 - (seat.of - 1 - seat.index) as f64).clamp(0.0, 1.0)
    }
}

/// One thread's place among those of all processes.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Seat {
    pub index: usize,
    pub of: usize,
}

/// Work is counted in conflicts, which a busy machine does not distort, and adds up over runs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Strategy {
    pub plan: Plan,
    spent: f64,
    on_paths: f64,
    /// What was open when `on_paths` had these values, which cover the later half of it.
    history: VecDeque<(f64, f64)>,
}

impl Strategy {
    /// Notes so many more `conflicts`, after which the `open` share is left.
    pub fn revise(&mut self, conflicts: u64, open: f64) -> Plan {
        self.spent += conflicts as f64;
        self.on_paths += conflicts as f64 * self.plan.share();
        if self.history.back().is_none_or(|last| self.on_paths > last.0 * 1.05) {
            self.history.push_back((self.on_paths, open));
        }
        while self.history.get(1).is_some_and(|next| next.0 <= self.on_paths / 2.0) {
            self.history.pop_front();
        }
        let (then, open_then) = self.history[0];
        let needed = (self.on_paths - then) * open / (open_then - open).max(0.0);
        // Subtrees differ in size, so a plan is not dropped at the first slow one.
        let near = if self.plan == Plan::Paths { 3.0 * NEAR } else { NEAR };
        self.plan = match needed / self.spent {
            _ if self.on_paths < TRIAL => Plan::Both,
            ratio if ratio <= near => Plan::Paths,
            ratio if ratio <= HOPELESS => Plan::Both,
            _ => Plan::Whole,
        };
        self.plan
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_work_goes_to_the_paths_only_if_their_end_is_in_sight() {
        let after_a_million = |open: fn(f64) -> f64| {
            let mut strategy = Strategy::default();
            (1..=1000).map(|step| strategy.revise(1000, open(f64::from(step) / 100.0))).last()
        };
        assert_eq!(after_a_million(|time| 1.0 - time / 30.0), Some(Plan::Paths));
        assert_eq!(after_a_million(|time| 1.0 - time / 1000.0), Some(Plan::Both));
        assert_eq!(after_a_million(|time| (1.0 - time).max(0.5)), Some(Plan::Whole));
    }
}
