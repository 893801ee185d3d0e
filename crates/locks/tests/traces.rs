//! Small traces with known answers, bad input, and large traces of awkward shapes.

use everyrun_core::{Budget, Cause, Property, Verdict, Witness};
use everyrun_locks::Trace;

const UNSUPPORTED: Verdict = Verdict::Unknown(Cause::Unsupported);

/// Spaces stand for line endings.
fn read(events: &str) -> Trace {
    Trace::read("run.std", (events.replace(' ', "\n") + "\n").as_bytes()).unwrap()
}

fn predict(events: &str) -> Property {
    read(events).predict(&Budget::default())
}

/// A thread takes one lock inside another.
fn nest(thread: impl ToString, outer: impl ToString, inner: impl ToString) -> String {
    let (t, outer, inner) = (thread.to_string(), outer.to_string(), inner.to_string());
    format!("{t}|acq({outer})|1 {t}|acq({inner})|2 {t}|rel({inner})|3 {t}|rel({outer})|4 ")
}

fn inversion() -> String {
    nest("A", "l", "m") + &nest("B", "m", "l")
}

/// The steps of its only witness, and then the waits.
fn told(property: &Property) -> Vec<String> {
    let [witness] = &property.witnesses[..] else { panic!("one deadlock") };
    let steps = witness.steps.iter().map(|step| &step.action);
    steps
        .chain(&witness.failure.as_ref().unwrap().waiting)
        .map(|a| format!("{} {} {}", a.place.as_ref().unwrap(), a.process, a.statement))
        .collect()
}

#[test]
fn a_witness_gives_the_schedule_and_what_each_thread_waits_for() {
    let property = predict(&format!("A|fork(B) {}", inversion()));
    assert_eq!((property.name.as_str(), property.verdict), ("deadlock", Verdict::Violated));
    let expected = [
        "run.std:1:1 A forks B",
        "run.std:2:1 A acquires l at location 1",
        "run.std:6:1 B acquires m at location 1",
        "run.std:3:1 A waits for m (held by B) at location 2",
        "run.std:7:1 B waits for l (held by A) at location 2",
    ];
    assert_eq!(told(&property), expected);
}

#[test]
fn what_separates_two_orders_prevents_the_alarm() {
    let (a, b) = (nest("T1", "l", "m"), nest("T2", "m", "l"));
    for events in [
        format!("{a}T1|fork(2) {b}"),
        format!("{a}T2|join(T1) {b}"),
        format!("{a}T1|w(x) T2|r(x) {b}"),
        format!("T1|acq(g) {a}T1|rel(g) T2|acq(g) {b}T2|rel(g)"),
        format!("{a}{}", nest("T1", "m", "l")),
        format!("{a}T2|acq(m) T2|req(l) T2|rel(m)"),
    ] {
        assert_eq!(predict(&events).verdict, Verdict::Holds, "{events}");
    }
}

#[test]
fn a_run_that_did_deadlock_is_reported() {
    for op in ["req", "acq"] {
        let events = format!("A|acq(l) B|acq(m) A|{op}(m) B|{op}(l) A|end B|end");
        assert_eq!(predict(&events).verdict, Verdict::Violated, "{op}");
    }
}

#[test]
fn deadlocks_at_the_same_locations_are_one() {
    let again = inversion() + &nest("C", "l", "m");
    assert_eq!(predict(&again).witnesses.len(), 1);
    assert_eq!(predict(&(again + "B|acq(m)|8 B|acq(l)|9")).witnesses.len(), 2);
}

#[test]
fn conditions_leave_a_doubt_and_raise_no_alarm() {
    let run = |check: &str| {
        let (a, b) = (nest("A", "l", "m"), nest("B", "m", "l"));
        predict(&format!("B|wait(c) {a}A|w(ready) A|notify(c) {check} {b}"))
    };
    let (checked, unchecked) = (run("B|r(ready)"), run(""));
    assert_eq!(checked.verdict, UNSUPPORTED);
    assert!(checked.reason.contains("condition variables"));
    assert_eq!(unchecked.verdict, Verdict::Violated);
    assert!(unchecked.reason.contains("wait on line 1 returns without a notify"));
}

#[test]
fn illegal_locking_is_repaired_with_a_warning_and_loses_no_guard() {
    let (a, b) = (nest("A", "l", "m"), nest("B", "m", "l"));
    for (events, verdict, line) in [
        (format!("A|acq(g) B|acq(g) {a}A|rel(g) {b}B|rel(g)"), Verdict::Holds, 2),
        (format!("A|acq(g) B|acq(g) {b}B|rel(g) {a}A|rel(g)"), UNSUPPORTED, 2),
        (format!("{a}A|rel(g) B|acq(g) {b}B|rel(g)"), UNSUPPORTED, 5),
        // The release of `l` was lost, so A need not have held it when it took `m`.
        (format!("A|acq(l) A|acq(m) A|rel(m) {b}"), UNSUPPORTED, 5),
        (format!("C|rel(g) {a}{b}"), Verdict::Violated, 1),
    ] {
        let trace = read(&events);
        let [warning] = trace.warnings() else { panic!("one warning for {events}") };
        assert_eq!(warning.place.as_ref().unwrap().line, line, "{events}");
        assert_eq!(trace.predict(&Budget::default()).verdict, verdict, "{events}");
    }
}

#[test]
fn a_spent_budget_never_gives_a_proof() {
    let trace = read(&inversion());
    for check in [Trace::predict, Trace::lock_order] {
        assert_eq!(check(&trace, &Budget::new(10)).verdict, Verdict::Unknown(Cause::Memory));
        let budget = Budget::default();
        budget.stop(Cause::Time);
        assert_eq!(check(&trace, &budget).verdict, Verdict::Unknown(Cause::Time));
    }
}

#[test]
fn errors_say_where_and_what_to_do() {
    let cases: [(&[u8], &str, &str); 10] = [
        (
            b"A|begin|everyrun-lock-trace 2",
            "t:1:29: this recording has version 2, and only 1 is known",
            "newer",
        ),
        (b"A|r(x)|1\n\xC3\xA9|aqc(l)|2", "t:2:3: unknown operation `aqc`", "did you mean `acq`?"),
        (b"A|lock(l)|2\n", "t:1:3: unknown operation `lock`", "the operations are"),
        (b"A|acq(l|2\n", "t:1:3: the operation does not end with `)`", "write each"),
        (b"A| acq()|2\n", "t:1:4: `acq` needs an operand", "write each"),
        (b" |acq(l)|2\n", "t:1:2: the thread is missing", "write each"),
        (b"hello", "t:1:1: this line has no `|`", "write each"),
        (b"T1|join(1)|2\n", "t:1:9: T1 cannot fork or join itself", "other thread"),
        (b"A|r(x)|1\nA|r(\xFF)|1\n", "t:2:5: this is not UTF-8 text", "UTF-8"),
        (b"\r\n\n", "t has no events", "write each"),
    ];
    for (bytes, message, help) in cases {
        let error = Trace::read("t", bytes).unwrap_err();
        assert_eq!(error.to_string(), message);
        assert!(error.help.unwrap().contains(help), "{message}");
    }
}

#[test]
fn a_file_may_be_cut_anywhere_after_its_first_event() {
    let text = "\u{FEFF}A|acq(l)|1\r\n\r\nA|rel(l)|2\r\nBé|acq(l)|a|b\r\n".as_bytes();
    for end in 11..=text.len() {
        let trace = Trace::read("t", &text[..end]).unwrap();
        let lines = text[..end].split(|&byte| byte == b'\n');
        let begun = lines.filter(|line| !line.trim_ascii().is_empty()).count();
        assert_eq!(trace.events() + trace.warnings().len(), begun, "{end}");
    }
    let trace = Trace::read("t", text).unwrap();
    assert_eq!((trace.threads(), trace.events()), (2, 3));
}

#[test]
fn a_cycle_may_have_any_length() {
    let events: String = (0..300).map(|seat| nest(seat, seat, (seat + 1) % 300)).collect();
    for property in [predict(&events), lock_order(&events)] {
        assert_eq!(property.witnesses[0].failure.as_ref().unwrap().waiting.len(), 300);
    }
}

#[test]
fn one_early_inversion_among_ordered_locks_does_not_make_the_search_list_their_paths() {
    let mut events = nest("main", 29, 0);
    for thread in 0..20 {
        events += &format!("main|fork({thread}) ");
        for outer in 0..30 {
            events.extend((outer + 1..30).map(|inner| nest(thread, outer, inner)));
        }
    }
    assert_eq!(predict(&events).verdict, Verdict::Holds);
    assert_eq!(lock_order(&events).verdict, Verdict::Holds);
}

#[test]
fn a_long_schedule_is_told_by_its_last_steps() {
    let events = "A|acq(g) A|rel(g) ".repeat(Witness::MOST_STEPS / 2) + &inversion();
    let witness = &predict(&events).witnesses[0];
    assert_eq!((witness.steps.len(), witness.steps_omitted), (Witness::MOST_STEPS, 2));
    assert_eq!(witness.steps.last().unwrap().action.process, "B");
}

#[test]
fn threads_that_run_in_turn_are_not_compared_in_pairs() {
    let job = |job: usize| {
        let locks = nest(job, job % 2, 1 - job % 2);
        format!("main|fork({job}) {locks}main|join({job}) ")
    };
    let jobs: String = (0..10_000).map(job).collect();
    assert_eq!(predict(&jobs).verdict, Verdict::Holds);
    assert_eq!(lock_order(&jobs).verdict, Verdict::Holds);
}

fn lock_order(events: &str) -> Property {
    read(events).lock_order(&Budget::default())
}

#[test]
fn a_lock_order_witness_gives_each_acquisition() {
    let property = lock_order(&inversion());
    assert_eq!((property.name.as_str(), property.verdict), ("lock-order", Verdict::Violated));
    let expected = [
        "run.std:1:1 A acquires l at location 1",
        "run.std:5:1 B acquires m at location 1",
        "run.std:6:1 B waits for l (held by A) at location 2",
        "run.std:2:1 A waits for m (held by B) at location 2",
    ];
    assert_eq!(told(&property), expected);
}

#[test]
fn lock_order_heeds_gates_forks_joins_tries_readers_and_waits() {
    use Verdict::{Holds, Violated};
    let (a, b) = (nest("A", "l", "m"), nest("B", "m", "l"));
    let reread = "A|racq(l) A|racq(l) A|rrel(l) A|rrel(l)";
    for (events, verdict) in [
        (format!("{a}A|fork(B) {b}"), Holds),
        (format!("B|acq(g) B|rel(g) {a}A|fork(B) {b}"), Holds),
        (format!("A|fork(B) {a}{b}"), Violated),
        (format!("{a}C|join(A) B|join(A) {b}"), Holds),
        (format!("B|join(A) {a}{b}"), Violated),
        (format!("{a}A|w(x) B|r(x) {b}"), Violated),
        (format!("A|acq(g) {a}A|rel(g) B|acq(g) {b}"), Holds),
        (format!("A|racq(g) {a}A|rrel(g) B|acq(g) {b}"), Holds),
        (format!("A|racq(g) {a}A|rrel(g) B|racq(g) {b}"), Violated),
        (format!("{a}{}", nest("A", "m", "l")), Holds),
        (format!("{a}B|acq(m) B|tryacq(l)"), Holds),
        (format!("{a}B|tryacq(m) B|acq(l)"), Violated),
        ("A|acq(l) B|acq(m) A|req(m) B|req(l)".into(), Violated),
        ("A|acq(l) A|acq(l)".into(), Holds),
        (format!("{reread} B|racq(l)"), Holds),
        (format!("{reread} B|acq(l)"), Violated),
        (format!("{a}B|acq(l) B|acq(m) B|wait(l)"), Violated),
        (format!("{a}B|acq(l) B|acq(m) B|wait(m)"), Holds),
        (format!("C|rel(g) {a}"), UNSUPPORTED),
    ] {
        assert_eq!(lock_order(&events).verdict, verdict, "{events}");
    }
}

#[test]
fn prediction_lets_no_try_block_and_proves_nothing_of_shared_locks() {
    assert_eq!(predict(&(nest("A", "l", "m") + "B|acq(m) B|tryacq(l)")).verdict, Verdict::Holds);
    assert_eq!(predict("A|racq(l) A|rrel(l) B|acq(l) A|rreq(l)").verdict, UNSUPPORTED);
}
