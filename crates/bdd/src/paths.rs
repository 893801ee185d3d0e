//! Fixpoints over paths, and paths that show them.

use everyrun_circuit::{Lit, Trace};

use crate::diagram::Result;
use crate::space::{Set, Space, State};

/// States, each a successor of the one before.
#[derive(Default)]
pub struct Path {
    pub states: Vec<State>,
    /// The one that follows the last.
    pub loop_start: Option<usize>,
}

impl Path {
    pub fn last(&self) -> &State {
        self.states.last().expect("a path has a state")
    }

    /// `more` starts where this ends.
    pub fn extend(&mut self, more: Self) {
        self.states.pop();
        self.loop_start = more.loop_start.map(|it| it + self.states.len());
        self.states.extend(more.states);
    }
}

impl Space<'_> {
    /// The states from which a path through `hold` leads to `goal`.
    pub fn until(&self, hold: &Set, goal: &Set) -> Result<Set> {
        let (mut all, mut new) = (goal.clone(), goal.clone());
        while !self.is_empty(&new)? {
            new = self.minus(&self.preimage(&new, hold)?, &all)?;
            all = self.or(&all, &new)?;
        }
        Ok(all)
    }

    /// The states with an infinite path in `hold` that meets each of `fairness` again and again (Emerson and Lei,
    /// 1986). Dead ends are trimmed in between, which is cheap and saves rounds (Fisler and others, 2001).
    pub fn forever(&self, hold: &Set, fairness: &[Set]) -> Result<Set> {
        let mut all = hold.clone();
        loop {
            let mut before = self.nothing();
            while !self.equal(&all, &before)? {
                (all, before) = (self.preimage(&all, &all)?, all);
            }
            for fair in fairness {
                all = self.until(&all, &self.and(&all, fair)?)?;
            }
            if self.equal(&all, &before)? {
                return Ok(all);
            }
        }
    }

    /// A shortest path from one of `from` to one of `goal`, through `hold`.
    pub fn shortest(&self, from: &Set, hold: &Set, goal: &Set) -> Result<Option<Path>> {
        let (mut rings, mut new, mut seen) = (Vec::new(), from.clone(), from.clone());
        let last = loop {
            if let Some(last) = self.pick(&self.and(&new, goal)?)? {
                break last;
            }
            let ring = rings.push_mut(self.and(&new, hold)?);
            if self.is_empty(ring)? {
                return Ok(None);
            }
            new = self.minus(&self.image(ring)?, &seen)?;
            seen = self.or(&seen, &new)?;
        };
        self.back_through(&rings, last).map(Some)
    }

    /// A path to `last` with a state of each ring, all of whose states have predecessors in the ring before.
    pub fn back_through(&self, rings: &[Set], last: State) -> Result<Path> {
        let mut path = Path { states: vec![last], loop_start: None };
        for ring in rings.iter().rev() {
            let before = self.preimage(&self.single(path.last())?, ring)?;
            path.states.push(self.pick(&before)?.expect("it was reached from this ring"));
        }
        path.states.reverse();
        Ok(path)
    }

    /// Lengthens `path` by a step into `goal`.
    pub fn step_into(&self, path: &mut Path, goal: &Set) -> Result<()> {
        let next = self.and(&self.image(&self.single(path.last())?)?, goal)?;
        path.states.push(self.pick(&next)?.expect("the fixpoint has a step"));
        Ok(())
    }

    /// Lengthens `path` to `goal`, if that can be reached through `hold`.
    pub fn walk(&self, path: &mut Path, hold: &Set, goal: &Set) -> Result<bool> {
        let more = self.shortest(&self.single(path.last())?, hold, goal)?;
        Ok(more.map(|it| path.extend(it)).is_some())
    }

    /// Ends `path` with a fair loop in `hull`, which [`Self::forever`] gave. A round that cannot be closed has led
    /// down to another component, so the next starts there (Clarke and others, 1995).
    pub fn close(&self, path: &mut Path, hull: &Set, fairness: &[Set]) -> Result<()> {
        loop {
            let start = path.states.len() - 1;
            for fair in fairness {
                assert!(
                    self.walk(path, hull, &self.and(hull, fair)?)?,
                    "the hull leads to each condition"
                );
            }
            if path.states.len() == start + 1 {
                let next = self.image(&self.single(path.last())?)?;
                let stays = self.and(&next, &self.single(path.last())?)?;
                self.step_into(path, if self.is_empty(&stays)? { hull } else { &stays })?;
            }
            if self.walk(path, hull, &self.single(&path.states[start])?)? {
                path.states.pop();
                path.loop_start = Some(start);
                return Ok(());
            }
        }
    }

    /// The inputs that drive the circuit along `path`, with `last` true in its last frame.
    pub fn trace(&self, Path { states, loop_start }: &Path, last: Lit) -> Result<Trace> {
        let frame = |(index, state): (usize, &State)| {
            let next = states.get(index + 1).or(loop_start.map(|it| &states[it]));
            self.diagrams().pace()?;
            self.encoding.inputs(
                state,
                next.map(Vec::as_slice),
                &[if next.is_none() { last } else { Lit::TRUE }],
            )
        };
        Ok(Trace {
            start: states[0].clone(),
            inputs: states.iter().enumerate().map(frame).collect::<Result<_>>()?,
            loop_start: *loop_start,
        })
    }
}
