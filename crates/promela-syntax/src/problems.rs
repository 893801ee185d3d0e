//! Collects errors and warnings, and says when to stop.

use everyrun_core::Diagnostic;

use crate::limits;

/// Proof that an error was recorded after which nothing more should be read.
#[derive(Debug)]
pub(crate) struct Fatal(());

/// The errors and warnings so far.
#[derive(Default)]
pub(crate) struct Problems {
    errors: List,
    warnings: List,
}

/// Diagnostics without repeats, which a file that is included twice would give.
#[derive(Default)]
struct List {
    distinct: Vec<Diagnostic>,
    /// Repeats count towards the limit, since each takes time to build.
    count: usize,
}

impl List {
    fn add(&mut self, diagnostic: Diagnostic) {
        self.count += 1;
        if !self.distinct.contains(&diagnostic) {
            self.distinct.push(diagnostic);
        }
    }

    fn is_full(&self) -> bool {
        self.count >= limits::DIAGNOSTICS
    }
}

impl Problems {
    /// Records an error that reading can recover from, unless there are too many.
    pub fn error(&mut self, error: Diagnostic) -> Result<(), Fatal> {
        self.errors.add(error);
        if self.errors.is_full() { Err(Fatal(())) } else { Ok(()) }
    }

    /// Records the last error.
    pub fn fatal(&mut self, error: Diagnostic) -> Fatal {
        self.errors.add(error);
        Fatal(())
    }

    /// Records a warning, which is only built if there is room for it.
    pub fn warn(&mut self, warning: impl FnOnce() -> Diagnostic) {
        if !self.warnings.is_full() {
            self.warnings.add(warning());
        }
    }

    pub fn error_count(&self) -> usize {
        self.errors.count
    }

    /// The warnings if all is well, and otherwise the errors.
    pub fn finish(self) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
        if self.errors.count == 0 { Ok(self.warnings.distinct) } else { Err(self.errors.distinct) }
    }
}

/// `1 argument`, `2 arguments`.
pub(crate) fn count_arguments(count: usize) -> String {
    format!("{count} argument{}", if count == 1 { "" } else { "s" })
}
