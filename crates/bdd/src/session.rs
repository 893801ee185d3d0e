//! Answers questions about one circuit, from one search of its reachable states.

use std::time::Instant;

use everyrun_circuit::Lit;
use everyrun_core::{Budget, Cause, Journal, Stats};
use everyrun_logic::Formula;
use serde::{Deserialize, Serialize};

use crate::branching::Evaluator;
use crate::diagram::{Dag, Result};
use crate::paths::Path;
use crate::space::{Set, Space};
use crate::{Answer, Delay, Question};

/// The search gets so many times as long as saving it takes.
const SAVING_RATIO: u32 = 20;

/// A checkpoint. Each slice has the reached states and the frontier, over the indices of the job's latches.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Saved {
    depth: usize,
    /// Those in the cone of influence. A search of other ones starts afresh.
    latches: Vec<u32>,
    slices: Vec<Dag>,
}

/// Where the search reports, and how far it may go.
pub struct Watchers<'a> {
    pub budget: &'a Budget,
    pub journal: Option<&'a dyn Journal>,
    /// What the command has to start from.
    pub saved: Option<Saved>,
    /// Whether the command has a journal.
    pub is_saved: bool,
    /// By latch, its index in the job's circuit.
    pub names: Vec<u32>,
    pub bound: Option<usize>,
}

pub struct Session<'a> {
    space: &'a Space<'a>,
    watchers: Watchers<'a>,
    /// The signals that fair runs have again and again.
    fairness: Vec<Lit>,
    /// Once the search has begun, what it has reached, and the last layer of that.
    search: Option<[Set; 2]>,
    /// The number of layers that are not empty.
    pub layers: usize,
    /// The first layers, as far as paths have needed them.
    rings: Vec<Set>,
    fair: Option<(Set, Vec<Set>)>,
    next_save: Instant,
}

impl<'a> Session<'a> {
    pub fn new(space: &'a Space<'a>, fairness: Vec<Lit>, watchers: Watchers<'a>) -> Self {
        Self {
            space,
            watchers,
            fairness,
            search: None,
            layers: 0,
            rings: Vec::new(),
            fair: None,
            next_save: Instant::now(),
        }
    }

    pub fn answer(&mut self, question: &Question) -> Result<Answer> {
        let space = self.space;
        let run = |path: Option<Path>, last| {
            Ok(Answer::Run(
                path.filter(|_| space.team.rank() == 0)
                    .map(|it| space.trace(&it, last))
                    .transpose()?,
            ))
        };
        match question {
            Question::Count => {
                let reached = self.reached()?;
                Ok(Answer::Count(space.count(&reached)?, self.layers.saturating_sub(1)))
            }
            Question::Bad(bad) => run(self.path_to(&space.states_where(&[*bad])?)?, *bad),
            Question::DeadEnd => {
                let reached = self.reached()?;
                run(
                    self.path_to(&space.minus(&reached, &space.preimage(&reached, &reached)?)?)?,
                    Lit::TRUE,
                )
            }
            Question::Justice(justice) => {
                let (hull, conditions) = self.hull(justice)?;
                let mut path = self.path_to(&hull)?;
                path.iter_mut().try_for_each(|path| space.close(path, &hull, &conditions))?;
                run(path, Lit::TRUE)
            }
            Question::HasFairRun => Ok(Answer::Holds(!space.is_empty(&self.fair()?.0)?)),
            Question::Branching(formula) => {
                let (universe, conditions) = self.fair()?;
                let mut evaluator = Evaluator::new(space, &universe, &conditions);
                let failing = space.and(&space.initial()?, &evaluator.states((formula, false))?)?;
                let mut path =
                    space.pick(&failing)?.map(|it| Path { states: vec![it], loop_start: None });
                path.iter_mut()
                    .try_for_each(|path| evaluator.explain(path, (formula, false)).map(drop))?;
                run(path, Lit::TRUE)
            }
            Question::Delay { ends, is_greatest } => {
                self.delay(ends, *is_greatest).map(Answer::Delay)
            }
        }
    }

    /// Searches on until `goal` is reached, or there is nothing new. Tells which.
    fn explore(&mut self, goal: &Set) -> Result<bool> {
        let space = self.space;
        let [mut reached, mut frontier] = self.search.clone().map_or_else(|| self.begin(), Ok)?;
        let mut unchecked = reached.clone();
        while space.is_empty(&space.and(&unchecked, goal)?)? {
            if space.is_empty(&frontier)? {
                return Ok(false);
            }
            let new = space.minus(&space.image(&frontier)?, &reached)?;
            let is_new = !space.is_empty(&new)?;
            if is_new && self.watchers.bound.is_some_and(|it| self.layers > it) {
                return Err(Cause::Bound);
            }
            (reached, unchecked, frontier) = (space.or(&reached, &new)?, new.clone(), new);
            // All agree that the layer is whole before any of them counts it.
            let is_due = self.watchers.journal.is_some_and(Journal::is_due)
                && Instant::now() >= self.next_save;
            let is_due = space.team.share(is_due)?[0];
            (self.search, self.layers) =
                (Some([reached.clone(), frontier.clone()]), self.layers + usize::from(is_new));
            self.watchers
                .budget
                .set_progress(Stats { depth: self.layers as u64, ..Stats::default() });
            if is_due {
                let begun = Instant::now();
                self.save()?;
                self.next_save = Instant::now() + begun.elapsed() * SAVING_RATIO;
            }
        }
        Ok(true)
    }

    fn begin(&mut self) -> Result<[Set; 2]> {
        let (space, team) = (self.space, &self.space.team);
        let saved = self.watchers.saved.take().filter(|it| it.latches == self.watchers.names);
        let mut search = [(); 2].map(|()| space.nothing());
        match team.first(saved.as_ref().map(|it| (it.depth, it.slices.len())))? {
            None => (search, self.layers) = ([space.initial()?, space.initial()?], 1),
            Some((layers, count)) => {
                let (mut slices, names) =
                    (saved.into_iter().flat_map(|it| it.slices), &self.watchers.names);
                // One slice at a time, so that windows can form as the states come in.
                for receiver in team.owners().cycle().take(count) {
                    let mut parcels = vec![None; team.size()];
                    parcels[receiver] = slices.next();
                    let own = team
                        .exchange(parcels)?
                        .swap_remove(0)
                        .map(|it| it.renamed(|name| names.partition_point(|&it| it < name) as u32));
                    let own = own.map_or_else(
                        || Ok(vec![space.diagrams().no.clone(); 2]),
                        |it| space.unpack(it),
                    )?;
                    for (set, more) in search.iter_mut().zip(space.gather(own)?) {
                        *set = space.or(set, &more)?;
                    }
                }
                self.layers = layers;
            }
        }
        space.team.agree(Ok(search)).map(|it| self.search.insert(it).clone())
    }

    /// Sends the search to the command. It makes no node, so it works when memory has run out.
    pub fn collect(&self) -> Result<Option<Saved>> {
        let (space, Some(search)) = (self.space, &self.search) else { return Ok(None) };
        let (mut parcels, names) = (vec![Dag::default(); space.team.size()], &self.watchers.names);
        parcels[0] =
            space.pack(&search.each_ref().map(Set::slice)).renamed(|it| names[it as usize]);
        let slices = space.team.exchange(parcels)?.split_off(space.team.owners().start);
        Ok(Some(Saved { depth: self.layers, latches: names.clone(), slices }))
    }

    pub fn save(&self) -> Result<()> {
        let saved = self.watchers.is_saved.then(|| self.collect()).transpose()?.flatten();
        if let Some((journal, saved)) = self.watchers.journal.zip(saved) {
            journal.commit(postcard::to_stdvec(&saved).expect("every list has a length"));
        }
        Ok(())
    }

    fn reached(&mut self) -> Result<Set> {
        self.explore(&self.space.nothing())?;
        Ok(self.search.as_ref().expect("the search has begun")[0].clone())
    }

    /// A shortest one from an initial state. The search keeps no layers, so those are made again.
    fn path_to(&mut self, goal: &Set) -> Result<Option<Path>> {
        let space = self.space;
        if !self.explore(goal)? {
            return Ok(None);
        }
        let mut seen = None;
        for index in 0.. {
            if index == self.rings.len() {
                let before = seen.map_or_else(
                    || self.rings.iter().try_fold(space.nothing(), |all, it| space.or(&all, it)),
                    Ok,
                )?;
                let ring = self.rings.last().map_or_else(
                    || space.initial(),
                    |last| space.minus(&space.image(last)?, &before),
                )?;
                seen = Some(space.or(&before, &ring)?);
                assert!(!space.is_empty(&ring)?, "the goal has been reached");
                self.rings.push(ring);
            }
            if let Some(last) = space.pick(&space.and(&self.rings[index], goal)?)? {
                return space.back_through(&self.rings[..index], last).map(Some);
            }
        }
        unreachable!("the loop has no end")
    }

    /// The reachable states with a fair run that has each of `justice` again and again, and all those conditions.
    fn hull(&mut self, justice: &[Lit]) -> Result<(Set, Vec<Set>)> {
        let (space, reached) = (self.space, self.reached()?);
        let conditions = justice
            .iter()
            .chain(&self.fairness)
            .map(|&it| space.filter(&reached, it))
            .collect::<Result<Vec<_>>>()?;
        let is_total = conditions.is_empty()
            && space.encoding.circuit.transition.is_empty()
            && space.encoding.circuit.constraints.is_empty();
        Ok((if is_total { reached } else { space.forever(&reached, &conditions)? }, conditions))
    }

    fn fair(&mut self) -> Result<(Set, Vec<Set>)> {
        let fair = self.fair.clone().map_or_else(|| self.hull(&[]), Ok)?;
        Ok(self.fair.insert(fair).clone())
    }

    /// The least or the greatest number of steps from one set to the first state of another (Campos and others,
    /// 1994).
    fn delay(&mut self, ends: &[Formula<Lit>; 2], is_greatest: bool) -> Result<Delay> {
        let (space, (universe, conditions)) = (self.space, self.fair()?);
        let mut evaluator = Evaluator::new(space, &universe, &conditions);
        let (start, end) =
            (evaluator.states((&ends[0], true))?, evaluator.states((&ends[1], true))?);
        if !is_greatest {
            return Ok(space
                .shortest(&start, &universe, &end)?
                .map_or(Delay::Infinite, |it| Delay::Steps(it.states.len() - 1)));
        } else if space.is_empty(&start)? || space.is_empty(&end)? {
            return Ok(Delay::Undefined);
        }
        // The states with a path of so many steps that avoids the end.
        let (mut avoiding, mut steps) = (space.minus(&universe, &end)?, 0);
        while !space.is_empty(&space.and(&avoiding, &start)?)? {
            let longer = space.preimage(&avoiding, &avoiding)?;
            if space.equal(&longer, &avoiding)? {
                return Ok(Delay::Infinite);
            }
            (avoiding, steps) = (longer, steps + 1);
        }
        Ok(Delay::Steps(steps))
    }
}
