//! Generated runs, written in every form and held against a naive reading.

use std::collections::BTreeSet;

use everyrun_events::{Options, Run, Source, read};
use fastrand::Rng;

/// Its text is its index in the run.
#[derive(Clone)]
struct Event {
    process: usize,
    clock: Vec<u64>,
    receives: Vec<usize>,
}

/// Clocks have gaps, and with `is_closed` false pass on only the sender's own entry.
fn generate(random: &mut Rng, processes: usize, length: usize, is_closed: bool) -> Vec<Event> {
    let (mut events, mut clocks) = (Vec::<Event>::new(), vec![vec![0; processes]; processes]);
    for index in 0..length {
        let process = if index < processes { index } else { random.usize(..processes) };
        let clock = &mut clocks[process];
        clock[process] += 1 + u64::from(random.u8(..5) == 0);
        let count = random.usize(..4).min(index);
        let receives: Vec<_> =
            (0..count).map(|_| random.usize(index.saturating_sub(12)..index)).collect();
        for sender in receives.iter().map(|&it| &events[it]) {
            for host in (0..processes).filter(|&it| is_closed || it == sender.process) {
                clock[host] = clock[host].max(sender.clock[host]);
            }
        }
        events.push(Event { process, clock: clock.clone(), receives });
    }
    events
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    GoVector,
    ClockLast,
    Objects,
    Strings,
    Arrays,
    OneArray,
    Ids,
}

const FORMS: [Form; 7] = {
    use Form::*;
    [GoVector, ClockLast, Objects, Strings, Arrays, OneArray, Ids]
};

fn record(form: Form, index: usize, event: &Event) -> String {
    let entries = event.clock.iter().enumerate().filter(|it| *it.1 > 0 || index.is_multiple_of(3));
    let entries: Vec<_> = entries.map(|(host, value)| format!("\"p{host}\":{value}")).collect();
    let (process, clock) = (event.process, format!("{{{}}}", entries.join(", ")));
    let order = match form {
        Form::GoVector => return format!("p{process} {clock}\n{index}"),
        Form::ClockLast => return format!("{index}\np{process} {clock}"),
        Form::Objects | Form::OneArray => format!("\"clock\":{clock}"),
        Form::Strings => format!("\"clock\":{clock:?}"),
        Form::Arrays => format!("\"clock\":{:?}", event.clock),
        Form::Ids => format!("\"send\":\"{index}\",\"receive\":{:?}", event.receives),
    };
    format!("{{\"process\":\"p{process}\",{order},\"event\":{index}}}")
}

/// Reads the events as written in this order, checks texts and lines, and gives each one's index.
fn round_trip(form: Form, events: &[Event], written: &[usize]) -> (Run, Vec<usize>) {
    let records: Vec<_> = written.iter().map(|&it| record(form, it, &events[it])).collect();
    let text = match form {
        Form::OneArray => format!("[{}]", records.join(",\n")),
        _ => records.join("\n"),
    };
    let regex =
        (form == Form::ClockLast).then(|| r"(?<event>.*)\n(?<host>\S*) (?<clock>{.*})".into());
    let source = Source { name: "log", bytes: text.as_bytes() };
    let mut reading = read(&[source], &Options { regex, ..Options::default() }).unwrap();
    assert!(reading.warnings.iter().all(|it| it.message.starts_with("nothing orders")));
    let run = reading.runs.remove(0);
    assert_eq!(run.order.len(), written.len());
    let height = records[0].lines().count();
    let index = |event: u32| {
        let index: usize = run.events.get(event).unwrap().parse().unwrap();
        assert_eq!(written[(run.positions[event as usize].line as usize - 1) / height], index);
        let process = &run.processes[run.owners[run.order.chain_of(event)]];
        assert_eq!(*process, format!("p{}", events[index].process));
        index
    };
    let indices = (0..written.len() as u32).map(index).collect();
    (run, indices)
}

fn close(mut pairs: BTreeSet<(usize, usize)>, count: usize) -> BTreeSet<(usize, usize)> {
    for middle in 0..count {
        let before: Vec<_> = pairs.iter().filter(|it| it.1 == middle).map(|it| it.0).collect();
        let after: Vec<_> = pairs.iter().filter(|it| it.0 == middle).map(|it| it.1).collect();
        pairs.extend(before.iter().flat_map(|&a| after.iter().map(move |&b| (a, b))));
    }
    pairs
}

#[test]
fn the_order_is_the_closure_of_what_the_log_states() {
    for seed in 0..420 {
        let mut random = Rng::with_seed(seed);
        let (form, is_closed) = (FORMS[seed as usize % FORMS.len()], random.bool());
        let processes = random.usize(1..6);
        let events = generate(&mut random, processes, 24, is_closed);
        let mut written: Vec<_> = (0..events.len()).collect();
        if form != Form::Ids {
            written.retain(|&it| it < processes || random.u8(..6) > 0);
            if random.bool() {
                random.shuffle(&mut written);
            }
        }
        let (run, index) = round_trip(form, &events, &written);
        let pairs = written.iter().flat_map(|&a| written.iter().map(move |&b| (a, b)));
        let stated = pairs.filter(|&(a, b)| {
            let host = events[a].process;
            a != b && events[a].clock[host] <= events[b].clock[host]
                || events[b].receives.contains(&a)
        });
        let expected = close(stated.collect(), events.len());
        let mut steps = BTreeSet::new();
        for event in 0..run.order.len() as u32 {
            let earlier = run.order.chain(run.order.chain_of(event)).start..event;
            let causes = earlier.chain(run.order.causes(event).iter().copied());
            steps.extend(causes.map(|it| (index[it as usize], index[event as usize])));
        }
        assert_eq!(close(steps, events.len()), expected, "seed {seed}, {form:?}");

        let messages: BTreeSet<_> =
            run.messages.iter().map(|it| (index[it.0 as usize], index[it.1 as usize])).collect();
        assert_eq!(messages.len(), run.messages.len());
        let is_message = |&(a, b): &(usize, usize)| match form {
            Form::Ids => events[b].receives.contains(&a),
            _ => {
                events[a].process != events[b].process
                    && !written
                        .iter()
                        .any(|&it| expected.contains(&(a, it)) && expected.contains(&(it, b)))
            }
        };
        if is_closed || form == Form::Ids {
            assert_eq!(messages, expected.iter().copied().filter(is_message).collect(), "{seed}");
        }
    }
}

#[test]
fn logs_of_many_chunks_agree_in_every_form() {
    let events = generate(&mut Rng::with_seed(1), 5, 40_000, true);
    let written: Vec<_> = (0..events.len()).collect();
    for form in FORMS {
        let (run, index) = round_trip(form, &events, &written);
        // Replaying the order must give back the clocks.
        let mut clocks = vec![vec![0; 5]; events.len()];
        for &event in run.order.sorted() {
            let Event { process, clock: expected, .. } = &events[index[event as usize]];
            let earlier = run.order.chain(run.order.chain_of(event)).start..event;
            let mut clock = vec![0; 5];
            for &cause in run.order.causes(event).iter().chain(&earlier.last()) {
                clock
                    .iter_mut()
                    .zip(&clocks[cause as usize])
                    .for_each(|it| *it.0 = *it.1.max(it.0));
            }
            clock[*process] = expected[*process];
            assert_eq!(clock, *expected, "{form:?}");
            clocks[event as usize] = clock;
        }
    }
}

#[test]
fn records_whose_lines_look_alike_are_not_split_between_tasks() {
    let text: String = (0..600_000).map(|line| format!("{line}\n")).collect();
    let regex = Some(r"(?<event>\d+)\n(?<host>\d)\d*\n\d+".into());
    let source = Source { name: "log", bytes: text.as_bytes() };
    let reading = read(&[source], &Options { regex, ..Options::default() }).unwrap();
    let run = &reading.runs[0];
    assert_eq!(run.order.len(), 200_000);
    for (event, position) in (0..).zip(&run.positions) {
        assert_eq!(position.line % 3, 1);
        assert_eq!(run.events.get(event), Some(&*(position.line - 1).to_string()));
    }
}

/// Also holds the short cut for GoVector's expression against the same expression spelt otherwise.
#[test]
fn damaged_logs_give_a_run_or_an_error() {
    let (mut random, mut accepted) = (Rng::with_seed(3), 0);
    for round in 0..1400 {
        let form = FORMS[round % FORMS.len()];
        let events = generate(&mut random, 2, 5, true);
        let records = events.iter().enumerate().map(|(index, it)| record(form, index, it) + "\n");
        let mut bytes = records.collect::<String>().into_bytes();
        for _ in 0..random.usize(1..3) {
            let at = random.usize(..bytes.len());
            let new = random.choice(*b"{}[]\",\\ \r\n019\xC3\xFF").filter(|_| random.bool());
            bytes.splice(at..at + random.usize(..2), new);
        }
        bytes.truncate(if random.bool() { random.usize(..bytes.len()) } else { usize::MAX });
        let outcome = |regex: Option<&str>| {
            let options = Options { regex: regex.map(String::from), ..Options::default() };
            let reading = read(&[Source { name: "log", bytes: &bytes }], &options);
            let places = |it: &[everyrun_core::Diagnostic]| {
                it.iter().map(|it| it.place.clone()).collect::<Vec<_>>()
            };
            reading
                .map(|it| (format!("{:?}", it.runs), places(&it.warnings)))
                .map_err(|it| it.message)
        };
        accepted += usize::from(outcome(None).is_ok());
        if form == Form::GoVector {
            assert_eq!(
                outcome(Some(r"(?<host>\S*) (?<clock>{.*})[ \t]*\n(?<event>.*)")),
                outcome(Some(r"(?<host>\S*) (?<clock>\{.*\})[ \t]*\n(?<event>.*)"))
            );
        }
    }
    assert!((100..1300).contains(&accepted), "{accepted}");
}
