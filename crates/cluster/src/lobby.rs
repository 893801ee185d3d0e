//! Bounds the connections that have not yet proved that they hold the key.

use std::collections::VecDeque;
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;

use parking_lot::Mutex;

/// Enough for the other workers of a large job to call at once.
pub(crate) const SEATS: usize = 256;

/// Handshakes in progress, oldest first.
#[derive(Default)]
pub(crate) struct Lobby(Mutex<VecDeque<Arc<TcpStream>>>);

impl Lobby {
    /// When full, hangs up on the oldest caller. To refuse the newest would let silent strangers
    /// keep everyone else out.
    pub fn enter(&self, socket: TcpStream) -> Seat<'_> {
        let mut waiting = self.0.lock();
        if waiting.len() == SEATS
            && let Some(oldest) = waiting.pop_front()
        {
            let _ = oldest.shutdown(Shutdown::Both);
        }
        let socket = Arc::new(socket);
        waiting.push_back(socket.clone());
        Seat { lobby: self, socket }
    }
}

/// A place in the lobby, given up when dropped.
pub(crate) struct Seat<'a> {
    lobby: &'a Lobby,
    pub socket: Arc<TcpStream>,
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.lobby.0.lock().retain(|other| !Arc::ptr_eq(other, &self.socket));
    }
}
