//! NuSMV's files of variable orders.

use everyrun_circuit::Lit;
use everyrun_core::{Diagnostic, nearest};
use everyrun_logic::Error;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Model;
use crate::domain::Domain;
use crate::export::Stored;

/// The order of another model would have one for each line.
const MOST_WARNINGS: usize = 20;

impl Model {
    /// The leaves that an `.ord` file names, top first, and a warning for each name that the model does not
    /// have. A line has a variable, or one bit of it as in `x.0`.
    pub fn order(&self, file: &str, text: &str) -> Result<(Vec<Lit>, Vec<Diagnostic>), Diagnostic> {
        let variables: FxHashMap<_, _> =
            self.variables.iter().map(|it| (it.name.as_str(), it)).collect();
        let (mut leaves, mut warnings, mut start) = (Vec::new(), Vec::new(), 0);
        for line in text.split_inclusive('\n') {
            let entry = line.split("--").next().unwrap_or_default().trim_end();
            let name = entry.trim_start_matches('\u{feff}').trim_start();
            let span = start + entry.len() - name.len()..start + entry.len();
            start += line.len();
            if let Some(variable) = variables.get(name) {
                leaves.extend(variable.leaves.iter().rev());
            } else if let Some(leaf) =
                name.rsplit_once('.').and_then(|it| variables.get(it.0)?.bit(it.1))
            {
                leaves.push(leaf);
            } else if name.contains(char::is_whitespace) {
                let error = Error::new(&span, "this is not the name of a variable");
                return Err(error.with_help("put one name on each line").diagnostic(file, text));
            } else if !name.is_empty() && warnings.len() < MOST_WARNINGS {
                let help = nearest(name, variables.keys().copied())
                    .map_or("remove the line".into(), |it| format!("did you mean `{it}`?"));
                let warning = Error::new(&span, format!("the model has no variable `{name}`"));
                warnings.push(warning.with_help(help).diagnostic(file, text));
            }
        }
        let mut seen = FxHashSet::default();
        leaves.retain(|&it| seen.insert(it));
        Ok((leaves, warnings))
    }
}

impl Stored {
    /// NuSMV counts the bits of a word from the low end, and those of any other type from the top.
    fn bit(&self, number: &str) -> Option<Lit> {
        let (number, mut leaves) = (number.parse().ok()?, self.leaves.iter().copied());
        if matches!(self.domain, Domain::Word(..)) {
            leaves.nth(number)
        } else {
            leaves.nth_back(number)
        }
    }
}
