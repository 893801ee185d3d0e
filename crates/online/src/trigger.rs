//! Finds the bindings for which a step may change what some formulas are.
//!
//! The promise is this: over steps that fire no trigger for a binding, each formula evaluates to the
//! same term for it, but for the origins of new waits. An event fires for its own step only, so the
//! step after it may differ from it.

use hashbrown::HashMap;

use crate::eval::Eval;
use crate::graph::{Graph, Lit, NodeId, Op};
use crate::pattern::{Cell, Slots, Tuple, column, members};
use crate::term::Term;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Trigger {
    /// An event matches this pattern, or has the fields of this comparison.
    Event(NodeId),
    /// This formula with no variables and no future has changed. With what it was last.
    Signal(NodeId, Option<Term>),
    /// A row of this `since` has changed.
    Past(NodeId),
    Always,
}

#[derive(Clone, Debug)]
pub struct Triggers {
    slots: Slots,
    all: Vec<Trigger>,
    /// Empty between uses.
    pattern: Vec<Cell>,
}

impl Trigger {
    /// The variables that it gives a value whenever it fires.
    fn binds(&self, graph: &Graph) -> Slots {
        match self {
            Self::Event(id) if matches!(graph.nodes[*id].op, Op::Match(_)) => graph.nodes[*id].free,
            _ => 0,
        }
    }
}

impl Triggers {
    /// For the bindings of `slots` in `formulas`.
    pub fn new(graph: &Graph, slots: Slots, formulas: impl IntoIterator<Item = Lit>) -> Self {
        let mut finder = Finder { graph, slots, found: HashMap::new() };
        Self {
            slots,
            all: finder.union(formulas),
            pattern: vec![None; slots.count_ones() as usize],
        }
    }

    /// Calls `visit` with a pattern for the bindings that each trigger fires for. An empty cell
    /// admits any value.
    #[inline]
    pub fn fire(&mut self, eval: &mut Eval, mut visit: impl FnMut(&[Cell])) {
        let (graph, slots, cells) = (eval.graph, self.slots, &mut self.pattern[..]);
        for trigger in &mut self.all {
            match trigger {
                Trigger::Event(id) => {
                    let node = &graph.nodes[*id];
                    for event in eval.history.events(node.delay) {
                        let fires = match &node.op {
                            Op::Match(pattern) if pattern.is_about(event) => {
                                pattern.bind(event, slots, cells)
                            }
                            Op::Compare(_, fields) => {
                                fields.iter().all(|it| event.field_or_name(it).is_some())
                            }
                            _ => continue,
                        };
                        if fires {
                            visit(cells);
                        }
                        cells.iter_mut().for_each(|it| *it = None);
                    }
                }
                Trigger::Signal(id, last) => {
                    let now = eval.eval(Lit::new(*id));
                    if last.as_ref() != Some(&now) {
                        *last = Some(now);
                        visit(cells);
                    }
                }
                Trigger::Past(id) => {
                    let node = &graph.nodes[*id];
                    for changed in eval.pasts[node.store].changed() {
                        let cell =
                            |slot| column(node.free, slot).and_then(|at| changed[at].clone());
                        visit(&members(slots).map(cell).collect::<Tuple>());
                    }
                }
                Trigger::Always => visit(cells),
            }
        }
    }

    /// The variables that every trigger gives a value.
    pub fn always_bound(&self, graph: &Graph) -> Slots {
        self.all.iter().fold(self.slots, |all, it| all & it.binds(graph))
    }

    /// The `since` nodes whose changes it must be told of.
    pub fn pasts(&self) -> impl Iterator<Item = NodeId> {
        self.all.iter().filter_map(|it| if let Trigger::Past(id) = it { Some(*id) } else { None })
    }
}

struct Finder<'a> {
    graph: &'a Graph,
    slots: Slots,
    found: HashMap<NodeId, Vec<Trigger>>,
}

impl Finder<'_> {
    fn union(&mut self, formulas: impl IntoIterator<Item = Lit>) -> Vec<Trigger> {
        let mut all: Vec<_> = formulas.into_iter().flat_map(|it| self.of(it.node())).collect();
        all.sort_unstable();
        all.dedup();
        all
    }

    fn of(&mut self, id: NodeId) -> Vec<Trigger> {
        if let Some(known) = self.found.get(&id) {
            return known.clone();
        }
        let (graph, node) = (self.graph, &self.graph.nodes[id]);
        let triggers = match &node.op {
            Op::True | Op::Next(_) => Vec::new(),
            _ if node.free == 0 && !node.has_future => vec![Trigger::Signal(id, None)],
            Op::Compare(_, fields) if fields.is_empty() => Vec::new(),
            Op::Match(_) | Op::Compare(..) => vec![Trigger::Event(id)],
            Op::Since(_) => vec![Trigger::Past(id)],
            // It depends on the times between the last few steps.
            Op::Until { span, rest: Some(_), .. } if span.interval.bound.is_some() => {
                vec![Trigger::Always]
            }
            // One guard keeps the whole false. The best is the one that binds the most.
            Op::And(parts) if node.guard == Some(false) => {
                let guards = parts.iter().filter(|&&it| graph.guard(it) == Some(false));
                let choices: Vec<_> = guards.map(|it| self.of(it.node())).collect();
                let bound = |trigger: &Trigger| (trigger.binds(graph) & self.slots).count_ones();
                choices.into_iter().max_by_key(|it| it.iter().map(bound).min()).unwrap_or_default()
            }
            op => self.union(op.operands()),
        };
        self.found.insert(id, triggers.clone());
        triggers
    }
}
