//! Finds the spans that ids stand for: parents and the targets of links.

use std::collections::hash_map::Entry;

use everyrun_core::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Quirks;
use super::graph::{Edge, Graph};
use super::store::{EMPTY, Key, Kind, Span, Store, Text};
use crate::{Column, Source, SpanOrder};

/// The spans of one run, and an acyclic relation between their indices.
pub struct Family {
    pub spans: Vec<Span>,
    pub parents: Vec<Option<u32>>,
    /// Each from a span to one that starts after it without being its child.
    pub links: Vec<Edge>,
    /// By span: the length of the longest path to it.
    pub depths: Vec<u32>,
    /// Every span, after its parent.
    pub sorted: Vec<u32>,
}

/// A key, and whether the server's half of a call is meant.
type Half = (Key, bool);

#[derive(Default)]
struct Index {
    first: FxHashMap<Half, u32>,
    /// Where different spans have one id: whether they agree on their parent.
    repeated: FxHashMap<Half, bool>,
    /// For those ids: the span that starts first in each instance.
    earliest: FxHashMap<(Half, Text, Text), u32>,
}

pub fn resolve(
    mut spans: Vec<Span>,
    store: &mut Store,
    quirks: &mut Quirks,
    sources: &[Source],
) -> Result<Family, Diagnostic> {
    let is_causal = store.options.order == SpanOrder::Causal;
    if is_causal {
        mark_shared(&mut spans);
    }
    let (spans, index) = merge_repeats(spans, store, quirks);
    let mut parents = vec![None; spans.len()];
    let mut links = Vec::new();
    for (child, span) in (0..).zip(&spans) {
        quirks.untimed += usize::from(span.start.is_none());
        quirks.unfinished += usize::from(span.start.is_some() && span.end.is_none());
        let named = span.parent.map(|key| index.half(key, span, &spans, is_causal));
        let client = span.is_shared.then_some((span.key, false));
        if is_causal && client.is_some_and(|it| !index.has(&it)) {
            // The parent that a server's half names is that of its missing client.
            let above = named.and_then(|it| index.before_all(it, span, &spans));
            links.extend(above.map(|it| (it, child)));
        }
        match client.or(named) {
            Some(half) if index.repeated.contains_key(&half) => {
                links.extend(index.before_all(half, span, &spans).map(|it| (it, child)));
            }
            Some(half) => {
                parents[child as usize] = index.first.get(&half).copied();
                quirks.orphans += usize::from(!index.has(&half));
            }
            None => {}
        }
        if is_causal {
            for &key in &store.links[span.links.start as usize..span.links.end as usize] {
                let target = index.before_all(index.half(key, span, &spans, true), span, &spans);
                links.extend(target.map(|it| (it, child)));
            }
        }
    }

    let descents = (0..).zip(&parents).filter_map(|(child, &parent)| Some((parent?, child)));
    let graph = |links: &[Edge]| Graph::new(spans.len(), descents.clone().chain(links.to_vec()));
    let mut whole = graph(&[]);
    let mut ranks = whole.components();
    let is_circular = |ranks: &[u32], (a, b): Edge| ranks[a as usize] == ranks[b as usize];
    if let Some((start, _)) = descents.clone().find(|&it| is_circular(&ranks, it)) {
        return Err(cycle(start, &spans, &parents, store, sources));
    }
    if !links.is_empty() {
        // A link can be added to a span that has started, so links alone prove no contradiction.
        let components = graph(&links).components();
        let count = links.len();
        links.retain(|&it| !is_circular(&components, it));
        quirks.circular_links += count - links.len();
        whole = graph(&links);
        ranks = whole.components();
    }
    let mut sorted = vec![0; spans.len()];
    (0..).zip(ranks).for_each(|(span, rank)| sorted[spans.len() - 1 - rank as usize] = span);
    let mut depths = vec![0; spans.len()];
    for &span in &sorted {
        for &next in whole.successors(span as usize) {
            depths[next as usize] = depths[next as usize].max(depths[span as usize] + 1);
        }
    }
    Ok(Family { spans, parents, links, depths, sorted })
}

/// Not every tracer that gives a server its client's id says so.
fn mark_shared(spans: &mut [Span]) {
    let clients = spans.iter().filter(|it| it.kind == Kind::Client);
    let clients: FxHashSet<_> = clients.map(|it| it.key).collect();
    for span in spans.iter_mut().filter(|it| it.kind == Kind::Server) {
        span.is_shared |= clients.contains(&span.key);
    }
}

/// Makes one span of those that were exported twice or in pieces. Different spans with one id, such
/// as the receivers of a broadcast, are all kept by the causal order.
fn merge_repeats(spans: Vec<Span>, store: &mut Store, quirks: &mut Quirks) -> (Vec<Span>, Index) {
    let mut index = Index::default();
    index.first.reserve(spans.len());
    let mut kept: Vec<Span> = Vec::with_capacity(spans.len());
    let mut namesakes = FxHashMap::default();
    for span in spans {
        let (half, next) = ((span.key, span.is_shared), kept.len() as u32);
        let first = *index.first.entry(half).or_insert(next);
        if first == next {
            kept.push(span);
            continue;
        }
        let identity = (half, span.service, span.instance, span.start, span.end, span.name);
        let same = Some(first).filter(|&it| are_pieces(&kept[it as usize], &span));
        if let Some(same) = same.or_else(|| namesakes.get(&identity).copied()) {
            absorb(&mut kept[same as usize], span, store);
        } else if store.options.order == SpanOrder::Service {
            quirks.dropped += 1;
        } else {
            quirks.namesakes += 1;
            namesakes.insert(identity, next);
            *index.repeated.entry(half).or_insert(true) &=
                kept[first as usize].parent == span.parent;
            kept.push(span);
            for copy in [first, next] {
                let span = &kept[copy as usize];
                match index.earliest.entry((half, span.service, span.instance)) {
                    Entry::Occupied(it) if kept[*it.get() as usize].start <= span.start => {}
                    entry => _ = entry.insert_entry(copy),
                }
            }
        }
    }
    (kept, index)
}

fn are_pieces(a: &Span, b: &Span) -> bool {
    let agree = |a: Option<i128>, b: Option<i128>| a.zip(b).is_none_or(|(a, b)| a == b);
    (a.service, a.instance) == (b.service, b.instance)
        && (a.name == b.name || a.name == EMPTY || b.name == EMPTY)
        && agree(a.start, b.start)
        && agree(a.end, b.end)
}

fn absorb(span: &mut Span, piece: Span, store: &mut Store) {
    // The piece with the times is the span proper, whose name and status count.
    let piece = if span.start.is_none() { std::mem::replace(span, piece) } else { piece };
    span.parent = span.parent.or(piece.parent);
    span.end = span.end.or(piece.end);
    span.name = if span.name == EMPTY { piece.name } else { span.name };
    span.kind = if span.kind == Kind::Unspecified { piece.kind } else { span.kind };
    if span.links.is_empty() {
        span.links = piece.links;
    }
    let width = store.options.fields.len();
    for (column, field) in store.options.fields.iter().enumerate() {
        let [ours, theirs] = [span.row, piece.row].map(|row| row as usize * width + column);
        let value = store.values[ours];
        let is_blank = value == Column::ABSENT
            || matches!(
                (field.as_str(), store.texts.text(value)),
                ("name", "") | ("kind", "unspecified") | ("status", "unset")
            );
        if is_blank {
            store.values[ours] = store.values[theirs];
        }
    }
}

impl Index {
    fn has(&self, half: &Half) -> bool {
        self.first.contains_key(half)
    }

    /// Which half of a call `from` means by its id. The client's starts first, so it is the safe
    /// choice unless `from` runs in the server.
    fn half(&self, key: Key, from: &Span, spans: &[Span], is_causal: bool) -> Half {
        let is_server = self.first.get(&(key, true)).is_some_and(|&server| {
            !is_causal || !self.has(&(key, false)) || {
                let server = &spans[server as usize];
                (server.service, server.instance) == (from.service, from.instance)
                    || self.earliest.contains_key(&((key, true), from.service, from.instance))
            }
        });
        (key, is_server)
    }

    /// A span that starts no later than the one meant, whichever of those with this id that is.
    fn before_all(&self, half: Half, from: &Span, spans: &[Span]) -> Option<u32> {
        let first = *self.first.get(&half)?;
        let Some(&have_one_parent) = self.repeated.get(&half) else { return Some(first) };
        let is_remote = matches!(from.kind, Kind::Server | Kind::Consumer);
        let local = self.earliest.get(&(half, from.service, from.instance)).filter(|_| !is_remote);
        local.copied().or_else(|| {
            let client = Some((half.0, false)).filter(|it| half.1 && self.has(it));
            let parent = spans[first as usize].parent.filter(|_| have_one_parent);
            let above = client.or(parent.map(|key| (key, !self.has(&(key, false)))))?;
            self.first.get(&above).copied().filter(|_| !self.repeated.contains_key(&above))
        })
    }
}

fn cycle(
    start: u32,
    spans: &[Span],
    parents: &[Option<u32>],
    store: &Store,
    sources: &[Source],
) -> Diagnostic {
    const SHOWN: usize = 8;
    let next = |&it: &u32| parents[it as usize].filter(|&parent| parent != start);
    let members = std::iter::successors(Some(start), next);
    let describe = |it: u32| {
        let span = &spans[it as usize];
        let file = sources[span.position.source as usize].name;
        format!("{} at {file}:{}", store.describe(span), span.position.line)
    };
    let mut names: Vec<_> = members.clone().take(SHOWN).map(describe).collect();
    names.extend(
        Some(members.skip(SHOWN).count()).filter(|&it| it > 0).map(|it| format!("{it} more")),
    );
    names.push(store.describe(&spans[start as usize]));
    Diagnostic::new(format!("a cycle of parents: {}", names.join(", a child of ")))
        .with_help("no span can descend from itself; correct the parent id of one of these")
}
