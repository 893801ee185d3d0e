//! The operators that take nodes only: the sorts, the cost and the gates of each.

use everyrun_circuit::words::Sign::{Signed, Unsigned};
use everyrun_circuit::words::{self, bitwise, constant, less, not};
use everyrun_circuit::{Aig, Lit};

type Word = Vec<Lit>;

/// An operator with one or two operands, by the sorts that it takes and gives.
#[derive(Clone, Copy)]
pub enum Operator {
    /// A word to a word.
    Unary(fn(&mut Aig, &[Lit]) -> Word),
    /// A word to a bit.
    Reduction(fn(&mut Aig, &[Lit]) -> Lit),
    /// Two bits to a bit.
    Connective(fn(&mut Aig, Lit, Lit) -> Lit),
    /// Two words of one width to another.
    Binary(fn(&mut Aig, &[Lit], &[Lit]) -> Word),
    /// Two words of one width to a bit.
    Predicate(fn(&mut Aig, &[Lit], &[Lit]) -> Lit),
    /// Two words or arrays to whether they are equal, or else to whether they differ.
    Equality(bool),
}

impl Operator {
    pub fn named(name: &str) -> Option<Self> {
        use Operator::{Binary, Connective, Equality, Predicate, Reduction, Unary};
        Some(match name {
            "not" => Unary(|_, a| not(a)),
            "inc" => Unary(|aig, a| words::add(aig, a, &constant(1, a.len()))),
            "dec" => Unary(|aig, a| words::sub(aig, a, &constant(1, a.len()))),
            "neg" => Unary(words::neg),
            "redand" => Reduction(|aig, a| aig.all(a.iter().copied())),
            "redor" => Reduction(|aig, a| aig.any(a.iter().copied())),
            "redxor" => Reduction(words::parity),
            "iff" => Connective(|aig, a, b| !aig.xor(a, b)),
            "implies" => Connective(|aig, a, b| aig.or(!a, b)),
            "eq" => Equality(true),
            "neq" => Equality(false),
            "ult" => Predicate(|aig, a, b| less(aig, a, b, Unsigned)),
            "slt" => Predicate(|aig, a, b| less(aig, a, b, Signed)),
            "ugt" => Predicate(|aig, a, b| less(aig, b, a, Unsigned)),
            "sgt" => Predicate(|aig, a, b| less(aig, b, a, Signed)),
            "ulte" => Predicate(|aig, a, b| !less(aig, b, a, Unsigned)),
            "slte" => Predicate(|aig, a, b| !less(aig, b, a, Signed)),
            "ugte" => Predicate(|aig, a, b| !less(aig, a, b, Unsigned)),
            "sgte" => Predicate(|aig, a, b| !less(aig, a, b, Signed)),
            "uaddo" => Predicate(|aig, a, b| words::add_overflows(aig, a, b, Unsigned)),
            "saddo" => Predicate(|aig, a, b| words::add_overflows(aig, a, b, Signed)),
            "usubo" => Predicate(|aig, a, b| words::sub_overflows(aig, a, b, Unsigned)),
            "ssubo" => Predicate(|aig, a, b| words::sub_overflows(aig, a, b, Signed)),
            "umulo" => Predicate(|aig, a, b| words::mul_overflows(aig, a, b, Unsigned)),
            "smulo" => Predicate(|aig, a, b| words::mul_overflows(aig, a, b, Signed)),
            "udivo" => Predicate(|aig, a, b| words::div_overflows(aig, a, b, Unsigned)),
            "sdivo" => Predicate(|aig, a, b| words::div_overflows(aig, a, b, Signed)),
            "and" => Binary(|aig, a, b| bitwise(aig, a, b, Aig::and)),
            "or" => Binary(|aig, a, b| bitwise(aig, a, b, Aig::or)),
            "xor" => Binary(|aig, a, b| bitwise(aig, a, b, Aig::xor)),
            "nand" => Binary(|aig, a, b| not(&bitwise(aig, a, b, Aig::and))),
            "nor" => Binary(|aig, a, b| not(&bitwise(aig, a, b, Aig::or))),
            "xnor" => Binary(|aig, a, b| not(&bitwise(aig, a, b, Aig::xor))),
            "rol" => Binary(words::rotate_left),
            "ror" => Binary(words::rotate_right),
            "sll" => Binary(words::shift_left),
            "srl" => Binary(|aig, a, b| words::shift_right(aig, a, b, Unsigned)),
            "sra" => Binary(|aig, a, b| words::shift_right(aig, a, b, Signed)),
            "add" => Binary(words::add),
            "sub" => Binary(words::sub),
            "mul" => Binary(words::mul),
            "udiv" => Binary(|aig, a, b| words::div_rem(aig, a, b, Unsigned).0),
            "sdiv" => Binary(|aig, a, b| words::div_rem(aig, a, b, Signed).0),
            "urem" => Binary(|aig, a, b| words::div_rem(aig, a, b, Unsigned).1),
            "srem" => Binary(|aig, a, b| words::div_rem(aig, a, b, Signed).1),
            "smod" => Binary(words::modulo),
            _ => return None,
        })
    }

    pub fn apply(self, aig: &mut Aig, operands: &[Word]) -> Word {
        let (a, b) = (&operands[0], &operands[operands.len() - 1]);
        match self {
            Self::Unary(gates) => gates(aig, a),
            Self::Reduction(gates) => vec![gates(aig, a)],
            Self::Connective(gates) => vec![gates(aig, a[0], b[0])],
            Self::Binary(gates) => gates(aig, a, b),
            Self::Predicate(gates) => vec![gates(aig, a, b)],
            Self::Equality(is_equal) => vec![words::equal(aig, a, b) ^ !is_equal],
        }
    }
}

/// About how many gates the operator called `name` takes at this `width`, if that is more than a few
/// for each bit. Such a one is refused before it is built.
pub fn cost(name: &str, width: usize) -> usize {
    match name {
        "mul" | "umulo" | "smulo" | "udiv" | "sdiv" | "urem" | "srem" | "smod" => 5 * width * width,
        "rol" | "ror" if !width.is_power_of_two() => 3 * width * width,
        "rol" | "ror" | "sll" | "srl" | "sra" => 3 * width * width.ilog2() as usize,
        _ => 0,
    }
}
