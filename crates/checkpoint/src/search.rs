//! The checkpoint of one search.

use std::fs::File;
use std::io::{self, BufReader, Take};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use everyrun_core::Journal;

use crate::files::{Files, Manifest, Progress};
use crate::frame;
use crate::scribe::{Scribe, Task};

/// Blocks are asked for this often, so that they do not come in bursts that the search must wait for.
const TRICKLE: Duration = Duration::from_millis(200);

/// A [`Journal`] in files. It must be [closed](Self::close).
pub struct SavedSearch {
    files: Files,
    interval: Duration,
    state: Mutex<State>,
}

struct State {
    /// As it was found, but for a setup that has yet to be saved.
    manifest: Manifest,
    reader: Option<Take<BufReader<File>>>,
    unreadable: Option<io::Error>,
    scribe: Option<Scribe>,
    /// When the search began to make something that is not saved.
    begun: Instant,
    committed: Instant,
}

impl SavedSearch {
    pub(crate) fn open(files: Files, interval: Duration) -> io::Result<Self> {
        let (manifest, now) = (files.manifest()?, Instant::now());
        let state = State {
            manifest,
            reader: None,
            unreadable: None,
            scribe: None,
            begun: now,
            committed: now,
        };
        Ok(Self { files, interval, state: Mutex::new(state) })
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The setup that it was saved with, if it has been. Otherwise it will be saved with `fresh`.
    pub fn setup(&self, fresh: impl FnOnce() -> Vec<u8>) -> Option<Vec<u8>> {
        let manifest = &mut self.lock().manifest;
        if let Progress::None = manifest.progress {
            manifest.setup = fresh();
            return None;
        }
        Some(manifest.setup.clone())
    }

    /// What it had [finished](Self::finish) with, if it had.
    pub fn result(&self) -> Option<Vec<u8>> {
        if let Progress::Result(result) = &self.lock().manifest.progress {
            Some(result.clone())
        } else {
            None
        }
    }

    /// Keeps the result, and drops the blocks.
    pub fn finish(&self, result: Vec<u8>) {
        self.send(Task::Mark(Progress::Result(result)));
    }

    /// Waits until all is on disk. Fails if anything could not be read or written.
    pub fn close(self) -> io::Result<()> {
        let mut state = self.lock();
        state.scribe.take().map_or(Ok(()), Scribe::finish)?;
        state.unreadable.take().map_or(Ok(()), Err)
    }

    fn send(&self, task: Task) {
        let State { scribe, manifest, begun, .. } = &mut *self.lock();
        let start = || Scribe::start(self.files.clone(), manifest.clone(), *begun, self.interval);
        // A scribe that has stopped says why when it is closed.
        _ = scribe.get_or_insert_with(start).tasks.send(task);
    }
}

impl Journal for SavedSearch {
    fn resume(&self) -> Option<Vec<u8>> {
        if let Progress::Summary(summary) = &self.lock().manifest.progress {
            Some(summary.clone())
        } else {
            None
        }
    }

    fn read(&self) -> Option<Vec<u8>> {
        let state = &mut *self.lock();
        state.begun = Instant::now();
        let reader = state.reader.take().map_or_else(|| self.files.reader(&state.manifest), Ok);
        let block = reader.and_then(|it| frame::read(state.reader.insert(it)));
        block.map_err(|error| state.unreadable = Some(error)).ok()
    }

    /// A search that is soon over writes nothing but its result.
    fn is_due(&self) -> bool {
        let state = self.lock();
        state.begun.elapsed() >= self.interval / 8
            && state.committed.elapsed() >= self.interval.min(TRICKLE)
    }

    fn start_afresh(&self) {
        self.send(Task::StartAfresh);
    }

    fn append(&self, block: Vec<u8>) {
        self.send(Task::Append(block));
    }

    fn commit(&self, summary: Vec<u8>) {
        self.send(Task::Mark(Progress::Summary(summary)));
        self.lock().committed = Instant::now();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_was_committed_comes_back() {
        for interval in [Duration::ZERO, Duration::from_secs(60)] {
            let folder = tempfile::tempdir().unwrap();
            let files = Files(folder.path().join("s"));
            let open = || SavedSearch::open(files.clone(), interval).unwrap();
            let after = |script: &str| {
                let search = open();
                for word in script.split(' ') {
                    match word {
                        "afresh" => search.start_afresh(),
                        _ if word.parse::<u8>().is_ok() => search.commit(word.into()),
                        _ => search.append(word.into()),
                    }
                }
                search.close().and_then(|()| files.verify()).unwrap();
                let search = open();
                let all = search.resume().into_iter().chain(std::iter::from_fn(|| search.read()));
                all.map(|it| String::from_utf8(it).unwrap()).collect::<Vec<_>>().join(" ")
            };
            assert_eq!(after("afresh one 1 lost"), "1 one");
            assert_eq!(after("two 2 three 3"), "3 one two three");
            assert_eq!(after("afresh lost"), "3 one two three");
            assert_eq!(after("afresh anew 4"), "4 anew");
            let last = open();
            last.finish(b"done".to_vec());
            last.close().unwrap();
            assert_eq!(
                (open().result().unwrap(), folder.path().read_dir().unwrap().count()),
                (b"done".to_vec(), 1)
            );
        }
    }
}
