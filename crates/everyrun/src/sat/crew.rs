//! Where a formula is solved: on this process's threads, or on workers, some of which may be lost.

use std::time::{Duration, Instant};

use everyrun_cluster::Cluster;
use everyrun_core::{Cause, Diagnostic};
use everyrun_sat::{Answer, Contribution, Search};

use super::print::Outcome;
use crate::args::Limits;
use crate::cluster::{self, Crew, Work};
use crate::watch::Watch;

/// So many more failures than there are workers end the search, if they come one after another.
const SPARE_ATTEMPTS: usize = 3;
/// A crew that lasts this long breaks such a series.
const STEADY: Duration = Duration::from_secs(60);
/// The time for the workers that are left to drop their job, and for one that is ending to be gone.
const PAUSE: Duration = Duration::from_millis(200);

pub fn solve(
    search: &mut Search,
    args: &cluster::Args,
    limits: &Limits,
    watch: &Watch,
    outcome: &mut Outcome,
    json: bool,
) -> Result<Result<Answer, Cause>, Diagnostic> {
    let gather = || Crew::gather(args, limits, Work::Sat, watch);
    let (Some(crew), absent) = gather()? else {
        return Ok(search.on_threads(rayon::current_num_threads(), &watch.budget));
    };
    let (attempts, mut failures) = (crew.workers().len() + SPARE_ATTEMPTS, 0);
    let mut gathered = Ok((Some(crew), absent));
    loop {
        let started = Instant::now();
        match gathered {
            Ok((crew, absent)) => {
                absent.into_iter().for_each(|warning| outcome.warn(warning, json));
                let crew = crew.expect("the same workers are asked for each time");
                let (answer, contributions) = search.on_workers(crew.peers(), &watch.budget);
                crew.workers()
                    .into_iter()
                    .zip(contributions)
                    .for_each(|(worker, part)| outcome.credit(worker.name, part));
                if answer != Err(Cause::Worker) {
                    return Ok(answer);
                }
                let loss = crew.loss().unwrap_or_else(|| "a worker was told to end".to_owned());
                outcome.warn(Diagnostic::new(format!("{loss}; its paths go to the others")), json);
            }
            Err(error) => outcome.warn(error, json),
        }
        failures = if started.elapsed() >= STEADY { 1 } else { failures + 1 };
        if failures >= attempts {
            return Ok(Err(Cause::Worker));
        }
        std::thread::sleep(PAUSE);
        watch.begin("", 0);
        if let Err(cause) = watch.budget.check() {
            return Ok(Err(cause));
        }
        gathered = gather();
    }
}

/// A worker's side of a job.
pub fn obey(cluster: &Cluster, watch: &Watch) -> Option<()> {
    let usage = || Contribution {
        peak_bytes: watch.peak_bytes(),
        sent_bytes: cluster.sent_bytes(),
        ..Contribution::default()
    };
    everyrun_sat::serve(cluster, rayon::current_num_threads(), &watch.budget, &usage).ok()
}
