use everyrun_hardware::Design;
use everyrun_hardware::Format::{Aiger, Btor2};
use everyrun_logic::{Dialect, Kind, parse};

use crate::{MEMORY, atom, holds, read};

/// `x` has four bits and `y` has three.
fn design() -> Design {
    let lines = "3 input 1 x\n4 input 2 y\n5 not 1 3 core.lane[1].q\n6 not 2 4 a+b\n7 not 2 -4 G\n";
    read(Btor2, format!("1 sort bitvec 4\n2 sort bitvec 3\n{lines}"))
}

#[test]
fn expressions_are_exact() {
    type Meaning = fn(i64, i64) -> bool;
    let cases: [(&str, Meaning); 22] = [
        ("x", |x, _| x != 0),
        ("!x + !y == 1", |x, y| (x == 0) != (y == 0)),
        ("x == 19", |_, _| false),
        ("x + y > 15", |x, y| x + y > 15),
        ("x - y < -1", |x, y| x - y < -1),
        ("-x * y <= 3 - 50", |x, y| x * y >= 47),
        ("x + y * 2 >= 0x11", |x, y| x + y * 2 >= 17),
        ("x - y - 1 != 0b1_1", |x, y| x - y != 4),
        ("(x + y)[3:0] == 4'd2", |x, y| (x + y) % 16 == 2),
        ("(y - x)[7]", |x, y| y < x),
        ("x << y > 100", |x, y| x << y > 100),
        ("(y - x) >> 1 == -2", |x, y| (y - x) >> 1 == -2),
        ("x >> y", |x, y| x >> y != 0),
        ("~x == y", |x, y| 15 - x == y),
        ("~(x & y) == 13", |x, y| x & y == 2),
        ("(x & ~4'h3) == 8", |x, _| x & 12 == 8),
        ("(x | y ^ 5 & x) == 7", |x, y| x | y ^ 5 & x == 7),
        ("x & y == 2", |x, y| x % 2 == 1 && y == 2),
        ("(x && y || x[3]) == 1", |x, y| x != 0 && y != 0 || x > 7),
        ("x[3:2] == y[ 1 : 0 ]", |x, y| x / 4 == y % 4),
        ("core.lane[1].q[0]", |x, _| x % 2 == 0),
        ("\"a+b\"[2:1] == 3", |_, y| y < 2),
    ];
    let mut design = design();
    for (text, meaning) in cases {
        let lit = atom(&mut design, text).unwrap();
        for bits in 0..128 {
            let inputs: Vec<_> = (0..7).map(|bit| bits >> bit & 1 == 1).collect();
            assert_eq!(
                holds(&design, lit, &inputs),
                meaning(bits % 16, bits / 16),
                "{text} at {bits}"
            );
        }
    }
}

#[test]
fn memories_take_any_index_that_they_cover() {
    let mut design = read(Btor2, MEMORY);
    assert_eq!(atom(&mut design, "mem[2] == 5"), atom(&mut design, "b0"));
    assert_eq!(atom(&mut design, "mem[1 + 2][1]"), Ok(design.circuit.latches[10].lit));
    let chosen = atom(&mut design, "mem[address][0]").unwrap();
    let mut values = Vec::new();
    let run = crate::trace("100100100100 10000100 00000000 10000000");
    run.play(&design.circuit, |_, frame| values.push(frame.value(chosen))).unwrap();
    assert_eq!(values, [true, true, false]);
    assert!(atom(&mut design, "mem[data]").unwrap_err().message.contains("`mem[4]`"));
}

#[test]
fn formulas_let_these_atoms_through() {
    let mut design = design();
    for text in ["G == 1", "x << 1 >= y >> 1", "core.lane[1].q[3:2] != 0x2", "\"a+b\"", "~x & y"] {
        let Kind::Atom(whole) = parse(text, Dialect::Standard, &design).unwrap().kind else {
            panic!("{text} is one atom")
        };
        assert_eq!(design.atom(&whole).unwrap(), atom(&mut design, text).unwrap());
    }
}

#[test]
fn faults_have_a_span_and_a_remedy() {
    let deep = format!("{}x", "(".repeat(10_000));
    let cases = [
        ("1 + core.lane[1].p", 4..18, "did you mean `core.lane[1].q`?"),
        ("q", 0..1, "did you mean `core.lane[1].q`?"),
        ("x[4]", 0..4, "it has `x[3:0]`"),
        ("x[0:2]", 1..6, "higher bit first"),
        ("~(x + 1)", 0..8, "how many bits"),
        ("x << (y - 1)", 2..12, "may be negative"),
        ("x << (1 << x + 9)", 2..17, "too many bits"),
        ("x == 2'd4", 5..9, "does not fit"),
        ("x == 12ab", 5..9, "expected a number"),
        ("x = 1", 2..3, "expected an operator"),
        (&deep, 64..64, "too deeply"),
    ];
    for (text, span, expected) in cases {
        let error = atom(&mut design(), text).unwrap_err();
        assert!(format!("{error} {:?}", error.help).contains(expected), "{error:?}");
        assert_eq!(error.span, span, "{text}");
    }
}

#[test]
fn a_word_with_gaps_or_two_meanings_is_refused() {
    let symbols = "i0 x[0]\ni1 x[2]\ni2 y\ni3 y\ni4 z\ni5 z[1]\n";
    let mut design = read(Aiger, format!("aig 6 6 0 0 0\n{symbols}"));
    assert_eq!(atom(&mut design, "x[2]"), Ok(design.circuit.inputs[1]));
    assert_eq!(atom(&mut design, "i3"), Ok(design.circuit.inputs[3]));
    for (text, expected) in
        [("x", "all the bits"), ("x[2:0]", "bit 1"), ("y", "different"), ("z", "different")]
    {
        assert!(atom(&mut design, text).unwrap_err().message.contains(expected), "{text}");
    }
}
