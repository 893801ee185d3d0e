//! Where things are, and the cache under Cargo's target directory.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Cargo's target directory. This program is `<target>/<profile>/xtask`, however that was set.
pub fn target() -> Result<PathBuf> {
    let program = std::env::current_exe()?;
    Ok(program.ancestors().nth(2).context("xtask is not in a target directory")?.to_owned())
}

/// A directory of ours under the target directory, created if need be.
pub fn directory(name: &str) -> Result<PathBuf> {
    let path = target()?.join("xtask").join(name);
    fs::create_dir_all(&path).with_context(|| format!("cannot create {}", path.display()))?;
    Ok(path)
}

/// A file name for `key`. A new Rust release may hash differently, which only empties the cache.
pub fn fingerprint(key: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// The value saved in `file`, or else the result of `compute`, which is then saved there.
pub fn cached<T: Serialize + DeserializeOwned>(
    file: &Path,
    compute: impl FnOnce() -> Result<T>,
) -> Result<T> {
    // A file that is cut short or in an older format does not parse, and is replaced.
    if let Some(value) = fs::read(file).ok().and_then(|json| serde_json::from_slice(&json).ok()) {
        return Ok(value);
    }
    let value = compute()?;
    fs::write(file, serde_json::to_vec(&value)?)?;
    Ok(value)
}
