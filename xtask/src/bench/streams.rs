//! The event streams that monitors are timed on.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

type Rows = Box<dyn Iterator<Item = String>>;

/// One that only its last event violates.
pub struct Stream {
    pub name: &'static str,
    /// Whether its rows are `name,arg,…`, and not `time,p,s` under a header.
    pub has_data: bool,
    rows: fn() -> Rows,
}

/// The `access` run of Havelund, Peled and Ulus (FMCAD 2017).
pub const ACCESS: Stream = Stream {
    name: "access",
    has_data: true,
    rows: || {
        let (all, some) = (1..=500_000, 480_000..=500_000);
        let down = |name, rest| rows(name, some.clone().rev(), rest);
        let parts = [
            rows("login", all.clone(), ""),
            rows("open", all, ""),
            down("access", ",1"),
            down("close", ""),
            rows("open", some.clone(), ""),
            down("logout", ""),
            down("close", ""),
            rows("access", 500_000..=500_000, ",1"),
        ];
        Box::new(parts.into_iter().flatten())
    },
};

/// Their `file` run.
pub const FILE: Stream = Stream {
    name: "file",
    has_data: true,
    rows: || {
        let some = 700_000..=800_000;
        let close = || rows("close", some.clone().rev(), "");
        let parts = [
            rows("open", 1..=800_000, ",read"),
            close(),
            rows("open", some.clone(), ",write"),
            close(),
            rows("close", 800_000..=800_000, ""),
        ];
        Box::new(parts.into_iter().flatten())
    },
};

/// Each `p` gets its `s` after 3 to 9 steps, and then comes one `s` too many.
pub const RESPONSE: Stream = Stream {
    name: "response",
    has_data: false,
    rows: || {
        let mut rng = fastrand::Rng::with_seed(1);
        let idle = |steps| std::iter::repeat_n("0,0", steps);
        let round = move |_| ["1,0"].into_iter().chain(idle(rng.usize(2..9))).chain(["0,1"]);
        let flags = (0..150_000).flat_map(round).chain(idle(20)).chain(["0,1"]);
        Box::new(flags.enumerate().map(|(time, flags)| format!("{time},{flags}")))
    },
};

fn rows(
    name: &'static str,
    values: impl Iterator<Item = u32> + 'static,
    rest: &'static str,
) -> Rows {
    Box::new(values.map(move |value| format!("{name},{value}{rest}")))
}

impl Stream {
    /// As CSV, and as JSON lines.
    pub fn write(&self, folder: &Path) -> Result<(PathBuf, PathBuf)> {
        let as_json = |row: String| {
            let cells: Vec<_> = row
                .split(',')
                .map(|it| it.parse::<u32>().map_or(json!(it), |it| json!(it)))
                .collect();
            match self.has_data {
                true => json!({"event": cells[0], "args": cells[1..]}).to_string(),
                false => {
                    json!({"time": cells[0], "p": cells[1] == 1, "s": cells[2] == 1}).to_string()
                }
            }
        };
        let header = (!self.has_data).then(|| "time,p,s".to_owned());
        let csv = save(folder.join("events.csv"), header.into_iter().chain((self.rows)()))?;
        Ok((csv, save(folder.join("events.jsonl"), (self.rows)().map(as_json))?))
    }
}

/// Files are opened, each under a new name, and closed in random order, with so many open at once.
pub fn churn(folder: &Path, live: u32, events: u32) -> Result<PathBuf> {
    let (mut rng, mut open, files) = (fastrand::Rng::with_seed(1), Vec::new(), events / 2);
    let turn = |file: u32| {
        let closed = (file >= live).then(|| open.swap_remove(rng.usize(..open.len())));
        let opened = (file < files).then_some(file).inspect(|&it| open.push(it));
        closed
            .map(|it| format!("close,f{it}"))
            .into_iter()
            .chain(opened.map(|it| format!("open,f{it},read")))
    };
    save(folder.join(format!("churn-{live}-{events}.csv")), (0..files + live).flat_map(turn))
}

fn save(path: PathBuf, mut lines: impl Iterator<Item = String>) -> Result<PathBuf> {
    let mut file = BufWriter::new(File::create(&path)?);
    lines.try_for_each(|line| writeln!(file, "{line}"))?;
    file.flush()?;
    Ok(path)
}
