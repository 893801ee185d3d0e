//! Which properties are checked: `-f`, `--spec`, `--only` and `--skip`.

use everyrun_core::{Diagnostic, FaultKind, nearest};

use crate::args::Selection;
use crate::input;

const SPEC_BYTES: usize = 4 << 20;
/// The name for all the properties of [`FaultKind`].
const SAFETY: &str = "safety";

impl Selection {
    /// Each `-f`, with its name.
    pub fn named_formulas(&self) -> impl Iterator<Item = (String, &str)> {
        self.formulas.iter().enumerate().map(|(index, text)| (format!("f{index}"), text.as_str()))
    }

    /// The name and text of each spec file.
    pub fn read_specs(&self) -> Result<Vec<(String, String)>, Diagnostic> {
        let read = |path| Ok(String::from_utf8_lossy(&input::read(path, SPEC_BYTES)?).into_owned());
        self.spec
            .iter()
            .map(|path| read(path).map(|text| (path.display().to_string(), text)))
            .collect()
    }

    /// The same, with each name that is not `known` replaced by those that it is an alias of, if any.
    pub fn with_aliases(&self, known: &[String], meanings: impl Fn(&str) -> Vec<String>) -> Self {
        let resolve = |name: &String| match meanings(name.trim()) {
            names if names.is_empty() || known.contains(name) => vec![name.clone()],
            names => names,
        };
        let [only, skip] =
            [&self.only, &self.skip].map(|list| list.iter().flat_map(resolve).collect());
        Self { only, skip, ..self.clone() }
    }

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
