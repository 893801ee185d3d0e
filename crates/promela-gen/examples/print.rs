//! Prints what a seed gives: `cargo run -p everyrun-promela-gen --example print [protocol] SEED`.

use everyrun_promela_gen::{program, protocol};

fn main() {
    let seed = std::env::args().next_back().and_then(|seed| seed.parse().ok()).unwrap_or(0);
    let generate = if std::env::args().any(|word| word == "protocol") { protocol } else { program };
    print!("{}", generate(seed).text);
}
