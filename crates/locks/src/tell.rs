//! Puts the result of a search in the user's terms.

use everyrun_core::{Action, Cause, Failure, Property, Step, Witness};
use rustc_hash::FxHashMap;

use crate::Trace;
use crate::event::{Event, Op};
use crate::search::Deadlock;

const NONE_FOUND: &str = "no threads wait in a cycle for each other's locks in any reordering that \
    keeps the order of the critical sections on each lock and the write that each read sees";

pub(crate) fn property(trace: &Trace, found: &[Deadlock], ended: Result<(), Cause>) -> Property {
    let name = "deadlock".to_owned();
    if let Some(first) = found.first() {
        let mut reason = summary(trace, first);
        if found.len() > 1 {
            reason += &format!("; {} deadlocks at distinct locations are shown", found.len());
        }
        let witnesses = found.iter().map(|deadlock| witness(trace, deadlock)).collect();
        return Property { reason, ..Property::violated(name, witnesses) };
    }
    if let Err(cause) = ended {
        return Property::unknown(name, cause);
    }
    let doubt = if trace.run.iter().any(|event| matches!(event.op, Op::Wait | Op::Notify)) {
        "the trace uses condition variables, and deadlocks through those are not modelled"
    } else if trace.incomplete {
        "the trace lacks some acquires or releases, and deadlocks through those are not modelled"
    } else {
        return Property::holds(name, NONE_FOUND);
    };
    let reason = format!("{doubt}; apart from that, {NONE_FOUND}");
    Property { reason, ..Property::unknown(name, Cause::Unsupported) }
}

/// Each blocked attempt, with the thread that is in its way.
fn waits<'a>(trace: &'a Trace, deadlock: &'a Deadlock) -> impl Iterator<Item = (Event, &'a str)> {
    let events = deadlock.blocked.iter().map(|&at| trace.run[at as usize]);
    let holders = events.clone().cycle().skip(1);
    events.zip(holders.map(|next| trace.names.threads[next.thread as usize].as_str()))
}

fn summary(trace: &Trace, deadlock: &Deadlock) -> String {
    const MOST_NAMED: usize = 5;
    let clause = |(event, holder): (Event, &str)| {
        let thread = &trace.names.threads[event.thread as usize];
        format!("{thread} waits for {}, which {holder} holds", lock(trace, event))
    };
    let mut clauses: Vec<_> = waits(trace, deadlock).take(MOST_NAMED).map(clause).collect();
    let count = deadlock.blocked.len();
    if count > MOST_NAMED {
        clauses.push("and so on".into());
    }
    let mut message = format!("{count} threads can deadlock: {}", clauses.join("; "));
    if let Some(wait) = unnotified_wait(trace, deadlock) {
        message += &format!(
            " (if the wait on line {} returns without a notify, as on a spurious wake-up)",
            wait.line + 1
        );
    }
    message
}

/// A wait from which the schedule returns with no notify since it began. POSIX and Java allow
/// that, and a program that guards against it reads its condition again, which is respected.
fn unnotified_wait(trace: &Trace, deadlock: &Deadlock) -> Option<Event> {
    let (mut asleep, mut notified) = (FxHashMap::default(), FxHashMap::default());
    for &at in deadlock.schedule.iter().chain(&deadlock.blocked) {
        let event = trace.run[at as usize];
        if !(event.implied && event.op == Op::Release)
            && let Some(since) = asleep.remove(&event.thread)
            && let wait = trace.run[since as usize]
            && notified.get(&wait.target).is_none_or(|&notify| notify < since)
        {
            return Some(wait);
        }
        match event.op {
            Op::Wait => _ = asleep.insert(event.thread, at),
            Op::Notify => _ = notified.insert(event.target, at),
            _ => {}
        }
    }
    None
}

fn witness(trace: &Trace, deadlock: &Deadlock) -> Witness {
    let events = deadlock.schedule.iter().map(|&at| trace.run[at as usize]);
    let shown = events.filter(|event| !matches!(event.op, Op::Read | Op::Write | Op::Start));
    let steps_omitted = shown.clone().count().saturating_sub(Witness::MOST_STEPS);
    let step = |event| Step {
        action: action(trace, event, statement(trace, event)),
        partner: None,
        changes: Vec::new(),
        messages: Vec::new(),
        output: String::new(),
    };
    let wait = |(event, holder): (Event, &str)| {
        action(trace, event, format!("waits for {} (held by {holder})", lock(trace, event)))
    };
    let waiting: Vec<_> = waits(trace, deadlock).map(wait).collect();
    let place = waiting[0].place.clone();
    let failure = Failure { message: summary(trace, deadlock), place, values: Vec::new(), waiting };
    Witness {
        failure: Some(failure),
        steps: shown.skip(steps_omitted).map(step).collect(),
        steps_omitted,
        ..Witness::default()
    }
}

fn lock(trace: &Trace, event: Event) -> &str {
    &trace.names.locks[event.target as usize]
}

fn statement(trace: &Trace, event: Event) -> String {
    let thread = || &trace.names.threads[event.target as usize];
    match event.op {
        Op::Acquire => format!("acquires {}", lock(trace, event)),
        Op::Reenter => format!("acquires {} again", lock(trace, event)),
        Op::Release => format!("releases {}", lock(trace, event)),
        Op::Leave => format!("releases one hold of {}", lock(trace, event)),
        Op::Wait => format!("waits on {}", lock(trace, event)),
        Op::Notify => format!("notifies {}", lock(trace, event)),
        Op::Fork => format!("forks {}", thread()),
        Op::Join => format!("joins {}", thread()),
        Op::Request | Op::Read | Op::Write | Op::Start => unreachable!("not a step of a witness"),
    }
}

fn action(trace: &Trace, event: Event, mut statement: String) -> Action {
    match trace.source.location(event.line) {
        _ if event.implied => statement += " (not recorded)",
        "" => {}
        location => statement += &format!(" at location {location}"),
    }
    Action {
        process: trace.names.threads[event.thread as usize].clone(),
        statement,
        place: Some(trace.source.place(event.line)),
        values: Vec::new(),
    }
}
