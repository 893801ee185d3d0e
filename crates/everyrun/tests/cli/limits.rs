use crate::{Folder, verdicts};

/// Far more states than any test could visit, and no fault.
const HUGE: &str =
    "int a, b; active proctype P() { do :: a++ :: b++ :: a < b -> assert(a != b) od }";

#[test]
fn running_out_is_unknown_and_can_be_allowed() {
    let folder = Folder::with_model(HUGE);
    let document = folder.json("check model.pml --only assertions --timeout 100ms", 3);
    assert_eq!(verdicts(&document), "assertions time");
    let document = folder.json("check model.pml --only assertions --memory 24M --allow memory", 0);
    assert_eq!(
        (verdicts(&document).as_str(), &document["verdict"]),
        ("assertions memory", &"unknown".into())
    );
    assert!(document["stats"]["states"].as_u64().unwrap() > 10_000);
}

#[test]
#[cfg(target_os = "linux")]
fn an_interrupt_is_unknown() {
    use std::process::{Command, Stdio};

    let folder = Folder::with_model(HUGE);
    let mut command = folder.command("check model.pml --only assertions --json");
    let child = command.stdout(Stdio::piped()).spawn().unwrap();
    let catches_interrupts = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let caught = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
        u64::from_str_radix(caught.trim(), 16).unwrap() & 2 != 0
    };
    while !catches_interrupts() {
        std::thread::yield_now();
    }
    Command::new("sh").arg("-c").arg(format!("kill -INT {}", child.id())).status().unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert_eq!(verdicts(&serde_json::from_slice(&output.stdout).unwrap()), "assertions interrupt");
}
