//! One thread of a search. It divides its time among paths, the whole formula and local search.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::board::Board;
use crate::cdcl::{Cdcl, Options, Trade};
use crate::cnf::{Answer, Cnf};
use crate::conquer::Conqueror;
use crate::lemmas::{LONGEST, Ration};
use crate::lookahead::Index;
use crate::probsat::ProbSat;
use crate::strategy::Seat;

/// The length of the longest lemma that running solvers exchange.
pub const SHORT: usize = 12;
/// What a new solver takes of the lemmas so far. More would save conflicts, but slow each one.
const DOWRY: Ration = Ration { longest: LONGEST, literals: 150_000 };
/// The conflicts of one call on the whole formula, at least.
const SLICE: i64 = 1000;
/// The share of its time that one thread in eight gives to local search, once `WALK_AFTER` has passed.
const WALK_SHARE: f64 = 0.04;
const WALK_AFTER: Duration = Duration::from_millis(50);

/// Paths are many and small, and nearly all are refuted. MiniSat's way suits them best: scores that decay
/// slowly, Luby restarts, and no hunt for good phases.
const ON_PATHS: Options = &[
    ("stabilizeonly", 1),
    ("scorefactor", 980),
    ("reluctantint", 100),
    ("target", 0),
    ("rephase", 0),
    ("lucky", 0),
    ("walk", 0),
    // So that the lemmas from a checkpoint can prove their use before any is forgotten.
    ("reduceinit", 3000),
];

/// One way to set up a solver for the whole formula.
struct Variant {
    options: Options<'static>,
    /// A call lasts the conflicts so far over this. Lemmas come in only between calls, but each call
    /// starts CaDiCaL's schedule of modes and phases again.
    calls: i64,
}

/// By seat.
const PORTFOLIO: [Variant; 6] = [
    Variant { options: &[("luckylate", 0)], calls: 10 },
    Variant { options: &[("lucky", 0), ("stabilize", 0), ("walk", 0), ("phase", 0)], calls: 100 },
    Variant { options: &[("lucky", 0), ("stabilizeonly", 1), ("target", 2)], calls: 4 },
    Variant { options: &[("lucky", 0), ("stabilize", 0), ("elim", 0), ("shuffle", 1)], calls: 100 },
    Variant { options: &[("lucky", 0), ("reverse", 1), ("phase", 0)], calls: 4 },
    Variant { options: &[("lucky", 0), ("chrono", 0), ("randec", 1)], calls: 20 },
];

/// Runs a thread for each of the `seats`, until `control` returns. They offer lemmas up to the `longest`.
pub fn run<T>(
    cnf: &Cnf,
    board: &Arc<Board>,
    seats: impl Iterator<Item = Seat>,
    longest: usize,
    control: impl FnOnce() -> T,
) -> T {
    let index = &OnceLock::new();
    std::thread::scope(|scope| {
        let _end = End(board);
        for seat in seats {
            scope.spawn(move || {
                let _end = End(board);
                Solver::new(cnf, board, index, seat, longest).run();
            });
        }
        control()
    })
}

/// Ends the search with any of its threads, so that a panic leaves nobody waiting.
pub struct End<'a>(pub &'a Board);

impl Drop for End<'_> {
    fn drop(&mut self) {
        self.0.end();
    }
}

struct Solver<'a> {
    cnf: &'a Cnf,
    board: &'a Board,
    seat: Seat,
    whole: Cdcl<'a>,
    calls: i64,
    conqueror: Conqueror<'a>,
    walker: Option<ProbSat>,
    walked: Duration,
}

impl<'a> Solver<'a> {
    fn new(
        cnf: &'a Cnf,
        board: &'a Arc<Board>,
        index: &'a OnceLock<Index>,
        seat: Seat,
        exports: usize,
    ) -> Self {
        let (id, Variant { options, calls }) =
            (2 * seat.index as u32, &PORTFOLIO[seat.index % PORTFOLIO.len()]);
        let options = [options, &[("seed", seat.index as i32)][..]].concat();
        let trade = Trade { exports, imports: SHORT, dowry: DOWRY };
        let whole = Cdcl::new(cnf, board, id, &options, trade);
        // A long lemma is about the path that it was learnt on, which is closed by now.
        let on_paths = Cdcl::new(
            cnf,
            board,
            id + 1,
            ON_PATHS,
            Trade { dowry: Ration { longest: SHORT, ..DOWRY }, ..trade },
        );
        let conqueror = Conqueror::new(cnf, board, index, seat.index, on_paths);
        Self {
            cnf,
            board,
            seat,
            whole,
            calls: *calls,
            conqueror,
            walker: None,
            walked: Duration::ZERO,
        }
    }

    fn run(mut self) {
        // The seconds that the paths are owed.
        let (started, mut owed) = (Instant::now(), 0.0);
        while !self.board.is_over() {
            let (share, turn) = (self.board.lock().plan.share_of(self.seat), Instant::now());
            let is_due = share >= 1.0 || share > 0.0 && owed > 0.0;
            if !is_due {
                self.solve_whole(SLICE.max(self.whole.conflicts() / self.calls));
            } else if !self.conqueror.advance() {
                // A worker with no path gets one at the next exchange.
                self.solve_whole(SLICE / 4);
            }
            owed += turn.elapsed().as_secs_f64() * (share - f64::from(u8::from(is_due)));
            if self.seat.index % 8 == 1 || self.seat.of == 1 {
                self.walk(started.elapsed().saturating_sub(WALK_AFTER).mul_f64(WALK_SHARE));
            }
        }
    }

    fn solve_whole(&mut self, conflicts: i64) {
        self.board.lock().frontier.release(self.seat.index);
        self.whole.solve(&[], Some(conflicts.try_into().unwrap_or(i32::MAX)));
    }

    /// Goes on with the local search until it has had so much time in all.
    fn walk(&mut self, time: Duration) {
        while self.walked < time && !self.board.is_over() {
            let start = Instant::now();
            self.walker = self.walker.take().or_else(|| ProbSat::new(self.cnf));
            if let Some(model) = self.walker.as_mut().and_then(ProbSat::walk) {
                self.board.conclude(Answer::Satisfiable(model.to_vec()));
            }
            self.walked += start.elapsed();
        }
    }
}
