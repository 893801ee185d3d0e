//! Shortest walks through the stored graph, wherever its parts are.

use everyrun_core::{Cause, Label, Lease, StateList};
use rustc_hash::FxHashMap;

use crate::store::Store;
use crate::team::{Node, Team};

/// The positions that an owner takes from its queue in one round.
const ROUND: usize = 1 << 12;

/// A state, and a number that means something to the caller.
pub type Position = (u32, Node);
/// A position, and the edge into it.
pub type Step = (Position, Label);

/// The rules of a walk. Each is asked only of the owner of the position.
pub struct Walk<'a, M, A> {
    pub team: &'a Team<'a>,
    /// Adds the steps from a position.
    pub moves: M,
    /// Whether a position may be entered.
    pub admits: A,
}

impl<M: Fn(Position, &mut Vec<Step>), A: Fn(Position) -> bool> Walk<'_, M, A> {
    /// The steps from `start` to the nearest that `is_goal`. Everyone learns them. The search is at
    /// the expense of the `lease`, if there is one.
    pub fn shortest(
        &self,
        start: Position,
        is_goal: impl Fn(Step) -> bool,
        lease: Option<&Lease>,
    ) -> Result<Option<Vec<Step>>, Cause> {
        let team = self.team;
        // By position: the one before, and the edge from that.
        let mut arrivals = FxHashMap::<Position, Step>::default();
        let (mut level, mut next) = (
            Vec::from_iter((start.1.owner == team.rank()).then_some(start)).into_iter(),
            Vec::new(),
        );
        let (mut from, last) = loop {
            let (mut offers, mut steps) = (team.lists(), Vec::new());
            for from in level.by_ref().take(ROUND) {
                (self.moves)(from, &mut steps);
                steps
                    .drain(..)
                    .for_each(|step| offers[usize::from(step.0.1.owner)].push((from, step)));
            }
            let (mut found, known) = (None, arrivals.len());
            for (from, step @ (to, label)) in
                team.scatter(offers)?.into_iter().flatten().filter(|it| (self.admits)(it.1.0))
            {
                if is_goal(step) {
                    found = Some((from, step));
                    break;
                }
                arrivals.entry(to).or_insert_with(|| {
                    next.extend((to != start).then_some(to));
                    (from, label)
                });
            }
            lease.map_or(Ok(()), |it| {
                it.extend(2 * size_of::<(Position, Step)>() * (arrivals.len() - known))
            })?;
            let reports = team.share((found, level.len() > 0, !next.is_empty()))?;
            if let Some(found) = reports.iter().find_map(|it| it.0) {
                break found;
            } else if reports.iter().all(|it| !it.1 && !it.2) {
                return Ok(None);
            } else if reports.iter().all(|it| !it.1) {
                level = std::mem::take(&mut next).into_iter();
            }
        };
        let mut steps = vec![last];
        while from != start {
            let (before, label) = team.ask(from.1.owner, || arrivals[&from])?;
            steps.push((std::mem::replace(&mut from, before), label));
        }
        steps.reverse();
        Ok(Some(steps))
    }

    /// The positions that can be entered from this one. Everyone learns them.
    pub fn options(&self, from: Position) -> Result<Vec<Position>, Cause> {
        let mut steps = Vec::new();
        if from.1.owner == self.team.rank() {
            (self.moves)(from, &mut steps);
        }
        let is_admitted =
            self.team.enquire(steps.iter().map(|it| (it.0.1.owner, it.0)), &self.admits)?;
        self.team.ask(from.1.owner, || {
            steps.iter().zip(is_admitted).filter(|it| it.1).map(|it| it.0.0).collect()
        })
    }
}

/// The states with these numbers, from their owners.
pub fn fetch(
    team: &Team,
    store: &Store,
    nodes: impl IntoIterator<Item = Node>,
) -> Result<StateList, Cause> {
    let nodes = nodes.into_iter();
    if team.is_alone() {
        return Ok(store.list(nodes.map(|it| it.id)));
    }
    let (mut list, mut buffer) = (StateList::default(), Vec::new());
    let states = team
        .enquire(nodes.filter(|_| team.leads()).map(|it| (it.owner, it.id)), |id| {
            store.get(id, &mut buffer).to_vec()
        })?;
    states.iter().for_each(|state| list.push(state));
    Ok(list)
}
