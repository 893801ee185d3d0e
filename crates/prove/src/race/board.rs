//! What the engines of a race share: knowledge, and the cores.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use everyrun_circuit::Lit;
use everyrun_core::{Budget, Cause, Lease};
use parking_lot::{Condvar, Mutex};

const SHORTEST_TURN: Duration = Duration::from_millis(1);
const LONGEST_TURN: Duration = Duration::from_millis(50);

pub struct Board {
    pub budget: Budget,
    /// For unrollings. They can grow without end, and must leave the other engines room.
    unrollings: Budget,
    is_over: AtomicBool,
    clear_frames: AtomicUsize,
    /// Clauses over latches. Each is inductive, given those before it.
    lemmas: Mutex<Vec<Vec<Lit>>>,
    /// Those of a saved search, if this one is saved too.
    pub old_hints: Option<Vec<Vec<Lit>>>,
    new_hints: Mutex<Option<Vec<Vec<Lit>>>>,
    turns: Mutex<Turns>,
    handover: Condvar,
}

/// Stride scheduling: the engines that have had least time for their weights run.
struct Turns {
    free: usize,
    /// By engine, the weighted time that it has had, while it waits.
    waiting: Vec<Option<Duration>>,
}

impl Board {
    pub fn new(
        budget: &Budget,
        old_hints: Option<Vec<Vec<Lit>>>,
        unrolling_bytes: u64,
        engines: usize,
        cores: usize,
    ) -> Self {
        Self {
            budget: budget.clone(),
            unrollings: Budget::new(unrolling_bytes),
            is_over: false.into(),
            clear_frames: 0.into(),
            lemmas: Mutex::default(),
            old_hints,
            new_hints: Mutex::default(),
            turns: Mutex::new(Turns { free: cores, waiting: vec![Some(Duration::ZERO); engines] }),
            handover: Condvar::new(),
        }
    }

    /// How many frames are known to have no bad state.
    pub fn clear_frames(&self) -> usize {
        self.clear_frames.load(SeqCst)
    }

    pub fn clear(&self, frames: usize) {
        self.clear_frames.fetch_max(frames, SeqCst);
    }

    /// All but the first so many.
    pub fn lemmas(&self, skipped: usize) -> Vec<Vec<Lit>> {
        self.lemmas.lock()[skipped..].to_vec()
    }

    pub fn publish(&self, more: impl IntoIterator<Item = Vec<Lit>>) {
        self.lemmas.lock().extend(more);
    }

    pub fn leave_hints(&self, hints: Vec<Vec<Lit>>) {
        *self.new_hints.lock() = Some(hints);
    }

    pub fn take_hints(&self) -> Option<Vec<Vec<Lit>>> {
        self.new_hints.lock().take()
    }

    pub fn end(&self) {
        self.is_over.store(true, SeqCst);
    }

    fn await_turn(&self, engine: usize, had: Duration, gives_up_core: bool) {
        let mut turns = self.turns.lock();
        turns.waiting[engine] = Some(had);
        turns.free += usize::from(gives_up_core);
        let ahead = |turns: &Turns| {
            let waiting =
                turns.waiting.iter().zip(0..).filter_map(|(had, engine)| Some(((*had)?, engine)));
            waiting.filter(|&it| it < (had, engine)).count()
        };
        if ahead(&turns) >= turns.free {
            self.handover.notify_all();
            self.handover.wait_while(&mut turns, |turns| ahead(turns) >= turns.free);
        }
        turns.waiting[engine] = None;
        turns.free -= 1;
    }
}

/// One engine's place in a race. It has a core except while it is in [`Self::check`].
#[derive(Clone)]
pub struct Seat(Arc<Place>);

struct Place {
    board: Arc<Board>,
    engine: usize,
    weight: u32,
    /// The weighted time that it has had, and when its turn began.
    clock: Mutex<(Duration, Instant)>,
}

impl Seat {
    /// Waits for a core.
    pub fn take(board: Arc<Board>, engine: usize, weight: u32) -> Self {
        board.await_turn(engine, Duration::ZERO, false);
        Self(Arc::new(Place {
            board,
            engine,
            weight,
            clock: Mutex::new((Duration::ZERO, Instant::now())),
        }))
    }

    pub fn board(&self) -> &Board {
        &self.0.board
    }

    /// For an unrolling.
    pub fn lease(&self) -> Lease {
        self.board().unrollings.lease()
    }

    /// Lets another engine have its turn, if that is due. Fails once the race is over.
    pub fn check(&self) -> Result<(), Cause> {
        let Place { board, engine, weight, clock } = &*self.0;
        let (had, since) = &mut *clock.lock();
        let turn = since.elapsed();
        if turn > (*had / 8).clamp(SHORTEST_TURN, LONGEST_TURN) {
            *had += turn / *weight;
            board.await_turn(*engine, *had, true);
            *since = Instant::now();
        }
        if board.is_over.load(SeqCst) { Err(Cause::Stopped) } else { Ok(()) }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.board.turns.lock().free += 1;
        self.board.handover.notify_all();
    }
}

#[cfg(test)]
impl Seat {
    pub fn alone() -> Self {
        Self::take(Arc::new(Board::new(&Budget::default(), None, u64::MAX, 1, 1)), 0, 1)
    }
}
