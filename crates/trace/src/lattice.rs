//! The lattice of a projection's cuts, as a model for the explicit engine.

use everyrun_core::{Budget, Cause, Fault, Model, Stats, Successors};
use everyrun_events::{EventId, Order};
use everyrun_explicit::{Means, Plan, Scope};
use everyrun_logic::{Error, Formula, Kind};

use crate::condition::Condition;
use crate::detect::{Answer, Evidence};
use crate::projection::{Projection, visible};

struct Lattice<'a> {
    projection: &'a Projection,
    atoms: Vec<Condition>,
}

impl Lattice<'_> {
    /// A state is its length and then its cut, in 32-bit halves.
    fn cut<'s>(&self, state: &'s [u64]) -> &'s [u32] {
        &bytemuck::cast_slice(state)[1..=self.projection.chains.len()]
    }
}

impl Model for Lattice<'_> {
    type Scratch = ();

    fn scratch(&self, _: &Budget) {}

    fn initial(&self, (): &mut (), out: &mut Successors) {
        let mut state = vec![0; self.projection.chains.len() / 2 + 1];
        state[0] = state.len() as u64;
        out.states.push(&state);
    }

    fn expand(&self, state: &[u64], (): &mut (), out: &mut Successors) {
        let cut = self.cut(state);
        for (chain, &done) in cut.iter().enumerate() {
            // The event's own entry is the only one that may be ahead.
            let is_enabled = |clock: &[u32]| {
                clock.iter().zip(cut).filter(|(needed, done)| needed > done).count() == 1
            };
            if self.projection.clock(chain, done).is_some_and(is_enabled) {
                let start = out.states.end();
                out.states.push(state);
                bytemuck::cast_slice_mut::<_, u32>(&mut out.states.words_mut()[start..])
                    [1 + chain] += 1;
            }
        }
    }

    fn letter(&self, state: &[u64], (): &mut ()) -> Result<u64, Fault> {
        Ok(letter(&self.atoms, self.cut(state)))
    }
}

pub fn letter(atoms: &[Condition], cut: &[u32]) -> u64 {
    atoms.iter().rev().fold(0, |letter, atom| letter << 1 | u64::from(atom.holds(cut)))
}

/// The formula over the numbers of its distinct conditions, and those.
pub fn numbered(formula: &Formula<Condition>) -> Result<(Formula<usize>, Vec<Condition>), Error> {
    let mut atoms = Vec::new();
    let numbered = formula.rewrite(&mut |part| {
        let Kind::Atom(condition) = &part.kind else { return Ok(None) };
        let index = atoms.iter().position(|known| known == condition).unwrap_or(atoms.len());
        if index == 64 {
            return Err(Error::new(&formula.span, "this formula has over 64 different conditions")
                .with_help("put `forall` outermost, or split it"));
        }
        atoms.extend((index == atoms.len()).then(|| condition.clone()));
        Ok(Some(Kind::Atom(index)))
    })?;
    Ok((numbered, atoms))
}

/// The events that matter to a formula: all of them if it can count steps, or if not to `reduce`.
pub fn kept(order: &Order, formula: &Formula<Condition>, reduce: bool) -> Vec<EventId> {
    if !reduce || formula.counts_steps() {
        return (0..order.len() as EventId).collect();
    }
    visible(order, formula.atoms())
}

pub fn check(
    order: &Order,
    formula: &Formula<Condition>,
    reduce: bool,
    budget: &Budget,
    stats: &mut Stats,
) -> Result<Result<Answer, Cause>, Error> {
    let (numbered, atoms) = numbered(formula)?;
    let (plan, events) = (Plan::new(&numbered, false)?, kept(order, formula, reduce));
    Ok(Projection::new(order, &events, |chain| chain, budget).and_then(|projection| {
        let lattice = Lattice {
            atoms: atoms.iter().map(|it| projection.relocate(order, it)).collect(),
            projection: &projection,
        };
        let judgement = plan.check(&lattice, Scope::default(), Means::exact(budget));
        *stats = *stats + judgement.stats;
        let evidence = judgement.finding.map(|finding| {
            let cuts: Vec<_> = finding.path.states.iter().map(|state| lattice.cut(state)).collect();
            let event = |pair: &[&[u32]]| {
                (0..pair[0].len())
                    .find(|&it| pair[0][it] != pair[1][it])
                    .map(|it| projection.chains[it].1[pair[0][it] as usize])
            };
            Evidence::Path {
                goals: cuts.windows(2).filter_map(event).collect(),
                is_whole: !finding.path.cycle.is_empty(),
            }
        });
        let method = if events.len() < order.len() {
            "a search of the projected lattice"
        } else {
            "a search of the whole lattice"
        };
        Ok(Answer { holds: judgement.holds?, method, evidence })
    }))
}
