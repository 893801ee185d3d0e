//! Proofs, before a checker that shares no code with the solver.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};

use everyrun_core::Budget;
use everyrun_sat::{Answer, Search};
use fastrand::Rng;

use crate::{Clause, parse, pigeons, random_clauses, seeds};

/// Whether unit propagation alone refutes the negation of `lemma`.
fn is_implied(clauses: &[Clause], lemma: &[i32]) -> bool {
    let mut falsified: HashSet<i32> = lemma.iter().copied().collect();
    loop {
        let before = falsified.len();
        for clause in clauses {
            let mut left = clause.iter().filter(|it| !falsified.contains(it));
            match (left.next(), left.next()) {
                (None, _) => return true,
                (Some(unit), None) => _ = falsified.insert(-unit),
                _ => {}
            }
        }
        if falsified.len() == before {
            return false;
        }
    }
}

fn as_set(mut clause: Clause) -> Clause {
    clause.sort_unstable();
    clause.dedup();
    clause
}

/// It accepts only the lemmas that need no resolution on a pivot, which is a part of DRAT.
fn is_refutation(formula: &[Clause], proof: &str) -> bool {
    let mut clauses: Vec<_> = formula.iter().cloned().map(as_set).collect();
    for line in proof.lines() {
        let words = line.trim_start_matches('d').strip_suffix('0').unwrap().split_whitespace();
        let clause = as_set(words.map(|it| it.parse().unwrap()).collect());
        if line.starts_with('d') {
            clauses.swap_remove(clauses.iter().position(|it| *it == clause).unwrap());
        } else if !is_implied(&clauses, &clause) {
            return false;
        } else if clause.is_empty() {
            return true;
        } else {
            clauses.push(clause);
        }
    }
    false
}

/// The proof, if the formula has no model.
fn refute(clauses: &[Clause]) -> Option<String> {
    let (dimacs, file) = (parse(clauses), tempfile::NamedTempFile::new().unwrap());
    let out = File::create(&file).unwrap();
    let answer = Search::new(&dimacs.cnf).with_proof(&dimacs.names, out, &Budget::default());
    (answer.unwrap() == Ok(Answer::Unsatisfiable)).then(|| fs::read_to_string(&file).unwrap())
}

#[test]
fn every_refutation_checks() {
    let mut refuted = 0;
    for seed in seeds(4) {
        let mut random = Rng::with_seed(seed);
        let (variables, spread) = (random.i32(1..50), *random.choice(&[1, 1_000_003]).unwrap());
        let mut clauses = random_clauses(&mut random, variables, 5 * variables, &[3]);
        clauses.iter_mut().flatten().for_each(|lit| *lit *= spread);
        if let Some(proof) = refute(&clauses) {
            assert!(is_refutation(&clauses, &proof), "seed {seed}");
            refuted += 1;
        }
    }
    assert!(refuted >= seeds(16).end);
    for clauses in [vec![vec![1], vec![]], vec![vec![1], vec![-1]], pigeons(7)] {
        assert!(is_refutation(&clauses, &refute(&clauses).unwrap()));
    }
}

#[test]
fn the_checker_rejects_a_proof_of_another_formula() {
    let clauses = pigeons(5);
    assert!(!is_refutation(&clauses[1..], &refute(&clauses).unwrap().replace("d ", "")));
    assert!(!is_refutation(&clauses, "0\n"));
}

#[test]
fn a_failed_write_ends_the_search() {
    struct Full;
    impl Write for Full {
        fn write(&mut self, _: &[u8]) -> io::Result<usize> {
            Err(io::ErrorKind::StorageFull.into())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    // One proof fits in a buffer, and the other would take for ever.
    for dimacs in [3, 20].map(|count| parse(&pigeons(count))) {
        let result = Search::new(&dimacs.cnf).with_proof(&dimacs.names, Full, &Budget::default());
        assert_eq!(result.unwrap_err().kind(), io::ErrorKind::StorageFull);
    }
}
