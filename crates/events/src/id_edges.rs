//! The edges that message ids give.

use everyrun_core::Diagnostic;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::EventId;
use crate::batch::Batch;
use crate::clock_edges::Edge;
use crate::layout::Layout;
use crate::text::quoted;

/// Pairs each receive with the send of its id. A message may have any number of receives.
pub(crate) fn messages(layout: &Layout) -> Result<Vec<Edge>, Diagnostic> {
    let count = layout.batches.iter().map(|it| it.sends.iter().len()).sum();
    // The first and the last event to send each id, which should be the same.
    let mut senders = FxHashMap::with_capacity_and_hasher(count, FxBuildHasher);
    for (batch, events) in layout.batches.iter().zip(&layout.events) {
        for (id, row) in batch.sends.iter() {
            senders.entry(id).or_insert([events[row]; 2])[1] = events[row];
        }
    }
    let pair = |(batch, events): (&'_ Batch, &Vec<EventId>)| {
        let mut edges = Vec::with_capacity(batch.receives.iter().len());
        for (id, row) in batch.receives.iter() {
            match senders.get(id).copied() {
                Some([send, last]) if send == last => edges.push((send, events[row])),
                sends => return Err((quoted(id), events[row], sends)),
            }
        }
        // An event may list one id twice.
        edges.chunk_by_mut(|a, b| a.1 == b.1).for_each(<[_]>::sort_unstable);
        edges.dedup();
        Ok(edges)
    };
    let parts: Vec<_> = layout.batches.par_iter().zip(&layout.events).map(pair).collect();
    match parts.into_iter().collect::<Result<Vec<_>, _>>() {
        Ok(parts) => Ok(parts.concat()),
        Err((id, receive, sends)) => Err(unpaired(layout, &id, receive, sends)),
    }
}

fn unpaired(
    layout: &Layout,
    id: &str,
    receive: EventId,
    sends: Option<[EventId; 2]>,
) -> Diagnostic {
    let start = format!("{} receives the message {id}", layout.describe(receive));
    let Some(sends) = sends else {
        return layout.error(format!("{start}, which no event sends"), receive, &[]).with_help(
            "give the sender's log too, or say where sends are with `--field send=NAME`",
        );
    };
    let [first, last] = sends.map(|it| layout.describe(it));
    layout
        .error(format!("{start}, which is sent twice: by {first} and by {last}"), receive, &sends)
        .with_help("give each send an id of its own; if the files are different runs, use --each")
}
