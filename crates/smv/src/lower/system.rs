//! The whole transition system, and when its run-time errors count.

use everyrun_circuit::Lit;
use everyrun_logic::{Error, Span};
use rustc_hash::FxHashSet;

use super::{Claimed, Context, Effects, Entity, Lowering, Time};
use crate::Result;
use crate::fault::{Fault, Site};
use crate::syntax::{Expr, Item, Kind, Module, Moment, Operator, Role};

/// A model in the gates of the draft. The lists mean what those of a circuit do.
#[derive(Default)]
pub struct System {
    /// For each variable, its first code if that is a constant.
    pub resets: Vec<Option<Vec<bool>>>,
    /// For each variable, its next code unless that is its choice.
    pub nexts: Vec<Option<Vec<Lit>>>,
    pub initial: Vec<Lit>,
    pub constraints: Vec<Lit>,
    pub transition: Vec<Lit>,
    /// Each `INVAR`, said of the next state.
    pub lookahead: Vec<Lit>,
    pub fairness: Vec<Lit>,
    pub compassion: Vec<[Lit; 2]>,
    pub specs: Vec<Claimed>,
    pub failures: Vec<Failure>,
}

/// A run-time error.
pub struct Failure {
    pub site: Site,
    pub is_initial: bool,
}

/// Faults, by the frames in which they are evaluated.
#[derive(Default)]
pub struct Hazards {
    initial: Vec<Fault>,
    state: Vec<Fault>,
    step: Vec<Fault>,
}

impl Hazards {
    /// Those of an expression that is evaluated in every frame that has what it reads.
    pub(super) fn observe(&mut self, effects: Effects) {
        if effects.reads_step() { &mut self.step } else { &mut self.state }.push(effects.fault);
    }
}

pub(super) fn refuse_step(effects: Effects, expr: &Expr, what: &str) -> Result<()> {
    let read = if effects.reads_next { "`next`" } else { "an input or `running`" };
    match effects.reads_step() {
        true => Err(Error::new(&expr.span, format!("{what} cannot depend on {read}"))
            .with_help("it is about states, so keep the value in a VAR")),
        false => Ok(()),
    }
}

impl Lowering {
    pub fn lower(&mut self, modules: &[Module]) -> Result<System> {
        let items = self.flatten(modules)?;
        for &(scope, item) in &items {
            if let Item::Assign(moment, target, expr) = item {
                self.assign(*moment, target, expr, scope)?;
            }
        }
        // Even unused ones must make sense. And in this order, a long chain of them needs no deep recursion.
        for &(scope, item) in &items {
            if let Item::Define(target, _) = item {
                self.check_definition(target, scope)?;
            }
        }
        let (mut system, mut hazards) = (System::default(), Hazards::default());
        for index in 0..self.variables.len() {
            self.variable(index, &modules[0].name.span, &mut system, &mut hazards)?;
        }
        for &(scope, item) in &items {
            let mut fair = |this: &mut Self, expr| {
                let (lit, effects) = this.condition(expr, Context::at(scope, Time::Now))?;
                hazards.observe(effects);
                Ok(lit)
            };
            match item {
                Item::Justice(expr) => system.fairness.push(fair(self, expr)?),
                Item::Compassion([a, b]) => {
                    system.compassion.push([fair(self, a)?, fair(self, b)?])
                }
                Item::Restrict(moment, expr) => {
                    self.restrict(*moment, expr, scope, &mut system, &mut hazards)?;
                }
                _ => {}
            }
        }
        system.specs = self.specs(&items, &mut hazards)?;
        system.failures = self.failures(&hazards);
        Ok(system)
    }

    fn check_definition(&mut self, target: &Expr, scope: usize) -> Result<()> {
        let (name, context) = (self.fixed_name(target, scope)?, Context::at(scope, Time::Now));
        let Some(&Entity::Definition(index)) = self.names.get(&name) else { return Ok(()) };
        self.expand(index, context, (&name, &target.span)).map(drop).or_else(|error| {
            // Another name for an array or an instance has no value, and needs none.
            let referents =
                self.isolated(|this| this.referents(target, context)).unwrap_or_default().0;
            match referents.first().and_then(|it| self.names.get(&it.1)) {
                Some(Entity::Array(..) | Entity::Instance) => Ok(()),
                _ => Err(error),
            }
        })
    }

    fn variable(
        &mut self,
        index: usize,
        span: &Span,
        system: &mut System,
        hazards: &mut Hazards,
    ) -> Result<()> {
        if self.variables[index].role == Role::Input {
            system.resets.push(None);
            system.nexts.push(None);
            return Ok(());
        }
        let now = self.update(index, Time::Now, None, span)?;
        let first = self.update(index, Time::Initial, None, span)?;
        let next = self.update(index, Time::Next, None, span)?;
        let (aig, variable) = (&mut self.aig, &self.variables[index]);
        system.constraints.extend([variable.domain.is_valid(aig, &variable.code), now.admits]);
        let reset = first.code.filter(|_| first.fault.lit == Lit::FALSE);
        let reset = reset.and_then(|code| code.iter().map(|it| it.constant()).collect());
        if matches!(variable.present, Some((Moment::Always, _))) {
            // It is evaluated in the state that it is about.
            hazards.state.push(now.fault);
        } else {
            system.initial.extend(reset.is_none().then_some(first.admits));
            hazards.initial.push(first.fault);
            hazards.step.push(next.fault);
        }
        if next.code.is_none() {
            let is_valid = variable.domain.is_valid(aig, &variable.choice);
            let allowed = *system.transition.push_mut(aig.and(is_valid, next.admits));
            self.choices.extend(variable.choice.iter().map(|leaf| (leaf.node(), allowed)));
        }
        system.resets.push(reset);
        system.nexts.push(next.code);
        Ok(())
    }

    /// `INIT`, `INVAR` or `TRANS`, conjunct by conjunct. One that fails restricts nothing, so the error is
    /// reached.
    fn restrict(
        &mut self,
        moment: Moment,
        expr: &Expr,
        scope: usize,
        system: &mut System,
        hazards: &mut Hazards,
    ) -> Result<()> {
        if expr.kind == Kind::Infix(Operator::And) {
            let mut conjuncts = expr.operands.iter();
            return conjuncts.try_for_each(|it| self.restrict(moment, it, scope, system, hazards));
        }
        let relaxed = |this: &mut Self, time| {
            let (lit, effects) = this.condition(expr, Context::at(scope, time))?;
            Ok((this.aig.or(lit, effects.fault.lit), effects))
        };
        let (lit, effects) =
            relaxed(self, if moment == Moment::Initial { Time::Initial } else { Time::Now })?;
        let (list, faults) = match moment {
            Moment::Initial => {
                refuse_step(effects, expr, "INIT")?;
                (&mut system.initial, &mut hazards.initial)
            }
            Moment::Always => {
                refuse_step(effects, expr, "INVAR")?;
                let ahead = *system.lookahead.push_mut(relaxed(self, Time::Next)?.0);
                self.demands.push(ahead);
                (&mut system.constraints, &mut hazards.state)
            }
            Moment::Next => {
                self.demands.push(lit);
                (&mut system.transition, &mut hazards.step)
            }
        };
        list.extend(self.conjuncts(lit));
        faults.push(effects.fault);
        Ok(())
    }

    /// Also those that definitions hide.
    fn conjuncts(&self, lit: Lit) -> Vec<Lit> {
        let (mut conjuncts, mut seen, mut stack) = (Vec::new(), FxHashSet::default(), vec![lit]);
        while let Some(lit) = stack.pop() {
            match self.aig.operands(lit.node()).filter(|_| !lit.is_negated()) {
                _ if !seen.insert(lit) => {}
                Some([a, b]) => stack.extend([b, a]),
                None => conjuncts.push(lit),
            }
        }
        conjuncts
    }

    /// Whether the inputs are those of a step that can be taken, as far as `observed` can tell. Every
    /// assignment can be met, so a choice that nothing here reads is left out, which keeps this far smaller
    /// than the transition relation.
    pub(super) fn is_step(&mut self, observed: impl IntoIterator<Item = Lit>) -> Lit {
        let mut conditions = self.demands.clone();
        let mut stack: Vec<_> = observed.into_iter().chain(conditions.clone()).collect();
        let mut seen = FxHashSet::default();
        while let Some(node) = stack.pop().map(Lit::node) {
            if seen.insert(node) {
                stack.extend(self.aig.operands(node).into_iter().flatten());
                stack.extend(self.choices.get(&node).inspect(|&&it| conditions.push(it)));
            }
        }
        conditions.sort_unstable();
        conditions.dedup();
        self.aig.all(conditions)
    }

    pub(super) fn failures(&mut self, hazards: &Hazards) -> Vec<Failure> {
        let [initial, state, mut step] = [&hazards.initial, &hazards.state, &hazards.step]
            .map(|roots| self.faults.sites(&mut self.aig, roots));
        if !step.is_empty() {
            let is_step = self.is_step(step.iter().map(|it| it.lit));
            step.iter_mut().for_each(|it| it.lit = self.aig.and(it.lit, is_step));
        }
        let initial = initial.into_iter().map(|site| Failure { site, is_initial: true });
        let others = state.into_iter().chain(step).map(|site| Failure { site, is_initial: false });
        initial.chain(others).collect()
    }
}
