//! Speed and memory of a search of every state: `pan` alone against our whole command.

use anyhow::{Result, ensure};

use super::baseline::Baseline;
use super::table::{Ratios, Table};
use super::{Bench, Finding, models};
use crate::spin;

const HEADER: &[&str] = &[
    "model",
    "states",
    "SPIN s",
    "1 thread s",
    "ratio",
    "2 threads s",
    "ratio",
    "SPIN MiB",
    "everyrun MiB",
    "ratio",
];

pub fn run(bench: &Bench) -> Result<Vec<Finding>> {
    let mut table = Table::new("Searching every state", HEADER);
    let [mut one_thread, mut two_threads, mut memory] = <[Ratios; 3]>::default();
    for model in models::large(bench.options.corpus.as_deref())?.iter().filter(|m| bench.starts(m))
    {
        let baseline = Baseline::new(model, spin::UNOPTIMISED, spin::UNREDUCED_SAFETY, &[])?;
        let expected = baseline.answer();
        let count = |threads| {
            let (answer, cost) = bench.everyrun.count(model, threads, None)?;
            ensure!(answer == *expected, "{}: {answer}, but SPIN has {expected}", model.name());
            Ok(cost)
        };
        let [spin, one, two] = bench.fastest([&|| baseline.run(), &|| count(1), &|| count(2)])?;
        let mebibytes = one.mebibytes.max(two.mebibytes);
        table.push(vec![
            model.name(),
            expected.states.to_string(),
            format!("{:.2}", spin.seconds),
            format!("{:.2}", one.seconds),
            one_thread.add(spin.seconds, one.seconds),
            format!("{:.2}", two.seconds),
            two_threads.add(spin.seconds, two.seconds),
            format!("{:.0}", spin.mebibytes),
            format!("{mebibytes:.0}"),
            memory.add(spin.mebibytes, mebibytes),
        ]);
    }
    table.print();
    Ok(Finding::from_ratios([
        ("faster than SPIN, one thread", one_thread),
        ("faster than SPIN, two threads", two_threads),
        ("less peak memory than SPIN, at the worse of one and two threads", memory),
    ]))
}
