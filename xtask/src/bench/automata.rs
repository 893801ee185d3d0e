//! The size of automata and the time to make them, against Spot's `ltl2tgba -B`.

use std::cell::Cell;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::table::{Table, times};
use super::{Bench, Finding};
use crate::child;

/// Beside the folder of models.
const FORMULAS: &str = "ltl/formulas.tsv";

pub fn run(bench: &Bench) -> Result<Vec<Finding>> {
    let case = format!("{}/{FORMULAS}", bench.name);
    if bench.options.pattern.as_ref().is_some_and(|pattern| !case.contains(pattern)) {
        return Ok(Vec::new());
    }
    let file = std::fs::read_to_string(bench.corpus().with_file_name(FORMULAS));
    let version = child::run(Command::new("ltl2tgba").arg("--version"), None);
    let (Ok(file), Ok(version)) = (file, version) else {
        eprintln!("{case}: skipped, as it needs that file and ltl2tgba");
        return Ok(Vec::new());
    };
    eprintln!("{case}");

    let everyrun = &bench.everyrun.binary;
    let formulas = formulas(&file)?;
    let (mut states, mut seconds) = ([0; 2], [0.0; 2]);
    for formula in &formulas {
        let sizes = [Cell::new(0), Cell::new(0)];
        let measure = |tool: usize, command: &mut Command| {
            let finished = child::run(command, None)?;
            let size = finished.stdout.lines().find_map(|line| line.strip_prefix("States: "));
            sizes[tool].set(size.with_context(|| finished.describe())?.parse::<usize>()?);
            Ok(finished.cost)
        };
        let costs = bench.fastest([
            &|| measure(0, Command::new("ltl2tgba").args(["-B", "-f", formula])),
            &|| measure(1, Command::new(everyrun).args(["formula", formula, "--hoa"])),
        ])?;
        for tool in 0..2 {
            states[tool] += sizes[tool].get();
            seconds[tool] += costs[tool].seconds;
        }
    }

    let header = &["tool", "automata", "states", "seconds"];
    let mut table = Table::new("From LTL to automata, one process each", header);
    let spot = format!("`ltl2tgba -B`, {}", version.stdout.lines().next().unwrap_or_default());
    for (tool, name) in [spot, "`everyrun formula --hoa`".to_owned()].into_iter().enumerate() {
        let (count, states) = (formulas.len().to_string(), states[tool].to_string());
        table.push(vec![name, count, states, format!("{:.2}", seconds[tool])]);
    }
    table.print();
    Ok(vec![
        Finding {
            measure: "states of automata, in total",
            result: format!("{}, against Spot's {}", states[1], states[0]),
        },
        Finding {
            measure: "faster than `ltl2tgba -B`, in total",
            result: times(seconds[0] / seconds[1]),
        },
    ])
}

/// Each formula and its negation, if the table records that Spot can translate it.
fn formulas(file: &str) -> Result<Vec<String>> {
    let mut rows = file.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let header = rows.next().unwrap_or_default();
    let column = |name| header.iter().position(|&it| it == name).context(name);
    let [text, size, negated_size] =
        [column("spin_syntax")?, column("ba_states")?, column("neg_ba_states")?];
    let mut formulas = Vec::new();
    for row in rows {
        ensure!(row.len() == header.len(), "a row of {FORMULAS} does not fit its header");
        for (size, sign) in [(size, ""), (negated_size, "!")] {
            formulas.extend(row[size].parse::<usize>().map(|_| format!("{sign}({})", row[text])));
        }
    }
    Ok(formulas)
}
