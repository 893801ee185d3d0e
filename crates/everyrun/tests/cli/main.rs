//! The command, as users and their scripts see it.

mod check;
mod circuits;
mod cluster;
mod formula;
mod hardware;
mod input;
mod limits;
mod monitor;
mod play;
mod sat;
mod smv;
mod temporal;
mod trace;

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

/// A folder to run commands in, which has the examples.
struct Folder(tempfile::TempDir);

struct Finished {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for entry in
            std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples")).unwrap()
        {
            let entry = entry.unwrap();
            std::fs::copy(entry.path(), folder.0.path().join(entry.file_name())).unwrap();
        }
        folder
    }

    /// One that has `text` as `model.pml`.
    fn with_model(text: &str) -> Self {
        let folder = Self::new();
        folder.write("model.pml", text);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Words are split at spaces, except between single quotes.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_everyrun"));
        for (index, part) in line.split('\'').enumerate() {
            match index % 2 {
                0 => command.args(part.split_whitespace()),
                _ => command.arg(part),
            };
        }
        command.current_dir(self.0.path()).env("NO_COLOR", "1");
        command
    }

    fn run(&self, line: &str) -> Finished {
        let output = self.command(line).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Finished { code: output.status.code().unwrap(), stdout, stderr }
    }

    /// The document of a command that must exit with `code`.
    #[track_caller]
    fn json(&self, line: &str, code: i32) -> Value {
        let finished = self.run(&format!("{line} --json"));
        assert_eq!(finished.code, code, "{}{}", finished.stdout, finished.stderr);
        let document: Value = serde_json::from_str(&finished.stdout).unwrap();
        assert_eq!(document["schema"], 1);
        document
    }
}

/// Such as `assertions violated, deadlock stopped`, with a cause in place of `unknown`.
fn verdicts(document: &Value) -> String {
    let verdict =
        |it: &Value| format!("{} {}", it["name"], it.get("cause").unwrap_or(&it["verdict"]));
    let all: Vec<_> = document["properties"].as_array().unwrap().iter().map(verdict).collect();
    all.join(", ").replace('"', "")
}
