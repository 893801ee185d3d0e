//! Each operator of BTOR2 against arithmetic on integers.

use everyrun_hardware::Format::Btor2;

use crate::{atom, holds, read};

/// What `operator` gives for unsigned `a` and `b` of width `w`, before it is cut to its width.
fn expected(operator: &str, a: i128, b: i128, w: u32) -> i128 {
    let signed = |it: i128| it - (it >> (w - 1) << w);
    let (is_signed, turn, shift) =
        (operator.starts_with('s'), (b % i128::from(w)) as u32, b.min(w.into()));
    let (x, y) = if is_signed { (signed(a), signed(b)) } else { (a, b) };
    let least = if is_signed { -1 << (w - 1) } else { 0 };
    let overflows = |it: i128| i128::from(it < least || it >= least + (1 << w));
    match operator {
        "not" => !a,
        "inc" => a + 1,
        "dec" => a - 1,
        "neg" => -a,
        "redand" => (a.count_ones() == w).into(),
        "redor" => (a != 0).into(),
        "redxor" => a.count_ones().into(),
        "uext" | "sext" => x,
        "slice" => a >> (w / 2),
        "concat" => a << w | b,
        "eq" | "iff" => (a == b).into(),
        "neq" => (a != b).into(),
        "implies" | "ulte" | "slte" => (x <= y).into(),
        "ult" | "slt" => (x < y).into(),
        "ugt" | "sgt" => (x > y).into(),
        "ugte" | "sgte" => (x >= y).into(),
        "uaddo" | "saddo" => overflows(x + y),
        "usubo" | "ssubo" => overflows(x - y),
        "umulo" | "smulo" => overflows(x * y),
        "udivo" | "sdivo" => x.checked_div(y).map_or(0, overflows),
        "and" => a & b,
        "nand" => !(a & b),
        "or" => a | b,
        "nor" => !(a | b),
        "xor" => a ^ b,
        "xnor" => !(a ^ b),
        "rol" => a << turn | a >> (w - turn),
        "ror" => a >> turn | a << (w - turn),
        "sll" => a << shift,
        "srl" => a >> shift,
        "sra" => x >> shift,
        "add" => a + b,
        "sub" => a - b,
        "mul" => a * b,
        "udiv" | "sdiv" => x.checked_div(y).unwrap_or(if x < 0 { 1 } else { -1 }),
        "urem" | "srem" => x.checked_rem(y).unwrap_or(x),
        "smod" => x.checked_rem(y).map_or(x, |it| (it + y) % y),
        _ => unreachable!("{operator} is not in the table"),
    }
}

#[test]
fn operators_agree_with_integers() {
    let mut random = fastrand::Rng::with_seed(1);
    for w in [1, 2, 3, 7, 8, 13, 32, 33, 60] {
        // The operand 4 is `a`, and -5 is `b`.
        let groups = [
            ("not inc dec neg", w, "4".to_owned()),
            ("redand redor redxor", 1, "4".to_owned()),
            ("uext sext", w + 3, "4 3".to_owned()),
            ("slice", w - w / 2, format!("4 {} {}", w - 1, w / 2)),
            ("concat", 2 * w, "4 -5".to_owned()),
            (if w == 1 { "iff implies" } else { "" }, 1, "4 -5".to_owned()),
            ("eq neq ult slt ulte slte ugt sgt ugte sgte", 1, "4 -5".to_owned()),
            ("uaddo saddo usubo ssubo umulo smulo udivo sdivo", 1, "4 -5".to_owned()),
            ("and nand or nor xor xnor rol ror sll srl sra", w, "4 -5".to_owned()),
            ("add sub mul udiv sdiv urem srem smod", w, "4 -5".to_owned()),
        ];
        for (operators, width, operands) in groups {
            for operator in operators.split_whitespace() {
                let text = format!(
                    "1 sort bitvec {w}\n2 sort bitvec {width}\n4 input 1\n5 input 1\n6 input 2 wanted\n\
                     7 {operator} 2 {operands} found\n"
                );
                let mut design = read(Btor2, text);
                let agrees = atom(&mut design, "found == wanted").unwrap();
                for _ in 0..200 {
                    // Short numbers and their complements reach the edges of each range.
                    let [a, b] = [(); 2].map(|()| {
                        let short = random.i128(0..1 << w) >> random.u32(..=w);
                        (short ^ [0, -1, 1 << (w - 1)][random.usize(..3)]) & !(-1 << w)
                    });
                    let words = [(a, w), (!b, w), (expected(operator, a, b, w), width)];
                    let bits = words
                        .iter()
                        .flat_map(|&(it, width)| (0..width).map(move |bit| it >> bit & 1 == 1));
                    let inputs: Vec<_> = bits.collect();
                    assert!(
                        holds(&design, agrees, &inputs),
                        "{operator} of {a} and {b} at {w} bits"
                    );
                }
            }
        }
    }
}
