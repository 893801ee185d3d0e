//! Conditions on cuts, in the forms that the detection algorithms tell apart.

use std::collections::BTreeMap;

use everyrun_events::ChainId;

/// A number with twelve decimal places.
pub type Number = i128;
pub const ONE: Number = 1_000_000_000_000;

/// A value that depends on how many events of one chain are done.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Steps<T> {
    /// From so many events on, it has this value. The first is for none, and neighbours differ.
    pub changes: Vec<(u32, T)>,
}

impl<T: Copy + PartialEq> Steps<T> {
    pub fn new(initial: T) -> Self {
        Self { changes: vec![(0, initial)] }
    }

    pub fn last(&self) -> T {
        self.changes[self.changes.len() - 1].1
    }

    /// `done` must be more than at any earlier call.
    pub fn set(&mut self, done: u32, value: T) {
        if value != self.last() {
            self.changes.push((done, value));
        }
    }

    pub fn at(&self, done: u32) -> T {
        self.changes[self.changes.partition_point(|it| it.0 <= done) - 1].1
    }

    pub fn values(&self) -> impl Iterator<Item = T> {
        self.changes.iter().map(|it| it.1)
    }

    pub fn map<U: Copy + PartialEq>(&self, convert: impl Fn(T) -> U) -> Steps<U> {
        let mut steps = Steps::new(convert(self.changes[0].1));
        self.changes[1..].iter().for_each(|&(done, value)| steps.set(done, convert(value)));
        steps
    }

    fn zip(&self, other: &Self, combine: impl Fn(T, T) -> T) -> Self {
        let (mut left, mut right) = (&self.changes[..], &other.changes[..]);
        let mut steps = Self::new(combine(left[0].1, right[0].1));
        while let Some(done) = [left, right].iter().filter_map(|it| Some(it.get(1)?.0)).min() {
            for side in [&mut left, &mut right] {
                *side = &side[usize::from(side.get(1).is_some_and(|it| it.0 == done))..];
            }
            steps.set(done, combine(left[0].1, right[0].1));
        }
        steps
    }
}

/// A constant, plus a value from each of some chains, plus conditions that count as numbers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sum {
    pub constant: Number,
    pub locals: BTreeMap<ChainId, Steps<Number>>,
    pub nested: Vec<(Number, Condition)>,
}

impl Sum {
    pub fn constant(constant: Number) -> Self {
        Self { constant, ..Self::default() }
    }

    pub fn add(&mut self, other: Self) {
        self.constant += other.constant;
        self.nested.extend(other.nested);
        for (chain, steps) in other.locals {
            let steps = match self.locals.remove(&chain) {
                Some(known) => known.zip(&steps, |a, b| a + b),
                None => steps,
            };
            match steps.changes[..] {
                [(_, only)] => self.constant += only,
                _ => _ = self.locals.insert(chain, steps),
            }
        }
    }

    /// Each value, put through a function that keeps zero at zero and distributes over sums.
    pub fn scaled(&self, scale: impl Fn(Number) -> Number) -> Self {
        Self {
            constant: scale(self.constant),
            locals: self.locals.iter().map(|(&chain, steps)| (chain, steps.map(&scale))).collect(),
            nested: self.nested.iter().map(|(weight, it)| (scale(*weight), it.clone())).collect(),
        }
    }

    /// A number that its size never exceeds.
    pub fn magnitude(&self) -> Number {
        let locals = self.locals.values().filter_map(|steps| steps.values().map(Number::abs).max());
        locals
            .chain(self.nested.iter().map(|it| it.0.abs()))
            .fold(self.constant.abs(), Number::saturating_add)
    }

    pub fn at(&self, cut: &[u32]) -> Number {
        let locals = self.locals.iter().map(|(&chain, steps)| steps.at(cut[chain]));
        let nested = self.nested.iter().filter(|it| it.1.holds(cut)).map(|it| it.0);
        self.constant + locals.chain(nested).sum::<Number>()
    }
}

/// True or false of each cut.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Condition {
    Local(ChainId, Steps<bool>),
    /// The sum is at least zero.
    Reaches(Sum),
    /// All of them, or else any. No two are local to one chain, and none is a junction of the same
    /// kind. With no parts, it is a constant.
    Junction(bool, Vec<Condition>),
}

impl Condition {
    pub fn constant(value: bool) -> Self {
        Self::Junction(value, Vec::new())
    }

    pub fn local(chain: ChainId, steps: Steps<bool>) -> Self {
        if steps.changes.len() == 1 {
            Self::constant(steps.last())
        } else {
            Self::Local(chain, steps)
        }
    }

    pub fn junction(all: bool, parts: impl IntoIterator<Item = Self>) -> Self {
        let (mut locals, mut others) = (BTreeMap::<_, Steps<bool>>::new(), Vec::new());
        let mut open: Vec<_> = parts.into_iter().collect();
        while let Some(part) = open.pop() {
            match part {
                Self::Junction(kind, parts) if kind == all => open.extend(parts),
                Self::Junction(_, parts) if parts.is_empty() => return Self::constant(!all),
                Self::Local(chain, steps) => match locals.remove(&chain) {
                    Some(known) => open.push(Self::local(
                        chain,
                        known.zip(&steps, |a, b| if all { a && b } else { a || b }),
                    )),
                    None => _ = locals.insert(chain, steps),
                },
                other => others.push(other),
            }
        }
        let mut parts: Vec<_> = locals
            .into_iter()
            .map(|(chain, steps)| Self::Local(chain, steps))
            .chain(others.into_iter().rev())
            .collect();
        if parts.len() == 1 { parts.remove(0) } else { Self::Junction(all, parts) }
    }

    /// That `sum` is at least zero, as a junction of local conditions where it is one.
    pub fn reaches(sum: Sum) -> Self {
        if !sum.nested.is_empty() {
            return Self::Reaches(sum);
        }
        // Whether it needs every chain at its best, or else any chain above its worst.
        for (all, sign) in [(true, 1), (false, -1)] {
            let best =
                |steps: &Steps<Number>| steps.values().map(|it| sign * it).max().unwrap_or(0);
            let bests: Vec<_> = sum.locals.values().map(best).collect();
            let slack = sign * sum.constant + bests.iter().sum::<Number>() - Number::from(!all);
            let is_decisive = |(steps, &best): (&Steps<Number>, &Number)| {
                steps.values().all(|it| sign * it == best || best - sign * it > slack)
            };
            if slack < 0 {
                return Self::constant(!all);
            }
            if sum.locals.len() == 1 || sum.locals.values().zip(&bests).all(is_decisive) {
                let locals = sum.locals.iter().zip(bests);
                return Self::junction(
                    all,
                    locals.map(|((&chain, steps), best)| {
                        Self::local(chain, steps.map(|it| (best - sign * it <= slack) == all))
                    }),
                );
            }
        }
        Self::Reaches(sum)
    }

    pub fn not(&self) -> Self {
        match self {
            Self::Local(chain, steps) => Self::Local(*chain, steps.map(|it| !it)),
            Self::Reaches(sum) => {
                Self::Reaches(Sum { constant: -sum.constant - 1, ..sum.scaled(|it| -it) })
            }
            Self::Junction(all, parts) => {
                Self::Junction(!all, parts.iter().map(Self::not).collect())
            }
        }
    }

    /// 1 where it holds and 0 elsewhere.
    pub fn into_sum(self) -> Sum {
        match self {
            Self::Local(chain, steps) => Sum {
                locals: [(chain, steps.map(|it| ONE * Number::from(it)))].into(),
                ..Sum::default()
            },
            Self::Junction(value, parts) if parts.is_empty() => {
                Sum::constant(ONE * Number::from(value))
            }
            other => Sum { nested: vec![(ONE, other)], ..Sum::default() },
        }
    }

    pub fn holds(&self, cut: &[u32]) -> bool {
        match self {
            Self::Local(chain, steps) => steps.at(cut[*chain]),
            Self::Reaches(sum) => sum.at(cut) >= 0,
            Self::Junction(all, parts) => parts.iter().all(|it| it.holds(cut) == *all) == *all,
        }
    }

    /// Calls `visit` with the chain and the count of each event that changes a value which it reads.
    pub fn changes(&self, visit: &mut impl FnMut(ChainId, u32)) {
        match self {
            Self::Local(chain, steps) => {
                steps.changes[1..].iter().for_each(|it| visit(*chain, it.0))
            }
            Self::Reaches(sum) => {
                sum.locals.iter().for_each(|(&chain, steps)| {
                    steps.changes[1..].iter().for_each(|it| visit(chain, it.0))
                });
                sum.nested.iter().for_each(|it| it.1.changes(visit));
            }
            Self::Junction(_, parts) => parts.iter().for_each(|it| it.changes(visit)),
        }
    }

    /// The same condition on cuts of another order, to whose chains and counts `moved` leads.
    pub fn relocated(&self, moved: &impl Fn(ChainId, u32) -> (ChainId, u32)) -> Self {
        fn steps<T: Copy>(
            chain: ChainId,
            steps: &Steps<T>,
            moved: &impl Fn(ChainId, u32) -> (ChainId, u32),
        ) -> (ChainId, Steps<T>) {
            (
                moved(chain, 0).0,
                Steps {
                    changes: steps
                        .changes
                        .iter()
                        .map(|&(done, value)| (moved(chain, done).1, value))
                        .collect(),
                },
            )
        }
        match self {
            Self::Local(chain, local) => {
                let (chain, local) = steps(*chain, local, moved);
                Self::Local(chain, local)
            }
            Self::Reaches(Sum { constant, locals, nested }) => Self::Reaches(Sum {
                constant: *constant,
                locals: locals.iter().map(|(&chain, local)| steps(chain, local, moved)).collect(),
                nested: nested.iter().map(|(weight, it)| (*weight, it.relocated(moved))).collect(),
            }),
            Self::Junction(all, parts) => {
                Self::junction(*all, parts.iter().map(|it| it.relocated(moved)))
            }
        }
    }
}
