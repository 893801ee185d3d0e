//! Saves a breadth-first search between levels, and resumes it with any team.
//!
//! A level never changes once it is made, so each is written once. A block is a tag of eight bytes,
//! which is a level or [`EDGES`], and a [`States`] or an [`EdgeList`]. Those name states as they were
//! numbered then, so resuming keeps a directory of the new numbers, itself spread over the team.

use std::ops::Range;

use everyrun_core::{Cause, Fault, Label, Lease, Model, StateList};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::bfs::Bfs;
use crate::partition::Partition;
use crate::search::Means;
use crate::store::{Copier, Id, Packed, hash};
use crate::team::{Node, Rank, Team, decode, encode};
use crate::worker::Observer;

const EDGES: u64 = u64::MAX;
/// About how many edges a block has, or a quarter of its unpacked words.
const BLOCK: usize = 1 << 16;
/// The directory has a page for each so many consecutive ids.
const PAGE: usize = 512;

/// A state with a fault.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Faulty {
    pub fault: Fault,
    /// Empty for what goes wrong before there is a state.
    pub state: Vec<u64>,
    pub level: usize,
    pub node: Node,
}

/// What a search keeps track of for its checkpoint.
#[derive(Default)]
pub struct Saving {
    /// Whether the leader keeps one.
    pub is_on: bool,
    pub is_due: bool,
    /// How many levels are in it, under their present numbers.
    levels: usize,
    /// How many blocks those take. Only the leader knows.
    blocks: u64,
    /// How many were resumed from it.
    resumed: usize,
    /// As of the last level that was finished.
    pub transitions: u64,
    /// What the model had noted before it was resumed.
    pub notes: Vec<i32>,
}

#[derive(Serialize, Deserialize)]
struct Summary {
    levels: usize,
    blocks: u64,
    transitions: u64,
    notes: Vec<i32>,
    faults: Vec<Faulty>,
}

#[derive(Serialize, Deserialize)]
struct States {
    /// Empty unless the search records edges.
    nodes: Vec<Node>,
    #[serde(with = "serde_bytes")]
    parcel: Vec<u8>,
}

#[derive(Default, Serialize, Deserialize)]
struct EdgeList {
    /// Each with the number of edges up to its last.
    sources: Vec<(Node, usize)>,
    targets: Vec<Node>,
    labels: Vec<Label>,
}

impl<M: Model, O: Observer> Bfs<'_, M, O> {
    /// Saves the finished levels, if that is due or if the search was cut short as it can be resumed.
    /// Nothing is left unsettled.
    pub fn save(&mut self, made: Result<(), Cause>, faults: &[Faulty]) -> Result<(), Cause> {
        let is_wanted = match made {
            Ok(()) => self.saving.is_due,
            Err(cause) => {
                self.saving.is_on && matches!(cause, Cause::Time | Cause::Memory | Cause::Interrupt)
            }
        };
        if is_wanted && self.finished > self.saving.resumed.max(self.saving.levels) {
            self.write(faults).map_err(|cause| self.means.team.give_up(cause))?;
        }
        made
    }

    fn write(&mut self, faults: &[Faulty]) -> Result<(), Cause> {
        let (Means { team, journal, .. }, first, end) =
            (self.means, self.saving.levels, self.finished);
        journal.filter(|_| first == 0).inspect(|it| it.start_afresh());
        let mut blocks = if first == 0 { 0 } else { self.saving.blocks };
        let mut gather = |tag: u64, next: &mut dyn FnMut() -> Option<Vec<u8>>| {
            let mut own = std::iter::from_fn(next).fuse().peekable();
            loop {
                let mut parcels = team.lists();
                parcels[0] =
                    own.next().map(|it| [&tag.to_le_bytes()[..], &it].concat()).unwrap_or_default();
                parcels.iter_mut().for_each(|it| it.push(own.peek().is_some().into()));
                let mut has_more = false;
                for mut block in team.exchange(parcels)? {
                    has_more |= block.pop() == Some(1);
                    if let Some(journal) = journal.filter(|_| !block.is_empty()) {
                        journal.append(block);
                        blocks += 1;
                    }
                }
                if !has_more {
                    return Ok(());
                }
            }
        };
        for level in first..end {
            let mut ranges = self.levels.ranges(level).iter().cloned();
            gather(level as u64, &mut || self.copy_states(&mut ranges))?;
        }
        let mut expanded = (first.saturating_sub(1)..end - 1).flat_map(|it| self.levels.ids(it));
        gather(EDGES, &mut || self.list_edges(&mut expanded))?;
        // The last level will be expanded again, and its faults found again.
        let faults = faults.iter().filter(|it| it.level + 1 < end).cloned().collect();
        let summary = Summary {
            levels: end,
            blocks,
            transitions: self.saving.transitions,
            notes: self.notes()?,
            faults,
        };
        journal.inspect(|it| it.commit(encode(&summary)));
        (self.saving.levels, self.saving.blocks) = (end, blocks);
        Ok(())
    }

    fn copy_states(&self, ranges: &mut impl Iterator<Item = Range<Id>>) -> Option<Vec<u8>> {
        let (mut copier, mut nodes) = (Copier::default(), Vec::new());
        while copier.unpacked_words < 4 * BLOCK
            && let Some(ids) = ranges.next()
        {
            self.store.copy(ids.clone(), &mut copier);
            nodes.extend(
                ids.take_while(|_| self.edges.is_some()).map(|id| self.means.team.node(id)),
            );
        }
        (copier.unpacked_words > 0)
            .then(|| encode(&States { nodes, parcel: copier.bytes().to_vec() }))
    }

    fn list_edges(&self, ids: &mut impl Iterator<Item = Id>) -> Option<Vec<u8>> {
        let (edges, mut list) = (self.edges.as_ref()?, EdgeList::default());
        while list.targets.len() < BLOCK
            && let Some(id) = ids.next()
        {
            list.targets.extend(edges.from(id).map(|edge| edges.node(edge)));
            list.labels.extend(edges.from(id).map(|edge| edges.label(edge)));
            list.sources.extend(
                (!edges.from(id).is_empty())
                    .then(|| (self.means.team.node(id), list.targets.len())),
            );
        }
        if list.labels.iter().all(|&it| it == Label::IDLE) {
            list.labels.clear();
        }
        (!list.targets.is_empty()).then(|| encode(&list))
    }

    /// Resumes the leader's checkpoint, or else [starts](Self::start). Gives the faults that had been
    /// found. A [census](Self::census) must follow.
    pub fn begin(&mut self) -> Result<Vec<Faulty>, Cause> {
        let Means { team, journal, .. } = self.means;
        let saved = team.ask(0, || journal.map(|it| it.resume()))?;
        self.saving.is_on = saved.is_some();
        let Some(summary) = saved.flatten() else { return self.start().map(|()| Vec::new()) };
        let Summary { levels, blocks, transitions, notes, mut faults } = decode(&summary);
        self.read(blocks)?;
        (self.levels.len()..levels).try_for_each(|_| self.close_level())?;
        let mut states = StateList::default();
        faults.iter().filter(|it| !it.state.is_empty()).for_each(|it| states.push(&it.state));
        let nodes = self.intern(states)?;
        faults
            .iter_mut()
            .filter(|it| !it.state.is_empty())
            .zip(nodes)
            .for_each(|(it, node)| it.node = node);
        let (worker, mut buffer) = (&mut self.workers[0], Vec::new());
        worker.transitions = if team.leads() { transitions } else { 0 };
        for id in
            (0..levels - 1).flat_map(|it| self.levels.ids(it)).take_while(|_| self.edges.is_some())
        {
            worker.observer.restored(id, self.store.get(id, &mut buffer))?;
        }
        // Edges name states by their numbers, which have changed.
        let kept = if self.edges.is_some() { 0 } else { levels };
        self.saving = Saving {
            levels: kept,
            blocks,
            resumed: levels,
            notes,
            ..std::mem::take(&mut self.saving)
        };
        Ok(faults)
    }

    /// In each round the leader deals a block to each owner, all with the same tag.
    fn read(&mut self, blocks: u64) -> Result<(), Cause> {
        let Means { team, journal, budget, .. } = self.means;
        // States that went missing could turn into a wrong proof.
        let mut blocks =
            (0..blocks).flat_map(|_| journal).map(|it| it.read().ok_or(Cause::Stopped)).peekable();
        let tag_of = |block: &[u8]| block.first_chunk().map(|&it| u64::from_le_bytes(it));
        let mut directory = Directory {
            team,
            homes: Partition::by_hash(team),
            pages: FxHashMap::default(),
            lease: budget.lease(),
        };
        while let Some(tag) = team.ask(0, || {
            blocks.peek().map(|it| it.as_deref().ok().and_then(tag_of).unwrap_or(EDGES))
        })? {
            let mut parcels = team.lists();
            for owner in team.owners() {
                let next =
                    blocks.next_if(|it| it.as_ref().map_or(true, |it| tag_of(it) == Some(tag)));
                parcels[owner] = next.transpose()?.unwrap_or_default();
            }
            let block = team.exchange(parcels)?.swap_remove(0);
            let body = block.get(size_of_val(&tag)..);
            if tag == EDGES {
                self.restore_edges(body.map(decode).unwrap_or_default(), &directory)?;
                continue;
            }
            (self.levels.len()..tag as usize).try_for_each(|_| self.close_level())?;
            let States { nodes, parcel } =
                body.map_or(States { nodes: Vec::new(), parcel: Vec::new() }, decode);
            let (mut states, words) = (StateList::default(), bytemuck::pod_collect_to_vec(&parcel));
            Packed::parts(&words, BLOCK).for_each(|it| it.unpack(&mut states, &mut Vec::new()));
            let renumbered = self.intern(states)?;
            if self.edges.is_some() {
                directory.extend(nodes.into_iter().zip(renumbered))?;
            }
        }
        Ok(())
    }

    fn restore_edges(&self, old: EdgeList, directory: &Directory) -> Result<(), Cause> {
        let (team, edges) =
            (self.means.team, self.edges.as_ref().expect("the same search is resumed"));
        let nodes = directory.look_up(old.sources.iter().map(|it| it.0).chain(old.targets))?;
        let (sources, targets) = nodes.split_at(old.sources.len());
        let (mut lists, mut start) =
            (Vec::from_iter((0..team.size()).map(|_| EdgeList::default())), 0);
        for (&source, &(_, end)) in sources.iter().zip(&old.sources) {
            let list = &mut lists[usize::from(source.owner)];
            list.targets.extend(&targets[start..end]);
            list.labels.extend(old.labels.get(start..end).unwrap_or_default());
            list.sources.push((source, list.targets.len()));
            start = end;
        }
        team.scatter(lists)?.into_iter().try_for_each(|EdgeList { sources, targets, labels }| {
            let sources: Vec<_> = sources.into_iter().map(|(node, end)| (node.id, end)).collect();
            edges.record(&sources, &labels, |edge, _| targets[edge])
        })
    }
}

/// From a state's number in the checkpoint to its number now.
struct Directory<'a> {
    team: &'a Team<'a>,
    homes: Partition,
    pages: FxHashMap<u64, Vec<Node>>,
    lease: Lease,
}

impl Directory<'_> {
    fn page(old: Node) -> u64 {
        u64::from(old.owner) << 32 | (old.id as usize / PAGE) as u64
    }

    fn home(&self, old: Node) -> Rank {
        self.homes.owner(&[], hash(&[Self::page(old)]))
    }

    fn extend(&mut self, pairs: impl Iterator<Item = (Node, Node)>) -> Result<(), Cause> {
        let mut lists = self.team.lists();
        pairs.for_each(|it| lists[usize::from(self.home(it.0))].push(it));
        let before = self.pages.len();
        for (old, new) in self.team.scatter(lists)?.into_iter().flatten() {
            self.pages.entry(Self::page(old)).or_insert_with(|| vec![Node::default(); PAGE])
                [old.id as usize % PAGE] = new;
        }
        self.lease.extend((self.pages.len() - before) * size_of::<[Node; PAGE]>())
    }

    fn look_up(&self, old: impl Iterator<Item = Node>) -> Result<Vec<Node>, Cause> {
        self.team.enquire(old.map(|it| (self.home(it), it)), |it| {
            self.pages[&Self::page(it)][it.id as usize % PAGE]
        })
    }
}
