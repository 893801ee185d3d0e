//! The meaning of Promela, compiled or interpreted. It does not know how states are searched or
//! stored.
//!
//! A syntax tree is *resolved* into guarded commands, which are *lowered* to routines of loads,
//! stores and jumps. The *machine* runs those, and a counterexample is *replayed* one statement at
//! a time.

#[cfg(any(target_endian = "big", not(target_pointer_width = "64")))]
compile_error!("everyrun needs a little-endian processor with 64-bit addresses");

mod analysis;
mod code;
mod limits;
mod lower;
mod machine;
mod model;
mod program;
mod protocol;
mod replay;
mod resolve;

use std::path::Path;
use std::sync::Arc;

use everyrun_core::Diagnostic;
pub use everyrun_promela_syntax::Options;
use everyrun_promela_syntax::Syntax;
use everyrun_promela_syntax::ast::{ClaimKind, Item};
pub use everyrun_promela_syntax::limits::SOURCE_BYTES;
pub use machine::Tiering;
pub use model::{PromelaModel, Scratch};
use program::Program;
pub use replay::{Decision, NotEnabled, Pick, Run, SavedRun};

/// The stack that a thread needs to load or run the most deeply nested model that is accepted.
pub const STACK_BYTES: usize = 256 << 20;

/// A model that has been read and found well formed.
pub struct Promela {
    syntax: Syntax,
    options: Options,
    program: Arc<Program>,
}

impl Promela {
    /// Reads the model in `bytes`, whose includes are found from `path`.
    pub fn load(path: &Path, bytes: &[u8], options: &Options) -> Result<Self, Vec<Diagnostic>> {
        let mut syntax = everyrun_promela_syntax::parse(path, bytes, options)?;
        let (mut program, warnings) = resolve::resolve(&syntax)?;
        syntax.warnings.extend(warnings);
        analysis::reset_hidden(&mut program);
        Ok(Self { syntax, options: options.clone(), program: Arc::new(program) })
    }

    /// What is doubtful in the text.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.syntax.warnings
    }

    /// The names of the properties that the model states, beyond safety.
    pub fn temporal_properties(&self) -> Vec<String> {
        let blocks = self.syntax.items.iter().filter_map(|item| match item {
            Item::Ltl(block) => Some(block),
            _ => None,
        });
        let mut unnamed = (0..).map(|index| format!("ltl_{index}"));
        let mut names: Vec<_> = blocks
            .filter_map(|it| {
                it.name.as_ref().map(|name| name.text.clone()).or_else(|| unnamed.next())
            })
            .collect();
        names.extend(
            self.program.proctypes.iter().filter(|it| it.claim.is_some()).map(|it| it.name.clone()),
        );
        let labels =
            || self.program.processes().flat_map(|(_, it)| &it.locations).map(|it| it.labels);
        names.extend(labels().any(|it| it.accept).then(|| "acceptance".to_owned()));
        names.extend(labels().any(|it| it.progress).then(|| "progress".to_owned()));
        names
    }

    /// Whether it has an `ltl` block or a never claim.
    pub fn has_claim(&self) -> bool {
        self.syntax.items.iter().any(|item| match item {
            Item::Claim(claim) => claim.kind == ClaimKind::Never,
            _ => matches!(item, Item::Ltl(_)),
        })
    }

    /// The model as a transition system.
    pub fn model(&self, tiering: Tiering) -> PromelaModel {
        PromelaModel::new(Arc::clone(&self.program), tiering)
    }

    /// A run at its start.
    pub fn run(&self) -> Run<'_> {
        Run::new(self)
    }
}
