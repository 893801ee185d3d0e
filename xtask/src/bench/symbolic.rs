//! BDDs: against ABC's `reach`, with and without given orders, and sliced across workers.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use everyrun_circuit::Circuit;
use everyrun_hardware::write_aiger;
use serde_json::Value;

use super::circuits::{self, Case, timed};
use super::table::{Ratios, Table, times};
use super::{Bench, Finding, designs};
use crate::child::{self, Finished};

/// A circuit counts if the corpus's table has ABC take longer, in seconds.
const SLOW: f64 = 0.5;

type Family = (&'static str, fn() -> Circuit);

const LARGE: [Family; 5] = [
    ("permutations-11", || designs::permutations(11)),
    ("hashes-64x17", || designs::hashes(64, 17)),
    ("queens-10", || designs::queens(10)),
    ("products-10", || designs::products(10)),
    ("hashes-32x18", || designs::hashes(32, 18)),
];

fn stats(finished: &Finished) -> Result<Value> {
    let mut document: Value =
        serde_json::from_str(&finished.stdout).with_context(|| finished.describe())?;
    Ok(document["stats"].take())
}

pub fn reach(bench: &Bench) -> Result<Vec<Finding>> {
    let scratch = tempfile::tempdir()?;
    let is_slow = |seconds: &str| seconds.parse::<f64>().is_ok_and(|it| it > SLOW);
    let (cases, rows): (Vec<_>, Vec<_>) = circuits::corpus(bench, scratch.path())?
        .into_iter()
        .filter(|it| is_slow(&it.1["reach_s"]))
        .unzip();
    let measure = |case: &Case| {
        let states = &rows.iter().find(|it| it["file"] == case.name).context("no row")?["states"];
        let abc = || case.abc("reach -y -v -B 5000000 -F 1000000");
        let ours =
            || case.everyrun(bench, &["--count", "--engine", "bdd", "--threads", "2", "--json"]);
        Ok([
            timed(bench, case.limit, abc, |it| {
                it.stdout.contains(&format!("Reachable states = {states}."))
            })?,
            timed(bench, case.limit, ours, |it| {
                stats(it).is_ok_and(|it| it["states"].as_u64() == states.parse().ok())
            })?,
        ])
    };
    let title = "reachability, against ABC";
    Ok(Vec::from_iter(
        circuits::compare(bench, title, &cases, measure)?
            .map(|result| Finding { measure: title, result }),
    ))
}

pub fn orders(bench: &Bench) -> Result<Vec<Finding>> {
    let files = fs::read_dir(bench.corpus().with_file_name("smv"))
        .into_iter()
        .flatten()
        .flatten()
        .map(|it| it.path());
    let mut models: Vec<_> =
        files.filter(|it| it.extension().is_some_and(|it| it == "smv")).collect();
    models.sort();
    let (mut table, mut totals) =
        (Table::new("SMV models, in seconds", &["model", "with its order", "without"]), [0.0; 2]);
    for model in models {
        let (name, order) = (
            model.file_name().unwrap_or_default().display().to_string(),
            model.with_extension("ord"),
        );
        if !bench.starts_case(&name) {
            continue;
        }
        let check = |is_ordered: bool| {
            let mut command = Command::new(&bench.everyrun.binary);
            command
                .arg("check")
                .arg(&model)
                .args(is_ordered.then(|| format!("--order-file={}", order.display())));
            let finished = child::run(&mut command, None)?;
            ensure!(
                matches!(finished.status.code(), Some(0 | 1)),
                "{name}: {}",
                finished.describe()
            );
            Ok(finished.cost)
        };
        let [with, without] =
            bench.fastest([&|| check(order.exists()), &|| check(false)])?.map(|it| it.seconds);
        totals = [totals[0] + with, totals[1] + without];
        if order.exists() {
            table.push(vec![name, format!("{with:.2}"), format!("{without:.2}")]);
        }
    }
    table.print();
    let result =
        format!("{}: {:.2} s against {:.2} s", times(totals[1] / totals[0]), totals[1], totals[0]);
    Ok(Vec::from_iter(
        (totals[0] > 0.0).then_some(Finding {
            measure: "SMV models without their orders, over with them",
            result,
        }),
    ))
}

/// The memory for the second part is half of what one process has needed.
pub fn slicing(bench: &Bench) -> Result<Vec<Finding>> {
    let header = &[
        "circuit",
        "peak nodes, one process",
        "largest of 4 workers",
        "times fewer",
        "seconds",
        "--memory",
        "one process",
        "4 workers",
    ];
    let (mut table, mut ratios, scratch) =
        (Table::new("Slicing", header), Ratios::default(), tempfile::tempdir()?);
    for (name, make) in LARGE.iter().filter(|it| bench.starts_case(it.0)) {
        let file = scratch.path().join("circuit.aig");
        fs::write(&file, write_aiger(&make(), &[], true))?;
        let count = |flags: &[&str]| {
            let finished = child::run(
                Command::new(&bench.everyrun.binary)
                    .arg("check")
                    .arg(&file)
                    .args(["--count", "--json", "--timeout", "60"])
                    .args(flags),
                None,
            )?;
            let mut stats = stats(&finished)?;
            stats["cause"] = serde_json::from_str::<Value>(&finished.stdout)?["cause"].take();
            anyhow::Ok((stats, finished.cost))
        };
        let ((one, cost), (four, team_cost)) = (count(&[])?, count(&["--local-workers", "4"])?);
        ensure!(
            one["states"].is_number() && one["states"] == four["states"],
            "{name}: {one} against {four}"
        );
        let [whole, largest] = [&one, &four].map(|it| it["nodes"].as_f64().unwrap_or_default());
        let memory = format!("{:.0}M", cost.mebibytes / 2.0);
        let ends = |flags: &[&str]| {
            let (stats, _) = count(&[flags, &["--memory", &memory]].concat())?;
            anyhow::Ok(if stats["states"] == one["states"] {
                "finishes".to_owned()
            } else {
                format!("unknown: {}", stats["cause"].as_str().unwrap_or("wrong"))
            })
        };
        let (ratio, seconds) = (
            ratios.add(whole, largest),
            format!("{:.1} and {:.1}", cost.seconds, team_cost.seconds),
        );
        table.push(vec![
            (*name).to_owned(),
            whole.to_string(),
            largest.to_string(),
            ratio,
            seconds,
            memory.clone(),
            ends(&[])?,
            ends(&["--local-workers", "4"])?,
        ]);
    }
    table.print();
    Ok(Finding::from_ratios([("peak nodes of one process, over the largest of 4 workers", ratios)]))
}
