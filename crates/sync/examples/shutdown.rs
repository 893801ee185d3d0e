//! A run that passes, and whose recording shows that another ordering would not have.
//!
//! The main thread waits for its worker to *accept* a job, and then closes the store. It should
//! have waited for the job to be done. The worker is quick, so the assertion holds.
//!
//! ```sh
//! cargo run -p everyrun-sync --example shutdown run.jsonl
//! everyrun trace run.jsonl -f 'always (seen("main", "close") -> seen("worker", "save"))'
//! ```

use std::error::Error;
use std::fs::File;
use std::path::Path;
use std::time::Duration;

use everyrun_sync::atomic::{AtomicBool, Ordering::SeqCst};
use everyrun_sync::{Session, emit, mpsc, thread};

fn run(recording: &Path, waits_for_the_job: bool) -> Result<(), Box<dyn Error>> {
    let session = Session::builder().record(File::create(recording)?).build();
    let _entered = session.enter();
    let (closed, (reply, replies)) = (&AtomicBool::new(false), mpsc::channel());
    let work = move || {
        reply.send("accepted").unwrap();
        assert!(!closed.load(SeqCst), "the store is closed");
        emit("save", &[("key", &7)]);
        reply.send("done").unwrap();
    };
    thread::scope(|scope| {
        let worker = thread::Builder::new().name("worker".into()).spawn_scoped(scope, work)?;
        replies.iter().find(|&it| it == if waits_for_the_job { "done" } else { "accepted" });
        // This stands for other work that happens to take longer than the job.
        while !worker.is_finished() {
            thread::sleep(Duration::from_millis(1));
        }
        closed.store(true, SeqCst);
        emit("close", &[]);
        Ok::<_, std::io::Error>(())
    })?;
    Ok(session.finish()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let recording = std::env::args_os().nth(1).ok_or("name a file for the recording")?;
    run(recording.as_ref(), false)
}

#[cfg(test)]
#[path = "../tests/checked/orderings.rs"]
mod orderings;

#[test]
fn the_run_passes_and_its_recording_does_not_until_the_bug_is_fixed() {
    let recording = tempfile::NamedTempFile::new().unwrap();
    for fixed in [false, true] {
        let named = thread::Builder::new().name("main".into());
        let path = recording.path().to_owned();
        named.spawn(move || run(&path, fixed).unwrap()).unwrap().join().unwrap();
        let formula = r#"always (seen("main", "close") -> seen("worker", "save"))"#;
        assert_eq!(orderings::all_satisfy(recording.path(), formula), fixed);
    }
}
