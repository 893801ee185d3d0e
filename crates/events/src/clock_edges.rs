//! The edges that vector clocks state, and the few among them that are messages.

use everyrun_core::Diagnostic;
use rayon::prelude::*;

use crate::clock::Tick;
use crate::layout::Layout;
use crate::text::quoted;
use crate::{EventId, Order};

/// A cause and its effect.
pub(crate) type Edge = (EventId, EventId);

/// What one process has heard of another so far.
#[derive(Clone, Copy, Default)]
struct Heard {
    value: u64,
    /// The event whose clock first had that value.
    at: EventId,
    /// How many of the other's logged events the value covers.
    events: usize,
}

/// By process: an edge for each time that its clock comes to cover more of another's events.
/// Together with the chains they imply every entry, whether or not the clocks are transitive.
pub(crate) fn stated(layout: &Layout) -> Result<Vec<Vec<Edge>>, Diagnostic> {
    let count = layout.chains.len();
    let by_process: Vec<_> = (0..count)
        .into_par_iter()
        .map_init(|| vec![Heard::default(); count], |heard, it| stated_by(layout, it, heard))
        .collect();
    // Collected in order, so that the error does not depend on which thread was first.
    by_process.into_iter().collect::<Result<_, _>>().map_err(|it| it.explain(layout))
}

/// An entry that is less than it was.
struct Backwards {
    host: usize,
    before: Heard,
    value: u64,
    at: EventId,
}

impl Backwards {
    fn explain(self, layout: &Layout) -> Diagnostic {
        let message = format!(
            "a clock runs backwards: its entry for {} is {} at {}, and then {} at {}",
            quoted(&layout.processes.list[self.host]),
            self.before.value,
            layout.describe(self.before.at),
            self.value,
            layout.describe(self.at),
        );
        layout.error(message, self.at, &[self.before.at]).with_help(
            "a receiver must keep the greater of each pair of entries; \
             if these are different runs, separate them with --delimiter or --each",
        )
    }
}

/// `heard` is by process, and is left as empty as it was found.
fn stated_by(layout: &Layout, process: usize, heard: &mut [Heard]) -> Result<Vec<Edge>, Backwards> {
    let (mut edges, mut touched) = (Vec::new(), Vec::new());
    let result = layout.chains[process].clone().try_for_each(|event| {
        let (index, row) = layout.origins[event];
        let (batch, row, at) = (&layout.batches[index as usize], row as usize, event as EventId);
        let hosts = match batch.rows[row].tick {
            Tick::Array(_) => &layout.places,
            _ => &layout.hosts[index as usize],
        };
        for entry in batch.entries(row) {
            let Some(host) = hosts[entry.host as usize].map(|it| it as usize) else { continue };
            let (before, value) = (heard[host], entry.value);
            if host == process || value == before.value {
                continue;
            } else if value < before.value {
                return Err(Backwards { host, before, value, at });
            }
            let chain = layout.chains[host].clone();
            let events = covered(&layout.ticks[chain.clone()], value);
            edges.extend((events > before.events).then(|| ((chain.start + events - 1) as u32, at)));
            touched.extend((before.value == 0).then_some(host));
            heard[host] = Heard { value, at, events };
        }
        Ok(())
    });
    touched.into_iter().for_each(|host| heard[host] = Heard::default());
    result.map(|()| edges)
}

/// How many of these rising ticks are at most `value`.
fn covered(ticks: &[u64], value: u64) -> usize {
    match *ticks {
        [first, .., last] if last - first == ticks.len() as u64 - 1 && value >= first => {
            (value.min(last) - first) as usize + 1
        }
        _ => ticks.partition_point(|&it| it <= value),
    }
}

/// The stated edges, less each whose cause is in the clock of another cause of the same event.
/// `order` must be made of them: that it has no cycle is what makes dropping them safe.
pub(crate) fn messages(order: &Order, mut stated: Vec<Vec<Edge>>) -> Vec<Edge> {
    stated.par_iter_mut().for_each(|edges| edges.sort_unstable());
    let has_heard = |hearer: EventId, event: EventId| {
        let edges = &stated[order.chain_of(hearer)];
        let first = edges.get(edges.partition_point(|it| it.0 < event));
        first.is_some_and(|it| it.1 <= hearer && it.0 < order.chain(order.chain_of(event)).end)
    };
    let mut rank = vec![0u32; order.len()];
    (0..).zip(order.sorted()).for_each(|(at, &event)| rank[event as usize] = at);
    let of_chain = |chain| {
        let (mut kept, mut causes) = (Vec::new(), Vec::new());
        for event in order.chain(chain) {
            causes.extend_from_slice(order.causes(event));
            // No other cause can have heard of the one that is sorted last.
            while let Some(&last) = causes.iter().max_by_key(|&&it| rank[it as usize]) {
                kept.push((last, event));
                causes.retain(|&it| it != last && !has_heard(last, it));
            }
        }
        kept
    };
    (0..order.chain_count()).into_par_iter().flat_map_iter(of_chain).collect()
}
