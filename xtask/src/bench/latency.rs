//! The wait from saving a small model to its verdict, with each tool's default command.

use anyhow::{Result, ensure};

use super::table::{Ratios, Table};
use super::{Bench, Finding, models};
use crate::child::Cost;
use crate::model::Model;
use crate::spin;

pub fn run(bench: &Bench) -> Result<Vec<Finding>> {
    let header = &["model", "`spin -run` ms", "`everyrun check` ms", "ratio"];
    let mut table = Table::new("From a small model to its verdict", header);
    let mut ratios = Ratios::default();
    for model in models::small()?.iter().filter(|model| bench.starts(model)) {
        let check = || {
            let finished = bench.everyrun.check(model, &[], None)?;
            let is_decided = matches!(finished.status.code(), Some(0 | 1));
            ensure!(is_decided, "{} is undecided: {}", model.name(), finished.describe());
            Ok(finished.cost)
        };
        let [spin, ours] = bench.fastest([&|| spin_run(model), &check])?;
        table.push(vec![
            model.name(),
            format!("{:.0}", spin.seconds * 1e3),
            format!("{:.1}", ours.seconds * 1e3),
            ratios.add(spin.seconds, ours.seconds),
        ]);
    }
    table.print();
    Ok(Finding::from_ratios([("sooner than `spin -run` on a small model", ratios)]))
}

fn spin_run(model: &Model) -> Result<Cost> {
    // `spin -run` writes a trail beside the model, so it gets a copy.
    let scratch = tempfile::tempdir()?;
    let copy = Model::new(scratch.path().join("model.pml"));
    std::fs::copy(&model.path, &copy.path)?;
    let finished = spin::spin(&copy, &["-run"], scratch.path())?;
    ensure!(finished.stdout.contains("errors: "), "spin -run failed: {}", finished.describe());
    Ok(finished.cost)
}
