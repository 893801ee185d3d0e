//! A short cycle through an accepting component.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::components::{Acceptance, Components, Debt};
use crate::edges::Edges;
use crate::store::Id;

/// The edges of a fair, accepting cycle from `entry` round to it. It goes each time to the nearest
/// edge that pays some of the debt (Clarke, Grumberg, McMillan and Zhao, 1995).
pub fn cycle(
    edges: &Edges,
    components: &Components,
    acceptance: &Acceptance,
    entry: Id,
) -> Vec<usize> {
    let after = |mut debt: Debt, edge: usize| {
        debt.take(acceptance, edges.label(edge));
        debt.visit(edges, edges.target(edge));
        debt
    };
    let (mut debt, mut here, mut cycle) = (Debt::new(acceptance), entry, Vec::new());
    debt.visit(edges, entry);
    while cycle.is_empty() || here != entry || !debt.is_paid() {
        let is_wanted = |edge| match debt.is_paid() {
            true => edges.target(edge) == entry,
            false => after(debt, edge) != debt,
        };
        for edge in nearest(edges, components, here, is_wanted) {
            (debt, here) = (after(debt, edge), edges.target(edge));
            cycle.push(edge);
        }
    }
    cycle
}

/// A shortest path within the component of `start` whose last edge `is_wanted`.
fn nearest(
    edges: &Edges,
    components: &Components,
    start: Id,
    is_wanted: impl Fn(usize) -> bool,
) -> Vec<usize> {
    let is_inside = |&edge: &usize| {
        components.numbers[edges.target(edge) as usize] == components.numbers[start as usize]
    };
    let mut arrivals = FxHashMap::from_iter([(start, None)]);
    let mut queue = VecDeque::from([start]);
    while let Some(id) = queue.pop_front() {
        for edge in edges.from(id).filter(is_inside) {
            if is_wanted(edge) {
                let back = std::iter::successors(Some((id, edge)), |(from, _)| arrivals[from]);
                let mut path: Vec<_> = back.map(|(_, edge)| edge).collect();
                path.reverse();
                return path;
            }
            arrivals.entry(edges.target(edge)).or_insert_with(|| {
                queue.push_back(edges.target(edge));
                Some((id, edge))
            });
        }
    }
    unreachable!("an accepting component can pay any debt")
}
