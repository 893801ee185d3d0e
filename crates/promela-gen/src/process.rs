//! Proctypes, `init` and `run`.

use crate::feature::Feature;
use crate::generator::{Body, Generator, braced};
use crate::scope::{Context, Proctype, Resident, Role, Type, Variable};

/// Statements shared among the active processes, whose state spaces multiply.
const FUEL: usize = 16;

/// Each `run` multiplies the state space again.
const MAX_RUNS: usize = 3;

/// A `run` that may repeat waits until fewer processes than this exist.
const CROWD: usize = 4;

impl Generator {
    /// All proctypes. Each refers only to earlier ones, so none can start itself.
    pub(crate) fn processes(&mut self) -> Vec<String> {
        let mut parts = Vec::new();
        if self.has(Feature::Run) {
            parts.extend((0..self.one_of([1, 1, 2])).map(|_| self.scoped(Self::started_proctype)));
        }
        let instances: &[usize] = self.one_of([&[1, 1][..], &[1, 1], &[1, 1], &[2, 1], &[1, 1, 1]]);
        let fuel = FUEL / (instances.iter().sum::<usize>() + self.proctypes.len());
        let mut pid = 0;
        for &count in instances {
            parts.push(self.scoped(|g| g.active_proctype(pid, count, fuel)));
            pid += count;
        }
        parts
    }

    fn started_proctype(&mut self) -> String {
        let name = self.fresh("Worker");
        let provided = self.provided();
        let mut parameters: Vec<_> =
            (0..self.between(0, 2)).map(|_| self.parameter_type()).collect();
        if !self.shapes.is_empty() && self.chance(60) {
            parameters.push(Type::Channel(self.between(0, self.shapes.len() - 1)));
        }
        let mut declarations = Vec::new();
        for &ty in &parameters {
            let role = if matches!(ty, Type::Channel(_)) { Role::Mortal } else { Role::Free };
            let parameter = Variable::scalar(self.fresh("p"), ty, role);
            declarations.push(format!("{} {}", ty.name(), parameter.name));
            self.variables.push(parameter);
        }
        let head = format!("proctype {name}({}){provided}", declarations.join("; "));
        let text = braced(&head, &self.process_body(2, false, false));
        self.proctypes.push(Proctype { name, parameters });
        text
    }

    fn active_proctype(&mut self, pid: usize, count: usize, fuel: usize) -> String {
        let is_watched = self.has(Feature::RemoteReferences) || self.has(Feature::Enabled);
        let is_resident = self.chance(if is_watched { 90 } else { 25 });
        let name = self.fresh("P");
        let head = if pid == 1 && !is_resident && self.chance(30) {
            format!("init{}", self.priority())
        } else {
            let active = if count > 1 { format!("active [{count}]") } else { "active".to_owned() };
            format!("{active} proctype {name}(){}{}", self.priority(), self.provided())
        };
        let globals = self.variables.len();
        let body = self.process_body(fuel, is_resident, pid == 0);
        if is_resident {
            let locals = self.variables[globals..].iter();
            let numbers = locals.filter(|v| v.ty.is_number() && v.length.is_none());
            self.residents.push(Resident {
                proctype: name,
                pid: pid + count - 1,
                is_only_instance: count == 1,
                labels: self.body.labels.clone(),
                numbers: numbers.map(|v| v.name.clone()).collect(),
            });
        }
        braced(&head, &body)
    }

    fn priority(&mut self) -> String {
        let is_given = self.uses(Feature::Priorities, 50);
        if is_given { format!(" priority {}", self.between(1, 3)) } else { String::new() }
    }

    fn provided(&mut self) -> String {
        let is_given = self.uses(Feature::Provided, 50);
        if is_given { format!(" provided ({})", self.comparison()) } else { String::new() }
    }

    /// The first process `leads`: it starts the workers, and is not blocked at the start.
    fn process_body(&mut self, fuel: usize, is_resident: bool, leads: bool) -> String {
        let is_cyclic = self.uses(Feature::Goto, 40);
        self.body = Body { fuel, is_cyclic, ..Body::default() };
        let (mut lines, mut statements) = self.locals(is_resident);
        let context = Context { repeats: is_cyclic, ..Context::default() };
        if leads {
            statements.extend(self.run(Context::default()));
            statements.extend(self.assignment(context));
            statements.extend(self.send(Context { must_not_block: true, ..context }));
        }
        while self.body.fuel > 0 {
            // Others may read a resident's locals at any time, so its late ones stay out of scope.
            statements.push(if is_resident {
                self.sequence(context, 1)
            } else {
                self.statement(context)
            });
        }
        for label in std::mem::take(&mut self.body.promised_labels) {
            statements.push(format!("{label}: skip"));
        }
        if is_resident {
            let label = self.fresh("end");
            statements.push(format!("{label}: false"));
            self.body.labels.push(label);
        }
        lines.append(&mut self.body.declarations);
        lines.push(self.join(&statements));
        lines.join(";\n")
    }

    /// The declarations that open a body, and the statements that must come first.
    fn locals(&mut self, is_resident: bool) -> (Vec<String>, Vec<String>) {
        let mut declarations: Vec<_> =
            (0..self.between(0, 2)).map(|_| self.variable("v")).collect();
        let mut statements = Vec::new();
        if self.chance(15) {
            declarations.push(self.computed_variable());
        }
        for shape in 0..self.shapes.len() {
            let ty = Type::Channel(shape);
            if self.uses(Feature::LocalChannels, 35) {
                let role = if is_resident { Role::Fixed } else { Role::Mortal };
                declarations.push(self.channel(shape, role));
            }
            if self.uses(Feature::ChannelValues, 60)
                && let Some(channel) = self.value(ty, Context::default())
            {
                let name = self.fresh("alias");
                statements.push(format!("{name} = {channel}"));
                declarations.push(self.declare(Variable::scalar(name, ty, Role::Free)));
            }
        }
        if self.uses(Feature::Exclusive, 60) {
            declarations.extend(self.exclusive_use());
        }
        (declarations, statements)
    }

    /// An `xr` or `xs`. It may be false, which matters only to a reduced search.
    fn exclusive_use(&mut self) -> Option<String> {
        let shapes = self.shapes.clone();
        let (channel, _) = self.place(|role, ty| {
            role == Role::Fixed && matches!(ty, Type::Channel(shape) if shapes[shape].capacity > 0)
        })?;
        let claim = format!("{} {channel}", self.one_of(["xr", "xs"]));
        if channel.contains('[') || self.claims.contains(&claim) {
            return None;
        }
        self.claims.push(claim.clone());
        Some(claim)
    }

    pub(crate) fn run(&mut self, context: Context) -> Option<String> {
        if !context.allows_jumps() || context.must_not_block || self.runs >= MAX_RUNS {
            return None;
        }
        let Proctype { name, parameters } = self.pick(&self.proctypes.clone())?;
        self.runs += 1;
        let arguments: Option<Vec<_>> = parameters
            .into_iter()
            .map(|ty| match ty {
                // A process outlives those that it starts, so it can lend them any channel.
                Type::Channel(_) => self.place(|_, found| found == ty).map(|(text, _)| text),
                // SPIN takes an `mtype` variable for an argument of the wrong type.
                Type::Mtype | Type::Colour => self.pick(ty.symbols()).map(str::to_owned),
                _ => self.value(ty, context),
            })
            .collect();
        let mut run = format!("run {name}({}){}", arguments?.join(", "), self.priority());
        if self.chance(30) {
            run = format!("{} = {run}", self.target());
        }
        Some(if context.repeats { format!("_nr_pr < {CROWD} ->\n{run}") } else { run })
    }
}
