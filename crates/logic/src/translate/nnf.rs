//! Formulas in negation normal form, shared, and rewritten as they are built.
//!
//! The rules use the classes of Etessami and Holzmann. An eventual formula that holds at a position
//! holds at all earlier ones, and a universal one at all later ones. One that is both, such as a
//! fairness premise, has one value on the whole word. Read so, the rules are sound with past
//! operators too.

use rustc_hash::FxHashMap;

use crate::bdd::{Bdd, Bdds, TooLarge};
use crate::{Binary, Bound, Cube, Formula, Kind, Unary};

pub type Id = u32;
pub const FALSE: Id = 0;
pub const TRUE: Id = 1;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Node {
    /// Any Boolean combination of atoms.
    Letters(Bdd),
    And(Vec<Id>),
    Or(Vec<Id>),
    Next(Id),
    Temporal(Temporal),
}

/// `left` until, release, since or trigger `right`. `previous` is `since[1,1]`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Temporal {
    pub is_past: bool,
    /// Until and since ask for `right` at some position in range; their duals at all.
    pub is_existential: bool,
    pub left: Id,
    pub right: Id,
    pub low: u64,
    pub high: Option<u64>,
}

impl Temporal {
    fn future(is_existential: bool, left: Id, right: Id) -> Self {
        Self { is_past: false, is_existential, left, right, low: 0, high: None }
    }

    pub fn is_unbounded(self) -> bool {
        (self.low, self.high) == (0, None)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Traits {
    is_eventual: bool,
    is_universal: bool,
    pub has_past: bool,
}

pub struct Nnf {
    pub bdds: Bdds,
    nodes: Vec<(Node, Traits)>,
    ids: FxHashMap<Node, Id>,
}

type Built = Result<Id, TooLarge>;

impl Nnf {
    pub fn new(budget: usize) -> Self {
        let mut nnf =
            Self { bdds: Bdds::new(budget), nodes: Vec::new(), ids: FxHashMap::default() };
        nnf.intern(Node::Letters(Bdd::FALSE));
        nnf.intern(Node::Letters(Bdd::TRUE));
        nnf
    }

    pub fn node(&self, id: Id) -> &Node {
        &self.nodes[id as usize].0
    }

    pub fn traits(&self, id: Id) -> Traits {
        self.nodes[id as usize].1
    }

    /// A linear-time formula and its negation. Building both keeps nested `iff` linear.
    pub fn both(&mut self, formula: &Formula<usize>) -> Result<[Id; 2], TooLarge> {
        let (truth, bound) = ([TRUE, FALSE], formula.bound());
        match &formula.kind {
            Kind::Constant(value) => Ok(if *value { truth } else { not(truth) }),
            Kind::Atom(atom) => {
                let letters = self.bdds.cube(Cube { mask: 1 << atom, values: 1 << atom })?;
                Ok([letters, !letters].map(|it| self.intern(Node::Letters(it))))
            }
            Kind::Unary(operator, only) => {
                let a = self.both(only)?;
                match operator {
                    Unary::Not => Ok(not(a)),
                    Unary::Next | Unary::WeakNext => Ok(a.map(|it| self.next(it))),
                    Unary::Previous => self.reach(true, truth, a, (1, Some(1))),
                    Unary::Eventually(_) => self.reach(false, truth, a, ends(bound)),
                    Unary::Always(_) => self.reach(false, truth, not(a), ends(bound)).map(not),
                    Unary::Once(_) => self.reach(true, truth, a, ends(bound)),
                    Unary::Historically(_) => self.reach(true, truth, not(a), ends(bound)).map(not),
                }
            }
            Kind::Binary(operator, left, right) => {
                let (a, b) = (self.both(left)?, self.both(right)?);
                match operator {
                    Binary::Or => self.either(a, b),
                    Binary::And => self.either(not(a), not(b)).map(not),
                    Binary::Implies => self.either(not(a), b),
                    Binary::Iff => {
                        let mut same = |a: [Id; 2], b: [Id; 2]| {
                            let cases =
                                vec![self.and(vec![a[0], b[0]])?, self.and(vec![a[1], b[1]])?];
                            self.or(cases)
                        };
                        Ok([same(a, b)?, same(a, not(b))?])
                    }
                    Binary::Until(_) => self.reach(false, a, b, ends(bound)),
                    Binary::Since(_) => self.reach(true, a, b, ends(bound)),
                    Binary::Release => self.reach(false, not(a), not(b), (0, None)).map(not),
                    Binary::WeakUntil => {
                        let either = self.either(a, b)?;
                        self.reach(false, not(b), not(either), (0, None)).map(not)
                    }
                }
            }
            _ => unreachable!("other formulas are refused before translation"),
        }
    }

    fn either(&mut self, a: [Id; 2], b: [Id; 2]) -> Result<[Id; 2], TooLarge> {
        Ok([self.or(vec![a[0], b[0]])?, self.and(vec![a[1], b[1]])?])
    }

    /// `a until b` or `a since b`, and its negation.
    fn reach(
        &mut self,
        is_past: bool,
        a: [Id; 2],
        b: [Id; 2],
        (low, high): (u64, Option<u64>),
    ) -> Result<[Id; 2], TooLarge> {
        let side =
            |at: usize| Temporal { is_past, low, high, ..Temporal::future(at == 0, a[at], b[at]) };
        Ok([self.temporal(side(0))?, self.temporal(side(1))?])
    }

    /// What `temporal` asks of the neighbouring position.
    pub fn shifted(&mut self, temporal: Temporal) -> Built {
        let (low, high) = (temporal.low.saturating_sub(1), temporal.high.map(|high| high - 1));
        self.temporal(Temporal { low, high, ..temporal })
    }

    /// The letters that `id` asks for again and again, if that is all it says.
    pub fn recurring_letters(&self, id: Id) -> Option<Bdd> {
        match self.node(self.under_eventually(self.under_always(id)?)?) {
            Node::Letters(letters) => Some(*letters),
            _ => None,
        }
    }

    fn under(&self, id: Id, is_existential: bool, left: Id) -> Option<Id> {
        let Node::Temporal(it) = *self.node(id) else { return None };
        (it == Temporal::future(is_existential, left, it.right)).then_some(it.right)
    }

    fn under_eventually(&self, id: Id) -> Option<Id> {
        self.under(id, true, TRUE)
    }

    fn under_always(&self, id: Id) -> Option<Id> {
        self.under(id, false, FALSE)
    }

    fn is_suspendable(&self, id: Id) -> bool {
        self.traits(id).is_eventual && self.traits(id).is_universal
    }

    fn eventually(&mut self, id: Id) -> Built {
        self.temporal(Temporal::future(true, TRUE, id))
    }

    fn always(&mut self, id: Id) -> Built {
        self.temporal(Temporal::future(false, FALSE, id))
    }

    fn next(&mut self, id: Id) -> Id {
        if self.is_suspendable(id) { id } else { self.intern(Node::Next(id)) }
    }

    fn temporal(&mut self, it: Temporal) -> Built {
        self.bdds.spend(20)?;
        let Temporal { is_existential, left, right, .. } = it;
        let (hopeless, free) = if is_existential { (FALSE, TRUE) } else { (TRUE, FALSE) };
        let is_immediate = it.low == 0 && (left == hopeless || left == right || right == free);
        if it.high == Some(0) || right == hopeless || is_immediate {
            return Ok(right);
        }
        if it.is_past || !it.is_unbounded() {
            return Ok(self.intern(Node::Temporal(it)));
        }
        let traits = self.traits(right);
        if if is_existential { traits.is_eventual } else { traits.is_universal } {
            return Ok(right);
        }
        match self.node(right).clone() {
            Node::Next(inner) if left == free => {
                let inner = self.temporal(Temporal { right: inner, ..it })?;
                Ok(self.next(inner))
            }
            // F (a U b) is F b, a U (a U b) is a U b, and dually.
            Node::Temporal(inner)
                if inner == Temporal::future(is_existential, inner.left, inner.right)
                    && (left == free || left == inner.left) =>
            {
                self.temporal(Temporal { right: inner.right, ..it })
            }
            // This brings fairness premises to the surface.
            Node::And(parts) if !is_existential && left == free => {
                let parts =
                    parts.into_iter().map(|part| self.always(part)).collect::<Result<_, _>>()?;
                self.and(parts)
            }
            _ => Ok(self.intern(Node::Temporal(it))),
        }
    }

    fn and(&mut self, parts: Vec<Id>) -> Built {
        let mut parts = self.flatten(true, parts)?;
        // What is suspendable can wait for an `eventually`, and F G a and F G b is F (G a and G b).
        let awaited = parts.iter().copied().filter(|&it| self.under_eventually(it).is_some());
        if let Some(host) = awaited.min_by_key(|&it| self.is_suspendable(it)) {
            let is_stable = self.is_suspendable(host);
            let waiting = self.take(&mut parts, |nnf, it| match nnf.under_eventually(it) {
                Some(inner) if it == host || is_stable => Some(inner),
                _ => nnf.is_suspendable(it).then_some(it),
            });
            if !waiting.is_empty() {
                let all = self.and(waiting)?;
                parts.push(self.eventually(all)?);
            }
        }
        self.junction(true, parts)
    }

    fn or(&mut self, parts: Vec<Id>) -> Built {
        let mut parts = self.flatten(false, parts)?;
        let recurring =
            self.take(&mut parts, |nnf, it| nnf.under_eventually(nnf.under_always(it)?));
        if !recurring.is_empty() {
            let any = self.or(recurring)?;
            let some_time = self.eventually(any)?;
            parts.push(self.always(some_time)?);
        }
        if parts.iter().any(|&it| self.under_eventually(it).is_some()) {
            let awaited = self.take(&mut parts, |nnf, it| {
                nnf.under_eventually(it).or(nnf.is_suspendable(it).then_some(it))
            });
            if !awaited.is_empty() {
                let any = self.or(awaited)?;
                parts.push(self.eventually(any)?);
            }
        }
        // Choosing later is more deterministic.
        let later = self.take(&mut parts, |nnf, it| match nnf.node(it) {
            Node::Next(inner) => Some(*inner),
            _ => None,
        });
        if !later.is_empty() {
            let any = self.or(later)?;
            parts.push(self.next(any));
        }
        self.junction(false, parts)
    }

    /// If `pick` gives something for two or more parts, removes those and returns what it gave.
    fn take(&self, parts: &mut Vec<Id>, pick: impl Fn(&Self, Id) -> Option<Id>) -> Vec<Id> {
        let picked: Vec<_> = parts.iter().filter_map(|&it| pick(self, it)).collect();
        if picked.len() < 2 {
            return Vec::new();
        }
        parts.retain(|&it| pick(self, it).is_none());
        picked
    }

    /// The distinct operands of a conjunction or a disjunction, with its letters as one.
    fn flatten(&mut self, is_and: bool, mut pending: Vec<Id>) -> Result<Vec<Id>, TooLarge> {
        let unit = if is_and { Bdd::TRUE } else { Bdd::FALSE };
        let (mut parts, mut letters) = (Vec::new(), unit);
        while let Some(id) = pending.pop() {
            self.bdds.spend(10)?;
            match *self.node(id) {
                Node::And(ref inner) if is_and => pending.extend(inner),
                Node::Or(ref inner) if !is_and => pending.extend(inner),
                Node::Letters(it) if is_and => letters = self.bdds.and(letters, it)?,
                Node::Letters(it) => letters = self.bdds.or(letters, it)?,
                _ => parts.push(id),
            }
        }
        if letters == !unit {
            parts.clear();
        }
        if letters != unit || parts.is_empty() {
            parts.push(self.intern(Node::Letters(letters)));
        }
        parts.sort_unstable();
        parts.dedup();
        Ok(parts)
    }

    fn junction(&mut self, is_and: bool, parts: Vec<Id>) -> Built {
        let parts = self.flatten(is_and, parts)?;
        Ok(match parts[..] {
            [only] => only,
            _ => self.intern(if is_and { Node::And(parts) } else { Node::Or(parts) }),
        })
    }

    fn intern(&mut self, node: Node) -> Id {
        if let Some(&id) = self.ids.get(&node) {
            return id;
        }
        let id = self.nodes.len() as Id;
        self.nodes.push((node.clone(), self.traits_of(&node)));
        self.ids.insert(node, id);
        id
    }

    fn traits_of(&self, node: &Node) -> Traits {
        match node {
            Node::Letters(letters) => {
                let is_constant = matches!(*letters, Bdd::FALSE | Bdd::TRUE);
                Traits { is_eventual: is_constant, is_universal: is_constant, has_past: false }
            }
            Node::And(parts) | Node::Or(parts) => Traits {
                is_eventual: parts.iter().all(|&it| self.traits(it).is_eventual),
                is_universal: parts.iter().all(|&it| self.traits(it).is_universal),
                has_past: parts.iter().any(|&it| self.traits(it).has_past),
            },
            Node::Next(inner) => self.traits(*inner),
            Node::Temporal(it) => {
                let (left, right) = (self.traits(it.left), self.traits(it.right));
                let is_plain = !it.is_past && it.is_unbounded();
                let is_f = it.is_existential && it.left == TRUE;
                let is_g = !it.is_existential && it.left == FALSE;
                Traits {
                    is_eventual: is_plain && (is_f || is_g && right.is_eventual),
                    is_universal: is_plain && (is_g || is_f && right.is_universal),
                    has_past: it.is_past || left.has_past || right.has_past,
                }
            }
        }
    }
}

fn not([formula, negation]: [Id; 2]) -> [Id; 2] {
    [negation, formula]
}

fn ends(bound: Option<Bound>) -> (u64, Option<u64>) {
    bound.map_or((0, None), |bound| (bound.low, bound.high))
}
