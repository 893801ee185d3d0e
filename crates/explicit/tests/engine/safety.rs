use std::collections::BTreeMap;

use everyrun_core::{Budget, Cause, Fault, FaultKind, Model, Stats, Successors};
use everyrun_explicit::{Extent, Goal, Means, Search, Storage};

use crate::graph::{Graph, nodes};
use crate::on_threads;

pub fn search(model: &impl Model, extent: Extent, threads: usize, budget: &Budget) -> Search {
    let goal = Goal::faults(&FaultKind::SAFETY, extent);
    on_threads(threads, || Search::run(model, &goal, Means::exact(budget)))
}

pub fn paths(safety: &Search) -> Vec<(Fault, Vec<usize>)> {
    safety.findings().map(|finding| (finding.fault.unwrap(), nodes(&finding.path.states))).collect()
}

pub fn graphs() -> impl Iterator<Item = Graph> {
    let mut random = fastrand::Rng::with_seed(5);
    [1, 2, 10, 100, 3000, 60_000]
        .repeat(4)
        .into_iter()
        .map(move |size| Graph::random(&mut random, size))
}

#[test]
fn counts_and_shortest_paths_are_those_of_a_naive_search() {
    for graph in graphs() {
        let reached =
            || graph.distances().into_iter().enumerate().filter_map(|(node, it)| Some((node, it?)));
        let stats = Stats {
            states: reached().count() as u64,
            transitions: reached().map(|(node, _)| graph.edges[node].len() as u64).sum(),
            depth: reached().map(|(_, distance)| distance as u64).max().unwrap(),
        };
        let mut nearest = BTreeMap::new();
        for (fault, distance) in
            reached().filter_map(|(node, distance)| Some((graph.faults[node]?, distance)))
        {
            nearest.entry(fault).and_modify(|it| *it = distance.min(*it)).or_insert(distance);
        }
        let safety = search(&graph, Extent::EachFault, 3, &Budget::default());
        assert_eq!((safety.stats, safety.cut), (stats, None));
        let found = paths(&safety);
        assert_eq!(
            found.iter().map(|(fault, path)| (*fault, path.len() - 1)).collect::<BTreeMap<_, _>>(),
            nearest
        );
        assert!(found.iter().all(|(fault, path)| graph.has_path(path)
            && graph.faults[path[path.len() - 1]] == Some(*fault)));

        let violating = reached().filter(|&(node, _)| graph.faults[node].is_some()).count();
        assert_eq!(
            search(&graph, Extent::EachState, 2, &Budget::default()).findings().count(),
            violating
        );
        let first = paths(&search(&graph, Extent::First, 2, &Budget::default()));
        assert_eq!(first.first().map(|(_, path)| path.len() - 1), nearest.into_values().min());
    }
}

#[test]
fn findings_do_not_depend_on_the_number_of_threads() {
    for graph in graphs() {
        for extent in [Extent::First, Extent::EachState] {
            let [one, four] =
                [1, 4].map(|threads| paths(&search(&graph, extent, threads, &Budget::default())));
            assert_eq!(one, four);
        }
    }
}

/// Eight counters without end. A fault lies where the fourth reaches `goal`.
pub struct Counters {
    pub goal: u64,
}

impl Model for Counters {
    type Scratch = ();

    fn scratch(&self, _: &Budget) {}

    fn initial(&self, (): &mut (), out: &mut Successors) {
        out.states.push(&[9, 0, 0, 0, 0, 0, 0, 0, 0]);
    }

    fn expand(&self, state: &[u64], (): &mut (), out: &mut Successors) {
        for counter in 1..state.len() {
            let start = out.states.end();
            out.states.push(state);
            out.states.words_mut()[start + counter] += 1;
        }
        out.faults.extend(
            (state[4] == self.goal).then_some(Fault { kind: FaultKind::Assertion, site: 0 }),
        );
    }
}

#[test]
fn a_probe_finds_a_deep_fault_and_does_not_call_its_path_shortest() {
    let safety = search(&Counters { goal: 500 }, Extent::First, 2, &Budget::default());
    let finding = safety.findings().next().unwrap();
    assert_eq!((safety.cut, finding.shortest), (Some(Cause::Stopped), false));
    let sums: Vec<u64> = finding.path.states.iter().map(|state| state[1..].iter().sum()).collect();
    assert!(sums.iter().zip(0..).all(|(&sum, steps)| sum == steps));
    assert_eq!(finding.path.states.iter().last().unwrap()[4], 500);
}

#[test]
fn a_search_that_is_cut_short_says_why() {
    let endless = Counters { goal: u64::MAX };
    for bytes in [0, 1 << 16, 1 << 22] {
        assert_eq!(
            search(&endless, Extent::First, 2, &Budget::new(bytes)).cut,
            Some(Cause::Memory)
        );
    }
    let budget = Budget::default();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while budget.progress().states < 10_000 {
                std::thread::yield_now();
            }
            budget.stop(Cause::Interrupt);
        });
        assert_eq!(search(&endless, Extent::EachFault, 2, &budget).cut, Some(Cause::Interrupt));
    });
}

#[test]
fn a_bitstate_search_finds_real_faults_and_proves_nothing() {
    for graph in graphs() {
        let (budget, goal) =
            (Budget::new(64 << 20), Goal::faults(&FaultKind::SAFETY, Extent::EachFault));
        let exact = search(&graph, Extent::EachFault, 1, &budget);
        let lossy = on_threads(2, || {
            Search::run(
                &graph,
                &goal,
                Means { storage: Storage::Bitstate, ..Means::exact(&budget) },
            )
        });
        assert_eq!(lossy.cut, Some(Cause::Lossy));
        assert!((exact.stats.states * 99 / 100..=exact.stats.states).contains(&lossy.stats.states));
        assert!(lossy.coverage.unwrap() > 0.99);
        assert_eq!(paths(&lossy).len(), paths(&exact).len());
        assert!(paths(&lossy).iter().all(|(fault, path)| graph.has_path(path)
            && graph.faults[path[path.len() - 1]] == Some(*fault)));
    }
}
