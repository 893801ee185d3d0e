//! Who owns a state.

use everyrun_core::{Budget, Model, StateList, Successors};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::store::hash;
use crate::team::{Rank, Team};

/// Keys fall into so many buckets, and each bucket has one owner.
const BUCKETS: usize = 1 << 14;
/// Of the random walks that sample the model.
const SAMPLE_STEPS: usize = 60_000;
const SAMPLE_WORDS: usize = 1 << 20;
/// With so many equally likely keys for each owner, shares differ by about a tenth.
const KEYS_PER_OWNER: f64 = 24.0;

/// What decides who owns a state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Partitioning {
    /// All of it. Shares are even, and nearly every step leads to another owner.
    #[default]
    Hash,
    /// The parts that few steps change, such as the local states of a few processes (Lerda and
    /// Sisto, 1999). Most steps then stay with their owner.
    Process,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Partition {
    /// By bucket: its owner.
    Whole(Vec<Rank>),
    /// With the indices of the bytes that make the key.
    Bytes(Vec<Rank>, Vec<usize>),
    /// The second word of a state is its owner.
    Addressed,
}

#[inline(always)]
fn byte(state: &[u64], index: usize) -> u8 {
    state.get(index / 8).map_or(0, |word| (word >> (index % 8 * 8)) as u8)
}

/// The key of some bytes, given that of all but the last.
#[inline(always)]
fn extended(key: u64, byte: u8) -> u64 {
    (key.rotate_left(23) ^ u64::from(byte)).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// From bits that the table does not use.
#[inline(always)]
fn bucket(hash: u64) -> usize {
    (hash >> 8) as usize % BUCKETS
}

impl Partition {
    pub fn by_hash(team: &Team) -> Self {
        Self::Whole(if team.is_alone() { Vec::new() } else { deal(team, &[1; BUCKETS]) })
    }

    /// Samples the model, and takes bytes for the key until the shares can be even: each time the one
    /// that tells most about a state for the steps that it sends abroad.
    pub fn by_process<M: Model>(model: &M, team: &Team, budget: &Budget) -> Self {
        let Sample { states, steps } = Sample::take(model, budget);
        let states: Vec<_> = states.iter().collect();
        let longest = states.iter().map(|it| 8 * it.len()).max().unwrap_or(0);
        let mut candidates: Vec<_> = (0..longest)
            .filter(|&at| states.iter().any(|it| byte(it, at) != byte(states[0], at)))
            .collect();
        let (mut chosen, mut keys, mut homely) =
            (Vec::new(), vec![0; states.len()], steps.iter().collect::<Vec<_>>());
        let mut spread = 1.0;
        while spread < KEYS_PER_OWNER * team.owners().count() as f64 {
            let mut changes = vec![1.0; longest];
            homely
                .iter()
                .flat_map(|it| it.iter())
                .for_each(|&at| changes.get_mut(at).into_iter().for_each(|it| *it += 1.0));
            let with = |at| {
                keys.iter().zip(&states).map(move |(&key, state)| extended(key, byte(state, at)))
            };
            let judged = candidates.iter().map(|&at| (at, effective_count(with(at))));
            let worth = |&(at, wider): &(usize, f64)| {
                (wider / spread).ln() / (changes[at] + steps.len() as f64 / 500.0)
            };
            let Some((at, wider)) = judged
                .filter(|it| it.1 > 1.02 * spread)
                .max_by(|a, b| worth(a).total_cmp(&worth(b)))
            else {
                return Self::by_hash(team);
            };
            (keys, spread) = (with(at).collect(), wider);
            homely.retain(|it| !it.contains(&at));
            candidates.retain(|&it| it != at);
            chosen.push(at);
        }
        // A bucket that the sample missed may still be used.
        let mut loads = vec![1; BUCKETS];
        keys.into_iter().for_each(|key| loads[bucket(hash(&[key]))] += 16);
        Self::Bytes(deal(team, &loads), chosen)
    }

    /// `whole` is the hash of `state`.
    #[inline(always)]
    pub fn owner(&self, state: &[u64], whole: u64) -> Rank {
        match self {
            Self::Whole(owners) => owners.get(bucket(whole)).copied().unwrap_or(0),
            Self::Bytes(owners, bytes) => {
                let key = bytes.iter().fold(0, |key, &at| extended(key, byte(state, at)));
                owners[bucket(hash(&[key]))]
            }
            Self::Addressed => state[1] as Rank,
        }
    }
}

/// Gives each bucket, the heaviest first, to whoever is then least full (Graham, 1969).
fn deal(team: &Team, loads: &[u64]) -> Vec<Rank> {
    let mut buckets: Vec<_> = (0..BUCKETS).collect();
    buckets.sort_by_key(|&it| std::cmp::Reverse(loads[it]));
    let (mut owners, mut totals, ranks) =
        (vec![0; BUCKETS], vec![0; team.size()], Vec::from_iter(team.owners()));
    for bucket in buckets {
        let fullness =
            |&rank: &usize| (totals[rank] + loads[bucket]) as f64 / team.weights()[rank] as f64;
        let rank =
            ranks.iter().copied().min_by(|a, b| fullness(a).total_cmp(&fullness(b))).unwrap_or(0);
        totals[rank] += loads[bucket];
        owners[bucket] = rank as Rank;
    }
    owners
}

/// How many equally likely keys would collide as often as these do.
fn effective_count(keys: impl Iterator<Item = u64>) -> f64 {
    let mut counts = FxHashMap::<u64, f64>::default();
    keys.for_each(|key| *counts.entry(key).or_default() += 1.0);
    counts.values().sum::<f64>().powi(2) / counts.values().map(|it| it * it).sum::<f64>()
}

/// Distinct states, and for a step from each the bytes that it changes.
struct Sample {
    states: StateList,
    steps: Vec<Vec<usize>>,
}

impl Sample {
    fn take<M: Model>(model: &M, budget: &Budget) -> Self {
        let (mut scratch, mut out, mut random) =
            (model.scratch(budget), Successors::default(), fastrand::Rng::with_seed(1));
        let (mut sample, mut seen) =
            (Self { states: StateList::default(), steps: Vec::new() }, FxHashSet::default());
        let (mut state, mut left) = (Vec::new(), 0);
        for _ in 0..4 * SAMPLE_STEPS {
            if sample.steps.len() == SAMPLE_STEPS
                || sample.states.end() > SAMPLE_WORDS
                || budget.check().is_err()
            {
                break;
            }
            out.clear();
            match left {
                0 => model.initial(&mut scratch, &mut out),
                _ => model.expand(&state, &mut scratch, &mut out),
            }
            let Some(next) = random.choice(out.states.iter().collect::<Vec<_>>()) else {
                left = 0;
                continue;
            };
            if left > 0 && seen.insert(hash(&state)) {
                sample.states.push(&state);
                sample.steps.push(
                    (0..8 * state.len().max(next.len()))
                        .filter(|&at| byte(&state, at) != byte(next, at))
                        .collect(),
                );
            }
            // Walks of many lengths, since one long one may settle in a corner.
            left = if left == 0 { 100 << random.u32(..6) } else { left - 1 };
            next.clone_into(&mut state);
        }
        sample
    }
}
