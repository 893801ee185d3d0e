//! Bad states, certificates and checkpoints.

use std::time::Duration;

use everyrun_circuit::Lit;
use everyrun_circuit_gen::{Graph, Sample, Summary, seeds};
use everyrun_core::{Cause, Journal};
use everyrun_prove::{Answer, Engine, Prover, Runs};

use crate::{decided, prover};

#[test]
fn ic3_and_the_portfolio_decide_as_exhaustive_search_does() {
    let mut verdicts = [0; 2];
    for seed in seeds(600) {
        let mut sample = Sample::new(seed);
        let bad = sample.rare();
        let distance = Graph::new(&sample.circuit).distance(bad);
        verdicts[usize::from(distance.is_some())] += 1;
        for (engine, threads, sweeps) in [
            (Engine::Ic3, 1, false),
            (Engine::Ic3, 4, true),
            (Engine::Bdd, 1, true),
            (Engine::Auto, 1 + seed as usize % 2, true),
        ] {
            let mut clear = 0;
            let run = decided(Prover { sweeps, ..prover(engine, threads) }.reach(
                &sample.circuit,
                bad,
                &mut clear,
            ));
            assert_eq!(run.is_some(), distance.is_some(), "seed {seed}, {engine:?}");
            assert!(distance.is_none_or(|it| clear < it), "seed {seed}, {engine:?}");
        }
    }
    assert!(verdicts.iter().all(|&it| it > seeds(600).end / 5), "{verdicts:?}");
}

#[test]
fn bounded_engines_find_shortest_runs_and_say_when_they_stop_short() {
    let mut inductions = 0;
    for seed in seeds(600) {
        let mut sample = Sample::new(seed);
        let (bad, bound) = (sample.rare(), sample.random.usize(..12));
        let distance = Graph::new(&sample.circuit).distance(bad);
        for engine in [Engine::Bmc, Engine::Induction] {
            let mut clear = 0;
            let prover = Prover { bound: Some(bound), sweeps: false, ..prover(engine, 2) };
            match prover.reach(&sample.circuit, bad, &mut clear) {
                Answer::Run(trace) => assert_eq!(Some(trace.inputs.len()), distance, "seed {seed}"),
                Answer::Never(_) => {
                    assert_eq!((distance, engine), (None, Engine::Induction), "seed {seed}");
                    inductions += 1;
                }
                Answer::Unknown(cause) => {
                    assert_eq!((cause, clear), (Cause::Bound, bound + 1), "seed {seed}");
                    assert!(distance.is_none_or(|it| it > clear), "seed {seed}");
                }
            }
        }
    }
    assert!(inductions > 0);
}

#[test]
fn a_witness_circuit_is_safe_and_covers_the_bad_states() {
    let mut with_history = 0;
    for (seed, engine) in seeds(400).flat_map(|it| [(it, Engine::Ic3), (it, Engine::Induction)]) {
        let mut sample = Sample::new(seed);
        let bad = sample.rare();
        let answer =
            Prover { bound: Some(6), ..prover(engine, 2) }.reach(&sample.circuit, bad, &mut 0);
        let Answer::Never(Some(certificate)) = answer else { continue };
        let (mut witness, its_bad) = certificate.witness_circuit();
        with_history += usize::from(witness.latches.len() > sample.circuit.latches.len() + 2);
        // One frame from the reset, and then two frames from anywhere.
        let finds = |circuit: &_, goal, bound| {
            matches!(
                Prover { bound: Some(bound), ..prover(Engine::Bmc, 1) }
                    .reach(circuit, goal, &mut 0),
                Answer::Run(_)
            )
        };
        assert!(!finds(&witness, its_bad, 0), "seed {seed}");
        witness.latches.iter_mut().for_each(|it| it.reset = None);
        let was_good = witness.delay(!its_bad, false);
        let (leaves, uncovered) =
            (witness.aig.and(was_good, its_bad), witness.aig.and(bad, !its_bad));
        assert!(!finds(&witness, leaves, 1) && !finds(&witness, uncovered, 0), "seed {seed}");
    }
    assert!(with_history > 0);
}

#[test]
fn constraints_that_end_every_run_are_noticed() {
    let mut ended = 0;
    for seed in seeds(400) {
        let circuit = Sample::new(seed).circuit;
        let graph = Graph::new(&circuit);
        let wanted = match [1, 4, 32].into_iter().find(|&it| !graph.has_frames(it)) {
            Some(frames) => Runs::EndBefore(frames),
            None if circuit.fairness.is_empty() && circuit.transition.is_empty()
                || graph.has_fair_run(&[]) =>
            {
                Runs::Exist
            }
            None => Runs::Unfair,
        };
        ended += usize::from(wanted != Runs::Exist);
        assert_eq!(
            prover(Engine::Bmc, 2).runs(&circuit, true, Duration::from_secs(600)),
            Ok(wanted),
            "seed {seed}"
        );
    }
    assert!(ended > 0);
}

#[test]
fn a_resumed_search_agrees_whatever_its_hints_say() {
    for seed in seeds(300) {
        let mut sample = Sample::new(seed);
        let (bad, journal) = (sample.rare(), Summary::default());
        let distance = Graph::new(&sample.circuit).distance(bad);
        let prover = Prover { journal: Some(&journal), ..prover(Engine::Ic3, 1) };
        if seed % 2 == 0 {
            Prover { bound: Some(1), sweeps: false, ..prover }.reach(&sample.circuit, bad, &mut 0);
        } else {
            let mut lit = |latch| Lit::of(latch) ^ sample.random.bool();
            let hints: Vec<_> = (0..8).map(|it| vec![lit(it), lit(it + 1)]).collect();
            journal.commit(postcard::to_stdvec(&(0_usize, hints)).unwrap());
        }
        assert_eq!(
            decided(prover.reach(&sample.circuit, bad, &mut 0)).is_some(),
            distance.is_some(),
            "seed {seed}"
        );
    }
}
