//! A file that is still being written.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::Duration;

use same_file::Handle;

const PATIENCE: Duration = Duration::from_millis(10);

/// Reads a file and waits for more, for ever. If the file is replaced or cut short, as by log
/// rotation, it goes on from the start of what is there.
pub struct Follow {
    path: PathBuf,
    file: Handle,
}

impl Follow {
    /// The file must exist.
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self { path: path.to_owned(), file: Handle::from_file(File::open(path)?)? })
    }
}

impl Read for Follow {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            // Look before reading, so that the last lines of a file that was replaced are not lost.
            // Until the new one has something, the writer may still be using the old.
            let successor = Handle::from_path(&self.path).ok().filter(|it| {
                *it != self.file && it.as_file().metadata().is_ok_and(|it| it.len() > 0)
            });
            let file = self.file.as_file_mut();
            match (file.read(buffer)?, successor) {
                (0, Some(successor)) => self.file = successor,
                (0, None) if file.metadata()?.len() < file.stream_position()? => file.rewind()?,
                (0, None) if !buffer.is_empty() => std::thread::sleep(PATIENCE),
                (count, _) => return Ok(count),
            }
        }
    }
}
