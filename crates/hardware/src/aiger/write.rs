//! Writing a circuit, in either form.

use everyrun_circuit::{Circuit, Lit};

/// An AIGER file with the circuit's inputs and latches in their order, its constraints, and these `bad`
/// states. Fairness is left out, since no property here depends on it.
///
/// # Panics
///
/// If the circuit has `initial` conditions, which AIGER cannot state.
pub fn write_aiger(circuit: &Circuit, bad: &[Lit], binary: bool) -> Vec<u8> {
    assert!(circuit.initial.is_empty(), "only resets say how an AIGER circuit starts");
    let Circuit { aig, inputs, latches, constraints, .. } = circuit;
    let nexts = latches.iter().map(|it| it.next);
    let is_used = circuit.cone(nexts.chain(bad.iter().chain(constraints).copied()));
    let gates: Vec<_> = aig.gates().filter(|it| is_used[it.0]).collect();

    // The binary form needs the inputs first, then the latches, and each gate after its operands.
    let leaves = inputs.iter().chain(latches.iter().map(|it| &it.lit)).map(|it| it.node());
    let mut images = vec![Lit::FALSE; aig.size()];
    for (node, variable) in leaves.chain(gates.iter().map(|it| it.0)).zip(1..) {
        images[node] = Lit::of(variable);
    }
    let code = |lit: Lit| lit.under(&images).code();

    let mut file = if binary { b"aig ".to_vec() } else { b"aag ".to_vec() };
    let variables = inputs.len() + latches.len() + gates.len();
    let counts = [inputs.len(), latches.len(), 0, gates.len(), bad.len(), constraints.len()];
    line(&mut file, &[&[variables], &counts[..]].concat());
    inputs.iter().filter(|_| !binary).for_each(|&input| line(&mut file, &[code(input)]));
    for latch in latches {
        let numbers =
            [code(latch.lit), code(latch.next), latch.reset.map_or(code(latch.lit), usize::from)];
        line(&mut file, &numbers[usize::from(binary)..if numbers[2] == 0 { 2 } else { 3 }]);
    }
    bad.iter().chain(constraints).for_each(|&lit| line(&mut file, &[code(lit)]));
    for (node, [a, b]) in gates {
        let (output, high, low) = (images[node].code(), code(a).max(code(b)), code(a).min(code(b)));
        if binary {
            [output - high, high - low].into_iter().for_each(|it| delta(&mut file, it));
        } else {
            line(&mut file, &[output, high, low]);
        }
    }
    file
}

fn line(file: &mut Vec<u8>, numbers: &[usize]) {
    let words: Vec<_> = numbers.iter().map(usize::to_string).collect();
    file.extend(words.join(" ").bytes().chain([b'\n']));
}

/// Seven bits a byte, lowest first. The top bit says that more follow.
fn delta(file: &mut Vec<u8>, mut delta: usize) {
    while delta >= 0x80 {
        file.push(delta as u8 | 0x80);
        delta >>= 7;
    }
    file.push(delta as u8);
}
