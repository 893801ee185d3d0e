//! Writes on a thread of its own, so that a search seldom waits for the disk.

use std::io;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::files::{Files, Manifest, Progress};
use crate::frame;

/// How many tasks may wait.
const BACKLOG: usize = 64;

pub enum Task {
    /// The blocks to come replace the earlier ones.
    StartAfresh,
    Append(Vec<u8>),
    /// The blocks so far go with this. It is published when that is due, or at the end.
    Mark(Progress),
}

pub struct Scribe {
    pub tasks: SyncSender<Task>,
    thread: JoinHandle<io::Result<()>>,
}

impl Scribe {
    /// It goes on from `manifest`, which was as good as published at `since`.
    pub fn start(files: Files, manifest: Manifest, since: Instant, interval: Duration) -> Self {
        let (tasks, inbox) = mpsc::sync_channel(BACKLOG);
        Self {
            tasks,
            thread: thread::spawn(move || write(&files, manifest, since, interval, inbox)),
        }
    }

    /// Waits until the last mark is published.
    pub fn finish(self) -> io::Result<()> {
        drop(self.tasks);
        self.thread.join().expect("writing does not panic")
    }
}

fn write(
    files: &Files,
    mut next: Manifest,
    mut since: Instant,
    interval: Duration,
    inbox: Receiver<Task>,
) -> io::Result<()> {
    let (mut writer, mut marked, mut published_side) = (None, None, next.side);
    loop {
        let patience =
            if marked.is_some() { interval.saturating_sub(since.elapsed()) } else { Duration::MAX };
        match inbox.recv_timeout(patience) {
            Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) => {}
            Ok(Task::StartAfresh) => {
                (next.side, next.length, writer, marked) = (!published_side, 0, None, None)
            }
            Ok(Task::Append(block)) => {
                let file = writer.take().map_or_else(|| files.writer(&next), Ok)?;
                next.length += frame::write(writer.insert(file), &block)?;
            }
            Ok(Task::Mark(progress)) => {
                if let Progress::Result(_) = progress {
                    (next.length, writer) = (0, None);
                }
                marked = Some(Manifest { progress, ..next.clone() });
            }
        }
        if let Some(manifest) = marked.take_if(|_| since.elapsed() >= interval) {
            files.publish(&manifest, writer.as_mut())?;
            (since, published_side) = (Instant::now(), manifest.side);
        }
    }
    marked.map_or(Ok(()), |manifest| files.publish(&manifest, writer.as_mut()))
}
