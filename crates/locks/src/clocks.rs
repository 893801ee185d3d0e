//! Vector clocks for the order that every reordering keeps: each thread's own order, forks,
//! joins, and the write that each read sees.

use everyrun_core::{Budget, Cause, Lease};

use crate::Trace;
use crate::event::{Event, NONE, Op};

/// A prefix of each thread: its events whose index in the run is below its entry.
pub(crate) type Cut = Vec<u32>;

const WIDTH: usize = 16;

/// A clock is a tree with [`WIDTH`] entries to a node, and shares what it can with the clocks that
/// it came from. With flat clocks, memory would be events times threads.
pub(crate) struct Clocks<'a> {
    run: &'a [Event],
    /// Node 0 is all zeros, and so stands for an empty tree of any height.
    nodes: Vec<[u32; WIDTH]>,
    /// How many threads lie under one entry of a root.
    span: usize,
    /// By event. The entry for its own thread may lag, so most events need no new clock.
    roots: Vec<u32>,
}

impl<'a> Clocks<'a> {
    pub fn new(trace: &'a Trace, budget: &Budget, lease: &Lease) -> Result<Self, Cause> {
        let (run, threads) = (&trace.run[..], trace.names.threads.len());
        let mut span = 1;
        while span * WIDTH < threads {
            span *= WIDTH;
        }
        let roots = lease.filled(0, run.len())?;
        let mut this = Self { run, nodes: vec![[0; WIDTH]], span, roots };
        let mut latest = vec![NONE; threads];
        let mut written = lease.filled(NONE, trace.names.variables)?;
        for (index, event) in (0..).zip(run) {
            budget.check()?;
            let previous = std::mem::replace(&mut latest[event.thread as usize], index);
            let mut root = this.roots.get(previous as usize).copied().unwrap_or(0);
            let cause = match event.op {
                Op::Read => written[event.target as usize],
                Op::Start | Op::Join => latest[event.target as usize],
                Op::Write => {
                    written[event.target as usize] = index;
                    NONE
                }
                _ => NONE,
            };
            if let Some(other) = run.get(cause as usize)
                && other.thread != event.thread
                && this.entry(root, other.thread as usize) <= cause
            {
                let own = Some((other.thread as usize, cause + 1));
                root = this.merge([root, this.roots[cause as usize]], span, own, lease)?;
            }
            this.roots[index as usize] = root;
        }
        Ok(this)
    }

    /// Whether `first` comes before `second`, which is later in the run, in every reordering.
    pub fn orders(&self, first: u32, second: u32) -> bool {
        let thread = self.run[first as usize].thread;
        thread == self.run[second as usize].thread
            || first < self.entry(self.roots[second as usize], thread as usize)
    }

    fn entry(&self, mut node: u32, thread: usize) -> u32 {
        let mut span = self.span;
        while span > 0 {
            node = self.nodes[node as usize][thread / span % WIDTH];
            span /= WIDTH;
        }
        node
    }

    /// The greater of each entry of two trees, with one entry raised to `raise` besides.
    fn merge(
        &mut self,
        [a, b]: [u32; 2],
        span: usize,
        raise: Option<(usize, u32)>,
        lease: &Lease,
    ) -> Result<u32, Cause> {
        if span == 0 {
            return Ok(a.max(b).max(raise.map_or(0, |(_, value)| value)));
        }
        if raise.is_none() && (a == b || a == 0 || b == 0) {
            return Ok(a.max(b));
        }
        let (left, right) = (self.nodes[a as usize], self.nodes[b as usize]);
        let mut node = [0; WIDTH];
        let raised = raise.map(|(thread, _)| thread / span % WIDTH);
        for (slot, entry) in node.iter_mut().enumerate() {
            let raise = raise.filter(|_| raised == Some(slot));
            *entry = self.merge([left[slot], right[slot]], span / WIDTH, raise, lease)?;
        }
        if node == left || node == right {
            return Ok(if node == left { a } else { b });
        }
        lease.push(&mut self.nodes, node)?;
        u32::try_from(self.nodes.len() - 1).map_err(|_| Cause::Memory)
    }

    /// Adds `event` and all that must come before it to a cut that is closed under this order.
    pub fn include(&self, cut: &mut Cut, event: u32) {
        let thread = self.run[event as usize].thread as usize;
        if cut[thread] <= event {
            cut[thread] = event + 1;
            self.raise(cut, self.roots[event as usize], self.span);
        }
    }

    fn raise(&self, cut: &mut [u32], node: u32, span: usize) {
        let node = &self.nodes[node as usize];
        if span == 1 {
            cut.iter_mut().zip(node).for_each(|(end, &entry)| *end = entry.max(*end));
        } else {
            for (part, &child) in cut.chunks_mut(span).zip(node).filter(|&(_, &child)| child != 0) {
                self.raise(part, child, span / WIDTH);
            }
        }
    }
}
