//! The edges that vector clocks state, and the few among them that are messages.

use std::borrow::Cow;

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
///
/// No other cause can have heard of the one that is sorted last, so that one sent a message. Each
/// round takes it, and strikes out what it had heard of. An event needs a round for each sender.
pub(crate) fn messages(order: &Order) -> Vec<Edge> {
    let mut rank = vec![0u32; order.len()];
    (0..).zip(order.sorted()).for_each(|(at, &event)| rank[event as usize] = at);
    let all = (0..order.len() as EventId).into_par_iter();
    let mut open: Vec<_> = all
        .filter_map(|receive| Question::new(receive, order.causes(receive).into(), &rank))
        .collect();
    let mut messages = Vec::new();
    while !open.is_empty() {
        messages.extend(open.iter().map(|it| (it.send, it.receive)));
        open.retain(|it| it.causes.len() > 1);
        open.par_sort_unstable_by_key(|it| it.send);
        open = open
            .par_chunk_by(|a, b| order.chain_of(a.send) == order.chain_of(b.send))
            .map_init(|| vec![0; order.chain_count()], |heard, it| answer(order, it, heard, &rank))
            .flatten_iter()
            .collect();
    }
    messages.par_sort_unstable_by_key(|&(send, receive)| (receive, send));
    messages
}

/// Of which of these causes of `receive` had `send`, the last of them, not heard?
struct Question<'a> {
    send: EventId,
    receive: EventId,
    causes: Cow<'a, [EventId]>,
}

impl<'a> Question<'a> {
    fn new(receive: EventId, causes: Cow<'a, [EventId]>, rank: &[u32]) -> Option<Self> {
        let send = *causes.iter().max_by_key(|&&it| rank[it as usize])?;
        Some(Self { send, receive, causes })
    }
}

/// Answers the questions about one chain in one walk along it, and gives those that follow.
/// `heard` is by chain the first event not yet heard of, and is left zero as it was found.
fn answer<'a>(
    order: &Order,
    questions: &[Question],
    heard: &mut [EventId],
    rank: &[u32],
) -> Vec<Question<'a>> {
    let mut next = order.chain(order.chain_of(questions[0].send)).start;
    let (mut further, mut touched) = (Vec::new(), Vec::new());
    for &Question { send, receive, ref causes } in questions {
        for &cause in (next..=send).flat_map(|it| order.causes(it)) {
            let chain = order.chain_of(cause);
            touched.extend((heard[chain] == 0).then_some(chain));
            heard[chain] = heard[chain].max(cause + 1);
        }
        next = send + 1;
        let is_news = |&it: &EventId| it != send && it >= heard[order.chain_of(it)];
        further.extend(Question::new(
            receive,
            causes.iter().copied().filter(is_news).collect(),
            rank,
        ));
    }
    touched.into_iter().for_each(|chain| heard[chain] = 0);
    further
}
