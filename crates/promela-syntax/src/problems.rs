//! Collects errors and warnings, and says when to stop.

use everyrun_core::Diagnostic;

use crate::limits;

/// Proof that an error was recorded after which nothing more should be read.
#[derive(Debug)]
pub(crate) struct Fatal(());

/// The errors and warnings so far.
#[derive(Default)]
pub(crate) struct Problems {
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
    /// Counts the warnings that were dropped as repeats too, since each takes time to build.
    warned: usize,
}

impl Problems {
    /// Records an error that reading can recover from, unless there are too many.
    pub fn error(&mut self, error: Diagnostic) -> Result<(), Fatal> {
        self.errors.push(error);
        if self.errors.len() < limits::DIAGNOSTICS { Ok(()) } else { Err(Fatal(())) }
    }

    /// Records the last error.
    pub fn fatal(&mut self, error: Diagnostic) -> Fatal {
        self.errors.push(error);
        Fatal(())
    }

    /// Records a warning, which is only built if there is room for it.
    pub fn warn(&mut self, warning: impl FnOnce() -> Diagnostic) {
        if self.warned < limits::DIAGNOSTICS {
            self.warned += 1;
            let warning = warning();
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
    }

    pub fn error_count(&self) -> usize {
        self.errors.len()
    }

    /// The warnings if all is well, and otherwise the errors.
    pub fn finish(self) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
        if self.errors.is_empty() { Ok(self.warnings) } else { Err(self.errors) }
    }
}

/// `1 argument`, `2 arguments`.
pub(crate) fn count_arguments(count: usize) -> String {
    format!("{count} argument{}", if count == 1 { "" } else { "s" })
}
