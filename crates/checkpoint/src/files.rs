//! The manifest and the blocks of one search.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, ErrorKind, Read, Seek, SeekFrom, Take, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::frame;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Manifest {
    /// How the search is set up, so that it can go on in the same way.
    pub setup: Vec<u8>,
    /// Which of two files has the blocks. New blocks that replace them go to the other.
    pub side: bool,
    /// The bytes of that file that count.
    pub length: u64,
    pub progress: Progress,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub enum Progress {
    #[default]
    None,
    Summary(Vec<u8>),
    Result(Vec<u8>),
}

/// Their names add extensions to this.
#[derive(Clone)]
pub struct Files(pub PathBuf);

impl Files {
    fn blocks(&self, side: bool) -> PathBuf {
        self.0.with_added_extension(if side { "b.blocks" } else { "a.blocks" })
    }

    pub fn manifest(&self) -> io::Result<Manifest> {
        match File::open(self.0.with_added_extension("manifest")) {
            Ok(file) => {
                postcard::from_bytes(&frame::read(BufReader::new(file))?).map_err(io::Error::other)
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Manifest::default()),
            Err(error) => Err(error),
        }
    }

    /// The blocks that count.
    pub fn reader(&self, manifest: &Manifest) -> io::Result<Take<BufReader<File>>> {
        Ok(BufReader::new(File::open(self.blocks(manifest.side))?).take(manifest.length))
    }

    /// Drops whatever follows those, and goes on from there.
    pub fn writer(&self, manifest: &Manifest) -> io::Result<BufWriter<File>> {
        let mut file = File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(self.blocks(manifest.side))?;
        file.set_len(manifest.length)?;
        file.seek(SeekFrom::End(0))?;
        Ok(BufWriter::new(file))
    }

    /// Checks every checksum.
    pub fn verify(&self) -> io::Result<()> {
        let manifest = self.manifest()?;
        let mut reader = (manifest.length > 0).then(|| self.reader(&manifest)).transpose()?;
        while let Some(reader) = reader.as_mut().filter(|it| it.limit() > 0) {
            frame::read(reader)?;
        }
        Ok(())
    }

    /// Makes the blocks last, then the manifest, and then deletes the blocks that it does not name.
    pub fn publish(
        &self,
        manifest: &Manifest,
        writer: Option<&mut BufWriter<File>>,
    ) -> io::Result<()> {
        if let Some(writer) = writer {
            writer.flush()?;
            writer.get_ref().sync_data()?;
        }
        let bytes = postcard::to_stdvec(manifest).map_err(io::Error::other)?;
        frame::replace(&self.0.with_added_extension("manifest"), |file| {
            frame::write(file, &bytes).map(drop)
        })?;
        for side in
            [false, true].into_iter().filter(|&it| it != manifest.side || manifest.length == 0)
        {
            _ = fs::remove_file(self.blocks(side));
        }
        Ok(())
    }
}
