//! Looks for cycles in the lock graph whose attempts can all be pending at once.
//!
//! The paper lists the cycles and then checks each. Their number can be exponential, so here the
//! closure grows with the path, and a path is dropped as soon as its attempts cannot meet.

use everyrun_core::{Budget, Cause, Lease};
use rustc_hash::FxHashMap;

use crate::Trace;
use crate::clocks::{Clocks, Cut};
use crate::closure::Closure;
use crate::eras;
use crate::event::Op;
use crate::graph::{Edge, Graph};
use crate::sections::Sections;

pub(crate) const MOST_DEADLOCKS: usize = 8;
/// How many more edges are tried once the verdict is settled.
pub(crate) const PATIENCE: usize = 200_000;
/// How many choices of program locations are tried for one cycle.
const MOST_VARIANTS: usize = 64;

/// Events are indices into the run.
pub(crate) struct Deadlock {
    pub schedule: Vec<u32>,
    /// Each attempt wants a lock that the thread of the next one holds.
    pub blocked: Vec<u32>,
}

/// Adds deadlocks at distinct program locations to `found`. If it succeeds and adds none, there
/// are none.
pub(crate) fn deadlocks(
    trace: &Trace,
    budget: &Budget,
    found: &mut Vec<Deadlock>,
) -> Result<(), Cause> {
    let lease = budget.lease();
    let sections = Sections::new(trace, &lease)?;
    let asking = (0..).zip(&trace.run).filter(|(_, e)| matches!(e.op, Op::Acquire | Op::Request));
    let attempts: Vec<_> =
        asking.filter(|(_, e)| !e.implied && !e.tried).map(|(at, _)| at).collect();
    let suspects = Graph::new(trace, &sections, &[&attempts], budget, &budget.lease())?.suspects();
    if suspects.is_empty() {
        return Ok(());
    }
    let clocks = Clocks::new(trace, budget, &lease)?;
    let mut eras = Vec::new();
    for component in &suspects {
        eras.extend(eras::split(component, &trace.run, &clocks, budget)?);
    }
    let graph = Graph::new(trace, &sections, &eras, budget, &lease)?;
    let mut search = Search {
        trace,
        budget,
        lease: &lease,
        graph: &graph,
        closure: Closure::new(trace, &sections, &clocks, budget, &lease)?,
        busy: vec![false; trace.names.threads.len()],
        taken: vec![false; trace.names.locks.len()],
        found,
        patience: PATIENCE,
    };
    // Short cycles first: they are the likeliest, the cheapest and the easiest to understand.
    let (mut starts, mut limit) = (graph.starts.clone(), 2);
    while !starts.is_empty() {
        let mut unfinished = Vec::new();
        for start in starts {
            if search.satisfied() {
                return Ok(());
            }
            if search.cycles(start, limit)? && limit < trace.threads {
                unfinished.push(start);
            }
        }
        (starts, limit) = (unfinished, 2 * limit - 1);
    }
    Ok(())
}

struct Search<'a> {
    trace: &'a Trace,
    budget: &'a Budget,
    lease: &'a Lease,
    graph: &'a Graph,
    closure: Closure<'a>,
    /// By thread, whether it is on the path.
    busy: Vec<bool>,
    /// By lock, whether a thread on the path holds it.
    taken: Vec<bool>,
    found: &'a mut Vec<Deadlock>,
    patience: usize,
}

/// The earliest moment at which each group of a path has an attempt pending.
#[derive(Clone)]
struct Meeting<'a> {
    cut: Cut,
    lists: Vec<&'a [u32]>,
}

struct Frame<'a> {
    edge: Edge,
    meeting: Meeting<'a>,
    untried: std::slice::Iter<'a, Edge>,
}

impl<'a> Search<'a> {
    fn satisfied(&self) -> bool {
        self.patience == 0 || self.found.len() == MOST_DEADLOCKS
    }

    /// Tries the cycles of at most `limit` edges whose least starting edge is `start`. Says
    /// whether there may be longer ones.
    fn cycles(&mut self, start: Edge, limit: usize) -> Result<bool, Cause> {
        let Some(meeting) = self.extend(&self.nobody(), start)? else { return Ok(false) };
        self.mark(start, true);
        let mut longer = limit == 2;
        let distances = if longer { None } else { Some(self.distances(start, &meeting)?) };
        let (frames, mut deepest) = (self.budget.lease(), 0);
        let mut untried = &self.graph.outgoing[start.to as usize][..];
        if limit == 2 {
            untried = &untried[untried.partition_point(|edge| edge.to < start.from)..];
            untried = &untried[..untried.partition_point(|edge| edge.to == start.from)];
        }
        let mut path = vec![Frame { edge: start, meeting, untried: untried.iter() }];
        loop {
            let length = path.len();
            let Some(frame) = path.last_mut() else { return Ok(longer) };
            let Some(&edge) = frame.untried.next().filter(|_| !self.satisfied()) else {
                self.mark(frame.edge, false);
                path.pop();
                continue;
            };
            let distance = distances.as_ref().map_or(Some(&0), |all| all.get(&edge.to));
            let Some(&distance) = distance.filter(|_| self.fits(start, edge)) else { continue };
            if length + 1 + distance > limit {
                longer = true;
                continue;
            }
            let Some(meeting) = self.extend(&frame.meeting, edge)? else { continue };
            if edge.to == start.from {
                self.report(&meeting)?;
                continue;
            }
            if length > deepest {
                frames.extend(size_of_val(&meeting.cut[..]) + size_of_val(&meeting.lists[..]))?;
                deepest = length;
            }
            self.mark(edge, true);
            let untried = self.graph.outgoing[edge.to as usize].iter();
            path.push(Frame { edge, meeting, untried });
        }
    }

    /// For each lock, the fewest edges that lead from it back to `start`, of those that can each
    /// meet `start`.
    fn distances(
        &mut self,
        start: Edge,
        meeting: &Meeting<'a>,
    ) -> Result<FxHashMap<u32, usize>, Cause> {
        let mut distances = FxHashMap::from_iter([(start.from, 0)]);
        let mut queue = std::collections::VecDeque::from([(start.from, 0)]);
        while let Some((lock, distance)) = queue.pop_front() {
            for &edge in &self.graph.incoming[lock as usize] {
                if self.fits(start, edge)
                    && !distances.contains_key(&edge.from)
                    && self.extend(meeting, edge)?.is_some()
                {
                    distances.insert(edge.from, distance + 1);
                    queue.push_back((edge.from, distance + 1));
                }
            }
        }
        Ok(distances)
    }

    /// Whether `edge` has a thread and locks of its own, and makes no cycle that an earlier start
    /// accounts for.
    fn fits(&mut self, start: Edge, edge: Edge) -> bool {
        self.patience = self.patience.saturating_sub(self.found.len().min(1));
        let group = &self.graph.groups[edge.group as usize];
        !(edge.start && edge < start
            || self.busy[group.thread as usize]
            || group.held.iter().any(|&lock| self.taken[lock as usize]))
    }

    fn mark(&mut self, edge: Edge, on_path: bool) {
        let group = &self.graph.groups[edge.group as usize];
        self.busy[group.thread as usize] = on_path;
        group.held.iter().for_each(|&lock| self.taken[lock as usize] = on_path);
    }

    fn nobody<'b>(&self) -> Meeting<'b> {
        Meeting { cut: vec![0; self.busy.len()], lists: Vec::new() }
    }

    fn extend(&self, meeting: &Meeting<'a>, edge: Edge) -> Result<Option<Meeting<'a>>, Cause> {
        let mut next = meeting.clone();
        next.lists.push(&self.graph.groups[edge.group as usize].attempts);
        Ok(self.closure.align(&mut next.cut, &mut next.lists)?.then_some(next))
    }

    /// Keeps the deadlock of a cycle, and those of the same cycle at other program locations.
    fn report(&mut self, meeting: &Meeting) -> Result<(), Cause> {
        self.keep(meeting)?;
        let choices: Vec<_> = meeting.lists.iter().map(|list| self.by_location(list)).collect();
        let count = choices.iter().fold(1, |count, lists| (count * lists.len()).min(MOST_VARIANTS));
        let work = meeting.lists.iter().map(|list| list.len()).sum::<usize>() / 16 + count;
        self.patience = self.patience.saturating_sub(work);
        for mut digits in 1..count {
            let mut variant = self.nobody();
            for lists in &choices {
                variant.lists.push(&lists[digits % lists.len()]);
                digits /= lists.len();
            }
            if self.closure.align(&mut variant.cut, &mut variant.lists)? {
                self.keep(&variant)?;
            }
        }
        Ok(())
    }

    fn location(&self, attempt: u32) -> &'a str {
        self.trace.source.location(self.trace.run[attempt as usize].line)
    }

    fn by_location(&self, attempts: &[u32]) -> Vec<Vec<u32>> {
        let (mut numbers, mut lists) = (FxHashMap::default(), Vec::new());
        for &attempt in attempts {
            let number = *numbers.entry(self.location(attempt)).or_insert(lists.len());
            lists.resize(lists.len().max(number + 1), Vec::new());
            lists[number].push(attempt);
        }
        lists
    }

    fn keep(&mut self, meeting: &Meeting) -> Result<(), Cause> {
        let locations = |blocked: &[u32]| {
            blocked.iter().map(|&at| self.location(at)).collect::<std::collections::BTreeSet<_>>()
        };
        let mut blocked: Vec<_> = meeting.lists.iter().map(|list| list[0]).collect();
        // Told from its earliest attempt, wherever the search entered it.
        let earliest = (0..blocked.len()).min_by_key(|&at| blocked[at]).unwrap_or(0);
        blocked.rotate_left(earliest);
        let own = locations(&blocked);
        if self.found.len() < MOST_DEADLOCKS
            && self.found.iter().all(|known| locations(&known.blocked) != own)
        {
            let mut schedule = Vec::new();
            for (index, event) in (0..).zip(&self.trace.run) {
                if index < meeting.cut[event.thread as usize] {
                    self.lease.push(&mut schedule, index)?;
                }
            }
            self.found.push(Deadlock { schedule, blocked });
        }
        Ok(())
    }
}
