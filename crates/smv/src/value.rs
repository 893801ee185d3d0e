//! What an expression stands for, as gates.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use everyrun_circuit::words::{self, Sign};
use everyrun_circuit::{Aig, Lit};
use everyrun_logic::{Error, Span};

use crate::integer::{Integer, multiplex};

/// A symbolic constant.
pub type Symbol = Arc<str>;

#[derive(Clone)]
pub enum Value {
    Boolean(Lit),
    Integer(Integer),
    /// When it is each symbol, and when it is a number instead. Exactly one of these holds.
    Symbolic(Arc<BTreeMap<Symbol, Lit>>, Option<(Lit, Integer)>),
    /// Low bit first.
    Word(Vec<Lit>, Sign),
    /// What it may be, each under a guard. At least one guard holds.
    Set(Vec<(Lit, Member)>),
}

#[derive(Clone)]
pub enum Member {
    /// No set.
    One(Value),
    Range(i128, i128),
}

/// A type error that has no place yet.
pub struct Mismatch {
    pub message: String,
    pub help: &'static str,
}

pub type Typed<T> = Result<T, Mismatch>;

impl Mismatch {
    pub fn at(self, span: &Span) -> Error {
        Error::new(span, self.message).with_help(self.help)
    }

    fn new(message: String, values: &[&Value]) -> Self {
        let help = if values.iter().any(|it| matches!(it, Value::Set(_))) {
            "a set can only be assigned, or tested with `in`"
        } else if values.iter().any(|it| matches!(it, Value::Word(..))) {
            "convert with `toint`, `bool`, `resize` or `signed`, or write a word such as `0ud8_1`"
        } else {
            "compare it with a value of its own type"
        };
        Self { message, help }
    }

    pub fn between(a: &Value, b: &Value) -> Self {
        Self::new(format!("{a} does not go with {b}"), &[a, b])
    }
}

/// Its type.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Boolean(_) => f.write_str("a boolean"),
            Self::Integer(_) => f.write_str("an integer"),
            Self::Symbolic(..) => f.write_str("a symbolic value"),
            Self::Word(bits, Sign::Signed) => write!(f, "a signed word[{}]", bits.len()),
            Self::Word(bits, Sign::Unsigned) => write!(f, "an unsigned word[{}]", bits.len()),
            Self::Set(_) => f.write_str("a set"),
        }
    }
}

impl From<i128> for Value {
    fn from(value: i128) -> Self {
        Self::Integer(value.into())
    }
}

impl From<Symbol> for Value {
    fn from(symbol: Symbol) -> Self {
        Self::Symbolic(Arc::new([(symbol, Lit::TRUE)].into()), None)
    }
}

impl Value {
    pub fn is_not(&self, wanted: impl fmt::Display) -> Mismatch {
        Mismatch::new(format!("expected {wanted}, found {self}"), &[self])
    }

    /// Old models write 0 and 1 for the booleans.
    pub fn boolean(&self) -> Typed<Lit> {
        match self {
            Self::Boolean(lit) => Ok(*lit),
            Self::Integer(it) if it.low >= 0 && it.high <= 1 => Ok(it.bits(1)[0]),
            _ => Err(self.is_not("a boolean")),
        }
    }

    /// They also add booleans up.
    pub fn integer(&self) -> Typed<Integer> {
        match self {
            Self::Boolean(lit) => Ok((*lit).into()),
            Self::Integer(it) => Ok(it.clone()),
            _ => Err(self.is_not("an integer")),
        }
    }

    pub fn constant(&self) -> Typed<i128> {
        self.integer()?.constant().ok_or_else(|| Mismatch {
            message: "this is not a constant".into(),
            help: "use only numbers here, or definitions and parameters that stand for them",
        })
    }

    pub fn word(&self) -> Typed<(&[Lit], Sign)> {
        match self {
            Self::Word(bits, sign) => Ok((bits, *sign)),
            _ => Err(self.is_not("a word")),
        }
    }

    /// The bits of `other`, if it is a word of the same type as this.
    pub fn matching<'a>(&self, other: &'a Self) -> Typed<&'a [Lit]> {
        match (self, other) {
            (Self::Word(a, s), Self::Word(b, t)) if a.len() == b.len() && s == t => Ok(b),
            _ => Err(Mismatch::between(self, other)),
        }
    }

    /// When it is a number, and which.
    pub fn number(&self) -> Typed<Option<(Lit, Integer)>> {
        match self {
            Self::Symbolic(_, number) => Ok(number.clone()),
            _ => Ok(Some((Lit::TRUE, self.integer()?))),
        }
    }

    /// A single value is a set of one.
    pub fn members(self) -> Vec<(Lit, Member)> {
        match self {
            Self::Set(members) => members,
            single => vec![(Lit::TRUE, Member::One(single))],
        }
    }

    pub fn equal(&self, aig: &mut Aig, other: &Self) -> Typed<Lit> {
        let mut ways = Vec::new();
        match (self, other) {
            (Self::Word(bits, _), _) => return Ok(words::equal(aig, bits, self.matching(other)?)),
            (Self::Boolean(_), Self::Symbolic(_, None))
            | (Self::Symbolic(_, None), Self::Boolean(_)) => {
                return Err(Mismatch::between(self, other));
            }
            (Self::Symbolic(a, _), Self::Symbolic(b, _)) => {
                let (few, many) = if a.len() < b.len() { (a, b) } else { (b, a) };
                ways.extend(few.iter().filter_map(|(it, &lit)| Some(aig.and(lit, *many.get(it)?))));
            }
            _ => {}
        }
        let mismatch = |_| Mismatch::between(self, other);
        if let (Some(a), Some(b)) =
            (self.number().map_err(mismatch)?, other.number().map_err(mismatch)?)
        {
            let same = a.1.equal(aig, &b.1);
            ways.push(aig.all([a.0, b.0, same]));
        }
        Ok(aig.any(ways))
    }

    /// Whether this single value is one of `members`.
    pub fn is_among(&self, aig: &mut Aig, members: &[(Lit, Member)]) -> Typed<Lit> {
        let mut ways = Vec::new();
        for (guard, member) in members {
            let is_it = match *member {
                Member::One(ref value) => self.equal(aig, value)?,
                Member::Range(low, high) => self.number()?.map_or(Lit::FALSE, |(is_number, it)| {
                    let is_between = it.is_between(aig, low, high);
                    aig.and(is_number, is_between)
                }),
            };
            ways.push(aig.and(*guard, is_it));
        }
        Ok(aig.any(ways))
    }

    /// The one whose guard holds. Exactly one does.
    pub fn select(aig: &mut Aig, mut choices: Vec<(Lit, Self)>) -> Typed<Self> {
        let has = |test: fn(&Self) -> bool| choices.iter().any(|it| test(&it.1));
        if choices.len() == 1 {
            Ok(choices.swap_remove(0).1)
        } else if has(|it| matches!(it, Self::Set(_))) {
            let mut members = Vec::new();
            for (outer, value) in choices {
                members.extend(value.members().into_iter().map(|it| (aig.and(outer, it.0), it.1)));
            }
            Ok(Self::Set(members))
        } else if let first @ Self::Word(_, sign) = &choices[0].1 {
            let words = choices.iter().map(|it| Ok((it.0, first.matching(&it.1)?.to_vec())));
            Ok(Self::Word(multiplex(aig, &words.collect::<Typed<Vec<_>>>()?), *sign))
        } else if has(|it| matches!(it, Self::Symbolic(..))) {
            Self::select_symbolic(aig, &choices)
        } else {
            let integers = choices.iter().map(|it| Ok((it.0, it.1.integer()?)));
            let integer =
                Self::Integer(Integer::select(aig, &integers.collect::<Typed<Vec<_>>>()?));
            let is_boolean = has(|it| matches!(it, Self::Boolean(_)));
            Ok(integer.boolean().ok().filter(|_| is_boolean).map_or(integer, Self::Boolean))
        }
    }

    fn select_symbolic(aig: &mut Aig, choices: &[(Lit, Self)]) -> Typed<Self> {
        let (mut ways, mut numbers) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for (guard, value) in choices {
            match value {
                Self::Symbolic(symbols, _) => symbols.iter().for_each(|(symbol, &lit)| {
                    ways.entry(symbol.clone()).or_default().push(aig.and(*guard, lit));
                }),
                Self::Integer(_) => {}
                _ => return Err(value.is_not("a symbolic value")),
            }
            numbers.extend(value.number()?.map(|it| (aig.and(*guard, it.0), it.1)));
        }
        let symbols = ways.into_iter().map(|(symbol, ways)| (symbol, aig.any(ways))).collect();
        let number = (!numbers.is_empty())
            .then(|| (aig.any(numbers.iter().map(|it| it.0)), Integer::select(aig, &numbers)));
        Ok(Self::Symbolic(Arc::new(symbols), number))
    }
}
