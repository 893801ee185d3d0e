//! Expressions and references.

use std::ops::RangeInclusive;

use everyrun_promela_syntax::ast::{self, BinaryOp, ExprKind, ProcessQuery, UnaryOp};

use super::names::{PREDEFINED, Symbol};
use super::{Resolved, Resolver};
use crate::code::Operator;
use crate::program::{
    Expr, Field, Index, Pattern, Place, Poll, ProctypeId, Scalar, ScalarKind, Spawn, Type,
    VariableId,
};

/// A variable or a part of one, which may be a record or a whole array.
pub struct Part {
    variable: VariableId,
    offset: u32,
    indices: Vec<Index>,
    pub ty: Type,
    /// Its length, if it is an array that was given no index.
    pub length: Option<u32>,
}

impl Part {
    fn place(&self, (offset, scalar): (u32, Scalar)) -> Place {
        let (variable, indices) = (self.variable, self.indices.clone());
        Place { variable, offset: self.offset + offset, indices, scalar }
    }
}

/// The name that `reference` consists of, if that is all of it.
pub fn bare_name(reference: &ast::Reference) -> Option<&str> {
    match &reference.path[..] {
        [ast::Selector { name, index: None }] => Some(&name.text),
        _ => None,
    }
}

impl Resolver<'_> {
    /// Resolves an expression, folding constants.
    pub(super) fn expr(&mut self, source: &ast::Expr) -> Resolved<Expr> {
        Ok(match &source.kind {
            ExprKind::Constant(value) => Expr::Constant(*value),
            ExprKind::Reference(reference) => match self.named_value(reference)? {
                Some(value) => value,
                None => Expr::Load(self.place(reference)?),
            },
            ExprKind::Unary(op, operand) => match (op, self.expr(operand)?) {
                (UnaryOp::Not, Expr::Constant(value)) => Expr::Constant((value == 0).into()),
                (UnaryOp::Negate, Expr::Constant(value)) => Expr::Constant(value.wrapping_neg()),
                (UnaryOp::Complement, Expr::Constant(value)) => Expr::Constant(!value),
                (_, operand) => Expr::Unary(*op, Box::new(operand)),
            },
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right)?,
            ExprKind::Conditional(condition, then, otherwise) => {
                let parts = [condition, then, otherwise].map(|part| self.pure_expr(part));
                let [condition, then, otherwise] = parts;
                match [condition?, then?, otherwise?] {
                    [Expr::Constant(0), _, chosen] | [Expr::Constant(_), chosen, _] => chosen,
                    parts => Expr::Conditional(Box::new(parts)),
                }
            }
            ExprKind::Channel(query, channel) => Expr::Channel(*query, self.channel(channel)?),
            ExprKind::Poll { channel, patterns, random } => {
                let mut poll = self.poll(channel, patterns, *random)?;
                for pattern in &mut poll.patterns {
                    if let Pattern::Store(_) = pattern {
                        *pattern = Pattern::Ignore;
                    }
                }
                Expr::Poll(Box::new(poll))
            }
            ExprKind::Run { proctype, arguments, priority } => {
                self.run(source, proctype, arguments, priority.as_deref())?
            }
            ExprKind::Process(query, pid) => {
                match query {
                    ProcessQuery::Priority => self.program.uses.priorities = true,
                    _ => self.program.uses.process_queries = true,
                }
                Expr::Process(*query, Box::new(self.pure_expr(pid)?))
            }
            ExprKind::RemoteLabel { proctype, pid, label } => {
                let (proctype, pid) = self.remote_process(proctype, pid.as_deref())?;
                self.remote_labels.push((proctype, label.clone()));
                Expr::At { proctype, pid, label: self.remote_labels.len() - 1 }
            }
            ExprKind::RemoteVariable { proctype, pid, variable } => {
                let (proctype, pid) = self.remote_process(proctype, pid.as_deref())?;
                self.remote_variable(proctype, pid, variable)?
            }
            ExprKind::Timeout => {
                self.program.uses.timeout = true;
                Expr::Timeout
            }
            ExprKind::NonProgress if self.in_process() => {
                let help = "use it in a `never` claim or a formula";
                return Err(self.error(source.span, "a process cannot read `np_`", help));
            }
            ExprKind::NonProgress => Expr::NonProgress,
        })
    }

    fn in_process(&self) -> bool {
        self.current.is_some_and(|current| self.program.proctypes[current].claim.is_none())
    }

    fn in_trace(&self) -> bool {
        let claim = self.current.and_then(|current| self.program.proctypes[current].claim);
        claim.is_some_and(|kind| kind != ast::ClaimKind::Never)
    }

    /// Resolves an expression in which no `run` may stand.
    fn pure_expr(&mut self, source: &ast::Expr) -> Resolved<Expr> {
        let may_run = std::mem::take(&mut self.may_run);
        let result = self.expr(source);
        self.may_run = may_run;
        result
    }

    fn binary(&mut self, op: BinaryOp, left: &ast::Expr, right: &ast::Expr) -> Resolved<Expr> {
        let Some(operator) = Operator::of(op) else {
            let (left, right) = (self.pure_expr(left), self.pure_expr(right));
            return Ok(match (op, left?, right?) {
                (BinaryOp::And, Expr::Constant(0), _) => Expr::Constant(0),
                (BinaryOp::Or, Expr::Constant(left), _) if left != 0 => Expr::Constant(1),
                (_, Expr::Constant(_), Expr::Constant(right)) => {
                    Expr::Constant((right != 0).into())
                }
                (_, left, right) => Expr::binary(op, left, right),
            });
        };
        let (left, right) = (self.expr(left), self.expr(right));
        let (left, right) = (left?, right?);
        if let (Expr::Constant(left), Expr::Constant(right)) = (&left, &right)
            && let Some(value) = operator.apply(*left, *right)
        {
            return Ok(Expr::Constant(value));
        }
        Ok(Expr::binary(op, left, right))
    }

    pub(super) fn constant_in(
        &mut self,
        source: &ast::Expr,
        range: RangeInclusive<u32>,
        what: &str,
    ) -> Resolved<u32> {
        let help = format!("use a constant from {} to {}", range.start(), range.end());
        let value = match self.pure_expr(source)? {
            Expr::Constant(value) => Some(value),
            Expr::Load(place) => self.initial_constant(&place),
            _ => None,
        };
        match value {
            Some(value) if value >= 0 && range.contains(&(value as u32)) => Ok(value as u32),
            Some(value) => Err(self.error(source.span, format!("{what} cannot be {value}"), help)),
            None => Err(self.error(source.span, format!("{what} must be a constant"), help)),
        }
    }

    /// SPIN lets a variable that was initialized with a constant stand for that constant in sizes.
    fn initial_constant(&self, place: &Place) -> Option<i32> {
        self.program.storage_of(place.variable).initializers.iter().find_map(|&command| match &self
            .program
            .commands[command]
            .action
        {
            crate::program::Action::Assign(assignments) => match &assignments[..] {
                [(Some(target), Expr::Constant(value))] if target == place => Some(*value),
                _ => None,
            },
            _ => None,
        })
    }

    pub(super) fn priority(&mut self, source: Option<&ast::Expr>) -> Resolved<u8> {
        let Some(source) = source else { return Ok(1) };
        self.program.uses.priorities = true;
        Ok(self.constant_in(source, 1..=255, "a priority")? as u8)
    }

    /// The value of a predefined variable or an `mtype` constant.
    fn named_value(&mut self, reference: &ast::Reference) -> Resolved<Option<Expr>> {
        let Some(name) = bare_name(reference) else { return Ok(None) };
        Ok(Some(match name {
            // In a `trace` block, any field that is no constant matches everything.
            "_" if self.in_trace() => Expr::ProcessCount,
            "_" => {
                return Err(self.error(
                    reference.span,
                    "`_` can only be written",
                    "use a variable",
                ));
            }
            "_pid" | "_priority" if !self.in_process() => {
                let message = format!("`{name}` has no meaning outside a process");
                return Err(self.error(reference.span, message, "name a process by its number"));
            }
            "_pid" => Expr::Pid,
            "_nr_pr" => Expr::ProcessCount,
            "_last" => {
                self.program.uses.last = true;
                Expr::Last
            }
            "_priority" => {
                self.program.uses.priorities = true;
                Expr::Process(ProcessQuery::Priority, Box::new(Expr::Pid))
            }
            _ => match self.find(name) {
                Some(Symbol::Constant(value)) => Expr::Constant(value),
                _ => return Ok(None),
            },
        }))
    }

    pub(super) fn part(&mut self, reference: &ast::Reference) -> Resolved<Part> {
        let name = &reference.path[0].name;
        if !PREDEFINED.contains(&name.text.as_str())
            && let Symbol::Variable(variable) = self.lookup(name)?
        {
            return self.part_of(variable, reference);
        }
        let message = format!("`{}` is not a variable that can stand here", name.text);
        Err(self.error(name.span, message, "use a variable that the model declares"))
    }

    fn part_of(&mut self, variable: VariableId, reference: &ast::Reference) -> Resolved<Part> {
        let Field { ty, length, .. } = self.program.variables[variable].field;
        let mut part = Part { variable, offset: 0, indices: Vec::new(), ty, length };
        for (position, ast::Selector { name, index }) in reference.path.iter().enumerate() {
            if position > 0 {
                self.select_field(&mut part, &reference.path[position - 1].name, name)?;
            }
            let Some(index) = index else { continue };
            let stride = self.program.type_size(part.ty);
            match (part.length.take(), self.pure_expr(index)?) {
                (None, Expr::Constant(0)) => {}
                (None, _) => {
                    let message = format!("`{}` is not an array", name.text);
                    return Err(self.error(name.span, message, "remove the index"));
                }
                (Some(length), Expr::Constant(index)) if (index as u32) < length => {
                    part.offset += index as u32 * stride;
                }
                (Some(length), value) => part.indices.push(Index { value, stride, length }),
            }
        }
        Ok(part)
    }

    fn select_field(
        &mut self,
        part: &mut Part,
        outer: &ast::Name,
        name: &ast::Name,
    ) -> Resolved<()> {
        self.require_element(part, outer)?;
        let Type::Record(record) = part.ty else {
            let message = format!("`{}` has no fields", outer.text);
            return Err(self.error(name.span, message, "only a variable of a typedef has fields"));
        };
        let record = &self.program.records[record];
        let Some(field) = record.fields.iter().find(|field| field.name == name.text) else {
            let message = format!("`{}` has no field `{}`", record.name, name.text);
            let known = record.fields.iter().map(|field| field.name.as_str());
            let help = self.suggestion(name, known, "add it to the typedef");
            return Err(self.error(name.span, message, help));
        };
        part.offset += field.offset;
        (part.ty, part.length) = (field.ty, field.length);
        Ok(())
    }

    fn require_element(&mut self, part: &Part, name: &ast::Name) -> Resolved<()> {
        if part.length.is_some() {
            let (message, help) = (
                format!("`{}` is an array", name.text),
                format!("index it, as in `{}[0]`", name.text),
            );
            return Err(self.error(name.span, message, help));
        }
        Ok(())
    }

    fn scalar_part(&mut self, part: &Part, reference: &ast::Reference) -> Resolved<Place> {
        let last = &reference.path[reference.path.len() - 1].name;
        self.require_element(part, last)?;
        match part.ty {
            Type::Scalar(scalar) => Ok(part.place((0, scalar))),
            Type::Record(record) => {
                let help = format!(
                    "use one field at a time, as in `{}.{}`",
                    last.text, self.program.records[record].fields[0].name
                );
                Err(self.error(
                    reference.span,
                    format!("`{}` is a record, not a number", last.text),
                    help,
                ))
            }
        }
    }

    pub(super) fn place(&mut self, reference: &ast::Reference) -> Resolved<Place> {
        let part = self.part(reference)?;
        self.scalar_part(&part, reference)
    }

    /// Each scalar in `reference`: a record travels field by field.
    pub(super) fn places(&mut self, reference: &ast::Reference) -> Resolved<Vec<Place>> {
        let part = self.part(reference)?;
        self.require_element(&part, &reference.path[reference.path.len() - 1].name)?;
        let scalars = self.program.scalars(part.ty);
        self.check_field_count(scalars.len(), reference.span)?;
        Ok(scalars.into_iter().map(|scalar| part.place(scalar)).collect())
    }

    pub(super) fn channel(&mut self, reference: &ast::Reference) -> Resolved<Place> {
        let place = self.place(reference)?;
        if place.scalar.kind != ScalarKind::Channel {
            let message = format!("`{}` is not a channel", self.sources.text(reference.span));
            return Err(self.error(reference.span, message, "declare it as `chan`"));
        }
        Ok(place)
    }

    /// The values of a message or of the arguments to a `run`.
    pub(super) fn values(&mut self, sources: &[ast::Expr]) -> Resolved<Vec<Expr>> {
        let mut values = Vec::new();
        for source in sources {
            match &source.kind {
                ExprKind::Reference(reference) => match self.named_value(reference)? {
                    Some(value) => values.push(value),
                    None => values.extend(self.places(reference)?.into_iter().map(Expr::Load)),
                },
                _ => values.push(self.pure_expr(source)?),
            }
            self.check_field_count(values.len(), source.span)?;
        }
        Ok(values)
    }

    pub(super) fn poll(
        &mut self,
        channel: &ast::Reference,
        sources: &[ast::Pattern],
        random: bool,
    ) -> Resolved<Poll> {
        let mut poll = Poll { channel: self.channel(channel)?, patterns: Vec::new(), random };
        for source in sources {
            match source {
                ast::Pattern::Match(value) => {
                    poll.patterns.push(Pattern::Match(self.pure_expr(value)?))
                }
                ast::Pattern::Reference(reference) => {
                    match bare_name(reference).map(|name| (name, self.find(name))) {
                        Some(("_", _)) => poll.patterns.push(Pattern::Ignore),
                        Some((_, Some(Symbol::Constant(value)))) => {
                            poll.patterns.push(Pattern::Match(Expr::Constant(value)));
                        }
                        _ => poll
                            .patterns
                            .extend(self.places(reference)?.into_iter().map(Pattern::Store)),
                    }
                }
            }
            self.check_field_count(poll.patterns.len(), channel.span)?;
        }
        Ok(poll)
    }

    fn run(
        &mut self,
        source: &ast::Expr,
        name: &ast::Name,
        arguments: &[ast::Expr],
        priority: Option<&ast::Expr>,
    ) -> Resolved<Expr> {
        if !self.may_run || self.spawn.is_some() || !self.in_process() {
            let help = "give each `run` a statement of its own, as in `pid = run P()`";
            return Err(self.error(source.span, "`run` cannot stand here", help));
        }
        let proctype = self.lookup_proctype(name)?;
        let arguments = self.values(arguments)?;
        let wanted = self.program.proctypes[proctype].parameters.len();
        if arguments.len() != wanted {
            let message =
                format!("`{}` takes {wanted} values, and is given {}", name.text, arguments.len());
            return Err(self.error(source.span, message, "pass one argument for each parameter"));
        }
        self.spawn = Some(Spawn { proctype, arguments, priority: self.priority(priority)? });
        Ok(Expr::NewPid)
    }

    fn remote_process(
        &mut self,
        name: &ast::Name,
        pid: Option<&ast::Expr>,
    ) -> Resolved<(ProctypeId, Option<Box<Expr>>)> {
        Ok((
            self.lookup_proctype(name)?,
            pid.map(|pid| self.pure_expr(pid)).transpose()?.map(Box::new),
        ))
    }

    fn remote_variable(
        &mut self,
        proctype: ProctypeId,
        pid: Option<Box<Expr>>,
        reference: &ast::Reference,
    ) -> Resolved<Expr> {
        let name = &reference.path[0].name;
        let owner = &self.program.proctypes[proctype];
        let locals = || {
            owner
                .frame
                .variables
                .iter()
                .map(|&id| (id, self.program.variables[id].field.name.as_str()))
        };
        let Some((variable, _)) = locals().find(|&(_, local)| local == name.text) else {
            let message = format!("`{}` has no variable `{}`", owner.name, name.text);
            let help = self.suggestion(
                name,
                locals().map(|(_, local)| local),
                "declare it at the start of that proctype",
            );
            return Err(self.error(name.span, message, help));
        };
        let part = self.part_of(variable, reference)?;
        Ok(Expr::Remote { proctype, pid, place: self.scalar_part(&part, reference)? })
    }
}
