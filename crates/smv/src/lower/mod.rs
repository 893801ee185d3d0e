//! From the syntax tree to gates.
//!
//! One table holds everything by its full name, such as `cell[2].value`. Expressions are evaluated on
//! demand, in the instance that has them and at a time, so that a cycle shows as a demand for what is
//! being evaluated. The gates are a draft, from which [`crate::export`] copies those that are needed.

mod assign;
mod evaluate;
mod flatten;
mod resolve;
mod spec;
mod system;

use std::collections::BTreeMap;

use everyrun_circuit::{Aig, Lit};
use everyrun_logic::{Error, Span};
use rustc_hash::{FxHashMap, FxHashSet};

pub use spec::Claimed;
pub use system::{Failure, System};

use crate::domain::Domain;
use crate::fault::{Fault, Faults, Site};
use crate::syntax::{Expr, Moment, Role};
use crate::value::{Symbol, Value};
use crate::{Result, limits};

/// What NuSMV calls the input that says which process moves.
pub const SELECTOR: &str = "_process_selector_";

#[derive(Clone, Copy)]
enum Entity {
    Variable(usize),
    Definition(usize),
    /// The first index and the last.
    Array(i128, i128),
    Instance,
    /// `running`, of this process.
    Running(usize),
}

/// An instance of a module.
struct Scope {
    /// Empty for `main`.
    path: String,
    /// The process that it is, or is part of. That of `main` is 0.
    process: usize,
}

/// An expression, and the instance whose names it uses. A parameter is one, as a `DEFINE` is.
#[derive(Clone)]
struct Closure {
    expr: Expr,
    scope: usize,
}

pub struct Variable {
    pub name: String,
    pub role: Role,
    pub domain: Domain,
    /// A leaf for each bit of its code, low bit first.
    pub leaves: Vec<Lit>,
    /// Its code. For an input, the leaves' invalid codes stand for its first value.
    pub code: Vec<Lit>,
    /// Leaves for its next code, which are used if that is no function of the frame.
    pub choice: Vec<Lit>,
    /// By process, for `next`.
    nexts: BTreeMap<usize, Closure>,
    /// Its plain assignment, or else that of its initial value.
    present: Option<(Moment, Closure)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Time {
    /// As `Now`, but initial assignments count too.
    Initial,
    Now,
    Next,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Context {
    scope: usize,
    time: Time,
    /// The process that is known to move. Two processes may each assign a variable from the other's next
    /// value, and that is no cycle.
    mover: Option<usize>,
}

impl Context {
    fn at(scope: usize, time: Time) -> Self {
        Self { scope, time, mover: None }
    }
}

/// What evaluation has met besides values.
#[derive(Clone, Copy, Default)]
struct Effects {
    fault: Fault,
    reads_input: bool,
    reads_next: bool,
}

impl Effects {
    fn reads_step(self) -> bool {
        self.reads_input || self.reads_next
    }
}

/// Something that is worked out once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Task {
    Definition(usize, Time, Option<usize>),
    Variable(usize, Time, Option<usize>),
    /// Finding what a definition is another name for.
    Alias(usize),
}

#[derive(Default)]
pub struct Lowering {
    pub aig: Aig,
    /// In the order of their declarations, after the process selector.
    pub variables: Vec<Variable>,
    names: FxHashMap<String, Entity>,
    symbols: FxHashSet<Symbol>,
    scopes: Vec<Scope>,
    definitions: Vec<Closure>,
    /// For each process, whether it moves.
    running: Vec<Lit>,
    faults: Faults,
    /// Those of the expression in hand, so far.
    effects: Effects,
    values: FxHashMap<Task, (Value, Effects)>,
    updates: FxHashMap<Task, assign::Update>,
    open: FxHashSet<Task>,
    /// What `TRANS` and `INVAR` ask of a step.
    demands: Vec<Lit>,
    /// For each leaf of a choice, what its assignments and its type ask of it.
    choices: FxHashMap<usize, Lit>,
    depth: usize,
    work: usize,
}

impl Lowering {
    /// Whether `main` has something of this name.
    pub fn declares(&self, name: &str) -> bool {
        self.names.contains_key(name) || self.symbols.contains(name)
    }

    /// If so, its first variable says which moves.
    pub fn has_processes(&self) -> bool {
        self.running.len() > 1
    }

    /// Runs `work`, and gives its effects to the caller in place of the expression in hand.
    fn isolated<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, Effects)> {
        let outer = std::mem::take(&mut self.effects);
        let result = work(self);
        let effects = std::mem::replace(&mut self.effects, outer);
        Ok((result?, effects))
    }

    /// Adds effects to those of the expression in hand. Each fault counts where its guard holds.
    fn absorb(&mut self, parts: &[(Lit, Effects)]) {
        let faults =
            parts.iter().map(|it| (it.0, it.1.fault)).chain([(Lit::TRUE, self.effects.fault)]);
        self.effects.fault = self.faults.join(&mut self.aig, faults);
        self.effects.reads_input |= parts.iter().any(|it| it.1.reads_input);
        self.effects.reads_next |= parts.iter().any(|it| it.1.reads_next);
    }

    /// The expression in hand fails if `condition` holds, unless it has failed already.
    fn raise(&mut self, condition: Lit, span: &Span, message: impl FnOnce(&Self) -> String) {
        let lit = self.aig.and(condition, !self.effects.fault.lit);
        if lit != Lit::FALSE {
            let fault = self.faults.site(Site { lit, message: message(self), span: span.clone() });
            self.absorb(&[(Lit::TRUE, Effects { fault, ..Effects::default() })]);
        }
    }

    /// Does `task`, which is about `name`, unless that is what has led here.
    fn acyclic<T>(
        &mut self,
        task: Task,
        (name, span): (&str, &Span),
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if !self.open.insert(task) {
            return Err(Error::new(span, format!("`{name}` is defined in terms of itself"))
                .with_help("break the cycle with a variable whose `next` value is assigned"));
        }
        let result = work(self);
        self.open.remove(&task);
        result
    }

    /// Runs `work` one level further in, within the limits.
    fn deeper<T>(&mut self, span: &Span, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= limits::EXPANSION {
            let message = format!("definitions are nested more than {} deep", limits::EXPANSION);
            return Err(Error::new(span, message).with_help("define each name before its uses"));
        }
        self.spend(1, span)?;
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    fn spend(&mut self, work: usize, span: &Span) -> Result<()> {
        self.work += work;
        if self.work.max(self.aig.size()) > limits::GATES {
            let message = format!("the model takes more than {} gates", limits::GATES);
            return Err(Error::new(span, message).with_help("make arrays or words smaller"));
        }
        Ok(())
    }
}

/// The full name of something in an instance.
fn qualified(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}
