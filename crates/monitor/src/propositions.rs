//! When two propositions are the same, and when a formula uses one.

use everyrun_online::{Atom, Operand};

use crate::{Event, Value};

/// The order of fields means nothing to a formula, so it must not tell two events apart.
pub fn canonical(mut event: Event) -> Event {
    event.fields.sort();
    event
}

/// Whether the event can bear on the atom, for some values of its variables.
pub fn concerns(event: &Event, atom: &Atom) -> bool {
    let fits = |operand: &Operand, found: &Value| match operand {
        Operand::Value(wanted) => wanted == found,
        _ => true,
    };
    match atom {
        Atom::Flag(name) => event.name.as_ref() == Some(name) || event.get(name).is_some(),
        Atom::Event { name, args, fields } => {
            event.name.as_ref() == Some(name)
                && (args.is_empty() || args.len() == event.args.len())
                && args.iter().zip(&event.args).all(|(operand, found)| fits(operand, found))
                && fields
                    .iter()
                    .all(|(name, it)| event.get(name).is_some_and(|found| fits(it, found)))
        }
        Atom::Compare(left, _, right) => is_read(event, left) || is_read(event, right),
    }
}

fn is_read(event: &Event, operand: &Operand) -> bool {
    match operand {
        Operand::Name(name) => event.get(&name.into()).is_some(),
        Operand::Apply(left, _, right) => is_read(event, left) || is_read(event, right),
        Operand::Any | Operand::Value(_) => false,
    }
}
