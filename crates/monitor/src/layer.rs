//! Turns `tracing` instrumentation into events.

use std::fmt::Debug;
use std::sync::atomic::Ordering::Relaxed;

use litrs::{CharLit, StringLit};
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::{Metadata, Subscriber};
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::{LookupSpan, Scope};

use crate::{Event, Monitor, Value};

/// A [`tracing_subscriber::Layer`] that makes a step of each event, and of each span's opening and
/// closing.
///
/// | in the program | its name for a formula |
/// | --- | --- |
/// | `info!(event = "paid", "any text")` | `paid` |
/// | `info!("reply sent")` | `"reply sent"` |
/// | `info_span!("request")` | `request.open`, and once it is gone, `request.close` |
///
/// Each has the fields `level` and `target`, then those of its spans, of which `span.id` is one,
/// then its own. A later field hides an earlier one of the same name.
///
/// ```
/// use everyrun_monitor::Monitor;
/// use tracing_subscriber::layer::SubscriberExt;
///
/// let monitor = Monitor::new();
/// let answered = r#"forall r: always (request.close(id: r) -> once "reply sent"(id: r))"#;
/// monitor.install("answered", answered)?;
///
/// let subscriber = tracing_subscriber::registry().with(monitor.layer());
/// tracing::subscriber::with_default(subscriber, || {
///     let _request = tracing::info_span!("request", id = 7).entered();
///     tracing::info!("reply sent");
/// });
/// monitor.finish();
/// # Ok::<(), everyrun_monitor::Diagnostic>(())
/// ```
#[derive(Clone, Debug)]
pub struct Layer {
    monitor: Monitor,
}

impl Monitor {
    /// A layer that feeds this monitor. From now on the monitor logs to standard error, since the
    /// program's log is its input.
    pub fn layer(&self) -> Layer {
        self.shared.reactions.avoids_logger.store(true, Relaxed);
        Layer { monitor: self.clone() }
    }
}

impl Layer {
    fn emit_edge<S: Subscriber + for<'a> LookupSpan<'a>>(
        &self,
        id: &Id,
        edge: &str,
        context: &Context<S>,
    ) {
        if let Some(span) = context.span(id) {
            let name = Some([span.name(), edge].join(".").into());
            self.monitor.emit(Event { name, ..inherit(span.metadata(), Some(span.scope())).0 });
        }
    }
}

// A field's `Debug` and the monitor's reactions may trace. So neither runs while a span's
// extensions are locked.
impl<S: Subscriber + for<'a> LookupSpan<'a>> tracing_subscriber::Layer<S> for Layer {
    fn on_new_span(&self, attributes: &Attributes, id: &Id, context: Context<S>) {
        let mut fields = Fields(Event::default().field("span.id", id.into_u64()));
        attributes.record(&mut fields);
        if let Some(span) = context.span(id) {
            // Another monitor's layer may have stored the same already.
            span.extensions_mut().replace(fields);
        }
        self.emit_edge(id, "open", &context);
    }

    fn on_record(&self, id: &Id, values: &Record, context: Context<S>) {
        let mut fresh = Fields::default();
        values.record(&mut fresh);
        if let Some(span) = context.span(id)
            && let Some(fields) = span.extensions_mut().get_mut::<Fields>()
        {
            fields.overlay(&fresh);
        }
    }

    fn on_event(&self, event: &tracing::Event, context: Context<S>) {
        let mut own = Fields::default();
        event.record(&mut own);
        let mut fields = inherit(event.metadata(), context.event_scope(event));
        fields.overlay(&own);
        let name = ["event", "message"].into_iter().find_map(|it| own.0.get(&it.into())).cloned();
        let name = name.unwrap_or_else(|| event.metadata().name().into());
        self.monitor.emit(Event { name: Some(name), ..fields.0 });
    }

    fn on_close(&self, id: Id, context: Context<S>) {
        self.emit_edge(&id, "close", &context);
    }
}

fn inherit<S: for<'a> LookupSpan<'a>>(metadata: &Metadata, spans: Option<Scope<S>>) -> Fields {
    let (level, target) = (metadata.level().as_str(), metadata.target());
    let mut fields = Fields(Event::default().field("level", level).field("target", target));
    for span in spans.into_iter().flat_map(Scope::from_root) {
        span.extensions().get().into_iter().for_each(|it| fields.overlay(it));
    }
    fields
}

/// An event that has only fields.
#[derive(Default)]
struct Fields(Event);

impl Fields {
    fn overlay(&mut self, other: &Self) {
        other.0.fields.iter().for_each(|(name, value)| self.0.set(name.clone(), value.clone()));
    }
}

macro_rules! record_as_they_are {
    ($($method:ident: $kind:ty),*) => {$(
        fn $method(&mut self, field: &Field, value: $kind) {
            self.0.set(field.name().into(), value.into());
        }
    )*};
}

impl Visit for Fields {
    record_as_they_are!(
        record_bool: bool, record_i64: i64, record_u64: u64, record_i128: i128, record_u128: u128,
        record_f64: f64, record_str: &str
    );

    /// `%x` and `?x` both come here. Text that spells a number is that number already, so what is
    /// left to undo is how `Debug` quotes a string or a character.
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        let text = format!("{value:?}");
        let unquoted = if field.name() == "message" { None } else { unquote(&text) };
        self.0.set(field.name().into(), unquoted.unwrap_or_else(|| text.into()));
    }
}

fn unquote(text: &str) -> Option<Value> {
    match (text.chars().next()?, text.chars().next_back()?) {
        ('"', '"') => Some(StringLit::parse(text).ok()?.value().into()),
        ('\'', '\'') => Some(CharLit::parse(text).ok()?.value().into()),
        _ => None,
    }
}
