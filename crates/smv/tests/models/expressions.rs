//! Operators, on every value of their operands.

use everyrun_circuit::{Lit, Simulator, Trace};
use everyrun_smv::SpecKind;
use fastrand::Rng;

use crate::{model, reachable, values};

/// The text of an expression, and its value in each state unless it has none there.
type Sample = (String, Vec<Option<i64>>);

const VARIABLES: &str = "FROZENVAR a : -3..2; b : {5, 0, 2}; c : 1..3; w : signed word[2];";

fn integer(random: &mut Rng, states: &[Vec<i64>], depth: usize) -> Sample {
    if depth == 0 {
        let constant = random.i64(-4..8);
        return match random.usize(..5) {
            4 => (constant.to_string(), vec![Some(constant); states.len()]),
            at => (
                ["a", "b", "c", "toint(w)"][at].into(),
                states.iter().map(|it| Some(it[at])).collect(),
            ),
        };
    }
    let [a, b, c] = [(); 3].map(|()| {
        let depth = random.usize(..depth);
        integer(random, states, depth)
    });
    type Meaning = fn(Option<i64>, Option<i64>, Option<i64>) -> Option<i64>;
    let forms: [(&str, Meaning); 14] = [
        ("(@ + #)", |a, b, _| Some(a? + b?)),
        ("(@ - #)", |a, b, _| Some(a? - b?)),
        ("(@ * #)", |a, b, _| Some(a? * b?)),
        ("(@ / #)", |a, b, _| a?.checked_div(b?)),
        ("(@ mod #)", |a, b, _| a?.checked_rem(b?)),
        ("(- @)", |a, _, _| Some(-a?)),
        ("abs(@)", |a, _, _| Some(a?.abs())),
        ("min(@, #)", |a, b, _| Some(a?.min(b?))),
        ("max(@, #)", |a, b, _| Some(a?.max(b?))),
        ("(@ < 1 ? # : $)", |a, b, c| if a? < 1 { b } else { c }),
        ("case @ > 0 : #; @ < 0 : $; esac", |a, b, c| [c, None, b][(a?.signum() + 1) as usize]),
        ("count(@ = #, # >= $, bool($))", |a, b, c| {
            Some([a? == b?, b? >= c?, c? != 0].map(i64::from).iter().sum())
        }),
        ("toint(@ in {#, $} union 1..2)", |a, b, c| Some([b?, c?, 1, 2].contains(&a?).into())),
        ("toint(@ != 0 & # <= 1)", |a, b, _| match (a.map(|it| it != 0), b.map(|it| it <= 1)) {
            (Some(false), _) | (_, Some(false)) => Some(0),
            (a, b) => a.and(b).map(i64::from),
        }),
    ];
    let (form, meaning) = forms[random.usize(..forms.len())];
    let text = form.replace('@', &a.0).replace('#', &b.0).replace('$', &c.0);
    (text, (0..states.len()).map(|at| meaning(a.1[at], b.1[at], c.1[at])).collect())
}

#[test]
fn random_arithmetic_has_the_values_and_the_errors_of_a_naive_evaluator() {
    let frozen = model(VARIABLES);
    let codes: Vec<_> = reachable(&frozen).into_iter().collect();
    let trace = |start: Vec<bool>| Trace { start, inputs: vec![Vec::new(); 2], loop_start: None };
    let number = |text: &String| text.replace("0sd2_", "").parse::<i64>().unwrap();
    let states = codes.iter().map(|it| values(&frozen, &trace(it.clone())));
    let states: Vec<Vec<_>> = states.map(|it| it.iter().map(number).collect()).collect();
    assert_eq!(states.len(), 6 * 3 * 3 * 4);
    for seed in 0..400 {
        let (text, expected) = integer(&mut Rng::with_seed(seed), &states, 3);
        let model = model(&format!("{VARIABLES} VAR r : -20..41; ASSIGN next(r) := {text};"));
        for ((code, state), expected) in codes.iter().zip(&states).zip(expected) {
            let (trace, mut errors) = (trace([code, &[false; 6][..]].concat()), 0);
            let count =
                |frame: &Simulator| model.errors.iter().filter(|it| frame.value(it.lit)).count();
            assert_eq!(trace.play(&model.circuit, |_, frame| errors = count(frame)), Ok(()));
            let found =
                model.tell(&trace).steps[1].changes.first().map_or(-20, |it| number(&it.to));
            let expected = expected.filter(|it| (-20..=41).contains(it));
            assert_eq!((errors == 0).then_some(found), expected, "{text} at {state:?}");
        }
    }
}

#[test]
fn constants_have_their_values_by_hand() {
    let truths = [
        "2 + 3 * 4 = 14",
        "7 - 2 - 1 = 4",
        "7 - 2 + 1 = 6",
        "-7 / 2 = -3 & -7 mod 2 = -1 & 7 mod -2 = 1",
        "1 + 5 mod 3 = 3",
        "TRUE | TRUE & FALSE",
        "!(TRUE | TRUE xor TRUE)",
        "FALSE -> FALSE -> FALSE",
        "FALSE -> TRUE <-> FALSE",
        "!(FALSE <-> FALSE | TRUE)",
        "!(TRUE | TRUE ? FALSE : TRUE)",
        "(FALSE ? 1 : TRUE ? 2 : 3) = 2",
        "TRUE ? FALSE : TRUE <-> FALSE",
        "!(!TRUE & FALSE)",
        "3 in 1..2 union {3} = TRUE",
        "{1, 2} in 0..2 & !(1..3 in {1, 2})",
        "(1 & !0) & TRUE + TRUE = 2",
        "0ud4_9 + 0ud4_9 = 0ud4_2",
        "0ud4_3 - 0ud4_4 = 0h_f & 0ud4_7 * 0ud4_3 = 0ub4_0101",
        "-0sd4_7 / 0sd4_2 = -0sd4_3 & -0sd4_7 mod 0sd4_2 = -0sd4_1",
        "0sb4_1000 < 0sd4_0 & 0ub4_1000 > 0ud4_0 & -0sd4_8 = 0sh_8",
        "(0b_1100 & 0b_1010) = 0b_1000 & (0b_1100 -> 0b_1010) = 0b_1011",
        "(0b_1100 xnor 0b_1010) = !0b_0110",
        "0b_0011 << 1 + 1 = 0b_1100 & 0b_0011 << 4 = 0b_0000",
        "0sb_1000 >> 0ud2_2 = 0sb_1110 & 0ub_1000 >> 2 = 0b_0010",
        "0b_1001 <<< 1 = 0b_0011 & 0b_1001 >>> 1 = 0b_1100",
        "0b_10 :: 0sb_011 = 0b_10011 & 0b_110100[4:2] = 0o_5",
        "extend(0sb_10, 2) = 0sb_1110 & extend(0ub_10, 2) = 0b_0010",
        "resize(0sb_1001, 3) = 0sb_101 & resize(0ub_1001, 3) = 0b_001",
        "toint(signed(0b_110)) = -2 & toint(unsigned(0sb_110)) = 6",
        "bool(word1(TRUE)) & sizeof(0h_abc) = 12",
        "uwconst(5, 3) = 0b_101 & swconst(-4, 3) = 0sb_100",
        "abs(-0sd4_3) = 0sd4_3 & abs(0ud4_1) = 0ud4_1 & max(0sb_10, 0sb_01) = 0sb_01",
        "0ud80_1 << 79 > 0ud80_18446744073709551616",
    ];
    for text in truths {
        let model = model(&format!("INVARSPEC {text}"));
        assert!(matches!(model.specs[0].kind, SpecKind::Invariant(Lit::TRUE)), "{text}");
        assert!(model.errors.is_empty(), "{text}");
    }
}
