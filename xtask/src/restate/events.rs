//! MonPoly's logs, and the recorded answers.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::json;

/// As JSON lines. `@10 p (1) (2) q (3,4)` is one step with three events.
pub fn monpoly(log: &str) -> Result<String> {
    let mut lines = String::new();
    for point in log.split('@').skip(1) {
        let (time, rest) = point.split_once(char::is_whitespace).unwrap_or((point, ""));
        let (mut events, mut name) = (vec![json!({"time": time.parse::<u64>()?})], "");
        for piece in rest.split(')').filter(|it| !it.trim().is_empty()) {
            let (before, args) = piece.split_once('(').unwrap_or((piece, ""));
            name = Some(before.trim()).filter(|it| !it.is_empty()).unwrap_or(name);
            let args: Vec<_> = args.split(',').map(str::trim).filter(|it| !it.is_empty()).collect();
            events.push(json!({"event": name, "args": args}));
        }
        lines += &format!("{}\n", json!(events));
    }
    Ok(lines)
}

/// Reads `none`, or a list such as `1,4-6`.
pub fn numbers(list: &str) -> Result<BTreeSet<u64>> {
    let mut all = BTreeSet::new();
    for run in list.split(',').filter(|&it| it != "none") {
        let (first, last) = run.split_once('-').unwrap_or((run, run));
        all.extend(first.parse::<u64>()?..=last.parse()?);
    }
    Ok(all)
}

/// Events, each with the values of some variables. The table does not always list those in the order
/// in which it names the variables, so they are a set.
type Assignments = BTreeSet<(u64, BTreeSet<String>)>;

/// Reads `decided through time point 2; values (x,y): 1=((1,2),(1,3)) 2=((1,3))`.
pub fn assignments(detail: &str) -> Option<(u64, Vec<&str>, Assignments)> {
    let (last, rest) =
        detail.strip_prefix("decided through time point ")?.split_once("; values (")?;
    let (names, points) = rest.split_once("): ")?;
    let mut all = BTreeSet::new();
    for (event, tuples) in points.split(' ').filter_map(|it| it.split_once('=')) {
        for tuple in tuples.trim_matches(['(', ')']).split("),(") {
            all.insert((
                event.parse().ok()?,
                tuple.split(',').filter(|&it| it != "true").map(str::to_owned).collect(),
            ));
        }
    }
    Some((last.parse().ok()?, names.split(',').filter(|it| !it.is_empty()).collect(), all))
}
