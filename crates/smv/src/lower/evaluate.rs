//! Expressions as gates.

use everyrun_circuit::Lit;
use everyrun_logic::Error;

use super::{Context, Effects, Lowering, Time};
use crate::syntax::{Expr, Kind, Operator};
use crate::value::Value;
use crate::{Result, operators};

impl Lowering {
    pub(super) fn evaluate(&mut self, expr: &Expr, context: Context) -> Result<Value> {
        if expr.is_temporal {
            return Err(Error::new(&expr.span, "a temporal operator cannot be used here")
                .with_help("use it in a SPEC or an LTLSPEC, under boolean operators only"));
        }
        self.deeper(&expr.span, |this| match expr.kind {
            _ if expr.is_path() => this.look_up(expr, context),
            Kind::Case => this.case(expr, context),
            Kind::Next => this.next(expr, context),
            Kind::Infix(operator @ (Operator::And | Operator::Or | Operator::Implies)) => {
                this.connective(operator, expr, context)
            }
            _ => {
                let operands = expr.operands.iter().map(|it| this.evaluate(it, context));
                let operands = operands.collect::<Result<_>>()?;
                this.apply(expr, operands)
            }
        })
    }

    /// A boolean, with its effects apart from those of the expression in hand.
    pub(super) fn condition(&mut self, expr: &Expr, context: Context) -> Result<(Lit, Effects)> {
        self.isolated(|this| {
            this.evaluate(expr, context)?.boolean().map_err(|it| it.at(&expr.span))
        })
    }

    /// The value of `expr`, given those of its `operands`.
    fn apply(&mut self, expr: &Expr, operands: Vec<Value>) -> Result<Value> {
        let aig = &mut self.aig;
        let value = match (&expr.kind, &operands[..]) {
            (Kind::Boolean(value), _) => Ok(Value::Boolean((*value).into())),
            (Kind::Integer(value), _) => Ok((*value).into()),
            (Kind::Word(bits, sign), _) => {
                Ok(Value::Word(bits.iter().map(|&it| it.into()).collect(), *sign))
            }
            (Kind::Not, [only]) => operators::not(only),
            (Kind::Negate, [only]) => operators::negate(aig, only),
            (Kind::Bits, [word, high, low]) => operators::bits(word, high, low),
            (Kind::Call(function), _) => operators::call(aig, *function, &operands),
            (Kind::Set | Kind::Infix(Operator::Union), _) => {
                Ok(Value::Set(operands.into_iter().flat_map(Value::members).collect()))
            }
            (Kind::Infix(operator), _) => return self.fold(*operator, expr, operands),
            _ => {
                return Err(Error::new(&expr.span, "an array cannot be written here")
                    .with_help("name it with DEFINE, and use its elements"));
            }
        };
        self.counted(value.map_err(|it| it.at(&expr.span))?, expr)
    }

    /// A set can double with each definition, and take no gate to do so.
    fn counted(&mut self, value: Value, expr: &Expr) -> Result<Value> {
        if let Value::Set(members) = &value {
            self.spend(16 * members.len(), &expr.span)?;
        }
        Ok(value)
    }

    fn fold(&mut self, operator: Operator, expr: &Expr, operands: Vec<Value>) -> Result<Value> {
        let mut operands = operands.into_iter().zip(&expr.operands);
        let (first, _) = operands.next().expect("an infix operator has operands");
        operands.try_fold(first, |left, (right, last)| {
            let span = expr.span.start..last.span.end;
            self.spend(1, &span)?;
            let (value, hazard) = operators::infix(&mut self.aig, operator, left, right)
                .map_err(|it| it.at(&span))?;
            if let Some((condition, message)) = hazard {
                self.raise(condition, &span, |_| message.into());
            }
            Ok(value)
        })
    }

    /// As in Kleene's strong logic, an operand that settles the result hides the faults of the others. So
    /// `i < 4 & a[i]` is safe, whichever comes first.
    fn connective(&mut self, operator: Operator, expr: &Expr, context: Context) -> Result<Value> {
        let parts = expr.operands.iter().map(|it| self.isolated(|this| this.evaluate(it, context)));
        let (values, effects): (Vec<_>, Vec<_>) = parts.collect::<Result<_>>()?;
        if matches!(values[0], Value::Word(..)) {
            self.absorb(&effects.iter().map(|&it| (Lit::TRUE, it)).collect::<Vec<_>>());
            return self.fold(operator, expr, values);
        }
        let (mut settling, mut soundly) = (Vec::new(), Vec::new());
        for (index, value) in values.iter().enumerate() {
            let lit = value.boolean().map_err(|it| it.at(&expr.operands[index].span))?;
            let settles =
                lit ^ (operator == Operator::And || operator == Operator::Implies && index == 0);
            settling.push(settles);
            soundly.push(self.aig.and(settles, !effects[index].fault.lit));
        }
        let is_open = !self.aig.any(soundly);
        self.absorb(&effects.iter().map(|&it| (is_open, it)).collect::<Vec<_>>());
        Ok(Value::Boolean(self.aig.any(settling) ^ (operator == Operator::And)))
    }

    fn case(&mut self, expr: &Expr, context: Context) -> Result<Value> {
        let (mut choices, mut effects) = (Vec::new(), Vec::new());
        let (mut is_reached, branches) = (Lit::TRUE, expr.operands.as_chunks().0);
        for (index, [condition, value]) in branches.iter().enumerate() {
            let (holds, of_condition) = self.condition(condition, context)?;
            let (value, of_value) = self.isolated(|this| this.evaluate(value, context))?;
            let is_taken = self.aig.and(is_reached, holds);
            effects.extend([(is_reached, of_condition), (is_taken, of_value)]);
            // The last value also stands in where there is none.
            choices.push((if index + 1 == branches.len() { is_reached } else { is_taken }, value));
            is_reached = self.aig.and(is_reached, !holds);
        }
        self.absorb(&effects);
        self.raise(is_reached, &expr.span, |this| match this.scopes[context.scope].path.as_str() {
            "" => "no condition of this `case` holds".into(),
            path => format!("no condition of this `case` holds in `{path}`"),
        });
        let value = Value::select(&mut self.aig, choices).map_err(|it| it.at(&expr.span))?;
        self.counted(value, expr)
    }

    fn next(&mut self, expr: &Expr, context: Context) -> Result<Value> {
        if context.time == Time::Next {
            return Err(Error::new(&expr.span, "this `next` is inside another")
                .with_help("keep the value in a variable of its own"));
        }
        self.effects.reads_next = true;
        self.evaluate(&expr.operands[0], Context { time: Time::Next, ..context })
    }
}
