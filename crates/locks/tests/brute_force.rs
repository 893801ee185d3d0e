//! Holds the prediction against a search of every sync-preserving reordering of small traces.

use std::collections::{BTreeSet, HashSet};

use everyrun_core::{Budget, Verdict};
use everyrun_locks::Trace;
use fastrand::Rng;

const LOCKS: usize = 5;
const VARIABLES: usize = 2;

#[derive(Clone, Copy, PartialEq)]
struct Event {
    thread: usize,
    op: &'static str,
    target: usize,
}

/// A legal run with re-entrant locks, releases in any order, and perhaps locks held or asked for
/// at its end.
fn generate(rng: &mut Rng) -> Vec<Event> {
    let (threads, locks) = (rng.usize(2..=5), rng.usize(2..=LOCKS));
    // In a ring each thread prefers two locks of its own, which makes long cycles likely.
    let (ring, sharing) = (rng.bool(), rng.usize(0..5));
    let mut born: Vec<_> = (0..threads).map(|thread| thread == 0 || rng.u8(..4) > 0).collect();
    let mut over = vec![false; threads];
    let mut held = vec![Vec::new(); threads];
    let (mut run, mut thread) = (Vec::new(), 0);
    for _ in 0..rng.usize(10..70) {
        if rng.u8(..if held[thread].is_empty() { 2 } else { 10 }) == 0 || over[thread] {
            thread = rng.usize(..threads);
        }
        if !born[thread] || over[thread] {
            continue;
        }
        let other = rng.usize(..threads);
        let (op, target) = if !born[other] {
            born[other] = true;
            ("fork", other)
        } else if other != thread && !over[other] && rng.u8(..40) == 0 {
            over[other] = true;
            ("join", other)
        } else if rng.usize(..10) < sharing {
            (if rng.bool() { "r" } else { "w" }, rng.usize(..VARIABLES))
        } else if rng.usize(..if ring { 2 } else { 4 }) < held[thread].len() {
            let which = rng.usize(..held[thread].len());
            ("rel", held[thread].remove(which))
        } else {
            let own = (thread + held[thread].len()) % threads;
            let lock = if ring && rng.u8(..10) > 0 { own } else { rng.usize(..locks) };
            if (0..threads).any(|other| other != thread && held[other].contains(&lock)) {
                continue;
            }
            held[thread].push(lock);
            ("acq", lock)
        };
        run.push(Event { thread, op, target });
    }
    for thread in 0..threads {
        if thread == 0 && run.is_empty() || born[thread] && !over[thread] && rng.u8(..6) == 0 {
            run.push(Event { thread, op: "req", target: rng.usize(..locks) });
        }
    }
    run
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    /// One bit for each event.
    done: u128,
    written: [Option<usize>; VARIABLES],
    /// The holder, and how many times over.
    holds: [(usize, usize); LOCKS],
    acquired: [usize; LOCKS],
}

/// The events at which threads are stuck, for each cycle in each reachable state.
fn deadlocks(run: &[Event]) -> BTreeSet<BTreeSet<usize>> {
    let mut found = BTreeSet::new();
    let (mut seen, mut stack) = (HashSet::new(), vec![State::default()]);
    while let Some(state) = stack.pop() {
        let left = |at: usize| state.done >> at & 1 == 0;
        let next = |thread| (0..run.len()).find(|&at| run[at].thread == thread && left(at));
        let unborn = |thread| {
            (0..run.len()).any(|at| (run[at].op, run[at].target) == ("fork", thread) && left(at))
        };
        let blocker = |at: usize| {
            let (holder, depth) = state.holds[run[at].target];
            let asks = matches!(run[at].op, "acq" | "req");
            (asks && depth > 0 && holder != run[at].thread).then_some(holder)
        };
        for at in (0..5).filter(|&thread| !unborn(thread)).filter_map(next) {
            let chain: Vec<_> =
                std::iter::successors(Some(at), |&at| next(blocker(at)?)).take(6).collect();
            if chain[1..].contains(&at) {
                found.insert(chain.into_iter().collect());
            }
            let Event { thread, op, target } = run[at];
            let mut after = State { done: state.done | 1 << at, ..state.clone() };
            let seen_write = || run[..at].iter().rposition(|e| (e.op, e.target) == ("w", target));
            match op {
                "acq" if blocker(at).is_none() && state.acquired[target] <= at => {
                    after.holds[target] = (thread, state.holds[target].1 + 1);
                    after.acquired[target] = at;
                }
                "rel" => after.holds[target].1 -= 1,
                "w" => after.written[target] = Some(at),
                "r" if state.written[target] == seen_write() => {}
                "join" if next(target).is_none() && !unborn(target) => {}
                "fork" => {}
                _ => continue,
            }
            if seen.insert(after.clone()) {
                stack.push(after);
            }
        }
    }
    found
}

/// Each event has its index for a location. Idle threads spread the others over the clocks.
fn text(run: &[Event], rng: &mut Rng) -> String {
    let idle = [0, 0, 7, 70][rng.usize(..4)];
    let mut text = String::new();
    for thread in 0..5 {
        text.extend((0..idle).map(|number| format!("idle{thread}.{number}|begin|\n")));
        text += &format!("T{thread}|begin|\n");
    }
    for (at, Event { thread, op, target }) in run.iter().enumerate() {
        if *op == "acq" && rng.bool() {
            text += &format!("T{thread}|req({target})|{at}\n");
        }
        text += &format!("T{thread}|{op}({target})|{at}\n");
    }
    text
}

#[test]
fn the_deadlocks_are_those_of_the_reorderings() {
    let mut by_length = [0; 6];
    for seed in 0..3000 {
        let mut rng = Rng::with_seed(seed);
        let run = generate(&mut rng);
        let (text, expected) = (text(&run, &mut rng), deadlocks(&run));
        let trace = Trace::read("t", text.as_bytes()).unwrap();
        let property = trace.predict(&Budget::default());
        let verdict = if expected.is_empty() { Verdict::Holds } else { Verdict::Violated };
        assert_eq!(property.verdict, verdict, "seed {seed}\n{text}");
        assert_eq!(property.witnesses.len(), expected.len().min(8), "seed {seed}\n{text}");
        let cycles = trace.lock_order(&Budget::default()).verdict;
        assert!(expected.is_empty() || cycles == Verdict::Violated, "seed {seed}\n{text}");
        for witness in property.witnesses {
            let waiting = witness.failure.unwrap().waiting;
            let locations = waiting.iter().map(|wait| wait.statement.rsplit(' ').next().unwrap());
            let stuck: BTreeSet<usize> = locations.map(|at| at.parse().unwrap()).collect();
            assert!(expected.contains(&stuck), "seed {seed}: {stuck:?}\n{text}");
            by_length[stuck.len()] += 1;
        }
        by_length[0] += usize::from(expected.is_empty());
    }
    let [none, _, two, three, four, _] = by_length;
    assert!(none > 500 && two > 200 && three > 20 && four > 0, "too tame: {by_length:?}");
}

/// The replay inside `predict` panics if a repair leaves an illegal run.
#[test]
fn a_trace_that_lost_a_release_or_an_acquire_is_still_judged() {
    let mut unknown = 0;
    for seed in 0..5000 {
        let mut rng = Rng::with_seed(seed);
        let mut run = generate(&mut rng);
        run.retain(|_| rng.u8(..8) > 0);
        for _ in 0..run.len() / 8 {
            let (a, b) = (rng.usize(..run.len()), rng.usize(..run.len()));
            run.swap(a, b);
        }
        let trace = Trace::read("t", text(&run, &mut rng).as_bytes()).unwrap();
        let guessed = trace.warnings().iter().any(|warning| warning.message.contains("to have"));
        match trace.predict(&Budget::default()).verdict {
            Verdict::Holds => assert!(!guessed, "seed {seed}"),
            Verdict::Unknown(_) => unknown += usize::from(guessed),
            Verdict::Violated => {}
        }
    }
    assert!(unknown > 1000, "{unknown}");
}
