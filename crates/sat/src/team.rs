//! A search across machines.
//!
//! Workers search freely, and every tick each reports its open paths and its best new lemmas to the
//! command. That answers with the others' lemmas, and moves paths to idle workers. The command's copy
//! of a worker's paths is old but never too small, so a lost worker costs only the work in hand.

use std::sync::atomic::Ordering::Relaxed;

use everyrun_core::{Budget, Cause, Lost, Peers};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::board::{Board, State};
use crate::cnf::{Answer, Clauses, Cnf};
use crate::lemmas::{Author, Cursor, LONGEST, Ration};
use crate::paths::Path;
use crate::search::{HERITAGE, Search, Steward, TICK};
use crate::solver;
use crate::strategy::{Plan, Seat};

/// What goes each way between the command and a worker in a round, however many workers there are.
const TRAFFIC: Ration = Ration { longest: LONGEST, literals: 1 << 14 };

/// One worker's part in a search.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Contribution {
    /// Of all its solvers.
    pub conflicts: u64,
    /// The paths that it closed.
    pub refuted_paths: u64,
    /// The lemmas that its solvers took from other solvers.
    pub imported_lemmas: u64,
    /// The most memory that its process had. Zero unless it stayed to the end.
    pub peak_bytes: u64,
    /// What it sent, before encryption. Zero unless it stayed to the end.
    pub sent_bytes: u64,
}

impl std::ops::AddAssign for Contribution {
    fn add_assign(&mut self, more: Self) {
        self.conflicts += more.conflicts;
        self.refuted_paths += more.refuted_paths;
        self.imported_lemmas += more.imported_lemmas;
        self.peak_bytes = self.peak_bytes.max(more.peak_bytes);
        self.sent_bytes += more.sent_bytes;
    }
}

#[derive(Serialize, Deserialize)]
struct Briefing {
    /// That of the worker's first thread.
    seat: Seat,
    longest_lemma: usize,
    lemmas: Clauses,
}

#[derive(Serialize, Deserialize)]
struct Report {
    paths: Vec<Path>,
    lemmas: Clauses,
    answer: Option<Answer>,
    /// Why it cannot go on.
    failure: Option<Cause>,
    contribution: Contribution,
}

#[derive(Default, Serialize, Deserialize)]
struct Orders {
    is_last: bool,
    plan: Plan,
    lemmas: Clauses,
    /// They are another worker's now, with whatever they have been split into.
    revoked: Vec<Path>,
    granted: Vec<Path>,
}

fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(message).expect("plain data can be encoded")
}

/// A process that talks nonsense is as good as lost.
fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Lost> {
    postcard::from_bytes(bytes).map_err(|_| Lost)
}

/// The command's side of a round in which it tells each worker something.
fn scatter<T: Serialize>(
    peers: &dyn Peers,
    messages: impl IntoIterator<Item = T>,
) -> Result<(), Lost> {
    let parcels = std::iter::once(Vec::new()).chain(messages.into_iter().map(|it| encode(&it)));
    peers.exchange(parcels.collect()).map(drop)
}

/// A worker's side of that.
fn receive<T: DeserializeOwned>(peers: &dyn Peers) -> Result<T, Lost> {
    decode(&peers.exchange(vec![Vec::new(); peers.size()])?[0])
}

/// The command's side of a round in which each worker tells it something.
fn gather<T: DeserializeOwned>(peers: &dyn Peers) -> Result<Vec<T>, Lost> {
    peers.exchange(vec![Vec::new(); peers.size()])?[1..].iter().map(|it| decode(it)).collect()
}

/// A worker's side of that.
fn send(peers: &dyn Peers, message: &impl Serialize) -> Result<(), Lost> {
    let mut parcels = vec![Vec::new(); peers.size()];
    parcels[0] = encode(message);
    peers.exchange(parcels).map(drop)
}

/// Works for the command, which calls [`Search::on_workers`], until that has had enough.
/// `usage` then gives the figures that only the process knows: its memory and its traffic.
pub fn serve(
    peers: &dyn Peers,
    threads: usize,
    budget: &Budget,
    usage: &dyn Fn() -> Contribution,
) -> Result<(), Lost> {
    send(peers, &threads)?;
    let (cnf, Briefing { seat, longest_lemma, lemmas }): (Cnf, _) = receive(peers)?;
    let (board, mut cursor) =
        (Board::new(State::default(), budget, false), Cursor::new(Author::Process(0)));
    board.lock().pool.add_all(cursor.reader, &lemmas);
    let seats = (seat.index..seat.index + threads).map(|index| Seat { index, ..seat });
    solver::run(&cnf, &board, seats, longest_lemma, || {
        loop {
            let state = board.lock();
            let report = Report {
                paths: state.frontier.paths().cloned().collect(),
                lemmas: state.pool.take(&mut cursor, TRAFFIC),
                answer: state.answer.clone(),
                failure: budget.check().err().or(board.is_over().then_some(Cause::Worker)),
                contribution: Contribution {
                    conflicts: board.conflicts.load(Relaxed),
                    refuted_paths: state.refuted,
                    imported_lemmas: state.imported,
                    ..Contribution::default()
                },
            };
            drop(state);
            send(peers, &report)?;
            let orders: Orders = receive(peers)?;
            if orders.is_last {
                return send(peers, &usage());
            }
            let mut state = board.lock();
            state.pool.add_all(cursor.reader, &orders.lemmas);
            orders.revoked.iter().for_each(|path| state.frontier.close(path));
            state.frontier.extend(orders.granted);
            drop(state);
            board.follow(orders.plan);
            board.is_still_on_after(TICK);
        }
    })
}

/// What the command knows of a worker.
struct Worker {
    /// That of its last thread, which is the first to turn to paths.
    seat: Seat,
    /// Every path that it has open is one of these, or extends one.
    paths: Vec<Path>,
    cursor: Cursor,
    contribution: Contribution,
}

impl Search<'_> {
    /// Searches on the other `peers`, each of which calls [`serve`]. Also gives their parts, by rank.
    /// After [`Cause::Worker`], call it again with those that are left.
    pub fn on_workers(
        &mut self,
        peers: &dyn Peers,
        budget: &Budget,
    ) -> (Result<Answer, Cause>, Vec<Contribution>) {
        assert!(peers.size() > 1, "somebody must take the paths");
        let (cnf, mut workers) = (self.cnf, Vec::new());
        let result = self.run(budget, |board, steward| {
            let led = brief(peers, cnf, board, steward, &mut workers)
                .and_then(|()| lead(peers, board, budget, steward, &mut workers));
            if led.is_err() {
                budget.stop(Cause::Worker);
            }
            board.lock().frontier.extend(workers.iter_mut().flat_map(|it| it.paths.drain(..)));
        });
        (result, workers.iter().map(|it| it.contribution).collect())
    }
}

fn brief(
    peers: &dyn Peers,
    cnf: &Cnf,
    board: &Board,
    steward: &Steward,
    workers: &mut Vec<Worker>,
) -> Result<(), Lost> {
    let threads: Vec<usize> = gather(peers)?;
    let (of, mut index, mut briefings) = (threads.iter().sum(), 0, Vec::new());
    for (rank, threads) in (1..).zip(threads) {
        let (mut cursor, state) = (Cursor::new(Author::Process(rank)), board.lock());
        // Not just others' lemmas: an earlier worker may have had this rank.
        state.pool.take(&mut cursor, Ration { literals: 0, ..HERITAGE });
        let (seat, lemmas) = (Seat { index, of }, state.pool.best(HERITAGE));
        briefings.push((cnf, Briefing { seat, longest_lemma: steward.longest_lemma(), lemmas }));
        index += threads;
        let seat = Seat { index: index - 1, of };
        workers.push(Worker {
            seat,
            paths: Vec::new(),
            cursor,
            contribution: Contribution::default(),
        });
    }
    scatter(peers, briefings)
}

fn lead(
    peers: &dyn Peers,
    board: &Board,
    budget: &Budget,
    steward: &mut Steward,
    workers: &mut [Worker],
) -> Result<(), Lost> {
    loop {
        for (worker, report) in workers.iter_mut().zip(gather(peers)?) {
            hear(worker, report, board, budget);
        }
        let lent: Vec<_> = workers.iter().flat_map(|it| it.paths.clone()).collect();
        if lent.is_empty() && board.lock().frontier.paths().next().is_none() {
            board.conclude(Answer::Unsatisfiable);
        }
        if board.is_over() {
            scatter(peers, workers.iter().map(|_| Orders { is_last: true, ..Orders::default() }))?;
            workers.iter_mut().zip(gather(peers)?).for_each(|(it, usage)| it.contribution += usage);
            return Ok(());
        }
        steward.tick(board, &lent);
        let orders = orders(workers, &mut board.lock());
        scatter(peers, orders)?;
    }
}

fn hear(worker: &mut Worker, report: Report, board: &Board, budget: &Budget) {
    board
        .conflicts
        .fetch_add(report.contribution.conflicts - worker.contribution.conflicts, Relaxed);
    board.lock().pool.add_all(worker.cursor.reader, &report.lemmas);
    (worker.paths, worker.contribution) = (report.paths, report.contribution);
    match (report.answer, report.failure) {
        (Some(answer), _) => board.conclude(answer),
        (None, Some(Cause::Memory)) => budget.stop(Cause::Memory),
        // It has been told to end, and the others can go on.
        (None, Some(_)) => budget.stop(Cause::Worker),
        (None, None) => {}
    }
}

/// Deals out the paths that nobody has, and then gives each idle worker the largest that can be spared.
fn orders(workers: &mut [Worker], state: &mut State) -> Vec<Orders> {
    let State { plan, ref pool, ref mut frontier, .. } = *state;
    let fresh = |it: &mut Worker| Orders {
        plan,
        lemmas: pool.take(&mut it.cursor, TRAFFIC),
        ..Orders::default()
    };
    let mut orders: Vec<_> = workers.iter_mut().map(fresh).collect();
    let takers: Vec<_> =
        (0..workers.len()).filter(|&it| plan.share_of(workers[it].seat) > 0.0).collect();
    for (path, &taker) in std::mem::take(frontier).paths().zip(takers.iter().cycle()) {
        orders[taker].granted.push(path.clone());
    }
    for &taker in &takers {
        if !workers[taker].paths.is_empty() || !orders[taker].granted.is_empty() {
            continue;
        }
        let donors = workers
            .iter()
            .enumerate()
            .filter(|(rank, it)| it.paths.len() > 1 || !takers.contains(rank));
        let spare = donors.flat_map(|(donor, it)| {
            it.paths.iter().enumerate().map(move |(at, path)| (path.len(), donor, at))
        });
        if let Some((_, donor, at)) = spare.min() {
            let path = workers[donor].paths.swap_remove(at);
            orders[donor].revoked.push(path.clone());
            orders[taker].granted.push(path);
        }
    }
    workers
        .iter_mut()
        .zip(&orders)
        .for_each(|(worker, it)| worker.paths.extend_from_slice(&it.granted));
    orders
}
