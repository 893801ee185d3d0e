//! Sequences, labels and simple statements.

use crate::declare::SCRATCH;
use crate::feature::Feature;
use crate::generator::{Generator, Rule, braced, options};
use crate::scope::{Context, Role, Type};

const STATEMENTS: &[Rule<String>] = &[
    (10, None, Generator::assignment),
    (2, None, Generator::increment),
    (1, None, |_, context| (!context.opens).then(|| "skip".to_owned())),
    (1, None, |g, context| (!context.must_not_block).then(|| g.guard(context))),
    (6, None, Generator::send),
    (3, None, Generator::receive),
    (8, None, Generator::selection),
    (1, None, Generator::block),
    (3, Some(Feature::Loops), Generator::counted_loop),
    (3, Some(Feature::Loops), Generator::open_loop),
    (7, Some(Feature::Atomic), Generator::atomic),
    (6, Some(Feature::DStep), Generator::d_step),
    (8, Some(Feature::Unless), Generator::unless),
    (5, Some(Feature::For), Generator::for_loop),
    (4, Some(Feature::Select), Generator::select),
    (3, Some(Feature::Assertions), |g, _| Some(format!("assert({})", g.condition()))),
    (4, Some(Feature::Printing), Generator::print),
    (4, Some(Feature::Hidden), Generator::scratch_work),
    (5, Some(Feature::Inlines), Generator::inline_call),
    (4, Some(Feature::LateDeclarations), Generator::late_declaration),
    (3, Some(Feature::Run), Generator::run),
    (4, Some(Feature::Priorities), Generator::change_priority),
    (3, Some(Feature::Faults), Generator::fault),
];

/// First statements of options and escapes.
const GUARDS: &[Rule<String>] = &[
    (8, None, |g, _| Some(g.condition())),
    (4, None, Generator::send),
    (6, None, Generator::receive),
    (2, Some(Feature::Polls), |g, _| g.probe()),
    (4, Some(Feature::Timeout), |_, context| (!context.in_d_step).then(|| "timeout".to_owned())),
];

impl Generator {
    /// From one to `longest` statements, in a scope of their own.
    pub(crate) fn sequence(&mut self, context: Context, longest: usize) -> String {
        self.scoped(|g| {
            let mut statements = vec![g.statement(context)];
            for _ in 1..g.between(1, longest) {
                if g.body.fuel > 0 {
                    statements.push(g.statement(context.next()));
                }
            }
            g.join(&statements)
        })
    }

    pub(crate) fn statement(&mut self, context: Context) -> String {
        self.body.fuel = self.body.fuel.saturating_sub(1);
        let declared = self.variables.len();
        let label = self.label(context);
        let statement = self.apply(STATEMENTS, context);
        match label {
            // A declaration cannot carry a label, and SPIN takes a jump to a `d_step` for one into it.
            Some(label) if self.variables.len() > declared || opens_with_d_step(&statement) => {
                format!("{label}: skip;\n{statement}")
            }
            Some(label) => format!("{label}: {statement}"),
            None => statement,
        }
    }

    pub(crate) fn guard(&mut self, context: Context) -> String {
        self.apply(GUARDS, Context { must_not_block: false, ..context })
    }

    fn label(&mut self, context: Context) -> Option<String> {
        if !context.allows_jumps() {
            return None;
        }
        let label = if !self.body.promised_labels.is_empty() && self.chance(35) {
            self.body.promised_labels.pop()?
        } else if context.opens {
            // SPIN refuses an end label here, and control never rests at a plain one.
            return None;
        } else if self.uses(Feature::EndLabels, 35) {
            self.fresh("end")
        } else if self.chance(10) || self.uses(Feature::RemoteReferences, 30) {
            self.fresh("at")
        } else {
            return None;
        };
        if !context.opens {
            self.body.labels.push(label.clone());
        }
        Some(label)
    }

    pub(crate) fn assignment(&mut self, context: Context) -> Option<String> {
        let (place, ty) =
            self.place(|role, ty| role == Role::Free && !matches!(ty, Type::Record(_)))?;
        let value = self.value(ty, context).filter(|value| *value != place)?;
        Some(format!("{place} = {value}"))
    }

    pub(crate) fn target(&mut self) -> String {
        self.number_place(|role| role == Role::Free)
    }

    fn increment(&mut self, context: Context) -> Option<String> {
        let target = self.target();
        Some(if context.repeats {
            format!("{target} = ({target} + 1) % 3")
        } else {
            target + self.one_of(["++", "++", "--"])
        })
    }

    fn select(&mut self, context: Context) -> Option<String> {
        // SPIN cannot parse a `select` over constants inside an inline.
        if context.in_d_step || context.in_inline {
            return None;
        }
        // A constant range is one step, and a computed one is a loop.
        let counter = self.counter();
        let high =
            if self.chance(50) { "2".to_owned() } else { format!("({} & 3)", self.number().text) };
        let select = format!("select({counter} : {} .. {high})", self.between(0, 1));
        Some(format!("{select};\n{} = {counter}", self.target()))
    }

    fn print(&mut self, _: Context) -> Option<String> {
        Some(match self.place(|_, ty| ty == Type::Mtype) {
            Some((place, _)) if self.chance(50) => format!("printm({place})"),
            _ => format!("printf(\"value %d\\n\", {})", self.number().text),
        })
    }

    /// Writes the `hidden` variable and reads it back, within one step.
    fn scratch_work(&mut self, context: Context) -> Option<String> {
        let (value, target) = (self.small_value(), self.target());
        let work = format!("{SCRATCH} = {value};\n{target} = ({SCRATCH} + 1) % 3");
        // An escape or a process of higher priority can interrupt an `atomic`.
        let may_be_split = self.has(Feature::Unless) || self.has(Feature::Priorities);
        let keyword = if may_be_split || self.chance(50) { "d_step" } else { "atomic" };
        Some(if context.in_d_step { work } else { braced(keyword, &work) })
    }

    fn inline_call(&mut self, context: Context) -> Option<String> {
        if context.in_d_step || context.must_not_block {
            return None;
        }
        let name = self.pick(&self.inlines.clone())?;
        // SPIN turns the arrow of a conditional expression in an argument into a semicolon.
        let amount =
            Some(self.number().text).filter(|a| !a.contains("->") && !a.contains("MAX"))?;
        Some(format!("{name}({}, {amount})", self.target()))
    }

    fn late_declaration(&mut self, context: Context) -> Option<String> {
        if context.opens {
            return None;
        }
        Some(if self.chance(50) { self.variable("v") } else { self.computed_variable() })
    }

    fn change_priority(&mut self, _: Context) -> Option<String> {
        let priority = self.between(1, 3);
        Some(if self.chance(30) {
            format!("_priority = {priority}")
        } else {
            format!("set_priority({}, {priority})", self.safe_pid())
        })
    }

    /// A statement that is a run-time error in some states or in all.
    fn fault(&mut self, context: Context) -> Option<String> {
        if !context.allows_jumps() {
            return None;
        }
        let (target, operand, name) =
            (self.target(), self.number_place(|_| true), self.fresh("bad"));
        let (declaration, statement) = match self.between(0, 3) {
            0 => (None, format!("{target} = 2 {} {operand}", self.one_of(["/", "%"]))),
            1 => (None, braced("d_step", &format!("{target} = 1;\n{}", self.comparison()))),
            2 => (Some(format!("byte {name}[2]")), format!("{name}[({operand} & 1) + 1] = 1")),
            _ => {
                let uses = [format!("len({name}) == 0"), self.comparison()];
                (Some(format!("chan {name}")), options("if", &uses))
            }
        };
        self.body.declarations.extend(declaration);
        Some(statement)
    }
}

fn opens_with_d_step(statement: &str) -> bool {
    statement.split_whitespace().find(|word| !["atomic", "{"].contains(word)) == Some("d_step")
}
