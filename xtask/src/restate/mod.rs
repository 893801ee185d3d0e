//! Restates other monitors' test cases in our language, and compares the violations with theirs.

mod events;
mod formula;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::everyrun::Everyrun;
use crate::{child, workspace};

#[derive(clap::Args)]
pub struct Options {
    /// A folder of DejaVu, MonPoly and Timescales cases with an expected.tsv
    /// [default: ../shared/corpus/monitor]
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// The everyrun binary [default: make a release build]
    #[arg(long)]
    bin: Option<PathBuf>,
}

/// A row of the table.
struct Case<'a> {
    file: &'a str,
    syntax: &'a str,
    property: &'a str,
    events: &'a str,
    detail: &'a str,
}

pub fn run(options: &Options) -> Result<()> {
    let everyrun = Everyrun::new(options.bin.as_deref())?;
    let corpus = options
        .corpus
        .clone()
        .unwrap_or_else(|| workspace::root().join("../shared/corpus/monitor"));
    let table =
        fs::read_to_string(corpus.join("expected.tsv")).context("cannot read expected.tsv")?;
    let (mut agreed, mut exempt, mut differed) = (0, 0, 0);
    for row in table.lines().skip(1) {
        let &[file, syntax, _, property, events, detail, ..] =
            &row.split('\t').collect::<Vec<_>>()[..]
        else {
            continue;
        };
        // We have no recursive rules, do not read MLTL, and refuse an input with no events.
        if property.contains(" where ")
            || syntax == "mltl"
            || corpus.join(file).metadata()?.len() == 0
        {
            exempt += 1;
        } else if let Err(error) =
            compare(&everyrun, &corpus, &Case { file, syntax, property, events, detail })
        {
            println!("{file}: {property}\n  {error:#}");
            differed += 1;
        } else {
            agreed += 1;
        }
    }
    println!("{agreed} cases agree, {differed} differ, {exempt} are left out");
    ensure!(differed == 0 && agreed > 0, "the violations are not the recorded ones");
    Ok(())
}

fn compare(everyrun: &Everyrun, corpus: &Path, case: &Case) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (spec, mut input) = (folder.path().join("spec"), corpus.join(case.file));
    let mut command = Command::new(&everyrun.binary);
    command.args(["monitor", "--json", "--complete", "--spec"]).arg(&spec);
    let restated = match case.syntax {
        "dejavu" => {
            command.args(["--format", "events-csv"]);
            command.args(case.file.contains(".timed.").then_some("--field=time=last"));
            formula::dejavu(case.property)?
        }
        "monpoly" => {
            let log =
                fs::read_to_string(std::mem::replace(&mut input, folder.path().join("log.jsonl")))?;
            fs::write(&input, events::monpoly(&log)?)?;
            formula::monpoly(case.property)?
        }
        _ => formula::reelay(case.property)?,
    };
    fs::write(&spec, &restated)?;
    let finished = child::run(command.arg(input), None)?;
    let document: Value = serde_json::from_str(&finished.stdout)?;
    let properties = document["properties"]
        .as_array()
        .with_context(|| format!("{restated}\n{}", finished.describe()))?;
    let violations = properties.iter().flat_map(|it| it["violations"].as_array()).flatten();
    let event = |it: &Value| it["event"].as_u64().unwrap_or_default();
    if case.syntax == "monpoly" {
        let (last, names, recorded) =
            events::assignments(case.detail).context("cannot read the recorded values")?;
        let values = |it: &Value| {
            names.iter().map(|&name| it["binding"][name].to_string()).collect::<BTreeSet<_>>()
        };
        let found: BTreeSet<_> =
            violations.filter(|it| event(it) <= last).map(|it| (event(it), values(it))).collect();
        ensure!(found == recorded, "{restated}\n  found {found:?}, recorded {recorded:?}");
    } else {
        let (found, recorded): (BTreeSet<_>, _) =
            (violations.map(event).collect(), events::numbers(case.events)?);
        ensure!(found == recorded, "{restated}\n  found {found:?}, recorded {recorded:?}");
    }
    Ok(())
}
