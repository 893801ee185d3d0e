//! Generates recorded runs of a cluster, as JSON lines.
//!
//! Each process does local work, calls random peers and answers their calls, with one call of its
//! own open at most. Each group of five shares a lock, whose token they pass on in messages. So the
//! answers to the benchmark's queries follow from the protocol, whatever the seed.

use std::collections::VecDeque;
use std::fs;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;
use fastrand::Rng;

use crate::workspace;

const SEED: u64 = 1;
/// The processes that share a lock: `p0` to `p4`, `p5` to `p9`, and so on.
const GROUP: usize = 5;
const WORK: [&str; 5] = ["read row", "write row", "cache hit", "cache miss", "flush log"];

/// How a log says what happened before what. Both forms record the same run.
#[derive(Clone, Copy)]
pub enum Form {
    Ids,
    Clocks,
}

impl Form {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ids => "ids",
            Self::Clocks => "clocks",
        }
    }
}

/// How many locks there are, and so how many processes may be in a critical section at once.
pub fn locks(processes: usize) -> usize {
    processes / GROUP
}

/// A bound on the messages in transit in any cut: a request or its reply for each process, and the
/// tokens.
pub fn most_in_transit(processes: usize) -> usize {
    processes + locks(processes)
}

/// The log of a run, which is written unless it is in the cache.
pub fn file(form: Form, processes: usize, events: usize) -> Result<PathBuf> {
    let directory = workspace::directory("runs")?;
    let path = directory.join(format!("{}-{processes}-{events}.jsonl", form.name()));
    // The stamp is written last, so that a log cut short is not taken for whole.
    let (stamp, version) =
        (path.with_extension("stamp"), workspace::fingerprint(include_str!("runs.rs")));
    if !path.exists() || fs::read_to_string(&stamp).ok().as_ref() != Some(&version) {
        fs::write(&stamp, "")?;
        let mut out = BufWriter::new(fs::File::create(&path)?);
        write(&mut out, form, processes, events)?;
        // Otherwise the kernel would still be writing it while its readers are timed.
        out.into_inner()?.sync_all()?;
        fs::write(&stamp, version)?;
    }
    Ok(path)
}

#[derive(Clone, Copy)]
enum Kind {
    Request,
    Reply,
    Token,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Request => "request",
            Self::Reply => "reply",
            Self::Token => "token",
        }
    }
}

struct Message {
    id: usize,
    kind: Kind,
    sender: usize,
    clock: Vec<u32>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Lock {
    #[default]
    Elsewhere,
    Granted,
    Entered,
    Left,
}

#[derive(Default)]
struct Process {
    clock: Vec<u32>,
    inbox: VecDeque<Message>,
    /// The processes whose requests it has yet to answer.
    callers: VecDeque<usize>,
    is_calling: bool,
    lock: Lock,
}

enum Event {
    Local(&'static str),
    Send(Kind, usize),
    Receive(Message),
}

impl Process {
    /// The next event of the process numbered `own`.
    fn step(&mut self, own: usize, processes: usize, rng: &mut Rng) -> Event {
        if rng.bool()
            && let Some(message) = self.inbox.pop_front()
        {
            match message.kind {
                Kind::Request => self.callers.push_back(message.sender),
                Kind::Reply => self.is_calling = false,
                Kind::Token => self.lock = Lock::Granted,
            }
            self.clock.iter_mut().zip(&message.clock).for_each(|(own, &it)| *own = it.max(*own));
            return Event::Receive(message);
        }
        if rng.bool() {
            match self.lock {
                Lock::Elsewhere => {}
                Lock::Granted => {
                    self.lock = Lock::Entered;
                    return Event::Local("enter");
                }
                Lock::Entered => {
                    self.lock = Lock::Left;
                    return Event::Local("leave");
                }
                Lock::Left => {
                    self.lock = Lock::Elsewhere;
                    let next = own - own % GROUP + (own + rng.usize(1..GROUP)) % GROUP;
                    return Event::Send(Kind::Token, next);
                }
            }
        }
        if rng.bool()
            && let Some(caller) = self.callers.pop_front()
        {
            return Event::Send(Kind::Reply, caller);
        }
        if !self.is_calling && rng.bool() {
            self.is_calling = true;
            return Event::Send(Kind::Request, (own + rng.usize(1..processes)) % processes);
        }
        Event::Local(WORK[rng.usize(..WORK.len())])
    }
}

fn write(out: &mut impl Write, form: Form, processes: usize, events: usize) -> Result<()> {
    assert!(processes.is_multiple_of(GROUP), "every lock needs a whole group");
    let start = |own: usize| Process {
        clock: vec![0; processes],
        lock: if own.is_multiple_of(GROUP) { Lock::Granted } else { Lock::Elsewhere },
        ..Process::default()
    };
    let mut cluster: Vec<_> = (0..processes).map(start).collect();
    let (mut rng, mut messages) = (Rng::with_seed(SEED), 0);
    for _ in 0..events {
        let own = rng.usize(..processes);
        let event = cluster[own].step(own, processes, &mut rng);
        cluster[own].clock[own] += 1;
        write!(out, r#"{{"process":"p{own}","event":"#)?;
        let (verb, kind, id) = match event {
            Event::Local(text) => (text, None, 0),
            Event::Receive(message) => ("receive", Some(message.kind), message.id),
            Event::Send(kind, receiver) => {
                messages += 1;
                let clock = cluster[own].clock.clone();
                cluster[receiver].inbox.push_back(Message {
                    id: messages,
                    kind,
                    sender: own,
                    clock,
                });
                ("send", Some(kind), messages)
            }
        };
        match (kind.map(Kind::name), form) {
            (None, _) => write!(out, r#""{verb}""#)?,
            (Some(kind), Form::Ids) => write!(out, r#""{verb} {kind}","{verb}":"m{id}""#)?,
            (Some(kind), Form::Clocks) => write!(out, r#""{verb} {kind}""#)?,
        }
        if let Form::Clocks = form {
            write_clock(out, &cluster[own].clock)?;
        }
        writeln!(out, "}}")?;
    }
    Ok(())
}

/// Leaves out the zeros, as GoVector's logs do.
fn write_clock(out: &mut impl Write, clock: &[u32]) -> std::io::Result<()> {
    let mut separator = r#","clock":{"#;
    for (process, time) in clock.iter().enumerate().filter(|it| *it.1 > 0) {
        write!(out, r#"{separator}"p{process}":{time}"#)?;
        separator = ",";
    }
    write!(out, "}}")
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, HashMap};

    use serde_json::{Value, json};

    use super::*;

    fn lines(form: Form) -> Vec<Value> {
        let mut log = Vec::new();
        write(&mut log, form, 10, 3000).unwrap();
        String::from_utf8(log).unwrap().lines().map(|it| it.parse().unwrap()).collect()
    }

    #[test]
    fn clocks_say_what_the_ids_say() {
        // The latest clock of each process, and the clock of each message in transit.
        let mut clocks: HashMap<String, BTreeMap<String, u32>> = HashMap::new();
        let (with_ids, with_clocks) = (lines(Form::Ids), lines(Form::Clocks));
        assert_eq!((with_ids.len(), with_clocks.len()), (3000, 3000));
        for (line, other) in with_ids.iter().zip(with_clocks) {
            let process = line["process"].as_str().unwrap();
            let mut clock = clocks.remove(process).unwrap_or_default();
            *clock.entry(process.to_owned()).or_default() += 1;
            let received = line["receive"].as_str().map(|id| clocks.remove(id).unwrap());
            for (name, time) in received.into_iter().flatten() {
                let own = clock.entry(name).or_default();
                *own = time.max(*own);
            }
            assert_eq!(other, json!({"process": process, "event": line["event"], "clock": clock}));
            clocks.extend(line["send"].as_str().map(|id| (id.to_owned(), clock.clone())));
            clocks.insert(process.to_owned(), clock);
            assert!(clocks.len() <= 10 + most_in_transit(10));
        }
    }

    #[test]
    fn each_entry_happens_after_the_last_exit_of_its_group() {
        let mut latest: [Option<Value>; 2] = [None, None];
        let mut entries = 0;
        let is_lock = |it: &Value| it["event"] == "enter" || it["event"] == "leave";
        for line in lines(Form::Clocks).into_iter().filter(is_lock) {
            let own: usize = line["process"].as_str().unwrap()[1..].parse().unwrap();
            entries += usize::from(line["event"] == "enter");
            if let Some(before) = latest[own / GROUP].replace(line.clone()) {
                let holder = before["process"].as_str().unwrap();
                assert_ne!(line["event"], before["event"]);
                assert!(line["clock"][holder].as_u64() > before["clock"][holder].as_u64());
            }
        }
        assert!(entries > 20, "only {entries} critical sections");
    }
}
