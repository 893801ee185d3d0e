//! And-inverter graphs with structural hashing.

use std::ops::{BitXor, Not};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// A node or its negation, numbered as in AIGER.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Lit(u32);

impl Lit {
    /// Node 0.
    pub const FALSE: Self = Self(0);
    /// Its negation.
    pub const TRUE: Self = Self(1);

    /// A node, not negated.
    #[inline]
    pub fn of(node: usize) -> Self {
        Self((node as u32) << 1)
    }

    /// Its node.
    #[inline]
    pub fn node(self) -> usize {
        (self.0 >> 1) as usize
    }

    /// Whether it is the negation of its node.
    #[inline]
    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    /// Twice its node, and one more if it is negated.
    #[inline]
    pub fn code(self) -> usize {
        self.0 as usize
    }

    /// The literal with this [code](Self::code).
    #[inline]
    pub fn from_code(code: usize) -> Self {
        Self(code as u32)
    }

    /// Its value, if it is a constant.
    #[inline]
    pub fn constant(self) -> Option<bool> {
        (self.node() == 0).then_some(self.is_negated())
    }

    /// What it becomes where each node becomes its entry in `images`.
    #[inline]
    pub fn under(self, images: &[Self]) -> Self {
        images[self.node()] ^ self.is_negated()
    }
}

impl From<bool> for Lit {
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

impl Not for Lit {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// Negates it if the flag is set.
impl BitXor<bool> for Lit {
    type Output = Self;

    #[inline]
    fn bitxor(self, negate: bool) -> Self {
        Self(self.0 ^ u32::from(negate))
    }
}

/// Node 0 is false, and any other is a leaf or the conjunction of two earlier ones.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Aig {
    /// No gate has a constant operand, so two of those mark a leaf.
    nodes: Vec<[Lit; 2]>,
    #[serde(skip)]
    gates: FxHashMap<[Lit; 2], Lit>,
}

impl Default for Aig {
    fn default() -> Self {
        Self { nodes: vec![[Lit::FALSE; 2]], gates: FxHashMap::default() }
    }
}

impl Aig {
    /// The number of nodes, the constant included.
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// The operands of `node`, if it is a gate.
    #[inline]
    pub fn operands(&self, node: usize) -> Option<[Lit; 2]> {
        Some(self.nodes[node]).filter(|it| it[0] != Lit::FALSE)
    }

    /// Each gate with its operands, in topological order.
    pub fn gates(&self) -> impl DoubleEndedIterator<Item = (usize, [Lit; 2])> {
        (0..self.size()).filter_map(|node| Some((node, self.operands(node)?)))
    }

    /// A new free variable.
    pub fn leaf(&mut self) -> Lit {
        self.nodes.push([Lit::FALSE; 2]);
        Lit::of(self.nodes.len() - 1)
    }

    /// Both. Applies the two-level rules that add no node (Brummayer and Biere, 2006).
    pub fn and(&mut self, a: Lit, b: Lit) -> Lit {
        let (a, b) = (a.min(b), a.max(b));
        if a == Lit::FALSE || a == !b {
            return Lit::FALSE;
        } else if a == Lit::TRUE || a == b {
            return b;
        }
        match self.operands(b.node()) {
            Some(inner) if inner.contains(&!a) => {
                return if b.is_negated() { a } else { Lit::FALSE };
            }
            Some(inner) if inner.contains(&a) && !b.is_negated() => return b,
            _ => {}
        }
        *self.gates.entry([a, b]).or_insert_with(|| {
            self.nodes.push([a, b]);
            Lit::of(self.nodes.len() - 1)
        })
    }

    /// Either.
    pub fn or(&mut self, a: Lit, b: Lit) -> Lit {
        !self.and(!a, !b)
    }

    /// Exactly one.
    pub fn xor(&mut self, a: Lit, b: Lit) -> Lit {
        // One shape serves all four choices of sign.
        let (negate, a, b) =
            (a.is_negated() != b.is_negated(), Lit::of(a.node()), Lit::of(b.node()));
        let (both, neither) = (self.and(a, b), self.and(!a, !b));
        self.and(!both, !neither) ^ negate
    }

    /// `then` if `condition` holds, and else `otherwise`.
    pub fn ite(&mut self, condition: Lit, then: Lit, otherwise: Lit) -> Lit {
        if then == otherwise {
            return then;
        } else if then == Lit::TRUE || otherwise == Lit::TRUE {
            let [then, otherwise] =
                [(condition, then), (!condition, otherwise)].map(|it| self.and(it.0, !it.1));
            return self.and(!then, !otherwise);
        }
        let (then, otherwise) = (self.and(condition, then), self.and(!condition, otherwise));
        self.or(then, otherwise)
    }

    /// All of them, as a balanced tree.
    pub fn all(&mut self, lits: impl IntoIterator<Item = Lit>) -> Lit {
        let mut layer: Vec<_> = lits.into_iter().collect();
        while layer.len() > 1 {
            layer = layer.chunks(2).map(|pair| self.and(pair[0], pair[pair.len() - 1])).collect();
        }
        layer.pop().unwrap_or(Lit::TRUE)
    }

    /// Any of them, as a balanced tree.
    pub fn any(&mut self, lits: impl IntoIterator<Item = Lit>) -> Lit {
        !self.all(lits.into_iter().map(Not::not))
    }
}
