//! Values of the leaves that make some literals true, by PODEM (Goel, 1981) with random choices, restarts
//! and conflict-directed backjumping (Prosser, 1993). It finds what guessing cannot, such as the one next
//! state that a relation allows.

use std::collections::BTreeSet;

use everyrun_circuit::{Aig, Lit};
use fastrand::Rng;

/// How many nodes may be evaluated before it gives up.
const EFFORT: usize = 1 << 26;
/// The conflicts before the first restart. Each later one waits twice as long.
const PATIENCE: usize = 16;

/// By node. `None` is Kleene's unknown.
pub type Values = Vec<Option<bool>>;

fn value(values: &Values, lit: Lit) -> Option<bool> {
    values[lit.node()].map(|it| it != lit.is_negated())
}

fn imply(aig: &Aig, values: &mut Values) {
    for (node, operands) in aig.gates() {
        values[node] = match operands.map(|it| value(values, it)) {
            [Some(false), _] | [_, Some(false)] => Some(false),
            [a, b] => a.and(b),
        };
    }
}

/// A literal of an open leaf that helps to make the open `goal` true.
fn backtrace(aig: &Aig, values: &Values, mut goal: Lit, random: &mut Rng) -> Lit {
    while let Some(mut operands) = aig.operands(goal.node()) {
        random.shuffle(&mut operands);
        goal = operands[usize::from(value(values, operands[0]).is_some())] ^ goal.is_negated();
    }
    goal
}

/// Leaves whose values suffice to give `node` the one that it has.
fn culprits(aig: &Aig, values: &Values, node: usize) -> BTreeSet<usize> {
    let (mut seen, mut stack) = (BTreeSet::new(), vec![node]);
    while let Some(node) = stack.pop() {
        if let Some(operands) = aig.operands(node).filter(|_| !seen.contains(&node)) {
            match operands.iter().find(|&&it| value(values, it) == Some(false)) {
                Some(controlling) => stack.push(controlling.node()),
                None => stack.extend(operands.map(Lit::node)),
            }
        }
        seen.insert(node);
    }
    seen.retain(|&it| aig.operands(it).is_none());
    seen
}

struct Decision {
    lit: Lit,
    /// The leaves that ruled out its negation, if that has been tried.
    reasons: Option<BTreeSet<usize>>,
}

/// Undoes decisions up to the last that is to `blame` and has another way, and gives that way.
fn backjump(
    decisions: &mut Vec<Decision>,
    values: &mut Values,
    mut blame: BTreeSet<usize>,
) -> Option<Decision> {
    loop {
        let Decision { lit, reasons } = decisions.pop()?;
        values[lit.node()] = None;
        if blame.remove(&lit.node()) {
            let Some(reasons) = reasons else {
                return Some(Decision { lit: !lit, reasons: Some(blame) });
            };
            blame.extend(reasons);
        }
    }
}

/// Extends the `given` values of leaves. Those that are still open may have any value.
pub fn justify(aig: &Aig, given: Values, goals: &[Lit], random: &mut Rng) -> Option<Values> {
    let (mut values, mut decisions) = (given, Vec::<Decision>::new());
    values[0] = Some(false);
    let (mut conflicts, mut patience) = (0, PATIENCE);
    for _ in 0..EFFORT / aig.size().max(1 << 10) {
        imply(aig, &mut values);
        let goal_with = |wanted| goals.iter().copied().find(|&it| value(&values, it) == wanted);
        let decision = match (goal_with(Some(false)), goal_with(None)) {
            (Some(_), _) if conflicts == patience => {
                (conflicts, patience) = (0, 2 * patience);
                decisions.drain(..).for_each(|it| values[it.lit.node()] = None);
                continue;
            }
            (Some(broken), _) => {
                conflicts += 1;
                let blame = culprits(aig, &values, broken.node());
                backjump(&mut decisions, &mut values, blame)?
            }
            (None, Some(open)) => {
                Decision { lit: backtrace(aig, &values, open, random), reasons: None }
            }
            (None, None) => return Some(values),
        };
        values[decision.lit.node()] = Some(!decision.lit.is_negated());
        decisions.push(decision);
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_truth_tables() {
        let mut solved = 0;
        for seed in 0..2000 {
            let (mut random, mut aig) = (Rng::with_seed(seed), Aig::default());
            let mut lits: Vec<_> = (0..6).map(|_| aig.leaf()).collect();
            for _ in 0..24 {
                let [a, b, c] = [(); 3].map(|()| lits[random.usize(..lits.len())] ^ random.bool());
                lits.push(aig.ite(a, b, c));
            }
            let goals = &lits[25..];
            let mut tables = vec![0; aig.size()];
            (0..6).for_each(|bit| {
                tables[bit + 1] = (0..64).map(|row: u64| (row >> bit & 1) << row).sum()
            });
            aig.evaluate(&mut tables);
            let rows = goals.iter().fold(u64::MAX, |rows, goal| rows & goal.word(&tables));
            let found = justify(&aig, vec![None; aig.size()], goals, &mut random);
            assert_eq!(found.is_some(), rows != 0, "seed {seed}");
            if let Some(values) = found {
                let row: u32 =
                    (0..6).map(|bit| u32::from(values[bit + 1] == Some(true)) << bit).sum();
                assert_eq!(rows >> row & 1, 1, "seed {seed}");
                solved += 1;
            }
        }
        assert!((200..1800).contains(&solved), "{solved}");
    }
}
