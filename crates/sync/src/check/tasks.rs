//! Tokio's tasks, which move between threads and share them.
//!
//! A task that this crate spawned brings its own frame to each poll. Any other is a *visitor* in
//! the frame of the thread that polls it, and has its strand in the session, under Tokio's id.

use std::hash::BuildHasher;
use std::sync::Arc;

use everyrun_locks::order::{Mode, Task};
use rustc_hash::{FxBuildHasher, FxHashMap};
use tokio::task::{Id, try_id};

use super::Tag;
use super::frame::{self, SharedStrand};
use super::strand::{Key, Strand};
use crate::primitives::lock;
use crate::primitives::sync::Mutex;
use crate::session::{Event, Session, Site, Who};

/// The strands of a session's visitors.
#[derive(Default)]
pub(crate) struct Tasks {
    strands: FxHashMap<Id, SharedStrand>,
    limit: usize,
}

impl Tasks {
    const LEAST_LIMIT: usize = 4096;

    fn strand(&mut self, id: Id) -> SharedStrand {
        // Tokio does not say when a task ends, so idle strands go, and are resumed if need be.
        if self.strands.len() > self.limit.max(Self::LEAST_LIMIT) {
            self.strands
                .retain(|_, it| Arc::strong_count(it) > 1 || lock(it).held().next().is_some());
            self.limit = 2 * self.strands.len();
        }
        let strand = self.strands.entry(id).or_insert_with(|| {
            let task = |name| Task::resume(FxBuildHasher.hash_one(id), name);
            Arc::new(Mutex::new(Strand::new(Who::new("tokio", id, None), task)))
        });
        strand.clone()
    }
}

/// A frame's record of the tasks that run in it.
#[derive(Default)]
pub(super) struct Host {
    /// The task that the frame's own strand is part of.
    resident: Option<Id>,
    latest: Option<(Id, SharedStrand)>,
}

impl Host {
    pub fn move_in(&mut self) {
        self.resident = try_id();
    }

    #[inline]
    pub fn has_visitor(&self) -> bool {
        try_id().is_some_and(|id| Some(id) != self.resident)
    }

    pub fn visitor(&mut self, session: &Session) -> Option<&SharedStrand> {
        let id = try_id().filter(|&id| Some(id) != self.resident)?;
        self.latest.take_if(|latest| latest.0 != id);
        Some(&self.latest.get_or_insert_with(|| (id, session.tasks().strand(id))).1)
    }

    pub fn dismiss(&mut self) {
        self.latest = None;
    }
}

/// As a [`Hold`](super::Hold), but it knows its strand, and so may be dropped anywhere.
pub struct TaskHold {
    key: Key,
    owner: Option<(SharedStrand, Option<(Session, Who)>)>,
}

impl TaskHold {
    /// Enters a lock that has just been taken.
    pub(crate) fn new(tag: &Tag, mode: Mode, site: Site, tried: bool) -> Self {
        Self::enter(Key::new(tag.id(), mode), site, tried)
    }

    fn enter(key: Key, site: Site, tried: bool) -> Self {
        let this = Self { key, owner: frame::with(|frame| (frame.share(), frame.audience())) };
        this.owner.iter().for_each(|(strand, _)| lock(strand).push(key, site));
        this.report(Event::Acquire { lock: key.lock(), mode: key.mode(), tried }, site);
        this
    }

    /// Turns a writer into a reader.
    pub(crate) fn downgrade(self, site: Site) -> Self {
        let key = Key::new(self.key.lock(), Mode::Read);
        drop(self);
        Self::enter(key, site, true)
    }

    fn report(&self, event: Event, site: Site) {
        if let Some((_, Some((session, who)))) = &self.owner {
            frame::deliver(session, who, event, site);
        }
    }
}

impl Drop for TaskHold {
    fn drop(&mut self) {
        let site = self.owner.as_ref().and_then(|(strand, _)| lock(strand).remove(self.key));
        if let Some(site) = site {
            self.report(Event::Release(self.key.lock(), self.key.mode()), site);
        }
    }
}
