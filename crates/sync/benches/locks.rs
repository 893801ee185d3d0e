//! Times uncontended locks against `std`, and prints a Markdown table.
//!
//! The contenders take turns in many short rounds, and each is given its best, so that a busy
//! machine does not favour any of them.

use std::hint::black_box;
use std::time::Instant;

const ROUNDS: usize = 300;
const REPEATS: u32 = 2000;

/// Nanoseconds for one call.
fn time(mut work: impl FnMut()) -> f64 {
    let start = Instant::now();
    (0..REPEATS).for_each(|_| work());
    start.elapsed().as_secs_f64() * 1e9 / f64::from(REPEATS)
}

type Case = (&'static str, Box<dyn Fn() -> f64>);

/// The same cases for the locks of any module.
macro_rules! cases {
    ($($locks:ident)::+) => {{
        use $($locks)::+::{Mutex, RwLock};
        let [a, b, c] = [(); 3].map(|()| &*Box::leak(Box::new(Mutex::new(0_u64))));
        let shared = &*Box::leak(Box::new(RwLock::new(0_u64)));
        fn case(name: &'static str, work: impl Fn() + 'static) -> Case {
            (name, Box::new(move || time(&work)))
        }
        [
            case("one mutex", move || *black_box(a).lock().unwrap() += 1),
            case("two nested", move || {
                let _outer = black_box(a).lock().unwrap();
                *black_box(b).lock().unwrap() += 1;
            }),
            case("three nested", move || {
                let _outer = black_box(a).lock().unwrap();
                let _middle = black_box(b).lock().unwrap();
                *black_box(c).lock().unwrap() += 1;
            }),
            case("two nested, the inner new each time", move || {
                let _outer = black_box(a).lock().unwrap();
                *black_box(&Mutex::new(0_u64)).lock().unwrap() += 1;
            }),
            case("two nested, the outer new each time", move || {
                let outer = Mutex::new(0_u64);
                let _outer = black_box(&outer).lock().unwrap();
                *black_box(c).lock().unwrap() += 1;
            }),
            case("one read", move || _ = black_box(*black_box(shared).read().unwrap())),
            case("one write", move || *black_box(shared).write().unwrap() += 1),
        ]
    }};
}

fn main() {
    let contenders =
        [cases!(std::sync), cases!(everyrun_sync), cases!(tracing_mutex::stdsync::tracing)];
    println!("| uncontended | `std` | `everyrun-sync` | `tracing-mutex` |");
    println!("| --- | --- | --- | --- |");
    for (row, (name, _)) in contenders[0].iter().enumerate() {
        let mut best = [f64::INFINITY; 3];
        for _ in 0..ROUNDS {
            for (best, cases) in best.iter_mut().zip(&contenders) {
                *best = best.min(cases[row].1());
            }
        }
        let [plain, ours, theirs] = best;
        let cell = |time: f64| format!("{time:.1} ns, {:.2}×", time / plain);
        println!("| {name} | {plain:.1} ns | {} | {} |", cell(ours), cell(theirs));
    }
    everyrun_sync::Session::global().finish().expect("the cases keep to one order");
}
