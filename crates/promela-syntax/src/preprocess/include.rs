//! Finds and opens files.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{fs, iter};

use everyrun_core::Diagnostic;

use super::Preprocessor;
use super::reader::Reader;
use crate::limits;
use crate::problems::Fatal;
use crate::sources::{File, Span};
use crate::token::{Kind, Token, span_of, spell};

impl Preprocessor<'_> {
    /// Makes `bytes` the next text to be read. `directive` is the `#include` that asks for it.
    pub(super) fn open(
        &mut self,
        path: &Path,
        bytes: &[u8],
        directive: Option<Span>,
    ) -> Result<(), Fatal> {
        self.source_bytes += bytes.len();
        if self.source_bytes > limits::SOURCE_BYTES {
            let limit = limits::SOURCE_BYTES >> 20;
            let message = format!("`{}` makes the model larger than {limit} MiB", path.display());
            let error = match directive {
                Some(span) => self.sources.diagnostic(span, message),
                None => Diagnostic::new(message),
            };
            let help = "use arrays, loops and `active [N]` in place of repeated text";
            return Err(self.problems.fatal(error.with_help(help)));
        }
        let depth = self.readers.last().map_or(0, |reader| reader.depth + 1);
        self.readers.push(Reader::new(self.sources.add_file(File::new(path, bytes)), depth));
        Ok(())
    }

    pub(super) fn include(&mut self, directive: Span, operands: &[Token]) -> Result<(), Fatal> {
        let span = span_of(operands).unwrap_or(directive);
        let name = match file_name(operands) {
            Some(name) => Some(name),
            None => file_name(&self.expand_list(operands, span)?),
        };
        let Some(name) = name else {
            return self.error(span, "expected the name of a file", "write `#include \"file\"`");
        };
        if let Some(earlier) = &self.options.included {
            return match earlier.get(self.sources.included.len()) {
                Some(included) => self.enter(included.clone(), span),
                None => self.error(
                    span,
                    format!("`{name}` cannot be included here"),
                    "include it in the model",
                ),
            };
        }
        let Some(path) = self.find(&name) else {
            let help = "put it beside the file that includes it, or name its directory with `-I`";
            return self.error(span, format!("cannot find the file `{name}`"), help);
        };

        self.includes += 1;
        let guard = "guard the file with `#pragma once` or `#ifndef`";
        if self.includes > limits::INCLUDES {
            let message = format!("files are included more than {} times", limits::INCLUDES);
            return Err(self.fatal(span, message, guard));
        }
        if path.canonicalize().is_ok_and(|path| self.included_once.contains(&path)) {
            return self.enter(None, span);
        }
        // Only the depth shows that a cycle is endless, since a conditional may break it.
        if self.reader().depth >= limits::INCLUDE_DEPTH {
            let limit = limits::INCLUDE_DEPTH;
            let message =
                format!("`{name}` includes itself, or includes nest more than {limit} deep");
            return Err(self.fatal(span, message, guard));
        }
        match read(&path) {
            Ok(bytes) => {
                self.open(&path, &bytes, Some(span))?;
                self.sources.included.push(Some((path.display().to_string(), bytes)));
                Ok(())
            }
            Err(error) => {
                let message = format!("cannot read `{}`: {error}", path.display());
                self.error(span, message, "check the file's permissions")
            }
        }
    }

    fn enter(&mut self, included: crate::Included, directive: Span) -> Result<(), Fatal> {
        included
            .iter()
            .try_for_each(|(name, bytes)| self.open(Path::new(name), bytes, Some(directive)))?;
        self.sources.included.push(included);
        Ok(())
    }

    /// Obeys `#pragma once`.
    pub(super) fn include_only_once(&mut self) {
        let file = self.reader().file;
        if self.options.included.is_none() {
            self.included_once.extend(self.sources.file(file).path.canonicalize());
        }
    }

    /// Only regular files are found: reading a device or a pipe might never end.
    fn find(&mut self, name: &str) -> Option<PathBuf> {
        let file = self.reader().file;
        let beside = self.sources.file(file).path.parent().unwrap_or(Path::new(""));
        iter::once(beside)
            .chain(self.options.include_dirs.iter().map(PathBuf::as_path))
            .map(|directory| directory.join(name))
            .find(|path| path.is_file())
    }
}

/// The name in `"name"` or `<name>`.
fn file_name(operands: &[Token]) -> Option<String> {
    match operands {
        [name, ..] if name.kind == Kind::String => Some(name.unquoted().to_owned()),
        [open, name @ .., close] if open.is("<") && close.is(">") => Some(spell(name)),
        _ => None,
    }
}

/// Reads no more than it takes to see that a file is too large.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(limits::SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
