//! `everyrun sat` against CaDiCaL and CryptoMiniSat, and interrupted against unbroken.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::formulas::{self, Cnf, Law};
use super::table::{Ratios, Table, times};
use super::{Bench, Finding};
use crate::child::{self, Cost, TimedOut};

struct Case {
    name: &'static str,
    make: fn() -> Cnf,
    is_satisfiable: bool,
}

const fn unsatisfiable(name: &'static str, make: fn() -> Cnf) -> Case {
    Case { name, make, is_satisfiable: false }
}

/// Each takes CaDiCaL from a few seconds to half a minute. The next quasigroups take far longer.
const CASES: [Case; 8] = [
    unsatisfiable("random-275", || formulas::random(275, 1)),
    Case { name: "random-350", make: || formulas::random(350, 1), is_satisfiable: true },
    unsatisfiable("qg5-14", || formulas::quasigroup(Law::Qg5, 14)),
    unsatisfiable("qg7-12", || formulas::quasigroup(Law::Qg7, 12)),
    unsatisfiable("queues-16", || formulas::queues(16)),
    unsatisfiable("pipeline-23", || formulas::pipeline(23)),
    unsatisfiable("commuted-10", || formulas::commuted_multipliers(10)),
    unsatisfiable("multipliers-9", || formulas::unlike_multipliers(9)),
];

/// CryptoMiniSat is stopped once it has taken longer than CaDiCaL and so many times our time on two
/// threads. It then counts as having finished.
const PATIENCE: f64 = 4.0;

/// The exit code of `sat` and its peers for an unknown answer.
const UNKNOWN: i32 = 0;

impl Case {
    /// Runs a solver, and says whether it has found the answer.
    fn attempt(&self, command: &mut Command, limit: Option<Duration>) -> Result<(Cost, bool)> {
        let finished = child::run(command, limit)?;
        let is_decided = finished.status.code() == Some(if self.is_satisfiable { 10 } else { 20 });
        ensure!(
            is_decided || finished.status.code() == Some(UNKNOWN),
            "{}: {}",
            self.name,
            finished.describe()
        );
        Ok((finished.cost, is_decided))
    }

    fn solve(&self, command: &mut Command, limit: Option<Duration>) -> Result<Cost> {
        let (cost, is_decided) = self.attempt(command, limit)?;
        ensure!(is_decided, "{command:?} gave up");
        Ok(cost)
    }
}

/// Calls `measure` with the file of each case that is wanted.
fn each_case(bench: &Bench, mut measure: impl FnMut(&Case, &Path) -> Result<()>) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("formula.cnf");
    CASES.iter().filter(|it| bench.starts_case(it.name)).try_for_each(|case| {
        std::fs::write(&file, (case.make)().dimacs())?;
        measure(case, &file)
    })
}

fn everyrun(bench: &Bench, file: &Path, threads: &str) -> Command {
    let mut command = Command::new(&bench.everyrun.binary);
    command.arg("sat").arg(file).args(["--threads", threads]);
    command
}

pub fn peers(bench: &Bench) -> Result<Vec<Finding>> {
    let header = &[
        "formula",
        "CaDiCaL",
        "CryptoMiniSat, 2 threads",
        "1 thread",
        "2 threads",
        "1 against CaDiCaL",
        "2 against CaDiCaL",
        "2 against CryptoMiniSat",
    ];
    let mut table = Table::new("SAT, in seconds", header);
    let [mut one_thread, mut two_threads, mut against_two] = <[Ratios; 3]>::default();
    each_case(bench, |case, file| {
        let [cadical, one, two] = bench
            .fastest([
                &|| case.solve(Command::new("cadical").arg("-q").arg(file), None),
                &|| case.solve(&mut everyrun(bench, file, "1"), None),
                &|| case.solve(&mut everyrun(bench, file, "2"), None),
            ])?
            .map(|it| it.seconds);
        let limit = cadical.max(PATIENCE * two);
        let [parallel] = bench
            .fastest([&|| {
                let mut command = Command::new("cryptominisat5");
                command.args(["--verb", "0", "--threads", "2"]).arg(file);
                match case.solve(&mut command, Some(Duration::from_secs_f64(limit))) {
                    Err(error) if error.is::<TimedOut>() => {
                        Ok(Cost { seconds: limit, mebibytes: 0.0 })
                    }
                    finished => finished,
                }
            }])?
            .map(|it| it.seconds);
        let over = if parallel >= limit { "over " } else { "" };
        table.push(vec![
            case.name.to_owned(),
            format!("{cadical:.1}"),
            format!("{over}{parallel:.1}"),
            format!("{one:.1}"),
            format!("{two:.2}"),
            one_thread.add(cadical, one),
            two_threads.add(cadical, two),
            format!("{over}{}", against_two.add(parallel, two)),
        ]);
        Ok(())
    })?;
    table.print();
    Ok(Finding::from_ratios([
        ("`sat` on 1 thread, speed against CaDiCaL", one_thread),
        ("`sat` on 2 threads, speed against CaDiCaL", two_threads),
        ("`sat` on 2 threads, speed against CryptoMiniSat on 2", against_two),
    ]))
}

/// Each of ten runs is stopped after a tenth of the unbroken time, and then one may finish.
pub fn interrupted(bench: &Bench) -> Result<Vec<Finding>> {
    let header = &["formula", "unbroken", "interrupted", "time over unbroken"];
    let (mut table, mut ratios) = (
        Table::new("SAT on 2 threads with ten interruptions, in seconds", header),
        Ratios::default(),
    );
    each_case(bench, |case, file| {
        let [unbroken] = bench.fastest([&|| case.solve(&mut everyrun(bench, file, "2"), None)])?;
        let [broken] = bench.fastest([&|| {
            let (saved, mut seconds) = (tempfile::tempdir()?, 0.0);
            for run in 0..=10 {
                let mut command = everyrun(bench, file, "2");
                let limit = (run < 10).then(|| format!("--timeout={}", unbroken.seconds / 10.0));
                let (cost, is_decided) =
                    case.attempt(command.arg("--checkpoint").arg(saved.path()).args(limit), None)?;
                seconds += cost.seconds;
                if is_decided {
                    return Ok(Cost { seconds, ..cost });
                }
            }
            anyhow::bail!("{} is undecided with no limit", case.name)
        }])?;
        ratios.add(unbroken.seconds, broken.seconds);
        let [whole, sum] = [unbroken, broken].map(|it| format!("{:.2}", it.seconds));
        table.push(vec![
            case.name.to_owned(),
            whole,
            sum,
            times(broken.seconds / unbroken.seconds),
        ]);
        Ok(())
    })?;
    table.print();
    Ok(Finding::from_ratios([("`sat` with ten interruptions, speed against none", ratios)]))
}
