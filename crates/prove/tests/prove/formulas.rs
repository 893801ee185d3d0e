//! Justice properties and LTL.

use std::time::Duration;

use everyrun_circuit::{Circuit, Tableau, Trace};
use everyrun_circuit_gen::{Graph, Sample, seeds};
use everyrun_prove::{Engine, breaks};

use crate::{decided, prover};

const PATIENCE: Duration = Duration::from_secs(600);

#[test]
fn lassos_exist_where_exhaustive_search_finds_fair_runs() {
    for seed in seeds(400) {
        let mut sample = Sample::new(seed);
        let justice: Vec<_> = (0..seed % 3).map(|_| sample.rare()).collect();
        let circuit = &sample.circuit;
        let lasso = decided(prover(Engine::Auto, 2).lasso(circuit, &justice, &mut 0));
        assert_eq!(lasso.is_some(), Graph::new(circuit).has_fair_run(&justice), "seed {seed}");
        if let Some(mut lasso) = lasso {
            assert!(lasso.close_loop(circuit, 100_000));
            let everything = Circuit { constraints: Vec::new(), ..circuit.clone() };
            let mut states = Vec::new();
            let played = lasso.play(&everything, |_, now| states.push(now.next_state().to_vec()));
            states.insert(0, lasso.start.iter().map(|&it| u64::from(it).wrapping_neg()).collect());
            assert_eq!((played, states.last()), (Ok(()), Some(&states[lasso.loop_start.unwrap()])));
            assert!(circuit.has_lasso(&lasso, &justice), "seed {seed}");
        }
    }
}

/// With its inputs and first state fixed, a circuit has one run, on which a formula has one value.
#[test]
fn a_formula_holds_on_a_single_run_as_its_definition_says() {
    for seed in seeds(1500) {
        let mut sample = Sample::new(seed);
        let formula = sample.formula(1 + seed as usize % 9);
        let Circuit { aig, inputs, latches, .. } = sample.circuit;
        let mut circuit = Circuit { aig, latches, ..Circuit::default() };
        circuit.latches.extend(inputs.iter().map(|&lit| everyrun_circuit::Latch {
            lit,
            next: !lit,
            reset: None,
        }));
        let start = circuit
            .latches
            .iter_mut()
            .map(|it| *it.reset.get_or_insert(sample.random.bool()))
            .collect();
        let mut run = Trace { start, inputs: vec![Vec::new()], loop_start: Some(0) };
        assert!(run.close_loop(&circuit, 100_000));
        let found = decided(prover(Engine::Auto, 2).refute(
            &circuit,
            &Tableau::new(&circuit, &formula),
            PATIENCE,
            &mut 0,
        ));
        assert_eq!(
            Some(found.is_some()),
            breaks(&circuit, &run, &formula),
            "seed {seed}: {formula:?}"
        );
    }
}

#[test]
fn counterexamples_break_their_formulas_and_a_fair_run_breaks_one_of_two_opposites() {
    for seed in seeds(400) {
        let mut sample = Sample::new(seed);
        let formula = sample.formula(2 + seed as usize % 6);
        let (circuit, mut broken) = (&sample.circuit, 0);
        let has_fair_run = Graph::new(circuit).has_fair_run(&[]);
        for formula in [formula.clone().unary(everyrun_logic::Unary::Not), formula] {
            let tableau = Tableau::new(circuit, &formula);
            if let Some(run) =
                decided(prover(Engine::Auto, 2).refute(circuit, &tableau, PATIENCE, &mut 0))
            {
                assert_eq!(breaks(circuit, &run, &formula), Some(true), "seed {seed}");
                assert!(has_fair_run || tableau.prefix_suffices, "seed {seed}");
                broken += 1;
            }
        }
        assert!(broken > 0 || !has_fair_run, "seed {seed}");
    }
}
