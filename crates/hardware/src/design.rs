//! A circuit with its properties and its names, whichever format it came from.

use everyrun_circuit::{Circuit, Lit, Trace};
use everyrun_core::Diagnostic;

use crate::reader::Reader;
use crate::signals::Signals;
use crate::{SOURCE_BYTES, aiger, btor2};

/// A file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// AIGER 1.9, in text or binary as its header says.
    Aiger,
    /// BTOR2.
    Btor2,
}

/// What a file describes.
#[derive(Clone, Debug)]
pub struct Design {
    /// Its logic. Gates may be added to it, but no input and no latch.
    pub circuit: Circuit,
    /// Bad states and then justice properties, each in the file's order.
    pub properties: Vec<Property>,
    /// Whether its only property is a bad state that the file spells as the constant false.
    pub is_hollow: bool,
    /// What is odd about the file.
    pub warnings: Vec<Diagnostic>,
    pub(crate) signals: Signals,
    pub(crate) layout: Layout,
}

/// How the parts of the file correspond to those of the circuit.
#[derive(Clone, Debug)]
pub(crate) enum Layout {
    Aiger(aiger::Layout),
    Btor2(btor2::Layout),
}

/// Something that must not happen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Property {
    /// Such as `b0`, `j0` or `o0`.
    pub name: String,
    /// What the design calls it.
    pub alias: Option<String>,
    /// What violates it.
    pub goal: Goal,
}

/// What a counterexample achieves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Goal {
    /// This holds in some frame.
    Bad(Lit),
    /// Each of these holds infinitely often, in a fair run.
    Justice(Vec<Lit>),
}

impl Goal {
    /// What it depends on.
    pub fn lits(&self) -> &[Lit] {
        match self {
            Self::Bad(lit) => std::slice::from_ref(lit),
            Self::Justice(lits) => lits,
        }
    }
}

impl Property {
    /// Properties called `letter` and a number from 0.
    pub(crate) fn numbered(
        letter: char,
        goals: impl IntoIterator<Item = (Goal, Option<String>)>,
    ) -> impl Iterator<Item = Self> {
        let numbered = goals.into_iter().enumerate();
        numbered.map(move |(it, (goal, alias))| Self { name: format!("{letter}{it}"), alias, goal })
    }

    /// What a witness calls it. Outputs that are checked count as bad states.
    pub(crate) fn claim(&self) -> String {
        self.name.replacen('o', "b", 1)
    }
}

impl Design {
    /// Reads the contents of `file`.
    pub fn read(format: Format, file: &str, bytes: &[u8]) -> Result<Self, Diagnostic> {
        if bytes.len() > SOURCE_BYTES {
            let limit = SOURCE_BYTES >> 20;
            return Err(Diagnostic::new(format!("{file} is over the limit of {limit} MiB")));
        }
        match format {
            Format::Aiger => aiger::read(Reader::new(file, bytes)),
            Format::Btor2 => btor2::read(Reader::new(file, bytes)),
        }
    }

    /// Takes names from a file of Yosys's `write_aiger`: those of signals from `-map` or `-vmap`, in
    /// place of the design's own, or those of assertions from `-ywmap`.
    pub fn apply_map(&mut self, file: &str, text: &str) -> Result<(), Diagnostic> {
        let Layout::Aiger(layout) = &self.layout else {
            return Err(Diagnostic::new("a map names the signals of an AIGER file")
                .with_help("leave --map out: a BTOR2 file has its names in it"));
        };
        match text.trim_start_matches('\u{feff}') {
            json if json.trim_start().starts_with('{') => {
                aiger::name_assertions(file, json, &self.circuit, &mut self.properties)
            }
            _ => {
                let reader = Reader::new(file, text.as_bytes());
                self.signals = aiger::read_map(reader, &mut self.circuit, layout)?;
                Ok(())
            }
        }
    }

    /// `trace` as a witness in the design's own format, which claims to violate those of `properties`
    /// that are the design's.
    pub fn witness(&self, trace: &Trace, properties: &[&str]) -> String {
        let claimed = self.properties.iter().filter(|it| properties.contains(&it.name.as_str()));
        let claims: Vec<_> = claimed.map(Property::claim).collect();
        match &self.layout {
            Layout::Aiger(_) => aiger::write_witness(trace, &claims),
            Layout::Btor2(layout) => btor2::write_witness(self, layout, trace, &claims),
        }
    }

    /// The run in a witness, and the names of the properties that it claims to violate. Neither is
    /// checked: see [`Trace::play`] and [`Self::violations`].
    pub fn read_witness(&self, file: &str, text: &str) -> Result<(Trace, Vec<String>), Diagnostic> {
        let reader = Reader::new(file, text.as_bytes());
        let (mut trace, claimed) = match &self.layout {
            Layout::Aiger(_) => aiger::read_witness(reader, self)?,
            Layout::Btor2(layout) => btor2::read_witness(reader, self, layout)?,
        };
        if trace.inputs.is_empty() {
            return Err(Diagnostic::new(format!("{file} has no frame")));
        }
        let justice = claimed.iter().filter(|it| matches!(it.goal, Goal::Justice(_)));
        let recorded = trace.loop_start.filter(|&frame| frame < trace.inputs.len());
        trace.loop_start = justice.filter_map(|it| self.loop_start(&trace, it)).min().or(recorded);
        Ok((trace, claimed.iter().map(|it| it.name.clone()).collect()))
    }
}
