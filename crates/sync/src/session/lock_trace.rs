//! Recordings in RAPID's STD format, with the additions that `everyrun-locks` reads.

use everyrun_locks::order::Mode;

use super::recorder::{Format, Names};
use super::{Event, Site};

/// The location of the first line, whose operation orders nothing.
const VERSION: &str = "everyrun-lock-trace 1";

#[derive(Default)]
pub(super) struct LockTrace {
    begun: bool,
}

impl Format for LockTrace {
    fn lines(&mut self, process: &str, event: Event, site: Site, names: &mut Names) -> String {
        let shared = |mode| if mode == Mode::Read { "r" } else { "" };
        let operation = match event {
            Event::Request(lock, mode) => format!("{}req(L{lock})", shared(mode)),
            Event::Acquire { lock, mode, tried } => {
                format!("{}{}acq(L{lock})", if tried { "try" } else { "" }, shared(mode))
            }
            Event::Release(lock, mode) => format!("{}rel(L{lock})", shared(mode)),
            Event::Wait(condition) => format!("wait(C{condition})"),
            Event::Notify(condition) => format!("notify(C{condition})"),
            Event::Spawn(child) => format!("fork({})", names.of(child)),
            Event::Join(child) => format!("join({})", names.of(child)),
            Event::Send { message, .. } => format!("w(M{message})"),
            Event::Receive { message: Some(message), .. } => format!("r(M{message})"),
            Event::Receive { message: None, .. } | Event::Own { .. } => return String::new(),
        };
        let mut lines = format!("{process}|{operation}|{site}\n");
        if !std::mem::replace(&mut self.begun, true) {
            lines.insert_str(0, &format!("{process}|begin|{VERSION}\n"));
        }
        if let Event::Spawn(child) = event {
            lines += &format!("{}|begin|\n", names.of(child));
        }
        lines
    }
}
