//! Carries an engine's rounds between machines. It knows no engine.
//!
//! A worker binds a [`Listener`] and serves job after job. The command calls [`Cluster::connect`].
//! Each of them then holds a [`Cluster`], which implements [`everyrun_core::Peers`] on timely
//! dataflow, over a full mesh of TLS connections that one shared [`Key`] authenticates.
//!
//! ```
//! use everyrun_cluster::{Cluster, Key, Listener};
//! use everyrun_core::Peers;
//!
//! let greet = |cluster: &Cluster| cluster.exchange(vec![vec![cluster.rank() as u8]; 2]);
//!
//! let key = Key::generate();
//! let listener = Listener::bind("0", key.clone())?;
//! let address = listener.address().to_string();
//! std::thread::spawn(move || listener.serve(|cluster| drop(greet(cluster)), |_| {}));
//!
//! let (cluster, _absent) = Cluster::connect(&[address], &key)?;
//! assert_eq!(greet(&cluster), Ok(vec![vec![0], vec![1]]));
//! # Ok::<(), everyrun_core::Diagnostic>(())
//! ```

mod address;
mod buffers;
mod cluster;
mod courier;
mod key;
mod limits;
mod link;
mod listener;
mod lobby;
mod muster;
mod panics;
mod piece;
mod rounds;
mod setup;
#[cfg(test)]
mod tests;
mod tls;
mod watch;
mod wire;

pub use cluster::Cluster;
pub use key::Key;
pub use listener::Listener;
