//! The `everyrun` command: flags, wiring and the exit code. It holds no algorithm.

mod args;
mod check;
mod cluster;
mod formula;
mod input;
mod locks;
mod monitor;
mod output;
mod play;
mod play_circuit;
mod playable;
mod sat;
mod select;
mod trace;
mod watch;
mod witnesses;

use std::process::ExitCode;

use args::{Cli, Command, Limits};
use clap::Parser;
use everyrun_core::Diagnostic;
use everyrun_report as report;
use watch::Watch;

/// What the exit code says. A defect in everyrun itself is a panic, which exits with 101.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Success = 0,
    Violated = 1,
    BadInput = 2,
    Unknown = 3,
    /// These two are the SAT competition's.
    Satisfiable = 10,
    Unsatisfiable = 20,
}

/// Bad usage or bad input.
struct Errors(Vec<Diagnostic>);

impl From<Diagnostic> for Errors {
    fn from(error: Diagnostic) -> Self {
        Self(vec![error])
    }
}

type Result<T, E = Errors> = std::result::Result<T, E>;

fn main() -> ExitCode {
    let (result, json) = match Cli::try_parse() {
        Ok(cli) => (run(&cli), cli.json),
        Err(error) if error.use_stderr() && std::env::args_os().any(|word| word == "--json") => (
            Err(Diagnostic::new(error.to_string().trim_start_matches("error: ").trim_end()).into()),
            true,
        ),
        Err(error) => error.exit(),
    };
    let exit = result.unwrap_or_else(|Errors(errors)| {
        match json {
            true => _ = output::print_raw(&report::json::errors(&errors)),
            false => output::notify(&report::errors(&errors)),
        }
        Exit::BadInput
    });
    ExitCode::from(exit as u8)
}

fn run(cli: &Cli) -> Result<Exit> {
    let (limits, json) = (&cli.limits, cli.json);
    let watched = |work: &(dyn Fn(&Watch) -> Result<Exit> + Sync)| {
        let (pool, watch) = (pool(limits)?, Watch::start(limits));
        pool.install(|| work(&watch))
    };
    match &cli.command {
        Command::Check(args) => watched(&|watch| check::check(args, limits, json, watch)),
        Command::Trace(args) => watched(&|watch| trace::trace(args, json, watch)),
        Command::Monitor(args) => watched(&|watch| monitor::monitor(args, json, watch)),
        Command::Sat(args) => watched(&|watch| sat::sat(args, limits, json, watch)),
        Command::Simulate(args) => watched(&|watch| play::simulate(args, json, watch)),
        Command::Formula(args) => watched(&|_| formula::formula(args, json)),
        Command::Replay(args) => watched(&|watch| play::replay(args, json, watch)),
        Command::Worker(args) => cluster::worker(args, limits),
        Command::Keygen(args) => cluster::keygen(args),
    }
}

fn pool(limits: &Limits) -> Result<rayon::ThreadPool, Diagnostic> {
    let threads = limits
        .threads
        .map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(everyrun_promela::STACK_BYTES)
        .build();
    pool.map_err(|error| {
        Diagnostic::new(format!("cannot start {threads} threads: {error}"))
            .with_help("ask for fewer with --threads")
    })
}
