//! How our time and memory grow with ten times the states.

use std::cell::OnceCell;

use anyhow::{Result, ensure};

use super::table::{Table, times};
use super::{Bench, Finding, models};

/// A model whose states grow with one macro while their width and fan-out stay the same.
const FILE: &str = "tickets.pml";
const SIZES: [&str; 2] = ["TICKETS=70", "TICKETS=700"];

pub fn run(bench: &Bench) -> Result<Vec<Finding>> {
    if !bench.starts(&models::scaled(FILE, &[])) {
        return Ok(Vec::new());
    }
    let sizes = SIZES.map(|size| (models::scaled(FILE, &[size]), OnceCell::new()));
    let count = |size: usize, threads| {
        let (model, first_answer) = &sizes[size];
        let (answer, cost) = bench.everyrun.count(model, threads, None)?;
        ensure!(answer == *first_answer.get_or_init(|| answer.clone()), "counts vary between runs");
        Ok(cost)
    };
    let header = &["model", "threads", "states", "transitions per state", "s", "MiB"];
    let mut table = Table::new("Ten times the states", header);
    let mut findings = Vec::new();
    for (threads, measure) in
        [(1, "ten times the states, one thread"), (2, "ten times the states, two threads")]
    {
        let costs = bench.fastest([&|| count(0, threads), &|| count(1, threads)])?;
        let answers = sizes.each_ref().map(|(_, answer)| answer.get().expect("it has run"));
        for (((model, _), answer), cost) in sizes.iter().zip(answers).zip(costs) {
            table.push(vec![
                model.name(),
                threads.to_string(),
                answer.states.to_string(),
                format!("{:.2}", answer.transitions as f64 / answer.states as f64),
                format!("{:.2}", cost.seconds),
                format!("{:.0}", cost.mebibytes),
            ]);
        }
        let states = answers[1].states as f64 / answers[0].states as f64;
        let growth = |small: f64, large: f64| {
            format!(
                "{} ({} at exactly ten)",
                times(large / small),
                times(large / small * 10.0 / states)
            )
        };
        let time = growth(costs[0].seconds, costs[1].seconds);
        let memory = growth(costs[0].mebibytes, costs[1].mebibytes);
        let result = format!("states {}, time {time}, memory {memory}", times(states));
        findings.push(Finding { measure, result });
    }
    table.print();
    Ok(findings)
}
