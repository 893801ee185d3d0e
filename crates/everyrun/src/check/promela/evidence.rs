//! `--witness` and `--witness-dir`.

use std::path::Path;

use everyrun_core::Diagnostic;
use everyrun_promela::SavedRun;

use crate::args::Check;
use crate::witnesses::{self, Folder};

pub struct Evidence<'a> {
    /// Until it has been given a counterexample.
    file: Option<&'a Path>,
    folder: Option<Folder<'a>>,
    /// The first failure to save.
    unsaved: Option<Diagnostic>,
}

impl<'a> Evidence<'a> {
    pub fn new(args: &'a Check) -> Result<Self, Diagnostic> {
        let folder = args.witness_dir.as_deref().map(Folder::create).transpose()?;
        Ok(Self { file: args.witness.as_deref(), folder, unsaved: None })
    }

    /// A run that shows that a property holds is saved only until there is a counterexample.
    pub fn save(&mut self, run: &SavedRun) {
        let file = if run.holds { self.file } else { self.file.take() };
        let mut written = file.map_or(Ok(()), |path| witnesses::save(path, run));
        if let Some(folder) = self.folder.as_mut().filter(|_| !run.holds) {
            written = written.and(folder.add(run));
        }
        self.unsaved = self.unsaved.take().or(written.err());
    }

    /// Gives a warning and an error, if there are any.
    pub fn finish(self) -> (Option<Diagnostic>, Option<Diagnostic>) {
        (self.folder.and_then(|folder| folder.leftovers()), self.unsaved)
    }
}
