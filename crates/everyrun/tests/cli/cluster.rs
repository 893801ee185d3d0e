//! Workers and checkpoints, with real processes on loopback.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::{Folder, verdicts};

/// 64³ states in 190 levels, with three edges from each.
const WHEELS: &str =
    "byte turn[3]; active [3] proctype Wheel() { do :: turn[_pid] = (turn[_pid] + 1) % 64 od }";
const ENDLESS: &str = "int a, b, c; active proctype P() { do :: a++ :: b++ :: c++ od }";

/// A process that does not outlive its test.
pub struct Process(Child);

impl Process {
    pub fn start(folder: &Folder, line: &str) -> Self {
        Self(folder.command(line).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap())
    }

    /// With its address.
    pub fn worker(folder: &Folder, key: &str) -> (Self, String) {
        let mut worker =
            Self::start(folder, &format!("worker --listen 127.0.0.1:0 --threads 1 --key {key}"));
        let line =
            BufReader::new(worker.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        (worker, line.strip_prefix("listening on ").unwrap().to_owned())
    }

    pub fn signal(&self, name: &str) {
        Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.0.id())).status().unwrap();
    }

    /// `None` if it was ended before it printed one.
    pub fn document(mut self) -> Option<Value> {
        serde_json::from_reader(self.0.stdout.take().unwrap()).ok()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn counts(document: &Value) -> [u64; 3] {
    ["states", "transitions", "depth"].map(|it| document["stats"][it].as_u64().unwrap())
}

/// Waits until a file is there and differs from `before`.
pub fn await_change(folder: &Folder, name: &str, before: Option<Vec<u8>>, command: &mut Process) {
    while std::fs::read(folder.path(name)).ok() == before && command.0.try_wait().unwrap().is_none()
    {
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn local_workers_give_the_answers_of_one_process() {
    let folder = Folder::new();
    folder.write("sizes.h", "#pragma once\n#define N 3\n");
    folder.write(
        "model.pml",
        "#include \"sizes.h\"\n#include \"sizes.h\"\n#include \"philosophers.pml\"\n",
    );
    for (line, code) in [
        ("check model.pml --keep-going", 1),
        ("check model.pml -D ORDERED --count", 0),
        (
            "check model.pml -D ORDERED --fair -f 'always eventually taken[0]' -f 'eventually always taken[1]'",
            1,
        ),
        (
            "check model.pml -f 'AG EF not taken[0]' -f 'nu Z: EX Z' -f 'E (always eventually taken[0]) and AX true'",
            1,
        ),
    ] {
        let alone = folder.json(line, code);
        for partition in ["hash", "process"] {
            let together = folder.json(
                &format!("{line} --local-workers 3 --partition {partition} --witness run.json"),
                code,
            );
            assert_eq!(
                (verdicts(&together), &together["unreached"]),
                (verdicts(&alone), &alone["unreached"])
            );
            let workers = together["stats"]["workers"].as_array().unwrap();
            assert_eq!(
                workers.iter().map(|it| it["states"].as_u64().unwrap()).sum::<u64>(),
                counts(&together)[0]
            );
            assert!(
                workers.len() == 3 && workers.iter().all(|it| it["peak_bytes"].as_u64() > Some(0))
            );
        }
        assert!(code == 0 || folder.run("replay model.pml run.json").code == 1, "{line}");
    }
}

#[test]
fn a_worker_needs_its_key_and_outlasts_strangers() {
    let folder = Folder::new();
    assert_eq!(
        ["worker", "keygen key", "keygen key", "keygen other"].map(|it| folder.run(it).code),
        [2, 0, 2, 0]
    );
    // It has none of the model's files.
    let elsewhere = Folder::new();
    std::fs::copy(folder.path("key"), elsewhere.path("key")).unwrap();
    let (_worker, address) = Process::worker(&elsewhere, "key");
    folder.write("model.pml", "#include \"part.h\"\n");
    folder.write("part.h", "active proctype P() { assert(false) }\n");
    std::net::TcpStream::connect(&address).unwrap().write_all(&[0xff; 4096]).unwrap();
    let line = |key| format!("check model.pml --workers {address} --key {key}");
    assert!(folder.json(&line("other"), 2)["error"]["message"].as_str().unwrap().contains("key"));
    for _ in 0..2 {
        assert_eq!(
            verdicts(&folder.json(&(line("key") + " --only assertions"), 1)),
            "assertions violated"
        );
    }
}

#[test]
#[cfg(unix)]
fn faults_at_any_moment_leave_the_counts_as_they_are() {
    let folder = Folder::with_model(WHEELS);
    folder.run("keygen key");
    let mut random = fastrand::Rng::with_seed(6);
    for (name, question) in
        [("safety-4", "--count"), ("property-0", "--no-reduce -f 'AG EF turn[0] == 0'")]
    {
        let whole = counts(&folder.json(&format!("check model.pml {question}"), 0));
        let (manifest, mut faults) = (format!("{name}/{name}.manifest"), 0);
        let document = loop {
            let (mut workers, addresses): (Vec<_>, Vec<_>) =
                (0..faults % 4).map(|_| Process::worker(&folder, "key")).unzip();
            let cluster = if workers.is_empty() {
                String::new()
            } else {
                format!("--key key --workers {}", addresses.join(","))
            };
            // It saves after every level, so that most faults fall in the middle of a checkpoint.
            let line = format!(
                "check model.pml {question} {cluster} --checkpoint {name} --checkpoint-every 0 --json"
            );
            let before = std::fs::read(folder.path(&manifest)).ok();
            let mut command = Process::start(&folder, &line);
            if faults < 8 {
                await_change(&folder, &manifest, before, &mut command);
                std::thread::sleep(Duration::from_micros(random.u64(..20_000)));
                match (random.u8(..3), workers.pop()) {
                    (0, _) => command.signal("TERM"),
                    (1, Some(worker)) => drop(worker),
                    (_, worker) => (command.signal("KILL"), workers.extend(worker)).0,
                }
            }
            match command.document() {
                Some(document) if document["verdict"] != "unknown" => break document,
                _ => faults += 1,
            }
        };
        assert_eq!((&document["verdict"], counts(&document)), (&"holds".into(), whole));
        assert!(faults >= 2, "{question} ended too soon to be disturbed");
    }
}

#[test]
#[cfg(unix)]
fn a_frozen_worker_is_named_and_the_rest_go_on() {
    let folder = Folder::with_model(ENDLESS);
    folder.run("keygen key");
    let [(_sound, first), (frozen, second)] = [(); 2].map(|()| Process::worker(&folder, "key"));
    let line = format!(
        "check model.pml --count --workers {first},{second} --key key --checkpoint saved --checkpoint-every 0"
    );
    let mut command = Process::start(&folder, &format!("{line} --json"));
    await_change(&folder, "saved/safety-4.manifest", None, &mut command);
    frozen.signal("STOP");
    let (frozen_at, document) = (Instant::now(), command.document().unwrap());
    assert!(frozen_at.elapsed() < Duration::from_secs(15));
    assert_eq!(document["cause"], "worker");
    assert!(document["properties"][0]["reason"].as_str().unwrap().contains(&second));
    drop(frozen);
    let resumed = folder.json(&format!("{line} --timeout 1s"), 3);
    assert_eq!(
        (&resumed["cause"], &resumed["stats"]["workers"][0]["name"]),
        (&"time".into(), &first.into())
    );
    assert!(resumed["warnings"][0]["message"].as_str().unwrap().contains(&second));
}

#[test]
#[cfg(unix)]
fn a_search_that_is_stopped_through_a_worker_is_saved_and_proves_nothing() {
    let folder = Folder::with_model(ENDLESS);
    folder.run("keygen key");
    let (mut worker, address) = Process::worker(&folder, "key");
    // The formula holds at once, and the search for run-time errors never ends.
    let line = format!(
        "check model.pml -f 'a == 0' --no-reduce --workers {address} --key key --checkpoint saved --checkpoint-every 0 --json"
    );
    let mut command = Process::start(&folder, &line);
    await_change(&folder, "saved/safety-1.manifest", None, &mut command);
    worker.signal("TERM");
    assert_eq!(verdicts(&command.document().unwrap()), "f0 holds, runtime-errors interrupt");
    assert!(worker.0.wait().unwrap().success());
}

#[test]
fn a_checkpoint_that_does_not_fit_is_refused_and_left_intact() {
    let folder = Folder::with_model(ENDLESS);
    folder.json("check model.pml --count --checkpoint saved --memory 24M", 3);
    let files = || {
        ["checkpoint.json", "safety-4.manifest", "safety-4.b.blocks"]
            .map(|it| std::fs::read(folder.path("saved").join(it)).unwrap())
    };
    let refusal = |flags: &str| {
        let before = files();
        let message =
            folder.json(&format!("check {flags} --checkpoint saved"), 2)["error"]["message"].take();
        assert!(before == files());
        message
            .as_str()
            .unwrap()
            .strip_prefix("cannot use the checkpoint saved: ")
            .unwrap()
            .to_owned()
    };
    assert_eq!(refusal("peterson.pml --count"), "it was made for other source text");
    assert_eq!(refusal("model.pml --count -D X"), "it was made for other definitions");
    assert_eq!(refusal("model.pml --count --only deadlock"), "it was made for other properties");
    assert_eq!(refusal("model.pml"), "it was made for other options");
    let [.., mut blocks] = files();
    *blocks.last_mut().unwrap() ^= 1;
    folder.write("saved/safety-4.b.blocks", blocks);
    assert_eq!(refusal("model.pml --count"), "`safety-4` is damaged: its checksum is wrong");
}

/// `tests/checkpoint-1` was saved part of the way through each search. No release may fail on it.
#[test]
fn a_checkpoint_of_version_1_resumes() {
    let saved = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/checkpoint-1");
    for (name, question) in [("safety", ""), ("formula", "-f 'AG EF sent == taken'")] {
        let folder = Folder::with_model(&std::fs::read_to_string(saved.join("model.pml")).unwrap());
        for file in std::fs::read_dir(saved.join(name)).unwrap().map(Result::unwrap) {
            std::fs::copy(file.path(), folder.path("").join(file.file_name())).unwrap();
        }
        let line = format!("check model.pml {question} --local-workers 2");
        let [fresh, resumed] =
            [line.clone(), line + " --checkpoint ."].map(|it| folder.json(&it, 0));
        assert_eq!(
            (verdicts(&resumed), &resumed["unreached"]),
            (verdicts(&fresh), &fresh["unreached"])
        );
        // The counts hold for as long as the reductions are those of version 1.
        assert_eq!(counts(&resumed), counts(&fresh));
        let crossings = |it: &Value| it["stats"]["workers"][0]["crossings"].as_u64();
        assert!(crossings(&resumed) < crossings(&fresh));
    }
}
