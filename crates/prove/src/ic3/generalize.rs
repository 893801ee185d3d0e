//! Making lemmas strong: dropping literals, and blocking what stands in the way of that (Hassan, Bradley and
//! Somenzi, 2013).

use everyrun_circuit::Lit;
use everyrun_core::Cause;

use super::Ic3;
use super::frames::Cube;
use super::queries::Focus;

const DECAY: f32 = 0.99;

/// How hard to work against counterexamples to generalization.
#[derive(Clone, Copy)]
pub struct Effort {
    /// How many of them to block, for one literal.
    pub obstacles: usize,
    /// How many cubes to try, for one of them and its predecessors.
    pub queries: usize,
}

impl Effort {
    pub const LEAST: Self = Self { obstacles: 0, queries: 0 };

    /// The more often an obligation has come back, the more its predecessors are worth (Su and others, 2025).
    pub fn for_visits(visits: f32) -> Self {
        match visits {
            ..10.0 => Self::LEAST,
            ..40.0 => Self { obstacles: visits as usize / 10 + 1, queries: 1 },
            _ => Self { obstacles: 5, queries: ((visits - 40.0).powf(0.45) * 2.0) as usize + 5 },
        }
    }
}

impl Ic3<'_> {
    /// Makes a lemma of `cube`, which is blocked at `level`. Gives the last level at which that holds.
    pub(super) fn learn(
        &mut self,
        mut level: usize,
        cube: Vec<Lit>,
        effort: Effort,
    ) -> Result<usize, Cause> {
        let mut cube = self.minimize(level, cube, effort)?;
        self.bump(&cube);
        while level < self.frames.top() {
            let Some(core) = self.blocked(level, &cube, Focus::Anew)? else { break };
            (cube, level) = (core, level + 1);
        }
        self.frames.add(level, Cube::new(cube));
        Ok(level)
    }

    fn bump(&mut self, cube: &[Lit]) {
        self.bump /= DECAY;
        if self.bump > 1e30 {
            self.activities.iter_mut().for_each(|it| *it /= self.bump);
            self.bump = 1.0;
        }
        cube.iter().for_each(|lit| self.activities[lit.node()] += self.bump);
    }

    fn minimize(
        &mut self,
        level: usize,
        mut cube: Vec<Lit>,
        effort: Effort,
    ) -> Result<Vec<Lit>, Cause> {
        self.sort_by_activity(&mut cube);
        cube.reverse();
        // A lemma that the frame before has too is likely to be pushed further (Xia and others, 2023).
        let whole = Cube::new(cube.clone());
        if let Some(parent) = self.frames.lemmas(level - 1).iter().find(|it| it.covers(&whole)) {
            cube.sort_by_key(|lit| parent.lits.contains(lit));
        }
        self.focus(level - 1, &cube);
        let mut kept = 0;
        while kept < cube.len() {
            let mut smaller = cube.clone();
            smaller.remove(kept);
            match self.down(level, smaller, &cube[..kept], effort)? {
                Some(smaller) => {
                    kept = cube[..kept].iter().filter(|it| smaller.contains(it)).count();
                    cube.retain(|it| smaller.contains(it));
                    self.focus(level - 1, &cube);
                }
                None => kept += 1,
            }
        }
        Ok(cube)
    }

    /// A part of `cube` that is blocked at `level`, unless that would take dropping one of `kept`.
    fn down(
        &mut self,
        level: usize,
        mut cube: Vec<Lit>,
        kept: &[Lit],
        effort: Effort,
    ) -> Result<Option<Vec<Lit>>, Cause> {
        let focus = if effort.obstacles > 0 { Focus::Anew } else { Focus::Keep };
        let mut obstacles = 0;
        while !self.problem.meets_reset(&cube) {
            if let Some(core) = self.blocked(level - 1, &cube, focus)? {
                return Ok(Some(core));
            }
            let solver = self.frames.solver(level - 1);
            if kept.iter().any(|&it| solver.value(it) != Some(true)) {
                break;
            }
            let mut joined: Vec<_> =
                cube.iter().copied().filter(|&it| solver.value(it) == Some(true)).collect();
            if effort.obstacles > 0 {
                let (obstacle, _) = self.lift(level - 1, Some(&cube))?;
                if obstacles < effort.obstacles
                    && self.refute(level - 1, &obstacle, &mut { effort.queries })?
                {
                    obstacles += 1;
                    continue;
                }
                joined.retain(|it| obstacle.lits.contains(it));
                if !kept.iter().all(|it| joined.contains(it)) {
                    break;
                }
            }
            (cube, obstacles) = (joined, 0);
        }
        Ok(None)
    }

    /// Tries to block `cube` at `level`, with so many `queries` for it and its predecessors.
    fn refute(&mut self, level: usize, cube: &Cube, queries: &mut usize) -> Result<bool, Cause> {
        if level == 0 || *queries == 0 || self.problem.meets_reset(&cube.lits) {
            return Ok(false);
        }
        *queries -= 1;
        loop {
            if let Some(core) = self.blocked(level - 1, &cube.lits, Focus::Anew)? {
                return self.learn(level, core, Effort::LEAST).map(|_| true);
            } else if *queries == 0 {
                return Ok(false);
            }
            let (before, _) = self.lift(level - 1, Some(&cube.lits))?;
            if !self.refute(level - 1, &before, queries)? {
                return Ok(false);
            }
        }
    }
}
