//! Splits an order into connected parts, and joins its events into blocks.

use everyrun_core::{Budget, Cause, Lease};
use everyrun_events::{ChainId, EventId, Order};

use crate::graph::{Block, Graph};

/// A block is a stretch of a chain that edges enter only at its first event and leave only at its
/// last. Nothing else depends on where in a block a cut ends.
pub struct Parts<'a> {
    order: &'a Order,
    /// The part and the first event of each block; by part, and causes before effects.
    blocks: Vec<(u32, EventId)>,
    /// By event: the number of its block within its part.
    numbers: Vec<Block>,
    /// By chain: its number within its part.
    chains: Vec<u32>,
    _lease: Lease,
}

impl<'a> Parts<'a> {
    pub fn new(order: &'a Order, budget: &Budget) -> Result<Self, Cause> {
        let lease = budget.lease();
        let mut leaders = lease.filled(0, order.chain_count())?;
        leaders.iter_mut().enumerate().for_each(|(chain, leader)| *leader = chain);
        let mut is_first = lease.filled(false, order.len() + 1)?;
        is_first[order.len()] = true;
        for chain in 0..order.chain_count() {
            is_first[order.chain(chain).start as usize] = true;
            for event in order.chain(chain) {
                for cause in foreign_causes(order, event) {
                    (is_first[event as usize], is_first[cause as usize + 1]) = (true, true);
                    let other = leader(&mut leaders, order.chain_of(cause));
                    leaders[other] = leader(&mut leaders, chain);
                }
            }
        }

        let mut blocks = Vec::new();
        for &event in order.sorted().iter().filter(|&&it| is_first[it as usize]) {
            lease.push(&mut blocks, (leader(&mut leaders, order.chain_of(event)) as u32, event))?;
        }
        blocks.sort_by_key(|&(part, _)| part);

        let mut numbers = lease.filled(0, order.len())?;
        let mut chains = lease.filled(0, order.chain_count())?;
        for part in blocks.chunk_by(|a, b| a.0 == b.0) {
            let mut chain_count = 0;
            for (number, &(_, first)) in (0..).zip(part) {
                let rest = is_first[first as usize + 1..].iter().take_while(|&&it| !it).count();
                numbers[first as usize..][..=rest].fill(number);
                if order.chain(order.chain_of(first)).start == first {
                    chains[order.chain_of(first)] = chain_count;
                    chain_count += 1;
                }
            }
        }
        Ok(Self { order, blocks, numbers, chains, _lease: lease })
    }

    /// The graph of each part, made when it is asked for.
    pub fn graphs(&self, budget: &Budget) -> impl Iterator<Item = Result<Graph, Cause>> {
        self.blocks.chunk_by(|a, b| a.0 == b.0).map(|part| self.graph(part, budget))
    }

    fn graph(&self, part: &[(u32, EventId)], budget: &Budget) -> Result<Graph, Cause> {
        let order = self.order;
        let chain = |first| self.chains[order.chain_of(first)];
        let chain_count = part.iter().map(|it| chain(it.1) as usize + 1).max().unwrap_or(0);
        let mut graph = Graph::new(part.len(), chain_count, budget);
        let mut causes = Vec::new();
        for (number, &(_, first)) in (0..).zip(part) {
            budget.check()?;
            let events = order.chain(order.chain_of(first));
            let previous = (first > events.start).then(|| first - 1);
            let before = foreign_causes(order, first).chain(previous);
            causes.clear();
            causes.extend(before.map(|it| self.numbers[it as usize]));
            let length = (first..events.end).take_while(|&it| self.numbers[it as usize] == number);
            graph.push(chain(first), length.count() as u32, &mut causes)?;
        }
        graph.finish()
    }
}

/// An edge within a chain says nothing that the chain does not.
fn foreign_causes(order: &Order, event: EventId) -> impl Iterator<Item = EventId> {
    let chain = order.chain(order.chain_of(event));
    order.causes(event).iter().copied().filter(move |cause| !chain.contains(cause))
}

/// Union-find's search, with path halving.
fn leader(leaders: &mut [ChainId], mut chain: ChainId) -> ChainId {
    while leaders[chain] != chain {
        leaders[chain] = leaders[leaders[chain]];
        chain = leaders[chain];
    }
    chain
}
