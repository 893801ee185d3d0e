//! Runs the `everyrun` command, and reads its JSON.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::answer::Answer;
use crate::child::{self, Cost, Finished};
use crate::model::Model;
use crate::workspace;

pub struct Everyrun {
    pub binary: PathBuf,
}

#[derive(Deserialize)]
struct Report {
    properties: Vec<Property>,
    stats: Stats,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    verdict: String,
}

#[derive(Deserialize)]
struct Stats {
    states: u64,
    transitions: u64,
}

impl Everyrun {
    /// Uses `binary`, or else makes a release build of the workspace.
    pub fn new(binary: Option<&Path>) -> Result<Self> {
        if let Some(binary) = binary {
            let found = binary.canonicalize();
            return Ok(Self { binary: found.with_context(|| format!("no {}", binary.display()))? });
        }
        let target = workspace::target()?;
        let status = Command::new(env!("CARGO"))
            .args(["build", "--release", "--package", "everyrun", "--target-dir"])
            .arg(&target)
            .current_dir(workspace::root())
            .status()?;
        ensure!(status.success(), "cannot build everyrun");
        Ok(Self { binary: target.join("release/everyrun") })
    }

    /// Runs `everyrun check` on `model`.
    pub fn check(
        &self,
        model: &Model,
        flags: &[&str],
        limit: Option<Duration>,
    ) -> Result<Finished> {
        let mut command = Command::new(&self.binary);
        let finished = child::run(command.arg("check").args(model.arguments()).args(flags), limit)?;
        let has_verdict = matches!(finished.status.code(), Some(0 | 1 | 3));
        ensure!(has_verdict, "no verdict: {}", finished.describe());
        Ok(finished)
    }

    /// Visits every state of `model`.
    pub fn count(
        &self,
        model: &Model,
        threads: usize,
        limit: Option<Duration>,
    ) -> Result<(Answer, Cost)> {
        self.search(model, &["--count"], threads, limit)
    }

    /// A check that must decide every property.
    pub fn search(
        &self,
        model: &Model,
        flags: &[&str],
        threads: usize,
        limit: Option<Duration>,
    ) -> Result<(Answer, Cost)> {
        let finished = self.check(
            model,
            &[flags, &["--json", "--threads", &threads.to_string()]].concat(),
            limit,
        )?;
        ensure!(finished.status.code() != Some(3), "undecided: {}", finished.describe());
        let Report { properties, stats } = serde_json::from_str(&finished.stdout)
            .with_context(|| format!("unexpected output: {}", finished.describe()))?;
        let violated =
            properties.into_iter().filter(|p| p.verdict == "violated").map(|p| p.name).collect();
        let answer = Answer { states: stats.states, transitions: stats.transitions, violated };
        Ok((answer, finished.cost))
    }
}
