//! The command's side of set-up: finding the workers and taking them into a job.

use std::io::{self, ErrorKind};

use everyrun_core::Diagnostic;

use crate::limits::{Limits, after};
use crate::setup::{Id, Message, concurrently, out_of_turn};
use crate::tls::{self, Tls};
use crate::watch::COMMAND;
use crate::wire::{Wire, describe};
use crate::{Cluster, Key, address};

/// Addresses that did not answer, each with the reason.
type Absent = Vec<(String, String)>;

/// Starts a job on those of `addresses` that answer.
pub(crate) fn muster(
    addresses: &[String],
    key: &Key,
    limits: Limits,
) -> Result<(Cluster, Absent), Diagnostic> {
    let places = addresses.iter().map(|a| address::split(a)).collect::<Result<Vec<_>, _>>()?;
    refuse_twins(addresses, &places)?;
    let names = addresses.to_vec();
    let mut roll = Roll { tls: Tls::new(key), limits, names, absent: Vec::new() };
    // An attempt that gives no cluster has struck off a worker, so this ends.
    while !roll.names.is_empty() {
        if let Some(cluster) = roll.attempt()? {
            return Ok((cluster, roll.absent));
        }
    }
    let reasons: String =
        roll.absent.iter().map(|(name, why)| format!("; {name}: {why}")).collect();
    Err(Diagnostic::new(format!("no worker answered{reasons}"))
        .with_help("start `everyrun worker --listen HOST:PORT --key FILE` on each machine"))
}

struct Roll {
    tls: Tls,
    limits: Limits,
    /// The workers that have answered everything so far.
    names: Vec<String>,
    absent: Absent,
}

impl Roll {
    /// Gives `None` if a worker drops out once ranks are dealt. Hanging up frees the others.
    fn attempt(&mut self) -> Result<Option<Cluster>, Diagnostic> {
        let deadline = after(self.limits.handshake());
        let dialled = concurrently(&self.names, |name| Wire::dial(name, &self.tls, deadline));
        let (mut wires, workers): (Vec<Wire>, Vec<Id>) = self.sift(dialled)?.into_iter().unzip();
        refuse_twins(&self.names, &workers)?;

        let job = tls::random();
        let names = [&[COMMAND.to_owned()], &self.names[..]].concat();
        let invite = |rank| Message::Invite { job, rank, names: names.clone() };
        if wires.is_empty()
            || !self.step(&mut wires, invite)?
            || !self.step(&mut wires, |_| Message::Mesh)?
        {
            return Ok(None);
        }
        for wire in &wires {
            // A worker that has gone by now is a loss in a running job, and is noticed there.
            let _ = wire.say(&Message::Go);
        }
        let wires = std::iter::once(None).chain(wires.into_iter().map(Some)).collect();
        Cluster::start(0, names, wires, self.limits)
            .map(Some)
            .map_err(|error| Diagnostic::new(format!("cannot start the job: {error}")))
    }

    /// Sends each rank a request. Tells whether all workers are still there, having done it.
    fn step(
        &mut self,
        wires: &mut [Wire],
        request: impl Fn(usize) -> Message + Sync,
    ) -> Result<bool, Diagnostic> {
        let deadline = after(self.limits.silence());
        let answers = self.sift(concurrently(wires.iter_mut().zip(1..), |(wire, rank)| {
            wire.say(&request(rank))?;
            wire.hear(deadline)
        }))?;
        if answers.len() < wires.len() {
            return Ok(false);
        }
        // From the top: a worker that could not dial knows why, and one that waited does not.
        match self.names.iter().zip(answers).rfind(|(_, answer)| *answer != Message::Done) {
            None => Ok(true),
            Some((name, Message::Busy)) => {
                Err(Diagnostic::new(format!("worker {name} is busy with another job"))
                    .with_help("wait for that job to end, or leave this worker out"))
            }
            Some((name, Message::Unreachable { rank, why }))
                if (1..=wires.len()).contains(&rank) =>
            {
                let other = &self.names[rank - 1];
                Err(Diagnostic::new(format!("worker {name} cannot reach worker {other}: {why}"))
                    .with_help(
                        "workers connect to each other, so give addresses that all can reach",
                    ))
            }
            Some((name, _)) => Err(unusable(name, &out_of_turn())),
        }
    }

    /// Strikes off the workers that did not answer. One that answered wrongly is an error.
    fn sift<T>(&mut self, outcomes: Vec<io::Result<T>>) -> Result<Vec<T>, Diagnostic> {
        let mut answers = Vec::new();
        for (name, outcome) in std::mem::take(&mut self.names).into_iter().zip(outcomes) {
            match outcome {
                Ok(answer) => {
                    self.names.push(name);
                    answers.push(answer);
                }
                Err(error) if error.kind() == ErrorKind::InvalidData => {
                    return Err(unusable(&name, &error));
                }
                Err(error) => self.absent.push((name, describe(&error))),
            }
        }
        Ok(answers)
    }
}

fn unusable(name: &str, error: &io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot use worker {name}: {}", describe(error)))
        .with_help("run the same version of everyrun, with the same key file, on every machine")
}

/// Fails if two of `names` have the same identity.
fn refuse_twins(names: &[String], identities: &[impl PartialEq]) -> Result<(), Diagnostic> {
    for (second, identity) in identities.iter().enumerate() {
        if let Some(first) = identities[..second].iter().position(|other| other == identity) {
            let (first, second) = (&names[first], &names[second]);
            return Err(Diagnostic::new(format!(
                "one worker is named twice: {first} and {second}"
            ))
            .with_help("name each worker once; it uses all the cores of its machine"));
        }
    }
    Ok(())
}
