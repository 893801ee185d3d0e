//! Watches the clock, the memory and Ctrl-C, and shows progress.

use std::io::IsTerminal;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use everyrun_core::{Budget, Cause};
use everyrun_report as report;
use indicatif::{ProgressBar, ProgressStyle};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::args::Limits;
use crate::{Exit, output};

const TICK: Duration = Duration::from_millis(50);
/// A search that ends sooner shows no live line.
const QUIET: Duration = Duration::from_millis(400);
/// The time between lines of progress, where they cannot be overwritten.
const LINE_EVERY: Duration = Duration::from_secs(10);
/// The memory that the program takes besides the search.
const OVERHEAD: u64 = 16 << 20;

#[derive(Clone)]
pub struct Watch {
    pub budget: Budget,
    started: Instant,
    timeout: Duration,
    shared: Arc<Mutex<Shared>>,
}

struct Shared {
    /// When the current search must end.
    deadline: Duration,
    interrupted: bool,
    /// Present while progress is to be shown.
    display: Option<Display>,
    /// What is being checked.
    subject: String,
    /// Makes the line of progress from the time taken, for a search that counts no states.
    describe: Option<Box<dyn Fn(Duration) -> String + Send>>,
    /// The most memory that the process has been seen to have.
    peak_bytes: u64,
}

enum Display {
    Live(ProgressBar),
    Lines { next: Duration },
}

/// This process's memory, and what more the machine and its cgroup could give it.
struct Memory {
    used: u64,
    free: u64,
}

impl Memory {
    fn measure(system: &mut Option<System>) -> Self {
        let Some(system) = system else { return Self { used: 0, free: 1 << 40 } };
        system.refresh_memory();
        let process = sysinfo::get_current_pid().ok().and_then(|pid| {
            let kind = ProcessRefreshKind::nothing().without_tasks().with_memory();
            system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, kind);
            system.process(pid)
        });
        let (used, cgroup) = process.map_or((0, None), |it| (it.memory(), it.cgroup_limits()));
        // A cgroup's own figure for what is free counts cached files as used.
        let in_cgroup = cgroup.map_or(u64::MAX, |it| it.total_memory.saturating_sub(it.rss));
        Self { used, free: system.available_memory().min(in_cgroup) }
    }
}

impl Watch {
    pub fn start(limits: &Limits) -> Self {
        let (started, mut system) = (Instant::now(), System::new().ok());
        let Memory { used, free } = Memory::measure(&mut system);
        // The allocator may have kept this from a worker's earlier jobs.
        let inherited = used.saturating_sub(OVERHEAD);
        let limit = limits.memory.unwrap_or(u64::MAX).min(free / 10 * 9);
        let budget = Budget::new(limit - (OVERHEAD + limit / 64).min(limit / 2));
        let timeout = limits.timeout.unwrap_or(Duration::MAX);
        let shared = Shared {
            deadline: timeout,
            interrupted: false,
            display: None,
            subject: String::new(),
            describe: None,
            peak_bytes: 0,
        };
        let watch = Self { budget, started, timeout, shared: Arc::new(Mutex::new(shared)) };
        let watcher = watch.clone();
        std::thread::spawn(move || {
            // It ends when nobody else has the watch.
            while Arc::strong_count(&watcher.shared) > 1 {
                std::thread::sleep(TICK);
                let (mut shared, now) = (watcher.lock(), Memory::measure(&mut system));
                shared.peak_bytes = shared.peak_bytes.max(now.used);
                // Engines keep to the budget. This catches what they do not count, and other programs.
                if now.used > limit + inherited || now.free < free / 32 {
                    watcher.budget.stop(Cause::Memory);
                }
                if watcher.elapsed() >= shared.deadline {
                    watcher.budget.stop(Cause::Time);
                }
                watcher.show_progress(&mut shared);
            }
        });
        watch
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Starts afresh on `subject`, which gets an equal share of the time left with so many `others`.
    pub fn begin(&self, subject: &str, others: usize) {
        let (mut shared, now) = (self.lock(), self.elapsed());
        shared.deadline = now + self.timeout.saturating_sub(now) / (others as u32 + 1);
        subject.clone_into(&mut shared.subject);
        self.budget.resume();
        if shared.interrupted || now >= self.timeout {
            self.budget.stop(if shared.interrupted { Cause::Interrupt } else { Cause::Time });
        }
    }

    /// Starts afresh on a search that has so much time.
    pub fn begin_with(&self, time: Duration) {
        let mut shared = self.lock();
        shared.deadline = self.elapsed().saturating_add(time);
        self.budget.resume();
        if shared.interrupted {
            self.budget.stop(Cause::Interrupt);
        }
    }

    /// For the current search.
    pub fn time_left(&self) -> Duration {
        self.lock().deadline.saturating_sub(self.elapsed())
    }

    /// As seen at each tick, and now.
    pub fn peak_bytes(&self) -> u64 {
        self.lock().peak_bytes.max(Memory::measure(&mut System::new().ok()).used)
    }

    /// From now on the first Ctrl-C ends the search in good order, and the second ends the program.
    pub fn catch_interrupts(&self) {
        let watch = self.clone();
        // Without a handler Ctrl-C still ends the program, and never with `holds`.
        _ = ctrlc::set_handler(move || watch.interrupt());
    }

    /// Ends the searches in good order, or if that has been asked for already, the program.
    pub fn interrupt(&self) {
        match std::mem::replace(&mut self.lock().interrupted, true) {
            false => self.budget.stop(Cause::Interrupt),
            true => std::process::exit(Exit::Unknown as i32),
        }
    }

    pub fn is_interrupted(&self) -> bool {
        self.lock().interrupted
    }

    /// From now on `describe` makes the line of progress, from the time taken.
    pub fn describe_progress(&self, describe: impl Fn(Duration) -> String + Send + 'static) {
        self.lock().describe = Some(Box::new(describe));
    }

    /// Shows progress for as long as `work` runs.
    pub fn showing_progress<T>(&self, work: impl FnOnce() -> T) -> T {
        self.lock().display = Some(match std::io::stderr().is_terminal() {
            true => {
                let style =
                    ProgressStyle::with_template("{wide_msg}").expect("the template is valid");
                Display::Live(ProgressBar::no_length().with_style(style))
            }
            false => Display::Lines { next: LINE_EVERY },
        });
        let result = work();
        self.lock().display = None;
        result
    }

    fn show_progress(&self, Shared { display, subject, describe, .. }: &mut Shared) {
        let elapsed = self.elapsed();
        let counts = || report::progress(self.budget.progress(), elapsed);
        let line = || match &describe {
            Some(describe) => describe(elapsed),
            None => format!("checking {subject}: {}", counts()),
        };
        match display {
            Some(Display::Live(bar)) if elapsed >= QUIET => bar.set_message(line()),
            Some(Display::Lines { next }) if elapsed >= *next => {
                *next += LINE_EVERY;
                output::notify(&(line() + "\n"));
            }
            _ => {}
        }
    }
}
