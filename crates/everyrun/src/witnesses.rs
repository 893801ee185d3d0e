//! Saving runs and other files.

use std::fs;
use std::path::{Path, PathBuf};

use everyrun_circuit::Trace;
use everyrun_core::Diagnostic;
use everyrun_promela::SavedRun;

use crate::playable::Playable;

fn cannot_write(path: &Path, reason: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("cannot write {}: {reason}", path.display()))
}

/// Refuses, before a long search, a path that cannot be written or that is the `input`.
pub fn check_destination(path: &Path, input: &Path) -> Result<(), Diagnostic> {
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    if path.canonicalize().is_ok_and(|path| input.canonicalize().is_ok_and(|input| input == path)) {
        Err(cannot_write(path, "it is an input").with_help("name another file"))
    } else if path.is_dir() {
        Err(cannot_write(path, "it is a folder").with_help("name a file"))
    } else if !folder.is_dir() {
        Err(cannot_write(path, "its folder does not exist").with_help("create the folder first"))
    } else {
        Ok(())
    }
}

pub fn save(path: &Path, run: &SavedRun) -> Result<(), Diagnostic> {
    let text = run.to_json().map_err(|error| cannot_write(path, error))?;
    write(path, &text)
}

/// Saves a run of a circuit: as a waveform if the extension asks for one, or else as a witness.
pub fn save_trace(
    path: &Path,
    subject: &impl Playable,
    trace: &Trace,
    properties: &[&str],
) -> Result<(), Diagnostic> {
    match crate::input::extension(path).as_deref() {
        Some("vcd") => write(path, subject.vcd(trace)),
        _ => write(path, subject.witness(trace, properties)),
    }
}

pub fn write(path: &Path, text: impl AsRef<[u8]>) -> Result<(), Diagnostic> {
    fs::write(path, text).map_err(|error| cannot_write(path, error))
}

/// A folder of numbered witnesses.
pub struct Folder<'a> {
    path: &'a Path,
    saved: usize,
}

impl<'a> Folder<'a> {
    pub fn create(path: &'a Path) -> Result<Self, Diagnostic> {
        fs::create_dir_all(path).map_err(|error| cannot_write(path, error))?;
        Ok(Self { path, saved: 0 })
    }

    fn next_file(&self) -> PathBuf {
        self.path.join(format!("witness-{:06}.json", self.saved + 1))
    }

    pub fn add(&mut self, run: &SavedRun) -> Result<(), Diagnostic> {
        save(&self.next_file(), run)?;
        self.saved += 1;
        Ok(())
    }

    /// Warns of files that could be taken for this search's.
    pub fn leftovers(&self) -> Option<Diagnostic> {
        let next = Some(self.next_file()).filter(|file| file.exists())?;
        let message =
            format!("{} and the files after it are from an earlier search", next.display());
        Some(Diagnostic::new(message).with_help("delete them, or use an empty folder"))
    }
}
