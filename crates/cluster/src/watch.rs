//! Decides when a job is lost, and who is to blame.
//!
//! A process always says why it goes before it closes its connections, so a connection that ends
//! without a word is a fault, and a bystander that leaves because of one is never blamed for it.

use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::limits::{Limits, after};

/// The name of rank 0.
pub(crate) const COMMAND: &str = "the command";

/// What one process tells all others, outside the rounds.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Notice {
    /// Keeps the connections from falling silent during a long computation.
    Beat,
    /// The sender is leaving in good order, having taken part in so many rounds.
    Leaving { rank: usize, rounds: u64 },
    /// The sender is leaving because of this loss.
    Lost(String),
}

/// A method that fails gives the sentence that describes the loss.
pub(crate) struct Watch {
    rank: usize,
    names: Arc<[String]>,
    limits: Limits,
    /// For each rank that has left in good order, the rounds that it took part in.
    left: Vec<Option<u64>>,
    /// A loss to declare at a given time, unless a better account or the job's end comes first.
    suspicion: Option<(Instant, String)>,
}

impl Watch {
    pub fn new(rank: usize, names: Arc<[String]>, limits: Limits) -> Self {
        Self { rank, left: vec![None; names.len()], names, limits, suspicion: None }
    }

    pub fn notice(&mut self, notice: Notice) -> Result<(), String> {
        match notice {
            Notice::Beat => {}
            Notice::Lost(loss) => return Err(loss),
            Notice::Leaving { rank, rounds } => {
                self.left[rank] = Some(rounds);
                // A worker that computes on would do so for nobody.
                if rank == 0 {
                    self.suspect(self.left_early(rank));
                }
            }
        }
        Ok(())
    }

    /// The connection to `peer` has ended, and all its notices have been heard.
    pub fn closed(&mut self, peer: usize, how: &str) -> Result<(), String> {
        if self.left[peer].is_some() {
            return Ok(());
        }
        let (me, other) = (self.who(self.rank), self.who(peer));
        if self.rank == 0 {
            return Err(format!("{other} was lost: {how}"));
        }
        let loss = format!("{me} lost contact with {other}: {how}");
        if peer == 0 {
            return Err(loss);
        }
        // If the peer itself has failed, the command is about to say so, and names only that one.
        self.suspect(loss);
        Ok(())
    }

    /// Fails if the job cannot go on, now that this process has begun so many `rounds`.
    pub fn check(&self, rounds: u64, now: Instant) -> Result<(), String> {
        if let Some(rank) = self.left.iter().position(|left| left.is_some_and(|n| n < rounds)) {
            return Err(self.left_early(rank));
        }
        match &self.suspicion {
            Some((due, loss)) if *due <= now => Err(loss.clone()),
            _ => Ok(()),
        }
    }

    /// When [`Watch::check`] will fail with no further news.
    pub fn deadline(&self) -> Option<Instant> {
        self.suspicion.as_ref().map(|(due, _)| *due)
    }

    /// The sentence for a failure of this process.
    pub fn failed(&self, why: &str) -> String {
        format!("{} failed: {why}", self.who(self.rank))
    }

    fn suspect(&mut self, loss: String) {
        self.suspicion.get_or_insert((after(self.limits.grace()), loss));
    }

    fn left_early(&self, rank: usize) -> String {
        format!("{} left before the job was done", self.who(rank))
    }

    fn who(&self, rank: usize) -> String {
        if rank == 0 { COMMAND.into() } else { format!("worker {}", self.names[rank]) }
    }
}
