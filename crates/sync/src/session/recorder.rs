//! Writes events down, in some format.

use std::io::{self, Write};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Event, Site, Who};

pub(super) trait Format: Send {
    /// The lines for an event of `process`, each with its ending.
    fn lines(&mut self, process: &str, event: Event, site: Site, names: &mut Names) -> String;
}

/// Gives each task a name of its own: the second `worker` is `worker#2`.
#[derive(Default)]
pub(super) struct Names {
    given: FxHashMap<Arc<str>, Arc<str>>,
    uses: FxHashMap<String, u64>,
}

impl Names {
    pub fn of(&mut self, who: &Who) -> Arc<str> {
        let name = self.given.entry(who.id.clone()).or_insert_with(|| {
            let is_plain = |it: char| it.is_alphanumeric() || "-_.:/".contains(it);
            let mut name = who.name.replace(|it| !is_plain(it), "_");
            // In a lock trace, `7` and `T7` would be one thread.
            if name.bytes().all(|it| it.is_ascii_digit()) {
                name.insert(0, '_');
            }
            match self.uses.entry(name.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
                1 => name.into(),
                uses => format!("{name}#{uses}").into(),
            }
        });
        name.clone()
    }
}

pub(super) struct Recorder {
    format: Box<dyn Format>,
    names: Names,
    /// Nothing is written after an error, since a recording with a gap would mislead.
    out: io::Result<Box<dyn Write + Send>>,
}

impl Recorder {
    pub fn new(format: impl Format + 'static, out: impl Write + Send + 'static) -> Self {
        Self { format: Box::new(format), names: Names::default(), out: Ok(Box::new(out)) }
    }

    pub fn record(&mut self, who: &Who, event: Event, site: Site) {
        let Ok(out) = &mut self.out else { return };
        let lines = self.format.lines(&self.names.of(who), event, site, &mut self.names);
        if let Err(error) = out.write_all(lines.as_bytes()) {
            self.out = Err(error);
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.as_mut().map_err(|error| io::Error::new(error.kind(), error.to_string()))?.flush()
    }
}
