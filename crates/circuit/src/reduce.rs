//! Smaller circuits with the same answers: merged signals, and the cone of influence.

use serde::{Deserialize, Serialize};

use crate::{Aig, Circuit, Latch, Lit, Trace};

/// A node, and the literal of an earlier node that it equals in every reachable frame.
pub type Equality = (usize, Lit);

/// A circuit, with signals of interest and the way back to the one that it was made from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reduced {
    /// The smaller circuit.
    pub circuit: Circuit,
    /// What became of the roots.
    pub roots: Vec<Lit>,
    /// For each node, a literal of the original that equals it. They are in ascending order.
    pub origins: Vec<Lit>,
}

/// For each of `size` nodes, the literal that it is merged into, if any.
pub fn representatives(size: usize, equalities: &[Equality]) -> Vec<Option<Lit>> {
    let mut table = vec![None; size];
    equalities.iter().for_each(|&(node, lit)| table[node] = Some(lit));
    table
}

impl Aig {
    /// By node of `source`, a new leaf for each of its leaves.
    pub fn leaves_for(&mut self, source: &Self) -> Vec<Lit> {
        let is_leaf = |node| node > 0 && source.operands(node).is_none();
        (0..source.size())
            .map(|node| if is_leaf(node) { self.leaf() } else { Lit::FALSE })
            .collect()
    }

    /// Copies `source` over `leaves`, with each node replaced by its representative in `table`. Gives the
    /// image of each node, and for each replacement the two literals that it takes to be equal. If all of
    /// those are, each image equals the plain copy of its node.
    pub fn speculate(
        &mut self,
        source: &Self,
        leaves: &[Lit],
        table: &[Option<Lit>],
    ) -> (Vec<Lit>, Vec<(usize, [Lit; 2])>) {
        let (mut images, mut claims) = (vec![Lit::FALSE; source.size()], Vec::new());
        for node in 1..source.size() {
            let own = match source.operands(node) {
                Some([a, b]) => self.and(a.under(&images), b.under(&images)),
                None => leaves[node],
            };
            images[node] = table.get(node).copied().flatten().map_or(own, |it| it.under(&images));
            claims.extend((images[node] != own).then_some((node, [own, images[node]])));
        }
        (images, claims)
    }
}

impl Circuit {
    /// Merges equal signals, and keeps what `roots`, the assumptions and fairness depend on.
    pub fn reduce(&self, roots: &[Lit], equalities: &[Equality]) -> Reduced {
        if equalities.is_empty() {
            return self.cut(roots);
        }
        let table = representatives(self.aig.size(), equalities);
        let merged = self.rebuild(roots, |_| true, &table);
        merged.then(merged.circuit.cut(&merged.roots))
    }

    fn cut(&self, roots: &[Lit]) -> Reduced {
        let all = roots.iter().chain(&self.fairness).copied().chain(self.assumptions());
        let cone = self.cone(all);
        self.rebuild(roots, |node| cone[node], &[])
    }

    fn rebuild(
        &self,
        roots: &[Lit],
        is_wanted: impl Fn(usize) -> bool,
        table: &[Option<Lit>],
    ) -> Reduced {
        let representative = |node: usize| table.get(node).copied().flatten();
        let (mut aig, mut origins) = (Aig::default(), vec![Lit::FALSE]);
        let mut images = vec![Lit::FALSE; self.aig.size()];
        for node in (1..self.aig.size()).filter(|&node| is_wanted(node)) {
            images[node] = match (representative(node), self.aig.operands(node)) {
                (Some(lit), _) => lit.under(&images),
                (_, Some([a, b])) => aig.and(a.under(&images), b.under(&images)),
                _ => aig.leaf(),
            };
            origins.resize(aig.size(), Lit::of(node));
        }
        let is_kept = |lit: Lit| is_wanted(lit.node()) && representative(lit.node()).is_none();
        let all = |lits: &[Lit]| lits.iter().map(|lit| lit.under(&images)).collect::<Vec<_>>();
        let conditions = |lits: &[Lit]| {
            let mut lits = all(lits);
            lits.retain(|&it| it != Lit::TRUE);
            lits.sort_unstable();
            lits.dedup();
            lits
        };
        let latch =
            |it: &Latch| Latch { lit: it.lit.under(&images), next: it.next.under(&images), ..*it };
        let circuit = Self {
            aig,
            inputs: self
                .inputs
                .iter()
                .filter(|it| is_kept(**it))
                .map(|it| it.under(&images))
                .collect(),
            latches: self.latches.iter().filter(|it| is_kept(it.lit)).map(latch).collect(),
            initial: conditions(&self.initial),
            constraints: conditions(&self.constraints),
            transition: conditions(&self.transition),
            fairness: conditions(&self.fairness),
        };
        Reduced { circuit, roots: all(roots), origins }
    }

    /// Turns the conditions on the first frame and on steps into constraints, with a latch for each kind.
    pub fn absorb_conditions(&mut self) {
        if !self.transition.is_empty() {
            let holds = self.aig.all(self.transition.drain(..));
            let has_held = self.delay(holds, true);
            self.constraints.push(has_held);
        }
        self.absorb_initial();
    }

    /// The same for those on the first frame alone.
    pub fn absorb_initial(&mut self) {
        if !self.initial.is_empty() {
            let (first, holds) =
                (self.delay(Lit::FALSE, true), self.aig.all(self.initial.drain(..)));
            self.constraints.push(self.aig.or(!first, holds));
        }
    }
}

impl Reduced {
    /// A reduction of this circuit, as one of the original.
    pub fn then(&self, mut further: Self) -> Self {
        further.origins.iter_mut().for_each(|lit| *lit = lit.under(&self.origins));
        further
    }

    /// An equality in this circuit, as one in the original.
    pub fn restore_equality(&self, (node, lit): Equality) -> Equality {
        let origin = self.origins[node];
        (origin.node(), lit.under(&self.origins) ^ origin.is_negated())
    }

    /// A finite run of this circuit, as one of the `original`. What was cut off gets zeros.
    pub fn restore(&self, trace: &Trace, original: &Circuit) -> Trace {
        let mut places = vec![0; original.aig.size()];
        original.inputs.iter().enumerate().for_each(|(at, it)| places[it.node()] = at);
        original.latches.iter().enumerate().for_each(|(at, it)| places[it.lit.node()] = at);
        let place = |leaf: Lit| places[self.origins[leaf.node()].node()];
        let mut start: Vec<_> = original.latches.iter().map(|it| it.reset == Some(true)).collect();
        for (latch, &value) in self.circuit.latches.iter().zip(&trace.start) {
            start[place(latch.lit)] = value;
        }
        let frame = |values: &Vec<bool>| {
            let mut all = vec![false; original.inputs.len()];
            self.circuit.inputs.iter().zip(values).for_each(|(&it, &value)| all[place(it)] = value);
            all
        };
        Trace { start, inputs: trace.inputs.iter().map(frame).collect(), loop_start: None }
    }
}
