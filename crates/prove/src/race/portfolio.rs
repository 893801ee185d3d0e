//! Which engines run, and with what share of the time.

use everyrun_core::Cause;
use serde::{Deserialize, Serialize};

use super::{Finding, Problem, Seat};
use crate::sweep::Signals;
use crate::{bmc, ic3, sweep, symbolic};

/// What the user asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Engine {
    /// All of them.
    Auto,
    /// Bounded model checking, which finds shortest runs and proves nothing.
    Bmc,
    /// k-induction, with bounded model checking for its base case.
    Induction,
    /// IC3.
    Ic3,
    /// BDDs, which then have all threads and workers, and race nobody.
    Bdd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Runner {
    Bmc,
    Induction,
    Ic3(usize),
    Bdd,
    Sweep(Signals),
}

impl Engine {
    /// The runners of one of so many `machines`, with their weights. Spare cores get more kinds of IC3.
    pub(super) fn runners(
        self,
        signals: Option<Signals>,
        machine: usize,
        machines: usize,
        cores: usize,
    ) -> Vec<(Runner, u32)> {
        let mut core = match self {
            Self::Auto => vec![
                (Runner::Ic3(0), 8),
                (Runner::Bmc, 6),
                (Runner::Ic3(1), 2),
                (Runner::Induction, 1),
                (Runner::Bdd, 4),
            ],
            Self::Bmc => vec![(Runner::Bmc, 1)],
            Self::Bdd => Vec::new(),
            Self::Induction => vec![(Runner::Bmc, 8), (Runner::Induction, 8)],
            Self::Ic3 => vec![(Runner::Ic3(0), 8)],
        };
        if matches!(self, Self::Auto | Self::Ic3) {
            let first = core.iter().filter(|it| matches!(it.0, Runner::Ic3(_))).count();
            let spare = (machines * cores).saturating_sub(core.len());
            core.extend((first..first + spare).map(|variant| (Runner::Ic3(variant), 4)));
        }
        let mut own: Vec<_> = core.into_iter().skip(machine).step_by(machines).collect();
        own.extend(signals.filter(|_| machine + 1 == machines).map(|it| (Runner::Sweep(it), 8)));
        own
    }
}

impl Runner {
    pub(super) fn run(self, problem: &Problem, seat: &Seat) -> Result<Finding, Cause> {
        seat.check()?;
        match self {
            Self::Bmc => bmc::bmc(problem, seat),
            Self::Induction => bmc::induction(problem, seat),
            Self::Bdd => symbolic::runner(problem.job.as_ref().ok_or(Cause::Unsupported)?, seat),
            Self::Ic3(variant) => ic3::ic3(problem, variant, seat),
            Self::Sweep(signals) => sweep::sweep(problem, signals, seat),
        }
    }
}
