//! Checks temporal properties of the running program.
//!
//! A [`Monitor`] judges formulas on the events that any thread emits. It reports a violation at the
//! event that decides it, and [`Monitor::finish`] fails unless every property holds.
//!
//! ```
//! use everyrun_monitor::{Event, Monitor};
//!
//! let monitor = Monitor::new();
//! monitor.install("closed", "forall f: always (open(f) -> eventually close(f))")?;
//!
//! std::thread::scope(|threads| {
//!     for file in ["a.txt", "b.txt"] {
//!         let monitor = &monitor;
//!         threads.spawn(move || {
//!             monitor.emit(Event::new("open").arg(file));
//!             monitor.emit(Event::new("close").arg(file));
//!         });
//!     }
//! });
//! monitor.finish();
//! # Ok::<(), everyrun_monitor::Diagnostic>(())
//! ```
//!
//! | to | see |
//! | --- | --- |
//! | choose reactions, limits and the clock | [`Builder`] |
//! | build a formula in code | [`formula`] |
//! | state what persists | [`Monitor::set`] |
//! | make formulas as the run goes | [`Template`] |
//! | read a program's `tracing` instrumentation | `Monitor::layer`, with the feature `tracing` |

mod builder;
mod clock;
mod failure;
pub mod formula;
mod inspect;
#[cfg(feature = "tracing")]
mod layer;
mod ledger;
mod lock;
mod monitor;
mod nesting;
mod propositions;
mod reaction;
mod recurrence;
mod roster;
#[cfg(test)]
mod schedules;
mod state;
mod template;
mod timer;
mod trace;

// Unit tests explore schedules, so they get primitives that a scheduler controls.
#[cfg(test)]
use shuttle as platform;
#[cfg(not(test))]
use std as platform;

pub use builder::Builder;
pub use clock::ManualClock;
pub use everyrun_core::stream::{Binding, Breach, Monitored, Owed, Sighting, Value, Violation};
pub use everyrun_core::{Cause, Diagnostic, Outcome, Property, Verdict};
pub use everyrun_online::{Event, News, Notice, Step};
pub use failure::Failure;
pub use formula::{Formula, Source};
pub use inspect::{InstalledProperty, InstalledTemplate};
#[cfg(feature = "tracing")]
pub use layer::Layer;
pub use monitor::Monitor;
pub use reaction::Warning;
pub use template::{Scope, Template};
pub use trace::Start;
