//! A model that has been read.

use everyrun_circuit::{Circuit, Lit};
use everyrun_core::{Diagnostic, Place};
use everyrun_logic::{Atom, Error, Formula, Vocabulary, place};
use rustc_hash::FxHashSet;

use crate::export::{self, Exporter, Images, Stored};
use crate::lower::{Claimed, Failure, Lowering};
use crate::syntax::{Item, Module};
use crate::{Result, SOURCE_BYTES, limits, syntax};

/// What a file describes.
pub struct Model {
    /// Its latches are the bits of the state variables and no more, and a state has one reachable code.
    /// Gates may be added to it, but no input and no latch.
    pub circuit: Circuit,
    /// In a fair run, if the first of a pair holds infinitely often, so does the second.
    pub compassion: Vec<[Lit; 2]>,
    /// Those of `main`, and then those of each instance.
    pub specs: Vec<Spec>,
    /// Where several hold in one frame, a cause comes before its effects. What follows such a frame is
    /// meaningless.
    pub errors: Vec<RuntimeError>,
    /// What is odd about the file.
    pub warnings: Vec<Diagnostic>,
    pub(crate) variables: Vec<Stored>,
    /// What a step must meet for the state after it to meet the constraints.
    pub(crate) lookahead: Vec<Lit>,
    pub(crate) lowering: Lowering,
    images: Images,
    file: String,
    text: String,
}

/// A specification, in one instance of its module.
#[derive(Clone, Debug)]
pub struct Spec {
    /// Its `NAME`, after that of the instance, or else `spec_0` and so on. No other has it.
    pub name: String,
    /// As written, with `IN` and the instance unless that is `main`.
    pub text: String,
    /// Where.
    pub place: Option<Place>,
    /// What it asks.
    pub kind: SpecKind,
}

/// What a [`Spec`] asks.
#[derive(Clone, Debug)]
pub enum SpecKind {
    /// This is true in every reachable frame.
    Invariant(Lit),
    /// CTL if it has quantifiers over runs, and else LTL.
    Temporal(Formula<Lit>),
    /// The least number of steps from a state of the first kind to one of the second.
    Min([Formula<Lit>; 2]),
    /// The greatest.
    Max([Formula<Lit>; 2]),
}

/// An expression that has no value, or a value that its variable cannot have.
#[derive(Clone, Debug)]
pub struct RuntimeError {
    /// Whether it is evaluated in this frame, and fails.
    pub lit: Lit,
    /// Whether it counts in the first frame only.
    pub is_initial: bool,
    /// One sentence.
    pub message: String,
    /// The expression, unless it is in an atom.
    pub place: Option<Place>,
}

impl Model {
    /// Reads the contents of `file`.
    pub fn read(file: &str, text: &str) -> Result<Self, Diagnostic> {
        if text.len() > SOURCE_BYTES {
            let limit = SOURCE_BYTES >> 20;
            return Err(Diagnostic::new(format!("{file} is over the limit of {limit} MiB")));
        }
        limits::with_room(|| Self::lower(file, text)).map_err(|it| it.diagnostic(file, text))
    }

    fn lower(file: &str, text: &str) -> Result<Self> {
        let mut lowering = Lowering::default();
        let modules = syntax::modules(text)?;
        let system = lowering.lower(&modules)?;
        let warnings =
            unchecked(&modules, &system.specs).map(|it| it.diagnostic(file, text)).collect();
        let (circuit, variables, images) = export::circuit(&lowering, &system);
        let mut model = Self {
            circuit,
            compassion: Vec::new(),
            specs: Vec::new(),
            errors: Vec::new(),
            warnings,
            variables,
            lookahead: Vec::new(),
            lowering,
            images,
            file: file.to_owned(),
            text: text.to_owned(),
        };
        model.lookahead = model.exporter().conditions(&system.lookahead);
        for pair in system.compassion {
            let pair = pair.map(|it| model.exporter().lit(it));
            model.compassion.push(pair);
        }
        for spec in system.specs {
            let (place, kind) =
                (Some(place(file, text, &spec.span)), model.exporter().spec(&spec.kind));
            model.specs.push(Spec { name: spec.name, text: spec.text, place, kind });
        }
        model.add_errors(system.failures, "");
        Ok(model)
    }

    /// Adds the gates for a boolean expression in `main`, and adds to the errors if it can fail.
    pub fn atom(&mut self, atom: &Atom) -> Result<Lit, Error> {
        let base = self.text.len() + 1;
        let lowered = limits::with_room(|| self.lowering.atom(&syntax::atom(&atom.text, base)?));
        let (lit, failures) = lowered.map_err(|error| {
            let span = match error.span.start.checked_sub(base) {
                Some(start) => atom.part(start..error.span.end - base),
                None => atom.span.clone(),
            };
            Error { span, ..error }
        })?;
        self.add_errors(failures, &atom.text);
        Ok(self.exporter().lit(lit))
    }

    fn exporter(&mut self) -> Exporter<'_> {
        Exporter { draft: &self.lowering.aig, images: &mut self.images, aig: &mut self.circuit.aig }
    }

    /// Those that are not in the file are in `atom`.
    fn add_errors(&mut self, failures: Vec<Failure>, atom: &str) {
        for Failure { site, is_initial } in failures {
            let (message, place) = match site.span.start <= self.text.len() {
                true => (site.message, Some(place(&self.file, &self.text, &site.span))),
                false => (format!("{}, in `{atom}`", site.message), None),
            };
            match self.exporter().lit(site.lit) {
                Lit::FALSE => {}
                lit => self.errors.push(RuntimeError { lit, is_initial, message, place }),
            }
        }
    }
}

/// A warning for each module whose specifications are not among `specs`, lest they be thought to hold.
fn unchecked(modules: &[Module], specs: &[Claimed]) -> impl Iterator<Item = Error> {
    let checked: FxHashSet<_> = specs.iter().map(|it| &it.span).collect();
    let is_unchecked =
        move |it: &Item| matches!(it, Item::Spec(spec) if !checked.contains(&spec.span));
    modules.iter().filter(move |it| it.items.iter().any(&is_unchecked)).map(
        |Module { name, .. }| {
            let message =
                format!("`{}` has no instance, so its specifications are not checked", name.text);
            Error::new(&name.span, message).with_help("declare one under VAR")
        },
    )
}

impl Vocabulary for Model {
    fn declares(&self, name: &str) -> bool {
        self.lowering.declares(name)
    }

    /// Such as `(a -> b ? c : d)`, which no formula could be.
    fn is_conditional(&self, group: &str) -> bool {
        limits::with_room(|| syntax::atom(group, 0).is_ok())
    }

    fn joins(&self, operator: &str) -> bool {
        matches!(operator, "&" | "|" | "?" | "xor" | "xnor" | "mod" | "in" | "union")
    }
}
