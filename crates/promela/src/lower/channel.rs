//! Sends, receives and tests of channels.

use everyrun_promela_syntax::ast::ChannelQuery;

use super::{Lower, context};
use crate::code::{Address, Label, Operand, Operator, Register};
use crate::program::{ChannelType, Expr, Pattern, Place, Poll, Scalar};
use crate::protocol::{EventKind, slot, status};

/// Up to this many bytes, moving a channel's whole buffer beats a loop over its messages.
const SHIFT_AT_ONCE: u32 = 128;

/// A channel whose id has been evaluated and checked.
pub struct Open {
    pub id: Operand,
    offset: Operand,
    /// The types that it can have.
    types: Vec<usize>,
}

/// Where the fields of a message are.
#[derive(Clone, Copy)]
pub enum Message {
    Buffered(Address),
    /// In the context, one word each.
    Offered,
}

impl Message {
    fn field(self, ty: &ChannelType, index: usize) -> (Address, Scalar) {
        let (offset, scalar) = ty.fields[index];
        match self {
            Self::Buffered(start) => (start.plus(offset), scalar),
            Self::Offered => (context(slot::MESSAGE + index), scalar),
        }
    }
}

impl<'p> Lower<'p> {
    pub(super) fn open(&mut self, channel: &Place) -> Open {
        let known = self.program.known_channel(channel);
        if let Some(id) = known.id {
            let offset = self.program.globals.channels[id as usize - 1].offset;
            return Open { id: id.into(), offset: offset.into(), types: known.types };
        }
        let id = self.read(channel);
        // An initializer can name a channel that a later one has yet to create.
        if !known.valid || self.env.initializing {
            let count = self.slot(slot::CHANNELS);
            let count = self.code.binary(Operator::Add, count, self.env.new_channels);
            let index = self.code.binary(Operator::Subtract, id, 1);
            let exists = self.code.binary(Operator::Below, index, count);
            let error = self.error(EventKind::NoSuchChannel, id, count);
            self.code.require(exists, error);
        }
        Open { id, offset: self.entry(slot::CHANNEL_OFFSETS, id), types: known.types }
    }

    /// Writes `arm` once for each type that the channel can have.
    fn by_type(&mut self, channel: &Open, mut arm: impl FnMut(&mut Self, &'p ChannelType)) {
        let done = self.code.label();
        let actual = (channel.types.len() > 1).then(|| self.entry(slot::CHANNEL_TYPES, channel.id));
        for (position, &ty) in channel.types.iter().enumerate() {
            let other = self.code.label();
            if let Some(actual) = actual.filter(|_| position + 1 < channel.types.len()) {
                let same = self.code.binary(Operator::Equal, actual, ty);
                self.code.require(same, other);
            }
            arm(self, &self.program.channel_types[ty]);
            self.code.jump(done);
            self.code.place(other);
        }
        self.code.place(done);
    }

    fn length(&mut self, channel: &Open, ty: &ChannelType) -> Operand {
        if ty.is_rendezvous() {
            return 0.into();
        }
        self.load(self.at(channel.offset, 0), ty.length())
    }

    fn set_length(&mut self, channel: &Open, ty: &ChannelType, length: Operand) {
        self.store(self.at(channel.offset, 0), ty.length(), length);
    }

    fn message(&mut self, channel: &Open, ty: &ChannelType, index: impl Into<Operand>) -> Address {
        self.code.index(self.at(channel.offset, ty.length().size()), index, ty.message_size)
    }

    pub(super) fn channel_query(&mut self, query: ChannelQuery, channel: &Place) -> Operand {
        let (channel, result) = (self.open(channel), self.code.variable(0));
        self.by_type(&channel, |lower, ty| {
            let length = lower.length(&channel, ty);
            // A rendezvous channel is empty, and never full.
            let room = ty.capacity.max(1);
            let value = match query {
                ChannelQuery::Len => length,
                ChannelQuery::Empty => lower.code.binary(Operator::Equal, length, 0),
                ChannelQuery::NotEmpty => lower.code.binary(Operator::NotEqual, length, 0),
                ChannelQuery::Full => lower.code.binary(Operator::Equal, length, room),
                ChannelQuery::NotFull => lower.code.binary(Operator::NotEqual, length, room),
            };
            lower.code.set(result, value);
        });
        result.into()
    }

    /// Raises an error unless `fits`. Returns `fits`, so that no code is written for missing fields.
    fn check_fields(&mut self, fits: bool, given: usize, ty: &ChannelType) -> bool {
        if !fits {
            self.fail(EventKind::WrongFieldCount, given, ty.fields.len());
        }
        fits
    }

    /// Goes to `otherwise` unless a buffered send can run. A rendezvous is offered instead, and
    /// the routine returns with `after_offer` among its status bits.
    pub(super) fn require_room(
        &mut self,
        channel: &Open,
        values: &[Expr],
        after_offer: u32,
        otherwise: Label,
    ) {
        self.by_type(channel, |lower, ty| {
            if !ty.is_rendezvous() {
                let length = lower.length(channel, ty);
                let room = lower.code.binary(Operator::Below, length, ty.capacity);
                lower.code.require(room, otherwise);
            } else if lower.program.commands[lower.command].in_d_step {
                lower.fail(EventKind::RendezvousInDStep, 0, 0);
            } else if lower.check_fields(values.len() == ty.fields.len(), values.len(), ty) {
                let values: Vec<_> = values.iter().map(|value| lower.value(value)).collect();
                lower.put(Message::Offered, ty, &values);
                lower.set_slot(slot::OFFER_CHANNEL, channel.id);
                lower.set_slot(slot::OFFER_COMMAND, lower.command);
                lower.set_slot(slot::OFFER_PID, lower.env.pid);
                lower.set_slot(slot::OFFER_FRAME, lower.env.frame);
                lower.set_slot(slot::OFFER_TARGET, lower.program.commands[lower.command].target);
                lower.raise_status(status::OFFER | after_offer);
                lower.code.leave(lower.status);
            }
        });
    }

    fn put(&mut self, message: Message, ty: &ChannelType, values: &[Operand]) {
        for (index, &value) in values.iter().enumerate() {
            let (address, scalar) = message.field(ty, index);
            self.store(address, scalar, value);
        }
    }

    /// The effect of a send on a buffered channel that has room.
    pub(super) fn send(&mut self, channel: &Open, values: &[Expr], sorted: bool) {
        let values: Vec<_> = values.iter().map(|value| self.value(value)).collect();
        self.by_type(channel, |lower, ty| {
            if ty.is_rendezvous()
                || !lower.check_fields(values.len() == ty.fields.len(), values.len(), ty)
            {
                return;
            }
            let length = lower.length(channel, ty);
            let position =
                if sorted { lower.make_room(channel, ty, &values, length) } else { length };
            let message = lower.message(channel, ty, position);
            lower.put(Message::Buffered(message), ty, &values);
            lower.witness_event(channel, ty, Message::Buffered(message), true);
            let longer = lower.code.binary(Operator::Add, length, 1);
            lower.set_length(channel, ty, longer);
        });
    }

    /// Opens a gap before the first message that is greater than `values`, and gives its index.
    fn make_room(
        &mut self,
        channel: &Open,
        ty: &ChannelType,
        values: &[Operand],
        length: Operand,
    ) -> Operand {
        let (position, found) = (self.code.variable(0), self.code.label());
        self.for_each_index(position, length, found, |lower, smaller| {
            let message = Message::Buffered(lower.message(channel, ty, position));
            for (index, &value) in values.iter().enumerate() {
                let (address, scalar) = message.field(ty, index);
                let field = lower.load(address, scalar);
                for (operator, to) in [(Operator::Greater, smaller), (Operator::Less, found)] {
                    let decided = lower.code.binary(operator, value, field);
                    lower.code.jump_if(decided, to);
                }
            }
        });
        self.code.place(found);
        let (gap, again, done) = (self.code.variable(length), self.code.label(), self.code.label());
        self.code.place(again);
        let behind = self.code.binary(Operator::Greater, gap, position);
        self.code.require(behind, done);
        self.code.advance(gap, -1);
        let from = self.message(channel, ty, gap);
        self.code.copy(from.plus(ty.message_size), from, ty.message_size);
        self.code.jump(again);
        self.code.place(done);
        position.into()
    }

    /// Runs `body` while `index < end`, then goes to `after`. The body is given the label that
    /// goes on to the next index.
    pub(super) fn for_each_index(
        &mut self,
        index: Register,
        end: Operand,
        after: Label,
        body: impl FnOnce(&mut Self, Label),
    ) {
        let (again, next) = (self.code.label(), self.code.label());
        self.code.place(again);
        let more = self.code.binary(Operator::Below, index, end);
        self.code.require(more, after);
        body(self, next);
        self.code.place(next);
        self.code.advance(index, 1);
        self.code.jump(again);
    }

    pub(super) fn require_match(
        &mut self,
        message: Message,
        ty: &ChannelType,
        poll: &Poll,
        otherwise: Label,
    ) {
        let given = poll.patterns.len();
        if !self.check_fields(given <= ty.fields.len(), given, ty) {
            return;
        }
        for (index, pattern) in poll.patterns.iter().enumerate() {
            if let Pattern::Match(wanted) = pattern {
                let (address, scalar) = message.field(ty, index);
                let (wanted, field) = (self.value(wanted), self.load(address, scalar));
                let same = self.code.binary(Operator::Equal, wanted, field);
                self.code.require(same, otherwise);
            }
        }
    }

    /// Finds a buffered message that matches and gives its index, or goes to `otherwise`. On a
    /// rendezvous channel only a receive that `removes` its message can wait.
    pub(super) fn require_message(
        &mut self,
        channel: &Open,
        poll: &Poll,
        removes: bool,
        otherwise: Label,
    ) -> Operand {
        let index = poll.random.then(|| self.code.variable(0));
        self.by_type(channel, |lower, ty| {
            if ty.is_rendezvous() {
                let blocked = if removes {
                    otherwise
                } else {
                    lower.error(EventKind::PolledRendezvous, 0, 0)
                };
                return lower.code.jump(blocked);
            }
            let length = lower.length(channel, ty);
            let Some(index) = index else {
                lower.code.require(length, otherwise);
                let first = lower.message(channel, ty, 0);
                return lower.require_match(Message::Buffered(first), ty, poll, otherwise);
            };
            let found = lower.code.label();
            lower.for_each_index(index, length, otherwise, |lower, next| {
                let message = lower.message(channel, ty, index);
                lower.require_match(Message::Buffered(message), ty, poll, next);
                lower.code.jump(found);
            });
            lower.code.place(found);
        });
        index.map_or(0.into(), Operand::from)
    }

    pub(super) fn require_poll(&mut self, poll: &Poll, otherwise: Label) {
        let channel = self.open(&poll.channel);
        self.require_message(&channel, poll, false, otherwise);
    }

    /// Stores the fields one after another, so an index may use an earlier field.
    fn take(&mut self, message: Message, ty: &ChannelType, poll: &Poll, removes: bool) -> bool {
        let (given, fields) = (poll.patterns.len(), ty.fields.len());
        if !self.check_fields(given == fields || (given < fields && !removes), given, ty) {
            return false;
        }
        for (index, pattern) in poll.patterns.iter().enumerate() {
            if let Pattern::Store(place) = pattern {
                let (address, scalar) = message.field(ty, index);
                let value = self.load(address, scalar);
                self.write(place, value);
            }
        }
        true
    }

    /// The effect of a receive of the buffered message at `index`.
    pub(super) fn receive(&mut self, channel: &Open, poll: &Poll, index: Operand, removes: bool) {
        self.by_type(channel, |lower, ty| {
            if ty.is_rendezvous() {
                return;
            }
            let message = lower.message(channel, ty, index);
            if removes {
                lower.witness_event(channel, ty, Message::Buffered(message), false);
            }
            if lower.take(Message::Buffered(message), ty, poll, removes) && removes {
                lower.remove(channel, ty, index);
            }
        });
    }

    /// Closes the gap, and clears the slot that falls free.
    fn remove(&mut self, channel: &Open, ty: &ChannelType, index: Operand) {
        let length = self.length(channel, ty);
        let mut last = self.code.binary(Operator::Subtract, length, 1);
        self.set_length(channel, ty, last);
        let rest = (ty.capacity - 1) * ty.message_size;
        if index == 0.into() && rest <= SHIFT_AT_ONCE {
            let first = self.message(channel, ty, 0);
            self.code.copy(first, first.plus(ty.message_size), rest);
            last = (ty.capacity - 1).into();
        } else {
            let (gap, done) = (self.code.variable(index), self.code.label());
            self.for_each_index(gap, last, done, |lower, _| {
                let to = lower.message(channel, ty, gap);
                lower.code.copy(to, to.plus(ty.message_size), ty.message_size);
            });
            self.code.place(done);
        }
        let free = self.message(channel, ty, last);
        self.code.zero(free, ty.message_size);
    }

    /// Goes to `otherwise` unless `poll` matches the rendezvous on offer.
    pub(super) fn require_offer(&mut self, poll: &Poll, otherwise: Label) -> Open {
        let mut channel = self.open(&poll.channel);
        let offered = self.slot(slot::OFFER_CHANNEL);
        let same = self.code.binary(Operator::Equal, channel.id, offered);
        self.code.require(same, otherwise);
        channel.types.retain(|&ty| self.program.channel_types[ty].is_rendezvous());
        self.by_type(&channel, |lower, ty| {
            lower.require_match(Message::Offered, ty, poll, otherwise)
        });
        channel
    }

    /// The receiver's effect in a rendezvous.
    pub(super) fn take_offer(&mut self, channel: &Open, poll: &Poll) {
        self.by_type(channel, |lower, ty| {
            lower.witness_event(channel, ty, Message::Offered, true);
            lower.witness_event(channel, ty, Message::Offered, false);
            lower.take(Message::Offered, ty, poll, true);
        });
    }
}
