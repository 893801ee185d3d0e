//! BDDs against exhaustive search on random circuits: alone, and sliced across workers at a tiny threshold.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use everyrun_bdd::{Answer, Job, Means, Question, Report};
use everyrun_circuit::{Circuit, Lit, words};
use everyrun_circuit_gen::{Graph, Sample, Summary, seeds};
use everyrun_cluster::{Cluster, Key, Listener};
use everyrun_core::{Budget, Cause, Journal, Peers};

fn run(
    job: &Job,
    memory: u64,
    threads: usize,
    peers: Option<&dyn Peers>,
    journal: Option<&dyn Journal>,
) -> Report {
    job.run(Means { budget: &Budget::new(memory), pace: &|| Ok(()), threads, peers, journal })
}

/// Workers on loopback. Each job comes with the number of polls after which the last worker fails.
struct Team(Cluster);

impl Team {
    fn start(workers: usize) -> Self {
        let key = Key::generate();
        let serve = |peers: &Cluster| {
            while let Ok(parcels) = peers.exchange(vec![Vec::new(); peers.size()]) {
                let (job, polls): (Job, usize) = postcard::from_bytes(&parcels[0]).unwrap();
                let done = AtomicUsize::new(0);
                let fails =
                    || peers.rank() + 1 == peers.size() && done.fetch_add(1, Relaxed) >= polls;
                let pace = &|| if fails() { Err(Cause::Memory) } else { Ok(()) };
                job.run(Means {
                    budget: &Budget::default(),
                    pace,
                    threads: 1,
                    peers: Some(peers),
                    journal: None,
                });
            }
        };
        let start = |_| {
            let listener = Listener::bind("127.0.0.1:0", key.clone()).unwrap();
            let address = listener.address().to_string();
            std::thread::spawn(move || listener.serve(serve, |_| {}));
            address
        };
        Self(Cluster::connect(&(0..workers).map(start).collect::<Vec<_>>(), &key).unwrap().0)
    }

    fn run(&self, job: &Job, polls: usize, journal: Option<&dyn Journal>) -> Report {
        let job = Job { slice_at: Some(1), ..job.clone() };
        self.0.exchange(vec![postcard::to_stdvec(&(&job, polls)).unwrap(); self.0.size()]).unwrap();
        run(&job, 1 << 30, 1, Some(&self.0), journal)
    }
}

fn agrees_with_search(cases: u64, answer: impl Fn(&Job) -> Report) {
    for seed in seeds(cases) {
        let mut sample = Sample::new(seed);
        let (bad, justice) = (sample.rare(), vec![sample.rare()]);
        let formulas = [3, 5, 9].map(|size| sample.branching_formula(size));
        let mut circuit = sample.circuit;
        // Branching time and counts are about states, so the first one must not depend on an input.
        if circuit.depends_on_inputs(circuit.initial.clone()) {
            circuit.initial.clear();
        }
        let (graph, job) = (Graph::new(&circuit), |questions| Job {
            circuit: circuit.clone(),
            questions,
            ..Job::default()
        });
        let (states, depth) = graph.count();
        assert_eq!(
            answer(&job(vec![Question::Count])).answers,
            [Ok(Answer::Count(states.into(), depth))],
            "seed {seed}"
        );
        let questions = [Question::Bad(bad), Question::Justice(justice.clone())]
            .into_iter()
            .chain(formulas.clone().map(Question::Branching));
        let run =
            |it| if let Ok(Answer::Run(run)) = it { run } else { panic!("seed {seed}: {it:?}") };
        let runs: Vec<_> = answer(&job(questions.collect())).answers.into_iter().map(run).collect();
        assert_eq!(runs[0].as_ref().map(|it| it.inputs.len()), graph.distance(bad), "seed {seed}");
        assert_eq!(
            runs[1].as_ref().map(|it| circuit.has_lasso(it, &justice)),
            graph.has_fair_run(&justice).then_some(true),
            "seed {seed}"
        );
        for (run, formula) in runs[2..].iter().zip(&formulas) {
            assert_eq!(run.is_none(), graph.satisfies(formula), "seed {seed}: {formula:?}");
        }
        for run in runs.iter().flatten() {
            assert!(
                run.play(&circuit, |_, _| {}).is_ok()
                    && (run.loop_start.is_none() || circuit.has_lasso(run, &[])),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn one_process_agrees_with_search() {
    agrees_with_search(600, |job| run(job, 1 << 24, 1, None, None));
}

#[test]
fn three_workers_agree_with_search() {
    let team = Team::start(3);
    agrees_with_search(100, |job| team.run(job, usize::MAX, None));
}

/// Two words that are always equal, though they start anywhere and get anything added. In the order given,
/// that takes a number of nodes exponential in the width.
fn twins(width: usize) -> Job {
    let mut circuit = Circuit::default();
    let [a, b] = [(); 2].map(|()| (0..width).map(|_| circuit.latch(None).1).collect::<Vec<_>>());
    let step: Vec<_> = (0..width).map(|_| circuit.input()).collect();
    let next = [&a, &b].map(|it| words::add(&mut circuit.aig, it, &step)).concat();
    circuit.latches.iter_mut().zip(next).for_each(|(latch, next)| latch.next = next);
    circuit.initial.push(words::equal(&mut circuit.aig, &a, &b));
    Job {
        circuit,
        questions: vec![Question::Count],
        order: [a, b, step].concat(),
        ..Job::default()
    }
}

#[test]
fn sifting_rescues_a_bad_order_on_any_number_of_threads() {
    for threads in [1, 2] {
        let report = run(&twins(24), 1 << 28, threads, None, None);
        assert_eq!(report.answers, [Ok(Answer::Count((1_u32 << 24).into(), 0))]);
    }
}

#[test]
fn running_out_of_nodes_is_an_answer() {
    let mut circuit = Circuit::default();
    let [a, b] = [(); 2].map(|()| (0..24).map(|_| circuit.input()).collect::<Vec<_>>());
    let product = words::mul(&mut circuit.aig, &a, &b);
    let bad = circuit.delay(product[23], false);
    let job = Job {
        circuit,
        questions: vec![Question::Bad(bad), Question::Bad(Lit::FALSE)],
        ..Job::default()
    };
    assert_eq!(run(&job, 1 << 21, 2, None, None).answers, [Err(Cause::Memory), Err(Cause::Memory)]);
}

#[test]
fn a_search_in_which_a_worker_fails_is_resumed_by_any_team() {
    let (three, two, mut resumed) = (Team::start(3), Team::start(2), 0);
    for seed in seeds(100) {
        let circuit = Circuit { initial: Vec::new(), ..Sample::new(seed).circuit };
        let ((states, depth), journal) = (Graph::new(&circuit).count(), Summary::default());
        let job =
            Job { circuit, questions: vec![Question::Count], is_saved: true, ..Job::default() };
        resumed +=
            usize::from(three.run(&job, seed as usize % 5, Some(&journal)).answers[0].is_err());
        let report = if seed % 2 == 0 {
            two.run(&job, usize::MAX, Some(&journal))
        } else {
            run(&job, 1 << 24, 1, None, Some(&journal))
        };
        assert_eq!(report.answers, [Ok(Answer::Count(states.into(), depth))], "seed {seed}");
    }
    assert!(resumed > 0);
}
