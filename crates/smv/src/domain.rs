//! The values that a variable can have, and their logarithmic encoding: the first has code 0.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use everyrun_circuit::words::{self, Sign};
use everyrun_circuit::{Aig, Lit};
use num_bigint::BigInt;

use crate::integer::{Integer, number};
use crate::value::{Member, Symbol, Typed, Value};

/// How many values of an enumeration a message lists.
const MOST_LISTED: usize = 8;

#[derive(Clone)]
pub enum Domain {
    Boolean,
    Range(i128, i128),
    /// Without repeats.
    Enumeration(Arc<[Constant]>),
    Word(usize, Sign),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Constant {
    Integer(i128),
    Symbol(Symbol),
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => value.fmt(f),
            Self::Symbol(name) => name.fmt(f),
        }
    }
}

impl fmt::Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Boolean => f.write_str("boolean"),
            Self::Range(low, high) => write!(f, "{low}..{high}"),
            Self::Enumeration(all) => {
                let listed: Vec<_> =
                    all.iter().take(MOST_LISTED).map(|it| it.to_string()).collect();
                let more = if all.len() > MOST_LISTED { ", …" } else { "" };
                write!(f, "{{{}{more}}}", listed.join(", "))
            }
            Self::Word(width, Sign::Signed) => write!(f, "signed word[{width}]"),
            Self::Word(width, Sign::Unsigned) => write!(f, "unsigned word[{width}]"),
        }
    }
}

impl Domain {
    /// Numbers with no gap are a range, on which arithmetic needs no table.
    pub fn enumeration(constants: Vec<Constant>) -> Self {
        let mut numbers: Vec<_> = numbers(&constants).collect();
        numbers.sort_unstable();
        match numbers[..] {
            [low, .., high]
                if high - low + 1 == constants.len() as i128
                    && numbers.len() == constants.len() =>
            {
                Self::Range(low, high)
            }
            _ => Self::Enumeration(constants.into()),
        }
    }

    /// The greatest code, unless every code is a value.
    fn last(&self) -> Option<i128> {
        match self {
            Self::Range(low, high) => Some(high - low),
            Self::Enumeration(all) => Some(all.len() as i128 - 1),
            Self::Boolean | Self::Word(..) => None,
        }
    }

    /// The bits of a code. A single value takes none.
    pub fn width(&self) -> usize {
        match self {
            Self::Word(width, _) => *width,
            _ => self.last().map_or(1, |last| 128 - last.leading_zeros() as usize),
        }
    }

    /// Whether `code` stands for a value.
    pub fn is_valid(&self, aig: &mut Aig, code: &[Lit]) -> Lit {
        let is_past = |last| Integer::from(last).less(aig, &Integer::of_word(code, Sign::Unsigned));
        !self.last().map_or(Lit::FALSE, is_past)
    }

    /// The value of a valid `code`.
    pub fn decode(&self, aig: &mut Aig, code: &[Lit]) -> Value {
        match *self {
            Self::Boolean => Value::Boolean(code[0]),
            Self::Word(_, sign) => Value::Word(code.to_vec(), sign),
            Self::Range(low, high) => Value::Integer(
                Integer::within(0, high - low, |_| code.to_vec()).add(aig, &low.into()),
            ),
            Self::Enumeration(ref all) => {
                let (mut symbols, mut numbers) = (BTreeMap::new(), Vec::new());
                for (constant, lit) in all.iter().zip(minterms(aig, code, all.len())) {
                    match constant {
                        Constant::Symbol(symbol) => _ = symbols.insert(symbol.clone(), lit),
                        Constant::Integer(value) => numbers.push((lit, Integer::from(*value))),
                    }
                }
                let (is_number, number) =
                    (aig.any(numbers.iter().map(|it| it.0)), Integer::select(aig, &numbers));
                match symbols.is_empty() {
                    true => Value::Integer(number),
                    false => {
                        let number = (!numbers.is_empty()).then_some((is_number, number));
                        Value::Symbolic(Arc::new(symbols), number)
                    }
                }
            }
        }
    }

    /// The code of a single `value`, and whether it has one. If not, the code is still valid.
    pub fn encode(&self, aig: &mut Aig, value: &Value) -> Typed<(Vec<Lit>, Lit)> {
        let mismatch = || value.is_not(format_args!("a value of type {self}"));
        match (self, value) {
            (Self::Word(width, sign), Value::Word(bits, it))
                if bits.len() == *width && it == sign =>
            {
                Ok((bits.clone(), Lit::TRUE))
            }
            (Self::Word(..), _) | (_, Value::Word(..)) => Err(mismatch()),
            (Self::Boolean, _) => Self::Range(0, 1).encode(aig, value).map_err(|_| mismatch()),
            (&Self::Range(low, high), _) => {
                let (is_number, number) = value.number()?.ok_or_else(mismatch)?;
                let is_between = number.is_between(aig, low, high);
                let fits = aig.and(is_number, is_between);
                let code = number.subtract(aig, &low.into()).bits(self.width());
                Ok((code.into_iter().map(|bit| aig.and(bit, fits)).collect(), fits))
            }
            (Self::Enumeration(all), _) => {
                let is_each = all.iter().map(|it| match it {
                    Constant::Integer(number) => value.equal(aig, &(*number).into()),
                    Constant::Symbol(symbol) => value.equal(aig, &symbol.clone().into()),
                });
                let is_each = is_each.collect::<Typed<Vec<_>>>().map_err(|_| mismatch())?;
                let with_bit =
                    |bit| is_each.iter().enumerate().filter(move |it| it.0 >> bit & 1 == 1);
                let code = (0..self.width()).map(|bit| aig.any(with_bit(bit).map(|it| *it.1)));
                let code = code.collect();
                // Plainly true where it is so by the types, so that no engine has to prove it.
                let fits = if self.covers(value) { Lit::TRUE } else { aig.any(is_each) };
                Ok((code, fits))
            }
        }
    }

    fn covers(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::Enumeration(all), Value::Symbolic(symbols, number)) => {
                let is_known =
                    |it: &&Constant| matches!(it, Constant::Symbol(it) if symbols.contains_key(it));
                all.iter().filter(is_known).count() == symbols.len()
                    && number.iter().all(|it| self.has_all(it.1.low, it.1.high))
            }
            _ => false,
        }
    }

    fn has_all(&self, low: i128, high: i128) -> bool {
        match self {
            Self::Boolean => Self::Range(0, 1).has_all(low, high),
            Self::Range(least, greatest) => *least <= low && high <= *greatest,
            Self::Enumeration(all) => {
                numbers(all).filter(|it| (low..=high).contains(it)).count() as i128 > high - low
            }
            Self::Word(..) => false,
        }
    }

    /// Whether all of `member` is in it.
    pub fn includes(&self, aig: &mut Aig, member: &Member) -> Typed<Lit> {
        match *member {
            Member::One(ref value) => Ok(self.encode(aig, value)?.1),
            Member::Range(low, high) => Ok(self.has_all(low, high).into()),
        }
    }

    /// The value of `code`, as SMV writes it.
    pub fn spell(&self, code: &[bool]) -> String {
        match self {
            Self::Boolean => if code[0] { "TRUE" } else { "FALSE" }.to_owned(),
            Self::Range(low, _) => (low + number(code, Sign::Unsigned)).to_string(),
            Self::Enumeration(all) => all
                .get(number(code, Sign::Unsigned) as usize)
                .map_or("?".into(), |it| it.to_string()),
            Self::Word(width, sign) => {
                let is_negative = *sign == Sign::Signed && code[width - 1];
                let value = code
                    .iter()
                    .rfold(-BigInt::from(is_negative), |it, &bit| 2 * it + u8::from(bit));
                let letter = if *sign == Sign::Signed { 's' } else { 'u' };
                format!(
                    "{}0{letter}d{width}_{}",
                    if is_negative { "-" } else { "" },
                    value.magnitude()
                )
            }
        }
    }

    /// The code that is [spelt](Self::spell) as `text`.
    pub fn parse(&self, text: &str) -> Option<Vec<bool>> {
        let code: BigInt = match self {
            Self::Boolean => (text == "TRUE").into(),
            Self::Range(low, high) => {
                (text.parse::<i128>().ok().filter(|it| (low..=high).contains(&it))? - low).into()
            }
            Self::Enumeration(all) => all.iter().position(|it| it.to_string() == text)?.into(),
            Self::Word(width, _) => {
                let digits = Some(text.split_once('_')?.1).filter(|it| it.len() <= *width)?;
                digits.parse::<BigInt>().ok()? * if text.starts_with('-') { -1 } else { 1 }
            }
        };
        let code: Vec<_> = (0..self.width() as u64).map(|bit| code.bit(bit)).collect();
        (self.spell(&code) == text).then_some(code)
    }
}

fn numbers(constants: &[Constant]) -> impl Iterator<Item = i128> {
    constants.iter().filter_map(|it| if let Constant::Integer(it) = it { Some(*it) } else { None })
}

/// For each of the first `count` codes, whether `code` is it. A bit that only tells a valid code from an
/// invalid one is not tested. So exactly one holds of any code, and an exhaustive `case` is so everywhere.
fn minterms(aig: &mut Aig, code: &[Lit], count: usize) -> Vec<Lit> {
    let minterm = |index: usize| {
        let bits = words::constant(index as u64, code.len());
        let matters = |&bit: &usize| (index >> bit | 1) << bit < count;
        aig.all(
            (0..code.len()).rev().filter(matters).map(|bit| code[bit] ^ (bits[bit] == Lit::FALSE)),
        )
    };
    (0..count).map(minterm).collect()
}
