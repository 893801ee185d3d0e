//! Runs the command's searches: on its workers if it has any, and from its checkpoint.

use std::collections::BTreeMap;

use everyrun_checkpoint::{Folder, SavedSearch};
use everyrun_core::{Diagnostic, Journal, WorkerStats};
use everyrun_explicit::{Judgement, Means, Partitioning, Plan, Search, Storage, Team};
use everyrun_promela::{Promela, PromelaModel, Reduction};
use serde_json::json;

use super::order::{Answer, Order, Question, Usage};
use crate::args::{Check, Partition, Store};
use crate::watch::Watch;

pub struct Searcher<'a> {
    pub args: &'a Check,
    pub promela: &'a Promela,
    pub watch: &'a Watch,
    pub team: &'a Team<'a>,
    pub checkpoint: Option<Folder>,
    pub workers: Vec<WorkerStats>,
    /// Why the checkpoint could not be kept up, if that is so.
    pub unsaved: Option<Diagnostic>,
}

/// Opens the checkpoint for these `chosen` properties, if one is asked for.
pub fn checkpoint(
    args: &Check,
    promela: &Promela,
    chosen: &[String],
) -> Result<Option<Folder>, Diagnostic> {
    let open = |path| {
        let (texts, options) = promela.source().into_texts();
        let flags = json!({
            "fair": args.fair, "no-reduce": args.no_reduce, "count": args.count,
            "keep-going": args.keep_going, "witness-dir": args.witness_dir.is_some(),
        });
        let formulas: Vec<_> = options.given.iter().map(|it| it.text()).collect();
        let subject = [
            ("source text", json!(texts)),
            ("definitions", json!(options.defines)),
            ("properties", json!([chosen, formulas])),
            ("options", flags),
        ];
        Folder::open(
            path,
            BTreeMap::from(subject.map(|(part, value)| (part.to_owned(), value))),
            args.checkpoint_every,
        )
    };
    args.checkpoint.as_deref().map(open).transpose()
}

impl Searcher<'_> {
    /// Only a search with no limit on its `effort` is worth a checkpoint.
    pub fn faults(
        &mut self,
        question: Question,
        reduction: Reduction,
        effort: u64,
        storage: Storage,
    ) -> (PromelaModel, Search) {
        match self.answer(question, None, reduction, effort, storage) {
            (model, Answer::Faults(search)) => (model, *search),
            _ => unreachable!("an answer fits its question"),
        }
    }

    pub fn formula(
        &mut self,
        question: Question,
        plan: &Plan,
        reduction: Reduction,
        effort: u64,
        storage: Storage,
    ) -> (PromelaModel, Judgement) {
        match self.answer(question, Some(plan), reduction, effort, storage) {
            (model, Answer::Formula(judgement)) => (model, judgement),
            _ => unreachable!("an answer fits its question"),
        }
    }

    pub fn storage(&self) -> Storage {
        if self.args.store == Store::Bitstate { Storage::Bitstate } else { Storage::Exact }
    }

    fn answer(
        &mut self,
        question: Question,
        plan: Option<&Plan>,
        reduction: Reduction,
        effort: u64,
        storage: Storage,
    ) -> (PromelaModel, Answer) {
        let partitioning = if self.args.partition == Partition::Process {
            Partitioning::Process
        } else {
            Partitioning::Hash
        };
        let mut order = Order {
            question,
            reduction,
            lowered: None,
            effort,
            partitioning,
            time_left: self.watch.time_left(),
        };
        let mut model = order.model(self.promela, plan);
        let saved = self.saved_search(&order);
        // A search goes on as it began, whatever this release would make of the model.
        if let Some(setup) =
            saved.as_ref().and_then(|it| it.setup(|| encode(&(&order.question, model.lowered()))))
        {
            let lowered: Vec<u8>;
            (order.question, lowered) = decode(&setup);
            if lowered != model.lowered() {
                order.lowered = Some(lowered);
                model = order.model(self.promela, plan);
            }
        }
        if let Some(result) = saved.as_ref().and_then(SavedSearch::result) {
            return (model, decode(&result));
        }
        let journal = saved.as_ref().map(|it| it as &dyn Journal);
        let means = Means { storage, team: self.team, journal, ..Means::exact(&self.watch.budget) };
        // If a worker is lost, the search finds that out too.
        _ = self.team.ask(0, || Some(order.clone()));
        let mut answer = order.perform(&model, plan, means);
        let usage = self.team.share::<Usage>((0, 0)).unwrap_or_default();
        self.workers
            .iter_mut()
            .zip(usage.into_iter().skip(1))
            .for_each(|(it, usage)| (it.peak_bytes, it.sent_bytes) = usage);
        if let Some(saved) = saved {
            if answer.is_final() {
                if let Answer::Faults(search) = &mut answer {
                    search.shrink();
                }
                saved.finish(encode(&answer));
            }
            saved.close().unwrap_or_else(|error| self.note_failure(&error));
        }
        (model, answer)
    }

    fn saved_search(&mut self, order: &Order) -> Option<SavedSearch> {
        let name = match &order.question {
            Question::Faults { kinds, .. } => format!("safety-{}", kinds.len()),
            Question::Formula { property, .. } => format!("property-{}", property.0),
        };
        let saved = self.checkpoint.as_ref().filter(|_| order.effort == u64::MAX)?.search(&name);
        saved.inspect_err(|error| self.note_failure(error)).ok()
    }

    fn note_failure(&mut self, error: &std::io::Error) {
        self.unsaved.get_or_insert(crate::check::cannot_keep_checkpoint(self.args, error));
    }

    /// Adds a search that counts to the workers' figures.
    pub fn count(&mut self, shares: &[everyrun_core::Share]) {
        for (worker, more) in self.workers.iter_mut().map(|it| &mut it.share).zip(shares) {
            worker.states += more.states;
            worker.transitions += more.transitions;
            worker.crossings += more.crossings;
        }
    }

    /// Lets the workers go.
    pub fn dismiss(&self) {
        _ = self.team.ask(0, || None::<Order>);
    }
}

fn encode(value: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("every list has a length")
}

fn decode<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> T {
    postcard::from_bytes(bytes).expect("a manifest has its version and its checksum")
}
