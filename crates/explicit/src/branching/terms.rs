//! A branching-time formula as equations, with negation only on atoms.
//!
//! CTL's operators become fixpoints. Any other formula under a quantifier over runs keeps its
//! automaton (Emerson and Lei, 1987).

use everyrun_logic::{Automaton, Binary, Error, Fixpoint, Formula, Kind, Paths, Unary};

use crate::temporal::automaton;

pub type TermId = usize;

pub enum Term {
    Constant(bool),
    /// An atom, and the value that it must have.
    Atom(usize, bool),
    Or([TermId; 2]),
    And([TermId; 2]),
    /// In some successor, or in all.
    Next(Paths, TermId),
    Fixpoint(Fixpoint, TermId),
    /// Refers back to a fixpoint.
    Variable(TermId),
    /// Some fair run is accepted or, without `exists`, none is. The automaton's atoms are the operands.
    Runs {
        exists: bool,
        automaton: Automaton,
        operands: Vec<TermId>,
    },
}

impl Term {
    pub fn operands(&self) -> &[TermId] {
        match self {
            Self::Constant(_) | Self::Atom(..) | Self::Variable(_) => &[],
            Self::Or(both) | Self::And(both) => both,
            Self::Next(_, only) | Self::Fixpoint(_, only) => std::slice::from_ref(only),
            Self::Runs { operands, .. } => operands,
        }
    }
}

/// A tree of terms, in which only a variable refers back.
pub struct Terms {
    pub terms: Vec<Term>,
    /// By term: the fixpoints around it whose variables it mentions.
    pub free: Vec<Vec<TermId>>,
    pub root: TermId,
    pub fair: bool,
    /// The fixpoints around the formula being translated.
    scope: Vec<(String, TermId)>,
}

/// Enough for any formula that people write. Only nested `iff`s multiply.
const MOST_TERMS: usize = 1 << 12;

fn refuse(formula: &Formula<usize>, message: &str, help: &str) -> Error {
    Error { span: formula.span.clone(), message: message.to_owned(), help: Some(help.to_owned()) }
}

/// Whether a formula is true or false of a state, with no need of a run.
fn is_state_formula(formula: &Formula<usize>) -> bool {
    match formula.kind {
        Kind::Unary(Unary::Not, _)
        | Kind::Binary(Binary::And | Binary::Or | Binary::Implies | Binary::Iff, ..) => {
            formula.operands().all(is_state_formula)
        }
        Kind::Unary(..) | Kind::Binary(..) | Kind::Data(..) => false,
        _ => true,
    }
}

fn flipped(paths: Paths, positive: bool) -> Paths {
    if (paths == Paths::All) == positive { Paths::All } else { Paths::Some }
}

fn sign(is_least: bool) -> Fixpoint {
    if is_least { Fixpoint::Least } else { Fixpoint::Greatest }
}

impl Terms {
    pub fn new(formula: &Formula<usize>, fair: bool) -> Result<Self, Error> {
        let looks_back = |it: &Formula<usize>| {
            matches!(
                it.kind,
                Kind::Unary(Unary::Previous | Unary::Once(_) | Unary::Historically(_), _)
                    | Kind::Binary(Binary::Since(_), ..)
            )
        };
        if let Some(past) = formula.find(&looks_back) {
            let message = "a state has many pasts, so past operators cannot be mixed with nested `A`, `E` or fixpoints";
            return Err(refuse(past, message, "use one `A` or `E`, outermost"));
        }
        if let Some(fixpoint) = formula.find(&|it| fair && matches!(it.kind, Kind::Fixpoint(..))) {
            return Err(refuse(
                fixpoint,
                "`mu` and `nu` speak of steps, so fairness has no meaning for them",
                "leave out --fair",
            ));
        }
        let mut this =
            Self { terms: Vec::new(), free: Vec::new(), root: 0, fair, scope: Vec::new() };
        this.root = this.state(formula, true)?;
        Ok(this)
    }

    fn add(&mut self, term: Term) -> TermId {
        self.terms.push(Term::Constant(false));
        self.free.push(Vec::new());
        self.define(self.terms.len() - 1, term)
    }

    fn define(&mut self, id: TermId, term: Term) -> TermId {
        let mut free: Vec<_> = term
            .operands()
            .iter()
            .flat_map(|&it| &self.free[it])
            .copied()
            .filter(|&it| it != id)
            .collect();
        if let Term::Variable(fixpoint) = term {
            free.push(fixpoint);
        }
        free.sort_unstable();
        free.dedup();
        (self.terms[id], self.free[id]) = (term, free);
        id
    }

    fn junction(&mut self, is_and: bool, both: [TermId; 2]) -> TermId {
        self.add(if is_and { Term::And(both) } else { Term::Or(both) })
    }

    /// The term for `formula`, or for its negation unless `positive`.
    fn state(&mut self, formula: &Formula<usize>, positive: bool) -> Result<TermId, Error> {
        if self.terms.len() > MOST_TERMS {
            return Err(refuse(
                formula,
                &format!("this formula has over {MOST_TERMS} parts"),
                "split it into several properties",
            ));
        }
        Ok(match &formula.kind {
            _ if !is_state_formula(formula) => self.quantified(Paths::All, formula, positive)?,
            Kind::Constant(value) => self.add(Term::Constant(*value == positive)),
            Kind::Atom(atom) => self.add(Term::Atom(*atom, positive)),
            Kind::Unary(_, operand) => self.state(operand, !positive)?,
            Kind::Binary(Binary::Iff, left, right) => {
                let agree = [self.state(left, true)?, self.state(right, positive)?];
                let disagree = [self.state(left, false)?, self.state(right, !positive)?];
                let both = [agree, disagree].map(|pair| self.junction(true, pair));
                self.junction(false, both)
            }
            Kind::Binary(operator, left, right) => {
                let both = [
                    self.state(left, positive != (*operator == Binary::Implies))?,
                    self.state(right, positive)?,
                ];
                self.junction((*operator == Binary::And) == positive, both)
            }
            Kind::Paths(paths, body) => self.quantified(*paths, body, positive)?,
            Kind::Fixpoint(fixpoint, name, body) => {
                let id = self.add(Term::Constant(false));
                self.scope.push((name.clone(), id));
                let body = self.state(body, positive)?;
                self.scope.pop();
                self.define(
                    id,
                    Term::Fixpoint(sign((*fixpoint == Fixpoint::Least) == positive), body),
                )
            }
            // The parser has seen to it that the fixpoint is negated exactly if its variable is.
            Kind::Variable(name) => {
                let fixpoint = self
                    .scope
                    .iter()
                    .rfind(|(bound, _)| bound == name)
                    .expect("variables are bound")
                    .1;
                self.add(Term::Variable(fixpoint))
            }
            Kind::Data(..) => unreachable!("this is no state formula"),
        })
    }

    fn quantified(
        &mut self,
        paths: Paths,
        body: &Formula<usize>,
        positive: bool,
    ) -> Result<TermId, Error> {
        let step = flipped(paths, positive);
        let constant = |value| Formula { kind: Kind::Constant(value), span: body.span.clone() };
        // Each is `goal or (hold and next Z)`, or that with `and` and `or` exchanged.
        let (is_least, is_release, hold, goal) = match &body.kind {
            _ if is_state_formula(body) => return self.state(body, positive),
            Kind::Unary(Unary::Not, operand) => {
                return self.quantified(flipped(paths, false), operand, !positive);
            }
            _ if !body.operands().all(is_state_formula) => return self.runs(paths, body, positive),
            Kind::Unary(Unary::Next | Unary::WeakNext, operand) => {
                let operand = self.state(operand, positive)?;
                return Ok(self.add(Term::Next(step, operand)));
            }
            Kind::Unary(Unary::Eventually(None), goal) => (true, false, &constant(true), &**goal),
            Kind::Unary(Unary::Always(None), goal) => (false, true, &constant(false), &**goal),
            Kind::Binary(Binary::Until(None), hold, goal) => (true, false, &**hold, &**goal),
            Kind::Binary(Binary::WeakUntil, hold, goal) => (false, false, &**hold, &**goal),
            Kind::Binary(Binary::Release, hold, goal) => (false, true, &**hold, &**goal),
            _ => return self.runs(paths, body, positive),
        };
        // Any finite run can go on fairly, so fairness matters only where an infinite one is wanted.
        if self.fair && is_least == (paths == Paths::All) {
            return self.runs(paths, body, positive);
        }
        let id = self.add(Term::Constant(false));
        let variable = self.add(Term::Variable(id));
        let mut onward = self.add(Term::Next(step, variable));
        if !matches!(hold.kind, Kind::Constant(value) if value != is_release) {
            let hold = self.state(hold, positive)?;
            onward = self.junction(is_release != positive, [hold, onward]);
        }
        let goal = self.state(goal, positive)?;
        let body = self.junction(is_release == positive, [goal, onward]);
        Ok(self.define(id, Term::Fixpoint(sign(is_least == positive), body)))
    }

    fn runs(
        &mut self,
        paths: Paths,
        body: &Formula<usize>,
        positive: bool,
    ) -> Result<TermId, Error> {
        let (mut operands, mut atoms) = (Vec::new(), Vec::new());
        let linear = body.rewrite(&mut |part| {
            if !is_state_formula(part) || matches!(part.kind, Kind::Constant(_) | Kind::Unary(..)) {
                return Ok(None);
            }
            let atom = if let Kind::Atom(atom) = part.kind { Some(atom) } else { None };
            if let Some(known) = atoms.iter().position(|known| atom.is_some() && *known == atom) {
                return Ok(Some(Kind::Atom(known)));
            }
            let operand = self.state(part, true)?;
            if !self.free[operand].is_empty() {
                return Err(refuse(
                    part,
                    "a fixpoint's variable can stand only under the operators of CTL",
                    "put `A` or `E` before each temporal operator",
                ));
            }
            if operands.len() == 64 {
                return Err(refuse(
                    body,
                    "this has over 64 conditions on states",
                    "split it into several properties",
                ));
            }
            atoms.push(atom);
            operands.push(operand);
            Ok(Some(Kind::Atom(operands.len() - 1)))
        })?;
        let automaton =
            automaton(&if paths == Paths::All { linear.unary(Unary::Not) } else { linear })?;
        Ok(self.add(Term::Runs {
            exists: flipped(paths, positive) == Paths::Some,
            automaton,
            operands,
        }))
    }
}
