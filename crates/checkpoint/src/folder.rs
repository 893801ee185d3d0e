//! The checkpoint of one command.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use everyrun_core::Diagnostic;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::files::Files;
use crate::{SavedSearch, frame};

const FORMAT: &str = "everyrun-checkpoint";
const VERSION: u32 = 1;
const ELSEWHERE: &str = "name another folder, or delete this one to start again";

#[derive(Serialize, Deserialize)]
struct Label {
    format: String,
    version: u32,
    #[serde(default)]
    subject: BTreeMap<String, Value>,
}

/// A folder that this command has to itself.
pub struct Folder {
    path: PathBuf,
    interval: Duration,
    _lock: File,
}

impl Folder {
    /// Opens or makes a checkpoint for `subject`, whose keys name its parts to the user. One that was
    /// made for another subject, or is damaged, is refused and left as it is.
    pub fn open(
        path: &Path,
        subject: BTreeMap<String, Value>,
        interval: Duration,
    ) -> Result<Self, Diagnostic> {
        let refusal = |why: &dyn Display| {
            Diagnostic::new(format!("cannot use the checkpoint {}: {why}", path.display()))
                .with_help(ELSEWHERE)
        };
        let lock = fs::create_dir_all(path)
            .and_then(|()| File::options().append(true).create(true).open(path.join("lock")));
        let lock = lock.map_err(|error| refusal(&error))?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(
                refusal(&"another command is using it").with_help("wait for that one to end")
            );
        }
        let (folder, file) =
            (Self { path: path.to_owned(), interval, _lock: lock }, path.join("checkpoint.json"));
        let searches = folder.searches().map_err(|error| refusal(&error))?;
        match fs::read(&file) {
            Ok(bytes) => {
                let label: Label = serde_json::from_slice(&bytes)
                    .map_err(|error| refusal(&format!("checkpoint.json is damaged: {error}")))?;
                if (&*label.format, label.version) != (FORMAT, VERSION) {
                    return Err(refusal(&format!(
                        "it is `{}` version {}, and this everyrun reads version {VERSION}",
                        label.format, label.version
                    )));
                } else if let Some(part) =
                    subject.keys().find(|&it| subject.get(it) != label.subject.get(it))
                {
                    return Err(refusal(&format!("it was made for other {part}")));
                }
            }
            Err(error) if error.kind() == ErrorKind::NotFound && searches.is_empty() => {
                let label = Label { format: FORMAT.to_owned(), version: VERSION, subject };
                frame::replace(&file, |file| file.write_all(&serde_json::to_vec_pretty(&label)?))
                    .map_err(|error| refusal(&error))?;
            }
            Err(error) => return Err(refusal(&format!("cannot read checkpoint.json: {error}"))),
        }
        for name in searches {
            Files(path.join(&name))
                .verify()
                .map_err(|error| refusal(&format!("`{name}` is damaged: {error}")))?;
        }
        Ok(folder)
    }

    fn searches(&self) -> std::io::Result<Vec<String>> {
        let names: Vec<_> = fs::read_dir(&self.path)?
            .map(|it| Ok(it?.file_name()))
            .collect::<std::io::Result<_>>()?;
        Ok(names
            .iter()
            .filter_map(|it| it.to_str()?.strip_suffix(".manifest"))
            .map(str::to_owned)
            .collect())
    }

    /// The part for one search. `name` must be fit for a file.
    pub fn search(&self, name: &str) -> std::io::Result<SavedSearch> {
        SavedSearch::open(Files(self.path.join(name)), self.interval)
    }
}
