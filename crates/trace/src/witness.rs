//! Evidence, checked on the original run and told in the user's terms.

use everyrun_core::{Action, Place, Step, Witness};
use everyrun_events::{EventId, Run};
use everyrun_explicit::Plan;
use everyrun_logic::{Formula, Kind, Unary, holds_on_lasso};

use crate::condition::Condition;
use crate::cut::{self, event_at};
use crate::detect::Evidence;
use crate::lattice::{letter, numbered};

fn step(run: &Run, files: &[String], event: EventId) -> Step {
    let position = run.positions[event as usize];
    let place = Place {
        file: files[position.source as usize].clone(),
        line: position.line as usize,
        column: 1,
        width: 0,
        source_line: String::new(),
    };
    let values = run.fields.iter().filter_map(|(name, column)| {
        Some(everyrun_core::Value { name: name.clone(), value: column.get(event)?.to_owned() })
    });
    let action = Action {
        process: run.processes[run.owners[run.order.chain_of(event)]].clone(),
        statement: run.events.get(event).unwrap_or_default().to_owned(),
        place: Some(place),
        values: values.collect(),
    };
    Step { action, partner: None, changes: Vec::new(), messages: Vec::new(), output: String::new() }
}

/// Tells `evidence` that `formula` has the value `holds`. Only the `visible` events are shown.
///
/// # Panics
///
/// If the original run does not bear it out, which is a defect in everyrun.
pub fn tell(
    run: &Run,
    files: &[String],
    formula: &Formula<Condition>,
    holds: bool,
    evidence: &Evidence,
    visible: &[EventId],
) -> Witness {
    let order = &run.order;
    let is_visible = |event: &EventId| visible.binary_search(event).is_ok();
    // The orderings that it stands for, as far as the formula can tell.
    let (events, shown): (Vec<_>, Vec<_>) = match evidence {
        Evidence::Cut(cut) => {
            assert!(cut::is_consistent(order, cut), "a witness is a cut");
            let is_seen = |chain| {
                visible
                    .get(visible.partition_point(|&it| it < order.chain(chain).start))
                    .is_some_and(|it| order.chain(chain).contains(it))
            };
            let is_shown = |&(chain, &done): &(usize, &u32)| {
                done > 0 && (run.owners.len() == run.processes.len() || is_seen(chain))
            };
            let events =
                order.sorted().iter().copied().filter(|&event| cut::contains(order, cut, event));
            (
                events.collect(),
                cut.iter()
                    .enumerate()
                    .filter(is_shown)
                    .map(|(chain, &done)| event_at(order, chain, done))
                    .collect(),
            )
        }
        Evidence::Path { goals, is_whole } => {
            let mut events = cut::schedule(order, goals);
            let end = goals
                .last()
                .and_then(|goal| events.iter().position(|it| it == goal))
                .map_or(0, |it| it + 1);
            events.truncate(if *is_whole { order.len() } else { end });
            (events.clone(), events.into_iter().filter(is_visible).collect())
        }
    };
    if let Some(((_, body), atoms)) = numbered(formula)
        .ok()
        .and_then(|(formula, atoms)| Some((Plan::linear_part(&formula)?, atoms)))
    {
        // A cut speaks for itself, unless the formula asks what can follow it.
        let is_modal = |it: &Formula<usize>| {
            matches!(it.kind, Kind::Unary(Unary::Always(_) | Unary::Eventually(_), _))
        };
        let nests = |it: &Formula<usize>| {
            is_modal(it) && it.operands().any(|it| it.find(&is_modal).is_some())
        };
        let is_cut =
            matches!(evidence, Evidence::Cut(_)) && atoms.len() == 1 && body.find(&nests).is_none();
        let mut cut = cut::empty(order);
        let mut letters = vec![letter(&atoms, &cut)];
        let ordering =
            if matches!(evidence, Evidence::Cut(_)) && !is_cut { &[][..] } else { &events };
        for (index, event) in ordering.iter().enumerate() {
            cut[order.chain_of(*event)] += 1;
            if if is_cut { index + 1 == events.len() } else { is_visible(event) } {
                letters.push(letter(&atoms, &cut));
            }
        }
        assert!(
            matches!(evidence, Evidence::Cut(_)) && !is_cut
                || holds_on_lasso(&body, &letters, letters.len() - 1) == holds,
            "a witness agrees with its verdict"
        );
    }
    let steps_omitted = shown.len().saturating_sub(Witness::MOST_STEPS);
    Witness {
        steps: shown[steps_omitted..].iter().map(|&event| step(run, files, event)).collect(),
        steps_omitted,
        kind: if matches!(evidence, Evidence::Cut(_)) {
            everyrun_core::WitnessKind::Cut
        } else {
            everyrun_core::WitnessKind::Ordering
        },
        ..Witness::default()
    }
}
