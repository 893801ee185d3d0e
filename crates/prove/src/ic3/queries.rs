//! What IC3 asks its solvers.

use everyrun_circuit::Lit;
use everyrun_core::Cause;

use super::Ic3;
use super::frames::Cube;
use crate::race::Problem;

/// Whether a solver must be told what a query is about, or has been since it was last used otherwise.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Focus {
    Anew,
    Keep,
}

impl Problem {
    /// What says that the literal of a latch holds in the next frame.
    #[inline]
    fn next(&self, lit: Lit) -> Lit {
        self.latch(lit.node()).expect("a cube is of latches").next ^ lit.is_negated()
    }

    #[inline]
    fn contradicts_reset(&self, lit: Lit) -> bool {
        self.latch(lit.node()).is_some_and(|it| it.reset == Some(lit.is_negated()))
    }

    pub(super) fn meets_reset(&self, cube: &[Lit]) -> bool {
        !cube.iter().any(|&lit| self.contradicts_reset(lit))
    }
}

impl Ic3<'_> {
    pub(super) fn sort_by_activity(&self, lits: &mut [Lit]) {
        lits.sort_by(|a, b| self.activities[b.node()].total_cmp(&self.activities[a.node()]));
    }

    pub(super) fn focus(&mut self, level: usize, cube: &[Lit]) {
        let problem = self.problem;
        let roots = cube.iter().copied().chain(cube.iter().map(|&it| problem.next(it)));
        self.frames.solver(level).focus(problem.netlist(), roots);
    }

    /// If no step leads into `cube` from the rest of the frame `from`, gives a part of it for which that is
    /// so too. Neither has an initial state. Otherwise that frame's solver has such a step.
    pub(super) fn blocked(
        &mut self,
        from: usize,
        cube: &[Lit],
        focus: Focus,
    ) -> Result<Option<Vec<Lit>>, Cause> {
        let (problem, seat, mut lits) = (self.problem, self.seat, cube.to_vec());
        self.sort_by_activity(&mut lits);
        if focus == Focus::Anew {
            self.focus(from, cube);
        }
        let solver = self.frames.solver(from);
        if solver.solve(
            lits.iter().map(|&it| problem.next(it)),
            lits.iter().map(|&it| !it),
            |_| seat.check(),
        )? {
            return Ok(None);
        }
        let guard = lits.iter().copied().find(|&it| problem.contradicts_reset(it));
        lits.retain(|&it| solver.needs(problem.next(it)));
        if problem.meets_reset(&lits) {
            lits.push(guard.expect("the cube has no initial state"));
        }
        Ok(Some(lits))
    }

    /// Whether the top frame has a bad state. If so, its solver has one.
    pub(super) fn has_bad_state(&mut self) -> Result<bool, Cause> {
        let (problem, solver) = (self.problem, self.frames.solver(self.frames.top()));
        solver.focus(problem.netlist(), [problem.bad]);
        solver.solve([problem.bad], [], |_| self.seat.check())
    }

    /// Widens the state that the solver of `level` has found to a cube. With the inputs that are also given,
    /// each of its states meets the constraints, and leads into `successor` or else is bad.
    pub(super) fn lift(
        &mut self,
        level: usize,
        successor: Option<&[Lit]>,
    ) -> Result<(Cube, Vec<Lit>), Cause> {
        let problem = self.problem;
        let mut goals = successor
            .map_or(vec![problem.bad], |cube| cube.iter().map(|&it| problem.next(it)).collect());
        goals.extend(&problem.circuit.constraints);
        self.lifter.focus(problem.netlist(), goals.iter().copied());
        let model = self.frames.solver(level).model().filter(|&it| self.lifter.covers(it));
        let (mut state, inputs): (Vec<_>, _) =
            model.partition(|it| problem.latch(it.node()).is_some());
        self.sort_by_activity(&mut state);
        // Literals that are assumed late are the first to go, so each order gets its turn.
        for _ in 0..2 {
            let all = inputs.iter().chain(&state).copied();
            let escapes =
                self.lifter.solve(all, goals.iter().map(|&it| !it), |_| self.seat.check())?;
            assert!(!escapes, "a state and its inputs fix the next state");
            state.retain(|&it| self.lifter.needs(it));
            state.reverse();
        }
        Ok((Cube::new(state), inputs))
    }
}
