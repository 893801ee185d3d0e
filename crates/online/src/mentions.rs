//! Notices what a formula names and the stream never has, which is often a typo.

use everyrun_core::nearest;
use everyrun_core::stream::Value;
use everyrun_logic::{Binary, Error, Formula, Kind, Span, Unary};

use crate::compile::Compiled;
use crate::graph::Op;
use crate::history::History;
use crate::pattern::{Pattern, Source};
use crate::{Atom, Event};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Mention {
    EventOrField(Value),
    Event(Value),
    Field(Value),
    /// An event with these arguments and fields, whatever their values.
    Shape(Pattern),
}

/// Those that have not been seen.
#[derive(Clone, Debug)]
pub struct Mentions(Vec<(Mention, Span)>);

impl Mention {
    #[inline]
    fn is_in(&self, event: &Event) -> bool {
        match self {
            Self::EventOrField(name) => {
                event.name.as_ref() == Some(name) || event.get(name).is_some()
            }
            Self::Event(name) => event.name.as_ref() == Some(name),
            Self::Field(name) => event.field_or_name(name).is_some(),
            Self::Shape(pattern) => {
                pattern.is_about(event) && pattern.parts.iter().all(|it| it.0.of(event).is_some())
            }
        }
    }
}

impl Mentions {
    pub fn new(Compiled { graph, atoms, .. }: &Compiled) -> Self {
        let mut all = indexmap::IndexMap::new();
        for (lit, span) in atoms {
            let mentions = match &graph[*lit].op {
                Op::Flag(name) => vec![Mention::EventOrField(name.clone())],
                Op::Compare(_, fields) => fields.iter().cloned().map(Mention::Field).collect(),
                Op::Match(pattern @ Pattern { name: Some(name), .. }) => {
                    vec![Mention::Event(name.clone()), Mention::Shape(pattern.clone())]
                }
                Op::Match(pattern) => fields(pattern).cloned().map(Mention::Field).collect(),
                _ => Vec::new(),
            };
            mentions.into_iter().for_each(|it| _ = all.entry(it).or_insert(span.clone()));
        }
        Self(all.into_iter().collect())
    }

    #[inline]
    pub fn step(&mut self, events: &[Event]) {
        if !self.0.is_empty() {
            self.0.retain(|it| !events.iter().any(|event| it.0.is_in(event)));
        }
    }

    fn lacks_event(&self, pattern: &Pattern) -> bool {
        self.0
            .iter()
            .any(|it| matches!(&it.0, Mention::Event(name) if pattern.name.as_ref() == Some(name)))
    }

    /// Whether an event did occur, and never in the form that the formula gives it.
    pub fn has_misfit(&self) -> bool {
        self.0
            .iter()
            .any(|it| matches!(&it.0, Mention::Shape(pattern) if !self.lacks_event(pattern)))
    }

    pub fn complaints(&self, history: &History) -> Vec<Error> {
        let complaint = |(mention, span): &(Mention, Span)| {
            let (message, name) = match mention {
                Mention::EventOrField(name) => {
                    (format!("no event or field is named `{name}`"), name)
                }
                Mention::Event(name) => (format!("no event is named `{name}`"), name),
                Mention::Field(name) => (format!("no event has the field `{name}`"), name),
                Mention::Shape(pattern) if self.lacks_event(pattern) => return None,
                Mention::Shape(pattern) => {
                    let arity = pattern.arity.map(|it| {
                        format!("exactly {it} argument{}", if it == 1 { "" } else { "s" })
                    });
                    let wanted: Vec<_> = arity
                        .into_iter()
                        .chain(fields(pattern).map(|it| format!("the field `{it}`")))
                        .collect();
                    let error = Error::new(
                        span,
                        format!("no `{}` has {}", pattern.name.as_ref()?, wanted.join(" and ")),
                    );
                    return Some(error.with_help("write `_` for each argument that does not matter, and `name: x` for a field"));
                }
            };
            let names = history
                .steps()
                .flat_map(|it| &it.events)
                .filter_map(|it| it.name.as_ref()?.as_str())
                .collect::<Vec<_>>();
            let help = nearest(&name.to_string(), names.iter().map(AsRef::as_ref))
                .map(|it| format!("did you mean the event `{it}`?"));
            Some(Error { help, ..Error::new(span, message) })
        };
        self.0.iter().filter_map(complaint).collect()
    }
}

fn fields(pattern: &Pattern) -> impl Iterator<Item = &Value> {
    pattern
        .parts
        .iter()
        .filter_map(|it| if let Source::Field(name) = &it.0 { Some(name) } else { None })
}

/// Whether the formula, or if it is not `wanted` its negation, is only ever hurt by an atom that holds.
pub fn only_forbids(formula: &Formula<Atom>, wanted: bool) -> bool {
    match &formula.kind {
        Kind::Atom(_) => !wanted,
        Kind::Unary(Unary::Not, only) => only_forbids(only, !wanted),
        Kind::Binary(Binary::Implies, left, right) => {
            only_forbids(left, !wanted) && only_forbids(right, wanted)
        }
        Kind::Binary(Binary::Iff, ..) => false,
        _ => formula.operands().all(|it| only_forbids(it, wanted)),
    }
}
