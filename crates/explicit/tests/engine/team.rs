//! A team and a checkpoint must change no answer.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, channel};

use everyrun_core::{
    Budget, Cause, Fault, FaultKind, Journal, Label, Lost, Model, Peers, Successors,
};
use everyrun_explicit::{Extent, Goal, Means, Partitioning, Plan, Scope, Search, Team};
use everyrun_promela_gen::{Logic, formula};

use crate::graph::Graph;
use crate::safety::{Counters, graphs, paths, search};
use crate::temporal::{check, check_run, parsed};
use crate::{naive, on_threads};

/// Threads stand for machines.
struct Channels {
    rank: usize,
    to: Mutex<Vec<Sender<Vec<u8>>>>,
    from: Mutex<Vec<Receiver<Vec<u8>>>>,
    /// How many more exchanges it lives for.
    life: AtomicUsize,
}

impl Peers for Channels {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.from.lock().unwrap().len()
    }

    fn exchange(&self, parcels: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Lost> {
        let (mut to, from) = (self.to.lock().unwrap(), self.from.lock().unwrap());
        if self.life.fetch_sub(1, Relaxed) == 0 {
            to.clear();
        }
        to.iter().zip(parcels).for_each(|(to, parcel)| _ = to.send(parcel));
        from.iter().map(Receiver::recv).collect::<Result<_, _>>().map_err(|_| (to.clear(), Lost).1)
    }
}

#[derive(Clone, Copy)]
struct Setup<'a> {
    workers: usize,
    partitioning: Partitioning,
    journal: Option<&'a Memory>,
    /// Of the last worker.
    life: usize,
    memory: u64,
}

impl<'a> Setup<'a> {
    fn new(seed: u64) -> Self {
        let partitioning = if seed % 5 == 4 { Partitioning::Process } else { Partitioning::Hash };
        Self {
            workers: 1 + seed as usize % 3,
            partitioning,
            journal: None,
            life: usize::MAX,
            memory: 1 << 28,
        }
    }

    /// What the leader gets. With no workers, it is alone.
    fn run<T: Send>(self, work: impl Fn(Means) -> T + Sync) -> T {
        let Self { workers, partitioning, journal, life, memory } = self;
        let mut to: Vec<Vec<_>> = (0..=workers).map(|_| Vec::new()).collect();
        let mut inboxes = || {
            to.iter_mut()
                .map(|to| Some(channel()).map(|it| (to.push(it.0), it.1).1).unwrap())
                .collect()
        };
        let from: Vec<Vec<_>> = (0..=workers).map(|_| inboxes()).collect();
        let member = |rank, to: Vec<_>, from: Vec<_>| {
            let is_last = rank == workers;
            let peers = Channels {
                rank,
                to: to.into(),
                from: from.into(),
                life: if is_last { life } else { usize::MAX }.into(),
            };
            let (team, budget) = (
                Team::form(&peers, rank as u64),
                Budget::new(if is_last { memory } else { 1 << 28 }),
            );
            let team = if workers == 0 { Team::alone() } else { &team };
            let journal =
                journal.filter(|_| rank == 0).map(|it| it.watching(&budget) as &dyn Journal);
            on_threads(1 + rank % 2, || {
                work(Means { team, partitioning, journal, ..Means::exact(&budget) })
            })
        };
        std::thread::scope(|scope| {
            let all = to
                .into_iter()
                .zip(from)
                .enumerate()
                .map(|(rank, (to, from))| scope.spawn(move || member(rank, to, from)));
            all.collect::<Vec<_>>().remove(0).join().unwrap()
        })
    }
}

/// A checkpoint that is always due, and that interrupts the search after so many levels.
#[derive(Default)]
struct Memory(Mutex<Saved>);

#[derive(Default)]
struct Saved {
    committed: Option<(Vec<u8>, Vec<Vec<u8>>)>,
    blocks: Vec<Vec<u8>>,
    read: usize,
    levels_left: u64,
    budget: Budget,
}

impl Memory {
    fn watching(&self, budget: &Budget) -> &Self {
        self.0.lock().unwrap().budget = budget.clone();
        self
    }

    /// Runs with ever other teams, each for a few levels, until one is not interrupted.
    fn in_stages<T: Send>(&self, seed: u64, work: impl Fn(Means) -> Option<T> + Sync) -> (T, u64) {
        let stage = |stage: u64| {
            self.0.lock().unwrap().levels_left = 1 + stage * stage;
            let setup = Setup {
                workers: (seed + stage) as usize % 4,
                journal: Some(self),
                ..Setup::new(stage)
            };
            Some((setup.run(&work)?, stage))
        };
        (0..).find_map(stage).unwrap()
    }
}

impl Journal for Memory {
    fn resume(&self) -> Option<Vec<u8>> {
        let saved = &mut *self.0.lock().unwrap();
        let (summary, blocks) = saved.committed.clone()?;
        (saved.blocks, saved.read) = (blocks, 0);
        Some(summary)
    }

    fn read(&self) -> Option<Vec<u8>> {
        let saved = &mut *self.0.lock().unwrap();
        saved.read += 1;
        saved.blocks.get(saved.read - 1).cloned()
    }

    fn is_due(&self) -> bool {
        let saved = &mut *self.0.lock().unwrap();
        match saved.levels_left.checked_sub(1) {
            Some(left) => saved.levels_left = left,
            None => saved.budget.stop(Cause::Interrupt),
        }
        saved.levels_left % 3 == 1
    }

    fn start_afresh(&self) {
        self.0.lock().unwrap().blocks.clear();
    }

    fn append(&self, block: Vec<u8>) {
        self.0.lock().unwrap().blocks.push(block);
    }

    fn commit(&self, summary: Vec<u8>) {
        let saved = &mut *self.0.lock().unwrap();
        saved.committed = Some((summary, saved.blocks.clone()));
    }
}

#[test]
fn counts_and_paths_are_those_of_one_machine() {
    let mut resumed = 0;
    for (graph, seed) in graphs().zip(0..) {
        let extent = if graph.edges.len() < 1000 { Extent::EachState } else { Extent::EachFault };
        let goal = Goal::faults(&FaultKind::SAFETY, extent);
        let alone = search(&graph, extent, 1, &Budget::default());
        let together = Setup::new(seed).run(|means| Search::run(&graph, &goal, means));
        assert_eq!(together.shares.iter().map(|it| it.states).sum::<u64>(), alone.stats.states);
        let (in_stages, stages) = Memory::default().in_stages(seed, |means| {
            Some(Search::run(&graph, &goal, means)).filter(|it| it.cut.is_none())
        });
        for other in [together, in_stages] {
            assert_eq!((other.stats, other.cut, paths(&other)), (alone.stats, None, paths(&alone)));
        }
        resumed += stages;
    }
    assert!(resumed > 20);
}

#[test]
fn verdicts_are_those_of_the_definitions() {
    let atoms = ["p0", "p1", "p2"].map(str::to_owned);
    for seed in 0..everyrun_promela_gen::cases(400) {
        let mut random = fastrand::Rng::with_seed(seed);
        let logic = Logic::ALL[random.usize(..Logic::ALL.len())];
        let (size, fair) = (
            if seed % 50 == 0 { 5000 } else { random.usize(1..20) },
            logic != Logic::Mu && random.bool(),
        );
        let graph =
            Graph { labelled: fair, faults: vec![None; size], ..Graph::random(&mut random, size) };
        let text = formula(seed, logic, &atoms);
        let (formula, holds) = (parsed(&text), |it| naive::evaluate(&graph, it, &[])[0]);
        let plan = Plan::new(&formula, fair).unwrap();
        let judge = |means: Means| plan.check(&graph, Scope::default(), means);
        let judgement = match seed % 4 {
            0 => {
                Memory::default()
                    .in_stages(seed / 4, |means| Some(judge(means)).filter(|it| it.holds.is_ok()))
                    .0
            }
            _ => Setup::new(seed).run(judge),
        };
        let alone = check(&graph, &formula, fair, 1);
        assert_eq!(
            judgement.holds,
            if size < 20 { Ok(holds(&formula)) } else { alone.holds },
            "seed {seed}: {text}"
        );
        assert!(
            seed % 4 == 0
                || judgement.holds == Ok(true)
                || judgement.finding.is_some() == alone.finding.is_some(),
            "seed {seed}: {text}"
        );
        check_run(&graph, &formula, &judgement);
    }
}

#[test]
fn a_worker_that_is_lost_or_full_at_any_moment_leaves_no_wrong_answer() {
    let graph = Graph {
        labelled: true,
        faults: vec![None; 300],
        ..Graph::random(&mut fastrand::Rng::with_seed(2), 300)
    };
    for text in [
        "always eventually p0",
        "eventually always (p0 or p1 or p2) or always eventually not p0",
        "AG (p0 implies AF p1) or EX p2",
    ] {
        let (formula, mut unknown) = (parsed(text), 0);
        let (plan, right) =
            (Plan::new(&formula, true).unwrap(), check(&graph, &formula, true, 1).holds);
        for seed in 0..150 {
            let (setup, cause) = match seed % 2 {
                0 => (Setup { life: seed * seed / 30, ..Setup::new(1) }, Cause::Worker),
                _ => (Setup { memory: (30 + seed as u64) << 10, ..Setup::new(1) }, Cause::Memory),
            };
            let judgement = setup.run(|means| plan.check(&graph, Scope::default(), means));
            assert!(
                [right, Err(cause)].contains(&judgement.holds),
                "{text}, seed {seed}: {:?}",
                judgement.holds
            );
            unknown += u32::from(judgement.holds.is_err());
        }
        assert!((5..145).contains(&unknown), "{text}: {unknown}");
    }
}

#[test]
fn the_leaders_probes_find_a_deep_fault() {
    let goal = Goal::faults(&FaultKind::SAFETY, Extent::First);
    let found = Setup::new(1).run(|means| Search::run(&Counters { goal: 500 }, &goal, means));
    assert_eq!(found.findings().next().unwrap().path.states.iter().last().unwrap()[4], 500);
}

#[test]
fn a_chain_of_unfair_cycles_takes_few_passes() {
    // Process 0 may idle at each link, and process 1 can always take the next.
    struct Chain;
    impl Model for Chain {
        type Scratch = ();

        fn scratch(&self, _: &Budget) {}

        fn initial(&self, (): &mut (), out: &mut Successors) {
            out.states.push(&[2, 0]);
        }

        fn expand(&self, state: &[u64], (): &mut (), out: &mut Successors) {
            for actor in [0, 1] {
                out.states.push(&[2, 400.min(state[1] + u64::from(actor))]);
                out.labels.push(Label { actor, ..Label::IDLE });
            }
        }

        fn letter(&self, state: &[u64], (): &mut ()) -> Result<u64, Fault> {
            Ok((state[1] == 400).into())
        }
    }
    let plan = Plan::new(&parsed("eventually p0"), true).unwrap();
    // A pass for each link would take 400 times as many exchanges as the chain is long.
    let judgement = Setup { life: 20_000, ..Setup::new(1) }
        .run(|means| plan.check(&Chain, Scope::default(), means));
    assert_eq!(judgement.holds, Ok(true));
}
