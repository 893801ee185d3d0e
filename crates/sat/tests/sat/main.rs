//! The solver as its callers see it, against brute force and against itself.

mod dimacs;
mod drat;
mod faults;

use std::fmt::Write;

use everyrun_core::Budget;
use everyrun_sat::{Answer, Dimacs, Search};
use fastrand::Rng;

type Clause = Vec<i32>;

/// The seeds of a test whose cases each take about as long as `cost` small ones.
fn seeds(cost: u64) -> std::ops::Range<u64> {
    0..std::env::var("EVERYRUN_CASES").map_or(400, |it| it.parse::<u64>().unwrap()).div_ceil(cost)
}

/// Literals may repeat, and clash.
fn random_clauses(random: &mut Rng, variables: i32, count: i32, lengths: &[usize]) -> Vec<Clause> {
    let clause = |_| {
        let length = *random.choice(lengths).unwrap();
        (0..length)
            .map(|_| random.i32(1..=variables) * if random.bool() { 1 } else { -1 })
            .collect()
    };
    (0..count).map(clause).collect()
}

fn parse(clauses: &[Clause]) -> Dimacs {
    let mut text = format!("p cnf {} {}\n", i32::MAX, clauses.len());
    for clause in clauses {
        clause.iter().for_each(|lit| write!(text, "{lit} ").unwrap());
        text += "0\n";
    }
    Dimacs::read(text.as_bytes(), "random.cnf").unwrap()
}

/// Each of so many pigeons has a hole to itself, among one fewer.
fn pigeons(count: i32) -> Vec<Clause> {
    let sits = |pigeon, hole| pigeon * (count - 1) + hole;
    let mut clauses: Vec<Clause> =
        (0..count).map(|it| (1..count).map(|hole| sits(it, hole)).collect()).collect();
    for (one, other) in (0..count).flat_map(|one| (0..one).map(move |other| (one, other))) {
        clauses.extend((1..count).map(|hole| vec![-sits(one, hole), -sits(other, hole)]));
    }
    clauses
}

#[test]
fn any_number_of_threads_agrees_with_brute_force() {
    let mut satisfiable = 0;
    for seed in seeds(1) {
        let mut random = Rng::with_seed(seed);
        let variables = random.i32(1..=12);
        let count = random.i32(0..=6 * variables);
        let clauses =
            random_clauses(&mut random, variables, count, &[1, 2, 2, 3, 3, 3, 3, 3, 4, 5]);
        let satisfies =
            |is_true: &dyn Fn(&i32) -> bool| clauses.iter().all(|it| it.iter().any(is_true));
        let has_model = (0..1 << variables)
            .any(|bits| satisfies(&|lit| (bits >> (lit.abs() - 1) & 1 == 1) == (*lit > 0)));
        let dimacs = parse(&clauses);
        match Search::new(&dimacs.cnf).on_threads(random.usize(1..=7), &Budget::default()).unwrap()
        {
            Answer::Satisfiable(model) => {
                let model = dimacs.names.literals(&model);
                assert!(satisfies(&|lit| model.contains(lit)), "seed {seed}");
                satisfiable += 1;
            }
            Answer::Unsatisfiable => assert!(!has_model, "seed {seed}"),
        }
    }
    assert!((seeds(8).end..seeds(1).end - seeds(8).end).contains(&satisfiable));
}
