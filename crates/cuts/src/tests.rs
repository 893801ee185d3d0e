//! Counts against enumeration on small orders, and against formulas on large ones.

use std::collections::HashSet;

use everyrun_events::EventId;
use fastrand::Rng;

use super::*;

/// An order whose edges follow a random interleaving, each from at most `reach` events back.
fn random(rng: &mut Rng, chains: usize, events: usize, edges: usize, reach: usize) -> Order {
    let owners: Vec<_> = (0..events).map(|_| rng.usize(..chains)).collect();
    let mut by_chain: Vec<_> = (0..events).collect();
    by_chain.sort_by_key(|&it| owners[it]);
    let mut ids = vec![0; events];
    (0..).zip(by_chain).for_each(|(id, time)| ids[time] = id);
    let edge = |_| {
        let effect = rng.usize(1..events);
        (ids[effect - rng.usize(1..=reach.min(effect))], ids[effect])
    };
    let edges: Vec<_> = (0..edges).map(edge).collect();
    let length = |chain| owners.iter().filter(|&&it| it == chain).count() as u32;
    Order::new((0..chains).map(length), &edges).unwrap()
}

/// Lists the cuts, level by level, each as the next event of every chain.
fn enumerate(order: &Order) -> BigUint {
    let chains = 0..order.chain_count();
    let empty: Vec<_> = chains.clone().map(|it| order.chain(it).start).collect();
    let (mut level, mut total) = (HashSet::from([empty]), 0);
    while !level.is_empty() {
        total += level.len();
        let mut next = HashSet::new();
        for cut in &level {
            let has = |&event: &EventId| event < cut[order.chain_of(event)];
            for chain in chains.clone() {
                if cut[chain] < order.chain(chain).end && order.causes(cut[chain]).iter().all(has) {
                    let mut cut = cut.clone();
                    cut[chain] += 1;
                    next.insert(cut);
                }
            }
        }
        level = next;
    }
    total.into()
}

/// The count by one schedule alone. The graphs get `memory`, which decides if they have clocks.
fn swept(order: &Order, schedule: schedule::Schedule, memory: u64) -> (BigUint, bool) {
    let (budget, for_graphs) = (Budget::default(), Budget::new(memory));
    let (mut total, mut has_clocks) = (BigUint::from(1u8), true);
    for graph in Parts::new(order, &budget).unwrap().graphs(&for_graphs) {
        let graph = graph.unwrap();
        let mut sweep = Sweep::new(&graph, schedule, &budget).unwrap();
        total *= std::iter::repeat_with(|| sweep.step().unwrap()).flatten().next().unwrap();
        has_clocks &= graph.has_clocks();
    }
    (total, has_clocks)
}

fn counted(lengths: impl IntoIterator<Item = u32>, edges: &[(EventId, EventId)]) -> BigUint {
    count(&Order::new(lengths, edges).unwrap(), &Budget::default()).unwrap()
}

#[test]
fn every_schedule_agrees_with_enumeration() {
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let (chains, events) = (rng.usize(1..8), rng.usize(2..24));
        let (edges, reach) = (rng.usize(..2 * events), rng.usize(1..events));
        let order = random(rng, chains, events, edges, reach);
        let expected = enumerate(&order);
        assert_eq!(count(&order, &Budget::default()).unwrap(), expected, "seed {seed}");
        for schedule in SCHEDULES {
            assert_eq!(swept(&order, schedule, 1 << 20).0, expected, "seed {seed}");
        }
    }
}

#[test]
fn counts_without_clocks_where_they_do_not_fit() {
    for seed in 0..20 {
        let order = random(&mut Rng::with_seed(seed), 16, 80, 200, 6);
        let expected = enumerate(&order);
        for schedule in SCHEDULES {
            assert_eq!(swept(&order, schedule, 6000), (expected.clone(), false), "seed {seed}");
        }
    }
}

#[test]
fn counts_a_long_chatty_run() {
    let order = random(&mut Rng::with_seed(1), 3, 20_000, 15_000, 8);
    assert_eq!(count(&order, &Budget::default()).unwrap(), enumerate(&order));
}

#[test]
fn no_events_make_one_cut() {
    assert_eq!(counted([], &[]), 1u8.into());
    assert_eq!(counted([0, 0], &[]), 1u8.into());
    assert_eq!(count(&Order::default(), &Budget::default()), Ok(1u8.into()));
}

#[test]
fn independent_chains_multiply() {
    assert_eq!(counted([2; 5000], &[]), BigUint::from(3u8).pow(5000));
}

#[test]
fn counts_a_wide_fork_and_join() {
    let children = 1..=1000;
    let edges: Vec<_> = children.flat_map(|it| [(0, 2 * it), (2 * it + 1, 1)]).collect();
    assert_eq!(counted([2; 1001], &edges), BigUint::from(3u8).pow(1000) + 2u8);
}

#[test]
fn counts_a_tree_of_calls() {
    let calls = |it: u32| [(2 * ((it - 1) / 2), 2 * it), (2 * it + 1, 2 * ((it - 1) / 2) + 1)];
    let edges: Vec<_> = (1..1023).flat_map(calls).collect();
    let expected = (1..10).fold(BigUint::from(3u8), |child, _| child.pow(2) + 2u8);
    assert_eq!(counted([2; 1023], &edges), expected);
}

#[test]
fn counts_a_pipeline_that_never_answers() {
    // A cut is any three positions that do not rise from stage to stage.
    let n = 20_000;
    let edges: Vec<_> = (0..2 * n).map(|it| (it, it + n)).collect();
    let expected = BigUint::from(n + 1) * (n + 2) * (n + 3) / 6u8;
    assert_eq!(counted([n; 3], &edges), expected);
}

#[test]
fn a_hopeless_count_ends_with_the_budget() {
    let order = random(&mut Rng::with_seed(1), 200, 4000, 3000, 400);
    let budget = Budget::new(8 << 20);
    assert_eq!(count(&order, &budget), Err(Cause::Memory));
    assert_eq!(budget.lease().extend(8 << 20), Ok(()));
    budget.stop(Cause::Time);
    assert_eq!(count(&order, &budget), Err(Cause::Time));
}
