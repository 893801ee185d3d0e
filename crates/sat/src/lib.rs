//! Parallel SAT solving by guiding paths and lemma exchange.
