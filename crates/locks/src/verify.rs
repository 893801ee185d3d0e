//! Replays a schedule against the trace. It shares nothing with the search but the events.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::event::{Event, Op};

/// Checks that `schedule` is a legal reordering of part of `run`, after which the threads of
/// `blocked` are each about to make that attempt, and each waits for another of them.
pub(crate) fn replay(run: &[Event], schedule: &[u32], blocked: &[u32]) -> Result<(), String> {
    let require = |fact: bool, at: u32, flaw: &str| match fact {
        true => Ok(()),
        false => Err(format!("line {} {flaw}", run[at as usize].line + 1)),
    };

    // By event: the write that it saw, or the event of another thread that it waited for.
    let mut needs = Vec::with_capacity(run.len());
    let mut to_do = FxHashMap::<u32, VecDeque<u32>>::default();
    let mut written = FxHashMap::default();
    for (at, event) in (0..).zip(run) {
        needs.push(match event.op {
            Op::Read => written.get(&event.target).copied(),
            Op::Start | Op::Join => to_do.get(&event.target).and_then(VecDeque::back).copied(),
            _ => None,
        });
        if event.op == Op::Write {
            written.insert(event.target, at);
        }
        to_do.entry(event.thread).or_default().push_back(at);
    }

    written.clear();
    let mut done = vec![false; run.len()];
    let mut holders = FxHashMap::default();
    for &at in schedule {
        let Event { op, thread, target, .. } = run[at as usize];
        let next = to_do.get_mut(&thread).and_then(VecDeque::pop_front);
        require(next == Some(at), at, "is out of its thread's order")?;
        let need = needs[at as usize];
        let (legal, flaw) = match op {
            Op::Acquire => (holders.insert(target, thread).is_none(), "takes a lock that is held"),
            Op::Release => (holders.remove(&target) == Some(thread), "frees a lock it lacks"),
            Op::Reenter | Op::Leave => (holders.get(&target) == Some(&thread), "lacks its lock"),
            Op::Read => (written.get(&target).copied() == need, "sees another write"),
            Op::Start | Op::Join => (need.is_none_or(|need| done[need as usize]), "is too early"),
            Op::Request | Op::RequestShared => (false, "was never granted"),
            Op::AcquireShared | Op::ReleaseShared => (true, ""),
            Op::Write | Op::Fork | Op::Wait | Op::Notify => (true, ""),
        };
        require(legal, at, flaw)?;
        if op == Op::Write {
            written.insert(target, at);
        }
        done[at as usize] = true;
    }

    let stuck: FxHashSet<_> = blocked.iter().map(|&at| run[at as usize].thread).collect();
    for &at in blocked {
        let Event { op, thread, target, .. } = run[at as usize];
        require(to_do[&thread].front() == Some(&at), at, "is not its thread's next event")?;
        require(matches!(op, Op::Acquire | Op::Request), at, "asks for no lock")?;
        let holder = holders.get(&target);
        let waits = holder.is_some_and(|holder| *holder != thread && stuck.contains(holder));
        require(waits, at, "waits for no blocked thread")?;
    }
    if stuck.is_empty() { Err("no thread is blocked".into()) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use crate::Trace;

    #[test]
    fn each_kind_of_wrong_schedule_is_refused() {
        // The child's side of the fork is event 2, so later events have their lines' numbers.
        let text = "A|w(x) A|fork(B) A|acq(l) A|acq(m) A|w(x) A|rel(m) A|rel(l) \
                    B|acq(m) B|acq(l) B|r(x) A|join(B)";
        let trace = Trace::read("t", text.replace(' ', "\n").as_bytes()).unwrap();
        let replay = |schedule, blocked| super::replay(&trace.run, schedule, blocked);
        assert_eq!(replay(&[0, 1, 2, 3, 8], &[4, 9]), Ok(()));
        let cases: [(&[u32], &[u32], &str); 8] = [
            (&[1], &[], "line 2 is out of its thread's order"),
            (&[0, 2], &[], "line 2 is too early"),
            (&[0, 1, 2, 3, 8, 4], &[], "line 4 takes a lock that is held"),
            (&[0, 1, 2, 8, 9, 10], &[], "line 10 sees another write"),
            (&[0, 1, 2, 3, 4, 5, 6, 7, 11], &[], "line 11 is too early"),
            (&[0, 1, 2, 3, 8], &[4], "line 4 waits for no blocked thread"),
            (&[0, 1, 2, 8], &[4, 9], "line 4 is not its thread's next event"),
            (&[0], &[], "no thread is blocked"),
        ];
        for (schedule, blocked, flaw) in cases {
            assert_eq!(replay(schedule, blocked), Err(flaw.into()));
        }
    }
}
