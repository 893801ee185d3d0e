//! Development tasks that need other tools installed: `cargo xtask --help`.

mod answer;
mod bench;
mod child;
mod differential;
mod everyrun;
mod ltlcross;
mod model;
mod restate;
mod spin;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

/// Compares everyrun with SPIN. Needs `spin` and `gcc` on the PATH.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Compare counts and errors on generated programs
    Differential(differential::Options),
    /// Compare time and memory, and print Markdown tables
    Bench(bench::Options),
    /// Check the automata of random formulas with Spot's `randltl`, `ltlcross` and `ltl2tgba`
    Ltlcross(ltlcross::Options),
    /// Compare violations with those recorded for DejaVu, MonPoly and Reelay
    Restate(restate::Options),
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Differential(options) => differential::run(&options),
        Task::Bench(options) => bench::run(&options),
        Task::Ltlcross(options) => ltlcross::run(&options),
        Task::Restate(options) => restate::run(&options),
    };
    if let Err(error) = result {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
