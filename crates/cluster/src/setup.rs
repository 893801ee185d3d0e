//! What processes say to each other before timely takes over their connections.
//!
//! Every connection opens with the versions and [`Message::Welcome`]. Then the command takes all
//! workers through three steps together: `Invite` reserves them, `Mesh` has each `Join` those of
//! lower rank, and `Go` starts the job.

use std::io::{self, ErrorKind};
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::thread;
use std::time::Instant;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::address;
use crate::tls::Tls;
use crate::wire::{Wire, garbled, remaining};

/// Raise it with any change to what crosses a connection.
const PROTOCOL: u32 = 1;
const MAX_MESSAGE: usize = 1 << 20;

/// A random name for a job or a worker.
pub(crate) type Id = [u8; 16];

/// The first thing that each end sends. Its layout must never change.
#[derive(Serialize, Deserialize, PartialEq)]
pub(crate) struct Version {
    pub release: String,
    pub protocol: u32,
}

impl Version {
    pub fn ours() -> Self {
        Self { release: env!("CARGO_PKG_VERSION").into(), protocol: PROTOCOL }
    }
}

#[derive(Serialize, Deserialize, PartialEq)]
pub(crate) enum Message {
    /// Identifies a worker, whatever address led to it.
    Welcome(Id),
    /// Asks a worker to take a rank in a job. The answer is `Done` or `Busy`.
    Invite {
        job: Id,
        rank: usize,
        names: Vec<String>,
    },
    /// Asks a worker to connect to the others. The answer is `Done` or `Unreachable`.
    Mesh,
    /// Opens a connection between two workers. The answer is `Done`.
    Join {
        job: Id,
        from: usize,
        to: usize,
    },
    Go,
    Done,
    Busy,
    Unreachable {
        rank: usize,
        why: String,
    },
}

impl Wire {
    /// Connects to a worker, and learns which one it is.
    pub fn dial(address: &str, tls: &Tls, deadline: Instant) -> io::Result<(Self, Id)> {
        let socket = reach(address, deadline)?;
        let session = tls.client(socket.peer_addr()?.ip())?;
        let mut wire = Self::open(Arc::new(socket), session, deadline)?;
        wire.compare_versions(deadline)?;
        match wire.hear(deadline)? {
            Message::Welcome(worker) => Ok((wire, worker)),
            _ => Err(out_of_turn()),
        }
    }

    /// The other side of [`Wire::dial`].
    pub fn answer(
        socket: Arc<TcpStream>,
        tls: &Tls,
        worker: Id,
        deadline: Instant,
    ) -> io::Result<Self> {
        let mut wire = Self::open(socket, tls.server()?, deadline)?;
        wire.compare_versions(deadline)?;
        wire.say(&Message::Welcome(worker))?;
        Ok(wire)
    }

    fn compare_versions(&mut self, deadline: Instant) -> io::Result<()> {
        let ours = Version::ours();
        self.say(&ours)?;
        let theirs: Version = self.hear(deadline)?;
        if theirs == ours {
            return Ok(());
        }
        let [theirs, ours] = [theirs, ours]
            .map(|v| format!("{} (protocol {})", v.release.escape_debug(), v.protocol));
        Err(garbled(format!("it runs everyrun {theirs}, and this is {ours}")))
    }

    /// Sends a message, after its length.
    pub fn say(&self, message: &impl Serialize) -> io::Result<()> {
        let body = postcard::to_stdvec(message).map_err(io::Error::other)?;
        self.outlet.send(&[&(body.len() as u32).to_be_bytes(), &body[..]].concat())
    }

    /// Waits for a message. What follows it stays in `received`.
    pub fn hear<T: DeserializeOwned>(&mut self, deadline: Instant) -> io::Result<T> {
        loop {
            if let Some((length, rest)) = self.received.split_first_chunk() {
                let length = u32::from_be_bytes(*length) as usize;
                if length > MAX_MESSAGE {
                    return Err(garbled("it sent an oversized message"));
                }
                if let Some(body) = rest.get(..length) {
                    let message = postcard::from_bytes(body);
                    self.received.drain(..size_of::<u32>() + length);
                    return message.map_err(|_| garbled("it sent a garbled message"));
                }
            }
            self.receive_by(deadline)?;
        }
    }

    /// Waits for the one message that may come next.
    pub fn expect(&mut self, due: &Message, deadline: Instant) -> io::Result<()> {
        if self.hear::<Message>(deadline)? == *due { Ok(()) } else { Err(out_of_turn()) }
    }
}

pub(crate) fn out_of_turn() -> io::Error {
    garbled("it sent a message out of turn")
}

/// Tries each of a host's addresses, with an equal share of the time that is left.
fn reach(address: &str, deadline: Instant) -> io::Result<TcpStream> {
    let mut candidates = address::split(address).map_err(garbled)?.to_socket_addrs()?;
    let mut outcome = Err(ErrorKind::AddrNotAvailable.into());
    while outcome.is_err()
        && let Some(candidate) = candidates.next()
    {
        let share = remaining(deadline)? / (candidates.len() as u32 + 1);
        outcome = TcpStream::connect_timeout(&candidate, share);
    }
    outcome
}

/// Does `step` for all items at once, so that one silent peer does not use up the others' time.
pub(crate) fn concurrently<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    step: impl Fn(T) -> io::Result<R> + Sync,
) -> Vec<io::Result<R>> {
    thread::scope(|scope| {
        let start = |item| thread::Builder::new().spawn_scoped(scope, || step(item));
        let threads: Vec<_> = items.into_iter().map(start).collect();
        threads
            .into_iter()
            .map(|thread| thread?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
