//! From linear-time formulas to automata.

mod choices;
mod graph;
mod language;
mod nnf;
mod safety;
mod simulation;
mod tableau;

use self::graph::Graph;
pub use self::language::{Class, Language};
use self::nnf::{Id, Nnf};
use crate::bdd::TooLarge;
use crate::{Automaton, Error, Formula, Kind, Unit};

/// Before simplification.
const MAX_STATES: usize = 20_000;
const MAX_BOUND: u64 = 10_000;

/// Steps for what must be done, which is about a second's worth.
const BUDGET: usize = 200_000_000;
/// Steps for reducing an automaton, and then for finding a deterministic one.
const REDUCTION_BUDGET: usize = 10_000_000;
const DETERMINISM_BUDGET: usize = 3_000_000;

/// An automaton for the words on which `formula` holds. Its atoms must be numbered below 64.
///
/// Every state is reachable and can reach an accepting cycle, except that the empty language is one
/// state with no edges. If the formula is co-safe by its syntax, or is cheaply found to be so by its
/// meaning, every accepted word has a run into an [accepting sink](Automaton::is_accepting_sink).
/// Only edges within accepting components have marks.
///
/// Refuses path quantifiers, fixpoints, data quantifiers, bounds with a unit, and a formula whose
/// automaton is too large.
pub fn translate(formula: &Formula<usize>) -> Result<Automaton, Error> {
    require_linear(formula)?;
    let mut nnf = Nnf::new(BUDGET);
    let automaton = nnf.both(formula).and_then(|[id, negation]| {
        let mut graph = automaton(&mut nnf, id)?;
        nnf.bdds.budget = DETERMINISM_BUDGET;
        if let Ok(Some(better)) = deterministic(&mut nnf, &graph, negation) {
            graph = better;
        }
        nnf.bdds.budget = BUDGET / 4;
        graph.finish(&mut nnf.bdds)
    });
    automaton.map_err(|TooLarge| {
        Error::new(&formula.span, "the automaton of this formula is too large").with_help(format!(
            "the limits are {MAX_STATES} states, 64 acceptance sets and about a second's work; \
             check its parts as separate properties, or use smaller bounds"
        ))
    })
}

fn require_linear(formula: &Formula<usize>) -> Result<(), Error> {
    let refusal =
        |message: &str, help: &str| Err(Error::new(&formula.span, message).with_help(help));
    let only_words = "an automaton reads one run, so only a linear-time formula has one";
    match (&formula.kind, formula.bound()) {
        (Kind::Paths(..), _) => refusal("a quantifier over runs has no automaton", only_words),
        (Kind::Fixpoint(..) | Kind::Variable(_), _) => {
            refusal("a fixpoint has no automaton", only_words)
        }
        (Kind::Data(..), _) => refusal(
            "a quantifier over values has no automaton",
            "write out the cases, joined by `and` or `or`",
        ),
        (Kind::Atom(64..), _) => refusal(
            "the formula has more than 64 different atoms",
            "check its parts as separate properties",
        ),
        (_, Some(bound)) if bound.unit != Unit::Ticks => {
            refusal("a bound with a unit needs a clock", "leave out the unit to count steps")
        }
        (_, Some(bound)) if bound.high.unwrap_or(bound.low) > MAX_BOUND => refusal(
            &format!("this bound is over the limit of {MAX_BOUND} steps"),
            "an automaton needs a state for each step that it counts",
        ),
        _ => formula.operands().try_for_each(require_linear),
    }
}

fn automaton(nnf: &mut Nnf, formula: Id) -> Result<Graph, TooLarge> {
    let graph = tableau::build(nnf, formula)?.trimmed();
    let left = nnf.bdds.budget;
    nnf.bdds.budget = left.min(REDUCTION_BUDGET);
    let graph = simulation::reduce(graph, &mut nnf.bdds);
    nnf.bdds.budget += left.saturating_sub(REDUCTION_BUDGET);
    Ok(graph)
}

/// The minimal deterministic automaton of a safety or co-safety language, if it is better: it has
/// no more states, or it is the only one that accepts by reaching a sink.
fn deterministic(nnf: &mut Nnf, graph: &Graph, negation: Id) -> Result<Option<Graph>, TooLarge> {
    let is_terminal = graph.is_terminal();
    if is_terminal && graph.is_deterministic(&mut nnf.bdds)? {
        return Ok(None);
    }
    let complement = tableau::build(nnf, negation)?.trimmed();
    let bdds = &mut nnf.bdds;
    let is_co_safety = is_terminal || safety::is_safety(&complement, graph, bdds)?;
    let subsets = if is_co_safety {
        safety::by_prefixes(&complement, true, bdds)?
    } else if safety::is_safety(graph, &complement, bdds)? {
        safety::by_prefixes(graph, false, bdds)?
    } else {
        return Ok(None);
    };
    let minimal = simulation::reduce(subsets, bdds);
    let is_better = minimal.0.len() <= graph.0.len() || is_co_safety && !is_terminal;
    Ok((is_better && minimal.0.len() <= MAX_STATES).then_some(minimal))
}
