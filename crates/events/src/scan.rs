//! Finds the events of one execution with an expression, on all cores.

use std::ops::Range;

use everyrun_core::Diagnostic;
use rayon::prelude::*;
use regex::{CaptureLocations, Regex};

use crate::batch::Batch;
use crate::options::slot;
use crate::text::{CHUNK, Flaw, newlines, next_line};
use crate::{Options, js_regex};

/// What GoVector writes, and the blanks that an editor may leave after a clock.
pub(crate) const GOVECTOR: &str = r"(?<host>\S*) (?<clock>{.*})[ \t]*\n(?<event>.*)";

/// The same, as ShiViz's users write it.
const GOVECTOR_STRICT: &str = r"(?<host>\S*) (?<clock>{.*})\n(?<event>.*)";

pub(crate) struct Scanner<'a> {
    pub pattern: &'a str,
    pub regex: Regex,
    /// If that is GoVector's: the same, but only at the start of the text, which spares a backward
    /// search for where a match began.
    govector: Option<Regex>,
    /// By slot: the number of its group.
    groups: Vec<Option<usize>>,
}

/// The events between the end of one match and the end of a later one.
pub(crate) struct Stretch {
    pub range: Range<usize>,
    pub batch: Batch,
    /// Where the last record starts, if it is cut short.
    pub cut: Option<usize>,
}

impl<'a> Scanner<'a> {
    pub fn new(pattern: &'a str, options: &Options) -> Result<Self, Diagnostic> {
        let regex = js_regex::compile(pattern)?;
        let paths = options.slot_paths();
        let group = |&name| regex.capture_names().position(|it| it == Some(name));
        let mut groups: Vec<_> = paths.iter().map(group).collect();
        groups[slot::PROCESS] = groups[slot::PROCESS].or(groups[slot::HOST]);
        for (slot, named) in [(slot::PROCESS, slot::HOST), (slot::EVENT, slot::EVENT)] {
            if groups[slot].is_none() {
                let message = format!("the expression has no group named `{}`", paths[named]);
                return Err(Diagnostic::new(message).with_help(format!(
                    "name `host`, `event`, and `clock` or `send` and `receive`, as in `{GOVECTOR}`"
                )));
            }
        }
        let is_govector = [GOVECTOR, GOVECTOR_STRICT].contains(&pattern);
        let govector = is_govector.then(|| Regex::new(&format!(r"\A(?:{regex})")).ok()).flatten();
        Ok(Self { pattern, regex, govector, groups })
    }

    /// Gives exactly the matches that one search from the start would.
    ///
    /// A record may span lines, so where one ends is only a guess until the text before it has been
    /// read. A task that started from a wrong guess is done again.
    pub fn scan(&self, body: &str, range: Range<usize>) -> Result<Vec<Stretch>, Flaw> {
        let text = &body[range.clone()];
        let end_after = |at| self.regex.find_at(text, at).map(|it| it.end());
        let guess = |&at: &usize| {
            let line = Some(next_line(text, at + CHUNK)).filter(|&it| it < text.len())?;
            end_after(end_after(line)?).filter(|&it| it < text.len())
        };
        let mut guesses: Vec<_> = std::iter::successors(Some(0), guess).collect();
        guesses.push(text.len());
        let read = |part| self.read(text, range.start, part, range.end == body.len());
        let attempts: Vec<_> = guesses.par_windows(2).map(|it| read(it[0]..it[1])).collect();
        let (mut stretches, mut at) = (Vec::new(), 0);
        for (guess, attempt) in guesses.windows(2).zip(attempts) {
            let stretch = if guess[0] == at { attempt } else { read(at..guess[1]) }?;
            at = stretch.range.end - range.start;
            stretches.push(stretch);
        }
        Ok(stretches)
    }

    /// Reads until a match ends at or past the end of `part`. `text` starts at `base` in its file.
    fn read(
        &self,
        text: &str,
        base: usize,
        part: Range<usize>,
        ends_file: bool,
    ) -> Result<Stretch, Flaw> {
        // A clone has a cache of its own, which threads do not contend for.
        let own_regex = (text.len() > CHUNK).then(|| self.regex.clone());
        let regex = own_regex.as_ref().unwrap_or(&self.regex);
        let govector = self.govector.clone();
        let locations = regex.capture_locations();
        let mut matcher = Matcher { regex, govector, locations, groups: Vec::new() };
        let mut batch = Batch::new(self.groups.len() - slot::FIELDS);
        batch.field_names.extend(regex.capture_names().flatten().map(String::from));
        let (mut at, mut cut, mut last_skipped) = (part.start, None, None);
        while at < part.end {
            let found = matcher.find(text, at);
            let whole = found.clone().unwrap_or(text.len()..text.len());
            let get =
                |slot: usize| found.as_ref().and(matcher.groups.get(self.groups[slot]?)?.clone());
            let process = get(slot::PROCESS);
            let unread = if process.is_some() { whole.start } else { whole.end };
            for (index, piece) in text[at..unread].split('\n').enumerate() {
                batch.lines += usize::from(index > 0);
                if !piece.trim().is_empty()
                    && last_skipped.replace(batch.lines) != Some(batch.lines)
                {
                    batch.skipped.add(base + at);
                }
                at += piece.len() + 1;
            }
            at = whole.end;
            let Some(process) = process else { continue };
            let clock = get(slot::CLOCK).filter(|it| !it.is_empty());
            let value = |slot| get(slot).map(|it| &text[it]);
            match batch.push(&text[process], clock.clone().map(|it| text[it].trim())) {
                Ok(row) => {
                    batch.events.push(value(slot::EVENT));
                    batch.sends.push(value(slot::SEND).unwrap_or_default(), row);
                    batch.receives.push(value(slot::RECEIVE).unwrap_or_default(), row);
                    (slot::FIELDS..).zip(&mut batch.fields).for_each(|it| it.1.push(value(it.0)));
                }
                Err(error) => match clock.unwrap_or(whole.clone()) {
                    clock if ends_file && is_cut(&text[clock.start..]) => {
                        cut = Some(base + clock.start)
                    }
                    clock => return Err(Flaw::new(base + clock.start, error)),
                },
            }
            batch.lines += newlines(&text[whole]);
        }
        Ok(Stretch { range: base + part.start..base + at, batch, cut })
    }
}

/// Whether the rest of a file is only the beginning of a clock.
fn is_cut(rest: &str) -> bool {
    serde_json::from_str::<serde::de::IgnoredAny>(rest.trim_end()).is_err_and(|it| it.is_eof())
}

struct Matcher<'a> {
    regex: &'a Regex,
    /// As in [`Scanner`].
    govector: Option<Regex>,
    locations: CaptureLocations,
    /// By number: where each group of the latest match is.
    groups: Vec<Option<Range<usize>>>,
}

impl Matcher<'_> {
    /// The next match that is not empty.
    fn find(&mut self, text: &str, mut at: usize) -> Option<Range<usize>> {
        self.groups.clear();
        if let Some(here) = &self.govector {
            // The expression still decides what matches. Its groups can only end at the first space
            // and the only line end, and looking for those is many times faster than capturing.
            at += usize::from(text[at..].starts_with('\n'));
            let Range { start, end } = match here.find(&text[at..]) {
                Some(found) => at..at + found.end(),
                None => self.regex.find_at(text, at)?.range(),
            };
            let space = start + text[start..end].bytes().position(|it| it == b' ')?;
            let event = next_line(text, space);
            let clock = space + 1..text[..event].trim_ascii_end().len();
            self.groups.extend([start..end, start..space, clock, event..end].map(Some));
            return Some(start..end);
        }
        loop {
            let found = self.regex.captures_read_at(&mut self.locations, text, at)?;
            if !found.is_empty() {
                let groups = (0..self.locations.len()).map(|group| self.locations.get(group));
                self.groups.extend(groups.map(|it| it.map(|(start, end)| start..end)));
                return Some(found.range());
            }
            at = found.end() + text[found.end()..].chars().next()?.len_utf8();
        }
    }
}
