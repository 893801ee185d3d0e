//! Seeded random Promela programs and formulas, for holding one checker against another.
//!
//! Each seed enables a random subset of the language ("swarm testing": Groce, Zhang, Eide, Chen
//! and Regehr, ISSTA 2012), so that a failing program is short and points at a few features.
//!
//! SPIN translates Promela to C, so a program has one meaning only if it stays clear of what C or
//! SPIN leaves open. By construction, no program
//!
//! - overflows an `int` or shifts by a bad amount,
//! - refers to a process, or to the channel of a process, that may have been removed,
//! - has a receive that SPIN cannot undo when it backtracks,
//! - meets one of the defects of SPIN that `docs/promela.md` lists,
//! - keeps a value in a `hidden` variable from one step to the next,
//! - loops for ever inside `atomic` or `d_step`, or creates processes without bound.
//!
//! A few programs do contain a deliberate run-time error.
//!
//! ```
//! let program = everyrun_promela_gen::program(7);
//! assert!(program.text.contains("proctype"));
//! ```

mod control;
mod declare;
mod expr;
mod feature;
mod formula;
mod generator;
mod message;
mod process;
mod protocol;
mod scope;
mod statement;

pub use formula::{Logic, formula};
pub use protocol::protocol;

/// How many cases a seeded test tries: `default`, or what the variable `EVERYRUN_CASES` says.
pub fn cases(default: u64) -> u64 {
    std::env::var("EVERYRUN_CASES").ok().and_then(|cases| cases.parse().ok()).unwrap_or(default)
}

/// A generated program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    /// The Promela source, with one simple statement per line.
    pub text: String,
    /// Boolean expressions over the program's globals and labels, to use as atoms of formulas.
    /// They have no side effects and never fail.
    pub conditions: Vec<String>,
}

/// The program for `seed`: the same one on every platform.
pub fn program(seed: u64) -> Program {
    let mut generator = generator::Generator::new(seed);
    let mut parts = generator.globals();
    parts.extend(generator.processes());
    Program { text: parts.join("\n") + "\n", conditions: generator.conditions() }
}
