//! The properties that claims, `trace` blocks and `accept` and `progress` labels state.

use everyrun_logic::{self as logic, Dialect, Kind};
use everyrun_promela_syntax::Span;
use everyrun_promela_syntax::ast::{BinaryOp, ClaimKind};

use super::{Origin, Property, add_atom};
use crate::program::{
    Action, Command, CommandId, Expr, Location, MISMATCH, Proctype, ProctypeId, Program,
};

pub fn implied(program: &mut Program) -> Vec<Property> {
    let claims = (0..program.proctypes.len()).filter(|&id| program.proctypes[id].claim.is_some());
    let mut properties: Vec<_> =
        claims.collect::<Vec<_>>().into_iter().map(|id| claim(program, id)).collect();
    let labels: Vec<_> =
        program.processes().flat_map(|(_, it)| &it.locations).map(|it| it.labels).collect();
    if labels.iter().any(|it| it.accept) {
        let text = "no run passes an `accept` label again and again for ever";
        let unsupported =
            program.processes().any(|(_, it)| hides_acceptance(program, it)).then(|| {
                "an `accept` label is in the middle of an `atomic`, where no state shows it"
                    .to_owned()
            });
        let acceptance = property(
            program,
            "acceptance",
            text,
            "not always eventually p0",
            vec![Expr::Accepting],
        );
        properties.push(Property { unsupported, ..acceptance });
    }
    if labels.iter().any(|it| it.progress) {
        let text = "every infinite run passes a `progress` label again and again";
        let progress = property(
            program,
            "progress",
            text,
            "always eventually not p0",
            vec![Expr::NonProgress],
        );
        properties.push(Property { repeats_endings: false, ..progress });
    }
    properties
}

/// Whether a process can pass an `accept` label but never rest at it.
fn hides_acceptance(program: &Program, proctype: &Proctype) -> bool {
    let command = |id: CommandId| &program.commands[id];
    let steps = || proctype.locations.iter().flat_map(Location::commands).map(command);
    let mut accepting = (0..).zip(&proctype.locations).skip(1).filter(|it| it.1.labels.accept);
    accepting.any(|(id, location)| {
        let mut entries = steps().filter(|it| it.target == id).peekable();
        entries.peek().is_some()
            && entries.all(|it| it.continues)
            && location.commands().any(|it| command(it).action.never_blocks())
    })
}

/// `formula` calls the conditions `p0`, `p1` and so on.
fn property(
    program: &mut Program,
    name: &str,
    text: &str,
    formula: &str,
    conditions: Vec<Expr>,
) -> Property {
    let formula = logic::parse(formula, Dialect::Standard, &()).ok().and_then(|formula| {
        let numbered = formula.rewrite(&mut |part| match &part.kind {
            Kind::Atom(atom) => atom.text[1..].parse().map(|index: usize| Some(Kind::Atom(index))),
            _ => Ok(None),
        });
        numbered.ok()
    });
    Property {
        name: name.to_owned(),
        formula: formula.expect("the formulas in this file are well formed"),
        repeats_endings: true,
        unsupported: None,
        vacuity: Vec::new(),
        text: text.to_owned(),
        atoms: conditions
            .into_iter()
            .map(|it| add_atom(program, it, Span::default(), None))
            .collect(),
        watched: None,
        origin: Origin::default(),
        is_given: false,
    }
}

/// Whether the watched block is at one of these locations.
fn is_at(locations: &[i32]) -> Expr {
    match locations {
        [] => Expr::Constant(0),
        &[only] => Expr::binary(BinaryOp::Equal, Expr::Watched, Expr::Constant(only)),
        _ => {
            let (left, right) = locations.split_at(locations.len() / 2);
            Expr::binary(BinaryOp::BitOr, is_at(left), is_at(right))
        }
    }
}

fn claim(program: &mut Program, id: ProctypeId) -> Property {
    let claim = program.proctypes[id].clone();
    let at = |test: &dyn Fn(&Location) -> bool| {
        is_at(
            &(0..)
                .zip(&claim.locations)
                .filter(|(_, it)| test(it))
                .map(|(id, _)| id)
                .collect::<Vec<_>>(),
        )
    };
    let accepts = at(&|it| it.labels.accept);
    let (text, formula, conditions) = match claim.claim {
        Some(ClaimKind::Trace) => (
            "sends and receives follow the `trace` block, and stop only where it may end",
            "(always (not p0 and (p1 implies p2))) and not always eventually p3",
            vec![is_at(&[MISMATCH]), Expr::Halted, at(&|it| it.labels.end), accepts],
        ),
        Some(ClaimKind::Notrace) => {
            let ends = at(&|it| {
                it.commands().any(|id| matches!(program.commands[id].action, Action::Exit))
            });
            (
                "no run matches the whole `notrace` block",
                "(always not p0) and not always eventually p1",
                vec![ends, accepts],
            )
        }
        _ => ("no run matches the never claim", "not always eventually p0", vec![accepts]),
    };
    // With a never claim, the model itself repeats endings, and reports the claim's end as a fault.
    Property {
        repeats_endings: claim.claim != Some(ClaimKind::Never),
        unsupported: obstacle(program, &claim).map(str::to_owned),
        watched: Some(id),
        ..property(program, &claim.name, text, formula, conditions)
    }
}

/// What a claim does that would change the model instead of watching it.
fn obstacle(program: &Program, claim: &Proctype) -> Option<&'static str> {
    let mut commands =
        claim.locations.iter().flat_map(Location::commands).map(|id| &program.commands[id]);
    if claim.claim != Some(ClaimKind::Never) {
        let is_event =
            |it: &Command| it.action.channel().is_some() || matches!(it.action, Action::Exit);
        return (!commands.all(is_event))
            .then_some("each of its steps must be a send or a receive");
    }
    let interferes = |it: &Command| {
        it.action.channel().is_some()
            || matches!(it.action, Action::SetPriority { .. })
            || it
                .access()
                .writes
                .iter()
                .any(|place| program.variables[place.variable].owner.is_none())
    };
    (commands.any(interferes) || !claim.frame.channels.is_empty())
        .then_some("it changes the model's variables or channels, and a claim may only watch")
}
