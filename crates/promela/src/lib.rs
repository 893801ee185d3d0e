//! The meaning of Promela, compiled or interpreted. It does not know how states are searched or
//! stored.
//!
//! A syntax tree is *resolved* into guarded commands, which are fitted to one search and *lowered*
//! to routines of loads, stores and jumps. The *machine* runs those, and a counterexample is
//! *replayed* one statement at a time on the model as it was written.

#[cfg(any(target_endian = "big", not(target_pointer_width = "64")))]
compile_error!("everyrun needs a little-endian processor with 64-bit addresses");

mod analysis;
mod code;
mod fit;
mod limits;
mod lower;
mod machine;
mod model;
mod notes;
mod program;
mod property;
mod protocol;
mod reorder;
mod replay;
mod resolve;

use std::path::Path;
use std::sync::Arc;

use everyrun_core::{Diagnostic, FaultKind};
pub use everyrun_promela_syntax::limits::SOURCE_BYTES;
use everyrun_promela_syntax::{Included, Syntax, ast};
pub use fit::{Purpose, Reduction};
pub use machine::Tiering;
pub use model::{PromelaModel, Scratch};
use program::Program;
pub use property::{Given, Property};
pub use replay::{Decision, Explainer, NotEnabled, Pick, Run, SavedRun};

/// The stack that a thread needs to load or run the most deeply nested model that is accepted.
pub const STACK_BYTES: usize = 256 << 20;

/// What a model is read with. A witness records it.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Options {
    /// Macros, each as `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Where to look for included files.
    pub include_dirs: Vec<std::path::PathBuf>,
    /// Properties to check instead of the model's own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub given: Vec<Given>,
}

/// All that a model was read from, so that it can be read again with no files.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Source {
    name: String,
    bytes: Vec<u8>,
    included: Vec<Included>,
    options: Options,
}

impl Source {
    /// The text of the model and of each file that it includes, wherever those were.
    pub fn into_texts(self) -> (Vec<String>, Options) {
        let all =
            [self.bytes].into_iter().chain(self.included.into_iter().flatten().map(|it| it.1));
        (all.map(|it| String::from_utf8_lossy(&it).into_owned()).collect(), self.options)
    }
}

/// A model that has been read and found well formed.
pub struct Promela {
    syntax: Syntax,
    source: Source,
    program: Arc<Program>,
    properties: Vec<Property>,
}

impl Promela {
    /// Reads the model in `bytes`, whose includes are found from `path`.
    pub fn load(path: &Path, bytes: &[u8], options: &Options) -> Result<Self, Vec<Diagnostic>> {
        Self::read(path, bytes, options, None)
    }

    /// Reads a model again, and opens no file.
    pub fn from_source(
        Source { name, bytes, included, options }: Source,
    ) -> Result<Self, Vec<Diagnostic>> {
        Self::read(Path::new(&name), &bytes, &options, Some(included))
    }

    /// What it was read from.
    pub fn source(&self) -> Source {
        self.source.clone()
    }

    fn read(
        path: &Path,
        bytes: &[u8],
        options: &Options,
        included: Option<Vec<Included>>,
    ) -> Result<Self, Vec<Diagnostic>> {
        let Options { defines, include_dirs, given } = options.clone();
        let mut syntax = everyrun_promela_syntax::parse(
            path,
            bytes,
            &everyrun_promela_syntax::Options { defines, include_dirs, included },
        )?;
        let formulas = property::Formulas::read(&mut syntax, &given)?;
        let resolve::Meaning { mut program, conditions, warnings } =
            resolve::resolve(&syntax, &formulas.expressions)?;
        syntax.warnings.extend(warnings);
        let mut properties =
            property::Binder::bind(formulas, conditions, &mut program, &syntax.sources)
                .map_err(|it| vec![it])?;
        properties.extend(property::implied(&mut program));
        analysis::reset_hidden(
            &mut program,
            properties.iter().flat_map(|it| it.atoms.iter().copied()),
        );
        properties.retain(|it| it.is_given != given.is_empty());
        let mut names: rustc_hash::FxHashSet<_> =
            FaultKind::SAFETY.map(FaultKind::property).into_iter().collect();
        if let Some(twice) = properties.iter().find(|it| !names.insert(&it.name)) {
            let error = Diagnostic::new(format!("two properties are called `{}`", twice.name));
            return Err(vec![error.with_help("rename one of them")]);
        }
        let included = std::mem::take(&mut syntax.included);
        let source = Source {
            name: path.display().to_string(),
            bytes: bytes.to_vec(),
            included,
            options: options.clone(),
        };
        Ok(Self { syntax, source, program: Arc::new(program), properties })
    }

    /// What is doubtful in the text.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.syntax.warnings
    }

    /// The temporal properties that were given or, if none were, those that the model states.
    pub fn properties(&self) -> &[Property] {
        &self.properties
    }

    /// Places an error in the formula of one of its properties.
    pub fn diagnostic(&self, property: &Property, error: &everyrun_logic::Error) -> Diagnostic {
        property.origin.diagnostic(error, &self.syntax.sources)
    }

    /// Where one of its properties is stated.
    pub fn place(&self, property: &Property) -> Option<everyrun_core::Place> {
        let whole = everyrun_logic::Error {
            span: property.formula.span.clone(),
            message: String::new(),
            help: None,
        };
        match property.watched {
            Some(claim) => Some(self.syntax.sources.place(self.program.proctypes[claim].span)),
            None => property.is_formula().then(|| self.diagnostic(property, &whole).place)?,
        }
    }

    /// Whether it has an `ltl` block or a never claim.
    pub fn has_claim(&self) -> bool {
        self.syntax.items.iter().any(|item| match item {
            ast::Item::Claim(claim) => claim.kind == ast::ClaimKind::Never,
            _ => matches!(item, ast::Item::Ltl(_)),
        })
    }

    /// A run at its start. It keeps the letters of `property`, if it is given one.
    pub fn run(&self, property: Option<&Property>) -> Run<'_> {
        Run::new(self, property)
    }
}
