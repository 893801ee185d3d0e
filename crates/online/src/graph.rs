//! Compiled formulas: a graph of few operators, with negation on the edges.
//!
//! There is no `previous`. A node has a *delay* instead, and is evaluated on the stream as it stood
//! so many steps ago. That spares each step a copy of whatever `previous` applies to.

use std::ops::Not;
use std::sync::Arc;

use everyrun_core::stream::Value;
use everyrun_logic::Bound;
use hashbrown::HashMap;

use crate::Time;
use crate::pattern::{Pattern, Slot, Slots};
use crate::test::Test;

pub type NodeId = usize;

/// A node or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lit(u32);

impl Lit {
    pub const TRUE: Self = Self(0);
    pub const FALSE: Self = Self(1);

    pub fn new(node: NodeId) -> Self {
        Self(2 * node as u32)
    }

    pub fn node(self) -> NodeId {
        self.0 as usize / 2
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn negated_if(self, negate: bool) -> Self {
        Self(self.0 ^ u32::from(negate))
    }
}

impl Not for Lit {
    type Output = Self;

    fn not(self) -> Self {
        self.negated_if(true)
    }
}

/// The distances that a temporal operator looks at, on the formula's clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Interval {
    pub low: Time,
    pub high: Option<Time>,
    /// As it was written.
    pub bound: Option<Bound>,
}

/// `hold until goal`, or `hold since goal`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub hold: Lit,
    pub goal: Lit,
    pub interval: Interval,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    True,
    /// The stream is longer than the delay.
    Started,
    Flag(Value),
    Match(Pattern),
    /// With the fields that it reads.
    Compare(Test, Vec<Value>),
    /// In the order of evaluation.
    And(Vec<Lit>),
    Iff(Lit, Lit),
    Exists(Slot, Lit),
    /// Never delayed.
    Next(Lit),
    /// With a delay, `rest` is the same operator with one step less.
    Until {
        span: Span,
        is_weak: bool,
        rest: Option<NodeId>,
    },
    Since(Span),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub delay: usize,
    pub free: Slots,
    pub has_future: bool,
    /// Whether it is always plainly true or false: it has no future, and compares no variable.
    pub is_plain: bool,
    /// What it is when no event mentions its variables, if that alone decides it.
    pub guard: Option<bool>,
    /// A rough cost of evaluating it.
    cost: u8,
    /// For `since`, the index of its state.
    pub store: usize,
}

/// Each node comes after its operands.
#[derive(Clone, Debug)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// By slot.
    pub variables: Vec<Arc<str>>,
    /// Whether the clock counts steps.
    pub counts_steps: bool,
    unique: HashMap<(Op, usize), NodeId>,
}

impl Op {
    pub fn operands(&self) -> Vec<Lit> {
        match *self {
            Self::True | Self::Started | Self::Flag(_) | Self::Match(_) | Self::Compare(..) => {
                Vec::new()
            }
            Self::And(ref parts) => parts.clone(),
            Self::Iff(a, b) => vec![a, b],
            Self::Exists(_, only) | Self::Next(only) => vec![only],
            Self::Until { span, rest, .. } => {
                [span.hold, span.goal].into_iter().chain(rest.map(Lit::new)).collect()
            }
            Self::Since(span) => vec![span.hold, span.goal],
        }
    }
}

impl std::ops::Index<Lit> for Graph {
    type Output = Node;

    #[inline]
    fn index(&self, lit: Lit) -> &Node {
        &self.nodes[lit.node()]
    }
}

impl Graph {
    pub fn new() -> Self {
        let mut graph = Self {
            nodes: Vec::new(),
            variables: Vec::new(),
            counts_steps: true,
            unique: HashMap::new(),
        };
        graph.add(Op::True, 0);
        graph
    }

    /// The least time between two steps.
    #[inline]
    pub fn stride(&self) -> Time {
        self.counts_steps.into()
    }

    pub fn guard(&self, lit: Lit) -> Option<bool> {
        self[lit].guard.map(|it| it != lit.is_negated())
    }

    /// The nodes that `roots` depend on, themselves included, in order.
    pub fn reachable(&self, roots: impl IntoIterator<Item = Lit>) -> Vec<NodeId> {
        let mut is_reached = vec![false; self.nodes.len()];
        let mut stack = Vec::from_iter(roots);
        while let Some(lit) = stack.pop() {
            if !std::mem::replace(&mut is_reached[lit.node()], true) {
                stack.extend(self[lit].op.operands());
            }
        }
        (0..self.nodes.len()).filter(|&it| is_reached[it]).collect()
    }

    pub fn add(&mut self, op: Op, delay: usize) -> Lit {
        let key = (op, delay);
        if let Some(&known) = self.unique.get(&key) {
            return Lit::new(known);
        }
        let (op, operands) = (key.0.clone(), key.0.operands());
        let inner = || operands.iter().map(|&it| &self[it]);
        let free = inner().fold(0, |all, it| all | it.free);
        let free = match &op {
            Op::Match(pattern) => pattern.slots(),
            Op::Compare(test, _) => test.slots(),
            Op::Exists(slot, _) => free & !(1 << slot),
            _ => free,
        };
        let is_future = matches!(op, Op::Next(_) | Op::Until { .. });
        let has_future = is_future || inner().any(|it| it.has_future);
        let is_deferred = matches!(op, Op::Compare(..)) && free != 0;
        let is_plain = !is_future && !is_deferred && inner().all(|it| it.is_plain);
        let guards = || operands.iter().map(|&it| self.guard(it));
        let guard = match &op {
            Op::True => Some(true),
            _ if free == 0 => None,
            Op::Match(_) => Some(false),
            Op::Compare(_, fields) => (!fields.is_empty()).then_some(false),
            Op::And(_) if guards().any(|it| it == Some(false)) => Some(false),
            Op::And(_) => guards().all(|it| it == Some(true)).then_some(true),
            &Op::Iff(a, b) => self.guard(a).zip(self.guard(b)).map(|(a, b)| a == b),
            &Op::Exists(_, body) => self.guard(body),
            _ => None,
        };
        let cost = match op {
            _ if has_future => 3,
            Op::Since(_) => 2 * u8::from(free != 0),
            Op::Compare(..) => u8::from(free != 0),
            _ => inner().map(|it| it.cost).max().unwrap_or(0),
        };
        self.nodes.push(Node { op, delay, free, has_future, is_plain, guard, cost, store: 0 });
        self.unique.insert(key, self.nodes.len() - 1);
        Lit::new(self.nodes.len() - 1)
    }

    /// Puts first what binds variables, so that tables are looked up and not searched.
    pub fn and(&mut self, given: impl IntoIterator<Item = Lit>) -> Lit {
        let mut parts = Vec::new();
        for lit in given {
            match &self[lit].op {
                Op::And(inner) if !lit.is_negated() => parts.extend(inner),
                _ => parts.extend((lit != Lit::TRUE).then_some(lit)),
            }
        }
        parts.sort_by_key(|&it| {
            (self[it].cost > 0 && self.guard(it) != Some(false), self[it].cost, it)
        });
        parts.dedup();
        match parts[..] {
            [] => Lit::TRUE,
            [only] => only,
            _ if parts.contains(&Lit::FALSE) => Lit::FALSE,
            _ => self.add(Op::And(parts), 0),
        }
    }

    pub fn or(&mut self, parts: impl IntoIterator<Item = Lit>) -> Lit {
        !self.and(parts.into_iter().map(Lit::not))
    }

    pub fn next(&mut self, operand: Lit) -> Lit {
        if operand == Lit::FALSE { operand } else { self.add(Op::Next(operand), 0) }
    }

    pub fn since(&mut self, span: Span, delay: usize) -> Lit {
        if span.goal == Lit::FALSE { span.goal } else { self.add(Op::Since(span), delay) }
    }

    /// Moves the quantifier inwards as far as it goes, since that makes tables narrower.
    pub fn exists(&mut self, slot: Slot, body: Lit) -> Lit {
        let has_slot = |this: &Self, lit: Lit| this[lit].free >> slot & 1 == 1;
        match (self[body].op.clone(), body.is_negated()) {
            _ if !has_slot(self, body) => body,
            (Op::And(parts), true) => {
                let parts: Vec<_> = parts.into_iter().map(|it| self.exists(slot, !it)).collect();
                self.or(parts)
            }
            (Op::And(parts), false) if parts.iter().any(|&it| !has_slot(self, it)) => {
                let (with, without): (Vec<_>, _) =
                    parts.into_iter().partition(|&it| has_slot(self, it));
                let inner = self.and(with);
                let inner = self.exists(slot, inner);
                self.and(without.into_iter().chain([inner]))
            }
            (Op::Since(span), false) if !has_slot(self, span.hold) => {
                let goal = self.exists(slot, span.goal);
                self.since(Span { goal, ..span }, self[body].delay)
            }
            (Op::Match(pattern), false) if let Some(wider) = pattern.clone().without(slot) => {
                self.add(Op::Match(wider), self[body].delay)
            }
            _ => self.add(Op::Exists(slot, body), 0),
        }
    }
}
