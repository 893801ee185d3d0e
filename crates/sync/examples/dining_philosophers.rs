//! Five philosophers each take the fork on their left, and then the one on their right. They
//! seldom all starve, but the last to reach for a second fork is told that they could.
//!
//! With `--ordered`, each takes the lower-numbered fork first, and there is no warning.

use everyrun_sync::{Error, Mutex, Session, thread};

const SEATS: usize = 5;

fn dine(ordered: bool) -> Result<(), Error> {
    // The one who is warned panics and puts a fork down, so the others can always finish.
    let session = Session::builder().panic().build();
    let _entered = session.enter();
    let forks = &[const { Mutex::new(()) }; SEATS];
    thread::scope(|scope| {
        let sit = |seat: usize| {
            let mut hands = [seat, (seat + 1) % SEATS];
            if ordered {
                hands.sort_unstable();
            }
            let eat = move || {
                let _first = forks[hands[0]].lock();
                let _second = forks[hands[1]].lock();
                println!("philosopher {seat} eats");
            };
            let named = thread::Builder::new().name(format!("philosopher {seat}"));
            named.spawn_scoped(scope, eat).expect("a thread can be started")
        };
        let table: Vec<_> = (0..SEATS).map(sit).collect();
        table.into_iter().for_each(|philosopher| _ = philosopher.join());
    });
    session.finish()
}

fn main() -> std::process::ExitCode {
    let ordered = std::env::args().any(|argument| argument == "--ordered");
    u8::from(dine(ordered).is_err()).into()
}

#[test]
fn only_the_ordered_table_is_safe() {
    assert!(dine(false).unwrap_err().to_string().starts_with("5 tasks can deadlock"));
    dine(true).unwrap();
}
