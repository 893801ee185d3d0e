//! The worker's side: answering calls, and serving one job at a time.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Instant;

use everyrun_core::{Diagnostic, Peers};
use parking_lot::{Condvar, Mutex};

use crate::limits::{Limits, after, until};
use crate::lobby::{Lobby, Seat};
use crate::setup::{Id, Message, concurrently, out_of_turn};
use crate::tls::{self, Tls};
use crate::wire::{Wire, describe, garbled};
use crate::{Cluster, Key, address, panics};

/// A worker's port. The command and the other workers all call on this one.
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    tls: Tls,
    id: Id,
    pub(crate) limits: Limits,
    /// The job that has this worker, from its invitation until its threads and sockets are gone.
    booking: Mutex<Option<Booking>>,
    freed: Condvar,
}

struct Booking {
    job: Id,
    rank: usize,
    /// Takes the connections from workers of higher rank to the thread that sets up the job.
    joins: Sender<(usize, Wire)>,
}

/// Frees the worker when dropped.
struct Booked<'a>(&'a Listener);

impl Drop for Booked<'_> {
    fn drop(&mut self) {
        *self.0.booking.lock() = None;
        self.0.freed.notify_all();
    }
}

impl Listener {
    /// Listens on `HOST:PORT`. A bare port, or no host, means loopback; port 0 means any free one.
    pub fn bind(address: &str, key: Key) -> Result<Self, Diagnostic> {
        let failed = |error: io::Error| {
            Diagnostic::new(format!("cannot listen on {address}: {error}"))
                .with_help("give an address of this machine, and a port that is free")
        };
        let socket = TcpListener::bind(address::split(address)?).map_err(failed)?;
        Ok(Self {
            address: socket.local_addr().map_err(failed)?,
            socket,
            tls: Tls::new(&key),
            id: tls::random(),
            limits: Limits::default(),
            booking: Mutex::new(None),
            freed: Condvar::new(),
        })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// For ever: job after job, one at a time, on the calling thread. `log` gets one line for each
    /// job, refusal and loss. The worker is busy until `job` returns, so a long computation should
    /// heed [`Cluster::on_loss`].
    pub fn serve(self, job: impl Fn(&Cluster) + Sync, log: impl Fn(&str) + Sync) -> ! {
        let lobby = Lobby::default();
        let (ready, jobs) = mpsc::channel();
        let attend = |seat, caller: SocketAddr| match self.attend(seat) {
            Ok(Some((cluster, booked))) => drop(ready.send((cluster, booked, caller))),
            Ok(None) => {}
            Err(error) => log(&format!("refused {caller}: {}", describe(&error))),
        };
        thread::scope(|scope| {
            scope.spawn(|| {
                loop {
                    let accepted = self.socket.accept().and_then(|(socket, caller)| {
                        let (seat, attend) = (lobby.enter(socket), &attend);
                        thread::Builder::new().spawn_scoped(scope, move || attend(seat, caller))
                    });
                    if let Err(error) = accepted {
                        log(&format!("cannot take a call: {error}"));
                        // Descriptors or threads have run out, and only time brings them back.
                        thread::sleep(self.limits.beat / 10);
                    }
                }
            });
            for (cluster, booked, caller) in &jobs {
                let (rank, workers) = (cluster.rank(), cluster.size() - 1);
                log(&format!("job from {caller}, as worker {rank} of {workers}"));
                let failure = panics::catch(|| job(&cluster)).err();
                if let Some(loss) = cluster.leave(failure) {
                    log(&format!("job abandoned: {loss}"));
                }
                drop(booked);
            }
        });
        unreachable!("the channel of jobs stays open")
    }

    /// Deals with one call. A command's call ends in a job that is ready to run.
    fn attend(&self, seat: Seat<'_>) -> io::Result<Option<(Cluster, Booked<'_>)>> {
        let deadline = after(self.limits.handshake());
        let mut wire = Wire::answer(seat.socket.clone(), &self.tls, self.id, deadline)?;
        drop(seat);
        match wire.hear(after(self.limits.instruction()))? {
            Message::Invite { job, rank, names } if (1..names.len()).contains(&rank) => {
                self.accept(wire, job, rank, names).map(Some)
            }
            Message::Join { job, from, to } => {
                let joins = (self.booking.lock().as_ref())
                    .filter(|booking| (booking.job, booking.rank) == (job, to))
                    .map(|booking| booking.joins.clone())
                    .ok_or_else(|| garbled("it belongs to another job"))?;
                wire.say(&Message::Done)?;
                joins.send((from, wire)).map(|()| None).map_err(|_| out_of_turn())
            }
            _ => Err(out_of_turn()),
        }
    }

    /// Follows the command from its invitation to the start of the job.
    fn accept(
        &self,
        mut command: Wire,
        job: Id,
        rank: usize,
        names: Vec<String>,
    ) -> io::Result<(Cluster, Booked<'_>)> {
        let (joins, joined) = mpsc::channel();
        let Some(booked) = self.book(Booking { job, rank, joins }) else {
            command.say(&Message::Busy)?;
            return Err(io::Error::other("this worker is busy with another job"));
        };
        command.say(&Message::Done)?;
        command.expect(&Message::Mesh, after(self.limits.instruction()))?;
        let mut wires = match self.mesh(job, rank, &names, joined) {
            Ok(wires) => wires,
            Err((rank, why)) => {
                let error = io::Error::other(format!("cannot reach worker {}: {why}", names[rank]));
                command.say(&Message::Unreachable { rank, why })?;
                return Err(error);
            }
        };
        command.say(&Message::Done)?;
        command.expect(&Message::Go, after(self.limits.instruction()))?;
        wires[0] = Some(command);
        Ok((Cluster::start(rank, names, wires, self.limits)?, booked))
    }

    /// Reserves the worker, giving the last job some time to clear away.
    fn book(&self, new: Booking) -> Option<Booked<'_>> {
        let mut booking = self.booking.lock();
        self.freed.wait_while_for(&mut booking, |old| old.is_some(), self.limits.patience());
        booking.is_none().then(|| {
            *booking = Some(new);
            Booked(self)
        })
    }

    /// Dials the workers below `rank` and waits for those above. Gives the connections by rank, or
    /// a rank that is missing and why.
    fn mesh(
        &self,
        job: Id,
        rank: usize,
        names: &[String],
        joined: Receiver<(usize, Wire)>,
    ) -> Result<Vec<Option<Wire>>, (usize, String)> {
        let deadline = after(self.limits.handshake());
        let mut wires: Vec<_> = names.iter().map(|_| None).collect();
        let join =
            |to: usize| self.join(&names[to], &Message::Join { job, from: rank, to }, deadline);
        for (to, wire) in (1..).zip(concurrently(1..rank, join)) {
            wires[to] = Some(wire.map_err(|error| (to, describe(&error)))?);
        }
        while let Some(missing) = (rank + 1..names.len()).find(|&from| wires[from].is_none()) {
            match joined.recv_timeout(until(deadline)) {
                Ok((from, wire)) if (missing..names.len()).contains(&from) => {
                    wires[from] = Some(wire);
                }
                _ => return Err((missing, "it did not call".into())),
            }
        }
        Ok(wires)
    }

    fn join(&self, address: &str, request: &Message, deadline: Instant) -> io::Result<Wire> {
        let (mut wire, _) = Wire::dial(address, &self.tls, deadline)?;
        wire.say(request)?;
        wire.expect(&Message::Done, deadline)?;
        Ok(wire)
    }
}
