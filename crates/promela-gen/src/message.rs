//! Sends, receives and polls.

use crate::feature::Feature;
use crate::generator::{Generator, options};
use crate::scope::{Context, Role, Shape, Type};

impl Generator {
    fn channel_where(&mut self, wanted: impl Fn(&Shape) -> bool) -> Option<(String, Shape)> {
        let shapes = self.shapes.clone();
        match self.place(|_, ty| matches!(ty, Type::Channel(shape) if wanted(&shapes[shape])))? {
            (name, Type::Channel(shape)) => Some((name, shapes[shape].clone())),
            _ => None,
        }
    }

    pub(crate) fn buffered_channel(&mut self) -> Option<(String, Shape)> {
        self.channel_where(|shape| shape.capacity > 0)
    }

    /// A channel for a send or a receive. A rendezvous cannot be part of a `d_step`.
    fn usable_channel(&mut self, context: Context) -> Option<(String, Shape)> {
        let needs_buffer = context.in_d_step || context.in_inline || context.must_not_block;
        self.channel_where(|shape| shape.capacity > 0 || !needs_buffer)
    }

    pub(crate) fn send(&mut self, context: Context) -> Option<String> {
        let (channel, shape) = self.usable_channel(context)?;
        let values: Option<Vec<_>> =
            shape.fields.iter().map(|&ty| self.value(ty, context)).collect();
        let is_sorted = shape.capacity > 0 && self.uses(Feature::SortedSend, 70);
        let operator = if is_sorted { "!!" } else { "!" };
        let send = format!("{channel}{operator}{}", self.arguments(&values?));
        Some(skipped_if(context.must_not_block, "full", &channel, send))
    }

    pub(crate) fn receive(&mut self, context: Context) -> Option<String> {
        let (channel, shape) = self.usable_channel(context)?;
        let matching = if context.must_not_block { 0 } else { 30 };
        let pattern = self.pattern(&shape, matching)?;
        if !can_be_undone(&channel, &pattern) {
            return None;
        }
        let pattern = self.arguments(&pattern);
        let is_buffered = shape.capacity > 0;
        let operator = if is_buffered { self.receive_operator() } else { "?" };
        let receive = if is_buffered && self.uses(Feature::CopyingReceive, 40) {
            format!("{channel}{operator}<{pattern}>")
        } else {
            format!("{channel}{operator}{pattern}")
        };
        Some(skipped_if(context.must_not_block, "empty", &channel, receive))
    }

    /// A test of a channel's contents that can be part of a larger expression.
    pub(crate) fn poll(&mut self) -> Option<String> {
        let (channel, shape) = self.buffered_channel()?;
        let pattern = self.pattern(&shape, 60)?;
        Some(format!("{channel}{}[{}]", self.receive_operator(), self.arguments(&pattern)))
    }

    /// A test of a channel's length. SPIN does not let these be negated.
    pub(crate) fn probe(&mut self) -> Option<String> {
        let (channel, _) = self.buffered_channel()?;
        Some(format!("{}({channel})", self.one_of(["empty", "nempty", "full", "nfull", "nfull"])))
    }

    fn receive_operator(&mut self) -> &'static str {
        if self.uses(Feature::RandomReceive, 70) { "??" } else { "?" }
    }

    /// The arguments of a receive, of which about `matching` percent must equal their field.
    fn pattern(&mut self, shape: &Shape, matching: u8) -> Option<Vec<String>> {
        let argument = |&field| {
            // SPIN stores a bit as a byte when it is the whole message.
            let is_lone_bit = matches!(shape.fields[..], [Type::Bit | Type::Bool]);
            let expected = self.chance(matching).then(|| self.expected(field)).flatten();
            expected.or_else(|| self.destination(if is_lone_bit { Type::Byte } else { field }))
        };
        shape.fields.iter().map(argument).collect()
    }

    fn expected(&mut self, field: Type) -> Option<String> {
        if !field.is_number() {
            self.pick(field.symbols()).map(str::to_owned)
        } else if self.uses(Feature::Eval, 70) {
            Some(format!("eval({})", self.small_value()))
        } else {
            Some(self.between(0, 1).to_string())
        }
    }

    /// A place that can hold every value of `field`: see [`can_be_undone`].
    fn destination(&mut self, field: Type) -> Option<String> {
        let place = self.place(|role, ty| role == Role::Free && ty.holds(field));
        match place {
            // `_` stands for one field of a record, not for all of them.
            _ if matches!(field, Type::Record(_)) => place.map(|(text, _)| text),
            Some((text, _)) if self.chance(85) => Some(text),
            _ => Some("_".to_owned()),
        }
    }

    /// Writes `a, b, c` or the equivalent `a(b, c)`.
    fn arguments(&mut self, arguments: &[String]) -> String {
        match arguments {
            [first, rest @ ..] if !rest.is_empty() && self.chance(25) => {
                format!("{first}({})", rest.join(", "))
            }
            _ => arguments.join(", "),
        }
    }
}

/// If `needed`, wraps `operation` so that it is skipped when `channel` is `full` or `empty`.
fn skipped_if(needed: bool, probe: &str, channel: &str, operation: String) -> String {
    if needed { options("if", &[operation, format!("{probe}({channel})")]) } else { operation }
}

/// Whether SPIN can take a receive back. When it backtracks, it rebuilds the message by evaluating
/// the channel and the arguments again. If the receive changed what they refer to, or narrowed a
/// value, the channel is left corrupt and the counts depend on the order of the search.
fn can_be_undone(channel: &str, arguments: &[String]) -> bool {
    let statement = format!("{channel} {}", arguments.join(" "));
    let is_variable =
        |word: &str| word.ends_with(char::is_numeric) && word.starts_with(char::is_alphabetic);
    let mut written = arguments.iter().filter_map(|text| text.split(['[', '.']).next());
    !statement.contains("len(")
        && written.all(|root| !is_variable(root) || statement.matches(root).count() == 1)
}
