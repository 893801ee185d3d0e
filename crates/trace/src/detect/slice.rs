//! Slices (Mittal and Garg, 2001): edges added to a run so that only the cuts of a *regular*
//! predicate remain. Those are closed under union and intersection, and so are the cuts of `EF`,
//! `AG` and `EG` of such a predicate (Sen and Garg, 2003).

use std::cell::OnceCell;

use everyrun_events::{ChainId, EventId, Order};
use rustc_hash::FxHashMap;

use crate::condition::{Condition, Number, Steps, Sum};
use crate::cut::{self, Cut, event_at};

/// The cuts that satisfy every rule.
#[derive(Clone, Default)]
pub struct Slice {
    /// A cut that has the first event must have the second. Every cut has a first that is `None`,
    /// and none has such a second.
    pub rules: Vec<(Option<EventId>, Option<EventId>)>,
}

impl Slice {
    fn empty() -> Self {
        Self { rules: vec![(None, None)] }
    }
}

pub struct Slicer<'a> {
    pub order: &'a Order,
    /// The same order backwards.
    mirror: OnceCell<Order>,
}

impl<'a> Slicer<'a> {
    pub fn new(order: &'a Order) -> Self {
        Self { order, mirror: OnceCell::new() }
    }

    /// The event of the mirror that stands for this one, and the other way round.
    fn reflect(&self, event: EventId) -> EventId {
        let chain = self.order.chain(self.order.chain_of(event));
        chain.start + (chain.end - 1 - event)
    }

    fn mirror(&self) -> &Order {
        self.mirror.get_or_init(|| {
            let edges = (0..self.order.len() as EventId).flat_map(|event| {
                self.order.causes(event).iter().map(move |&cause| (event, cause))
            });
            let edges: Vec<_> =
                edges.map(|(effect, cause)| (self.reflect(effect), self.reflect(cause))).collect();
            Order::new(cut::full(self.order), &edges).expect("an order has no cycle backwards")
        })
    }

    /// The complements of its cuts, as cuts of the mirror.
    fn reflected(&self, slice: &Slice) -> Slice {
        let reflect = |event: Option<EventId>| event.map(|it| self.reflect(it));
        Slice {
            rules: slice.rules.iter().map(|&(from, to)| (reflect(to), reflect(from))).collect(),
        }
    }

    /// The event that brings a chain to `done`. Before its first, there is none.
    fn reaching(&self, chain: ChainId, done: u32) -> Option<EventId> {
        (done > 0).then(|| event_at(self.order, chain, done))
    }

    /// `None` unless the condition is plainly regular.
    pub fn of(&self, condition: &Condition) -> Option<Slice> {
        let mut rules = Vec::new();
        match condition {
            Condition::Local(chain, Steps { changes }) => {
                for (index, &(done, _)) in changes.iter().enumerate().filter(|(_, it)| !it.1) {
                    rules.push((
                        self.reaching(*chain, done),
                        changes.get(index + 1).map(|it| event_at(self.order, *chain, it.0)),
                    ));
                }
            }
            Condition::Junction(false, parts) => return parts.is_empty().then(Slice::empty),
            Condition::Junction(true, parts) => {
                for part in parts {
                    rules.extend(self.of(part)?.rules);
                }
            }
            Condition::Reaches(sum) => return self.of_difference(sum),
        }
        Some(Slice { rules })
    }

    /// One chain's value only falls and another's only rises, as with a bound on a channel.
    fn of_difference(&self, Sum { constant, locals, nested }: &Sum) -> Option<Slice> {
        let goes = |sign: Number| {
            locals.iter().find(|(_, it)| it.changes.is_sorted_by_key(|it| sign * it.1))
        };
        let ((&falling, debits), (&rising, credits)) =
            goes(-1).zip(goes(1)).filter(|_| locals.len() == 2 && nested.is_empty())?;
        let rule = |&(done, debit): &(u32, Number)| {
            let enough = credits
                .changes
                .get(credits.changes.partition_point(|it| constant + debit + it.1 < 0));
            (enough.map(|it| it.0) != Some(0)).then(|| {
                (self.reaching(falling, done), enough.map(|it| event_at(self.order, rising, it.0)))
            })
        };
        Some(Slice { rules: debits.changes.iter().filter_map(rule).collect() })
    }

    /// The least of its cuts. For a conjunction, this is Garg and Waldecker's algorithm (1994).
    pub fn least(&self, slice: &Slice) -> Option<Cut> {
        least(self.order, slice)
    }

    pub fn greatest(&self, slice: &Slice) -> Option<Cut> {
        if slice.rules.iter().all(|rule| rule.1.is_some()) {
            return Some(cut::full(self.order));
        }
        let undone = least(self.mirror(), &self.reflected(slice))?;
        Some(
            cut::full(self.order)
                .into_iter()
                .zip(undone)
                .map(|(all, undone)| all - undone)
                .collect(),
        )
    }

    /// `EF`: the cuts below the greatest.
    pub fn possibly(&self, slice: &Slice) -> Slice {
        let Some(greatest) = self.greatest(slice) else { return Slice::empty() };
        let next = |(chain, &done): (ChainId, &u32)| {
            Some((Some(self.order.chain(chain).nth(done as usize)?), None))
        };
        Slice { rules: greatest.iter().enumerate().filter_map(next).collect() }
    }

    /// `AG`: the cuts that have met every rule which some later cut could break.
    pub fn invariantly(&self, slice: &Slice) -> Slice {
        Slice { rules: self.breakable(slice).map(|(_, to)| (None, to)).collect() }
    }

    /// The rules that happened-before does not already enforce.
    fn breakable(&self, slice: &Slice) -> impl Iterator<Item = (Option<EventId>, Option<EventId>)> {
        let mut knowledge = FxHashMap::default();
        let mut precedes = move |early: EventId, late: EventId| match self.order.chain_of(early) {
            chain if chain == self.order.chain_of(late) => early <= late,
            chain => {
                early
                    < knowledge.entry(chain).or_insert_with(|| self.knowledge_of(chain))
                        [late as usize]
            }
        };
        slice
            .rules
            .iter()
            .copied()
            .filter(move |&(from, to)| !to.zip(from).is_some_and(|(to, from)| precedes(to, from)))
    }

    /// A cut that is not in the slice, if there is one: the least with the first event of a rule
    /// that can be broken.
    pub fn outsider(&self, slice: &Slice) -> Option<Cut> {
        let mut cut = cut::empty(self.order);
        let (from, _) = self.breakable(slice).next()?;
        cut::extend(self.order, &mut cut, Vec::from_iter(from), |_, _| {});
        Some(cut)
    }

    /// By event: one more than the last event of `chain` that is not after it, or zero.
    fn knowledge_of(&self, chain: ChainId) -> Vec<EventId> {
        let (mut known, mut current) =
            (vec![0; self.order.len()], vec![0; self.order.chain_count()]);
        for &event in self.order.sorted() {
            let own = self.order.chain_of(event);
            let heard = self.order.causes(event).iter().map(|&cause| known[cause as usize]);
            current[own] =
                if own == chain { event + 1 } else { heard.fold(current[own], EventId::max) };
            known[event as usize] = current[own];
        }
        known
    }

    /// `EG`, and the order of the events on a path that shows it. Events are taken off the full cut
    /// for as long as it stays in the slice, and a cut must have those that are left.
    pub fn throughout(&self, slice: &Slice) -> (Slice, Vec<EventId>) {
        if slice.rules.iter().any(|rule| rule.1.is_none()) {
            return (Slice::empty(), Vec::new());
        }
        let (mirror, mut rules) = (self.mirror(), self.reflected(slice).rules);
        rules.retain(|rule| rule.0 != rule.1);
        rules.sort_unstable();
        let (mut undone, mut path) = (cut::empty(mirror), Vec::new());
        let (mut ready, mut sleepers) =
            (Vec::from_iter(0..mirror.chain_count()), FxHashMap::<_, Vec<_>>::default());
        while let Some(chain) = ready.pop() {
            for event in mirror.chain(chain).skip(undone[chain] as usize) {
                let own = rules[rules.partition_point(|it| it.0 < Some(event))..]
                    .iter()
                    .take_while(|it| it.0 == Some(event));
                let mut needed =
                    mirror.causes(event).iter().map(|&it| Some(it)).chain(own.map(|it| it.1));
                if let Some(missing) =
                    needed.find(|it| it.is_none_or(|it| !cut::contains(mirror, &undone, it)))
                {
                    sleepers.entry(missing).or_default().push(chain);
                    break;
                }
                undone[chain] += 1;
                path.push(self.reflect(event));
                ready.extend(sleepers.remove(&Some(event)).into_iter().flatten());
            }
        }
        path.reverse();
        let last = |(chain, &undone): (ChainId, &u32)| {
            Some((None, Some(self.order.chain(chain).nth_back(undone as usize)?)))
        };
        let left = undone.iter().enumerate().filter_map(last);
        (Slice { rules: slice.rules.iter().copied().chain(left).collect() }, path)
    }
}

fn least(order: &Order, slice: &Slice) -> Option<Cut> {
    let mut rules = slice.rules.clone();
    rules.sort();
    let (mut cut, mut is_possible) = (cut::empty(order), true);
    let mut apply = |first: Option<EventId>, end: EventId, wanted: &mut Vec<EventId>| {
        for &(_, to) in rules[rules.partition_point(|it| it.0 < first)..]
            .iter()
            .take_while(|it| it.0 < Some(end))
        {
            is_possible &= to.is_some();
            wanted.extend(to);
        }
        if !is_possible {
            wanted.clear();
        }
    };
    let mut wanted = Vec::new();
    apply(None, 0, &mut wanted);
    cut::extend(order, &mut cut, wanted, |new, wanted| apply(Some(new.start), new.end, wanted));
    is_possible.then_some(cut)
}
