//! Puts the result of a search in the user's terms.

use everyrun_core::{Action, Cause, Failure, Property, Step, Witness};
use rustc_hash::FxHashMap;

use crate::Trace;
use crate::event::{Event, Op};
use crate::goodlock::Cycle;
use crate::order::{Mode, Request};
use crate::search::Deadlock;

const NONE_FOUND: &str = "no threads wait in a cycle for each other's locks in any reordering that \
    keeps the order of the critical sections on each lock and the write that each read sees";
const NO_CYCLE: &str = "no threads take locks in a cycle, except where a common lock, a fork or a \
    join keeps them apart";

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
    let doubt = if uses_conditions(trace) {
        "the trace uses condition variables, and deadlocks through those are not modelled"
    } else if trace.run.iter().any(|event| event.op.is_shared()) {
        "the trace has shared locks, and deadlocks through those are not modelled"
    } else if trace.incomplete {
        "the trace lacks some acquires or releases, and deadlocks through those are not modelled"
    } else {
        return Property::holds(name, NONE_FOUND);
    };
    let reason = format!("{doubt}; apart from that, {NONE_FOUND}");
    Property { reason, ..Property::unknown(name, Cause::Unsupported) }
}

pub(crate) fn lock_order(trace: &Trace, found: &[Cycle], ended: Result<(), Cause>) -> Property {
    let name = "lock-order".to_owned();
    let witnesses: Vec<_> = found.iter().map(|cycle| cycle_witness(trace, cycle)).collect();
    if let Some(Witness { failure: Some(first), .. }) = witnesses.first() {
        let mut reason = first.message.clone();
        if found.len() > 1 {
            reason += &format!("; {} cycles at distinct locations are shown", found.len());
        }
        return Property { reason, ..Property::violated(name, witnesses) };
    }
    match ended {
        Ok(()) if trace.incomplete => Property {
            reason: format!("the trace lacks some acquires or releases; as guessed, {NO_CYCLE}"),
            ..Property::unknown(name, Cause::Unsupported)
        },
        Ok(()) if uses_conditions(trace) => {
            Property::holds(name, format!("{NO_CYCLE}; that every wait is notified is not checked"))
        }
        Ok(()) => Property::holds(name, NO_CYCLE),
        Err(cause) => Property::unknown(name, cause),
    }
}

fn uses_conditions(trace: &Trace) -> bool {
    trace.run.iter().any(|event| matches!(event.op, Op::Wait | Op::Notify))
}

/// Its steps take the locks that each thread holds. They are not a schedule of the whole trace.
fn cycle_witness(trace: &Trace, cycle: &Cycle) -> Witness {
    let event = |site: u32| trace.run[site as usize];
    let mut held: Vec<_> = cycle.iter().flat_map(|it| &it.held).map(|held| held.site).collect();
    held.sort_unstable();
    let wait = |(request, next): (&Request<u32>, &Request<u32>)| {
        let holds = |mode: Mode| mode.conflicts(request.wanted.mode);
        let holds = next.held.iter().any(|it| it.lock == request.wanted.lock && holds(it.mode));
        Wait {
            event: event(request.wanted.site),
            other: thread(trace, event(next.wanted.site)),
            queued: !holds,
        }
    };
    let waits: Vec<_> = cycle.iter().zip(cycle.iter().cycle().skip(1)).map(wait).collect();
    let message = format!("locks are taken in a cycle: {}", clauses(trace, &waits));
    told(trace, held.into_iter().map(event), &waits, message)
}

/// A blocked attempt, and the thread that is in its way.
struct Wait<'a> {
    event: Event,
    other: &'a str,
    /// Whether that is a writer ahead of it in the queue, as opposed to a holder.
    queued: bool,
}

fn clauses(trace: &Trace, waits: &[Wait]) -> String {
    const MOST_NAMED: usize = 5;
    let clause = |&Wait { event, other, queued }: &Wait| {
        let verb = if queued { "waits to write" } else { "holds" };
        format!("{} waits for {}, which {other} {verb}", thread(trace, event), lock(trace, event))
    };
    let mut clauses: Vec<_> = waits.iter().take(MOST_NAMED).map(clause).collect();
    if waits.len() > MOST_NAMED {
        clauses.push("and so on".into());
    }
    clauses.join("; ")
}

fn waits<'a>(trace: &'a Trace, deadlock: &Deadlock) -> Vec<Wait<'a>> {
    let events = deadlock.blocked.iter().map(|&at| trace.run[at as usize]);
    let wait = |(event, next)| Wait { event, other: thread(trace, next), queued: false };
    events.clone().zip(events.cycle().skip(1)).map(wait).collect()
}

fn summary(trace: &Trace, deadlock: &Deadlock) -> String {
    let waits = waits(trace, deadlock);
    let mut message = format!("{} threads can deadlock: {}", waits.len(), clauses(trace, &waits));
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
    told(trace, shown, &waits(trace, deadlock), summary(trace, deadlock))
}

fn told(
    trace: &Trace,
    shown: impl Iterator<Item = Event> + Clone,
    waits: &[Wait],
    message: String,
) -> Witness {
    let steps_omitted = shown.clone().count().saturating_sub(Witness::MOST_STEPS);
    let step = |event| Step {
        action: action(trace, event, statement(trace, event)),
        partner: None,
        changes: Vec::new(),
        messages: Vec::new(),
        output: String::new(),
    };
    let wait = |&Wait { event, other, queued }: &Wait| {
        let how = if queued { "behind" } else { "held by" };
        action(trace, event, format!("waits for {} ({how} {other})", lock(trace, event)))
    };
    let waiting: Vec<_> = waits.iter().map(wait).collect();
    let place = waiting[0].place.clone();
    let failure = Failure { message, place, values: Vec::new(), waiting };
    Witness {
        failure: Some(failure),
        steps: shown.skip(steps_omitted).map(step).collect(),
        steps_omitted,
        ..Witness::default()
    }
}

fn thread(trace: &Trace, event: Event) -> &str {
    &trace.names.threads[event.thread as usize]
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
        Op::AcquireShared => format!("acquires {} to read", lock(trace, event)),
        Op::ReleaseShared => format!("stops reading {}", lock(trace, event)),
        Op::Wait => format!("waits on {}", lock(trace, event)),
        Op::Notify => format!("notifies {}", lock(trace, event)),
        Op::Fork => format!("forks {}", thread()),
        Op::Join => format!("joins {}", thread()),
        Op::Request | Op::RequestShared | Op::Read | Op::Write | Op::Start => {
            unreachable!("not a step of a witness")
        }
    }
}

fn action(trace: &Trace, event: Event, mut statement: String) -> Action {
    match trace.source.location(event.line) {
        _ if event.implied => statement += " (not recorded)",
        "" => {}
        location => statement += &format!(" at location {location}"),
    }
    Action {
        process: thread(trace, event).to_owned(),
        statement,
        place: Some(trace.source.place(event.line)),
        values: Vec::new(),
    }
}
