//! Errors and warnings about the user's input.

use std::fmt;

use serde::Serialize;

/// A stretch of one line of the user's text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Place {
    /// The file, spelt as the user spelt it.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in characters.
    pub column: usize,
    /// The number of characters to underline.
    #[serde(skip)]
    pub width: usize,
    /// The whole line, without its ending.
    #[serde(skip)]
    pub source_line: String,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// A second place that explains the first, such as the call of a macro.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Note {
    /// What this place has to do with it.
    pub message: String,
    /// Where.
    #[serde(flatten)]
    pub place: Place,
}

/// An error or a warning. The list that holds it says which.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Diagnostic {
    /// What is wrong.
    pub message: String,
    /// Where, if it is in a file.
    #[serde(flatten)]
    pub place: Option<Place>,
    /// A way to fix it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// Related places, innermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
}

impl Diagnostic {
    /// A diagnostic with no place.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), place: None, help: None, notes: Vec::new() }
    }

    /// Adds a way to fix the problem.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}

/// The name among `known` that `name` is most likely a misspelling of.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let tolerance = name.chars().count().div_ceil(3).min(3);
    known
        .into_iter()
        .filter(|other| other.len().abs_diff(name.len()) <= tolerance && other.len() <= 256)
        .map(|other| (strsim::osa_distance(&name, &other.to_lowercase()), other))
        .filter(|&(distance, _)| distance <= tolerance && distance < name.len())
        .min()
        .map(|(_, other)| other)
}
