//! The witness file. `docs/witnesses.md` describes it.

use everyrun_core::Diagnostic;
use serde::{Deserialize, Serialize};

const FORMAT: &str = "everyrun-promela-witness";
const VERSION: u32 = 1;

/// A process and one of the options at its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pick {
    /// The process.
    pub pid: usize,
    /// Counted from 0, with nested selections flattened, escapes first and `else` last.
    pub option: usize,
}

/// One source step of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    /// Who moves.
    #[serde(flatten)]
    pub actor: Pick,
    /// Who accepts, if it is a rendezvous.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub receiver: Option<Pick>,
}

/// A run, with what is needed to play it again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedRun {
    /// The property that it breaks, if any.
    pub property: Option<String>,
    /// The line of the statement that fails, which tells two failures in one step apart.
    pub line: Option<usize>,
    /// For a run-time error in the conditions of a property: that property.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observer: Option<String>,
    /// What the model was read with.
    #[serde(flatten)]
    pub options: crate::Options,
    /// Its steps.
    pub steps: Vec<Decision>,
    /// The index of the step from which it repeats for ever. After the last, the run has ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub loop_start: Option<usize>,
    /// Whether it shows that its property holds, and not that it fails.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub holds: bool,
}

#[derive(Serialize, Deserialize)]
struct File<T> {
    format: String,
    version: u32,
    #[serde(flatten)]
    run: T,
}

impl SavedRun {
    /// The text of its file.
    pub fn to_json(&self) -> serde_json::Result<String> {
        serde_json::to_string(&File { format: FORMAT.to_owned(), version: VERSION, run: self })
            .map(|text| text + "\n")
    }

    /// Reads the text of its file.
    pub fn from_json(text: &[u8]) -> Result<Self, Diagnostic> {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let malformed = |error: serde_json::Error| {
            Diagnostic::new(format!("this is not a witness: {error}"))
                .with_help("save one with `everyrun check --witness FILE`")
        };
        let File { format, version, .. } =
            serde_json::from_slice::<File<()>>(text).map_err(malformed)?;
        if format != FORMAT {
            return Err(Diagnostic::new(format!(
                "this is a `{format}`, not a witness for a Promela model"
            )));
        }
        if version != VERSION {
            let message =
                format!("this witness has version {version}, and this everyrun reads {VERSION}");
            return Err(Diagnostic::new(message).with_help("use a newer everyrun"));
        }
        Ok(serde_json::from_slice::<File<Self>>(text).map_err(malformed)?.run)
    }
}
