//! Sifting (Rudell, 1993), of blocks of variables that stay together.
//!
//! Invariant: levels are swapped only inside [`Manager::reorder`], by the one thread that has the manager
//! to itself, and only while there is room for the nodes that a swap can make. OxiDD aborts otherwise.

#![allow(
    unsafe_code,
    reason = "OxiDD's safe way to reorder takes a whole order, and clears its cache each time"
)]

use oxidd_core::{LevelNo, LevelView, VarNo};

use super::apply::Store;

/// A block goes no further once the diagrams are so much larger than at their best.
const MOST_GROWTH: f64 = 1.15;

struct Sifter<'a, M> {
    manager: &'a M,
    /// From the top: the first variable of each block, and how many it has.
    blocks: Vec<(VarNo, LevelNo)>,
    size: usize,
    capacity: usize,
    /// The nodes that have been moved.
    work: usize,
}

/// `widths` says by variable how many there are in the block that it starts. There must be no garbage.
/// Sifts the widest levels first, for as long as `goes_on` likes the work done and the size.
/// The nodes stay about below `most_nodes`, and never come to the manager's `capacity`.
pub fn sift<M: Store>(
    manager: &mut M,
    widths: &[LevelNo],
    [most_nodes, capacity]: [usize; 2],
    goes_on: impl Fn(usize, usize) -> bool,
) {
    manager.reorder(|manager| {
        let variables = (0..manager.num_levels()).map(|level| manager.level_to_var(level));
        let blocks: Vec<_> =
            variables.map(|it| (it, widths[it as usize])).filter(|it| it.1 > 0).collect();
        let mut sifter = Sifter {
            manager,
            blocks: blocks.clone(),
            size: manager.num_inner_nodes(),
            capacity,
            work: 0,
        };
        let mut turns = blocks;
        turns.sort_by_cached_key(|&(first, width)| {
            std::cmp::Reverse(sifter.nodes(manager.var_to_level(first), width))
        });
        for block in turns {
            if !goes_on(sifter.work, sifter.size) {
                break;
            }
            sifter.place(block, most_nodes, &goes_on);
        }
    });
}

impl<M: Store> Sifter<'_, M> {
    fn nodes(&self, first: LevelNo, levels: LevelNo) -> usize {
        (first..first + levels).map(|level| self.manager.level(level).len()).sum()
    }

    /// Tries the nearer end first, then the other, and ends where the size was least.
    fn place(
        &mut self,
        block: (VarNo, LevelNo),
        most_nodes: usize,
        goes_on: impl Fn(usize, usize) -> bool,
    ) {
        let start = self.blocks.iter().position(|&it| it == block).expect("no block is lost");
        let (mut at, mut best) = (start, (self.size, start));
        for down in [true, false].map(|it| it == (2 * start > self.blocks.len())) {
            let is_returning = |at: usize| at != start && down == (at < start);
            while (is_returning(at)
                || self.size < most_nodes.min((best.0 as f64 * MOST_GROWTH) as usize))
                && goes_on(self.work, best.0)
                && self.step(&mut at, down)
            {
                best = if self.size < best.0 { (self.size, at) } else { best };
            }
        }
        while at != best.1 && {
            let down = at < best.1;
            self.step(&mut at, down)
        } {}
    }

    /// Exchanges the block `at` a place with its neighbour, if it has one and there is room.
    fn step(&mut self, at: &mut usize, down: bool) -> bool {
        let Some(upper) =
            at.checked_sub(usize::from(!down)).filter(|it| it + 1 < self.blocks.len())
        else {
            return false;
        };
        let ((first, above), (_, below)) = (self.blocks[upper], self.blocks[upper + 1]);
        let top = self.manager.var_to_level(first);
        let before = self.nodes(top, above + below);
        // A node of the block that is passed stands for at most four of the block that passes it, and for
        // three new ones of its own block. This also covers the swaps in between.
        if self.size + 16 * before > self.capacity {
            return false;
        }
        for level in (0..above).rev().flat_map(|own| top + own..top + own + below) {
            // SAFETY: see the module's invariant. `sift` makes the only sifter, from an exclusive reference.
            unsafe { oxidd_reorder::level_down(self.manager, level) };
        }
        self.size = self.size + self.nodes(top, above + below) - before;
        self.work += before * below as usize + 16;
        self.blocks.swap(upper, upper + 1);
        *at = if down { upper + 1 } else { upper };
        true
    }
}
