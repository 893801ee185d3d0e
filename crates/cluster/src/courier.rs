//! The thread that drives timely for one job.
//!
//! A timely worker cannot move between threads, while rounds are asked for from any. A thread of
//! its own also keeps the beat going, and notices losses, while the engine computes.

use std::io;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::mpsc::{Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use timely::communication::allocator::ProcessBuilder;
use timely::communication::allocator::zero_copy::initialize::{
    CommsGuard, initialize_networking_from_sockets,
};
use timely::communication::{Allocator, Hooks, Pull, Push};
use timely::worker::Worker;
use timely::{Bincode, WorkerConfig};

use crate::limits::{Limits, after, until};
use crate::link::Link;
use crate::rounds::{Parcels, Rounds};
use crate::watch::{Notice, Watch};
use crate::wire::Wire;
use crate::{buffers, panics};

/// News for the courier. The sender must also unpark its thread.
pub(crate) enum Event {
    Round(Parcels),
    /// The job is over in this process, perhaps through a failure.
    Leave(Option<String>),
    /// The connection to a rank has ended, in the way described.
    Closed(usize, String),
}

pub(crate) struct Courier {
    pub rank: usize,
    pub limits: Limits,
    pub watch: Watch,
    pub events: Receiver<Event>,
    /// Takes each round's parcels back to the engine.
    pub deliveries: Sender<Parcels>,
    /// Connections whose end has not been reported yet.
    pub open: usize,
}

/// Timely's worker and what runs on it. Dropping it ends the outgoing streams.
struct Dataflow {
    rounds: Rounds,
    tell: Box<dyn Push<Bincode<Notice>>>,
    told: Box<dyn Pull<Bincode<Notice>>>,
    worker: Worker,
}

impl Courier {
    /// Carries rounds until the job ends, calls `lose` if it ends badly, and frees its connections.
    pub fn run(
        mut self,
        wires: Vec<Option<Wire>>,
        inbox: &Sender<Event>,
        sent: &Arc<AtomicU64>,
        lose: impl FnOnce(String),
    ) {
        let outlets: Vec<_> = wires.iter().flatten().map(|wire| wire.outlet.clone()).collect();
        let (mut dataflow, threads) = match self.launch(wires, inbox, sent) {
            Ok(launched) => launched,
            Err(error) => return lose(self.watch.failed(&error.to_string())),
        };
        // The dataflow outlives a panic: dropped during one, it would poison the network threads.
        let outcome = panics::catch(|| self.carry(&mut dataflow)).unwrap_or_else(|why| {
            Err(self.watch.failed(&format!("it could not take in a message ({why})")))
        });
        let farewell = match &outcome {
            Ok(()) => Notice::Leaving { rank: self.rank, rounds: dataflow.rounds.begun() },
            Err(loss) => Notice::Lost(loss.clone()),
        };
        dataflow.tell.send(farewell.into());
        drop(dataflow);

        // To hang up first could discard the farewell. Each peer hangs up on reading it.
        let linger = if outcome.is_ok() { self.limits.silence() } else { self.limits.grace() };
        let deadline = after(linger);
        outcome.unwrap_or_else(lose);
        drop(self.deliveries);
        while self.open > 0
            && let Ok(event) = self.events.recv_timeout(until(deadline))
        {
            self.open -= usize::from(matches!(event, Event::Closed(..)));
        }
        outlets.iter().for_each(|outlet| outlet.cut());
        drop(threads);
    }

    fn launch(
        &self,
        wires: Vec<Option<Wire>>,
        inbox: &Sender<Event>,
        sent: &Arc<AtomicU64>,
    ) -> io::Result<(Dataflow, CommsGuard)> {
        let link = |peer, wire| {
            let (inbox, courier) = (inbox.clone(), thread::current());
            Link::new(wire, self.rank, peer, sent.clone(), move |how| {
                let _ = inbox.send(Event::Closed(peer, how));
                courier.unpark();
            })
        };
        let links = (0..).zip(wires).map(|(peer, wire)| Some(link(peer, wire?))).collect();
        let hooks = Hooks { refill: buffers::supply(), ..Hooks::default() };
        let local = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), None);
        let (mut builders, threads) =
            initialize_networking_from_sockets(local, links, self.rank, 1, hooks)?;
        let allocator = Allocator::Tcp(builders.remove(0).build());
        // Spinning would take the core from the process that is being waited for.
        let config = WorkerConfig::default().idle_spin(Duration::ZERO);
        let mut worker = Worker::new(config, allocator, Some(Instant::now()));
        let rounds = Rounds::new(&mut worker);
        // Notices belong to no round, so they use a bare channel that schedules no operator.
        let nowhere = Rc::from([worker.next_dataflow_index()]);
        let (tell, told) = worker.broadcast(worker.new_identifier(), nowhere);
        Ok((Dataflow { rounds, tell, told, worker }, threads))
    }

    /// Returns when this process leaves the job, or with a loss.
    fn carry(&mut self, dataflow: &mut Dataflow) -> Result<(), String> {
        let Dataflow { rounds, tell, told, worker } = dataflow;
        let mut next_beat = after(self.limits.beat);
        loop {
            let mut wake = self.watch.deadline().map_or(next_beat, |due| due.min(next_beat));
            let mut closed = None;
            match self.events.try_recv() {
                Ok(Event::Round(parcels)) => rounds.begin(parcels),
                Ok(Event::Leave(None)) => return Ok(()),
                Ok(Event::Leave(Some(why))) => return Err(self.watch.failed(&why)),
                Ok(Event::Closed(peer, how)) => {
                    self.open -= 1;
                    closed = Some((peer, how));
                    wake = Instant::now();
                }
                Err(_) => {}
            }
            worker.step_or_park(Some(until(wake)));
            if let Some(parcels) = rounds.finish() {
                // The engine keeps the other end until this thread is done.
                let _ = self.deliveries.send(parcels);
            }
            // The step has brought in what a closed connection said last, which may excuse it.
            while let Some(notice) = told.recv() {
                self.watch.notice(notice.payload)?;
            }
            if let Some((peer, how)) = closed {
                self.watch.closed(peer, &how)?;
            }
            let now = Instant::now();
            self.watch.check(rounds.begun(), now)?;
            if next_beat <= now {
                tell.send(Notice::Beat.into());
                next_beat = now + self.limits.beat;
            }
        }
    }
}
