//! Queries on recorded runs: on generated ones against `jq` merely parsing the file, and on a
//! corpus against merely summarising it.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::runs::{self, Form};
use super::table::{Ratios, Table, times};
use super::{Bench, Finding};
use crate::child::{self, Cost};

const EVENTS: usize = 1_000_000;
/// The last makes a log of a gigabyte.
const RUNS: [(Form, usize); 4] =
    [(Form::Ids, 10), (Form::Ids, 100), (Form::Clocks, 10), (Form::Clocks, 100)];

pub fn run(bench: &Bench) -> Result<Vec<Finding>> {
    let tracer = Tracer { binary: &bench.everyrun.binary, undecided: RefCell::default() };
    let mut findings = corpus(bench, &tracer)?;
    findings.extend(generated(bench, &tracer)?);
    let undecided = tracer.undecided.into_inner().len();
    if undecided > 0 {
        let measure = "queries above that were timed although their verdict is `unknown`";
        findings.push(Finding { measure, result: undecided.to_string() });
    }
    Ok(findings)
}

struct Query {
    name: &'static str,
    formula: String,
    holds: bool,
    is_conjunctive: bool,
}

/// No cut settles the first four, so they cannot be answered from a part of the run. The bound of the
/// last is low enough that each process's own range does not decide it.
fn queries(processes: usize) -> [Query; 5] {
    let inside = |process| format!(r#"between({process}, "enter", "leave")"#);
    let three = [r#""p0""#, r#""p1""#, r#""p2""#].map(inside).join(" and ");
    let in_transit = r#"(sum p: count(p, "send")) - (sum p: count(p, "receive"))"#;
    // A random walk: the hardest kind of sum for a minimum cut, since its paths are long.
    let walk = r#"(sum p: count(p, "read row")) - (sum p: count(p, "write row"))"#;
    let (any, locks) = (inside("p"), runs::locks(processes));
    let too_many = runs::most_in_transit(processes) + 1;
    let query =
        |name, formula, holds, is_conjunctive| Query { name, formula, holds, is_conjunctive };
    [
        query("conjunction of three", format!("possibly ({three})"), false, true),
        query("conjunction of all", format!("possibly (forall p: {any})"), false, true),
        query("k of n", format!("always ((sum p: {any}) <= {locks})"), true, false),
        query(
            "messages in transit",
            format!("possibly ({in_transit} >= {too_many})"),
            false,
            false,
        ),
        query("difference of counts", format!("possibly ({walk} >= 10)"), true, false),
    ]
}

fn generated(bench: &Bench, tracer: &Tracer) -> Result<Vec<Finding>> {
    let header = &[
        "order",
        "processes",
        "query",
        "`jq empty` s",
        "everyrun s",
        "ratio",
        "MiB",
        "time over a tenth's",
        "memory over a tenth's",
    ];
    let mut table = Table::new("Queries on a million events", header);
    let (mut conjunctive, mut sums) = (Ratios::default(), Ratios::default());
    let (mut time, mut memory) = (Worst::default(), Worst::default());
    for (form, processes) in RUNS {
        let case = format!("{}/{processes} processes", form.name());
        if !bench.starts_case(&case) {
            continue;
        }
        let short = runs::file(form, processes, EVENTS / 10)?;
        let long = runs::file(form, processes, EVENTS)?;
        let queries = queries(processes);
        let ask =
            |file, query: &Query| tracer.run(file, &["-f", &query.formula], Some(query.holds));
        let [a, b, c, d, e] = queries.each_ref().map(|query| || ask(&short, query));
        let tenths = bench.fastest([&a, &b, &c, &d, &e])?;
        let [a, b, c, d, e] = queries.each_ref().map(|query| || ask(&long, query));
        let [jq, wholes @ ..] = bench.fastest([&|| jq_empty(&long), &a, &b, &c, &d, &e])?;
        for ((query, tenth), whole) in queries.iter().zip(tenths).zip(wholes) {
            let ratios = if query.is_conjunctive { &mut conjunctive } else { &mut sums };
            let case = format!("{case}, {}", query.name);
            table.push(vec![
                form.name().to_owned(),
                processes.to_string(),
                query.name.to_owned(),
                format!("{:.2}", jq.seconds),
                format!("{:.2}", whole.seconds),
                ratios.add(jq.seconds, whole.seconds),
                format!("{:.0}", whole.mebibytes),
                time.add(whole.seconds / tenth.seconds, &case),
                memory.add(whole.mebibytes / tenth.mebibytes, &case),
            ]);
        }
    }
    table.print();
    let mut findings = Finding::from_ratios([
        ("a conjunctive query, faster than `jq empty`", conjunctive),
        ("a k-of-n or linear query, faster than `jq empty`", sums),
    ]);
    findings.extend(time.finding("time for ten times the events"));
    findings.extend(memory.finding("memory for ten times the events"));
    Ok(findings)
}

fn corpus(bench: &Bench, tracer: &Tracer) -> Result<Vec<Finding>> {
    let folder = bench.corpus().with_file_name("traces");
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let header =
        &["query", "file", "summary ms", "`possibly` ms", "`definitely` ms", "worse ratio"];
    let mut table = Table::new("Queries on real logs, against only summarising them", header);
    let mut worst = Worst::default();
    let executions = rows(&folder.join("expected.tsv"))?;
    for query in rows(&folder.join("queries.tsv"))? {
        let (id, name) = (query.get("id")?, query.get("file")?);
        if !bench.starts_case(&format!("corpus/{id} {name}")) {
            continue;
        }
        let is_its =
            |run: &&Row| ["file", "execution"].iter().all(|&it| run.0.get(it) == query.0.get(it));
        let execution =
            executions.iter().find(is_its).with_context(|| format!("{id} has no run"))?;
        let (file, flags) = (folder.join(name), reading(execution)?);
        let ask = |mode| {
            let formula = format!("{mode} ({})", query.get("condition")?);
            let flags = [&flags[..], &["-f", &formula]].concat();
            tracer.run(&file, &flags, Some(query.get(mode)? == "true"))
        };
        let summarise = || tracer.run(&file, &flags, None);
        let costs = bench.fastest([&summarise, &|| ask("possibly"), &|| ask("definitely")])?;
        let [summary, possibly, definitely] = costs.map(|it| it.seconds);
        let mut row = vec![id.to_owned(), name.to_owned()];
        row.extend(costs.map(|it| format!("{:.1}", it.seconds * 1e3)));
        row.push(worst.add(possibly.max(definitely) / summary, id));
        table.push(row);
    }
    table.print();
    Ok(worst
        .finding("time of a query on a real log, over that of its summary")
        .into_iter()
        .collect())
}

/// The flags that read an execution as the corpus's answers assume.
fn reading(execution: &Row) -> Result<Vec<&str>> {
    Ok(match (execution.get("regex")?, execution.get("delimiter")?) {
        ("spans", _) => vec!["--order", "service"],
        (regex, "-") => vec!["--regex", regex],
        (regex, delimiter) => {
            let number = execution.get("execution")?;
            vec!["--regex", regex, "--delimiter", delimiter, "--execution", number]
        }
    })
}

/// Runs `everyrun trace`.
struct Tracer<'a> {
    binary: &'a Path,
    /// The queries that it gave up on, whose times flatter it.
    undecided: RefCell<HashSet<String>>,
}

impl Tracer<'_> {
    /// `holds` is the known answer, if the flags ask anything. The opposite is an error.
    fn run(&self, file: &Path, flags: &[&str], holds: Option<bool>) -> Result<Cost> {
        let mut command = Command::new(self.binary);
        let finished = child::run(command.arg("trace").arg(file).args(flags), None)?;
        match (finished.status.code(), holds) {
            (Some(0 | 1 | 3), None) | (Some(0), Some(true)) | (Some(1), Some(false)) => {}
            (Some(3), _) => {
                if self.undecided.borrow_mut().insert(format!("{command:?}")) {
                    eprintln!("undecided: {command:?}");
                }
            }
            (Some(0 | 1), _) => bail!("wrong verdict from {command:?}: {}", finished.describe()),
            _ => bail!("no verdict from {command:?}: {}", finished.describe()),
        }
        Ok(finished.cost)
    }
}

fn jq_empty(file: &Path) -> Result<Cost> {
    let finished = child::run(Command::new("jq").arg("empty").arg(file), None)?;
    ensure!(finished.status.success(), "jq failed: {}", finished.describe());
    Ok(finished.cost)
}

/// The greatest of some ratios of which less is better, and its case.
#[derive(Default)]
struct Worst(Option<(f64, String)>);

impl Worst {
    /// Records a ratio, and gives its cell.
    fn add(&mut self, ratio: f64, case: &str) -> String {
        if self.0.as_ref().is_none_or(|worst| ratio > worst.0) {
            self.0 = Some((ratio, case.to_owned()));
        }
        times(ratio)
    }

    fn finding(self, measure: &'static str) -> Option<Finding> {
        let (ratio, case) = self.0?;
        Some(Finding { measure, result: format!("at most {} ({case})", times(ratio)) })
    }
}

/// A row of a table, by the names of its columns.
struct Row(HashMap<String, String>);

impl Row {
    fn get(&self, column: &str) -> Result<&str> {
        Ok(self.0.get(column).with_context(|| format!("a row of the corpus has no {column}"))?)
    }
}

fn rows(file: &Path) -> Result<Vec<Row>> {
    let text = std::fs::read_to_string(file);
    let text = text.with_context(|| format!("cannot read {}", file.display()))?;
    let mut lines = text.lines().map(|line| line.split('\t').map(str::to_owned));
    let header: Vec<_> = lines.next().into_iter().flatten().collect();
    Ok(lines.map(|cells| Row(header.iter().cloned().zip(cells).collect())).collect())
}
