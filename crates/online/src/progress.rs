//! Rewrites a term for a step, for the passing of time, or for the end of the run.

use crate::Time;
use crate::eval::{Eval, Trouble};
use crate::graph::{Graph, Op};
use crate::term::{Form, TIMELESS, Term, Wait, rewritten};

/// Terms are rewritten by recursion, and at a cost in proportion to their size.
const MOST_DEPTH: u16 = 300;
const MOST_SIZE: u32 = 1_000_000;

/// What becomes of the waits in a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    /// They read the current step.
    Step,
    /// It is now this time, and no step has come.
    Clock(Time),
    /// It is probably this time. That can fail an obligation, but is too little to let one off.
    Guess(Time),
    /// There is no next step.
    End,
    /// Nothing; but variables may have got values.
    Binding,
}

impl Eval<'_> {
    #[inline]
    pub fn now(&self, occasion: Occasion) -> Time {
        if let Occasion::Clock(now) | Occasion::Guess(now) = occasion { now } else { self.time(0) }
    }

    #[inline]
    pub fn progress(&mut self, term: &Term, occasion: Occasion) -> Term {
        let Some(open) = term.open() else { return term.clone() };
        if open.depth > MOST_DEPTH || open.size > MOST_SIZE {
            self.scratch.trouble = Some(Trouble::Overflow);
            return term.clone();
        }
        match &open.form {
            _ if !open.has_tests && occasion == Occasion::Binding => term.clone(),
            Form::Wait(wait) => self.resume(term, wait, occasion),
            Form::Test { negated, test } => self.test(test, None, *negated),
            Form::Junction { all, parts } => {
                let change =
                    |part: &Term| Some(self.progress(part, occasion)).filter(|it| it != part);
                rewritten(parts, change).map_or_else(|| term.clone(), |it| Term::junction(*all, it))
            }
            &Form::Each { all, slot, ref cases, ref other } => {
                let mut next = Vec::with_capacity(cases.len());
                for (value, case) in cases {
                    self.assign(slot, Some(value.clone()));
                    match self.progress(case, occasion) {
                        decisive if decisive.is(!all) => return decisive,
                        case => next.push((value.clone(), case)),
                    }
                }
                self.quantify(all, slot, next, |this| this.progress(other, occasion))
            }
        }
    }

    fn resume(
        &mut self,
        term: &Term,
        &Wait { node, negated, origin, .. }: &Wait,
        occasion: Occasion,
    ) -> Term {
        match (&self.graph.nodes[node].op, occasion) {
            (Op::Next(operand), Occasion::Step) => self.eval(operand.negated_if(negated)),
            (_, Occasion::Step) => self.unfold(node, negated, origin, Some(term)),
            (op, Occasion::End) => {
                (matches!(op, Op::Until { is_weak: true, .. }) != negated).into()
            }
            (Op::Until { span, .. }, Occasion::Clock(now) | Occasion::Guess(now))
                if span.interval.high.is_some_and(|high| now - origin > high) =>
            {
                negated.into()
            }
            _ => term.clone(),
        }
    }
}

impl Term {
    /// The first time after `now` at which the same step might rewrite it differently.
    pub fn alarm(&self, graph: &Graph, now: Time) -> Option<Time> {
        match &self.open()?.form {
            Form::Wait(Wait { origin: TIMELESS, .. }) => None,
            Form::Wait(Wait { node, origin, .. }) => {
                let Op::Until { span, .. } = &graph.nodes[*node].op else { return None };
                let expiry = span.interval.high.map(|high| origin + high + 1 - graph.stride());
                let ripening = Some(origin + span.interval.low).filter(|&it| it > now);
                ripening.into_iter().chain(expiry).min()
            }
            form => form.parts().filter_map(|it| it.alarm(graph, now)).min(),
        }
    }
}
