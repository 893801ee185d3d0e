//! Benchmarks and comparisons with other tools.
fn main() {}
