//! The lemmas on offer, filtered by length and by volume, as in HordeSat and Mallob.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::cnf::{Clauses, Lit};

/// No longer lemma is kept.
pub const LONGEST: usize = 60;
/// The literals that are kept of the lemmas of each length. The oldest go first.
const SHELF: usize = 1 << 17;

/// Who made a lemma, so that it is not given back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Solver(u32),
    Process(u32),
    Checkpoint,
    /// The reader who is given everything.
    Nobody,
}

/// How much a reader wants.
#[derive(Clone, Copy, Default)]
pub struct Ration {
    /// The length of a lemma.
    pub longest: usize,
    /// Their literals in all. Units are free.
    pub literals: usize,
}

/// What one reader has been offered: so many lemmas of each length.
pub struct Cursor {
    pub reader: Author,
    seen: [usize; LONGEST],
}

impl Cursor {
    pub fn new(reader: Author) -> Self {
        Self { reader, seen: [0; LONGEST] }
    }
}

/// Lemmas of one length.
#[derive(Default)]
struct Shelf {
    lemmas: VecDeque<(Author, Box<[Lit]>)>,
    /// Those that have gone included.
    count: usize,
}

/// Clauses that follow from the formula.
pub struct Pool {
    shelves: [Shelf; LONGEST],
    /// Of what is on the shelves. A collision only loses a lemma.
    hashes: FxHashSet<u64>,
}

impl Default for Pool {
    fn default() -> Self {
        Self { shelves: std::array::from_fn(|_| Shelf::default()), hashes: FxHashSet::default() }
    }
}

impl Pool {
    pub fn add(&mut self, author: Author, lemma: &[Lit]) {
        let Some(shelf) = self.shelves.get_mut(lemma.len().wrapping_sub(1)) else { return };
        let mut lemma = Box::<[Lit]>::from(lemma);
        lemma.sort_unstable();
        if self.hashes.insert(FxBuildHasher.hash_one(&lemma)) {
            if lemma.len() > 1 && shelf.lemmas.len() * lemma.len() >= SHELF {
                let oldest = shelf.lemmas.pop_front();
                oldest.map(|(_, it)| self.hashes.remove(&FxBuildHasher.hash_one(&it)));
            }
            shelf.lemmas.push_back((author, lemma));
            shelf.count += 1;
        }
    }

    pub fn add_all(&mut self, author: Author, lemmas: &Clauses) {
        lemmas.iter().for_each(|lemma| self.add(author, lemma));
    }

    /// The shortest, and among those the newest, of all.
    pub fn best(&self, ration: Ration) -> Clauses {
        self.take(&mut Cursor::new(Author::Nobody), ration)
    }

    /// The shortest, and among those the newest, of what others have added since the last time.
    pub fn take(&self, cursor: &mut Cursor, Ration { longest, mut literals }: Ration) -> Clauses {
        let mut taken = Clauses::default();
        for (length, (shelf, seen)) in (1..=longest).zip(self.shelves.iter().zip(&mut cursor.seen))
        {
            let new = shelf.lemmas.iter().rev().take(shelf.count - *seen);
            let most = if length == 1 { usize::MAX } else { literals / length };
            let mut count = 0;
            for (_, lemma) in new.filter(|it| it.0 != cursor.reader).take(most) {
                taken.push(lemma.iter().copied());
                count += 1;
            }
            literals -= if length == 1 { 0 } else { count * length };
            *seen = shelf.count;
        }
        taken
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_gets_the_shortest_lemmas_of_others_once() {
        let (mut pool, mut cursor) = (Pool::default(), Cursor::new(Author::Solver(0)));
        pool.add(Author::Solver(0), &[8, 9]);
        pool.add_all(
            Author::Solver(1),
            &Clauses(vec![1, 2, 3, 0, 2, 3, 4, 0, 5, 4, 0, 4, 5, 0, -6, 0]),
        );
        let ration = Ration { longest: 3, literals: 7 };
        assert_eq!(pool.take(&mut cursor, ration).0, [-6, 0, 4, 5, 0, 2, 3, 4, 0]);
        assert_eq!(pool.take(&mut cursor, ration), Clauses::default());
    }
}
