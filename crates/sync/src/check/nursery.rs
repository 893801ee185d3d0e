//! Gives the number of a short-lived lock to the next one that is taken in the same way.
//!
//! A lock that was taken once, with nothing taken inside it, has left a single request in the
//! graph. If the same strand then takes a new lock at the same site with the same locks held, that
//! request is the very one that it would add. So the graph need hear of neither lock's birth or
//! death.

use everyrun_locks::order::LockId;

use super::strand::Key;
use crate::session::Site;

const MOST_SITES: usize = 8;

struct Young {
    key: Key,
    site: Site,
    /// Whether its lock has been dropped.
    vacant: bool,
}

#[derive(Default)]
pub(super) struct Nursery(Vec<Young>);

impl Nursery {
    /// Offers `claim` a vacant key that was first used at `site`. It is taken if that succeeds.
    #[inline]
    pub fn reuse<R>(&mut self, site: Site, claim: impl FnOnce(Key) -> Option<R>) -> Option<R> {
        let young = self.0.iter_mut().find(|it| it.vacant && std::ptr::eq(it.site, site))?;
        claim(young.key).inspect(|_| young.vacant = false)
    }

    /// Says whether it keeps the number of a dropped lock that was taken only once.
    #[inline]
    pub fn vacate(&mut self, lock: LockId) -> bool {
        self.0.iter_mut().find(|it| it.key.lock() == lock).map(|it| it.vacant = true).is_some()
    }

    /// Notes the first request for a lock. Gives any vacant number that had to make room.
    pub fn admit(&mut self, key: Key, site: Site) -> Option<LockId> {
        let same = self.0.iter().position(|it| std::ptr::eq(it.site, site));
        let evicted =
            same.or((self.0.len() == MOST_SITES).then_some(0)).map(|at| self.0.remove(at));
        self.0.push(Young { key, site, vacant: false });
        evicted.filter(|it| it.vacant).map(|it| it.key.lock())
    }

    /// Notes that a request was made with `lock` held, so that its number must die with it.
    pub fn expel(&mut self, lock: LockId) {
        self.0.retain(|it| it.key.lock() != lock);
    }

    /// Empties it, and gives the vacant numbers.
    pub fn drain(&mut self) -> impl Iterator<Item = LockId> {
        self.0.drain(..).filter(|it| it.vacant).map(|it| it.key.lock())
    }
}
