//! One process's place in a running job.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};

use everyrun_core::{Diagnostic, Lost, Peers};
use parking_lot::Mutex;

use crate::courier::{Courier, Event};
use crate::limits::Limits;
use crate::rounds::Parcels;
use crate::watch::Watch;
use crate::wire::Wire;
use crate::{Key, muster, panics};

/// The processes of one job. The command has rank 0, and the workers follow in the order given.
///
/// Dropping it leaves the job in good order. The others lose by that only if they want more rounds.
pub struct Cluster {
    rank: usize,
    names: Arc<[String]>,
    alarm: Arc<Alarm>,
    sent: Arc<AtomicU64>,
    inbox: Sender<Event>,
    deliveries: Mutex<Receiver<Parcels>>,
    /// `None` once this process has left.
    courier: Option<JoinHandle<()>>,
}

/// The loss, and those who wait to hear of it.
#[derive(Default)]
struct Alarm {
    loss: OnceLock<String>,
    reactions: Mutex<Vec<Box<dyn Fn() + Send>>>,
}

impl Alarm {
    /// After a loss, calls each reaction that has not been called yet.
    fn ring(&self) {
        if self.loss.get().is_some() {
            let reactions = std::mem::take(&mut *self.reactions.lock());
            reactions.iter().for_each(|react| react());
        }
    }
}

impl Cluster {
    /// Starts a job on the workers at `addresses`, as its command.
    ///
    /// Also gives the addresses that did not answer, each with the reason: the job runs on the
    /// rest. Fails if none answers, or if one answers but has another key or version, is busy with
    /// another job, is named twice, or cannot reach the others.
    pub fn connect(
        addresses: &[String],
        key: &Key,
    ) -> Result<(Self, Vec<(String, String)>), Diagnostic> {
        muster::muster(addresses, key, Limits::default())
    }

    /// Takes over a connection to every rank but `rank`.
    pub(crate) fn start(
        rank: usize,
        names: Vec<String>,
        wires: Vec<Option<Wire>>,
        limits: Limits,
    ) -> io::Result<Self> {
        wires.iter().flatten().try_for_each(|wire| wire.tolerate(limits.silence()))?;
        let (inbox, events) = mpsc::channel();
        let (deliveries, delivered) = mpsc::channel();
        let mut cluster = Self {
            rank,
            names: names.into(),
            alarm: Arc::default(),
            sent: Arc::default(),
            inbox: inbox.clone(),
            deliveries: Mutex::new(delivered),
            courier: None,
        };
        let watch = Watch::new(rank, cluster.names.clone(), limits);
        let courier = Courier { rank, limits, watch, events, deliveries, open: wires.len() - 1 };
        let (alarm, sent) = (cluster.alarm.clone(), cluster.sent.clone());
        panics::hush_timely();
        let thread = thread::Builder::new().name(format!("{}courier", panics::TIMELY));
        cluster.courier = Some(thread.spawn(move || {
            courier.run(wires, &inbox, &sent, |loss| {
                alarm.loss.get_or_init(|| loss);
                alarm.ring();
            });
        })?);
        Ok(cluster)
    }

    /// By rank: `the command`, then the workers' addresses as the user gave them.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// A sentence that names the process that was lost and says how. It is there by the time that
    /// an exchange fails.
    pub fn loss(&self) -> Option<String> {
        self.alarm.loss.get().cloned()
    }

    /// Has `react` called once when the job is lost, even if nobody is in an exchange, or at once
    /// if it already is. It must not block.
    pub fn on_loss(&self, react: impl Fn() + Send + Sync + 'static) {
        self.alarm.reactions.lock().push(Box::new(react));
        self.alarm.ring();
    }

    /// Bytes sent by this process, with framing and progress tracking, before encryption.
    /// Those of the latest round may not all be counted yet.
    pub fn sent_bytes(&self) -> u64 {
        self.sent.load(Ordering::Relaxed)
    }

    /// Leaves the job, telling the others of a `failure` here. Gives the loss, if there was one.
    pub(crate) fn leave(mut self, failure: Option<String>) -> Option<String> {
        self.dismiss_courier(failure);
        self.loss()
    }

    fn dismiss_courier(&mut self, failure: Option<String>) {
        self.post(Event::Leave(failure));
        if let Some(courier) = self.courier.take() {
            let _ = courier.join();
        }
    }

    /// A courier that has stopped after a loss ignores the event.
    fn post(&self, event: Event) {
        if let (Ok(()), Some(courier)) = (self.inbox.send(event), &self.courier) {
            courier.thread().unpark();
        }
    }
}

impl Peers for Cluster {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.names.len()
    }

    fn exchange(&self, parcels: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Lost> {
        assert_eq!(parcels.len(), self.size(), "a round has one parcel for each rank");
        let deliveries = self.deliveries.lock();
        self.post(Event::Round(parcels));
        deliveries.recv().map_err(|_| Lost)
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.dismiss_courier(None);
    }
}
