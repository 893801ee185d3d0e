//! One connected part of an order, as a graph of blocks.

use std::cmp::Reverse;

use everyrun_core::{Budget, Cause, Lease};

/// Blocks are numbered from zero, causes before effects.
pub type Block = u32;

/// Beyond this many entries, vector clocks cost more time than they are likely to save.
const MAX_CLOCK_ENTRIES: usize = 1 << 27;

pub struct Graph {
    lengths: Vec<u32>,
    chains: Vec<u32>,
    causes: Lists,
    effects: Lists,
    /// The entries of a vector clock, or zero if clocks would not fit.
    width: usize,
    /// By block and chain: one more than the chain's last block that is no later, or zero.
    clocks: Vec<u32>,
    lease: Lease,
}

/// A list of blocks for each block.
#[derive(Default)]
struct Lists {
    ends: Vec<u32>,
    items: Vec<Block>,
}

impl Lists {
    fn get(&self, block: Block) -> &[Block] {
        let start = block.checked_sub(1).map_or(0, |it| self.ends[it as usize]);
        &self.items[start as usize..self.ends[block as usize] as usize]
    }
}

impl Graph {
    /// An empty graph that is to have so many blocks and chains.
    pub fn new(blocks: usize, chains: usize, budget: &Budget) -> Self {
        let lease = budget.lease();
        let entries = blocks.saturating_mul(chains);
        let fits = entries <= MAX_CLOCK_ENTRIES
            && (entries * size_of::<u32>()) as u64 <= budget.memory() / 2;
        let clocks = fits.then(|| lease.filled(0, entries).ok()).flatten();
        Self {
            lengths: Vec::new(),
            chains: Vec::new(),
            causes: Lists::default(),
            effects: Lists::default(),
            width: if clocks.is_some() { chains } else { 0 },
            clocks: clocks.unwrap_or_default(),
            lease,
        }
    }

    /// Adds the next block. Its causes include the block before it in its chain.
    pub fn push(&mut self, chain: u32, length: u32, causes: &mut Vec<Block>) -> Result<(), Cause> {
        // Latest first, so that the clock already covers each cause that another implies.
        causes.sort_unstable_by_key(|&it| Reverse(it));
        causes.dedup();
        let (block, width) = (self.len(), self.width);
        if self.has_clocks() {
            let (earlier, clock) = self.clocks.split_at_mut(block * width);
            causes.retain(|&cause| {
                let is_needed = clock[self.chains[cause as usize] as usize] <= cause;
                if is_needed {
                    let known = &earlier[cause as usize * width..][..width];
                    clock.iter_mut().zip(known).for_each(|(own, &it)| *own = it.max(*own));
                }
                is_needed
            });
            clock[chain as usize] = block as u32 + 1;
        }
        self.lease.reserve(&mut self.causes.items, causes.len())?;
        self.causes.items.extend_from_slice(causes);
        self.lease.push(&mut self.causes.ends, self.causes.items.len() as u32)?;
        self.lease.push(&mut self.chains, chain)?;
        self.lease.push(&mut self.lengths, length)
    }

    /// Finds the effects, once every block is there.
    pub fn finish(mut self) -> Result<Self, Cause> {
        let mut ends = self.lease.filled(0, self.len())?;
        self.causes.items.iter().for_each(|&cause| ends[cause as usize] += 1);
        let mut total = 0;
        for end in &mut ends {
            (*end, total) = (total, total + *end);
        }
        let mut items = self.lease.filled(0, total as usize)?;
        for block in self.blocks() {
            for &cause in self.causes(block) {
                items[ends[cause as usize] as usize] = block;
                ends[cause as usize] += 1;
            }
        }
        self.effects = Lists { ends, items };
        Ok(self)
    }

    pub fn len(&self) -> usize {
        self.lengths.len()
    }

    pub fn blocks(&self) -> std::ops::Range<Block> {
        0..self.len() as Block
    }

    /// The number of events in a block.
    pub fn length(&self, block: Block) -> u32 {
        self.lengths[block as usize]
    }

    pub fn causes(&self, block: Block) -> &[Block] {
        self.causes.get(block)
    }

    pub fn effects(&self, block: Block) -> &[Block] {
        self.effects.get(block)
    }

    pub fn has_clocks(&self) -> bool {
        self.width > 0
    }

    /// Whether `earlier` is `later` or happened before it. Needs clocks.
    pub fn reaches(&self, earlier: Block, later: Block) -> bool {
        self.clocks[later as usize * self.width + self.chains[earlier as usize] as usize] > earlier
    }
}
