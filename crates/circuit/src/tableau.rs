//! Linear-time formulas as circuits.
//!
//! With negations pushed in, each subformula becomes a signal that *claims* it. A claim about the next
//! frame is a free input, and a constraint holds it to its word a frame later. So a claim is never wrong on
//! a fair run, and can always be made where it is right (Claessen, Eén and Sterin, 2013).

use everyrun_logic::{Binary, Bound, Error, Formula, Kind, Paths, Unary, Unit};
use rustc_hash::FxHashMap;

use crate::{Circuit, Lit};

/// Each step of a bound takes a latch.
const MOST_STEPS: u64 = 100_000;

/// A circuit whose runs are those of another that break a formula.
pub struct Tableau {
    /// The other circuit, with more inputs and latches after its own.
    pub circuit: Circuit,
    /// Holds once the formula is broken, however the run goes on.
    pub broken: Lit,
    /// What must hold infinitely often, for a run to break it.
    pub justice: Vec<Lit>,
    /// Whether every run that breaks it can reach [`Self::broken`].
    pub is_safety: bool,
    /// Whether a run to [`Self::broken`] refutes it, with no need to show that it can go on fairly. Without
    /// fairness, `always` of something that does not look ahead is about all frames, as a bad state is.
    pub prefix_suffices: bool,
}

impl Tableau {
    /// Refuses what is not about every single run.
    pub fn admits(formula: &Formula<Lit>) -> Result<(), Error> {
        require_linear(Self::body(formula))
    }

    /// For a formula that it [admits](Self::admits).
    pub fn new(circuit: &Circuit, formula: &Formula<Lit>) -> Self {
        let formula = Self::body(formula);
        let mut builder = Builder {
            circuit: circuit.clone(),
            promises: Vec::new(),
            justice: Vec::new(),
            is_safety: true,
            claims: FxHashMap::default(),
        };
        let looks_ahead = |it: &Formula<Lit>| it.is_temporal() && !it.is_past();
        let (broken, is_invariant) = match &formula.kind {
            Kind::Unary(Unary::Always(None), body) if body.find(&looks_ahead).is_none() => {
                let broken = builder.claim(body, false);
                let ever = builder.since(Lit::TRUE, broken, None, true);
                builder.justice.push(ever);
                (broken, true)
            }
            _ => {
                let claim = builder.claim(formula, false);
                builder.circuit.initial.push(claim);
                (!builder.circuit.aig.any(builder.promises), false)
            }
        };
        let prefix_suffices = circuit.fairness.is_empty()
            && circuit.transition.is_empty()
            && (circuit.constraints.is_empty() || is_invariant);
        let Builder { circuit, justice, is_safety, .. } = builder;
        Self { circuit, broken, justice, is_safety, prefix_suffices }
    }

    /// The formula without its outer `A`, which changes nothing.
    pub fn body<A>(formula: &Formula<A>) -> &Formula<A> {
        if let Kind::Paths(Paths::All, body) = &formula.kind { Self::body(body) } else { formula }
    }
}

fn require_linear(formula: &Formula<Lit>) -> Result<(), Error> {
    let refusal = |message, help| Err(Error::new(&formula.span, message).with_help(help));
    match (&formula.kind, formula.bound()) {
        (Kind::Paths(..) | Kind::Fixpoint(..), _) => {
            refusal("a tableau is about one run at a time", "use `A` only outermost")
        }
        (Kind::Data(..), _) => {
            refusal("a circuit has no data to quantify over", "name the signals")
        }
        (_, Some(bound)) if bound.unit != Unit::Ticks => {
            refusal("a circuit has no clock but its frames", "leave out the unit")
        }
        (_, Some(bound)) if bound.high.unwrap_or(bound.low) > MOST_STEPS => {
            refusal("this bound is over the limit of 100,000 frames", "count in the design")
        }
        _ => formula.operands().try_for_each(require_linear),
    }
}

struct Builder {
    circuit: Circuit,
    /// The claims about the next frame.
    promises: Vec<Lit>,
    justice: Vec<Lit>,
    is_safety: bool,
    /// By address and sign, since `iff` asks for its operands twice.
    claims: FxHashMap<(*const Formula<Lit>, bool), Lit>,
}

impl Builder {
    /// A signal that claims that `formula` has the value `sign`.
    fn claim(&mut self, formula: &Formula<Lit>, sign: bool) -> Lit {
        if let Some(&claim) = self.claims.get(&(formula, sign)) {
            return claim;
        }
        let claim = match &formula.kind {
            Kind::Constant(value) => Lit::from(*value == sign),
            Kind::Atom(lit) => *lit ^ !sign,
            Kind::Unary(operator, operand) => self.unary(*operator, operand, sign),
            Kind::Binary(operator, left, right) => self.binary(*operator, left, right, sign),
            _ => unreachable!("the formula is linear"),
        };
        self.claims.insert((formula, sign), claim);
        claim
    }

    fn unary(&mut self, operator: Unary, operand: &Formula<Lit>, sign: bool) -> Lit {
        let a = self.claim(operand, sign != (operator == Unary::Not));
        match operator {
            Unary::Not => a,
            Unary::Next | Unary::WeakNext => self.next(a),
            Unary::Previous => self.circuit.delay(a, !sign),
            Unary::Eventually(bound) => self.until(sign.into(), a, bound, sign),
            Unary::Always(bound) => self.until((!sign).into(), a, bound, !sign),
            Unary::Once(bound) => self.since(sign.into(), a, bound, sign),
            Unary::Historically(bound) => self.since((!sign).into(), a, bound, !sign),
        }
    }

    fn binary(
        &mut self,
        operator: Binary,
        left: &Formula<Lit>,
        right: &Formula<Lit>,
        sign: bool,
    ) -> Lit {
        let a = self.claim(left, operator == Binary::Iff || sign != (operator == Binary::Implies));
        let b = self.claim(right, sign);
        match operator {
            Binary::And => self.and(a, b, sign),
            Binary::Or | Binary::Implies => self.and(a, b, !sign),
            Binary::Iff => {
                let (not_a, not_b) = (self.claim(left, false), self.claim(right, !sign));
                let (one, other) = (self.and(a, b, true), self.and(not_a, not_b, true));
                self.and(one, other, false)
            }
            Binary::Until(bound) => self.until(a, b, bound, sign),
            Binary::Release => self.until(a, b, None, !sign),
            Binary::WeakUntil => {
                let either = self.and(a, b, !sign);
                self.until(b, either, None, !sign)
            }
            Binary::Since(bound) => self.since(a, b, bound, sign),
        }
    }

    /// `a and b`, or if `sign` is false, its dual. The operators below have duals in the same way.
    fn and(&mut self, a: Lit, b: Lit, sign: bool) -> Lit {
        self.circuit.aig.and(a ^ !sign, b ^ !sign) ^ !sign
    }

    /// `b or (a and rest)`.
    fn unfold(&mut self, a: Lit, b: Lit, rest: Lit, sign: bool) -> Lit {
        let later = self.and(a, rest, sign);
        self.and(b, later, !sign)
    }

    fn keep(&mut self, promise: Lit, claim: Lit) {
        let is_due = self.circuit.delay(promise, false);
        self.circuit.constraints.push(self.circuit.aig.or(!is_due, claim));
        self.promises.push(promise);
    }

    fn next(&mut self, claim: Lit) -> Lit {
        let promise = self.circuit.input();
        self.keep(promise, claim);
        promise
    }

    fn until(&mut self, a: Lit, b: Lit, bound: Option<Bound>, sign: bool) -> Lit {
        let endless = |this: &mut Self| {
            let promise = this.circuit.input();
            let claim = this.unfold(a, b, promise, sign);
            this.keep(promise, claim);
            match sign {
                true => this.justice.push(this.circuit.aig.or(!promise, b)),
                false => this.is_safety = false,
            }
            claim
        };
        self.bounded(a, b, bound, sign, endless, Self::next)
    }

    fn since(&mut self, a: Lit, b: Lit, bound: Option<Bound>, sign: bool) -> Lit {
        let endless = |this: &mut Self| {
            let (index, before) = this.circuit.latch(Some(!sign));
            this.circuit.latches[index].next = this.unfold(a, b, before, sign);
            this.circuit.latches[index].next
        };
        self.bounded(a, b, bound, sign, endless, |this, claim| this.circuit.delay(claim, !sign))
    }

    /// `until` or `since`, given its form without a bound and the way to look one frame along.
    fn bounded(
        &mut self,
        a: Lit,
        b: Lit,
        bound: Option<Bound>,
        sign: bool,
        endless: impl FnOnce(&mut Self) -> Lit,
        shift: impl Fn(&mut Self, Lit) -> Lit,
    ) -> Lit {
        let (low, high) = bound.map_or((0, None), |it| (it.low, it.high));
        let mut claim = if high.is_none() { endless(self) } else { b };
        for distance in (0..high.unwrap_or(low)).rev() {
            let rest = shift(self, claim);
            claim = self.unfold(a, if distance < low { (!sign).into() } else { b }, rest, sign);
        }
        claim
    }
}
