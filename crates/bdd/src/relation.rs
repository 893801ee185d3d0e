//! A partitioned transition relation with early quantification (Burch, Clarke and Long, 1991; Ranjan and
//! others, 1995).

use std::cell::OnceCell;

use everyrun_circuit::Lit;

use crate::diagram::{Bdd, Diagrams, Result, Variable};
use crate::encoding::Encoding;

/// In a trial, and after it. Each cluster is a pass over the set, so large sets want large clusters.
const CLUSTER_NODES: [usize; 2] = [1000, 20_000];
/// What it costs to bring a variable into a product, where ending one is worth 1.
const NEW_VARIABLE: f32 = 0.5;

#[derive(Clone)]
struct Part {
    function: Bdd,
    support: Vec<Variable>,
}

/// Each function to conjoin in turn, with the variables that no later one has.
struct Schedule(Vec<(Bdd, Bdd)>);

pub struct Relation {
    clusters: Vec<Part>,
    forward: Schedule,
    backward: OnceCell<Result<Schedule>>,
}

impl Part {
    fn new(diagrams: &Diagrams, function: Bdd) -> Self {
        Self { support: diagrams.export([&function]).support(), function }
    }
}

impl Relation {
    pub fn new(encoding: &Encoding) -> Result<Self> {
        let (circuit, diagrams) = (encoding.circuit, &encoding.diagrams);
        // Every set has met the constraints on states already.
        let on_inputs = circuit.constraints.iter().filter(|&&it| circuit.depends_on_inputs([it]));
        let mut functions =
            encoding.conjuncts(&circuit.aig, on_inputs.chain(&circuit.transition).copied())?;
        let nexts: Vec<_> = circuit.latches.iter().map(|it| it.next).collect();
        for (latch, next) in circuit.latches.iter().zip(encoding.functions(&circuit.aig, &nexts)?) {
            functions
                .push(diagrams.iff(diagrams.variable(encoding.variable(latch.lit) + 1), &next)?);
        }
        functions.retain(|it| *it != diagrams.yes);
        let parts = functions.into_iter().map(|it| Part::new(diagrams, it)).collect();
        let is_current = |it| encoding.latch(it).is_some();
        let clusters =
            cluster(encoding, sort(encoding, parts, |it| !encoding.is_next(it), is_current))?;
        let forward =
            Schedule::new(encoding, clusters.clone(), |it| !encoding.is_next(it), is_current)?;
        Ok(Self { clusters, forward, backward: OnceCell::new() })
    }

    /// It may have states that break the constraints.
    pub fn image(&self, encoding: &Encoding, states: &Bdd) -> Result<Bdd> {
        encoding.diagrams.shift(&self.forward.product(&encoding.diagrams, states.clone())?, false)
    }

    pub fn preimage(&self, encoding: &Encoding, states: &Bdd) -> Result<Bdd> {
        let schedule = || {
            Schedule::new(
                encoding,
                self.clusters.clone(),
                |it| encoding.latch(it).is_none(),
                |it| encoding.is_next(it),
            )
        };
        let schedule = self.backward.get_or_init(schedule).as_ref().map_err(|it| *it)?;
        schedule.product(&encoding.diagrams, encoding.diagrams.shift(states, true)?)
    }
}

/// The states in which some inputs meet all of `conditions`.
pub fn states_where(encoding: &Encoding, conditions: impl IntoIterator<Item = Lit>) -> Result<Bdd> {
    let diagrams = &encoding.diagrams;
    let parts = encoding
        .conjuncts(&encoding.circuit.aig, conditions)?
        .into_iter()
        .map(|it| Part::new(diagrams, it));
    Schedule::new(encoding, parts.collect(), |it| encoding.latch(it).is_none(), |_| false)?
        .product(diagrams, diagrams.yes.clone())
}

impl Schedule {
    /// The product will start with the variables that are `given`, and lose those that it `hides`.
    fn new(
        encoding: &Encoding,
        parts: Vec<Part>,
        hides: impl Fn(Variable) -> bool,
        is_given: impl Fn(Variable) -> bool,
    ) -> Result<Self> {
        let (diagrams, parts) = (&encoding.diagrams, sort(encoding, parts, &hides, &is_given));
        let mut lasts: Vec<_> = encoding.variables().map(|it| is_given(it).then_some(0)).collect();
        for (index, part) in parts.iter().enumerate() {
            part.support.iter().for_each(|&it| lasts[it as usize] = Some(index + 1));
        }
        let mut dying = vec![Vec::new(); parts.len() + 1];
        for variable in encoding.variables().filter(|&it| hides(it)) {
            lasts[variable as usize].inspect(|&last| dying[last].push((variable, true)));
        }
        let functions =
            [diagrams.yes.clone()].into_iter().chain(parts.into_iter().map(|it| it.function));
        functions
            .zip(dying)
            .map(|(function, dying)| Ok((function, diagrams.cube(dying)?)))
            .collect::<Result<_>>()
            .map(Self)
    }

    fn product(&self, diagrams: &Diagrams, start: Bdd) -> Result<Bdd> {
        self.0.iter().try_fold(start, |product, (function, cube)| {
            diagrams.and_exists(&product, function, cube)
        })
    }
}

/// Greedily takes the part that does most to end hidden variables, and brings in fewest new ones.
fn sort(
    encoding: &Encoding,
    mut parts: Vec<Part>,
    hides: impl Fn(Variable) -> bool,
    is_given: impl Fn(Variable) -> bool,
) -> Vec<Part> {
    let mut uses = vec![0.0_f32; encoding.variables().len()];
    parts.iter().flat_map(|it| &it.support).for_each(|&it| uses[it as usize] += 1.0);
    let (mut is_live, mut sorted) =
        (encoding.variables().map(is_given).collect::<Vec<_>>(), Vec::new());
    loop {
        let worth = |&it: &Variable| {
            f32::from(hides(it)) / uses[it as usize]
                - NEW_VARIABLE * f32::from(!is_live[it as usize])
        };
        let worths = parts.iter().map(|part| part.support.iter().map(worth).sum::<f32>());
        let Some((best, _)) = worths.enumerate().rev().max_by(|a, b| a.1.total_cmp(&b.1)) else {
            return sorted;
        };
        for &variable in &sorted.push_mut(parts.remove(best)).support {
            (uses[variable as usize], is_live[variable as usize]) =
                (uses[variable as usize] - 1.0, true);
        }
    }
}

/// Joins neighbours while they stay small, and hides each input that only one cluster has.
fn cluster(encoding: &Encoding, parts: Vec<Part>) -> Result<Vec<Part>> {
    let diagrams = &encoding.diagrams;
    let most = CLUSTER_NODES[usize::from(!diagrams.is_trial)];
    let mut spans = vec![(usize::MAX, 0); encoding.variables().len()];
    for (index, part) in parts.iter().enumerate() {
        part.support
            .iter()
            .for_each(|&it| spans[it as usize] = (spans[it as usize].0.min(index), index));
    }
    let (mut clusters, mut start) = (Vec::<Bdd>::new(), 0);
    for (index, Part { function, support }) in parts.into_iter().enumerate() {
        let hiding = |from: usize, other: &Bdd| {
            let is_input = |it: Variable| encoding.latch(it).is_none() && !encoding.is_next(it);
            let local = support.iter().filter(|&&it| {
                is_input(it) && spans[it as usize].0 >= from && spans[it as usize].1 == index
            });
            diagrams.and_exists(other, &function, &diagrams.cube(local.map(|&it| (it, true)))?)
        };
        let last = clusters.last_mut().filter(|it| it.size().max(function.size()) < most);
        match last.map(|last| hiding(start, last).map(|joined| (last, joined))).transpose()? {
            Some((last, joined)) if joined.size() < most => *last = joined,
            _ => {
                start = index;
                clusters.push(hiding(start, &diagrams.yes)?);
            }
        }
    }
    Ok(clusters.into_iter().map(|it| Part::new(diagrams, it)).collect())
}
