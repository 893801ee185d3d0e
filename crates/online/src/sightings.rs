//! Remembers which events concerned which values, to show with a violation.
//!
//! An index by value would grow with the stream, or lose the objects that are gone, which are often
//! the ones at fault. So this is a bounded log of hashes: cheap to write, and searched when needed.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash, Hasher};

use everyrun_core::stream::Sighting;
use hashbrown::DefaultHashBuilder;

use crate::describe::Describer;
use crate::graph::{Graph, NodeId, Op};
use crate::history::History;
use crate::pattern::{Cell, Expected, Pattern, Slots};

const CAPACITY: usize = 1 << 18;
const MOST_SHOWN: usize = 5;
/// How many entries may be searched for each step, so that many violations take linear time.
const ALLOWANCE: u64 = 64;

#[derive(Clone, Debug)]
pub struct Sightings {
    /// The outer variables.
    slots: Slots,
    /// Those that have some.
    patterns: Vec<(Pattern, NodeId)>,
    /// The hash of a pattern and its values, and the number of the step.
    log: VecDeque<(u64, u64)>,
    hasher: DefaultHashBuilder,
    searched: u64,
}

impl Sightings {
    pub fn new(graph: &Graph, slots: Slots) -> Self {
        let mut patterns = indexmap::IndexMap::new();
        for (id, node) in graph.nodes.iter().enumerate() {
            if let Op::Match(pattern) = &node.op
                && node.free & slots != 0
            {
                patterns.insert(pattern.clone(), id);
            }
        }
        Self {
            slots,
            patterns: patterns.into_iter().collect(),
            log: VecDeque::new(),
            hasher: DefaultHashBuilder::default(),
            searched: 0,
        }
    }

    #[inline]
    pub fn step(&mut self, history: &History) {
        let step = history.back(0);
        for (pattern, id) in &self.patterns {
            for event in step.events.iter().filter(|it| pattern.is_about(it)) {
                let mut hasher = self.hasher.build_hasher();
                hasher.write_usize(*id);
                if pattern.matches(event, |slot, value| {
                    self.slots >> slot & 1 == 0 || (value.hash(&mut hasher), true).1
                }) {
                    if self.log.len() == CAPACITY {
                        self.log.pop_front();
                    }
                    self.log.push_back((hasher.finish(), step.number));
                }
            }
        }
    }

    /// The hash that [`Self::step`] gives a match with the values in `env`.
    fn key(&self, (pattern, id): &(Pattern, NodeId), env: &[Cell]) -> Option<u64> {
        let mut hasher = self.hasher.build_hasher();
        hasher.write_usize(*id);
        for (_, expected) in &pattern.parts {
            if let &Expected::Variable(slot) = expected
                && self.slots >> slot & 1 == 1
            {
                env[slot].as_ref()?.hash(&mut hasher);
            }
        }
        Some(hasher.finish())
    }

    /// The events that concern a violation at `event` for the values in `env`.
    pub fn related(
        &mut self,
        graph: &Graph,
        history: &History,
        env: &[Cell],
        event: u64,
    ) -> Vec<Sighting> {
        let now = history.back(0).number;
        let keys: Vec<_> =
            self.patterns.iter().filter_map(|it| Some((self.key(it, env)?, it.1))).collect();
        let mut found: Vec<(u64, Option<NodeId>)> = Vec::new();
        if keys.is_empty() {
            found.extend((1..=now).rev().take(MOST_SHOWN).map(|it| (it, None)));
        } else {
            let left =
                (ALLOWANCE * (now + CAPACITY as u64)).saturating_sub(self.searched).max(ALLOWANCE);
            for &(hash, number) in self.log.iter().rev().take(left as usize) {
                self.searched += 1;
                found.extend(keys.iter().find(|it| it.0 == hash).map(|it| (number, Some(it.1))));
                if found.len() == MOST_SHOWN {
                    break;
                }
            }
        }
        found.extend([(event, None), (now, None)]);
        found.sort_by_key(|it| it.0);
        found.dedup_by_key(|it| it.0);
        let sighting = |(event, matched): (u64, Option<NodeId>)| match history.find(event) {
            Some(step) => Some(Sighting { event, line: step.line, text: step.to_string() }),
            None => Some(Sighting {
                event,
                line: None,
                text: Describer::new(graph, env).atom(matched?),
            }),
        };
        found.into_iter().filter(|it| it.0 > 0).filter_map(sighting).collect()
    }
}
