//! A model in step with a Büchi automaton (Vardi and Wolper, 1986).

use everyrun_core::{Budget, Fault, FaultKind, Label, Model, Path, StateList, Successors};
use everyrun_logic::{Automaton, Edge};

use crate::components::Acceptance;

/// What becomes of a run that reaches a state with no successor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Endings {
    /// It stays there for ever.
    #[default]
    Repeat,
    /// It is no infinite run.
    Ignore,
}

/// Its states are the model's, with the automaton's in one more word. The automaton reads the
/// letter of the state that is left.
pub struct Product<'a, M> {
    model: &'a M,
    endings: Endings,
    /// By state of the automaton.
    moves: Vec<Vec<Move<'a>>>,
    /// Whether a run that the automaton rejects is still followed, in a state of its own.
    pub follows_all: bool,
    pub acceptance: Acceptance,
}

struct Move<'a> {
    edge: &'a Edge,
    class: u16,
    /// Whether every run is accepted once it is taken, which is reported as a fault.
    decides: bool,
}

pub struct Scratch<S> {
    inner: S,
    source: Vec<u64>,
    out: Successors,
}

impl<'a, M: Model> Product<'a, M> {
    /// With `finite`, reaching a state that accepts everything is a fault and has no successors.
    pub fn new(model: &'a M, automaton: &'a Automaton, endings: Endings, finite: bool) -> Self {
        let components = automaton.accepting_components();
        let mut classes = rustc_hash::FxHashMap::default();
        let mut marks = vec![0];
        let mut classify = |from: usize, edge: &'a Edge| {
            let decides = finite && automaton.is_accepting_sink(edge.target);
            let cycles = !decides
                && components[from].is_some()
                && components[from] == components[edge.target];
            let class = cycles.then(|| {
                *classes.entry(edge.marks).or_insert_with(|| {
                    marks.push(edge.marks);
                    u16::try_from(marks.len() - 1)
                        .expect("a plan has checked the number of classes")
                })
            });
            Move { edge, class: class.unwrap_or(0), decides }
        };
        let states = automaton.states.iter().enumerate();
        let moves = states
            .map(|(from, edges)| edges.iter().map(|edge| classify(from, edge)).collect())
            .collect();
        Self {
            model,
            endings,
            moves,
            follows_all: false,
            acceptance: Acceptance { marks, wanted: automaton.all_marks() },
        }
    }

    /// Whether any cycle could be accepted.
    pub fn has_cycles(&self) -> bool {
        self.acceptance.marks.len() > 1
    }
}

#[inline(always)]
fn push_pair(list: &mut StateList, state: &[u64], automaton: usize) {
    let pair = &mut list.spare(state.len() + 1)[..=state.len()];
    pair[..state.len()].copy_from_slice(state);
    (pair[0], pair[state.len()]) = (state[0] + 1, automaton as u64);
    list.advance(state.len() + 1);
}

/// Puts the model's state in `state`, and returns the automaton's.
#[inline(always)]
pub fn split(pair: &[u64], state: &mut Vec<u64>) -> usize {
    pair[..pair.len() - 1].clone_into(state);
    state[0] -= 1;
    pair[pair.len() - 1] as usize
}

/// The model's part of a path. A cycle is moved as far back as it goes, since the automaton often
/// enters its own only after the model has.
pub fn project(path: &Path) -> Path {
    let model_state = |pair| {
        let mut state = Vec::new();
        split(pair, &mut state);
        state
    };
    let mut states: Vec<_> = path.states.iter().map(model_state).collect();
    let mut cycle: std::collections::VecDeque<_> =
        path.cycle.iter().map(|&it| Label { class: 0, ..it }).collect();
    while let Some(before) = states.len().checked_sub(cycle.len() + 2).filter(|_| !cycle.is_empty())
        && states[before] == states[states.len() - 2]
    {
        states.pop();
        cycle.rotate_right(1);
    }
    let mut list = StateList::default();
    states.iter().for_each(|state| list.push(state));
    Path { states: list, cycle: cycle.into() }
}

impl<M: Model> Model for Product<'_, M> {
    type Scratch = Scratch<M::Scratch>;

    fn scratch(&self, budget: &Budget) -> Self::Scratch {
        Scratch {
            inner: self.model.scratch(budget),
            source: Vec::new(),
            out: Successors::default(),
        }
    }

    fn initial(&self, scratch: &mut Self::Scratch, out: &mut Successors) {
        let mut initial = Successors::default();
        self.model.initial(&mut scratch.inner, &mut initial);
        initial.states.iter().for_each(|state| push_pair(&mut out.states, state, 0));
        out.faults.append(&mut initial.faults);
    }

    #[inline]
    fn expand(
        &self,
        pair: &[u64],
        Scratch { inner, source, out: next }: &mut Self::Scratch,
        out: &mut Successors,
    ) {
        let rejected = self.moves.len();
        let moves = self.moves.get(split(pair, source)).map_or(&[][..], Vec::as_slice);
        let letter = match self.model.letter(source, inner) {
            Ok(letter) => letter,
            Err(fault) => return out.faults.push(fault),
        };
        let mut moves = moves
            .iter()
            .filter(|it| it.edge.admits(letter))
            .map(|it| (it.edge.target, it.class, it.decides));
        let first = moves.next().or(self.follows_all.then_some((rejected, 0, false)));
        let mut expanded = false;
        for (target, class, decides) in first.into_iter().chain(moves) {
            if decides {
                out.faults.push(Fault { kind: FaultKind::Claim, site: u32::MAX });
                continue;
            }
            if !std::mem::replace(&mut expanded, true) {
                next.clear();
                self.model.expand(source, inner, next);
                if next.states.is_empty() && self.endings == Endings::Repeat && !next.has_error() {
                    next.states.push(source);
                }
                out.faults.extend_from_slice(&next.faults);
            }
            for (index, state) in next.states.iter().enumerate() {
                push_pair(&mut out.states, state, target);
                out.labels.push(Label { class, ..*next.labels.get(index).unwrap_or(&Label::IDLE) });
            }
        }
    }
}
