//! What a race is about, and what ends it.

use std::sync::OnceLock;

use everyrun_bdd::Job;
use everyrun_circuit::{Circuit, Equality, Latch, Lit, Trace};
use serde::{Deserialize, Serialize};

use crate::cnf::Netlist;
use crate::sweep::Signals;

/// Can `bad` be true? The circuit has no conditions on its first frame but resets.
#[derive(Serialize, Deserialize)]
pub struct Problem {
    pub circuit: Circuit,
    pub bad: Lit,
    /// No engine needs to look further than so many.
    pub frames: usize,
    /// The same question about the user's circuit, if BDDs are to try it.
    pub job: Option<Job>,
    /// By node, the index of its latch.
    latches: Vec<u32>,
    #[serde(skip)]
    netlist: OnceLock<Netlist>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Finding {
    /// Its last frame is bad.
    Run(Trace),
    /// The lemmas are inductive. Given those, `k` good frames are followed by a good one, and the first `k`
    /// are good.
    Proof { lemmas: Vec<Vec<Lit>>, k: usize },
    /// The answer to the problem's job.
    Symbolic(Option<Trace>),
    /// They are worth a new race, on a smaller circuit.
    Equalities(Vec<Equality>, Signals),
}

impl Problem {
    pub fn new(circuit: Circuit, bad: Lit, frames: usize, job: Option<Job>) -> Self {
        let mut latches = vec![u32::MAX; circuit.aig.size()];
        circuit
            .latches
            .iter()
            .zip(0..)
            .for_each(|(latch, index)| latches[latch.lit.node()] = index);
        Self { circuit, bad, frames, job, latches, netlist: OnceLock::new() }
    }

    #[inline]
    pub fn latch(&self, node: usize) -> Option<&Latch> {
        self.circuit.latches.get(self.latches[node] as usize)
    }

    #[inline]
    pub fn netlist(&self) -> &Netlist {
        self.netlist.get_or_init(|| Netlist::new(&self.circuit, self.bad))
    }
}
