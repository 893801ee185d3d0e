//! The runs on which tempting shortcuts give the wrong answer.

use crate::Sketch;

/// `P1>Q2` is a message from P's first event to Q's second. In `formula`, `p`, `q` and `r` stand for
/// those processes' values, and must have spaces around them.
fn holds(values: &[&[i32]], messages: &str, formula: &str) -> bool {
    let event = |name: &str| (usize::from(name.as_bytes()[0] - b'P'), name[1..].parse().unwrap());
    let messages =
        messages.split_whitespace().map(|it| [event(&it[..2]), event(&it[3..])]).collect();
    let sketch = Sketch { values: values.iter().map(|it| it.to_vec()).collect(), messages };
    let word = |word: &str| {
        ["p", "q", "r"]
            .iter()
            .position(|&it| it == word)
            .map_or(word.to_owned(), |process| sketch.x(process))
    };
    sketch.holds(&formula.split(' ').map(word).collect::<Vec<_>>().join(" "))
}

#[test]
fn an_invisible_event_still_passes_order_on() {
    assert!(!holds(&[&[1, 0], &[0, 0, 1]], "P1>Q1", "possibly ( p and q )"));
}

#[test]
fn neighbours_with_one_value_are_not_merged() {
    assert!(holds(&[&[1, 0], &[0, 1, 1]], "P1>Q2", "possibly ( p and q )"));
    assert!(!holds(&[&[0, 1], &[1, 0, 0]], "P1>Q2", "definitely ( p and q )"));
    assert!(holds(&[&[0, 1, 1], &[0, 1, 1]], "P1>Q1 Q2>P2", "definitely ( p and not q )"));
}

#[test]
fn runs_that_differ_can_agree_on_a_conjunction() {
    for values in [[&[0, 1][..], &[0, 0]], [&[0, 0], &[0, 1]]] {
        assert!(holds(&values, "", "always not ( p and q )"));
    }
}

#[test]
fn a_false_stretch_is_not_taken_for_true() {
    assert!(!holds(&[&[1, 0, 1], &[0, 1, 0]], "", "definitely ( p and q )"));
}

#[test]
fn a_message_is_in_transit_between_its_send_and_its_receive() {
    assert!(holds(
        &[&[1, 0], &[0, 1]],
        "P1>Q1",
        "definitely ( in_transit(P, Q) == 1 and p + q == 0 )"
    ));
}

#[test]
fn differences_need_no_threshold() {
    assert!(holds(&[&[1, 1], &[0, 0]], "", "always p > q"));
    assert!(holds(&[&[1, 3], &[0, 2]], "P1>Q1", "always p > q"));
}

#[test]
fn three_sections_can_force_an_overlap_that_no_two_do() {
    let (section, messages): (&[i32], _) = (&[0, 1, 0], "P1>Q2 Q1>R2 R1>P2");
    assert!(holds(&[section; 3], messages, "definitely p + q + r >= 2"));
    for pair in ["p and q", "q and r", "p and r"] {
        assert!(!holds(&[section; 3], messages, &format!("definitely ( {pair} )")));
    }
}

#[test]
fn a_sum_can_jump_over_a_value() {
    assert!(!holds(&[&[0, 2, 0], &[0, 2, 0]], "", "possibly p + q == 3"));
    assert!(holds(&[&[0, 1, 2], &[0, 1, 2]], "", "possibly p + q == 3"));
}
