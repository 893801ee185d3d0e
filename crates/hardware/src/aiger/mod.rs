//! AIGER, as in "AIGER 1.9 and Beyond" (Biere, Heljanko and Wieringa, 2011).

mod graph;
mod map;
mod names;
mod read;
mod witness;
mod write;

use everyrun_circuit::Lit;
pub use map::{name_assertions, read_map};
pub use read::read;
pub use witness::{read_witness, write_witness};
pub use write::write_aiger;

/// What a map refers to, besides the inputs and the latches, which keep their order in the circuit.
#[derive(Clone, Debug)]
pub struct Layout {
    outputs: Vec<Lit>,
    bad: Vec<Lit>,
    variables: graph::Variables,
}
