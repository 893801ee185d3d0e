//! Refuses a formula whose truth could rest on comparing values that no event mentions.
//!
//! One fresh value stands for all of those, which is exact for events and for equality with a known
//! value, but not for `x < 5`. Such a test is deferred, and is harmless if the rest of the formula
//! decides without it, as in `bid(x) -> x < 5`. This is checked by abstract interpretation.

use everyrun_core::Diagnostic;
use everyrun_logic::Error;

use crate::compile::{Compiled, compile};
use crate::graph::{Graph, Lit, NodeId, Op};
use crate::pattern::{Slot, Slots, members};
use crate::test::{Expr, Test};
use crate::{Relation, Rule, Timing};

/// What a formula is, at every position, when one variable is fresh.
#[derive(Clone, Copy, PartialEq)]
enum Truth {
    Always(bool),
    /// It varies, and is the same for all fresh values.
    Uniform,
    /// It may rest on this comparison.
    RestsOn(NodeId),
}

/// The compiled form of a rule that can be monitored.
pub fn admitted(rule: &Rule, timing: Timing) -> Result<Compiled, Diagnostic> {
    let compiled = compile(&rule.formula, timing).and_then(|it| admit(&it).map(|()| it));
    compiled.map_err(|error| rule.diagnostic(&error))
}

fn admit(Compiled { graph, heads, atoms, .. }: &Compiled) -> Result<(), Error> {
    let nodes = graph.reachable(heads.iter().map(|it| it.body));
    let outer = heads.iter().flat_map(|head| members(head.variables).map(|slot| (slot, head.body)));
    let inner = nodes.iter().filter_map(|&it| {
        if let Op::Exists(slot, body) = graph.nodes[it].op { Some((slot, body)) } else { None }
    });
    let binders: Vec<_> = outer.chain(inner).collect();
    let fault = |slot, admitted| {
        let truths = truths(graph, &nodes, slot, admitted);
        let bodies = binders.iter().filter(|it| it.0 == slot);
        bodies
            .map(|it| truths[it.1.node()])
            .find_map(|it| if let Truth::RestsOn(test) = it { Some(test) } else { None })
    };
    // `x == y` is harmless for `x` once `y` is admitted, so this goes round.
    let mut admitted: Slots = 0;
    loop {
        let (before, mut refusal) = (admitted, None);
        for slot in (0..graph.variables.len()).filter(|slot| before >> slot & 1 == 0) {
            match fault(slot, admitted) {
                None => admitted |= 1 << slot,
                Some(test) => refusal = refusal.or(Some((slot, test))),
            }
        }
        let Some((slot, test)) = refusal else { return Ok(()) };
        if admitted == before {
            let name = &graph.variables[slot];
            let span = atoms.iter().find(|it| it.0.node() == test).map(|it| it.1.clone());
            let message =
                format!("this would have to be judged for every `{name}` that no event mentions");
            return Err(Error::new(&span.unwrap_or_default(), message).with_help(format!(
                "let an event give `{name}` its value, as in `forall {name}: bid({name}) -> {name} < 100`"
            )));
        }
    }
}

/// By node.
fn truths(graph: &Graph, nodes: &[NodeId], slot: Slot, admitted: Slots) -> Vec<Truth> {
    let mut truths = vec![Truth::Uniform; graph.nodes.len()];
    for &id in nodes {
        let node = &graph.nodes[id];
        let of = |lit: Lit| match truths[lit.node()] {
            Truth::Always(value) => Truth::Always(value != lit.is_negated()),
            other => other,
        };
        let is = |lit, value| of(lit) == Truth::Always(value);
        let operands = node.op.operands();
        let unless_tainted =
            operands.iter().map(|&it| of(it)).find(|it| matches!(it, Truth::RestsOn(_)));
        truths[id] = match node.op {
            Op::True => Truth::Always(true),
            _ if node.free >> slot & 1 == 0 => Truth::Uniform,
            Op::Match(_) => Truth::Always(false),
            Op::Compare(ref test, ref fields) => match test.relation {
                _ if !isolates(test, slot, admitted) => Truth::RestsOn(id),
                Relation::Equal => Truth::Always(false),
                Relation::Unequal if is_plain(test) && fields.is_empty() => Truth::Always(true),
                Relation::Unequal => Truth::Uniform,
                _ => Truth::RestsOn(id),
            },
            Op::And(_) if operands.iter().any(|&it| is(it, false)) => Truth::Always(false),
            Op::And(_) if operands.iter().all(|&it| is(it, true)) => Truth::Always(true),
            Op::Exists(_, body) => of(body),
            Op::Next(only) if is(only, false) => Truth::Always(false),
            Op::Until { span, is_weak: true, .. } if is(span.hold, true) => Truth::Always(true),
            Op::Until { span, is_weak, .. }
                if is(span.goal, false) && (!is_weak || is(span.hold, false)) =>
            {
                Truth::Always(false)
            }
            Op::Since(span) if is(span.goal, false) => Truth::Always(false),
            Op::Until { span, .. } | Op::Since(span)
                if is(span.goal, true) && span.interval.low == 0 =>
            {
                Truth::Always(true)
            }
            _ => unless_tainted.unwrap_or(Truth::Uniform),
        };
    }
    truths
}

/// Whether the variable is alone on one side, and the other has only admitted ones.
fn isolates(test: &Test, slot: Slot, admitted: Slots) -> bool {
    let is_so =
        |own: &Expr, other: &Expr| *own == Expr::Variable(slot) && other.slots() & !admitted == 0;
    is_so(&test.left, &test.right) || is_so(&test.right, &test.left)
}

/// Whether it has no arithmetic, which could fail and make it false.
fn is_plain(test: &Test) -> bool {
    !matches!(test.left, Expr::Apply(..)) && !matches!(test.right, Expr::Apply(..))
}
