//! What a monitor does with news.

use std::fmt::{self, Display};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use log::Level;

use crate::failure::Explained;
use crate::{Cause, Owed, Violation};

const LOG_TARGET: &str = "everyrun";

/// Something short of a violation that the program should know.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Warning {
    /// It is no longer judged in full, so it cannot come out as `holds`.
    GivenUp {
        /// [`Cause::Memory`] for an overflow.
        cause: Cause,
        /// In one sentence.
        reason: String,
    },
    /// An instance owes just what it owed at the
    /// [last look](crate::Builder::warn_when_unchanged).
    Unchanged(Owed),
}

impl Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::GivenUp { reason, .. } => write!(f, "is unknown: {reason}"),
            Self::Unchanged(owed) => write!(f, "still owes {owed}"),
        }
    }
}

/// News of the property or template with this name.
pub struct Report(pub Arc<str>, pub Finding);

pub enum Finding {
    Violated(Violation),
    Satisfied(u64),
    Warning(Warning),
}

type Callback<T> = Box<dyn Fn(&str, &T) + Send + Sync>;

#[derive(Default)]
pub enum OnViolation {
    #[default]
    Log,
    Panic,
    Call(Callback<Violation>),
}

#[derive(Default)]
pub struct Reactions {
    pub on_violation: OnViolation,
    pub on_satisfaction: Option<Callback<u64>>,
    pub on_warning: Option<Callback<Warning>>,
    /// Set when the program's log is the monitor's input. What it logged there would come back as
    /// an event, and might be shown to nobody.
    pub avoids_logger: AtomicBool,
}

impl Reactions {
    pub fn react(&self, Report(name, finding): &Report, may_panic: bool) {
        match finding {
            Finding::Violated(violation) => {
                let message = format_args!("`{name}` {}", Explained(violation));
                match &self.on_violation {
                    OnViolation::Call(call) => call(name, violation),
                    OnViolation::Panic if may_panic => panic!("{message}"),
                    _ => self.log(Level::Error, message),
                }
            }
            Finding::Satisfied(steps) => {
                self.on_satisfaction.iter().for_each(|call| call(name, steps));
            }
            Finding::Warning(warning) => match &self.on_warning {
                Some(call) => call(name, warning),
                None => self.log(Level::Warn, format_args!("`{name}` {warning}")),
            },
        }
    }

    /// What no logger wants goes to standard error, so that it is never lost.
    pub fn log(&self, level: Level, message: impl Display) {
        // A value's `Debug` may emit or log, so it must not run inside the logger.
        let message = message.to_string();
        if !self.avoids_logger.load(Relaxed) && log::log_enabled!(target: LOG_TARGET, level) {
            log::log!(target: LOG_TARGET, level, "{message}");
        } else {
            eprintln!("{LOG_TARGET}: {message}");
        }
    }
}
