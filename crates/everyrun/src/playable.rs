//! What showing and saving a run need of anything that lowers to a circuit.

use everyrun_circuit::Trace;
use everyrun_core::{Diagnostic, Failure, Witness};
use everyrun_hardware::{Design, Ending, Goal};
use everyrun_smv as smv;

/// The name of a property, and how it fails.
pub type Violation<'a> = (&'a str, Failure);

pub trait Playable {
    fn random_run(&self, seed: u64, goes_on: &dyn Fn(usize) -> bool) -> (Trace, Ending);

    /// A saved run that the assumptions allow, and the properties that it claims to violate.
    fn read_witness(&self, file: &str, text: &str) -> Result<(Trace, Vec<String>), Diagnostic>;

    fn violations(&self, trace: &Trace, claims: &[String]) -> Vec<Violation<'_>>;

    /// What to say of `claims` that are not among the violations.
    fn unconfirmed(&self, claims: &str) -> String;

    fn story(&self, trace: &Trace) -> Witness;

    fn vcd(&self, trace: &Trace) -> Vec<u8>;

    fn witness(&self, trace: &Trace, properties: &[&str]) -> String;

    fn warnings(&self) -> &[Diagnostic];
}

impl Playable for Design {
    fn random_run(&self, seed: u64, goes_on: &dyn Fn(usize) -> bool) -> (Trace, Ending) {
        self.random_run(seed, goes_on)
    }

    fn read_witness(&self, file: &str, text: &str) -> Result<(Trace, Vec<String>), Diagnostic> {
        let (trace, claims) = self.read_witness(file, text)?;
        trace.play(&self.circuit, |_, _| {}).map_err(|frame| {
            let why = format!("frame {frame} breaks an initial value or an assumption");
            Diagnostic::new(format!("{file} does not fit this design: {why}"))
                .with_help("if the design has changed, run `everyrun check` again")
        })?;
        Ok((trace, claims))
    }

    fn violations(&self, trace: &Trace, claims: &[String]) -> Vec<Violation<'_>> {
        let violations = self.violations(trace, claims).into_iter().map(|(property, frame)| {
            let what = match property.goal {
                Goal::Bad(_) => format!("the bad state is reached in frame {frame}"),
                Goal::Justice(_) => {
                    format!("the fair loop from frame {frame} meets each of its conditions")
                }
            };
            let message =
                property.alias.iter().fold(what, |what, alias| format!("{alias}: {what}"));
            let failure = Failure { message, place: None, values: Vec::new(), waiting: Vec::new() };
            (property.name.as_str(), failure)
        });
        violations.collect()
    }

    fn unconfirmed(&self, claims: &str) -> String {
        format!("{claims} does not fail as it claims")
    }

    fn story(&self, trace: &Trace) -> Witness {
        self.tell_all(trace)
    }

    fn vcd(&self, trace: &Trace) -> Vec<u8> {
        self.vcd(trace)
    }

    fn witness(&self, trace: &Trace, properties: &[&str]) -> String {
        self.witness(trace, properties)
    }

    fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }
}

impl Playable for smv::Model {
    fn random_run(&self, seed: u64, goes_on: &dyn Fn(usize) -> bool) -> (Trace, Ending) {
        self.random_run(seed, goes_on)
    }

    fn read_witness(&self, file: &str, text: &str) -> Result<(Trace, Vec<String>), Diagnostic> {
        self.read_witness(file, text)
    }

    fn violations(&self, trace: &Trace, claims: &[String]) -> Vec<Violation<'_>> {
        self.violations(trace, claims, |it| {
            everyrun_prove::breaks(&self.circuit, trace, it) == Some(true)
        })
    }

    fn unconfirmed(&self, claims: &str) -> String {
        format!("it does not show by itself that {claims} fails")
    }

    fn story(&self, trace: &Trace) -> Witness {
        self.tell(trace)
    }

    fn vcd(&self, trace: &Trace) -> Vec<u8> {
        self.vcd(trace)
    }

    fn witness(&self, trace: &Trace, properties: &[&str]) -> String {
        self.witness(trace, properties)
    }

    fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }
}
