//! The C preprocessor, as `gcc -std=gnu99 -E` runs it for SPIN.
//!
//! Tokens are pulled through three layers: `reader` lexes a file, `directive` obeys the lines
//! that start with `#`, and `expand` replaces macros.

mod condition;
mod define;
mod directive;
mod expand;
mod include;
mod reader;
mod substitute;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use self::define::Macro;
use self::expand::Pending;
use self::reader::Reader;
use crate::Options;
use crate::problems::{Fatal, Problems};
use crate::sources::{File, Sources, Span};
use crate::token::{Gap, Token};

/// The macros that are defined at some point.
#[derive(Default)]
pub(crate) struct Macros(FxHashMap<SmolStr, Arc<Macro>>);

impl Macros {
    pub fn defines(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }
}

pub(crate) struct Preprocessor<'a> {
    sources: &'a mut Sources,
    problems: &'a mut Problems,
    options: &'a Options,
    macros: FxHashMap<SmolStr, Arc<Macro>>,

    /// The open files, innermost last.
    readers: Vec<Reader>,
    /// The canonical paths of the files that said `#pragma once`.
    included_once: FxHashSet<PathBuf>,
    includes: usize,
    source_bytes: usize,

    /// What is to be read before the files, next last.
    pending: Vec<Pending>,
    /// The macros whose replacement is being read.
    active: FxHashSet<SmolStr>,
    /// The least gap before the next token that is read.
    gap: Gap,
    /// How many token lists are being expanded, one within the other.
    depth: usize,
    /// The next value of `__COUNTER__`.
    counter: usize,
}

impl<'a> Preprocessor<'a> {
    pub fn new(sources: &'a mut Sources, problems: &'a mut Problems, options: &'a Options) -> Self {
        Self {
            sources,
            problems,
            options,
            macros: FxHashMap::default(),
            readers: Vec::new(),
            included_once: FxHashSet::default(),
            includes: 0,
            source_bytes: 0,
            pending: Vec::new(),
            active: FxHashSet::default(),
            gap: Gap::None,
            depth: 0,
            counter: 0,
        }
    }

    /// The tokens of the model, with all directives obeyed and all macros expanded, and the
    /// macros that are defined at its end.
    pub fn run(mut self, path: &Path, bytes: &[u8]) -> Result<(Vec<Token>, Macros), Fatal> {
        self.open(path, bytes, None)?;
        // The file opened last is read first.
        for define in self.options.defines.iter().rev() {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            let line = format!("#define {name} {value}").replace(['\n', '\r'], " ");
            let file = File::new(Path::new("<command line>"), line.as_bytes());
            self.readers.push(Reader::new(self.sources.add_file(file), 0));
        }
        Ok((self.expand_all()?, Macros(self.macros)))
    }

    /// The tokens of a piece of text that stands outside the model.
    pub fn run_excerpt(mut self, file: File, macros: &Macros) -> Result<Vec<Token>, Fatal> {
        self.macros = macros.0.clone();
        self.readers.push(Reader::new(self.sources.add_file(file), 0));
        self.expand_all()
    }

    fn error(&mut self, span: Span, message: impl Into<String>, help: &str) -> Result<(), Fatal> {
        self.problems.error(self.sources.diagnostic(span, message).with_help(help))
    }

    fn fatal(&mut self, span: Span, message: impl Into<String>, help: &str) -> Fatal {
        self.problems.fatal(self.sources.diagnostic(span, message).with_help(help))
    }
}

/// What is wrong with a directive. Reading goes on at the next line.
struct Malformed {
    span: Span,
    message: String,
    help: &'static str,
}

impl Malformed {
    fn new(span: Span, message: impl Into<String>, help: &'static str) -> Self {
        Self { span, message: message.into(), help }
    }

    fn report(self, preprocessor: &mut Preprocessor<'_>) -> Result<(), Fatal> {
        preprocessor.error(self.span, self.message, self.help)
    }
}
