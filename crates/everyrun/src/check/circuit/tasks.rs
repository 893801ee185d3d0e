//! The properties of a circuit that are to be checked.

use everyrun_circuit::{Circuit, Lit, Tableau};
use everyrun_core::{Diagnostic, FaultKind, Place};
use everyrun_logic::{self as logic, Atom, Dialect, Error, Formula, Kind};

use super::subject::Subject;
use crate::args::{Check, Selection};

pub struct Task {
    pub name: String,
    pub alias: Option<String>,
    pub place: Option<Place>,
    pub question: Question,
}

pub enum Question {
    Bad(Lit),
    /// This signal is any run-time error after the start. They are sought even if they are not `is_chosen`.
    Errors {
        any: Lit,
        is_chosen: bool,
    },
    Justice(Vec<Lit>),
    /// At least one of the flags is set.
    Formula {
        formula: Formula<Lit>,
        is_linear: bool,
        is_branching: bool,
    },
    Delay {
        ends: [Formula<Lit>; 2],
        is_greatest: bool,
    },
}

impl Question {
    pub fn about(circuit: &Circuit, formula: Formula<Lit>) -> Result<Self, Error> {
        let branches = Tableau::body(&formula)
            .find(&|it| matches!(it.kind, Kind::Paths(..) | Kind::Fixpoint(..)))
            .is_some();
        let (linear, branching) =
            (Tableau::admits(&formula), everyrun_bdd::admits(circuit, &formula));
        let question =
            Self::Formula { formula, is_linear: linear.is_ok(), is_branching: branching.is_ok() };
        if branches { branching } else { linear }.map(|()| question)
    }

    pub fn delay(
        circuit: &Circuit,
        ends: &[Formula<Lit>; 2],
        is_greatest: bool,
    ) -> Result<Self, Error> {
        ends.iter().try_for_each(|it| everyrun_bdd::admits(circuit, it))?;
        Ok(Self::Delay { ends: ends.clone(), is_greatest })
    }
}

impl Task {
    /// The signal that violates it, if it is a bad state.
    pub fn bad(&self) -> Option<Lit> {
        if let Question::Bad(lit) | Question::Errors { any: lit, .. } = self.question {
            Some(lit)
        } else {
            None
        }
    }

    pub fn needs_bdds(&self) -> bool {
        matches!(self.question, Question::Formula { is_linear: false, .. } | Question::Delay { .. })
    }

    /// The signals that it is about.
    pub fn roots(&self) -> Vec<Lit> {
        match &self.question {
            Question::Justice(lits) => lits.clone(),
            Question::Formula { formula, .. } => formula.atoms().into_iter().copied().collect(),
            _ => Vec::from_iter(self.bad()),
        }
    }
}

/// Also gives the subject's circuit, with the gates that the tasks need.
pub fn choose(subject: &mut dyn Subject, args: &Check) -> Result<(Vec<Task>, Circuit), Diagnostic> {
    let mut tasks = given(subject, &args.selection)?;
    let is_own = tasks.is_empty();
    if is_own {
        tasks = subject.own_tasks(args)?;
        tasks.retain(|it| !(args.cover || args.count) || it.bad().is_some());
    }
    let mut names: Vec<_> = tasks.iter().map(|it| it.name.clone()).collect();
    let errors = FaultKind::RuntimeError.property().to_owned();
    names.extend((subject.is_reactive() && is_own && !args.cover).then(|| errors.clone()));
    if names.is_empty() && !args.count {
        return Err(Diagnostic::new(format!("{} has no property", args.model.file()))
            .with_help("give one with -f"));
    }
    let aliases = |alias: &str| {
        let has_it = |it: &&Task| {
            it.alias.as_deref() == Some(alias) || alias == "safety" && it.bad().is_some()
        };
        let own = tasks.iter().filter(has_it).map(|it| it.name.clone());
        own.chain((alias == "safety" && names.contains(&errors)).then(|| errors.clone())).collect()
    };
    let chosen = if names.is_empty() {
        Vec::new()
    } else {
        args.selection.with_aliases(&names, aliases).choose(&names)?
    };
    tasks.retain(|it| chosen.contains(&it.name));
    let mut circuit = subject.circuit().clone();
    if subject.is_reactive() {
        let any = circuit
            .aig
            .any(subject.runtime_errors().iter().filter(|it| !it.is_initial).map(|it| it.lit));
        let question = Question::Errors { any, is_chosen: chosen.contains(&errors) };
        tasks.push(Task { name: errors, alias: None, place: None, question });
    }
    Ok((tasks, circuit))
}

fn given(subject: &mut dyn Subject, selection: &Selection) -> Result<Vec<Task>, Diagnostic> {
    let mut tasks = Vec::<Task>::new();
    for (name, text) in selection.named_formulas() {
        let file = format!("-f {name}");
        let formula = logic::parse(text, Dialect::Standard, subject)
            .map_err(|it| it.diagnostic(&file, text))?;
        tasks.push(bind(subject, name, &formula, &file, text)?);
    }
    for (file, text) in selection.read_specs()? {
        for (name, formula) in
            logic::parse_spec(&text, subject).map_err(|it| it.diagnostic(&file, &text))?
        {
            if tasks.iter().any(|it| it.name == name) {
                return Err(Diagnostic::new(format!("there are two properties named `{name}`")));
            }
            tasks.push(bind(subject, name, &formula, &file, &text)?);
        }
    }
    Ok(tasks)
}

fn bind(
    subject: &mut dyn Subject,
    name: String,
    formula: &Formula<Atom>,
    file: &str,
    text: &str,
) -> Result<Task, Diagnostic> {
    let bound = formula.rewrite(&mut |part| match &part.kind {
        Kind::Atom(atom) => subject.bind(atom).map(|lit| Some(Kind::Atom(lit))),
        _ => Ok(None),
    });
    let question = bound
        .and_then(|it| Question::about(subject.circuit(), it))
        .map_err(|it| it.diagnostic(file, text))?;
    Ok(Task { name, alias: None, place: Some(logic::place(file, text, &formula.span)), question })
}
