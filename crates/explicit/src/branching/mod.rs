//! CTL, CTL* and the μ-calculus, on a model's whole graph.

mod graph;
mod terms;
mod witness;

use everyrun_core::{Cause, Model};
use everyrun_logic::{Automaton, Fixpoint, Paths};

use self::graph::{Graph, Relabelled};
pub use self::terms::Terms;
use self::terms::{Term, TermId};
use crate::bfs::Bfs;
use crate::cycles::Cycles;
use crate::edges::{Edges, Inward, Keep};
use crate::equations::{Equation, Predecessors, Set, solve};
use crate::partition::Partition;
use crate::product::{Endings, Product};
use crate::search::Means;
use crate::store::Id;
use crate::temporal::Judgement;

pub fn check<M: Model>(model: &M, terms: &Terms, means: Means) -> Judgement {
    let graph = match Graph::explore(model, terms.fair, means) {
        Ok(graph) => graph,
        Err(judgement) => return judgement,
    };
    let (team, means) = (means.team, Means { journal: None, effort: u64::MAX, ..means });
    let solved = Solver::new(&graph, terms, means).and_then(|mut solver| {
        solver.evaluate(terms.root)?;
        let starts =
            graph.initial.iter().map(|&id| (solver.set(terms.root).has(id), team.node(id)));
        Ok((team.share(starts.min())?.into_iter().flatten().min().ok_or(Cause::NoRun)?, solver))
    });
    // The verdict stands though the run that shows it may be too much.
    let (holds, shown) = match team.settle(solved) {
        Ok(((holds, start), solver)) => {
            (Ok(holds), team.settle(witness::find(&solver, start, holds)))
        }
        Err(cause) => (Err(cause), Ok(None)),
    };
    let (unshown, finding) = (shown.as_ref().err().copied(), shown.ok().flatten());
    Judgement {
        holds,
        finding,
        unshown,
        stats: graph.stats,
        shares: graph.shares.clone(),
        coverage: None,
        complete: true,
    }
}

struct Solver<'a> {
    graph: &'a Graph,
    predecessors: Predecessors,
    terms: &'a Terms,
    means: Means<'a>,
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
    fn new(graph: &'a Graph, terms: &'a Terms, means: Means<'a>) -> Result<Self, Cause> {
        let predecessors =
            Predecessors::new(&graph.edges, graph.store.id_limit(), means.team, means.budget)?;
        Ok(Self {
            graph,
            predecessors,
            terms,
            means,
            sets: terms.terms.iter().map(|_| None).collect(),
        })
    }

    fn set(&self, term: TermId) -> &Set {
        let term =
            if let Term::Variable(fixpoint) = self.terms.terms[term] { fixpoint } else { term };
        self.sets[term].as_ref().expect("operands are evaluated first")
    }

    fn states(&self, has: impl Fn(Id) -> bool + Sync + Send) -> Result<Set, Cause> {
        Set::new(self.graph.store.id_limit(), self.means.budget, has)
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
        self.means.budget.check()?;
        let operands: Vec<_> = term.operands().iter().map(|&operand| self.set(operand)).collect();
        self.sets[id] = Some(match *term {
            Term::Variable(_) | Term::Fixpoint(..) => return Ok(()),
            Term::Constant(value) => self.states(|_| value),
            Term::Atom(atom, value) => {
                self.states(|state| (self.graph.letter(state) >> atom & 1 == 1) == value)
            }
            Term::Or(_) => self.states(|state| operands.iter().any(|set| set.has(state))),
            Term::And(_) => self.states(|state| operands.iter().all(|set| set.has(state))),
            Term::Next(paths, _) => {
                let Graph { edges, .. } = self.graph;
                let (inward, is_all) = (
                    Inward::new(edges, operands[0], self.means.team, self.means.budget)?,
                    paths == Paths::All,
                );
                self.states(|state| {
                    edges.from(state).any(|edge| inward.has(edge) != is_all) != is_all
                })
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
        let solution = solve(
            &equations,
            &self.graph.edges,
            &self.predecessors,
            self.means.team,
            self.means.budget,
        )?;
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
            if !self.means.team.any(next.members != self.set(id).members)? {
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
        let Means { team, budget, .. } = self.means;
        let model = Relabelled { graph: self.graph, atoms, start: None, rank: team.rank() };
        let product = Product::new(&model, automaton, Endings::Repeat, false);
        // The next step settles its own failures, and would take an earlier one for its own.
        team.any(false)?;
        let edges = Edges::new(Keep::All, team, budget).map(Some);
        let mut bfs = Bfs::new(&product, self.means, Some(Partition::Addressed), edges, || ())?;
        let mut made = bfs.start();
        while bfs.census(made, ()).0.map(|()| bfs.frontier() > 0)? {
            made = bfs.advance();
        }
        let starts: Vec<_> = bfs.levels.ids(0).collect();
        let (store, edges) = bfs.into_graph();
        let accepted =
            Cycles { store: &store, edges: &edges, acceptance: &product.acceptance, team, budget }
                .reaching()?;
        let (mut set, mut buffer) = (self.states(|_| false)?, Vec::new());
        for pair in starts {
            set.members[Relabelled::node(store.get(pair, &mut buffer)).id as usize] =
                accepted.has(pair) == exists;
        }
        Ok(set)
    }
}
