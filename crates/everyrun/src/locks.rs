//! Lock traces, which `trace` and `monitor` each check in their own way.

use everyrun_core::{Budget, Diagnostic, Outcome, Property, Recorded};
use everyrun_locks::Trace;

use crate::args::Selection;
use crate::watch::Watch;

/// The name of a property, and what decides it.
pub type Analysis = (&'static str, fn(&Trace, &Budget) -> Property);

pub const DEADLOCK: Analysis = ("deadlock", Trace::predict);
pub const LOCK_ORDER: Analysis = ("lock-order", Trace::lock_order);

pub fn check(
    selection: &Selection,
    file: &str,
    bytes: &[u8],
    (name, decide): Analysis,
    watch: &Watch,
) -> Result<Outcome, Diagnostic> {
    if selection.formulas.len() + selection.spec.len() > 0 {
        return Err(Diagnostic::new(format!("a lock trace is checked only for `{name}`"))
            .with_help("leave out -f and --spec"));
    }
    selection.choose(&[name.to_owned()])?;
    let trace = Trace::read(file, bytes)?;
    watch.catch_interrupts();
    let recorded = Recorded {
        processes: trace.threads() as u64,
        events: trace.events() as u64,
        ..Recorded::default()
    };
    Ok(Outcome {
        properties: vec![decide(&trace, &watch.budget)],
        warnings: trace.warnings().to_vec(),
        recorded: Some(recorded),
        ..Outcome::default()
    })
}
