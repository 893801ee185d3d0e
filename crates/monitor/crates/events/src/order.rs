//! Happened-before, as chains of events with edges between them.

use std::ops::Range;

/// Events are numbered chain by chain, and in order within each.
pub type EventId = u32;
/// An index of a chain.
pub type ChainId = usize;

/// A partial order: the transitive closure of its chains and its edges.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Order {
    /// Where each chain starts, and then the number of events.
    starts: Vec<EventId>,
    chains: Vec<u32>,
    /// By event: where its causes start in `causes`, and then their number.
    first_cause: Vec<u32>,
    causes: Vec<EventId>,
    sorted: Vec<EventId>,
}

/// Events of which each must come before the next, and the last before the first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cycle(pub Vec<EventId>);

impl Order {
    /// Each edge leads from a cause to its effect. Edges that others imply do no harm.
    pub fn new(lengths: impl IntoIterator<Item = u32>, edges: &[(EventId, EventId)]) -> Result<Self, Cycle> {
        let mut order = Self { starts: vec![0], ..Self::default() };
        for (chain, length) in (0..).zip(lengths) {
            order.chains.extend(std::iter::repeat_n(chain, length as usize));
            order.starts.push(order.chains.len() as EventId);
        }
        order.first_cause = vec![0; order.chains.len() + 1];
        edges.iter().for_each(|&(_, effect)| order.first_cause[effect as usize] += 1);
        let mut total = 0;
        for count in &mut order.first_cause {
            total += *count;
            *count = total;
        }
        order.causes = vec![0; edges.len()];
        for &(cause, effect) in edges.iter().rev() {
            order.first_cause[effect as usize] -= 1;
            order.causes[order.first_cause[effect as usize] as usize] = cause;
        }
        order.sorted = order.sort()?;
        Ok(order)
    }

    /// Runs each chain until it needs an event of another, and then that chain as far as needed.
    fn sort(&self) -> Result<Vec<EventId>, Cycle> {
        let mut sorted = Vec::with_capacity(self.len());
        let mut next = self.starts[..self.chain_count()].to_vec();
        let mut is_waiting = vec![false; next.len()];
        // Each goal is an event to be reached, and how many causes of its chain's next are done.
        let mut goals: Vec<(EventId, usize)> = Vec::new();
        for last in (0..next.len()).filter_map(|chain| self.chain(chain).last()) {
            goals.push((last, 0));
            while let Some((goal, done)) = goals.last_mut() {
                let chain = self.chain_of(*goal);
                is_waiting[chain] = next[chain] <= *goal;
                if !is_waiting[chain] {
                    goals.pop();
                } else if let Some(&cause) = self.causes(next[chain]).get(*done) {
                    *done += 1;
                    let other = self.chain_of(cause);
                    if next[other] <= cause && is_waiting[other] {
                        let waiting = goals.iter().map(|it| it.0).skip_while(|&it| self.chain_of(it) != other).skip(1);
                        let mut cycle: Vec<_> = waiting.chain([cause]).flat_map(|it| [it, next[self.chain_of(it)]]).collect();
                        cycle.dedup();
                        cycle.reverse();
                        return Err(Cycle(cycle));
                    }
                    goals.extend((next[other] <= cause).then_some((cause, 0)));
                } else {
                    sorted.push(next[chain]);
                    (next[chain], *done) = (next[chain] + 1, 0);
                }
            }
        }
        Ok(sorted)
    }

    /// The number of events.
    pub fn len(&self) -> usize {
        self.chains.len()
    }

    /// Whether there is no event.
    pub fn is_empty(&self) -> bool {
        self.chains.is_empty()
    }

    /// The number of chains.
    pub fn chain_count(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    /// The events of a chain.
    #[inline]
    pub fn chain(&self, chain: ChainId) -> Range<EventId> {
        self.starts[chain]..self.starts[chain + 1]
    }

    /// The chain that an event is in.
    #[inline]
    pub fn chain_of(&self, event: EventId) -> ChainId {
        self.chains[event as usize] as usize
    }

    /// The events that have an edge to `event`. The one before it in its chain needs none.
    #[inline]
    pub fn causes(&self, event: EventId) -> &[EventId] {
        &self.causes[self.first_cause[event as usize] as usize..self.first_cause[event as usize + 1] as usize]
    }

    /// The number of edges.
    pub fn edge_count(&self) -> usize {
        self.causes.len()
    }

    /// Every event, each after all that happened before it.
    pub fn sorted(&self) -> &[EventId] {
        &self.sorted
    }
}
