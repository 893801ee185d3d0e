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

use everyrun_core::{Diagnostic, Place};

use crate::preprocess::{Macros, Preprocessor};
use crate::problems::Problems;
use crate::sources::File;
pub use crate::sources::{Sources, Span};
pub use crate::token::Token;

/// What the command line says to the preprocessor.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Macros, each as `NAME`, `NAME=VALUE` or `NAME(x)=VALUE`.
    pub defines: Vec<String>,
    /// Where to look for included files, after the directory of the file that includes them.
    pub include_dirs: Vec<PathBuf>,
    /// What an earlier parse [included](Syntax::included). If given, no file is looked for or read.
    pub included: Option<Vec<Included>>,
}

/// The name and the bytes that one `#include` brought in, or nothing if `#pragma once` stopped it.
pub type Included = Option<(String, Vec<u8>)>;

/// A parsed model.
pub struct Syntax {
    /// The top-level items, in order.
    pub items: Vec<ast::Item>,
    /// What the spans in the items refer to.
    pub sources: Sources,
    /// What was accepted but looks like a mistake.
    pub warnings: Vec<Diagnostic>,
    /// For each `#include`, in order.
    pub included: Vec<Included>,
    macros: Macros,
}

impl Syntax {
    /// Whether `name` is a macro at the end of the model.
    pub fn defines(&self, name: &str) -> bool {
        self.macros.defines(name)
    }

    /// Splits `text`, which stands at `place` outside the model, and expands the model's macros.
    pub fn tokens(&mut self, text: &str, place: Place) -> Result<Vec<Token>, Vec<Diagnostic>> {
        let mut file = File::new(Path::new(&place.file), text.as_bytes());
        file.excerpt_of = Some(place);
        let (mut problems, options) =
            (Problems::default(), Options { included: Some(Vec::new()), ..Options::default() });
        let tokens = Preprocessor::new(&mut self.sources, &mut problems, &options)
            .run_excerpt(file, &self.macros);
        problems.finish().map(|_| tokens.unwrap_or_default())
    }

    /// Parses one expression.
    pub fn expression(&mut self, tokens: Vec<Token>) -> Result<ast::Expr, Vec<Diagnostic>> {
        let mut problems = Problems::default();
        let expression = parser::expression(tokens, &self.items, &mut self.sources, &mut problems);
        problems.finish().and_then(|_| expression.ok_or_else(Vec::new))
    }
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
    let (items, macros) = match tokens {
        Ok((tokens, macros)) if problems.error_count() == 0 => {
            (parser::parse(tokens, &mut sources, &mut problems), macros)
        }
        _ => Default::default(),
    };
    problems.finish().map(|warnings| Syntax {
        items,
        included: std::mem::take(&mut sources.included),
        sources,
        warnings,
        macros,
    })
}
