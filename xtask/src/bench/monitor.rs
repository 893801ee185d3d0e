//! `everyrun monitor` against Reelay through Python, and against itself on larger streams.

use std::cell::RefCell;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::streams::{self, Stream};
use super::table::{Ratios, Table, times};
use super::{Bench, Finding};
use crate::child::{self, Cost};
use crate::workspace;

const ACCESS: &str = "forall u, f: always (access(u, f) -> ((not logout(u) since login(u)) and (not close(f) since open(f))))";
const FILE: &str =
    "forall f: always (close(f) -> exists m: previous (not close(f) since open(f, m)))";
const RESPONSE: &str = "always ((s -> once[3,10] p) and not (not s since[10,inf] p))";
const DEADLINE: &str = "forall f: always (open(f, _) -> eventually within 100000000 close(f))";

/// Our formula, Reelay's, and the stream.
const PEER_CASES: [(&str, &str, &Stream); 3] = [
    (
        ACCESS,
        "forall[u, f]. ({a0: access, a1: *u, a2: *f} -> \
         (((not {a0: logout, a1: *u}) since {a0: login, a1: *u}) and ((not {a0: close, a1: *f}) since {a0: open, a1: *f})))",
        &streams::ACCESS,
    ),
    (
        FILE,
        "forall[f]. ({a0: close, a1: *f} -> (exists[m]. (pre ((not {a0: close, a1: *f}) since {a0: open, a1: *f, a2: *m}))))",
        &streams::FILE,
    ),
    (RESPONSE, "(({s} -> once[3:10] {p}) and not (not ({s}) since[10:] {p}))", &streams::RESPONSE),
];

pub fn peer(bench: &Bench) -> Result<Vec<Finding>> {
    let header = &["stream", "form", "events", "Reelay, s", "everyrun, s", "ratio"];
    let mut table = Table::new("Monitoring, the whole command", header);
    let mut ratios = [Ratios::default(), Ratios::default()];
    for (ours, theirs, stream) in PEER_CASES.into_iter().filter(|it| bench.starts_case(it.2.name)) {
        let (folder, events) = (tempfile::tempdir()?, RefCell::new(0));
        let (csv, jsonl) = stream.write(folder.path())?;
        // Each stream is violated by its last event alone, and both must say so.
        let everyrun = |path: &Path| {
            let (cost, document) = monitor(bench, ours, path, stream.has_data && path == csv)?;
            let (count, violations) =
                (&document["stats"]["events"], &document["properties"][0]["violations"]);
            ensure!(
                violations[0]["event"] == *count && violations[1].is_null(),
                "unexpected violations: {violations}"
            );
            events.replace(count.as_u64().unwrap_or_default());
            Ok(cost)
        };
        let reelay = |path: &Path| {
            let mut command = Command::new("python3");
            command.arg(workspace::root().join("xtask/scripts/reelay_monitor.py"));
            let finished = child::run(
                command.args([if stream.has_data { "data" } else { "flags" }, theirs]).arg(path),
                None,
            )?;
            ensure!(
                finished.stdout.trim() == events.borrow().to_string(),
                "Reelay (pip install reelay): {:.300}",
                finished.describe()
            );
            Ok(finished.cost)
        };
        for (form, path) in [("CSV", &csv), ("JSON lines", &jsonl)] {
            let [ours, peer] =
                bench.fastest([&|| everyrun(path), &|| reelay(path)])?.map(|it| it.seconds);
            let ratio = ratios[usize::from(stream.has_data)].add(peer, ours);
            let (name, events) = (stream.name.to_owned(), events.borrow().to_string());
            table.push(vec![
                name,
                form.to_owned(),
                events,
                format!("{peer:.2}"),
                format!("{ours:.3}"),
                ratio,
            ]);
        }
    }
    table.print();
    let [without, with] = ratios;
    Ok(Finding::from_ratios([
        ("monitoring with data, Reelay's time over ours", with),
        ("monitoring without data, likewise", without),
    ]))
}

pub fn scaling(bench: &Bench) -> Result<Vec<Finding>> {
    let header = &[
        "property",
        "ns an event, 100 live",
        "100,000 live",
        "ratio",
        "MiB, 1 million events",
        "10 million",
    ];
    let mut table = Table::new("Monitoring as objects and events grow", header);
    let mut findings = Vec::new();
    for (name, formula) in
        [("past", FILE), ("deadline", DEADLINE)].into_iter().filter(|it| bench.starts_case(it.0))
    {
        let folder = tempfile::tempdir()?;
        let churn = |live, events| streams::churn(folder.path(), live, events);
        let (short, few, many) =
            (churn(100, 1_000_000)?, churn(100, 10_000_000)?, churn(100_000, 10_000_000)?);
        let cost = |path: &Path| {
            let (cost, document) = monitor(bench, formula, path, true)?;
            ensure!(document["verdict"] == "holds", "unexpected: {:.300}", document.to_string());
            Ok(cost)
        };
        let [short, few, many] =
            bench.fastest([&|| cost(&short), &|| cost(&few), &|| cost(&many)])?;
        let ratio = times(many.seconds / few.seconds);
        let [before, after] = [short, few].map(|it| format!("{:.1}", it.mebibytes));
        findings.push(Finding {
            measure: "an event with 100,000 live objects over one with 100; memory after 1 and 10 million",
            result: format!("{name}: {ratio}; {before} and {after} MiB"),
        });
        let [few, many] = [few, many].map(|it| format!("{:.0}", it.seconds * 100.0));
        table.push(vec![name.to_owned(), few, many, ratio, before, after]);
    }
    table.print();
    Ok(findings)
}

fn monitor(
    bench: &Bench,
    formula: &str,
    path: &Path,
    is_headerless: bool,
) -> Result<(Cost, Value)> {
    let mut command = Command::new(&bench.everyrun.binary);
    command
        .args(["monitor", "--json", "-f", formula])
        .arg(path)
        .args(is_headerless.then_some("--format=events-csv"));
    let finished = child::run(&mut command, None)?;
    Ok((finished.cost, serde_json::from_str(&finished.stdout)?))
}
