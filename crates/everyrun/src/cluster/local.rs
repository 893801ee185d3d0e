//! Workers that the command starts on its own machine.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use everyrun_cluster::Key;
use everyrun_core::Diagnostic;

use super::worker::GREETING;

pub struct LocalWorkers {
    pub addresses: Vec<String>,
    children: Vec<Child>,
}

impl LocalWorkers {
    pub fn start(count: usize, key: &Key) -> Result<Self, Diagnostic> {
        let mut workers = Self { addresses: Vec::new(), children: Vec::new() };
        let started = (0..count)
            .try_for_each(|_| workers.spawn(key))
            .and_then(|()| workers.await_addresses());
        started
            .map(|()| workers)
            .map_err(|error| Diagnostic::new(format!("cannot start a worker: {error}")))
    }

    fn spawn(&mut self, key: &Key) -> io::Result<()> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args(["worker", "--attached", "--listen", "127.0.0.1:0"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        // Ctrl-C is for the command, which needs its workers to save a checkpoint.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let child = self.children.push_mut(command.spawn()?);
        child.stdin.iter_mut().try_for_each(|input| write!(input, "{}\0", key.to_text()))
    }

    fn await_addresses(&mut self) -> io::Result<()> {
        for output in self.children.iter_mut().filter_map(|it| it.stdout.as_mut()) {
            let mut line = String::new();
            BufReader::new(output).read_line(&mut line)?;
            let address = line
                .trim_end()
                .strip_prefix(GREETING)
                .ok_or_else(|| io::Error::other("it ended at once"))?;
            self.addresses.push(address.to_owned());
        }
        Ok(())
    }
}

impl Drop for LocalWorkers {
    fn drop(&mut self) {
        self.children.iter_mut().for_each(|child| _ = child.kill());
        self.children.iter_mut().for_each(|child| _ = child.wait());
    }
}
