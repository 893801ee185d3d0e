//! Spans from OpenTelemetry, Jaeger and Zipkin, each read as a start and an end.

mod assemble;
mod chains;
mod detect;
mod family;
mod graph;
mod jaeger;
mod json;
mod otlp;
mod store;
mod untangle;
mod zipkin;

use everyrun_core::Diagnostic;

use crate::{Run, Source, SpanOrder};
use json::File;
use store::{Span, Store};

/// A way to write spans as JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpanFormat {
    /// OpenTelemetry's OTLP.
    Otlp,
    /// What Jaeger's query service gives.
    Jaeger,
    /// Zipkin's version 2.
    Zipkin,
}

/// How to read spans.
#[derive(Clone, Copy, Debug, Default)]
pub struct SpanOptions<'a> {
    /// What orders them.
    pub order: SpanOrder,
    /// Whether each trace is a run of its own.
    pub each: bool,
    /// The attributes to put in [`Run::fields`].
    pub fields: &'a [String],
    /// The format of every source. Without it, each source's contents decide.
    pub format: Option<SpanFormat>,
}

/// Whether a file starts as an export of spans does.
pub fn is_spans(source: &Source) -> bool {
    detect::format(&source.bytes[..source.bytes.len().min(1 << 18)]).is_some()
}

/// The runs that the spans of all sources make, and warnings. Only the first run lists every name
/// in [`Run::field_names`], since there may be as many runs as traces.
pub fn read(
    sources: &[Source],
    options: &SpanOptions,
) -> Result<(Vec<Run>, Vec<Diagnostic>), Diagnostic> {
    let mut store = Store::new(options);
    let mut warnings = Vec::new();
    for (index, source) in (0..).zip(sources) {
        let bytes = json::without_bom(source.bytes);
        // Checking is far quicker than converting.
        let text =
            str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
        let mut file = File::new(index, source.name, &text);
        let is_list = text.trim_start().starts_with('[');
        let likeliest = if is_list { SpanFormat::Zipkin } else { SpanFormat::Otlp };
        match options.format.or_else(|| detect::format(bytes)).unwrap_or(likeliest) {
            SpanFormat::Otlp => otlp::read(&mut file, &mut store)?,
            SpanFormat::Jaeger => jaeger::read(&mut file, &mut store)?,
            SpanFormat::Zipkin => zipkin::read(&mut file, &mut store)?,
        }
        warnings.extend(file.warnings());
    }
    let name = sources.iter().map(|it| it.name).collect::<Vec<_>>().join(", ");
    let spans = std::mem::take(&mut store.spans);
    if spans.is_empty() {
        return Err(Diagnostic::new(format!("there are no spans in {name}"))
            .with_help("spans are read from OTLP JSON, Jaeger JSON and Zipkin v2 JSON"));
    }
    let groups = if options.each { by_trace(spans, &store) } else { vec![(name, spans)] };
    let mut quirks = Quirks::default();
    let mut runs = Vec::with_capacity(groups.len());
    for (name, spans) in groups {
        let family = family::resolve(spans, &mut store, &mut quirks, sources)?;
        let layout = chains::lay_out(&family, options.order, &mut quirks);
        runs.push(assemble::run(name, &family.spans, &layout, &store)?);
    }
    runs[0].field_names = store.field_names();
    warnings.extend(quirks.warnings(options.order));
    Ok((runs, warnings))
}

fn by_trace(spans: Vec<Span>, store: &Store) -> Vec<(String, Vec<Span>)> {
    let mut groups = Vec::new();
    let mut places = vec![None; store.trace_names.len()];
    for span in spans {
        let trace = span.key.trace as usize;
        let place = *places[trace].get_or_insert_with(|| {
            groups.push((store.trace_names[trace].clone(), Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(span);
    }
    groups
}

/// How often each flaw of the input was worked around.
#[derive(Default)]
struct Quirks {
    orphans: usize,
    dropped: usize,
    namesakes: usize,
    untimed: usize,
    unfinished: usize,
    circular_links: usize,
    split: usize,
    reordered: usize,
}

impl Quirks {
    fn warnings(&self, order: SpanOrder) -> impl Iterator<Item = Diagnostic> {
        let unfinished = match order {
            SpanOrder::Causal => {
                "with no end, left open until the instance's part of the trace ends"
            }
            SpanOrder::Service => "with no end, taken to last no time",
        };
        [
            (self.orphans, "span", "with a parent that is missing from the input"),
            (self.dropped, "span", "left out for repeating the id of a different span"),
            (self.namesakes, "span", "kept despite repeating the id of a different span"),
            (self.untimed, "span", "with no start time"),
            (self.unfinished, "span", unfinished),
            (self.circular_links, "link", "ignored for being part of a cycle"),
            (
                self.split,
                "service instance",
                "taken to be several, as one clock cannot fit a trace",
            ),
            (self.reordered, "group", "of events reordered, as timestamps contradict causality"),
        ]
        .into_iter()
        .filter(|&(count, ..)| count > 0)
        .map(|(count, noun, rest)| {
            let plural = if count == 1 { "" } else { "s" };
            Diagnostic::new(format!("{count} {noun}{plural} {rest}"))
        })
    }
}
