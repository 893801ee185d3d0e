//! From the syntax tree to a [`Program`]: names, types, layout and control flow.

mod declare;
mod expr;
mod flow;
mod graph;
mod names;
mod statement;

use everyrun_core::Diagnostic;
use everyrun_promela_syntax::ast::{self, ClaimKind, Item};
use everyrun_promela_syntax::{Sources, Span, Syntax};
use rustc_hash::FxHashMap;

use crate::limits;
use crate::program::{
    Action, Command, CommandId, Expr, Proctype, ProctypeId, Program, Spawn, Storage, layout,
};
use graph::Graph;
use names::Scope;

/// The error is already recorded, or follows from one that is.
#[derive(Clone, Copy, Debug)]
struct Reported;

type Resolved<T> = Result<T, Reported>;

/// What a model's text comes to.
pub struct Meaning {
    pub program: Program,
    /// One for each of the conditions that were given.
    pub conditions: Vec<Expr>,
    pub warnings: Vec<Diagnostic>,
}

/// Resolves a model, and `conditions` that formulas put on its states.
pub fn resolve(syntax: &Syntax, conditions: &[ast::Expr]) -> Result<Meaning, Vec<Diagnostic>> {
    let mut resolver = Resolver::new(&syntax.sources);
    resolver.items(&syntax.items);
    resolver.scopes.clear();
    let conditions =
        conditions.iter().filter_map(|condition| resolver.expr(condition).ok()).collect();
    resolver.finish().map(|(program, warnings)| Meaning { program, conditions, warnings })
}

struct Resolver<'a> {
    sources: &'a Sources,
    program: Program,
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
    globals: Scope,
    /// The blocks around the current statement, outermost first.
    scopes: Vec<Scope>,
    /// The declaration of each of `program.records`, whose initializers apply to every instance.
    typedefs: Vec<declare::Typedef<'a>>,
    subtypes: FxHashMap<String, usize>,
    /// The proctype being resolved.
    current: Option<ProctypeId>,
    /// For each proctype, the scope of its parameters and leading declarations.
    headers: Vec<Scope>,
    graphs: Vec<Graph>,
    /// The targets of remote references, in the order of `program.labels`.
    remote_labels: Vec<(ProctypeId, ast::Name)>,
    /// Whether a `run` may stand in the current expression, and the one that did.
    may_run: bool,
    spawn: Option<Spawn>,
}

/// What proctypes and claims have in common.
struct Body<'a> {
    proctype: ProctypeId,
    /// The statements after the leading declarations.
    statements: &'a [ast::Statement],
    provided: Option<&'a ast::Expr>,
    end: Span,
}

impl<'a> Resolver<'a> {
    fn new(sources: &'a Sources) -> Self {
        let globals = Storage { size: layout::GLOBALS, ..Storage::default() };
        Self {
            sources,
            program: Program { globals, mtypes: vec![Vec::new()], ..Program::default() },
            errors: Vec::new(),
            warnings: Vec::new(),
            globals: Scope::default(),
            scopes: Vec::new(),
            typedefs: Vec::new(),
            subtypes: FxHashMap::default(),
            current: None,
            headers: Vec::new(),
            graphs: Vec::new(),
            remote_labels: Vec::new(),
            may_run: false,
            spawn: None,
        }
    }

    fn error(
        &mut self,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Reported {
        if self.errors.len() < limits::ERRORS {
            let error = self.sources.diagnostic(span, message).with_help(help);
            // An inline repeats its mistakes at every call.
            if !self.errors.iter().any(|e| (&e.message, &e.place) == (&error.message, &error.place))
            {
                self.errors.push(error);
            }
        }
        Reported
    }

    fn add_command(&mut self, command: Command) -> CommandId {
        self.program.commands.push(command);
        self.program.commands.len() - 1
    }

    /// Data first, then the heads of proctypes, then their bodies: a body may mention any of them.
    fn items(&mut self, items: &'a [Item]) {
        for item in items {
            match item {
                Item::Variable(declaration) => self.declare_initialized(declaration),
                Item::Mtype(declaration) => self.declare_mtype(declaration),
                Item::Typedef(typedef) => self.declare_typedef(typedef),
                Item::Proctype(_) | Item::Claim(_) | Item::Ltl(_) => {}
            }
        }
        let mut bodies = Vec::new();
        for item in items {
            bodies.extend(match item {
                Item::Proctype(proctype) => self.proctype_head(proctype).ok(),
                Item::Claim(claim) => self.claim_head(claim).ok(),
                _ => None,
            });
        }
        for body in bodies {
            self.body(&body);
        }
    }

    fn open_proctype(&mut self, name: String, span: Span) -> Resolved<ProctypeId> {
        if self.program.proctypes.iter().any(|other| other.name == name) {
            return Err(self.error(
                span,
                format!("`{name}` is declared twice"),
                "rename one of them",
            ));
        }
        if self.program.proctypes.len() == limits::PROCTYPES {
            let message = format!("a model can have at most {} proctypes", limits::PROCTYPES);
            return Err(self.error(span, message, "merge similar ones and give them parameters"));
        }
        self.program.proctypes.push(Proctype {
            name,
            span,
            claim: None,
            active: 0,
            priority: 1,
            deterministic: false,
            provided: None,
            parameters: Vec::new(),
            frame: Storage { size: layout::LOCALS, ..Storage::default() },
            resets: Vec::new(),
            locations: Vec::new(),
            stranded: Vec::new(),
        });
        self.current = Some(self.program.proctypes.len() - 1);
        self.scopes = vec![Scope::default()];
        Ok(self.program.proctypes.len() - 1)
    }

    fn proctype_head(&mut self, source: &'a ast::Proctype) -> Resolved<Body<'a>> {
        let id = self.open_proctype(source.name.text.clone(), source.name.span)?;
        let active = source.active.as_ref().and_then(|count| {
            self.constant_in(count, 0..=limits::PROCESSES, "the number of active processes").ok()
        });
        let priority = self.priority(source.priority.as_ref()).unwrap_or(1);
        let parameters = self.declare_parameters(&source.parameters);
        let proctype = &mut self.program.proctypes[id];
        proctype.active = active.unwrap_or(0);
        proctype.priority = priority;
        proctype.deterministic = source.deterministic;
        proctype.parameters = parameters;
        let statements = self.leading_declarations(&source.body);
        Ok(Body { proctype: id, statements, provided: source.provided.as_ref(), end: source.end })
    }

    fn claim_head(&mut self, source: &'a ast::Claim) -> Resolved<Body<'a>> {
        let is_never = |other: &&Proctype| other.claim == Some(ClaimKind::Never);
        let name = match (&source.name, source.kind) {
            (Some(name), _) => name.text.clone(),
            (None, ClaimKind::Trace) => "trace".to_owned(),
            (None, ClaimKind::Notrace) => "notrace".to_owned(),
            (None, ClaimKind::Never) => {
                let unnamed = |other: &&Proctype| other.name.starts_with("never_");
                format!(
                    "never_{}",
                    self.program.proctypes.iter().filter(is_never).filter(unnamed).count()
                )
            }
        };
        let id = self.open_proctype(name, source.span)?;
        self.program.proctypes[id].claim = Some(source.kind);
        let statements = self.leading_declarations(&source.body);
        Ok(Body { proctype: id, statements, provided: None, end: source.end })
    }

    /// Declarations before the first statement are not steps. Returns what follows them.
    fn leading_declarations(&mut self, mut body: &'a [ast::Statement]) -> &'a [ast::Statement] {
        while let [first, rest @ ..] = body {
            match &first.kind {
                _ if !first.labels.is_empty() => break,
                ast::StatementKind::Declare(declaration) => self.declare_initialized(declaration),
                ast::StatementKind::Mtype(declaration) => self.declare_mtype(declaration),
                ast::StatementKind::Exclusive { channels, send } => self.exclusive(channels, *send),
                _ => break,
            }
            body = rest;
        }
        self.headers.extend(self.scopes.pop());
        self.current = None;
        body
    }

    fn body(&mut self, body: &Body<'a>) {
        self.current = Some(body.proctype);
        self.scopes = vec![std::mem::take(&mut self.headers[body.proctype])];
        if let Some(provided) = body.provided
            && let Ok(condition) = self.expr(provided)
        {
            let command = Command::new(Action::Condition(condition), provided.span);
            self.program.uses.provided = true;
            self.program.proctypes[body.proctype].provided = Some(self.add_command(command));
        }
        let graph = self.graph(body.statements, body.end);
        self.graphs.push(graph);
        self.current = None;
    }

    fn finish(mut self) -> Result<(Program, Vec<Diagnostic>), Vec<Diagnostic>> {
        // Control flow comes last, since a remote reference to a label can change it.
        if self.errors.is_empty() {
            self.program.labels = vec![None; self.remote_labels.len()];
            for (proctype, graph) in std::mem::take(&mut self.graphs).into_iter().enumerate() {
                let _ = self.flow(proctype, graph);
            }
            self.check_initial_state();
        }
        if self.errors.is_empty() {
            return Ok((self.program, self.warnings));
        }
        self.errors.sort_by_key(|error| error.place.as_ref().map(|at| (at.file.clone(), at.line)));
        Err(self.errors)
    }

    fn check_initial_state(&mut self) {
        let mut size = u64::from(self.program.globals.size);
        let mut channels = self.program.globals.channels.len() as u32;
        let mut processes = 0;
        for id in 0..self.program.proctypes.len() {
            let Proctype { active, span, ref frame, .. } = self.program.proctypes[id];
            processes += active;
            channels += active * frame.channels.len() as u32;
            size += u64::from(active) * u64::from(frame.size);
            let excess = if processes > limits::PROCESSES {
                format!("{} processes", limits::PROCESSES)
            } else if channels > limits::CHANNELS {
                format!("{} channels", limits::CHANNELS)
            } else if size > limits::INITIAL_STATE {
                format!("{} bytes of state", limits::INITIAL_STATE)
            } else {
                continue;
            };
            self.error(
                span,
                format!("the model starts with more than {excess}"),
                "start fewer processes",
            );
            return;
        }
        if processes == 0 {
            let message = "no process runs in this model";
            let help = "add `init { ... }`, or write `active` before a `proctype`";
            let first = self.program.processes().next().map(|(_, first)| first.span);
            match first {
                Some(span) => _ = self.error(span, message, help),
                None => self.errors.push(Diagnostic::new(message).with_help(help)),
            }
        }
    }
}
