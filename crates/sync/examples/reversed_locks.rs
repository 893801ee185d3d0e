//! Two transfers lock the same accounts in opposite orders. This run does not deadlock, because
//! one is over before the other starts, but it is warned all the same. It needs no set-up.

use std::time::Duration;

use everyrun_sync::{Mutex, Session, thread};

fn transfer(from: &Mutex<i64>, to: &Mutex<i64>, amount: i64) {
    let mut from = from.lock().unwrap();
    let mut to = to.lock().unwrap();
    *from -= amount;
    *to += amount;
}

fn main() {
    let (alice, bob) = (Mutex::new(100), Mutex::new(100));
    thread::scope(|scope| {
        let first = scope.spawn(|| transfer(&alice, &bob, 10));
        // Unlike a join, this leaves the checker to think that the two could overlap.
        while !first.is_finished() {
            thread::sleep(Duration::from_millis(1));
        }
        transfer(&bob, &alice, 5);
    });
    println!("warnings: {}", Session::global().warnings().len());
}

#[test]
fn it_is_warned() {
    main();
    assert_eq!(Session::global().warnings().len(), 1);
}
