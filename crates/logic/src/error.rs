//! Errors in a formula, and where they are.

use std::fmt;

use everyrun_core::{Diagnostic, Place};

use crate::Span;

/// Why a formula is refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The part at fault.
    pub span: Span,
    /// What is wrong.
    pub message: String,
    /// A way to fix it.
    pub help: Option<String>,
}

impl Error {
    /// An error with no help.
    pub fn new(span: &Span, message: impl Into<String>) -> Self {
        Self { span: span.clone(), message: message.into(), help: None }
    }

    /// Adds a way to fix the problem.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// The error as users see it, given the `text` that was parsed and the `file` that held it.
    pub fn diagnostic(&self, file: &str, text: &str) -> Diagnostic {
        Diagnostic {
            place: Some(place(file, text, &self.span)),
            help: self.help.clone(),
            ..Diagnostic::new(&self.message)
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// The part of `span` that is on the line of `text` where it starts.
pub fn place(file: &str, text: &str, span: &Span) -> Place {
    let (before, after) = text.split_at(text.floor_char_boundary(span.start));
    let before = before.strip_prefix('\u{feff}').unwrap_or(before);
    let left = before.rsplit('\n').next().unwrap_or_default();
    let right = after.split(['\r', '\n']).next().unwrap_or_default();
    Place {
        file: file.to_owned(),
        line: before.matches('\n').count() + 1,
        column: left.chars().count() + 1,
        width: right[..right.floor_char_boundary(span.len())].chars().count().max(1),
        source_line: format!("{left}{right}"),
    }
}
