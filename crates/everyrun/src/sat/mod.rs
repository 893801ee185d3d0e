//! `everyrun sat`.

mod crew;
mod print;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use everyrun_checkpoint::{Folder, SavedSearch};
use everyrun_core::{Budget, Cause, Diagnostic};
use everyrun_report as report;
use everyrun_sat::{Answer, Cnf, Dimacs, Search};

pub use self::crew::obey;
use self::print::Outcome;
use crate::args::{Limits, duration};
use crate::watch::Watch;
use crate::{Exit, Result, cluster, input, output};

#[derive(clap::Args)]
#[command(
    after_help = "Exit codes: 10 satisfiable, 20 unsatisfiable, 0 unknown, 2 bad usage or input."
)]
pub struct Args {
    /// The formula in DIMACS, which may be compressed as .gz, .xz or .zst [default: standard input]
    #[arg(value_name = "CNF")]
    path: Option<PathBuf>,
    /// Write a refutation in DRAT; the search then has one thread
    #[arg(long, value_name = "FILE", conflicts_with_all = ["checkpoint", "workers", "local_workers"])]
    proof: Option<PathBuf>,
    /// Save progress there, and resume from it if it fits this input
    #[arg(long, value_name = "DIR")]
    checkpoint: Option<PathBuf>,
    /// How often to save it
    #[arg(long, value_name = "TIME", default_value = "60s", requires = "checkpoint", value_parser = duration)]
    checkpoint_every: Duration,
    #[command(flatten)]
    cluster: cluster::Args,
}

pub fn sat(args: &Args, limits: &Limits, json: bool, watch: &Watch) -> Result<Exit> {
    watch.catch_interrupts();
    let dimacs = match read(args.path.as_deref().filter(|it| *it != "-"), &watch.budget) {
        Ok(dimacs) => dimacs?,
        Err(cause) => return Outcome::new(Err(cause), None).print(json, watch),
    };
    let mut outcome = Outcome::new(Err(Cause::Stopped), Some(&dimacs));
    dimacs.warnings.iter().for_each(|warning| outcome.warn(warning.clone(), json));
    let checkpoint =
        args.checkpoint.as_deref().map(|path| Checkpoint::open(path, args, &dimacs.cnf));
    let checkpoint = checkpoint.transpose()?;
    let mut search = match &checkpoint {
        Some(it) => Search::resume(&dimacs.cnf, &it.saved).map_err(|why| it.refusal(why))?,
        None => Search::new(&dimacs.cnf),
    };
    let gauge = search.gauge();
    watch.describe_progress(move |elapsed| {
        format!("solving: {}", print::progress(gauge.read(), elapsed))
    });
    outcome.answer = watch.showing_progress(|| match &args.proof {
        Some(path) => prove(&mut search, &dimacs, path, args, watch),
        None => crew::solve(&mut search, &args.cluster, limits, watch, &mut outcome, json),
    })?;
    outcome.progress = search.gauge().read();
    let unsaved = checkpoint.and_then(|it| it.close().err());
    let exit = outcome.print(json, watch)?;
    output::notify(&report::errors(unsaved.as_slice()));
    Ok(if unsaved.is_some() { Exit::BadInput } else { exit })
}

/// Reads on a thread of its own, so that the limits hold even for a pipe that stays silent.
fn read(path: Option<&Path>, budget: &Budget) -> Result<Result<Dimacs, Diagnostic>, Cause> {
    let (path, (sender, receiver)) = (path.map(Path::to_owned), mpsc::channel());
    std::thread::spawn(move || {
        let parse = |input: &mut dyn Read, name: &str| {
            Dimacs::read(BufReader::with_capacity(1 << 16, input), name)
        };
        _ = sender.send(match &path {
            Some(path) => input::open(path)
                .map_err(|error| input::unreadable(path, &error))
                .and_then(|mut file| parse(&mut file, &path.display().to_string())),
            None => parse(&mut io::stdin(), "standard input"),
        });
    });
    loop {
        match receiver.recv_timeout(Duration::from_millis(20)) {
            Ok(read) => return Ok(read),
            Err(RecvTimeoutError::Timeout) => budget.check()?,
            Err(RecvTimeoutError::Disconnected) => panic!("the reader has failed"),
        }
    }
}

fn prove(
    search: &mut Search,
    dimacs: &Dimacs,
    path: &Path,
    args: &Args,
    watch: &Watch,
) -> Result<Result<Answer, Cause>, Diagnostic> {
    let failure = |why: &dyn Display| {
        Diagnostic::new(format!("cannot write the proof {}: {why}", path.display()))
    };
    let real = |path: &Path| path.canonicalize().ok();
    if real(path).is_some_and(|proof| args.path.as_deref().and_then(real) == Some(proof)) {
        return Err(failure(&"it is the formula's own file"));
    }
    File::create(path)
        .and_then(|file| search.with_proof(&dimacs.names, file, &watch.budget))
        .map_err(|error| failure(&error))
}

struct Checkpoint<'a> {
    path: &'a Path,
    saved: SavedSearch,
    /// It holds the lock.
    _folder: Folder,
}

impl<'a> Checkpoint<'a> {
    fn open(path: &'a Path, args: &Args, cnf: &Cnf) -> Result<Self, Diagnostic> {
        let subject = BTreeMap::from([("clauses".to_owned(), fingerprint(cnf).into())]);
        let folder = Folder::open(path, subject, args.checkpoint_every)?;
        let saved = folder.search("sat").map_err(|error| failure(path, "use", error))?;
        Ok(Self { path, saved, _folder: folder })
    }

    fn refusal(&self, why: impl Display) -> Diagnostic {
        failure(self.path, "use", why)
            .with_help("name another folder, or delete this one to start again")
    }

    fn close(self) -> Result<(), Diagnostic> {
        self.saved.close().map_err(|error| failure(self.path, "keep", error))
    }
}

fn failure(checkpoint: &Path, verb: &str, why: impl Display) -> Diagnostic {
    Diagnostic::new(format!("cannot {verb} the checkpoint {}: {why}", checkpoint.display()))
}

fn fingerprint(cnf: &Cnf) -> String {
    input::fingerprint(
        cnf.clauses().map(|it| it.iter().chain(&[0]).flat_map(|lit| lit.to_le_bytes()).collect()),
    )
}
