//! Text logs as ShiViz takes them: an expression for events, and another between executions.

use std::ops::Range;

use everyrun_core::Diagnostic;
use regex::Regex;

use crate::batch::{Execution, Log, Skipped, cut_short};
use crate::scan::{GOVECTOR, Scanner};
use crate::text::{Flaw, Text, newlines, next_line};
use crate::{Options, js_regex};

/// Whether a file's first line is its expression.
fn has_header(body: &str) -> bool {
    // A JSON log may be one very long line, and may mention anything.
    let line = || &body[..next_line(body, 0)];
    body.starts_with("(?<")
        || !crate::json::is_json(body)
            && line().contains("(?<event>")
            && line().contains("(?<clock>")
}

/// Expressions say `\n` between the lines of a record, whatever system wrote the log.
pub(crate) fn unify_line_ends(text: &mut Text) {
    if memchr::memchr(b'\r', text.body.as_bytes()).is_some() {
        text.body = text.body.replace("\r\n", "\n").into();
    }
}

pub(crate) fn read(text: &Text, options: &Options) -> Result<Log, Diagnostic> {
    let body = &*text.body;
    let mut start = if has_header(body) { next_line(body, 0) } else { 0 };
    let scanner = match &options.regex {
        Some(pattern) => Scanner::new(pattern, options)?,
        None if start == 0 => Scanner::new(GOVECTOR, options)?,
        None => Scanner::new(body[..start].trim_end(), options)
            .map_err(|error| text.locate(Flaw::new(0, error)))?,
    };
    if options.regex.is_none() && start == 0 {
        refuse_clock_last(text, &scanner)?;
    }
    let mut delimiter = if start > 0 { second_line(text, start, &scanner)? } else { None };
    if delimiter.is_some() {
        start = next_line(body, start);
    }
    if let Some(pattern) = options.delimiter.as_deref().filter(|it| !it.is_empty()) {
        delimiter = Some(js_regex::compile(pattern)?);
    }

    let (mut log, mut skipped) = (Log::default(), Skipped::default());
    let (mut counted, mut lines) = (0, 0);
    for (label, range) in split(body, start, delimiter.as_ref()) {
        let mut batches = Vec::new();
        for stretch in scanner.scan(body, range).map_err(|it| text.locate(it))? {
            let mut batch = stretch.batch;
            batch.lines_before = lines + newlines(&body[counted..stretch.range.start]);
            (counted, lines) = (stretch.range.end, batch.lines_before + batch.lines);
            skipped.absorb(batch.skipped);
            log.warnings.extend(stretch.cut.map(|at| text.locate(Flaw::new(at, cut_short()))));
            batches.push(batch);
        }
        log.executions.push(Execution { label, batches });
    }
    let mut help = format!("events are matched by `{}`; --regex gives another", scanner.pattern);
    if options.regex.is_none() && start == 0 {
        help += "; a log is read as JSON only if it starts with JSON";
    }
    log.warnings.extend(skipped.warning(text, "with text that is part of no event", &help));
    Ok(log)
}

/// GoVector's expression also matches a log whose texts come before their clocks, but would give
/// every event its neighbour's text. Such a log starts with no clock and ends with one.
fn refuse_clock_last(text: &Text, scanner: &Scanner) -> Result<(), Diagnostic> {
    let is_clock = |line: &str| {
        scanner.regex.find(&format!("{}\n", line.trim_end())).is_some_and(|it| it.start() == 0)
    };
    let mut lines = text.body.trim().lines();
    let (Some(first), Some(last)) = (lines.next(), lines.next_back()) else { return Ok(()) };
    if is_clock(first) || !is_clock(last) {
        return Ok(());
    }
    let otherwise = format!("if not, --regex '{GOVECTOR}'");
    let error = Diagnostic::new("the text of each event seems to come before its clock").with_help(
        format!(r"if so, use --regex '(?<event>.*)\n(?<host>\S*) (?<clock>{{.*}})'; {otherwise}"),
    );
    Err(text.locate(Flaw::new(text.offset_of(first), error)))
}

/// The delimiter, if the line after the header is one. Many files have data there instead.
fn second_line(text: &Text, start: usize, scanner: &Scanner) -> Result<Option<Regex>, Diagnostic> {
    let body = &*text.body;
    let end = next_line(body, start);
    let line = body[start..end].trim();
    let compile =
        || js_regex::compile(line).and_then(|_| js_regex::compile(&format!("^(?:{line})$")));
    if line.contains("(?<trace>") {
        return compile().map(Some).map_err(|error| text.locate(Flaw::new(start, error)));
    }
    if line.is_empty() || scanner.regex.find_at(body, start).is_some_and(|it| it.start() < end) {
        return Ok(None);
    }
    Ok(compile().ok().filter(|it| it.is_match_at(body, end)))
}

/// The executions, each with the `trace` group of the delimiter before it.
fn split(
    body: &str,
    start: usize,
    delimiter: Option<&Regex>,
) -> Vec<(Option<String>, Range<usize>)> {
    let (mut executions, mut label, mut from) = (Vec::new(), None, start);
    for groups in delimiter.into_iter().flat_map(|it| it.captures_iter(&body[start..])) {
        let whole = groups.get_match();
        executions.push((label, from..start + whole.start()));
        label = groups.name("trace").map(|it| it.as_str().trim().to_owned());
        from = start + whole.end();
    }
    executions.push((label, from..body.len()));
    executions.retain(|it| !body[it.1.clone()].trim_start().is_empty());
    executions
}
