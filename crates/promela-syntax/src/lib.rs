//! Promela text to a syntax tree.
//!
//! The lexer feeds a built-in C preprocessor, whose tokens a recursive-descent parser turns into
//! an [`ast`], expanding inlines as it meets their calls. Every token remembers how it came about,
//! so [`Sources`] can lead from any node back to the text that the user wrote.
//!
//! The language is that of SPIN 6.5.2. More is accepted where the meaning is plain, and what SPIN
//! accepts means the same here. This crate resolves no names and knows nothing of what models do.

pub mod ast;
mod lexer;
pub mod limits;
mod parser;
mod preprocess;
mod problems;
mod sources;
mod token;

use std::path::{Path, PathBuf};

use everyrun_core::Diagnostic;

use crate::preprocess::Preprocessor;
use crate::problems::Problems;
pub use crate::sources::{Sources, Span};
pub use crate::token::Token;

/// What the command line says to the preprocessor.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Macros, each as `NAME`, `NAME=VALUE` or `NAME(x)=VALUE`.
    pub defines: Vec<String>,
    /// Where to look for included files, after the directory of the file that includes them.
    pub include_dirs: Vec<PathBuf>,
}

/// A parsed model.
#[derive(Debug)]
pub struct Syntax {
    /// The top-level items, in order.
    pub items: Vec<ast::Item>,
    /// What the spans in the items refer to.
    pub sources: Sources,
    /// What was accepted but looks like a mistake.
    pub warnings: Vec<Diagnostic>,
}

/// Parses `bytes`, the contents of the file at `path`, and the files that it includes.
///
/// Input that is nested as deeply as [`limits`] allows takes up to [`limits::STACK_BYTES`] of stack.
///
/// # Errors
///
/// At least one diagnostic. If the preprocessor fails, only its errors are given, since the syntax
/// errors that follow from a missing file or macro would mislead.
pub fn parse(path: &Path, bytes: &[u8], options: &Options) -> Result<Syntax, Vec<Diagnostic>> {
    let mut sources = Sources::new();
    let mut problems = Problems::default();
    let tokens = Preprocessor::new(&mut sources, &mut problems, options).run(path, bytes);
    let items = match tokens {
        Ok(tokens) if problems.error_count() == 0 => {
            parser::parse(tokens, &mut sources, &mut problems)
        }
        _ => Vec::new(),
    };
    problems.finish().map(|warnings| Syntax { items, sources, warnings })
}
