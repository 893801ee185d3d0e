//! The abstract lock graph: attempts to take a lock, grouped by thread, lock and locks held.

use std::iter::repeat;

use everyrun_core::{Budget, Cause, Lease, tarjan};
use rustc_hash::FxHashMap;

use crate::Trace;
use crate::sections::Sections;

pub(crate) struct Group {
    pub thread: u32,
    pub held: Vec<u32>,
    /// Indices into the run, in order.
    pub attempts: Vec<u32>,
}

/// The attempts of `group` are for the lock `to`, with `from` held. These are nodes: a lock has
/// one for each era.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Edge {
    pub from: u32,
    pub to: u32,
    pub group: u32,
    /// Whether it is one of [`Graph::starts`].
    pub start: bool,
}

/// It has only the edges that lie on a cycle of locks.
pub(crate) struct Graph {
    pub groups: Vec<Group>,
    /// By node, sorted.
    pub outgoing: Vec<Vec<Edge>>,
    pub incoming: Vec<Vec<Edge>>,
    /// Every cycle has one of these edges. Sorted.
    pub starts: Vec<Edge>,
    component: Vec<usize>,
}

impl Graph {
    /// The graph of the attempts of some eras, each in order. No cycle spans two eras.
    pub fn new(
        trace: &Trace,
        sections: &Sections,
        eras: &[&[u32]],
        budget: &Budget,
        lease: &Lease,
    ) -> Result<Self, Cause> {
        let (mut outgoing, mut groups, mut held) = (Vec::new(), Vec::new(), Vec::new());
        let mut numbers = FxHashMap::<_, FxHashMap<Vec<(u32, bool)>, u32>>::default();
        let mut nodes = FxHashMap::default();
        let attempts = eras.iter().zip(0_u32..).flat_map(|(all, era)| all.iter().zip(repeat(era)));
        for (&index, era) in attempts {
            let event = trace.run[index as usize];
            budget.check()?;
            held.clear();
            let open = sections.open_after(sections.previous[index as usize]);
            held.extend(open.map(|section| (section.lock, section.certain)));
            if held.is_empty() {
                continue;
            }
            held.sort_unstable();
            let numbers = numbers.entry((era, event.thread, event.target)).or_default();
            let group = numbers.get(&held).copied().unwrap_or(groups.len() as u32);
            if group as usize == groups.len() {
                // Roughly: the group and its entry in the table, then a node and edges for each lock.
                lease.extend(400 + 128 * held.len())?;
                numbers.insert(held.clone(), group);
                let mut node = |lock| {
                    let next = nodes.len() as u32;
                    *nodes.entry((era, lock)).or_insert(next)
                };
                let to = node(event.target);
                for &(lock, _) in held.iter().filter(|&&(_, certain)| certain) {
                    let from = node(lock);
                    outgoing.resize(outgoing.len().max(from as usize + 1), Vec::new());
                    outgoing[from as usize].push(Edge { from, to, group, start: false });
                }
                let held = held.iter().map(|&(lock, _)| lock).collect();
                groups.push(Group { thread: event.thread, held, attempts: Vec::new() });
            }
            lease.push(&mut groups[group as usize].attempts, index)?;
        }

        outgoing.resize(nodes.len(), Vec::new());
        let component = tarjan::components(&outgoing, |edge| edge.to as usize);
        for edges in &mut outgoing {
            edges.retain(|edge| component[edge.from as usize] == component[edge.to as usize]);
            edges.sort_unstable();
        }
        mark_starts(&mut outgoing);
        let mut incoming = lease.filled(Vec::new(), outgoing.len())?;
        outgoing.iter().flatten().for_each(|&edge| incoming[edge.to as usize].push(edge));
        let starts = outgoing.iter().flatten().filter(|edge| edge.start).copied().collect();
        Ok(Self { groups, outgoing, incoming, starts, component })
    }

    /// The attempts that lie on a cycle, in order, for each strongly connected component.
    pub fn suspects(&self) -> Vec<Vec<u32>> {
        let key = |edge: &Edge| (self.component[edge.to as usize], edge.group as usize);
        let mut cyclic: Vec<_> = self.outgoing.iter().flatten().map(key).collect();
        cyclic.sort_unstable();
        cyclic.dedup();
        let attempts = |groups: &[(usize, usize)]| {
            let all = groups.iter().flat_map(|&(_, group)| &self.groups[group].attempts);
            let mut all: Vec<_> = all.copied().collect();
            all.sort_unstable();
            all
        };
        cyclic.chunk_by(|a, b| a.0 == b.0).map(attempts).collect()
    }
}

/// Marks the back edges of a depth-first search. Most programs nearly keep to one order of their
/// locks, so if it begins at the outermost locks, these are few.
fn mark_starts(outgoing: &mut [Vec<Edge>]) {
    let mut inward = vec![0_usize; outgoing.len()];
    outgoing.iter().flatten().for_each(|edge| inward[edge.to as usize] += 1);
    let mut roots: Vec<_> = (0..outgoing.len()).filter(|&lock| inward[lock] > 0).collect();
    roots.sort_by_key(|&lock| inward[lock]);
    let (mut seen, mut on_path) = (vec![false; outgoing.len()], vec![false; outgoing.len()]);
    for root in roots {
        let mut path = if seen[root] { continue } else { vec![(root, 0)] };
        while let Some((lock, next)) = path.pop() {
            seen[lock] = true;
            on_path[lock] = next < outgoing[lock].len();
            let Some(edge) = outgoing[lock].get_mut(next) else { continue };
            path.push((lock, next + 1));
            edge.start = on_path[edge.to as usize];
            if !seen[edge.to as usize] {
                path.push((edge.to as usize, 0));
            }
        }
    }
}
