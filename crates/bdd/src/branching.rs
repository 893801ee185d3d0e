//! Fair CTL and the μ-calculus, over the states that have a fair run.

use everyrun_circuit::{Circuit, Lit};
use everyrun_logic::{Binary, Bound, Error, Fixpoint, Formula, Kind, Paths, Unary, Unit};
use rustc_hash::FxHashMap;

use crate::diagram::Result;
use crate::paths::Path;
use crate::space::{Set, Space};

type Part = Formula<Lit>;

/// Refuses what is neither CTL nor the μ-calculus, or not about states.
pub fn admits(circuit: &Circuit, formula: &Part) -> std::result::Result<(), Error> {
    let refusal = |message, help| Err(Error::new(&formula.span, message).with_help(help));
    match &formula.kind {
        Kind::Atom(lit) if circuit.depends_on_inputs([*lit]) => refusal(
            "this depends on an input, and branching time speaks of states",
            "name latches only, or use a linear-time formula",
        ),
        Kind::Data(..) => refusal("a circuit has no data to quantify over", "name the signals"),
        _ if formula.is_temporal() => refusal(
            "beside `A`, `E` or a fixpoint, each temporal operator needs its own `A` or `E`, and must look ahead",
            "write it as in `AG EF idle`",
        ),
        Kind::Paths(_, body) if body.is_temporal() && !body.is_past() => match body.bound() {
            Some(bound) if bound.unit != Unit::Ticks => {
                refusal("a circuit has no clock but its frames", "leave out the unit")
            }
            _ => body.operands().try_for_each(|it| admits(circuit, it)),
        },
        _ => formula.operands().try_for_each(|it| admits(circuit, it)),
    }
}

/// What some run does. Every operator of CTL, or its negation, is one of these.
enum Claim<'f> {
    Next(Operand<'f>),
    /// `hold` until `goal`, within the bound. If it is weak, `hold` may also last to the bound's end or for ever.
    Until {
        hold: Vec<Operand<'f>>,
        goal: Vec<Operand<'f>>,
        is_weak: bool,
        is_release: bool,
        bound: Option<Bound>,
    },
}

/// A subformula and its value.
type Operand<'f> = (&'f Part, bool);

impl<'f> Claim<'f> {
    /// That some run gives `body` the value `sign`. Lists of operands are conjunctions.
    fn new(body: &'f Part, sign: bool) -> Self {
        let until = |hold, goal, is_weak| Self::Until {
            hold,
            goal,
            is_weak,
            is_release: false,
            bound: body.bound(),
        };
        // `b` holds up to and with the frame in which all of `a` do.
        let release = |a: Vec<_>, b, is_weak| Self::Until {
            hold: vec![b],
            goal: [a, vec![b]].concat(),
            is_weak,
            is_release: true,
            bound: body.bound(),
        };
        static NEVER: Part = Formula { kind: Kind::Constant(false), span: 0..0 };
        match (&body.kind, sign) {
            (Kind::Unary(Unary::Eventually(_), a), true)
            | (Kind::Unary(Unary::Always(_), a), false) => until(vec![], vec![(a, sign)], false),
            (Kind::Unary(Unary::Eventually(_) | Unary::Always(_), a), _) => {
                release(vec![(&NEVER, true)], (a, sign), true)
            }
            (Kind::Unary(_, a), _) => Self::Next((a, sign)),
            (Kind::Binary(Binary::Until(_), a, b), true)
            | (Kind::Binary(Binary::Release, a, b), false) => {
                until(vec![(a, sign)], vec![(b, sign)], false)
            }
            (Kind::Binary(Binary::WeakUntil, a, b), true) => {
                until(vec![(a, sign)], vec![(b, sign)], true)
            }
            (Kind::Binary(operator, a, b), _) => {
                release(vec![(a, sign)], (b, sign), *operator != Binary::WeakUntil)
            }
            _ => unreachable!("the body is temporal"),
        }
    }
}

pub struct Evaluator<'a, 'f> {
    space: &'a Space<'a>,
    /// The reachable states with a fair run. Every set is a part of it.
    universe: &'a Set,
    fairness: &'a [Set],
    /// The fixpoints being iterated, innermost last.
    scope: Vec<(&'f str, Set)>,
    /// By address, the subformulas that mention none of those.
    closed: FxHashMap<*const Part, Set>,
}

impl<'a, 'f> Evaluator<'a, 'f> {
    pub fn new(space: &'a Space<'a>, universe: &'a Set, fairness: &'a [Set]) -> Self {
        Self { space, universe, fairness, scope: Vec::new(), closed: FxHashMap::default() }
    }

    /// The states in which a formula has a value.
    pub fn states(&mut self, (formula, sign): Operand<'f>) -> Result<Set> {
        let is_bound = |it: &Part| matches!(&it.kind, Kind::Variable(name) if self.scope.iter().any(|it| it.0 == name));
        let is_closed = self.scope.is_empty() || formula.find(&is_bound).is_none();
        let set = match self.closed.get(&std::ptr::from_ref(formula)).filter(|_| is_closed) {
            Some(set) => set.clone(),
            None => self.evaluate(formula)?,
        };
        self.closed.extend(is_closed.then(|| (std::ptr::from_ref(formula), set.clone())));
        if sign { Ok(set) } else { self.space.minus(self.universe, &set) }
    }

    fn all(&mut self, operands: &[Operand<'f>]) -> Result<Set> {
        operands
            .iter()
            .try_fold(self.universe.clone(), |all, &it| self.space.and(&all, &self.states(it)?))
    }

    fn evaluate(&mut self, formula: &'f Part) -> Result<Set> {
        let space = self.space;
        match &formula.kind {
            Kind::Constant(value) => {
                Ok(if *value { self.universe.clone() } else { space.nothing() })
            }
            Kind::Atom(lit) => space.filter(self.universe, *lit),
            Kind::Variable(name) => {
                Ok(self.scope.iter().rfind(|it| it.0 == name).expect("it is bound").1.clone())
            }
            Kind::Unary(_, a) => self.states((a, false)),
            Kind::Binary(Binary::And, a, b) => self.all(&[(a, true), (b, true)]),
            Kind::Binary(Binary::Iff, a, b) => {
                space.or(&self.all(&[(a, true), (b, true)])?, &self.all(&[(a, false), (b, false)])?)
            }
            Kind::Binary(operator, a, b) => {
                space.or(&self.states((a, *operator == Binary::Or))?, &self.states((b, true))?)
            }
            Kind::Paths(_, body) if !body.is_temporal() => self.states((body, true)),
            Kind::Paths(Paths::Some, body) => self.claimed(&Claim::new(body, true)),
            Kind::Paths(Paths::All, body) => {
                space.minus(self.universe, &self.claimed(&Claim::new(body, false))?)
            }
            Kind::Fixpoint(fixpoint, name, body) => {
                let mut value = if *fixpoint == Fixpoint::Least {
                    space.nothing()
                } else {
                    self.universe.clone()
                };
                loop {
                    self.scope.push((name, value.clone()));
                    let next = self.states((body, true))?;
                    self.scope.pop();
                    if space.equal(&next, &std::mem::replace(&mut value, next.clone()))? {
                        return Ok(value);
                    }
                }
            }
            Kind::Data(..) => unreachable!("it is not admitted"),
        }
    }

    fn claimed(&mut self, claim: &Claim<'f>) -> Result<Set> {
        let space = self.space;
        let (hold, goal, is_weak, is_release, bound) = match claim {
            Claim::Next(operand) => return space.preimage(&self.states(*operand)?, self.universe),
            Claim::Until { hold, goal, is_weak, is_release, bound } => {
                (hold, goal, *is_weak, *is_release, *bound)
            }
        };
        // Before the bound begins, only the left operand counts.
        let early = self.all(if is_release { &goal[..goal.len() - 1] } else { hold })?;
        let (hold, goal, (low, high)) =
            (self.all(hold)?, self.all(goal)?, bound.map_or((0, None), |it| (it.low, it.high)));
        let repeat = |mut set: Set, times: u64, goal: &Set, hold: &Set| {
            for _ in 0..times {
                let next = space.or(goal, &space.preimage(&set, hold)?)?;
                if space.equal(&next, &std::mem::replace(&mut set, next.clone()))? {
                    break;
                }
            }
            Ok(set)
        };
        let set = match high {
            Some(high) => repeat(
                if is_weak { space.or(&hold, &goal)? } else { goal.clone() },
                high - low,
                &goal,
                &hold,
            )?,
            None if is_weak => {
                space.or(&space.until(&hold, &goal)?, &space.forever(&hold, self.fairness)?)?
            }
            None => space.until(&hold, &goal)?,
        };
        if is_release {
            repeat(set, low, &early, self.universe)
        } else {
            repeat(set, low, &space.nothing(), &early)
        }
    }

    /// Lengthens `path`, at whose end the formula has this value, as far as one run can show why. Tells
    /// whether it has used the run.
    pub fn explain(&mut self, path: &mut Path, (formula, sign): Operand<'f>) -> Result<bool> {
        match &formula.kind {
            Kind::Unary(_, a) => self.explain(path, (a, !sign)),
            Kind::Binary(operator, a, b) => {
                let signs = if *operator == Binary::Iff { vec![true, false] } else { vec![sign] };
                let operands = signs
                    .into_iter()
                    .flat_map(|it| [(&**a, it != (*operator == Binary::Implies)), (b, it)]);
                self.explain_any(path, &operands.collect::<Vec<_>>())
            }
            Kind::Paths(_, body) if !body.is_temporal() => self.explain(path, (body, sign)),
            Kind::Paths(paths, body)
                if (*paths == Paths::Some) == sign && body.bound().is_none() =>
            {
                match Claim::new(body, sign) {
                    Claim::Next(operand) => {
                        self.space.step_into(path, &self.states(operand)?)?;
                        self.explain(path, operand)?;
                    }
                    Claim::Until { hold, goal: operands, .. } => {
                        let (hold, goal) = (self.all(&hold)?, self.all(&operands)?);
                        if self.space.walk(path, &hold, &goal)? {
                            self.explain_any(path, &operands)?;
                        } else {
                            self.space.close(
                                path,
                                &self.space.forever(&hold, self.fairness)?,
                                self.fairness,
                            )?;
                        }
                    }
                }
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    /// Explains the last of those that hold at the end of `path` and need a run.
    fn explain_any(&mut self, path: &mut Path, operands: &[Operand<'f>]) -> Result<bool> {
        for &operand in operands.iter().rev() {
            let here = self.space.and(&self.space.single(path.last())?, &self.states(operand)?)?;
            if !self.space.is_empty(&here)? && self.explain(path, operand)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
