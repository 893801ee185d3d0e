//! Binary decision diagrams over at most 64 atoms, for sets of letters.
//!
//! They also keep the budget of a translation. It counts steps and not time, so that a formula is
//! accepted or refused alike on every machine.

use std::ops::Not;

use rustc_hash::FxHashMap;

use crate::Cube;

/// The budget is spent.
#[derive(Clone, Copy, Debug)]
pub struct TooLarge;

/// A set of letters. The lowest bit complements the node that the others number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bdd(u32);

impl Bdd {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);
}

impl Not for Bdd {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    atom: u32,
    /// Never complemented, which makes the form canonical.
    low: Bdd,
    high: Bdd,
}

pub struct Bdds {
    nodes: Vec<Node>,
    unique: FxHashMap<Node, Bdd>,
    conjunctions: FxHashMap<(Bdd, Bdd), Bdd>,
    /// The steps that are left. One is a few nanoseconds, or a few bytes.
    pub budget: usize,
}

impl Bdds {
    pub fn new(budget: usize) -> Self {
        let nodes = vec![Node { atom: u32::MAX, low: Bdd::FALSE, high: Bdd::FALSE }];
        Self { nodes, unique: FxHashMap::default(), conjunctions: FxHashMap::default(), budget }
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), TooLarge> {
        self.budget = self.budget.checked_sub(steps).ok_or(TooLarge)?;
        Ok(())
    }

    pub fn cube(&mut self, cube: Cube) -> Result<Bdd, TooLarge> {
        self.spend(4 * cube.mask.count_ones() as usize + 1)?;
        let atoms = (0..64).rev().filter(|atom| cube.mask >> atom & 1 == 1);
        Ok(atoms.fold(Bdd::TRUE, |rest, atom| match cube.values >> atom & 1 {
            0 => self.node(atom, rest, Bdd::FALSE),
            _ => self.node(atom, Bdd::FALSE, rest),
        }))
    }

    pub fn and(&mut self, a: Bdd, b: Bdd) -> Result<Bdd, TooLarge> {
        let (a, b) = (a.min(b), a.max(b));
        if a == Bdd::FALSE || a == !b {
            return Ok(Bdd::FALSE);
        }
        if a == Bdd::TRUE || a == b {
            return Ok(b);
        }
        self.spend(3)?;
        if let Some(&known) = self.conjunctions.get(&(a, b)) {
            return Ok(known);
        }
        self.spend(30)?;
        let (atom, [a0, a1], [b0, b1]) = self.split(a, b);
        let (low, high) = (self.and(a0, b0)?, self.and(a1, b1)?);
        let result = self.node(atom, low, high);
        self.conjunctions.insert((a, b), result);
        Ok(result)
    }

    pub fn or(&mut self, a: Bdd, b: Bdd) -> Result<Bdd, TooLarge> {
        Ok(!self.and(!a, !b)?)
    }

    /// An irredundant sum of products, by the method of Minato and Morreale.
    pub fn cubes(&mut self, set: Bdd) -> Result<Vec<Cube>, TooLarge> {
        let mut cubes = Vec::new();
        self.cover(set, set, Cube::default(), &mut cubes)?;
        Ok(cubes)
    }

    /// Adds extensions of `prefix` that cover a set between `least` and `most`, and gives that set.
    fn cover(
        &mut self,
        least: Bdd,
        most: Bdd,
        prefix: Cube,
        cubes: &mut Vec<Cube>,
    ) -> Result<Bdd, TooLarge> {
        if least == Bdd::FALSE {
            return Ok(least);
        }
        self.spend(10)?;
        if most == Bdd::TRUE {
            cubes.push(prefix);
            return Ok(most);
        }
        let (atom, least, most) = self.split(least, most);
        let (mut covered, mut left) = ([Bdd::FALSE; 2], Bdd::FALSE);
        for side in 0..2 {
            let only_here = self.and(least[side], !most[1 - side])?;
            let values = prefix.values | (side as u64) << atom;
            let prefix = Cube { mask: prefix.mask | 1 << atom, values };
            covered[side] = self.cover(only_here, most[side], prefix, cubes)?;
            let uncovered = self.and(least[side], !covered[side])?;
            left = self.or(left, uncovered)?;
        }
        let both = self.and(most[0], most[1])?;
        let shared = self.cover(left, both, prefix, cubes)?;
        let (low, high) = (self.or(covered[0], shared)?, self.or(covered[1], shared)?);
        Ok(self.node(atom, low, high))
    }

    /// The first atom that either tests, and the cofactors of each.
    fn split(&self, a: Bdd, b: Bdd) -> (u32, [Bdd; 2], [Bdd; 2]) {
        let node = |set: Bdd| self.nodes[set.0 as usize / 2];
        let atom = node(a).atom.min(node(b).atom);
        let cofactors = |set: Bdd| match node(set) {
            it if it.atom == atom => [it.low, it.high].map(|child| Bdd(child.0 ^ (set.0 & 1))),
            _ => [set; 2],
        };
        (atom, cofactors(a), cofactors(b))
    }

    fn node(&mut self, atom: u32, low: Bdd, high: Bdd) -> Bdd {
        if low == high {
            return low;
        }
        if low.0 & 1 == 1 {
            return !self.node(atom, !low, !high);
        }
        *self.unique.entry(Node { atom, low, high }).or_insert_with_key(|&node| {
            self.nodes.push(node);
            Bdd(2 * (self.nodes.len() as u32 - 1))
        })
    }
}
