//! `--only` and `--skip`.

use everyrun_core::{Diagnostic, FaultKind, nearest};

use crate::args::Selection;

/// The name for all the properties of [`FaultKind`].
const SAFETY: &str = "safety";

impl Selection {
    /// Those of the `known` properties that are to be checked.
    pub fn choose(&self, known: &[String]) -> Result<Vec<String>, Diagnostic> {
        let names = || known.iter().map(String::as_str).chain([SAFETY]);
        let mut given = self.only.iter().chain(&self.skip).map(|name| name.trim());
        if let Some(name) = given.find(|&name| names().all(|it| it != name)) {
            let help = match nearest(name, names()) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!("choose from {}", known.join(", ")),
            };
            return Err(Diagnostic::new(format!("there is no property `{name}`")).with_help(help));
        }
        let lists = |list: &[String], name: &str| {
            let is_safety = FaultKind::SAFETY.iter().any(|kind| kind.property() == name);
            list.iter().any(|it| it.trim() == name || (it.trim() == SAFETY && is_safety))
        };
        let is_chosen = |name: &&String| {
            (self.only.is_empty() || lists(&self.only, name)) && !lists(&self.skip, name)
        };
        let chosen: Vec<_> = known.iter().filter(is_chosen).cloned().collect();
        if chosen.is_empty() {
            return Err(Diagnostic::new("no property is left to check").with_help("skip fewer"));
        }
        Ok(chosen)
    }
}
