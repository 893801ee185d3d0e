//! CTL, CTL* and the μ-calculus, on a model's whole graph.

mod equations;
mod graph;
mod terms;
mod witness;

use everyrun_core::{Budget, Cause, Model};
use everyrun_logic::{Automaton, Fixpoint, Paths};

use self::equations::{Equation, Predecessors, Set, solve};
use self::graph::{Graph, Relabelled};
pub use self::terms::Terms;
use self::terms::{Term, TermId};
use crate::bfs::Bfs;
use crate::components::Components;
use crate::edges::{Edges, Keep};
use crate::product::{Endings, Product};
use crate::search::Means;
use crate::store::Id;
use crate::temporal::Judgement;

pub fn check<M: Model>(model: &M, terms: &Terms, means: Means) -> Judgement {
    let graph = match Graph::explore(model, terms.fair, means) {
        Ok(graph) => graph,
        Err(judgement) => return judgement,
    };
    let mut judgement =
        Judgement { stats: graph.stats, complete: true, ..Judgement::unknown(Cause::NoRun) };
    let solver = Solver::new(&graph, terms, means.budget)
        .and_then(|mut solver| solver.evaluate(terms.root).map(|()| solver));
    match solver {
        Ok(solver) => {
            let refuted = graph.initial.iter().find(|&&id| !solver.set(terms.root).has(id));
            if let Some(&start) = refuted.or(graph.initial.first()) {
                judgement.holds = Ok(refuted.is_none());
                judgement.finding = witness::find(&solver, start, refuted.is_none());
            }
        }
        Err(cause) => judgement.holds = Err(cause),
    }
    judgement
}

struct Solver<'a> {
    graph: &'a Graph,
    predecessors: Predecessors,
    terms: &'a Terms,
    budget: &'a Budget,
    /// By term: where it is true, given the values that the fixpoints around it have now.
    sets: Vec<Option<Set>>,
}

/// Terms that depend on one another, and can be solved together.
#[derive(Default)]
struct Block {
    members: Vec<TermId>,
    /// What they use that depends on none of them.
    inputs: Vec<TermId>,
}

impl<'a> Solver<'a> {
    fn new(graph: &'a Graph, terms: &'a Terms, budget: &'a Budget) -> Result<Self, Cause> {
        let predecessors = Predecessors::new(&graph.edges, graph.store.id_limit(), budget)?;
        Ok(Self {
            graph,
            predecessors,
            terms,
            budget,
            sets: terms.terms.iter().map(|_| None).collect(),
        })
    }

    fn set(&self, term: TermId) -> &Set {
        let term =
            if let Term::Variable(fixpoint) = self.terms.terms[term] { fixpoint } else { term };
        self.sets[term].as_ref().expect("operands are evaluated first")
    }

    fn states(&self, has: impl Fn(Id) -> bool + Sync + Send) -> Result<Set, Cause> {
        Set::new(self.graph.store.id_limit(), self.budget, has)
    }

    fn evaluate(&mut self, id: TermId) -> Result<(), Cause> {
        let term = &self.terms.terms[id];
        if self.sets[id].is_some() && self.terms.free[id].is_empty() {
            return Ok(());
        }
        if let Term::Fixpoint(sign, body) = *term {
            return match self.block(id, sign) {
                Some(block) => self.solve_block(&block, sign),
                None => self.iterate(id, sign, body),
            };
        }
        term.operands().iter().try_for_each(|&operand| self.evaluate(operand))?;
        self.budget.check()?;
        let operands: Vec<_> = term.operands().iter().map(|&operand| self.set(operand)).collect();
        let successors = |state| self.graph.edges.successors(state);
        self.sets[id] = Some(match *term {
            Term::Variable(_) | Term::Fixpoint(..) => return Ok(()),
            Term::Constant(value) => self.states(|_| value),
            Term::Atom(atom, value) => {
                self.states(|state| (self.graph.letter(state) >> atom & 1 == 1) == value)
            }
            Term::Or(_) => self.states(|state| operands.iter().any(|set| set.has(state))),
            Term::And(_) => self.states(|state| operands.iter().all(|set| set.has(state))),
            Term::Next(Paths::Some, _) => {
                self.states(|state| successors(state).any(|to| operands[0].has(to)))
            }
            Term::Next(Paths::All, _) => {
                self.states(|state| successors(state).all(|to| operands[0].has(to)))
            }
            Term::Runs { exists, ref automaton, .. } => {
                self.with_accepted_run(automaton, operands, exists)
            }
        }?);
        Ok(())
    }

    /// The block of a fixpoint, unless one of the other sign is part of it.
    fn block(&self, root: TermId, sign: Fixpoint) -> Option<Block> {
        let (mut block, mut open) = (Block::default(), vec![root]);
        while let Some(id) = open.pop() {
            match self.terms.terms[id] {
                _ if id != root
                    && !self.terms.free[id].iter().any(|it| block.members.contains(it)) =>
                {
                    block.inputs.push(id)
                }
                Term::Fixpoint(inner, _) if inner != sign => return None,
                Term::Variable(_) => {}
                ref term => {
                    block.members.push(id);
                    open.extend(term.operands());
                }
            }
        }
        Some(block)
    }

    /// A greatest solution is the complement of the least one of the dual equations.
    fn solve_block(
        &mut self,
        Block { members, inputs }: &Block,
        sign: Fixpoint,
    ) -> Result<(), Cause> {
        inputs.iter().try_for_each(|&input| self.evaluate(input))?;
        let is_least = sign == Fixpoint::Least;
        let index = |&term: &TermId| {
            let position = |term| members.iter().chain(inputs).position(|&it| it == term);
            let bound =
                if let Term::Variable(fixpoint) = self.terms.terms[term] { fixpoint } else { term };
            position(term).or_else(|| position(bound)).expect("a block is closed")
        };
        let equations = members.iter().map(|&id| {
            let operands: Vec<_> = self.terms.terms[id].operands().iter().map(index).collect();
            match (&self.terms.terms[id], is_least) {
                (Term::Next(Paths::Some, _), true) | (Term::Next(Paths::All, _), false) => {
                    Equation::InSomeSuccessor(operands[0])
                }
                (Term::Next(..), _) => Equation::InEverySuccessor(operands[0]),
                (Term::And(_), true) | (Term::Or(_), false) => Equation::All(operands),
                _ => Equation::Any(operands),
            }
        });
        let equations: Vec<_> = equations
            .chain(inputs.iter().map(|&id| Equation::Known(self.set(id), is_least)))
            .collect();
        let solution = solve(&equations, &self.graph.edges, &self.predecessors, self.budget)?;
        for (equation, &id) in members.iter().enumerate() {
            self.sets[id] = Some(self.states(|state| solution.holds(equation, state) == is_least)?);
        }
        Ok(())
    }

    /// Alternation: approximates the outer fixpoint, and solves what is inside anew each time.
    fn iterate(&mut self, id: TermId, sign: Fixpoint, body: TermId) -> Result<(), Cause> {
        self.sets[id] = Some(self.states(|_| sign == Fixpoint::Greatest)?);
        loop {
            self.evaluate(body)?;
            let next = self.set(body);
            if next.members == self.set(id).members {
                return Ok(());
            }
            self.sets[id] = Some(self.states(|state| next.has(state))?);
        }
    }

    /// The states from which some fair run is accepted or, without `exists`, from which none is.
    fn with_accepted_run(
        &self,
        automaton: &Automaton,
        atoms: Vec<&Set>,
        exists: bool,
    ) -> Result<Set, Cause> {
        let model = Relabelled { graph: self.graph, atoms, start: None };
        let product = Product::new(&model, automaton, Endings::Repeat, false);
        let mut bfs =
            Bfs::new(&product, self.budget, Some(Edges::new(Keep::All, self.budget)?), || ())?;
        bfs.start()?;
        while bfs.frontier() > 0 {
            bfs.advance()?;
        }
        let starts: Vec<_> = bfs.levels.ids(0).collect();
        let (store, edges) = bfs.into_graph();
        let components =
            Components::find(&edges, store.id_limit(), &product.acceptance, self.budget)?;
        let accepting =
            Set::new(store.id_limit(), self.budget, |pair| components.numbers[pair as usize] != 0)?;
        let reaches = [
            Equation::Any(vec![1, 2]),
            Equation::Known(&accepting, true),
            Equation::InSomeSuccessor(0),
        ];
        let solution = solve(
            &reaches,
            &edges,
            &Predecessors::new(&edges, store.id_limit(), self.budget)?,
            self.budget,
        )?;
        let (mut set, mut buffer) = (self.states(|_| false)?, Vec::new());
        for pair in starts {
            set.members[Relabelled::id(store.get(pair, &mut buffer)) as usize] =
                solution.holds(0, pair) == exists;
        }
        Ok(set)
    }
}
