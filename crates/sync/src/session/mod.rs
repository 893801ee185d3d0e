//! What a group of threads shares: a lock graph, its warnings, and whoever listens to events.

mod builder;
mod event;
mod lock_trace;
mod log;
#[cfg(feature = "monitor")]
mod monitor;
mod recorder;
mod warning;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::panic::Location;
use std::sync::{Arc, OnceLock};
use std::{fmt, io};

pub use builder::Builder;
use builder::Reaction;
pub(crate) use event::{Event, Who};
use everyrun_locks::order::{Acquisition, Graph, Judgement, LockId, Request, Task};
pub use warning::Warning;

use crate::check::Entered;
use crate::primitives::lock;
use crate::primitives::sync::Mutex;

/// A place in the program's source.
pub type Site = &'static Location<'static>;

/// A scope of checking. Only requests made in one session can form a cycle.
///
/// A thread is in the [global](Self::global) session until it [enters](Self::enter) another, and
/// the threads and tasks that it spawns through this crate are in the same one as it is. Clones
/// refer to the same session.
#[derive(Clone)]
pub struct Session(Arc<Shared>);

struct Shared {
    settings: Builder,
    graph: Mutex<Graph<Site>>,
    /// By whether it is a cycle, and the sites of its acquisitions.
    warnings: Mutex<BTreeMap<(bool, BTreeSet<Site>), Warning>>,
    #[cfg(feature = "tokio")]
    tasks: Mutex<crate::check::Tasks>,
}

static GLOBAL: OnceLock<Session> = OnceLock::new();

impl Session {
    /// One that logs each warning to standard error.
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// Starts to describe one that does more.
    pub fn builder() -> Builder {
        Builder::default()
    }

    fn with(settings: Builder) -> Self {
        Self(Arc::new(Shared {
            settings,
            graph: Mutex::default(),
            warnings: Mutex::default(),
            #[cfg(feature = "tokio")]
            tasks: Mutex::default(),
        }))
    }

    /// The session of every thread that has not entered or inherited another.
    pub fn global() -> &'static Self {
        GLOBAL.get_or_init(Self::new)
    }

    /// Makes it the global session. That fails once anything in this crate has been used.
    pub fn make_global(&self) -> Result<(), Error> {
        GLOBAL.set(self.clone()).map_err(|_| Error::TooLate)
    }

    /// Puts this thread in the session until the result is dropped.
    pub fn enter(&self) -> Entered {
        Entered::new(self.clone())
    }

    /// The warnings so far, one for each set of sites.
    pub fn warnings(&self) -> Vec<Warning> {
        lock(&self.0.warnings).values().cloned().collect()
    }

    /// Flushes the recordings. Fails if one could not be written, or if there was any warning.
    pub fn finish(&self) -> Result<(), Error> {
        let flushed: Vec<_> = self.0.settings.recorders.iter().map(|it| lock(it).flush()).collect();
        flushed.into_iter().collect::<io::Result<()>>().map_err(Error::Recording)?;
        let warnings = self.warnings();
        if warnings.is_empty() { Ok(()) } else { Err(Error::Warnings(warnings)) }
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn is_observed(&self) -> bool {
        #[cfg(feature = "monitor")]
        if !self.0.settings.monitors.is_empty() {
            return true;
        }
        !self.0.settings.recorders.is_empty()
    }

    pub(crate) fn deliver(&self, who: &Who, event: Event, site: Site) {
        self.0.settings.recorders.iter().for_each(|it| lock(it).record(who, event, site));
        #[cfg(feature = "monitor")]
        self.0
            .settings
            .monitors
            .iter()
            .for_each(|it| it.emit(monitor::translate(who, event, site)));
    }

    pub(crate) fn judge(
        &self,
        task: &Task,
        wanted: Acquisition<Site>,
        held: &[Acquisition<Site>],
    ) -> Option<Warning> {
        let mut steps = 0..self.0.settings.search_steps;
        match lock(&self.0.graph).request(task, wanted, held, || steps.next().map(drop).ok_or(())) {
            Ok(Judgement::Known | Judgement::Safe) => None,
            Ok(Judgement::Cycle(cycle)) => Some(Warning::Cycle(cycle)),
            Err(()) => Some(Warning::Undecided(Request {
                task: task.name().clone(),
                wanted,
                held: held.to_vec(),
            })),
        }
    }

    pub(crate) fn forget(&self, locks: impl Iterator<Item = LockId>) {
        let mut graph = lock(&self.0.graph);
        locks.for_each(|lock| graph.forget(lock));
    }

    pub(crate) fn warn(&self, warning: Warning) {
        let taken = warning.requests().iter().flat_map(|it| it.held.iter().chain([&it.wanted]));
        let sites = taken.map(|it| it.site).collect();
        let key = (matches!(warning, Warning::Cycle(_)), sites);
        let is_new = lock(&self.0.warnings).insert(key, warning.clone()).is_none();
        match &self.0.settings.reaction {
            // A second panic would abort the process.
            Reaction::Panic if !std::thread::panicking() => panic!("{warning}"),
            _ if !is_new => {}
            Reaction::Call(callback) => callback(&warning),
            // Not `eprintln!`: the test harness would keep that back, from a test that may hang.
            Reaction::Log | Reaction::Panic => {
                _ = io::stderr().write_all(format!("everyrun: {warning}\n").as_bytes())
            }
        }
    }

    #[cfg(feature = "tokio")]
    pub(crate) fn tasks(&self) -> impl std::ops::DerefMut<Target = crate::check::Tasks> {
        lock(&self.0.tasks)
    }
}

impl Default for Session {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("warnings", &self.warnings()).finish_non_exhaustive()
    }
}

/// Why a session failed.
#[non_exhaustive]
pub enum Error {
    /// There was at least one.
    Warnings(Vec<Warning>),
    /// A recording is incomplete.
    Recording(io::Error),
    /// The global session was in use already.
    TooLate,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Warnings(all) => {
                f.write_str(&all.iter().map(Warning::to_string).collect::<Vec<_>>().join("\n"))
            }
            Self::Recording(error) => write!(f, "a recording could not be written: {error}"),
            Self::TooLate => f.write_str("the global session is in use; set it first in `main`"),
        }
    }
}

/// As `Display`, since it is mostly read after an `unwrap`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
