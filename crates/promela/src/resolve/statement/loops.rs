//! `for` and `select`, which stand for loops and selections of basic statements.

use everyrun_promela_syntax::Span;
use everyrun_promela_syntax::ast::{self, BinaryOp, ChannelQuery, Statement};

use super::{Builder, Sequence};
use crate::program::{Action, Expr, Pattern, Place, Poll, Scalar};
use crate::resolve::Resolved;
use crate::resolve::graph::NodeId;
use crate::resolve::names::Symbol;

/// The name of the counter of a `for` over a channel. No user can write it.
const POSITION: &str = "(position)";

/// A loop's variable.
struct Counter {
    place: Place,
    name: String,
    span: Span,
}

/// A value, and how to show it.
struct Bound(Expr, String);

impl Bound {
    fn constant(value: i32) -> Self {
        Self(Expr::Constant(value), value.to_string())
    }
}

/// Appends one round of a loop.
type Body<'a, B> = &'a dyn Fn(&mut B, &mut Sequence);
type Range<'a> = (&'a ast::Expr, &'a ast::Expr);

impl Builder<'_, '_> {
    fn counter(&mut self, variable: &ast::Reference) -> Resolved<Counter> {
        let name = self.resolver.sources.text(variable.span);
        Ok(Counter { place: self.resolver.place(variable)?, name, span: variable.span })
    }

    fn bound(&mut self, source: &ast::Expr) -> Resolved<Bound> {
        Ok(Bound(self.resolver.expr(source)?, self.resolver.sources.text(source.span)))
    }

    fn push(&mut self, sequence: &mut Sequence, action: Action, span: Span, text: String) {
        let node = self.synthetic(action, span, text);
        self.append(sequence, node);
    }

    fn set(&mut self, sequence: &mut Sequence, counter: &Counter, Bound(value, text): Bound) {
        let action = Action::Assign(vec![(Some(counter.place.clone()), value)]);
        self.push(sequence, action, counter.span, format!("{} = {text}", counter.name));
    }

    /// `counter = low; do :: counter OP high -> body; counter++ :: else -> break od`. Without a
    /// body there is no `else`, so the loop may stop anywhere.
    fn count(
        &mut self,
        counter: &Counter,
        (low, op, Bound(high, high_text)): (Bound, BinaryOp, Bound),
        body: Option<Body<Self>>,
        sequence: &mut Sequence,
    ) -> NodeId {
        self.set(sequence, counter, low);
        let Counter { place, name, span } = counter;
        self.selection(*span, true, sequence, |this| {
            let (mut round, mut exit) = (Sequence::default(), Sequence::default());
            let value = Expr::Load(place.clone());
            let test = Action::Condition(Expr::binary(op, value.clone(), high));
            let sign = if op == BinaryOp::Less { "<" } else { "<=" };
            this.push(&mut round, test, *span, format!("{name} {sign} {high_text}"));
            if let Some(body) = body {
                this.in_scope(|this| body(this, &mut round));
            }
            let successor = Expr::binary(BinaryOp::Add, value, Expr::Constant(1));
            this.set(&mut round, counter, Bound(successor, format!("{name} + 1")));
            if body.is_some() {
                let otherwise = this.otherwise(*span);
                this.append(&mut exit, otherwise);
            }
            let jump = this.break_out(*span);
            this.append(&mut exit, jump);
            if body.is_some() { vec![round, exit] } else { vec![exit, round] }
        })
    }

    pub(super) fn for_range(
        &mut self,
        variable: &ast::Reference,
        (low, high): Range,
        body: &[Statement],
        sequence: &mut Sequence,
    ) -> Resolved<NodeId> {
        let counter = self.counter(variable)?;
        let range = (self.bound(low)?, BinaryOp::LessOrEqual, self.bound(high)?);
        Ok(self.count(&counter, range, Some(&|this, round| this.statements(body, round)), sequence))
    }

    pub(super) fn for_in(
        &mut self,
        variable: &ast::Reference,
        collection: &ast::Reference,
        body: &[Statement],
        sequence: &mut Sequence,
    ) -> Resolved<NodeId> {
        if let Some(length) = self.resolver.part(collection)?.length {
            let counter = self.counter(variable)?;
            let range =
                (Bound::constant(0), BinaryOp::LessOrEqual, Bound::constant(length as i32 - 1));
            return Ok(self.count(
                &counter,
                range,
                Some(&|this, round| this.statements(body, round)),
                sequence,
            ));
        }
        // Each round takes the first message and puts it back at the end.
        let channel = self.resolver.channel(collection)?;
        let fields = self.resolver.places(variable)?;
        let counter = self.position(variable.span)?;
        let [queue, message] = [collection, variable].map(|it| self.resolver.sources.text(it.span));
        let length =
            Bound(Expr::Channel(ChannelQuery::Len, channel.clone()), format!("len({queue})"));
        let round = |this: &mut Self, round: &mut Sequence| {
            let patterns = fields.iter().cloned().map(Pattern::Store).collect();
            let poll = Poll { channel: channel.clone(), patterns, random: false };
            this.push(
                round,
                Action::Receive { poll, keep: false },
                variable.span,
                format!("{queue}?{message}"),
            );
            let values = fields.iter().cloned().map(Expr::Load).collect();
            let send = Action::Send { channel: channel.clone(), values, sorted: false };
            this.push(round, send, variable.span, format!("{queue}!{message}"));
            this.statements(body, round);
        };
        Ok(self.count(
            &counter,
            (Bound::constant(0), BinaryOp::Less, length),
            Some(&round),
            sequence,
        ))
    }

    /// The counter that the loops over channels in this block share.
    fn position(&mut self, span: Span) -> Resolved<Counter> {
        let name = ast::Name { text: POSITION.to_owned(), span };
        let variable = match self.resolver.scopes.last().and_then(|scope| scope.get(POSITION)) {
            Some(&Symbol::Variable(variable)) => variable,
            _ => {
                let declaration = ast::Declaration {
                    hidden: false,
                    ty: ast::Type::Int,
                    name: name.clone(),
                    length: None,
                    initializer: None,
                    span,
                };
                let variable = self.resolver.allocate(&declaration)?;
                self.resolver.bind(&name, Symbol::Variable(variable));
                variable
            }
        };
        let place = Place { variable, offset: 0, indices: Vec::new(), scalar: Scalar::INT };
        Ok(Counter { place, name: name.text, span })
    }

    pub(super) fn select(
        &mut self,
        variable: &ast::Reference,
        (low, high): Range,
        literal: bool,
        span: Span,
        sequence: &mut Sequence,
    ) -> Resolved<NodeId> {
        let counter = self.counter(variable)?;
        Ok(match (self.bound(low)?, self.bound(high)?) {
            (Bound(Expr::Constant(low), _), Bound(Expr::Constant(high), _)) if literal => self
                .selection(span, false, sequence, |this| {
                    let option = |value| {
                        let mut option = Sequence::default();
                        this.set(&mut option, &counter, Bound::constant(value));
                        option
                    };
                    (low..=high).map(option).collect()
                }),
            (low, high) => self.count(&counter, (low, BinaryOp::Less, high), None, sequence),
        })
    }
}
