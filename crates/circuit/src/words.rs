//! Bit-vector operations as gates. A word is a slice of literals, low bit first, and has at least one.
//! Unless it says otherwise, an operation takes words of one width and gives a word of that width,
//! with the meaning that it has in SMT-LIB.

use std::iter::{repeat, zip};

use crate::{Aig, Lit};

/// How to read the top bit of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    /// Like any other.
    Unsigned,
    /// As in two's complement.
    Signed,
}

impl Sign {
    /// Whether `a` is negative, which is also what lies beyond its top bit.
    pub fn of(self, a: &[Lit]) -> Lit {
        match self {
            Self::Unsigned => Lit::FALSE,
            Self::Signed => a[a.len() - 1],
        }
    }
}

/// The low `width` bits of `value`.
pub fn constant(value: u64, width: usize) -> Vec<Lit> {
    (0..width).map(|bit| Lit::from(bit < 64 && value >> bit & 1 == 1)).collect()
}

/// The unsigned value of `a`, if it is a constant and fits.
pub fn value(a: &[Lit]) -> Option<usize> {
    a.iter().rev().try_fold(0_usize, |it, bit| Some(it.checked_mul(2)? | bit.constant()? as usize))
}

/// `a`, extended or cut to `width`.
pub fn resize(a: &[Lit], width: usize, sign: Sign) -> Vec<Lit> {
    a.iter().copied().chain(repeat(sign.of(a))).take(width).collect()
}

/// Each bit negated.
pub fn not(a: &[Lit]) -> Vec<Lit> {
    a.iter().map(|&bit| !bit).collect()
}

/// A `gate`, such as [`Aig::and`], on each pair of bits.
pub fn bitwise(
    aig: &mut Aig,
    a: &[Lit],
    b: &[Lit],
    mut gate: impl FnMut(&mut Aig, Lit, Lit) -> Lit,
) -> Vec<Lit> {
    assert_eq!(a.len(), b.len(), "the operands have one width");
    zip(a, b).map(|(&a, &b)| gate(aig, a, b)).collect()
}

/// `then` if `condition` holds, and else `otherwise`.
pub fn ite(aig: &mut Aig, condition: Lit, then: &[Lit], otherwise: &[Lit]) -> Vec<Lit> {
    bitwise(aig, then, otherwise, |aig, a, b| match a == !b {
        true => aig.xor(condition, b),
        false => aig.ite(condition, a, b),
    })
}

/// Whether an odd number of bits are set.
pub fn parity(aig: &mut Aig, a: &[Lit]) -> Lit {
    a.iter().fold(Lit::FALSE, |odd, &bit| aig.xor(odd, bit))
}

/// Whether `a = b`.
pub fn equal(aig: &mut Aig, a: &[Lit], b: &[Lit]) -> Lit {
    let differences = bitwise(aig, a, b, Aig::xor);
    !aig.any(differences)
}

/// Whether `a < b`.
pub fn less(aig: &mut Aig, a: &[Lit], b: &[Lit], sign: Sign) -> Lit {
    assert_eq!(a.len(), b.len(), "the operands have one width");
    zip(a, b).enumerate().fold(Lit::FALSE, |below, (bit, (&x, &y))| {
        let is_sign = sign == Sign::Signed && bit + 1 == a.len();
        let (smaller, larger) =
            (aig.and(!x ^ is_sign, y ^ is_sign), aig.and(x ^ is_sign, !y ^ is_sign));
        let still = aig.and(below, !larger);
        aig.or(smaller, still)
    })
}

/// The sum and the carry, which is one of the three gates of the sum.
fn half_adder(aig: &mut Aig, a: Lit, b: Lit) -> (Lit, Lit) {
    let (both, either) = (aig.and(a, b), aig.or(a, b));
    (aig.and(either, !both), both)
}

/// A ripple-carry adder, with seven gates a bit. Gives the carry out too.
fn adder(aig: &mut Aig, a: &[Lit], b: &[Lit], mut carry: Lit) -> (Vec<Lit>, Lit) {
    let sum = bitwise(aig, a, b, |aig, a, b| {
        let (half, generated) = half_adder(aig, a, b);
        let (sum, propagated) = half_adder(aig, half, carry);
        carry = aig.or(generated, propagated);
        sum
    });
    (sum, carry)
}

/// `a + b`.
pub fn add(aig: &mut Aig, a: &[Lit], b: &[Lit]) -> Vec<Lit> {
    adder(aig, a, b, Lit::FALSE).0
}

/// `a - b`.
pub fn sub(aig: &mut Aig, a: &[Lit], b: &[Lit]) -> Vec<Lit> {
    adder(aig, a, &not(b), Lit::TRUE).0
}

/// `-a`.
pub fn neg(aig: &mut Aig, a: &[Lit]) -> Vec<Lit> {
    neg_if(aig, Lit::TRUE, a)
}

/// Negation flips each bit above the lowest that is set.
fn neg_if(aig: &mut Aig, condition: Lit, a: &[Lit]) -> Vec<Lit> {
    let mut any_below = Lit::FALSE;
    let negate = |&bit: &Lit| {
        let flip = aig.and(condition, any_below);
        any_below = aig.or(any_below, bit);
        aig.xor(bit, flip)
    };
    a.iter().map(negate).collect()
}

/// `a * b`, by shifting and adding.
pub fn mul(aig: &mut Aig, a: &[Lit], b: &[Lit]) -> Vec<Lit> {
    assert_eq!(a.len(), b.len(), "the operands have one width");
    // A row costs nothing where the multiplier has a zero. A fixed order also makes `b * a` the same
    // gates as `a * b`.
    let rank = |word: &[Lit]| word.iter().filter(|&&bit| bit == Lit::FALSE).count();
    let (a, b) = if (rank(a), a) <= (rank(b), b) { (a, b) } else { (b, a) };
    let mut product = constant(0, a.len());
    for (shift, &factor) in b.iter().enumerate().filter(|it| *it.1 != Lit::FALSE) {
        let row: Vec<_> = a[..a.len() - shift].iter().map(|&bit| aig.and(bit, factor)).collect();
        let sum = add(aig, &product[shift..], &row);
        product[shift..].copy_from_slice(&sum);
    }
    product
}

/// Restoring division. A divisor of zero always fits, which gives all ones and leaves `a`.
fn divider(aig: &mut Aig, a: &[Lit], b: &[Lit]) -> (Vec<Lit>, Vec<Lit>) {
    assert_eq!(a.len(), b.len(), "the operands have one width");
    let mut any_from = constant(0, b.len() + 1);
    for bit in (0..b.len()).rev() {
        any_from[bit] = aig.or(b[bit], any_from[bit + 1]);
    }
    let (mut quotient, mut remainder) = (constant(0, a.len()), Vec::new());
    for bit in (0..a.len()).rev() {
        // The remainder is no wider than what has been brought down.
        remainder.insert(0, a[bit]);
        let (difference, no_borrow) =
            adder(aig, &remainder, &not(&b[..remainder.len()]), Lit::TRUE);
        quotient[bit] = aig.and(no_borrow, !any_from[remainder.len()]);
        remainder = ite(aig, quotient[bit], &difference, &remainder);
    }
    (quotient, remainder)
}

/// The quotient, rounded towards zero, and the remainder, which has the sign of `a`. Division by zero
/// gives all ones, or 1 if `a` is negative, and leaves `a`.
pub fn div_rem(aig: &mut Aig, a: &[Lit], b: &[Lit], sign: Sign) -> (Vec<Lit>, Vec<Lit>) {
    let [dividend, divisor] = [a, b].map(|word| neg_if(aig, sign.of(word), word));
    let (quotient, remainder) = divider(aig, &dividend, &divisor);
    let signs_differ = aig.xor(sign.of(a), sign.of(b));
    (neg_if(aig, signs_differ, &quotient), neg_if(aig, sign.of(a), &remainder))
}

/// The signed remainder that has the sign of `b`, or `a` if `b` is zero.
pub fn modulo(aig: &mut Aig, a: &[Lit], b: &[Lit]) -> Vec<Lit> {
    let (_, remainder) = div_rem(aig, a, b, Sign::Signed);
    let signs_differ = aig.xor(Sign::Signed.of(a), Sign::Signed.of(b));
    let is_inexact = aig.any(remainder.iter().copied());
    let wraps = aig.and(signs_differ, is_inexact);
    let correction = ite(aig, wraps, b, &constant(0, b.len()));
    add(aig, &remainder, &correction)
}

/// A barrel shifter towards the low end, which brings in `fill`.
fn shifter(aig: &mut Aig, a: &[Lit], amount: &[Lit], fill: Lit) -> Vec<Lit> {
    let stages = a.len().next_power_of_two().ilog2() as usize;
    let (within, beyond) = amount.split_at(stages.min(amount.len()));
    let steps = within.iter().enumerate().map(|(stage, &bit)| (1 << stage, bit));
    let all_out = (a.len(), aig.any(beyond.iter().copied()));
    steps.chain([all_out]).fold(a.to_vec(), |word, (distance, condition)| {
        let moved: Vec<_> =
            word[distance..].iter().copied().chain(repeat(fill)).take(a.len()).collect();
        ite(aig, condition, &moved, &word)
    })
}

fn reversed(a: &[Lit]) -> Vec<Lit> {
    a.iter().rev().copied().collect()
}

/// `a >> amount`, for an unsigned amount of any width.
pub fn shift_right(aig: &mut Aig, a: &[Lit], amount: &[Lit], sign: Sign) -> Vec<Lit> {
    shifter(aig, a, amount, sign.of(a))
}

/// `a << amount`, for an unsigned amount of any width.
pub fn shift_left(aig: &mut Aig, a: &[Lit], amount: &[Lit]) -> Vec<Lit> {
    reversed(&shifter(aig, &reversed(a), amount, Lit::FALSE))
}

/// `a` rotated towards its low end, by an unsigned amount of any width and size.
pub fn rotate_right(aig: &mut Aig, a: &[Lit], amount: &[Lit]) -> Vec<Lit> {
    let (mut word, mut distance) = (a.to_vec(), 1 % a.len());
    for &condition in amount {
        if distance != 0 && condition != Lit::FALSE {
            word = ite(aig, condition, &[&word[distance..], &word[..distance]].concat(), &word);
        }
        distance = 2 * distance % a.len();
    }
    word
}

/// The same towards its high end.
pub fn rotate_left(aig: &mut Aig, a: &[Lit], amount: &[Lit]) -> Vec<Lit> {
    reversed(&rotate_right(aig, &reversed(a), amount))
}

/// Whether the result of `operation` at one more bit needs that bit.
fn needs_another_bit(
    aig: &mut Aig,
    [a, b]: [&[Lit]; 2],
    sign: Sign,
    operation: fn(&mut Aig, &[Lit], &[Lit]) -> Vec<Lit>,
) -> Lit {
    let width = a.len();
    let wide = operation(aig, &resize(a, width + 1, sign), &resize(b, width + 1, sign));
    aig.xor(wide[width], sign.of(&wide[..width]))
}

/// Whether `a + b` does not fit.
pub fn add_overflows(aig: &mut Aig, a: &[Lit], b: &[Lit], sign: Sign) -> Lit {
    needs_another_bit(aig, [a, b], sign, add)
}

/// Whether `a - b` does not fit.
pub fn sub_overflows(aig: &mut Aig, a: &[Lit], b: &[Lit], sign: Sign) -> Lit {
    needs_another_bit(aig, [a, b], sign, sub)
}

/// Whether `a * b` does not fit. Either two significant bits are too high together, or one more bit
/// of the product decides, so no product of twice the width is needed.
pub fn mul_overflows(aig: &mut Aig, a: &[Lit], b: &[Lit], sign: Sign) -> Lit {
    let digits = a.len() - usize::from(sign == Sign::Signed);
    let mut overflows = needs_another_bit(aig, [a, b], sign, mul);
    let mut any_high = Lit::FALSE;
    for bit in 1..digits {
        let (low, high) = (aig.xor(a[bit], sign.of(a)), aig.xor(b[digits - bit], sign.of(b)));
        any_high = aig.or(any_high, high);
        let too_high = aig.and(low, any_high);
        overflows = aig.or(overflows, too_high);
    }
    overflows
}

/// Whether `a / b` does not fit, which is so only for the least signed number and -1.
pub fn div_overflows(aig: &mut Aig, a: &[Lit], b: &[Lit], sign: Sign) -> Lit {
    let least = not(&a[..a.len() - 1]).into_iter().chain([sign.of(a)]);
    aig.all(least.chain(b.iter().copied()))
}

/// The element at `index` of an array, whose `cells` are an element for each index, one after another.
pub fn read(aig: &mut Aig, cells: &[Lit], index: &[Lit]) -> Vec<Lit> {
    let Some((&top, rest)) = index.split_last() else { return cells.to_vec() };
    let (low, high) = cells.split_at(cells.len() / 2);
    if let Some(is_high) = top.constant() {
        return read(aig, if is_high { high } else { low }, rest);
    }
    let (low, high) = (read(aig, low, rest), read(aig, high, rest));
    ite(aig, top, &high, &low)
}

/// Puts `element` at `index` of such an array, if `enable` holds.
pub fn write(aig: &mut Aig, cells: &mut [Lit], index: &[Lit], element: &[Lit], enable: Lit) {
    match index.split_last() {
        _ if enable == Lit::FALSE => {}
        None => cells.copy_from_slice(&ite(aig, enable, element, cells)),
        Some((&top, rest)) => {
            let (low, high) = cells.split_at_mut(cells.len() / 2);
            for (half, is_chosen) in [(low, !top), (high, top)] {
                let enable = aig.and(enable, is_chosen);
                write(aig, half, rest, element, enable);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Circuit, Simulator};

    /// Holds `build` against `expected` on all operands of up to five bits, as inputs and as constants.
    /// `expected` gets the operands, as `sign` reads them, and their width.
    #[track_caller]
    fn check(
        sign: Sign,
        build: impl Fn(&mut Aig, &[Lit], &[Lit]) -> Vec<Lit>,
        expected: impl Fn(i64, i64, u32) -> i64,
    ) {
        for width in 1..=5 {
            let mut circuit = Circuit::default();
            let inputs: Vec<_> = (0..2 * width).map(|_| circuit.input()).collect();
            let result = build(&mut circuit.aig, &inputs[..width], &inputs[width..]);
            let mut simulator = Simulator::starting(&circuit, &[]);
            for both in 0..1 << (2 * width) {
                let bits = constant(both, 2 * width);
                let (a, b) = bits.split_at(width);
                let [x, y] = [a, b].map(|it| value(&resize(it, 64, sign)).unwrap() as i64);
                let expected = constant(expected(x, y, width as u32) as u64, result.len());
                simulator.step_all(bits.iter().map(|&bit| u64::from(bit == Lit::TRUE)));
                let found: Vec<_> = result.iter().map(|&it| simulator.value(it).into()).collect();
                assert_eq!(expected, found, "{x} and {y} at {width} bits");
                assert_eq!(expected, build(&mut Aig::default(), a, b), "constants {x} and {y}");
            }
        }
    }

    const SIGNS: [Sign; 2] = [Sign::Unsigned, Sign::Signed];

    #[test]
    fn arithmetic_wraps() {
        check(Sign::Unsigned, add, |a, b, _| a + b);
        check(Sign::Unsigned, sub, |a, b, _| a - b);
        check(Sign::Unsigned, mul, |a, b, _| a * b);
        check(Sign::Unsigned, |aig, a, _| neg(aig, a), |a, _, _| -a);
        check(Sign::Unsigned, |aig, a, _| vec![parity(aig, a)], |a, _, _| a.count_ones().into());
    }

    #[test]
    fn division_is_total() {
        for sign in SIGNS {
            let quotient = |a: i64, b, _| a.checked_div(b).unwrap_or(if a < 0 { 1 } else { -1 });
            check(sign, |aig, a, b| div_rem(aig, a, b, sign).0, quotient);
            let remainder = |a: i64, b, _| a.checked_rem(b).unwrap_or(a);
            check(sign, |aig, a, b| div_rem(aig, a, b, sign).1, remainder);
        }
        check(Sign::Signed, modulo, |a, b, _| if b == 0 { a } else { (a % b + b) % b });
    }

    #[test]
    fn comparisons_follow_the_sign() {
        for sign in SIGNS {
            check(sign, |aig, a, b| vec![less(aig, a, b, sign)], |a, b, _| (a < b).into());
            check(sign, |aig, a, b| vec![equal(aig, a, b)], |a, b, _| (a == b).into());
        }
    }

    #[test]
    fn shifts_and_rotations_take_any_amount() {
        check(Sign::Unsigned, shift_left, |a, b, _| a << b);
        for sign in SIGNS {
            check(sign, |aig, a, b| shift_right(aig, a, b, sign), |a, b, w| a >> (b & !(-1 << w)));
        }
        check(Sign::Unsigned, rotate_right, |a, b, w| (a << w | a) >> (b as u32 % w));
        check(Sign::Unsigned, rotate_left, |a, b, w| (a << w | a) >> (w - b as u32 % w));
        check(Sign::Unsigned, |aig, a, b| shift_left(aig, a, &b[..1]), |a, b, _| a << (b & 1));
    }

    #[test]
    fn overflow_is_a_result_out_of_range() {
        for sign in SIGNS {
            let outside = |it: i64, width: u32| {
                let least = if sign == Sign::Signed { -1 << (width - 1) } else { 0 };
                i64::from(!(least..least + (1 << width)).contains(&it))
            };
            let bit = |test: fn(&mut Aig, &[Lit], &[Lit], Sign) -> Lit| {
                move |aig: &mut Aig, a: &[Lit], b: &[Lit]| vec![test(aig, a, b, sign)]
            };
            check(sign, bit(add_overflows), |a, b, w| outside(a + b, w));
            check(sign, bit(sub_overflows), |a, b, w| outside(a - b, w));
            check(sign, bit(mul_overflows), |a, b, w| outside(a * b, w));
            check(sign, bit(div_overflows), |a, b, w| outside(a.checked_div(b).unwrap_or(0), w));
        }
    }

    #[test]
    fn a_read_sees_a_write_to_its_index_only() {
        let write_then_read = |aig: &mut Aig, a: &[Lit], b: &[Lit]| {
            let mut cells: Vec<_> = (0..1 << a.len()).flat_map(|it| constant(it, 6)).collect();
            write(aig, &mut cells, a, &constant(63, 6), Lit::TRUE);
            read(aig, &cells, b)
        };
        check(Sign::Unsigned, write_then_read, |a, b, _| if a == b { 63 } else { b });
    }
}
