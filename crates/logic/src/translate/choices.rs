//! The ways to satisfy a formula in one step.

use rustc_hash::FxHashMap;

use super::nnf::{Id, Nnf, Node, Temporal};
use crate::bdd::{Bdd, Bdds, TooLarge};

/// What a step leaves owing. A step with fewer debts is never worse.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Debt {
    /// The formula must hold at the next position.
    Next(Id),
    /// The formula's goal is put off. An accepting run does not do so at every step.
    Promise(Id),
    /// The next position may not rely on this one for the past formula.
    Forget(Id),
}

/// On one of `letters`, the formula holds if the debts, which are sorted, are paid.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Choice {
    pub debts: Vec<Debt>,
    pub letters: Bdd,
}

/// Alternatives, in which each letter has only its minimal sets of debts. That form is canonical,
/// and as deterministic as the formula's shape allows.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Choices(pub Vec<Choice>);

impl Choices {
    pub fn letters(letters: Bdd) -> Self {
        Self(Vec::from_iter(
            (letters != Bdd::FALSE).then_some(Choice { debts: Vec::new(), letters }),
        ))
    }

    pub fn owing(mut debts: Vec<Debt>) -> Self {
        debts.sort_unstable();
        Self(vec![Choice { debts, letters: Bdd::TRUE }])
    }

    pub fn size(&self) -> usize {
        self.0.iter().map(|choice| choice.debts.len() + 8).sum()
    }

    pub fn or(mut self, other: Self, bdds: &mut Bdds) -> Result<Self, TooLarge> {
        self.0.extend(other.0);
        self.minimal(bdds)
    }

    pub fn and(&self, other: &Self, nnf: &mut Nnf) -> Result<Self, TooLarge> {
        let mut product = Vec::new();
        nnf.bdds.spend(self.0.len() * other.0.len())?;
        for a in &self.0 {
            for b in &other.0 {
                let letters = nnf.bdds.and(a.letters, b.letters)?;
                if letters != Bdd::FALSE {
                    let mut debts = [&a.debts[..], &b.debts].concat();
                    nnf.bdds.spend(20 + 2 * debts.len())?;
                    debts.sort();
                    debts.dedup();
                    keep_strongest_deadlines(&mut debts, nnf);
                    product.push(Choice { debts, letters });
                }
            }
        }
        Self(product).minimal(&mut nnf.bdds)
    }

    fn minimal(mut self, bdds: &mut Bdds) -> Result<Self, TooLarge> {
        bdds.spend(self.size())?;
        self.0.sort_unstable_by(|a, b| (a.debts.len(), &a.debts).cmp(&(b.debts.len(), &b.debts)));
        let (mut kept, mut sketches) = (Vec::<Choice>::new(), Vec::new());
        // Those before this index have fewer debts than the current choice.
        let mut smaller = 0;
        for mut choice in self.0 {
            if kept.last().is_some_and(|last| last.debts.len() < choice.debts.len()) {
                smaller = kept.len();
            }
            let sketch = sketch(&choice.debts);
            bdds.spend(smaller / 4)?;
            for (other, _) in
                kept[..smaller].iter().zip(&sketches).filter(|(_, it)| *it & !sketch == 0)
            {
                bdds.spend(choice.debts.len() / 2)?;
                let mut debts = choice.debts.iter();
                if other.debts.iter().all(|debt| debts.any(|it| it == debt)) {
                    choice.letters = bdds.and(choice.letters, !other.letters)?;
                }
            }
            match kept.last_mut() {
                _ if choice.letters == Bdd::FALSE => {}
                Some(last) if last.debts == choice.debts => {
                    last.letters = bdds.or(last.letters, choice.letters)?;
                }
                _ => {
                    kept.push(choice);
                    sketches.push(sketch);
                }
            }
        }
        Ok(Self(kept))
    }
}

/// A Bloom filter, which settles most tests for inclusion.
fn sketch(debts: &[Debt]) -> u128 {
    let bit = |debt: &Debt| match debt {
        Debt::Next(id) => id % 127,
        Debt::Promise(id) | Debt::Forget(id) => (id + 63) % 127,
    };
    debts.iter().fold(0, |sketch, debt| sketch | 1 << bit(debt))
}

/// Of several deadlines for one goal only the nearest matters, and dually. Without this,
/// `always (p -> eventually within 100 q)` would have a state for each set of deadlines.
fn keep_strongest_deadlines(debts: &mut Vec<Debt>, nnf: &Nnf) {
    let deadline = |debt: &Debt| {
        let Debt::Next(id) = *debt else { return None };
        let Node::Temporal(it @ Temporal { low: 0, high: Some(high), is_past: false, .. }) =
            *nnf.node(id)
        else {
            return None;
        };
        Some((Temporal { high: None, ..it }, if it.is_existential { !high } else { high }))
    };
    let mut strongest = FxHashMap::default();
    for (goal, strength) in debts.iter().filter_map(deadline) {
        let best = strongest.entry(goal).or_insert(strength);
        *best = strength.max(*best);
    }
    if !strongest.is_empty() {
        debts.retain(|debt| {
            deadline(debt).is_none_or(|(goal, strength)| strongest[&goal] == strength)
        });
    }
}
