//! Joins the batches of one execution into a run.

use std::collections::BTreeSet;

use everyrun_core::Diagnostic;

use crate::batch::Batch;
use crate::clock_edges::{self, Edge};
use crate::intern::Texts;
use crate::layout::{LIMIT, Layout, too_large};
use crate::text::{Text, quoted};
use crate::{Column, Cycle, EventId, Options, Order, Position, Run, id_edges};

/// The most events of a cycle that an error names.
const SHOWN: usize = 8;

/// The run has no name yet.
pub(crate) fn assemble(
    texts: &[Text],
    batches: &[Batch],
    options: &Options,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Run, Diagnostic> {
    let layout = Layout::new(texts, batches)?;
    let (ordered, run) = rayon::join(|| order(&layout), || contents(&layout, options));
    let (order, messages) = ordered?;
    let mut run = Run { order, messages, ..run };
    if let Some(first) = run.events.codes.iter().position(|&it| it == Column::ABSENT) {
        let count = run.events.codes.iter().filter(|&&it| it == Column::ABSENT).count();
        let message = format!("events with no text, such as this: {count} of {}", run.order.len());
        let warning = layout.error(message, first as EventId, &[]);
        warnings.push(warning.with_help("say where the text is, as in `--field event=msg`"));
        let empty = run.events.add("");
        run.events.codes.iter_mut().filter(|it| **it == Column::ABSENT).for_each(|it| *it = empty);
    }
    if layout.ticks.is_empty() {
        warnings.extend(doubts(&layout, &run));
    }
    Ok(run)
}

/// Happened-before, and the messages.
fn order(layout: &Layout) -> Result<(Order, Vec<Edge>), Diagnostic> {
    let build = |edges: &[Edge]| {
        if edges.len() > LIMIT {
            return Err(too_large("edges"));
        }
        let lengths = layout.chains.iter().map(|it| it.len() as u32);
        Order::new(lengths, edges).map_err(|it| explain(layout, it))
    };
    let named = id_edges::messages(layout)?;
    if layout.ticks.is_empty() {
        return Ok((build(&named)?, named));
    }
    let stated = clock_edges::stated(layout)?.concat();
    let dense = build(&stated)?;
    drop(stated);
    let mut messages = clock_edges::messages(&dense);
    drop(dense);
    if !named.is_empty() {
        messages.extend(named);
        messages.sort_unstable_by_key(|&(send, receive)| (receive, send));
        messages.dedup();
    }
    Ok((build(&messages)?, messages))
}

fn explain(layout: &Layout, Cycle(cycle): Cycle) -> Diagnostic {
    let shown = &cycle[..cycle.len().min(SHOWN)];
    let mut steps: Vec<_> = shown.iter().map(|&it| layout.describe(it)).collect();
    steps.extend((cycle.len() > SHOWN).then(|| format!("{} more", cycle.len() - SHOWN)));
    steps.push(if cycle.len() == 1 { "itself" } else { "the first" }.into());
    let message = format!("the order has a cycle: {}", steps.join(", which comes before "))
        .replacen(", which comes", " comes", 1);
    layout.error(message, shown[0], &shown[1..]).with_help(if layout.ticks.is_empty() {
        "each process must log its events in order, and no id may serve two messages"
    } else {
        "a clock may count only events that came before its own"
    })
}

/// All of a run but its order.
fn contents(layout: &Layout, options: &Options) -> Run {
    let mut positions = vec![Position::default(); layout.origins.len()];
    for (batch, events) in layout.batches.iter().zip(&layout.events) {
        for (row, &event) in batch.rows.iter().zip(events) {
            positions[event as usize] = batch.position(row);
        }
    }
    let fields = options.fields.iter().enumerate();
    let fields = fields.map(|(at, name)| (name.clone(), column(layout, |it| &it.fields[at])));
    let names: BTreeSet<_> = layout.batches.iter().flat_map(|it| &it.field_names).collect();
    Run {
        processes: layout.processes.list.iter().map(|it| it.to_string()).collect(),
        owners: (0..layout.chains.len()).collect(),
        events: column(layout, |it| &it.events),
        fields: fields.filter(|it| it.1.texts().len() > 0).collect(),
        field_names: names.into_iter().cloned().collect(),
        positions,
        ..Run::default()
    }
}

fn column(layout: &Layout, part: impl Fn(&Batch) -> &Texts) -> Column {
    let (mut whole, mut codes) = (Texts::default(), vec![Column::ABSENT; layout.origins.len()]);
    for (batch, events) in layout.batches.iter().zip(&layout.events) {
        let part = &part(batch).column;
        let renumbered: Vec<_> = part.texts().map(|text| whole.code(text)).collect();
        for (&code, &event) in part.codes.iter().zip(events).filter(|it| *it.0 != Column::ABSENT) {
            codes[event as usize] = renumbered[code as usize];
        }
    }
    whole.column.codes = codes;
    whole.column
}

/// Where a run without clocks may be ordered otherwise than its user thinks.
fn doubts(layout: &Layout, run: &Run) -> impl Iterator<Item = Diagnostic> {
    let unordered = (run.processes.len() > 1 && run.messages.is_empty()).then(|| {
        Diagnostic::new("nothing orders the processes, so every interleaving of them is possible")
            .with_help(
                "log an id at both ends of each message, as in \
                 {\"process\": \"a\", \"event\": \"ask\", \"send\": \"m1\"} and \
                 {\"process\": \"b\", \"event\": \"asked\", \"receive\": \"m1\"}, \
                 or a vector clock, as in \"clock\": {\"a\": 2, \"b\": 1}; \
                 if the log has them under other names, use `--field send=NAME` and its like",
            )
    });
    let source = |event: usize| run.positions[event].source;
    let mut chains = layout.chains.iter().zip(&run.processes);
    let divided = chains.find(|it| source(it.0.start) != source(it.0.end - 1)).map(|(chain, name)| {
        let message = format!(
            "{} is in several files and has no clock, so its events follow the order of the files",
            quoted(name)
        );
        let second = chain.clone().find(|&it| source(it) != source(chain.start));
        layout
            .error(message, second.unwrap_or(chain.start) as EventId, &[])
            .with_help("name the oldest file first; if the files are different runs, use --each")
    });
    unordered.into_iter().chain(divided)
}
