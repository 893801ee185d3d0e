//! The checkpoint of a circuit: the counterexamples that were found, and each open search's progress.

use std::collections::BTreeMap;
use std::io;

use everyrun_checkpoint::Folder;
use everyrun_core::{Diagnostic, Journal};
use everyrun_hardware::SOURCE_BYTES;
use serde_json::json;

use super::tasks::Task;
use super::verdicts::Run;
use crate::args::Check;
use crate::input;

pub struct Saved {
    folder: Option<Folder>,
    /// The first failure to keep it up.
    pub error: Option<io::Error>,
}

impl Saved {
    pub fn open(args: &Check, tasks: &[Task]) -> Result<Self, Diagnostic> {
        let open = |path| {
            let digest = |path| input::read(path, SOURCE_BYTES).map(|it| input::fingerprint([it]));
            let names: Vec<_> = tasks.iter().map(|it| &it.name).collect();
            let subject = [
                ("files", json!(args.files().map(digest).collect::<Result<Vec<_>, _>>()?)),
                ("properties", json!([names, args.selection.formulas])),
            ];
            Folder::open(
                path,
                BTreeMap::from(subject.map(|(part, value)| (part.to_owned(), value))),
                args.checkpoint_every,
            )
        };
        Ok(Self { folder: args.checkpoint.as_deref().map(open).transpose()?, error: None })
    }

    fn noting<T>(&mut self, result: io::Result<T>) -> Option<T> {
        result.map_err(|error| _ = self.error.get_or_insert(error)).ok()
    }

    fn search(&mut self, name: &str) -> Option<everyrun_checkpoint::SavedSearch> {
        let search = self.folder.as_ref()?.search(name);
        self.noting(search)
    }

    /// Gives `work` the journal of this name. After a failure there is none, since a journal counts on the
    /// runs that were found before it.
    pub fn journal<T>(&mut self, name: &str, work: impl FnOnce(Option<&dyn Journal>) -> T) -> T {
        let search = self.search(name).filter(|_| self.error.is_none());
        let result = work(search.as_ref().map(|it| it as &dyn Journal));
        search.map(|it| self.noting(it.close()));
        result
    }

    pub fn run(&mut self, task: usize) -> Option<Run> {
        let run = postcard::from_bytes(&self.search(&format!("run-{task}"))?.result()?);
        self.noting(run.map_err(io::Error::other))
    }

    pub fn keep_run(&mut self, task: usize, run: &Run) {
        if let Some(search) = self.search(&format!("run-{task}")) {
            search.finish(postcard::to_stdvec(run).expect("every list has a length"));
            self.noting(search.close());
        }
    }
}
