//! What the generator promises, short of running its programs.

use std::collections::HashSet;

use everyrun_promela_gen::{Program, program};

const SEEDS: u64 = 2000;

/// For each construct, pieces of text that all occur on one line of a program that uses it.
#[rustfmt::skip]
const CONSTRUCTS: &[&[&str]] = &[
    &["bit "], &["bool "], &["byte "], &["pid "], &["short "], &["int "], &["unsigned "],
    &["mtype = "], &["mtype:colour "], &["hidden "], &["typedef "], &["Record0 f"], &["].f"],
    &["[0] of"], &["[3] of"], &["[2] = ", " of "], &["  chan c"], &[" of ", "chan }"],
    &[" of ", "Record"], &["proctype", "Record"], &["proctype", "chan p"], &["xr "], &["xs "],
    &["!!"], &["??"], &["?<"], &["??<"], &["?["], &["??["], &["eval("], &["?_"], &["len("],
    &["nempty("], &["nfull("], &[" empty("], &[" full("],
    &["unless"], &["atomic"], &["d_step"], &["timeout"], &[":: else"], &[":: if"], &[":: do"],
    &[":: break"], &[":: goto"], &["goto at"], &["end", ": goto"], &[":: to", ": "],
    &["for (", ".."], &["for (i", " in "], &["for (m", " in c"], &["select("],
    &["init"], &["active [2]"], &["= run "], &["run ", " priority "], &["provided"],
    &["set_priority("], &["get_priority("], &["_priority ="], &["enabled("],
    &["]@"], &["]:v"], &["_pid"], &["_nr_pr"], &["_last"],
    &["inline "], &["#define"], &["MAX(", "g"], &["assert("], &["printf("], &["printm("],
    &["<<"], &[">>"], &["~"], &[" -> ", " : "], &["byte bad"], &["chan bad"],
];

fn programs() -> impl Iterator<Item = Program> {
    (0..SEEDS).map(program)
}

#[test]
fn a_seed_always_gives_the_same_program() {
    assert!(programs().eq(programs()));
}

#[test]
fn seeds_give_different_programs() {
    let texts: HashSet<_> = programs().map(|program| program.text).collect();
    assert_eq!(texts.len() as u64, SEEDS);
}

#[test]
fn every_construct_occurs() {
    let text: String = programs().map(|program| program.text).collect();
    let occurs = |pieces: &[&str]| text.lines().any(|line| pieces.iter().all(|p| line.contains(p)));
    let missing: Vec<_> = CONSTRUCTS.iter().filter(|pieces| !occurs(pieces)).collect();
    assert!(missing.is_empty(), "never generated: {missing:?}");
}

#[test]
fn programs_are_short_and_have_conditions() {
    for Program { text, conditions } in programs() {
        assert!(text.lines().count() < 250, "{text}");
        assert!(conditions.len() >= 3, "{text}");
    }
}
