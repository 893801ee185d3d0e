//! A short cycle through an accepting component.

use everyrun_core::{Cause, Label};

use crate::components::Debt;
use crate::cycles::Cycles;
use crate::equations::Set;
use crate::team::Node;
use crate::walk::{Position, Step, Walk};

/// The edges of a fair, accepting cycle from `entry` round to it, each with its target. It goes each
/// time to the nearest edge that pays some of the debt (Clarke, Grumberg, McMillan and Zhao, 1995).
pub fn cycle(
    &Cycles { edges, acceptance, team, .. }: &Cycles,
    component: &Set,
    entry: Node,
) -> Result<Vec<(Node, Label)>, Cause> {
    let walk = Walk {
        team,
        moves: |(_, from): Position, steps: &mut Vec<Step>| {
            steps.extend(edges.from(from.id).map(|it| ((0, edges.node(it)), edges.label(it))))
        },
        admits: |(_, node): Position| component.has(node.id),
    };
    let after = |mut debt: Debt, ((_, to), label): Step| {
        debt.take(acceptance, label);
        debt.visit(edges, to.id);
        debt
    };
    let after_all = |debt: Debt, steps: &[Step]| {
        let own = steps.iter().copied().filter(|it| it.0.1.owner == team.rank()).fold(debt, after);
        Ok::<_, Cause>(team.share(own)?.into_iter().fold(debt, Debt::intersection))
    };
    let (mut here, mut cycle) = ((0, entry), Vec::new());
    let mut debt = after_all(Debt::new(acceptance), &[(here, Label::IDLE)])?;
    while cycle.is_empty() || here.1 != entry || !debt.is_paid() {
        let is_wanted =
            |step: Step| if debt.is_paid() { step.0.1 == entry } else { after(debt, step) != debt };
        let steps =
            walk.shortest(here, is_wanted, None)?.expect("an accepting component can pay any debt");
        (debt, here) = (after_all(debt, &steps)?, steps[steps.len() - 1].0);
        cycle.extend(steps.into_iter().map(|((_, node), label)| (node, label)));
    }
    Ok(cycle)
}
