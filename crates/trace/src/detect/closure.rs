//! The cut at which a sum is greatest: a closure of maximum weight, found by a minimum cut (Picard,
//! 1976; Chase and Garg, 1998).
//!
//! An event's weight is what it adds to the sum. Flow goes from gains to the losses that must come
//! before them, along arcs with no limit. The gains that it cannot cancel, with all that they can
//! still reach, are the closure.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use everyrun_core::{Budget, Cause};
use everyrun_events::{EventId, Order};

use super::slice::{Slice, Slicer};
use crate::condition::{Number, Sum};
use crate::cut::{self, Cut, event_at};

/// The distance of a node from which no loss can be reached, now or after any later path.
const CLOSED: u32 = u32::MAX;

/// Only events with a weight or an edge are nodes. Arc `n` leads from node `n` to the one before it
/// in its chain, if there is one, and the arcs for edges and rules follow those.
struct Network {
    events: Vec<EventId>,
    /// By node: the gain that has yet to be cancelled, or the loss.
    excess: Vec<Number>,
    flows: Vec<Number>,
    /// By node: where its links start.
    starts: Vec<u32>,
    /// A neighbour, and twice the number of the arc to it, plus one if that is to be gone against.
    links: Vec<(u32, u32)>,
}

/// The cut of the slice at which `sum`, which must have nothing nested, is greatest.
pub fn maximum(
    slicer: &Slicer,
    slice: &Slice,
    sum: &Sum,
    budget: &Budget,
) -> Result<Option<Cut>, Cause> {
    let Some((mut best, greatest)) = slicer.least(slice).zip(slicer.greatest(slice)) else {
        return Ok(None);
    };
    let order = slicer.order;
    let lease = budget.lease();
    lease.extend(80 * order.len() + 48 * (order.edge_count() + slice.rules.len()))?;
    let mut network = Network::new(order, slice, sum, |event| {
        cut::contains(order, &greatest, event) && !cut::contains(order, &best, event)
    });
    let closure = network.saturate(budget)?;
    cut::extend(
        order,
        &mut best,
        network.events.iter().zip(closure).filter(|it| it.1).map(|it| *it.0).collect(),
        |_, _| {},
    );
    Ok(Some(best))
}

impl Network {
    fn new(order: &Order, slice: &Slice, sum: &Sum, is_free: impl Fn(EventId) -> bool) -> Self {
        const NONE: u32 = u32::MAX;
        let edges = (0..order.len() as EventId)
            .flat_map(|event| order.causes(event).iter().map(move |&cause| (event, cause)));
        let needs: Vec<_> = edges
            .chain(slice.rules.iter().filter_map(|rule| rule.0.zip(rule.1)))
            .filter(|it| is_free(it.0) && is_free(it.1))
            .collect();
        let weights = || {
            let changes = sum
                .locals
                .iter()
                .flat_map(|(&chain, steps)| steps.changes.windows(2).map(move |it| (chain, it)));
            changes
                .map(|(chain, it)| (event_at(order, chain, it[1].0), it[1].1 - it[0].1))
                .filter(|it| is_free(it.0))
        };
        let mut nodes = vec![NONE; order.len()];
        needs
            .iter()
            .flat_map(|it| [it.0, it.1])
            .chain(weights().map(|it| it.0))
            .for_each(|event| nodes[event as usize] = 0);
        let events: Vec<_> =
            (0..order.len() as EventId).filter(|&event| nodes[event as usize] != NONE).collect();
        (0..).zip(&events).for_each(|(node, &event)| nodes[event as usize] = node);
        let mut excess = vec![0; events.len()];
        weights().for_each(|(event, weight)| excess[nodes[event as usize] as usize] = weight);

        let count = events.len() as u32;
        let follows = |node: u32| {
            node > 0
                && order.chain_of(events[node as usize - 1])
                    == order.chain_of(events[node as usize])
        };
        let arcs = || {
            let across = needs
                .iter()
                .zip(count..)
                .map(|(&(from, to), arc)| (nodes[from as usize], nodes[to as usize], arc));
            (0..count)
                .filter(|&node| follows(node))
                .map(|node| (node, node - 1, node))
                .chain(across)
        };
        let mut starts = vec![0; events.len() + 1];
        arcs().for_each(|(from, to, _)| {
            [from, to].into_iter().for_each(|node| starts[node as usize] += 1)
        });
        (1..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
        let mut links = vec![(0, 0); starts[events.len()] as usize];
        for (from, to, arc) in arcs() {
            for (node, link) in [(from, (to, 2 * arc)), (to, (from, 2 * arc + 1))] {
                starts[node as usize] -= 1;
                links[starts[node as usize] as usize] = link;
            }
        }
        let mut flows = vec![0; events.len() + needs.len()];
        cancel_within_chains(&mut excess, &mut flows, follows);
        Self { events, excess, flows, starts, links }
    }

    /// The links of a node that have room, or with `backwards` those whose opposites have.
    #[inline]
    fn open_links(&self, node: u32, backwards: bool) -> impl Iterator<Item = (u32, u32)> {
        let links = &self.links
            [self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize];
        links.iter().copied().filter(move |&(_, link)| {
            (link % 2 == 1) == backwards || self.flows[link as usize / 2] > 0
        })
    }

    /// Moves all gains towards their nearest losses at once, so that those with a long way in
    /// common go it together. Gives, by node, how far the nearest loss was.
    fn advance(&mut self) -> Vec<u32> {
        let mut distances: Vec<_> =
            self.excess.iter().map(|&it| if it < 0 { 0 } else { CLOSED }).collect();
        let losses = (0..).zip(&distances).filter(|it| *it.1 == 0);
        // A node, the next on its way, and the link from that one.
        let mut tree: Vec<_> = losses.map(|it| (it.0, it.0, 0)).collect();
        let (roots, mut done) = (tree.len(), 0);
        while let Some(&(node, ..)) = tree.get(done) {
            for (from, link) in self.open_links(node, true) {
                if distances[from as usize] == CLOSED {
                    distances[from as usize] = distances[node as usize] + 1;
                    tree.push((from, node, link));
                }
            }
            done += 1;
        }
        for &(from, to, link) in tree[roots..].iter().rev() {
            let (gain, arc) = (self.excess[from as usize], link as usize / 2);
            if gain > 0 {
                let amount = if link % 2 == 1 { gain } else { gain.min(self.flows[arc]) };
                self.flows[arc] += if link % 2 == 1 { amount } else { -amount };
                self.excess[from as usize] -= amount;
                self.excess[to as usize] += amount;
            }
        }
        distances
    }

    /// Cancels what can be, by augmenting paths. Gives the nodes of the closure.
    ///
    /// A path may be short, or as long as the run. So a search goes first to the nodes that were
    /// nearest to a loss. Once searching has cost as much as [`Self::advance`] does, that runs again.
    fn saturate(&mut self, budget: &Budget) -> Result<Vec<bool>, Cause> {
        let nodes = self.events.len();
        let patience = 64 + nodes;
        // Until there are distances a search is blind, so it is given up sooner.
        let (mut distances, mut work) = (vec![0; nodes], nodes - nodes / 8);
        // By node: the search that last reached it, the node that it came from, and the link.
        let mut marks = vec![(0u32, 0u32, 0u32); nodes];
        let (mut search, mut reached, mut open) = (0, Vec::new(), BinaryHeap::new());
        let mut source = 0;
        while source < nodes {
            while self.excess[source] > 0 && distances[source] != CLOSED {
                budget.check()?;
                search += 1;
                marks[source].0 = search;
                reached.clear();
                reached.push(source as u32);
                open.clear();
                open.push(Reverse((0, 0u32)));
                let mut has_moved = false;
                while let Some(Reverse((_, index))) =
                    open.pop().filter(|_| self.excess[source] > 0 && work < patience)
                {
                    let node = reached[index as usize];
                    work += 1;
                    if self.excess[node as usize] < 0 {
                        has_moved = true;
                        if !self.augment(source, node as usize, &marks, &mut work) {
                            break;
                        }
                    }
                    for (to, link) in self.open_links(node, false) {
                        if marks[to as usize].0 != search && distances[to as usize] != CLOSED {
                            marks[to as usize] = (search, node, link);
                            open.push(Reverse((distances[to as usize], reached.len() as u32)));
                            reached.push(to);
                        }
                    }
                }
                if work >= patience {
                    (distances, work, source) = (self.advance(), 0, 0);
                } else if !has_moved {
                    reached.iter().for_each(|&node| distances[node as usize] = CLOSED);
                }
            }
            source += 1;
        }
        let mut closure: Vec<_> = self.excess.iter().map(|&it| it > 0).collect();
        let mut open: Vec<_> = (0..nodes as u32).filter(|&node| closure[node as usize]).collect();
        while let Some(node) = open.pop() {
            open.extend(
                self.open_links(node, false)
                    .map(|it| it.0)
                    .filter(|&to| !std::mem::replace(&mut closure[to as usize], true)),
            );
        }
        Ok(closure)
    }

    /// Sends what it can along the marked path. Returns whether all the marked paths are still open.
    fn augment(
        &mut self,
        source: usize,
        sink: usize,
        marks: &[(u32, u32, u32)],
        work: &mut usize,
    ) -> bool {
        let nodes = std::iter::successors(Some(sink), |&node| Some(marks[node].1 as usize))
            .take_while(|&node| node != source);
        let links = nodes.map(|node| marks[node].2 as usize);
        let room = links
            .clone()
            .inspect(|_| *work += 1)
            .filter(|link| link % 2 == 1)
            .map(|link| self.flows[link / 2])
            .min()
            .unwrap_or(Number::MAX);
        let amount = room.min(self.excess[source]).min(-self.excess[sink]);
        links.for_each(|link| self.flows[link / 2] += if link % 2 == 0 { amount } else { -amount });
        self.excess[source] -= amount;
        self.excess[sink] += amount;
        amount < room
    }
}

/// Cancels each gain against the nearest earlier losses of its own chain, in linear time. For a
/// count of processes in some state, that leaves one gain in each chain.
fn cancel_within_chains(
    excess: &mut [Number],
    flows: &mut [Number],
    follows: impl Fn(u32) -> bool,
) {
    let mut losses: Vec<usize> = Vec::new();
    for node in 0..excess.len() {
        if !follows(node as u32) {
            losses.clear();
        }
        while let Some(&loss) = losses.last().filter(|_| excess[node] > 0) {
            let amount = Number::min(excess[node], -excess[loss]);
            // For now these mark where the flow starts and stops.
            (excess[node], flows[node]) = (excess[node] - amount, flows[node] + amount);
            (excess[loss], flows[loss]) = (excess[loss] + amount, flows[loss] - amount);
            losses.pop_if(|_| excess[loss] == 0);
        }
        losses.extend((excess[node] < 0).then_some(node));
    }
    (1..excess.len()).rev().for_each(|node| flows[node - 1] += flows[node]);
}
