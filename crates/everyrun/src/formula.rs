//! `everyrun formula`: what a formula means.

use everyrun_logic::{Dialect, Error, Language, parse, translate};
use serde::Serialize;

use crate::{Exit, Result, output};

#[derive(clap::Args)]
pub struct Args {
    /// A formula, such as 'always (request -> eventually reply)'
    #[arg(value_name = "FORMULA")]
    text: String,
    /// Print its Büchi automaton, in the HOA format
    #[arg(long)]
    hoa: bool,
}

#[derive(Serialize)]
struct Document {
    schema: u32,
    formula: String,
    logic: String,
    atoms: Vec<String>,
    meaning: String,
    classes: Vec<&'static str>,
    undecided: Vec<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hoa: Option<String>,
}

pub fn formula(args: &Args, json: bool) -> Result<Exit> {
    let placed = |error: Error| error.diagnostic("formula", &args.text);
    let formula = parse(&args.text, Dialect::Standard, &()).map_err(placed)?;
    let (numbered, atoms) = formula.numbered();
    let automaton = args.hoa.then(|| translate(&numbered)).transpose().map_err(placed)?;
    let hoa = automaton.map(|automaton| automaton.to_hoa(&formula.to_string(), &atoms));
    if !json && let Some(hoa) = &hoa {
        output::print_raw(hoa)?;
        return Ok(Exit::Success);
    }

    let language = Language::of(&numbered);
    let classes = || language.iter().flat_map(Language::classes);
    let names = |answer| classes().filter(|it| it.applies == answer).map(|it| it.name).collect();
    let document = Document {
        schema: 1,
        formula: formula.to_string(),
        logic: formula.logic().to_string(),
        atoms,
        meaning: formula.in_english(),
        classes: names(Some(true)),
        undecided: names(None),
        hoa,
    };
    output::print_raw(&match json {
        true => serde_json::to_string(&document).expect("every key is a string") + "\n",
        false => text(&document, language),
    })?;
    Ok(Exit::Success)
}

fn text(document: &Document, language: Option<Language>) -> String {
    let mut rows = vec![("formula", document.formula.clone()), ("logic", document.logic.clone())];
    if !document.atoms.is_empty() {
        rows.push(("atoms", format!("`{}`", document.atoms.join("`, `"))));
    }
    let classes = language.iter().flat_map(Language::classes).filter(|it| it.applies == Some(true));
    rows.extend(classes.map(|it| ("class", format!("{}: {}", it.name, it.meaning))));
    if !document.undecided.is_empty() {
        rows.push(("class", format!("too large to decide: {}", document.undecided.join(", "))));
    } else if language.is_some() && document.classes.is_empty() {
        rows.push(("class", "a mix of safety and liveness".to_owned()));
    }
    rows.push(("meaning", document.meaning.clone()));
    rows.iter().map(|(name, value)| format!("{name:<9}{value}\n")).collect()
}
