//! Prints the program for a seed: `cargo run -p everyrun-promela-gen --example print -- 7`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let seed = std::env::args().nth(1).ok_or("usage: print SEED")?.parse()?;
    let program = everyrun_promela_gen::program(seed);
    print!("{}", program.text);
    for condition in program.conditions {
        println!("/* condition: {condition} */");
    }
    Ok(())
}
