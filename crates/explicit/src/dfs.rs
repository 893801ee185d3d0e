//! Depth-first search, one step at a time.

use everyrun_core::{Budget, Cause, Lease, Model, Successors};

use crate::store::Id;

/// How a depth-first search remembers states.
pub trait Visited {
    /// Gives a number other than 0 for a state that is new, which is then on top of the stack.
    fn enter(&mut self, state: &[u64]) -> Result<Option<Id>, Cause>;

    /// A state on the stack.
    fn get(&mut self, id: Id) -> &[u64];

    /// The state on top is popped.
    fn leave(&mut self, _id: Id) {}
}

/// The order in which successors are tried.
#[derive(Clone, Copy)]
pub enum Order {
    Forward,
    Backward,
    /// Shuffled, with this and the number of the state for a seed.
    Random(u64),
}

impl Order {
    /// A different order for each index. The first is nearest to SPIN's.
    pub fn nth(index: usize) -> Self {
        *[Self::Backward, Self::Forward].get(index).unwrap_or(&Self::Random(index as u64))
    }
}

pub struct Dfs<'a, M: Model, V> {
    pub visited: V,
    /// The successors and faults of the state last expanded.
    pub out: Successors,
    pub states: u64,
    pub transitions: u64,
    model: &'a M,
    order: Order,
    /// Each state, and how many of its successors have been tried. The first has number 0, and the
    /// initial states for successors.
    stack: Vec<(Id, u32)>,
    lease: Lease,
    pub scratch: M::Scratch,
    positions: Vec<usize>,
}

impl<'a, M: Model, V: Visited> Dfs<'a, M, V> {
    pub fn new(model: &'a M, visited: V, order: Order, budget: &Budget) -> Self {
        Self {
            visited,
            out: Successors::default(),
            states: 0,
            transitions: 0,
            model,
            order,
            stack: vec![(0, 0)],
            lease: budget.lease(),
            scratch: model.scratch(budget),
            positions: Vec::new(),
        }
    }

    pub fn depth(&self) -> usize {
        self.stack.len().saturating_sub(2)
    }

    /// Expands the state on top of the stack. Returns false if there is none.
    pub fn expand(&mut self) -> bool {
        self.out.clear();
        match self.stack.last() {
            None => return false,
            Some((0, _)) => self.model.initial(&mut self.scratch, &mut self.out),
            Some(&(id, _)) => {
                self.model.expand(self.visited.get(id), &mut self.scratch, &mut self.out)
            }
        }
        true
    }

    /// Goes to the next new successor of the state just expanded, or back if there is none.
    pub fn descend(&mut self) -> Result<(), Cause> {
        let Some((id, tried)) = self.stack.pop() else { return Ok(()) };
        self.positions.clear();
        self.positions.extend(self.out.states.positions_from(0).map(|(position, _)| position));
        match self.order {
            Order::Forward => {}
            Order::Backward => self.positions.reverse(),
            Order::Random(seed) => {
                fastrand::Rng::with_seed(seed << 32 | u64::from(id)).shuffle(&mut self.positions)
            }
        }
        for (&position, tried) in self.positions.iter().zip(1..).skip(tried as usize) {
            self.transitions += u64::from(id != 0);
            if let Some(next) = self.visited.enter(self.out.states.at(position))? {
                self.states += 1;
                self.stack.push((id, tried));
                return self.lease.push(&mut self.stack, (next, 0));
            }
        }
        self.visited.leave(id);
        Ok(())
    }
}
