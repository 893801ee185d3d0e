//! The two orders: which chain each span is in, and which edges join the chains.

use rustc_hash::FxHashMap;

use super::Quirks;
use super::family::Family;
use super::graph::Edge;
use super::store::{Kind, Span};
use super::untangle::{Event, untangle};
use crate::SpanOrder;

/// Span `n` starts with event `2n` and ends with event `2n + 1`.
pub struct Layout {
    /// Chain by chain, in an order that the edges agree with.
    pub events: Vec<Event>,
    pub edges: Vec<Edge>,
}

pub fn lay_out(family: &Family, order: SpanOrder, quirks: &mut Quirks) -> Layout {
    let Family { spans, parents, sorted, .. } = family;
    let is_causal = order == SpanOrder::Causal;
    let edges = edges(family, order);
    let mut chains = number((0..).zip(spans).map(|(index, span)| match span.start {
        _ if !is_causal => (span.service, 0, 0, None),
        // Without a time, a span has no place among the others of its instance.
        start => (span.service, span.instance, span.key.trace, start.is_none().then_some(index)),
    }));

    // A visit is a span that a request or a message starts, and its local descendants. They surely
    // share a clock, so a child that starts too early is a matter of rounding.
    let mut visits: Vec<u32> = (0..spans.len() as u32).collect();
    let mut starts = vec![0; spans.len()];
    for child in sorted.iter().map(|&it| it as usize) {
        let parent = parents[child].map(|it| it as usize);
        starts[child] = spans[child].start.or(parent.map(|it| starts[it])).unwrap_or(0);
        let is_remote = matches!(spans[child].kind, Kind::Server | Kind::Consumer);
        if let Some(parent) = parent
            && (is_causal && !is_remote && chains[parent] == chains[child])
        {
            visits[child] = visits[parent];
            starts[child] = starts[child].max(starts[parent]);
        }
    }

    let arrange = |chains: &[u32]| {
        let mut events = Vec::with_capacity(2 * spans.len());
        for (index, span) in spans.iter().enumerate() {
            let (chain, start, depth) = (chains[index], starts[index], family.depths[index]);
            let end = span.end.unwrap_or(if is_causal { i128::MAX } else { start }).max(start);
            let id = 2 * index as u32;
            events.push(Event { chain, time: start, tie: depth, id });
            events.push(Event { chain, time: end, tie: u32::MAX - depth, id: id + 1 });
        }
        events.sort_unstable();
        let conflicts = untangle(&mut events, &edges);
        (events, conflicts)
    };
    let (mut events, mut conflicts) = arrange(&chains);
    if is_causal && !conflicts.is_empty() {
        // One of these chains mixes clocks. Any order of its visits would be made up.
        let mut is_suspect = vec![false; spans.len()];
        conflicts.iter().flatten().for_each(|&chain| is_suspect[chain as usize] = true);
        let parts = chains.iter().zip(&visits);
        let parts =
            number(parts.map(|(&it, visit)| (it, is_suspect[it as usize].then_some(visit))));
        let mut first_part = vec![None; spans.len()];
        let mut is_split = vec![false; spans.len()];
        for (&chain, &part) in chains.iter().zip(&parts) {
            is_split[chain as usize] |= *first_part[chain as usize].get_or_insert(part) != part;
        }
        quirks.split += is_split.iter().filter(|&&it| it).count();
        chains = parts;
        (events, conflicts) = arrange(&chains);
    }
    quirks.reordered += conflicts.len();
    Layout { events, edges }
}

/// Numbers the distinct keys in order of first appearance.
fn number<K: Eq + std::hash::Hash>(keys: impl Iterator<Item = K>) -> Vec<u32> {
    let mut numbers = FxHashMap::default();
    keys.map(|key| {
        let next = numbers.len() as u32;
        *numbers.entry(key).or_insert(next)
    })
    .collect()
}

/// They have no cycle, even with each start before its end: starts descend, and ends ascend.
fn edges(family: &Family, order: SpanOrder) -> Vec<Edge> {
    let mut edges: Vec<_> = family.links.iter().map(|&(from, to)| (2 * from, 2 * to)).collect();
    for (child, &parent) in (0..).zip(&family.parents) {
        let Some(parent) = parent else { continue };
        let (outer, inner) = (&family.spans[parent as usize], &family.spans[child as usize]);
        let ends_first = match order {
            SpanOrder::Causal => answers(inner, outer),
            SpanOrder::Service if inner.service == outer.service => continue,
            SpanOrder::Service => {
                let ends = inner.end.or(inner.start).zip(outer.end.or(outer.start));
                ends.is_some_and(|(inner, outer)| inner <= outer)
            }
        };
        edges.push((2 * parent, 2 * child));
        edges.extend(ends_first.then_some((2 * child + 1, 2 * parent + 1)));
    }
    edges.sort_unstable();
    edges.dedup();
    edges
}

/// Whether the client waited for the server. Either sign that it did not is believed: durations
/// miss a server that started late, and timestamps miss one whose clock is behind.
fn answers(server: &Span, client: &Span) -> bool {
    let times = |span: &Span| span.start.zip(span.end).map(|(start, end)| (end - start, end));
    (server.kind, client.kind) == (Kind::Server, Kind::Client)
        && times(server).zip(times(client)).is_some_and(|(s, c)| s.0 <= c.0 && s.1 <= c.1)
}
