//! Looks for a cycle through a new request.
//!
//! Two breadth-first passes keep the dependencies that can each be pending with the new request
//! and that lead back to it. In linear time, that disposes of gate locks, of a task on its own and
//! of phases. What is left is NP-hard, since the members of a cycle must suit each other in pairs,
//! and is searched depth-first, short cycles first.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::dependency::{Claim, Dependency, Occurrence, Pattern};
use super::graph::Graph;
use super::request::{Mode, Request};

/// By claim, the dependencies that a request for it waits for.
type Blockers<'a, S> = FxHashMap<Claim, Vec<&'a Dependency<S>>>;

/// A cycle that starts with `first`, which is an occurrence of `pattern`.
pub(super) fn cycle<S: Copy, E>(
    graph: &Graph<S>,
    pattern: &Pattern,
    first: &Occurrence<S>,
    mut step: impl FnMut() -> Result<(), E>,
) -> Result<Option<Vec<Request<S>>>, E> {
    let mut blockers = blockers(graph, pattern, first);
    let distances = distances(&blockers, pattern);
    let Some(&least) = distances.get(&pattern.wanted) else { return Ok(None) };
    for list in blockers.values_mut() {
        list.retain(|it| distances.contains_key(&it.pattern.wanted));
        list.sort_by_key(|it| distances[&it.pattern.wanted]);
    }
    let search = Search { blockers, distances, pattern, first };
    let mut limit = least + 1;
    loop {
        match search.up_to(limit, &mut step)? {
            Found::Cycle(cycle) => return Ok(Some(cycle)),
            Found::Nothing => return Ok(None),
            Found::NothingShort => limit *= 2,
        }
    }
}

/// What the new request waits for, directly or not.
fn blockers<'a, S>(
    graph: &'a Graph<S>,
    pattern: &Pattern,
    first: &Occurrence<S>,
) -> Blockers<'a, S> {
    let level = graph.locks[&pattern.wanted.0].level;
    let fits = |it: &&Dependency<S>| {
        graph.locks[&it.pattern.wanted.0].level == level
            && !it.pattern.excludes(pattern)
            && it.occurrences.values().any(|other| other.stamp.is_concurrent(&first.stamp))
    };
    let (mut blockers, mut queue) = (Blockers::default(), VecDeque::from([pattern.wanted]));
    while let Some(claim) = queue.pop_front() {
        blockers.entry(claim).or_insert_with(|| {
            let lock = &graph.locks[&claim.0];
            let writers = (claim.1 == Mode::Read).then_some(&lock.seekers).into_iter().flatten();
            let all = lock.holders.iter().chain(writers).map(|number| &graph.dependencies[number]);
            let list: Vec<_> = all.filter(|it| it.pattern.blocks(claim)).filter(fits).collect();
            queue.extend(list.iter().map(|it| it.pattern.wanted));
            list
        });
    }
    blockers
}

/// By claim, the fewest requests that must follow a request for it to lead back to `pattern`.
fn distances<S>(blockers: &Blockers<S>, pattern: &Pattern) -> FxHashMap<Claim, usize> {
    let mut waiters = FxHashMap::<_, Vec<_>>::default();
    for (&claim, list) in blockers {
        list.iter().for_each(|it| waiters.entry(it.pattern.wanted).or_default().push(claim));
    }
    let goals = blockers.keys().filter(|&&claim| pattern.blocks(claim));
    let mut queue: VecDeque<_> = goals.map(|&claim| (claim, 0)).collect();
    let mut distances: FxHashMap<_, _> = queue.iter().copied().collect();
    while let Some((claim, distance)) = queue.pop_front() {
        for &waiter in waiters.get(&claim).into_iter().flatten() {
            distances.entry(waiter).or_insert_with(|| {
                queue.push_back((waiter, distance + 1));
                distance + 1
            });
        }
    }
    distances
}

struct Search<'a, S> {
    blockers: Blockers<'a, S>,
    distances: FxHashMap<Claim, usize>,
    pattern: &'a Pattern,
    first: &'a Occurrence<S>,
}

enum Found<S> {
    Cycle(Vec<Request<S>>),
    NothingShort,
    Nothing,
}

/// A request on the path, and how far the choice of the next one has come.
struct Frame<'a, S> {
    pattern: &'a Pattern,
    occurrence: &'a Occurrence<S>,
    /// Whether its occurrence has ruled another out. If not, no other would fare better.
    clashed: bool,
    untried: std::slice::Iter<'a, &'a Dependency<S>>,
    trying: Option<Choice<'a, S>>,
}

/// A dependency, and those of its occurrences that have not been tried.
type Choice<'a, S> =
    (&'a Pattern, std::collections::btree_map::Values<'a, super::task::Epoch, Occurrence<S>>);

impl<S: Copy> Search<'_, S> {
    fn frame<'a>(&'a self, pattern: &'a Pattern, occurrence: &'a Occurrence<S>) -> Frame<'a, S> {
        let untried = self.blockers[&pattern.wanted].iter();
        Frame { pattern, occurrence, clashed: false, untried, trying: None }
    }

    /// Tries the cycles of at most `limit` requests.
    fn up_to<E>(
        &self,
        limit: usize,
        mut step: impl FnMut() -> Result<(), E>,
    ) -> Result<Found<S>, E> {
        let mut found = Found::Nothing;
        let mut path = vec![self.frame(self.pattern, self.first)];
        // A cycle that wants the same thing twice has a shorter one inside it.
        let mut wanted = FxHashSet::from_iter([self.pattern.wanted]);
        while let Some(top) = path.last_mut() {
            step()?;
            let choice =
                top.trying.as_mut().and_then(|(pattern, all)| Some((*pattern, all.next()?)));
            if let Some((pattern, occurrence)) = choice {
                let ordered =
                    |it: &&mut Frame<S>| !it.occurrence.stamp.is_concurrent(&occurrence.stamp);
                if let Some(frame) = path.iter_mut().find(ordered) {
                    frame.clashed = true;
                } else if self.pattern.blocks(pattern.wanted) {
                    let cycle = path.iter().map(|frame| frame.occurrence).chain([occurrence]);
                    return Ok(Found::Cycle(cycle.map(|it| it.request.clone()).collect()));
                } else {
                    wanted.insert(pattern.wanted);
                    path.push(self.frame(pattern, occurrence));
                }
            } else if let Some(next) = top.untried.next() {
                let (pattern, last) = (&*next.pattern, path.len() - 1);
                let distance = self.distances[&pattern.wanted];
                let fits = (distance == 0 || !wanted.contains(&pattern.wanted))
                    && !path.iter().any(|frame| frame.pattern.excludes(pattern));
                let short = path.len() + 1 + distance <= limit;
                if fits && !short {
                    found = Found::NothingShort;
                }
                path[last].trying = (fits && short).then(|| (pattern, next.occurrences.values()));
            } else {
                let clashed = top.clashed;
                wanted.remove(&top.pattern.wanted);
                path.pop();
                if let Some(parent) = path.last_mut().filter(|_| !clashed) {
                    parent.trying = None;
                }
            }
        }
        Ok(found)
    }
}
