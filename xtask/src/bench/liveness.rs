//! LTL that holds, with no reduction on either side: `pan -a` alone against our whole command.

use anyhow::{Result, ensure};

use super::baseline::Baseline;
use super::table::{Ratios, Table};
use super::{Bench, Finding, models};
use crate::model::Model;
use crate::spin;

const HEADER: &[&str] = &[
    "model",
    "property",
    "SPIN states",
    "SPIN s",
    "states",
    "1 thread s",
    "ratio",
    "2 threads s",
    "ratio",
];

pub fn unfair(bench: &Bench) -> Result<Vec<Finding>> {
    let mut cases = vec![
        (models::scaled("filter.pml", &["N=4"]), "leaves"),
        (models::scaled("fork-join.pml", &["LEAVES=6"]), "ends"),
    ];
    // This one is left out of the fair cases, where SPIN takes many minutes on it.
    let public = models::large(bench.options.corpus.as_deref())?
        .into_iter()
        .filter(|it| it.name() == "leader.pml");
    cases.extend(public.map(|model| (model, "p1")));
    let [one, two] = compare(bench, "LTL", cases, &[], &[])?;
    Ok(Finding::from_ratios([
        ("LTL: faster than `pan -a`, one thread", one),
        ("LTL: faster than `pan -a`, two threads", two),
    ]))
}

pub fn fair(bench: &Bench) -> Result<Vec<Finding>> {
    let cases = vec![
        (models::scaled("filter.pml", &["N=4"]), "served"),
        (models::scaled("window.pml", &["WINDOW=3", "LINK=4"]), "drains"),
    ];
    let [_, two] = compare(bench, "LTL under weak fairness", cases, &["-f"], &["--fair"])?;
    Ok(Finding::from_ratios([("weak fairness: faster than `pan -a -f`, two threads", two)]))
}

fn compare(
    bench: &Bench,
    title: &'static str,
    cases: Vec<(Model, &str)>,
    pan_flags: &[&str],
    flags: &[&str],
) -> Result<[Ratios; 2]> {
    let (mut table, [mut one_thread, mut two_threads]) =
        (Table::new(title, HEADER), <[Ratios; 2]>::default());
    for (model, property) in cases.iter().filter(|(model, _)| bench.starts(model)) {
        let pan_flags = [&["-a", "-N", property], pan_flags].concat();
        let baseline =
            Baseline::new(model, spin::UNOPTIMISED, &["-DNOREDUCE", "-DNFAIR=4"], &pan_flags)?;
        let states = std::cell::Cell::new(0);
        let check = |threads| {
            let (answer, cost) = bench.everyrun.search(
                model,
                &[&["--no-reduce", "--only", property], flags].concat(),
                threads,
                None,
            )?;
            ensure!(
                answer.violated.is_empty() && baseline.answer().violated.is_empty(),
                "{property} must hold"
            );
            states.set(answer.states);
            Ok(cost)
        };
        let [spin, one, two] = bench.fastest([&|| baseline.run(), &|| check(1), &|| check(2)])?;
        table.push(vec![
            model.name(),
            (*property).to_owned(),
            baseline.answer().states.to_string(),
            format!("{:.2}", spin.seconds),
            states.get().to_string(),
            format!("{:.2}", one.seconds),
            one_thread.add(spin.seconds, one.seconds),
            format!("{:.2}", two.seconds),
            two_threads.add(spin.seconds, two.seconds),
        ]);
    }
    table.print();
    Ok([one_thread, two_threads])
}
