//! Declarations of types, variables, channels, macros and inlines.

use crate::feature::Feature;
use crate::generator::{Body, Generator, braced};
use crate::scope::{Context, Role, Shape, Type, Variable};

/// The `hidden` variable. It is never in scope, so only code written for it can read it.
pub(crate) const SCRATCH: &str = "scratch";

const MACROS: &str = "\
#define TWO 2
#ifdef TWO
#define MAX(a, b) ((a) > (b) -> (a) : \\
                   (b))
#else
#define MAX(a, b) 0
#endif";

impl Generator {
    /// Everything that comes before the first proctype.
    pub(crate) fn globals(&mut self) -> Vec<String> {
        let mut parts = Vec::new();
        if self.has(Feature::Macros) {
            parts.push(MACROS.to_owned());
        }
        if self.has(Feature::Mtypes) {
            parts.extend(self.mtypes());
        }
        if self.has(Feature::Records) {
            parts.extend((0..self.between(1, 2)).map(|_| self.typedef()));
        }
        if self.has(Feature::Hidden) {
            parts.push(format!("hidden {} {SCRATCH};", self.one_of(["byte", "short", "int"])));
        }
        // With one plain number in scope, there is always something to assign to.
        let first = Variable::scalar(self.fresh("g"), Type::Byte, Role::Free);
        parts.push(self.declare(first) + ";");
        parts.extend((0..self.between(1, 3)).map(|_| self.variable("g") + ";"));
        for index in 0..self.records.len() {
            let record = Variable::scalar(self.fresh("g"), Type::Record(index), Role::Free);
            parts.push(self.declare(record) + ";");
        }
        parts.extend(self.global_channels());
        if self.has(Feature::Inlines) {
            parts.extend((0..self.between(1, 2)).map(|_| self.inline()));
        }
        parts
    }

    fn mtypes(&mut self) -> Vec<String> {
        // The numbering of the constants depends on how they are split into declarations.
        let symbols = Type::Mtype.symbols();
        let groups = symbols.chunks(self.between(2, symbols.len()));
        let mut lines: Vec<_> =
            groups.map(|group| format!("mtype = {{ {} }};", group.join(", "))).collect();
        lines.push(format!(
            "{} = {{ {} }};",
            Type::Colour.name(),
            Type::Colour.symbols().join(", ")
        ));
        lines
    }

    fn typedef(&mut self) -> String {
        let fields: Vec<_> = (0..self.between(1, 3)).map(|_| self.any_variable("f")).collect();
        let lines: Vec<_> = fields.iter().map(|field| self.declaration(field)).collect();
        let name = Type::Record(self.records.len()).name();
        self.records.push(fields);
        braced(&format!("typedef {name}"), &lines.join(";\n"))
    }

    /// An inline with two parameters: a number to change and a number to read.
    fn inline(&mut self) -> String {
        let name = self.fresh("update");
        self.body = Body { fuel: 3, ..Body::default() };
        let context = Context { depth: 1, repeats: true, in_inline: true, ..Context::default() };
        let rest = self.sequence(context, 2);
        let mut lines = std::mem::take(&mut self.body.declarations);
        lines.extend(["target = (amount) % 3".to_owned(), rest]);
        self.inlines.push(name.clone());
        braced(&format!("inline {name}(target, amount)"), &self.join(&lines))
    }

    fn global_channels(&mut self) -> Vec<String> {
        let mut capacities = Vec::new();
        if self.has(Feature::Buffered) {
            capacities.extend((0..self.one_of([1, 1, 2])).map(|_| self.between(1, 3)));
        }
        if self.has(Feature::Rendezvous) {
            capacities.insert(self.between(0, capacities.len()), 0);
        }
        let mut lines = Vec::new();
        for capacity in capacities {
            let shape = self.shapes.len();
            let mut fields: Vec<_> =
                (0..self.one_of([1, 1, 2, 2, 3])).map(|_| self.field_type()).collect();
            if fields.len() > 1 && self.has(Feature::For) && !self.records.is_empty() {
                // Only a channel of single records can be the range of a `for`.
                fields = vec![self.field_type()];
            } else if self.uses(Feature::ChannelValues, 70) {
                fields.push(Type::Channel(self.between(0, shape)));
            }
            self.shapes.push(Shape { capacity, fields });
            lines.push(self.channel(shape, Role::Fixed) + ";");
        }
        lines
    }

    /// Declares a new channel, or an array of them.
    pub(crate) fn channel(&mut self, shape: usize, role: Role) -> String {
        let length = self.uses(Feature::Arrays, 35).then_some(2);
        let channel = Variable { name: self.fresh("c"), ty: Type::Channel(shape), length, role };
        let Shape { capacity, fields } = self.shapes[shape].clone();
        let fields: Vec<_> = fields.into_iter().map(Type::name).collect();
        format!("{} = [{capacity}] of {{ {} }}", self.declare(channel), fields.join(", "))
    }

    /// Declares a new variable of any type but `chan`.
    pub(crate) fn variable(&mut self, prefix: &str) -> String {
        let variable = self.any_variable(prefix);
        self.declare(variable)
    }

    /// Declares a number whose first value is computed.
    pub(crate) fn computed_variable(&mut self) -> String {
        let (ty, name) = (self.number_type(), self.fresh("v"));
        let value = self.small_value();
        let line = format!("{} {name} = {value}", ty.name());
        self.variables.push(Variable::scalar(name, ty, Role::Free));
        line
    }

    /// Brings `variable` into scope, and gives its declaration.
    pub(crate) fn declare(&mut self, variable: Variable) -> String {
        let line = self.declaration(&variable);
        self.variables.push(variable);
        line
    }

    fn declaration(&mut self, variable: &Variable) -> String {
        let mut line = format!("{} {}", variable.ty.name(), variable.name);
        if let Some(length) = variable.length {
            line += &format!("[{length}]");
        }
        if let Type::Unsigned { bits } = variable.ty {
            line += &format!(" : {bits}");
        }
        if self.chance(45)
            && let Some(value) = self.initial_value(variable.ty)
        {
            line += &format!(" = {value}");
        }
        line
    }

    fn initial_value(&mut self, ty: Type) -> Option<String> {
        let Some(magnitude) = ty.magnitude() else {
            return self.pick(ty.symbols()).map(str::to_owned);
        };
        // Values at the edge of the type wrap at the next increment or decrement.
        let value = match ty {
            _ if !self.uses(Feature::WideTypes, 40) => magnitude.min(self.between(1, 2) as i64),
            Type::Short => self.one_of([-32768, 32767, -1]),
            Type::Int => self.one_of([-1, 70000]),
            _ => magnitude,
        };
        Some(value.to_string())
    }

    fn any_variable(&mut self, prefix: &str) -> Variable {
        let name = self.fresh(prefix);
        if self.uses(Feature::WideTypes, 20) {
            let bits = self.one_of([1, 2, 3, 7, 9, 17]);
            return Variable::scalar(name, Type::Unsigned { bits }, Role::Free);
        }
        let ty = self.any_type();
        let is_array = self.uses(Feature::Arrays, 45);
        Variable { name, ty, length: is_array.then(|| self.between(2, 3)), role: Role::Free }
    }

    /// A type for a field of a message. SPIN refuses `unsigned` there, even inside a record.
    fn field_type(&mut self) -> Type {
        self.type_without(|field| matches!(field.ty, Type::Unsigned { .. }))
    }

    /// A type for a parameter. SPIN refuses arrays there, even inside a record.
    pub(crate) fn parameter_type(&mut self) -> Type {
        self.type_without(|field| field.length.is_some())
    }

    fn type_without(&mut self, is_refused: fn(&Variable) -> bool) -> Type {
        let ty = self.any_type();
        if self.contains(ty, is_refused) { self.number_type() } else { ty }
    }

    fn contains(&self, ty: Type, is_sought: fn(&Variable) -> bool) -> bool {
        let Type::Record(record) = ty else { return false };
        self.records[record].iter().any(|f| is_sought(f) || self.contains(f.ty, is_sought))
    }

    fn any_type(&mut self) -> Type {
        if !self.records.is_empty() && self.chance(35) {
            Type::Record(self.between(0, self.records.len() - 1))
        } else if self.uses(Feature::Mtypes, 40) {
            self.one_of([Type::Mtype, Type::Mtype, Type::Colour])
        } else {
            self.number_type()
        }
    }

    fn number_type(&mut self) -> Type {
        if self.has(Feature::WideTypes) {
            self.one_of([Type::Bit, Type::Byte, Type::Pid, Type::Short, Type::Short, Type::Int])
        } else {
            self.one_of([Type::Bit, Type::Bool, Type::Byte, Type::Byte])
        }
    }
}
