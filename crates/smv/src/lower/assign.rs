//! Assignments, and the values that they give to variables.

use everyrun_circuit::{Lit, words};
use everyrun_logic::{Error, Span};

use super::resolve::no_next;
use super::{Closure, Context, Effects, Entity, Lowering, Task, Time};
use crate::Result;
use crate::fault::Fault;
use crate::integer::multiplex;
use crate::syntax::{Expr, Kind, Moment, Node, Role};
use crate::value::{Typed, Value};

/// What is known of a variable's code at some time.
#[derive(Clone)]
pub struct Update {
    /// The code, if it is a function of the frame.
    pub code: Option<Vec<Lit>>,
    /// Whether the variable's leaves for that time have a code that is allowed. Where there is a fault,
    /// any is, so that an error does not remove the state that has it.
    pub admits: Lit,
    pub fault: Fault,
}

impl Lowering {
    /// Records `target := expr`.
    pub(super) fn assign(
        &mut self,
        moment: Moment,
        target: &Expr,
        expr: &Expr,
        scope: usize,
    ) -> Result<()> {
        let name = self.target(target, scope)?;
        self.assign_to((&name, &target.span), moment, Closure { expr: expr.clone(), scope })
    }

    fn assign_to(
        &mut self,
        (name, span): (&str, &Span),
        moment: Moment,
        closure: Closure,
    ) -> Result<()> {
        let refusal = |why, help| Err(Error::new(span, format!("`{name}` {why}")).with_help(help));
        let variable = match self.names.get(name) {
            Some(&Entity::Variable(index)) => &mut self.variables[index],
            Some(&Entity::Array(low, high)) if closure.expr.is_path() => {
                return (low..=high).try_for_each(|at| {
                    let place = &closure.expr.span;
                    let index = Node::new(Kind::Integer(at), Vec::new(), place.clone());
                    let expr =
                        Node::new(Kind::Index, vec![closure.expr.clone(), index], place.clone());
                    self.assign_to(
                        (&format!("{name}[{at}]"), span),
                        moment,
                        Closure { expr, ..closure },
                    )
                });
            }
            Some(Entity::Array(..)) => {
                return refusal("is an array", "assign each of its elements");
            }
            Some(_) => return refusal("is not a variable", "assign only what VAR declares"),
            None => return Err(self.undeclared((name, span))),
        };
        let process = self.scopes[closure.scope].process;
        let is_taken = match (moment, &variable.present) {
            (Moment::Next, Some((Moment::Always, _))) => true,
            (Moment::Next, _) => variable.nexts.contains_key(&process),
            (_, present) => {
                present.is_some() || moment == Moment::Always && !variable.nexts.is_empty()
            }
        };
        match (variable.role, moment) {
            (Role::Input, _) => return refusal("is an input", "restrict it with TRANS"),
            (Role::Frozen, Moment::Always | Moment::Next) => {
                return refusal("is frozen", "assign only its `init` value");
            }
            _ if is_taken => return refusal("is assigned twice", "join the two in one `case`"),
            (_, Moment::Next) => _ = variable.nexts.insert(process, closure),
            _ => variable.present = Some((moment, closure)),
        }
        Ok(())
    }

    /// The value of a variable, which is meaningless where its assignment fails.
    pub(super) fn read(
        &mut self,
        index: usize,
        context: Context,
        span: &Span,
    ) -> Result<(Value, Effects)> {
        let (reads_input, reads_next) =
            (self.variables[index].role == Role::Input, context.time == Time::Next);
        if reads_input && reads_next {
            return Err(no_next((&self.variables[index].name, span)));
        }
        let mover = context.mover.filter(|_| reads_next);
        let task = Task::Variable(index, context.time, mover);
        if let Some(known) = self.values.get(&task) {
            return Ok(known.clone());
        }
        let update = self.update(index, context.time, mover, span)?;
        let variable = &self.variables[index];
        let code = if reads_next {
            update.code.as_ref().unwrap_or(&variable.choice)
        } else {
            &variable.code
        };
        let effects = Effects { fault: update.fault.inherited(), reads_input, reads_next };
        let found = (variable.domain.decode(&mut self.aig, code), effects);
        self.values.insert(task, found.clone());
        Ok(found)
    }

    /// What the assignments say of a variable at `time`. `span` is what asks.
    pub(super) fn update(
        &mut self,
        index: usize,
        time: Time,
        mover: Option<usize>,
        span: &Span,
    ) -> Result<Update> {
        let task = Task::Variable(index, time, mover);
        if let Some(known) = self.updates.get(&task) {
            return Ok(known.clone());
        }
        let variable = &self.variables[index];
        let name = match time {
            Time::Next => format!("next({})", variable.name),
            _ => variable.name.clone(),
        };
        let free = Update { code: None, admits: Lit::TRUE, fault: Fault::default() };
        let update = self.acyclic(task, (&name, span), |this| {
            let variable = &this.variables[index];
            match (time, variable.present.clone(), mover) {
                (_, Some((Moment::Always, closure)), _)
                | (Time::Initial, Some((_, closure)), _) => {
                    let context = Context { scope: closure.scope, time, mover };
                    this.right_side(index, &closure.expr, context, time == Time::Next)
                }
                (Time::Initial | Time::Now, ..) => Ok(free),
                _ if variable.role == Role::Frozen => Ok(this.unchanged(index)),
                _ if variable.nexts.is_empty() => Ok(free),
                (.., Some(process)) => match variable.nexts.get(&process).cloned() {
                    Some(Closure { expr, scope }) => this.right_side(
                        index,
                        &expr,
                        Context { scope, time: Time::Now, mover },
                        true,
                    ),
                    None => Ok(this.unchanged(index)),
                },
                (.., None) => this.interleaved(index, span),
            }
        })?;
        self.updates.insert(task, update.clone());
        Ok(update)
    }

    fn unchanged(&mut self, index: usize) -> Update {
        let variable = &self.variables[index];
        let admits = words::equal(&mut self.aig, &variable.choice, &variable.code);
        Update { code: Some(variable.code.clone()), admits, fault: Fault::default() }
    }

    /// A variable that some processes assign stays as it is while another moves.
    fn interleaved(&mut self, index: usize, span: &Span) -> Result<Update> {
        let mut parts = Vec::new();
        for process in self.variables[index].nexts.keys().copied().collect::<Vec<_>>() {
            parts.push((
                self.running[process],
                self.update(index, Time::Next, Some(process), span)?,
            ));
        }
        if parts.len() < self.running.len() {
            parts.push((!self.aig.any(parts.iter().map(|it| it.0)), self.unchanged(index)));
        }
        let codes: Option<Vec<_>> =
            parts.iter().map(|it| Some((it.0, it.1.code.clone()?))).collect();
        let admits: Vec<_> = parts.iter().map(|it| self.aig.or(!it.0, it.1.admits)).collect();
        Ok(Update {
            code: codes.map(|it| multiplex(&mut self.aig, &it)),
            admits: self.aig.all(admits),
            fault: self.faults.join(&mut self.aig, parts.iter().map(|it| (it.0, it.1.fault))),
        })
    }

    fn right_side(
        &mut self,
        index: usize,
        expr: &Expr,
        context: Context,
        is_next: bool,
    ) -> Result<Update> {
        let ((code, admits), effects) = self.isolated(|this| {
            let value = this.evaluate(expr, context)?;
            let (code, admits, fits) =
                this.store(index, value, is_next).map_err(|it| it.at(&expr.span))?;
            this.raise(!fits, &expr.span, |this| {
                let variable = &this.variables[index];
                format!("`{}` is given a value outside {}", variable.name, variable.domain)
            });
            Ok((code, admits))
        })?;
        if !is_next {
            super::system::refuse_step(effects, expr, "an initial or a plain assignment")?;
        }
        Ok(Update { code, admits: self.aig.or(admits, effects.fault.lit), fault: effects.fault })
    }

    /// The code of `value` unless it is a set, whether the variable has it, and whether its type has.
    fn store(
        &mut self,
        index: usize,
        value: Value,
        is_next: bool,
    ) -> Typed<(Option<Vec<Lit>>, Lit, Lit)> {
        let (aig, variable) = (&mut self.aig, &self.variables[index]);
        let (domain, leaves) =
            (&variable.domain, if is_next { &variable.choice } else { &variable.code });
        let Value::Set(members) = value else {
            let (code, fits) = domain.encode(aig, &value)?;
            let admits = words::equal(aig, leaves, &code);
            return Ok((Some(code), admits, fits));
        };
        let mut fits = Vec::new();
        for (guard, member) in &members {
            let is_included = domain.includes(aig, member)?;
            fits.push(aig.or(!*guard, is_included));
        }
        Ok((None, domain.decode(aig, leaves).is_among(aig, &members)?, aig.all(fits)))
    }
}
