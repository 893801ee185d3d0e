use everyrun_circuit::Trace;
use everyrun_hardware::Format::{Aiger, Btor2};
use everyrun_hardware::{Design, Ending};

use crate::{COUNTER, MEMORY, read, refusal, story, trace};

/// What fails in a witness, and where.
fn replay(design: &Design, text: &str) -> Vec<(String, usize)> {
    let (trace, claims) = design.read_witness("witness", text).unwrap();
    trace.play(&design.circuit, |_, _| {}).unwrap();
    design.violations(&trace, &claims).iter().map(|it| (it.0.name.clone(), it.1)).collect()
}

#[test]
fn aiger_witnesses_have_the_specified_form() {
    let (design, run) = (read(Aiger, COUNTER), trace("00 10 10 10 01"));
    assert_eq!(design.witness(&run, &["b0", "f0"]), "1\nb0\n00\n10\n10\n10\n01\n.\n");
    let untidy = "c found by hand\r\n1\r\nb0\r\nxx\r\n1x\r\n\r\nc note\r\n10\r\n10 \r\nxx\r\n.";
    assert_eq!(replay(&design, untidy), [("b0".into(), 3)]);
}

#[test]
fn empty_lines_are_frames_where_there_is_no_input() {
    let design = read(Aiger, "aag 1 0 1 1 0\n2 3\n2\n");
    let text = design.witness(&trace("0 - -"), &["o0"]);
    assert_eq!(text, "1\nb0\n0\n\n\n.\n");
    assert_eq!(replay(&design, &text), [("o0".into(), 1)]);
}

#[test]
fn a_justice_witness_needs_a_fair_loop() {
    // The latch takes the first input. Justice needs the latch, and fairness the second input.
    let design = read(Aiger, "aag 3 2 1 0 0 0 0 1 1\n2\n4\n6 2\n1\n6\n4\n");
    let failures = |frames: &str| replay(&design, &design.witness(&trace(frames), &["j0"]));
    assert_eq!(failures("0 10 11"), [("j0".into(), 1)]);
    assert_eq!(failures("0 11 10"), [], "it is unfair");
    assert_eq!(failures("0 01"), [], "it is unjust");
    assert_eq!(failures("0 11"), [], "it has no loop");
}

#[test]
fn the_loop_of_a_formula_is_kept_and_nothing_is_claimed() {
    let runs = [(Aiger, COUNTER, "00 00 01 00"), (Btor2, MEMORY, "000000000000 00000000 10000000")];
    for (format, text, frames) in runs {
        let (design, run) = (read(format, text), Trace { loop_start: Some(1), ..trace(frames) });
        assert_eq!(
            design.read_witness("witness", &design.witness(&run, &["f0"])),
            Ok((run, vec![]))
        );
    }
}

#[test]
fn btor2_witnesses_have_the_specified_form() {
    let (design, run) = (read(Btor2, MEMORY), trace("110110110110 01101110 00000100"));
    let cells = ["00", "01", "10", "11"].map(|it| format!("1 [{it}] 011 mem#0\n")).concat();
    let rest =
        "@0\n0 10 address@0\n1 101 data@0\n#1\n0 001 seed#1\n@1\n0 00 address@1\n1 000 data@1\n.\n";
    let text = design.witness(&run, &["b0"]);
    assert_eq!(text, format!("sat\nb0\n#0\n0 011 seed#0\n{cells}{rest}"));
    assert_eq!(design.read_witness("witness", &text), Ok((run, vec!["b0".into()])));
}

#[test]
fn what_a_btor2_witness_leaves_out_follows_from_init() {
    let design = read(Btor2, MEMORY);
    for states in ["0 110", "0 110\n1 [*] 110\n1 [01]110 mem#0"] {
        let (run, _) =
            design.read_witness("witness", &format!("; note\n#0\n{states}\n@0\n.")).unwrap();
        assert_eq!(
            story(&design, &run),
            "address=0 data=0 seed=6 mem[0]=6 mem[1]=6 mem[2]=6 mem[3]=6"
        );
    }
}

#[test]
fn faults_have_a_place() {
    let cases = [
        (Aiger, "0\nb0\n.\n", "1:1: this says that a property holds"),
        (Aiger, "1\nb1\n00\n00\n.\n", "2:1: the design has no property `b1`"),
        (
            Aiger,
            "1\nb0\n00\n000\n.\n",
            "4:1: expected a value for each input, which is 2, but found 3",
        ),
        (Aiger, "1\nb0\n00\n00\n", "but the file ends"),
        (Aiger, "1\nb0\n00\n.\n", "has no frame"),
        (Btor2, "unsat\n", "1:1: expected `sat`"),
        (Btor2, "sat\nb0\n@1\n.\n", "3:1: expected `@0`"),
        (Btor2, "sat\nb0\n@0\n2 1\n.\n", "4:1: the design has only 2"),
        (Btor2, "sat\nb0\n@0\n0 1\n.\n", "4:3: expected a binary number of width 2"),
        (Btor2, "sat\nb0\n#0\n1 000\n", "4:3: expected an index"),
        (Btor2, "sat\nb0\n@0\n0 11\n", "but the file ends"),
    ];
    for (format, text, expected) in cases {
        let design = read(format, if format == Aiger { COUNTER } else { MEMORY });
        let found = refusal(design.read_witness("witness", text));
        assert!(found.contains(expected), "{found}\nlacks: {expected}");
    }
}

#[test]
fn random_runs_keep_the_assumptions_and_stop_at_a_bad_state() {
    for design in [read(Aiger, COUNTER), read(Btor2, MEMORY)] {
        for seed in 0..20 {
            let (run, ending) = design.random_run(seed, |frame| frame < 2000);
            assert_eq!((run.play(&design.circuit, |_, _| {}), ending), (Ok(()), Ending::Bad));
            assert_eq!(design.violations(&run, &[])[0].1, run.inputs.len() - 1);
        }
    }
}

#[test]
fn a_random_run_climbs_to_many_assumptions_and_backs_out_of_dead_ends() {
    // Forty inputs must be set. The last is free, but a latch that takes it must stay clear.
    let constraints: String = (1..=40).map(|input| format!("{}\n", 2 * input)).collect();
    let design = read(Aiger, format!("aig 42 41 1 0 0 0 41\n82\n{constraints}85\n"));
    let (run, ending) = design.random_run(1, |frame| frame < 10);
    assert_eq!((run.play(&design.circuit, |_, _| {}), ending), (Ok(()), Ending::Stopped));
    // Here the latch is set in the third frame, whatever happens.
    let (run, ending) = read(Aiger, "aig 2 0 2 0 0 0 1\n1\n2\n5\n").random_run(1, |_| true);
    assert_eq!((run.inputs.len(), ending), (2, Ending::Stuck));
}
