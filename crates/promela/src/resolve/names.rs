//! Scopes and the lookup of names.

use everyrun_promela_syntax::ast::Name;
use rustc_hash::FxHashMap;

use super::{Reported, Resolved, Resolver};
use crate::program::{ProctypeId, VariableId};

/// The names that the language itself declares.
pub const PREDEFINED: [&str; 5] = ["_", "_pid", "_last", "_nr_pr", "_priority"];

pub type Scope = FxHashMap<String, Symbol>;

#[derive(Clone, Copy, Debug)]
pub enum Symbol {
    Variable(VariableId),
    /// An `mtype` constant.
    Constant(i32),
    Record(usize),
    /// Its declaration was refused, so its uses need no error of their own.
    Broken,
}

impl Resolver<'_> {
    /// Declares `name` in the innermost scope.
    pub(super) fn bind(&mut self, name: &Name, symbol: Symbol) {
        let scope = self.scopes.last_mut().unwrap_or(&mut self.globals);
        if PREDEFINED.contains(&name.text.as_str()) {
            self.error(name.span, format!("`{}` is predefined", name.text), "choose another name");
        } else if scope.insert(name.text.clone(), symbol).is_some() {
            self.error(
                name.span,
                format!("`{}` is declared twice", name.text),
                "rename one of them",
            );
        }
    }

    pub(super) fn find(&self, name: &str) -> Option<Symbol> {
        self.scopes.iter().rev().chain([&self.globals]).find_map(|scope| scope.get(name)).copied()
    }

    pub(super) fn lookup(&mut self, name: &Name) -> Resolved<Symbol> {
        match self.find(&name.text) {
            Some(Symbol::Broken) => Err(Reported),
            Some(symbol) => Ok(symbol),
            None => {
                let known = self.scopes.iter().chain([&self.globals]).flat_map(Scope::keys);
                let known: Vec<_> = known.map(String::as_str).chain(PREDEFINED).collect();
                let help = self.suggestion(name, known, self.remedy_for_undeclared(name).as_str());
                Err(self.error(name.span, format!("`{}` is not declared", name.text), help))
            }
        }
    }

    fn remedy_for_undeclared(&self, name: &Name) -> String {
        let mut variables = self.program.variables.iter().filter(|it| it.field.name == name.text);
        match variables.find_map(|it| it.owner).filter(|&owner| Some(owner) != self.current) {
            Some(owner) => {
                let owner = &self.program.proctypes[owner].name;
                format!("it is a local of `{owner}`, so write `{owner}:{}`", name.text)
            }
            None => "declare it, as in `byte x;`".to_owned(),
        }
    }

    pub(super) fn lookup_proctype(&mut self, name: &Name) -> Resolved<ProctypeId> {
        if let Some((id, _)) = self.program.processes().find(|(_, p)| p.name == name.text) {
            return Ok(id);
        }
        let known = self.program.processes().map(|(_, proctype)| proctype.name.as_str());
        let help = self.suggestion(name, known, "declare it with `proctype`");
        Err(self.error(name.span, format!("there is no proctype `{}`", name.text), help))
    }

    /// The nearest of the `known` names as a question, or else `otherwise`.
    pub(super) fn suggestion<'n>(
        &self,
        name: &Name,
        known: impl IntoIterator<Item = &'n str>,
        otherwise: &str,
    ) -> String {
        if self.errors.len() >= crate::limits::ERRORS {
            return String::new();
        }
        everyrun_core::nearest(&name.text, known)
            .map_or_else(|| otherwise.to_owned(), |near| format!("did you mean `{near}`?"))
    }
}
