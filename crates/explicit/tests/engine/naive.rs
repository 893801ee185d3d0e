//! Formulas evaluated straight from their definitions.

use everyrun_core::Label;
use everyrun_logic::{Binary, Fixpoint, Formula, Kind, Paths, Unary, translate};

use crate::graph::Graph;

type Set = Vec<bool>;

fn fixpoint(mut set: Set, step: impl Fn(&Set) -> Set) -> Set {
    loop {
        let next = step(&set);
        if next == set {
            return set;
        }
        set = next;
    }
}

fn is_state_formula(formula: &Formula<usize>) -> bool {
    match formula.kind {
        Kind::Unary(Unary::Not, _)
        | Kind::Binary(Binary::And | Binary::Or | Binary::Implies | Binary::Iff, ..) => {
            formula.operands().all(is_state_formula)
        }
        Kind::Unary(..) | Kind::Binary(..) => false,
        _ => true,
    }
}

/// The nodes that satisfy `formula`.
pub fn evaluate(graph: &Graph, formula: &Formula<usize>, variables: &[(&str, &Set)]) -> Set {
    let (nodes, of) = (0..graph.edges.len(), |it| evaluate(graph, it, variables));
    let not = |set: Set| set.into_iter().map(|it| !it).collect();
    match &formula.kind {
        _ if !is_state_formula(formula) => {
            not(some_run(graph, &formula.clone().unary(Unary::Not), variables))
        }
        Kind::Constant(value) => nodes.map(|_| *value).collect(),
        Kind::Atom(atom) => nodes.map(|node| graph.letter_of(node) >> atom & 1 == 1).collect(),
        Kind::Unary(_, operand) => not(of(operand)),
        Kind::Binary(operator, left, right) => {
            let apply = |(a, b): (bool, bool)| match operator {
                Binary::And => a && b,
                Binary::Or => a || b,
                Binary::Implies => !a || b,
                _ => a == b,
            };
            of(left).into_iter().zip(of(right)).map(apply).collect()
        }
        Kind::Paths(Paths::Some, body) => some_run(graph, body, variables),
        Kind::Paths(Paths::All, body) => {
            not(some_run(graph, &body.clone().unary(Unary::Not), variables))
        }
        Kind::Fixpoint(sign, name, body) => {
            let start = nodes.map(|_| *sign == Fixpoint::Greatest).collect();
            fixpoint(start, |set| evaluate(graph, body, &[variables, &[(name, set)]].concat()))
        }
        Kind::Variable(name) => variables.iter().rfind(|it| it.0 == name).unwrap().1.clone(),
        Kind::Data(..) => unreachable!(),
    }
}

/// The nodes from which some fair run satisfies `body`, by Emerson and Lei's nested fixpoint.
fn some_run(graph: &Graph, body: &Formula<usize>, variables: &[(&str, &Set)]) -> Set {
    let mut atoms = Vec::new();
    let linear = body.rewrite(&mut |part| {
        Ok::<_, ()>(is_state_formula(part).then(|| {
            atoms.push(evaluate(graph, part, variables));
            Kind::Atom(atoms.len() - 1)
        }))
    });
    let automaton = translate(&linear.unwrap()).unwrap();
    let size = automaton.states.len();
    // Each edge of the product, with a bit for each condition that it meets.
    let mut edges = Vec::new();
    for node in 0..graph.edges.len() {
        let (letter, steps) = (
            atoms.iter().rev().fold(0, |it, set| it << 1 | u64::from(set[node])),
            graph.steps(node),
        );
        for (state, edge) in automaton
            .states
            .iter()
            .enumerate()
            .flat_map(|(state, it)| it.iter().map(move |it| (state, it)))
        {
            for &(to, Label { actor, partner, .. }) in steps.iter().filter(|_| edge.admits(letter))
            {
                let is_fair_to = |pid: &u8| {
                    [actor, partner].contains(pid) || steps.iter().all(|it| it.1.actor != *pid)
                };
                let met =
                    (0..3).filter(is_fair_to).fold(edge.marks << 3, |met, pid| met | 1 << pid);
                edges.push((node * size + state, to * size + edge.target, met));
            }
        }
    }
    let pairs = graph.edges.len() * size;
    let fair = fixpoint(vec![true; pairs], |fair| {
        let reaches = |condition| {
            fixpoint(vec![false; pairs], |reached| {
                let mut next = vec![false; pairs];
                edges.iter().for_each(|&(from, to, met)| {
                    next[from] |= reached[to] || (fair[to] && met >> condition & 1 == 1)
                });
                next
            })
        };
        (0..3 + automaton.sets)
            .map(reaches)
            .reduce(|all, one| all.iter().zip(one).map(|(&a, b)| a && b).collect())
            .unwrap()
    });
    fair.into_iter().step_by(size).collect()
}
