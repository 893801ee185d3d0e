//! Compound statements and jumps.

use crate::feature::Feature;
use crate::generator::{Generator, braced, options};
use crate::scope::{Context, Role, Type, Variable};

const MAX_DEPTH: usize = 3;

impl Generator {
    /// The context inside a compound statement, if there is room for one.
    fn nest(&self, context: Context) -> Option<Context> {
        (context.depth < MAX_DEPTH && self.body.fuel > 0).then(|| context.inside())
    }

    pub(crate) fn selection(&mut self, context: Context) -> Option<String> {
        let inner = self.nest(context)?;
        Some(options("if", &self.choices(inner)))
    }

    /// A loop that can go round any number of times.
    pub(crate) fn open_loop(&mut self, context: Context) -> Option<String> {
        if context.in_atomic || context.in_d_step || context.in_inline {
            return None;
        }
        let inner = Context { repeats: true, may_break: true, ..self.nest(context)? };
        let mut choices = self.choices(inner);
        if self.chance(75) {
            let exit =
                if self.chance(60) { "break".into() } else { self.guard(inner) + " -> break" };
            choices.insert(self.between(0, choices.len()), exit);
        }
        Some(self.with_landing(options("do", &choices)))
    }

    /// Follows a loop with `skip` if need be: SPIN refuses a `break` that leads straight into a
    /// `d_step`, or out of one.
    fn with_landing(&self, looping: String) -> String {
        let is_needed = self.has(Feature::DStep) || self.has(Feature::Hidden);
        if is_needed { looping + ";\nskip" } else { looping }
    }

    /// The options of an `if` or a `do`, usually with one that is always enabled.
    fn choices(&mut self, context: Context) -> Vec<String> {
        let has_else = !context.else_taken && self.uses(Feature::Else, 55);
        let count = self.between(1, 2);
        // Without an `else` here, one option may bring its own from a nested selection.
        let heir = (!context.else_taken && !has_else).then(|| self.between(1, count));
        let mut choices: Vec<_> = (1..=count)
            .map(|index| self.option(Context { else_taken: heir != Some(index), ..context }))
            .collect();
        let fallback = if has_else {
            Some(self.led_by("else".to_owned(), context))
        } else if context.must_not_block || self.chance(75) {
            let first = self.assignment(context);
            Some(first.unwrap_or_else(|| format!("{} = 0", self.target())))
        } else {
            Some(self.option(Context { else_taken: true, ..context }))
        };
        let position = if self.chance(70) { count } else { self.between(0, count) };
        choices.splice(position..position, fallback);
        choices
    }

    fn option(&mut self, context: Context) -> String {
        if self.chance(55) {
            let guard = self.guard(context);
            self.led_by(guard, context)
        } else if self.chance(20)
            && let Some(jump) = self.jump(context)
        {
            jump
        } else {
            self.sequence(context, 2)
        }
    }

    /// `first`, then perhaps more statements, then perhaps a jump.
    fn led_by(&mut self, first: String, context: Context) -> String {
        let mut statements = vec![first];
        if self.chance(75) {
            statements.push(self.sequence(context.next(), 2));
        }
        if self.chance(40) {
            let label = if self.uses(Feature::EndLabels, 20) {
                self.fresh("end") + ": "
            } else {
                String::new()
            };
            statements.extend(self.jump(context.next()).map(|jump| label + &jump));
        }
        self.join(&statements)
    }

    fn jump(&mut self, context: Context) -> Option<String> {
        if !context.allows_jumps() {
            return None;
        }
        if context.may_break && self.chance(50) {
            return Some("break".to_owned());
        }
        if !self.has(Feature::Goto) {
            return None;
        }
        // A backward jump from inside an `atomic` could close a loop that never leaves it.
        let goes_back = self.body.is_cyclic && !context.in_atomic && !context.opens;
        let label = match self.pick(&self.body.labels.clone()) {
            Some(label) if goes_back && self.chance(60) => label,
            _ => {
                let label = self.fresh("to");
                self.body.promised_labels.push(label.clone());
                label
            }
        };
        Some(format!("goto {label}"))
    }

    /// Declares a byte that no random statement will write.
    pub(crate) fn counter(&mut self) -> String {
        let name = self.fresh("i");
        self.body.declarations.push(format!("byte {name}"));
        name
    }

    /// The body of a bounded loop, which may read the loop's variable.
    fn loop_body(&mut self, variable: Variable, context: Context) -> String {
        self.scoped(|g| {
            g.variables.push(variable);
            g.sequence(Context { may_break: true, ..context.next() }, 2)
        })
    }

    pub(crate) fn counted_loop(&mut self, context: Context) -> Option<String> {
        let inner = self.nest(context)?;
        let i = self.counter();
        let body = self.loop_body(Variable::scalar(i.clone(), Type::Byte, Role::Fixed), inner);
        let exit = if self.has(Feature::Else) { "else".to_owned() } else { format!("{i} >= 2") };
        let choices = [format!("{i} < 2 ->\n{i}++;\n{body}"), format!("{exit} -> break")];
        Some(self.with_landing(format!("{i} = 0;\n{}", options("do", &choices))))
    }

    pub(crate) fn for_loop(&mut self, context: Context) -> Option<String> {
        let inner = self.nest(context)?;
        let (variable, range) = match self.messages_to_visit(context) {
            Some(visit) => visit,
            None => {
                let arrays: Vec<_> = self
                    .variables
                    .iter()
                    .filter(|v| v.length.is_some() && v.ty.is_number())
                    .cloned()
                    .collect();
                let range = match self.pick(&arrays) {
                    Some(array) if self.chance(70) => format!("in {}", array.name),
                    _ => format!(": {} .. ({} & 1)", self.between(0, 1), self.number().text),
                };
                (Variable::scalar(self.counter(), Type::Byte, Role::Fixed), range)
            }
        };
        let head = format!("for ({} {range})", variable.name);
        let text = braced(&head, &self.loop_body(variable, inner));
        Some(self.with_landing(text))
    }

    /// The variable and range of a `for` over a channel, whose messages must be single records.
    fn messages_to_visit(&mut self, context: Context) -> Option<(Variable, String)> {
        let (channel, shape) = self.buffered_channel()?;
        let [ty @ Type::Record(_)] = shape.fields[..] else { return None };
        if context.in_d_step || context.in_atomic || context.in_inline || channel.contains('[') {
            return None;
        }
        let name = self.fresh("m");
        self.body.declarations.push(format!("{} {name}", ty.name()));
        Some((Variable::scalar(name, ty, Role::Fixed), format!("in {channel}")))
    }

    pub(crate) fn block(&mut self, context: Context) -> Option<String> {
        let inner = self.nest(context)?;
        Some(braced("", &self.sequence(inner, 2)))
    }

    pub(crate) fn atomic(&mut self, context: Context) -> Option<String> {
        let inner = Context { in_atomic: true, ..self.nest(context)? };
        (!context.in_d_step).then(|| braced("atomic", &self.two_or_more(inner)))
    }

    pub(crate) fn d_step(&mut self, context: Context) -> Option<String> {
        let inner = Context { in_d_step: true, ..self.nest(context)? };
        if context.in_d_step {
            return None;
        }
        // SPIN refuses a remote reference here.
        let residents = std::mem::take(&mut self.residents);
        let statements = [self.d_step_opening(inner), self.sequence(inner.next(), 3)];
        self.residents = residents;
        Some(braced("d_step", &self.join(&statements)))
    }

    /// SPIN misjudges whether a `d_step` is enabled unless it opens in one of these ways.
    fn d_step_opening(&mut self, context: Context) -> String {
        match self.between(0, 2) {
            0 => self.guard(context),
            1 => format!("{} = {}", self.target(), self.small_value()),
            _ => {
                let guards = [self.guard(context), self.guard(context)];
                let otherwise = self.uses(Feature::Else, 50).then(|| "else".to_owned());
                let guards = guards.into_iter().chain(otherwise);
                let choices: Vec<_> = guards.map(|guard| self.led_by(guard, context)).collect();
                options("if", &choices)
            }
        }
    }

    fn two_or_more(&mut self, context: Context) -> String {
        let statements = [self.sequence(context, 1), self.sequence(context.next(), 2)];
        self.join(&statements)
    }

    pub(crate) fn unless(&mut self, context: Context) -> Option<String> {
        let inner = self.nest(context).filter(|_| !context.in_d_step)?;
        let main = self.two_or_more(Context { in_unless: true, ..inner });
        let guard = self.guard(inner);
        let escape = self.led_by(guard, inner);
        // SPIN forgets that the outer escape goes first if the inner has a label or opens a block.
        let lead = if context.in_unless { "skip;\n" } else { "" };
        Some(braced(&format!("{lead}{} unless", braced("", &main)), &escape))
    }
}
