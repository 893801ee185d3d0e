//! Whole clusters in one process, on loopback, with short time limits.

mod faults;
mod keys;
mod proxy;
mod refusals;
mod rounds;

use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use everyrun_core::{Diagnostic, Lost, Peers};

use crate::limits::Limits;
use crate::{Cluster, Key, Listener, muster};

const LIMITS: Limits = Limits { beat: Duration::from_millis(200) };
const KEY: Key = Key { seed: [7; 32] };
/// What a test waits for something that must happen: the counterpart of 15 seconds.
const PROMPTLY: Duration = LIMITS.beat.saturating_mul(15);

struct Worker {
    address: String,
    log: Receiver<String>,
}

impl Worker {
    fn running(job: impl Fn(&Cluster) + Send + Sync + 'static) -> Self {
        let mut listener = Listener::bind("0", KEY).unwrap();
        listener.limits = LIMITS;
        let address = listener.address().to_string();
        let (lines, log) = mpsc::channel();
        thread::spawn(move || listener.serve(job, |line| drop(lines.send(line.to_owned()))));
        Self { address, log }
    }

    /// A worker that answers roll calls until its job is lost.
    fn willing() -> Self {
        Self::running(|cluster| while roll_call(cluster).is_ok() {})
    }

    /// Waits for a line that contains `text`.
    #[track_caller]
    fn logs(&self, text: &str) {
        let mut seen = Vec::new();
        while !seen.last().is_some_and(|line: &String| line.contains(text)) {
            let Ok(line) = self.log.recv_timeout(PROMPTLY) else { panic!("no {text}: {seen:?}") };
            seen.push(line);
        }
    }

    #[track_caller]
    fn serves_a_job(&self) {
        assert_eq!(roll_call(&command(&[&self.address])), Ok(()));
    }
}

/// A round in which everyone sends its rank.
fn roll_call(cluster: &Cluster) -> Result<(), Lost> {
    let parcels = cluster.exchange(vec![vec![cluster.rank() as u8]; cluster.size()])?;
    assert_eq!(parcels, (0..cluster.size()).map(|rank| [rank as u8]).collect::<Vec<_>>());
    Ok(())
}

fn connect(addresses: &[&str], key: &Key) -> Result<(Cluster, Vec<(String, String)>), Diagnostic> {
    muster::muster(&addresses.iter().map(|&a| a.to_owned()).collect::<Vec<_>>(), key, LIMITS)
}

/// Starts a job that all of `addresses` must join.
#[track_caller]
fn command(addresses: &[&str]) -> Cluster {
    let (cluster, absent) = connect(addresses, &KEY).unwrap();
    assert_eq!(absent, []);
    cluster
}
