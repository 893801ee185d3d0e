//! A Promela file, as both tools are given it.

use std::path::PathBuf;

pub struct Model {
    /// An absolute path, since SPIN runs in a scratch directory.
    pub path: PathBuf,
    /// Macros, each as `NAME=VALUE`.
    pub defines: Vec<String>,
}

impl Model {
    pub fn new(path: PathBuf) -> Self {
        Self { path, defines: Vec::new() }
    }

    /// The command-line arguments that name this model.
    pub fn arguments(&self) -> Vec<std::ffi::OsString> {
        let defines = self.defines.iter().map(|define| format!("-D{define}").into());
        defines.chain([self.path.clone().into()]).collect()
    }

    /// The file's name and the macros, for tables.
    pub fn name(&self) -> String {
        let file = self.path.file_name().unwrap_or_default().to_string_lossy();
        self.defines.iter().fold(file.into_owned(), |name, define| format!("{name} {define}"))
    }
}
