//! The critical sections of a run, and which of them are open after each event.

use everyrun_core::{Cause, Lease};

use crate::Trace;
use crate::event::{NONE, Op};

pub(crate) struct Section {
    pub lock: u32,
    pub acquire: u32,
    /// [`NONE`] if the run ends first.
    pub release: u32,
    /// Whether neither end is a guess. Others may guard a cycle, but are never part of one.
    pub certain: bool,
}

pub(crate) struct Sections {
    all: Vec<Section>,
    /// Lists that share their tails: a section, and the link to the rest.
    links: Vec<(u32, u32)>,
    /// By event, the list of its thread's sections that are open after it.
    open: Vec<u32>,
    /// By event, the one before it in its thread.
    pub previous: Vec<u32>,
}

impl Sections {
    pub fn new(trace: &Trace, lease: &Lease) -> Result<Self, Cause> {
        let mut this = Self {
            all: Vec::new(),
            links: Vec::new(),
            open: lease.filled(NONE, trace.run.len())?,
            previous: lease.filled(NONE, trace.run.len())?,
        };
        let mut latest = vec![NONE; trace.names.threads.len()];
        let mut reopened = Vec::new();
        for (index, event) in (0..).zip(&trace.run) {
            let previous = std::mem::replace(&mut latest[event.thread as usize], index);
            let mut list = this.open.get(previous as usize).copied().unwrap_or(NONE);
            match event.op {
                Op::Acquire => {
                    reopened.push(this.all.len() as u32);
                    let (lock, certain) = (event.target, !event.implied);
                    let section = Section { lock, acquire: index, release: NONE, certain };
                    lease.push(&mut this.all, section)?;
                }
                // Locks need not be released in the reverse order of their acquires.
                Op::Release => loop {
                    let (number, rest) = this.links[list as usize];
                    list = rest;
                    let section = &mut this.all[number as usize];
                    if section.lock == event.target {
                        section.release = index;
                        section.certain &= !event.implied;
                        break;
                    }
                    reopened.push(number);
                },
                _ => {}
            }
            while let Some(number) = reopened.pop() {
                lease.push(&mut this.links, (number, list))?;
                list = this.links.len() as u32 - 1;
            }
            this.previous[index as usize] = previous;
            this.open[index as usize] = list;
        }
        Ok(this)
    }

    pub fn all(&self) -> &[Section] {
        &self.all
    }

    /// The sections of its thread that are open after `event`, which may be [`NONE`].
    pub fn open_after(&self, event: u32) -> impl Iterator<Item = &Section> {
        let mut list = self.open.get(event as usize).copied().unwrap_or(NONE);
        std::iter::from_fn(move || {
            let &(number, rest) = self.links.get(list as usize)?;
            list = rest;
            Some(&self.all[number as usize])
        })
    }
}
