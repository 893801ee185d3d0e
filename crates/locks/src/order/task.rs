//! The order that forks and joins put on tasks, as vector clocks over chains.
//!
//! A *chain* is a sequence of tasks, each joined before the next is forked. The chains of joined
//! tasks go to later ones, and a clock forgets a chain once no task or stamp is on it. So clocks do
//! not grow with the tasks that have come and gone. They are persistent maps: a fork copies nothing.

use std::collections::VecDeque;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use rpds::RedBlackTreeMapSync;

/// By chain: the latest time that is known to be over, and whether the chain still matters.
type Clock = RedBlackTreeMapSync<u64, (u64, Weak<()>)>;

/// Greater than any number given before. Times and chains are both drawn from it.
fn fresh() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

/// A *segment* of a chain: the stretch from one fork or join to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Epoch {
    pub chain: u64,
    pub time: u64,
}

impl Epoch {
    fn is_in(self, clock: &Clock) -> bool {
        clock.get(&self.chain).is_some_and(|&(time, _)| time >= self.time)
    }
}

#[derive(Debug)]
struct Chain {
    /// Its latest segment.
    epoch: Epoch,
    /// Lives as long as the chain can go on.
    open: Arc<()>,
    /// Lives as long as that, and as long as its stamps.
    matters: Arc<()>,
}

impl Chain {
    fn new(chain: u64) -> Self {
        Self { epoch: Epoch { chain, time: 0 }, open: Arc::new(()), matters: Arc::new(()) }
    }

    fn note_in(&self, clock: &mut Clock) {
        clock.insert_mut(self.epoch.chain, (self.epoch.time, Arc::downgrade(&self.matters)));
    }
}

/// The chains that a task has joined, oldest first, for it and its descendants to use again.
#[derive(Debug)]
struct Spare {
    chains: Mutex<VecDeque<Chain>>,
    parent: Weak<Self>,
}

impl Spare {
    fn chains(&self) -> MutexGuard<'_, VecDeque<Chain>> {
        self.chains.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A thread, or an asynchronous task. It changes only when it forks or joins.
#[derive(Debug)]
pub struct Task {
    name: Arc<str>,
    chain: Chain,
    past: Clock,
    /// The parent's segment that ended with the fork. `past` is that, its past, and `learned`.
    origin: Option<Epoch>,
    learned: Clock,
    /// The size of `past` beyond which it is pruned.
    limit: usize,
    spare: Arc<Spare>,
}

impl Task {
    /// One that is ordered with no other.
    pub fn new(name: impl Into<Arc<str>>) -> Self {
        Self::on(Chain::new(fresh()), name.into(), Weak::new())
    }

    /// The continuation of any earlier task with this `key`, for callers that cannot tell when a
    /// task ends and so cannot keep it. What that task had joined is forgotten.
    pub fn resume(key: u64, name: impl Into<Arc<str>>) -> Self {
        Self::on(Chain::new(key | 1 << 63), name.into(), Weak::new())
    }

    fn on(mut chain: Chain, name: Arc<str>, parent: Weak<Spare>) -> Self {
        chain.epoch.time = fresh();
        let (past, learned) = (Clock::new_sync(), Clock::new_sync());
        let spare = Arc::new(Spare { chains: Mutex::default(), parent });
        Self { name, chain, past, origin: None, learned, limit: 0, spare }
    }

    /// What reports call it.
    pub fn name(&self) -> &Arc<str> {
        &self.name
    }

    /// Starts a task that comes after all that this one has done.
    pub fn fork(&mut self, name: impl Into<Arc<str>>) -> Self {
        let mut pools = std::iter::successors(Some(self.spare.clone()), |it| it.parent.upgrade());
        let spare = pools.find_map(|it| it.chains().pop_front_if(|it| self.knows(it.epoch)));
        let chain = spare.unwrap_or_else(|| Chain::new(fresh()));
        let (origin, mut past) = (Some(self.epoch()), self.past.clone());
        self.chain.note_in(&mut past);
        self.advance();
        let child = Self::on(chain, name.into(), Arc::downgrade(&self.spare));
        Self { past, origin, limit: self.limit, ..child }
    }

    /// Puts all that this task does from now on after all that `ended` did.
    pub fn join(&mut self, ended: Self) {
        let inherited = ended.origin.is_some_and(|origin| self.knows(origin));
        let mut news = if inherited { ended.learned } else { ended.past };
        ended.chain.note_in(&mut news);
        for (&chain, entry) in &news {
            if !self.knows(Epoch { chain, time: entry.0 }) {
                self.past.insert_mut(chain, entry.clone());
                self.learned.insert_mut(chain, entry.clone());
            }
        }
        let chains = std::mem::take(&mut *ended.spare.chains());
        self.spare.chains().extend(chains.into_iter().chain([ended.chain]));
        self.advance();
    }

    /// Begins a segment.
    fn advance(&mut self) {
        self.chain.epoch.time = fresh();
        if self.past.size() > self.limit {
            for (chain, _) in self.past.clone().iter().filter(|it| it.1.1.strong_count() == 0) {
                self.past.remove_mut(chain);
                self.learned.remove_mut(chain);
            }
            self.limit = 2 * self.past.size();
        }
    }

    fn knows(&self, epoch: Epoch) -> bool {
        epoch.chain == self.epoch().chain || epoch.is_in(&self.past)
    }

    pub(super) fn epoch(&self) -> Epoch {
        self.chain.epoch
    }

    pub(super) fn stamp(&self) -> Stamp {
        let Chain { epoch, open, matters } = &self.chain;
        let (open, _matters) = (Arc::downgrade(open), matters.clone());
        Stamp { epoch: *epoch, since: epoch.time, past: self.past.clone(), open, _matters }
    }
}

/// When something happened: in one segment, or somewhere in a span of them.
#[derive(Clone, Debug)]
pub(super) struct Stamp {
    /// The last segment.
    pub epoch: Epoch,
    /// The time of the first segment, and what came before that.
    since: u64,
    past: Clock,
    open: Weak<()>,
    _matters: Arc<()>,
}

impl Stamp {
    /// The chain of [`Self::anytime`], which no task has and no clock knows.
    pub const NOBODY: u64 = 0;

    /// Stands for any number of tasks, and is concurrent with everything, even itself.
    pub fn anytime() -> Self {
        let epoch = Epoch { chain: Self::NOBODY, time: 0 };
        Self { epoch, since: 0, past: Clock::new_sync(), open: Weak::new(), _matters: Arc::new(()) }
    }

    pub fn is_concurrent(&self, other: &Self) -> bool {
        let (a, b) = (self.epoch, other.epoch);
        (a.chain != b.chain || a.chain == Self::NOBODY)
            && !a.is_in(&other.past)
            && !b.is_in(&self.past)
    }

    /// Whether its task has ended and can no longer be joined.
    pub fn is_orphan(&self) -> bool {
        self.open.strong_count() == 0
    }

    /// Makes it concurrent with all that `earlier` is, which is on its chain and ends no later.
    pub fn cover(&mut self, earlier: Self) {
        if earlier.since < self.since {
            (self.since, self.past) = (earlier.since, earlier.past);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_is_no_wider_than_the_tasks_that_ran_at_once() {
        let mut main = Task::new("main");
        for _ in 0..1000 {
            let mut wave: Vec<_> = (0..3).map(|_| main.fork("worker")).collect();
            let helper = wave[2].fork("helper");
            wave[1].join(helper);
            wave.into_iter().for_each(|worker| main.join(worker));
        }
        assert_eq!(main.past.size(), 4);
    }

    #[test]
    fn a_clock_forgets_the_tasks_that_can_no_longer_matter() {
        let mut task = Task::new("first");
        for _ in 0..1000 {
            let joined = task.fork("joined");
            task.join(joined);
            task.fork("detached");
            task = task.fork("successor");
        }
        assert!(task.past.size() < 10, "{}", task.past.size());
    }
}
