//! One file's text, and its lines.

use std::ops::Range;
use std::path::{Path, PathBuf};

use everyrun_core::Place;
use rustc_hash::FxHashMap;

/// A file as the lexer sees it.
#[derive(Debug)]
pub(crate) struct File {
    pub path: PathBuf,
    /// Every line ends in `\n`, except that a continued line is joined to the next.
    pub text: String,
    /// Where each of the user's lines starts in `text`, continued or not.
    line_starts: Vec<usize>,
    /// From the start of each directive to the end of it and of any group that it skips.
    pub directives: FxHashMap<usize, usize>,
    /// For an excerpt from another text: where it stands there.
    pub excerpt_of: Option<Place>,
}

impl File {
    pub fn new(path: &Path, bytes: &[u8]) -> Self {
        let (decoded, _, _) = encoding_rs::UTF_8.decode(bytes);
        let mut text = String::with_capacity(decoded.len() + 1);
        let mut line_starts = Vec::new();
        for line in decoded.lines().flat_map(|line| line.split('\r')) {
            line_starts.push(text.len());
            match line.trim_end_matches([' ', '\t']).strip_suffix('\\') {
                Some(continued) => text.push_str(continued),
                None => text.extend([line, "\n"]),
            }
        }
        if line_starts.is_empty() {
            line_starts.push(0);
        }
        Self {
            path: path.to_owned(),
            text,
            line_starts,
            directives: FxHashMap::default(),
            excerpt_of: None,
        }
    }

    /// The number of the line that holds `offset`, counted from 1.
    pub fn line_number(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// Where the line with this number ends and the next starts.
    pub fn line_end(&self, number: usize) -> usize {
        self.line_starts.get(number).copied().unwrap_or(self.text.len())
    }

    /// The part of `range` that is on its first line.
    pub fn place(&self, range: Range<usize>) -> Place {
        let line = self.line_number(range.start);
        let (start, end) = (self.line_starts[line - 1], self.line_end(line));
        let covered = self.text[range.start..range.end.min(end)].trim_end();
        let (before, width) =
            (self.text[start..range.start].chars().count(), covered.chars().count().max(1));
        let source_line = self.text[start..end].trim_end_matches('\n').to_owned();
        match self.excerpt_of.clone() {
            None => Place {
                file: self.path.display().to_string(),
                line,
                column: before + 1,
                width,
                source_line,
            },
            // An excerpt may have been rewritten on its way here.
            Some(whole) if line > 1 || !whole.source_line.contains(&source_line) => whole,
            Some(whole) => Place { column: whole.column + before, width, ..whole },
        }
    }
}
