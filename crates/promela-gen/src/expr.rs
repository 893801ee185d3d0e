//! Expressions without side effects. None of them can fail or overflow.

use crate::feature::Feature;
use crate::generator::{Generator, Rule};
use crate::scope::{Context, LARGEST_VALUE, Role, Type, Variable};

/// A numeric expression that is safe as an operand, with a bound on its magnitude.
pub(crate) struct Number {
    pub(crate) text: String,
    magnitude: i64,
}

impl Number {
    /// `None` if evaluating it could overflow.
    fn new(text: impl Into<String>, magnitude: i64) -> Option<Self> {
        (magnitude < 1 << 30).then(|| Self { text: text.into(), magnitude })
    }
}

/// How deeply operators nest.
const MAX_DEPTH: usize = 2;

const NUMBERS: &[Rule<Number>] = &[
    (6, None, |g, _| Number::new(g.between(0, 2).to_string(), 2)),
    (10, None, Generator::read),
    (3, None, Generator::sum),
    (7, Some(Feature::Arithmetic), Generator::operation),
    (2, Some(Feature::Arithmetic), Generator::conditional),
    (2, Some(Feature::WideTypes), |g, _| {
        Number::new(g.one_of(["255", "256", "(-1)", "32767", "65537", "'a'"]), 65537)
    }),
    (2, Some(Feature::Macros), |_, _| Number::new("TWO", 2)),
    (2, Some(Feature::Macros), |g, context| {
        let (a, b) = g.operands(context)?;
        Number::new(format!("MAX({}, {})", a.text, b.text), a.magnitude.max(b.magnitude))
    }),
    (1, Some(Feature::Mtypes), |g, _| Number::new(g.pick(Type::Mtype.symbols())?, 3)),
    (2, Some(Feature::Polls), |g, _| Number::new(format!("len({})", g.buffered_channel()?.0), 3)),
    (3, Some(Feature::ProcessNumbers), |g, _| Number::new(g.one_of(["_pid", "_nr_pr"]), 255)),
];

const CONDITIONS: &[Rule<String>] = &[
    (10, None, |g, _| Some(g.comparison())),
    (3, None, Generator::connective),
    (4, Some(Feature::Mtypes), |g, _| {
        let (place, ty) = g.place(|_, ty| !ty.symbols().is_empty())?;
        Some(format!("{place} {} {}", g.one_of(["==", "!=", "!="]), g.pick(ty.symbols())?))
    }),
    (6, Some(Feature::Polls), |g, _| g.poll()),
    (8, Some(Feature::RemoteReferences), |g, _| g.at_label()),
    (4, Some(Feature::RemoteReferences), |g, _| {
        let resident = g.pick(&g.residents.clone())?;
        let variable = g.pick(&resident.numbers)?;
        Some(format!("{}[{}]:{variable} != {}", resident.proctype, resident.pid, g.between(0, 2)))
    }),
    (6, Some(Feature::Last), |g, _| {
        Some(format!("_last {} {}", g.one_of(["==", "!="]), g.one_of(["0", "1", "_pid"])))
    }),
    (10, Some(Feature::Enabled), |g, _| {
        // SPIN misjudges a process that itself asks, or that stands at an `else`.
        let has_else = g.has(Feature::Else) || g.has(Feature::For);
        (!has_else && g.resident_pid().is_some()).then(|| "enabled(0)".to_owned())
    }),
    (4, Some(Feature::Priorities), |g, _| {
        let getter = format!("get_priority({})", g.safe_pid());
        Some(format!("{} != {}", g.one_of([&getter, "_priority"]), g.between(1, 3)))
    }),
];

impl Generator {
    pub(crate) fn number(&mut self) -> Number {
        self.apply(NUMBERS, Context::default())
    }

    /// A number with only a few possible values.
    pub(crate) fn small_value(&mut self) -> String {
        match self.number() {
            Number { text, magnitude: ..=3 } => text,
            Number { text, .. } => format!("({text} % 3)"),
        }
    }

    /// Something to store in a place of type `ty`, or `None` if nothing in scope will do.
    pub(crate) fn value(&mut self, ty: Type, context: Context) -> Option<String> {
        if ty.is_number() {
            let number = self.number();
            let is_safe = !context.repeats && number.magnitude <= LARGEST_VALUE / 2;
            return Some(if is_safe { number.text } else { self.small_value() });
        }
        let place = self.place(|role, found| found == ty && role != Role::Mortal);
        match self.pick(ty.symbols()) {
            Some(symbol) if place.is_none() || self.chance(70) => Some(symbol.to_owned()),
            _ => place.map(|(text, _)| text),
        }
    }

    fn read(&mut self, _: Context) -> Option<Number> {
        let (text, ty) = self.place(|_, ty| ty.is_number())?;
        Number::new(text, ty.magnitude()?)
    }

    fn operands(&mut self, context: Context) -> Option<(Number, Number)> {
        let inner = context.inside();
        (inner.depth <= MAX_DEPTH).then(|| (self.apply(NUMBERS, inner), self.apply(NUMBERS, inner)))
    }

    fn sum(&mut self, context: Context) -> Option<Number> {
        let (a, b) = self.operands(context)?;
        let text = format!("({} {} {})", a.text, self.one_of(["+", "+", "-"]), b.text);
        Number::new(text, a.magnitude + b.magnitude)
    }

    fn operation(&mut self, context: Context) -> Option<Number> {
        let (Number { text: a, magnitude: m }, Number { text: b, magnitude: n }) =
            self.operands(context)?;
        match self.one_of(["*", "/", "%", "&", "|", "^", "<<", ">>", "-", "~", "unbracketed"]) {
            "*" => Number::new(format!("({a} * {b})"), m * n),
            op @ ("/" | "%" | ">>") => Number::new(format!("({a} {op} (({b} & 3) + 1))"), m),
            "<<" => Number::new(format!("(({a} & 7) << ({b} & 7))"), 7 << 7),
            op @ ("-" | "~") => Number::new(format!("({op}{a})"), m + 1),
            "unbracketed" => Number::new(format!("({a} - 1 - {b} * 2 & 7 | 2 ^ 1)"), m + 2 * n + 7),
            op => Number::new(format!("({a} {op} {b})"), 2 * m.max(n)),
        }
    }

    fn conditional(&mut self, context: Context) -> Option<Number> {
        let (a, b) = self.operands(context)?;
        let text = format!("({} -> {} : {})", self.comparison(), a.text, b.text);
        Number::new(text, a.magnitude.max(b.magnitude))
    }

    pub(crate) fn condition(&mut self) -> String {
        self.apply(CONDITIONS, Context::default())
    }

    /// Compares a variable with a constant, or sometimes with another variable.
    pub(crate) fn comparison(&mut self) -> String {
        let operator = self.one_of(["==", "!=", "!=", "<", "<=", "<=", ">", ">="]);
        let left = self.number_place(|_| true);
        let right = if self.chance(20) {
            self.number_place(|_| true)
        } else {
            self.between(0, 2).to_string()
        };
        format!("{left} {operator} {right}")
    }

    fn connective(&mut self, context: Context) -> Option<String> {
        if context.depth >= MAX_DEPTH {
            return None;
        }
        let first = self.apply(CONDITIONS, context.inside());
        Some(match self.one_of(["&&", "||", "||", "!"]) {
            "!" => format!("(!({first}))"),
            op => format!("({first} {op} {})", self.apply(CONDITIONS, context.inside())),
        })
    }

    fn at_label(&mut self) -> Option<String> {
        let resident = self.pick(&self.residents.clone())?;
        let (name, label) = (resident.proctype, self.pick(&resident.labels)?);
        Some(if resident.is_only_instance && self.chance(30) {
            format!("{name}@{label}")
        } else {
            format!("{name}[{}]@{label}", resident.pid)
        })
    }

    fn resident_pid(&mut self) -> Option<usize> {
        self.pick(&self.residents.clone()).map(|resident| resident.pid)
    }

    /// The number of a process that is sure to exist.
    pub(crate) fn safe_pid(&mut self) -> String {
        match self.resident_pid() {
            Some(pid) if self.chance(60) => pid.to_string(),
            _ => "_pid".to_owned(),
        }
    }

    /// Atoms for formulas. Only globals may be in scope.
    pub(crate) fn conditions(&mut self) -> Vec<String> {
        let mut conditions = vec![self.comparison(), self.comparison(), self.comparison()];
        conditions.extend(self.buffered_channel().map(|(name, _)| format!("len({name}) > 0")));
        conditions.extend(self.at_label());
        conditions
    }

    /// A numeric place whose role is `wanted`. The first global is a free one.
    pub(crate) fn number_place(&mut self, wanted: fn(Role) -> bool) -> String {
        let place = self.place(|role, ty| ty.is_number() && wanted(role));
        place.map_or_else(|| self.variables[0].name.clone(), |(text, _)| text)
    }

    /// A variable, element or field that is `wanted`, with its type.
    pub(crate) fn place(&mut self, wanted: impl Fn(Role, Type) -> bool) -> Option<(String, Type)> {
        let mut places = Vec::new();
        for variable in self.variables.clone() {
            self.collect_places("", &variable, &mut places);
        }
        places.retain(|&(_, role, ty)| wanted(role, ty));
        self.pick(&places).map(|(text, _, ty)| (text, ty))
    }

    fn collect_places(
        &mut self,
        prefix: &str,
        variable: &Variable,
        places: &mut Vec<(String, Role, Type)>,
    ) {
        let index = variable.length.map(|length| format!("[{}]", self.index(length)));
        let text = format!("{prefix}{}{}", variable.name, index.unwrap_or_default());
        if let Type::Record(record) = variable.ty {
            for field in self.records[record].clone() {
                self.collect_places(&format!("{text}."), &field, places);
            }
        }
        places.push((text, variable.role, variable.ty));
    }

    fn index(&mut self, length: usize) -> String {
        let is_plain_byte = |v: &&Variable| v.ty == Type::Byte && v.length.is_none();
        let bytes: Vec<_> =
            self.variables.iter().filter(is_plain_byte).map(|v| v.name.clone()).collect();
        match self.pick(&bytes) {
            Some(name) if self.chance(35) => format!("{name} % {length}"),
            _ => self.between(0, length - 1).to_string(),
        }
    }
}
