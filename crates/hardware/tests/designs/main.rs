//! Designs from their files to their witnesses.

mod aiger;
mod atoms;
mod btor2;
mod damage;
mod names;
mod operators;
mod witnesses;

use everyrun_circuit::{Lit, Simulator, Trace};
use everyrun_core::Diagnostic;
use everyrun_hardware::{Design, Format};
use everyrun_logic::Atom;

/// Counts to 3 in `n` while `go` is set, which is bad. `go` and `stop` are never both set.
const COUNTER: &str = "aag 12 2 2 0 8 1 1\n2\n4\n6 14\n8 20\n22\n25\n\
    10 6 2\n12 7 3\n14 11 13\n16 10 8\n18 11 9\n20 17 19\n22 6 8\n24 2 4\n\
    i0 go\ni1 stop\nl0 n[0]\nl1 n[1]\nb0 full\nc\nAnything at all.\n";

/// `mem` starts as `seed`, which is free in each frame. It is bad that `mem[2]` is 5.
const MEMORY: &str = "1 sort bitvec 1\n2 sort bitvec 2\n3 sort bitvec 3\n4 sort array 2 3\n\
    5 input 2 address\n6 input 3 data ; a comment\n7 state 3 seed\n8 state 4 mem\n9 init 4 8 7\n\
    10 write 4 8 5 6\n11 next 4 8 10\n12 constd 2 2\n13 read 3 8 12\n14 consth 3 5\n\
    15 eq 1 13 14\n16 bad 15 ; top.v:7.3-7.20\n17 eq 1 7 14\n18 constraint -17\n";

#[track_caller]
fn read(format: Format, text: impl AsRef<[u8]>) -> Design {
    Design::read(format, "design", text.as_ref()).unwrap()
}

/// The error in a result, with its place.
#[track_caller]
fn refusal<T>(result: Result<T, Diagnostic>) -> String {
    result.err().expect("it is refused").to_string()
}

fn atom(design: &mut Design, text: &str) -> Result<Lit, everyrun_logic::Error> {
    design.atom(&Atom { text: text.to_owned(), span: 0..text.len() })
}

/// A trace from words of `0` and `1`: the latches, and then each frame's inputs. `-` is an empty word.
fn trace(text: &str) -> Trace {
    let bits = |word: &str| word.replace('-', "").chars().map(|it| it == '1').collect();
    let mut words = text.split(' ').map(bits);
    Trace { start: words.next().unwrap(), inputs: words.collect(), loop_start: None }
}

/// Such as `a=0 b=1 | a=1`, with what changes in each frame.
fn story(design: &Design, trace: &Trace) -> String {
    let frames = design.tell_all(trace).steps.into_iter().map(|step| {
        step.changes.iter().map(|it| format!("{}={}", it.name, it.to)).collect::<Vec<_>>().join(" ")
    });
    frames.collect::<Vec<_>>().join(" | ")
}

/// Whether `lit` holds, in a design with no latch.
fn holds(design: &Design, lit: Lit, inputs: &[bool]) -> bool {
    let mut simulator = Simulator::starting(&design.circuit, &[]);
    simulator.step(inputs);
    simulator.value(lit)
}
