//! What the checker knows of one thread or task.
//!
//! The sequences of locks that it has held form a trie, whose nodes are *paths*. Each held lock
//! notes the path that ends with it, so one look-up at any depth says whether a request is new.
//! Paths are numbers that are never used twice, and not hashes, so no request is taken for another.

use std::sync::Arc;

use everyrun_locks::order::{Acquisition, LockId, Mode, Task};
use rustc_hash::FxHashMap;

use crate::session::{Site, Who};

/// How many edges of the trie are kept. Those of dropped locks would pile up.
const MOST_PATHS: usize = 1 << 14;
const RECENT: usize = 16;

/// A lock and a mode, in one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key(u64);

impl Key {
    #[inline]
    pub fn new(lock: LockId, mode: Mode) -> Self {
        Self(lock << 2 | mode as u64)
    }

    #[inline]
    pub fn lock(self) -> LockId {
        self.0 >> 2
    }

    #[inline]
    pub fn mode(self) -> Mode {
        [Mode::Exclusive, Mode::Read, Mode::Write][(self.0 & 3) as usize]
    }

    pub fn at(self, site: Site) -> Acquisition<Site> {
        Acquisition { lock: self.lock(), mode: self.mode(), site }
    }
}

/// Zero for no lock, the key for one, and from [`FIRST_LONG_PATH`] on for more.
type Path = u64;

const FIRST_LONG_PATH: Path = 1 << 63;

/// No lock has the number 0.
const NO_EDGE: (Path, Key, Path) = (0, Key(0), 0);

struct Held {
    key: Key,
    site: Site,
    path: Path,
}

struct Edge {
    to: Path,
    /// Whether it has been judged as a request. A `try_lock` extends a path without that.
    judged: bool,
}

pub(super) struct Strand {
    pub task: Task,
    pub who: Who,
    held: Vec<Held>,
    trie: FxHashMap<(Path, Key), Edge>,
    /// Some judged edges again, each in the one place where it can be found with a single load.
    recent: [(Path, Key, Path); RECENT],
    next_path: Path,
}

impl Strand {
    pub fn new(who: Who, task: impl FnOnce(Arc<str>) -> Task) -> Self {
        let task = task(who.name.clone());
        let (held, trie, recent) = (Vec::new(), FxHashMap::default(), [NO_EDGE; RECENT]);
        Self { task, who, held, trie, recent, next_path: FIRST_LONG_PATH }
    }

    #[inline(always)]
    fn path(&self) -> Path {
        self.held.last().map_or(0, |held| held.path)
    }

    /// Where a request leads, if it needs no judging.
    #[inline(always)]
    pub fn known(&mut self, key: Key) -> Option<Path> {
        match self.path() {
            0 if key.mode() != Mode::Write => Some(key.0),
            _ => self.judged(key),
        }
    }

    /// Where a request leads, if it has been judged.
    #[inline(always)]
    pub fn judged(&mut self, key: Key) -> Option<Path> {
        let from = self.path();
        let recent = &mut self.recent[key.lock() as usize % RECENT];
        if (recent.0, recent.1) != (from, key) {
            *recent = (from, key, self.trie.get(&(from, key)).filter(|edge| edge.judged)?.to);
        }
        Some(recent.2)
    }

    pub fn mark_judged(&mut self, key: Key) {
        self.edge(key).judged = true;
    }

    /// Has every request judged afresh, as it must be after a fork or a join, or in another session.
    pub fn forget_judgements(&mut self) {
        self.trie.clear();
        self.recent = [NO_EDGE; RECENT];
    }

    fn edge(&mut self, key: Key) -> &mut Edge {
        if self.trie.len() >= MOST_PATHS {
            self.trie.clear();
        }
        let from = self.path();
        self.trie.entry((from, key)).or_insert_with(|| {
            self.next_path += 1;
            Edge { to: if from == 0 { key.0 } else { self.next_path }, judged: false }
        })
    }

    /// Takes a lock along a path that [`Self::known`] gave.
    #[inline(always)]
    pub fn follow(&mut self, key: Key, site: Site, path: Path) {
        self.held.push(Held { key, site, path });
    }

    pub fn push(&mut self, key: Key, site: Site) {
        let path = if self.held.is_empty() { key.0 } else { self.edge(key).to };
        self.follow(key, site, path);
    }

    /// Releases `key` if it was the last to be taken.
    #[inline(always)]
    pub fn pop(&mut self, key: Key) -> bool {
        self.held.pop_if(|held| held.key == key).is_some()
    }

    /// Releases `key`, and gives the site at which it was taken.
    pub fn remove(&mut self, key: Key) -> Option<Site> {
        let at = self.held.iter().rposition(|held| held.key == key)?;
        let (above, site) = (self.held.split_off(at + 1), self.held.pop()?.site);
        above.into_iter().for_each(|held| self.push(held.key, held.site));
        Some(site)
    }

    pub fn held(&self) -> impl Iterator<Item = Acquisition<Site>> {
        self.held.iter().map(|held| held.key.at(held.site))
    }
}
