//! `everyrun check` on circuits, against the better of ABC's `pdr` and `bmc3` on each.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use everyrun_hardware::{Design, Format, write_aiger};

use super::table::{Table, times};
use super::{Bench, Finding, designs};
use crate::child::{self, Cost, Finished, TimedOut};

/// In seconds. A run that reaches its limit counts double.
const CORPUS_LIMIT: f64 = 20.0;
const GENERATED_LIMIT: f64 = 60.0;
/// Cases that both tools finish sooner get no row.
const SHOWN: f64 = 0.5;

/// A name, whether it is safe, and how to make it.
type Family = (&'static str, bool, fn() -> designs::Design);

const GENERATED: [Family; 4] = [
    ("queues-8x4", true, || designs::queues(3, 4)),
    ("filter-5", true, || designs::filter(5)),
    ("hanoi-11", false, || designs::hanoi(11)),
    ("multiplier-7", true, || designs::multiplier(7)),
];

pub struct Case {
    pub name: String,
    pub file: PathBuf,
    /// The commands with which ABC reads it.
    pub reading: String,
    pub is_safe: bool,
    pub limit: f64,
}

/// The time of a run, if it ends within its limit. It must then have given the `right` answer.
pub fn timed(
    bench: &Bench,
    limit: f64,
    command: impl Fn() -> Command,
    right: impl Fn(&Finished) -> bool,
) -> Result<Option<f64>> {
    let run = || {
        let finished = child::run(&mut command(), Some(Duration::from_secs_f64(limit)))?;
        ensure!(right(&finished), "{:?}: {}", command(), finished.describe());
        Ok::<Cost, _>(finished.cost)
    };
    match bench.fastest([&run]) {
        Ok([cost]) => Ok(Some(cost.seconds)),
        Err(error) if error.is::<TimedOut>() => Ok(None),
        Err(error) => Err(error),
    }
}

impl Case {
    fn new(name: &str, file: PathBuf, is_safe: bool, limit: f64) -> Self {
        Self {
            name: name.to_owned(),
            reading: format!("read \"{}\"", file.display()),
            file,
            is_safe,
            limit,
        }
    }

    pub fn abc(&self, engine: &str) -> Command {
        let mut command = Command::new("berkeley-abc");
        command.arg("-c").arg(format!("{}; {engine}", self.reading));
        command
    }

    pub fn everyrun(&self, bench: &Bench, flags: &[&str]) -> Command {
        let mut command = Command::new(&bench.everyrun.binary);
        command.arg("check").arg(&self.file).args(flags);
        command
    }

    /// The better of ABC's times, and ours.
    fn measure(&self, bench: &Bench) -> Result<[Option<f64>; 2]> {
        let says = if self.is_safe { "Property proved" } else { "asserted in frame" };
        let abc =
            |engine, limit| timed(bench, limit, || self.abc(engine), |it| it.stdout.contains(says));
        let mut best = abc("pdr", self.limit)?;
        // It proves nothing, and matters only where it is sooner.
        if !self.is_safe {
            best =
                abc("bmc3", best.unwrap_or(self.limit))?.into_iter().chain(best).reduce(f64::min);
        }
        let is_right = |it: &Finished| it.status.code() == Some(i32::from(!self.is_safe));
        Ok([
            best,
            timed(bench, self.limit, || self.everyrun(bench, &["--threads", "2"]), is_right)?,
        ])
    }
}

/// The safety problems of the corpus that have state, with their rows of its table.
pub fn corpus(bench: &Bench, scratch: &Path) -> Result<Vec<(Case, HashMap<String, String>)>> {
    let folder = bench.corpus().with_file_name("aiger");
    let table = fs::read_to_string(folder.join("expected.tsv")).unwrap_or_default();
    let mut lines = table.lines().map(|line| line.split('\t').map(str::to_owned));
    let (header, mut cases) = (Vec::from_iter(lines.next().into_iter().flatten()), Vec::new());
    for row in lines.map(|cells| header.iter().cloned().zip(cells).collect::<HashMap<_, _>>()) {
        if row["property"].starts_with('j') || row["latches"] == "0" {
            continue;
        }
        let mut file = folder.join(&row["file"]);
        if row["file"].ends_with(".aag") {
            let design = Design::read(Format::Aiger, &row["file"], &fs::read(&file)?)?;
            file = scratch.join(&row["file"]).with_extension("aig");
            fs::write(&file, write_aiger(&design.circuit, design.properties[0].goal.lits(), true))?;
        }
        let mut case = Case::new(&row["file"], file, row["verdict"] == "safe", CORPUS_LIMIT);
        case.reading += if row["uninit"] == "0" { "" } else { "; logic; undc; strash; zero" };
        case.reading += if row["constraints"] == "0" { "" } else { "; fold" };
        cases.push((case, row));
    }
    Ok(cases)
}

/// Prints the table of `measure`, whose first time is the peer's, and gives the totals.
pub fn compare(
    bench: &Bench,
    title: &'static str,
    cases: &[Case],
    measure: impl Fn(&Case) -> Result<[Option<f64>; 2]>,
) -> Result<Option<String>> {
    let mut table = Table::new(title, &["circuit", "ABC", "everyrun"]);
    let (mut totals, mut solved, mut count) = ([0.0; 2], [0; 2], 0);
    for case in cases.iter().filter(|it| bench.starts_case(&it.name)) {
        let seconds = measure(case)?;
        for tool in 0..2 {
            totals[tool] += seconds[tool].unwrap_or(2.0 * case.limit);
            solved[tool] += usize::from(seconds[tool].is_some());
        }
        count += 1;
        if seconds.iter().any(|it| it.is_none_or(|it| it > SHOWN)) {
            let cells = seconds
                .map(|it| it.map_or(format!("over {}", case.limit), |it| format!("{it:.2}")));
            table.push([&[case.name.clone()][..], &cells].concat());
        }
    }
    table.print();
    let ([peer, ours], [by_peer, by_us]) = (totals, solved);
    Ok((count > 0).then(|| {
        format!(
            "{}: {ours:.1} s against {peer:.1} s; {by_us} of {count} solved against {by_peer}",
            times(peer / ours)
        )
    }))
}

pub fn run(bench: &Bench) -> Result<Vec<Finding>> {
    let scratch = tempfile::tempdir()?;
    let recorded: Vec<_> = corpus(bench, scratch.path())?.into_iter().map(|it| it.0).collect();
    let generate = |&(name, is_safe, make): &Family| {
        let (file, (circuit, bad)) = (scratch.path().join(name).with_extension("aig"), make());
        fs::write(&file, write_aiger(&circuit, &[bad], true))?;
        Ok(Case::new(&format!("generated/{name}"), file, is_safe, GENERATED_LIMIT))
    };
    let generated = GENERATED.iter().map(generate).collect::<Result<Vec<_>>>()?;
    let mut findings = Vec::new();
    for (measure, cases) in
        [("corpus circuits, against ABC", recorded), ("generated circuits, against ABC", generated)]
    {
        findings.extend(
            compare(bench, measure, &cases, |it| it.measure(bench))?
                .map(|result| Finding { measure, result }),
        );
    }
    Ok(findings)
}
