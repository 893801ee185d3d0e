//! Sets of states, of which each member of a team holds the slice in its window. The windows are disjoint and
//! cover all states. Every member makes the same calls, in the same order.

mod slicing;
mod team;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};

use everyrun_circuit::Lit;
use num_bigint::BigUint;

pub use self::team::Team;
use crate::diagram::{Bdd, Diagrams, Result};
use crate::encoding::Encoding;
use crate::relation::{self, Relation};

/// By latch.
pub type State = Vec<bool>;

/// The slice changes when the windows do.
#[derive(Clone)]
pub struct Set(Rc<RefCell<Bdd>>);

impl Set {
    pub fn slice(&self) -> Bdd {
        self.0.borrow().clone()
    }
}

pub struct Space<'a> {
    pub encoding: Encoding<'a>,
    pub team: Team<'a>,
    /// These two are made once a member has states.
    relation: OnceCell<Result<Relation>>,
    /// The states that can meet the constraints.
    legal: OnceCell<Result<Bdd>>,
    /// By rank.
    windows: RefCell<Vec<Bdd>>,
    sets: RefCell<Vec<Weak<RefCell<Bdd>>>>,
    /// The nodes that a share may have before it is cut.
    slice_at: usize,
    /// The same, after a cut has been sought in vain.
    rest_until: Cell<usize>,
}

impl<'a> Space<'a> {
    /// The first worker owns everything, until it has `slice_at` nodes.
    pub fn new(encoding: Encoding<'a>, team: Team<'a>, slice_at: usize) -> Self {
        let windows = (0..team.size())
            .map(|rank| encoding.diagrams.yes.negated_if(rank != team.owners().start));
        let (windows, relation, legal) =
            (RefCell::new(windows.collect()), OnceCell::new(), OnceCell::new());
        Self {
            encoding,
            team,
            relation,
            legal,
            windows,
            sets: RefCell::default(),
            slice_at,
            rest_until: 0.into(),
        }
    }

    pub fn diagrams(&self) -> &Diagrams<'a> {
        &self.encoding.diagrams
    }

    fn set(&self, slice: Bdd) -> Set {
        let set = Set(Rc::new(slice.into()));
        if self.team.size() > 1 {
            self.sets.borrow_mut().push(Rc::downgrade(&set.0));
        }
        set
    }

    fn live_sets(&self) -> Vec<Set> {
        self.sets.borrow_mut().retain(|it| it.strong_count() > 0);
        self.sets.borrow().iter().filter_map(Weak::upgrade).map(Set).collect()
    }

    /// What `states` gives, as far as it is in this member's window.
    fn own(&self, states: impl FnOnce() -> Result<Bdd>) -> Result<Set> {
        let window = self.window();
        Ok(self.set(if window.is_false() {
            window
        } else {
            self.diagrams().and(&states()?, &window)?
        }))
    }

    pub fn nothing(&self) -> Set {
        self.set(self.diagrams().no.clone())
    }

    /// Those that can have a frame in which all of `conditions` hold.
    pub fn states_where(&self, conditions: &[Lit]) -> Result<Set> {
        self.own(|| {
            relation::states_where(
                &self.encoding,
                conditions.iter().chain(&self.encoding.circuit.constraints).copied(),
            )
        })
    }

    /// Those of `within` with a signal that depends on no input.
    pub fn filter(&self, within: &Set, signal: Lit) -> Result<Set> {
        self.and(within, &self.own(|| relation::states_where(&self.encoding, [signal]))?)
    }

    pub fn initial(&self) -> Result<Set> {
        let circuit = self.encoding.circuit;
        let resets = circuit.latches.iter().filter_map(|it| Some(it.lit ^ !it.reset?));
        self.states_where(&resets.chain(circuit.initial.iter().copied()).collect::<Vec<_>>())
    }

    pub fn single(&self, state: &State) -> Result<Set> {
        self.own(|| self.encoding.state(state.iter().copied().map(Some)))
    }

    pub fn and(&self, a: &Set, b: &Set) -> Result<Set> {
        Ok(self.set(self.diagrams().and(&a.slice(), &b.slice())?))
    }

    pub fn or(&self, a: &Set, b: &Set) -> Result<Set> {
        Ok(self.set(self.diagrams().or(&a.slice(), &b.slice())?))
    }

    pub fn minus(&self, a: &Set, b: &Set) -> Result<Set> {
        Ok(self.set(self.diagrams().and(&a.slice(), &!&b.slice())?))
    }

    pub fn equal(&self, a: &Set, b: &Set) -> Result<bool> {
        Ok(!self.team.share(a.slice() == b.slice())?.contains(&false))
    }

    pub fn is_empty(&self, set: &Set) -> Result<bool> {
        self.equal(set, &self.nothing())
    }

    pub fn pick(&self, set: &Set) -> Result<Option<State>> {
        let latches = &self.encoding.circuit.latches;
        let state = |values: Vec<bool>| {
            latches.iter().map(|it| values[self.encoding.variable(it.lit) as usize]).collect()
        };
        self.team.first(set.slice().pick().map(state))
    }

    pub fn count(&self, set: &Set) -> Result<BigUint> {
        Ok(self
            .team
            .share(
                self.diagrams().export([&set.slice()]).count(self.encoding.circuit.latches.len()),
            )?
            .into_iter()
            .sum())
    }

    /// The union of what each member has, wherever that lies.
    pub fn gather(&self, states: Vec<Bdd>) -> Result<Vec<Set>> {
        let sets = self.distribute(states)?.into_iter().map(|it| self.set(it)).collect();
        self.rebalance().map(|()| sets)
    }

    fn step(&self, set: &Set, step: impl FnOnce(&Relation, &Bdd) -> Result<Bdd>) -> Result<Set> {
        self.diagrams().pace()?;
        let mut states = set.slice();
        if !states.is_false() {
            states = step(
                self.relation
                    .get_or_init(|| Relation::new(&self.encoding))
                    .as_ref()
                    .map_err(|it| *it)?,
                &states,
            )?;
        }
        Ok(self.gather(vec![states])?.swap_remove(0))
    }

    pub fn image(&self, set: &Set) -> Result<Set> {
        self.step(set, |relation, states| {
            let legal = self.legal.get_or_init(|| {
                relation::states_where(&self.encoding, self.encoding.circuit.constraints.clone())
            });
            self.diagrams()
                .and(&relation.image(&self.encoding, states)?, legal.as_ref().map_err(|it| *it)?)
        })
    }

    /// The states of `within` that have a successor in `set`.
    pub fn preimage(&self, set: &Set, within: &Set) -> Result<Set> {
        self.and(
            &self.step(set, |relation, states| relation.preimage(&self.encoding, states))?,
            within,
        )
    }
}
