//! Finds the strongly connected components that hold a fair, accepting cycle, on one machine.
//!
//! All threads first strip away the states that no cycle leads to, as OWCTY does (Černá and
//! Pelánek, 2003), which often leaves nothing. The rest goes to a path-based search (Gabow, 2000)
//! and not to further rounds of OWCTY, which take quadratic time on a long chain of unfair cycles.

use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use everyrun_core::{Budget, Cause, Label, Lease};
use rayon::prelude::*;

use crate::edges::Edges;
use crate::store::Id;
use crate::team::Team;

/// What an infinite run must do to count.
#[derive(Clone, Debug)]
pub struct Acceptance {
    /// By class of edge: its acceptance sets. An edge of class 0 lies on no accepting cycle.
    pub marks: Vec<u64>,
    /// The sets that must all be met.
    pub wanted: u64,
}

/// A set of processes.
type Processes = [u64; 4];

fn insert(set: &mut Processes, pid: u8) {
    set[usize::from(pid / 64)] |= 1 << (pid % 64);
}

/// What a cycle has yet to do: meet acceptance sets, and, for weak fairness, show each process
/// moving or disabled. This needs no copies of the states.
#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Debt {
    marks: u64,
    processes: Processes,
}

impl Debt {
    pub const NONE: Self = Self { marks: 0, processes: [0; 4] };

    pub fn new(acceptance: &Acceptance) -> Self {
        Self { marks: acceptance.wanted, processes: [!0, !0, !0, !0 >> 1] }
    }

    pub fn is_paid(&self) -> bool {
        *self == Self::NONE
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            marks: self.marks | other.marks,
            processes: std::array::from_fn(|it| self.processes[it] | other.processes[it]),
        }
    }

    pub fn intersection(self, other: Self) -> Self {
        Self {
            marks: self.marks & other.marks,
            processes: std::array::from_fn(|it| self.processes[it] & other.processes[it]),
        }
    }

    /// Each thing that is owed, by itself. If there is none, still one debt, of nothing.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let marks = (0..64).map(|bit| Self { marks: 1 << bit, ..Self::NONE });
        let processes = (0..=u8::MAX).map(|pid| {
            let mut one = Self::NONE;
            insert(&mut one.processes, pid);
            one
        });
        marks
            .chain(processes)
            .filter(move |&it| self.intersection(it) == it)
            .chain(self.is_paid().then_some(self))
    }

    /// The cycle passes through a state.
    #[inline]
    pub fn visit(&mut self, edges: &Edges, id: Id) {
        let mut enabled = [0; 4];
        edges.from(id).for_each(|edge| insert(&mut enabled, edges.label(edge).actor));
        (0..4).for_each(|word| self.processes[word] &= enabled[word]);
    }

    /// The cycle takes an edge.
    #[inline]
    pub fn take(&mut self, acceptance: &Acceptance, Label { actor, partner, class }: Label) {
        self.marks &= !acceptance.marks[usize::from(class)];
        for pid in [actor, partner] {
            self.processes[usize::from(pid / 64)] &= !(1 << (pid % 64));
        }
    }
}

/// By id: 0, or a number that the states of one accepting component share.
pub struct Components {
    pub numbers: Vec<u32>,
    pub count: u32,
    _lease: Lease,
}

const DONE: u32 = 0;
const UNVISITED: u32 = u32::MAX;

impl Components {
    pub fn find(
        edges: &Edges,
        limit: usize,
        acceptance: &Acceptance,
        budget: &Budget,
    ) -> Result<Self, Cause> {
        let (lease, scratch) = (budget.lease(), budget.lease());
        let degrees = trim(edges, limit, &scratch)?;
        // By id: `DONE`, `UNVISITED`, or the height of the stack with that state on top.
        let mut heights: Vec<_> = degrees
            .into_iter()
            .map(|it| if it.into_inner() == 0 { DONE } else { UNVISITED })
            .collect();
        let mut found = Self { numbers: lease.filled(0, limit)?, count: 0, _lease: lease };
        let (mut stack, mut roots, mut path) = (Vec::new(), Vec::new(), Vec::new());
        for start in 0..limit as Id {
            let mut next = Some(start);
            loop {
                match next.map(|id| (id, heights[id as usize])) {
                    Some((_, DONE)) => {}
                    Some((id, UNVISITED)) => {
                        budget.check()?;
                        scratch.push(&mut stack, id)?;
                        heights[id as usize] = stack.len() as u32;
                        scratch.push(&mut roots, stack.len() as u32)?;
                        scratch.push(&mut path, (id, 0u32))?;
                    }
                    Some((_, height)) => while roots.pop_if(|root| *root > height).is_some() {},
                    None => {
                        let height = path.pop().map_or(DONE, |(id, _)| heights[id as usize]);
                        if roots.pop_if(|root| *root == height).is_some() {
                            let members = &stack[height as usize - 1..];
                            found.judge(edges, acceptance, members, |id| {
                                heights[id as usize] != DONE
                            });
                            stack
                                .drain(height as usize - 1..)
                                .for_each(|id| heights[id as usize] = DONE);
                        }
                    }
                }
                let Some((id, tried)) = path.last_mut() else { break };
                next = edges.from(*id).nth(*tried as usize).map(|edge| edges.target(edge));
                *tried += 1;
            }
        }
        Ok(found)
    }

    /// Numbers a component if a cycle through all of it counts. `is_inside` is asked only about
    /// successors of its members.
    fn judge(
        &mut self,
        edges: &Edges,
        acceptance: &Acceptance,
        members: &[Id],
        is_inside: impl Fn(Id) -> bool,
    ) {
        let (mut debt, mut cyclic) = (Debt::new(acceptance), false);
        for &id in members {
            for edge in edges.from(id).filter(|&edge| is_inside(edges.target(edge))) {
                let label = edges.label(edge);
                cyclic |= label.class != 0;
                debt.take(acceptance, label);
            }
            if !cyclic {
                return;
            }
            debt.visit(edges, id);
            if debt.is_paid() {
                self.count += 1;
                return members.iter().for_each(|&id| self.numbers[id as usize] = self.count);
            }
        }
    }
}

/// Removes states with no edge into them until there are none. Gives zero for those removed.
fn trim(edges: &Edges, limit: usize, lease: &Lease) -> Result<Vec<AtomicU32>, Cause> {
    const CHUNK: usize = 256;
    // Each state waits for its own turn as well, so that exactly one thread removes it.
    let (degrees, taken) = (edges.in_degrees(limit, 1, Team::alone(), lease)?, AtomicUsize::new(0));
    let is_freed = |&id: &Id| degrees[id as usize].fetch_sub(1, Relaxed) == 1;
    // Most edges lead to later ids, so the threads go through them side by side.
    (0..rayon::current_num_threads().min(1 + limit / (1 << 14))).into_par_iter().for_each(|_| {
        let mut freed = Vec::new();
        for start in
            std::iter::repeat_with(|| taken.fetch_add(CHUNK, Relaxed)).take_while(|&it| it < limit)
        {
            for id in (start as Id..limit.min(start + CHUNK) as Id).filter(is_freed) {
                freed.push(id);
                while let Some(id) = freed.pop() {
                    freed.extend(edges.successors(id).filter(is_freed));
                }
            }
        }
    });
    Ok(degrees)
}
