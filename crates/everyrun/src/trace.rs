//! `everyrun trace`.

use std::collections::HashSet;
use std::path::PathBuf;

use clap::ValueEnum;
use everyrun_core::{Budget, Cause, Diagnostic, Outcome, Property, Recorded, Verdict};
use everyrun_events::{self as events, EventId, Run, Source, SpanOrder};
use everyrun_report as report;
use everyrun_trace::{Query, Settings};

use crate::args::{Selection, role_and_path};
use crate::watch::Watch;
use crate::{Exit, Result, input, locks, output, witnesses};

#[derive(clap::Args)]
pub struct Args {
    /// The logs of one run, or its spans, or a lock trace; each may be compressed
    #[arg(value_name = "LOG", required = true)]
    paths: Vec<PathBuf>,
    /// What they are [default: by their contents, or locks for the extension .std]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    selection: Selection,
    /// ShiViz's expression for one event, with the groups host, clock and event
    #[arg(long, value_name = "R", allow_hyphen_values = true)]
    regex: Option<String>,
    /// ShiViz's expression for what separates executions
    #[arg(long, value_name = "R", allow_hyphen_values = true)]
    delimiter: Option<String>,
    /// Read only this execution, counted from 1
    #[arg(long, value_name = "N")]
    execution: Option<usize>,
    /// Take each file, or each trace id, as a run of its own
    #[arg(long)]
    each: bool,
    /// Where JSON keeps process, event, time, clock, send or receive
    #[arg(long = "field", value_name = "ROLE=PATH", value_parser = role_and_path)]
    fields: Vec<(String, String)>,
    /// What orders spans
    #[arg(long, default_value = "causal")]
    order: Order,
    /// Count the consistent cuts exactly
    #[arg(long)]
    count: bool,
    /// Search the whole lattice of cuts; verdicts do not change
    #[arg(long)]
    no_reduce: bool,
    /// Save the first counterexample as JSON
    #[arg(long, value_name = "FILE")]
    witness: Option<PathBuf>,
    /// Write the events that the formulas can see as a ShiViz log
    #[arg(long, value_name = "FILE")]
    slice_out: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    #[value(alias = "govector")]
    Shiviz,
    Jsonl,
    Otlp,
    Jaeger,
    Zipkin,
    #[value(alias = "std")]
    Locks,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Order {
    /// Only what the spans prove
    Causal,
    /// Also each service's timestamps
    Service,
}

pub fn trace(args: &Args, json: bool, watch: &Watch) -> Result<Exit> {
    for output in args.witness.iter().chain(&args.slice_out) {
        args.paths
            .iter()
            .chain(&args.selection.spec)
            .try_for_each(|input| witnesses::check_destination(output, input))?;
    }
    let mut queries: Vec<_> = args
        .selection
        .named_formulas()
        .map(|(name, text)| Query::parse(&name, text))
        .collect::<Result<_, _>>()?;
    for (file, text) in args.selection.read_specs()? {
        queries.extend(Query::parse_spec(&file, &text)?);
    }
    // Reading needs room for the text and for what is made of it.
    let mut room = watch.budget.memory() as usize / 2;
    let read = |path: &PathBuf| input::read(path, room).inspect(|bytes| room -= bytes.len());
    let contents = args.paths.iter().map(read).collect::<Result<Vec<_>, _>>()?;
    let files: Vec<_> = args.paths.iter().map(|path| path.display().to_string()).collect();
    let sources: Vec<_> =
        files.iter().zip(&contents).map(|(name, bytes)| Source { name, bytes }).collect();

    let (outcome, mut unsaved) = if args
        .format
        .map_or(input::extension(&args.paths[0]).is_some_and(|it| it == "std"), |it| {
            it == Format::Locks
        }) {
        (predict(args, &sources, watch)?, None)
    } else {
        let reading = events::read(&sources, &options(args, &queries))?;
        drop(contents);
        watch.catch_interrupts();
        watch.showing_progress(|| check(args, queries, reading, &files, watch))?
    };
    let shown = outcome
        .properties
        .iter()
        .filter(|it| !it.witnesses.is_empty())
        .min_by_key(|it| it.verdict != Verdict::Violated);
    if let Some((path, property)) = args.witness.as_ref().zip(shown) {
        unsaved = unsaved.or(witnesses::write(
            path,
            report::json::recorded_witness(&property.name, &property.witnesses[0]),
        )
        .err());
    }
    let file = if let [only] = &files[..] { only } else { "" };
    output::conclude(&outcome, file, unsaved, &args.selection.allow, json, watch)
}

fn options(args: &Args, queries: &[Query]) -> events::Options {
    let mut fields: Vec<_> = queries.iter().flat_map(Query::fields).collect();
    fields.sort_unstable();
    fields.dedup();
    let format = args.format.and_then(|format| match format {
        Format::Shiviz => Some(events::Format::Shiviz),
        Format::Jsonl => Some(events::Format::Jsonl),
        Format::Otlp => Some(events::Format::Otlp),
        Format::Jaeger => Some(events::Format::Jaeger),
        Format::Zipkin => Some(events::Format::Zipkin),
        Format::Locks => None,
    });
    events::Options {
        format,
        regex: args.regex.clone(),
        delimiter: args.delimiter.clone(),
        execution: args.execution,
        each: args.each,
        paths: args.fields.clone(),
        fields,
        order: if args.order == Order::Service { SpanOrder::Service } else { SpanOrder::Causal },
    }
}

fn predict(args: &Args, sources: &[Source], watch: &Watch) -> Result<Outcome> {
    let ([source], false) = (sources, args.count || args.slice_out.is_some()) else {
        let message = "lock traces are checked one at a time, and only for deadlocks";
        return Err(Diagnostic::new(message)
            .with_help("give one file, without --count or --slice-out")
            .into());
    };
    Ok(locks::check(&args.selection, source.name, source.bytes, locks::DEADLOCK, watch)?)
}

/// Gives the outcome, and why the reduced log could not be written if that is so.
fn check(
    args: &Args,
    mut queries: Vec<Query>,
    reading: events::Reading,
    files: &[String],
    watch: &Watch,
) -> Result<(Outcome, Option<Diagnostic>)> {
    let events::Reading { runs, warnings } = reading;
    let Selection { only, skip, spec, .. } = &args.selection;
    if queries.len() + only.len() + skip.len() + spec.len() > 0 {
        let chosen =
            args.selection.choose(&queries.iter().map(|it| it.name.clone()).collect::<Vec<_>>())?;
        queries.retain(|it| chosen.contains(&it.name));
    }
    if args.slice_out.is_some() && runs.len() > 1 {
        return Err(Diagnostic::new("--slice-out writes one run, and there are several")
            .with_help("pick one with --execution")
            .into());
    }
    let mut outcome = Outcome { warnings, ..Outcome::default() };
    // By run: what any query sees of it, and its class under each.
    let (mut visible, mut classes) = (vec![Vec::new(); runs.len()], vec![Vec::new(); runs.len()]);
    let mut is_kept = vec![queries.is_empty(); runs[0].order.len()];
    for (index, query) in queries.iter().enumerate() {
        watch.begin(&query.name, queries.len() - index - usize::from(!args.count));
        let checked = everyrun_trace::check(
            query,
            &runs,
            Settings { files, reduce: !args.no_reduce, budget: &watch.budget },
        )?;
        is_kept.iter_mut().zip(&checked.changes_term[0]).for_each(|(all, it)| *all |= it);
        visible.iter_mut().zip(checked.visible).for_each(|(all, events)| merge(all, events));
        classes.iter_mut().zip(checked.classes).for_each(|(all, class)| all.push(class));
        outcome.stats = outcome.stats + checked.stats;
        outcome.warnings.extend(checked.warnings);
        outcome.properties.push(checked.property);
    }
    watch.begin("the cuts", 0);
    let cuts = args.count.then(|| count(&runs, &watch.budget)).transpose();
    outcome
        .properties
        .extend(cuts.as_ref().err().map(|&cause| Property::unknown("count".to_owned(), cause)));
    outcome.recorded = Some(Recorded {
        processes: runs.iter().flat_map(|run| &run.processes).collect::<HashSet<_>>().len() as u64,
        events: runs.iter().map(|run| run.order.len() as u64).sum(),
        messages: runs.iter().map(|run| run.messages.len() as u64).sum(),
        visible_events: (!queries.is_empty())
            .then(|| visible.iter().map(|it| it.len() as u64).sum()),
        cuts: cuts.unwrap_or_default(),
        runs: (runs.len() > 1)
            .then(|| (runs.len() as u64, classes.iter().collect::<HashSet<_>>().len() as u64)),
        summary: queries.is_empty().then(|| everyrun_trace::summary(&runs)),
    });
    let unsaved = args.slice_out.as_ref().and_then(|path| {
        visible[0].iter().for_each(|&event| is_kept[event as usize] = true);
        let events: Vec<EventId> = (0..).zip(is_kept).filter(|it| it.1).map(|it| it.0).collect();
        let log = everyrun_trace::reduced_log(&runs[0], &events, &watch.budget);
        log.map_err(|cause| {
            Diagnostic::new(format!("cannot write {} ({})", path.display(), cause.name()))
        })
        .and_then(|log| witnesses::write(path, log))
        .err()
    });
    Ok((outcome, unsaved))
}

fn merge(all: &mut Vec<EventId>, more: Vec<EventId>) {
    all.extend(more);
    all.sort();
    all.dedup();
}

/// The cuts of all the runs together.
fn count(runs: &[Run], budget: &Budget) -> Result<String, Cause> {
    let counts = runs
        .iter()
        .map(|run| everyrun_cuts::count(&run.order, budget))
        .collect::<Result<Vec<_>, _>>()?;
    Ok(counts.into_iter().reduce(|all, one| all + one).unwrap_or_default().to_string())
}
