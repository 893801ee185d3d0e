//! `everyrun monitor`.

use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ValueEnum;
use everyrun_core::Diagnostic;
use everyrun_online::Rule;
use everyrun_streams::{self as streams, Follow, Reader};

use self::session::{Session, Show};
use crate::args::{Selection, duration, role_and_path};
use crate::watch::Watch;
use crate::{Exit, Result, input, locks, output};

mod feed;
mod session;

#[derive(clap::Args)]
pub struct Args {
    /// JSON lines, CSV, a text log or a lock trace, which may be compressed [default: standard input]
    #[arg(value_name = "EVENTS")]
    path: Option<PathBuf>,
    /// What it is [default: by its extension, or else by its first line]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    selection: Selection,
    /// Read text, with this expression's named groups as `event`, `time` and fields; repeatable
    #[arg(long = "regex", value_name = "R", allow_hyphen_values = true, conflicts_with = "format")]
    regexes: Vec<String>,
    /// Where the input keeps event, time, args or a field
    #[arg(long = "field", value_name = "ROLE=PATH", value_parser = role_and_path)]
    fields: Vec<(String, String)>,
    /// The unit of a time that is a number, such as ms
    #[arg(long, value_name = "UNIT", value_parser = time_unit)]
    time_unit: Option<Duration>,
    /// The run really ended where the input does, so what is owed is a violation
    #[arg(long)]
    complete: bool,
    /// Wait for more at the end of the file, and let deadlines pass by the wall clock
    #[arg(long)]
    follow: bool,
    /// How long after its time an event may reach a followed log
    #[arg(long, value_name = "TIME", default_value = "250ms", requires = "follow", value_parser = duration)]
    lag: Duration,
    /// Count and skip malformed lines, instead of stopping at the first
    #[arg(long)]
    skip_bad_lines: bool,
    /// Print each violation as a line of JSON, and the verdicts on standard error
    #[arg(long, conflicts_with = "json")]
    json_lines: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// An object to a line, or an array of objects that happen together
    #[value(alias = "json", alias = "ndjson")]
    Jsonl,
    /// A header, and a row for each step
    #[value(alias = "tsv")]
    Csv,
    /// Rows of name,arg,…
    EventsCsv,
    /// A lock trace
    #[value(alias = "std")]
    Locks,
}

fn time_unit(text: &str) -> Result<Duration, &'static str> {
    let count = if text.starts_with(|it: char| it.is_ascii_digit()) { "" } else { "1" };
    let unit = humantime::parse_duration(&format!("{count}{text}")).ok();
    unit.filter(|it| !it.is_zero()).ok_or("the units are ns, us, ms, s, min, h and d")
}

pub fn monitor(args: &Args, json: bool, watch: &Watch) -> Result<Exit> {
    let path = args.path.as_deref().filter(|&it| it != Path::new("-"));
    let name = path.map_or("<stdin>".to_owned(), |it| it.display().to_string());
    let by_extension = || {
        Format::from_str(&input::extension(path.filter(|_| args.regexes.is_empty())?)?, true).ok()
    };
    let format = match args.format.or_else(by_extension) {
        Some(Format::Locks) => return lock_order(args, path, &name, json, watch),
        Some(Format::Jsonl) => Some(streams::Format::Json),
        Some(Format::Csv) => Some(streams::Format::Csv),
        Some(Format::EventsCsv) => Some(streams::Format::EventsCsv),
        None => None,
    };
    let rules = rules(&args.selection)?;
    let options = streams::Options {
        name: name.clone(),
        format,
        regexes: args.regexes.clone(),
        paths: args.fields.clone(),
        fields: rules.iter().flat_map(Rule::fields).collect(),
        needs_time: rules.iter().any(Rule::has_bounds),
        time_unit: args.time_unit,
        skip_bad_lines: args.skip_bad_lines,
    };
    // A pipe or an archive has a real end.
    let reader = match path.filter(|it| args.follow && it.is_file() && !input::is_compressed(it)) {
        Some(path) => {
            let owned = path.to_owned();
            let follow =
                move || Follow::open(&owned).map(|it| Box::new(it) as Box<dyn Read + Send>);
            Reader::new(follow().map_err(|error| input::unreadable(path, &error))?, options)?
                .rotating(follow)
        }
        None => Reader::new(open(path)?, options)?,
    };
    let show = match (json, args.json_lines) {
        (true, _) => Show::Nothing,
        (_, true) => Show::JsonLines,
        _ => Show::Text,
    };
    watch.catch_interrupts();
    let outcome = Session::new(rules, show, args.follow.then_some(args.lag), watch)?
        .run(feed::Feed::start(reader), args.complete)?;
    if show == Show::JsonLines {
        output::notify(&everyrun_report::warnings(&outcome.warnings));
        output::notify(&everyrun_report::outcome(&outcome, &name, watch.elapsed()));
        return Ok(output::exit(&outcome, &args.selection.allow));
    }
    output::conclude(&outcome, &name, None, &args.selection.allow, json, watch)
}

fn rules(selection: &Selection) -> Result<Vec<Rule>, Diagnostic> {
    let mut rules: Vec<_> = selection
        .named_formulas()
        .map(|(name, text)| Rule::parse(&name, text))
        .collect::<Result<_, _>>()?;
    for (file, text) in selection.read_specs()? {
        rules.extend(Rule::parse_spec(&file, &text)?);
    }
    if rules.is_empty() {
        return Err(Diagnostic::new("there is no property to monitor")
            .with_help("give one, as in -f 'always (request -> eventually reply)', or a file of them with --spec"));
    }
    let chosen = selection.choose(&rules.iter().map(|it| it.name.clone()).collect::<Vec<_>>())?;
    rules.retain(|it| chosen.contains(&it.name));
    Ok(rules)
}

fn open(path: Option<&Path>) -> Result<Box<dyn Read + Send>, Diagnostic> {
    let Some(path) = path else {
        if io::stdin().is_terminal() {
            output::notify("reading events from the terminal; Ctrl-D ends them\n");
        }
        return Ok(Box::new(io::stdin()));
    };
    input::open(path).map_err(|error| input::unreadable(path, &error))
}

fn lock_order(
    args: &Args,
    path: Option<&Path>,
    name: &str,
    json: bool,
    watch: &Watch,
) -> Result<Exit> {
    if args.follow || args.json_lines {
        return Err(Diagnostic::new("a lock trace is read whole")
            .with_help("leave out --follow and --json-lines")
            .into());
    }
    let bytes = input::read_all(open(path)?, Path::new(name), watch.budget.memory() as usize / 2)?;
    let outcome = locks::check(&args.selection, name, &bytes, locks::LOCK_ORDER, watch)?;
    output::conclude(&outcome, name, None, &args.selection.allow, json, watch)
}
