//! A model checker and runtime verifier.
fn main() {}
