//! Seeded random circuits and formulas, and what exhaustive search says of them. For tests.

mod branching;
mod graph;
mod journal;

use everyrun_circuit::{Circuit, Lit};
use everyrun_logic::{Dialect, Formula, Kind};
use fastrand::Rng;
pub use graph::Graph;
pub use journal::Summary;

/// The seeds of a test: so many, or as many as the variable `EVERYRUN_CASES` says.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("EVERYRUN_CASES").map_or(usual, |it| it.parse().expect("it is a number"))
}

/// A circuit, and signals to ask about.
pub struct Sample {
    /// It has up to three inputs and ten latches.
    pub circuit: Circuit,
    /// Any of its nodes.
    pub signals: Vec<Lit>,
    /// For further choices.
    pub random: Rng,
}

impl Sample {
    /// Some have constraints, fairness and free latches, and some have logic twice in different shapes.
    pub fn new(seed: u64) -> Self {
        let (mut circuit, mut random) = (Circuit::default(), Rng::with_seed(seed));
        let mut signals: Vec<_> = (0..random.usize(0..4)).map(|_| circuit.input()).collect();
        let free = random.u8(..3);
        for _ in 0..random.usize(1..8) {
            signals.push(circuit.latch((random.u8(..8) >= free).then(|| random.bool())).1);
        }
        let mut sample = Self { circuit, signals, random };
        for _ in 0..sample.random.usize(2..30) {
            let [a, b, c] = [(); 3].map(|()| sample.signal());
            let aig = &mut sample.circuit.aig;
            sample.signals.push(match sample.random.u8(..4) {
                0 => aig.xor(a, b),
                1 => aig.ite(a, b, c),
                _ => aig.and(a, b),
            });
        }
        (0..sample.circuit.latches.len())
            .for_each(|it| sample.circuit.latches[it].next = sample.signal());
        if sample.random.bool() {
            sample.add_counter();
        } else {
            sample.add_twins();
        }
        for kind in 0..4 {
            while sample.random.u8(..4) == 0 {
                let [a, b] = [(); 2].map(|()| sample.signal());
                let Circuit { aig, initial, constraints, transition, fairness, .. } =
                    &mut sample.circuit;
                [initial, constraints, transition, fairness][kind].push(aig.or(a, b));
            }
        }
        sample
    }

    /// It makes runs long.
    fn add_counter(&mut self) {
        let mut carry = self.signal();
        for _ in 0..3 {
            let (index, bit) = self.circuit.latch(Some(false));
            self.circuit.latches[index].next = self.circuit.aig.xor(bit, carry);
            carry = self.circuit.aig.and(bit, carry);
            self.signals.extend([bit, carry]);
        }
    }

    /// Latches that equal others, or their negations, unless those start free.
    fn add_twins(&mut self) {
        for index in 0..self.circuit.latches.len().min(3) {
            let (latch, noise, negate) =
                (self.circuit.latches[index], self.signal(), self.random.bool());
            let masked = self.circuit.aig.xor(latch.next, noise);
            let next = self.circuit.aig.xor(masked, noise) ^ negate;
            let twin = self.circuit.delay(next, (latch.reset == Some(true)) != negate);
            self.signals.extend([twin, self.circuit.aig.xor(twin, latch.lit)]);
        }
    }

    /// One of the signals, or its negation.
    pub fn signal(&mut self) -> Lit {
        self.signals[self.random.usize(..self.signals.len())] ^ self.random.bool()
    }

    /// A signal that is true in few states.
    pub fn rare(&mut self) -> Lit {
        let lits: Vec<_> = (0..self.random.usize(1..5)).map(|_| self.signal()).collect();
        self.circuit.aig.all(lits)
    }

    /// A linear-time formula of about this size, with past operators and bounds.
    pub fn formula(&mut self, size: usize) -> Formula<Lit> {
        let (text, atoms) = (linear(&mut self.random, size), [(); 3].map(|()| self.signal()));
        Self::bind(&text, atoms)
    }

    /// A formula of CTL or the μ-calculus, over latches.
    pub fn branching_formula(&mut self, size: usize) -> Formula<Lit> {
        let latches = &self.circuit.latches;
        let atoms =
            [(); 3].map(|()| latches[self.random.usize(..latches.len())].lit ^ self.random.bool());
        Self::bind(&branching(&mut self.random, size, 0), atoms)
    }

    fn bind(text: &str, atoms: [Lit; 3]) -> Formula<Lit> {
        let parsed =
            everyrun_logic::parse(text, Dialect::Standard, &()).expect("it is well formed");
        let Ok(formula) = parsed.rewrite(&mut |part| {
            let Kind::Atom(atom) = &part.kind else {
                return Ok::<_, std::convert::Infallible>(None);
            };
            Ok(Some(Kind::Atom(atoms[usize::from(atom.text.as_bytes()[0] - b'a')])))
        });
        formula
    }
}

const BOUNDS: &str = "   [0,1] [1,3] [2,2] [2,inf]";

fn pick<'a>(random: &mut Rng, words: &'a str) -> &'a str {
    random.choice(words.split(' ').collect::<Vec<_>>()).unwrap_or_default()
}

/// It may use the variables of so many fixpoints around it. What is negated uses none.
fn branching(random: &mut Rng, size: usize, depth: usize) -> String {
    let (paths, bound) = (pick(random, "A E"), pick(random, BOUNDS));
    let part = |random: &mut Rng, size, depth| format!("({})", branching(random, size, depth));
    match random.u8(..8) {
        0..5 if size <= 1 && depth > 0 => format!("Z{}", random.usize(..depth)),
        _ if size <= 1 => pick(random, "a b c").to_owned(),
        0 => format!("not {}", part(random, size - 1, 0)),
        1 | 2 => format!("{} Z{depth}: {}", pick(random, "mu nu"), part(random, size, depth + 1)),
        3 | 4 => format!(
            "{paths} ({} {})",
            pick(random, "next next always@ eventually@").replace('@', bound),
            part(random, size - 1, depth)
        ),
        5 => format!(
            "{} {} {}",
            part(random, size / 2, depth),
            pick(random, "and or"),
            part(random, size / 2, depth)
        ),
        6 => format!("{} implies {}", part(random, size / 2, 0), part(random, size / 2, depth)),
        _ => format!(
            "{paths} ({} {} {})",
            part(random, size / 2, depth),
            pick(random, "until@ weak_until release").replace('@', bound),
            part(random, size / 2, depth)
        ),
    }
}

fn linear(random: &mut Rng, size: usize) -> String {
    let (atom, bound) = (pick(random, "a b c"), pick(random, BOUNDS));
    let unary =
        pick(random, "not next previous always always@ eventually eventually@ once@ historically@");
    let binary = pick(random, "and or implies iff until@ weak_until release since@");
    match size {
        0 | 1 => atom.to_owned(),
        _ if size == 2 || random.bool() => {
            format!("{} ({})", unary.replace('@', bound), linear(random, size - 1))
        }
        _ => {
            let left = random.usize(1..size - 1);
            let [left, right] = [left, size - 1 - left].map(|it| linear(random, it));
            format!("({left}) {} ({right})", binary.replace('@', bound))
        }
    }
}
