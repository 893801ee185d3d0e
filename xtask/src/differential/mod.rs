//! Holds everyrun against SPIN on generated programs.

mod judge;
mod shrink;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use self::judge::{Difference, Judge, Verdict};
use crate::everyrun::Everyrun;
use crate::workspace;

/// Programs between two progress lines.
const BATCH: u64 = 250;

#[derive(clap::Args)]
pub struct Options {
    /// How many programs to compare, not counting those that SPIN cannot answer
    #[arg(long, default_value_t = 2000)]
    programs: u64,
    /// The seed of the first program
    #[arg(long, default_value_t = 0)]
    first_seed: u64,
    /// Programs to work on at once [default: every core]
    #[arg(long)]
    jobs: Option<usize>,
    /// The everyrun binary [default: make a release build]
    #[arg(long)]
    bin: Option<PathBuf>,
    /// Cut each differing program down to a small one that still differs
    #[arg(long)]
    shrink: bool,
    /// The C compiler for SPIN's verifiers [default: tcc if installed, as it is fastest, else gcc]
    #[arg(long)]
    cc: Option<String>,
}

pub fn run(options: &Options) -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(options.jobs.unwrap_or(0)).build_global()?;
    let judge = Judge::new(Everyrun::new(options.bin.as_deref())?, options.cc.as_deref())?;
    let (mut compared, mut differences) = (0, 0);
    let mut skipped = BTreeMap::<_, u64>::new();
    let mut next_seed = options.first_seed;
    while compared < options.programs {
        // A batch never overshoots, so the seeds that are used do not depend on `--jobs`.
        let seeds = next_seed..next_seed.saturating_add(BATCH.min(options.programs - compared));
        next_seed = seeds.end;
        let verdicts = seeds.into_par_iter().map(|seed| try_seed(&judge, seed, options.shrink));
        for verdict in verdicts.collect::<Result<Vec<_>>>()? {
            match verdict {
                Verdict::Skipped(reason) => *skipped.entry(reason).or_default() += 1,
                Verdict::Same => compared += 1,
                Verdict::Different(_) => (compared, differences) = (compared + 1, differences + 1),
            }
        }
        eprintln!("{compared} of {} compared, {differences} differ", options.programs);
        let is_working = next_seed < u64::MAX && skipped.values().sum::<u64>() < compared + BATCH;
        ensure!(is_working, "too few programs can be compared; skipped: {skipped:?}");
    }
    println!(
        "seeds {}..{next_seed}: {compared} compared, {differences} differ",
        options.first_seed
    );
    for (reason, count) in skipped {
        println!("skipped {count}: {reason}");
    }
    ensure!(differences == 0, "everyrun and SPIN differ");
    Ok(())
}

fn try_seed(judge: &Judge, seed: u64, shrink: bool) -> Result<Verdict> {
    let text = everyrun_promela_gen::program(seed).text;
    let verdict = judge.compare(&text)?;
    if let Verdict::Different(difference) = &verdict {
        report(&format!("seed-{seed}.pml"), &text, difference)?;
        if shrink {
            let small = shrink::shrink(&text, |candidate| {
                let verdict = judge.compare(candidate)?;
                Ok(matches!(verdict, Verdict::Different(other) if other.is_like(difference)))
            })?;
            if let Verdict::Different(difference) = judge.compare(&small)? {
                report(&format!("seed-{seed}-shrunk.pml"), &small, &difference)?;
            }
        }
    }
    Ok(verdict)
}

fn report(file: &str, text: &str, difference: &Difference) -> Result<()> {
    let path = workspace::directory("differences")?.join(file);
    fs::write(&path, text)?;
    println!("{}\n{difference}", path.display());
    Ok(())
}
