//! What a session finds, and the words for it.

use std::fmt::{self, Display};

use everyrun_locks::order::{Acquisition, Mode, Request};

use super::Site;

/// A request that may never be granted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Warning {
    /// Each of these can wait for the next, and the last for the first, which is the new one. A
    /// cycle of one is a task that asks for a lock which it holds.
    Cycle(Vec<Request<Site>>),
    /// The search for a cycle through this request ran out of steps.
    Undecided(Request<Site>),
}

impl Warning {
    /// The requests that it names. The first is the one that raised it.
    pub fn requests(&self) -> &[Request<Site>] {
        match self {
            Self::Cycle(cycle) => cycle,
            Self::Undecided(request) => std::slice::from_ref(request),
        }
    }
}

impl Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cycle(cycle) if cycle.len() == 1 => write!(f, "a task waits for its own lock"),
            Self::Cycle(cycle) => write!(f, "{} tasks can deadlock", cycle.len()),
            Self::Undecided(_) => write!(f, "the search for a lock-order cycle ran out of steps"),
        }?;
        for Request { task, wanted, held } in self.requests() {
            write!(f, "\n  {task} asks for {}", phrase(wanted))?;
            held.iter().try_for_each(|held| write!(f, "\n    having taken {}", phrase(held)))?;
        }
        Ok(())
    }
}

fn phrase(Acquisition { lock, mode, site }: &Acquisition<Site>) -> String {
    let purpose = match mode {
        Mode::Exclusive => "",
        Mode::Read => " to read",
        Mode::Write => " to write",
    };
    format!("lock {lock}{purpose} at {site}")
}
