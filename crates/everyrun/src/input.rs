//! Reading the user's files.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use everyrun_core::Diagnostic;
use everyrun_promela::{Options, Promela};

use crate::args::{Format, Model};
use crate::{Errors, Result};

/// The contents of a file, decompressed if its extension says so.
pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>, Diagnostic> {
    read_all(open(path).map_err(|error| unreadable(path, &error))?, path, limit)
}

/// The rest of what was opened as `path`.
pub fn read_all(reader: impl Read, path: &Path, limit: usize) -> Result<Vec<u8>, Diagnostic> {
    let mut bytes =
        Vec::with_capacity(path.metadata().map_or(0, |it| limit.min(it.len() as usize) + 1));
    let read = reader.take(limit as u64 + 1).read_to_end(&mut bytes);
    match read.map_err(|error| unreadable(path, &error))? {
        length if length <= limit => Ok(bytes),
        _ => Err(Diagnostic::new(format!(
            "{} is over the limit of {} MiB",
            path.display(),
            limit >> 20
        ))),
    }
}

pub fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot read {}: {error}", path.display()))
}

/// A file, decompressed if its extension says so.
pub fn open(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    let file = File::open(path)?;
    Ok(match last_extension(path).as_deref() {
        Some("gz") => Box::new(flate2::read::MultiGzDecoder::new(file)),
        Some("xz") => Box::new(liblzma::read::XzDecoder::new_multi_decoder(file)),
        Some("zst") => Box::new(zstd::Decoder::new(file)?),
        _ => Box::new(file),
    })
}

pub fn is_compressed(path: &Path) -> bool {
    matches!(last_extension(path).as_deref(), Some("gz" | "xz" | "zst"))
}

/// The extension that says what a file holds, in lower case.
pub fn extension(path: &Path) -> Option<String> {
    if is_compressed(path) {
        last_extension(&path.with_extension(""))
    } else {
        last_extension(path)
    }
}

fn last_extension(path: &Path) -> Option<String> {
    Some(path.extension()?.to_str()?.to_ascii_lowercase())
}

impl Model {
    /// Reads the model. What the command line says overrides the `recorded` options.
    pub fn load(&self, mut recorded: Options) -> Result<Promela> {
        let Format::Promela = self.format.unwrap_or(Format::Promela);
        let name = |define: &str| define.split(['=', '(']).next().map(str::to_owned);
        recorded.defines.retain(|old| self.defines.iter().all(|new| name(new) != name(old)));
        let options = Options {
            defines: [recorded.defines, self.defines.clone()].concat(),
            include_dirs: [self.include_dirs.clone(), recorded.include_dirs].concat(),
            given: recorded.given,
        };
        let bytes = read(&self.path, everyrun_promela::SOURCE_BYTES)?;
        Promela::load(&self.path, &bytes, &options).map_err(Errors)
    }

    /// The file as places name it.
    pub fn file(&self) -> String {
        self.path.display().to_string()
    }
}
