//! A connection as timely sees it: one that never fails.
//!
//! Timely's network threads panic on any error and believe any header. So a link hands over only
//! whole frames that it has vetted, and when the connection ends, in whatever way, it reports that
//! on the side and plays timely's own orderly end of stream.

use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use timely::communication::allocator::zero_copy::stream::Stream;

use crate::piece;
use crate::wire::{Outlet, Wire, describe, garbled};

/// Timely's `MessageHeader` is six big-endian words. Its own reader decodes one only after the
/// whole frame has been buffered, which is too late to refuse it.
const HEADER: usize = 48;
/// A piece with its labels. Progress updates and notices are far smaller.
const MAX_FRAME: usize = piece::MAX_BYTES + 1024;

/// Timely numbers channels and operators together, from 0. The dataflow has fewer than this.
const CHANNELS: u64 = 16;

#[derive(Clone)]
pub(crate) struct Link {
    intake: Arc<Mutex<Intake>>,
    outlet: Arc<Outlet>,
    sent: Arc<AtomicU64>,
}

struct Intake {
    wire: Wire,
    rank: usize,
    peer: usize,
    /// This many bytes at the front of `wire.received` may go to timely. They end with a frame.
    vetted: usize,
    /// Taken when the connection ends.
    on_close: Option<Box<dyn FnOnce(String) + Send>>,
}

impl Link {
    /// `on_close` is told how the connection ended, after timely has queued all that came before.
    pub fn new(
        wire: Wire,
        rank: usize,
        peer: usize,
        sent: Arc<AtomicU64>,
        on_close: impl FnOnce(String) + Send + 'static,
    ) -> Self {
        let outlet = wire.outlet.clone();
        let intake = Intake { wire, rank, peer, vetted: 0, on_close: Some(Box::new(on_close)) };
        Self { intake: Arc::new(Mutex::new(intake)), outlet, sent }
    }
}

impl Intake {
    /// Waits for a whole frame, and vets as many as have come.
    fn await_frames(&mut self) -> io::Result<()> {
        loop {
            match self.next_frame() {
                Ok(Some(length)) => self.vetted += length,
                // An error keeps until the good frames before it have been delivered.
                _ if self.vetted > 0 => return Ok(()),
                Ok(None) => self.wire.receive()?,
                Err(error) => return Err(error),
            }
        }
    }

    /// The size of the first frame that is not yet vetted, if all of it is here.
    fn next_frame(&self) -> io::Result<Option<usize>> {
        let Some((header, body)) = self.wire.received[self.vetted..].split_first_chunk::<HEADER>()
        else {
            return Ok(None);
        };
        let [channel, source, lower, upper, length, _sequence] =
            std::array::from_fn(|word| u64::from_be_bytes(header.as_chunks().0[word]));
        if length == 0 {
            Err(ErrorKind::UnexpectedEof.into())
        } else if length > MAX_FRAME as u64 {
            Err(garbled("it sent an oversized frame"))
        } else if channel >= CHANNELS
            || [source, lower, upper] != [self.peer, self.rank, self.rank + 1].map(|n| n as u64)
        {
            Err(garbled("it sent a garbled frame"))
        } else {
            Ok((body.len() >= length as usize).then_some(HEADER + length as usize))
        }
    }
}

impl Read for Link {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let intake = &mut *self.intake.lock();
        if intake.vetted == 0
            && intake.on_close.is_some()
            && let Err(error) = intake.await_frames()
            && let Some(on_close) = intake.on_close.take()
        {
            // This frees a blocked writer here, and tells a peer that is leaving that it was heard.
            self.outlet.cut();
            on_close(describe(&error));
            intake.wire.received = vec![0; HEADER];
            intake.vetted = HEADER;
        }
        let length = intake.vetted.min(buffer.len());
        buffer[..length].copy_from_slice(&intake.wire.received[..length]);
        intake.wire.received.drain(..length);
        intake.vetted -= length;
        Ok(length)
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bytes = &bytes[..bytes.len().min(MAX_FRAME)];
        self.sent.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        if self.outlet.send(bytes).is_err() {
            // The reader reports it. Nothing can follow the gap: TLS numbers its records.
            self.outlet.cut();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Link {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(self.clone())
    }

    /// Timely asks only for blocking, which a link always is.
    fn set_nonblocking(&self, _: bool) -> io::Result<()> {
        Ok(())
    }

    /// The peer cuts the connection when it reads the end of the stream.
    fn shutdown(&self, _: Shutdown) -> io::Result<()> {
        Ok(())
    }
}
