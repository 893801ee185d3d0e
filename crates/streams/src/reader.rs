//! From lines to batches of steps, with what is wrong with them.

use std::io::{self, Read};

use everyrun_core::{Diagnostic, Place};
use everyrun_online::{Step, Timing};

use crate::clock::Clock;
use crate::csv::Csv;
use crate::json::JsonLines;
use crate::lines::{Chunks, lines};
use crate::record::{Builder, Flaw, Line, abridged};
use crate::text::Text;
use crate::{Format, Options};

/// Some steps. Handing one back to be filled again saves allocating.
#[derive(Debug, Default)]
pub struct Batch {
    #[expect(clippy::vec_box, reason = "steps are exchanged with those of an engine")]
    buffers: Vec<Box<Step>>,
    len: usize,
    /// What their times are. It is the same for every batch that has a step.
    pub timing: Option<Timing>,
    /// How many lines have been skipped, here and before.
    pub skipped: u64,
    /// Whether the source had nothing more at the time.
    pub is_drained: bool,
    /// Whether part of a line had come after these.
    pub has_fragment: bool,
    /// What was odd about these lines. Each kind is told of once.
    pub warnings: Vec<Diagnostic>,
}

impl Batch {
    /// In order.
    pub fn steps(&mut self) -> &mut [Box<Step>] {
        &mut self.buffers[..self.len]
    }

    #[inline]
    fn draft(&mut self) -> &mut Step {
        if self.len == self.buffers.len() {
            self.buffers.push(Box::default());
        }
        let step = &mut self.buffers[self.len];
        step.clear();
        step
    }
}

/// Reads a stream, and never waits for more input while it holds a step.
pub struct Reader<R> {
    chunks: Chunks<R>,
    reopen: Option<Box<dyn FnMut() -> io::Result<R> + Send>>,
    paths: Vec<String>,
    parser: Parser,
}

struct Parser {
    options: Options,
    /// Known from the first line on.
    syntax: Option<Syntax>,
    builder: Builder,
    clock: Clock,
    /// The number of the current line, and of the one on which its record began.
    line: u64,
    first_line: u64,
    steps: u64,
    /// How many events the latest step has.
    events: usize,
    bad_lines: u64,
    unmatched_lines: u64,
    has_run_backwards: bool,
}

enum Syntax {
    Json,
    Csv(Box<Csv>),
    Text(Text),
}

impl<R: Read> Reader<R> {
    /// Fails if the options are wrong whatever the input.
    pub fn new(source: R, options: Options) -> Result<Self, Diagnostic> {
        let layout = options.layout()?;
        let text = (!options.regexes.is_empty()).then(|| Text::new(&options.regexes, &layout));
        let parser = Parser {
            syntax: text.transpose()?.map(Syntax::Text),
            options,
            builder: Builder::new(layout),
            clock: Clock::default(),
            line: 0,
            first_line: 0,
            steps: 0,
            events: 0,
            bad_lines: 0,
            unmatched_lines: 0,
            has_run_backwards: false,
        };
        Ok(Self {
            chunks: Chunks::new(source),
            reopen: None,
            paths: parser.builder.layout.paths.clone(),
            parser,
        })
    }

    /// Whenever the source ends, it goes on with the file that `reopen` gives.
    #[must_use]
    pub fn rotating(self, reopen: impl FnMut() -> io::Result<R> + Send + 'static) -> Self {
        Self { reopen: Some(Box::new(reopen)), ..self }
    }

    /// Waits for more lines, and puts their steps in place of those in `batch`. Gives whether there
    /// may be more. After an error, the batch has the steps before it.
    pub fn read(&mut self, batch: &mut Batch) -> Result<bool, Diagnostic> {
        let Self { chunks, reopen, paths, parser } = self;
        batch.len = 0;
        batch.warnings.clear();
        let unreadable = |parser: &Parser, error| {
            Diagnostic::new(format!(
                "cannot read line {} of {}: {error}",
                parser.line + 1,
                parser.options.name
            ))
        };
        let result = match (chunks.next(), reopen) {
            (Ok(Some(chunk)), _) => {
                let mut json = JsonLines::new(paths);
                lines(chunk).try_for_each(|line| parser.take(line, &mut json, batch)).map(|()| true)
            }
            (Ok(None), None) => parser.finish(batch).map(|()| false),
            (Ok(None), Some(reopen)) => {
                parser.line = 0;
                if let Some(Syntax::Csv(csv)) = &mut parser.syntax {
                    csv.allow_header();
                }
                reopen()
                    .map(|source| *chunks = Chunks::new(source))
                    .map(|()| true)
                    .map_err(|it| unreadable(parser, it))
            }
            (Err(error), _) => Err(unreadable(parser, error)),
        };
        (batch.is_drained, batch.has_fragment) = (chunks.is_drained, chunks.has_fragment());
        batch.timing = (batch.len > 0).then(|| parser.clock.timing(parser.options.time_unit));
        batch.skipped = parser.bad_lines + parser.unmatched_lines;
        result
    }
}

impl Parser {
    #[inline]
    fn take<'a>(
        &mut self,
        line: Result<&'a str, &[u8]>,
        json: &mut JsonLines<'a>,
        batch: &mut Batch,
    ) -> Result<(), Diagnostic> {
        self.line += 1;
        let line = match line {
            Ok(line) => line,
            Err(bytes) => {
                let column = str::from_utf8(bytes).err().map_or(0, |it| it.valid_up_to());
                let flaw = Flaw {
                    column,
                    ..Flaw::new(
                        "this line is not UTF-8",
                        "convert the file, as with `iconv -f cp1252 -t utf-8`",
                    )
                };
                return self.refuse(flaw, &String::from_utf8_lossy(bytes), batch);
            }
        };
        if !self.is_in_quotes() {
            if line.trim_ascii_start().is_empty() {
                return Ok(());
            }
            self.first_line = self.line;
        }
        let step = batch.draft();
        match self.parse(line, json, step) {
            Ok(Line::Other) => {}
            Ok(Line::Unmatched) => {
                self.unmatched_lines += 1;
                let first = || {
                    Flaw::new(
                        "lines that no expression matches are skipped; this is the first",
                        "if it is an event, widen --regex",
                    )
                };
                batch
                    .warnings
                    .extend((self.unmatched_lines == 1).then(|| self.locate(first(), line)));
            }
            Ok(Line::Step) => {
                let time = self.builder.time.take();
                (step.line, self.events) = (Some(self.first_line), step.events.len());
                step.text.push_str(&abridged(line));
                if self.options.needs_time {
                    if time.is_none() && self.steps == 0 && self.options.time_unit.is_some() {
                        let flaw = Flaw::new(
                            "--time-unit is given, and this event has no time",
                            "say where it is with --field time=NAME",
                        );
                        return self.refuse(flaw, line, batch);
                    }
                    match self.clock.take(time) {
                        Ok(time) => step.time = time,
                        Err(flaw) => return self.refuse(flaw, line, batch),
                    }
                } else if self.clock.runs_backwards(time)
                    && !std::mem::replace(&mut self.has_run_backwards, true)
                {
                    let flaw = Flaw::new(
                        "time runs backwards here",
                        "events are judged in the order of their lines",
                    );
                    batch.warnings.push(self.locate(flaw, line));
                }
                batch.len += 1;
                self.steps += 1;
            }
            Err(flaw) => return self.refuse(flaw, line, batch),
        }
        Ok(())
    }

    #[inline]
    fn is_in_quotes(&self) -> bool {
        matches!(&self.syntax, Some(Syntax::Csv(csv)) if csv.is_in_quotes())
    }

    #[inline]
    fn parse<'a>(
        &mut self,
        line: &'a str,
        json: &mut JsonLines<'a>,
        step: &mut Step,
    ) -> Result<Line, Flaw> {
        let builder = &mut self.builder;
        builder.time = None;
        let syntax = match &mut self.syntax {
            Some(syntax) => syntax,
            unknown => unknown.insert(match self.options.format {
                Some(Format::Json) => Syntax::Json,
                None if line.trim_start().starts_with(['{', '[']) => Syntax::Json,
                format => {
                    Syntax::Csv(Csv::new(line, format != Some(Format::EventsCsv), builder)?.into())
                }
            }),
        };
        match syntax {
            Syntax::Json => json.read(line, builder, step),
            Syntax::Csv(csv) => csv.read(line, builder, step),
            Syntax::Text(text) => Ok(text.read(line, builder, step)),
        }
    }

    #[cold]
    fn refuse(&mut self, mut flaw: Flaw, line: &str, batch: &mut Batch) -> Result<(), Diagnostic> {
        if flaw.is_fatal {
            return Err(self.locate(flaw, line));
        } else if !self.options.skip_bad_lines {
            flaw.diagnostic
                .help
                .iter_mut()
                .for_each(|it| *it += "; or skip such lines with --skip-bad-lines");
            return Err(self.locate(flaw, line));
        }
        self.bad_lines += 1;
        if self.bad_lines == 1 {
            flaw.diagnostic.message.insert_str(0, "bad lines are skipped; this is the first: ");
            batch.warnings.push(self.locate(flaw, line));
        }
        Ok(())
    }

    fn locate(&self, flaw: Flaw, line: &str) -> Diagnostic {
        let column = line[..line.floor_char_boundary(flaw.column)].chars().count() + 1;
        let width = if flaw.column == 0 { line.chars().count() } else { 1 };
        let place = Place {
            file: self.options.name.clone(),
            line: self.line as usize,
            column,
            width,
            source_line: line.to_owned(),
        };
        Diagnostic { place: Some(place), ..*flaw.diagnostic }
    }

    fn finish(&self, batch: &mut Batch) -> Result<(), Diagnostic> {
        let (name, layout) = (&self.options.name, &self.builder.layout);
        if self.is_in_quotes() {
            let message = format!("a quote on line {} of {name} is never closed", self.first_line);
            return Err(Diagnostic::new(message).with_help("close it, or double it"));
        } else if self.steps == 0 {
            let help = match (self.unmatched_lines, self.bad_lines) {
                (0, 0) => None,
                (0, _) => {
                    Some("every line is bad; leave out --skip-bad-lines to see why".to_owned())
                }
                _ => Some("--regex matches none of its lines".to_owned()),
            };
            return Err(Diagnostic { help, ..Diagnostic::new(format!("{name} has no events")) });
        }
        let is_missing = |path: &String| {
            let mut slots =
                layout.paths.iter().zip(&self.builder.is_seen).filter(|it| it.0 == path).peekable();
            slots.peek().is_some() && slots.all(|it| !it.1)
        };
        if let Some((role, path)) = self.options.paths.iter().find(|it| is_missing(&it.1)) {
            return Err(Diagnostic::new(format!(
                "no event has `{path}`, which --field names for `{role}`"
            )));
        }
        if self.steps == 1 && self.events > 1 {
            let message =
                format!("{name} is one array, so its {} events happen in one step", self.events);
            batch
                .warnings
                .push(Diagnostic::new(message).with_help("`jq -c '.[]'` makes a step of each"));
        }
        Ok(())
    }
}
