//! A search from its start to its answer, over however many runs.

use std::cell::RefCell;
use std::io::{self, Write};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use everyrun_core::{Budget, Cause, Journal};

use crate::board::{Board, Gauge, Progress, State};
use crate::cdcl::{Cdcl, Trade};
use crate::cnf::{Answer, Cnf};
use crate::lemmas::{Author, LONGEST, Ration};
use crate::paths::{self, Path};
use crate::proof::Drat;
use crate::saved::{Saved, Unreadable};
use crate::strategy::{Seat, Strategy};
use crate::{Names, solver};

/// How often the plan is revised, and machines exchange.
pub const TICK: Duration = Duration::from_millis(20);
/// The lemmas that a checkpoint keeps, and that a new worker is given.
pub const HERITAGE: Ration = Ration { longest: LONGEST, literals: 1 << 20 };

/// The open paths and the lemmas of a formula. A search that is cut short can be run again, on other
/// threads or workers, and goes on from where it was.
pub struct Search<'a> {
    pub(crate) cnf: &'a Cnf,
    /// A board borrows it for each run.
    pub(crate) state: State,
    pub(crate) steward: Steward<'a>,
}

/// Revises the plan, shows the progress and saves it, while others search.
pub(crate) struct Steward<'a> {
    strategy: Strategy,
    journal: Option<&'a dyn Journal>,
    gauge: Gauge,
    /// Of the runs before this one.
    earlier_conflicts: u64,
    next_save: Instant,
}

impl<'a> Search<'a> {
    /// A search that saves nothing.
    pub fn new(cnf: &'a Cnf) -> Self {
        let mut state = State::default();
        state.frontier.extend([Path::new()]);
        let steward = Steward {
            strategy: Strategy::default(),
            journal: None,
            gauge: Gauge::default(),
            earlier_conflicts: 0,
            next_save: Instant::now(),
        };
        Self { cnf, state, steward }
    }

    /// A search that goes on from `journal` and saves to it. The journal must be this formula's.
    pub fn resume(cnf: &'a Cnf, journal: &'a dyn Journal) -> Result<Self, Unreadable> {
        let mut search = Self::new(cnf);
        search.steward.journal = Some(journal);
        match journal.resume().map(|bytes| Saved::decode(&bytes, cnf)).transpose()? {
            Some(Saved::Open { paths, lemmas, strategy }) => {
                search.state = State { plan: strategy.plan, ..State::default() };
                search.state.frontier.extend(paths);
                search.state.pool.add_all(Author::Checkpoint, &lemmas);
                search.steward.strategy = strategy;
            }
            Some(Saved::Decided(answer)) => search.state.answer = Some(answer),
            None => {}
        }
        search.steward.show(&search.state, 0, &[]);
        Ok(search)
    }

    /// Its progress, for whoever watches.
    pub fn gauge(&self) -> Gauge {
        self.steward.gauge.clone()
    }

    /// Searches on so many threads of this process.
    pub fn on_threads(&mut self, threads: usize, budget: &Budget) -> Result<Answer, Cause> {
        let cnf = self.cnf;
        if threads == 1 && self.steward.journal.is_none() {
            // With nobody to share with and nothing to save, interruptions would only slow it.
            return self.alone(budget, |_, _| {});
        }
        let longest = self.steward.longest_lemma();
        self.run(budget, |board, steward| {
            let seats = (0..threads).map(|index| Seat { index, of: threads });
            solver::run(cnf, board, seats, longest, || steward.watch(board));
        })
    }

    /// Searches on one thread, and writes a DRAT proof to `out`, with the file's `names`.
    pub fn with_proof(
        &mut self,
        names: &Names,
        out: impl Write + 'static,
        budget: &Budget,
    ) -> io::Result<Result<Answer, Cause>> {
        assert!(
            self.steward.journal.is_none(),
            "a saved search has no proof of what it found before"
        );
        let mut proof = None;
        let result = self.alone(budget, |cdcl, board| {
            let drat =
                Rc::new(RefCell::new(Drat::new(Box::new(out), names.clone(), board.clone())));
            cdcl.cadical.connect_proof_tracer1(proof.insert(drat).clone(), false, false);
        });
        let is_refuted = result == Ok(Answer::Unsatisfiable);
        proof.map_or(Ok(()), |it| it.borrow_mut().finish(is_refuted)).map(|()| result)
    }

    /// One call of CaDiCaL as it comes.
    fn alone(
        &mut self,
        budget: &Budget,
        prepare: impl FnOnce(&mut Cdcl, &Arc<Board>),
    ) -> Result<Answer, Cause> {
        let cnf = self.cnf;
        self.run(budget, |board, steward| {
            std::thread::scope(|scope| {
                let _end = solver::End(board);
                scope.spawn(|| {
                    while board.is_still_on_after(TICK) {
                        steward.show(&board.lock(), board.conflicts.load(Relaxed), &[]);
                    }
                });
                let mut cdcl = Cdcl::new(cnf, board, 0, &[], Trade::default());
                prepare(&mut cdcl, board);
                cdcl.solve(&[], None);
            });
        })
    }

    /// Lends the state to a board for `work`, and then checks and saves what has come of it.
    pub(crate) fn run(
        &mut self,
        budget: &Budget,
        work: impl FnOnce(&Arc<Board>, &mut Steward<'a>),
    ) -> Result<Answer, Cause> {
        if self.state.answer.is_none() {
            let board = Board::new(std::mem::take(&mut self.state), budget, true);
            work(&board, &mut self.steward);
            self.state = std::mem::take(&mut board.lock());
            if let Some(Answer::Satisfiable(model)) = &self.state.answer {
                assert!(self.cnf.is_satisfied_by(model), "a solver's model fails the formula");
            }
            let conflicts = board.conflicts.load(Relaxed);
            self.steward.show(&self.state, conflicts, &[]);
            self.steward.earlier_conflicts += conflicts;
            self.steward.save(&self.state, &[]);
        }
        self.state.answer.clone().ok_or_else(|| budget.check().err().unwrap_or(Cause::Stopped))
    }
}

impl Steward<'_> {
    /// Long lemmas are only worth their cost to a solver that has lost its own.
    pub fn longest_lemma(&self) -> usize {
        if self.journal.is_some() { LONGEST } else { solver::SHORT }
    }

    fn watch(&mut self, board: &Board) {
        while board.is_still_on_after(TICK) {
            self.tick(board, &[]);
        }
    }

    /// Besides the board's, the paths that are `lent` to workers are open.
    pub fn tick(&mut self, board: &Board, lent: &[Path]) {
        let (state, now) = (board.lock(), Instant::now());
        let before = self.gauge.read().conflicts;
        let Progress { conflicts, closed, .. } =
            self.show(&state, board.conflicts.load(Relaxed), lent);
        let plan = self.strategy.revise(conflicts - before, 1.0 - closed);
        if state.answer.is_none()
            && now >= self.next_save
            && self.journal.is_some_and(Journal::is_due)
        {
            self.save(&state, lent);
            // The solvers wait meanwhile, so it may take a hundredth of the time.
            self.next_save = now + now.elapsed() * 100;
        }
        drop(state);
        board.follow(plan);
    }

    fn show(&self, state: &State, conflicts: u64, lent: &[Path]) -> Progress {
        let open = || state.frontier.paths().chain(lent);
        let progress = Progress {
            conflicts: self.earlier_conflicts + conflicts,
            open_paths: open().count(),
            closed: 1.0 - paths::measure(open()),
        };
        self.gauge.set(progress);
        progress
    }

    fn save(&self, state: &State, lent: &[Path]) {
        let Some(journal) = self.journal else { return };
        let paths: Vec<_> = state.frontier.paths().chain(lent).cloned().collect();
        let saved = match state.answer.clone() {
            Some(answer) => Saved::Decided(answer),
            None if paths.is_empty() => Saved::Decided(Answer::Unsatisfiable),
            None => Saved::Open {
                paths,
                lemmas: state.pool.best(HERITAGE),
                strategy: self.strategy.clone(),
            },
        };
        journal.commit(saved.encode());
    }
}
