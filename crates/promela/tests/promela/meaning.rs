//! Small models whose answers can be worked out by hand.

use everyrun_core::Budget;
use everyrun_promela::Tiering;

use crate::{explain, load, search, unreduced};

/// The states of a model, and the message of each way in which it fails.
fn outcome(text: &str) -> (u64, Vec<String>) {
    let promela = load(text);
    let [interpreted, compiled] = [Tiering::Never, Tiering::Always].map(|tiering| {
        let model = unreduced(&promela, tiering);
        let safety = search(&model, &Budget::default());
        let told = safety.findings().map(|it| explain(&promela, &model, &it).unwrap());
        (safety.stats.states, told.map(|witness| witness.failure.unwrap().message).collect())
    });
    assert_eq!(interpreted, compiled, "{text}");
    compiled
}

#[track_caller]
fn is_safe(text: &str) {
    assert_eq!(outcome(text).1, [""; 0]);
}

#[track_caller]
fn fails(text: &str, message: &str) {
    let (_, failures) = outcome(text);
    assert!(failures.len() == 1 && failures[0].contains(message), "{failures:?}");
}

#[test]
fn what_is_a_step() {
    let states = |body: &str| outcome(&format!("byte n; active proctype P() {{ {body} }}")).0;
    // Before, after, and with the process removed.
    assert_eq!(states("n = 4"), 3);
    assert_eq!(states("n = 4; goto over; over: n = 5"), 4);
    assert_eq!(states("atomic { n = 4; n = 5; n = 6 }"), 3);
    assert_eq!(states("byte early = 1; n = 4; byte late = 1"), 4);
    assert_eq!(states("select(n : 3 .. 5)"), 7);
    assert_eq!(states("d_step { if :: n = 1 :: n = 2 fi }"), 3);
}

#[test]
fn numbers_wrap_where_they_are_stored() {
    is_safe(
        "byte b = 255; short s = 32767; unsigned u : 3 = 7; int i = -2147483647;
         init { b++; s++; u++; i--; assert(b == 0 && s == -32768 && u == 0 && i / -1 == i && i % -1 == 0) }",
    );
}

#[test]
fn a_bit_keeps_one_bit_in_a_message_of_several_fields() {
    is_safe(
        "typedef Pair { bit half[2] } Pair p; chan c = [1] of { Pair };
         init { p.half[1] = 2; c!p; c?p; assert(p.half[1] == 0) }",
    );
}

#[test]
fn every_form_of_send_and_receive() {
    is_safe(
        "chan c = [3] of { byte, byte }; byte x, key = 7;
         init {
           c!!7, 1; c!!2, 9; c!!7, 0;
           c?<x, _>; assert(x == 2 && len(c) == 3 && full(c));
           c??eval(key), x; assert(x == 0 && c??[7, 1] && !c?[7, 1])
         }",
    );
}

#[test]
fn an_escape_goes_first_and_the_outer_one_before_the_inner() {
    is_safe("byte n; init { { n = 1; n = 2 } unless { n == 1 -> n = 5 }; assert(n == 5) }");
    is_safe(
        "byte n; init { here: { { n = 1 } unless { n = 2 } } unless { n = 3 }; assert(n == 3) }",
    );
}

#[test]
fn a_d_step_is_enabled_when_any_option_is() {
    is_safe("byte n; init { d_step { if :: n > 0 :: n = 7 fi }; assert(n == 7) }");
}

#[test]
fn a_computed_range_may_be_empty() {
    is_safe("byte n; init { select(n : 2 .. (1 & 3)); assert(n == 2) }");
}

#[test]
fn a_hidden_variable_that_lives_between_steps_is_stored() {
    fails("hidden byte h; init { if :: h = 1 :: h = 2 fi; assert(h == 1) }", "fails");
    let scratch = "hidden byte h; init { atomic { if :: h = 1 :: h = 2 fi; assert(h > 0) } }";
    assert_eq!(outcome(scratch), (3, Vec::new()));
}

#[test]
fn the_highest_priority_that_can_move_does() {
    is_safe(
        "byte n; active proctype Low() { n++; assert(n == 3) } active proctype High() priority 2 { n++; n++ }",
    );
}

#[test]
fn run_time_errors_say_what_went_wrong() {
    fails("byte a[2], i = 2; init { a[i] = 1 }", "index 2 is outside 0 to 1");
    fails("byte a[2]; short i = -1; init { a[i] > 0 }", "index -1");
    fails("byte zero; init { zero = 1 / zero }", "divides by zero");
    fails("byte zero; byte early = 1 % zero; init { skip }", "divides by zero");
    fails("byte n; init { d_step { n++; n == 0 } }", "blocks inside");
    fails("proctype P() { end: false } init { do :: run P() od }", "more than 255 processes");
    fails("chan c; init { c!1 }", "never given a channel");
    fails("chan c = [1] of { byte }; init { c!1, 2 }", "has 2 fields");
    fails(
        "chan c; proctype P() { chan own = [1] of { bit }; c = own } init { run P(); _nr_pr == 1; c!1 }",
        "does not exist",
    );
}

#[test]
fn a_sequence_that_can_loop_for_ever_is_an_error() {
    fails("int n; init { d_step { do :: n++ od } }", "can loop for ever");
    fails("bit b; init { atomic { do :: b = !b :: break od } }", "can loop for ever");
    is_safe("short n; init { atomic { do :: n < 5000 -> n++ :: else -> break od } }");
}

#[test]
fn last_changes_only_when_a_d_step_is_over() {
    is_safe("active proctype A() { skip } init { d_step { _last == 0; assert(_last == 0) } }");
}
