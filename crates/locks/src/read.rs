//! Parses RAPID's STD format: `thread|operation(operand)|location`, one event to a line.

use everyrun_core::{Diagnostic, nearest};
use rustc_hash::FxHashMap;

use crate::event::{Event, Names, Op};
use crate::source::{Source, diagnostic};

const FORM: &str = "write each event as `thread|operation(operand)|location`, as in `T1|acq(L2)|7`";

/// Those without an [`Op`] order nothing: recorders write `begin` before a thread's fork, and go
/// on after its `end`.
const OPERATIONS: [(&str, Option<Op>); 19] = [
    ("r", Some(Op::Read)),
    ("w", Some(Op::Write)),
    ("req", Some(Op::Request)),
    ("acq", Some(Op::Acquire)),
    ("rel", Some(Op::Release)),
    ("tryacq", Some(Op::Acquire)),
    ("rreq", Some(Op::RequestShared)),
    ("racq", Some(Op::AcquireShared)),
    ("rrel", Some(Op::ReleaseShared)),
    ("tryracq", Some(Op::AcquireShared)),
    ("fork", Some(Op::Fork)),
    ("join", Some(Op::Join)),
    ("wait", Some(Op::Wait)),
    ("notify", Some(Op::Notify)),
    ("notifyAll", Some(Op::Notify)),
    ("broadcast", Some(Op::Notify)),
    ("begin", None),
    ("end", None),
    ("branch", None),
];

/// A trace as it was written.
pub(crate) struct Log {
    pub records: Vec<Event>,
    pub names: Names,
    pub threads: usize,
    pub events: usize,
    pub warnings: Vec<Diagnostic>,
}

pub(crate) fn log(source: &Source) -> Result<Log, Diagnostic> {
    let [mut threads, mut locks, mut variables] = [(); 3].map(|()| Numbering::default());
    let (mut records, mut warnings, mut events) = (Vec::new(), Vec::new(), 0);
    let mut acts = Vec::new();
    for line in 0..source.lines() {
        let text = source.line(line).trim();
        if text.is_empty() {
            continue;
        }
        let unfinished = || line + 1 == source.lines() && text.matches('|').count() < 2;
        let (name, word, op, operand) = match fields(text) {
            Ok(fields) => fields,
            Err(_) if events > 0 && unfinished() => {
                let message = "the last line is cut short, and was skipped".into();
                let help = "flush the trace before the program ends";
                warnings.push(diagnostic(source.place(line), message, help));
                break;
            }
            Err(Flaw { part, message, help }) => {
                return Err(diagnostic(source.place_of(line, part), message, &help));
            }
        };
        if events == 0
            && let Some(version) = source.location(line).strip_prefix("everyrun-lock-trace ")
            && version != "1"
        {
            let message = format!("this recording has version {version}, and only 1 is known");
            return Err(diagnostic(
                source.place_of(line, version),
                message,
                "use a newer everyrun",
            ));
        }
        events += 1;
        let thread = threads.number(thread_key(name), name);
        acts.resize(threads.names.len(), false);
        if !std::mem::replace(&mut acts[thread as usize], true) {
            threads.names[thread as usize] = name;
        }
        let Some(op) = op else { continue };
        let target = match op {
            Op::Read | Op::Write => variables.number(operand, operand),
            Op::Fork | Op::Join => threads.number(thread_key(operand), operand),
            _ => locks.number(operand, operand),
        };
        if matches!(op, Op::Fork | Op::Join) && target == thread {
            let message = format!("{name} cannot fork or join itself");
            let help = "name the other thread in the brackets";
            return Err(diagnostic(source.place_of(line, operand), message, help));
        }
        let tried = word.starts_with("try");
        records.push(Event { op, thread, target, line, implied: false, tried });
    }
    if events == 0 {
        return Err(Diagnostic::new(format!("{} has no events", source.name)).with_help(FORM));
    }
    acts.resize(threads.names.len(), false);
    let dangles = |e: &&Event| matches!(e.op, Op::Fork | Op::Join) && !acts[e.target as usize];
    if let Some(event) = records.iter().find(dangles) {
        let message = format!("thread {} has no events", threads.names[event.target as usize]);
        let help = "if it runs under another name, use one name, or this line orders nothing";
        warnings.push(diagnostic(source.place(event.line), message, help));
    }
    let owned = |all: Numbering| all.names.into_iter().map(str::to_owned).collect();
    let names =
        Names { threads: owned(threads), locks: owned(locks), variables: variables.names.len() };
    let threads = acts.iter().filter(|&&acts| acts).count();
    Ok(Log { records, names, threads, events, warnings })
}

/// Some recorders write `fork(12)` for the thread `T12`.
fn thread_key(name: &str) -> &str {
    let numeric = |rest: &&str| !rest.is_empty() && rest.bytes().all(|byte| byte.is_ascii_digit());
    name.strip_prefix('T').filter(numeric).unwrap_or(name)
}

#[derive(Default)]
struct Numbering<'a> {
    numbers: FxHashMap<&'a str, u32>,
    names: Vec<&'a str>,
}

impl<'a> Numbering<'a> {
    fn number(&mut self, key: &'a str, name: &'a str) -> u32 {
        *self.numbers.entry(key).or_insert_with(|| {
            self.names.push(name);
            self.names.len() as u32 - 1
        })
    }
}

/// What is wrong with a part of a line.
struct Flaw<'a> {
    part: &'a str,
    message: String,
    help: String,
}

/// The thread of a line, its operation as written and as understood, and its operand.
fn fields(text: &str) -> Result<(&str, &str, Option<Op>, &str), Flaw<'_>> {
    let flaw = |part, message: &str| Flaw { part, message: message.into(), help: FORM.into() };
    let (thread, rest) = text.split_once('|').ok_or_else(|| flaw(text, "this line has no `|`"))?;
    let thread = thread.trim_end();
    if thread.is_empty() {
        return Err(flaw(thread, "the thread is missing"));
    }
    let call = rest.split_once('|').map_or(rest, |(call, _)| call).trim();
    let (word, operand) = match call.split_once('(') {
        None => (call, ""),
        Some((word, rest)) => match rest.strip_suffix(')') {
            Some(operand) => (word.trim_end(), operand.trim()),
            None => return Err(flaw(call, "the operation does not end with `)`")),
        },
    };
    if word.is_empty() {
        return Err(flaw(call, "the operation is missing"));
    }
    let Some(&(_, op)) = OPERATIONS.iter().find(|&&(known, _)| known == word) else {
        let known = OPERATIONS.map(|(known, _)| known);
        let guess = nearest(word, known).map(|near| format!("; did you mean `{near}`?"));
        let help = format!("the operations are {}{}", known.join(", "), guess.unwrap_or_default());
        return Err(Flaw { part: word, message: format!("unknown operation `{word}`"), help });
    };
    if op.is_some() && operand.is_empty() {
        return Err(flaw(call, &format!("`{word}` needs an operand")));
    }
    Ok((thread, word, op, operand))
}
