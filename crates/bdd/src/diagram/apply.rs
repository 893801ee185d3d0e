//! The recursive operations, on OxiDD's nodes, cache and threads. Its own cannot be stopped part of the way,
//! to collect, to sift or for a time limit, and go on with a quantifier whose result is already true.

use std::cell::Cell;

use everyrun_core::Cause;
use oxidd_core::util::{EdgeDropGuard, Ref};
use oxidd_core::{
    ApplyCache, HasApplyCache, HasLevel, HasWorkers, InnerNode, LevelNo, LevelView, Manager, Node,
    WorkerPool,
};
use oxidd_rules_bdd::complement_edge::{BCDDOp, BCDDTerminal, EdgeTag};

/// The steps between two polls.
pub const STRIDE: u32 = 1024;

/// The cache takes OxiDD's names of operators. These are not used otherwise.
const BRANCH: BCDDOp = BCDDOp::Substitute;
const SHIFT: [BCDDOp; 2] = [BCDDOp::Forall, BCDDOp::Unique];

pub trait Store:
    Manager<Terminal = BCDDTerminal, EdgeTag = EdgeTag, InnerNode: HasLevel, Edge: Send + Sync>
    + HasApplyCache<Self, BCDDOp>
    + HasWorkers
{
}

impl<M> Store for M where
    M: Manager<Terminal = BCDDTerminal, EdgeTag = EdgeTag, InnerNode: HasLevel, Edge: Send + Sync>
        + HasApplyCache<M, BCDDOp>
        + HasWorkers
{
}

/// Why an operation was abandoned.
#[derive(Clone, Copy)]
pub enum Halt {
    /// There are too many nodes.
    Crowded,
    /// It is worth more threads.
    Long,
    Stopped(Cause),
}

pub type Edge<'a, M> = Ref<'a, <M as Manager>::Edge>;
pub type Outcome<'m, M> = Result<EdgeDropGuard<'m, M>, Halt>;

pub struct Apply<'m, M> {
    pub manager: &'m M,
    pub poll: &'m (dyn Fn() -> Result<(), Halt> + Sync),
}

fn not<E: oxidd_core::Edge<Tag = EdgeTag>>(edge: Ref<'_, E>) -> Ref<'_, E> {
    edge.with_tag(!edge.tag())
}

impl<'m, M: Store> Apply<'m, M> {
    pub fn own(&self, edge: Edge<M>) -> EdgeDropGuard<'m, M> {
        EdgeDropGuard::new(self.manager, self.manager.clone_edge(edge))
    }

    pub fn negated_if(&self, edge: EdgeDropGuard<'m, M>, negate: bool) -> EdgeDropGuard<'m, M> {
        let tag = if negate { !edge.tag() } else { edge.tag() };
        EdgeDropGuard::new(self.manager, edge.into_edge().with_tag(tag))
    }

    /// The level of its top variable, and its cofactors there, true first. A constant is below all levels.
    #[inline(always)]
    pub fn top<'e>(&'e self, edge: Edge<'e, M>) -> (LevelNo, [Edge<'e, M>; 2]) {
        match self.manager.get_node(edge) {
            Node::Inner(node) => {
                let [high, low] = [node.child(0), node.child(1)];
                (
                    node.level(),
                    if edge.tag() == EdgeTag::None { [high, low] } else { [not(high), not(low)] },
                )
            }
            Node::Terminal(_) => (LevelNo::MAX, [edge; 2]),
        }
    }

    #[inline(always)]
    fn step(&self) -> Result<(), Halt> {
        thread_local!(static STEPS: Cell<u32> = const { Cell::new(0) });
        STEPS.set((STEPS.get() + 1) % STRIDE);
        if STEPS.get() == 0 { (self.poll)() } else { Ok(()) }
    }

    #[inline(always)]
    fn node(
        &self,
        level: LevelNo,
        high: EdgeDropGuard<'m, M>,
        low: EdgeDropGuard<'m, M>,
    ) -> Outcome<'m, M> {
        if high.borrowed() == low.borrowed() {
            return Ok(high);
        }
        let negate = high.tag() == EdgeTag::Complemented;
        let node =
            M::InnerNode::new(level, [high, low].map(|it| self.negated_if(it, negate).into_edge()));
        let edge = self.manager.level(level).get_or_insert(node).map_err(|_| Halt::Crowded)?;
        Ok(self.negated_if(EdgeDropGuard::new(self.manager, edge), negate))
    }

    #[inline(always)]
    fn cached(
        &self,
        operator: BCDDOp,
        operands: &[Edge<M>],
        compute: impl FnOnce() -> Outcome<'m, M>,
    ) -> Outcome<'m, M> {
        let cache = self.manager.apply_cache();
        if let Some(known) = cache.get(self.manager, operator, operands) {
            return Ok(EdgeDropGuard::new(self.manager, known));
        }
        self.step()?;
        let result = compute()?;
        cache.add(self.manager, operator, operands, result.borrowed());
        Ok(result)
    }

    /// A node of what `side` gives for each cofactor. The top `forks` such nodes are made in parallel.
    #[inline(always)]
    fn fork(
        &self,
        level: LevelNo,
        forks: u32,
        side: impl Fn(usize, u32) -> Outcome<'m, M> + Sync,
    ) -> Outcome<'m, M> {
        if forks == 0 {
            return self.node(level, side(0, 0)?, side(1, 0)?);
        }
        let (high, low) = self.manager.workers().join(|| side(0, forks - 1), || side(1, forks - 1));
        self.node(level, high?, low?)
    }

    pub fn and(&self, f: Edge<M>, g: Edge<M>, forks: u32) -> Outcome<'m, M> {
        // A constant is the least node.
        let (f, g) = if f.node_id() < g.node_id() { (f, g) } else { (g, f) };
        let ((f_level, fs), (g_level, gs)) = (self.top(f), self.top(g));
        if f_level == LevelNo::MAX || f == g {
            return Ok(self.own(if f.tag() == EdgeTag::None { g } else { f }));
        } else if f == not(g) {
            return Ok(self.constant(false));
        }
        let level = f_level.min(g_level);
        let (fs, gs) = (
            if f_level == level { fs } else { [f; 2] },
            if g_level == level { gs } else { [g; 2] },
        );
        self.cached(BCDDOp::And, &[f, g], || {
            self.fork(level, forks, |side, forks| self.and(fs[side], gs[side], forks))
        })
    }

    pub fn constant(&self, value: bool) -> EdgeDropGuard<'m, M> {
        let edge = self.manager.get_terminal(BCDDTerminal).expect("the terminal is static");
        self.negated_if(EdgeDropGuard::new(self.manager, edge), !value)
    }

    /// The relational product: `f and g`, for some values of the variables of `cube`.
    pub fn and_exists<'e>(
        &'e self,
        f: Edge<M>,
        g: Edge<M>,
        mut cube: Edge<'e, M>,
        forks: u32,
    ) -> Outcome<'m, M> {
        let (f, g) = if f.node_id() < g.node_id() { (f, g) } else { (g, f) };
        let ((f_level, fs), (g_level, gs)) = (self.top(f), self.top(g));
        if f == not(g) || f_level == LevelNo::MAX && f.tag() == EdgeTag::Complemented {
            return Ok(self.constant(false));
        }
        let level = f_level.min(g_level);
        let (mut cube_level, [mut rest, _]) = self.top(cube);
        while cube_level < level {
            cube = rest;
            (cube_level, [rest, _]) = self.top(cube);
        }
        if cube_level == LevelNo::MAX {
            return self.and(f, g, forks);
        }
        let (fs, gs) = (
            if f_level == level { fs } else { [f; 2] },
            if g_level == level { gs } else { [g; 2] },
        );
        self.cached(BCDDOp::ExistAnd, &[f, g, cube], || {
            if cube_level != level {
                return self.fork(level, forks, |side, forks| {
                    self.and_exists(fs[side], gs[side], cube, forks)
                });
            }
            let low = self.and_exists(fs[1], gs[1], rest, forks)?;
            if low.borrowed() == self.constant(true).borrowed()
                || [fs[0], gs[0]].contains(&low.borrowed())
            {
                return Ok(low);
            }
            let high = self.and_exists(fs[0], gs[0], rest, forks)?;
            Ok(self.negated_if(self.and(not(high.borrowed()), not(low.borrowed()), forks)?, true))
        })
    }

    /// Moves each variable one level down, or else up.
    pub fn shift(&self, f: Edge<M>, down: bool, forks: u32) -> Outcome<'m, M> {
        let plain = f.with_tag(EdgeTag::None);
        let (level, sides) = self.top(plain);
        if level == LevelNo::MAX {
            return Ok(self.own(f));
        }
        let level = if down { level + 1 } else { level - 1 };
        let moved = || self.fork(level, forks, |side, forks| self.shift(sides[side], down, forks));
        Ok(self.negated_if(self.cached(SHIFT[usize::from(down)], &[plain], moved)?, f != plain))
    }

    /// `high` if `variable` is true, and else `low`. Neither depends on it.
    pub fn branch(&self, variable: Edge<M>, high: Edge<M>, low: Edge<M>) -> Outcome<'m, M> {
        let ((own_level, _), (high_level, highs), (low_level, lows)) =
            (self.top(variable), self.top(high), self.top(low));
        let level = high_level.min(low_level);
        if own_level < level {
            self.step()?;
            return self.node(own_level, self.own(high), self.own(low));
        }
        let (highs, lows) = (
            if high_level == level { highs } else { [high; 2] },
            if low_level == level { lows } else { [low; 2] },
        );
        self.cached(BRANCH, &[variable, high, low], || {
            self.fork(level, 0, |side, _| self.branch(variable, highs[side], lows[side]))
        })
    }
}
