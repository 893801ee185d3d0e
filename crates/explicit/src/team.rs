//! The owners of a state space, and the steps that they all take together. One machine is a team of
//! one, for which these steps cost nothing.
//!
//! An owner that fails would leave the others waiting. So each parcel ends with a status, and code
//! that goes on after a failure first [settles](Team::settle): the owner at fault takes part in one
//! more exchange, only to say why, and that exchange fails for everyone.

use std::sync::Mutex;

use everyrun_core::{Cause, Peers};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::store::Id;

/// The number of an owner.
pub type Rank = u16;

/// A stored state, wherever it is.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Node {
    pub owner: Rank,
    pub id: Id,
}

/// What can be sent.
pub trait Message: Serialize + DeserializeOwned {}

impl<T: Serialize + DeserializeOwned> Message for T {}

/// The processes that search together. Each must make the same calls on this crate, in the same
/// order. Rank 0 leads: it keeps the checkpoint, and runs the probes.
pub struct Team<'a> {
    peers: Option<&'a dyn Peers>,
    /// By rank: how large a part of the states it owns.
    weights: Vec<u64>,
    /// Why the last exchange failed, until that is settled. A loss needs no settling, as it lasts.
    failure: Mutex<Option<Cause>>,
}

static ALONE: Team = Team { peers: None, weights: Vec::new(), failure: Mutex::new(None) };

impl<'a> Team<'a> {
    /// This process by itself.
    pub fn alone() -> &'static Team<'static> {
        &ALONE
    }

    /// Each of the `peers` calls this, with the memory that it has for states. That is 0 for one that
    /// is to own none.
    pub fn form(peers: &'a dyn Peers, memory: u64) -> Self {
        let team = Self { peers: Some(peers), weights: Vec::new(), failure: Mutex::new(None) };
        Self { weights: team.share(memory).unwrap_or_else(|_| vec![1; peers.size()]), ..team }
    }

    #[inline]
    pub(crate) fn is_alone(&self) -> bool {
        self.peers.is_none()
    }

    pub(crate) fn rank(&self) -> Rank {
        self.peers.map_or(0, |it| it.rank() as Rank)
    }

    pub(crate) fn size(&self) -> usize {
        self.peers.map_or(1, Peers::size)
    }

    pub(crate) fn leads(&self) -> bool {
        self.rank() == 0
    }

    pub(crate) fn weights(&self) -> &[u64] {
        if self.is_alone() { &[1] } else { &self.weights }
    }

    /// The ranks that own states.
    pub(crate) fn owners(&self) -> impl Iterator<Item = usize> {
        (0..self.size()).filter(|&it| self.weights()[it] > 0)
    }

    /// One of this owner's states.
    pub(crate) fn node(&self, id: Id) -> Node {
        Node { owner: self.rank(), id }
    }

    /// An empty list for each rank.
    pub(crate) fn lists<T>(&self) -> Vec<Vec<T>> {
        (0..self.size()).map(|_| Vec::new()).collect()
    }

    /// Sends bytes to each rank, and gives those from each.
    pub(crate) fn exchange(&self, parcels: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Cause> {
        self.exchange_with_status(parcels, None)
    }

    fn exchange_with_status(
        &self,
        mut parcels: Vec<Vec<u8>>,
        status: Option<Cause>,
    ) -> Result<Vec<Vec<u8>>, Cause> {
        let Some(peers) = self.peers else { return status.map_or(Ok(parcels), Err) };
        let mut failure = self.failure.lock().expect("a panic ends the team");
        assert!(failure.is_none(), "a failure is settled before the next exchange");
        parcels.iter_mut().for_each(|it| it.push(status.map_or(u8::MAX, |it| it as u8)));
        let mut parcels = peers.exchange(parcels).map_err(|_| Cause::Worker)?;
        for parcel in &mut parcels {
            *failure = failure
                .or(parcel.pop().and_then(|it| Cause::NAMES.get(usize::from(it))).map(|it| it.0));
        }
        failure.map_or(Ok(parcels), Err)
    }

    /// Sends a message to each rank, and gives the one from each.
    pub(crate) fn scatter<T: Message>(&self, messages: Vec<T>) -> Result<Vec<T>, Cause> {
        if self.is_alone() {
            return Ok(messages);
        }
        Ok(self
            .exchange(messages.iter().map(encode).collect())?
            .iter()
            .map(|it| decode(it))
            .collect())
    }

    /// Everyone's message, by rank.
    pub fn share<T: Message>(&self, message: T) -> Result<Vec<T>, Cause> {
        if self.is_alone() {
            return Ok(vec![message]);
        }
        Ok(self
            .exchange(vec![encode(&message); self.size()])?
            .iter()
            .map(|it| decode(it))
            .collect())
    }

    /// What one rank answers.
    pub fn ask<T: Message>(&self, rank: Rank, answer: impl FnOnce() -> T) -> Result<T, Cause> {
        let answers = self.share((rank == self.rank()).then(answer))?;
        Ok(answers.into_iter().flatten().next().expect("that rank answers"))
    }

    pub(crate) fn any(&self, is_so: bool) -> Result<bool, Cause> {
        Ok(self.share(is_so)?.contains(&true))
    }

    /// Puts each question to the rank beside it, and gives the answers in the same order.
    pub(crate) fn enquire<Q: Message, A: Message>(
        &self,
        questions: impl Iterator<Item = (Rank, Q)>,
        mut answer: impl FnMut(Q) -> A,
    ) -> Result<Vec<A>, Cause> {
        let (mut sent, mut ranks) = (self.lists(), Vec::new());
        for (rank, question) in questions {
            sent[usize::from(rank)].push(question);
            ranks.push(usize::from(rank));
        }
        let answers =
            self.scatter(sent)?.into_iter().map(|it| it.into_iter().map(&mut answer).collect());
        let mut answers: Vec<_> =
            self.scatter::<Vec<A>>(answers.collect())?.into_iter().map(Vec::into_iter).collect();
        Ok(ranks.into_iter().filter_map(|rank| answers[rank].next()).collect())
    }

    /// Fails for everyone if `result` is a failure for anyone. The lowest rank's cause stands.
    pub fn settle<T>(&self, result: Result<T, Cause>) -> Result<T, Cause> {
        let value = result.and_then(|value| self.exchange(self.lists()).map(|_| value));
        value.map_err(|cause| self.give_up(cause))
    }

    /// Settles a failure. It is enough if everyone who has not failed is about to exchange.
    pub(crate) fn give_up(&self, cause: Cause) -> Cause {
        let take = || self.failure.lock().expect("a panic ends the team").take();
        take().unwrap_or_else(|| {
            let agreed = self.exchange_with_status(self.lists(), Some(cause));
            take();
            agreed.err().unwrap_or(cause)
        })
    }
}

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(message).expect("every list has a length")
}

/// Peers run the same code, and blocks have checksums.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> T {
    postcard::from_bytes(bytes).expect("the message is of the kind that is due")
}
