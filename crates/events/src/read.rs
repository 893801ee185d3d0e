//! From files to runs: which reader takes each file, and which parts belong together.

use everyrun_core::Diagnostic;
use rayon::prelude::*;

use crate::assemble::assemble;
use crate::batch::{Batch, Execution, Log};
use crate::clock::Tick;
use crate::scan::GOVECTOR;
use crate::spans::{self, SpanFormat, SpanOptions};
use crate::text::Text;
use crate::{Format, Options, Run, Source, json, shiviz};

/// What the sources hold.
#[derive(Clone, Debug)]
pub struct Reading {
    /// At least one, each with an event.
    pub runs: Vec<Run>,
    /// What was skipped, or may not mean what the user thinks.
    pub warnings: Vec<Diagnostic>,
}

/// Reads logs or spans, in parallel on rayon's current pool.
pub fn read(sources: &[Source], options: &Options) -> Result<Reading, Diagnostic> {
    options.check()?;
    let is_text = options.regex.is_some() || options.delimiter.is_some();
    if is_text && options.format.is_some_and(|it| it != Format::Shiviz) {
        return Err(Diagnostic::new("--regex and --delimiter are only for text logs")
            .with_help("leave out either them or --format"));
    }
    let format = options.format.or(options.regex.as_ref().map(|_| Format::Shiviz));
    match format {
        Some(Format::Otlp) => read_spans(sources, options, Some(SpanFormat::Otlp)),
        Some(Format::Jaeger) => read_spans(sources, options, Some(SpanFormat::Jaeger)),
        Some(Format::Zipkin) => read_spans(sources, options, Some(SpanFormat::Zipkin)),
        None if sources.iter().any(spans::is_spans) => read_spans(sources, options, None),
        _ => read_logs(sources, options, format),
    }
}

fn read_spans(
    sources: &[Source],
    options: &Options,
    format: Option<SpanFormat>,
) -> Result<Reading, Diagnostic> {
    let Options { order, each, ref fields, .. } = *options;
    let (runs, mut warnings) = spans::read(sources, &SpanOptions { order, each, fields, format })?;
    if !options.paths.is_empty() || options.delimiter.is_some() {
        warnings.push(Diagnostic::new("--field and --delimiter have no effect on spans"));
    }
    Ok(Reading { runs: choose(runs, options)?, warnings })
}

fn read_logs(
    sources: &[Source],
    options: &Options,
    format: Option<Format>,
) -> Result<Reading, Diagnostic> {
    let read_one = |(index, source)| {
        let mut text = Text::new(source);
        let log = read_log(&mut text, index as u32, options, format);
        (text, log)
    };
    let (texts, logs): (Vec<_>, Vec<_>) = sources.par_iter().enumerate().map(read_one).unzip();
    let (mut files, mut warnings) = (Vec::new(), Vec::new());
    for (text, log) in texts.iter().zip(logs) {
        let mut log = log?;
        if log.executions.is_empty() {
            // As a run of its own, or as the only input, it would pass any check.
            if options.each || sources.len() == 1 {
                return Err(no_events(text.name, log.warnings.pop()));
            }
            if log.warnings.is_empty() {
                log.warnings.push(Diagnostic::new(format!("{} has no events", text.name)));
            }
        } else {
            files.push((text.name, log.executions));
        }
        warnings.append(&mut log.warnings);
    }
    if files.is_empty() {
        return Err(no_events("the input", warnings.into_iter().find(|it| it.place.is_some())));
    }
    let executions = if options.each { separate(files) } else { join(files)? };
    check_paths(&executions, options)?;
    let assemble_one = |execution: Execution| {
        let mut warnings = Vec::new();
        let run = assemble(&texts, &execution.batches, options, &mut warnings)?;
        Ok((Run { name: execution.label.unwrap_or_default(), ..run }, warnings))
    };
    let results: Vec<Result<_, Diagnostic>> =
        choose(executions, options)?.into_par_iter().map(assemble_one).collect();
    let mut runs = Vec::new();
    for result in results {
        let (run, mut doubts) = result?;
        doubts.retain(|it| !warnings.contains(it));
        warnings.append(&mut doubts);
        runs.push(run);
    }
    Ok(Reading { runs, warnings })
}

/// A misspelt path would silently take order from the run.
fn check_paths(executions: &[Execution], options: &Options) -> Result<(), Diagnostic> {
    for (role, path) in &options.paths {
        let has_it = |batch: &Batch| match role.as_str() {
            "clock" => batch.rows.iter().any(|row| !matches!(row.tick, Tick::Absent)),
            "send" => batch.sends.iter().len() > 0,
            "receive" => batch.receives.iter().len() > 0,
            _ => true,
        };
        if !executions.iter().flat_map(|it| &it.batches).any(has_it) {
            let message = format!("no event has `{path}`, which --field names for `{role}`");
            return Err(Diagnostic::new(message));
        }
    }
    Ok(())
}

/// Gives only the executions that have an event.
fn read_log(
    text: &mut Text,
    source: u32,
    options: &Options,
    format: Option<Format>,
) -> Result<Log, Diagnostic> {
    let is_json = format.map_or_else(|| json::is_json(&text.body), |it| it == Format::Jsonl);
    let mut log = if is_json {
        json::read(text, options)?
    } else {
        shiviz::unify_line_ends(text);
        shiviz::read(text, options)?
    };
    if is_json && options.delimiter.is_some() {
        log.warnings.push(Diagnostic::new("--delimiter has no effect on JSON without --regex"));
    }
    log.executions.retain(|it| it.batches.iter().any(|batch| !batch.rows.is_empty()));
    log.executions.iter_mut().flat_map(|it| &mut it.batches).for_each(|it| it.source = source);
    Ok(log)
}

/// The warning about what was skipped, if there is one, knows best what went wrong.
fn no_events(name: &str, skipped: Option<Diagnostic>) -> Diagnostic {
    let (place, help) = skipped.map_or((None, None), |it| (it.place, it.help));
    let help = help.unwrap_or_else(|| {
        format!(
            "write JSON lines such as {{\"process\": \"a\", \"event\": \"ask\", \"send\": \"m1\"}}, \
             or describe a text log with --regex, as in `{GOVECTOR}`"
        )
    });
    Diagnostic { place, ..Diagnostic::new(format!("{name} has no events")).with_help(help) }
}

fn label(execution: &Execution, index: usize) -> String {
    let label = execution.label.clone().filter(|it| !it.is_empty());
    label.unwrap_or_else(|| format!("execution {}", index + 1))
}

/// Every execution of every file, labelled.
fn separate(files: Vec<(&str, Vec<Execution>)>) -> Vec<Execution> {
    let mut all = Vec::new();
    for (file, executions) in files {
        let is_alone = executions.len() == 1;
        all.extend(executions.into_iter().enumerate().map(|(index, it)| {
            let name =
                if is_alone { file.into() } else { format!("{file}: {}", label(&it, index)) };
            Execution { label: Some(name), ..it }
        }));
    }
    all
}

/// The first executions of all files as one, then the second, and so on, labelled.
fn join(files: Vec<(&str, Vec<Execution>)>) -> Result<Vec<Execution>, Diagnostic> {
    let mut files = files.into_iter();
    let (first, mut joined) = files.next().unwrap_or_default();
    let (count, others) = (joined.len(), files.len());
    for (file, executions) in files {
        if executions.len() != count {
            return Err(Diagnostic::new(format!(
                "the files differ in their number of executions: \
                 {first} has {count} and {file} has {}",
                executions.len()
            ))
            .with_help("if the files are different runs, use --each"));
        }
        joined.iter_mut().zip(executions).for_each(|(all, it)| all.batches.extend(it.batches));
    }
    for (index, execution) in joined.iter_mut().enumerate() {
        execution.label = Some(match (count, &execution.label, others) {
            (1, None, 0) => first.into(),
            (1, None, _) => format!("{first} and {others} more"),
            _ => label(execution, index),
        });
    }
    Ok(joined)
}

/// All the runs, or the one that was asked for.
fn choose<T>(mut runs: Vec<T>, options: &Options) -> Result<Vec<T>, Diagnostic> {
    match options.execution {
        None => Ok(runs),
        Some(number) if number <= runs.len() => Ok(vec![runs.swap_remove(number - 1)]),
        Some(number) => Err(Diagnostic::new(format!(
            "there is no execution {number}: the input has {}",
            runs.len()
        ))
        .with_help("--delimiter separates the executions in a file, and --each the files")),
    }
}
