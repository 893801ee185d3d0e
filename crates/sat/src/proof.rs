//! Refutations in DRAT, as text.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use cadical_sys::ProofTracer;

use crate::Names;
use crate::board::Board;
use crate::cnf::Lit;

/// CaDiCaL's own writer knows neither the file's numbering nor a full disk.
pub struct Drat {
    out: BufWriter<Box<dyn Write>>,
    names: Names,
    /// The search ends at the first failure.
    board: Arc<Board>,
    failure: Option<io::Error>,
    has_empty_clause: bool,
}

impl Drat {
    pub fn new(out: Box<dyn Write>, names: Names, board: Arc<Board>) -> Self {
        let out = BufWriter::with_capacity(1 << 16, out);
        Self { out, names, board, failure: None, has_empty_clause: false }
    }

    fn line(&mut self, prefix: &str, clause: &[Lit]) {
        if self.failure.is_some() || self.has_empty_clause {
            return;
        }
        self.has_empty_clause = prefix.is_empty() && clause.is_empty();
        let written = self.out.write_all(prefix.as_bytes()).and_then(|()| {
            clause.iter().try_for_each(|&lit| write!(self.out, "{} ", self.names.of(lit)))?;
            self.out.write_all(b"0\n")
        });
        self.failure = written.inspect_err(|_| self.board.end()).err();
    }

    /// A refutation ends with the empty clause, even if the formula has one.
    pub fn finish(&mut self, is_refutation: bool) -> io::Result<()> {
        if is_refutation {
            self.line("", &[]);
        }
        self.failure.take().map_or_else(|| self.out.flush(), Err)
    }
}

impl ProofTracer for Drat {
    fn add_derived_clause(&mut self, _: i64, _: bool, _: Lit, clause: &[Lit], _: &[i64]) {
        self.line("", clause);
    }

    fn delete_clause(&mut self, _: i64, _: bool, clause: &[Lit]) {
        self.line("d ", clause);
    }

    // The rest concerns other formats, and incremental solving.
    fn add_original_clause(&mut self, _: i64, _: bool, _: &[Lit], _: bool) {}
    fn weaken_minus(&mut self, _: i64, _: &[Lit]) {}
    fn strengthen(&mut self, _: i64) {}
    fn finalize_clause(&mut self, _: i64, _: &[Lit]) {}
    fn add_assumption(&mut self, _: Lit) {}
    fn add_constraint(&mut self, _: &[Lit]) {}
    fn reset_assumptions(&mut self) {}
    fn add_assumption_clause(&mut self, _: i64, _: &[Lit], _: &[i64]) {}
    fn conclude_sat(&mut self, _: i32, _: &[Lit]) {}
    fn conclude_unsat(&mut self, _: i32, _: &[i64]) {}
    fn conclude_unknown(&mut self, _: &[Lit]) {}
}
