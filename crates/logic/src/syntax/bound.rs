//! Bounds: `within 5s` and `[2,10]`.

use super::Dialect;
use super::lexer::{Class, Token};
use super::parser::Parser;
use crate::{Bound, Error, Unit};

const SECOND: u64 = 1_000_000_000;

/// The spellings of each unit, the usual one first, and its length in nanoseconds.
pub const UNITS: [(&[&str], u64); 7] = [
    (&["d", "day", "days"], 86_400 * SECOND),
    (&["h", "hour", "hours"], 3_600 * SECOND),
    (&["min", "m"], 60 * SECOND),
    (&["s", "sec"], SECOND),
    (&["ms"], 1_000_000),
    (&["us", "µs", "μs"], 1_000),
    (&["ns"], 1),
];

impl Parser<'_> {
    /// Whether a bound starts at `at`, which follows an operator.
    pub fn starts_bound(&self, at: usize) -> bool {
        let is_range = self.text(at) == "[" && self.text(at + 2) == ",";
        let is_deadline = self.text(at) == "within" && self.class(at + 1) == Some(Class::Number);
        self.dialect == Dialect::Standard && (is_range || is_deadline)
    }

    /// Reads the bound that starts here.
    pub fn bound(&mut self) -> Result<Bound, Error> {
        let start = self.at;
        if self.text(start) == "within" {
            self.at += 2;
            let (high, unit) = distance(&self.tokens[start + 1])?;
            return Ok(Bound { low: 0, high: Some(high), unit });
        }
        self.at = self.closers[start] + 1;
        let span = self.span(start..self.at);
        let [_, low, _, high, _] = &self.tokens[start..self.at] else {
            return Err(Error::new(&span, "a bound is two numbers")
                .with_help("write it as `[2,10]`, `[1s,5s]` or `[2,inf]`"));
        };
        let (low, low_unit) = distance(low)?;
        if high.text == "inf" {
            return Ok(Bound { low, high: None, unit: low_unit });
        }
        let (high, unit) = distance(high)?;
        if unit != low_unit && (low, low_unit) != (0, Unit::Ticks) {
            return Err(Error::new(&span, "only one end of this bound has a unit")
                .with_help("give both a unit, as in `[1s,5s]`"));
        }
        if low > high {
            return Err(Error::new(&span, "this bound is empty").with_help("put the least first"));
        }
        Ok(Bound { low, high: Some(high), unit })
    }
}

fn distance(token: &Token) -> Result<(u64, Unit), Error> {
    let error = |problem: &str| Error::new(&token.span, format!("`{}` {problem}", token.text));
    if token.class != Class::Number {
        return Err(error("is not a number").with_help("a bound is written out, as `10` or `1.5s`"));
    }
    let suffix = token.text.trim_start_matches(|it: char| it.is_ascii_digit() || it == '.');
    let digits = &token.text[..token.text.len() - suffix.len()];
    let (scale, unit) = match UNITS.iter().find(|(names, _)| names.contains(&suffix)) {
        Some(&(_, scale)) => (scale, Unit::Nanoseconds),
        None if suffix.is_empty() => (1, Unit::Ticks),
        None => {
            return Err(
                error("has an unknown unit").with_help("the units are ns, us, ms, s, min, h and d")
            );
        }
    };
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let too_large = || error("has too many digits for a bound");
    let mantissa: u128 = format!("{whole}{fraction}").parse().map_err(|_| too_large())?;
    let scaled = mantissa.checked_mul(scale.into()).ok_or_else(too_large)?;
    let divisor = 10u128.checked_pow(fraction.len() as u32).ok_or_else(too_large)?;
    if scaled % divisor != 0 {
        return Err(match unit {
            Unit::Ticks => error("is not a whole number").with_help("give it a unit, as in `1.5s`"),
            Unit::Nanoseconds => error("is not a whole number of nanoseconds"),
        });
    }
    Ok(((scaled / divisor).try_into().map_err(|_| too_large())?, unit))
}
