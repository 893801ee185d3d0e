//! Running on other processes: `--workers`, `--local-workers`, `everyrun worker` and `everyrun keygen`.

mod local;
mod worker;

use std::path::{Path, PathBuf};

use everyrun_cluster::{Cluster, Key};
use everyrun_core::{Cause, Diagnostic, Lost, Peers, WorkerStats};
use everyrun_explicit::Team;
use everyrun_promela::Source;
use serde::{Deserialize, Serialize};

use self::local::LocalWorkers;
pub use self::worker::{WorkerArgs, worker};
use crate::args::Limits;
use crate::watch::Watch;
use crate::{Exit, Result};

#[derive(clap::Args)]
#[group(id = "cluster")]
#[command(next_help_heading = "Cluster")]
pub struct Args {
    /// Search on these machines, where `everyrun worker` runs
    #[arg(long, value_name = "HOST:PORT,…", value_delimiter = ',', requires = "key")]
    workers: Vec<String>,
    /// The key that the workers were started with
    #[arg(long, value_name = "FILE", requires = "workers")]
    key: Option<PathBuf>,
    /// Start so many workers on this machine, and use those
    #[arg(long, value_name = "N", conflicts_with = "workers", value_parser = clap::value_parser!(u16).range(1..=64))]
    local_workers: Option<u16>,
}

#[derive(clap::Args)]
pub struct KeygenArgs {
    /// Where to put it; the file must not exist yet
    file: PathBuf,
}

pub fn keygen(args: &KeygenArgs) -> Result<Exit> {
    Key::create(&args.file)?;
    Ok(Exit::Success)
}

/// What a job is about.
#[derive(Serialize, Deserialize)]
pub enum Work {
    Promela(Source),
    /// Each race brings its own.
    Circuit,
    /// The formula follows, in a form that is smaller than JSON.
    Sat,
}

/// What a worker is told first.
#[derive(Serialize, Deserialize)]
struct Job {
    work: Work,
    threads: Option<u16>,
    memory: Option<u64>,
}

/// The command's side of a job.
pub struct Crew {
    cluster: Cluster,
    /// They are stopped after the job has ended.
    _local: Option<LocalWorkers>,
}

impl Crew {
    /// Connects to the workers, if any are asked for. Also warns of those that do not answer.
    pub fn gather(
        args: &Args,
        limits: &Limits,
        work: Work,
        watch: &Watch,
    ) -> Result<(Option<Self>, Vec<Diagnostic>), Diagnostic> {
        let mut job = Job { work, threads: limits.threads, memory: limits.memory };
        let (key, local) = match (&args.key, args.local_workers) {
            (Some(path), _) => (Key::load(Path::new(path))?, None),
            (None, Some(count)) => {
                job.threads.get_or_insert((rayon::current_num_threads() as u16).div_ceil(count));
                job.memory.get_or_insert(watch.budget.memory() / u64::from(count));
                let key = Key::generate();
                let local = LocalWorkers::start(count.into(), &key)?;
                (key, Some(local))
            }
            (None, None) => return Ok((None, Vec::new())),
        };
        let given: Vec<_> = args
            .workers
            .iter()
            .map(|it| it.trim().to_owned())
            .filter(|it| !it.is_empty())
            .collect();
        let (cluster, absent) =
            Cluster::connect(local.as_ref().map_or(&given, |it| &it.addresses), &key)?;
        let budget = watch.budget.clone();
        cluster.on_loss(move || budget.stop(Cause::Worker));
        let job = serde_json::to_vec(&job)
            .map_err(|error| Diagnostic::new(format!("cannot send the model: {error}")))?;
        // If this fails, so does each search, and that is where it is reported.
        let _: Result<_, Lost> = cluster.exchange(vec![job; cluster.size()]);
        let warning =
            |(name, why)| Diagnostic::new(format!("going on without the worker {name}: {why}"));
        Ok((Some(Self { cluster, _local: local }), absent.into_iter().map(warning).collect()))
    }

    pub fn peers(&self) -> &dyn Peers {
        &self.cluster
    }

    /// The command owns no states.
    pub fn team(&self) -> Team<'_> {
        Team::form(self.peers(), 0)
    }

    /// With nothing counted yet.
    pub fn workers(&self) -> Vec<WorkerStats> {
        self.cluster.names()[1..]
            .iter()
            .map(|name| WorkerStats { name: name.clone(), ..WorkerStats::default() })
            .collect()
    }

    /// Which worker was lost, and how.
    pub fn loss(&self) -> Option<String> {
        self.cluster.loss()
    }
}
