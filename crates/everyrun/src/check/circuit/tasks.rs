//! The properties of a circuit that are to be checked.

use everyrun_circuit::{Lit, Tableau};
use everyrun_core::{Diagnostic, Place};
use everyrun_hardware::{Design, Goal};
use everyrun_logic::{self as logic, Atom, Dialect, Formula, Kind};

use crate::args::{Check, Selection};

pub struct Task {
    pub name: String,
    pub alias: Option<String>,
    pub place: Option<Place>,
    pub question: Question,
}

pub enum Question {
    Own(Goal),
    Formula(Formula<Lit>),
}

impl Task {
    /// The signal that violates it, if it is a bad state.
    pub fn bad(&self) -> Option<Lit> {
        if let Question::Own(Goal::Bad(lit)) = self.question { Some(lit) } else { None }
    }

    /// The signals that it is about.
    pub fn roots(&self) -> Vec<Lit> {
        match &self.question {
            Question::Own(goal) => goal.lits().to_vec(),
            Question::Formula(formula) => formula.atoms().into_iter().copied().collect(),
        }
    }
}

pub fn choose(design: &mut Design, args: &Check) -> Result<Vec<Task>, Diagnostic> {
    let mut tasks = given(design, &args.selection)?;
    if tasks.is_empty() {
        tasks = own(design, args)?;
    }
    let names: Vec<_> = tasks.iter().map(|it| it.name.clone()).collect();
    let aliases = |alias: &str| {
        let has_it = |it: &&Task| {
            it.alias.as_deref() == Some(alias) || alias == "safety" && it.bad().is_some()
        };
        tasks.iter().filter(has_it).map(|it| it.name.clone()).collect()
    };
    let chosen = args.selection.with_aliases(&names, aliases).choose(&names)?;
    tasks.retain(|it| chosen.contains(&it.name));
    Ok(tasks)
}

fn own(design: &Design, args: &Check) -> Result<Vec<Task>, Diagnostic> {
    let wanted =
        design.properties.iter().filter(|it| !args.cover || matches!(it.goal, Goal::Bad(_)));
    let task = |it: &everyrun_hardware::Property| Task {
        name: it.name.clone(),
        alias: it.alias.clone(),
        place: None,
        question: Question::Own(it.goal.clone()),
    };
    let tasks: Vec<_> = wanted.map(task).collect();
    let file = args.model.file();
    match &tasks[..] {
        [] => Err(Diagnostic::new(format!("{file} has no property")).with_help("give one with -f")),
        _ if design.is_hollow => {
            Err(Diagnostic::new(format!("{file} has no property but the constant false"))
                .with_help(
                    "Yosys writes that when no assertion is left: read the source with -formal, \
                 and see that the assertions are in the top module or below it",
                ))
        }
        _ => Ok(tasks),
    }
}

fn given(design: &mut Design, selection: &Selection) -> Result<Vec<Task>, Diagnostic> {
    let mut tasks = Vec::<Task>::new();
    for (name, text) in selection.named_formulas() {
        let file = format!("-f {name}");
        let formula = logic::parse(text, Dialect::Standard, design)
            .map_err(|it| it.diagnostic(&file, text))?;
        tasks.push(bind(design, name, &formula, &file, text)?);
    }
    for (file, text) in selection.read_specs()? {
        for (name, formula) in
            logic::parse_spec(&text, design).map_err(|it| it.diagnostic(&file, &text))?
        {
            if tasks.iter().any(|it| it.name == name) {
                return Err(Diagnostic::new(format!("there are two properties named `{name}`")));
            }
            tasks.push(bind(design, name, &formula, &file, &text)?);
        }
    }
    Ok(tasks)
}

fn bind(
    design: &mut Design,
    name: String,
    formula: &Formula<Atom>,
    file: &str,
    text: &str,
) -> Result<Task, Diagnostic> {
    let bound = formula.rewrite(&mut |part| match &part.kind {
        Kind::Atom(atom) => design.atom(atom).map(|lit| Some(Kind::Atom(lit))),
        _ => Ok(None),
    });
    let bound = bound
        .and_then(|it| Tableau::admits(&it).map(|()| it))
        .map_err(|it| it.diagnostic(file, text))?;
    let place = Some(logic::place(file, text, &formula.span));
    Ok(Task { name, alias: None, place, question: Question::Formula(bound) })
}
