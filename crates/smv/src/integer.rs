//! Integers as words that are just wide enough, by interval analysis. Nothing wraps.

use everyrun_circuit::words::{self, Sign};
use everyrun_circuit::{Aig, Lit};

/// Its value lies in its interval, even where a run-time error has made it meaningless.
#[derive(Clone)]
pub struct Integer {
    pub low: i128,
    pub high: i128,
    /// Low bit first, and in two's complement if it can be negative.
    bits: Vec<Lit>,
}

/// The form of a word that has room for an interval.
fn form(low: i128, high: i128) -> (usize, Sign) {
    let digits = |it: i128| (128 - it.max(!it).leading_zeros()) as usize;
    match low {
        ..0 => (digits(low).max(digits(high)) + 1, Sign::Signed),
        _ => (digits(high).max(1), Sign::Unsigned),
    }
}

/// The number with these bits, low bit first.
pub fn number(bits: &[bool], sign: Sign) -> i128 {
    let beyond = -i128::from(sign == Sign::Signed && bits.last() == Some(&true));
    bits.iter().rfold(beyond, |it, &bit| it << 1 | i128::from(bit))
}

impl From<i128> for Integer {
    fn from(value: i128) -> Self {
        let bits = (0..form(value, value).0).map(|bit| Lit::from(value >> bit & 1 == 1));
        Self { low: value, high: value, bits: bits.collect() }
    }
}

impl From<Lit> for Integer {
    fn from(bit: Lit) -> Self {
        Self::of_word(&[bit], Sign::Unsigned)
    }
}

impl Integer {
    /// One that is known to lie in an interval. `build` is given the width that this takes.
    pub fn within(low: i128, high: i128, build: impl FnOnce(usize) -> Vec<Lit>) -> Self {
        if low == high {
            return low.into();
        }
        let (width, sign) = form(low, high);
        let bits = build(width);
        match bits.iter().map(|it| it.constant()).collect::<Option<Vec<_>>>() {
            Some(bits) => number(&bits, sign).into(),
            None => Self { low, high, bits },
        }
    }

    /// The value of a word of less than 127 bits.
    pub fn of_word(bits: &[Lit], sign: Sign) -> Self {
        let low = if sign == Sign::Signed { -1 << (bits.len() - 1) } else { 0 };
        Self::within(low, low + (1 << bits.len()) - 1, |_| bits.to_vec())
    }

    pub fn constant(&self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn magnitude(&self) -> i128 {
        self.low.saturating_abs().max(self.high.saturating_abs())
    }

    /// Its value modulo 2 to the `width`.
    pub fn bits(&self, width: usize) -> Vec<Lit> {
        words::resize(&self.bits, width, form(self.low, self.high).1)
    }

    /// Both, in one form.
    fn aligned(&self, other: &Self) -> (Vec<Lit>, Vec<Lit>, Sign) {
        let (width, sign) = form(self.low.min(other.low), self.high.max(other.high));
        (self.bits(width), other.bits(width), sign)
    }

    pub fn equal(&self, aig: &mut Aig, other: &Self) -> Lit {
        if self.high < other.low || other.high < self.low {
            return Lit::FALSE;
        }
        let (a, b, _) = self.aligned(other);
        words::equal(aig, &a, &b)
    }

    pub fn less(&self, aig: &mut Aig, other: &Self) -> Lit {
        if self.high < other.low || other.high <= self.low {
            return (self.high < other.low).into();
        }
        let (a, b, sign) = self.aligned(other);
        words::less(aig, &a, &b, sign)
    }

    pub fn is_between(&self, aig: &mut Aig, low: i128, high: i128) -> Lit {
        let (below, above) = (self.less(aig, &low.into()), Self::from(high).less(aig, self));
        aig.and(!below, !above)
    }

    pub fn add(&self, aig: &mut Aig, other: &Self) -> Self {
        Self::within(self.low + other.low, self.high + other.high, |width| {
            words::add(aig, &self.bits(width), &other.bits(width))
        })
    }

    pub fn subtract(&self, aig: &mut Aig, other: &Self) -> Self {
        Self::within(self.low - other.high, self.high - other.low, |width| {
            words::sub(aig, &self.bits(width), &other.bits(width))
        })
    }

    /// The interval saturates, so the caller must refuse a result of great magnitude.
    pub fn multiply(&self, aig: &mut Aig, other: &Self) -> Self {
        let corners =
            [self.low, self.high].map(|a| [other.low, other.high].map(|b| a.saturating_mul(b)));
        let corners = corners.as_flattened().iter();
        let (low, high) = corners.fold((i128::MAX, i128::MIN), |it, &c| (it.0.min(c), it.1.max(c)));
        Self::within(low, high, |width| words::mul(aig, &self.bits(width), &other.bits(width)))
    }

    /// The quotient and the remainder, as in C. A divisor of zero is taken for one.
    pub fn divide(&self, aig: &mut Aig, divisor: &Self) -> [Self; 2] {
        let (most, is_signed) = (self.magnitude(), self.low < 0 || divisor.low < 0);
        let greatest = most.max(divisor.magnitude());
        let (width, sign) = form(-i128::from(is_signed), greatest);
        let (is_zero, mut bits) = (divisor.equal(aig, &0.into()), divisor.bits(width));
        bits[0] = aig.or(bits[0], is_zero);
        let (quotient, remainder) = words::div_rem(aig, &self.bits(width), &bits, sign);
        let (low, high) = match is_signed {
            true => (-most, most),
            false => (self.low / divisor.high.max(1), self.high / divisor.low.max(1)),
        };
        let rest = divisor.magnitude().max(1) - 1;
        [(low, high, quotient), (self.low.clamp(-rest, 0), self.high.clamp(0, rest), remainder)]
            .map(|(low, high, bits)| Self::within(low, high, |it| words::resize(&bits, it, sign)))
    }

    /// The one whose guard holds. Exactly one does.
    pub fn select(aig: &mut Aig, choices: &[(Lit, Self)]) -> Self {
        let low = choices.iter().map(|it| it.1.low).min().unwrap_or(0);
        let high = choices.iter().map(|it| it.1.high).max().unwrap_or(0);
        Self::within(low, high, |width| {
            let choices: Vec<_> = choices.iter().map(|it| (it.0, it.1.bits(width))).collect();
            multiplex(aig, &choices)
        })
    }

    /// The lesser and the greater.
    pub fn sorted(&self, aig: &mut Aig, other: &Self) -> [Self; 2] {
        let is_less = self.less(aig, other);
        [(i128::min as fn(_, _) -> _, is_less), (i128::max, !is_less)].map(|(pick, is_self)| {
            Self::within(pick(self.low, other.low), pick(self.high, other.high), |width| {
                words::ite(aig, is_self, &self.bits(width), &other.bits(width))
            })
        })
    }
}

/// Of words of one width, the one whose guard holds. Exactly one does.
pub fn multiplex(aig: &mut Aig, choices: &[(Lit, Vec<Lit>)]) -> Vec<Lit> {
    let bit = |(index, &first): (usize, &Lit)| {
        if choices.iter().all(|it| it.1[index] == first) {
            return first;
        }
        let terms: Vec<_> = choices.iter().map(|it| aig.and(it.0, it.1[index])).collect();
        aig.any(terms)
    };
    choices[0].1.iter().enumerate().map(bit).collect()
}
