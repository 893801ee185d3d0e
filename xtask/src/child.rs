//! Runs another program, and measures it.

use std::fs::File;
use std::io::{Read, Seek};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use wait4::{ResUse, Wait4};

/// The error for a program that was killed at its time limit.
#[derive(Debug)]
pub struct TimedOut;

impl std::fmt::Display for TimedOut {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("killed at its time limit")
    }
}

#[derive(Clone, Copy)]
pub struct Cost {
    /// Wall time from start to exit.
    pub seconds: f64,
    /// Peak resident memory.
    pub mebibytes: f64,
}

pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    pub cost: Cost,
}

impl Finished {
    /// How it ended and what it said, for error messages.
    pub fn describe(&self) -> String {
        format!("{}\n{}{}", self.status, self.stdout, self.stderr).trim_end().to_owned()
    }
}

/// Runs `command` to its end. A `limit` is enforced by polling, so timings should go without.
pub fn run(command: &mut Command, limit: Option<Duration>) -> Result<Finished> {
    // Files, unlike pipes, never fill up and need no reader while we wait.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let start = Instant::now();
    let child =
        command.spawn().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    let ResUse { status, rusage } = match limit {
        Some(limit) => wait_until(child, start + limit)?,
        None => child.wait4()?,
    };
    let seconds = start.elapsed().as_secs_f64();
    let cost = Cost { seconds, mebibytes: rusage.maxrss as f64 / f64::from(1 << 20) };
    Ok(Finished { status, stdout: contents(stdout)?, stderr: contents(stderr)?, cost })
}

fn wait_until(mut child: Child, deadline: Instant) -> Result<ResUse> {
    while Instant::now() < deadline {
        if let Some(usage) = child.try_wait4()? {
            return Ok(usage);
        }
        thread::sleep(Duration::from_millis(1));
    }
    child.kill()?;
    child.wait()?;
    bail!(TimedOut)
}

fn contents(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
