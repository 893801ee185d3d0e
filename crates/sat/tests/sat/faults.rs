//! Searches that are interrupted, or lose workers, at seeded moments.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use everyrun_core::{Budget, Cause, Journal, Lost, Peers};
use everyrun_sat::{Answer, Contribution, Dimacs, Search, Unreadable, serve};
use fastrand::Rng;

use crate::{parse, pigeons, random_clauses, seeds};

/// One member of a team in this process. It dies when it has used up its `rounds`.
struct Member {
    rank: usize,
    to: Vec<Sender<Vec<u8>>>,
    from: Mutex<Vec<Receiver<Vec<u8>>>>,
    rounds: AtomicUsize,
}

fn team(size: usize) -> Vec<Member> {
    let member =
        |rank| Member { rank, to: Vec::new(), from: Mutex::default(), rounds: usize::MAX.into() };
    let mut members: Vec<_> = (0..size).map(member).collect();
    for (sender, receiver) in (0..size).flat_map(|it| (0..size).map(move |other| (it, other))) {
        let (to, from) = mpsc::channel();
        members[sender].to.push(to);
        members[receiver].from.get_mut().unwrap().push(from);
    }
    members
}

impl Peers for Member {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.to.len()
    }

    fn exchange(&self, parcels: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Lost> {
        if self.rounds.fetch_sub(1, Ordering::Relaxed) == 0 {
            return Err(Lost);
        }
        self.to.iter().zip(parcels).for_each(|(to, parcel)| _ = to.send(parcel));
        self.from.lock().unwrap().iter().map(|it| it.recv().map_err(|_| Lost)).collect()
    }
}

/// Runs on so many workers, the last of which lasts so many `rounds`.
fn on_workers(
    search: &mut Search,
    workers: usize,
    rounds: usize,
) -> (Result<Answer, Cause>, Vec<Contribution>) {
    let mut members = team(workers + 1);
    members[workers].rounds = rounds.into();
    thread::scope(|scope| {
        let command = members.remove(0);
        for member in members {
            scope.spawn(move || {
                serve(&member, 1 + member.rank / 3, &Budget::default(), &Contribution::default)
            });
        }
        search.on_workers(&command, &Budget::default())
    })
}

#[derive(Default)]
struct Memory(Mutex<Option<Vec<u8>>>);

impl Journal for Memory {
    fn resume(&self) -> Option<Vec<u8>> {
        self.0.lock().unwrap().clone()
    }

    fn is_due(&self) -> bool {
        true
    }

    fn commit(&self, summary: Vec<u8>) {
        *self.0.lock().unwrap() = Some(summary);
    }

    fn read(&self) -> Option<Vec<u8>> {
        unreachable!("the summary has it all")
    }

    fn start_afresh(&self) {
        unreachable!("the summary has it all")
    }

    fn append(&self, _: Vec<u8>) {
        unreachable!("the summary has it all")
    }
}

fn interrupted(search: &mut Search, threads: usize, after: Duration) -> Result<Answer, Cause> {
    let budget = Budget::default();
    let alarm = budget.clone();
    thread::spawn(move || (thread::sleep(after), alarm.stop(Cause::Interrupt)));
    search.on_threads(threads, &budget)
}

fn is_satisfiable(answer: Answer) -> bool {
    answer != Answer::Unsatisfiable
}

#[test]
fn faults_leave_the_answer_as_it_is() {
    let mut faults = 0;
    for seed in seeds(50) {
        let mut random = Rng::with_seed(seed);
        let Dimacs { cnf, .. } = parse(&random_clauses(&mut random, 200, 850, &[3]));
        let (expected, journal) =
            (Search::new(&cnf).on_threads(1, &Budget::default()), Memory::default());
        // Each run is given longer, so that a slow machine gets through too.
        let answer = (1..).find_map(|run| {
            let mut search = Search::resume(&cnf, &journal).unwrap();
            let result = match random.bool() {
                true => on_workers(&mut search, random.usize(1..=3), random.usize(..8 * run)).0,
                false => interrupted(
                    &mut search,
                    random.usize(1..=3),
                    Duration::from_millis(random.u64(..20 * run as u64)),
                ),
            };
            result.inspect_err(|_| faults += 1).ok()
        });
        assert_eq!(
            answer.clone().map(is_satisfiable),
            expected.ok().map(is_satisfiable),
            "seed {seed}"
        );
        let again = interrupted(&mut Search::resume(&cnf, &journal).unwrap(), 2, Duration::ZERO);
        assert_eq!(again.ok(), answer, "a decided search keeps its answer");
    }
    assert!(faults >= seeds(50).end);
}

#[test]
fn every_worker_gets_paths_and_lemmas() {
    let Dimacs { cnf, .. } = parse(&random_clauses(&mut Rng::with_seed(1), 270, 1200, &[3]));
    let (answer, parts) = on_workers(&mut Search::new(&cnf), 3, usize::MAX);
    assert_eq!(answer, Ok(Answer::Unsatisfiable));
    assert!(parts.iter().all(|it| it.imported_lemmas > 0), "{parts:?}");
    assert!(parts.iter().filter(|it| it.refuted_paths > 0).count() > 1, "{parts:?}");
}

#[test]
fn a_search_saved_in_version_1_goes_on() {
    let saved = include_bytes!("fixtures/pigeons-9.v1");
    let resume = |pigeon_count, bytes: &[u8]| {
        let (cnf, journal) =
            (parse(&pigeons(pigeon_count)).cnf, Memory(Mutex::new(Some(bytes.to_vec()))));
        let mut search = Search::resume(&cnf, &journal)?;
        Ok((search.gauge().read().closed > 0.0, search.on_threads(2, &Budget::default())))
    };
    assert_eq!(resume(9, saved), Ok((true, Ok(Answer::Unsatisfiable))));
    assert_eq!(resume(3, saved), Err(Unreadable::Damaged));
    assert_eq!(resume(9, &saved[..saved.len() - 1]), Err(Unreadable::Damaged));
    assert_eq!(resume(9, &[&[2], &saved[1..]].concat()), Err(Unreadable::Version(2)));
}
