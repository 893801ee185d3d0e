//! All-to-all rounds as a dataflow. A round is an epoch, and it is over when the probe passes it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use timely::container::CapacityContainerBuilder;
use timely::dataflow::channels::pact::DistributorPact;
use timely::dataflow::operators::{Input, Operator, Probe};
use timely::dataflow::{InputHandle, ProbeHandle};
use timely::worker::Worker;

use crate::piece::{ByAddressee, Piece};

pub(crate) type Parcels = Vec<Vec<u8>>;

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
    input: InputHandle<u64, CapacityContainerBuilder<Piece>>,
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
        let (input, probe) = worker.dataflow(|scope| {
            let (input, pieces) = scope.new_input::<Piece>();
            let stored = pieces.unary::<CapacityContainerBuilder<Vec<()>>, _, _, _>(
                DistributorPact(|_| ByAddressee),
                "Store",
                |_, _| {
                    move |pieces, _| {
                        pieces.for_each(|round, piece| {
                            let mut store = store.borrow_mut();
                            let round = store.entry(*round.stamp().expect_singleton());
                            round.or_insert_with(|| vec![Arrival::default(); size])[piece.from]
                                .add(&std::mem::take(piece));
                        });
                    }
                },
            );
            (input, stored.probe().0)
        });
        Self { rank, input, probe, arrivals, own: None }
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
