//! Parcels travel in pieces, so that frames have a bound and timely's buffers never grow.

use std::io::Write;

use timely::Accountable;
use timely::bytes::arc::{Bytes, BytesMut};
use timely::communication::Push;
use timely::dataflow::channels::pushers::exchange::Distributor;
use timely::dataflow::channels::{ContainerBytes, Message};
use timely::progress::Stamp;

/// Small enough to stay in the cache from one copy to the next.
pub(crate) const MAX_BYTES: usize = 1 << 16;
/// The sender and the count of bytes to follow, as they precede the contents.
const LABEL: usize = 16;

/// A stretch of a parcel. It is a view of the parcel, or of timely's buffer, and not a copy.
#[derive(Clone, Default)]
pub(crate) struct Piece {
    /// Only routes the piece, and is not sent.
    to: usize,
    pub from: usize,
    /// How many bytes of the parcel come after this piece.
    pub following: usize,
    /// `None` in the blank that timely leaves behind when it takes a piece.
    bytes: Option<Bytes>,
}

impl Piece {
    /// Cuts up a parcel. An empty one still makes a piece, so that it differs from a missing one.
    pub fn cut(parcel: Vec<u8>, from: usize, to: usize) -> impl Iterator<Item = Self> {
        let count = parcel.len().div_ceil(MAX_BYTES).max(1);
        let mut rest = BytesMut::from(parcel).freeze();
        (0..count).map(move |_| {
            let bytes = Some(rest.extract_to(rest.len().min(MAX_BYTES)));
            Self { to, from, following: rest.len(), bytes }
        })
    }

    pub fn bytes(&self) -> &[u8] {
        self.bytes.as_deref().unwrap_or_default()
    }
}

impl Accountable for Piece {
    fn record_count(&self) -> i64 {
        self.bytes.is_some().into()
    }
}

/// The trait has no errors, so a short frame panics here as it does in timely's own decoders.
impl ContainerBytes for Piece {
    fn from_bytes(mut bytes: Bytes) -> Self {
        let label = bytes.extract_to(LABEL);
        let [from, following] =
            std::array::from_fn(|word| u64::from_le_bytes(label.as_chunks().0[word]) as usize);
        Self { to: 0, from, following, bytes: Some(bytes) }
    }

    fn length_in_bytes(&self) -> usize {
        LABEL + self.bytes().len()
    }

    fn into_bytes<W: Write>(&self, writer: &mut W) {
        let label = [self.from, self.following].map(|word| (word as u64).to_le_bytes());
        for part in [label.as_flattened(), self.bytes()] {
            writer.write_all(part).expect("timely has reserved the room");
        }
    }
}

/// Routes each piece as a message of its own. The stock exchange would batch them without bound.
pub(crate) struct ByAddressee;

impl Distributor<Piece> for ByAddressee {
    fn partition<T: Clone, P: Push<Message<T, Piece>>>(
        &mut self,
        piece: &mut Piece,
        stamp: &Stamp<T>,
        pushers: &mut [P],
    ) {
        let pusher = &mut pushers[piece.to];
        Message::push_at(piece, stamp.clone(), pusher);
    }

    fn flush<T: Clone, P: Push<Message<T, Piece>>>(&mut self, _: &Stamp<T>, _: &mut [P]) {}
}
