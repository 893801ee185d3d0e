//! The abstract lock graph: attempts to take a lock, grouped by thread, lock and locks held.

use everyrun_core::{Budget, Cause, Lease, tarjan};
use rustc_hash::FxHashMap;

use crate::Trace;
use crate::event::Op;
use crate::sections::Sections;

pub(crate) struct Group {
    pub thread: u32,
    pub held: Vec<u32>,
    /// Indices into the run, in order.
    pub attempts: Vec<u32>,
}

/// The attempts of `group` are for the lock `to`, with `from` held.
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
    /// By lock, sorted.
    pub outgoing: Vec<Vec<Edge>>,
    pub incoming: Vec<Vec<Edge>>,
    /// Every cycle has one of these edges. Sorted.
    pub starts: Vec<Edge>,
}

impl Graph {
    pub fn new(
        trace: &Trace,
        sections: &Sections,
        budget: &Budget,
        lease: &Lease,
    ) -> Result<Self, Cause> {
        let mut outgoing = lease.filled(Vec::new(), trace.names.locks.len())?;
        let mut groups = Vec::new();
        let mut numbers = FxHashMap::<_, FxHashMap<Vec<(u32, bool)>, u32>>::default();
        let mut held = Vec::new();
        for (index, event) in (0..).zip(&trace.run) {
            if !matches!(event.op, Op::Acquire | Op::Request) || event.implied {
                continue;
            }
            budget.check()?;
            held.clear();
            let open = sections.open_after(sections.previous[index as usize]);
            held.extend(open.map(|section| (section.lock, section.certain)));
            if held.is_empty() {
                continue;
            }
            held.sort_unstable();
            let numbers = numbers.entry((event.thread, event.target)).or_default();
            let group = numbers.get(&held).copied().unwrap_or(groups.len() as u32);
            if group as usize == groups.len() {
                // Roughly: the group and its entry in the table, then keys and edges for each lock.
                lease.extend(300 + 64 * held.len())?;
                numbers.insert(held.clone(), group);
                for &(from, _) in held.iter().filter(|&&(_, certain)| certain) {
                    let edge = Edge { from, to: event.target, group, start: false };
                    outgoing[from as usize].push(edge);
                }
                let held = held.iter().map(|&(lock, _)| lock).collect();
                groups.push(Group { thread: event.thread, held, attempts: Vec::new() });
            }
            lease.push(&mut groups[group as usize].attempts, index)?;
        }

        let component = tarjan::components(&outgoing, |edge| edge.to as usize);
        for edges in &mut outgoing {
            edges.retain(|edge| component[edge.from as usize] == component[edge.to as usize]);
            edges.sort_unstable();
        }
        mark_starts(&mut outgoing);
        let mut incoming = lease.filled(Vec::new(), outgoing.len())?;
        outgoing.iter().flatten().for_each(|&edge| incoming[edge.to as usize].push(edge));
        let starts = outgoing.iter().flatten().filter(|edge| edge.start).copied().collect();
        Ok(Self { groups, outgoing, incoming, starts })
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
