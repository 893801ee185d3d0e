//! Decides whether several threads can each be about to take a lock, all at once.
//!
//! The sync-preserving closure of some events is the least set that has them, is closed under the
//! order of [`Clocks`], and has the release of the earlier of any two acquires of one lock in it.
//! In the order of the trace it is a legal run. Attempts can be pending together exactly if the
//! closure of their predecessors has none of them.

use everyrun_core::{Budget, Cause, Lease};

use crate::Trace;
use crate::clocks::{Clocks, Cut};
use crate::event::Event;
use crate::sections::{Section, Sections};

pub(crate) struct Closure<'a> {
    run: &'a [Event],
    sections: &'a Sections,
    clocks: &'a Clocks<'a>,
    budget: &'a Budget,
    /// By lock: each thread that acquires it, and where, in order.
    acquires: Vec<Vec<(u32, Vec<u32>)>>,
}

impl<'a> Closure<'a> {
    pub fn new(
        trace: &'a Trace,
        sections: &'a Sections,
        clocks: &'a Clocks<'a>,
        budget: &'a Budget,
        lease: &Lease,
    ) -> Result<Self, Cause> {
        let run = &trace.run[..];
        lease.extend(sections.all().len() * size_of::<[u32; 4]>())?;
        let key = |s: &Section| (s.lock, run[s.acquire as usize].thread, s.acquire);
        let mut all: Vec<_> = sections.all().iter().map(key).collect();
        all.sort_unstable();
        let mut acquires = lease.filled(Vec::new(), trace.names.locks.len())?;
        for same in all.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let (lock, thread, _) = same[0];
            acquires[lock as usize].push((thread, same.iter().map(|&(.., at)| at).collect()));
        }
        Ok(Self { run, sections, clocks, budget, acquires })
    }

    /// Looks for one attempt from each list, such that all can be pending at once. Each list is of
    /// one thread, in order. On success they are the first of each list, and `cut` leads to them.
    ///
    /// Later attempts have larger closures, so one that falls inside the cut is useless from then
    /// on. Hence one pass over the lists is enough, and a call may go on from the lists and the
    /// cut of an earlier call with more lists.
    pub fn align(&self, cut: &mut Cut, lists: &mut [&[u32]]) -> Result<bool, Cause> {
        loop {
            self.budget.check()?;
            let mut moved = false;
            for list in lists.iter_mut() {
                let end = cut[self.run[list[0] as usize].thread as usize];
                if list[0] < end {
                    *list = &list[list.partition_point(|&attempt| attempt < end)..];
                }
                let Some(&attempt) = list.first() else { return Ok(false) };
                // An attempt is made with a lock held, so it is never its thread's first event.
                let previous = self.sections.previous[attempt as usize];
                if end <= previous {
                    self.clocks.include(cut, previous);
                    moved = true;
                }
            }
            if !moved && !self.close_overtaken(cut) {
                return Ok(true);
            }
        }
    }

    /// Closes sections that are open in the cut although it has a later one on the same lock.
    /// Says whether there were any.
    fn close_overtaken(&self, cut: &mut Cut) -> bool {
        let mut grew = false;
        for thread in 0..cut.len() {
            let Some(last) = cut[thread].checked_sub(1) else { continue };
            for section in self.sections.open_after(last) {
                if self.overtaken(section, cut) {
                    self.clocks.include(cut, section.release);
                    grew = true;
                }
            }
        }
        grew
    }

    fn overtaken(&self, section: &Section, cut: &Cut) -> bool {
        self.acquires[section.lock as usize].iter().any(|(thread, acquires)| {
            let end = cut[*thread as usize];
            let next = || acquires.get(acquires.partition_point(|&at| at <= section.acquire));
            end > section.release && next().is_some_and(|&next| next < end)
        })
    }
}
