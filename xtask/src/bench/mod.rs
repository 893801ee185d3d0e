//! Runs SPIN and everyrun side by side, and prints Markdown tables.
//!
//! Each benchmark is a function from a [`Bench`] to its rows of the closing summary, and prints
//! its own table on the way. To add one, write that function and list it in [`BENCHMARKS`].

mod automata;
mod baseline;
mod branching;
mod circuits;
mod cluster;
mod designs;
mod formulas;
mod latency;
mod liveness;
mod models;
mod monitor;
mod reduced;
mod runs;
mod sat;
mod scaling;
mod search;
mod streams;
mod symbolic;
mod table;
mod trace;

use std::path::PathBuf;

use anyhow::{Result, ensure};

use self::table::{Ratios, Table};
use crate::child::Cost;
use crate::everyrun::Everyrun;
use crate::model::Model;
use crate::spin;

type Benchmark = fn(&Bench) -> Result<Vec<Finding>>;

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("search", search::run),
    ("latency", latency::run),
    ("scaling", scaling::run),
    ("liveness", liveness::unfair),
    ("fairness", liveness::fair),
    ("reduced", reduced::run),
    ("branching", branching::run),
    ("automata", automata::run),
    ("cluster", cluster::run),
    ("trace", trace::run),
    ("monitor", monitor::peer),
    ("monitor/scaling", monitor::scaling),
    ("circuits", circuits::run),
    ("reach", symbolic::reach),
    ("orders", symbolic::orders),
    ("slicing", symbolic::slicing),
    ("sat", sat::peers),
    ("interrupted", sat::interrupted),
];

#[derive(clap::Args)]
pub struct Options {
    /// Run only the cases whose name, such as "search/filter.pml N=4", contains this
    #[arg(long = "match", value_name = "NAME")]
    pattern: Option<String>,
    /// A folder of models with an expected.tsv, whose large ones join the search benchmark
    /// [default: ../shared/corpus/promela, if it exists]
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// How many times to run each command; the fastest run counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// The everyrun binary [default: make a release build]
    #[arg(long)]
    bin: Option<PathBuf>,
}

/// What a benchmark is given.
struct Bench<'a> {
    name: &'static str,
    options: &'a Options,
    everyrun: &'a Everyrun,
}

/// A row of the summary.
struct Finding {
    measure: &'static str,
    result: String,
}

impl Finding {
    /// One finding for each column that has any ratios.
    fn from_ratios<const N: usize>(columns: [(&'static str, Ratios); N]) -> Vec<Self> {
        let finding =
            |(measure, ratios): (_, Ratios)| Some(Self { measure, result: ratios.summary()? });
        columns.into_iter().filter_map(finding).collect()
    }
}

impl Bench<'_> {
    /// The folder of Promela models. The corpus's other folders are beside it.
    fn corpus(&self) -> PathBuf {
        let given = self.options.corpus.clone();
        given.unwrap_or_else(|| crate::workspace::root().join(models::DEFAULT_CORPUS))
    }

    /// Whether to measure `model`. If so, announces it as progress.
    fn starts(&self, model: &Model) -> bool {
        self.starts_case(&model.name())
    }

    /// The same for a case that is not a model.
    fn starts_case(&self, name: &str) -> bool {
        let case = format!("{}/{name}", self.name);
        let is_wanted = self.options.pattern.as_ref().is_none_or(|pattern| case.contains(pattern));
        if is_wanted {
            eprintln!("{case}");
        }
        is_wanted
    }

    /// The fastest run of each command. The commands take turns, so that a busy spell on the
    /// machine does not fall on one of them alone.
    fn fastest<const N: usize>(
        &self,
        commands: [&dyn Fn() -> Result<Cost>; N],
    ) -> Result<[Cost; N]> {
        let mut best = [Cost { seconds: f64::INFINITY, mebibytes: 0.0 }; N];
        for _ in 0..self.options.runs {
            for (command, best) in commands.iter().zip(&mut best) {
                let cost = command()?;
                if cost.seconds < best.seconds {
                    *best = cost;
                }
            }
        }
        Ok(best)
    }
}

pub fn run(options: &Options) -> Result<()> {
    let everyrun = Everyrun::new(options.bin.as_deref())?;
    let cores = std::thread::available_parallelism()?;
    println!("{}; {cores} cores; wall time, best of {}.", tool_versions()?, options.runs);
    let mut summary = Table::new("Summary", &["measure", "result"]);
    for &(name, benchmark) in BENCHMARKS {
        for finding in benchmark(&Bench { name, options, everyrun: &everyrun })? {
            summary.push(vec![finding.measure.to_owned(), finding.result]);
        }
    }
    ensure!(!summary.is_empty(), "no case matches; names look like search/filter.pml");
    summary.print();
    Ok(())
}

fn tool_versions() -> Result<String> {
    Ok(format!("{}; {}", spin::version("spin", "-V")?, spin::version("gcc", "--version")?))
}
