//! `everyrun worker`.

use std::io::{self, BufRead};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use everyrun_cluster::{Cluster, Key, Listener};
use everyrun_core::{Cause, Diagnostic, Peers};
use everyrun_explicit::Team;
use everyrun_promela::Promela;

use super::{Job, Work};
use crate::args::Limits;
use crate::watch::Watch;
use crate::{Exit, Result, check, output};

/// What a worker prints before its address, once it can be reached.
pub const GREETING: &str = "listening on ";

/// The watch of the job in hand, if there is one.
fn current() -> MutexGuard<'static, Option<Watch>> {
    static CURRENT: Mutex<Option<Watch>> = Mutex::new(None);
    CURRENT.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(clap::Args)]
pub struct WorkerArgs {
    /// Where to listen; 0.0.0.0:7411 is every interface, and port 0 any free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7411")]
    listen: String,
    /// The cluster's key, from `everyrun keygen`
    #[arg(long, value_name = "FILE", required_unless_present = "attached")]
    key: Option<PathBuf>,
    /// Take the key from standard input, and end when that does
    #[arg(long, hide = true, conflicts_with = "key")]
    attached: bool,
}

pub fn worker(args: &WorkerArgs, limits: &Limits) -> Result<Exit> {
    if limits.timeout.is_some() {
        return Err(Diagnostic::new("a worker has no --timeout")
            .with_help("give it to `everyrun check`")
            .into());
    }
    // A scheduler stops all processes at once, and the command needs its workers to save a checkpoint.
    _ = ctrlc::set_handler(|| {
        current().as_ref().map_or_else(|| std::process::exit(0), Watch::interrupt)
    });
    let key = args.key.as_deref().map_or_else(attach, Key::load)?;
    let listener = Listener::bind(&args.listen, key)?;
    output::print_raw(&format!("{GREETING}{}\n", listener.address()))?;
    let log = |line: &str| {
        if !args.attached {
            output::notify(&format!("{}\n", line.escape_debug()));
        }
    };
    let job = |cluster: &Cluster| {
        serve(cluster, limits);
        if current().take().is_some_and(|it| it.is_interrupted()) {
            std::process::exit(0);
        }
    };
    listener.serve(job, log)
}

fn attach() -> Result<Key, Diagnostic> {
    let text = io::stdin().lock().split(0).next().and_then(io::Result::ok).unwrap_or_default();
    std::thread::spawn(|| {
        _ = io::copy(&mut io::stdin(), &mut io::sink());
        std::process::exit(0);
    });
    Key::from_text(&String::from_utf8_lossy(&text))
}

/// A job may ask for less than the worker's own limits, and never for more. If anything fails here,
/// the command finds this worker lost.
fn serve(cluster: &Cluster, own: &Limits) -> Option<()> {
    let job: Job =
        serde_json::from_slice(&cluster.exchange(vec![Vec::new(); cluster.size()]).ok()?[0])
            .ok()?;
    let limits = Limits {
        threads: least(own.threads, job.threads),
        memory: least(own.memory, job.memory),
        timeout: None,
    };
    crate::pool(&limits).ok()?.install(|| {
        let watch = Watch::start(&limits);
        let budget = current().insert(watch.clone()).budget.clone();
        cluster.on_loss(move || budget.stop(Cause::Worker));
        match job.work {
            Work::Sat => crate::sat::obey(cluster, &watch),
            Work::Circuit => check::circuit::obey(cluster, &watch, &|| {
                (watch.peak_bytes(), cluster.sent_bytes())
            }),
            Work::Promela(source) => {
                let team = Team::form(cluster, watch.budget.memory().max(1));
                check::promela::obey(&Promela::from_source(source).ok()?, &team, &watch, &|| {
                    cluster.sent_bytes()
                })
                .ok()
            }
        }
    })
}

fn least<T: Ord>(one: Option<T>, other: Option<T>) -> Option<T> {
    one.into_iter().chain(other).min()
}
