//! Logs of JSON objects: one to a line, or all in one array.

use std::collections::BTreeSet;

use everyrun_core::Diagnostic;
use rayon::prelude::*;
use serde_json::value::RawValue;

use crate::Options;
use crate::batch::{Batch, Execution, Ids, Log, Skipped, cut_short};
use crate::json_paths::{as_text, complaint, list_paths, pick, pick_quickly};
use crate::options::slot;
use crate::text::{CHUNK, Flaw, Text, newlines, next_line, quoted};

/// How many elements of an array one task reads.
const ELEMENTS: usize = 1 << 13;
/// How many of a file's first records, and of each later task's, are searched for names of fields.
const SAMPLES: (usize, usize) = (256, 4);

const PROCESS_HELP: &str = "say where the process is named, as in `--field process=host.name`";

/// Whether a log starts as JSON objects do. Many text logs start with a bracket too.
pub(crate) fn is_json(body: &str) -> bool {
    let body = body.trim_start();
    match body.strip_prefix('[').map(str::trim_start) {
        Some(inner) => inner.starts_with(['{', ']']),
        None => body.starts_with('{'),
    }
}

pub(crate) fn read(text: &Text, options: &Options) -> Result<Log, Diagnostic> {
    let paths = options.slot_paths();
    let is_array = text.body.trim_start().starts_with('[');
    let parts = if is_array { read_array(text, &paths)? } else { read_lines(text, &paths) };
    let (mut log, mut batches) = (Log::default(), Vec::new());
    let (mut skipped, mut lines) = (Skipped::default(), 0);
    for part in parts {
        let Reader { mut batch, cut, field_names, .. } = part.map_err(|it| text.locate(it))?;
        log.warnings.extend(cut.map(|offset| text.locate(Flaw::new(offset, cut_short()))));
        skipped.absorb(batch.skipped);
        batch.field_names.extend(field_names);
        batch.lines_before = lines;
        lines += batch.lines;
        batches.push(batch);
    }
    let reason = format!("with no `{}`", paths[slot::PROCESS]);
    log.warnings.extend(skipped.warning(text, &reason, PROCESS_HELP));
    log.executions.push(Execution { label: None, batches });
    Ok(log)
}

fn read_lines<'a>(text: &'a Text, paths: &'a [&str]) -> Vec<Result<Reader<'a>, Flaw>> {
    let body = &*text.body;
    let (mut chunks, mut start) = (Vec::new(), 0);
    while start < body.len() {
        let end = next_line(body, start + CHUNK);
        chunks.push(start..end);
        start = end;
    }
    let read = |chunk: std::ops::Range<usize>| {
        let mut reader = Reader::new(text, paths, chunk.start == 0);
        let mut start = chunk.start;
        while start < chunk.end {
            let end = next_line(body, start);
            let line = body[start..end].trim_ascii_end();
            if !line.is_empty() && !reader.record_quickly(line, paths) {
                match pick(line, paths, &mut reader.values) {
                    Ok(()) => reader.record(line)?,
                    Err(error) if error.is_eof() && body[end..].trim_start().is_empty() => {
                        reader.cut = Some(start);
                    }
                    Err(error) => return Err(malformed(text, line, &error)),
                }
            }
            reader.batch.lines += 1;
            start = end;
        }
        Ok(reader)
    };
    chunks.into_par_iter().map(read).collect()
}

fn read_array<'a>(
    text: &'a Text,
    paths: &'a [&str],
) -> Result<Vec<Result<Reader<'a>, Flaw>>, Diagnostic> {
    let body = &*text.body;
    let elements: Vec<&RawValue> =
        serde_json::from_str(body).map_err(|error| text.locate(malformed(text, body, &error)))?;
    let read = |(chunk, objects): (usize, &[&'a RawValue])| {
        let mut reader = Reader::new(text, paths, chunk == 0);
        let before = (chunk * ELEMENTS).checked_sub(1);
        let mut counted = before.map_or(0, |before| text.offset_of(elements[before].get()));
        for object in objects.iter().map(|it| it.get()) {
            let start = text.offset_of(object);
            reader.batch.lines += newlines(&body[counted..start]);
            counted = start;
            if !reader.record_quickly(object, paths) {
                pick(object, paths, &mut reader.values)
                    .map_err(|it| malformed(text, object, &it))?;
                reader.record(object)?;
            }
        }
        Ok(reader)
    };
    Ok(elements.par_chunks(ELEMENTS).enumerate().map(read).collect())
}

fn malformed(text: &Text, json: &str, error: &serde_json::Error) -> Flaw {
    let line = (1..error.line()).fold(0, |start, _| next_line(json, start));
    let diagnostic = Diagnostic::new(format!("malformed JSON: {}", complaint(error))).with_help(
        "write one object to a line, as `jq -c` does, or one array of objects; \
         --regex reads other text",
    );
    Flaw::new(text.offset_of(json) + line + error.column().saturating_sub(1), diagnostic)
}

/// The state of one task.
struct Reader<'a> {
    text: &'a Text<'a>,
    /// By slot: the JSON in the current record.
    values: Vec<Option<&'a str>>,
    batch: Batch,
    field_names: BTreeSet<String>,
    samples_left: usize,
    /// Where the last line starts, if it is cut short.
    cut: Option<usize>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a Text, paths: &[&str], is_first: bool) -> Self {
        Self {
            text,
            values: vec![None; paths.len()],
            batch: Batch::new(paths.len() - slot::FIELDS),
            field_names: BTreeSet::new(),
            samples_left: if is_first { SAMPLES.0 } else { SAMPLES.1 },
            cut: None,
        }
    }

    /// If this fails, the record must be read with care, to be accepted or to get the right error.
    fn record_quickly(&mut self, object: &'a str, paths: &[&str]) -> bool {
        pick_quickly(object, paths, &mut self.values) && self.record(object).is_ok()
    }

    /// Makes an event of the values that were picked from `object`.
    fn record(&mut self, object: &str) -> Result<(), Flaw> {
        let Self { text, values, batch, .. } = self;
        let flaw = |part: &str, diagnostic| Flaw::new(text.offset_of(part), diagnostic);
        if self.samples_left > 0 {
            self.samples_left -= 1;
            list_paths(object, "", 3, &mut self.field_names);
        }
        let Some(process) = values[slot::PROCESS].or(values[slot::HOST]) else {
            // Skipping what orders other events would change their order.
            if [slot::CLOCK, slot::SEND, slot::RECEIVE].iter().any(|&it| values[it].is_some()) {
                let error = Diagnostic::new("this event names no process");
                return Err(flaw(object, error.with_help(PROCESS_HELP)));
            }
            batch.skipped.add(text.offset_of(object));
            return Ok(());
        };
        if process.starts_with(['{', '[']) {
            let error = Diagnostic::new("a process must be named by a string or a number");
            return Err(flaw(process, error.with_help(PROCESS_HELP)));
        }
        let clock = values[slot::CLOCK];
        let row =
            batch.push(&as_text(process), clock).map_err(|it| flaw(clock.unwrap_or(object), it))?;
        batch.events.push(values[slot::EVENT].map(as_text).as_deref());
        for (column, value) in batch.fields.iter_mut().zip(&values[slot::FIELDS..]) {
            column.push(value.map(as_text).as_deref());
        }
        for (ids, slot) in [(&mut batch.sends, slot::SEND), (&mut batch.receives, slot::RECEIVE)] {
            let Some(value) = values[slot] else { continue };
            add_ids(ids, value, row).ok_or_else(|| {
                let error = Diagnostic::new(format!("{} is not a message id", quoted(value)));
                flaw(value, error.with_help("give a string, a number or an array of them"))
            })?;
        }
        Ok(())
    }
}

/// Adds an id or an array of them, unless the value is something else.
fn add_ids(ids: &mut Ids, value: &str, row: u32) -> Option<()> {
    let mut add = |id: &str| match id.as_bytes().first()? {
        b'{' | b'[' | b't' => None,
        b'f' | b'n' => Some(()),
        _ => {
            ids.push(&as_text(id), row);
            Some(())
        }
    };
    if value.starts_with('[') {
        serde_json::from_str::<Vec<&RawValue>>(value).ok()?.iter().try_for_each(|it| add(it.get()))
    } else {
        add(value)
    }
}
