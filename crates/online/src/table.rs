//! A state for each binding of some variables, indexed by value.
//!
//! A binding with no row has the default state. Mostly that is all there is to it. But a formula can
//! single out infinitely many bindings, as `not close(f) since boot` does. A column is then *wild*:
//! it lists its *keys*, and an empty cell stands for all other values, much as DejaVu keeps one code
//! for the values not yet seen. A value becomes a key by copying the rows with the empty cell.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use everyrun_core::stream::Value;
use hashbrown::DefaultHashBuilder;
use indexmap::IndexSet;
use smallvec::SmallVec;

use crate::Time;
use crate::index::{Cells, Columns, Index, RowId};
use crate::pattern::{Cell, Slot, Slots, Tuple, members};

pub trait State: Clone + Default + PartialEq {
    /// When time alone may next change it.
    fn alarm(&self) -> Option<Time>;
    /// Roughly how many things it holds. A row with none is dropped.
    fn weight(&self) -> usize;
}

/// Why a row is to be looked at in this step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Status {
    is_scheduled: bool,
    /// The step may matter to it.
    pub is_concerned: bool,
    /// Something may start there.
    pub is_opened: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Row<S> {
    state: S,
    status: Status,
}

/// Some of the values in a column.
#[derive(Clone, Copy, Debug)]
pub enum Cursor {
    Keys { column: usize },
    Rows { column: usize, index: usize, first: RowId },
}

#[derive(Clone, Debug)]
pub struct Table<S> {
    pub slots: Slots,
    cells: Cells,
    rows: Vec<Option<Row<S>>>,
    vacant: Vec<RowId>,
    /// On all the columns.
    primary: Index,
    /// On fewer, each made when it is first wanted.
    secondary: RefCell<Vec<Index>>,
    /// By column, if it is wild.
    keys: Vec<Option<IndexSet<Value, DefaultHashBuilder>>>,
    is_wild: bool,
    wild_rows: usize,
    /// How many keys there may be before needless ones are looked for.
    key_allowance: usize,
    agenda: Vec<RowId>,
    /// Those that no longer apply stay until they ring or crowd the rest, as finding them is slow.
    alarms: BinaryHeap<Reverse<(Time, RowId)>>,
    weight: usize,
    limit: usize,
}

type Probe<'a> = SmallVec<[&'a Cell; 4]>;

impl<S: State> Table<S> {
    /// It stops growing at about `limit`, and is then [full](Self::weight) and no longer right.
    pub fn new(slots: Slots, limit: usize) -> Self {
        let width = slots.count_ones() as usize;
        Self {
            slots,
            cells: Cells::new(width),
            rows: Vec::new(),
            vacant: Vec::new(),
            primary: Index::new(Columns::MAX.unbounded_shr(Columns::BITS - width as u32), true),
            secondary: RefCell::default(),
            keys: vec![None; width],
            is_wild: false,
            wild_rows: 0,
            key_allowance: 0,
            agenda: Vec::new(),
            alarms: BinaryHeap::new(),
            weight: 0,
            limit,
        }
    }

    /// How many things it holds; or more than its limit, if it has been full.
    #[inline]
    pub fn weight(&self) -> usize {
        if self.rows.len() > self.limit {
            self.rows.len()
        } else {
            self.weight + self.key_allowance / 2
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rows.len() == self.vacant.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[Cell], &S)> {
        self.live().map(|id| (self.cells.of(id), &self.row(id).state))
    }

    fn live(&self) -> impl Iterator<Item = RowId> {
        (0..).zip(&self.rows).filter(|it| it.1.is_some()).map(|it| it.0)
    }

    #[inline]
    fn row(&self, id: RowId) -> &Row<S> {
        self.rows[id as usize].as_ref().expect("the row is live")
    }

    /// The cell that stands for `cell` in this column.
    #[inline]
    fn canonical<'a>(&self, column: usize, cell: &'a Cell) -> &'a Cell {
        match (&self.keys[column], cell) {
            (Some(keys), Some(value)) if !keys.contains(value) => &None,
            _ => cell,
        }
    }

    /// The state for the values in `env`. `note` is told, for fresh variables, which values might
    /// have given another.
    #[inline]
    pub fn look_up(&self, env: &[Cell], mut note: impl FnMut(Slot, Cursor)) -> Option<&S> {
        let (mut probe, mut given, mut missing) = (Probe::new(), 0, None);
        for (column, slot) in members(self.slots).enumerate() {
            probe.push(self.canonical(column, &env[slot]));
            match env[slot] {
                Some(_) => given |= 1 << column,
                None if self.keys[column].is_none() => missing = missing.or(Some((column, slot))),
                None => {}
            }
        }
        if let Some((column, slot)) = missing {
            let (index, first) = self.first_with(given, &probe);
            note(slot, Cursor::Rows { column, index, first: first? });
            return None;
        }
        if self.is_wild {
            let fresh = members(self.slots).enumerate().filter(|it| env[it.1].is_none());
            fresh.for_each(|(column, slot)| note(slot, Cursor::Keys { column }));
        }
        self.primary.first(&self.cells, |column| probe[column]).map(|id| &self.row(id).state)
    }

    pub fn values(&self, cursor: Cursor) -> impl Iterator<Item = &Value> {
        let (keys, rows) = match cursor {
            Cursor::Keys { column } => (self.keys[column].as_ref(), None),
            Cursor::Rows { column, index, first } => (
                None,
                Some(self.chain(index, Some(first)).flat_map(move |id| &self.cells.of(id)[column])),
            ),
        };
        keys.into_iter().flatten().chain(rows.into_iter().flatten())
    }

    /// The secondary index on these columns, and its first row that agrees with `probe` there.
    fn first_with(&self, columns: Columns, probe: &[&Cell]) -> (usize, Option<RowId>) {
        let mut indexes = self.secondary.borrow_mut();
        let at = indexes.iter().position(|it| it.columns == columns).unwrap_or_else(|| {
            let mut index = Index::new(columns, false);
            self.live().for_each(|id| index.insert(&self.cells, id));
            indexes.push(index);
            indexes.len() - 1
        });
        (at, indexes[at].first(&self.cells, |column| probe[column]))
    }

    fn chain(&self, index: usize, first: Option<RowId>) -> impl Iterator<Item = RowId> {
        std::iter::successors(first, move |&id| self.secondary.borrow()[index].after(id))
    }

    fn rows_with(&self, columns: Columns, probe: &[&Cell]) -> SmallVec<[RowId; 4]> {
        if columns == self.primary.columns {
            return self.primary.first(&self.cells, |column| probe[column]).into_iter().collect();
        }
        let (index, first) = self.first_with(columns, probe);
        self.chain(index, first).collect()
    }

    fn slice(&self, column: usize, cell: &Cell) -> SmallVec<[RowId; 4]> {
        self.rows_with(1 << column, &vec![cell; column + 1])
    }

    #[inline]
    fn schedule(&mut self, id: RowId) -> &mut Status {
        let status = &mut self.rows[id as usize].as_mut().expect("the row is live").status;
        if !std::mem::replace(&mut status.is_scheduled, true) {
            self.agenda.push(id);
        }
        status
    }

    /// Schedules the rows that have the values in `pattern`, where an empty cell admits any.
    #[inline]
    pub fn concern(&mut self, pattern: &[Cell]) {
        if self.is_wild || pattern.iter().any(Option::is_none) {
            self.concern_many(pattern);
        } else if let Some(id) = self.primary.first(&self.cells, |column| &pattern[column]) {
            self.schedule(id).is_concerned = true;
        }
    }

    fn concern_many(&mut self, pattern: &[Cell]) {
        let probe: Probe =
            pattern.iter().enumerate().map(|(column, it)| self.canonical(column, it)).collect();
        let given = pattern.iter().rev().fold(0, |all, it| all << 1 | Columns::from(it.is_some()));
        for id in self.rows_with(given, &probe) {
            self.schedule(id).is_concerned = true;
        }
    }

    /// Schedules the rows whose alarm is due.
    #[inline]
    pub fn ring(&mut self, now: Time) {
        while let Some(&Reverse((time, id))) = self.alarms.peek().filter(|it| it.0.0 <= now) {
            self.alarms.pop();
            if self.rows[id as usize].as_ref().is_some_and(|it| it.state.alarm() == Some(time)) {
                self.schedule(id);
            }
        }
    }

    /// Makes and schedules the rows that have the values in `pattern`, where an empty cell admits any.
    #[inline]
    pub fn open(&mut self, pattern: &[Cell]) {
        if !self.is_wild && pattern.iter().all(Option::is_some) {
            return self.open_row(pattern);
        }
        for (column, cell) in pattern.iter().enumerate() {
            match cell {
                Some(value) => self.add_key(column, value),
                None if self.keys[column].is_some() => {}
                None => {
                    let keys =
                        self.live().filter_map(|id| self.cells.of(id)[column].clone()).collect();
                    (self.keys[column], self.is_wild) = (Some(keys), true);
                }
            }
        }
        self.open_from(0, &mut Tuple::from(pattern));
    }

    fn open_from(&mut self, start: usize, tuple: &mut [Cell]) {
        let Some(column) = (start..tuple.len()).find(|&it| tuple[it].is_none()) else {
            return self.open_row(tuple);
        };
        let count = self.keys[column].as_ref().map_or(0, IndexSet::len);
        for at in 0..=count {
            if self.rows.len() <= self.limit {
                tuple[column] = self.keys[column].as_ref().and_then(|it| it.get_index(at).cloned());
                self.open_from(column + 1, tuple);
            }
        }
    }

    #[inline]
    fn open_row(&mut self, tuple: &[Cell]) {
        let known = self.primary.first(&self.cells, |column| &tuple[column]);
        let id = known.unwrap_or_else(|| self.insert(tuple, Row::default()));
        self.schedule(id).is_opened = true;
    }

    /// Singles out a value in a column, if that is wild.
    pub fn add_key(&mut self, column: usize, value: &Value) {
        if self.rows.len() <= self.limit
            && self.keys[column].as_mut().is_some_and(|it| it.insert(value.clone()))
        {
            for id in self.slice(column, &None) {
                let mut tuple = Tuple::from(self.cells.of(id));
                tuple[column] = Some(value.clone());
                self.insert(&tuple, self.row(id).clone());
            }
        }
    }

    #[inline]
    fn insert(&mut self, tuple: &[Cell], row: Row<S>) -> RowId {
        let id = self.vacant.pop().unwrap_or_else(|| {
            self.rows.push(None);
            self.rows.len() as RowId - 1
        });
        self.cells.set(id, tuple);
        self.primary.insert(&self.cells, id);
        self.secondary.get_mut().iter_mut().for_each(|it| it.insert(&self.cells, id));
        self.wild_rows += usize::from(tuple.iter().any(Option::is_none));
        self.weight += row.state.weight();
        self.agenda.extend(row.status.is_scheduled.then_some(id));
        self.alarms.extend(row.state.alarm().map(|it| Reverse((it, id))));
        self.rows[id as usize] = Some(row);
        id
    }

    /// The row must not be on the agenda.
    fn remove(&mut self, id: RowId) {
        let state = self.rows[id as usize].take().expect("the row is live").state;
        self.weight -= state.weight();
        self.primary.remove(&self.cells, id);
        self.secondary.get_mut().iter_mut().for_each(|it| it.remove(&self.cells, id));
        self.wild_rows -= usize::from(self.cells.of(id).iter().any(Option::is_none));
        self.cells.clear(id);
        self.vacant.push(id);
    }

    #[inline]
    pub fn has_agenda(&self) -> bool {
        !self.agenda.is_empty()
    }

    /// The first scheduled row with an empty cell, from the place `at` on the agenda, which moves on.
    #[inline]
    pub fn next_wild(&self, at: &mut usize) -> Option<(&[Cell], &S, Status)> {
        let is_wild = |&id: &RowId| self.cells.of(id).iter().any(Option::is_none);
        *at += self.agenda.get(*at..).filter(|_| self.is_wild)?.iter().position(is_wild)? + 1;
        let id = self.agenda[*at - 1];
        Some((self.cells.of(id), &self.row(id).state, self.row(id).status))
    }

    /// Calls `change` on each scheduled row. It says whether the row is to stay scheduled.
    #[inline]
    pub fn work(&mut self, mut change: impl FnMut(&[Cell], &mut S, Status) -> bool) {
        let mut agenda = std::mem::take(&mut self.agenda);
        agenda.retain(|&id| {
            let Row { state, status } = self.rows[id as usize].as_mut().expect("the row is live");
            let (alarm, weight) = (state.alarm(), state.weight());
            let is_scheduled = change(self.cells.of(id), state, *status) && state.weight() > 0;
            *status = Status { is_scheduled, ..Status::default() };
            self.weight = self.weight - weight + state.weight();
            if alarm != state.alarm() {
                self.alarms.extend(state.alarm().map(|it| Reverse((it, id))));
            }
            if state.weight() == 0 {
                self.remove(id);
            }
            is_scheduled
        });
        self.agenda = agenda;
        if self.alarms.len() > 3 * self.rows.len() + 64 {
            self.alarms = self
                .live()
                .filter_map(|id| Some(Reverse((self.row(id).state.alarm()?, id))))
                .collect();
        }
        if self.is_wild {
            self.drop_needless_keys();
        }
    }

    /// A key is needless if its rows are just like those with the empty cell. Looking for such keys
    /// whenever their number has doubled costs no more than making them did.
    fn drop_needless_keys(&mut self) {
        if self.wild_rows == 0 {
            self.keys.fill(None);
            (self.is_wild, self.key_allowance) = (false, 0);
        }
        let count = |this: &Self| this.keys.iter().flatten().map(IndexSet::len).sum::<usize>();
        if count(self) <= self.key_allowance {
            return;
        }
        for column in 0..self.keys.len() {
            let Some(mut keys) = self.keys[column].take() else { continue };
            let others = self.slice(column, &None).len();
            keys.retain(|key| {
                let own = self.slice(column, &Some(key.clone()));
                let is_like_others = |&id: &RowId| {
                    let cell = |at| if at == column { &None } else { &self.cells.of(id)[at] };
                    self.primary
                        .first(&self.cells, cell)
                        .is_some_and(|it| self.row(it) == self.row(id))
                };
                let is_needless = own.len() == others && own.iter().all(is_like_others);
                own.into_iter().filter(|_| is_needless).for_each(|id| self.remove(id));
                !is_needless
            });
            self.keys[column] = Some(keys);
        }
        self.agenda.retain(|&id| self.rows[id as usize].is_some());
        self.key_allowance = 2 * count(self);
    }
}
