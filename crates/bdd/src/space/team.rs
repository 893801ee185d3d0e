//! Processes that run the same code in lock step. One machine is a team of one.

use std::cell::Cell;

use everyrun_core::{Cause, Peers};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::diagram::Result;

pub struct Team<'a> {
    peers: Option<&'a dyn Peers>,
    /// Once there is one, all know of it, and nothing more is exchanged.
    failure: Cell<Option<Cause>>,
}

impl<'a> Team<'a> {
    pub fn new(peers: Option<&'a dyn Peers>) -> Self {
        Self { peers, failure: None.into() }
    }

    pub fn rank(&self) -> usize {
        self.peers.map_or(0, Peers::rank)
    }

    pub fn size(&self) -> usize {
        self.peers.map_or(1, Peers::size)
    }

    /// The ranks that may own states. A command with workers owns none.
    pub fn owners(&self) -> std::ops::Range<usize> {
        usize::from(self.peers.is_some())..self.size()
    }

    /// Sends each rank its item, and gives the one from each.
    pub fn exchange<T: Serialize + DeserializeOwned>(&self, items: Vec<T>) -> Result<Vec<T>> {
        let Some(peers) = self.peers else { return Ok(items) };
        self.failure.get().map_or(Ok(()), Err)?;
        self.round(peers, items.into_iter().map(Ok).collect())
    }

    fn round<T: Serialize + DeserializeOwned>(
        &self,
        peers: &dyn Peers,
        items: Vec<Result<T>>,
    ) -> Result<Vec<T>> {
        let parcels =
            items.into_iter().map(|it| postcard::to_stdvec(&it).expect("every list has a length"));
        let decode = |parcel: Vec<u8>| postcard::from_bytes(&parcel).unwrap_or(Err(Cause::Worker));
        let received = peers.exchange(parcels.collect()).map_err(|_| Cause::Worker);
        received
            .and_then(|it| it.into_iter().map(decode).collect::<Result<_>>())
            .inspect_err(|&cause| self.failure.set(Some(cause)))
    }

    pub fn share<T: Clone + Serialize + DeserializeOwned>(&self, own: T) -> Result<Vec<T>> {
        self.exchange(vec![own; self.size()])
    }

    /// That of the first member that has one.
    pub fn first<T: Clone + Serialize + DeserializeOwned>(
        &self,
        own: Option<T>,
    ) -> Result<Option<T>> {
        Ok(self.share(own)?.into_iter().flatten().next())
    }

    /// Fails for all if it has failed for one. The others hear of that in whichever exchange they have come to.
    pub fn agree<T>(&self, outcome: Result<T>) -> Result<T> {
        if let Some(peers) = self.peers.filter(|_| self.failure.get().is_none()) {
            _ = self.round(peers, vec![outcome.as_ref().map(drop).map_err(|it| *it); self.size()]);
        }
        self.failure.get().map_or(outcome, Err)
    }

    /// The same at the end of a piece of work, after which the team can go on with another.
    pub fn settle<T>(&self, outcome: Result<T>) -> Result<T> {
        let outcome = self.agree(outcome);
        self.failure.set(None);
        outcome
    }
}
