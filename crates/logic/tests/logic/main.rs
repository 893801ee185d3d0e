//! The parser against tables of cases, and the translation against the meaning of formulas.

mod class;
mod lasso;
mod random;
mod spec;
mod syntax;
mod translate;

use everyrun_logic::{Atom, Dialect, Formula, parse};

#[track_caller]
fn parsed(text: &str) -> Formula<Atom> {
    parse(text, Dialect::Standard, &()).unwrap_or_else(|error| panic!("{text}: {error}"))
}

/// The two columns of each line of `table`.
fn rows(table: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = table.lines().filter(|line| !line.trim().is_empty());
    lines.map(|line| line.split_once(" => ").unwrap()).map(|(a, b)| (a.trim(), b.trim()))
}
