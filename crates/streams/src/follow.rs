//! A file that is still being written.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::Duration;

use same_file::Handle;

const PATIENCE: Duration = Duration::from_millis(10);

/// Reads a file and waits for more. It ends only when the file has been replaced or cut short, as by
/// log rotation, and is then to be opened again.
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
            let is_replaced = Handle::from_path(&self.path).is_ok_and(|it| {
                it != self.file && it.as_file().metadata().is_ok_and(|it| it.len() > 0)
            });
            let file = self.file.as_file_mut();
            let count = file.read(buffer)?;
            if count > 0
                || buffer.is_empty()
                || is_replaced
                || file.metadata()?.len() < file.stream_position()?
            {
                return Ok(count);
            }
            std::thread::sleep(PATIENCE);
        }
    }
}
