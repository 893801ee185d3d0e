//! The values of expressions: integers with as many bits as they need, so that nothing wraps around.

use everyrun_circuit::words::{self, Sign};
use everyrun_circuit::{Aig, Lit};

/// The most bits that a shift may give.
const WIDEST: usize = 1 << 16;
/// The most bits that a product may have, since its gates grow with the square.
const WIDEST_PRODUCT: usize = 1 << 11;

#[derive(Clone)]
pub struct Value {
    /// In two's complement, with no needless copy of the sign.
    bits: Vec<Lit>,
    /// How many bits it was declared with. A result of arithmetic has no such number.
    pub width: Option<usize>,
}

impl Value {
    fn signed(mut bits: Vec<Lit>) -> Self {
        while matches!(bits[..], [.., below, top] if below == top) {
            bits.pop();
        }
        Self { bits, width: None }
    }

    pub fn unsigned(bits: &[Lit]) -> Self {
        Self { width: Some(bits.len()), ..Self::signed([bits, &[Lit::FALSE]].concat()) }
    }

    /// Its low bits.
    pub fn bits(&self, width: usize) -> Vec<Lit> {
        words::resize(&self.bits, width, Sign::Signed)
    }

    /// Its bits without the sign, unless it may be negative.
    pub fn natural(&self) -> Option<&[Lit]> {
        self.bits.strip_suffix(&[Lit::FALSE])
    }

    /// Whether it is other than 0.
    pub fn truth(&self, aig: &mut Aig) -> Lit {
        aig.any(self.bits.iter().copied())
    }

    /// `self OPERATOR other`, or why that is refused.
    pub fn apply(&self, aig: &mut Aig, operator: &str, other: &Self) -> Result<Self, &'static str> {
        let widest = self.bits.len().max(other.bits.len());
        let (a, b) = (&self.bits(widest), &other.bits(widest));
        let bit = |lit| Self::unsigned(&[lit]);
        let width = self.width.zip(other.width).map(|(a, b)| a.max(b));
        let bitwise = |aig, gate: fn(&mut Aig, Lit, Lit) -> Lit| Self {
            width,
            ..Self::signed(words::bitwise(aig, a, b, gate))
        };
        let at = |aig, width, gates: fn(&mut Aig, &[Lit], &[Lit]) -> Vec<Lit>| {
            Self::signed(gates(aig, &self.bits(width), &other.bits(width)))
        };
        let amount = || other.natural().ok_or("the amount of this shift may be negative");
        Ok(match operator {
            "||" | "&&" => {
                let truths = [self.truth(aig), other.truth(aig)];
                bit(if operator == "||" { aig.any(truths) } else { aig.all(truths) })
            }
            "|" => bitwise(aig, Aig::or),
            "^" => bitwise(aig, Aig::xor),
            "&" => bitwise(aig, Aig::and),
            "==" | "!=" => bit(words::equal(aig, a, b) ^ (operator == "!=")),
            "<" | ">=" => bit(words::less(aig, a, b, Sign::Signed) ^ (operator == ">=")),
            ">" | "<=" => bit(words::less(aig, b, a, Sign::Signed) ^ (operator == "<=")),
            ">>" => Self::signed(words::shift_right(aig, &self.bits, amount()?, Sign::Signed)),
            "<<" => {
                let amount = amount()?;
                let most: Vec<_> = amount.iter().map(|&it| Lit::from(it != Lit::FALSE)).collect();
                let most = words::value(&most).filter(|&it| it < WIDEST.saturating_sub(widest));
                let width = self.bits.len() + most.ok_or("this shift can give too many bits")?;
                Self::signed(words::shift_left(aig, &self.bits(width), amount))
            }
            "+" => at(aig, widest + 1, words::add),
            "-" => at(aig, widest + 1, words::sub),
            _ => match self.bits.len() + other.bits.len() {
                width @ ..=WIDEST_PRODUCT => at(aig, width, words::mul),
                _ => return Err("this product has too many bits"),
            },
        })
    }
}
