//! A whole safety search, with each tool's default reductions.

use anyhow::{Result, ensure};

use super::baseline::Baseline;
use super::table::{Ratios, Table};
use super::{Bench, Finding, models};

const HEADER: &[&str] = &["model", "SPIN states", "states", "SPIN s", "2 threads s", "ratio"];

/// Shorter searches are listed, and left out of the mean.
const LEAST_SECONDS: f64 = 1.0;

pub fn run(bench: &Bench) -> Result<Vec<Finding>> {
    let (mut table, mut ratios) = (Table::new("With reductions", HEADER), Ratios::default());
    for model in
        models::large(bench.options.corpus.as_deref())?.iter().filter(|it| bench.starts(it))
    {
        let baseline = Baseline::new(model, &[], &["-DSAFETY", "-DNOCLAIM"], &[])?;
        let states = std::cell::Cell::new(0);
        let check = || {
            let (answer, cost) =
                bench.everyrun.search(model, &["--only", "safety", "--keep-going"], 2, None)?;
            ensure!(
                answer.violated == baseline.answer().violated,
                "{}: {answer}, but SPIN has {}",
                model.name(),
                baseline.answer()
            );
            states.set(answer.states);
            Ok(cost)
        };
        let [spin, ours] = bench.fastest([&|| baseline.run(), &check])?;
        table.push(vec![
            model.name(),
            baseline.answer().states.to_string(),
            states.get().to_string(),
            format!("{:.2}", spin.seconds),
            format!("{:.2}", ours.seconds),
            if spin.seconds >= LEAST_SECONDS {
                ratios.add(spin.seconds, ours.seconds)
            } else {
                String::new()
            },
        ]);
    }
    table.print();
    Ok(Finding::from_ratios([(
        "with reductions: faster than SPIN where that takes over a second, two threads",
        ratios,
    )]))
}
