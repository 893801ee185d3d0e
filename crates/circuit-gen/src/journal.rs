//! A checkpoint in memory.

use std::sync::Mutex;

use everyrun_core::Journal;

/// It keeps a summary, and no blocks. It is due only at the end of a search.
#[derive(Default)]
pub struct Summary(Mutex<Option<Vec<u8>>>);

impl Journal for Summary {
    fn resume(&self) -> Option<Vec<u8>> {
        self.0.lock().expect("no test has failed").clone()
    }

    fn commit(&self, summary: Vec<u8>) {
        *self.0.lock().expect("no test has failed") = Some(summary);
    }

    fn is_due(&self) -> bool {
        false
    }

    fn read(&self) -> Option<Vec<u8>> {
        None
    }

    fn start_afresh(&self) {}

    fn append(&self, _: Vec<u8>) {}
}
