//! The atoms of formulas about streams, as they are written.

use std::fmt::{self, Display};

use everyrun_core::stream::Value;

/// What a formula says of one step.
#[derive(Clone, Debug)]
pub enum Atom {
    /// `p`: the step has an event with this name, or a true field.
    Flag(Value),
    /// `open(f, mode: "r")`: the step has such an event.
    Event {
        /// Its name.
        name: Value,
        /// All its arguments; or none, which leaves them open.
        args: Vec<Operand>,
        /// Some of its fields.
        fields: Vec<(Value, Operand)>,
    },
    /// `speed > 30`.
    Compare(Operand, Relation, Operand),
}

/// What stands for a value in an [`Atom`].
#[derive(Clone, Debug)]
pub enum Operand {
    /// `_`, which only an event's data can be.
    Any,
    /// A constant.
    Value(Value),
    /// A variable if a quantifier binds it, and otherwise a field.
    Name(String),
    /// Two numbers combined, which only a comparison can have.
    Apply(Box<Operand>, Arithmetic, Box<Operand>),
}

/// How two values are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Relation {
    Equal,
    Unequal,
    AtMost,
    AtLeast,
    Less,
    Greater,
}

/// How two numbers are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Atom {
    /// The names in it that may be fields.
    pub(crate) fn fields(&self) -> Vec<String> {
        match self {
            Self::Flag(name) => vec![name.to_string()],
            Self::Event { fields, .. } => fields.iter().map(|it| it.0.to_string()).collect(),
            Self::Compare(left, _, right) => [left.names(), right.names()].concat(),
        }
    }
}

impl Operand {
    fn names(&self) -> Vec<String> {
        match self {
            Self::Any | Self::Value(_) => Vec::new(),
            Self::Name(name) => vec![name.clone()],
            Self::Apply(left, _, right) => [left.names(), right.names()].concat(),
        }
    }
}

impl Relation {
    /// No symbol here is the start of a later one.
    pub(crate) const ALL: [Self; 6] =
        [Self::Equal, Self::Unequal, Self::AtMost, Self::AtLeast, Self::Less, Self::Greater];

    pub(crate) fn symbol(self) -> &'static str {
        ["==", "!=", "<=", ">=", "<", ">"][self as usize]
    }

    /// The same relation with its sides exchanged.
    pub(crate) fn converse(self) -> Self {
        [Self::Equal, Self::Unequal, Self::AtLeast, Self::AtMost, Self::Greater, Self::Less]
            [self as usize]
    }
}

impl Arithmetic {
    pub(crate) fn symbol(self) -> &'static str {
        ["+", "-", "*", "/", "%"][self as usize]
    }
}

/// A name as a formula spells it.
pub(crate) fn spell(name: &Value) -> String {
    let is_word = |text: &str| !text.is_empty() && text.chars().all(crate::syntax::is_word_part);
    if name.as_str().is_some_and(|it| is_word(&it)) {
        name.to_string()
    } else {
        format!("{:?}", name.to_string())
    }
}

impl Display for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(name) => f.write_str(&spell(name)),
            Self::Event { name, args, fields } => {
                let fields = fields.iter().map(|(name, value)| format!("{}: {value}", spell(name)));
                let data: Vec<_> = args.iter().map(Operand::to_string).chain(fields).collect();
                write!(f, "{}({})", spell(name), data.join(", "))
            }
            Self::Compare(left, relation, right) => {
                write!(f, "{left} {} {right}", relation.symbol())
            }
        }
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => f.write_str("_"),
            Self::Value(value) => write!(f, "{value:?}"),
            Self::Name(name) => f.write_str(name),
            Self::Apply(left, operator, right) => {
                write!(f, "({left} {} {right})", operator.symbol())
            }
        }
    }
}
