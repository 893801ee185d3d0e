//! Forks and joins, for threads and futures alike.

use std::sync::Arc;

use everyrun_locks::order::Task;

use super::frame::{self, Frame};
use super::fresh;
use super::strand::Strand;
use crate::primitives::lock;
use crate::primitives::sync::Mutex;
use crate::session::{Event, Site, Who};

/// A strand that was forked, with its parent's session. It ends when it is dropped.
pub(crate) struct Branch {
    /// Absent if the parent was being torn down.
    frame: Option<Box<Frame>>,
    ending: Ending,
}

/// Where a branch leaves its task when it ends.
#[derive(Clone, Default)]
pub(crate) struct Ending(Arc<Mutex<Option<(Task, Who)>>>);

impl Branch {
    /// `kind` names it if it has no `name`.
    pub fn fork(kind: &str, name: Option<&str>, site: Site) -> (Self, Ending) {
        let who = Who::new(kind, fresh(), name);
        frame::report(Event::Spawn(&who), site);
        let frame = frame::with(|parent| {
            let child = parent.strand(|strand| {
                strand.forget_judgements();
                Strand::new(who, |name| strand.task.fork(name))
            });
            Frame::new(parent.session.clone(), child)
        });
        let ending = Ending::default();
        (Self { frame, ending: ending.clone() }, ending)
    }

    /// Runs some or all of it on this thread.
    pub fn run<R>(&mut self, f: impl FnOnce() -> R) -> R {
        #[cfg(feature = "tokio")]
        self.frame.iter_mut().for_each(|frame| frame.host.move_in());
        frame::swap(&mut self.frame);
        let _restore = scopeguard::guard(&mut self.frame, frame::swap);
        f()
    }
}

impl Drop for Branch {
    fn drop(&mut self) {
        // A guard that outlives the branch keeps the strand, so that needs some task still.
        let end = |strand: &mut Strand| {
            let rest = Task::new(strand.who.name.clone());
            (std::mem::replace(&mut strand.task, rest), strand.who.clone())
        };
        *lock(&self.ending.0) = self.frame.as_mut().map(|frame| frame.resident(end));
    }
}

impl Ending {
    /// Puts the current strand after the branch, if that has ended and was not joined before.
    pub fn join(&self, site: Site) {
        let Some((task, who)) = lock(&self.0).take() else { return };
        frame::with(|frame| {
            frame.strand(|strand| {
                strand.task.join(task);
                strand.forget_judgements();
            });
        });
        frame::report(Event::Join(&who), site);
    }

    /// Whether it has been joined, or never will be but through this.
    pub fn is_spent(&self) -> bool {
        Arc::strong_count(&self.0) == 1 && lock(&self.0).is_none()
    }
}
