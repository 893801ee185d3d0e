//! CaDiCaL, for queries that are few and large, and as the second opinion on every proof.

use std::rc::Rc;

use cadical_sys::{CaDiCal, Status, Terminator};
use everyrun_circuit::Lit;
use everyrun_core::Cause;

/// Its variables are nodes, and node 0 is false.
pub struct Cadical {
    solver: CaDiCal,
    pace: Pace,
}

#[derive(Clone)]
struct Pace(Rc<dyn Fn() -> Result<(), Cause>>);

impl Terminator for Pace {
    fn terminated(&mut self) -> bool {
        self.0().is_err()
    }
}

fn external(lit: Lit) -> i32 {
    let variable = lit.node() as i32 + 1;
    if lit.is_negated() { -variable } else { variable }
}

impl Cadical {
    /// A query calls `pace` often, and ends if that fails.
    pub fn new(pace: impl Fn() -> Result<(), Cause> + 'static) -> Self {
        let (mut solver, pace) = (CaDiCal::new(), Pace(Rc::new(pace)));
        // These guess at whole assignments, before every query.
        solver.set("lucky", 0);
        // Measured on unrollings: probing pays only in long searches, and most gates are false.
        solver.set("inprobeint", 1000);
        solver.set("phase", 0);
        solver.connect_terminator(pace.clone());
        solver.clause1(external(Lit::TRUE));
        Self { solver, pace }
    }

    pub fn add(&mut self, clause: &[Lit]) {
        clause.iter().for_each(|&lit| self.solver.add(external(lit)));
        self.solver.add(0);
    }

    pub fn solve(&mut self, assumptions: &[Lit]) -> Result<bool, Cause> {
        assumptions.iter().for_each(|&lit| self.solver.assume(external(lit)));
        match self.solver.solve() {
            Status::SATISFIABLE => Ok(true),
            Status::UNSATISFIABLE => Ok(false),
            Status::UNKNOWN => Err(self.pace.0().err().unwrap_or(Cause::Stopped)),
        }
    }

    /// In the model that was just found.
    pub fn value(&mut self, lit: Lit) -> bool {
        (self.solver.val(external(Lit::of(lit.node()))) > 0) != lit.is_negated()
    }
}
