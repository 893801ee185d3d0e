//! Engines run freely on one problem, until the first has an answer. A referee on each machine passes on
//! what they learn.

mod board;
mod portfolio;
mod problem;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use everyrun_circuit::Lit;
use everyrun_core::{Budget, Cause, Peers, Stats};
use rustc_hash::FxHashSet;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::board::Board;
pub use self::board::Seat;
pub use self::portfolio::Engine;
use self::portfolio::Runner;
pub use self::problem::{Finding, Problem};
use crate::progress::{Logbook, Progress};
use crate::sweep::Signals;

/// The time between a referee's rounds.
const TICK: Duration = Duration::from_millis(10);
/// Once the bound is checked, a proof gets as long again, and at least this.
const GRACE: Duration = Duration::from_millis(500);
const STACK_BYTES: usize = 16 << 20;

/// What one process brings to a race.
#[derive(Clone, Copy)]
pub struct Means<'a> {
    /// Memory, and the word to stop.
    pub budget: &'a Budget,
    /// How many engines may run at once.
    pub threads: usize,
    /// If there are any, the workers run the engines, and the command runs none.
    pub peers: Option<&'a dyn Peers>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Race {
    pub problem: Arc<Problem>,
    pub engine: Engine,
    /// What to look for equalities among, if anything.
    pub signals: Option<Signals>,
    /// What is known at the start. The race adds to it.
    pub progress: Progress,
    /// Whether that is saved, so that hints are wanted.
    pub is_logged: bool,
}

/// What the command tells its workers.
#[derive(Serialize, Deserialize)]
pub enum Order {
    Race(Race),
    Search(Box<everyrun_bdd::Job>),
    Dismiss,
}

/// What a referee tells the others in a round.
#[derive(Default, Serialize, Deserialize)]
struct News {
    clear_frames: usize,
    lemmas: Vec<Vec<Lit>>,
    hints: Option<Vec<Vec<Lit>>>,
    finding: Option<Finding>,
    /// Why all must stop.
    cut: Option<Cause>,
    is_busy: bool,
}

impl Means<'_> {
    /// Gives what each process has to say, by rank.
    pub fn share<T: Serialize + DeserializeOwned>(&self, own: T) -> Result<Vec<T>, Cause> {
        let Some(peers) = self.peers else { return Ok(vec![own]) };
        let parcel = postcard::to_stdvec(&own).expect("every list has a length");
        let parcels = peers.exchange(vec![parcel; peers.size()]).map_err(|_| Cause::Worker)?;
        parcels.iter().map(|it| postcard::from_bytes(it).map_err(|_| Cause::Worker)).collect()
    }

    /// A worker's side: it carries out the command's orders, until that [dismisses](Self::dismiss) it.
    pub fn serve(&self) -> Result<(), Cause> {
        loop {
            match self.share(Order::Dismiss)?.swap_remove(0) {
                Order::Race(mut race) => _ = race.referee(self, None, None),
                Order::Search(job) => _ = self.search(&job, None, None),
                Order::Dismiss => return Ok(()),
            }
            if matches!(self.budget.check(), Err(Cause::Memory)) {
                self.budget.resume();
            }
        }
    }

    /// Lets the workers go.
    pub fn dismiss(&self) {
        _ = self.share(Order::Dismiss);
    }
}

impl Race {
    /// The command's side.
    pub fn run(
        &mut self,
        means: &Means,
        deadline: Option<Instant>,
        logbook: Option<&Logbook>,
    ) -> Result<Finding, Cause> {
        means.share(Order::Race(self.clone()))?;
        let outcome = self.referee(means, deadline, logbook);
        logbook.inspect(|it| it.write(&self.progress));
        outcome
    }

    fn referee(
        &mut self,
        means: &Means,
        deadline: Option<Instant>,
        logbook: Option<&Logbook>,
    ) -> Result<Finding, Cause> {
        let runners = match means.peers.map(|it| (it.rank(), it.size())) {
            None => self.engine.runners(self.signals, 0, 1, means.threads),
            Some((0, _)) => Vec::new(),
            Some((rank, size)) => {
                self.engine.runners(self.signals, rank - 1, size - 1, means.threads)
            }
        };
        let unrolling_bytes =
            means.budget.memory() / if self.engine == Engine::Auto { 4 } else { 1 };
        let board = Arc::new(Board::new(
            means.budget,
            self.is_logged.then(|| self.progress.hints.clone()),
            unrolling_bytes,
            runners.len(),
            means.threads,
        ));
        board.clear(self.progress.clear_frames);
        let (sender, results) = mpsc::channel();
        // Nobody waits for the losers, which can take a while to free their memory.
        for (index, &(runner, weight)) in runners.iter().enumerate() {
            let (problem, board, sender) = (self.problem.clone(), board.clone(), sender.clone());
            let run = move || {
                let seat = Seat::take(board, index, weight);
                _ = sender
                    .send((runner, catch_unwind(AssertUnwindSafe(|| runner.run(&problem, &seat)))));
            };
            std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn(run)
                .expect("a thread can be started");
        }

        let mut busy = runners.iter().filter(|it| !matches!(it.0, Runner::Sweep(_))).count();
        let (started, mut grace_ends, mut lemmas, mut told) =
            (Instant::now(), None, FxHashSet::default(), 0);
        let outcome = loop {
            let mut news = News::default();
            if let Ok((runner, result)) =
                results.recv_timeout(if runners.is_empty() { Duration::ZERO } else { TICK })
            {
                busy -= usize::from(!matches!(runner, Runner::Sweep(_)));
                news.finding = result.unwrap_or_else(|panic| resume_unwind(panic)).ok();
            }
            (news.clear_frames, news.is_busy) = (board.clear_frames(), busy > 0);
            (news.lemmas, news.hints) = (board.lemmas(told), board.take_hints());
            told += news.lemmas.len();
            news.lemmas.retain(|it| lemmas.insert(it.clone()));
            let now = Instant::now();
            if self.engine == Engine::Auto && news.clear_frames >= self.problem.frames {
                news.cut = (now > *grace_ends.get_or_insert(now + GRACE.max(now - started)))
                    .then_some(Cause::Bound);
            }
            let is_late = deadline.is_some_and(|it| now > it);
            news.cut = means.budget.check().err().or(is_late.then_some(Cause::Time)).or(news.cut);

            let Ok(mut all) = means.share(news) else { break Err(Cause::Worker) };
            for news in &mut all {
                board.clear(news.clear_frames);
                news.hints.take().into_iter().for_each(|hints| self.progress.hints = hints);
                board.publish(news.lemmas.drain(..).filter(|it| lemmas.insert(it.clone())));
            }
            let clear_frames = board.clear_frames();
            self.progress.clear_frames = clear_frames;
            logbook.filter(|it| it.is_due()).inspect(|it| it.write(&self.progress));
            means.budget.set_progress(Stats { depth: clear_frames as u64, ..Stats::default() });
            if let Some(finding) = all.iter_mut().find_map(|it| it.finding.take()) {
                break Ok(finding);
            } else if let Some(cause) = all.iter().find_map(|it| it.cut) {
                break Err(cause);
            } else if all.iter().all(|it| !it.is_busy) {
                // An engine retires for these reasons only.
                break Err(if clear_frames >= self.problem.frames {
                    Cause::Bound
                } else {
                    Cause::Memory
                });
            }
        };
        board.end();
        outcome
    }
}
