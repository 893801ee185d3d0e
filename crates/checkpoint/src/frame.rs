//! Bytes with their length and checksum, and files that are replaced all at once.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

/// Writes the length in 8 bytes, the CRC-32 in 4, and the bytes. Gives how many that makes.
pub fn write(mut file: impl Write, bytes: &[u8]) -> io::Result<u64> {
    let header =
        [&(bytes.len() as u64).to_le_bytes()[..], &crc32fast::hash(bytes).to_le_bytes()].concat();
    file.write_all(&header)?;
    file.write_all(bytes)?;
    Ok((header.len() + bytes.len()) as u64)
}

pub fn read(mut file: impl Read) -> io::Result<Vec<u8>> {
    let (mut length, mut checksum, mut bytes) = ([0; 8], [0; 4], Vec::new());
    file.read_exact(&mut length)?;
    file.read_exact(&mut checksum)?;
    let length = u64::from_le_bytes(length);
    file.take(length).read_to_end(&mut bytes)?;
    // Zeros would pass for an empty frame, which is never written.
    match length > 0
        && bytes.len() as u64 == length
        && crc32fast::hash(&bytes).to_le_bytes() == checksum
    {
        true => Ok(bytes),
        false => Err(io::Error::new(ErrorKind::InvalidData, "its checksum is wrong")),
    }
}

/// After a crash the file has either its old contents or these.
pub fn replace(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let draft = path.with_added_extension("new");
    let mut file = File::create(&draft)?;
    fill(&mut file)?;
    file.sync_all()?;
    fs::rename(&draft, path)?;
    // Not every system can sync a folder, and there the rename is lasting enough.
    _ = path.parent().map(|folder| File::open(folder)?.sync_all());
    Ok(())
}
