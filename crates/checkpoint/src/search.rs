//! The checkpoint of one search.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, ErrorKind, Read, Seek, SeekFrom, Take, Write};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use everyrun_core::Journal;
use serde::{Deserialize, Serialize};

use crate::frame;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Manifest {
    /// How the search is set up, so that it can go on in the same way.
    setup: Vec<u8>,
    /// Which of two files has the blocks. New blocks that replace them go to the other.
    side: bool,
    /// The bytes of that file that count.
    length: u64,
    progress: Progress,
}

#[derive(Clone, Default, Serialize, Deserialize)]
enum Progress {
    #[default]
    None,
    Summary(Vec<u8>),
    Result(Vec<u8>),
}

/// A [`Journal`] in files.
pub struct SavedSearch {
    /// Its files add extensions to this.
    stem: PathBuf,
    interval: Duration,
    state: Mutex<State>,
}

struct State {
    /// As on disk, but for a setup that has yet to be committed.
    manifest: Manifest,
    reader: Option<Take<BufReader<File>>>,
    /// Where the next block goes.
    side: bool,
    length: u64,
    writer: Option<BufWriter<File>>,
    committed: Instant,
    /// After one, nothing more is written.
    failure: Option<io::Error>,
}

impl SavedSearch {
    pub(crate) fn open(stem: PathBuf, interval: Duration) -> io::Result<Self> {
        let manifest: Manifest = match File::open(stem.with_added_extension("manifest")) {
            Ok(file) => postcard::from_bytes(&frame::read(BufReader::new(file))?)
                .map_err(io::Error::other)?,
            Err(error) if error.kind() == ErrorKind::NotFound => Manifest::default(),
            Err(error) => return Err(error),
        };
        let (side, length) = (manifest.side, manifest.length);
        let state = State {
            manifest,
            reader: None,
            side,
            length,
            writer: None,
            committed: Instant::now(),
            failure: None,
        };
        Ok(Self { stem, interval, state: Mutex::new(state) })
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn blocks(&self, side: bool) -> PathBuf {
        self.stem.with_added_extension(if side { "b.blocks" } else { "a.blocks" })
    }

    fn reader(&self, manifest: &Manifest) -> io::Result<Take<BufReader<File>>> {
        Ok(BufReader::new(File::open(self.blocks(manifest.side))?).take(manifest.length))
    }

    /// Reads every block that counts.
    pub(crate) fn verify(&self) -> io::Result<()> {
        let state = self.lock();
        let mut reader =
            (state.manifest.length > 0).then(|| self.reader(&state.manifest)).transpose()?;
        while let Some(reader) = reader.as_mut().filter(|it| it.limit() > 0) {
            frame::read(reader)?;
        }
        Ok(())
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

    /// What it [finished](Self::finish) with, if it has.
    pub fn result(&self) -> Option<Vec<u8>> {
        if let Progress::Result(result) = &self.lock().manifest.progress {
            Some(result.clone())
        } else {
            None
        }
    }

    /// Keeps the result, and drops the blocks.
    pub fn finish(&self, result: &[u8]) {
        self.attempt(|state| {
            (state.writer, state.length) = (None, 0);
            self.publish(state, Progress::Result(result.to_vec()))
        });
    }

    /// Why it could not be read or written, if that is so.
    pub fn into_failure(self) -> Option<io::Error> {
        self.lock().failure.take()
    }

    fn attempt<T>(&self, work: impl FnOnce(&mut State) -> io::Result<T>) -> Option<T> {
        let state = &mut *self.lock();
        let done = state.failure.is_none().then(|| work(state))?;
        done.map_err(|error| state.failure = Some(error)).ok()
    }

    fn publish(&self, state: &mut State, progress: Progress) -> io::Result<()> {
        let manifest = Manifest {
            setup: state.manifest.setup.clone(),
            side: state.side,
            length: state.length,
            progress,
        };
        let bytes = postcard::to_stdvec(&manifest).map_err(io::Error::other)?;
        frame::replace(&self.stem.with_added_extension("manifest"), |file| {
            frame::write(file, &bytes).map(drop)
        })?;
        for side in
            [false, true].into_iter().filter(|&it| it != manifest.side || manifest.length == 0)
        {
            _ = fs::remove_file(self.blocks(side));
        }
        (state.manifest, state.committed) = (manifest, Instant::now());
        Ok(())
    }
}

impl Journal for SavedSearch {
    fn resume(&self) -> Option<Vec<u8>> {
        let state = &mut *self.lock();
        state.reader = None;
        if let Progress::Summary(summary) = &state.manifest.progress {
            Some(summary.clone())
        } else {
            None
        }
    }

    fn read(&self) -> Option<Vec<u8>> {
        self.attempt(|state| {
            let reader = state.reader.take().map_or_else(|| self.reader(&state.manifest), Ok)?;
            // The time spent resuming has made nothing that is worth saving.
            state.committed = Instant::now();
            frame::read(state.reader.insert(reader))
        })
    }

    fn is_due(&self) -> bool {
        let state = self.lock();
        state.failure.is_none() && state.committed.elapsed() >= self.interval
    }

    fn start_afresh(&self) {
        let state = &mut *self.lock();
        (state.side, state.length, state.writer) = (!state.manifest.side, 0, None);
    }

    fn append(&self, block: &[u8]) {
        self.attempt(|state| {
            let open = || {
                let mut file = File::options()
                    .write(true)
                    .create(true)
                    .truncate(false)
                    .open(self.blocks(state.side))?;
                file.set_len(state.length)?;
                file.seek(SeekFrom::End(0))?;
                io::Result::Ok(BufWriter::new(file))
            };
            let writer = state.writer.take().map_or_else(open, Ok)?;
            state.length += frame::write(state.writer.insert(writer), block)?;
            Ok(())
        });
    }

    fn commit(&self, summary: &[u8]) {
        self.attempt(|state| {
            if let Some(writer) = &mut state.writer {
                writer.flush()?;
                writer.get_ref().sync_data()?;
            }
            self.publish(state, Progress::Summary(summary.to_vec()))
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_was_committed_comes_back() {
        let folder = tempfile::tempdir().unwrap();
        let open = || SavedSearch::open(folder.path().join("s"), Duration::ZERO).unwrap();
        let contents = |search: SavedSearch| {
            search.verify().unwrap();
            let all = search.resume().into_iter().chain(std::iter::from_fn(|| search.read()));
            all.map(|it| String::from_utf8(it).unwrap()).collect::<Vec<_>>()
        };
        let first = open();
        first.append(b"one");
        first.commit(b"1");
        first.append(b"lost");
        drop(first);
        assert_eq!(contents(open()), ["1", "one"]);

        let second = open();
        second.append(b"two");
        second.commit(b"2");
        second.start_afresh();
        second.append(b"anew");
        assert_eq!(contents(open()), ["2", "one", "two"]);
        second.commit(b"3");
        assert_eq!(contents(open()), ["3", "anew"]);

        second.finish(b"done");
        assert_eq!(
            (open().result().unwrap(), fs::read_dir(folder.path()).unwrap().count()),
            (b"done".to_vec(), 1)
        );
    }
}
