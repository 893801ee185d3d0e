//! Building cuts.

use std::ops::Range;

use everyrun_events::{ChainId, EventId, Order};

/// By chain: how many of its events are done.
pub type Cut = Vec<u32>;

/// The event of a chain after which `done` are done.
pub fn event_at(order: &Order, chain: ChainId, done: u32) -> EventId {
    order.chain(chain).start + done - 1
}

pub fn empty(order: &Order) -> Cut {
    vec![0; order.chain_count()]
}

pub fn full(order: &Order) -> Cut {
    (0..order.chain_count()).map(|chain| order.chain(chain).len() as u32).collect()
}

#[inline]
pub fn contains(order: &Order, cut: &[u32], event: EventId) -> bool {
    let chain = order.chain_of(event);
    event < order.chain(chain).start + cut[chain]
}

/// Adds the `wanted` events and all that happened before them. `added` is told of each stretch of a
/// chain that comes in, and may want more.
pub fn extend(
    order: &Order,
    cut: &mut [u32],
    mut wanted: Vec<EventId>,
    mut added: impl FnMut(Range<EventId>, &mut Vec<EventId>),
) {
    while let Some(event) = wanted.pop() {
        let chain = order.chain_of(event);
        let new = order.chain(chain).start + cut[chain]..event + 1;
        if !new.is_empty() {
            cut[chain] += new.len() as u32;
            wanted.extend(
                new.clone()
                    .flat_map(|it| order.causes(it))
                    .filter(|&&it| !contains(order, cut, it)),
            );
            added(new, &mut wanted);
        }
    }
}

/// All events, in an order that gets to each of the `goals` in turn by as few others as it can.
pub fn schedule(order: &Order, goals: &[EventId]) -> Vec<EventId> {
    let (mut cut, mut stages) = (empty(order), vec![u32::MAX; order.len()]);
    for (stage, &goal) in (0..).zip(goals) {
        extend(order, &mut cut, vec![goal], |new, _| {
            stages[new.start as usize..new.end as usize].fill(stage)
        });
    }
    let mut events = order.sorted().to_vec();
    events.sort_by_key(|&event| stages[event as usize]);
    events
}

/// Whether it holds, with each event, all that happened before that.
pub fn is_consistent(order: &Order, cut: &[u32]) -> bool {
    let mut events = (0..order.len() as EventId).filter(|&event| contains(order, cut, event));
    events.all(|event| order.causes(event).iter().all(|&cause| contains(order, cut, cause)))
}
