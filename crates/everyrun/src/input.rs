//! Reading the user's files.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use clap::ValueEnum;
use everyrun_core::Diagnostic;
use everyrun_hardware::{self as hardware, Design};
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

/// What a checkpoint knows its input by. Another input's progress could give a wrong answer, so the hash is a
/// cryptographic one.
pub fn fingerprint(parts: impl IntoIterator<Item = Vec<u8>>) -> String {
    let mut hash = ring::digest::Context::new(&ring::digest::SHA256);
    parts.into_iter().for_each(|part| hash.update(&part));
    hash.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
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

impl crate::args::Check {
    /// All that the command line names as input.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.model.files().chain(self.selection.spec.iter().map(|it| it.as_path()))
    }
}

impl Model {
    /// Reads the model as Promela. What the command line says overrides the `recorded` options.
    pub fn load(&self, mut recorded: Options) -> Result<Promela> {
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

    fn format(&self) -> Format {
        let by_extension = || Format::from_str(&extension(&self.path)?, true).ok();
        self.format.or_else(by_extension).unwrap_or(Format::Promela)
    }

    fn refuse_macros(&self, subject: &str) -> Result<(), Diagnostic> {
        if self.defines.is_empty() && self.include_dirs.is_empty() {
            return Ok(());
        }
        let message = format!("-D and -I are for Promela, and {subject} has no macros");
        Err(Diagnostic::new(message).with_help("leave them out"))
    }

    fn refuse_maps(&self, language: &str) -> Result<(), Diagnostic> {
        if self.map.is_empty() {
            return Ok(());
        }
        let message = format!("--map is for circuits, and {} is {language}", self.file());
        Err(Diagnostic::new(message).with_help("if not, add --format aiger"))
    }

    /// Reads the model, if it is in SMV.
    pub fn smv(&self) -> Result<Option<everyrun_smv::Model>> {
        let Format::Smv = self.format() else { return Ok(None) };
        self.refuse_maps("SMV")?;
        self.refuse_macros("an SMV model")?;
        let bytes = read(&self.path, everyrun_smv::SOURCE_BYTES)?;
        Ok(Some(everyrun_smv::Model::read(&self.file(), &String::from_utf8_lossy(&bytes))?))
    }

    /// Reads the model with its maps, if it is a circuit.
    pub fn design(&self) -> Result<Option<Design>> {
        let format = match self.format() {
            Format::Aiger => hardware::Format::Aiger,
            Format::Btor2 => hardware::Format::Btor2,
            Format::Smv => return Ok(None),
            Format::Promela => return Ok(self.refuse_maps("Promela").map(|()| None)?),
        };
        self.refuse_macros("a circuit")?;
        let bytes = read(&self.path, hardware::SOURCE_BYTES)?;
        let mut design = Design::read(format, &self.file(), &bytes)?;
        for path in &self.map {
            let bytes = read(path, hardware::SOURCE_BYTES)?;
            design.apply_map(&path.display().to_string(), &String::from_utf8_lossy(&bytes))?;
        }
        Ok(Some(design))
    }

    /// The model and its maps.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        std::iter::once(&self.path).chain(&self.map).map(|it| it.as_path())
    }

    /// The file as places name it.
    pub fn file(&self) -> String {
        self.path.display().to_string()
    }
}
