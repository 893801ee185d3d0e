//! The cells of a table's rows, and hash indexes on some of their columns.

use std::hash::{BuildHasher, Hash, Hasher};

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::pattern::{Cell, members};

pub type RowId = u32;
/// A bit for each of some columns.
pub type Columns = u64;

const NONE: RowId = RowId::MAX;

/// Row after row.
#[derive(Clone, Debug)]
pub struct Cells {
    width: usize,
    all: Vec<Cell>,
}

impl Cells {
    pub fn new(width: usize) -> Self {
        Self { width, all: Vec::new() }
    }

    #[inline]
    pub fn of(&self, id: RowId) -> &[Cell] {
        &self.all[id as usize * self.width..][..self.width]
    }

    /// The row is an old one, or the first new one.
    #[inline]
    pub fn set(&mut self, id: RowId, tuple: &[Cell]) {
        match self.all.get_mut(id as usize * self.width..(id as usize + 1) * self.width) {
            Some(cells) => cells.clone_from_slice(tuple),
            None => self.all.extend_from_slice(tuple),
        }
    }

    pub fn clear(&mut self, id: RowId) {
        self.all[id as usize * self.width..][..self.width].fill(None);
    }
}

/// The rows that agree in some columns form a doubly linked list.
#[derive(Clone, Debug)]
pub struct Index {
    pub columns: Columns,
    heads: HashTable<Head>,
    /// By row: the one before and the one after. There are none if no two rows can agree.
    links: Option<Vec<[RowId; 2]>>,
    /// Seeded at random, since the values come from outside.
    hasher: DefaultHashBuilder,
}

/// It keeps its hash so that the table grows without reading any cell.
#[derive(Clone, Copy, Debug)]
struct Head {
    row: RowId,
    hash: u32,
}

/// The table looks at both the lowest and the highest bits.
#[inline]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Index {
    pub fn new(columns: Columns, is_unique: bool) -> Self {
        Self {
            columns,
            heads: HashTable::new(),
            links: (!is_unique).then(Vec::new),
            hasher: DefaultHashBuilder::default(),
        }
    }

    #[inline]
    fn hash<'a>(&self, cell: impl Fn(usize) -> &'a Cell) -> u32 {
        let mut hasher = self.hasher.build_hasher();
        members(self.columns).flat_map(cell).for_each(|value| value.hash(&mut hasher));
        hasher.finish() as u32
    }

    /// The first row that has, in each indexed column, what `cell` gives for it.
    #[inline]
    pub fn first<'a>(&self, cells: &Cells, cell: impl Fn(usize) -> &'a Cell) -> Option<RowId> {
        let hash = self.hash(&cell);
        let agrees = |it: &Head| {
            it.hash == hash && members(self.columns).all(|at| cells.of(it.row)[at] == *cell(at))
        };
        self.heads.find(spread(hash), agrees).map(|it| it.row)
    }

    pub fn after(&self, id: RowId) -> Option<RowId> {
        Some(self.links.as_ref()?[id as usize][1]).filter(|&it| it != NONE)
    }

    #[inline]
    pub fn insert(&mut self, cells: &Cells, id: RowId) {
        let cell = |at| &cells.of(id)[at];
        let head = self.links.as_ref().and_then(|_| self.first(cells, cell));
        if let Some(links) = &mut self.links {
            links.resize(links.len().max(id as usize + 1), [NONE; 2]);
            let after =
                head.map_or(NONE, |head| std::mem::replace(&mut links[head as usize][1], id));
            links[id as usize] = [head.unwrap_or(NONE), after];
            if after != NONE {
                links[after as usize][0] = id;
            }
        }
        if head.is_none() {
            let hash = self.hash(cell);
            self.heads.insert_unique(spread(hash), Head { row: id, hash }, |it| spread(it.hash));
        }
    }

    #[inline]
    pub fn remove(&mut self, cells: &Cells, id: RowId) {
        let [before, after] = self.links.as_ref().map_or([NONE; 2], |links| links[id as usize]);
        for (neighbour, side, other) in [(before, 1, after), (after, 0, before)] {
            if let Some(links) = self.links.as_mut().filter(|_| neighbour != NONE) {
                links[neighbour as usize][side] = other;
            }
        }
        if before == NONE {
            let hash = spread(self.hash(|at| &cells.of(id)[at]));
            let mut head =
                self.heads.find_entry(hash, |it| it.row == id).expect("each list has a head");
            if after == NONE { _ = head.remove() } else { head.get_mut().row = after }
        }
    }
}
