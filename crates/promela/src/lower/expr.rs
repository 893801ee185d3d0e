//! Expressions and variables.

use everyrun_promela_syntax::ast::{BinaryOp, UnaryOp};

use super::Lower;
use crate::code::{Address, Label, Operand, Operator};
use crate::program::{Expr, Place, Scalar, ScalarKind, layout};
use crate::protocol::{EventKind, slot};

impl Lower<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Operand {
        match expr {
            Expr::Constant(value) => (*value).into(),
            Expr::Load(place) => self.read(place),
            Expr::Unary(op, operand) => {
                let operand = self.value(operand);
                match op {
                    UnaryOp::Not => self.code.binary(Operator::Equal, operand, 0),
                    UnaryOp::Negate => self.code.binary(Operator::Subtract, 0, operand),
                    UnaryOp::Complement => self.code.binary(Operator::Xor, operand, -1),
                }
            }
            Expr::Binary(op, left, right) => match Operator::of(*op) {
                Some(operator) => self.arithmetic(operator, left, right),
                None => self.truth(|lower, no| lower.require(expr, no)),
            },
            Expr::Conditional(parts) => {
                let [condition, then, otherwise] = &**parts;
                self.either(
                    |lower, no| {
                        lower.require(condition, no);
                        lower.value(then)
                    },
                    |lower| lower.value(otherwise),
                )
            }
            Expr::Channel(query, channel) => self.channel_query(*query, channel),
            Expr::Poll(poll) => self.truth(|lower, no| lower.require_poll(poll, no)),
            Expr::Process(query, pid) => self.process_query(*query, pid),
            Expr::At { proctype, pid, label } => self.or_zero(|lower, none| {
                let frame = lower.frame_of(*proctype, pid.as_deref(), none);
                let pc = lower.code.load(lower.at(frame, layout::PC), 2, false);
                let location = lower.program.labels[*label].map_or(-1, |location| location as i32);
                lower.code.binary(Operator::Equal, pc, location)
            }),
            Expr::Remote { proctype, pid, place } => self.or_zero(|lower, none| {
                let frame = lower.frame_of(*proctype, pid.as_deref(), none);
                let address = lower.address_from(frame, place);
                lower.load(address, place.scalar)
            }),
            Expr::Pid => self.env.pid,
            Expr::NewPid => self.slot(slot::PROCESSES),
            Expr::NewChannel(index) => {
                let older = self.slot(slot::CHANNELS);
                self.code.binary(Operator::Add, older, index + 1)
            }
            Expr::ProcessCount => self.process_count(),
            Expr::Last => self.code.load(self.at(0, layout::LAST), 1, false),
            Expr::Timeout if self.env.first_step => self.slot(slot::TIMEOUT),
            Expr::Timeout => 0.into(),
            Expr::NonProgress => self.slot(slot::NON_PROGRESS),
            Expr::Accepting => self.slot(slot::ACCEPTING),
            Expr::Halted => self.slot(slot::HALTED),
            Expr::Watched => match self.program.instruments.watched {
                Some((_, frame)) => self.code.load(self.at(frame, layout::PC), 2, false),
                None => 0.into(),
            },
        }
    }

    fn arithmetic(&mut self, operator: Operator, left: &Expr, right: &Expr) -> Operand {
        let (left, right) = (self.value(left), self.value(right));
        if matches!(operator, Operator::Divide | Operator::Remainder) {
            let error = self.error(EventKind::DivisionByZero, 0, 0);
            self.code.require(right, error);
        }
        self.code.binary(operator, left, right)
    }

    /// Goes to `otherwise` if `condition` is zero.
    pub(super) fn require(&mut self, condition: &Expr, otherwise: Label) {
        let rest = self.code.label();
        self.branch(condition, rest, otherwise);
        self.code.place(rest);
    }

    fn branch(&mut self, condition: &Expr, yes: Label, no: Label) {
        match condition {
            Expr::Unary(UnaryOp::Not, operand) => self.branch(operand, no, yes),
            Expr::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let undecided = self.code.label();
                match op {
                    BinaryOp::And => self.branch(left, undecided, no),
                    _ => self.branch(left, yes, undecided),
                }
                self.code.place(undecided);
                self.branch(right, yes, no);
            }
            _ => {
                let value = self.value(condition);
                self.code.branch(value, yes, no);
            }
        }
    }

    /// The value of `first`, or that of `second` if `first` goes to the label that it is given.
    fn either(
        &mut self,
        first: impl FnOnce(&mut Self, Label) -> Operand,
        second: impl FnOnce(&mut Self) -> Operand,
    ) -> Operand {
        let (result, otherwise, done) =
            (self.code.register(), self.code.label(), self.code.label());
        let value = first(self, otherwise);
        self.code.set(result, value);
        self.code.jump(done);
        self.code.place(otherwise);
        let value = second(self);
        self.code.set(result, value);
        self.code.place(done);
        result.into()
    }

    pub(super) fn or_zero(&mut self, value: impl FnOnce(&mut Self, Label) -> Operand) -> Operand {
        self.either(value, |_| 0.into())
    }

    fn truth(&mut self, require: impl FnOnce(&mut Self, Label)) -> Operand {
        self.or_zero(|lower, no| {
            require(lower, no);
            1.into()
        })
    }

    /// The checked address of `place`, in `frame` if it is a local.
    pub(super) fn address_from(&mut self, frame: Operand, place: &Place) -> Address {
        let variable = &self.program.variables[place.variable];
        let base = if variable.owner.is_some() { frame } else { 0.into() };
        let mut address = self.at(base, variable.field.offset + place.offset);
        for index in &place.indices {
            let value = self.value(&index.value);
            self.check_below(value, index.length, EventKind::IndexOutOfRange);
            address = self.code.index(address, value, index.stride);
        }
        address
    }

    pub(super) fn read(&mut self, place: &Place) -> Operand {
        let address = self.address_from(self.env.frame, place);
        self.load(address, place.scalar)
    }

    pub(super) fn write(&mut self, place: &Place, value: Operand) {
        let address = self.address_from(self.env.frame, place);
        self.store(address, place.scalar, value);
    }

    pub(super) fn load(&mut self, from: Address, scalar: Scalar) -> Operand {
        self.code.load(from, scalar.size(), scalar.kind == ScalarKind::Signed)
    }

    /// Stores what fits: assignments wrap silently.
    pub(super) fn store(&mut self, to: Address, scalar: Scalar, mut value: Operand) {
        if scalar.bits < 8 * scalar.size() {
            value = self.code.binary(Operator::And, value, (1u32 << scalar.bits) - 1);
        }
        self.code.store(to, scalar.size(), value);
    }
}
