//! From a formula to a graph, and to the clauses that are judged apart.

use everyrun_core::stream::Value;
use everyrun_logic::{self as logic, Binary, Bound, Error, Kind, Quantifier, Unary, Unit};
use hashbrown::HashMap;

use crate::graph::{Graph, Interval, Lit, NodeId, Op, Span};
use crate::pattern::{Expected, Pattern, Slot, Slots, Source};
use crate::test::{Expr, Test};
use crate::{Atom, Operand, Relation, TICK, Time, Timing};

type Formula = logic::Formula<Atom>;

/// The depth to which the parser lets formulas nest, and which recursion here relies on.
const MOST_HEIGHT: usize = 250;
const MOST_NODES: usize = 200_000;

/// `forall variables: always body`, or the same without `always`. A formula is a conjunction of
/// these.
#[derive(Clone, Copy, Debug)]
pub struct Head {
    pub variables: Slots,
    /// Outer variables whose quantifiers have been moved into the body.
    pub hidden: Slots,
    pub is_always: bool,
    pub body: Lit,
}

pub struct Compiled {
    pub graph: Graph,
    pub heads: Vec<Head>,
    /// Each atom: its node, and where it was written.
    pub atoms: Vec<(Lit, logic::Span)>,
    /// The formula over indices into `atoms`, if it has no quantifier.
    pub skeleton: Option<logic::Formula<usize>>,
}

struct Compiler {
    graph: Graph,
    timing: Timing,
    /// The variables in scope, innermost last.
    scope: Vec<Slot>,
    /// By the address of its quantifier.
    slots: HashMap<*const Formula, Slot>,
    /// By address and delay.
    done: HashMap<(*const Formula, usize), Lit>,
    atoms: Vec<(Lit, logic::Span)>,
    has_clock: bool,
}

pub fn compile(formula: &Formula, timing: Timing) -> Result<Compiled, Error> {
    if is_higher_than(formula, MOST_HEIGHT) {
        return Err(Error::new(
            &formula.span,
            format!("the formula is nested more than {MOST_HEIGHT} deep"),
        ));
    }
    let mut compiler = Compiler {
        graph: Graph::new(),
        timing,
        scope: Vec::new(),
        slots: HashMap::new(),
        done: HashMap::new(),
        atoms: Vec::new(),
        has_clock: false,
    };
    let mut heads = Vec::new();
    compiler.split(formula, true, false, &mut heads)?;
    let skeleton = compiler.slots.is_empty().then(|| compiler.skeleton(formula)).transpose()?;
    Ok(Compiled { graph: compiler.graph, heads, atoms: compiler.atoms, skeleton })
}

fn is_higher_than(formula: &Formula, height: usize) -> bool {
    height == 0 || formula.operands().any(|it| is_higher_than(it, height - 1))
}

impl Compiler {
    /// Finds the clauses of `formula`, or if it is not `wanted`, of its negation.
    fn split(
        &mut self,
        formula: &Formula,
        wanted: bool,
        is_always: bool,
        heads: &mut Vec<Head>,
    ) -> Result<(), Error> {
        match (&formula.kind, wanted) {
            (Kind::Unary(Unary::Not, only), _) => self.split(only, !wanted, is_always, heads),
            (Kind::Binary(Binary::And, ..), true) | (Kind::Binary(Binary::Or, ..), false) => {
                formula.operands().try_for_each(|it| self.split(it, wanted, is_always, heads))
            }
            (Kind::Unary(Unary::Always(None), only), true)
            | (Kind::Unary(Unary::Eventually(None), only), false)
                if !is_always =>
            {
                self.split(only, wanted, true, heads)
            }
            (Kind::Data(Quantifier::Forall, name, body), true)
            | (Kind::Data(Quantifier::Exists, name, body), false) => {
                self.binding(formula, name, |this, _| this.split(body, wanted, is_always, heads))
            }
            _ => {
                let body = self.lit(formula, 0)?.negated_if(!wanted);
                heads.push(Head { variables: self.graph[body].free, hidden: 0, is_always, body });
                Ok(())
            }
        }
    }

    fn skeleton(&mut self, formula: &Formula) -> Result<logic::Formula<usize>, Error> {
        let mut numbers = HashMap::new();
        self.atoms.retain(|it| {
            let next = numbers.len();
            *numbers.entry(it.0).or_insert(next) == next
        });
        formula.rewrite(&mut |part| match &part.kind {
            Kind::Atom(atom) => {
                let lit = self.atom(atom, &part.span, 0)?;
                Ok(Some(Kind::Atom(numbers.get(&lit).copied().unwrap_or(usize::MAX))))
            }
            _ => Ok(None),
        })
    }

    fn binding<T>(
        &mut self,
        quantifier: &Formula,
        name: &str,
        inside: impl FnOnce(&mut Self, Slot) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let variables = &mut self.graph.variables;
        let slot = *self.slots.entry(quantifier).or_insert_with(|| {
            variables.push(name.into());
            variables.len() - 1
        });
        if slot >= Slots::BITS as usize {
            return Err(Error::new(
                &quantifier.span,
                format!("the formula has more than {} variables", Slots::BITS),
            )
            .with_help("split it into several properties"));
        }
        self.scope.push(slot);
        let result = inside(self, slot);
        self.scope.pop();
        result
    }

    fn lit(&mut self, formula: &Formula, delay: usize) -> Result<Lit, Error> {
        if let Some(&known) = self.done.get(&(std::ptr::from_ref(formula), delay)) {
            return Ok(known);
        }
        if self.graph.nodes.len() > MOST_NODES {
            return Err(Error::new(&formula.span, "the formula is too large")
                .with_help("split it into several properties"));
        }
        let lit = match &formula.kind {
            Kind::Constant(value) => Lit::TRUE.negated_if(!value),
            Kind::Atom(atom) => {
                let lit = self.atom(atom, &formula.span, delay)?;
                self.atoms.push((lit, formula.span.clone()));
                lit
            }
            Kind::Unary(operator, only) => self.unary(formula, *operator, only, delay)?,
            Kind::Binary(operator, left, right) => {
                self.binary(formula, *operator, left, right, delay)?
            }
            Kind::Data(quantifier, name, body) => self.binding(formula, name, |this, slot| {
                let is_forall = *quantifier == Quantifier::Forall;
                let body = this.lit(body, delay)?.negated_if(is_forall);
                Ok(this.graph.exists(slot, body).negated_if(is_forall))
            })?,
            Kind::Paths(..) | Kind::Fixpoint(..) | Kind::Variable(_) => {
                let message = "a monitor sees one run, so it cannot judge `A`, `E` or a fixpoint";
                return Err(Error::new(&formula.span, message).with_help(
                    "say it with `always`, `eventually` and `until`; quote an event named `\"A\"` or `\"E\"`",
                ));
            }
        };
        self.done.insert((formula, delay), lit);
        Ok(lit)
    }

    fn unary(
        &mut self,
        whole: &Formula,
        operator: Unary,
        only: &Formula,
        delay: usize,
    ) -> Result<Lit, Error> {
        let interval = self.interval(whole)?;
        let is_dual =
            matches!(operator, Unary::WeakNext | Unary::Always(_) | Unary::Historically(_));
        let span = |this: &mut Self, delay| {
            Ok(Span { hold: Lit::TRUE, goal: this.lit(only, delay)?.negated_if(is_dual), interval })
        };
        let lit = match operator {
            Unary::Not => !self.lit(only, delay)?,
            Unary::Previous => {
                let parts = [self.graph.add(Op::Started, delay + 1), self.lit(only, delay + 1)?];
                self.graph.and(parts)
            }
            Unary::Next | Unary::WeakNext => {
                let operand = span(self, delay.saturating_sub(1))?.goal;
                if delay > 0 { operand } else { self.graph.next(operand) }
            }
            Unary::Always(_) | Unary::Eventually(_) => self.until(delay, false, span)?,
            Unary::Historically(_) | Unary::Once(_) => {
                let span = span(self, delay)?;
                self.graph.since(span, delay)
            }
        };
        Ok(lit.negated_if(is_dual))
    }

    fn binary(
        &mut self,
        whole: &Formula,
        operator: Binary,
        left: &Formula,
        right: &Formula,
        delay: usize,
    ) -> Result<Lit, Error> {
        let (interval, is_dual) = (self.interval(whole)?, operator == Binary::Release);
        let span = |this: &mut Self, delay| {
            let [hold, goal] =
                [this.lit(left, delay)?, this.lit(right, delay)?].map(|it| it.negated_if(is_dual));
            Ok(Span { hold, goal, interval })
        };
        let now @ Span { hold: a, goal: b, .. } = span(self, delay)?;
        Ok(match operator {
            Binary::And => self.graph.and([a, b]),
            Binary::Or => self.graph.or([a, b]),
            Binary::Implies => self.graph.or([!a, b]),
            Binary::Iff => self.graph.add(Op::Iff(a, b), 0),
            Binary::Since(_) => self.graph.since(now, delay),
            Binary::Until(_) | Binary::WeakUntil | Binary::Release => {
                self.until(delay, operator == Binary::WeakUntil, span)?.negated_if(is_dual)
            }
        })
    }

    /// A delayed `until` is unrolled up to the present, so that its verdict comes no later.
    fn until(
        &mut self,
        delay: usize,
        is_weak: bool,
        span: impl Fn(&mut Self, usize) -> Result<Span, Error>,
    ) -> Result<Lit, Error> {
        let mut rest: Option<NodeId> = None;
        for delay in 0..=delay {
            let span = span(self, delay)?;
            if span.goal == Lit::FALSE && !is_weak && rest.is_none() {
                continue;
            }
            rest = Some(self.graph.add(Op::Until { span, is_weak, rest }, delay).node());
        }
        Ok(rest.map_or(Lit::FALSE, Lit::new))
    }

    fn interval(&mut self, formula: &Formula) -> Result<Interval, Error> {
        let Some(bound @ Bound { low, high, unit }) = formula.bound() else {
            return Ok(Interval::default());
        };
        let refuse =
            |message: &str, help: &str| Err(Error::new(&formula.span, message).with_help(help));
        // A distance is multiplied by the first and divided by the second.
        let (counts_steps, times, over) = match (self.timing, unit) {
            (Timing::Steps | Timing::Real, Unit::Ticks) => (true, 1, 1),
            (Timing::Numeric(_), Unit::Ticks) => (false, TICK, 1),
            (Timing::Real | Timing::Dates, Unit::Nanoseconds) => (false, 1, 1),
            (Timing::Numeric(Some(unit)), Unit::Nanoseconds) => {
                (false, TICK, unit.as_nanos().max(1) as Time)
            }
            (Timing::Numeric(None), Unit::Nanoseconds) => {
                return refuse(
                    "this bound has a unit, and the unit of `time` is not known",
                    "give it, as in --time-unit ms",
                );
            }
            (Timing::Steps, Unit::Nanoseconds) => {
                return refuse(
                    "this bound has a unit, and the events have no time",
                    "say where it is with --field time=NAME, or leave out the unit to count events",
                );
            }
            (Timing::Dates, Unit::Ticks) => {
                return refuse(
                    "the times are dates, so this bound needs a unit",
                    "write it as in `within 5s` or `[1s,5s]`",
                );
            }
        };
        if std::mem::replace(&mut self.has_clock, true) && self.graph.counts_steps != counts_steps {
            return refuse(
                "one bound of this formula counts steps, and another time",
                "give every bound a unit, or none",
            );
        }
        self.graph.counts_steps = counts_steps;
        let low = (Time::from(low) * times + over - 1) / over;
        Ok(Interval { low, high: high.map(|it| Time::from(it) * times / over), bound: Some(bound) })
    }

    fn variable(&self, name: &str) -> Option<Slot> {
        self.scope.iter().copied().rfind(|&slot| &*self.graph.variables[slot] == name)
    }

    fn atom(&mut self, atom: &Atom, place: &logic::Span, delay: usize) -> Result<Lit, Error> {
        let op = match atom {
            Atom::Flag(name) if name.as_str().is_some_and(|it| self.variable(&it).is_some()) => {
                return Err(Error::new(place, format!("`{name}` is a variable, not a condition"))
                    .with_help(format!("compare it, as in `{name} == true`; an event that is named like an operator needs quotes, as in `\"next\"({name})`")));
            }
            Atom::Flag(name) => Op::Flag(name.clone()),
            Atom::Event { name, args, fields } => {
                let arity = Some(args.len()).filter(|&it| it > 0);
                let args = args.iter().enumerate().map(|(index, it)| (Source::Argument(index), it));
                let fields = fields.iter().map(|(name, it)| (Source::Field(name.clone()), it));
                let parts =
                    args.chain(fields).map(|(source, it)| Ok((source, self.expected(it, place)?)));
                Op::Match(Pattern {
                    name: Some(name.clone()),
                    arity,
                    parts: parts.collect::<Result<_, _>>()?,
                })
            }
            Atom::Compare(left, relation, right) => {
                let test = Test {
                    relation: *relation,
                    left: self.expr(left, place)?,
                    right: self.expr(right, place)?,
                };
                return Ok(self.comparison(test, delay));
            }
        };
        Ok(self.graph.add(op, delay))
    }

    fn comparison(&mut self, test: Test, delay: usize) -> Lit {
        let field_is = |name: &Value, expected| {
            Op::Match(Pattern {
                name: None,
                arity: None,
                parts: vec![(Source::Field(name.clone()), expected)],
            })
        };
        match (&test.left, test.relation, &test.right) {
            (Expr::Field(name), Relation::Equal, &Expr::Variable(slot))
            | (&Expr::Variable(slot), Relation::Equal, Expr::Field(name)) => {
                self.graph.add(field_is(name, Expected::Variable(slot)), delay)
            }
            _ => {
                let fields = test.fields();
                self.graph.add(Op::Compare(test, fields), delay)
            }
        }
    }

    fn expected(&self, operand: &Operand, place: &logic::Span) -> Result<Expected, Error> {
        match operand {
            Operand::Any => Ok(Expected::Any),
            Operand::Value(value) => Ok(Expected::Value(value.clone())),
            Operand::Name(name) => self.variable(name).map(Expected::Variable).ok_or_else(|| {
                Error::new(place, format!("no quantifier binds `{name}`")).with_help(format!(
                    "start with `forall {name}:`, or write `\"{name}\"` for the text"
                ))
            }),
            Operand::Apply(..) => Err(Error::new(place, "an event's data cannot be arithmetic")
                .with_help("name it, as in `exists y: tick(y) and y == x + 1`")),
        }
    }

    fn expr(&self, operand: &Operand, place: &logic::Span) -> Result<Expr, Error> {
        Ok(match operand {
            Operand::Any => return Err(Error::new(place, "`_` cannot be compared")),
            Operand::Value(value) => Expr::Value(value.clone()),
            Operand::Name(name) => {
                self.variable(name).map_or_else(|| Expr::Field(name.into()), Expr::Variable)
            }
            Operand::Apply(left, operator, right) => {
                Expr::Apply(*operator, [self.expr(left, place)?, self.expr(right, place)?].into())
            }
        })
    }
}
