//! SPIN at its best: a verifier compiled with `gcc -O2`, with a table and a stack that just fit.

use std::fs;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::answer::Answer;
use crate::child::Cost;
use crate::model::Model;
use crate::spin::{self, Outcome, Pan, Recipe};
use crate::workspace;

/// Sizes for the calibration run. The depth doubles until it is enough.
const TRIAL_TABLE_BITS: u32 = 24;
const TRIAL_DEPTH: u64 = 1 << 24;

/// The bytes that `pan` allows for a state unless it is told otherwise.
const DEFAULT_VECTOR_SIZE: u32 = 1024;

/// `pan` needs a few stack frames beyond the depth that it reports.
const SPARE_DEPTH: u64 = 10;

pub struct Baseline {
    pan: Pan,
    pan_flags: Vec<String>,
    calibration: Calibration,
}

#[derive(Serialize, Deserialize)]
struct Calibration {
    answer: Answer,
    depth: u64,
}

impl Baseline {
    /// Builds a verifier and finds its sizes, or takes both from the cache.
    pub fn new(
        model: &Model,
        spin_flags: &[&str],
        search_flags: &[&str],
        pan_flags: &[&str],
    ) -> Result<Self> {
        let source = (fs::read(&model.path)?, model.arguments());
        let key = workspace::fingerprint((
            super::tool_versions()?,
            source,
            spin_flags,
            search_flags,
            pan_flags,
        ));
        let pan_flags: Vec<_> = pan_flags.iter().map(|&flag| flag.to_owned()).collect();
        let directory = workspace::directory(&format!("baselines/{key}"))?;
        let pan = Pan::in_directory(&directory);
        let calibration = workspace::cached(&directory.join("calibration.json"), || {
            calibrate(&pan, model, spin_flags, search_flags, &pan_flags)
        })?;
        Ok(Self { pan, pan_flags, calibration })
    }

    pub fn answer(&self) -> &Answer {
        &self.calibration.answer
    }

    /// Runs the search alone: translating and compiling are not part of the cost.
    pub fn run(&self) -> Result<Cost> {
        let table_bits = self.answer().states.next_power_of_two().ilog2();
        let flags = [
            spin::exhaustive(table_bits, self.calibration.depth + SPARE_DEPTH),
            self.pan_flags.clone(),
        ]
        .concat();
        let (outcome, cost) = self.pan.run(&flags, None)?;
        let is_same =
            matches!(&outcome, Outcome::Complete { answer, .. } if answer == self.answer());
        ensure!(is_same, "pan {} does not repeat its calibration: {outcome:?}", flags.join(" "));
        Ok(cost)
    }
}

fn calibrate(
    pan: &Pan,
    model: &Model,
    spin_flags: &[&str],
    search_flags: &[&str],
    pan_flags: &[String],
) -> Result<Calibration> {
    let (mut vector_size, mut depth) = (DEFAULT_VECTOR_SIZE, TRIAL_DEPTH);
    loop {
        let wider = format!("-DVECTORSZ={vector_size}");
        let mut compiler_flags = [&["-O2"], search_flags].concat();
        compiler_flags.extend((vector_size > DEFAULT_VECTOR_SIZE).then_some(wider.as_str()));
        let recipe = Recipe { spin_flags, compiler: "gcc", compiler_flags };
        match pan.build_and_run(
            model,
            &recipe,
            &[&spin::exhaustive(TRIAL_TABLE_BITS, depth), pan_flags].concat(),
            None,
        )? {
            Outcome::Complete { answer, depth } => return Ok(Calibration { answer, depth }),
            Outcome::StateTooWide => vector_size *= 2,
            Outcome::TooDeep => depth *= 2,
            outcome => bail!("SPIN cannot search {}: {outcome:?}", model.name()),
        }
    }
}
