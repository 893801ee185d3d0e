//! Turns what was recorded into a legal run, in which a lock has one holder at a time.
//!
//! Real recorders break that rule in two ways. They log an acquire just before the release that
//! allows it: the acquire is then moved, and nothing is lost. Or they miss operations, such as the
//! release and acquire inside Java's `wait`: those are then implied, so that every event still
//! runs under all the locks that its thread may hold, and no guard is lost.

use std::collections::VecDeque;

use everyrun_core::Diagnostic;
use rustc_hash::FxHashMap;

use crate::event::{Event, NONE, Names, Op};
use crate::source::{Source, diagnostic};

pub(crate) struct Repaired {
    pub run: Vec<Event>,
    /// Whether any acquire or release is implied.
    pub incomplete: bool,
    pub warnings: Vec<Diagnostic>,
}

pub(crate) fn run(records: &[Event], names: &Names, source: &Source) -> Repaired {
    let strays = stray_releases(records, names);
    let mut repair = Repair {
        run: Vec::with_capacity(records.len()),
        threads: vec![Thread::default(); names.threads.len()],
        holders: vec![NONE; names.locks.len()],
        depths: FxHashMap::default(),
        queues: FxHashMap::default(),
        early: Vec::new(),
        overlaps: Vec::new(),
    };
    let mut missing = strays.clone();
    missing.sort_by_key(|&(since, _)| since);
    let mut missing = missing.into_iter().peekable();
    for (index, &record) in records.iter().enumerate() {
        while let Some((_, release)) = missing.next_if(|&(since, _)| since == index) {
            *repair.depths.entry((release.thread, release.target)).or_default() += 1;
            repair.threads[release.thread as usize].owed.push(release.target);
        }
        repair.record(record);
    }
    repair.finish();

    let mut warnings = Vec::new();
    let mut warn = |events: &[Event], verb: &str, rest: &str, help: &str| {
        let Some(first) = events.first() else { return };
        let thread = &names.threads[first.thread as usize];
        let mut message = format!("{thread} {verb} {}{rest}", names.locks[first.target as usize]);
        if events.len() > 1 {
            message += &format!(" ({} such events in all)", events.len());
        }
        warnings.push(diagnostic(source.place(first.line), message, help));
    };
    warn(
        &repair.early,
        "acquires",
        " before its holder releases it; it is taken to wait for that",
        "log an acquire after it succeeds, and a release before it happens",
    );
    warn(
        &repair.overlaps,
        "acquires",
        " and goes on while another thread holds it; the holder is taken to have let go meanwhile",
        "log the release and the acquire around each wait, and leave out shared locks",
    );
    warn(
        &strays.iter().map(|&(_, release)| release).collect::<Vec<_>>(),
        "releases",
        ", which it does not hold; it is taken to have held it since the lock was last used",
        "record from the start of the program, and log every acquire",
    );
    let incomplete = !strays.is_empty() || !repair.overlaps.is_empty();
    Repaired { run: repair.run, incomplete, warnings }
}

/// Each release that has no acquire, with the first record before which that could have happened.
fn stray_releases(records: &[Event], names: &Names) -> Vec<(usize, Event)> {
    let mut depths = FxHashMap::<_, u32>::default();
    let mut unused_since = vec![0; names.locks.len()];
    let mut strays = Vec::new();
    for (index, &record) in records.iter().enumerate() {
        let key = (record.thread, record.target);
        match record.op {
            Op::Acquire => *depths.entry(key).or_default() += 1,
            Op::Release => match depths.remove(&key) {
                None => strays.push((unused_since[record.target as usize], record)),
                Some(1) => {}
                Some(depth) => _ = depths.insert(key, depth - 1),
            },
            _ => continue,
        }
        unused_since[record.target as usize] = index + 1;
    }
    strays
}

#[derive(Clone, Default)]
struct Thread {
    /// Its latest record, if that is a request.
    request: Option<Event>,
    /// Its latest record, if that acquires a lock which is not free yet.
    deferred: Option<Event>,
    /// The locks that it must get, unrecorded, before it does anything more.
    owed: Vec<u32>,
}

struct Repair {
    run: Vec<Event>,
    threads: Vec<Thread>,
    holders: Vec<u32>,
    /// By thread and lock, the acquires not yet released.
    depths: FxHashMap<(u32, u32), u32>,
    /// By lock, the threads with a deferred acquire of it.
    queues: FxHashMap<u32, VecDeque<u32>>,
    early: Vec<Event>,
    overlaps: Vec<Event>,
}

impl Repair {
    fn record(&mut self, event: Event) {
        let Event { thread, target, .. } = event;
        self.go_on(thread);
        self.take_owed(event);
        match event.op {
            Op::Request | Op::RequestShared => self.threads[thread as usize].request = Some(event),
            Op::Acquire => self.acquire(event),
            Op::Release => self.release(event),
            Op::Fork => {
                self.go_on(target);
                let start = Event { op: Op::Start, thread: target, target: thread, ..event };
                self.run.extend([event, start]);
            }
            Op::Join => {
                self.go_on(target);
                self.run.push(event);
            }
            _ => self.run.push(event),
        }
    }

    /// The trace shows that `thread` is not blocked.
    fn go_on(&mut self, thread: u32) {
        let state = &mut self.threads[thread as usize];
        state.request = None;
        if let Some(acquire) = state.deferred.take() {
            self.queues.entry(acquire.target).or_default().retain(|&other| other != thread);
            self.overlaps.push(acquire);
            self.take_owed(acquire);
            self.take(acquire);
        }
    }

    fn acquire(&mut self, event: Event) {
        *self.depths.entry((event.thread, event.target)).or_default() += 1;
        match self.holders[event.target as usize] {
            NONE => self.take(event),
            holder if holder == event.thread => self.run.push(Event { op: Op::Reenter, ..event }),
            _ => {
                self.threads[event.thread as usize].deferred = Some(event);
                self.queues.entry(event.target).or_default().push_back(event.thread);
            }
        }
    }

    fn release(&mut self, event: Event) {
        let key = (event.thread, event.target);
        if let Some(depth @ 2..) = self.depths.remove(&key) {
            self.depths.insert(key, depth - 1);
            return self.run.push(Event { op: Op::Leave, ..event });
        }
        self.run.push(event);
        self.holders[event.target as usize] = NONE;
        let next = self.queues.get_mut(&event.target).and_then(VecDeque::pop_front);
        if let Some(acquire) = next.and_then(|next| self.threads[next as usize].deferred.take()) {
            self.early.push(acquire);
            self.take_owed(acquire);
            self.take(acquire);
        }
    }

    fn take_owed(&mut self, before: Event) {
        for lock in std::mem::take(&mut self.threads[before.thread as usize].owed) {
            self.take(Event {
                op: Op::Acquire,
                target: lock,
                implied: true,
                tried: false,
                ..before
            });
        }
    }

    /// Gives a lock to the thread that acquires it, whoever has it.
    fn take(&mut self, acquire: Event) {
        let holder = std::mem::replace(&mut self.holders[acquire.target as usize], acquire.thread);
        if holder != NONE {
            self.run.push(Event { op: Op::Release, thread: holder, implied: true, ..acquire });
            self.threads[holder as usize].owed.push(acquire.target);
        }
        self.run.push(acquire);
    }

    /// A thread that ends by asking for a lock is still waiting for it.
    fn finish(&mut self) {
        for thread in &self.threads {
            self.early.extend(thread.deferred);
            if let Some(event) = thread.deferred.or(thread.request)
                && thread.owed.is_empty()
                && !event.tried
            {
                if event.op == Op::RequestShared {
                    self.run.push(event);
                } else if self.holders[event.target as usize] != event.thread {
                    self.run.push(Event { op: Op::Request, ..event });
                }
            }
        }
    }
}
