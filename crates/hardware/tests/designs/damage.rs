//! Whatever happens to a file, it is read or refused, and nothing panics.

use everyrun_hardware::Format::{Aiger, Btor2};
use everyrun_hardware::{Design, write_aiger};
use fastrand::Rng;

use crate::{COUNTER, MEMORY, atom, read};

const PIECES: &str = "0|1|2|7|-| |\n|\r\n|[|]|:|.|!|é|\"|(|~|<<|init:|2147483647|-2147483648|4294967295|\
    99999999999999999999|state|slice|uext|concat|ite|justice|array|'d|[*]";

fn damaged(bytes: &[u8], random: &mut Rng) -> Vec<u8> {
    let (mut bytes, pieces) = (bytes.to_vec(), PIECES.split('|').collect::<Vec<_>>());
    for _ in 0..random.usize(1..=3) {
        let start = random.usize(..=bytes.len());
        let end = bytes.len().min(start + random.usize(..3));
        match random.u8(..8) {
            0 => bytes.truncate(start),
            1 => _ = bytes.splice(start..end, [random.u8(..)]),
            _ => _ = bytes.splice(start..end, pieces[random.usize(..pieces.len())].bytes()),
        }
    }
    bytes
}

fn exercise(design: &Design) {
    let (run, _) = design.random_run(0, |frame| frame < 2);
    design.tell_all(&run);
    design.vcd(&run);
    let again = design.read_witness("witness", &design.witness(&run, &["b0"]));
    assert!(run.inputs.is_empty() || again.unwrap().0 == run);
}

#[test]
fn damaged_designs() {
    let counter = read(Aiger, COUNTER);
    let binary = write_aiger(&counter.circuit, counter.properties[0].goal.lits(), true);
    let (mut random, mut accepted) = (Rng::with_seed(1), 0);
    for (format, bytes) in
        [(Aiger, COUNTER.as_bytes()), (Aiger, &binary), (Btor2, MEMORY.as_bytes())]
    {
        for _ in 0..10_000 {
            let design = Design::read(format, "design", &damaged(bytes, &mut random));
            accepted += design.iter().map(exercise).count();
        }
    }
    assert!(accepted > 1000, "enough of the damage is slight");
}

#[test]
fn damaged_maps_witnesses_and_atoms() {
    let mut random = Rng::with_seed(2);
    for original in [read(Aiger, COUNTER), read(Btor2, MEMORY)] {
        let witness = original.witness(&original.random_run(0, |frame| frame < 3).0, &["b0"]);
        for _ in 0..10_000 {
            let mut text = |text: &str| {
                String::from_utf8_lossy(&damaged(text.as_bytes(), &mut random)).into_owned()
            };
            let mut design = original.clone();
            if let Ok((run, claims)) = design.read_witness("witness", &text(&witness)) {
                design.violations(&run, &claims);
            }
            _ = design.apply_map("map", &text("input 0 0 n\ninvlatch 1 1 n\nwire 11 2 n\n"));
            for source in ["(~n[1:0] + 2'd1)[1] << i0", "mem[address][2:1] * -\"seed\" >= 0x3"] {
                let source = text(source);
                _ = atom(&mut design, &source).map_err(|it| it.diagnostic("formula", &source));
            }
            exercise(&design);
        }
    }
}
