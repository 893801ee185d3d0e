//! A run without the events that a formula cannot see.
//!
//! The rest keep the order that happened-before gives them. That is exact for CTL* without `next`:
//! the two lattices are stuttering bisimilar (Browne, Clarke and Grumberg, 1988). Merging an event
//! with its neighbour, messages and all, would add order, and is not.

use std::rc::Rc;

use everyrun_core::{Budget, Cause, Lease};
use everyrun_events::{ChainId, EventId, Order};

use crate::condition::Condition;
use crate::cut::event_at;

/// The events that change a value which one of the conditions reads, in the order of their ids.
pub fn visible<'a>(
    order: &Order,
    conditions: impl IntoIterator<Item = &'a Condition>,
) -> Vec<EventId> {
    let mut events = Vec::new();
    conditions
        .into_iter()
        .for_each(|it| it.changes(&mut |chain, done| events.push(event_at(order, chain, done))));
    events.sort();
    events.dedup();
    events
}

pub struct Projection {
    /// For each of its chains: the original one, and the events that are kept of that.
    pub chains: Vec<(ChainId, Vec<EventId>)>,
    /// By original chain: its own, if it has one.
    numbers: Vec<Option<ChainId>>,
    /// By chain, a row for each event: how many of each chain's events are that or come before it.
    clocks: Vec<Vec<u32>>,
    _lease: Lease,
}

impl Projection {
    /// Its chains are in the order of `rank`.
    pub fn new<K: Ord>(
        order: &Order,
        events: &[EventId],
        rank: impl Fn(ChainId) -> K,
        budget: &Budget,
    ) -> Result<Self, Cause> {
        let chains = events.chunk_by(|&a, &b| order.chain_of(a) == order.chain_of(b));
        let mut chains: Vec<_> =
            chains.map(|events| (order.chain_of(events[0]), events.to_vec())).collect();
        chains.sort_by_key(|it| rank(it.0));
        let (width, lease, mut numbers) =
            (chains.len(), budget.lease(), vec![None; order.chain_count()]);
        chains.iter().enumerate().for_each(|(number, it)| numbers[it.0] = Some(number));
        lease.extend(4 * width * (events.len() + order.chain_count()))?;
        let mut clocks: Vec<_> =
            chains.iter().map(|it| Vec::with_capacity(width * it.1.len())).collect();
        // A clock is shared until it changes, and kept for as long as an edge has yet to carry it.
        let mut waiting = vec![0u32; order.len()];
        order
            .sorted()
            .iter()
            .flat_map(|&event| order.causes(event))
            .for_each(|&cause| waiting[cause as usize] += 1);
        let mut sent: Vec<Option<Rc<Vec<u32>>>> = vec![None; order.len()];
        let zero = Rc::new(vec![0; width]);
        let mut current = vec![zero; order.chain_count()];
        for &event in order.sorted() {
            let (chain, clock) = (order.chain_of(event), &mut current[order.chain_of(event)]);
            for cause in order.causes(event).iter().map(|&it| it as usize) {
                if let Some(other) = sent[cause].as_ref().filter(|other| !Rc::ptr_eq(other, clock))
                {
                    Rc::make_mut(clock)
                        .iter_mut()
                        .zip(other.iter())
                        .for_each(|(own, &other)| *own = other.max(*own));
                }
                waiting[cause] -= 1;
                sent[cause].take_if(|_| waiting[cause] == 0);
            }
            if let Some(own) =
                numbers[chain].filter(|&own| chains[own].1.get(clock[own] as usize) == Some(&event))
            {
                budget.check()?;
                Rc::make_mut(clock)[own] += 1;
                clocks[own].extend_from_slice(clock);
            }
            sent[event as usize] = (waiting[event as usize] > 0).then(|| Rc::clone(clock));
        }
        Ok(Self { chains, numbers, clocks, _lease: lease })
    }

    /// The clock of the event of a chain that has `before` before it.
    #[inline]
    pub fn clock(&self, chain: ChainId, before: u32) -> Option<&[u32]> {
        self.clocks[chain].chunks_exact(self.chains.len()).nth(before as usize)
    }

    pub fn clocks(&self) -> &[Vec<u32>] {
        &self.clocks
    }

    /// A condition that sees only these events, on the cuts of the projection.
    pub fn relocate(&self, order: &Order, condition: &Condition) -> Condition {
        condition.relocated(&|chain, done| {
            let own = self.numbers[chain].expect("a condition's chains have visible events");
            (
                own,
                self.chains[own].1.partition_point(|&event| event < order.chain(chain).start + done)
                    as u32,
            )
        })
    }
}
