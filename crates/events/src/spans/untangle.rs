//! Reorders the events of chains where their timestamps would close a cycle, and nowhere else.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::graph::{Edge, Graph};

/// Ordered as the events would be if no edge objected.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Event {
    pub chain: u32,
    pub time: i128,
    pub tie: u32,
    pub id: u32,
}

/// By id: where the event is.
pub fn places(events: &[Event]) -> Vec<u32> {
    let mut places = vec![0; events.len()];
    (0..).zip(events).for_each(|(place, event)| places[event.id as usize] = place);
    places
}

/// Takes sorted events, and edges between their ids. Gives the chains of each knot that took more
/// than breaking ties another way.
pub fn untangle(events: &mut [Event], edges: &[Edge]) -> Vec<Vec<u32>> {
    let places = places(events);
    let lifetimes = places.chunks(2).map(|it| (it[0], it[1]));
    let edges = edges.iter().map(|&(from, to)| (places[from as usize], places[to as usize]));
    let steps = (0..).zip(events.windows(2)).filter(|(_, it)| it[0].chain == it[1].chain);
    let steps = steps.map(|(place, _)| (place, place + 1));
    let components = Graph::new(events.len(), edges.clone().chain(steps)).components();
    let count = components.iter().max().map_or(0, |&it| it as usize + 1);
    if count == events.len() {
        return Vec::new();
    }
    let is_inner = |&(from, to): &Edge| components[from as usize] == components[to as usize];
    let inner = Graph::new(events.len(), edges.chain(lifetimes).filter(is_inner));
    let knots = Graph::new(count, components.iter().copied().zip(0..));
    let mut conflicts = Vec::new();
    for knot in (0..count).map(|it| knots.successors(it)).filter(|it| it.len() > 1) {
        let mut knot = knot.to_vec();
        knot.sort_unstable();
        let members: Vec<_> = knot.iter().map(|&it| events[it as usize]).collect();
        let local = knot.iter().zip(0..).flat_map(|(&place, from)| {
            let successors = inner.successors(place as usize).iter();
            successors
                .map(|to| knot.partition_point(|it| it < to) as u32)
                .zip(std::iter::repeat(from))
        });
        let local: Vec<_> = local.map(|(to, from)| (from, to)).collect();
        let (mut order, has_conflict) = schedule(&members, &local);
        // A knot holds an unbroken stretch of each of its chains, so nothing outside it notices.
        order.sort_by_key(|it| it.chain);
        knot.iter().zip(order).for_each(|(&place, event)| events[place as usize] = event);
        if has_conflict {
            conflicts
                .push(members.chunk_by(|a, b| a.chain == b.chain).map(|it| it[0].chain).collect());
        }
    }
    conflicts
}

/// Orders events as the edges demand, and says whether one had to pass an earlier timestamp.
fn schedule(events: &[Event], edges: &[Edge]) -> (Vec<Event>, bool) {
    let graph = Graph::new(events.len(), edges.iter().copied());
    let mut waiting = vec![0u32; events.len()];
    edges.iter().for_each(|&(_, to)| waiting[to as usize] += 1);
    // An event is due once all those with earlier timestamps in its chain are done.
    let (mut is_due, mut is_done) = (vec![false; events.len()], vec![false; events.len()]);
    let mut chains = Vec::with_capacity(events.len());
    // By chain: its first event that is not done, its first that is not due, and its end.
    let mut fronts = Vec::new();
    for chain in events.chunk_by(|a, b| a.chain == b.chain) {
        let start = chains.len();
        chains.resize(start + chain.len(), fronts.len());
        fronts.push((start, start, chains.len()));
    }
    let entry = |it: usize, is_due: bool| Reverse((!is_due, events[it].time, events[it].tie, it));
    let free = (0..events.len()).filter(|&it| waiting[it] == 0);
    let mut ready: BinaryHeap<_> = free.map(|it| entry(it, false)).collect();
    let mut moved: Vec<_> = (0..fronts.len()).collect();
    let (mut order, mut has_conflict) = (Vec::with_capacity(events.len()), false);
    loop {
        for chain in moved.drain(..) {
            let (first, due, end) = &mut fronts[chain];
            while *first < *end && is_done[*first] {
                *first += 1;
            }
            *due = (*due).max(*first);
            while *due < *end && events[*due].time == events[*first].time {
                is_due[*due] = true;
                ready.extend((waiting[*due] == 0).then(|| entry(*due, true)));
                *due += 1;
            }
        }
        let Some(Reverse((is_early, .., event))) = ready.pop() else {
            return (order, has_conflict);
        };
        if std::mem::replace(&mut is_done[event], true) {
            continue;
        }
        has_conflict |= is_early;
        order.push(events[event]);
        moved.push(chains[event]);
        for next in graph.successors(event).iter().map(|&it| it as usize) {
            waiting[next] -= 1;
            ready.extend((waiting[next] == 0).then(|| entry(next, is_due[next])));
        }
    }
}
