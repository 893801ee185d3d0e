//! Dynamic programming along one schedule.
//!
//! The frontier is the blocks still to come that have a cause among those swept. A cut of the swept
//! blocks matters to the rest only through the blocks of the frontier that it forbids, by lacking
//! something that happened before them. The table counts the cuts for each such set.

use everyrun_core::{Budget, Cause, Lease};
use num_bigint::BigUint;

use crate::graph::{Block, Graph};
use crate::schedule::{self, Schedule};
use crate::table::Table;

/// Marks a block without a bit, or a bit without a block.
const NONE: u32 = u32::MAX;
/// The rows between two looks at the budget.
const CHECK_EVERY: usize = 1 << 12;

pub struct Sweep<'a> {
    graph: &'a Graph,
    budget: &'a Budget,
    blocks: Vec<Block>,
    steps: usize,
    work: usize,
    /// By block: the bit that stands for it while it is in the frontier.
    bits: Vec<u32>,
    /// By bit: the block that it now stands for.
    frontier: Vec<Block>,
    table: Table,
    spare: Table,
    /// The bits of the blocks that join the frontier in this step, and for each the set of those
    /// already there that happened before it.
    joining: Vec<u32>,
    ancestors: Vec<u64>,
    /// What a cut forbids by lacking the block of this step.
    descendants: Vec<u64>,
    set: Vec<u64>,
    lease: Lease,
}

impl<'a> Sweep<'a> {
    pub fn new(graph: &'a Graph, schedule: Schedule, budget: &'a Budget) -> Result<Self, Cause> {
        let (lease, scratch) = (budget.lease(), budget.lease());
        lease.extend(graph.len() * size_of::<Block>())?;
        scratch.extend(schedule::scratch(graph))?;
        let blocks = schedule(graph);
        drop(scratch);

        // Bits are reused, so that a set is as wide as the frontier and not as the run.
        let mut bits = lease.filled(NONE, graph.len())?;
        let (mut free, mut width) = (Vec::new(), 0);
        for &block in &blocks {
            if bits[block as usize] != NONE {
                lease.push(&mut free, bits[block as usize])?;
            }
            for &effect in graph.effects(block) {
                if bits[effect as usize] == NONE {
                    bits[effect as usize] = free.pop().unwrap_or(width);
                    width = width.max(bits[effect as usize] + 1);
                }
            }
        }
        let words = (width as usize).div_ceil(64).max(1);
        Ok(Self {
            graph,
            budget,
            blocks,
            steps: 0,
            work: 0,
            bits,
            frontier: lease.filled(NONE, width as usize)?,
            table: Table::new(words, budget)?,
            spare: Table::new(words, budget)?,
            joining: Vec::new(),
            ancestors: Vec::new(),
            descendants: lease.filled(0, words)?,
            set: lease.filled(0, words)?,
            lease,
        })
    }

    /// The blocks swept so far.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// Roughly the words handled so far.
    pub fn work(&self) -> usize {
        self.work
    }

    /// Sweeps one block. After the last, gives the number of cuts.
    pub fn step(&mut self) -> Result<Option<BigUint>, Cause> {
        let block = self.blocks[self.steps];
        self.move_frontier(block)?;
        let (own, length) = (self.bits[block as usize], self.graph.length(block));
        self.spare.prepare(&self.table, length)?;
        let set = &mut self.set[..];
        for (row, (forbidden, count)) in self.table.rows().enumerate() {
            if row % CHECK_EVERY == 0 {
                self.budget.check()?;
            }
            set.copy_from_slice(forbidden);
            let is_forbidden = own != NONE && remove(set, own);
            if !is_forbidden {
                for (&bit, ancestors) in self.joining.iter().zip(self.ancestors.chunks(set.len())) {
                    if ancestors.iter().zip(forbidden).any(|(a, b)| a & b != 0) {
                        insert(set, bit);
                    }
                }
                self.spare.add(set, count, 1)?;
            }
            set.iter_mut().zip(&self.descendants).for_each(|(word, more)| *word |= more);
            // A cut may end before any event of an allowed block, but only before the first of a
            // forbidden one.
            self.spare.add(set, count, if is_forbidden { 1 } else { length })?;
        }
        std::mem::swap(&mut self.table, &mut self.spare);
        self.work += self.table.size();
        self.steps += 1;
        Ok((self.steps == self.blocks.len()).then(|| self.table.total()))
    }

    /// Replaces `block` by its effects. Edges alone make the count right; clocks add what follows
    /// from them, so that sets with the same consequences are equal and share a row.
    fn move_frontier(&mut self, block: Block) -> Result<(), Cause> {
        let graph = self.graph;
        if let Some(own) = self.frontier.get_mut(self.bits[block as usize] as usize) {
            *own = NONE;
        }
        self.joining.clear();
        self.ancestors.clear();
        self.descendants.fill(0);
        if graph.has_clocks() {
            let members = || (0..).zip(self.frontier.iter().copied()).filter(|it| it.1 != NONE);
            for (bit, _) in members().filter(|it| graph.reaches(block, it.1)) {
                insert(&mut self.descendants, bit);
            }
            for &effect in graph.effects(block) {
                let bit = self.bits[effect as usize];
                // With no other cause, it is forbidden only through `block`.
                if self.frontier[bit as usize] != effect && graph.causes(effect).len() > 1 {
                    let start = self.ancestors.len();
                    self.lease.push(&mut self.joining, bit)?;
                    self.lease.reserve(&mut self.ancestors, self.set.len())?;
                    self.ancestors.resize(start + self.set.len(), 0);
                    for (bit, _) in members().filter(|it| graph.reaches(it.1, effect)) {
                        insert(&mut self.ancestors[start..], bit);
                    }
                }
            }
            self.work += self.frontier.len() * (1 + self.joining.len()) / 8;
        }
        for &effect in graph.effects(block) {
            let bit = self.bits[effect as usize];
            self.frontier[bit as usize] = effect;
            insert(&mut self.descendants, bit);
        }
        Ok(())
    }
}

fn insert(set: &mut [u64], bit: u32) {
    set[bit as usize / 64] |= 1 << (bit % 64);
}

/// Whether the bit was there.
fn remove(set: &mut [u64], bit: u32) -> bool {
    let (word, mask) = (&mut set[bit as usize / 64], 1 << (bit % 64));
    std::mem::replace(word, *word & !mask) & mask != 0
}
