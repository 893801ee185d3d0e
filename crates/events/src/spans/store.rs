//! Spans in a form that no longer depends on their format.

use std::borrow::Cow;
use std::ops::Range;

use everyrun_core::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use super::SpanOptions;
use super::json::{Attribute, File, Raw, find};
use crate::{Column, Position};

/// The number of a text in [`Store::texts`]. Equal texts have equal numbers.
pub type Text = u32;
/// The empty text.
pub const EMPTY: Text = 0;
/// Decodes the value of an attribute.
pub type Decode = for<'a> fn(Raw<'a>) -> Cow<'a, str>;

/// Fields that every span offers, unless an attribute has the name.
const BUILT_IN: [&str; 5] = ["name", "kind", "status", "trace_id", "span_id"];
/// What tells instances apart when they have no id. Any difference does: pods share hosts.
const HOST_KEYS: [&str; 7] =
    ["k8s.pod.name", "k8s.pod.ip", "host.name", "host.id", "host.ip", "hostname", "ip"];

/// An id, the same however it was spelt.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Id {
    Number(u64, u64),
    Other(Text),
}

/// What a span is referred to by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    /// An index into [`Store::trace_names`].
    pub trace: u32,
    pub id: Id,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Unspecified,
    Internal,
    Server,
    Client,
    Producer,
    Consumer,
}

impl Kind {
    const NAMES: [(Self, &str, &str); 6] = [
        (Self::Unspecified, "0", "unspecified"),
        (Self::Internal, "1", "internal"),
        (Self::Server, "2", "server"),
        (Self::Client, "3", "client"),
        (Self::Producer, "4", "producer"),
        (Self::Consumer, "5", "consumer"),
    ];

    pub fn parse(value: Option<Raw>) -> Self {
        let text = Raw::or_empty(value);
        let text = text.trim_start_matches("SPAN_KIND_");
        let known = Self::NAMES.iter().find(|it| text == it.1 || text.eq_ignore_ascii_case(it.2));
        known.map_or(Self::Unspecified, |it| it.0)
    }
}

/// The status that a code stands for.
pub fn status(code: Option<Raw>) -> &'static str {
    match Raw::or_empty(code).trim_start_matches("STATUS_CODE_") {
        "1" | "OK" | "Ok" | "ok" => "ok",
        "2" | "ERROR" | "Error" | "error" => "error",
        _ => "unset",
    }
}

/// The status of a span whose format keeps it in tags.
pub fn tagged_status(tags: &[Attribute]) -> &'static str {
    match find(tags, "error") {
        Some(error) if error.text() != "false" => "error",
        _ => status(find(tags, "otel.status_code")),
    }
}

pub struct Span {
    pub key: Key,
    pub parent: Option<Key>,
    /// A range of [`Store::links`].
    pub links: Range<u32>,
    pub service: Text,
    pub instance: Text,
    pub name: Text,
    pub kind: Kind,
    /// Whether it is the server's half of a call, and has the id of the client's.
    pub is_shared: bool,
    /// In nanoseconds.
    pub start: Option<i128>,
    pub end: Option<i128>,
    /// Its row of [`Store::values`].
    pub row: u32,
    pub position: Position,
}

/// The service instance that reported some spans.
pub struct Resource {
    pub service: Text,
    pub instance: Text,
    /// By field that was asked for.
    values: Vec<Text>,
}

/// A span as its format gave it.
pub struct Draft<'d, 'a> {
    pub trace: Raw<'a>,
    pub id: Raw<'a>,
    pub parent: Option<Key>,
    pub name: Option<Raw<'a>>,
    pub kind: Kind,
    pub status: &'static str,
    pub is_shared: bool,
    pub start: Option<i128>,
    pub end: Option<i128>,
    pub resource: &'d Resource,
    pub attributes: &'d [Attribute<'a>],
    pub decode: Decode,
}

pub struct Store<'o> {
    pub options: SpanOptions<'o>,
    pub spans: Vec<Span>,
    /// A span's links are pushed just before it is added.
    pub links: Vec<Key>,
    /// A row for each span, with a text or [`Column::ABSENT`] for each field that was asked for.
    pub values: Vec<Text>,
    pub texts: Column,
    pub trace_names: Vec<String>,
    numbers: FxHashMap<Box<str>, Text>,
    traces: FxHashMap<Id, u32>,
    keys: FxHashSet<Box<str>>,
}

impl<'o> Store<'o> {
    pub fn new(options: &SpanOptions<'o>) -> Self {
        let mut store = Self {
            options: *options,
            spans: Vec::new(),
            links: Vec::new(),
            values: Vec::new(),
            texts: Column::default(),
            trace_names: Vec::new(),
            numbers: FxHashMap::default(),
            traces: FxHashMap::default(),
            keys: BUILT_IN.into_iter().map(Box::from).collect(),
        };
        store.intern("");
        store
    }

    fn intern(&mut self, text: &str) -> Text {
        self.numbers.get(text).copied().unwrap_or_else(|| {
            let number = self.texts.add(text);
            self.numbers.insert(text.into(), number);
            number
        })
    }

    fn id(&mut self, text: &str) -> Id {
        match hex(text).or_else(|| base64(text)) {
            Some(number) => Id::Number((number >> 64) as u64, number as u64),
            None => Id::Other(self.intern(text)),
        }
    }

    fn key(&mut self, trace: &str, id: &str) -> Key {
        let trace_id = self.id(trace);
        let trace = *self.traces.entry(trace_id).or_insert_with(|| {
            self.trace_names.push(spelling(trace).into());
            self.trace_names.len() as u32 - 1
        });
        Key { trace, id: self.id(id) }
    }

    /// The span that a parent or a link names. An id of nothing but zeros names none.
    pub fn reference(&mut self, trace: Raw, id: Option<Raw>) -> Option<Key> {
        let id = id?.text();
        let is_none = id.is_empty() || hex(&id).or_else(|| base64(&id)) == Some(0);
        (!is_none).then(|| self.key(&trace.text(), &id))
    }

    fn notice(&mut self, attributes: &[Attribute]) {
        for attribute in attributes {
            if !self.keys.contains(&*attribute.key) {
                self.keys.insert((*attribute.key).into());
            }
        }
    }

    pub fn field_names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.keys.iter().map(|it| it.to_string()).collect();
        names.sort_unstable();
        names
    }

    /// The `address` tells instances apart where the attributes give no id.
    pub fn resource(
        &mut self,
        service: &str,
        address: &str,
        attributes: &[Attribute],
        decode: Decode,
    ) -> Resource {
        self.notice(attributes);
        let get = |key: &str| find(attributes, key).map(decode);
        let instance =
            get("service.instance.id").filter(|it| !it.is_empty()).unwrap_or_else(|| {
                let parts = HOST_KEYS.iter().filter_map(|key| get(key));
                parts.fold(address.to_owned(), |all, part| all + "\n" + &part).into()
            });
        let service = if service.is_empty() { "unknown_service" } else { service };
        let values = self.options.fields.iter().map(|field| {
            let value = get(field).or_else(|| (field == "service.name").then(|| service.into()));
            value.map_or(Column::ABSENT, |it| self.intern(&it))
        });
        let values = values.collect();
        Resource { service: self.intern(service), instance: self.intern(&instance), values }
    }

    pub fn add(&mut self, file: &mut File, draft: Draft) -> Result<(), Diagnostic> {
        let Draft { parent, kind, is_shared, start, resource, attributes, .. } = draft;
        let (trace, id, name) = (draft.trace.text(), draft.id.text(), Raw::or_empty(draft.name));
        if [&trace, &id].iter().any(|it| matches!(&***it, "" | "null")) {
            return Err(file
                .error(draft.id, "this span lacks its id or its trace's")
                .with_help("nothing can place such a span; give it both ids, or remove it"));
        }
        let key = self.key(&trace, &id);
        self.notice(attributes);
        for (field, &inherited) in self.options.fields.iter().zip(&resource.values) {
            let text = match (find(attributes, field), field.as_str()) {
                (Some(value), _) => Some((draft.decode)(value)),
                _ if inherited != Column::ABSENT => None,
                (_, "name") => Some(name.clone()),
                (_, "kind") => Some(Kind::NAMES[kind as usize].2.into()),
                (_, "status") => Some(draft.status.into()),
                (_, "trace_id") => Some(self.trace_names[key.trace as usize].clone().into()),
                (_, "span_id") => Some(spelling(&id)),
                _ => None,
            };
            let value = text.map_or(inherited, |it| self.intern(&it));
            self.values.push(value);
        }
        let span = Span {
            key,
            parent,
            links: self.spans.last().map_or(0, |it| it.links.end)..self.links.len() as u32,
            service: resource.service,
            instance: resource.instance,
            name: self.intern(&name),
            kind,
            is_shared,
            start,
            end: draft.end.max(draft.end.and(start)),
            row: self.spans.len() as u32,
            position: file.position(draft.id),
        };
        self.spans.push(span);
        Ok(())
    }

    /// A span's name and id, for a message.
    pub fn describe(&self, span: &Span) -> String {
        let id = match span.key.id {
            Id::Number(0, low) => format!("{low:016x}"),
            Id::Number(high, low) => format!("{high:016x}{low:016x}"),
            Id::Other(text) => self.texts.text(text).into(),
        };
        format!("`{}` ({id})", self.texts.text(span.name))
    }
}

/// An id as tracing tools show it.
fn spelling(id: &str) -> Cow<'_, str> {
    match base64(id) {
        Some(number) => format!("{number:0width$x}", width = id.len() / 12 * 16).into(),
        None if hex(id).is_some() => id.to_ascii_lowercase().into(),
        None => id.into(),
    }
}

fn hex(text: &str) -> Option<u128> {
    let digits = Some(text).filter(|it| (1..=32).contains(&it.len()))?;
    digits.bytes().try_fold(0, |all, it| Some(all << 4 | u128::from(char::from(it).to_digit(16)?)))
}

/// Eight or sixteen bytes. Their padding tells them from hexadecimal.
fn base64(text: &str) -> Option<u128> {
    let (digits, spare) = match text.len() {
        12 => (text.strip_suffix('=')?, 2),
        24 => (text.strip_suffix("==")?, 4),
        _ => return None,
    };
    digits.bytes().enumerate().try_fold(0, |all, (index, byte)| {
        let digit = match byte {
            b'A'..=b'Z' => byte - b'A',
            b'a'..=b'z' => byte - b'a' + 26,
            b'0'..=b'9' => byte - b'0' + 52,
            b'+' | b'-' => 62,
            b'/' | b'_' => 63,
            _ => return None,
        };
        let spare = if index + 1 == digits.len() { spare } else { 0 };
        Some(all << (6 - spare) | u128::from(digit >> spare))
    })
}
