//! The operators and functions that evaluate all their operands.

use everyrun_circuit::words::{self, Sign};
use everyrun_circuit::{Aig, Lit};

use crate::integer::Integer;
use crate::limits;
use crate::syntax::{Function, Operator};
use crate::value::{Member, Mismatch, Typed, Value};

/// How many numbers a range may have on the left of `in`.
const LONGEST_SUBSET: i128 = 1 << 12;

/// When an operator has no result, and what to say then.
pub type Hazard = Option<(Lit, &'static str)>;

fn refusal<T>(message: impl Into<String>, help: &'static str) -> Typed<T> {
    Err(Mismatch { message: message.into(), help })
}

fn bounded(integer: Integer) -> Typed<Value> {
    match integer.magnitude() {
        ..=limits::MAGNITUDE => Ok(Value::Integer(integer)),
        _ => refusal("this can be over 2^64", "use words, or smaller ranges"),
    }
}

/// The width of a word.
pub fn width(bits: i128) -> Typed<usize> {
    match usize::try_from(bits) {
        Ok(width @ 1..=limits::WIDTH) => Ok(width),
        _ => refusal(
            format!("a word has from 1 to {} bits, and this has {bits}", limits::WIDTH),
            "change its width",
        ),
    }
}

/// The numbers from `low` to `high`.
pub fn range(low: &Value, high: &Value) -> Typed<(i128, i128)> {
    match (low.constant()?, high.constant()?) {
        (low, high) if low <= high => Ok((low, high)),
        (low, high) => refusal(format!("{low}..{high} is empty"), "put the smaller number first"),
    }
}

pub fn not(value: &Value) -> Typed<Value> {
    match value {
        Value::Word(bits, sign) => Ok(Value::Word(words::not(bits), *sign)),
        _ => Ok(Value::Boolean(!value.boolean()?)),
    }
}

pub fn negate(aig: &mut Aig, value: &Value) -> Typed<Value> {
    match value {
        Value::Word(bits, sign) => Ok(Value::Word(words::neg(aig, bits), *sign)),
        _ => Ok(Value::Integer(Integer::from(0).subtract(aig, &value.integer()?))),
    }
}

/// `word[high:low]`.
pub fn bits(word: &Value, high: &Value, low: &Value) -> Typed<Value> {
    let ((bits, _), high, low) = (word.word()?, high.constant()?, low.constant()?);
    if low < 0 || high < low || high >= bits.len() as i128 {
        return refusal(format!("{word} has no bits {high}:{low}"), "count from 0, high bit first");
    }
    Ok(Value::Word(bits[low as usize..=high as usize].to_vec(), Sign::Unsigned))
}

pub fn infix(aig: &mut Aig, operator: Operator, a: Value, b: Value) -> Typed<(Value, Hazard)> {
    use Operator::*;
    let value = match operator {
        Divide | Remainder => return divide(aig, operator, &a, &b),
        ShiftLeft | ShiftRight | RotateLeft | RotateRight => return shift(aig, operator, &a, &b),
        And => connect(aig, &a, &b, Aig::and)?,
        Or => connect(aig, &a, &b, Aig::or)?,
        Xor => connect(aig, &a, &b, Aig::xor)?,
        Iff => connect(aig, &a, &b, |aig, a, b| !aig.xor(a, b))?,
        Implies => connect(aig, &a, &b, |aig, a, b| aig.or(!a, b))?,
        Equal | Unequal => Value::Boolean(a.equal(aig, &b)? ^ (operator == Unequal)),
        Less | AtLeast => Value::Boolean(less(aig, &a, &b)? ^ (operator == AtLeast)),
        Greater | AtMost => Value::Boolean(less(aig, &b, &a)? ^ (operator == AtMost)),
        Add => calculate(aig, &a, &b, words::add, Integer::add)?,
        Subtract => calculate(aig, &a, &b, words::sub, Integer::subtract)?,
        Multiply => calculate(aig, &a, &b, words::mul, Integer::multiply)?,
        In => Value::Boolean(is_subset(aig, a.members(), &b.members())?),
        Union => Value::Set(a.members().into_iter().chain(b.members()).collect()),
        Range => {
            range(&a, &b).map(|it| Value::Set(vec![(Lit::TRUE, Member::Range(it.0, it.1))]))?
        }
        Concatenate => {
            let part = |it: &Value| {
                it.word()
                    .map(|it| it.0.to_vec())
                    .or_else(|why| Ok(vec![it.boolean().map_err(|_| why)?]))
            };
            let bits = [part(&b)?, part(&a)?].concat();
            width(bits.len() as i128).map(|_| Value::Word(bits, Sign::Unsigned))?
        }
        Until | Release | Since | Triggered => unreachable!("temporal formulas are not evaluated"),
    };
    Ok((value, None))
}

fn connect(
    aig: &mut Aig,
    a: &Value,
    b: &Value,
    gate: fn(&mut Aig, Lit, Lit) -> Lit,
) -> Typed<Value> {
    Ok(match a {
        Value::Word(bits, sign) => {
            Value::Word(words::bitwise(aig, bits, a.matching(b)?, gate), *sign)
        }
        _ => Value::Boolean(gate(aig, a.boolean()?, b.boolean()?)),
    })
}

fn less(aig: &mut Aig, a: &Value, b: &Value) -> Typed<Lit> {
    Ok(match a {
        Value::Word(bits, sign) => words::less(aig, bits, a.matching(b)?, *sign),
        _ => a.integer()?.less(aig, &b.integer()?),
    })
}

fn calculate(
    aig: &mut Aig,
    a: &Value,
    b: &Value,
    on_words: fn(&mut Aig, &[Lit], &[Lit]) -> Vec<Lit>,
    on_integers: fn(&Integer, &mut Aig, &Integer) -> Integer,
) -> Typed<Value> {
    match a {
        Value::Word(bits, sign) => Ok(Value::Word(on_words(aig, bits, a.matching(b)?), *sign)),
        _ => bounded(on_integers(&a.integer()?, aig, &b.integer()?)),
    }
}

fn divide(aig: &mut Aig, operator: Operator, a: &Value, b: &Value) -> Typed<(Value, Hazard)> {
    let (results, is_zero) = match a {
        Value::Word(bits, sign) => {
            let divisor = a.matching(b)?;
            let results: [_; 2] = words::div_rem(aig, bits, divisor, *sign).into();
            (results.map(|it| Value::Word(it, *sign)), !aig.any(divisor.iter().copied()))
        }
        _ => {
            let (a, b) = (a.integer()?, b.integer()?);
            (a.divide(aig, &b).map(Value::Integer), b.equal(aig, &0.into()))
        }
    };
    let [quotient, remainder] = results;
    let result = if operator == Operator::Divide { quotient } else { remainder };
    Ok((result, Some((is_zero, "division by zero"))))
}

fn shift(aig: &mut Aig, operator: Operator, a: &Value, b: &Value) -> Typed<(Value, Hazard)> {
    let (bits, sign) = a.word()?;
    let most = Integer::from(bits.len() as i128);
    let digits = bits.len().ilog2() as usize + 1;
    let (amount, is_too_far) = match b {
        Value::Word(amount, Sign::Unsigned) => {
            let amount = words::resize(amount, amount.len().max(digits), Sign::Unsigned);
            let is_too_far = words::less(aig, &most.bits(amount.len()), &amount, Sign::Unsigned);
            (amount, is_too_far)
        }
        _ => b.integer().map(|it| (it.bits(digits), !it.is_between(aig, 0, most.high)))?,
    };
    let bits = match operator {
        Operator::ShiftLeft => words::shift_left(aig, bits, &amount),
        Operator::ShiftRight => words::shift_right(aig, bits, &amount, sign),
        Operator::RotateLeft => words::rotate_left(aig, bits, &amount),
        _ => words::rotate_right(aig, bits, &amount),
    };
    let message = "a word is shifted by less than 0 or by more than its width";
    Ok((Value::Word(bits, sign), Some((is_too_far, message))))
}

fn is_subset(aig: &mut Aig, part: Vec<(Lit, Member)>, whole: &[(Lit, Member)]) -> Typed<Lit> {
    let mut conditions = Vec::new();
    for (guard, member) in part {
        let values = match member {
            Member::One(value) => vec![value],
            Member::Range(low, high) if high - low < LONGEST_SUBSET => {
                (low..=high).map(Value::from).collect()
            }
            Member::Range(..) => return refusal("this range is too long", "compare its ends"),
        };
        for value in values {
            let is_there = value.is_among(aig, whole)?;
            conditions.push(aig.or(!guard, is_there));
        }
    }
    Ok(aig.all(conditions))
}

/// The parser has checked the number of `arguments`.
pub fn call(aig: &mut Aig, function: Function, arguments: &[Value]) -> Typed<Value> {
    let (a, b) = (&arguments[0], &arguments[arguments.len() - 1]);
    Ok(match function {
        Function::Abs => {
            let negation = negate(aig, a)?;
            match extreme(aig, true, a, &negation)? {
                Value::Integer(it) => {
                    Value::Integer(Integer::within(it.low.max(0), it.high, |width| it.bits(width)))
                }
                word if a.word()?.1 == Sign::Signed => word,
                _ => a.clone(),
            }
        }
        Function::Min | Function::Max => extreme(aig, function == Function::Max, a, b)?,
        Function::Count => Value::Integer(
            arguments
                .iter()
                .try_fold(Integer::from(0), |sum, it| Ok(sum.add(aig, &it.boolean()?.into())))?,
        ),
        Function::Bool => Value::Boolean(match a {
            Value::Word(bits, _) if bits.len() == 1 => bits[0],
            _ => !a.integer()?.equal(aig, &0.into()),
        }),
        Function::ToInt => match a {
            Value::Word(bits, sign) if bits.len() <= 64 => {
                Value::Integer(Integer::of_word(bits, *sign))
            }
            Value::Word(..) => return refusal("this can be over 2^64", "select fewer bits"),
            _ => Value::Integer(a.integer()?),
        },
        Function::Word1 => Value::Word(vec![a.boolean()?], Sign::Unsigned),
        Function::Cast(sign) => Value::Word(a.word()?.0.to_vec(), sign),
        Function::Constant(sign) => constant(a.constant()?, width(b.constant()?)?, sign)?,
        Function::SizeOf => (a.word()?.0.len() as i128).into(),
        Function::Extend => match b.constant()? {
            ..0 => return refusal("a word cannot be extended by less than 0", "use `resize`"),
            more => resize(a, a.word()?.0.len() as i128 + more)?,
        },
        Function::Resize => resize(a, b.constant()?)?,
    })
}

fn extreme(aig: &mut Aig, is_greater: bool, a: &Value, b: &Value) -> Typed<Value> {
    Ok(match a {
        Value::Word(bits, sign) => {
            let is_first = less(aig, a, b)? ^ is_greater;
            Value::Word(words::ite(aig, is_first, bits, a.matching(b)?), *sign)
        }
        _ => {
            Value::Integer(a.integer()?.sorted(aig, &b.integer()?)[usize::from(is_greater)].clone())
        }
    })
}

fn constant(value: i128, width: usize, sign: Sign) -> Typed<Value> {
    let word = Value::Word(Integer::from(value).bits(width), sign);
    match value >> (width - usize::from(sign == Sign::Signed)).min(127) {
        0 => Ok(word),
        -1 if sign == Sign::Signed => Ok(word),
        _ => refusal(format!("{value} does not fit in {word}"), "change the width or the sign"),
    }
}

/// A signed word keeps its sign bit even when it shrinks.
fn resize(word: &Value, to: i128) -> Typed<Value> {
    let ((bits, sign), to) = (word.word()?, width(to)?);
    let mut resized = words::resize(bits, to, sign);
    if sign == Sign::Signed {
        resized[to - 1] = sign.of(bits);
    }
    Ok(Value::Word(resized, sign))
}
