//! From statements to a [`Graph`].

mod loops;

use everyrun_promela_syntax::Span;
use everyrun_promela_syntax::ast::{self, BlockKind, Statement, StatementKind};

use super::expr::bare_name;
use super::graph::{Graph, Label, Node, NodeId, NodeKind, meaning};
use super::names::Scope;
use super::{Resolved, Resolver};
use crate::program::{Action, Command, Expr, Labels, Place, Promise, Scalar, ScalarKind};

impl Resolver<'_> {
    pub(super) fn graph(&mut self, statements: &[Statement], end: Span) -> Graph {
        let graph = Graph { scopes: vec![0], ..Graph::default() };
        let mut builder =
            Builder { resolver: self, graph, context: Context::default(), breaks: Vec::new() };
        let mut body = Sequence::default();
        builder.statements(statements, &mut body);
        let exit = builder.synthetic(Action::Exit, end, "(exits)".to_owned());
        builder.graph.nodes[exit].labels.end = true;
        builder.append(&mut body, exit);
        builder.graph.start = body.nodes[0];
        builder.graph
    }

    /// `xr` and `xs` are never relied on. They are kept so that a false one can be reported.
    pub(super) fn exclusive(&mut self, channels: &[ast::Reference], sends: bool) {
        for reference in channels {
            if let (Ok(channel), Some(proctype)) = (self.channel(reference), self.current) {
                self.program.promises.push(Promise {
                    proctype,
                    channel,
                    sends,
                    span: reference.span,
                });
            }
        }
    }

    /// The action of a statement that has no parts.
    fn action(&mut self, kind: &StatementKind) -> Resolved<Action> {
        Ok(match kind {
            StatementKind::Condition(condition) => {
                Action::Condition(self.expr_that_may_run(condition)?)
            }
            StatementKind::Assert(condition) => Action::Assert(self.expr_that_may_run(condition)?),
            StatementKind::Assign { target, value } => match bare_name(target) {
                Some("_") => Action::Assign(vec![(None, self.expr_that_may_run(value)?)]),
                Some("_priority") => {
                    self.program.uses.priorities = true;
                    Action::SetPriority { process: Expr::Pid, priority: self.expr(value)? }
                }
                _ => {
                    let (target, value) = (self.place(target), self.expr_that_may_run(value));
                    Action::Assign(vec![(Some(target?), value?)])
                }
            },
            StatementKind::Send { channel, values, sorted } => {
                let (channel, values) = (self.channel(channel), self.values(values));
                Action::Send { channel: channel?, values: values?, sorted: *sorted }
            }
            StatementKind::Receive { channel, patterns, random, keep } => {
                Action::Receive { poll: self.poll(channel, patterns, *random)?, keep: *keep }
            }
            StatementKind::Print { format, arguments } => {
                let arguments = arguments.iter().map(|value| self.printed(value));
                Action::Print {
                    format: format.clone(),
                    arguments: arguments.collect::<Resolved<_>>()?,
                }
            }
            StatementKind::SetPriority { process, priority } => {
                self.program.uses.priorities = true;
                Action::SetPriority { process: self.expr(process)?, priority: self.expr(priority)? }
            }
            _ => unreachable!("the builder takes compound statements apart"),
        })
    }

    /// An argument of `printf`, with its `mtype` subtype.
    fn printed(&mut self, source: &ast::Expr) -> Resolved<(Expr, usize)> {
        let value = self.expr_that_may_run(source)?;
        let subtype = match (&value, &source.kind) {
            (
                Expr::Load(Place {
                    scalar: Scalar { kind: ScalarKind::Mtype(subtype), .. }, ..
                }),
                _,
            ) => Some(*subtype),
            (_, ast::ExprKind::Reference(reference)) => bare_name(reference).and_then(|name| {
                self.program.mtypes.iter().position(|names| names.iter().any(|it| it == name))
            }),
            _ => None,
        };
        Ok((value, subtype.unwrap_or(0)))
    }

    fn expr_that_may_run(&mut self, source: &ast::Expr) -> Resolved<Expr> {
        self.may_run = true;
        let result = self.expr(source);
        self.may_run = false;
        result
    }
}

/// What a node inherits from the statements around it.
#[derive(Clone, Copy, Default)]
struct Context {
    in_atomic: bool,
    d_step: usize,
    /// Whether the innermost selection lies in a `d_step`, which takes the first enabled option.
    ordered: bool,
    escape: Option<usize>,
    scope: usize,
}

/// Nodes that follow one another.
#[derive(Default)]
struct Sequence {
    nodes: Vec<NodeId>,
    /// The nodes whose `next` is whatever comes after: the last, and the last inside its braces.
    ends: Vec<NodeId>,
}

struct Builder<'r, 'a> {
    resolver: &'r mut Resolver<'a>,
    graph: Graph,
    context: Context,
    /// For each enclosing loop, its `break`s so far.
    breaks: Vec<Vec<NodeId>>,
}

impl Builder<'_, '_> {
    fn node(&mut self, kind: NodeKind, span: Span) -> NodeId {
        let Context { in_atomic, d_step, escape, .. } = self.context;
        let labels = Labels::default();
        self.graph.nodes.push(Node {
            kind,
            next: None,
            span,
            labels,
            labelled: false,
            in_atomic,
            continues: in_atomic,
            d_step,
            escape,
        });
        self.graph.nodes.len() - 1
    }

    fn command(&mut self, mut command: Command) -> NodeId {
        command.spawn = self.resolver.spawn.take();
        command.in_d_step = self.context.d_step != 0;
        for place in command.access().writes {
            self.resolver.program.variables[place.variable].rebinds_channel |=
                place.scalar.kind == ScalarKind::Channel;
        }
        let span = command.span;
        let id = self.resolver.add_command(command);
        self.node(NodeKind::Command(id), span)
    }

    /// A command that the text implies, such as the increment of a `for`.
    fn synthetic(&mut self, action: Action, span: Span, text: String) -> NodeId {
        self.command(Command { text: Some(text), ..Command::new(action, span) })
    }

    fn skip(&mut self, span: Span, sequence: &mut Sequence) -> NodeId {
        let skip = self.command(Command::new(Action::SKIP, span));
        self.append(sequence, skip);
        skip
    }

    fn append(&mut self, sequence: &mut Sequence, node: NodeId) {
        self.close(sequence, node);
        sequence.nodes.push(node);
        sequence.ends = vec![node];
    }

    /// Makes `next` follow `sequence`, and returns the node at which `sequence` starts.
    fn close(&mut self, sequence: &Sequence, next: NodeId) -> NodeId {
        for &end in &sequence.ends {
            if !matches!(self.graph.nodes[end].kind, NodeKind::Jump) {
                self.graph.nodes[end].next = Some(next);
            }
        }
        sequence.nodes.first().copied().unwrap_or(next)
    }

    fn statements(&mut self, statements: &[Statement], sequence: &mut Sequence) {
        for statement in statements {
            self.labelled(statement, &statement.labels, sequence);
        }
    }

    fn sequence(&mut self, statements: &[Statement], span: Span) -> Sequence {
        let mut sequence = Sequence::default();
        self.statements(statements, &mut sequence);
        self.non_empty(sequence, span)
    }

    /// Statements may yield no node, if they are only `xr` or mistakes.
    fn non_empty(&mut self, mut sequence: Sequence, span: Span) -> Sequence {
        if sequence.nodes.is_empty() {
            self.skip(span, &mut sequence);
        }
        sequence
    }

    fn in_scope<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.context;
        self.graph.scopes.push(outer.scope);
        self.context.scope = self.graph.scopes.len() - 1;
        self.resolver.scopes.push(Scope::default());
        let result = build(self);
        self.resolver.scopes.pop();
        self.context = outer;
        result
    }

    fn labelled(&mut self, statement: &Statement, labels: &[ast::Name], sequence: &mut Sequence) {
        let mut labels: Vec<_> = labels.iter().collect();
        if let StatementKind::Unless { body, .. } = &statement.kind {
            labels.extend(&body.labels);
        }
        let meaningful = labels.iter().any(|label| meaning(&label.text) != Labels::default());
        let mut target = None;
        // A jump is not a place to be at, so a label that means something needs a step before it.
        if meaningful && matches!(statement.kind, StatementKind::Goto(_) | StatementKind::Break) {
            target = Some(self.skip(statement.span, sequence));
        }
        let built = self.statement(statement, !labels.is_empty(), sequence);
        self.resolver.spawn = None;
        if labels.is_empty() {
            return;
        }
        let node =
            target.or(built.ok().flatten()).unwrap_or_else(|| self.skip(statement.span, sequence));
        self.graph.nodes[node].labelled = true;
        for name in labels {
            self.graph.nodes[node].labels |= meaning(&name.text);
            self.graph.labels.push(Label { name: name.clone(), node, scope: self.context.scope });
        }
    }

    /// Appends the nodes of a statement, and returns the one that its labels mean.
    fn statement(
        &mut self,
        statement: &Statement,
        labelled: bool,
        sequence: &mut Sequence,
    ) -> Resolved<Option<NodeId>> {
        let span = statement.span;
        let node = match &statement.kind {
            StatementKind::Declare(declaration) => match self.resolver.declare_late(declaration)? {
                Some(action) => self.command(Command::new(action, span)),
                None => return Ok(None),
            },
            StatementKind::Mtype(declaration) => {
                self.resolver.declare_mtype(declaration);
                return Ok(None);
            }
            StatementKind::Exclusive { channels, send } => {
                self.resolver.exclusive(channels, *send);
                return Ok(None);
            }
            StatementKind::Else => self.otherwise(span),
            StatementKind::Break if self.breaks.is_empty() => {
                return Err(self.resolver.error(
                    span,
                    "`break` is not inside a loop",
                    "use `goto`, or remove it",
                ));
            }
            StatementKind::Break => self.break_out(span),
            StatementKind::Goto(label) => {
                self.node(NodeKind::Goto(label.clone(), self.context.scope), span)
            }
            StatementKind::If(options) | StatementKind::Do(options) => {
                let repeat = matches!(statement.kind, StatementKind::Do(_));
                return Ok(Some(
                    self.selection(span, repeat, sequence, |this| this.options(options, span)),
                ));
            }
            StatementKind::ForRange { variable, low, high, body } => {
                return self.for_range(variable, (low, high), body, sequence).map(Some);
            }
            StatementKind::ForIn { variable, collection, body } => {
                return self.for_in(variable, collection, body, sequence).map(Some);
            }
            StatementKind::Select { variable, low, high, literal } => {
                return self.select(variable, (low, high), *literal, span, sequence).map(Some);
            }
            StatementKind::Block { kind, body } => {
                return Ok(Some(
                    self.block(*kind, span, sequence, |this| this.sequence(body, span)),
                ));
            }
            StatementKind::Unless { body, escape } if labelled => {
                let inside = |this: &mut Self| {
                    let mut inside = Sequence::default();
                    this.unless(body, escape, span, &mut inside);
                    inside
                };
                return Ok(Some(self.block(BlockKind::Plain, span, sequence, inside)));
            }
            StatementKind::Unless { body, escape } => {
                self.unless(body, escape, span, sequence);
                return Ok(None);
            }
            basic => {
                let action = self.resolver.action(basic)?;
                self.command(Command::new(action, span))
            }
        };
        self.append(sequence, node);
        Ok(Some(node))
    }

    fn otherwise(&mut self, span: Span) -> NodeId {
        let action = if self.context.ordered { Action::SKIP } else { Action::Else };
        self.synthetic(action, span, "else".to_owned())
    }

    fn break_out(&mut self, span: Span) -> NodeId {
        let node = self.node(NodeKind::Jump, span);
        self.breaks.last_mut().expect("inside a loop").push(node);
        node
    }

    /// The options of an `if` or a `do`, with `else` last.
    fn options(&mut self, options: &[Vec<Statement>], span: Span) -> Vec<Sequence> {
        let (mut guarded, mut otherwise) = (Vec::new(), None);
        for option in options {
            let mut sequence = self.sequence(option, span);
            self.drop_repeated_skips(&mut sequence);
            if !matches!(option[0].kind, StatementKind::Else) {
                guarded.push(sequence);
            } else if otherwise.replace(sequence).is_some() {
                self.resolver.error(option[0].span, "this is a second `else`", "keep one of them");
            }
        }
        guarded.extend(otherwise);
        guarded
    }

    /// In an option, SPIN drops a `skip` that follows a `skip` or a `printf`, unless it comes last.
    fn drop_repeated_skips(&mut self, sequence: &mut Sequence) {
        let mut after_idle: Option<NodeId> = None;
        for pair in sequence.nodes.windows(2) {
            let action = match self.graph.nodes[pair[0]].kind {
                NodeKind::Command(id) if !self.graph.nodes[pair[0]].labelled => {
                    Some(&self.resolver.program.commands[id].action)
                }
                _ => None,
            };
            after_idle = match (action, after_idle) {
                (Some(Action::Condition(Expr::Constant(1))), Some(previous)) => {
                    self.graph.nodes[previous].next = Some(pair[1]);
                    Some(previous)
                }
                (Some(Action::Condition(Expr::Constant(1)) | Action::Print { .. }), _) => {
                    Some(pair[0])
                }
                _ => None,
            };
        }
    }

    fn selection(
        &mut self,
        span: Span,
        repeat: bool,
        sequence: &mut Sequence,
        options: impl FnOnce(&mut Self) -> Vec<Sequence>,
    ) -> NodeId {
        let outer = self.context;
        self.context.ordered = outer.d_step != 0;
        if repeat {
            self.breaks.push(Vec::new());
        }
        let options = options(self);
        self.context = outer;
        let select = self.node(NodeKind::Select(Vec::new()), span);
        let mut after = self.node(NodeKind::Join, span);
        let firsts = options.iter().map(|option| self.close(option, after)).collect();
        self.graph.nodes[select].kind = NodeKind::Select(firsts);
        if repeat {
            self.append(sequence, after);
            after = self.node(NodeKind::LoopExit, span);
            for jump in self.breaks.pop().unwrap_or_default() {
                self.graph.nodes[jump].next = Some(after);
            }
        }
        self.append(sequence, select);
        self.append(sequence, after);
        select
    }

    fn block(
        &mut self,
        kind: BlockKind,
        span: Span,
        sequence: &mut Sequence,
        inside: impl FnOnce(&mut Self) -> Sequence,
    ) -> NodeId {
        let outer = self.context;
        let opens_d_step = kind == BlockKind::DStep && outer.d_step == 0;
        let opens_atomic = kind == BlockKind::Atomic && outer.d_step == 0 && !outer.in_atomic;
        let inside = self.in_scope(|this| {
            this.context.in_atomic |= opens_atomic;
            if opens_d_step {
                this.context.d_step = this.context.scope;
            }
            inside(this)
        });
        let first = inside.nodes[0];
        let node = self
            .node(if opens_d_step { NodeKind::DStep(first) } else { NodeKind::Block(first) }, span);
        self.append(sequence, node);
        if opens_d_step {
            let exit = self.node(NodeKind::DStepExit(node), span);
            self.graph.nodes[exit].d_step = self.graph.nodes[first].d_step;
            self.close(&inside, exit);
        } else {
            if opens_atomic {
                self.graph.nodes[inside.ends[inside.ends.len() - 1]].continues = false;
            }
            sequence.ends.extend(inside.ends);
        }
        node
    }

    fn unless(
        &mut self,
        body: &Statement,
        escape: &Statement,
        span: Span,
        sequence: &mut Sequence,
    ) {
        let outer = self.context.escape;
        let index = self.graph.escapes.len();
        self.graph.escapes.push((0, outer));
        if self.context.d_step == 0 {
            self.context.escape = Some(index);
        } else {
            let warning =
                self.resolver.sources.diagnostic(span, "`unless` has no effect inside a `d_step`");
            self.resolver.warnings.push(warning.with_help("use `atomic` instead"));
        }
        // The body's labels have moved to the whole statement.
        let body = self.side_of_unless(body, &[]);
        self.context.escape = outer;
        let escape = self.side_of_unless(escape, &escape.labels);
        let node = self.node(NodeKind::Unless(body.nodes[0]), span);
        let join = self.node(NodeKind::Join, span);
        self.close(&body, join);
        self.graph.escapes[index].0 = self.close(&escape, join);
        self.append(sequence, node);
        self.append(sequence, join);
    }

    /// Plain braces around a side of an `unless` make no node of their own.
    fn side_of_unless(&mut self, side: &Statement, labels: &[ast::Name]) -> Sequence {
        match &side.kind {
            StatementKind::Block { kind: BlockKind::Plain | BlockKind::Inline, body }
                if labels.is_empty() =>
            {
                self.in_scope(|this| this.sequence(body, side.span))
            }
            _ => {
                let mut sequence = Sequence::default();
                self.labelled(side, labels, &mut sequence);
                self.non_empty(sequence, side.span)
            }
        }
    }
}
