//! What a name stands for. Parameters are passed by reference.

use everyrun_circuit::Lit;
use everyrun_core::nearest;
use everyrun_logic::{Error, Span};

use super::{Closure, Context, Effects, Entity, Lowering, Task, Time, qualified};
use crate::Result;
use crate::integer::Integer;
use crate::syntax::{Expr, Kind};
use crate::value::Value;

/// Full names, each under a guard, of which exactly one holds. Only a variable index gives several. They
/// need not be declared: a flattened model has an `a.b` and no `a`.
type Candidates = Vec<(Lit, String)>;

impl Lowering {
    fn locate(&mut self, path: &Expr, context: Context) -> Result<Candidates> {
        let here = &self.scopes[context.scope].path;
        match (&path.kind, &path.operands[..]) {
            (Kind::Name(name), _) => Ok(vec![(Lit::TRUE, qualified(here, name))]),
            (Kind::This, _) => Ok(vec![(Lit::TRUE, here.clone())]),
            (Kind::Field(field), [base]) => {
                let bases = self.referents(base, context)?.into_iter();
                Ok(bases.map(|(guard, base)| (guard, qualified(&base, field))).collect())
            }
            (Kind::Index, [base, index]) => {
                let bases = self.referents(base, context)?;
                let index =
                    self.evaluate(index, context)?.integer().map_err(|it| it.at(&index.span))?;
                let mut elements = Vec::new();
                for (guard, base) in bases {
                    elements.extend(self.elements(guard, &base, &index, &path.span)?);
                }
                Ok(elements)
            }
            _ => Err(Error::new(
                &path.span,
                "expected the name of a variable, an array or an instance",
            )
            .with_help("to select one bit of a word, write `w[3:3]`")),
        }
    }

    /// The same, past the parameters and definitions that are only other names.
    pub(super) fn referents(&mut self, path: &Expr, context: Context) -> Result<Candidates> {
        let mut referents = Vec::new();
        for (guard, name) in self.deeper(&path.span, |this| this.locate(path, context))? {
            match self.names.get(&name) {
                Some(&Entity::Definition(index)) if self.definitions[index].expr.is_path() => {
                    let Closure { expr, scope } = self.definitions[index].clone();
                    let follow =
                        |this: &mut Self| this.referents(&expr, Context { scope, ..context });
                    let (further, effects) =
                        self.acyclic(Task::Alias(index), (&name, &path.span), |this| {
                            this.deeper(&path.span, |this| this.isolated(follow))
                        })?;
                    self.absorb(&[(guard, effects)]);
                    referents
                        .extend(further.into_iter().map(|it| (self.aig.and(guard, it.0), it.1)));
                }
                _ => referents.push((guard, name)),
            }
        }
        Ok(referents)
    }

    fn elements(
        &mut self,
        guard: Lit,
        array: &str,
        index: &Integer,
        span: &Span,
    ) -> Result<Candidates> {
        let element = |index| format!("{array}[{index}]");
        let (low, high) = match (self.names.get(array), index.constant()) {
            (_, Some(index)) if self.names.contains_key(&element(index)) => (index, index),
            (Some(&Entity::Array(low, high)), _) if index.high < low || high < index.low => {
                return Err(Error::new(span, format!("this index is outside `{array}`"))
                    .with_help(format!("its indices are {low}..{high}")));
            }
            (Some(&Entity::Array(low, high)), _) => (low, high),
            (None, Some(index)) => (index, index),
            _ => {
                return Err(Error::new(span, format!("`{array}` is not an array"))
                    .with_help("to select one bit of a word, write `w[3:3]`"));
            }
        };
        let is_inside = index.is_between(&mut self.aig, low, high);
        let is_outside = self.aig.and(guard, !is_inside);
        self.raise(is_outside, span, |_| format!("an index of `{array}` is outside {low}..{high}"));
        let (low, high) = (low.max(index.low), high.min(index.high));
        self.spend((high - low) as usize, span)?;
        let candidate = |at: i128| {
            let is_it = index.equal(&mut self.aig, &at.into());
            let is_it = if at == low { self.aig.or(is_it, !is_inside) } else { is_it };
            (self.aig.and(guard, is_it), element(at))
        };
        Ok((low..=high).map(candidate).collect())
    }

    /// The name that a definition gives.
    pub(super) fn fixed_name(&mut self, path: &Expr, scope: usize) -> Result<String> {
        let located = self.isolated(|this| this.locate(path, Context::at(scope, Time::Now)))?;
        only(located, &path.span)
    }

    /// The name of what an assignment is to.
    pub(super) fn target(&mut self, path: &Expr, scope: usize) -> Result<String> {
        only(self.isolated(|this| this.referents(path, Context::at(scope, Time::Now)))?, &path.span)
    }

    /// The value of a path.
    pub(super) fn look_up(&mut self, path: &Expr, context: Context) -> Result<Value> {
        let symbol = path.spelling().and_then(|it| self.symbols.get(it.as_str()).cloned());
        let (mut choices, mut effects) = (Vec::new(), Vec::new());
        for (guard, name) in self.locate(path, context)? {
            let about = (name.as_str(), &path.span);
            let (value, effect) = match (self.names.get(&name).copied(), &symbol) {
                (Some(Entity::Variable(_) | Entity::Definition(_)), Some(symbol)) => {
                    let message =
                        format!("`{symbol}` is both a constant and a name in this module");
                    return Err(Error::new(&path.span, message).with_help("rename one of them"));
                }
                (_, Some(symbol)) => return Ok(symbol.clone().into()),
                (Some(Entity::Variable(index)), _) => self.read(index, context, &path.span)?,
                (Some(Entity::Definition(index)), _) => self.expand(index, context, about)?,
                (Some(Entity::Running(_)), _) if context.time == Time::Next => {
                    return Err(no_next(about));
                }
                (Some(Entity::Running(process)), _) => {
                    let effects = Effects { reads_input: true, ..Effects::default() };
                    (Value::Boolean(self.running[process]), effects)
                }
                (Some(Entity::Array(..) | Entity::Instance), _) => {
                    return Err(Error::new(
                        &path.span,
                        "an array or an instance has no value of its own",
                    )
                    .with_help("name one of its parts"));
                }
                (None, _) => return Err(self.undeclared(about)),
            };
            choices.push((guard, value));
            effects.push((guard, effect));
        }
        self.absorb(&effects);
        Value::select(&mut self.aig, choices).map_err(|it| it.at(&path.span))
    }

    /// The value of a definition or a parameter.
    pub(super) fn expand(
        &mut self,
        index: usize,
        context: Context,
        about: (&str, &Span),
    ) -> Result<(Value, Effects)> {
        // Which process moves matters only to next values.
        let [general, special] =
            [None, context.mover].map(|it| Task::Definition(index, context.time, it));
        let general_value = self.values.get(&general).filter(|it| !it.1.reads_next);
        if let Some(known) = general_value.or(self.values.get(&special)) {
            return Ok(known.clone());
        }
        let Closure { expr, scope } = self.definitions[index].clone();
        let found = self.acyclic(special, about, |this| {
            this.isolated(|this| this.evaluate(&expr, Context { scope, ..context }))
        })?;
        self.values.insert(if found.1.reads_next { special } else { general }, found.clone());
        Ok(found)
    }

    pub(super) fn undeclared(&self, (name, span): (&str, &Span)) -> Error {
        let (path, last) = name.rsplit_once('.').unwrap_or(("", name));
        let prefix = qualified(path, "");
        let siblings = self.names.keys().filter_map(|it| it.strip_prefix(&prefix));
        let help = match nearest(last, siblings.chain(self.symbols.iter().map(|it| &**it))) {
            _ if matches!(last, "true" | "false") => format!("write `{}`", last.to_uppercase()),
            _ if last == "running" => "only a model with a `process` has it".into(),
            _ if last.split_once('-').is_some_and(|it| self.declares(&qualified(path, it.0))) => {
                "a `-` is part of a name, so put spaces around one that subtracts".into()
            }
            Some(other) => format!("did you mean `{other}`?"),
            None => "declare it under VAR or DEFINE, or list it in an enumeration".into(),
        };
        Error::new(span, format!("`{name}` is not declared")).with_help(help)
    }
}

pub fn no_next((name, span): (&str, &Span)) -> Error {
    Error::new(span, format!("`{name}` is an input, which has no next value"))
        .with_help("an input belongs to the step, so use it outside `next`")
}

fn only((mut names, effects): (Candidates, Effects), span: &Span) -> Result<String> {
    match names.pop() {
        Some((_, name)) if names.is_empty() && effects.fault.lit == Lit::FALSE => Ok(name),
        _ => Err(Error::new(span, "an index on the left of `:=` must be a constant")
            .with_help("assign each element, with a `case` on the index")),
    }
}
