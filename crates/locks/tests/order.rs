//! Holds the lock-order checker against its definition, and measures what it remembers.

use std::collections::BTreeSet;
use std::convert::Infallible;

use everyrun_locks::order::Mode::{Exclusive, Read, Write};
use everyrun_locks::order::{Acquisition, Graph, Judgement, LockId, Mode, Task};
use fastrand::Rng;

type Claim = (LockId, Mode);

/// Every acquisition has the site `site`.
fn ask(
    graph: &mut Graph<usize>,
    task: &Task,
    held: &[Claim],
    wanted: Claim,
    site: usize,
) -> Judgement<usize> {
    let taken = |&(lock, mode): &Claim| Acquisition { lock, mode, site };
    let held: Vec<_> = held.iter().map(taken).collect();
    let Ok(judgement) = graph.request(task, taken(&wanted), &held, || Ok::<_, Infallible>(()));
    judgement
}

/// Whether taking the mutex `inner` inside `outer` closes a cycle.
fn closes(graph: &mut Graph<usize>, task: &Task, outer: LockId, inner: LockId) -> bool {
    matches!(ask(graph, task, &[(outer, Exclusive)], (inner, Exclusive), 0), Judgement::Cycle(_))
}

/// Drops so many shared locks that all those dropped before become ghosts.
fn age(graph: &mut Graph<usize>, ids: &mut impl Iterator<Item = LockId>) {
    let tasks = [Task::new("x"), Task::new("y")];
    let inner = (ids.next().unwrap(), Exclusive);
    for id in ids.take(1100) {
        tasks.iter().for_each(|task| _ = ask(graph, task, &[(id, Exclusive)], inner, usize::MAX));
        graph.forget(id);
    }
}

#[derive(Clone, PartialEq)]
struct Asked {
    held: BTreeSet<Claim>,
    wanted: Claim,
    /// The task, and how many times it had forked or joined.
    segment: (usize, usize),
    /// The requests that are over before it begins.
    after: BTreeSet<usize>,
}

fn waits_for(a: &Asked, b: &Asked) -> bool {
    let (lock, mode) = a.wanted;
    b.held.iter().any(|&held| held.0 == lock && (held.1, mode) != (Read, Read))
        || mode == Read && b.wanted == (lock, Write)
}

fn can_meet(all: &[Asked], a: usize, b: usize) -> bool {
    let shuts = |x: &Claim, y: &Claim| x.0 == y.0 && (x.1, y.1) != (Read, Read);
    a != b
        && !all[a.max(b)].after.contains(&a.min(b))
        && !all[a].held.iter().any(|x| all[b].held.iter().any(|y| shuts(x, y)))
}

/// Whether `path` can be extended to a cycle of at most `limit` requests.
fn completes(all: &[Asked], path: &mut Vec<usize>, limit: usize) -> bool {
    let last = &all[path[path.len() - 1]];
    path.len() > 1 && waits_for(last, &all[path[0]])
        || path.len() < limit
            && (0..all.len()).any(|next| {
                waits_for(last, &all[next]) && path.iter().all(|&at| can_meet(all, at, next)) && {
                    path.push(next);
                    let found = completes(all, path, limit);
                    path.pop();
                    found
                }
            })
}

struct Thread {
    task: Task,
    segment: (usize, usize),
    after: BTreeSet<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Size {
    /// Nothing is summarised, so the answers must be exact.
    Small,
    /// Cycles may be added, but none lost.
    Widened,
    Aged,
}

/// Counts the judgements of a random run by the length of their cycle, which is 0 for none.
fn check(seed: u64, size: Size, lengths: &mut [usize; 6]) {
    let mut rng = Rng::with_seed(seed);
    let (steps, most_locks) =
        if size == Size::Widened { (1500, 3) } else { (rng.usize(10..70), 7) };
    let mut ids = 0..;
    let mut locks: Vec<_> = ids.by_ref().take(rng.usize(3..=most_locks)).collect();
    // In a ring each lock is taken inside the one before it, which makes long cycles likely.
    let (ring, rw) = (size == Size::Widened || rng.bool(), rng.u64(..2) * rng.u64(..));
    let root =
        |number| Thread { task: Task::new("t"), segment: (number, 0), after: BTreeSet::new() };
    let (mut threads, mut numbers) = (vec![root(0)], 1..);
    let (mut graph, mut all) = (Graph::default(), Vec::<Asked>::new());
    for _ in 0..steps {
        let at = rng.usize(..threads.len());
        match rng.u8(..16) {
            0..3 if threads.len() < 6 => {
                let parent = &mut threads[at];
                parent.segment.1 += 1;
                let (task, after) = (parent.task.fork("t"), parent.after.clone());
                threads.push(Thread { task, after, ..root(numbers.next().unwrap()) });
            }
            3 | 4 if threads.len() > 1 => {
                let ended = threads.swap_remove(at);
                if rng.u8(..4) > 0 {
                    let joiner = rng.choice(threads.iter_mut()).unwrap();
                    joiner.task.join(ended.task);
                    joiner.after.extend(ended.after);
                    joiner.segment.1 += 1;
                }
            }
            5 if rng.u8(..4) == 0 => threads.push(root(numbers.next().unwrap())),
            6 if size != Size::Widened => {
                let slot = rng.choice(locks.iter_mut()).unwrap();
                graph.forget(std::mem::replace(slot, ids.next().unwrap()));
                if size == Size::Aged {
                    age(&mut graph, &mut ids);
                }
            }
            _ => {
                let outer = rng.usize(..locks.len());
                let inner = if ring { (outer + 1) % locks.len() } else { rng.usize(..locks.len()) };
                let mut places = vec![inner, outer, rng.usize(..locks.len())];
                places.truncate([1, 2, 2, 2, 2, 3][rng.usize(..6)]);
                let mode =
                    |at: usize, read| [Exclusive, [Write, Read][read]][(rw >> at & 1) as usize];
                let claims: Vec<_> =
                    places.iter().map(|&at| (locks[at], mode(at, rng.usize(..2)))).collect();
                let (wanted, held) = (claims[0], &claims[1..]);
                let thread = &mut threads[at];
                let judgement = ask(&mut graph, &thread.task, held, wanted, all.len());
                let (held, after) = (held.iter().copied().collect(), thread.after.clone());
                let asked = Asked { held, wanted, segment: thread.segment, after };
                if waits_for(&asked, &asked) {
                    assert!(matches!(&judgement, Judgement::Cycle(it) if it.len() == 1), "{seed}");
                    lengths[1] += 1;
                    continue;
                }
                thread.after.insert(all.len());
                all.push(asked);
                lengths[audit(&all, &judgement, size, seed).min(5)] += 1;
            }
        }
    }
}

/// Checks the judgement of the last request, and returns the length of its cycle.
fn audit(all: &[Asked], judgement: &Judgement<usize>, size: Size, seed: u64) -> usize {
    let last = all.len() - 1;
    let Asked { held, wanted, segment, .. } = &all[last];
    match judgement {
        Judgement::Known => {
            // Without the dropped locks that it held, an earlier request can be this one.
            let same = |it: &Asked| {
                (it.wanted, it.segment) == (*wanted, *segment) && it.held.is_superset(held)
            };
            assert!(held.is_empty() && wanted.1 != Write || all[..last].iter().any(same), "{seed}");
            0
        }
        Judgement::Safe => {
            let limit = if size == Size::Widened { 3 } else { usize::MAX };
            assert!(!completes(all, &mut vec![last], limit), "seed {seed}: a cycle was missed");
            0
        }
        Judgement::Cycle(cycle) => {
            let cycle: Vec<_> = cycle.iter().map(|request| request.wanted.site).collect();
            assert_eq!(cycle[0], last, "{seed}");
            for (index, &at) in cycle.iter().enumerate().filter(|_| size == Size::Small) {
                assert!(waits_for(&all[at], &all[cycle[(index + 1) % cycle.len()]]), "{seed}");
                assert!(cycle[..index].iter().all(|&other| can_meet(all, at, other)), "{seed}");
            }
            cycle.len()
        }
    }
}

#[test]
fn the_cycles_are_those_of_the_definition() {
    let mut lengths = [0; 6];
    (0..20_000).for_each(|seed| check(seed, Size::Small, &mut lengths));
    assert!(lengths.iter().all(|&count| count > 100), "too tame: {lengths:?}");
}

#[test]
fn no_cycle_is_lost_when_history_is_summarised() {
    for (size, seeds) in [(Size::Widened, 40), (Size::Aged, 150)] {
        let mut lengths = [0; 6];
        (0..seeds).for_each(|seed| check(seed, size, &mut lengths));
        assert!(lengths[0] > 1000 && lengths[3] > 20, "too tame: {lengths:?}");
    }
}

#[test]
fn a_dropped_lock_still_links_the_tasks_that_shared_it() {
    let mut graph = Graph::default();
    assert!(!closes(&mut graph, &Task::new("a"), 0, 1));
    assert!(!closes(&mut graph, &Task::new("b"), 1, 2));
    graph.forget(1);
    age(&mut graph, &mut (3..));
    assert!(closes(&mut graph, &Task::new("c"), 2, 0));
}

#[test]
fn dropped_locks_that_merge_are_no_gate() {
    let mut graph = Graph::default();
    for (gate, outer, inner) in [(3, 0, 1), (4, 1, 2)] {
        for task in [Task::new("a"), Task::new("b")] {
            let held = [(gate, Exclusive), (outer, Exclusive)];
            assert_eq!(ask(&mut graph, &task, &held, (inner, Exclusive), 0), Judgement::Safe);
        }
        graph.forget(gate);
    }
    age(&mut graph, &mut (5..));
    assert!(closes(&mut graph, &Task::new("c"), 2, 0));
}

#[test]
fn a_request_from_long_ago_still_meets_the_tasks_of_its_time() {
    let (mut graph, mut main) = (Graph::default(), Task::new("main"));
    let (slow, quick) = (main.fork("slow"), main.fork("quick"));
    assert!(!closes(&mut graph, &quick, 1, 2) && !closes(&mut graph, &main, 0, 1));
    main.join(quick);
    for _ in 0..1000 {
        assert!(!closes(&mut graph, &main, 0, 1));
        main.fork("idle");
    }
    assert!(closes(&mut graph, &slow, 2, 0));
}

#[test]
fn a_crowd_that_was_joined_raises_no_alarm_and_one_that_was_not_does() {
    for join in [true, false] {
        let (mut graph, mut main) = (Graph::default(), Task::new("main"));
        let mut crowd: Vec<_> = (0..1000).map(|_| main.fork("worker")).collect();
        assert!(!crowd.iter().any(|worker| closes(&mut graph, worker, 0, 1)));
        crowd.drain(usize::from(!join)..).for_each(|worker| main.join(worker));
        assert_eq!(closes(&mut graph, &main, 1, 0), !join);
    }
}

#[test]
fn memory_does_not_grow_with_dropped_locks_or_finished_tasks() {
    let (mut graph, mut main) = (Graph::default(), Task::new("main"));
    let mut most = [0; 2];
    for (round, id) in (10..20_010).enumerate() {
        let (joined, detached) = (main.fork("joined"), main.fork("detached"));
        let requests = [(&joined, 0, 2), (&detached, 0, 2), (&joined, 0, id), (&detached, id, 1)];
        assert!(
            !requests.iter().any(|&(task, outer, inner)| closes(&mut graph, task, outer, inner))
        );
        main.join(joined);
        graph.forget(id);
        if round % 97 == 0 {
            most[round / 10_000] = graph.size().max(most[round / 10_000]);
        }
    }
    assert!(most[1] <= most[0] + 64 && most[0] < 4000, "{most:?}");
}

#[test]
fn a_search_that_is_cut_short_says_so_and_keeps_the_request() {
    let mut graph = Graph::default();
    assert!(!closes(&mut graph, &Task::new("a"), 0, 1));
    let [zero, one] = [0, 1].map(|lock| Acquisition { lock, mode: Exclusive, site: 0 });
    assert_eq!(graph.request(&Task::new("b"), zero, &[one], || Err("tired")), Err("tired"));
    assert!(closes(&mut graph, &Task::new("c"), 0, 1));
}
