//! Tests of the public interface: text goes in, and a printed tree or a list of errors comes out.

mod errors;
mod grammar;
mod inlines;
mod limits;
mod mutation;
mod places;
mod preprocessor;
mod print;

use std::path::Path;

use everyrun_core::Diagnostic;
use everyrun_promela_syntax::{Options, Syntax};

fn parse(text: impl AsRef<[u8]>) -> Result<Syntax, Vec<Diagnostic>> {
    everyrun_promela_syntax::parse(Path::new("m.pml"), text.as_ref(), &Options::default())
}

#[track_caller]
fn accepted(text: &str) -> Syntax {
    parse(text).unwrap_or_else(|errors| panic!("{text}\n{errors:#?}"))
}

#[track_caller]
fn refused(text: &str) -> Vec<Diagnostic> {
    parse(text).map(drop).expect_err(text)
}

/// Checks how each body is read, in an `init` that comes after `prelude`.
#[track_caller]
fn check_bodies(prelude: &str, cases: &[(&str, &str)]) {
    for (body, expected) in cases {
        let syntax = accepted(&format!("{prelude}\ninit {{ {body} }}"));
        assert_eq!(print::statements(print::last_body(&syntax)), *expected, "{body}");
    }
}
