//! Holds the translation of LTL against Spot's, on random formulas and their negations.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::child;
use crate::everyrun::Everyrun;

#[derive(clap::Args)]
pub struct Options {
    /// How many different formulas to try
    #[arg(long, default_value_t = 2_000)]
    count: u32,
    /// The seed of the formulas
    #[arg(long, default_value_t = 1)]
    seed: u32,
    /// The everyrun binary [default: make a release build]
    #[arg(long)]
    bin: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    let mut randltl = Command::new("randltl");
    randltl.args(["4", "--tree-size=5..22", "--simplify=0"]);
    randltl.args([format!("--formulas={}", options.count), format!("--seed={}", options.seed)]);
    let formulas = child::run(&mut randltl, None).context("Spot must be on the PATH")?;
    ensure!(formulas.status.success(), "randltl failed: {}", formulas.describe());
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, &formulas.stdout)?;

    Everyrun::new(options.bin.as_deref())?;
    // ltlcross runs a shell, which takes the path from the environment whatever is in it.
    let status = Command::new("ltlcross")
        .env("EVERYRUN", Everyrun::new(options.bin.as_deref())?.binary)
        .args(["--quiet", "--allow-dups", "--timeout=60", "--fail-on-timeout", "--file"])
        .arg(file.path())
        .args([r#"{everyrun} "$EVERYRUN" formula %s --hoa >%O"#, "ltl2tgba"])
        .status()
        .context("cannot run ltlcross")?;
    ensure!(status.success(), "ltlcross found a problem: {status}");
    println!("{} formulas and their negations: no disagreement", formulas.stdout.lines().count());
    Ok(())
}
