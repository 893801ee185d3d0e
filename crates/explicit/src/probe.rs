//! Depth-first probes, for the deep fault in a space too wide to reach it level by level.
//!
//! One order of search can be very unlucky, so three share the steps (swarm verification:
//! Holzmann, Joshi and Groce, 2008). They prove nothing, and only ever find faults sooner.

use everyrun_core::{Budget, Cause, Fault, Lease, Model, StateList, Successors};

use crate::store::{Id, Store, Writer};

#[derive(Clone, Copy)]
enum Order {
    Forward,
    Backward,
    /// Shuffled, with the id of the state for a seed.
    Random,
}

/// A state on the stack, and how many of its successors have been tried. The first has id 0, and
/// the initial states for successors.
#[derive(Clone, Copy)]
struct Frame {
    id: Id,
    tried: u32,
}

struct Dfs<'a, M: Model> {
    model: &'a M,
    order: Order,
    store: Store,
    writer: Writer,
    stack: Vec<Frame>,
    lease: Lease,
    scratch: M::Scratch,
    buffer: Vec<u64>,
    out: Successors,
    positions: Vec<usize>,
}

pub struct Probes<'a, M: Model> {
    model: &'a M,
    budget: &'a Budget,
    searches: Vec<Dfs<'a, M>>,
    steps: u64,
}

impl<'a, M: Model> Probes<'a, M> {
    pub fn new(model: &'a M, budget: &'a Budget) -> Self {
        Self { model, budget, searches: Vec::new(), steps: 0 }
    }

    /// The steps that are owed when the main search has `states`, if they are worth taking. The
    /// share starts large, while it costs no time that anyone would notice.
    pub fn due(&self, states: u64) -> Option<u64> {
        let share = (states / 2).min(100_000) + states / 20;
        Some(share.saturating_sub(self.steps)).filter(|&steps| steps >= 2000)
    }

    /// Takes so many steps, or fewer if that leads to a `wanted` fault. Probes that run out of
    /// memory give it back and end for good.
    pub fn run(
        &mut self,
        steps: u64,
        wanted: impl Fn(&Fault) -> bool,
    ) -> Option<(Fault, StateList)> {
        let found = self.try_run(steps, wanted);
        self.steps += steps;
        if found.is_err() {
            self.searches.clear();
        }
        found.ok()?
    }

    fn try_run(
        &mut self,
        steps: u64,
        wanted: impl Fn(&Fault) -> bool,
    ) -> Result<Option<(Fault, StateList)>, Cause> {
        if self.steps == 0 {
            for order in [Order::Backward, Order::Forward, Order::Random] {
                self.searches.push(Dfs::new(self.model, self.budget, order)?);
            }
        }
        let steps = steps / self.searches.len().max(1) as u64;
        for search in &mut self.searches {
            for _ in 0..steps {
                self.budget.check()?;
                let Some(&Frame { id, .. }) = search.stack.last() else { break };
                search.expand(id);
                if let Some(&fault) = search.out.faults.iter().find(|fault| wanted(fault)) {
                    return Ok(Some((fault, search.shortcut())));
                }
                search.descend()?;
            }
        }
        Ok(None)
    }
}

impl<'a, M: Model> Dfs<'a, M> {
    fn new(model: &'a M, budget: &Budget, order: Order) -> Result<Self, Cause> {
        Ok(Self {
            model,
            order,
            store: Store::new(1, budget)?,
            writer: Writer::default(),
            stack: vec![Frame { id: 0, tried: 0 }],
            lease: budget.lease(),
            scratch: model.scratch(budget),
            buffer: Vec::new(),
            out: Successors::default(),
            positions: Vec::new(),
        })
    }

    fn expand(&mut self, id: Id) {
        self.out.clear();
        match id {
            0 => self.model.initial(&mut self.scratch, &mut self.out),
            _ => self.model.expand(
                self.store.get(id, &mut self.buffer),
                &mut self.scratch,
                &mut self.out,
            ),
        }
    }

    /// Goes to the next new successor of the state just expanded, or back if there is none.
    fn descend(&mut self) -> Result<(), Cause> {
        let Some(Frame { id, tried }) = self.stack.pop() else { return Ok(()) };
        self.positions.clear();
        self.positions.extend(self.out.states.positions_from(0).map(|(position, _)| position));
        match self.order {
            Order::Forward => {}
            Order::Backward => self.positions.reverse(),
            Order::Random => fastrand::Rng::with_seed(id.into()).shuffle(&mut self.positions),
        }
        for (&position, tried) in self.positions.iter().zip(1..).skip(tried as usize) {
            if let Some(next) = self.store.insert(&mut self.writer, self.out.states.at(position))? {
                self.stack.push(Frame { id, tried });
                return self.lease.push(&mut self.stack, Frame { id: next, tried: 0 });
            }
        }
        Ok(())
    }

    /// The path on the stack, leaving out every stretch that one edge can skip.
    fn shortcut(&mut self) -> StateList {
        let (mut ids, mut here) = (Vec::new(), 0);
        while here + 1 < self.stack.len() {
            self.expand(self.stack[here].id);
            // Ids grow along the stack.
            let depth =
                |state| self.stack.binary_search_by_key(&self.store.find(state)?, |it| it.id).ok();
            here = self.out.states.iter().filter_map(depth).fold(here + 1, usize::max);
            ids.push(self.stack[here].id);
        }
        self.store.list(ids)
    }
}
