//! Feeds a trace to the lock-order checker.

use std::collections::BTreeSet;

use everyrun_core::{Budget, Cause};

use crate::Trace;
use crate::event::{Event, Op};
use crate::order::{Acquisition, Graph, Judgement, Mode, Request, Task};
use crate::search::{MOST_DEADLOCKS, PATIENCE};

/// Sites are indices into the run.
pub(crate) type Cycle = Vec<Request<u32>>;

/// Adds cycles at distinct program locations to `found`. If it succeeds and adds none, there are
/// none.
pub(crate) fn cycles(trace: &Trace, budget: &Budget, found: &mut Vec<Cycle>) -> Result<(), Cause> {
    let lease = budget.lease();
    let mut exclusive = lease.filled(Mode::Exclusive, trace.names.locks.len())?;
    for event in trace.run.iter().filter(|event| event.op.is_shared()) {
        exclusive[event.target as usize] = Mode::Write;
    }
    // Roughly, a task with its clock.
    lease.extend(400 * trace.names.threads.len())?;
    let mut tasks: Vec<Option<Task>> = trace.names.threads.iter().map(|_| None).collect();
    let name = |thread: usize| trace.names.threads[thread].as_str();
    let mut held = vec![Vec::<Acquisition<u32>>::new(); tasks.len()];
    let (mut graph, mut patience) = (Graph::default(), PATIENCE);
    for (site, &Event { op, thread, target, tried, .. }) in (0..).zip(&trace.run) {
        budget.check()?;
        let (thread, other, lock) = (thread as usize, target as usize, target.into());
        let held = &mut held[thread];
        let mode = || if op.is_shared() { Mode::Read } else { exclusive[other] };
        let position = |held: &[Acquisition<u32>]| {
            held.iter().rposition(|it| (it.lock, it.mode) == (lock, mode()))
        };
        let keeps = match op {
            // A trace may fork a thread that has acted, and one that was joined may act again.
            Op::Start => {
                let mut child = task(trace, &mut tasks, other).fork(name(thread));
                if let Some(earlier) = tasks[thread].take() {
                    child.join(earlier);
                }
                tasks[thread] = Some(child);
                continue;
            }
            Op::Join => {
                let child = task(trace, &mut tasks, other);
                let rest = child.fork(name(other));
                let ended = std::mem::replace(child, rest);
                task(trace, &mut tasks, thread).join(ended);
                continue;
            }
            Op::Release | Op::ReleaseShared => {
                position(held).map(|at| held.remove(at));
                continue;
            }
            Op::Acquire | Op::AcquireShared => true,
            Op::Request | Op::RequestShared => false,
            // As in Java, a wait on a held lock lets it go and takes it back.
            Op::Wait if position(held).map(|at| held.remove(at)).is_some() => true,
            _ => continue,
        };
        let wanted = Acquisition { lock, mode: mode(), site };
        if !tried {
            let step = || {
                patience = patience.checked_sub(found.len().min(1)).ok_or(Cause::Stopped)?;
                budget.check()
            };
            let judgement = graph.request(task(trace, &mut tasks, thread), wanted, held, step)?;
            if judgement != Judgement::Known {
                // Roughly: the dependency and its occurrence, then a node and an edge for each lock.
                lease.extend(1500 + 200 * held.len())?;
            }
            if let Judgement::Cycle(cycle) = judgement
                && found.iter().all(|known| locations(trace, known) != locations(trace, &cycle))
            {
                found.push(cycle);
                if found.len() == MOST_DEADLOCKS {
                    break;
                }
            }
        }
        held.extend(keeps.then_some(wanted));
    }
    Ok(())
}

fn task<'a>(trace: &Trace, tasks: &'a mut [Option<Task>], thread: usize) -> &'a mut Task {
    tasks[thread].get_or_insert_with(|| Task::new(&*trace.names.threads[thread]))
}

fn locations<'a>(trace: &'a Trace, cycle: &Cycle) -> BTreeSet<&'a str> {
    let line = |request: &Request<u32>| trace.run[request.wanted.site as usize].line;
    cycle.iter().map(|request| trace.source.location(line(request))).collect()
}
