//! CTL against merely counting the same states.

use anyhow::Result;

use super::table::{Table, times};
use super::{Bench, Finding, models};

const HEADER: &[&str] = &["model", "formula", "`--count` s", "formula s", "ratio"];

const CASES: &[(&str, &[&str], &str)] = &[
    ("filter.pml", &["N=4"], "AG EF (inside == 0)"),
    ("filter.pml", &["N=4"], "AG (level[0] > 0 -> AF (level[0] == 0))"),
    ("window.pml", &["WINDOW=3", "LINK=4"], "AG E[len(acks) > 0 U EX (len(frames) < LINK)]"),
    ("fork-join.pml", &["LEAVES=6"], "AG AF done"),
    ("fork-join.pml", &["LEAVES=6"], "AG EF !done"),
];

pub fn run(bench: &Bench) -> Result<Vec<Finding>> {
    let (mut table, mut worst) =
        (Table::new("CTL, unreduced, on two threads", HEADER), None::<f64>);
    for &(file, defines, formula) in CASES {
        let model = models::scaled(file, defines);
        if !bench.starts(&model) {
            continue;
        }
        let cost = |flags: &[&str]| Ok(bench.everyrun.search(&model, flags, 2, None)?.1);
        let [count, check] =
            bench.fastest([&|| cost(&["--count"]), &|| cost(&["--no-reduce", "-f", formula])])?;
        let ratio = check.seconds / count.seconds;
        worst = Some(ratio.max(worst.unwrap_or(0.0)));
        table.push(vec![
            model.name(),
            format!("`{formula}`"),
            format!("{:.2}", count.seconds),
            format!("{:.2}", check.seconds),
            times(ratio),
        ]);
    }
    table.print();
    Ok(Vec::from_iter(worst.map(|worst| Finding {
        measure: "CTL: time against `--count`",
        result: format!("at most {}", times(worst)),
    })))
}
