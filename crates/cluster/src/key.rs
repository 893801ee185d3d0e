//! The cluster's shared secret, and the file that holds it.
//!
//! The file is one line: `everyrun-key`, the format's version, and an Ed25519 seed in hexadecimal.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use everyrun_core::Diagnostic;

use crate::tls;

const MAGIC: &str = "everyrun-key";
const VERSION: &str = "1";
/// Reading stops here, in case the path names something vast or endless.
const MAX_FILE: u64 = 4096;

/// The secret that admits a process to a cluster. Every member holds the same one.
#[derive(Clone)]
pub struct Key {
    pub(crate) seed: [u8; 32],
}

impl Key {
    /// A new key from the operating system's randomness.
    pub fn generate() -> Self {
        Self { seed: tls::random() }
    }

    /// Writes a new key to a new file that only its owner can read. It never overwrites.
    pub fn create(path: &Path) -> Result<Self, Diagnostic> {
        let name = path.display();
        let failed = |error: io::Error| match error.kind() {
            io::ErrorKind::AlreadyExists => Diagnostic::new(format!("{name} already exists"))
                .with_help("choose another name, or remove the file if no worker uses it"),
            _ => Diagnostic::new(format!("cannot write {name}: {error}")),
        };
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.write(true).create_new(true).open(path).map_err(failed)?;
        let key = Self::generate();
        if let Err(error) = writeln!(file, "{}", key.to_text()).and_then(|()| file.sync_all()) {
            // Half a key would only stand in the way of the next attempt.
            let _ = fs::remove_file(path);
            return Err(failed(error));
        }
        Ok(key)
    }

    /// Reads a key file, and refuses one that is open to other users.
    pub fn load(path: &Path) -> Result<Self, Diagnostic> {
        let name = path.display();
        let failed = |error: io::Error| {
            Diagnostic::new(format!("cannot read the key {name}: {error}"))
                .with_help("make a key with `everyrun keygen FILE`, and copy it to each machine")
        };
        let file = File::open(path).map_err(failed)?;
        let mut bytes = Vec::new();
        (&file).take(MAX_FILE).read_to_end(&mut bytes).map_err(failed)?;
        let key = Self::from_text(&String::from_utf8_lossy(&bytes))
            .map_err(|error| Diagnostic { message: format!("{name}: {error}"), ..error })?;
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::mode(&file.metadata().map_err(failed)?) & 0o077 != 0 {
            return Err(Diagnostic::new(format!("the key {name} is open to other users"))
                .with_help(format!("run `chmod 600 {name}`")));
        }
        Ok(key)
    }

    /// The line that a key file holds, without its ending.
    pub fn to_text(&self) -> String {
        format!("{MAGIC} {VERSION} {}", hex::encode(self.seed))
    }

    /// Reads what [`Key::to_text`] wrote. A byte-order mark and surrounding blanks are ignored.
    pub fn from_text(text: &str) -> Result<Self, Diagnostic> {
        let words: Vec<_> = text.trim_start_matches('\u{feff}').split_whitespace().collect();
        let mut seed = [0; 32];
        let (message, help) = match words[..] {
            [MAGIC, VERSION, digits] if hex::decode_to_slice(digits, &mut seed).is_ok() => {
                return Ok(Self { seed });
            }
            [MAGIC, version, ..] if version != VERSION && version.parse::<u32>().is_ok() => (
                "this key is in a format that this version of everyrun does not know",
                "upgrade everyrun, or make a new key with `everyrun keygen FILE`",
            ),
            [MAGIC, ..] => ("this key is damaged", "copy it again from the machine that made it"),
            _ => ("this is not an everyrun key", "make one with `everyrun keygen FILE`"),
        };
        Err(Diagnostic::new(message).with_help(help))
    }
}

/// Keeps the secret out of logs.
impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Key").finish_non_exhaustive()
    }
}
