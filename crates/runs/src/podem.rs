//! Values of the leaves that make some literals true, by PODEM (Goel, 1981) with random choices and
//! restarts. It finds what guessing cannot, such as the one next state that a relation allows.

use everyrun_circuit::{Aig, Lit};
use fastrand::Rng;

/// How many nodes may be evaluated before it gives up.
const EFFORT: usize = 1 << 26;
/// The conflicts before the first restart. Each later one waits for a few more.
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

/// Extends the `given` values of leaves. Those that are still open may have any value.
pub fn justify(aig: &Aig, given: Values, goals: &[Lit], random: &mut Rng) -> Option<Values> {
    let mut values = given;
    values[0] = Some(false);
    // Each with whether its negation has been tried.
    let mut decisions = Vec::<(Lit, bool)>::new();
    let (mut conflicts, mut restarts) = (0, 0);
    for _ in 0..EFFORT / aig.size().max(1 << 10) {
        imply(aig, &mut values);
        let decision = if goals.iter().any(|&it| value(&values, it) == Some(false)) {
            conflicts += 1;
            if conflicts > PATIENCE + restarts {
                (conflicts, restarts) = (0, restarts + 1);
                decisions.drain(..).for_each(|it| values[it.0.node()] = None);
                continue;
            }
            while let Some((spent, _)) = decisions.pop_if(|it| it.1) {
                values[spent.node()] = None;
            }
            (!decisions.pop()?.0, true)
        } else if let Some(&goal) = goals.iter().find(|&&it| value(&values, it).is_none()) {
            (backtrace(aig, &values, goal, random), false)
        } else {
            return Some(values);
        };
        values[decision.0.node()] = Some(!decision.0.is_negated());
        decisions.push(decision);
    }
    None
}
