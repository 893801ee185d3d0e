//! `everyrun sat`.

use std::fmt::Write as _;
use std::fs::File;
use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::Folder;
use crate::cluster::{Process, await_change};

/// Random 3-SAT, with a few more clauses than are likely to have a model.
fn random(variables: i32) -> Folder {
    let (mut random, count) = (fastrand::Rng::with_seed(7), variables * 9 / 2);
    let mut text = format!("p cnf {variables} {count}\n");
    for _ in 0..count {
        for variable in random.choose_multiple(1..=variables, 3) {
            _ = write!(text, "{} ", if random.bool() { variable } else { -variable });
        }
        text += "0\n";
    }
    let folder = Folder::new();
    folder.write("f.cnf", text);
    folder
}

/// The exit code, and the lines that are not comments.
fn answer(folder: &Folder, line: &str) -> (i32, String) {
    let finished = folder.run(line);
    let lines: Vec<_> = finished.stdout.lines().filter(|it| !it.starts_with("c ")).collect();
    (finished.code, lines.join("; "))
}

fn message(document: &Value) -> &str {
    document["error"]["message"].as_str().unwrap()
}

#[test]
fn it_answers_as_the_competition_does() {
    let folder = Folder::new();
    for (text, code, lines) in [
        ("c x\r\np cnf 3 2\r\n1\t-2\r\n0 2 0\r\n%\r\n0\r\n", 10, "s SATISFIABLE; v 1 2 -3 0"),
        ("p cnf 0 0\n", 10, "s SATISFIABLE; v 0"),
        ("p cnf 4000000000 1\n2000000000 0\n", 10, "s SATISFIABLE; v 2000000000 0"),
        ("p cnf 1 2\n1 0\n0\n", 20, "s UNSATISFIABLE"),
        ("p cnf 1 3\n1 0\n-1 0\n", 2, ""),
    ] {
        folder.write("f.cnf", text);
        for flags in ["--threads 1", "--threads 3", "--local-workers 2"] {
            assert_eq!(
                answer(&folder, &format!("sat f.cnf {flags}")),
                (code, lines.to_owned()),
                "{text:?} {flags}"
            );
        }
    }
    assert_eq!(folder.json("sat f.cnf", 2)["error"]["column"], 9);
}

#[test]
fn it_reads_compressed_files_and_standard_input() {
    let (folder, text) = (Folder::new(), "p cnf 1 1\n-1 2 0 1 0\n");
    folder.write("f.cnf", text);
    folder.write("f.cnf.zst", zstd::encode_all(text.as_bytes(), 0).unwrap());
    let document = folder.json("sat f.cnf.zst", 10);
    assert_eq!(
        (&document["model"], document["warnings"].as_array().unwrap().len()),
        (&json!([1, 2]), 2)
    );
    for line in ["sat", "sat -"] {
        let output = folder.command(line).stdin(File::open(folder.path("f.cnf")).unwrap()).output();
        assert_eq!(output.unwrap().status.code(), Some(10));
    }
}

#[test]
fn a_limit_gives_unknown() {
    let folder = random(2000);
    for threads in [1, 2] {
        let line = format!("sat f.cnf --timeout 0.1 --threads {threads}");
        assert_eq!(answer(&folder, &line), (0, "s UNKNOWN".to_owned()));
    }
    assert_eq!(folder.json("sat f.cnf --memory 1M", 0)["cause"], "memory");
    let mut silent = folder
        .command("sat --timeout 0.1")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let mut pipe = silent.stdin.take().unwrap();
    pipe.write_all(b"p cnf 1 1\n").unwrap();
    assert_eq!(silent.wait().unwrap().code(), Some(0));
}

#[test]
fn a_proof_is_written_or_its_failure_is_an_error() {
    let folder = random(60);
    assert_eq!(folder.run("sat f.cnf --proof f.drat").code, 20);
    assert!(folder.read("f.drat").ends_with(" 0\n0\n"));
    for path in ["missing/f.drat", "./f.cnf"] {
        assert!(
            message(&folder.json(&format!("sat f.cnf --proof {path}"), 2))
                .contains("cannot write the proof")
        );
    }
    assert_eq!(folder.run("sat f.cnf --proof f.drat --checkpoint saved").code, 2);
}

#[test]
#[cfg(unix)]
fn interrupted_runs_add_up() {
    let folder = random(260);
    let (line, manifest) =
        ("sat f.cnf --checkpoint saved --checkpoint-every 0", "saved/sat.manifest");
    let mut closed = 0.0;
    for flags in ["--threads 2", "--local-workers 2", "--threads 1"] {
        let before = std::fs::read(folder.path(manifest)).ok();
        let mut command = Process::start(&folder, &format!("{line} {flags} --json"));
        await_change(&folder, manifest, before, &mut command);
        command.signal("INT");
        let document = command.document().unwrap();
        assert_eq!(document["cause"], "interrupt");
        let before = std::mem::replace(&mut closed, document["stats"]["closed"].as_f64().unwrap());
        assert!(closed >= before);
    }
    assert_eq!(folder.json(line, 20)["verdict"], "unsatisfiable");
    assert_eq!(folder.json(line, 20)["stats"]["conflicts"], 0);
    folder.write("f.cnf", "p cnf 1 1\n1 0\n");
    assert!(message(&folder.json(line, 2)).contains("it was made for other clauses"));
}

#[test]
fn the_workers_that_are_left_go_on() {
    let folder = random(260);
    folder.run("keygen key");
    let (mut workers, addresses): (Vec<_>, Vec<_>) =
        (0..3).map(|_| Process::worker(&folder, "key")).unzip();
    let line = format!(
        "sat f.cnf --key key --workers {} --checkpoint saved --checkpoint-every 0 --json",
        addresses.join(",")
    );
    let mut command = Process::start(&folder, &line);
    await_change(&folder, "saved/sat.manifest", None, &mut command);
    workers.pop();
    let document = command.document().unwrap();
    assert_eq!(document["verdict"], "unsatisfiable");
    assert!(document["warnings"][0]["message"].as_str().unwrap().contains(&addresses[2]));
}

#[test]
fn with_no_worker_left_it_is_unknown() {
    let folder = random(2000);
    folder.run("keygen key");
    let (worker, address) = Process::worker(&folder, "key");
    let line = format!(
        "sat f.cnf --key key --workers {address} --checkpoint saved --checkpoint-every 0 --json"
    );
    let mut command = Process::start(&folder, &line);
    await_change(&folder, "saved/sat.manifest", None, &mut command);
    drop(worker);
    assert_eq!(command.document().unwrap()["cause"], "worker");
}
