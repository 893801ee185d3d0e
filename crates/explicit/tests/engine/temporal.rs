use everyrun_core::{Budget, Fault, Label, Model, Successors};
use everyrun_explicit::{Judgement, Means, Plan, Scope, Storage};
use everyrun_logic::{Dialect, Formula, Kind, holds_on_lasso, parse};
use everyrun_promela_gen::{Logic, formula};

use crate::graph::{Graph, nodes};
use crate::{naive, on_threads};

/// Its atoms are `p0`, `p1` and so on.
pub fn parsed(text: &str) -> Formula<usize> {
    let formula = parse(text, Dialect::Standard, &())
        .unwrap_or_else(|error| panic!("{text}: {}", error.message));
    let numbered = formula.rewrite(&mut |part| match &part.kind {
        Kind::Atom(atom) => atom.text[1..].parse().map(|it| Some(Kind::Atom(it))),
        _ => Ok(None),
    });
    numbered.unwrap()
}

pub fn check(
    model: &impl Model,
    formula: &Formula<usize>,
    fair: bool,
    threads: usize,
) -> Judgement {
    let plan = Plan::new(formula, fair).unwrap();
    on_threads(threads, || plan.check(model, Scope::default(), Means::exact(&Budget::default())))
}

/// The run is one of the graph's, is fair, and has the value that it is shown for.
pub fn check_run(graph: &Graph, formula: &Formula<usize>, judgement: &Judgement) {
    let Some(path) = judgement.finding.as_ref().map(|it| &it.path) else { return };
    let nodes = nodes(&path.states);
    let start = nodes.len() - 1 - path.cycle.len();
    assert!(graph.has_path(&nodes) && nodes[start] == nodes[nodes.len() - 1]);
    for pid in (0..3).filter(|_| !path.cycle.is_empty()) {
        let is_disabled = |&node: &usize| graph.steps(node).iter().all(|it| it.1.actor != pid);
        assert!(
            nodes[start..].iter().any(is_disabled)
                || path.cycle.iter().any(|it| it.actor == pid || it.partner == pid)
        );
    }
    for (edge, &label) in nodes[start..].windows(2).zip(&path.cycle) {
        assert!(graph.steps(edge[0]).contains(&(edge[1], label)));
    }
    if let Some((_, body)) = Plan::linear_part(formula) {
        let letters: Vec<_> = nodes.iter().map(|&node| graph.letter_of(node)).collect();
        assert_eq!(
            Ok(holds_on_lasso(&body, &letters[..letters.len() - path.cycle.len().min(1)], start)),
            judgement.holds
        );
    }
}

#[test]
fn verdicts_are_those_of_the_definitions() {
    let atoms = ["p0", "p1", "p2"].map(str::to_owned);
    let (mut held, mut shown) = (0, 0);
    let cases = everyrun_promela_gen::cases(1200);
    for seed in 0..cases {
        let mut random = fastrand::Rng::with_seed(seed);
        let logic = Logic::ALL[seed as usize % Logic::ALL.len()];
        let (size, fair) = (random.usize(1..12), logic != Logic::Mu && random.bool());
        let graph =
            Graph { labelled: fair, faults: vec![None; size], ..Graph::random(&mut random, size) };
        let text = formula(seed, logic, &atoms);
        let (formula, threads) = (parsed(&text), 1 + seed as usize % 2);
        let judgement = check(&graph, &formula, fair, threads);
        assert_eq!(
            judgement.holds,
            Ok(naive::evaluate(&graph, &formula, &[])[0]),
            "seed {seed}: {text}"
        );
        check_run(&graph, &formula, &judgement);
        (held, shown) = (
            held + u64::from(judgement.holds == Ok(true)),
            shown + u64::from(judgement.finding.is_some()),
        );
    }
    assert!(held > cases / 5 && held < cases * 4 / 5 && shown > cases / 3);
}

#[test]
fn threads_agree_on_large_graphs() {
    let texts = [
        "always eventually (p0 or p1 or p2)",
        "AG EF (p0 and p1)",
        "AG (p0 implies AF (p1 or p2))",
        "E (always eventually p0 and eventually always (p1 or p2)) and EX p1",
        "nu Y: mu Z: (p0 and EX Y) or EX Z",
    ];
    for (seed, text) in (0..10).zip(texts.iter().cycle()) {
        let fair = seed < 4;
        let graph =
            Graph { labelled: fair, ..Graph::random(&mut fastrand::Rng::with_seed(seed), 30_000) };
        let formula = parsed(text);
        let [one, four] = [1, 4].map(|threads| check(&graph, &formula, fair, threads));
        assert_eq!(one.holds, Ok(naive::evaluate(&graph, &formula, &[])[0]), "{text}");
        check_run(&graph, &formula, &four);
        assert_eq!(one.holds, four.holds);
        assert_eq!(
            one.finding.map(|it| nodes(&it.path.states)),
            four.finding.map(|it| nodes(&it.path.states))
        );
    }
}

#[test]
fn a_counterexample_to_ag_ef_leads_to_where_the_goal_is_lost() {
    let graph = Graph {
        edges: vec![vec![1, 2], vec![0], vec![3], vec![3]],
        faults: vec![None; 4],
        labelled: false,
    };
    let letter = graph.letter_of(0);
    assert!(![2, 3].map(|node| graph.letter_of(node)).contains(&letter));
    let start: Vec<_> = (0..3)
        .map(|atom| format!("{}p{atom}", if letter >> atom & 1 == 1 { "" } else { "not " }))
        .collect();
    let judgement = check(&graph, &parsed(&format!("AG EF ({})", start.join(" and "))), false, 1);
    assert_eq!(nodes(&judgement.finding.unwrap().path.states), [0, 2]);
}

/// Eight counters that wrap at 1000, so that every cycle is far longer than a level can reach.
struct Wheels;

impl Model for Wheels {
    type Scratch = ();

    fn scratch(&self, _: &Budget) {}

    fn initial(&self, (): &mut (), out: &mut Successors) {
        out.states.push(&[9, 0, 0, 0, 0, 0, 0, 0, 0]);
    }

    fn expand(&self, state: &[u64], (): &mut (), out: &mut Successors) {
        for wheel in 1..state.len() {
            let mut next = state.to_vec();
            next[wheel] = (next[wheel] + 1) % 1000;
            out.states.push(&next);
        }
    }

    fn letter(&self, state: &[u64], (): &mut ()) -> Result<u64, Fault> {
        Ok((state[4] == 999).into())
    }
}

#[test]
fn a_long_cycle_in_a_huge_space_is_found() {
    let (plan, budget) =
        (Plan::new(&parsed("eventually p0"), false).unwrap(), Budget::new(200 << 20));
    for storage in [Storage::Exact, Storage::Bitstate] {
        let judgement = on_threads(2, || {
            plan.check(&Wheels, Scope::default(), Means { storage, ..Means::exact(&budget) })
        });
        assert_eq!(judgement.finding.unwrap().path.cycle, [Label::IDLE; 1000]);
    }
}
