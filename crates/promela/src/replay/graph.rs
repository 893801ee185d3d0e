//! A small model's states and edges, for drawing.

use everyrun_core::{Budget, Label, Model, StateGraph, Successors};
use rustc_hash::FxHashMap;

use super::stepper::Position;
use super::view::View;
use super::{Explainer, Run};
use crate::{Promela, Purpose, Reduction};

impl Promela {
    /// The unreduced state graph, or `None` if it has over `limit` states or `budget` runs out.
    pub fn graph(&self, limit: usize, budget: &Budget) -> Option<StateGraph> {
        let model =
            self.model(Purpose { reduction: Reduction::None, fair: true, ..Purpose::default() });
        let (mut scratch, mut out) = (model.scratch(budget), Successors::default());
        model.initial(&mut scratch, &mut out);
        let mut states: Vec<_> = out.states.iter().map(<[u64]>::to_vec).collect();
        let mut numbers: FxHashMap<_, _> = states.iter().cloned().zip(0..).collect();
        let (mut edges, mut faulty) = (Vec::<(usize, usize, Label)>::new(), Vec::new());
        while let Some(state) = states.get(faulty.len()) {
            out.clear();
            model.expand(state, &mut scratch, &mut out);
            for (to, &label) in out.states.iter().zip(&out.labels) {
                let to = *numbers
                    .entry(to.to_vec())
                    .or_insert_with(|| (states.len(), states.push(to.to_vec())).0);
                edges.push((faulty.len(), to, label));
            }
            faulty.push(!out.faults.is_empty());
            (states.len() <= limit && budget.check().is_ok()).then_some(())?;
        }
        let (mut explainer, mut run) =
            (Explainer::new(self, &model, None), Run::of(self, model.routines.program.clone()));
        let mut graph = StateGraph {
            states: states.iter().map(|state| run.describe(state)).zip(faulty).collect(),
            edges: Vec::new(),
        };
        for (from, to, label) in edges {
            run.position = Some(Position { state: states[from].clone(), exclusive: None });
            let decisions = explainer
                .edge(Some(&states[from]), &states[to], label)
                .expect("an edge has its steps");
            let steps = decisions.into_iter().filter_map(|decision| run.take(decision).ok()?);
            let actions = steps.flat_map(|step| std::iter::once(step.action).chain(step.partner));
            graph.edges.push((
                from,
                to,
                actions.map(|it| format!("{}: {}", it.process, it.statement)).collect(),
            ));
        }
        Some(graph)
    }
}

impl Run<'_> {
    /// Where each process is, and each variable that is not zero.
    fn describe(&mut self, state: &[u64]) -> Vec<String> {
        let mut view = View::new(&mut self.stepper, &self.program, state);
        let mut lines = Vec::new();
        for (pid, process) in view.processes().iter().enumerate() {
            let first = self.program.proctypes[process.proctype].locations[process.location(state)]
                .options[0]
                .commands[0];
            lines.push(format!(
                "{} at line {}",
                view.process_name(pid),
                self.promela.syntax.sources.place(self.program.commands[first].span).line
            ));
        }
        lines.extend(
            view.changes_since(None, None).into_iter().map(|it| format!("{} = {}", it.name, it.to)),
        );
        lines
    }
}
