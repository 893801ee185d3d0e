//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use everyrun_core::Cause;

/// Checks every run of a concurrent system.
///
/// Exit codes: 0 holds, 1 violated, 2 bad usage or input, 3 unknown.
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON document instead of text
    #[arg(long, global = true, display_order = 100)]
    pub json: bool,
    #[command(flatten)]
    pub limits: Limits,
}

#[derive(Subcommand)]
pub enum Command {
    /// Does every run of this model satisfy its properties?
    Check(Box<Check>),
    /// Does every ordering of this recorded run satisfy them?
    Trace(crate::trace::Args),
    /// Does the run that is happening satisfy them?
    Monitor(crate::monitor::Args),
    /// Is this formula satisfiable?
    Sat(crate::sat::Args),
    /// Show one run of a model, picked at random or by hand
    Simulate(Simulate),
    /// Show a saved run
    Replay(Replay),
    /// What does this formula mean?
    Formula(crate::formula::Args),
    /// Lend this machine to a cluster
    Worker(crate::cluster::WorkerArgs),
    /// Make the key of a cluster
    Keygen(crate::cluster::KeygenArgs),
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// Threads to search with [default: every core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Give up after this long, such as 90s or 2h [default: never]
    #[arg(long, global = true, value_name = "TIME", value_parser = duration)]
    pub timeout: Option<Duration>,
    /// Give up rather than use more, such as 500M or 4G [default: most of what is free]
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    pub memory: Option<u64>,
}

#[derive(Args)]
pub struct Model {
    /// The model, which may be compressed as .gz, .xz or .zst
    #[arg(value_name = "MODEL")]
    pub path: PathBuf,
    /// Its language [default: by its extension, or else promela]
    #[arg(long)]
    pub format: Option<Format>,
    /// Take names for an AIGER file from a -map, -vmap or -ywmap of Yosys's write_aiger
    #[arg(long, value_name = "FILE")]
    pub map: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// Look for included files here too
    #[arg(short = 'I', value_name = "DIR")]
    pub include_dirs: Vec<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    #[value(alias = "pml")]
    Promela,
    #[value(aliases = ["aig", "aag"])]
    Aiger,
    #[value(alias = "btor")]
    Btor2,
    Smv,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub model: Model,
    #[command(flatten)]
    pub selection: Selection,
    /// How to search
    #[arg(long, default_value = "auto")]
    pub engine: Engine,
    /// Check frames 0 to K of a circuit; if nothing is proved by then, the verdict is unknown
    #[arg(long, value_name = "K")]
    pub bound: Option<usize>,
    /// Require each bad state of a circuit to be reachable
    #[arg(long, conflicts_with_all = ["formulas", "spec"])]
    pub cover: bool,
    /// Save the proof for a circuit, as a witness circuit in AIGER
    #[arg(long, value_name = "FILE")]
    pub certificate: Option<PathBuf>,
    /// Start BDDs with the order of variables in this file of NuSMV's
    #[arg(long, value_name = "FILE")]
    pub order_file: Option<PathBuf>,
    /// The number of BDD nodes at which a worker shares out its states [default: 5000]
    #[arg(long, value_name = "NODES", help_heading = "Cluster")]
    pub slice_at: Option<usize>,
    /// Consider only runs in which a process that can always move does
    #[arg(long)]
    pub fair: bool,
    /// Turn every reduction off; verdicts do not change
    #[arg(long)]
    pub no_reduce: bool,
    /// How to remember states
    #[arg(long, value_name = "HOW", default_value = "exact", conflicts_with_all = ["workers", "local_workers"])]
    pub store: Store,
    /// Also write the state graph of a small model, for Graphviz
    #[arg(long, value_name = "FILE")]
    pub graph: Option<PathBuf>,
    /// Visit every state, and report exactly how many there are; checks safety only
    #[arg(long, conflicts_with_all = ["formulas", "spec", "store"])]
    pub count: bool,
    /// Search on after a violation, and list each failing statement once
    #[arg(long)]
    pub keep_going: bool,
    /// Save the first counterexample, for `everyrun replay`; for a circuit, .vcd gives a waveform
    #[arg(long, value_name = "FILE")]
    pub witness: Option<PathBuf>,
    /// Save a counterexample for each violating state, or for each property of a circuit
    #[arg(long, value_name = "DIR", conflicts_with = "store")]
    pub witness_dir: Option<PathBuf>,
    /// Save progress there, and resume from it if it fits this input
    #[arg(long, value_name = "DIR", conflicts_with = "store")]
    pub checkpoint: Option<PathBuf>,
    /// How often to save it
    #[arg(long, value_name = "TIME", default_value = "60s", requires = "checkpoint", value_parser = duration)]
    pub checkpoint_every: Duration,
    #[command(flatten)]
    pub cluster: crate::cluster::Args,
    /// What decides which worker keeps a state
    #[arg(long, value_name = "BY", default_value = "hash", help_heading = "Cluster")]
    pub partition: Partition,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Engine {
    /// Whatever suits the model; for a circuit, a race of all that follow
    Auto,
    /// State by state, for Promela
    Explicit,
    /// Binary decision diagrams, which also count states and check CTL
    Bdd,
    /// Bounded model checking, which finds a shortest counterexample
    Bmc,
    /// k-induction
    Kind,
    /// IC3, also known as property directed reachability
    #[value(alias = "pdr")]
    Ic3,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Partition {
    /// All of it, which makes shares even
    Hash,
    /// The state of a few processes, which keeps most steps at home
    Process,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Store {
    /// Whole, which can prove a property
    Exact,
    /// As a few bits each, for a model too large for memory; it can only find violations
    Bitstate,
}

#[derive(Args, Clone)]
pub struct Selection {
    /// Check this formula instead of the input's own properties; they are named f0, f1 and so on
    #[arg(short, long = "formula", value_name = "FORMULA", allow_hyphen_values = true)]
    pub formulas: Vec<String>,
    /// Check the properties in this file instead of the input's own
    #[arg(long, value_name = "FILE")]
    pub spec: Vec<PathBuf>,
    /// Check only these properties; `safety` is assertions, deadlock and runtime-errors
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub only: Vec<String>,
    /// Leave these properties out
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub skip: Vec<String>,
    /// Exit with 0 when the verdict is unknown for these causes only
    #[arg(long, value_name = "CAUSES", value_delimiter = ',', value_parser = cause())]
    pub allow: Vec<Cause>,
}

#[derive(Args)]
pub struct Simulate {
    #[command(flatten)]
    pub model: Model,
    /// The same seed gives the same run [default: a new one, which is printed]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Stop after this many steps [default: 10000, 10000000 with --output-only, 20 for a circuit]
    #[arg(long, value_name = "N")]
    pub steps: Option<usize>,
    /// Ask which step to take wherever there is a choice
    #[arg(short, long)]
    pub interactive: bool,
    /// Save the run, for `everyrun replay`; for a circuit, .vcd gives a waveform
    #[arg(long, value_name = "FILE")]
    pub witness: Option<PathBuf>,
    /// Print only what the model prints
    #[arg(long, conflicts_with = "json")]
    pub output_only: bool,
}

#[derive(Args)]
pub struct Replay {
    #[command(flatten)]
    pub model: Model,
    /// A run that --witness or --witness-dir saved
    pub witness: PathBuf,
    /// Also write the run of a circuit as a waveform
    #[arg(long, value_name = "FILE")]
    pub vcd: Option<PathBuf>,
    /// Print only what the model prints
    #[arg(long, conflicts_with = "json")]
    pub output_only: bool,
}

pub fn role_and_path(text: &str) -> Result<(String, String), &'static str> {
    let (role, path) = text.split_once('=').ok_or("write it as in process=host.name")?;
    Ok((role.trim().to_owned(), path.trim().to_owned()))
}

fn cause() -> impl TypedValueParser<Value = Cause> {
    PossibleValuesParser::new(Cause::NAMES.map(|(_, name)| name)).try_map(|name| {
        Cause::NAMES.iter().find(|it| it.1 == name).map(|it| it.0).ok_or("no such cause")
    })
}

/// A bare number is in seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).map_err(|error| error.to_string()),
        Err(_) => humantime::parse_duration(text).map_err(|error| error.to_string()),
    }
}

fn size(text: &str) -> Result<u64, String> {
    match parse_size::Config::new().with_binary().parse_size(text) {
        Ok(bytes) if bytes >= 1 << 20 => Ok(bytes),
        _ => Err("give at least 1M, with its unit, as in 500M or 4G".to_owned()),
    }
}
