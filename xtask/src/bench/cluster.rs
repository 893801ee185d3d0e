//! A cluster on this machine against one process, and the cost of checkpoints.

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::table::{Table, times};
use super::{Bench, Finding, models};
use crate::child::Cost;
use crate::model::Model;

#[derive(Deserialize)]
struct Report {
    stats: Stats,
}

#[derive(Deserialize)]
struct Stats {
    states: f64,
    transitions: f64,
    #[serde(default)]
    workers: Vec<Worker>,
}

#[derive(Deserialize)]
struct Worker {
    states: f64,
    crossings: f64,
    peak_bytes: f64,
    sent_bytes: f64,
}

impl Stats {
    fn sum(&self, part: fn(&Worker) -> f64) -> f64 {
        self.workers.iter().map(part).sum()
    }

    fn most(&self, part: fn(&Worker) -> f64) -> f64 {
        self.workers.iter().map(part).fold(0.0, f64::max)
    }
}

/// Ratios in which less is better.
const MEASURES: [&str; 8] = [
    "memory of the largest of 4 workers over one process's",
    "time of 2 workers over one thread's",
    "steps that cross 8 workers, by process over by hash",
    "largest share over the mean, by process",
    "time with checkpoints over without",
    "the same, with one every second",
    "bytes sent for each step that crosses",
    "bytes sent for each state, by 8 workers",
];

pub fn run(bench: &Bench) -> Result<Vec<Finding>> {
    let header = &[
        "model",
        "half the memory: alone, 4 workers",
        "memory",
        "time",
        "crossing",
        "balance",
        "checkpoints",
        "every second",
        "bytes a step",
        "a state",
    ];
    let (mut table, mut rows) =
        (Table::new("A cluster, with one thread to a worker", header), Vec::new());
    let mut all = models::large(bench.options.corpus.as_deref())?;
    // One that is large beside a worker's own code and buffers.
    all.push(models::scaled("tickets.pml", &["TICKETS=1000"]));
    for model in all.iter().filter(|it| bench.starts(it)) {
        let (outcomes, row) = measure(bench, model)?;
        table.push(
            [model.name(), outcomes].into_iter().chain(row.map(|it| format!("{it:.2}"))).collect(),
        );
        rows.push(row);
    }
    table.print();
    let finding = |(column, measure)| {
        let all = rows.iter().map(|row: &[f64; 8]| row[column]);
        let (mean, worst) = (
            (all.clone().map(f64::ln).sum::<f64>() / rows.len() as f64).exp(),
            all.reduce(f64::max)?,
        );
        Some(Finding {
            measure,
            result: format!("geometric mean {}, worst {}", times(mean), times(worst)),
        })
    };
    Ok(MEASURES.into_iter().enumerate().filter_map(finding).collect())
}

fn measure(bench: &Bench, model: &Model) -> Result<(String, [f64; 8])> {
    let attempt = |flags: &[&str]| -> Result<(Cost, Report)> {
        let finished = bench.everyrun.check(
            model,
            &[&["--count", "--json", "--threads", "1"], flags].concat(),
            None,
        )?;
        Ok((finished.cost, serde_json::from_str(&finished.stdout)?))
    };
    let whole = attempt(&[])?.1.stats;
    let is_whole =
        |stats: &Stats| (stats.states, stats.transitions) == (whole.states, whole.transitions);
    let count = |flags: &[&str]| {
        let (cost, report) = attempt(flags)?;
        ensure!(is_whole(&report.stats), "{} has other counts with {flags:?}", model.name());
        Ok((cost, report.stats))
    };
    let saving = |flags: &[&str]| {
        let folder = tempfile::tempdir()?;
        Ok(count(&[&["--checkpoint", &folder.path().to_string_lossy()], flags].concat())?.0)
    };
    let [alone, two, saved, often] = bench.fastest([
        &|| Ok(count(&[])?.0),
        &|| Ok(count(&["--local-workers", "2"])?.0),
        &|| saving(&[]),
        &|| saving(&["--checkpoint-every", "1s"]),
    ])?;
    let half = format!("--memory={:.0}M", alone.mebibytes / 2.0);
    let (cramped, four) = (attempt(&[&half])?.1, attempt(&[&half, "--local-workers", "4"])?.1);
    let outcome = |it: &Stats| if is_whole(it) { "finishes" } else { "runs out" };
    let outcomes = format!("{}, {}", outcome(&cramped.stats), outcome(&four.stats));
    let four = count(&["--local-workers", "4"])?.1;
    let (by_hash, by_process) = (
        count(&["--local-workers", "8"])?.1,
        count(&["--local-workers", "8", "--partition", "process"])?.1,
    );
    let ratios = [
        four.most(|it| it.peak_bytes) / f64::from(1 << 20) / alone.mebibytes,
        two.seconds / alone.seconds,
        by_process.sum(|it| it.crossings) / by_hash.sum(|it| it.crossings),
        by_process.most(|it| it.states) * 8.0 / whole.states,
        saved.seconds / alone.seconds,
        often.seconds / alone.seconds,
        by_hash.sum(|it| it.sent_bytes) / by_hash.sum(|it| it.crossings),
        by_hash.sum(|it| it.sent_bytes) / whole.states,
    ];
    Ok((outcomes, ratios))
}
