//! Orders in which to sweep the blocks. Each puts causes first, and so gives the same count.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::graph::{Block, Graph};

pub type Schedule = fn(&Graph) -> Vec<Block>;

pub const SCHEDULES: [Schedule; 4] = [narrowest, on_demand, depth_first, by_level];

/// A bound on the bytes that a schedule needs while it is made.
pub fn scratch(graph: &Graph) -> usize {
    graph.blocks().map(|block| 32 + 24 * graph.causes(block).len()).sum()
}

/// Takes the block that widens the frontier least, which keeps a pipeline's stages in step.
fn narrowest(graph: &Graph) -> Vec<Block> {
    let mut missing = cause_counts(graph);
    let growth = |it| graph.effects(it).len() as i32 - i32::from(missing[it as usize] > 0);
    let mut growths: Vec<_> = graph.blocks().map(growth).collect();
    let mut ready: BinaryHeap<_> =
        sources(graph).map(|it| (Reverse(growths[it as usize]), 0, Reverse(it))).collect();
    let mut is_done = vec![false; graph.len()];
    let mut blocks = Vec::with_capacity(graph.len());
    while let Some((_, _, Reverse(block))) = ready.pop() {
        if std::mem::replace(&mut is_done[block as usize], true) {
            continue;
        }
        blocks.push(block);
        let now = blocks.len() as u32;
        for &effect in graph.effects(block) {
            if missing[effect as usize] as usize == graph.causes(effect).len() {
                for &other in graph.causes(effect).iter().filter(|&&it| it != block) {
                    growths[other as usize] -= 1;
                    if missing[other as usize] == 0 {
                        ready.push((Reverse(growths[other as usize]), now, Reverse(other)));
                    }
                }
            }
            missing[effect as usize] -= 1;
            if missing[effect as usize] == 0 {
                ready.push((Reverse(growths[effect as usize]), now, Reverse(effect)));
            }
        }
    }
    blocks
}

/// Follows the longest path and takes other blocks only when it needs them, which suits threads
/// that queue for locks, and trees of joins.
fn on_demand(graph: &Graph) -> Vec<Block> {
    let levels = levels(graph);
    let sinks = graph.blocks().filter(|&it| graph.effects(it).is_empty());
    let mut goals: Vec<_> = sinks.map(|it| (it, false)).collect();
    goals.sort_by_key(|it| levels[it.0 as usize]);
    let mut is_seen = vec![false; graph.len()];
    let mut blocks = Vec::with_capacity(graph.len());
    while let Some((block, is_ready)) = goals.pop() {
        if is_ready {
            blocks.push(block);
        } else if !std::mem::replace(&mut is_seen[block as usize], true) {
            goals.push((block, true));
            let start = goals.len();
            goals.extend(graph.causes(block).iter().map(|&it| (it, false)));
            goals[start..].sort_by_key(|it| levels[it.0 as usize]);
        }
    }
    blocks
}

/// Finishes one branch before it begins the next, which suits trees of calls.
fn depth_first(graph: &Graph) -> Vec<Block> {
    let mut missing = cause_counts(graph);
    let mut ready: Vec<_> = sources(graph).collect();
    let mut blocks = Vec::with_capacity(graph.len());
    while let Some(block) = ready.pop() {
        blocks.push(block);
        for &effect in graph.effects(block) {
            missing[effect as usize] -= 1;
            ready.extend((missing[effect as usize] == 0).then_some(effect));
        }
    }
    blocks
}

/// Follows Lamport's logical time, which suits peers that all talk to each other.
fn by_level(graph: &Graph) -> Vec<Block> {
    let levels = levels(graph);
    let mut blocks: Vec<_> = graph.blocks().collect();
    blocks.sort_by_key(|&it| levels[it as usize]);
    blocks
}

/// The length of the longest path to each block.
fn levels(graph: &Graph) -> Vec<u32> {
    let mut levels: Vec<u32> = Vec::with_capacity(graph.len());
    for block in graph.blocks() {
        let after = graph.causes(block).iter().map(|&it| levels[it as usize] + 1);
        levels.push(after.max().unwrap_or(0));
    }
    levels
}

fn cause_counts(graph: &Graph) -> Vec<u32> {
    graph.blocks().map(|it| graph.causes(it).len() as u32).collect()
}

fn sources(graph: &Graph) -> impl Iterator<Item = Block> {
    graph.blocks().filter(|&it| graph.causes(it).is_empty())
}
