//! Types, and the names that generated code may use at some point.

/// No variable's magnitude exceeds this, which leaves room for arithmetic in 32 bits.
pub(crate) const LARGEST_VALUE: i64 = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Type {
    Bit,
    Bool,
    Byte,
    Pid,
    Short,
    Int,
    Unsigned {
        bits: u8,
    },
    Mtype,
    Colour,
    /// An index into `Generator::records`.
    Record(usize),
    /// An index into `Generator::shapes`.
    Channel(usize),
}

impl Type {
    pub(crate) fn name(self) -> String {
        let name = match self {
            Self::Bit => "bit",
            Self::Bool => "bool",
            Self::Byte => "byte",
            Self::Pid => "pid",
            Self::Short => "short",
            Self::Int => "int",
            Self::Unsigned { .. } => "unsigned",
            Self::Mtype => "mtype",
            Self::Colour => "mtype:colour",
            Self::Channel(_) => "chan",
            Self::Record(index) => return format!("Record{index}"),
        };
        name.to_owned()
    }

    /// The largest magnitude of a value, for the types that take part in arithmetic.
    pub(crate) fn magnitude(self) -> Option<i64> {
        match self {
            Self::Bit | Self::Bool => Some(1),
            Self::Byte | Self::Pid => Some(255),
            Self::Short => Some(1 << 15),
            Self::Int => Some(LARGEST_VALUE),
            Self::Unsigned { bits } => Some((1 << bits) - 1),
            Self::Mtype | Self::Colour | Self::Record(_) | Self::Channel(_) => None,
        }
    }

    pub(crate) fn is_number(self) -> bool {
        self.magnitude().is_some()
    }

    /// Whether every value of type `other` is also one of this type.
    pub(crate) fn holds(self, other: Self) -> bool {
        match (self.magnitude(), other.magnitude()) {
            (Some(ours), Some(theirs)) => {
                ours >= theirs && (self.is_signed() || !other.is_signed())
            }
            _ => self == other,
        }
    }

    fn is_signed(self) -> bool {
        matches!(self, Self::Short | Self::Int)
    }

    /// The named constants of an `mtype`; empty for any other type.
    pub(crate) fn symbols(self) -> &'static [&'static str] {
        match self {
            Self::Mtype => &["req", "ack", "nak"],
            Self::Colour => &["red", "green"],
            _ => &[],
        }
    }
}

/// A variable, a parameter or a field of a record.
#[derive(Clone)]
pub(crate) struct Variable {
    pub(crate) name: String,
    pub(crate) ty: Type,
    /// The number of elements, if this is an array.
    pub(crate) length: Option<usize>,
    pub(crate) role: Role,
}

impl Variable {
    pub(crate) fn scalar(name: String, ty: Type, role: Role) -> Self {
        Self { name, ty, length: None, role }
    }
}

/// What generated code may do with a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Anything.
    Free,
    /// Anything but change it: a loop's counter, or a channel that lives for ever.
    Fixed,
    /// A channel that dies with its process, so its name must not travel in a message.
    Mortal,
}

/// What a channel carries.
#[derive(Clone)]
pub(crate) struct Shape {
    /// Zero for a rendezvous.
    pub(crate) capacity: usize,
    pub(crate) fields: Vec<Type>,
}

/// A proctype that has been written out.
#[derive(Clone)]
pub(crate) struct Proctype {
    pub(crate) name: String,
    pub(crate) parameters: Vec<Type>,
}

/// An active process that never ends, so that its number always means the same process.
#[derive(Clone)]
pub(crate) struct Resident {
    pub(crate) proctype: String,
    pub(crate) pid: usize,
    pub(crate) is_only_instance: bool,
    pub(crate) labels: Vec<String>,
    pub(crate) numbers: Vec<String>,
}

/// Where a statement stands, which decides what it may be.
#[derive(Clone, Copy, Default)]
pub(crate) struct Context {
    /// How many compound statements enclose it.
    pub(crate) depth: usize,
    /// It may run any number of times, so the values that it stores must come from a small set.
    pub(crate) repeats: bool,
    pub(crate) in_atomic: bool,
    pub(crate) in_d_step: bool,
    pub(crate) in_unless: bool,
    /// Its text may be expanded several times, so it cannot declare a label.
    pub(crate) in_inline: bool,
    pub(crate) must_not_block: bool,
    pub(crate) may_break: bool,
    /// It is the first statement of an option or a block.
    pub(crate) opens: bool,
    /// It shares its control state with an `else`, and SPIN allows one per state.
    pub(crate) else_taken: bool,
}

impl Context {
    /// The context of the first statement inside a compound statement that stands here.
    pub(crate) fn inside(self) -> Self {
        Self { depth: self.depth + 1, opens: true, ..self }
    }

    /// The context of the statement after the one that stands here.
    pub(crate) fn next(self) -> Self {
        let must_not_block = self.must_not_block || self.in_d_step;
        Self { opens: false, else_taken: false, must_not_block, ..self }
    }

    pub(crate) fn allows_jumps(self) -> bool {
        !self.in_d_step && !self.in_inline
    }
}
