//! An encrypted connection that one thread can read while another writes.

use std::io::{self, BufRead, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustls::Connection;

use crate::limits::until;

/// The end of a connection that writes, which threads may share.
pub(crate) struct Outlet {
    socket: Arc<TcpStream>,
    /// Never held while the socket blocks: two peers that both write would stop reading.
    session: Mutex<Connection>,
}

impl Outlet {
    /// Sends `plain`, after whatever TLS itself has to say. One thread at a time may call it.
    pub fn send(&self, plain: &[u8]) -> io::Result<()> {
        let mut sealed = Vec::with_capacity(plain.len() + plain.len() / 512 + 64);
        let mut session = self.session.lock();
        session.writer().write_all(plain)?;
        while session.wants_write() {
            session.write_tls(&mut sealed)?;
        }
        drop(session);
        (&*self.socket).write_all(&sealed)
    }

    /// Ends the connection, which also wakes any thread that is blocked on it.
    pub fn cut(&self) {
        // It fails only if the connection has already ended.
        let _ = self.socket.shutdown(Shutdown::Both);
    }
}

/// A connection to a holder of the key.
pub(crate) struct Wire {
    pub outlet: Arc<Outlet>,
    /// Decrypted bytes. The reader removes those that it has used.
    pub received: Vec<u8>,
    sealed: Box<[u8]>,
}

impl Wire {
    /// Runs the TLS handshake.
    pub fn open(
        socket: Arc<TcpStream>,
        mut session: Connection,
        deadline: Instant,
    ) -> io::Result<Self> {
        socket.set_nodelay(true)?;
        socket.set_write_timeout(Some(remaining(deadline)?))?;
        session.set_buffer_limit(None);
        let outlet = Arc::new(Outlet { socket, session: Mutex::new(session) });
        let mut wire = Self { outlet, received: Vec::new(), sealed: vec![0; 1 << 16].into() };
        wire.outlet.send(&[])?;
        while wire.outlet.session.lock().is_handshaking() {
            let received = wire.receive_by(deadline);
            // After a failure, this is the alert that tells the other end why.
            received.and(wire.outlet.send(&[]))?;
        }
        Ok(wire)
    }

    /// From now on a read fails after `silence`. Writes wait until the connection is cut.
    pub fn tolerate(&self, silence: Duration) -> io::Result<()> {
        self.outlet.socket.set_write_timeout(None)?;
        self.outlet.socket.set_read_timeout(Some(silence))
    }

    /// Like [`Wire::receive`], but a peer cannot put off the deadline by sending byte after byte.
    pub fn receive_by(&mut self, deadline: Instant) -> io::Result<()> {
        self.outlet.socket.set_read_timeout(Some(remaining(deadline)?))?;
        self.receive()
    }

    /// Reads the socket once, and adds to `received` whatever that completes, if anything.
    pub fn receive(&mut self) -> io::Result<()> {
        let mut sealed = match (&*self.outlet.socket).read(&mut self.sealed) {
            Ok(length) => &self.sealed[..length],
            // Linux interrupts a timed read when the process is stopped and continued.
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(()),
            Err(error) => return Err(error),
        };
        let mut session = self.outlet.session.lock();
        loop {
            if session.read_tls(&mut sealed)? == 0 {
                return Err(ErrorKind::UnexpectedEof.into());
            }
            session.process_new_packets().map_err(garbled)?;
            let mut reader = session.reader();
            while let Ok(plain @ [_, ..]) = reader.fill_buf() {
                let length = plain.len();
                self.received.extend_from_slice(plain);
                reader.consume(length);
            }
            if sealed.is_empty() {
                return Ok(());
            }
        }
    }
}

/// The time until `deadline` as a socket's timeout, which may not be zero.
pub(crate) fn remaining(deadline: Instant) -> io::Result<Duration> {
    Some(until(deadline)).filter(|left| !left.is_zero()).ok_or(ErrorKind::TimedOut.into())
}

/// The error for a peer that answers, but wrongly.
pub(crate) fn garbled(why: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, why)
}

/// What went wrong with the other end, as a clause about "it".
pub(crate) fn describe(error: &io::Error) -> String {
    match (error.kind(), error.get_ref().and_then(|inner| inner.downcast_ref())) {
        (_, Some(inner)) if crate::tls::keys_differ(inner) => "it has another key".into(),
        (_, Some(rustls::Error::DecryptError)) => "its data was corrupted on the way".into(),
        (_, Some(inner)) => format!("it does not speak everyrun's protocol ({inner})"),
        (ErrorKind::WouldBlock | ErrorKind::TimedOut, _) => "it stopped answering".into(),
        (ErrorKind::ConnectionRefused, _) => "nothing is listening there".into(),
        (
            ErrorKind::UnexpectedEof
            | ErrorKind::ConnectionReset
            | ErrorKind::ConnectionAborted
            | ErrorKind::BrokenPipe,
            _,
        ) => "its connection closed".into(),
        _ => error.to_string(),
    }
}
