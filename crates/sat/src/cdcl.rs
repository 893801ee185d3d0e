//! One CaDiCaL, wired to a board.
//!
//! What it learns follows from the formula: its simplifications only add implied clauses and remove
//! others, and it puts back those of an eliminated variable that a unit or a path mentions. Bounded
//! variable addition, which would make variables that others do not have, is off.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use cadical_sys::{CaDiCal, FixedAssignmentListener, Learner, Status, Terminator};

use crate::board::Board;
use crate::cnf::{Answer, Cnf, Lit, variable};
use crate::inlet::{self, Removed};
use crate::lemmas::{Author, Cursor, Ration};

pub type Options<'a> = &'a [(&'a str, i32)];

/// The conflicts between two imports, at least.
const IMPORT_EVERY: i64 = 500;

/// A solver's part in the exchange of lemmas.
#[derive(Clone, Copy, Default)]
pub struct Trade {
    /// The length of the longest lemma that it offers.
    pub exports: usize,
    /// The length of the longest that it takes.
    pub imports: usize,
    /// What it takes at first, when it has none of its own.
    pub dowry: Ration,
}

/// What CaDiCaL calls back.
struct Hooks {
    board: Arc<Board>,
    author: Author,
    /// The length of the longest lemma to offer.
    longest: usize,
    lemma: Vec<Lit>,
    /// Counted and not yet reported.
    conflicts: u64,
    /// How often each variable has been in a lemma lately. Empty if nobody asks.
    activity: Vec<f32>,
    /// Of the plan under which this call began.
    edition: u64,
}

impl Terminator for Hooks {
    fn terminated(&mut self) -> bool {
        self.board.is_over() || self.board.edition() != self.edition
    }
}

impl Hooks {
    fn report(&mut self) {
        self.board.conflicts.fetch_add(std::mem::take(&mut self.conflicts), Relaxed);
    }
}

impl Learner for Hooks {
    fn learning(&mut self, size: i32) -> bool {
        self.conflicts += 1;
        if self.conflicts >= 64 {
            self.report();
        }
        size as usize <= self.longest || !self.activity.is_empty()
    }

    fn learn(&mut self, lit: Lit) {
        if lit != 0 {
            return self.lemma.push(lit);
        }
        if self.lemma.len() <= self.longest {
            self.board.lock().pool.add(self.author, &self.lemma);
        }
        let bump = 1.0 / self.lemma.len() as f32;
        for lit in self.lemma.drain(..) {
            self.activity.get_mut(variable(lit)).into_iter().for_each(|it| *it += bump);
        }
    }
}

/// Most units come from probing and sweeping, which tell no learner.
impl FixedAssignmentListener for Hooks {
    fn notify_fixed_assignment(&mut self, lit: Lit) {
        self.board.lock().pool.add(self.author, &[lit]);
    }
}

pub struct Cdcl<'a> {
    pub cadical: CaDiCal,
    cnf: &'a Cnf,
    board: &'a Board,
    hooks: Rc<RefCell<Hooks>>,
    cursor: Cursor,
    trade: Trade,
    /// Its conflicts at the last import.
    imported_at: Option<i64>,
    /// Whether it has every clause.
    is_loaded: bool,
}

impl<'a> Cdcl<'a> {
    /// It tells its own lemmas from others' by its `id`.
    pub fn new(
        cnf: &'a Cnf,
        board: &'a Arc<Board>,
        id: u32,
        options: Options,
        trade: Trade,
    ) -> Self {
        let mut cadical = CaDiCal::new();
        for &(name, value) in [("factor", 0)].iter().chain(options) {
            assert!(cadical.set(name, value), "CaDiCaL has no option {name}");
        }
        let author = Author::Solver(id);
        let hooks = Rc::new(RefCell::new(Hooks {
            board: board.clone(),
            author,
            longest: trade.exports,
            lemma: Vec::new(),
            conflicts: 0,
            activity: Vec::new(),
            edition: 0,
        }));
        Self {
            cadical,
            cnf,
            board,
            hooks,
            cursor: Cursor::new(author),
            trade,
            imported_at: None,
            is_loaded: false,
        }
    }

    /// Gives CaDiCaL the formula, at its first use, unless the search ends meanwhile.
    fn load(&mut self) -> bool {
        if !self.is_loaded && !self.board.is_over() {
            self.cadical.resize(self.cnf.variables() as Lit);
            for clause in self.cnf.clauses() {
                if self.board.is_over() {
                    return false;
                }
                clause.iter().chain(&[0]).for_each(|&lit| self.cadical.add(lit));
            }
            self.cadical.connect_terminator(self.hooks.clone());
            self.cadical.connect_learner(self.hooks.clone());
            if self.trade.exports > 0 {
                self.cadical.connect_fixed_listener(self.hooks.clone());
            }
            self.is_loaded = true;
        }
        self.is_loaded
    }

    /// Offers its equivalences, and takes in a literal of others' lemmas for each conflict of its own.
    fn import(&mut self) {
        let now = self.conflicts();
        let ration = match self.imported_at {
            None => self.trade.dowry,
            Some(then) if now < then + IMPORT_EVERY => return,
            Some(then) => Ration { longest: self.trade.imports, literals: (now - then) as usize },
        };
        self.imported_at = Some(now);
        let removed = Removed::by(&self.cadical, self.cnf.variables());
        let mut state = self.board.lock();
        state.pool.add_all(self.cursor.reader, &removed.equivalences);
        let lemmas = state.pool.take(&mut self.cursor, ration);
        drop(state);
        let count = inlet::add(&mut self.cadical, &lemmas, &removed);
        self.board.lock().imported += count;
    }

    /// Searches under `path` for at most so many `conflicts`, and tells the board what it finds. Returns
    /// whether that is anything.
    pub fn solve(&mut self, path: &[Lit], conflicts: Option<i32>) -> bool {
        self.hooks.borrow_mut().edition = self.board.edition();
        if !self.load() {
            return false;
        }
        self.import();
        self.cadical.limit("conflicts", conflicts.unwrap_or(-1));
        path.iter().for_each(|&lit| self.cadical.assume(lit));
        let status = self.cadical.solve();
        self.hooks.borrow_mut().report();
        match status {
            Status::UNKNOWN => return false,
            Status::SATISFIABLE => {
                let model = (1..=self.cnf.variables() as Lit).map(|it| self.cadical.val(it) > 0);
                self.board.conclude(Answer::Satisfiable(model.collect()));
            }
            Status::UNSATISFIABLE => {
                let core: Vec<_> =
                    path.iter().copied().filter(|&it| self.cadical.failed(it)).collect();
                let lemma: Vec<_> = core.iter().map(|lit| -lit).collect();
                self.board.lock().pool.add(self.cursor.reader, &lemma);
                self.board.refute(&core);
            }
        }
        true
    }

    pub fn conflicts(&self) -> i64 {
        self.cadical.get_statistic_value("conflicts")
    }

    /// Adds to each variable's score how often it has been in a lemma since the last time.
    pub fn drain_activity(&mut self, scores: &mut [f32]) {
        let activity = &mut self.hooks.borrow_mut().activity;
        activity.resize(scores.len(), 0.0);
        scores.iter_mut().zip(activity).for_each(|(score, it)| *score += std::mem::take(it));
    }
}
