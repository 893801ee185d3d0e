//! Functions of up to six variables, as truth tables.

use rustc_hash::FxHashMap;

pub const ARITY: usize = 6;

/// Bit `m` is the value where each variable `i` is bit `i` of `m`.
pub type Truth = u64;

pub const VARIABLES: [Truth; ARITY] = [
    0xAAAA_AAAA_AAAA_AAAA,
    0xCCCC_CCCC_CCCC_CCCC,
    0xF0F0_F0F0_F0F0_F0F0,
    0xFF00_FF00_FF00_FF00,
    0xFFFF_0000_FFFF_0000,
    0xFFFF_FFFF_0000_0000,
];

pub fn negated_if(truth: Truth, negate: bool) -> Truth {
    truth ^ u64::from(negate).wrapping_neg()
}

pub fn cofactor(truth: Truth, variable: usize, value: bool) -> Truth {
    let (half, distance) = (truth & negated_if(VARIABLES[variable], !value), 1 << variable);
    half | if value { half >> distance } else { half << distance }
}

pub fn depends_on(truth: Truth, variable: usize) -> bool {
    (truth ^ truth >> (1 << variable)) & !VARIABLES[variable] != 0
}

/// The function with `variable` replaced by the function `by`.
pub fn compose(truth: Truth, variable: usize, by: Truth) -> Truth {
    by & cofactor(truth, variable, true) | !by & cofactor(truth, variable, false)
}

/// A conjunction of variables, and the value that it gives the function. So it stands for one clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cube {
    pub mask: u8,
    pub values: u8,
    pub output: bool,
}

/// Irredundant covers of functions and their negations, each made once.
#[derive(Default)]
pub struct Covers(FxHashMap<Truth, Box<[Cube]>>);

impl Covers {
    pub fn of(&mut self, truth: Truth) -> &[Cube] {
        self.0.entry(truth).or_insert_with(|| {
            let mut cubes = Vec::new();
            for output in [false, true] {
                let set = negated_if(truth, !output);
                isop(set, set, ARITY, Cube { mask: 0, values: 0, output }, &mut cubes);
            }
            cubes.into()
        })
    }

    /// One that has been made.
    pub fn known(&self, truth: Truth) -> &[Cube] {
        &self.0[&truth]
    }
}

/// Minato and Morreale's algorithm: covers all of `lower` and nothing outside `upper`, with cubes that
/// extend `prefix` by variables below `top`. Gives what they cover.
fn isop(lower: Truth, upper: Truth, top: usize, prefix: Cube, cubes: &mut Vec<Cube>) -> Truth {
    if lower == 0 {
        return 0;
    }
    let splits = |&it: &usize| upper != !0 && (depends_on(lower, it) || depends_on(upper, it));
    let Some(variable) = (0..top).rev().find(splits) else {
        cubes.push(prefix);
        return !0;
    };
    let [lower, upper] =
        [lower, upper].map(|it| [false, true].map(|value| cofactor(it, variable, value)));
    let [low, high] = [0, 1].map(|side| {
        let (mask, values) =
            (prefix.mask | 1 << variable, prefix.values | (side as u8) << variable);
        isop(
            lower[side] & !upper[1 - side],
            upper[side],
            variable,
            Cube { mask, values, ..prefix },
            cubes,
        )
    });
    let both =
        isop(lower[0] & !low | lower[1] & !high, upper[0] & upper[1], variable, prefix, cubes);
    both | low & !VARIABLES[variable] | high & VARIABLES[variable]
}
