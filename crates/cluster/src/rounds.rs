//! All-to-all rounds as a dataflow. A round is an epoch, and it is over when the probe passes it.
//!
//! The probe stands before the exchange, so it passes once every process has closed the epoch.
//! A process sends its pieces before that news, and on the same connection, so by then they have
//! all arrived. A probe after the exchange would also wait for receipts, a second trip.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use timely::container::CapacityContainerBuilder;
use timely::dataflow::channels::pact::DistributorPact;
use timely::dataflow::operators::{Concat, Operator, Probe};
use timely::dataflow::{InputHandle, ProbeHandle};
use timely::worker::Worker;

use crate::piece::{ByAddressee, Piece};

pub(crate) type Parcels = Vec<Vec<u8>>;
type PieceInput = InputHandle<u64, CapacityContainerBuilder<Piece>>;

/// A parcel as it arrives.
#[derive(Clone, Default)]
struct Arrival {
    bytes: Vec<u8>,
    /// How many bytes are still to come, once the first piece has said so.
    awaited: Option<usize>,
}

impl Arrival {
    fn add(&mut self, piece: &Piece) {
        let length = piece.bytes().len().saturating_add(piece.following);
        assert!(self.awaited.is_none_or(|awaited| awaited == length), "a piece is out of place");
        self.bytes.try_reserve_exact(length).expect("no memory for a parcel");
        self.bytes.extend_from_slice(piece.bytes());
        self.awaited = Some(piece.following);
    }
}

/// Panics, here as in timely, mean that a peer broke the protocol. The caller makes them losses.
pub(crate) struct Rounds {
    rank: usize,
    input: PieceInput,
    /// Stays at epoch 0. Receipts for later epochs then move no frontier, so timely sends them with
    /// the next round and not at once.
    _anchor: PieceInput,
    probe: ProbeHandle<u64>,
    /// By round and sender. A peer can be one round ahead, and no more.
    arrivals: Rc<RefCell<BTreeMap<u64, Vec<Arrival>>>>,
    /// During a round, this process's parcel to itself.
    own: Option<Vec<u8>>,
}

impl Rounds {
    pub fn new(worker: &mut Worker) -> Self {
        let (rank, size) = (worker.index(), worker.peers());
        let arrivals = Rc::<RefCell<BTreeMap<_, Vec<Arrival>>>>::default();
        let store = arrivals.clone();
        let (mut input, mut anchor) = (PieceInput::new(), PieceInput::new());
        let probe = worker.dataflow(|scope| {
            let (probe, pieces) = input.to_stream(scope).probe();
            let pieces = pieces.concat(anchor.to_stream(scope));
            pieces.sink(DistributorPact(|_| ByAddressee), "Store", move |(pieces, _)| {
                let mut store = store.borrow_mut();
                pieces.for_each(|time, piece| {
                    let round = store.entry(*time.stamp().expect_singleton());
                    let round = round.or_insert_with(|| vec![Arrival::default(); size]);
                    round[piece.from].add(&std::mem::take(piece));
                });
            });
            probe
        });
        Self { rank, input, _anchor: anchor, probe, arrivals, own: None }
    }

    /// How many rounds this process has begun.
    pub fn begun(&self) -> u64 {
        *self.input.time()
    }

    /// Sends a parcel to each rank.
    pub fn begin(&mut self, parcels: Parcels) {
        for (to, parcel) in parcels.into_iter().enumerate() {
            if to == self.rank {
                self.own = Some(parcel);
            } else {
                Piece::cut(parcel, self.rank, to).for_each(|mut p| self.input.send_batch(&mut p));
            }
        }
        self.input.advance_to(self.begun() + 1);
    }

    /// The parcels of the current round, once it is over.
    pub fn finish(&mut self) -> Option<Parcels> {
        let over = !self.probe.less_than(self.input.time());
        let own = self.own.take_if(|_| over)?;
        let arrivals = self.arrivals.borrow_mut().remove(&(self.begun() - 1));
        let mut arrivals = arrivals.expect("every parcel is missing");
        arrivals[self.rank] = Arrival { bytes: own, awaited: Some(0) };
        // Progress tracking implies this. A verdict rests on it, so it is checked all the same.
        assert!(arrivals.iter().all(|arrival| arrival.awaited == Some(0)), "a parcel is missing");
        Some(arrivals.into_iter().map(|arrival| arrival.bytes).collect())
    }
}
