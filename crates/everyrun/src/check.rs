//! `everyrun check`.

use std::collections::HashSet;

use everyrun_core::{Cause, Diagnostic, FaultKind, Outcome, Property, Verdict, Witness};
use everyrun_explicit::{Extent, Finding, Safety, SafetyGoal};
use everyrun_promela::{Options, Promela, Tiering};
use everyrun_report as report;

use crate::args::Check;
use crate::watch::Watch;
use crate::witnesses::{self, Folder};
use crate::{Exit, Result, output};

pub fn check(args: &Check, json: bool, watch: &Watch) -> Result<Exit> {
    let promela = args.model.load(Options::default())?;
    let mut known = FaultKind::ALL.map(|kind| kind.property().to_owned()).to_vec();
    known.extend(promela.temporal_properties().into_iter().filter(|_| !args.count));
    let chosen = args.selection.choose(&known)?;
    args.witness
        .iter()
        .try_for_each(|path| witnesses::check_destination(path, &args.model.path))?;
    let folder = args.witness_dir.as_deref().map(Folder::create).transpose()?;
    let mut checker = Checker {
        args,
        promela: &promela,
        folder,
        saved: false,
        unsaved: None,
        outcome: Outcome::default(),
    };
    checker.outcome.warnings = promela.warnings().to_vec();

    watch.catch_interrupts();
    watch.showing_progress(|| checker.safety(&chosen, watch));
    for name in chosen.into_iter().filter(|name| !known[..FaultKind::ALL.len()].contains(name)) {
        checker.outcome.properties.push(Property::unknown(name, Cause::Unsupported));
    }

    let Checker { mut outcome, folder, unsaved, .. } = checker;
    outcome.warnings.extend(folder.and_then(|folder| folder.leftovers()));
    if json {
        output::print_raw(&report::json::outcome(&outcome))?;
    } else {
        output::notify(&report::warnings(&outcome.warnings));
        output::print(&report::outcome(&outcome, &args.model.file(), watch.elapsed()))?;
    }
    // The verdict took too long to be lost to a full disk.
    if let Some(error) = unsaved {
        output::notify(&report::errors(&[error]));
        return Ok(Exit::BadInput);
    }
    Ok(exit(&outcome, &args.allow))
}

fn exit(outcome: &Outcome, allowed: &[Cause]) -> Exit {
    let is_doubtful =
        |it: &Property| matches!(it.verdict, Verdict::Unknown(cause) if !allowed.contains(&cause));
    match outcome.verdict() {
        Verdict::Violated => Exit::Violated,
        _ if outcome.properties.iter().any(is_doubtful) => Exit::Unknown,
        _ => Exit::Success,
    }
}

struct Checker<'a> {
    args: &'a Check,
    promela: &'a Promela,
    folder: Option<Folder<'a>>,
    /// Whether `--witness` has had its run.
    saved: bool,
    /// Why a witness could not be saved.
    unsaved: Option<Diagnostic>,
    outcome: Outcome,
}

impl Checker<'_> {
    fn safety(&mut self, chosen: &[String], watch: &Watch) {
        let is_chosen = |kind: FaultKind| chosen.iter().any(|name| name == kind.property());
        let kinds = FaultKind::ALL
            .into_iter()
            .filter(|&kind| is_chosen(kind) || kind == FaultKind::RuntimeError);
        let extent = match (&self.folder, self.args.count || self.args.keep_going) {
            (Some(_), _) => Extent::EachState,
            (None, true) => Extent::EachFault,
            (None, false) => Extent::First,
        };
        let goal = SafetyGoal { kinds: kinds.collect(), extent };
        let safety = Safety::search(&self.promela.model(Tiering::Adaptive), &goal, &watch.budget);
        let mut witnesses = self.explain(safety.findings());
        // Nothing was searched beyond a run-time error.
        let erred = !witnesses[FaultKind::RuntimeError as usize].is_empty();
        let cut = safety.cut.or(erred.then_some(Cause::Stopped));
        for kind in goal.kinds {
            let (name, witnesses) =
                (kind.property().to_owned(), std::mem::take(&mut witnesses[kind as usize]));
            self.outcome.properties.push(match cut {
                _ if !witnesses.is_empty() => Property::violated(name, witnesses),
                _ if !is_chosen(kind) => continue,
                Some(cause) => Property::unknown(name, cause),
                None => Property::holds(name, kind.absence()),
            });
        }
        let deadlocks = |it: &Property| {
            it.name == FaultKind::Deadlock.property() && it.verdict == Verdict::Violated
        };
        if self.promela.has_claim()
            && let Some(property) = self.outcome.properties.iter_mut().find(|it| deadlocks(it))
        {
            property.reason += "; SPIN skips this check in a model with a claim, so if the run is meant to \
                                stop there, add `end` labels or use `--skip deadlock`";
        }
        self.outcome.stats = safety.stats;
    }

    /// Replays and saves what was found. Gives, by kind, a witness for each failing statement.
    fn explain(&mut self, findings: impl Iterator<Item = Finding>) -> [Vec<Witness>; 3] {
        let mut witnesses = <[Vec<Witness>; 3]>::default();
        let (mut run, mut places, mut states) = (None, HashSet::new(), HashSet::new());
        for Finding { fault, path, shortest } in findings {
            let run = run.get_or_insert_with(|| self.promela.run());
            let (saved, witness) =
                run.counterexample(&path, fault).expect("a counterexample replays");
            let place =
                witness.failure.as_ref().and_then(|it| Some(it.place.as_ref()?.to_string()));
            let is_new_place = places.insert((fault.kind, place));
            let is_new_state = states.insert(path.iter().last().map(<[u64]>::to_vec));
            let mut written = Ok(());
            if let Some(path) =
                self.args.witness.as_ref().filter(|_| !std::mem::replace(&mut self.saved, true))
            {
                written = witnesses::save(path, &saved);
            }
            if let Some(folder) = self.folder.as_mut().filter(|_| is_new_place || is_new_state) {
                written = written.and(folder.add(&saved));
            }
            self.unsaved = self.unsaved.take().or(written.err());
            if is_new_place {
                witnesses[fault.kind as usize].push(Witness { shortest, ..witness });
            }
        }
        witnesses
    }
}
