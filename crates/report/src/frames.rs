//! The run of a circuit, frame by frame.

use std::fmt::Write;

use everyrun_core::{Change, Witness};
use rustc_hash::FxHashMap;

use crate::story::{CHANGE, LOOP};
use crate::text::{FAINT, counted, inert};

/// The room on a line, after the number of the frame.
const WIDTH: usize = 92;
/// A design can have thousands of signals, for which a waveform is the better form.
const MOST_LINES: usize = 8;

/// At most the last `most` frames of `witness`. The first of them has every value, and the others have
/// what changed.
pub fn frames(witness: &Witness, most: usize) -> String {
    let skipped = witness.steps.len().saturating_sub(most);
    let (mut text, mut is_cut) = (String::new(), false);
    if witness.steps_omitted + skipped > 0 {
        let hidden = counted((witness.steps_omitted + skipped) as u64, "frame");
        _ = writeln!(text, "  ...  {hidden}, which --witness saves");
    }
    for (index, step) in witness.steps.iter().enumerate().skip(skipped) {
        if witness.loop_start == Some(index) {
            _ = writeln!(
                text,
                "{LOOP}  ---  from here on, the frames repeat for ever  ---{LOOP:#}"
            );
        }
        let changes = match index == skipped {
            true => latest(witness.steps[..=index].iter().flat_map(|it| &it.changes)),
            false => step.changes.iter().collect(),
        };
        let (lines, left_out) = wrap(&changes);
        _ = write!(text, "{FAINT}{:>5}{FAINT:#}  ", witness.steps_omitted + index);
        match (&lines[..], left_out) {
            ([], _) if index == skipped => _ = writeln!(text, "{FAINT}no signal matters{FAINT:#}"),
            ([], _) => _ = writeln!(text, "{FAINT}no change{FAINT:#}"),
            (_, 0) => _ = writeln!(text, "{CHANGE}{}{CHANGE:#}", lines.join(";\n       ")),
            _ => {
                let lines = lines.join(";\n       ");
                _ = writeln!(
                    text,
                    "{CHANGE}{lines}{CHANGE:#}\n       {FAINT}and {left_out} more{FAINT:#}"
                );
                is_cut = true;
            }
        }
    }
    text + if is_cut { "  ...  a .vcd file or --json has every value\n" } else { "" }
}

/// The last change of each signal, in the order of the first.
fn latest<'a>(changes: impl Iterator<Item = &'a Change>) -> Vec<&'a Change> {
    let (mut positions, mut latest) = (FxHashMap::default(), Vec::new());
    for change in changes {
        let position = *positions.entry(&change.name).or_insert(latest.len());
        match latest.get_mut(position) {
            Some(earlier) => *earlier = change,
            None => latest.push(change),
        }
    }
    latest
}

/// Lines of changes, and how many of them had no room.
fn wrap(changes: &[&Change]) -> (Vec<String>, usize) {
    let mut lines = Vec::<String>::new();
    for (index, Change { name, to, .. }) in changes.iter().enumerate() {
        let (item, is_full) = (inert(&format!("{name} = {to}")), lines.len() == MOST_LINES);
        match lines.last_mut() {
            Some(line) if line.len() + 2 + item.len() <= WIDTH => _ = write!(line, "; {item}"),
            _ if is_full => return (lines, changes.len() - index),
            _ => lines.push(item),
        }
    }
    (lines, 0)
}
